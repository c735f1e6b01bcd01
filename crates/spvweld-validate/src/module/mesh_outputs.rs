//! The counts of `OpSetMeshOutputsEXT`, against the execution modes of the entry points that reach it.

use rustc_hash::FxHashSet;
use spvweld_binary::Section;
use spvweld_binary::view::{self, AnyExecutionMode, View};
use spvweld_spec::spirv::{Capability, ExecutionMode};

use super::Rules;
use crate::rule::{Rule, require};

impl<'a> Rules<'a> {
    /// A mesh shader cannot announce more vertices or primitives than its modes allow.
    pub(super) fn mesh_output_counts(&mut self) {
        if !self.has(Capability::MeshShadingEXT) {
            return;
        }
        for mode in [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT] {
            let limits = self
                .object
                .section(Section::ExecutionModes)
                .filter_map(AnyExecutionMode::of)
                .filter(|it| it.mode().kind == mode);
            let mut limits: Vec<_> =
                limits.filter_map(|it| Some((it.mode().parameter()?, it.entry_point()))).collect();
            // From the least limit on, so that each function is visited once, under its strictest.
            limits.sort_unstable();
            let mut seen = FxHashSet::default();
            for (limit, entry_point) in limits {
                let mut pending = vec![entry_point];
                while let Some(id) = pending.pop() {
                    let Some(function) = self.object.function(id).filter(|_| seen.insert(id))
                    else {
                        continue;
                    };
                    pending.extend(self.object.calls(function).iter().map(|it| it.callee));
                    for set in self.object.body(function).filter_map(view::SetMeshOutputsEXT::of) {
                        self.mesh_output_count(set, mode, limit);
                    }
                }
            }
        }
    }

    fn mesh_output_count(
        &mut self,
        set: view::SetMeshOutputsEXT<'a>,
        mode: ExecutionMode,
        limit: u32,
    ) {
        const RULE: Rule = Rule::document("SPV_EXT_mesh_shader");
        let id = if mode == ExecutionMode::OutputVertices {
            set.vertex_count()
        } else {
            set.primitive_count()
        };
        let count = self.object.types().fixed_integer(id).unwrap_or(0);
        require!(
            self,
            count <= limit,
            RULE,
            (*set, id),
            "this count of `OpSetMeshOutputsEXT` can be at most the entry point's `{mode:?}`, {limit}, but is {count}"
        );
    }
}
