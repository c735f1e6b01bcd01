//! The pointers that LLVM cannot load and store through as SPIR-V does.

use rustc_hash::FxHashSet;
use spvweld_encode::argument_decorations;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, OpRef, Type, ValueId};
use spvweld_spec::spirv::{Decoration, StorageClass};

use crate::Lowered;
use crate::decorations::{decoration, parameters};
use crate::types::Types;

/// The indices of an access chain that lead into a composite, each after that composite's type.
fn steps(op: OpRef<'_>) -> impl Iterator<Item = (Type, ValueId)> {
    let indices = match op.def {
        def if def == &spirv::ACCESS_CHAIN => &op.data().operands[1..],
        def if def == &spirv::PTR_ACCESS_CHAIN || def == &spirv::IN_BOUNDS_PTR_ACCESS_CHAIN => {
            op.data().operands.get(2..).unwrap_or_default()
        }
        _ => &[],
    };
    let mut next = indices.first().and_then(|_| op.operand_type(0).pointee());
    indices.iter().map_while(move |&index| {
        let ty = next?;
        next = ty.member(ty.as_struct().and(op.body.constant_integer(index)).unwrap_or(0) as u32);
        Some((ty, index))
    })
}

/// If `pointer` is to a lane of a vector of booleans, the type of that vector and the lane's index.
/// LLVM keeps such a lane in one bit, which has no address.
pub(crate) fn boolean_lane(body: &Body, pointer: ValueId) -> Option<(Type, ValueId)> {
    body[pointer].ty.pointee().filter(|&ty| ty == Type::I1)?;
    steps(body.defining_op(pointer)?).last().filter(|(ty, _)| ty.as_vector().is_some())
}

/// Refuses `values` that point to a component of a boolean vector, which cannot be passed on.
pub(crate) fn check_handed_on(body: &Body, mut values: impl Iterator<Item = ValueId>) -> Lowered {
    match values.any(|value| boolean_lane(body, value).is_some()) {
        true => Err("a lane of a vector of booleans has no address to hand on".into()),
        false => Ok(()),
    }
}

/// The types that an access chain reaches inside a packed struct, where they may be misaligned.
/// Types are tracked and not values, since a pointer may reach its load through calls and branches.
pub(crate) struct Misaligned(FxHashSet<Type>);

impl Misaligned {
    pub(crate) fn of(body: &Body, types: &mut Types) -> Misaligned {
        let chains = body.walk_from(&body[Body::ROOT].ops);
        let chains = chains.filter(|&op| steps(op).any(|(ty, _)| ty.as_struct().is_some()));
        let chains = chains.filter(|&op| {
            types.lay_out_as_at(Some(op));
            steps(op).any(|(ty, _)| types.misaligns_members(ty))
        });
        let mut pending: Vec<_> = chains.filter_map(|op| op.result_type().pointee()).collect();
        let mut found = FxHashSet::default();
        while let Some(ty) = pending.pop() {
            if found.insert(ty) {
                let kinds = ty.as_struct().map_or(1, |it| it.members.len() as u32);
                pending.extend((0..kinds).filter_map(|index| ty.member(index)));
            }
        }
        Misaligned(found)
    }

    /// Whether `pointer`, a value of the source, may point to a misaligned type.
    pub(crate) fn may_be(&self, body: &Body, pointer: ValueId) -> bool {
        let is_whole = |op: OpRef<'_>| op.is(&spirv::VARIABLE) || op.is(&spirv::ADDRESS_OF);
        let pointee = boolean_lane(body, pointer).map(|it| it.0).or(body[pointer].ty.pointee());
        pointee.is_some_and(|ty| self.0.contains(&ty))
            && !body.defining_op(pointer).is_some_and(is_whole)
    }
}

/// The storage classes in which some variable or parameter is decorated `Volatile`. LLVM has that
/// only on an access, and a pointer may reach one through calls and branches.
#[derive(Default)]
pub(crate) struct VolatileClasses(FxHashSet<StorageClass>);

impl VolatileClasses {
    pub(crate) fn of(body: &Body) -> VolatileClasses {
        let mut pointers = Vec::new();
        for op in body.walk() {
            if op.is(&spirv::FUNC) {
                let inputs = op.symbol_type().and_then(Type::as_function).map(|it| &it.inputs);
                for (&ty, written) in inputs.into_iter().flatten().zip(parameters(op)) {
                    let mut all = written.into_iter().flat_map(argument_decorations);
                    pointers
                        .extend(all.any(|it| it.0 == Decoration::Volatile as u32).then_some(ty));
                }
            } else if (op.is(&spirv::VARIABLE) || op.is(&spirv::GLOBAL_VARIABLE))
                && decoration(op, Decoration::Volatile).is_some()
            {
                pointers.extend(op.result_types().next().or_else(|| op.symbol_type()));
            }
        }
        VolatileClasses(pointers.into_iter().filter_map(|ty| Some(ty.as_pointer()?.1)).collect())
    }

    /// Whether a pointer of the type `pointer` may lead to such memory.
    pub(crate) fn may_be(&self, pointer: Type) -> bool {
        !self.0.is_empty()
            && pointer
                .as_pointer()
                .is_some_and(|(_, class)| class == StorageClass::Generic || self.0.contains(&class))
    }
}
