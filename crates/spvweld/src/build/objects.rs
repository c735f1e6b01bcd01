//! Each input's objects and diagnostics: from the last round, from the cache, or compiled.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::link::{Compiled, GroupMember, refuse_repeats, repeats_of};
use spvweld_db::{Database, Location};
use spvweld_diagnostics::Diagnostic;
use spvweld_spec::Target;

use super::Round;
use super::digest::Digest;
use super::entry::{Entry, decode_entry, encode_entry};
use crate::linking::{LinkCommand, compile};
use crate::session::Session;

/// By cache key, so that equal files are compiled once, whatever their names and groups.
#[derive(Default)]
pub(super) struct Objects(FxHashMap<Digest, Entry>);

/// Only parsing a file tells whether its objects depend on the target, so they are stored under
/// one of these keys and looked for under both. Each holds the rules that are relaxed.
#[derive(Clone, Copy)]
struct ObjectKeys {
    for_any_target: Digest,
    for_one_target: Digest,
}

impl ObjectKeys {
    fn both(self) -> [Digest; 2] {
        [self.for_any_target, self.for_one_target]
    }
}

struct MissingObjects<'a> {
    keys: ObjectKeys,
    member: &'a GroupMember,
    target: Option<&'a Target>,
}

struct Provided {
    key: Digest,
    entry: Entry,
    was_cached: bool,
}

impl Objects {
    /// Gets all that `groups` need and forgets the rest. It says which inputs were compiled, and why.
    /// It fails if a group is past the limit that its inputs share.
    pub(super) fn provide<'a>(
        &mut self,
        session: &Session,
        round: &Round,
        groups: impl Iterator<Item = &'a LinkCommand> + Clone,
    ) -> Result<Vec<String>, Vec<Diagnostic<Location>>> {
        let mut wanted = FxHashSet::default();
        let mut needs = Vec::new();
        for group in groups.clone() {
            for (keys, member) in round.object_keys(group).zip(&group.members) {
                wanted.insert(keys.for_any_target);
                if wanted.insert(keys.for_one_target) && self.get(keys).is_none() {
                    needs.push(MissingObjects { keys, member, target: group.settings.target() });
                }
            }
        }
        if !wanted.is_empty() {
            self.0.retain(|key, _| wanted.contains(key));
        }
        // An input that takes from the shared limit waits until all have been counted.
        let early = session.map("compile", &needs, |db, need| {
            let cached = need.fetch(db, round);
            let repeats = cached
                .as_ref()
                .map_or_else(|| repeats_of(db, need.member.file), |it| it.entry.repeats);
            (repeats, cached.or_else(|| (repeats == 0).then(|| need.compile(db, round, 0))))
        });
        let counts = needs.iter().zip(&early).map(|(need, it)| (need.keys.for_one_target, it.0));
        let counts = FxHashMap::from_iter(counts);
        let refusals = Vec::from_iter(groups.filter_map(|group| {
            let repeats =
                |keys| self.get(keys).map_or_else(|| counts[&keys.for_one_target], |it| it.repeats);
            let files = group.members.iter().map(|it| it.file);
            refuse_repeats(files.zip(round.object_keys(group).map(repeats)))
        }));
        if !refusals.is_empty() {
            return Err(refusals);
        }
        let reason = match round.cache {
            Some(_) => "its content is not in the cache",
            None => "the cache is off",
        };
        let mut explanations = Vec::new();
        for (need, (repeats, early)) in needs.iter().zip(early) {
            let Provided { key, entry, was_cached } =
                early.unwrap_or_else(|| need.compile(&session.db, round, repeats));
            if self.0.insert(key, entry).is_none() && !was_cached {
                explanations.push(format!("{}: {reason}", need.member.name));
            }
        }
        Ok(explanations)
    }

    /// What [`Objects::provide`] got for each member of `group`.
    pub(super) fn of(&self, round: &Round, group: &LinkCommand) -> Vec<&Compiled> {
        round
            .object_keys(group)
            .map(|keys| &self.get(keys).expect("it was provided").compiled)
            .collect()
    }

    fn get(&self, keys: ObjectKeys) -> Option<&Entry> {
        keys.both().iter().find_map(|key| self.0.get(key))
    }
}

impl Round {
    fn object_keys(&self, group: &LinkCommand) -> impl Iterator<Item = ObjectKeys> {
        let target = Digest::of(&group.settings.target());
        let relaxations = Digest::of(&group.settings.target().and_then(Target::relaxations_alone));
        group.members.iter().map(move |member| {
            let for_any_target =
                Digest::of(&(self.tool, relaxations, self.inputs.digest(member.file)));
            ObjectKeys { for_any_target, for_one_target: Digest::of(&(for_any_target, target)) }
        })
    }

    /// A group that is up to date will need its objects after the next edit.
    pub(super) fn keep_objects(&self, group: &LinkCommand) {
        if let Some(cache) = &self.cache {
            self.object_keys(group).flat_map(ObjectKeys::both).for_each(|key| cache.touch(key));
        }
    }
}

impl MissingObjects<'_> {
    fn fetch(&self, db: &Database, round: &Round) -> Option<Provided> {
        let (cache, contents) = (round.cache.as_ref()?, self.member.file.contents(db));
        let read = |payload: &[u8]| decode_entry(payload, contents);
        let get = |key| Some(Provided { key, entry: cache.get(key, read)?, was_cached: true });
        self.keys.both().into_iter().find_map(get)
    }

    fn compile(&self, db: &Database, round: &Round, repeats: usize) -> Provided {
        let entry = Entry { compiled: compile(db, self.member.file, self.target), repeats };
        let key = match Compiled::depends_on_target(db, self.member.file) {
            true => self.keys.for_one_target,
            false => self.keys.for_any_target,
        };
        if let Some(cache) = round.writable_cache() {
            cache.put(key, &encode_entry(&entry, self.member.file.contents(db)));
        }
        Provided { key, entry, was_cached: false }
    }
}
