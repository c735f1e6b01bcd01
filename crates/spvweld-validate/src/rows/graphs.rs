//! Graphs, and the extended sets of their operators.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {};

pub(super) const SETS: &[(&str, &[ExtendedRow])] = &[];
