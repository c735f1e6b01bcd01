//! Pointers, variables, and the instructions that go through them.

use spvweld_binary::Instruction;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{MemoryAccess, Op};

use super::Scan;
use super::types::{NARROW_TYPES, Traits, pointer_traits};
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf};

const SIXTEEN_BITS: Traits = Traits::INT16.or(Traits::FLOAT16).or(Traits::BFLOAT16);
const EIGHT_BITS: Traits = Traits::INT8.or(Traits::FLOAT8);

/// The storage class of a pointer type.
pub(super) fn storage_class(pointer: Instruction<'_>) -> Option<StorageClass> {
    StorageClass::from_u32(pointer.word(2)).filter(|_| pointer.is(Op::TypePointer))
}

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

impl<'a> Scan<'a> {
    pub(super) fn pointer_type(&mut self) -> Traits {
        let Some(class) = storage_class(self.at) else { return Traits::FIXED_POINTER };
        let is_foreign =
            matches!(class, CrossWorkgroup | Generic | AtomicCounter | CodeSectionINTEL);
        let message = "Vulkan has no memory of this pointer's storage class";
        self.forbid(is_foreign, When::VULKAN, codes::TYPE, message);
        let pointee = self.traits.get(self.at.word(3));
        // Only the variable shows whether a pointer into `Uniform` is into a storage buffer.
        self.narrow_storage(if class == Uniform { StorageBuffer } else { class }, pointee);
        pointer_traits(Some(class))
    }

