//! The way back from the linker's places to places in files.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spvweld_link::{Form, InputPlace};

use super::phases::{GroupLink, InputOrigin, Surveyed, survey};
use crate::target::TargetKey;
use crate::validation::mended;
use crate::{Db, Location, WordFile, WordLocator, text};

pub(super) struct InputLocator<'db> {
    db: &'db dyn Db,
    link: GroupLink<'db>,
    surveyed: &'db Surveyed<'db>,
    /// The locator of each binary input that has been asked about.
    binaries: FxHashMap<usize, WordLocator<'db>>,
}

impl<'db> InputLocator<'db> {
    pub(super) fn new(db: &'db dyn Db, link: GroupLink<'db>) -> InputLocator<'db> {
        InputLocator { db, link, surveyed: survey(db, link), binaries: FxHashMap::default() }
    }

    pub(super) fn location(&mut self, place: InputPlace) -> Location {
        let (db, input) = (self.db, &self.surveyed.survey.inputs()[place.input]);
        let InputOrigin { file, module, .. } = self.surveyed.origins[place.input];
        if place == InputPlace::WHOLE_LINK {
            return Location::whole(file);
        }
        let encoding = match input.form {
            Form::Binary => {
                let words = WordFile::of(db, file, self.link.target(db));
                let given = words.object(db).unwrap_or(&input.object);
                let judge = TargetKey::of_link_inputs(db, self.link.target(db));
                // Asking costs a scan of an input that came from the cache.
                let is_mended = !Arc::ptr_eq(given, &input.object);
                let mended = is_mended.then(|| mended(db, words, judge)).flatten();
                let word = mended.map_or(place.word, |it| it.origin(place.word));
                let new = || WordLocator::new(given, input.assembly.as_deref());
                let locator = self.binaries.entry(place.input).or_insert_with(new);
                return Location { file, position: locator.position(word) };
            }
            // A deferred text is empty if it could not be read again.
            form => text::modules(db, file).get(module).map(|&module| match form {
                Form::Outline => text::outline(db, module),
                _ => text::object(db, module, self.link.target(db)),
            }),
        };
        match encoding.and_then(|it| it.origins.at(place.word)) {
            Some(origin) => Location::text(file, text::locate(db, file, origin)),
            None => Location::whole(file),
        }
    }
}
