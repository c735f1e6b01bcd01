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
    /// The name that tells it from the other modules of its file, for `EntryNames::Qualify`.
    pub module_name: Option<String>,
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
    /// Whether the check of this object as a binary, under its own triple, has nothing left to
    /// report. It holds for every binary, and for text whose words have passed.
    pub is_judged_alone: bool,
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub entry_names: EntryNames,
    /// Name and number every symbol as MLIR's combiner does.
    pub mlir_names: bool,
    pub no_fold: bool,
    pub strip_unused: bool,
    pub strip_debug: bool,
    pub strip_nonsemantic: bool,
    /// If this or `exports` has a name, the output has only what is named and what that reaches.
    pub entries: Vec<String>,
    pub exports: Vec<String>,
    pub specializations: Vec<Specialization>,
    pub create_library: bool,
    pub allow_partial_linkage: bool,
    pub allow_pointer_mismatch: bool,
    /// Raise code that uses subgroups to 1.6.
    pub use_highest_version: bool,
    /// Whether there is a target, and it has no `LocalSizeId`.
    pub target_lacks_local_size_id: bool,
}

/// A value for the specialization constants of one SpecId.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub id: u32,
    /// It stays text, since each input has a type of its own for it.
    pub value: String,
}

impl std::str::FromStr for Specialization {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Specialization, &'static str> {
        let parse = |(id, value): (&str, &str)| {
            let value = Some(value.trim()).filter(|it| !it.is_empty())?;
            Some(Specialization { id: id.trim().parse().ok()?, value: value.to_owned() })
        };
        text.split_once('=').and_then(parse).ok_or("write a SpecId and a value, as in `0=64`")
    }
}

impl Options {
    /// Whether the options name what to keep.
    pub(crate) fn selects(&self) -> bool {
        !self.entries.is_empty() || !self.exports.is_empty()
    }

    pub(crate) fn drops_unused(&self) -> bool {
        self.strip_unused || self.selects()
    }

    /// Whether the output may need less of a target than an input does.
    pub fn may_lower_needs(&self) -> bool {
        self.drops_unused()
            || self.strip_debug
            || self.strip_nonsemantic
            || !self.specializations.is_empty()
    }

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
    /// Put the name of its module, or else the stem of its file, in front of each.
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

impl InputPlace {
    /// The place of what is about the options, and not about any one input.
    pub const WHOLE_LINK: InputPlace = InputPlace { input: 0, word: u32::MAX };
}
