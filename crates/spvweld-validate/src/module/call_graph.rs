//! Which stages reach each function.

use rustc_hash::FxHashSet;
use spvweld_binary::view::{AnyExecutionMode, View};
use spvweld_binary::{Id, Object, Section};
use spvweld_spec::spirv::ExecutionMode;

use crate::Stages;

/// A module, and the stages whose entry points reach each of its functions.
pub struct CallGraph<'a> {
    object: &'a Object,
    stages: Vec<Stages>,
}

impl<'a> CallGraph<'a> {
    pub fn new(object: &'a Object) -> CallGraph<'a> {
        let mut stages = vec![Stages::NONE; object.functions().len()];
        let groups =
            [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
        let modes = object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of);
        let reconverging =
            modes.clone().filter(|it| it.mode().kind == ExecutionMode::MaximallyReconvergesKHR);
        let reconverging: FxHashSet<Id> = reconverging.map(|it| it.entry_point()).collect();
        let modes = modes.filter(|it| groups.contains(&it.mode().kind));
        let with_derivatives: FxHashSet<Id> = modes.map(|it| it.entry_point()).collect();
        for entry in object.entry_points() {
            let mut stage = Stages::of_model(entry.model);
            if stage.meets(Stages::WORKGROUPS) && !with_derivatives.contains(&entry.function) {
                stage = stage.or(Stages::WITHOUT_DERIVATIVES);
            }
            if reconverging.contains(&entry.function) {
                stage = stage.or(Stages::MAXIMALLY_RECONVERGING);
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

    /// The stages that reach the function at `index` of [`Object::functions`].
    pub(crate) fn stages_of(&self, index: usize) -> Stages {
        self.stages[index]
    }

    pub(crate) fn stages_at(&self, offset: u32) -> Stages {
        self.object.function_index_at(offset).map_or(Stages::NONE, |index| self.stages[index])
    }
}
