//! The rules of cooperative matrices that involve entry points or decorations.

use rustc_hash::FxHashSet;
use spvweld_binary::Section;
use spvweld_binary::view::{AnyConversion, AnyExecutionMode, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Capability, Decoration, ExecutionMode, Op, Scope};

use super::Rules;
use crate::ModuleOrigin;
use crate::rule::{Rule, require};

impl Rules<'_> {
    pub(super) fn cooperative_matrices(&mut self) {
        if self.has(Capability::CooperativeMatrixKHR) || self.has(Capability::CooperativeMatrixNV) {
            self.workgroup_matrices();
            self.transposed_results();
        }
    }

    /// How a matrix of `Workgroup` scope is spread depends on the size of the workgroup, so that
    /// must be known where its type is declared.
    fn workgroup_matrices(&mut self) {
        const RULE: Rule = Rule::document("SPV_KHR_cooperative_matrix").code(codes::WORKGROUP_SIZE);
        let (object, types) = (self.object, self.object.types());
        let is_of_workgroup = |id| {
            let shape = types.get(id).cooperative_matrix_shape();
            shape.is_some_and(|[scope, ..]| {
                types.fixed_integer(scope) == Some(Scope::Workgroup as u32)
            })
        };
        let Some(matrix) =
            object.section(Section::Globals).find(|it| it.result_id().is_some_and(is_of_workgroup))
        else {
            return;
        };
        let mut sized = FxHashSet::default();
        for it in object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of) {
            let mode = it.mode();
            if matches!(mode.kind, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) {
                sized.insert(it.entry_point());
            }
            if mode.kind == ExecutionMode::LocalSizeId
                && let Some(&late) =
                    mode.parameters.iter().find(|&&id| types.definition(id).offset > matrix.offset)
            {
                require!(
                    self,
                    false,
                    RULE,
                    (matrix, late),
                    "a cooperative matrix of `Workgroup` scope must be declared after the constants of `LocalSizeId`, but {} comes later",
                    self.name(late)
                );
            }
        }
        for entry in object.entry_points() {
            require!(
                self,
                sized.contains(&entry.function),
                RULE,
                entry.offset,
                "`{}` needs `LocalSize` or `LocalSizeId`, since the module has a cooperative matrix of `Workgroup` scope",
                entry.name
            );
        }
    }

    fn transposed_results(&mut self) {
        const RULE: Rule =
            Rule::document("SPV_EXT_cooperative_matrix_maintenance1").code(codes::DECORATION);
        let (object, types) = (self.object, self.object.types());
        // An outline has no bodies, and so no conversions.
        let is_binary = self.input == ModuleOrigin::Binary;
        for it in object
            .all_decorations()
            .filter(|it| is_binary && it.is(Decoration::CooperativeMatrixTransposeEXT))
        {
            let target = types.definition(it.target);
            let converts = AnyConversion::of(target).is_some()
                || target.is(Op::CooperativeMatrixConvertUseEXT);
            let fits = converts && types.of_result(target).is(Op::TypeCooperativeMatrixKHR);
            require!(
                self,
                fits || target.is(Op::DecorationGroup),
                RULE,
                (it.instruction, it.target),
                "`CooperativeMatrixTransposeEXT` is only for a conversion of a cooperative matrix, but {} is an `Op{}`",
                self.name(it.target),
                target.name()
            );
        }
    }
}
