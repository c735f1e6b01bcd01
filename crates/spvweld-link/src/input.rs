//! What a link is given.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvweld_assembly::AssembledText;
use spvweld_binary::{Id, Object};
use spvweld_spec::{Target, Version};
use spvweld_validate::Proviso;

/// One module of a link.
#[derive(Clone, Debug)]
pub struct LinkInput {
    /// Its file's path as the user wrote it, for messages and for `EntryNames::Qualify`.
    pub name: String,
    pub object: Arc<Object>,
    pub form: Form,
    /// Whether symbols may be missing because the text has errors. No import is then reported
    /// as unresolved, since it may be one of them.
    pub is_incomplete: bool,
    /// For text, the symbols whose `OpName` is not their name, by rising id. Such an `OpName`
    /// never changes.
    pub symbol_names: Vec<SymbolName>,
    /// What the scan of its functions has left open, for the check of the output.
    pub provisos: Arc<[Proviso]>,
    /// For text output, by id from 1. A missing one is the default.
    pub distinctions: Vec<Distinction>,
    /// The assembly that the object was made of, whose names for ids messages use.
    pub assembly: Option<Arc<AssembledText>>,
}

/// What a symbol of text says that has no binary form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Distinction {
    /// Functions whose hashes differ never fold.
    pub hash: u64,
    /// Whether a later pass is to make it an entry point, so that it has to stay.
    pub is_kernel: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SymbolName {
    pub id: Id,
    pub name: String,
}

impl LinkInput {
    pub(crate) fn is_text(&self) -> bool {
        self.form != Form::Binary
    }

    pub(crate) fn symbol_name(&self, id: Id) -> Option<&str> {
        let index = self.symbol_names.binary_search_by_key(&id, |it| it.id).ok()?;
        Some(&self.symbol_names[index].name)
    }

    pub(crate) fn distinction(&self, id: Id) -> Distinction {
        self.distinctions.get(id as usize - 1).copied().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Form {
    /// Its `OpName`s are debug information, and never change.
    Binary,
    /// Encoded text. Its symbols have the first ids, in text order, and `OpName`s that the link
    /// may change.
    Text,
    /// Like `Text`, but each body is a stub that only mentions what the function uses. Its
    /// functions never fold.
    Outline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub entry_names: EntryNames,
    /// Name and number every symbol as MLIR's combiner does.
    pub mlir_names: bool,
    pub no_fold: bool,
    pub strip_unused: bool,
    pub create_library: bool,
    pub allow_partial_linkage: bool,
    pub allow_pointer_mismatch: bool,
    /// Raise code that uses subgroups to 1.6.
    pub use_highest_version: bool,
    /// Whether there is a target, and it has no `LocalSizeId`.
    pub target_lacks_local_size_id: bool,
}

impl Options {
    pub fn for_target(self, target: Option<&Target>) -> Options {
        let lacks = |it: &Target| !it.features.local_size_id || it.version() < Version::V1_2;
        Options { target_lacks_local_size_id: target.is_some_and(lacks), ..self }
    }
}

/// What to do with entry points that share a name and an execution model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum EntryNames {
    /// Refuse the link.
    #[default]
    Keep,
    /// Put the file's stem in front of each.
    Qualify,
    /// Append a number to all but the first.
    Number,
}

/// An instruction of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InputPlace {
    /// The index of the input.
    pub input: usize,
    /// The offset of the instruction's first word.
    pub word: u32,
}
