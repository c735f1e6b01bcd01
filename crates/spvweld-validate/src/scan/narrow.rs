//! Numbers of 8 and 16 bits, whose storage and whose arithmetic have capabilities apart.

use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Class;
use spvweld_spec::spirv::Op;
use spvweld_spec::spirv::StorageClass::{self, *};

use super::Scan;
use super::types::Traits;
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf};

const SIXTEEN_BITS: Traits = Traits::INT16.or(Traits::FLOAT16).or(Traits::BFLOAT16);
const EIGHT_BITS: Traits = Traits::INT8.or(Traits::FLOAT8).or(Traits::MICROSCALING8);

/// A type that a shader may load, store and convert without the capability for computing with it.
struct NarrowType {
    traits: Traits,
    arithmetic: OneOf,
    use_phrase: &'static str,
    variable_phrase: &'static str,
    // What spirv-val asks of a variable that holds it.
    in_storage_buffer: OneOf,
    in_uniform_buffer: OneOf,
    in_push_constants: OneOf,
    in_workgroup_block: OneOf,
    in_interface: OneOf,
}

static NARROW_TYPES: [NarrowType; 3] = [
    NarrowType {
        traits: Traits::INT8,
        arithmetic: one_of!(Int8),
        use_phrase: "computing with `i8`",
        variable_phrase: "a variable with `i8` in it",
        in_storage_buffer: one_of!(StorageBuffer8BitAccess, Int8),
        in_uniform_buffer: one_of!(UniformAndStorageBuffer8BitAccess, Int8),
        in_push_constants: one_of!(StoragePushConstant8, Int8),
        in_workgroup_block: one_of!(WorkgroupMemoryExplicitLayout8BitAccessKHR, Int8),
        in_interface: one_of!(Int8),
    },
    NarrowType {
        traits: Traits::INT16,
        arithmetic: one_of!(Int16),
        use_phrase: "computing with `i16`",
        variable_phrase: "a variable with `i16` in it",
        in_storage_buffer: one_of!(StorageBuffer16BitAccess, Int16),
        in_uniform_buffer: one_of!(UniformAndStorageBuffer16BitAccess, Int16),
        in_push_constants: one_of!(StoragePushConstant16, Int16),
        in_workgroup_block: one_of!(WorkgroupMemoryExplicitLayout16BitAccessKHR, Int16),
        in_interface: one_of!(StorageInputOutput16, Int16),
    },
    NarrowType {
        traits: Traits::FLOAT16,
        arithmetic: one_of!(Float16),
        use_phrase: "computing with `f16`",
        variable_phrase: "a variable with `f16` in it",
        in_storage_buffer: one_of!(StorageBuffer16BitAccess, Float16),
        in_uniform_buffer: one_of!(UniformAndStorageBuffer16BitAccess, Float16),
        in_push_constants: one_of!(StoragePushConstant16, Float16),
        in_workgroup_block: one_of!(WorkgroupMemoryExplicitLayout16BitAccessKHR, Float16),
        in_interface: one_of!(StorageInputOutput16, Float16),
    },
];

/// What lets the memory of `class` hold 8-bit elements, and what 16-bit ones.
fn storage_capabilities(class: StorageClass, pointee: Traits) -> [Option<OneOf>; 2] {
    match class {
        Uniform if !pointee.has(Traits::BUFFER_BLOCK) => [
            Some(one_of!(UniformAndStorageBuffer8BitAccess)),
            Some(one_of!(UniformAndStorageBuffer16BitAccess)),
        ],
        Uniform | StorageBuffer | PhysicalStorageBuffer => {
            [Some(one_of!(StorageBuffer8BitAccess)), Some(one_of!(StorageBuffer16BitAccess))]
        }
        PushConstant => [Some(one_of!(StoragePushConstant8)), Some(one_of!(StoragePushConstant16))],
        Input | Output => [None, Some(one_of!(StorageInputOutput16))],
        Workgroup if pointee.has(Traits::BLOCK) => [
            Some(one_of!(WorkgroupMemoryExplicitLayout8BitAccessKHR)),
            Some(one_of!(WorkgroupMemoryExplicitLayout16BitAccessKHR)),
        ],
        _ => [None, None],
    }
}

