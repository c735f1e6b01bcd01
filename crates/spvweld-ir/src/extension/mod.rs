//! What spvweld adds to the dialect so that any binary has a text.
//!
//! One notation covers every instruction of the Khronos grammar: its name and a list of arguments,
//! held as an array attribute. [`walk`] reads that list by the grammar, for the verifier and the
//! encoder alike. The notation stands in three [`ops`], in the type `!spvweld.type`, and in the
//! module's [`DEBUG`] attribute. MLIR reads neither the ops nor the type, but keeps the attributes
//! that are named here, none of which changes what a module computes.

mod arguments;
pub mod ops;
mod symbols;
mod syntax;

pub use arguments::{Argument, instruction_row, walk};
pub use symbols::{for_each_symbol, rename_symbols};
pub(crate) use symbols::{mentions_symbol, use_symbols_of_types};
pub(crate) use syntax::{generic_type, spell_type};

use crate::Attribute;
use crate::types::Decoration;

/// On an op of the extension: the name of its instruction, then the arguments.
pub const INSTRUCTION: &str = "instruction";
/// On an entry point, a parameter or a block argument: its name in a binary.
pub const NAME: &str = "spvweld.name";
/// On a specialization constant: it stands for an ordinary constant that has to be a symbol.
pub const CONSTANT: &str = "spvweld.constant";
/// On a module: it came from a binary, and its needs are judged as those of one.
pub const DECODED: &str = "spvweld.decoded";
/// On a module: the names of types and of their members, each `{type, name, members}`.
pub const TYPES: &str = "spvweld.types";
/// On a module: instructions such as `OpSource`.
pub const DEBUG: &str = "spvweld.debug";
/// On a loop: the literals that follow its control.
pub const LOOP_PARAMETERS: &str = "spvweld.loop_parameters";
/// On an access chain: it is an `OpInBoundsAccessChain`.
pub const IN_BOUNDS: &str = "spvweld.in_bounds";
/// On a terminator: the name and decorations of each argument of its own block.
pub const BLOCK_ARGUMENTS: &str = "spvweld.arguments";
/// What the name of a decoration starts with on a parameter or a block argument.
pub const PREFIX: &str = "spvweld.";

/// `!spvweld.type<TypeArray(f32, @length), ArrayStride=4>`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GenericType {
    pub instruction: Box<[Attribute]>,
    pub decorations: Box<[Decoration]>,
    /// What follows `!spirv.`, if the text has the name that MLIR gives the type after release 22.
    pub dialect_name: Option<&'static str>,
}
