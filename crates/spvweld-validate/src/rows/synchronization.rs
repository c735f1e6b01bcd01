//! Atomics, barriers, and group and non-uniform instructions.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    ControlBarrier () => Scan::control_barrier;
    GroupBroadcast () => Scan::broadcast;
    GroupNonUniformRotateKHR () => |scan| scan.non_uniform(Op::GroupNonUniformRotateKHR);
};
