//! Typed views of instructions, whose methods read operands by their names in the grammar.
//!
//! There is a view for each instruction, such as [`Load`], and one for each family of instructions
//! that code treats alike, such as [`AnyAtomic`]. `cargo xtask codegen` writes them.
//!
//! ```
//! use spvweld_binary::view::{Load, View};
//! use spvweld_binary::{Writer, instructions};
//! use spvweld_spec::spirv::Op;
//!
//! let mut words = Vec::new();
//! words.instruction(Op::Load, &[1, 2, 3]);
//! let load = instructions(&words).find_map(Load::of).unwrap();
//! assert_eq!((load.result_type(), load.result_id(), load.pointer()), (1, 2, 3));
//! assert!(load.memory_access().flags.is_empty());
//! ```
//!
//! A view assumes that its instruction follows the grammar, as each one of an
//! [`Object`](crate::Object) or from the encoder does.

/// Declares a view of the instructions in brackets. Each method gives the index of its operand as
/// an expression in the instruction `$it`. The constants are for code that edits words.
macro_rules! view {
    (
        $view:ident($it:ident) of [$($op:ident)+]
        { $($method:ident: $ty:ty = $index:expr;)* }
        $($constant:ident = $fixed_index:literal;)*
    ) => {
        #[derive(Clone, Copy)]
        pub struct $view<'a>(Instruction<'a>);

        impl<'a> View<'a> for $view<'a> {
            #[inline]
            fn of(instruction: Instruction<'a>) -> Option<Self> {
                matches!(instruction.op(), $(Op::$op)|+).then_some($view(instruction))
            }
        }

        impl<'a> std::ops::Deref for $view<'a> {
            type Target = Instruction<'a>;

            #[inline]
            fn deref(&self) -> &Instruction<'a> {
                &self.0
            }
        }

        impl<'a> $view<'a> {
            $(pub const $constant: usize = $fixed_index;)*
            $(
                #[inline]
                pub fn $method(self) -> $ty {
                    let $it = self.0;
                    Read::read($it, $index)
                }
            )*
        }
    };
}

#[rustfmt::skip]
mod generated;
mod read;

/// What the generated views are written in.
mod prelude {
    pub(super) use std::borrow::Cow;

    pub(super) use spvweld_spec::spirv::{self, Op};

    pub(super) use super::read::{ABSENT, Read, after_mask, after_string, read_as_one_word};
    pub(super) use super::{Mask, Parameterized, View};
    pub(super) use crate::{Id, Instruction};
}

pub use self::generated::*;
pub use self::read::{Mask, Parameterized, parameter_count};
use crate::Instruction;

pub trait View<'a>: Sized {
    /// The view of `instruction`, if that has one of the view's opcodes.
    fn of(instruction: Instruction<'a>) -> Option<Self>;
}

impl<'a> Instruction<'a> {
    /// The view of an instruction whose opcode the caller has matched already.
    ///
    /// # Panics
    ///
    /// If the view is for other opcodes.
    #[inline]
    #[track_caller]
    pub fn view<V: View<'a>>(self) -> V {
        V::of(self).expect("the caller has matched the opcode")
    }
}
