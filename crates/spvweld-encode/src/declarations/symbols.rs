//! Declaring global variables and specialization constants. Text may use one before its line, and
//! a binary may not, so each is declared when it is first needed.

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Name, OpRef, Type, extension};
use spvweld_spec::spirv::Op;

use super::Declarations;
use super::constants::replicated_member;
use super::decorations::decorations_of;
use crate::locations::{SourceLine, own_name};
use crate::{Encoded, Unencodable, unencodable};

pub(crate) enum Symbols<'a, P> {
    /// In a fragment, each symbol is an undefined value of the type that its use gives it.
    StandIns(FxHashMap<Name, Id>),
    Module {
        by_name: FxHashMap<&'a str, ModuleSymbol<'a, P>>,
        depth: u32,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct ModuleSymbol<'a, P> {
    pub id: Id,
    pub op: OpRef<'a>,
    pub place: P,
    pub definition: SymbolState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolState {
    Waiting,
    Started,
    /// Or a function, which needs no declaration before its uses.
    Declared,
    Failed,
}

impl<'a, P: Copy + PartialEq> Declarations<'a, P> {
    /// The id of the symbol `name`, whose use has type `ty`.
    pub(crate) fn symbol(&mut self, name: &Name, ty: Option<Type>) -> Encoded<Id> {
        match &mut self.symbols {
            Symbols::StandIns(known) => match known.get(name) {
                Some(&id) => Ok(id),
                None => self.stand_in(name, ty),
            },
            Symbols::Module { by_name, depth } => {
                let entry = *by_name.get(&**name).ok_or(Unencodable::Reported)?;
                match entry.definition {
                    SymbolState::Declared => Ok(entry.id),
                    SymbolState::Waiting if *depth < MAX_NESTING => {
                        self.define(name, entry.id, entry.op, entry.place)
                    }
                    SymbolState::Waiting => Err(unencodable(format!(
                        "`@{name}` is used before its definition through more than {MAX_NESTING} others"
                    ))),
                    SymbolState::Started => {
                        Err(unencodable(format!("`@{name}` is made of itself")))
                    }
                    SymbolState::Failed => Err(Unencodable::Reported),
                }
            }
        }
    }

    fn stand_in(&mut self, name: &Name, ty: Option<Type>) -> Encoded<Id> {
        let id = self.new_id();
        if let Some(ty) = ty.filter(|ty| ty.as_function().is_none()) {
            let ty = self.ty(ty)?;
            self.declare(Op::Undef, &[&[ty, id]])?;
        }
        if let Symbols::StandIns(known) = &mut self.symbols {
            known.insert(name.clone(), id);
        }
        Ok(id)
    }

    fn define(&mut self, name: &str, id: Id, op: OpRef<'a>, origin: P) -> Encoded<Id> {
        self.set_definition(name, SymbolState::Started, 1);
        let user = std::mem::replace(&mut self.origin, origin);
        for (decoration, value) in decorations_of(op.def, &op.attributes).flatten() {
            self.declare_parameters(decoration, Some(value));
        }
        let location = op.location().map(|location| &**location);
        let own_name = location.and_then(own_name).filter(|_| self.keeps_own_names);
        let declared = self
            .declare_symbol(id, op)
            .and_then(|()| self.name(id, own_name.map_or(name, |name| name)));
        match declared.clone() {
            Ok(()) => self.decorate_all(id, op.def, &op.attributes),
            Err(why) => self.leave_out(why),
        }
        self.origin = user;
        self.set_definition(
            name,
            if declared.is_ok() { SymbolState::Declared } else { SymbolState::Failed },
            -1,
        );
        declared.map(|()| id).map_err(|_| Unencodable::Reported)
    }

    pub(crate) fn set_definition(&mut self, name: &str, definition: SymbolState, deeper: i32) {
        if let Symbols::Module { by_name, depth } = &mut self.symbols {
            by_name.get_mut(name).into_iter().for_each(|entry| entry.definition = definition);
            *depth = depth.saturating_add_signed(deeper);
        }
    }

    fn declare_symbol(&mut self, id: Id, op: OpRef<'a>) -> Encoded {
        if op.def.is_extension() {
            return self.declare_spelled_op(op, Some(id));
        }
        let ty = op.symbol_type().ok_or(Unencodable::Reported)?;
        let result = [self.ty(ty)?, id];
        if let Some(&Attribute::Scalar { bits, .. }) = op.attribute("default_value") {
            let ops = match op.attribute(extension::CONSTANT) {
                Some(_) => [Op::ConstantFalse, Op::ConstantTrue, Op::Constant],
                None => [Op::SpecConstantFalse, Op::SpecConstantTrue, Op::SpecConstant],
            };
            return self.with_line(op, |this| this.declare_scalar(ops, result, ty, bits));
        }
        let (instruction, storage, parts) = match ty.as_pointer() {
            Some((_, storage)) if op.is(&spirv::GLOBAL_VARIABLE) => {
                (Op::Variable, Some(storage as u32), "initializer")
            }
            _ if op.is(&spirv::SPEC_CONSTANT_COMPOSITE) && self.is_made_of_constants(op) => {
                (Op::ConstantComposite, None, "constituents")
            }
            _ if op.is(&spirv::SPEC_CONSTANT_COMPOSITE) => {
                (Op::SpecConstantComposite, None, "constituents")
            }
            _ if op.attribute("constituent").is_some() => {
                replicated_member(ty)?;
                (Op::SpecConstantCompositeReplicateEXT, None, "constituent")
            }
            _ => return Err(unencodable(format!("`{}` has no binary form", op.name()))),
        };
        self.note_variable(ty)?;
        let parts = op
            .attribute(parts)
            .map_or(&[][..], |parts| parts.as_array().unwrap_or(std::slice::from_ref(parts)));
        let parts: Vec<Id> = parts.iter().map(|part| self.id_of(part)).collect::<Encoded<_>>()?;
        self.with_line(op, |this| this.declare(instruction, &[&result, storage.as_slice(), &parts]))
    }

    /// Whether each constituent only stands for an ordinary constant.
    fn is_made_of_constants(&self, composite: OpRef<'_>) -> bool {
        let constituents = composite.attribute("constituents").and_then(Attribute::as_array);
        constituents.into_iter().flatten().all(|constituent| {
            let op = constituent.as_symbol().and_then(|name| self.symbol_op(name));
            op.is_some_and(|op| op.attribute(extension::CONSTANT).is_some())
        })
    }

    /// What the module knows of a symbol, whether or not it is declared yet.
    pub(crate) fn symbol_entry(&self, name: &str) -> Option<&ModuleSymbol<'a, P>> {
        match &self.symbols {
            Symbols::StandIns(_) => None,
            Symbols::Module { by_name, .. } => by_name.get(name),
        }
    }

    fn symbol_op(&self, name: &str) -> Option<OpRef<'a>> {
        Some(self.symbol_entry(name)?.op)
    }

    /// Puts what `declare` adds to the globals down to the source line of `op`.
    pub(super) fn with_line(
        &mut self,
        op: OpRef<'_>,
        declare: impl FnOnce(&mut Self) -> Encoded,
    ) -> Encoded {
        let Some(line) = SourceLine::of(op) else { return declare(self) };
        let operands = self.line_operands(&line)?;
        self.declare(Op::Line, &[&operands])?;
        declare(self).and(self.declare(Op::NoLine, &[]))
    }
}
