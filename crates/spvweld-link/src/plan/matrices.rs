//! A cooperative matrix type of Workgroup scope needs `LocalSize` or `LocalSizeId` on every entry
//! point of its module, also on those that do not use it (`SPV_NV_cooperative_matrix2`).

use rustc_hash::FxHashSet;
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::{Capability, Scope};

use crate::graph::{Node, Role};
use crate::rewrite::workgroup_size::size_modes;
use crate::{Diagnostic, Plan, Resolution};

impl Plan {
    pub(super) fn check_workgroup_matrices(&mut self) {
        if !self.triple.capabilities.contains(&(Capability::CooperativeMatrixKHR as u32)) {
            return;
        }
        let Resolution { graph, entry_points, diagnostics, .. } = &mut self.resolution;
        let is_workgroup_matrix = |&ty: &Node| {
            let types = graph.unit(ty).object.types();
            self.is_kept[ty]
                && view::TypeCooperativeMatrixKHR::of(graph.instruction(ty)).is_some_and(|it| {
                    types.fixed_integer(it.scope()) == Some(Scope::Workgroup as u32)
                })
        };
        let Some(matrix) = graph.nodes_with(Role::Type).find(is_workgroup_matrix) else { return };
        let sized = graph
            .units
            .iter()
            .flat_map(|unit| size_modes(&unit.object).map(|it| unit.node(it.entry_point())));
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