    /// spirv-val lets the capability for arithmetic stand in for these, but a device may have the
    /// one without the other.
    fn narrow_storage(&mut self, class: StorageClass, pointee: Traits) {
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

    pub(super) fn variable(&mut self) {
        let pointer = self.result_type();
        let Some(class) = storage_class(pointer) else { return };
        let pointee = self.traits.get(pointer.word(3));
        self.narrow_storage(class, pointee);
        self.narrow_variable(class, pointee);
        self.variable_contents(class, self.definition(pointer.word(3)), pointee);
        self.initializer(class, pointer);
        let rules = [
            (self.at.word(3) != class as u32, "a variable must have the storage class of its type"),
            (
                self.is_in_function != (class == Function),
                "the storage class `Function` is for the variables in functions, and only for those",
            ),
            (
                matches!(class, Generic | PhysicalStorageBuffer),
                "no variable can be in this storage class",
            ),
            (
                pointee.has(Traits::COOPERATIVE_MATRIX) && !matches!(class, Function | Private),
                "a cooperative matrix can only be in `Function` or `Private` memory",
            ),
        ];
        for (is_broken, message) in rules {
            self.forbid(is_broken, When::ALWAYS, codes::STORAGE_CLASS, message);
        }
    }

    /// The part of [`Scan::narrow_storage`] that spirv-val enforces.
    fn narrow_variable(&mut self, class: StorageClass, pointee: Traits) {
        for (index, narrow) in
            NARROW_TYPES.iter().enumerate().filter(|(_, it)| pointee.has(it.traits))
        {
            let with_arithmetic = match (class, index) {
                (Uniform, _) if !pointee.has(Traits::BUFFER_BLOCK) => [
                    one_of!(UniformAndStorageBuffer8BitAccess, Int8),
                    one_of!(UniformAndStorageBuffer16BitAccess, Int16),
                    one_of!(UniformAndStorageBuffer16BitAccess, Float16),
                ][index],
                (Uniform | StorageBuffer, _) => [
                    one_of!(StorageBuffer8BitAccess, Int8),
                    one_of!(StorageBuffer16BitAccess, Int16),
                    one_of!(StorageBuffer16BitAccess, Float16),
                ][index],
                (PushConstant, _) => [
                    one_of!(StoragePushConstant8, Int8),
                    one_of!(StoragePushConstant16, Int16),
                    one_of!(StoragePushConstant16, Float16),
                ][index],
                (Workgroup, _) if pointee.has(Traits::BLOCK) => [
                    one_of!(WorkgroupMemoryExplicitLayout8BitAccessKHR, Int8),
                    one_of!(WorkgroupMemoryExplicitLayout16BitAccessKHR, Int16),
                    one_of!(WorkgroupMemoryExplicitLayout16BitAccessKHR, Float16),
                ][index],
                (Input | Output, 1) => one_of!(StorageInputOutput16, Int16),
                (Input | Output, 2) => one_of!(StorageInputOutput16, Float16),
                _ => narrow.arithmetic,
            };
            let phrase = [
                "a variable with `i8` in it",
                "a variable with `i16` in it",
                "a variable with `f16` in it",
            ][index];
            self.need(Need::new(with_arithmetic, phrase).when(When::SHADER));
        }
    }

    fn variable_contents(&mut self, class: StorageClass, of: Instruction<'a>, traits: Traits) {
        let is_builtin = self.traits.get(self.at.word(2)).or(traits).has(Traits::BUILTIN);
        let is_interface = matches!(class, Input | Output);
        let is_buffer =
            matches!(class, Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR);
        let is_descriptor = matches!(class, Uniform | StorageBuffer | UniformConstant);
        let is_array = matches!(of.op(), Op::TypeArray | Op::TypeRuntimeArray);
        let element = if is_array && is_descriptor { self.definition(of.word(2)) } else { of };
        let is_resource = matches!(
            element.op(),
            Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
                | Op::TypeTensorARM
        );
        let rules = [
            (
                traits.has(Traits::BOOL) && (is_buffer || is_interface && !is_builtin),
                When::ALWAYS,
                "a boolean has no size, so it cannot be in memory that the host or another stage sees",
            ),
            (
                traits.has(Traits::LOGICAL_POINTER) && !matches!(class, Function | Private),
                When::LOGICAL,
                "with logical addressing, only `Function` and `Private` variables can hold pointers",
            ),
            (
                class == UniformConstant && !is_resource,
                When::VULKAN,
                "in Vulkan, a `UniformConstant` variable is an image, a sampler or an acceleration structure, or an array of one",
            ),
            (
                is_buffer && !element.is(Op::TypeStruct),
                When::VULKAN,
                "in Vulkan, a buffer or push constant variable is a struct, or for a buffer an array of structs",
            ),
            (
                traits.has(Traits::RUNTIME_ARRAY)
                    && !is_descriptor
                    && class != ShaderRecordBufferKHR
                    && class != NodePayloadAMDX,
                When::VULKAN,
                "in Vulkan, only buffers and descriptors can have a runtime array",
            ),
            (
                is_interface && traits.has(Traits::EXOTIC_FLOAT.or(Traits::PHYSICAL_POINTER)),
                When::VULKAN,
                "in Vulkan, an input or output cannot hold `bf16`, 8-bit floats or pointers",
            ),
        ];
        for (is_broken, when, message) in rules {
            self.forbid(is_broken, when, codes::STORAGE_CLASS, message);
        }
        self.variable_pointers(traits, "a variable that holds a pointer");
        if of.is(Op::TypeRuntimeArray) && is_descriptor {
            let need = Need::new(one_of!(RuntimeDescriptorArray), "a runtime array of descriptors");
            self.need(need.when(When::VULKAN));
            self.need(if is_resource || traits.has(Traits::ANY_BLOCK) {
                need.unenforced()
            } else {
                need.optional()
            });
        }
        self.variable_layout(class, traits);
    }

    fn variable_layout(&mut self, class: StorageClass, traits: Traits) {
        let has_layout = traits.has(Traits::LAID_OUT.or(Traits::ANY_BLOCK));
        match class {
            Workgroup if traits.has(Traits::BLOCK) => {
                self.need(Need::new(
                    one_of!(WorkgroupMemoryExplicitLayoutKHR),
                    "a block in `Workgroup` memory",
                ));
            }
            Workgroup | UniformConstant => {
                let message =
                    "in Vulkan, the type of this variable must have no offsets or strides";
                self.forbid(has_layout, When::VULKAN, codes::LAYOUT, message);
            }
            Function | Private if has_layout => {
                let phrase =
                    "in Vulkan, a `Function` or `Private` variable with offsets or strides";
                self.need(Need::new(OneOf::until(Version::V1_4), phrase).when(When::VULKAN));
            }
            _ => {}
        }
    }

    fn initializer(&mut self, class: StorageClass, pointer: Instruction<'a>) {
        let Some(&id) = self.at.words.get(4) else { return };
        let value = self.definition(id);
        let is_global = value.is(Op::Variable) && value.word(3) != Function as u32;
        let is_allowed = matches!(class, Output | Private | Function)
            || class == Workgroup && value.is(Op::ConstantNull);
        let rules = [
            (
                !self.is_any_constant(id) && !is_global,
                When::ALWAYS,
                "an initializer must be a constant or a global variable",
            ),
            (
                value.word(1) != pointer.word(3),
                When::ALWAYS,
                "an initializer must have the type that the variable holds",
            ),
            (
                matches!(class, Input | TaskPayloadWorkgroupEXT),
                When::ALWAYS,
                "a variable of this storage class cannot have an initializer",
            ),
            (
                !is_allowed && !matches!(class, Input | TaskPayloadWorkgroupEXT),
                When::VULKAN,
                "in Vulkan, a variable of this storage class cannot have this initializer",
            ),
        ];
        for (is_broken, when, message) in rules {
            self.forbid(is_broken, when, codes::STORAGE_CLASS, message);
        }
    }

    /// Notes that a pointer with these traits is chosen at run time.
    pub(super) fn variable_pointers(&mut self, traits: Traits, phrase: &'static str) {
        if traits.has(Traits::BUFFER_POINTER) {
            self.need(
                Need::new(one_of!(VariablePointersStorageBuffer), phrase).when(When::LOGICAL),
            );
        }
        if traits.has(Traits::WORKGROUP_POINTER) {
            self.need(Need::new(one_of!(VariablePointers), phrase).when(When::LOGICAL));
        }
        let message =
            "with logical addressing, {op} takes only pointers to `StorageBuffer` or `Workgroup`";
        self.forbid(
            traits.has(Traits::FIXED_POINTER),
            When::LOGICAL,
            codes::STORAGE_CLASS,
            message,
        );
    }

    /// An instruction whose result is or holds a logical pointer, an image or a sampler.
    pub(super) fn notable_result(&mut self, op: Op, traits: Traits) {
        match op {
            Op::Select | Op::Phi if traits.has(Traits::OPAQUE) => {
                if matches!(
                    self.result_type().op(),
                    Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
                ) {
                    let need = Need::new(
                        one_of!(BindlessTextureNV),
                        "choosing an image or sampler at run time",
                    );
                    self.need(need.when(When::SHADER));
                }
            }
            Op::Select | Op::Phi => {
                self.variable_pointers(traits, "choosing a pointer at run time")
            }
            Op::FunctionCall => self.variable_pointers(traits, "a call that returns a pointer"),
            Op::ConstantNull => self.variable_pointers(traits, "a null pointer"),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.variable_pointers(traits, "pointer arithmetic")
            }
            Op::Bitcast
            | Op::ConvertUToPtr
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert => {
                let message = "with logical addressing, {op} cannot make a pointer";
                self.forbid(
                    traits.has(Traits::LOGICAL_POINTER),
                    When::LOGICAL,
                    codes::OPERAND,
                    message,
                );
            }
            _ => {}
        }
    }

