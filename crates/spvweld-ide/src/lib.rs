//! Editor features as functions of the database, in byte offsets and plain types. It knows no
//! protocol and reads no files.
//!
//! All of them rest on what the parser records, which it also does for an op with an error. So
//! they work in a broken file, and mostly look only at the function under the cursor.

mod completion;
mod entity;
mod fates;
mod folding;
mod formatting;
mod highlighting;
mod hover;
mod linkage;
mod locals;
mod navigation;
mod rename;
mod source;
mod symbols;

use spvweld_db::File;

pub use completion::{Completion, CompletionKind, Completions, complete};
pub use fates::{FateNote, fate_notes};
pub use folding::{Fold, FoldKind, folds};
pub use formatting::format;
pub use highlighting::{Highlight, HighlightKind, highlight};
pub use hover::{Hover, hover};
pub use navigation::{Reference, definitions, references};
pub use rename::{Refusal, Renamable, prepare_rename, rename, rename_to_free_name};
pub use symbols::{OutlineEntry, SymbolKind, outline, search};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub file: File,
    pub offset: u32,
}

/// The inputs of each link group. Names reach from one file to another only within a group.
pub type Groups = [Vec<File>];
