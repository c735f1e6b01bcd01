//! Variables, loads, stores, copies, access chains and the comparison of pointers.

use spvweld_binary::view::AnyAccessChain;

use super::prelude::*;

pub(super) const ROWS: &[Row] = rows! {
    Variable () => Scan::variable;
    Load (result: NOT_VOID.pointee_of(pointer), pointer: POINTER) => Scan::load;
    Store () => Scan::store;
    CopyMemory () => Scan::copy_memory;
    AccessChain | InBoundsAccessChain
        () => |scan| scan.clip_or_cull(scan.at.view::<AnyAccessChain>().base());
    PtrAccessChain | InBoundsPtrAccessChain () => Scan::pointer_arithmetic;
    PtrEqual | PtrNotEqual | PtrDiff () => |scan| scan.address_use(scan.at.op());
};
