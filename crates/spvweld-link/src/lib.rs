//! The linker. It works on indexed binaries, which is also how text reaches it.
//!
//! | step | works on | decides |
//! | --- | --- | --- |
//! | [`mend`] | one input that has errors | the repairs that change no meaning |
//! | [`Survey::new`] | the group | the entry points, the version and the models of the output |
//! | [`IndexJob::run`] | one input | its definitions, after the edits that the options ask for and the few that keep its meaning |
//! | [`Survey::resolve`] | the group | imports, merges, what each entry point reaches, and every conflict |
//! | [`Resolution::prepare_folding`] | the group | equal types and constants, and which functions may fold |
//! | [`FoldJob::run`] | one input | nothing: it spells those functions so that they can be compared |
//! | [`Resolution::plan`] | the group | folds, what is stripped, names, order and ids |
//! | [`SectionJob::run`] | one input | nothing: it copies names and decorations, and measures the functions |
//! | [`Plan::emit`] | the group | nothing: it writes the globals and lines the sections up |
//!
//! The linker starts no threads and keeps no cache. A job owns all that it reads and can be compared
//! with an earlier one, so the caller may run jobs side by side, and skip those that have not changed.
//!
//! `resolve` may find that inputs need amending, and then resolves the amended ones. Its
//! diagnostics depend only on what a function mentions and calls, so it gives the same ones
//! on outlines as on whole modules. Every phase is total: a plan can be made after errors, which
//! is how the editor shows final names in a broken project.

mod describe;
mod emit;
mod graph;
mod input;
mod mend;
mod plan;
mod resolve;
mod rewrite;
mod selection;
mod structure;
mod verify;

pub use emit::{LinkedWords, OutputSection, SectionJob, WordRun};
pub use input::{
    Distinction, EntryNames, Form, InputPlace, LinkInput, Options, Specialization, SymbolName,
};
pub use mend::{Mended, mend, mend_text};
pub use plan::{
    Fate, FoldJob, FunctionShapes, LinkedTriple, Origins, Plan, PlannedEntryPoint, PlannedSymbol,
    PlannedSymbolKind, SymbolId,
};
pub use resolve::{Numbering, Resolution, Survey};
pub use rewrite::{FlagChange, IndexJob, IndexedInput, with_default_values};
pub use spvweld_validate::Proviso;
pub use verify::{IN_LINKED_MODULE, with_linkage};

pub type Diagnostic = spvweld_diagnostics::Diagnostic<InputPlace>;
