//! Keeps drivers from reassociating and fusing float arithmetic that the source did not let them.
//!
//! MLIR forbids both unless an op's `fastmath` permits them. A shader permits both unless an
//! instruction has `NoContraction`. A kernel permits fusing unless it has the mode `ContractionOff`.

use spvweld_ir::attributes::kernel_enums::{MAY_CONTRACT, MAY_REASSOCIATE};
use spvweld_ir::ops::spirv::{F_ADD, F_DIV, F_MUL, F_NEGATE, F_REM, F_SUB, GL_FMA};
use spvweld_ir::{Attribute, OpId};
use spvweld_passes::CONTRACTION_OFF;

use super::Lowering;

impl Lowering<'_> {
    /// The code of an imported function may forbid fusing, which only its caller's kernel can say.
    pub(crate) fn restrict_contraction_of_import(&mut self, function: OpId) {
        let is_import = self.op(function).blocks().next().is_none();
        if is_import && self.is_for_kernels() && self.environment().is_opencl() {
            self.out.body[function].attributes.set(CONTRACTION_OFF, Attribute::Unit);
        }
    }

    /// Gives the new op `id`, which has a float result, no more freedom than its source op has.
    pub(super) fn restrict_contraction(&mut self, id: OpId) {
        let def = self.body()[id].def;
        let may_be_fused = [&F_ADD, &F_SUB, &F_MUL].contains(&def);
        if !may_be_fused && ![&F_DIV, &F_REM, &F_NEGATE, &GL_FMA].contains(&def) {
            return;
        }
        let flags = self.source.and_then(|op| self.op(op).enumerant("fastmath")).unwrap_or(0);
        let permits = |wanted: u32| flags & wanted == wanted;
        if self.environment().is_shader() {
            // The one decoration forbids both, so it stays unless both are permitted.
            if !permits(MAY_REASSOCIATE | MAY_CONTRACT) {
                self.out.body[id].attributes.set("no_contraction", Attribute::Unit);
            }
        } else if self.environment().is_opencl()
            && may_be_fused
            && !permits(MAY_CONTRACT)
            && let Some(function) = self.op(id).enclosing_function().map(|it| it.id)
        {
            self.out.body[function].attributes.set(CONTRACTION_OFF, Attribute::Unit);
        }
    }
}
