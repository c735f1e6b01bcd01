//! The queries on MLIR text.
//!
//! ```text
//! items ─┬─ each function ─ verify ─┬─ summaries ─┬─ symbols
//!        │                          │             └─ outline ─ whole-module rules, resolve
//!        └─ skeleton ───────────────┴─ fragments ─── object ── combine
//! ```
//!
//! Only [`items`] knows where anything is in the file. Every other answer holds offsets within an
//! item, or a [`Place`], so an edit leaves those of all other items valid.

mod assembly;
mod format;
mod functions;
mod split;
#[cfg(test)]
mod tests;
mod trees;

use spvweld_diagnostics::codes::target::EMPTY_FILE;
use spvweld_diagnostics::{Diagnostic, Span};
pub use spvweld_ir::verifier::Place;

use crate::{Database, Db, File, parallel_map};
pub use assembly::{Encoding, Module, modules, object, object_for, outline, symbols};
pub use format::{Formatted, format};
pub use functions::{Verified, summaries, verify};
pub use split::{Item, Items, Placed, Role, Skeleton, items, skeleton};
pub use trees::{Parsed, parse};

/// Where `place` is in the file now.
pub fn locate(db: &dyn Db, file: File, place: Place) -> Span {
    let items = items(db, file);
    let within = |function: u32, span: &dyn Fn(&Verified) -> Span| {
        let placed = items.functions[function as usize];
        span(verify(db, placed.item)).shifted(placed.span.start)
    };
    match place {
        Place::Skeleton(span) => items.map.to_file(span),
        Place::Name { function } => within(function, &|verified| verified.name),
        Place::Use { function, index } => {
            within(function, &|verified| verified.uses[index as usize])
        }
    }
}

/// What is wrong with the text of `file`, short of its requirements.
pub(crate) fn diagnostics(db: &Database, file: File) -> Vec<Diagnostic> {
    let items = items(db, file);
    if file.text(db).is_some_and(|text| text.trim_start().is_empty()) {
        return vec![Diagnostic::new(EMPTY_FILE, Span::at(0), "the file is empty")];
    }
    verify_all(db, file);
    let in_file =
        |found: &Diagnostic<Place>| found.clone().map_places(|place| locate(db, file, place));
    let in_function = |placed: Placed<'_>, found: &Diagnostic| {
        found.clone().map_places(|span| span.shifted(placed.span.start))
    };

    let mut found: Vec<_> =
        skeleton(db, file).diagnostics.iter().chain(symbols(db, file)).map(in_file).collect();
    for &placed in &items.functions {
        found.extend(verify(db, placed.item).diagnostics.iter().map(|it| in_function(placed, it)));
    }
    // Only what is in a `spirv.module` is ever written as a binary.
    for &module in modules(db, file) {
        found.extend(outline(db, module).diagnostics.iter().map(in_file));
        for inline in module.inline_functions(db) {
            found.extend(
                inline
                    .diagnostics
                    .iter()
                    .map(|it| it.clone().map_places(|span| items.map.to_file(span))),
            );
        }
        for placed in module.functions(db) {
            found.extend(
                verify(db, placed.item).unencodable.iter().map(|it| in_function(placed, it)),
            );
        }
    }
    found
}

/// Verifies the functions of `file` on all cores, so that later queries find them done.
pub fn verify_all(db: &Database, file: File) {
    /// Below this, handing out the work costs more than it saves.
    const PARALLEL_FROM_BYTES: usize = 32 << 10;
    let functions = &items(db, file).functions;
    if file.text(db).is_some_and(|text| text.len() >= PARALLEL_FROM_BYTES) {
        parallel_map(db, functions, |db, placed| _ = verify(db, placed.item));
    }
}
