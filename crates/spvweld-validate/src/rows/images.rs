//! Image instructions, and the types of images and samplers.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {};
