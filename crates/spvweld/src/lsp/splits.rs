//! The open documents that have `// -----` lines, and a file for each of their parts.

use rustc_hash::FxHashMap;
use spvweld_db::{Contents, Database, File, Location};

use crate::parts::{Part, spans_of_parts};

#[derive(Clone, Default)]
pub(super) struct Splits {
    by_whole: FxHashMap<File, Vec<Part>>,
    by_part: FxHashMap<File, Part>,
    /// The database never lets go of a file, so those of parts that are gone are used again.
    spare: Vec<File>,
}

impl Splits {
    pub(super) fn parts_of(&self, whole: File) -> Option<&[Part]> {
        self.by_whole.get(&whole).map(Vec::as_slice)
    }

    /// The same place in a document, if it is given in a part.
    pub(super) fn in_document(&self, location: &Location) -> Location {
        let part = self.by_part.get(&location.file);
        part.map_or_else(|| location.clone(), |part| part.in_whole(location.clone()))
    }

    /// Divides `whole` as `text` is divided. A part that is as it was is not checked again.
    pub(super) fn update(&mut self, db: &mut Database, whole: File, text: &str) {
        let mut old = self.by_whole.remove(&whole).into_iter().flatten().map(|part| part.file);
        for span in spans_of_parts(text).into_iter().flatten() {
            let path = whole.path(db).to_owned();
            let file = old.next().or_else(|| self.spare.pop());
            let file = file.unwrap_or_else(|| File::new(db, path.clone(), Contents::from_text("")));
            file.rename(db, path);
            file.update(db, Contents::Text(text[span.range()].to_owned().into()));
            let part = Part { file, whole, start: span.start };
            self.by_whole.entry(whole).or_default().push(part);
            self.by_part.insert(file, part);
        }
        for file in old {
            file.update(db, Contents::from_text(""));
            self.by_part.remove(&file);
            self.spare.push(file);
        }
    }
}
