//! Conversion instructions.

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    ConvertFToU | UConvert () => Scan::unsigned_result;
    ConvertUToPtr () => Scan::integer_to_pointer;
    ConvertPtrToU () => Scan::pointer_to_integer;
    Bitcast () => |scan| scan.address_use(Op::Bitcast);
};