impl Scan<'_> {
    /// spirv-val lets the capability for arithmetic stand in for these, but a device may have the
    /// one without the other.
    pub(crate) fn narrow_storage(&mut self, class: StorageClass, pointee: Traits) {
        let widths = [
            (EIGHT_BITS, "8-bit data in this storage class"),
            (SIXTEEN_BITS, "16-bit data in this storage class"),
        ];
        for ((traits, phrase), one_of) in
            widths.into_iter().zip(storage_capabilities(class, pointee))
        {
            if let Some(one_of) = one_of.filter(|_| pointee.has(traits)) {
                self.need(Need::new(one_of, phrase).when(When::SHADER).unenforced());
            }
        }
    }

    /// The part of [`Scan::narrow_storage`] that spirv-val enforces.
    pub(crate) fn narrow_variable(&mut self, class: StorageClass, pointee: Traits) {
        for narrow in NARROW_TYPES.iter().filter(|it| pointee.has(it.traits)) {
            let one_of = match class {
                Uniform if !pointee.has(Traits::BUFFER_BLOCK) => narrow.in_uniform_buffer,
                Uniform | StorageBuffer => narrow.in_storage_buffer,
                PushConstant => narrow.in_push_constants,
                Workgroup if pointee.has(Traits::BLOCK) => narrow.in_workgroup_block,
                Input | Output => narrow.in_interface,
                _ => narrow.arithmetic,
            };
            self.need(Need::new(one_of, narrow.variable_phrase).when(When::SHADER));
        }
    }

    pub(crate) fn narrow_copy(&mut self, copied: Traits) {
        for narrow in NARROW_TYPES.iter().filter(|it| copied.has(it.traits)) {
            let phrase = "copying memory with 8- or 16-bit data";
            self.need(Need::new(narrow.arithmetic, phrase).when(When::SHADER));
        }
    }

    /// Notes any use of a narrow value other than moving it and changing its width.
    #[inline]
    pub(crate) fn narrow_values(&mut self, op: Op) {
        let result = self.at.result_type().map_or(Traits::NONE, |id| self.traits.get(id));
        let operands = self.traits_of_operands();
        if result.or(operands).has(Traits::NARROW.or(Traits::EXOTIC_FLOAT)) {
            self.narrow_use(op, result, operands);
        }
    }

    fn narrow_use(&mut self, op: Op, result: Traits, operands: Traits) {
        let class = self.at.class();
        self.exotic_floats(op, class, result.or(operands));
        let is_aggregate = matches!(self.result_type().op(), Op::TypeStruct | Op::TypeArray);
        let is_move =
            matches!(op, Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert)
                || op == Op::Load && !is_aggregate;
        let is_enforced = !is_move
            && (operands.has(Traits::NARROW)
                || matches!(op, Op::Load | Op::Undef)
                || matches!(
                    class,
                    Some(Class::ConstantCreation | Class::Conversion | Class::Composite)
                ));
        for narrow in NARROW_TYPES.iter().filter(|it| result.or(operands).has(it.traits)) {
            let need = Need::new(narrow.arithmetic, narrow.use_phrase);
            if is_enforced {
                self.need(need.when(When::SHADER));
            }
            self.need(if is_move { need.when(When::KERNEL) } else { need }.unenforced());
        }
    }

    fn exotic_floats(&mut self, op: Op, class: Option<Class>, traits: Traits) {
        if !traits.has(Traits::EXOTIC_FLOAT) {
            return;
        }
        if op == Op::Dot && traits.has(Traits::BFLOAT16) {
            return self.need(Need::new(one_of!(BFloat16DotProductKHR), "a dot product of `bf16`"));
        }
        let computes = matches!(
            op,
            Op::FAdd
                | Op::FSub
                | Op::FMul
                | Op::FDiv
                | Op::FRem
                | Op::FMod
                | Op::FNegate
                | Op::FmaKHR
                | Op::Dot
                | Op::VectorTimesScalar
                | Op::MatrixTimesScalar
                | Op::VectorTimesMatrix
                | Op::MatrixTimesVector
                | Op::MatrixTimesMatrix
                | Op::OuterProduct
        ) || self.is_standard_library_call()
            || op != Op::Select
                && matches!(
                    class,
                    Some(
                        Class::RelationalAndLogical
                            | Class::Derivative
                            | Class::Atomic
                            | Class::NonUniform
                    )
                );
        let message = "{op} does not take `bf16` or floats of 8 bits or fewer: convert them first";
        self.forbid(computes, When::ALWAYS, codes::OPERAND, message);
    }
}
