//! The instructions of vendors' extensions that belong to no other family.

use spvweld_diagnostics::codes::target as codes;

use super::prelude::*;
use crate::condition::When;

const FUNCTION_TYPE: Want = of_type(&[Op::TypeFunction]);

pub(super) const ROWS: &[Row] = rows! {
    // SPV_INTEL_inline_assembly
    AsmCallINTEL (result: ANY, asm: UNCHECKED; argument: UNCHECKED) => |scan| _ = scan.no_pointer_operands();
    // SPV_INTEL_function_pointers
    ConstantFunctionPointerINTEL (result: TYPED_POINTER.holding(&FUNCTION_TYPE), function: FUNCTION);
    // SPV_INTEL_device_side_avc_motion_estimation and SPV_INTEL_vector_compute
    TypeVmeImageINTEL | TypeBufferSurfaceINTEL | TypeAvcImePayloadINTEL | TypeAvcRefPayloadINTEL | TypeAvcSicPayloadINTEL
        | TypeAvcMcePayloadINTEL | TypeAvcMceResultINTEL | TypeAvcImeResultINTEL | TypeAvcRefResultINTEL | TypeAvcSicResultINTEL
        | TypeAvcImeResultSingleReferenceStreamoutINTEL | TypeAvcImeResultDualReferenceStreamoutINTEL
        | TypeAvcImeSingleReferenceStreaminINTEL | TypeAvcImeDualReferenceStreaminINTEL () => Scan::unportable_type;
};

impl Scan<'_> {
    /// Its extension allows the type, but what spirv-val rejects is an error.
    fn unportable_type(&mut self) {
        let message = "spirv-val and the tools that run it refuse {op}; if only a driver reads the module, allow `target/unsupported`";
        self.forbid(true, When::ALWAYS, codes::UNSUPPORTED, message);
    }
}
