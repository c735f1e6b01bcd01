//! Pipes and device-side enqueue.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {};
