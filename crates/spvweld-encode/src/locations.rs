//! What a binary keeps of an op's location: a source line, and a name.

use spvweld_ir::attributes::Location;
use spvweld_ir::{Name, OpRef};

use crate::code::fits_as_debug_text;

/// What an `OpLine` says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SourceLine {
    pub path: Name,
    pub line: u32,
    pub column: u32,
}

impl SourceLine {
    #[inline]
    pub(crate) fn of(op: OpRef<'_>) -> Option<SourceLine> {
        SourceLine::within(op.location()?)
    }

    fn within(location: &Location) -> Option<SourceLine> {
        match location {
            Location::Unknown => None,
            Location::File { path, .. } if !fits_as_debug_text(path) => None,
            Location::File { path, line, column, .. } => {
                Some(SourceLine { path: path.clone(), line: *line, column: column.unwrap_or(0) })
            }
            Location::Named { child, .. } => SourceLine::within(child.as_ref()?),
            Location::CallSite { callee, .. } => SourceLine::within(callee),
            Location::Fused { parts, .. } => parts.iter().find_map(|part| SourceLine::within(part)),
        }
    }
}

/// The `OpName` that `loc("name")` gives.
pub(crate) fn own_name(location: &Location) -> Option<&Name> {
    match location {
        Location::Named { name, .. } if fits_as_debug_text(name) => Some(name),
        _ => None,
    }
}
