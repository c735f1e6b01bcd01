//! The extended sets that compute: GLSL.std.450, OpenCL.std and the vendors' sets.

use super::prelude::*;

pub(super) const SETS: &[(&str, &[ExtendedRow])] = &[("GLSL.std.450", GLSL)];

const GLSL: &[ExtendedRow] = extended_rows! {
    Sqrt | InverseSqrt (result: FLOATS, x: type_of(result));
};