    pub(super) fn call(&mut self) {
        for index in 4..self.at.words.len() {
            let Some(class) = storage_class(self.operand_type(index)) else { continue };
            let argument = self.definition(self.at.word(index));
            let is_whole = matches!(argument.op(), Op::Variable | Op::FunctionParameter)
                || self.is_symbol(argument);
            let (is_broken, message) = match class {
                StorageBuffer => {
                    self.variable_pointers(
                        Traits::BUFFER_POINTER,
                        "passing a `StorageBuffer` pointer",
                    );
                    continue;
                }
                Workgroup if !is_whole => {
                    self.variable_pointers(
                        Traits::WORKGROUP_POINTER,
                        "passing a pointer into a `Workgroup` variable",
                    );
                    continue;
                }
                UniformConstant
                | Workgroup
                | PhysicalStorageBuffer
                | TileImageEXT
                | TileAttachmentQCOM => continue,
                Function | Private | AtomicCounter => (
                    !is_whole,
                    "with logical addressing, a call can pass a pointer to a whole variable but not into one",
                ),
                _ => (
                    true,
                    "with logical addressing, a call cannot pass a pointer of this storage class",
                ),
            };
            self.forbid(is_broken, When::LOGICAL, codes::STORAGE_CLASS, message);
        }
    }

