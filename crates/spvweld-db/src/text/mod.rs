//! The queries on MLIR text.
//!
//! ```text
//! items ─┬─ each function ─ verify ─┬─ summaries ─┬─ symbol_table
//!        │                          │             └─ outline ─ whole-module rules, conflicts
//!        └─ skeleton ───────────────┴─ fragments ─── object ── link
//! ```
//!
//! Only [`items`] knows where anything is in the file. Every other answer holds offsets within an
//! item, or a [`Place`], so an edit leaves those of all other items valid.

mod assembly;
mod functions;
mod given_ir;
mod item_text;
mod repeats;
mod split;
#[cfg(test)]
mod tests;
mod trees;

use spvweld_diagnostics::codes::target::EMPTY_FILE;
use spvweld_diagnostics::{Diagnostic, Span};
pub use spvweld_ir::verifier::Place;

use crate::{Database, Db, File, parallel_map};
pub(crate) use assembly::inline_functions;
pub use assembly::{DialectModule, Encoding, modules, object, outline, symbol_table};
pub use functions::{FunctionCode, Verified, summaries, verify};
pub(crate) use given_ir::GivenIr;
pub(crate) use repeats::{FilesSharingLimit, check_draws_on_limit, link_draws_on_limit};
pub use split::{Item, ItemRole, ItemSlot, Items, PlacedFunction, Skeleton, items, skeleton};
pub use trees::{Parsed, parse};

/// The span that `place` has in the current text of the file.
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

/// The diagnostics of `file` that mlir-opt would give too.
pub(crate) fn file_diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let is_empty = match file.given_ir(db) {
        Some(ir) => ir.skeleton.body.walk().next().is_none(),
        None => file.text(db).is_some_and(|text| text.trim_start().is_empty()),
    };
    if is_empty {
        return vec![Diagnostic::new(EMPTY_FILE, Span::at(0), "the file is empty")];
    }
    let outside = skeleton(db, file).diagnostics.iter().chain(&symbol_table(db, file).diagnostics);
    let mut found: Vec<_> = outside.map(|it| in_file(db, file, it)).collect();
    for &placed in &items(db, file).functions {
        found.extend(verify(db, placed.item).diagnostics.iter().map(|it| placed.in_file(it)));
    }
    found
}

/// The errors for the parts of `module` that have no binary form. Nothing outside a module is ever written as a binary.
pub(crate) fn unencodable<'db>(db: &'db dyn Db, module: DialectModule<'db>) -> Vec<Diagnostic> {
    let file = module.file(db);
    let mut found: Vec<_> =
        outline(db, module).diagnostics.iter().map(|it| in_file(db, file, it)).collect();
    let inline = inline_functions(db, module).values().flat_map(|code| &code.unencodable);
    found.extend(inline.map(|it| it.clone().map_places(|span| items(db, file).map.to_file(span))));
    for placed in module.functions(db) {
        found.extend(verify(db, placed.item).code.unencodable.iter().map(|it| placed.in_file(it)));
    }
    found
}

fn in_file(db: &dyn Db, file: File, found: &Diagnostic<Place>) -> Diagnostic {
    found.clone().map_places(|place| locate(db, file, place))
}

impl PlacedFunction<'_> {
    fn in_file(self, found: &Diagnostic) -> Diagnostic {
        found.clone().map_places(|span| span.shifted(self.span.start))
    }
}

/// Maps parts of `file` on all cores, if it is large enough for that to pay.
pub(crate) fn map_parts<Part: Sync, Output: Send>(
    db: &Database,
    file: File,
    parts: &[Part],
    map: impl Fn(&Database, &Part) -> Output + Sync,
) -> Vec<Output> {
    const PARALLEL_FROM_BYTES: usize = 32 << 10;
    match file.text(db).is_some_and(|text| text.len() >= PARALLEL_FROM_BYTES) {
        true => parallel_map(db, parts, map),
        false => parts.iter().map(|part| map(db, part)).collect(),
    }
}

/// Verifies the functions of `file` on all cores, so that later queries find them done.
pub fn verify_all(db: &Database, file: File) {
    map_parts(db, file, &items(db, file).functions, |db, placed| _ = verify(db, placed.item));
}
