//! The rows of the SPIR-V dialect, a file for each family.

use crate::OpDef;

macro_rules! families {
    ($($family:ident,)*) => {
        $(pub use $family::*;)*

        pub(super) fn families() -> impl IntoIterator<Item = &'static [&'static OpDef]> {
            [$($family::ROWS),*]
        }
    };
}

mod arithmetic;
mod bits;
mod casts;
mod composites;
mod constants;
mod control_flow;
mod glsl;
mod graphs;
mod groups;
mod images;
mod logical;
mod matrices;
mod memory;
mod module;
mod opencl;
mod stages;
mod synchronization;

families! {
    arithmetic,
    bits,
    casts,
    composites,
    constants,
    control_flow,
    glsl,
    graphs,
    groups,
    images,
    logical,
    matrices,
    memory,
    module,
    opencl,
    stages,
    synchronization,
}
