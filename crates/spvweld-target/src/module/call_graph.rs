//! Which functions and variables each entry point reaches.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Call, Function, Id, Object};

use super::Variable;
use crate::Stages;

/// A module, and the stages whose entry points reach each of its functions.
pub struct CallGraph<'a> {
    object: &'a Object,
    stages: Vec<Stages>,
}

/// What one entry point reaches.
pub(super) struct Reach<'a> {
    /// Each with the function that first uses it.
    pub(super) variables: Vec<(Variable<'a>, Id)>,
    /// For each function but the entry point's own, its first caller and that call.
    callers: FxHashMap<Id, (Id, u32)>,
}

impl<'a> CallGraph<'a> {
    pub fn new(object: &'a Object) -> CallGraph<'a> {
        let mut stages = vec![Stages::NONE; object.functions().len()];
        for entry in object.entry_points() {
            let stage = Stages::of_model(entry.model);
            let mut pending = vec![entry.function];
            while let Some(id) = pending.pop() {
                let Some(index) = object.function_index(id) else { continue };
                if stages[index].or(stage) != stages[index] {
                    stages[index] = stages[index].or(stage);
                    pending.extend(
                        object.calls(&object.functions()[index]).iter().map(|it| it.callee),
                    );
                }
            }
        }
        CallGraph { object, stages }
    }

    pub fn object(&self) -> &'a Object {
        self.object
    }

    /// The stages that reach the function `id`.
    pub fn stages(&self, id: Id) -> Stages {
        self.object.function_index(id).map_or(Stages::NONE, |index| self.stages[index])
    }

    pub(crate) fn stages_at(&self, offset: u32) -> Stages {
        self.object.function_index_at(offset).map_or(Stages::NONE, |index| self.stages[index])
    }

    /// Breadth first, so that the calls that lead to a variable are the fewest.
    pub(super) fn reach(&self, root: Id) -> Reach<'a> {
        let object = self.object;
        let mut reach = Reach { variables: Vec::new(), callers: FxHashMap::default() };
        let mut seen = FxHashSet::from_iter([root]);
        let mut pending = VecDeque::from([root]);
        while let Some(function) = pending.pop_front().and_then(|id| object.function(id)) {
            let variables =
                object.mentions(function).iter().filter_map(|&id| Variable::of(object, id));
            reach
                .variables
                .extend(variables.filter(|it| seen.insert(it.id)).map(|it| (it, function.id)));
            for call in object.calls(function).iter().filter(|call| seen.insert(call.callee)) {
                reach.callers.insert(call.callee, (function.id, call.offset));
                pending.push_back(call.callee);
            }
        }
        reach
    }

    /// The calls that close a cycle among the functions that a shader reaches.
    pub(super) fn recursive_calls(&self) -> Vec<Call> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Closed,
        }
        let functions: &[Function] = self.object.functions();
        let (mut states, mut closing) = (vec![State::New; functions.len()], Vec::new());
        let shaders =
            self.object.entry_points().filter(|it| Stages::of_model(it.model) != Stages::KERNEL);
        for root in shaders.filter_map(|it| self.object.function_index(it.function)) {
            let mut path = Vec::from_iter((states[root] == State::New).then_some((root, 0)));
            while let Some((index, next)) = path.pop() {
                let call = self.object.calls(&functions[index]).get(next);
                states[index] = if call.is_some() { State::Open } else { State::Closed };
                let Some(call) = call else { continue };
                path.push((index, next + 1));
                match self.object.function_index(call.callee).map(|callee| (callee, states[callee]))
                {
                    Some((callee, State::New)) => path.push((callee, 0)),
                    Some((_, State::Open)) => closing.push(*call),
                    _ => {}
                }
            }
        }
        closing
    }
}

impl Reach<'_> {
    /// The calls that lead to `function`, from the last one back.
    pub(super) fn calls_to(&self, function: Id) -> impl Iterator<Item = Call> {
        let mut callee = function;
        std::iter::from_fn(move || {
            let &(caller, offset) = self.callers.get(&callee)?;
            Some(Call { callee: std::mem::replace(&mut callee, caller), offset })
        })
    }
}
