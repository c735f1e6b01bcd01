//! Tables beside a body, by value: what replaces each, and how often each is used.

use smallvec::SmallVec;
use spvweld_ir::{Body, OpId, OpRef, ValueId};

/// Replacements that are noted one by one and applied in bulk. Make one for a pass, not one for
/// each function: it is as large as the body.
#[derive(Default)]
pub struct ValueMap(Vec<Option<ValueId>>);

impl ValueMap {
    /// Notes that `new` stands for `old`. Later, something else may stand for `new`.
    pub fn replace(&mut self, old: ValueId, new: ValueId) {
        let new = self.resolve(new);
        if self.0.len() <= old.index() {
            self.0.resize(old.index() + 1, None);
        }
        self.0[old.index()] = (new != old).then_some(new);
    }

    /// What stands for `value` in the end, which may be itself.
    #[inline]
    pub fn resolve(&mut self, value: ValueId) -> ValueId {
        let mut last = value;
        while let Some(&Some(next)) = self.0.get(last.index()) {
            last = next;
        }
        // Shortening the chain keeps a long one from being walked twice.
        let mut link = value;
        while link != last {
            link = self.0[link.index()].replace(last).unwrap_or(last);
        }
        last
    }

    /// Updates the uses of `op` itself.
    #[inline]
    pub fn apply_to(&mut self, body: &mut Body, op: OpId) {
        body[op].uses_mut().for_each(|value| *value = self.resolve(*value));
    }

    /// Updates the uses of `root` and of every op inside it.
    pub fn apply_within(&mut self, body: &mut Body, root: OpId) {
        self.apply_to(body, root);
        if body[root].regions().is_empty() {
            return;
        }
        for block in body.op(root).blocks().collect::<SmallVec<[_; 8]>>() {
            (0..body[block].ops.len()).for_each(|at| self.apply_within(body, body[block].ops[at]));
        }
    }

    /// Updates every use in the body.
    pub fn apply(&mut self, body: &mut Body) {
        for op in body.all_ops_mut() {
            op.uses_mut().for_each(|value| *value = self.resolve(*value));
        }
    }
}

/// How many uses each value has.
#[derive(Default)]
pub struct UseCounts(Vec<u32>);

impl UseCounts {
    /// The uses in the whole tree.
    pub fn of(body: &Body) -> UseCounts {
        UseCounts::within(body, &body[Body::ROOT].ops)
    }

    /// The uses by `roots` and the ops inside them.
    pub fn within(body: &Body, roots: &[OpId]) -> UseCounts {
        let mut counts = UseCounts(vec![0; body.value_count()]);
        body.walk_from(roots)
            .flat_map(|op| op.data().uses())
            .for_each(|value| *counts.get_mut(value) += 1);
        counts
    }

    #[inline]
    pub fn get(&self, value: ValueId) -> u32 {
        self.0.get(value.index()).copied().unwrap_or(0)
    }

    #[inline]
    pub fn get_mut(&mut self, value: ValueId) -> &mut u32 {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, 0);
        }
        &mut self.0[value.index()]
    }

    /// Whether nothing uses any result of `op`.
    #[inline]
    pub fn is_unused(&self, op: OpRef<'_>) -> bool {
        op.results.iter().all(|result| self.get(result) == 0)
    }
}