    #[inline]
    pub(super) fn load(&mut self) {
        if self.traits.get(self.at.word(1)).has(Traits::RUNTIME_ARRAY) {
            self.forbid(true, When::ALWAYS, codes::OPERAND, "a runtime array cannot be loaded");
        }
        self.access(3, 4, MemoryAccess::MAKE_POINTER_AVAILABLE);
    }

    #[inline]
    pub(super) fn store(&mut self) {
        let pointer = self.operand_type(1);
        match storage_class(pointer) {
            Some(UniformConstant | Input | PushConstant | ShaderRecordBufferKHR) => {
                self.forbid(
                    true,
                    When::ALWAYS,
                    codes::STORAGE_CLASS,
                    "this storage class is read-only",
                );
            }
            Some(Uniform) => {
                let variable = self.root(self.at.word(1));
                let traits = self.traits.get(self.definition(variable.word(1)).word(3));
                let is_whole = variable.is(Op::Variable) || self.is_symbol(variable);
                let message = "in Vulkan, a uniform buffer is read-only";
                self.forbid(
                    is_whole && !traits.has(Traits::BUFFER_BLOCK),
                    When::VULKAN,
                    codes::STORAGE_CLASS,
                    message,
                );
            }
            _ => {}
        }
        let is_opaque = self.traits.get(pointer.word(3)).has(Traits::OPAQUE);
        self.forbid(
            is_opaque,
            When::VULKAN,
            codes::OPERAND,
            "in Vulkan, an image or sampler cannot be stored",
        );
        self.access(1, 3, MemoryAccess::MAKE_POINTER_VISIBLE);
    }

