//! Edits of MLIR text and assembly that keep the rest as the user wrote it: the fixes that diagnostics offer,
//! formatting, and the upgrade from the 2021 spelling.

mod assembly_fixes;
mod fixes;
mod format;

pub use assembly_fixes::{AssemblyFixer, declared_member};
pub use fixes::{Fixer, apply_fixes};
pub use format::{Formatted, format, format_assembly};
