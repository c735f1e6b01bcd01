//! Each input's objects and diagnostics: from the last round, from the cache, or compiled.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::Database;
use spvweld_db::link::{Compiled, GroupMember};
use spvweld_spec::Target;

use super::Round;
use super::digest::Digest;
use super::entry::{decode_entry, encode_entry};
use crate::linking::{LinkCommand, compile};
use crate::session::Session;

/// By cache key, so that equal files are compiled once, whatever their names and groups.
#[derive(Default)]
pub(super) struct Objects {
    by_key: FxHashMap<Digest, Compiled>,
    /// Those that [depend on other files](Compiled::depends_on_other_files), and so hold for one round.
    passing: FxHashSet<Digest>,
}

#[derive(PartialEq)]
enum Origin {
    Cache,
    Compiler,
    CompilerForOneRound,
}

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

impl Objects {
    /// Gets all that `groups` need and forgets the rest. It says which inputs were compiled, and why.
    pub(super) fn provide<'a>(
        &mut self,
        session: &Session,
        round: &Round,
        groups: impl Iterator<Item = &'a LinkCommand>,
    ) -> Vec<String> {
        self.passing.drain().for_each(|key| _ = self.by_key.remove(&key));
        let mut wanted = FxHashSet::default();
        let mut needs = Vec::new();
        for group in groups {
            for (keys, member) in round.object_keys(group).zip(&group.members) {
                wanted.insert(keys.for_any_target);
                if wanted.insert(keys.for_one_target) && self.get(keys).is_none() {
                    needs.push(MissingObjects { keys, member, target: group.settings.target() });
                }
            }
        }
        if !wanted.is_empty() {
            self.by_key.retain(|key, _| wanted.contains(key));
        }
        let provided = session.map("compile", &needs, |db, need| match need.fetch(db, round) {
            Some((key, cached)) => (key, cached, Origin::Cache),
            None => need.compile(db, round),
        });
        let reason = match round.cache {
            Some(_) => "its content is not in the cache",
            None => "the cache is off",
        };
        let mut explanations = Vec::new();
        for (need, (key, compiled, origin)) in needs.iter().zip(provided) {
            self.passing.extend((origin == Origin::CompilerForOneRound).then_some(key));
            if self.by_key.insert(key, compiled).is_none() && origin != Origin::Cache {
                explanations.push(format!("{}: {reason}", need.member.name));
            }
        }
        explanations
    }

    /// What [`Objects::provide`] got for each member of `group`.
    pub(super) fn of(&self, round: &Round, group: &LinkCommand) -> Vec<&Compiled> {
        round.object_keys(group).map(|keys| self.get(keys).expect("it was provided")).collect()
    }

    fn get(&self, keys: ObjectKeys) -> Option<&Compiled> {
        keys.both().iter().find_map(|key| self.by_key.get(key))
    }

    fn is_passing(&self, keys: ObjectKeys) -> bool {
        keys.both().iter().any(|key| self.passing.contains(key))
    }

    /// Whether the objects of `group` hold for as long as its own files stay the same.
    pub(super) fn will_last(&self, round: &Round, group: &LinkCommand) -> bool {
        self.passing.is_empty() || !round.object_keys(group).any(|keys| self.is_passing(keys))
    }

    /// Hands the database the objects of `group`, which it keeps until their files change.
    pub(super) fn supply(&self, db: &mut Database, round: &Round, group: &LinkCommand) {
        for (member, keys) in group.members.iter().zip(round.object_keys(group)) {
            if !self.is_passing(keys) {
                let compiled = self.get(keys).expect("it was provided");
                member.file.supply_objects(db, group.settings.target(), &compiled.modules);
            }
        }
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
    fn fetch(&self, db: &Database, round: &Round) -> Option<(Digest, Compiled)> {
        let (cache, contents) = (round.cache.as_ref()?, self.member.file.contents(db));
        let read = |payload: &[u8]| decode_entry(payload, contents);
        self.keys.both().into_iter().find_map(|key| Some((key, cache.get(key, read)?)))
    }

    fn compile(&self, db: &Database, round: &Round) -> (Digest, Compiled, Origin) {
        let compiled = compile(db, self.member.file, self.target);
        let key = match Compiled::depends_on_target(db, self.member.file) {
            true => self.keys.for_one_target,
            false => self.keys.for_any_target,
        };
        if Compiled::depends_on_other_files(db, self.member.file, self.target) {
            return (key, compiled, Origin::CompilerForOneRound);
        }
        if let Some(cache) = round.writable_cache() {
            cache.put(key, &encode_entry(&compiled, self.member.file.contents(db)));
        }
        (key, compiled, Origin::Compiler)
    }
}
