//! How much text a type or an attribute takes with no alias in it. The figures are estimates,
//! which only decide what gets an alias and what is past a limit.

use super::{Decoration, TypeKind};
use crate::Attribute;

/// About what `i32` or `12` takes, with its comma.
pub(super) const WORD_BYTES: u64 = 4;
/// About what `!spirv.ptr<, Private>` or `MatrixStride=16` takes.
const PHRASE_BYTES: u64 = 20;

/// The size of `kind`, from the sizes that the types inside it have already.
pub(super) fn written_size(kind: &TypeKind) -> u64 {
    let own = match kind {
        TypeKind::Integer { .. } | TypeKind::Float(_) => WORD_BYTES,
        TypeKind::Opaque(text) => text.len() as u64,
        TypeKind::StructReference(name) => PHRASE_BYTES + name.len() as u64,
        TypeKind::Tensor { encoding, .. } => PHRASE_BYTES + total(encoding),
        TypeKind::MemRef { layout, space, .. } => PHRASE_BYTES + total(layout.iter().chain(space)),
        TypeKind::Struct(it) => {
            let offsets = it.members.iter().filter(|member| member.offset.is_some()).count();
            let of_members = it.members.iter().flat_map(|member| &member.decorations);
            let name = it.name.as_ref().map_or(0, |name| name.len());
            decorations(of_members.chain(&it.decorations))
                .saturating_add(PHRASE_BYTES + name as u64 + 2 * WORD_BYTES * offsets as u64)
        }
        TypeKind::Generic(it) => {
            let literals = it.instruction.iter().filter(|argument| argument.as_type().is_none());
            decorations(it.decorations.iter()).saturating_add(PHRASE_BYTES + total(literals))
        }
        _ => PHRASE_BYTES,
    };
    kind.children().iter().map(|child| child.written_size()).fold(own, u64::saturating_add)
}

fn decorations<'a>(all: impl Iterator<Item = &'a Decoration>) -> u64 {
    all.map(|it| PHRASE_BYTES + total(&it.value)).fold(0, u64::saturating_add)
}

fn total<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> u64 {
    attributes.into_iter().map(Attribute::written_size).fold(0, u64::saturating_add)
}

impl Attribute {
    /// About how many bytes of text the attribute takes, written out.
    pub fn written_size(&self) -> u64 {
        match self {
            Attribute::Array(elements) => total(&**elements).saturating_add(WORD_BYTES),
            Attribute::Dictionary(entries) => total(entries.iter().map(|(_, value)| value)),
            Attribute::Dense(it) | Attribute::DenseArray(it) => {
                PHRASE_BYTES + WORD_BYTES * it.bits.len() as u64
            }
            Attribute::String(text) | Attribute::Symbol(text) => WORD_BYTES + text.len() as u64,
            Attribute::Opaque(opaque) => opaque.text.len() as u64,
            Attribute::Type(ty) => ty.written_size(),
            _ => WORD_BYTES,
        }
    }
}
