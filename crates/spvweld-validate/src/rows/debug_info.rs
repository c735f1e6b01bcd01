//! Debug instructions, and the extended sets of debug information and reflection.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {};

pub(super) const SETS: &[(&str, &[ExtendedRow])] = &[];
