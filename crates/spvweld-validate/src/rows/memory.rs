//! Variables, loads, stores, copies, access chains and the comparison of pointers.

use spvweld_spec::spirv::StorageClass::{Generic, PhysicalStorageBuffer, StorageBuffer, Uniform};

use super::prelude::*;
use crate::rule::Rule;

const UNENFORCED: &Rule = &Rule::INSTRUCTION.unenforced();
const LENGTH: Want = INTEGER.unsigned().widths(&[32, 64]);
const NO_POINTER_TYPE: Want =
    TYPE.such_that("a type other than a pointer", |scan, id| !scan.summary(id).is_pointer());
const DESCRIPTOR_TYPE: Want = of_type(&[
    Op::TypeImage,
    Op::TypeSampler,
    Op::TypeBufferEXT,
    Op::TypeAccelerationStructureKHR,
    Op::TypeTensorARM,
])
.as_type();

pub(super) const ROWS: &[Row] = rows! {
    TypeUntypedPointerKHR () => Scan::untyped_pointer_type;
    Variable (result: TYPED_POINTER, initializer: ANY_ID) => Scan::variable;
    UntypedVariableKHR (result: UNTYPED_POINTER, data_type: TYPE, initializer: ANY_ID) => Scan::variable;

    Load (result: NOT_VOID.pointee_of(pointer), pointer: POINTER) => Scan::load;
    Store (pointer: POINTER, object: NOT_VOID) => Scan::store;
    CopyMemory (target: pointer_to(&NOT_VOID), source: pointer_to(&NOT_VOID).pointing_like(target))
        => Scan::copy_memory;
    CopyMemorySized (target: POINTER, source: POINTER, size: INTEGER) => Scan::copy_memory;

    AccessChain | InBoundsAccessChain
        (result: TYPED_POINTER, base: TYPED_POINTER.class_of(result); indexes: INTEGER)
        => Scan::access_chain;
    PtrAccessChain
        (result: TYPED_POINTER, base: TYPED_POINTER.class_of(result), element: INTEGER; indexes: INTEGER)
        => Scan::access_chain;
    InBoundsPtrAccessChain
        (result: TYPED_POINTER, base: TYPED_POINTER.class_of(result), element: INTEGER.unenforced(); indexes: INTEGER)
        => Scan::access_chain;
    UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR
        (result: UNTYPED_POINTER, base_type: NO_POINTER_TYPE, base: POINTER.class_of(result); indexes: INTEGER)
        => Scan::access_chain;
    UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR (
        result: UNTYPED_POINTER, base_type: NO_POINTER_TYPE, base: POINTER.class_of(result), element: INTEGER;
        indexes: INTEGER
    ) => Scan::access_chain;
    ArrayLength (result: LENGTH, structure: TYPED_POINTER.holding(&STRUCT)) => Scan::runtime_array_length;
    UntypedArrayLengthKHR (result: LENGTH, structure: STRUCT.as_type(), pointer: UNTYPED_POINTER)
        => Scan::runtime_array_length;

    PtrEqual | PtrNotEqual (result: BOOL, operand_1: POINTER, operand_2: POINTER) => Scan::compare_pointers;
    PtrDiff (result: INTEGER, operand_1: POINTER, operand_2: type_of(operand_1)) => Scan::compare_pointers;
    GenericPtrMemSemantics (result: I32.under(UNENFORCED), pointer: POINTER.in_class(&[Generic]).under(UNENFORCED));

    // SPV_NV_raw_access_chains
    RawAccessChainNV (
        result: TYPED_POINTER.in_class(&[StorageBuffer, PhysicalStorageBuffer, Uniform]),
        base: POINTER.under(UNENFORCED),
        byte_stride: INTEGER.defined_by(&[Op::Constant]),
        element_index: I32,
        byte_offset: I32,
    ) => Scan::raw_access_chain;

    // SPV_EXT_descriptor_heap
    TypeBufferEXT () => Scan::buffer_type;
    BufferPointerEXT (result: POINTER.in_class(&[Uniform, StorageBuffer]), buffer: POINTER) => Scan::buffer_pointer;
    ConstantSizeOfEXT (result: INTEGER.widths(&[32, 64]), type_operand: DESCRIPTOR_TYPE);

    // SPV_INTEL_predicated_io
    PredicatedLoadINTEL
        (result: NUMBERS.pointee_of(pointer), pointer: POINTER, predicate: BOOL, default_value: type_of(result))
        => Scan::predicated_load;
    PredicatedStoreINTEL (pointer: POINTER, object: NUMBERS.pointee_of(pointer), predicate: BOOL)
        => Scan::predicated_store;
};
