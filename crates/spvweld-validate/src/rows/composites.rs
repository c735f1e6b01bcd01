//! Composite instructions.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    CompositeConstruct () => Scan::construct;
};
