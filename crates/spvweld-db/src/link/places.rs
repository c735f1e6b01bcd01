//! The way back from the linker's places to places in files.

use rustc_hash::FxHashMap;
use spvweld_link::{Form, InputPlace};

use super::phases::{GroupLink, InputOrigin, Surveyed, survey};
use crate::{Db, Location, WordLocator, text};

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
        let encoding = match input.form {
            Form::Binary => {
                let new = || WordLocator::new(&input.object, input.assembly.as_deref());
                let locator = self.binaries.entry(place.input).or_insert_with(new);
                return Location { file, position: locator.position(place.word) };
            }
            Form::Text => text::object(db, text::modules(db, file)[module], self.link.target(db)),
            Form::Outline => text::outline(db, text::modules(db, file)[module]),
        };
        match encoding.origins.at(place.word) {
            Some(origin) => Location::text(file, text::locate(db, file, origin)),
            None => Location::whole(file),
        }
    }
}
