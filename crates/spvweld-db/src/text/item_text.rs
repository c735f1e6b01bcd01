//! The text by which an item is interned.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use salsa::{HashEqLike, Lookup};
use spvweld_diagnostics::Span;

/// Two are equal if their characters are, wherever those are kept.
#[derive(Clone, Debug, salsa::SalsaValue)]
pub struct ItemText {
    source: Arc<String>,
    span: Span,
    /// Salsa hashes every item again when its table grows, which would read all their text.
    hash: u64,
}

/// What an item is looked up by. It becomes an [`ItemText`] only if the item is new.
#[derive(Clone, Copy)]
pub(super) struct TextToIntern<'a> {
    text: &'a str,
    hash: u64,
    /// The file's text that `text` is a part of, if the item is to share it.
    origin: Option<(&'a Arc<String>, Span)>,
}

impl ItemText {
    pub(super) fn as_str(&self) -> &str {
        &self.source[self.span.range()]
    }
}

impl<'a> TextToIntern<'a> {
    pub(super) fn copied(text: &'a str) -> TextToIntern<'a> {
        TextToIntern { text, hash: FxBuildHasher.hash_one(text), origin: None }
    }

    /// The item keeps all of `source` in memory. That spares a batch run a copy of its text.
    pub(super) fn shared(source: &'a Arc<String>, span: Span) -> TextToIntern<'a> {
        TextToIntern { origin: Some((source, span)), ..TextToIntern::copied(&source[span.range()]) }
    }
}

impl Lookup<ItemText> for TextToIntern<'_> {
    fn into_owned(self) -> ItemText {
        let (source, span) = match self.origin {
            Some((source, span)) => (Arc::clone(source), span),
            None => (self.text.to_owned().into(), (0..self.text.len()).into()),
        };
        ItemText { source, span, hash: self.hash }
    }
}

impl HashEqLike<TextToIntern<'_>> for ItemText {
    fn eq(&self, other: &TextToIntern<'_>) -> bool {
        self.hash == other.hash && self.as_str() == other.text
    }
}

impl PartialEq for ItemText {
    fn eq(&self, other: &ItemText) -> bool {
        self.hash == other.hash && self.as_str() == other.as_str()
    }
}

impl Eq for ItemText {}

impl Hash for ItemText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl Hash for TextToIntern<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}
