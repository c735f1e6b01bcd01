//! The call graph: its cycles, and the chains of calls that lead to a use.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{DepthFirstWalk, PathStep, WalkEvent};
use crate::{Call, Id, Object};

/// The calls that close a cycle among the functions that `roots` reach.
pub fn recursive_calls(object: &Object, roots: impl Iterator<Item = Id>) -> Vec<Call> {
    let call_at = |step: PathStep| object.calls(&object.functions()[step.node]).get(step.edge);
    let follow = |step| object.function_index(call_at(step)?.callee);
    let (mut walk, mut closing) = (DepthFirstWalk::new(object.functions().len()), Vec::new());
    for root in roots.filter_map(|id| object.function_index(id)) {
        walk.from(root, follow, |event| {
            if let WalkEvent::Cycle([.., last]) = event {
                closing.extend(call_at(*last).copied());
            }
        });
    }
    closing
}

/// The fewest calls by which one entry point comes to each variable that it uses.
#[derive(Default)]
pub struct CallRoutes {
    /// For each variable, the function that first uses it.
    users: FxHashMap<Id, Id>,
    /// For each function but the entry point's own, its first caller and that call.
    callers: FxHashMap<Id, (Id, u32)>,
}

impl CallRoutes {
    pub fn new(object: &Object, root: Id) -> CallRoutes {
        let mut routes = CallRoutes::default();
        let (mut seen, mut pending) = (FxHashSet::from_iter([root]), VecDeque::from([root]));
        while let Some(function) = pending.pop_front().and_then(|id| object.function(id)) {
            for &id in object.mentions(function) {
                routes.users.entry(id).or_insert(function.id);
            }
            for call in object.calls(function).iter().filter(|call| seen.insert(call.callee)) {
                routes.callers.insert(call.callee, (function.id, call.offset));
                pending.push_back(call.callee);
            }
        }
        routes
    }

    pub fn user(&self, variable: Id) -> Option<Id> {
        self.users.get(&variable).copied()
    }

    /// The calls that lead to `function`, from the last one back.
    pub fn calls_to(&self, function: Id) -> impl Iterator<Item = Call> {
        let mut callee = function;
        std::iter::from_fn(move || {
            let &(caller, offset) = self.callers.get(&callee)?;
            Some(Call { callee: std::mem::replace(&mut callee, caller), offset })
        })
    }
}
