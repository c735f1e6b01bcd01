//! Mode-setting and annotation instructions, and those that depend on an execution mode.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    BeginInvocationInterlockEXT | EndInvocationInterlockEXT () => |scan| scan.only_in(Stages::FRAGMENT);
};
