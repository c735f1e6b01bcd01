//! The incremental database: salsa inputs, and queries that are thin calls into the crates below.
//!
//! It touches no files. Whoever embeds it creates a [`File`] for each input, asks questions such
//! as [`check`], and gets diagnostics as values at a [`Location`]. To link files, it
//! puts them in a [`link::LinkGroup`] and calls [`link::check_and_link`]. The crate `spvweld-rspirv`
//! has an example of that, which starts from rspirv's modules.
//!
//! ```
//! use spvweld_db::{Contents, Database, File, check};
//!
//! let mut db = Database::default();
//! let file = File::new(&db, "kernel.mlir".into(), Contents::from_bytes(b"\xff"));
//! assert_eq!(check(&db, file)[0].code.name(), "syntax/encoding");
//!
//! file.update(&mut db, Contents::from_text("spirv.module Logical GLSL450 {}"));
//! assert!(check(&db, file).iter().all(|found| found.code.group() != "syntax"));
//! ```

mod assembly;
mod binary_text;
mod check;
mod database;
mod deferred;
mod file;
pub mod link;
mod location;
mod parallel;
mod requirements;
mod target;
pub mod text;
mod validation;
mod words;

pub use assembly::{Assembled, WordFile};
pub use binary_text::{
    BinaryText, DecodedAs, DecodedLocator, binary_ir, binary_text, binary_text_pieces,
    kept_binary_text,
};
pub use check::{check, check_against, check_alone, check_link_input, is_sound};
pub use database::{Database, Db, Executions};
pub use deferred::DeferredText;
pub use file::{Contents, File};
pub use location::{Location, Position, Quotation, SourceLine, WordPosition};
pub use parallel::{WORKER_STACK_BYTES, parallel_map, start_workers};
pub use requirements::{Requirements, needs, requirements};
pub use salsa::{CancellationToken, Cancelled};
pub use words::WordLocator;