    /// The start of the access chains that lead to `id`, as far as a few steps go.
    fn root(&self, id: u32) -> Instruction<'a> {
        let mut pointer = self.definition(id);
        for _ in 0..spvweld_diagnostics::limits::MAX_NESTING {
            if !matches!(pointer.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
                break;
            }
            pointer = self.definition(pointer.word(3));
        }
        pointer
    }

    #[inline]
    fn access(&mut self, pointer_index: usize, mask_index: usize, forbidden: MemoryAccess) {
        self.clip_or_cull(pointer_index);
        if self.at.word(mask_index) != 0 || self.traits.seen().has(Traits::PHYSICAL_POINTER) {
            self.access_mask(self.operand_type(pointer_index), mask_index, forbidden);
        }
    }

    fn access_mask(&mut self, pointer: Instruction<'a>, index: usize, forbidden: MemoryAccess) {
        let mask = MemoryAccess::from_bits_retain(self.at.word(index));
        let Some(class) = storage_class(pointer) else { return };
        let alignment = mask.contains(MemoryAccess::ALIGNED).then(|| self.at.word(index + 1));
        let sizes = [
            (Traits::SCALAR_OF_64_BITS.or(Traits::PHYSICAL_POINTER), 8),
            (Traits::SCALAR_OF_32_BITS, 4),
            (Traits::SCALAR_OF_16_BITS, 2),
        ];
        let widest = sizes.iter().find(|(traits, _)| self.traits.get(pointer.word(3)).has(*traits));
        let is_shared = matches!(
            class,
            Uniform
                | Workgroup
                | CrossWorkgroup
                | Generic
                | Image
                | StorageBuffer
                | PhysicalStorageBuffer
        );
        let is_non_private = mask.contains(MemoryAccess::NON_PRIVATE_POINTER);
        let rules = [
            (
                class == PhysicalStorageBuffer && alignment < Some(widest.map_or(1, |it| it.1)),
                "an access to `PhysicalStorageBuffer` must be `Aligned`, at least to its widest scalar",
            ),
            (
                alignment.is_some_and(|it| !it.is_power_of_two()),
                "an alignment must be a power of two",
            ),
            (
                mask.intersects(forbidden),
                "only a store can make a pointer available, and only a load can make it visible",
            ),
            (
                mask.intersects(
                    MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE,
                ) && !is_non_private,
                "making a pointer available or visible needs `NonPrivatePointer` too",
            ),
            (
                is_non_private && !is_shared,
                "`NonPrivatePointer` is only for memory that invocations share",
            ),
        ];
        for (is_broken, message) in rules {
            self.forbid(is_broken, When::ALWAYS, codes::OPERAND, message);
        }
    }

    /// The use of these builtins needs their capability, although declaring them does not. Only
    /// variables count here, and not members of a block.
    #[inline]
    pub(super) fn clip_or_cull(&mut self, pointer_index: usize) {
        let traits = self.traits.get(self.at.word(pointer_index));
        if traits.has(Traits::CLIP_DISTANCE) {
            self.need(
                Need::new(one_of!(ClipDistance), "using the builtin `ClipDistance`").unenforced(),
            );
        }
        if traits.has(Traits::CULL_DISTANCE) {
            self.need(
                Need::new(one_of!(CullDistance), "using the builtin `CullDistance`").unenforced(),
            );
        }
    }

    pub(super) fn pointer_arithmetic(&mut self) {
        let class = storage_class(self.operand_type(3));
        let has_stride = self
            .definition(self.at.word(3))
            .result_type()
            .is_some_and(|id| self.traits.get(id).has(Traits::LAID_OUT));
        let is_laid_out =
            matches!(class, Some(Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant));
        let message = "in a shader, {op} needs a base whose pointer type has an `ArrayStride`";
        self.forbid(is_laid_out && !has_stride, When::SHADER, codes::LAYOUT, message);
    }

    /// An instruction that reads the address in its first operand.
    pub(super) fn address_use(&mut self, op: Op) {
        let first_operand = self.at.result_index().unwrap_or(0) + 1;
        let traits = self.traits.get(self.operand_type(first_operand).word(1));
        if matches!(op, Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff) {
            return self.variable_pointers(traits, "comparing pointers");
        }
        let makes_pointer = self.traits.get(self.at.word(1)).has(Traits::LOGICAL_POINTER);
        let message = "with logical addressing, {op} cannot take a pointer";
        self.forbid(
            traits.has(Traits::LOGICAL_POINTER) && !makes_pointer,
            When::LOGICAL,
            codes::OPERAND,
            message,
        );
        let is_vector =
            self.result_type().is(Op::TypeVector) || self.operand_type(3).is(Op::TypeVector);
        let has_pointer =
            self.result_type().is(Op::TypePointer) || self.operand_type(3).is(Op::TypePointer);
        if op == Op::Bitcast && is_vector && has_pointer {
            let one_of = one_of!(; "SPV_KHR_physical_storage_buffer").or_since(Version::V1_5);
            self.need(Need::new(one_of, "a cast between a pointer and a vector"));
        }
    }
}
