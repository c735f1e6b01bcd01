//! Cooperative matrices and vectors, with their types.

use spvweld_spec::spirv::MemoryAccess;

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    CooperativeMatrixLoadKHR () => |scan| scan.matrix_access(MemoryAccess::MAKE_POINTER_AVAILABLE);
    CooperativeMatrixStoreKHR () => |scan| scan.matrix_access(MemoryAccess::MAKE_POINTER_VISIBLE);
};
