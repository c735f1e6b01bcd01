//! Which stages reach each function.

use rustc_hash::FxHashSet;
use spvweld_binary::view::{AnyExecutionMode, View};
use spvweld_binary::{Id, Object, Section};
use spvweld_spec::spirv::ExecutionMode::{self, *};

use super::modes::INTERLOCKS;
use crate::Stages;

/// A module, and the stages whose entry points reach each of its functions.
pub struct CallGraph<'a> {
    object: &'a Object,
    stages: Vec<Stages>,
}

/// A stage with the marks that follow from its modes. `has` tells whether it has any of some modes.
fn marked(stage: Stages, has: impl Fn(&[ExecutionMode]) -> bool) -> Stages {
    let has_derivatives = has(&[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR]);
    let marks = [
        (stage.meets(Stages::WORKGROUPS) && !has_derivatives, Stages::WITHOUT_DERIVATIVES),
        (stage == Stages::FRAGMENT && !has(INTERLOCKS), Stages::WITHOUT_INTERLOCK),
        (has(&[MaximallyReconvergesKHR]), Stages::MAXIMALLY_RECONVERGING),
        (has(&[FPFastMathDefault]), Stages::WITH_FAST_MATH_DEFAULT),
    ];
    marks.into_iter().filter(|(is_so, _)| *is_so).fold(stage, |all, (_, mark)| all.or(mark))
}

impl<'a> CallGraph<'a> {
    pub fn new(object: &'a Object) -> CallGraph<'a> {
        let mut stages = vec![Stages::NONE; object.functions().len()];
        let modes = object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of);
        let modes: FxHashSet<_> = modes.map(|it| (it.entry_point(), it.mode().kind)).collect();
        for entry in object.entry_points() {
            let has =
                |any: &[ExecutionMode]| any.iter().any(|&it| modes.contains(&(entry.function, it)));
            let stage = marked(Stages::of_model(entry.model), has);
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
