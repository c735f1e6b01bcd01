//! Tensors, tensor layouts and tensor views, with their types.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {};
