//! Gathers the diagnostics that have one cause in many files, so that people read it once.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::{Database, Location};
use spvweld_diagnostics::{Diagnostic, codes};

/// From this many files on, a cause is told once.
const MANY_FILES: usize = 3;
/// How many more places of such a cause are named.
const NAMED_PLACES: usize = 4;

/// A diagnostic to print, which may stand for others.
pub(super) struct Cause<'a> {
    pub(super) first: &'a Diagnostic<Location>,
    pub(super) repeats: Option<Repeats<'a>>,
}

pub(super) struct Repeats<'a> {
    /// Both count the first one too.
    pub(super) count: usize,
    pub(super) file_count: usize,
    /// The first place in each of a few other files.
    pub(super) places: Vec<&'a Location>,
}

/// The causes, each at the position of its first diagnostic.
pub(super) fn gather<'a>(db: &Database, all: &'a [Diagnostic<Location>]) -> Vec<Cause<'a>> {
    let mut groups: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, found) in all.iter().enumerate() {
        groups.entry((found.code, found.severity, gist(db, found))).or_default().push(index);
    }
    let mut causes: Vec<_> = all.iter().map(|first| Some(Cause { first, repeats: None })).collect();
    for group in groups.values().filter(|group| group.len() >= MANY_FILES) {
        let mut files = FxHashSet::default();
        let places = group.iter().map(|&index| &all[index].place);
        let places: Vec<_> = places.filter(|place| files.insert(place.file)).collect();
        if places.len() < MANY_FILES {
            continue;
        }
        let repeats = Some(Repeats {
            count: group.len(),
            file_count: places.len(),
            places: places.into_iter().skip(1).take(NAMED_PLACES).collect(),
        });
        group.iter().for_each(|&index| causes[index] = None);
        causes[group[0]] = Some(Cause { first: &all[group[0]], repeats });
    }
    causes.into_iter().flatten().collect()
}

/// What diagnostics of one code and one cause have in common.
fn gist(db: &Database, found: &Diagnostic<Location>) -> String {
    // Such a help names the capability or the flag that mends them all, whatever op has the fault.
    let is_told_by_help =
        found.code.group() == "target" || found.code == codes::link::ENTRY_POINT_CLASH;
    if let Some(help) = found.help.as_ref().filter(|help| is_told_by_help && help.contains('`')) {
        return help.clone();
    }
    let places = found.related.iter().map(|it| &it.place).chain([&found.place]);
    let paths: FxHashSet<&str> = places.map(|place| place.file.path(db)).collect();
    let is_id = |piece: &str| piece.strip_prefix('%').is_some_and(|it| it.parse::<u32>().is_ok());
    let pieces = found.message.split('`').filter(|piece| !paths.contains(piece) && !is_id(piece));
    pieces.chain(found.help.as_deref()).collect()
}
