//! The places on the disk where a file would become an input, whether one is there yet or not.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Manifest, Pattern};
use crate::files::{identity, is_hidden};

/// Each place at which a search enters the disk, by its identity: the base of a pattern, and the
/// target of each symbolic link below that.
#[derive(Default)]
pub(crate) struct Reach(FxHashMap<PathBuf, Vec<Entrance>>);

struct Entrance {
    pattern: Pattern,
    /// What the pattern calls the place, relative to its base.
    name: PathBuf,
}

impl Reach {
    pub(super) fn of(manifest: &Manifest) -> Reach {
        let mut reach = Reach::default();
        reach.add(manifest);
        reach
    }

    pub(crate) fn add(&mut self, manifest: &Manifest) {
        for search in manifest.groups.iter().flat_map(|group| &group.searches) {
            for (name, path) in search.entrances(&manifest.folder) {
                let entrance = Entrance { pattern: search.pattern.clone(), name: name.to_owned() };
                self.0.entry(identity(&path)).or_default().push(entrance);
            }
        }
    }

    /// A pattern that would match a file with this identity.
    pub(crate) fn pattern_matching(&self, place: &Path) -> Option<&Pattern> {
        let found = self.names_of(place).find(|(pattern, name)| pattern.matches_below_base(name));
        found.map(|(pattern, _)| pattern)
    }

    /// Whether a pattern would look into a folder with this identity.
    pub(crate) fn would_search(&self, place: &Path) -> bool {
        self.names_of(place)
            .any(|(pattern, name)| pattern.reaches_subfolders() && !is_hidden(&name))
    }

    /// Each pattern whose search leads towards `place`, and the path to it from the pattern's base.
    fn names_of(&self, place: &Path) -> impl Iterator<Item = (&Pattern, PathBuf)> {
        place.ancestors().flat_map(move |ancestor| {
            self.0.get(ancestor).into_iter().flatten().filter_map(move |entrance| {
                let rest = place.strip_prefix(ancestor).ok()?;
                Some((&entrance.pattern, entrance.name.iter().chain(rest).collect()))
            })
        })
    }
}
