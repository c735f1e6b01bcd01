//! Editor features as functions of the database, in byte offsets and plain types. It knows no
//! protocol and reads no files.
//!
//! The lossless tree says what is where, and the parser's record says what each name means. Both
//! exist for an op with an error too. So the features work in a broken file, and most of them look
//! only at the function under the cursor. Each hands a file of assembly to the module `assembly`.

mod assembly;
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
mod selection;
mod source;
mod symbols;
mod tree;
mod types;

use spvweld_db::File;

pub use assembly::assembly_form;
pub use completion::{Completion, CompletionKind, Completions, complete, complete_expected_types};
pub use fates::{FateNote, fate_notes};
pub use folding::{Fold, FoldKind, folds};
pub use formatting::format;
pub use highlighting::{Highlight, HighlightKind, highlight};
pub use hover::{Hover, hover};
pub use navigation::{Reference, definitions, references};
pub use rename::{Refusal, Renamable, is_linkage_at, prepare_rename, rename, rename_to_free_name};
pub use selection::selections;
pub use symbols::{OutlineEntry, SymbolKind, outline, search};
pub use types::correct_types;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub file: File,
    pub offset: u32,
}

/// The inputs of each link group. Names reach from one file to another only within a group.
pub type Groups = [Vec<File>];
