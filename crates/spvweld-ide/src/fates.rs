//! What a link does to the symbols of a file, in words.

use rustc_hash::FxHashMap;
use spvweld_db::link::{Combined, LinkedSymbol};
use spvweld_db::{Db, File, Position};
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::text;
use spvweld_link::Fate;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FateNote {
    /// The symbol's name, where it is defined.
    pub span: Span,
    /// A few words, to stand beside it.
    pub label: String,
    pub sentence: String,
}

/// A note for each symbol of `file` that the link into `output` does not leave as it is.
pub fn fate_notes(db: &dyn Db, file: File, output: &str, link: &Combined) -> Vec<FateNote> {
    let place_of =
        |symbol: &LinkedSymbol| symbol.location.as_ref().map(|it| (it.file, it.position.clone()));
    let files: FxHashMap<usize, File> =
        link.symbols.iter().filter_map(|it| Some((it.origin.member, place_of(it)?.0))).collect();
    let note = |symbol: &LinkedSymbol| {
        let (_, Position::Text(span)) = place_of(symbol).filter(|place| place.0 == file)? else {
            return None;
        };
        let name = text::symbol(symbol.final_name.as_deref().or(symbol.name.as_deref())?);
        let survivor = symbol
            .replaced_by
            .and_then(|origin| files.get(&origin.member))
            .unwrap_or(&file)
            .path(db);
        let (label, outcome) = match symbol.fate {
            Fate::Kept => return None,
            Fate::Renamed => (format!("→ {name}"), format!("it is renamed {name}")),
            Fate::Folded => (
                format!("folds into {name}"),
                format!("it folds into the identical {name} of {survivor}"),
            ),
            Fate::Merged => {
                (format!("merges with {name}"), format!("it is the same as {name} of {survivor}"))
            }
            Fate::Resolved => {
                (format!("{name} of {survivor}"), format!("it is {name} of {survivor}"))
            }
            Fate::Specialized => ("specialized".into(), "it is an ordinary constant".into()),
            Fate::Stripped => ("stripped".into(), "it is left out, as nothing uses it".into()),
        };
        Some(FateNote { span, label, sentence: format!("In {output} {outcome}.") })
    };
    link.symbols.iter().filter_map(note).collect()
}
