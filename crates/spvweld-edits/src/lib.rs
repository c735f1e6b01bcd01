//! Edits of MLIR text that keep the rest as the user wrote it: the fixes that diagnostics offer,
//! formatting, and the upgrade from the 2021 spelling.

mod fixes;
mod format;

pub use fixes::{Fixer, apply_fixes};
pub use format::{Formatted, format};
