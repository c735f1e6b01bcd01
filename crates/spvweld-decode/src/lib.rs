//! From a SPIR-V binary to IR.
//!
//! Each instruction becomes the dialect's own op if the verifier passes that, else plain ops that
//! behave alike, else an op of [`spvweld_ir::extension`]. What has no place in the IR is told in
//! a note.
//!
//! The result depends on what the binary says and not on its ids or the order of its blocks, and
//! it is in the form that its own encoding decodes to. So a second round trip changes nothing.

mod budget;
mod continued;
mod flow;
mod function;
mod id_table;
mod module;
mod notes;
mod text;

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Malformed, Object};
use spvweld_diagnostics::{Diagnostic, Span, codes};
use spvweld_ir::{Body, Name};
use spvweld_spec::grammar::ExtendedSet;

pub use text::Text;

pub struct Decoded {
    /// One `spirv.module`. The span of an op is in words, those of the instruction it came from.
    pub body: Body,
    /// The name of each symbol, by its id.
    pub symbols: FxHashMap<Id, Name>,
    /// What is extended or left out, at word offsets.
    pub notes: Vec<Diagnostic<u32>>,
}

/// The error is at the first instruction that has no text.
pub fn decode(object: &Object) -> Result<Decoded, Malformed> {
    module::Decoder::new(object, &continued::Continued::of(object)).module()
}

impl Decoded {
    /// Whether MLIR 22 reads the text.
    pub fn is_plain(&self) -> bool {
        self.notes.iter().all(|note| note.code != codes::decode::EXTENDED)
    }
}

type Decoding<T = ()> = Result<T, Malformed>;

/// `fault` completes a sentence about the instruction.
#[cold]
fn no_text_form(instruction: Instruction<'_>, fault: impl std::fmt::Display) -> Malformed {
    let message = format!("`Op{}` {fault}", instruction.name());
    Box::new(Diagnostic::new(codes::decode::NO_TEXT_FORM, instruction.offset, message))
}

#[inline]
fn span_of(instruction: Instruction<'_>) -> Span {
    Span::new(instruction.offset, instruction.end())
}

/// The set that an `OpExtInst` is of, if the grammar has it.
#[inline]
fn set_of(object: &Object, instruction: Instruction<'_>) -> Option<&'static ExtendedSet> {
    object.definitions().extended_set(object.words(), view::AnyExtInst::of(instruction)?.set())
}

/// What an `OpExtInst` is called in its set.
fn name_in_set(object: &Object, instruction: Instruction<'_>) -> Option<&'static str> {
    Some(
        set_of(object, instruction)?
            .instruction(view::AnyExtInst::of(instruction)?.instruction())?
            .name,
    )
}
