//! The functions of a module: each one's head, and then its code or a stub.

use rustc_hash::FxHashSet;
use spvweld_binary::Id;
use spvweld_ir::verifier::{Place, SymbolUse, Use};
use spvweld_ir::{Attribute, Attributes, OpState, Type, extension};
use spvweld_spec::spirv::Op;

use super::{Assembler, Bodies, EncodedSymbol, SymbolOp};
use crate::declarations::decorations::{Decorated, argument_decorations};
use crate::declarations::{Declarations, SymbolState};
use crate::locations::{SourceLine, own_name};
use crate::{Encoded, Fragment, Unencodable, encode_function};

/// A function whose type has been declared.
struct Head<'a> {
    item: SymbolOp<'a>,
    place: Place,
    id: Id,
    result_type: Id,
    ty: Id,
    inputs: &'static [Type],
}

impl SymbolOp<'_> {
    fn has_body(&self) -> bool {
        matches!(self.op.state, OpState::Elided(_)) || self.op.blocks().next().is_some()
    }
}

impl<'a> Assembler<'a> {
    pub(super) fn functions(
        &mut self,
        functions: &[&(EncodedSymbol, SymbolOp<'a>)],
        bodies: Bodies<'_>,
    ) {
        // First the types, so that it is known which functions there will be to call.
        let mut heads = Vec::with_capacity(functions.len());
        for (symbol, item) in functions {
            self.attempt(symbol.place, |this| {
                let head = this.head(symbol, *item).inspect_err(|_| {
                    this.declarations.set_definition(item.name, SymbolState::Failed, 0)
                })?;
                this.result_types.insert(head.id, head.result_type);
                heads.push(head);
                Ok(())
            });
        }
        // A binary has its declarations before its definitions.
        heads.sort_by_key(|head| head.item.has_body());
        for head in &heads {
            self.attempt(head.place, |this| this.function(head, bodies));
        }
    }

    fn head(&mut self, symbol: &EncodedSymbol, item: SymbolOp<'a>) -> Encoded<Head<'a>> {
        let ty = spvweld_ir::ops::symbol_type(item.attributes).ok_or(Unencodable::Reported)?;
        let signature =
            ty.as_function().filter(|it| it.results.len() <= 1).ok_or(Unencodable::Reported)?;
        let id = self.declarations.symbol(&symbol.name, None)?;
        let (result_type, ty) =
            (self.declarations.result_type(&signature.results)?, self.declarations.ty(ty)?);
        Ok(Head { item, place: symbol.place, id, result_type, ty, inputs: &signature.inputs })
    }

    fn function(&mut self, head: &Head<'a>, bodies: Bodies<'_>) -> Encoded {
        let SymbolOp { op, attributes, .. } = head.item;
        let control = attributes.get("function_control").and_then(Attribute::as_enum).unwrap_or(0);
        let inline;
        let fragment = match bodies {
            Bodies::Stubs => None,
            _ if !head.item.has_body() => None,
            Bodies::Code(fragment) => Some(fragment(op)),
            Bodies::Inline => {
                inline = encode_function(op, self.source.rejected);
                let found = inline.diagnostics.iter().cloned();
                self.declarations
                    .diagnostics
                    .extend(found.map(|it| it.map_places(Place::Skeleton)));
                Some(&inline.fragment)
            }
        };
        let (own_name, line) = match (fragment, bodies) {
            (Some(fragment), _) => (fragment.own_name.as_ref(), fragment.line.clone()),
            (None, Bodies::Stubs) => (None, None),
            (None, _) => (op.location().and_then(|it| own_name(it)), SourceLine::of(op)),
        };
        self.declarations.name(head.id, own_name.map_or(head.item.name, |it| it))?;
        self.declarations.decorate_all(head.id, op.def, attributes);
        if let Some(line) = line {
            let operands = self.declarations.line_operands(&line)?;
            self.functions.add(head.place, Op::Line, &[&operands])?;
        }
        self.functions.add(
            head.place,
            Op::Function,
            &[&[head.result_type, head.id, control, head.ty]],
        )?;
        let written = self.parameters(head).and_then(|parameters| match fragment {
            _ if !head.item.has_body() => Ok(()),
            None => self.stub(head),
            // An editor still asks what a link would make of the rest.
            Some(it) if !it.is_complete => self.stub(head).and(Err(Unencodable::Reported)),
            Some(fragment) => self.copy(fragment, &parameters),
        });
        self.functions.add(head.place, Op::FunctionEnd, &[]).and(written)
    }

    fn parameters(&mut self, head: &Head<'a>) -> Encoded<Vec<Id>> {
        let dictionaries =
            head.item.attributes.get("arg_attrs").and_then(Attribute::as_array).unwrap_or_default();
        let parameter = |(index, &ty): (usize, &Type)| {
            let (ty, id) = (self.declarations.ty(ty)?, self.declarations.new_id());
            self.functions.add(head.place, Op::FunctionParameter, &[&[ty, id]])?;
            if let Some(attributes) = dictionaries.get(index).and_then(Attribute::as_dictionary) {
                self.attempt(head.place, |this| this.annotate_parameter(id, attributes));
            }
            Ok(id)
        };
        head.inputs.iter().enumerate().map(parameter).collect()
    }

    fn annotate_parameter(&mut self, id: Id, attributes: &Attributes) -> Encoded {
        if let Some(name) = attributes.get(extension::NAME).and_then(Attribute::as_string) {
            self.declarations.name(id, name)?;
        }
        argument_decorations(attributes).try_for_each(|(decoration, value)| {
            self.declarations.decorate(Decorated::Id(id), decoration, value)
        })
    }

    fn copy(&mut self, fragment: &Fragment, parameters: &[Id]) -> Encoded {
        let mut ids = vec![0; (fragment.bound as usize).max(parameters.len() + 1)];
        ids[1..=parameters.len()].copy_from_slice(parameters);
        for (local, global) in &fragment.globals {
            ids[*local as usize] = self.declarations.global(global, |id| ids[id as usize])?;
        }
        let mut renumber = |local: Id, declarations: &mut Declarations<'a, Place>| {
            let id = &mut ids[local as usize];
            if *id == 0 {
                *id = declarations.new_id();
            }
            *id
        };
        fragment
            .code
            .copy_to(&mut self.functions.words, |local| renumber(local, &mut self.declarations));
        let mut annotations = std::mem::take(&mut self.declarations.annotations);
        annotations.mark(self.declarations.origin);
        fragment
            .annotations
            .copy_to(&mut annotations.words, |local| renumber(local, &mut self.declarations));
        self.declarations.annotations = annotations;
        for (local, name) in &fragment.names {
            let id = renumber(*local, &mut self.declarations);
            self.declarations.name(id, name)?;
        }
        Ok(())
    }

    /// One call for each callee and one copy for each other symbol, each at its first use.
    fn stub(&mut self, head: &Head<'a>) -> Encoded {
        let label = self.declarations.new_id();
        self.functions.add(head.place, Op::Label, &[&[label]])?;
        let mut mentioned = FxHashSet::default();
        for (used, place) in self.symbol_uses(head.item) {
            let Ok(symbol) = self.declarations.symbol(&used.name, None) else { continue };
            let is_bare_mention = std::ptr::eq(used.kind, &extension::ops::ANY_SYMBOL);
            if !mentioned.insert((symbol, is_bare_mention)) {
                continue;
            }
            let (op, ty) = match self.result_types.get(&symbol) {
                _ if is_bare_mention => (Op::CopyObject, self.declarations.ty(Type::NONE).ok()),
                Some(&result_type) => (Op::FunctionCall, Some(result_type)),
                None => (
                    Op::CopyObject,
                    (used.ty.filter(|ty| ty.as_function().is_none()))
                        .and_then(|ty| self.declarations.ty(ty).ok()),
                ),
            };
            if let Some(ty) = ty {
                let id = self.declarations.new_id();
                self.functions.add(place, op, &[&[ty, id, symbol]])?;
            }
        }
        self.functions.add(head.place, Op::Unreachable, &[])
    }

    fn symbol_uses(&self, item: SymbolOp<'a>) -> Vec<(SymbolUse, Place)> {
        let mut found = Vec::new();
        if let OpState::Elided(function) = item.op.state {
            for (index, used) in (0..).zip(&(self.source.summary)(function).uses) {
                if let Use::Symbol(used) = used {
                    found.push((used.clone(), Place::Use { function, index }));
                }
            }
        }
        for op in item.op.walk().skip(1).filter(|&op| self.source.is_sound(op)) {
            if let Some(uses) = op.def.form.uses {
                uses(op, &mut |used| {
                    let place = Place::Skeleton(op.symbol_span(&used.name));
                    found.push((used, place));
                });
            }
        }
        found
    }
}
