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
mod constants;
mod control_flow;
mod memory;
mod module;

families! {
    arithmetic,
    constants,
    control_flow,
    memory,
    module,
}
