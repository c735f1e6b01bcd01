//! The `builtin.unrealized_conversion_cast`s between lowered ops and those that stay.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::ops::builtin;
use spvweld_ir::{BlockId, Body, Definition, NewOp, OpId, Type, ValueId};
use spvweld_passes::rewrite::{UseCounts, ValueMap, find_ops, retain_ops};

use super::Lowering;

#[derive(Default)]
pub(super) struct Casts {
    /// Whether the body has any.
    pub(super) exist: bool,
    /// The new ones, which no block lists yet.
    pending: Vec<OpId>,
    made: FxHashMap<(ValueId, Type), ValueId>,
}

impl Lowering<'_> {
    /// `value` as a `ty`. The cast will stand right after the definition, so all uses can share it.
    pub(super) fn cast(&mut self, value: ValueId, ty: Type) -> ValueId {
        *self.casts.made.entry((value, ty)).or_insert_with(|| {
            let cast = NewOp::new(&builtin::CAST, self.out.span).operands([value]).result(ty);
            let cast = self.out.body.add_op(self.out.block, cast);
            self.casts.pending.push(cast);
            self.out.body.op(cast).result()
        })
    }

    pub(super) fn join(&mut self, roots: &[OpId]) {
        let is_stale = |value| self.lowered(value).is_some();
        let users = self.body().walk_from(roots).filter(|op| op.uses().any(is_stale));
        let users: Vec<_> = users.map(|op| op.id).collect();
        for user in users.into_iter().chain(self.casts.pending.clone()) {
            let mut uses: Vec<_> = self.body()[user].uses().collect();
            uses.iter_mut().for_each(|value| *value = self.final_value(*value));
            self.out.body[user].uses_mut().zip(uses).for_each(|(old, new)| *old = new);
        }
        let has_casts = self.casts.exist || !self.casts.pending.is_empty();
        if has_casts {
            place_after_definitions(self.out.body, &self.casts.pending);
        }
        self.remove_scaffolding(roots);
        if has_casts {
            reconcile_casts(self.out.body);
        }
    }

    /// What a use of `value` becomes, with the type that it has now.
    fn final_value(&mut self, value: ValueId) -> ValueId {
        // Only a cycle of values in unreachable code makes a chain this long.
        let chain = std::iter::successors(Some(value), |&it| self.lowered(it)).take(64);
        let (new, ty) = (chain.last().unwrap_or(value), self.type_of(value));
        if self.type_of(new) == ty { new } else { self.cast(new, ty) }
    }
}

fn place_after_definitions(body: &mut Body, casts: &[OpId]) {
    let is_pending: FxHashSet<OpId> = casts.iter().copied().collect();
    let mut waiting: FxHashMap<ValueId, Vec<OpId>> = FxHashMap::default();
    let mut blocks = FxHashSet::default();
    for &cast in casts {
        let input = body[cast].operands[0];
        waiting.entry(input).or_default().push(cast);
        blocks.extend(match body[input].definition {
            Definition::Result(op) => (!is_pending.contains(&op)).then(|| body[op].parent),
            Definition::Argument(block) => Some(block),
            Definition::Missing => None,
        });
    }
    for block in blocks {
        let mut after = |value: ValueId| waiting.remove(&value).unwrap_or_default();
        // A stack, with the op that comes next on top.
        let mut rest: Vec<_> = std::mem::take(&mut body[block].ops).into_iter().rev().collect();
        let mut first: Vec<_> = body[block].arguments.iter().flat_map(|&it| after(it)).collect();
        first.sort_unstable();
        rest.extend(first);
        while let Some(op) = rest.pop() {
            body[op].parent = block;
            body[block].ops.push(op);
            rest.extend(body[op].results.iter().flat_map(&mut after));
        }
    }
}

/// Has each use skip the casts that bring a value back to its own type, then drops unused casts.
pub(crate) fn reconcile_casts(body: &mut Body) {
    /// Each pass adds at most two casts to a chain.
    const LONGEST_CHAIN: usize = 32;
    let casts = find_ops(body, &builtin::CAST);
    let input = |value: &ValueId| {
        let cast = body.defining_op(*value).filter(|op| op.is(&builtin::CAST))?;
        (cast.operands.len() == 1 && cast.results.len() == 1).then(|| cast.operands[0])
    };
    let mut shortcuts = ValueMap::default();
    for result in casts.iter().flat_map(|&cast| body[cast].results.iter()) {
        let mut origins = std::iter::successors(input(&result), input).take(LONGEST_CHAIN);
        if let Some(origin) = origins.find(|&origin| body[origin].ty == body[result].ty) {
            shortcuts.replace(result, origin);
        }
    }
    shortcuts.apply(body);
    remove_unused(body, casts);
}

fn remove_unused(body: &mut Body, mut candidates: Vec<OpId>) {
    let mut counts = UseCounts::of(body);
    let mut unused = FxHashSet::default();
    while let Some(cast) = candidates.pop() {
        if counts.is_unused(body.op(cast)) && unused.insert(cast) {
            for &input in &body[cast].operands {
                *counts.get_mut(input) -= 1;
                let feeder = body.defining_op(input).filter(|op| op.is(&builtin::CAST));
                candidates.extend(feeder.map(|op| op.id));
            }
        }
    }
    let blocks: FxHashSet<BlockId> = unused.iter().map(|&cast| body[cast].parent).collect();
    blocks.into_iter().for_each(|block| retain_ops(body, block, |op| !unused.contains(&op.id)));
}
