//! Declaring global variables and specialization constants. Text may use one before its line, and
//! a binary may not, so each is declared when it is first needed.

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Name, OpRef, Type};
use spvweld_spec::spirv::Op;

use super::Declarations;
use crate::{Encoded, Unencodable, unencodable};

pub(crate) enum Symbols<'a, P> {
    /// In a fragment, each symbol is an undefined value of the type that its use gives it.
    StandIns(FxHashMap<Name, Id>),
    Module {
        by_name: FxHashMap<&'a str, (Id, Definition<'a, P>)>,
        depth: u32,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Definition<'a, P> {
    Waiting(OpRef<'a>, P),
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
            Symbols::Module { by_name, depth } => match by_name.get(&**name).copied() {
                Some((id, Definition::Declared)) => Ok(id),
                Some((id, Definition::Waiting(op, origin))) if *depth < MAX_NESTING => {
                    self.define(name, id, op, origin)
                }
                Some((_, Definition::Waiting(..) | Definition::Started)) => {
                    Err(unencodable(format!("`@{name}` is made of itself")))
                }
                Some((_, Definition::Failed)) | None => Err(Unencodable::Reported),
            },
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
        self.set_definition(name, Definition::Started, 1);
        let user = std::mem::replace(&mut self.origin, origin);
        let declared = self.declare_symbol(id, op).and_then(|()| self.name(id, name));
        match declared.clone() {
            Ok(()) => self.decorate_all(id, op.def, &op.attributes),
            Err(why) => self.leave_out(why),
        }
        self.origin = user;
        self.set_definition(
            name,
            if declared.is_ok() { Definition::Declared } else { Definition::Failed },
            -1,
        );
        declared.map(|()| id).map_err(|_| Unencodable::Reported)
    }

    pub(crate) fn set_definition(
        &mut self,
        name: &str,
        definition: Definition<'a, P>,
        deeper: i32,
    ) {
        if let Symbols::Module { by_name, depth } = &mut self.symbols {
            by_name.get_mut(name).into_iter().for_each(|entry| entry.1 = definition);
            *depth = depth.saturating_add_signed(deeper);
        }
    }

    fn declare_symbol(&mut self, id: Id, op: OpRef<'a>) -> Encoded {
        let ty = op.symbol_type().ok_or(Unencodable::Reported)?;
        let result = [self.ty(ty)?, id];
        if let Some(&Attribute::Scalar { bits, .. }) = op.attribute("default_value") {
            return self.declare_scalar(
                [Op::SpecConstantFalse, Op::SpecConstantTrue, Op::SpecConstant],
                result,
                ty,
                bits,
            );
        }
        let (instruction, storage, parts) = match ty.as_pointer() {
            Some((_, storage)) if op.is(&spirv::GLOBAL_VARIABLE) => {
                (Op::Variable, Some(storage as u32), "initializer")
            }
            _ if op.is(&spirv::SPEC_CONSTANT_COMPOSITE) => {
                (Op::SpecConstantComposite, None, "constituents")
            }
            _ if op.attribute("constituent").is_some() => {
                (Op::SpecConstantCompositeReplicateEXT, None, "constituent")
            }
            _ => return Err(unencodable(format!("`{}` has no binary form", op.name()))),
        };
        self.note_variable(ty)?;
        let parts = op
            .attribute(parts)
            .map_or(&[][..], |parts| parts.as_array().unwrap_or(std::slice::from_ref(parts)));
        let parts: Vec<Id> = parts.iter().map(|part| self.id_of(part)).collect::<Encoded<_>>()?;
        self.declare(instruction, &[&result, storage.as_slice(), &parts])
    }
}
