//! The instructions of vendors' extensions that belong to no other family.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL () => |scan| scan.address_use(scan.at.op());
};
