//! Which functions and variables each entry point reaches.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Call, Function, Id, Object, Section};
use spvweld_spec::spirv::ExecutionMode;

use super::Variable;
use crate::{Reach, Stages};

/// A module, and the stages whose entry points reach each of its functions.
pub struct CallGraph<'a> {
    object: &'a Object,
    stages: Vec<Stages>,
}

/// The global variables that functions use, themselves or through their calls.
pub(super) struct Uses<'a> {
    object: &'a Object,
    variables: Vec<Variable<'a>>,
    /// Its nodes are the variables, and then the functions.
    reach: Reach,
}

/// The fewest calls by which one entry point comes to each variable that it uses.
#[derive(Default)]
pub(super) struct Routes {
    /// For each variable, the function that first uses it.
    users: FxHashMap<Id, Id>,
    /// For each function but the entry point's own, its first caller and that call.
    callers: FxHashMap<Id, (Id, u32)>,
}

impl<'a> CallGraph<'a> {
    pub fn new(object: &'a Object) -> CallGraph<'a> {
        let mut stages = vec![Stages::NONE; object.functions().len()];
        let groups =
            [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
        let modes = object.section(Section::ExecutionModes);
        let modes = modes.filter(|it| groups.map(|mode| mode as u32).contains(&it.word(2)));
        let with_derivatives: FxHashSet<Id> = modes.map(|it| it.word(1)).collect();
        for entry in object.entry_points() {
            let mut stage = Stages::of_model(entry.model);
            if stage.meets(Stages::WORKGROUPS) && !with_derivatives.contains(&entry.function) {
                stage = stage.or(Stages::WITHOUT_DERIVATIVES);
            }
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

impl<'a> Uses<'a> {
    pub(super) fn new(object: &'a Object) -> Uses<'a> {
        let globals = object.section(Section::Globals).filter_map(|it| it.result_id());
        let variables: Vec<_> = globals.filter_map(|id| Variable::of(object, id)).collect();
        let nodes: FxHashMap<Id, u32> = variables.iter().map(|it| it.id).zip(0..).collect();
        let (first_function, functions) = (variables.len(), object.functions());
        let successors = |node: u32| {
            let function = (node as usize).checked_sub(first_function).map(|it| &functions[it]);
            let (mentions, calls) =
                function.map(|it| (object.mentions(it), object.calls(it))).unwrap_or_default();
            let callees = calls.iter().filter_map(|call| object.function_index(call.callee));
            let used = mentions.iter().filter_map(|id| nodes.get(id).copied());
            used.chain(callees.map(move |index| (first_function + index) as u32))
        };
        let is_variable = |node| (node as usize) < first_function;
        let reach = Reach::new(first_function + functions.len(), successors, is_variable);
        Uses { object, variables, reach }
    }

    pub(super) fn of(&mut self, function: Id) -> Vec<Variable<'a>> {
        let Some(index) = self.object.function_index(function) else { return Vec::new() };
        let nodes = self.reach.from((self.variables.len() + index) as u32);
        nodes.into_iter().map(|node| self.variables[node as usize]).collect()
    }
}

impl Routes {
    pub(super) fn new(object: &Object, root: Id) -> Routes {
        let mut routes = Routes::default();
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

    pub(super) fn user(&self, variable: Id) -> Option<Id> {
        self.users.get(&variable).copied()
    }

    /// The calls that lead to `function`, from the last one back.
    pub(super) fn calls_to(&self, function: Id) -> impl Iterator<Item = Call> {
        let mut callee = function;
        std::iter::from_fn(move || {
            let &(caller, offset) = self.callers.get(&callee)?;
            Some(Call { callee: std::mem::replace(&mut callee, caller), offset })
        })
    }
}
