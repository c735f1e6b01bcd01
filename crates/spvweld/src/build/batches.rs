//! Keeps the memory of a build from growing with its number of groups.
//!
//! The database keeps the work of a link until its [`LinkGroup`] links something else. So a large build
//! links its groups in batches, and a later batch takes over the `LinkGroup`s of an earlier one.

use rustc_hash::FxHashMap;
use spvweld_db::Database;
use spvweld_db::link::{GroupDefinition, LinkGroup};

/// The most words of input in a batch of several groups: 64 MiB.
const BATCH_WORDS: usize = 16 << 20;

/// Cuts `groups` into batches, in their order.
pub(super) fn batches<T>(mut groups: &[T], word_count: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let next = || {
        let mut total = 0;
        let fitting = groups.iter().take_while(|group| {
            total += word_count(group);
            total <= BATCH_WORDS
        });
        groups.split_off(..fitting.count().max(1))
    };
    std::iter::from_fn(next).collect()
}

/// A link that a batch has to make.
pub(super) struct WantedLink<'a> {
    pub(super) name: &'a str,
    pub(super) definition: GroupDefinition,
    pub(super) word_count: usize,
}

/// The links whose work the database has, each with the words of its inputs, by the name of the group.
#[derive(Default)]
pub(super) struct KeptLinks(FxHashMap<String, (LinkGroup, usize)>);

impl KeptLinks {
    pub(super) fn get(&self, name: &str) -> LinkGroup {
        self.0[name].0
    }

    /// A group keeps its own `LinkGroup` if it has one. Once the kept links exceed a batch, any other
    /// group takes over the largest that this batch does not use.
    pub(super) fn define(&mut self, db: &mut Database, batch: Vec<WantedLink<'_>>) {
        let own = Vec::from_iter(batch.iter().map(|link| self.0.remove(link.name)));
        let mut spare = Vec::from_iter(self.0.drain());
        spare.sort_unstable_by_key(|&(_, (_, word_count))| word_count);
        let mut total: usize = spare.iter().map(|(_, (_, word_count))| word_count).sum();
        total += batch.iter().map(|link| link.word_count).sum::<usize>();
        for (WantedLink { name, definition, word_count }, own) in batch.into_iter().zip(own) {
            let taken = || {
                let (_, taken) = spare.pop_if(|_| total > BATCH_WORDS)?;
                total -= taken.1;
                Some(taken)
            };
            let new = || LinkGroup::new(db, GroupDefinition::default());
            let group = own.or_else(taken).map_or_else(new, |(group, _)| group);
            group.update(db, definition);
            self.0.insert(name.to_owned(), (group, word_count));
        }
        self.0.extend(spare);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_larger_than_a_batch_is_a_batch_of_its_own() {
        let (half, huge) = (BATCH_WORDS / 2, 2 * BATCH_WORDS);
        let groups = [half, half, 1, huge, 0];
        assert_eq!(batches(&groups, |&it| it), [&[half, half][..], &[1], &[huge], &[0]]);
    }

    #[test]
    fn a_link_is_taken_over_only_when_the_kept_links_exceed_a_batch() {
        let (mut db, mut kept) = (Database::default(), KeptLinks::default());
        let mut define = |name, word_count| {
            let definition = GroupDefinition::default();
            kept.define(&mut db, vec![WantedLink { name, definition, word_count }]);
            kept.get(name)
        };
        let (small, large) = (define("small", 1), define("large", BATCH_WORDS - 1));
        assert_ne!(small, large);
        assert_eq!([define("other", 1), define("small", 1)], [large, small]);
    }
}
