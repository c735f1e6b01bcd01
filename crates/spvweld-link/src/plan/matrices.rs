//! A cooperative matrix type of Workgroup scope needs `LocalSize` or `LocalSizeId` on every entry
//! point of its module, also on those that do not use it (`SPV_NV_cooperative_matrix2`).

use rustc_hash::FxHashSet;
use spvweld_binary::Section;
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::{Capability, ExecutionMode, Op, Scope};

use crate::graph::{Node, Role};
use crate::{Diagnostic, Plan, Resolution};

impl Plan<'_> {
    pub(super) fn check_workgroup_matrices(&mut self) {
        if !self.triple.capabilities.contains(&(Capability::CooperativeMatrixKHR as u32)) {
            return;
        }
        let Resolution { graph, entry_points, diagnostics, .. } = &mut self.resolution;
        let is_workgroup_matrix = |&ty: &Node| {
            self.is_kept[ty] && graph.instruction(ty).is(Op::TypeCooperativeMatrixKHR) && {
                let scope = graph.instruction(graph.operand(ty, 3));
                scope.is(Op::Constant) && scope.word(3) == Scope::Workgroup as u32
            }
        };
        let Some(matrix) = graph.nodes_with(Role::Type).find(is_workgroup_matrix) else { return };
        let size_modes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
        let sized = graph.units.iter().flat_map(|unit| {
            let modes = unit.object.section(Section::ExecutionModes);
            modes.filter(|it| size_modes.contains(&it.word(2))).map(|it| unit.node(it.word(1)))
        });
        let sized: FxHashSet<Node> = sized.collect();
        let others =
            entry_points.iter().filter(|it| it.place.input != graph[matrix].input as usize);
        for entry in others.filter(|it| !sized.contains(&it.function)) {
            let message = format!(
                "the entry point `{}` of `{}` has no LocalSize, which all need in a module with the \
                 Workgroup-scope cooperative matrix of `{}`",
                entry.original_name,
                graph.file(entry.function),
                graph.file(matrix),
            );
            diagnostics.push(
                Diagnostic::new(codes::link::WORKGROUP_SIZE, entry.place, message)
                    .with_related(graph.place(matrix), "this has Workgroup scope")
                    .with_help("link the two into modules of their own".to_owned()),
            );
        }
    }
}
