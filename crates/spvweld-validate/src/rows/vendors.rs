//! The instructions of vendors' extensions that belong to no other family.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    // SPV_INTEL_inline_assembly
    AsmCallINTEL (result: ANY, asm: ANY; argument: ANY);
    SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL () => |scan| scan.address_use(scan.at.op());
};
