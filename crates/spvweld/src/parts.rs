//! The parts between the `// -----` lines of a test file, each as a file of its own.

use spvweld_db::{Contents, Database, File, Location, Position};
use spvweld_diagnostics::Span;
use spvweld_syntax::{PART_MARKER, split_parts};

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) file: File,
    pub(crate) whole: File,
    /// Where it starts in the whole.
    pub(crate) start: u32,
}

impl Part {
    /// A file as its only part.
    pub(crate) fn only(whole: File) -> Part {
        Part { file: whole, whole, start: 0 }
    }

    pub(crate) fn all_of(db: &Database, whole: File) -> Vec<Part> {
        let text = whole.text(db).map_or("", |text| text);
        let Some(spans) = spans_of_parts(text) else { return vec![Part::only(whole)] };
        let part = |span: Span| {
            let contents = Contents::Text(text[span.range()].to_owned().into());
            Part { file: File::new(db, whole.path(db).into(), contents), whole, start: span.start }
        };
        spans.into_iter().map(part).collect()
    }

    pub(crate) fn in_whole(self, location: Location) -> Location {
        match location.position {
            Position::Text(span) => Location::text(self.whole, span.shifted(self.start)),
            position => Location { file: self.whole, position },
        }
    }
}

/// Nothing for a text that is all one part. A marker goes with the part after it, so that none is
/// blank and together they are the whole text.
pub(crate) fn spans_of_parts(text: &str) -> Option<Vec<Span>> {
    // This is asked at each keystroke, and a search is much quicker than a walk over the lines.
    memchr::memmem::find(text.as_bytes(), PART_MARKER.as_bytes())?;
    let blank = text.len() - text.trim_start().len();
    let ends = split_parts(text).into_iter().map(|span| span.end);
    let ends = ends.filter(|&end| end as usize > blank);
    let spans = ends.scan(0, |start, end| Some(Span::new(std::mem::replace(start, end), end)));
    Some(spans.collect::<Vec<_>>()).filter(|spans| spans.len() > 1)
}
