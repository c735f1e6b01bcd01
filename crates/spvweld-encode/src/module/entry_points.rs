//! Entry points and their execution modes.

use rustc_hash::FxHashSet;
use spvweld_binary::Id;
use spvweld_ir::extension::Argument;
use spvweld_ir::{Attribute, Name, OpRef, extension};
use spvweld_spec::grammar::{Category, Kind};
use spvweld_spec::spirv::Op;

use super::Assembler;
use crate::code::string_words;
use crate::declarations::decorations::Words;
use crate::declarations::spelled::argument_words;
use crate::{Encoded, Unencodable, unencodable};

impl Assembler<'_> {
    pub(super) fn entry_point(&mut self, op: OpRef<'_>) -> Encoded {
        let (function, id) = self.entry_function(op).map_err(|_| Unencodable::Reported)?;
        let name = op.attribute(extension::NAME).and_then(Attribute::as_string).unwrap_or(function);
        let listed = op.attribute("interface").and_then(Attribute::as_array).unwrap_or_default();
        let interface: Vec<Id> =
            listed.iter().filter_map(|variable| self.declarations.id_of(variable).ok()).collect();
        let growth = self.source.interface_growth;
        let growth = growth
            .binary_search_by_key(&id, |(function, _)| *function)
            .map_or(&[][..], |index| &growth[index].1);
        let is_listed: FxHashSet<&Id> = interface.iter().collect();
        let added: Vec<Id> = growth.iter().filter(|it| !is_listed.contains(it)).copied().collect();
        let model = op.enumerant("execution_model").unwrap_or(0);
        self.declarations.entry_points.add(
            self.declarations.origin,
            Op::EntryPoint,
            &[&[model, id], &string_words(name)?, &interface, &added],
        )?;
        if interface.len() == listed.len() { Ok(()) } else { Err(Unencodable::Reported) }
    }

    pub(super) fn execution_mode(&mut self, op: OpRef<'_>) -> Encoded {
        let (_, function) = self.entry_function(op)?;
        let mode = op
            .enumerant("execution_mode")
            .and_then(|mode| Kind::ExecutionMode.enumerant(mode))
            .ok_or(Unencodable::Reported)?;
        let values = op.attribute("values").and_then(Attribute::as_array).unwrap_or_default();
        let mut words = Words::new();
        let id_of = &mut |argument: Argument<'_>| self.declarations.argument_id(argument);
        argument_words(mode.name, mode.parameters, values, id_of, &mut words)?;
        let takes_ids =
            mode.parameters.iter().any(|parameter| parameter.kind.category() == Category::Id);
        let words: Vec<_> = words.iter().map(|word| word.value()).collect();
        let instruction = if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        self.declarations.execution_modes.add(
            self.declarations.origin,
            instruction,
            &[&[function, mode.value], &words],
        )
    }

    /// MLIR does not check that an execution mode names a function.
    fn entry_function<'op>(&mut self, op: OpRef<'op>) -> Encoded<(&'op Name, Id)> {
        let name =
            op.attribute("fn").and_then(Attribute::as_symbol).ok_or(Unencodable::Reported)?;
        let is_defined = self.declarations.symbol_entry(name).is_some();
        let id = if is_defined { Some(self.declarations.symbol(name, None)?) } else { None };
        let id = id.filter(|id| self.result_types.contains_key(id));
        Ok((name, id.ok_or_else(|| unencodable(format!("this module has no function `@{name}`")))?))
    }
}
