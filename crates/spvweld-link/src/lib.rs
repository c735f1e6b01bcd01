//! The linker. It works on indexed binaries, which is also how text reaches it.
//!
//! | phase | folder | decides |
//! | --- | --- | --- |
//! | rewrite | `rewrite` | the few edits that an input needs to keep its meaning beside the others |
//! | [`resolve`] | `resolve` | imports, merges, what each entry point reaches, and every conflict |
//! | [`Resolution::plan`] | `plan` | equal types, folds, what is stripped, names, order and ids |
//! | [`Plan::emit`] | `emit` | nothing: it copies words and patches their ids |
//!
//! `resolve` may find that inputs need amending, and then resolves the amended ones. Its
//! diagnostics depend only on what a function mentions and calls, so it gives the same ones
//! on outlines as on whole modules. Every phase is total: a plan can be made after errors, which
//! is how the editor shows final names in a broken project.

mod describe;
mod emit;
mod graph;
mod input;
mod plan;
mod resolve;
mod rewrite;
mod structure;
mod threads;
mod verify;

// The database still imports this type under its short name.
pub use input::LinkInput as Input;
pub use input::{Distinction, EntryNames, Form, LinkInput, Options, Place, SymbolName};
pub use plan::{Fate, Origins, Plan, PlannedEntryPoint, Symbol, SymbolId, SymbolKind, Triple};
pub use resolve::{Numbering, Resolution, resolve};
pub use rewrite::FlagChange;
pub use threads::Threads;
pub use verify::with_linkage;

pub type Diagnostic = spvweld_diagnostics::Diagnostic<Place>;
