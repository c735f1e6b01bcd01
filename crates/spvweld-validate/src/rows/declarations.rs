//! The core types and constants.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {};
