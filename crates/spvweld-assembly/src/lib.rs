//! SPIR-V assembly, the text that spirv-as reads and spirv-dis writes, driven by the Khronos grammar.
//!
//! | To | Use |
//! | --- | --- |
//! | tell assembly from MLIR text | [`is_assembly`] |
//! | turn text into words, and place a word or name an id | [`assemble`], [`Assembly`] |
//! | turn words into text | [`disassemble`], [`disassemble_on_all_cores`] |
//! | quote one instruction of a binary | [`Disassembler`] |
//! | format text | [`format()`] |
//! | serve an editor | [`cursor_at`], [`occurrences`], [`tokens`] |
//!
//! This crate checks the syntax, and that each id is defined once. Every other rule is checked on
//! the words. No function panics on any text or any words.

mod assembly;
mod cursor;
mod float;
mod format;
mod header;
mod lexer;
mod number;
mod read;
mod short_hash;
#[cfg(test)]
mod tests;
mod write;

pub use assembly::{AssembledText, Assembly};
pub use cursor::{AssemblyCursor, Expected, Occurrence, cursor_at, occurrences};
pub use format::format;
pub use header::{HeaderComments, is_assembly};
pub use lexer::{Token, TokenKind, is_id_name, tokens};
pub use read::assemble;
pub use write::{Disassembler, Excerpt, disassemble, disassemble_on_all_cores};

/// The column, counted from zero, at which opcodes line up in written and formatted text.
pub const OPCODE_COLUMN: usize = 15;

/// Appends the spaces that bring the opcode to [`OPCODE_COLUMN`] after `prefix_length` more bytes.
#[inline]
fn indent(text: &mut String, prefix_length: usize) {
    const SPACES: &str = "               ";
    text.push_str(&SPACES[..OPCODE_COLUMN.saturating_sub(prefix_length)]);
}
