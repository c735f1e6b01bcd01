//! The guard that makes it safe to recurse into types.

use spvweld_diagnostics::limits::MAX_TYPE_NESTING;
use spvweld_spec::spirv::Op;

use super::DeclaredType;
use crate::{Object, Section};

/// The first type that nests beyond the limit or is made of a type that is not declared before it,
/// as one that contains itself is. Pointers are not followed.
pub fn first_overnested_type(object: &Object) -> Option<DeclaredType<'_>> {
    // A matrix of vectors may sit inside the deepest struct.
    const MAX_DEPTH: u16 = MAX_TYPE_NESTING + 2;
    let (types, mut depths) = (object.types(), object.id_map::<u16>());
    let globals = object.section(Section::Globals);
    globals.filter_map(|it| Some(types.get(it.result_id()?))).find(|declaration| {
        let depth_of = |id| match types.get(id) {
            part if part.offset >= declaration.offset && !part.is_pointer() => MAX_DEPTH,
            _ => depths[id],
        };
        let depth = match declaration.constituent_types().map(depth_of).max() {
            Some(deepest) => deepest + 1,
            None => u16::from(declaration.is(Op::TypeStruct)),
        };
        depths[declaration.id] = depth;
        depth > MAX_DEPTH
    })
}
