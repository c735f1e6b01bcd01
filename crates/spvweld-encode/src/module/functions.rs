//! The functions of a module: each one's head, and then its code or a stub.

use rustc_hash::FxHashSet;
use spvweld_binary::Id;
use spvweld_ir::verifier::{Place, Use};
use spvweld_ir::{Attribute, Name, OpState, Type};
use spvweld_spec::spirv::Op;

use super::{Assembler, Bodies, Item, Symbol};
use crate::declarations::Definition;
use crate::declarations::decorations::Decorated;
use crate::{Encoded, Fragment, Unencodable, encode_function};

/// A function whose type has been declared.
struct Head<'a> {
    item: Item<'a>,
    place: Place,
    id: Id,
    result_type: Id,
    ty: Id,
    inputs: &'static [Type],
}

impl Item<'_> {
    fn has_body(&self) -> bool {
        matches!(self.op.state, OpState::Elided(_)) || self.op.blocks().next().is_some()
    }
}

impl<'a> Assembler<'a> {
    pub(super) fn functions(&mut self, functions: &[&(Symbol, Item<'a>)], bodies: Bodies<'_>) {
        // First the types, so that it is known which functions there will be to call.
        let mut heads = Vec::with_capacity(functions.len());
        for (symbol, item) in functions {
            self.attempt(symbol.place, |this| {
                let head = this.head(symbol, *item).inspect_err(|_| {
                    this.declarations.set_definition(item.name, Definition::Failed, 0)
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

    fn head(&mut self, symbol: &Symbol, item: Item<'a>) -> Encoded<Head<'a>> {
        let ty = spvweld_ir::ops::symbol_type(item.attributes).ok_or(Unencodable::Reported)?;
        let signature =
            ty.as_function().filter(|it| it.results.len() <= 1).ok_or(Unencodable::Reported)?;
        let id = self.declarations.symbol(&symbol.name, None)?;
        let (result_type, ty) =
            (self.declarations.result_type(&signature.results)?, self.declarations.ty(ty)?);
        self.declarations.name(id, item.name)?;
        Ok(Head { item, place: symbol.place, id, result_type, ty, inputs: &signature.inputs })
    }

    fn function(&mut self, head: &Head<'a>, bodies: Bodies<'_>) -> Encoded {
        let Item { op, attributes, .. } = head.item;
        let control = attributes.get("function_control").and_then(Attribute::as_enum).unwrap_or(0);
        self.declarations.decorate_all(head.id, op.def, attributes);
        self.functions.add(
            head.place,
            Op::Function,
            &[&[head.result_type, head.id, control, head.ty]],
        )?;
        let parameters = self.parameters(head);
        let written = parameters.and_then(|parameters| match (bodies, op.state) {
            _ if !head.item.has_body() => Ok(()),
            (Bodies::Stubs, _) => self.stub(head),
            (Bodies::Code(fragment), OpState::Elided(function)) => {
                self.copy(fragment(function), &parameters)
            }
            (Bodies::Code(_), _) => {
                let encoded = encode_function(op, self.source.rejected);
                self.declarations.diagnostics.extend(
                    encoded.diagnostics.into_iter().map(|it| it.map_places(Place::Skeleton)),
                );
                self.copy(&encoded.fragment, &parameters)
            }
        });
        self.functions.add(head.place, Op::FunctionEnd, &[]).and(written)
    }

    fn parameters(&mut self, head: &Head<'a>) -> Encoded<Vec<Id>> {
        let dictionaries =
            head.item.attributes.get("arg_attrs").and_then(Attribute::as_array).unwrap_or_default();
        let parameter = |(index, &ty): (usize, &Type)| {
            let (ty, id) = (self.declarations.ty(ty)?, self.declarations.new_id());
            self.functions.add(head.place, Op::FunctionParameter, &[&[ty, id]])?;
            let decoration = dictionaries
                .get(index)
                .and_then(|it| it.as_dictionary()?.get("spirv.decoration")?.as_enum());
            if let Some(decoration) = decoration {
                self.attempt(head.place, |this| {
                    this.declarations.decorate(Decorated::Id(id), decoration, None)
                });
            }
            Ok(id)
        };
        head.inputs.iter().enumerate().map(parameter).collect()
    }

    fn copy(&mut self, fragment: &Fragment, parameters: &[Id]) -> Encoded {
        if !fragment.is_complete {
            return Err(Unencodable::Reported);
        }
        let mut ids = vec![0; (fragment.bound as usize).max(parameters.len() + 1)];
        ids[1..=parameters.len()].copy_from_slice(parameters);
        for (local, global) in &fragment.globals {
            ids[*local as usize] = self.declarations.global(global, |id| ids[id as usize])?;
        }
        let mut renumber =
            |local: Id, declarations: &mut crate::declarations::Declarations<'a, Place>| {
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
        Ok(())
    }

    /// One call for each callee and one copy for each other symbol, each at its first use.
    fn stub(&mut self, head: &Head<'a>) -> Encoded {
        let label = self.declarations.new_id();
        self.functions.add(head.place, Op::Label, &[&[label]])?;
        let mut mentioned = FxHashSet::default();
        for (name, ty, place) in self.symbol_uses(head.item) {
            let Some(symbol) =
                self.declarations.symbol(&name, None).ok().filter(|&id| mentioned.insert(id))
            else {
                continue;
            };
            let (op, ty) = match self.result_types.get(&symbol) {
                Some(&result_type) => (Op::FunctionCall, Some(result_type)),
                None => (
                    Op::CopyObject,
                    ty.filter(|ty| ty.as_function().is_none())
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

    fn symbol_uses(&self, item: Item<'a>) -> Vec<(Name, Option<Type>, Place)> {
        let mut found = Vec::new();
        if let OpState::Elided(function) = item.op.state {
            for (index, used) in (0..).zip(&(self.source.summary)(function).uses) {
                if let Use::Symbol(used) = used {
                    found.push((used.name.clone(), used.ty, Place::Use { function, index }));
                }
            }
        }
        for op in item.op.walk().skip(1).filter(|&op| self.source.is_sound(op)) {
            if let Some(uses) = op.def.form.uses {
                uses(op, &mut |used| {
                    found.push((
                        used.name.clone(),
                        used.ty,
                        Place::Skeleton(op.symbol_span(&used.name)),
                    ))
                });
            }
        }
        found
    }
}
