//! The ops at the start of a function: what it uses from outside, and its variables.

use rustc_hash::FxHashSet;
use smol_str::ToSmolStr;
use spvweld_ir::{Attribute, BlockId, Body, Name, OpId, OpRef};

/// In the order of the text, which is also what the text's own binary gives.
#[derive(Default)]
pub(super) struct Prologue {
    pub constants: Vec<OpId>,
    pub operations: Vec<OpId>,
    pub variables: Vec<OpId>,
    /// Composites that are no constants in the dialect, and stores of those into variables.
    pub code: Vec<OpId>,
    /// Whether an op was tried and given up, so that some of these may have no use.
    pub has_leftovers: bool,
}

impl Prologue {
    /// Puts the ops at the start of `entry`, now that its `function` has all others.
    pub(super) fn place(mut self, body: &mut Body, function: OpId, entry: BlockId) {
        if self.has_leftovers {
            self.remove_unused(body, function);
        }
        self.constants.sort_by_cached_key(|&op| order_of(body.op(op)));
        let parts = [self.constants, self.operations, self.variables, self.code];
        body[entry].ops.splice(0..0, parts.into_iter().flatten());
    }

    fn remove_unused(&mut self, body: &Body, function: OpId) {
        let uses_in = |ops: &[OpId]| body.walk_from(ops).flat_map(|op| op.data().uses());
        let mut used: FxHashSet<_> = uses_in(&[function]).chain(uses_in(&self.variables)).collect();
        for ops in [&mut self.code, &mut self.operations, &mut self.constants] {
            // An op comes after those that it uses.
            ops.reverse();
            ops.retain(|&op| {
                let is_used = body[op].results.iter().all(|result| used.contains(&result));
                if is_used {
                    used.extend(uses_in(&[op]));
                }
                is_used
            });
            ops.reverse();
        }
    }
}

/// Symbols come first, then constants by type and value.
fn order_of(op: OpRef<'_>) -> impl Ord + use<> {
    let (bits, text) = match op.data().attributes.iter().next().map(|(_, value)| value) {
        Some(Attribute::Symbol(name)) => return (0, "", 0, name.clone()),
        Some(&Attribute::Scalar { bits, .. }) => (bits, Name::default()),
        Some(composite) => (0, composite.to_smolstr()),
        None => return (2, op.result_type().text(), 0, Name::default()),
    };
    (1, op.result_type().text(), bits, text)
}
