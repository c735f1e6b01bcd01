//! The words of SPIR-V binaries. This crate knows the Khronos grammar and no dialect.
//!
//! There are two levels. [`instructions`], [`Definitions`] and [`walk_operands`] work on any run
//! of words and need next to no set-up. An [`Object`] is a whole module that has been checked
//! against the grammar and indexed in one pass, so that its readers never meet a malformed
//! instruction or an undefined id.
//!
//! An operand is read by its name in the grammar, through a [`view`]. What follows from many
//! instructions, such as a type's size or a function's control-flow graph, is in [`facts`].
//!
//! A place is a word offset from the start of the slice that was given.

mod continued;
mod definitions;
pub mod facts;
mod id_map;
mod instruction;
mod object;
mod operands;
mod order;
mod read;
mod shape;
pub mod view;
mod word_map;
mod write;

pub use continued::continuation_of;
pub use definitions::Definitions;
pub use id_map::IdMap;
pub use instruction::{Instruction, Instructions, instructions};
pub use object::stored::{put_table, take_table};
pub use object::{
    AppliedDecoration, Call, DebugName, EntryPoint, IndexedFunction, Linkage, Object, Section,
};
pub use operands::{WalkedOperand, is_non_semantic, plain_id_bits, walk_ids, walk_operands};
pub use order::{may_need_ordering, order_declarations};
pub use read::{HEADER_WORDS, is_binary, read_words};
pub use word_map::WordMap;
pub use write::{Writer, first_word, header, words_as_bytes};

/// A result id.
pub type Id = u32;

/// Why words are not SPIR-V, at the offset of the instruction at fault.
pub type Malformed = Box<spvweld_diagnostics::Diagnostic<u32>>;

#[cold]
fn malformed(offset: u32, message: impl Into<String>) -> Malformed {
    use spvweld_diagnostics::{Diagnostic, codes};
    Box::new(Diagnostic::new(codes::syntax::BINARY, offset, message))
}
