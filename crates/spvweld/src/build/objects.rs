//! Each input's objects and diagnostics: from the last round, from the cache, or compiled.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::Database;
use spvweld_db::link::Compiled;

use super::Round;
use super::digest::Digest;
use crate::linking::{LinkGroup, Member, compile};
use crate::session::Session;

/// By cache key, so that equal files are compiled once, whatever their names and groups.
#[derive(Default)]
pub(super) struct Objects(FxHashMap<Digest, Compiled>);

struct Need<'a> {
    key: Digest,
    member: &'a Member,
}

impl Objects {
    /// Gets all that `groups` need and forgets the rest. It says which inputs were compiled, and why.
    pub(super) fn provide<'a>(
        &mut self,
        session: &Session,
        round: &Round,
        groups: impl Iterator<Item = &'a LinkGroup>,
    ) -> Vec<String> {
        let mut keys = FxHashSet::default();
        let mut needs = Vec::new();
        for group in groups {
            for (key, member) in round.object_keys(group).zip(&group.members) {
                if keys.insert(key) && !self.0.contains_key(&key) {
                    needs.push(Need { key, member });
                }
            }
        }
        if !keys.is_empty() {
            self.0.retain(|key, _| keys.contains(key));
        }
        let provided = session.map("compile", &needs, |db, need| match need.fetch(db, round) {
            Some(cached) => (cached, true),
            None => (need.compile(db, round), false),
        });
        let reason = match round.cache {
            Some(_) => "its content is not in the cache",
            None => "the cache is off",
        };
        let mut explanations = Vec::new();
        for (need, (compiled, was_cached)) in needs.iter().zip(provided) {
            self.0.insert(need.key, compiled);
            explanations.extend((!was_cached).then(|| format!("{}: {reason}", need.member.name)));
        }
        explanations
    }

    /// What [`Objects::provide`] got for each member of `group`.
    pub(super) fn of(&self, round: &Round, group: &LinkGroup) -> Vec<&Compiled> {
        round.object_keys(group).map(|key| &self.0[&key]).collect()
    }
}

impl Round {
    fn object_keys(&self, group: &LinkGroup) -> impl Iterator<Item = Digest> {
        group
            .members
            .iter()
            .map(move |member| Digest::of(&(self.tool, self.contents[&member.file])))
    }

    /// A group that is up to date will need its objects after the next edit.
    pub(super) fn keep_objects(&self, group: &LinkGroup) {
        if let Some(cache) = &self.cache {
            self.object_keys(group).for_each(|key| cache.touch(key));
        }
    }
}

impl Need<'_> {
    fn fetch(&self, db: &Database, round: &Round) -> Option<Compiled> {
        let contents = self.member.file.contents(db);
        round.cache.as_ref()?.get(self.key, |payload| Compiled::from_bytes(payload, contents))
    }

    fn compile(&self, db: &Database, round: &Round) -> Compiled {
        let compiled = compile(db, self.member.file);
        if let Some(cache) = &round.cache {
            cache.put(self.key, &compiled.to_bytes(self.member.file.contents(db)));
        }
        compiled
    }
}
