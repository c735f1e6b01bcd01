//! What types need, and what each type contains, for the rules on the values that have it.

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyDecorate, Parameterized};
use spvweld_binary::{Id, IdMap};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{BuiltIn, Decoration, FPEncoding, Op, StorageClass};

use super::Scan;
use super::declarations::LIMIT;
use crate::Need;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::require;

/// What a type is or contains, not counting what its pointers point to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits(u32);

impl Traits {
    pub(crate) const NONE: Traits = Traits(0);
    pub(crate) const INT8: Traits = Traits(1);
    pub(crate) const INT16: Traits = Traits(1 << 1);
    pub(crate) const FLOAT16: Traits = Traits(1 << 2);
    pub(crate) const BFLOAT16: Traits = Traits(1 << 3);
    pub(crate) const FLOAT8: Traits = Traits(1 << 4);
    pub(crate) const BOOL: Traits = Traits(1 << 5);
    pub(crate) const OPAQUE: Traits = Traits(1 << 6);
    pub(crate) const RUNTIME_ARRAY: Traits = Traits(1 << 7);
    pub(crate) const COOPERATIVE_MATRIX: Traits = Traits(1 << 8);
    pub(crate) const BUFFER_POINTER: Traits = Traits(1 << 9);
    pub(crate) const WORKGROUP_POINTER: Traits = Traits(1 << 10);
    /// A pointer to a storage class that variable pointers cannot reach.
    pub(crate) const FIXED_POINTER: Traits = Traits(1 << 11);
    pub(crate) const PHYSICAL_POINTER: Traits = Traits(1 << 12);
    pub(crate) const BLOCK: Traits = Traits(1 << 13);
    pub(crate) const BUFFER_BLOCK: Traits = Traits(1 << 14);
    /// It has offsets or a stride.
    pub(crate) const LAID_OUT: Traits = Traits(1 << 15);
    /// These three are also set on variables.
    pub(crate) const BUILTIN: Traits = Traits(1 << 16);
    pub(crate) const CLIP_DISTANCE: Traits = Traits(1 << 17);
    pub(crate) const CULL_DISTANCE: Traits = Traits(1 << 18);
    pub(crate) const SCALAR_OF_16_BITS: Traits = Traits(1 << 19);
    pub(crate) const SCALAR_OF_32_BITS: Traits = Traits(1 << 20);
    pub(crate) const SCALAR_OF_64_BITS: Traits = Traits(1 << 21);
    /// Some struct in it has no offsets, or some array no stride.
    pub(crate) const LACKS_LAYOUT: Traits = Traits(1 << 22);
    /// These two are set only on values.
    pub(crate) const TRANSPOSED: Traits = Traits(1 << 24);
    pub(crate) const ROUNDED: Traits = Traits(1 << 23);
    /// Set only on a pointer type. Its stride is of the memory that it points to, and is no
    /// layout of what holds the pointer.
    pub(crate) const POINTER_STRIDE: Traits = Traits(1 << 25);
    pub(crate) const SUB_BYTE_FLOAT: Traits = Traits(1 << 26);
    /// An 8-bit float of `SPV_EXT_ocp_microscaling_types`.
    pub(crate) const MICROSCALING8: Traits = Traits(1 << 27);
    pub(crate) const FUNCTION: Traits = Traits(1 << 28);
    /// This is set only on values.
    pub(crate) const NON_UNIFORM: Traits = Traits(1 << 31);

    pub(crate) const NARROW: Traits = Traits::INT8.or(Traits::INT16).or(Traits::FLOAT16);
    pub(crate) const EXOTIC_FLOAT: Traits =
        Traits::BFLOAT16.or(Traits::FLOAT8).or(Traits::SUB_BYTE_FLOAT).or(Traits::MICROSCALING8);
    pub(crate) const ANY_BLOCK: Traits = Traits::BLOCK.or(Traits::BUFFER_BLOCK);
    pub(crate) const LOGICAL_POINTER: Traits =
        Traits::BUFFER_POINTER.or(Traits::WORKGROUP_POINTER).or(Traits::FIXED_POINTER);
    pub(crate) const OF_NOTE_IN_RESULTS: Traits = Traits::LOGICAL_POINTER
        .or(Traits::OPAQUE)
        .or(Traits::COOPERATIVE_MATRIX)
        .or(Traits::FUNCTION);

    pub(crate) const fn bits(self) -> u32 {
        self.0
    }

    pub(crate) const fn or(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    /// Whether it has any of `other`.
    pub(crate) const fn has(self, other: Traits) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TraitsTable {
    by_id: IdMap<Traits>,
    seen: Traits,
}

impl TraitsTable {
    pub(crate) fn reset(&mut self, bound: u32, word_count: usize) {
        self.by_id.reset(bound, word_count);
        self.seen = Traits::NONE;
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> Traits {
        self.by_id[id]
    }

    /// The traits of all types so far.
    pub(crate) fn seen(&self) -> Traits {
        self.seen
    }

    pub(crate) fn add(&mut self, id: Id, traits: Traits) {
        self.by_id[id] = self.by_id[id].or(traits);
        self.seen = self.seen.or(traits);
    }

    /// Takes the `ArrayStride` that `id` may have for that of a pointer type.
    fn mark_as_pointer(&mut self, id: Id) {
        let traits = &mut self.by_id[id];
        if traits.has(Traits::LAID_OUT) {
            *traits = Traits(traits.0 & !Traits::LAID_OUT.0).or(Traits::POINTER_STRIDE);
        }
    }
}

impl<'a> Scan<'a> {
    pub(crate) fn declaration(&mut self, op: Op) {
        let at = self.at;
        let id = match op {
            Op::Decorate | Op::DecorateId | Op::MemberDecorate | Op::MemberDecorateIdEXT => {
                at.view::<AnyDecorate>().target()
            }
            Op::TypeForwardPointer => at.view::<view::TypeForwardPointer>().pointer_type(),
            _ => at.result_id().unwrap_or(0),
        };
        let declared = self.types.get(id);
        if matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer) {
            self.traits.to_mut().mark_as_pointer(id);
        }
        let traits = match op {
            Op::ExtInstImport => return self.import(),
            Op::Decorate | Op::DecorateId => {
                self.decoration(at.view());
                decoration_traits(at.view::<AnyDecorate>().decoration())
            }
            Op::MemberDecorate | Op::MemberDecorateIdEXT => {
                decoration_traits(at.view::<AnyDecorate>().decoration())
            }
            Op::GroupDecorate => {
                let group: view::GroupDecorate = at.view();
                let traits = self.traits.get(group.decoration_group());
                return group.targets().iter().for_each(|&id| self.traits.to_mut().add(id, traits));
            }
            Op::TypeBool => Traits::BOOL,
            Op::TypeInt => self.integer_type(),
            Op::TypeFloat => self.float_type(),
            Op::TypeVector => self.vector_type(declared),
            Op::TypeMatrix => self.traits.get(declared.element().id),
            Op::TypeArray | Op::TypeRuntimeArray => self.array_type(declared),
            Op::TypeStruct => self.struct_type(declared),
            Op::TypePointer | Op::TypeUntypedPointerKHR => self.pointer_type(declared),
            Op::TypeForwardPointer => return self.forward_pointer(),
            Op::TypeImage | Op::TypeSampledImage => Traits::OPAQUE,
            Op::TypeSampler | Op::TypeAccelerationStructureKHR => Traits::OPAQUE,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                self.cooperative_matrix_type(declared)
            }
            Op::TypeTensorARM | Op::TypeVectorIdEXT => self.traits.get(declared.element().id),
            Op::TypeFunction => {
                let most = self.limits().function_args();
                let count = at.view::<view::TypeFunction>().parameter_types().len();
                require!(
                    self,
                    count <= most,
                    LIMIT,
                    at.offset,
                    "a function may have at most {most} parameters, but this has {count}"
                );
                Traits::FUNCTION
            }
            _ => return,
        };
        self.traits.to_mut().add(id, traits);
    }

    fn integer_type(&mut self) -> Traits {
        let integer: view::TypeInt = self.at.view();
        let message = "a kernel has no signed integer types";
        self.forbid(
            integer.signedness() != 0 && integer.width() == 32,
            When::KERNEL,
            codes::TYPE,
            message,
        );
        let (one_of, phrase, traits) = match integer.width() {
            0 => {
                self.forbid(true, When::ALWAYS, codes::TYPE, "an integer has at least one bit");
                return Traits::NONE;
            }
            32 => return Traits::SCALAR_OF_32_BITS,
            64 => (one_of!(Int64), "the type `i64`", Traits::SCALAR_OF_64_BITS),
            16 => (
                one_of!(
                    Int16,
                    StorageBuffer16BitAccess,
                    StoragePushConstant16,
                    StorageInputOutput16,
                    WorkgroupMemoryExplicitLayout16BitAccessKHR
                ),
                "the type `i16`",
                Traits::INT16.or(Traits::SCALAR_OF_16_BITS),
            ),
            8 => (
                one_of!(
                    Int8,
                    StorageBuffer8BitAccess,
                    StoragePushConstant8,
                    WorkgroupMemoryExplicitLayout8BitAccessKHR
                ),
                "the type `i8`",
                Traits::INT8,
            ),
            4 => (
                one_of!(Int4TypeINTEL, ArbitraryPrecisionIntegersALTERA),
                "the type `i4`",
                Traits::NONE,
            ),
            _ => (
                one_of!(ArbitraryPrecisionIntegersALTERA),
                "an integer of this width",
                Traits::NONE,
            ),
        };
        self.need(Need::new(one_of, phrase));
        traits
    }

    fn float_type(&mut self) -> Traits {
        use FPEncoding::*;
        let float: view::TypeFloat = self.at.view();
        match (float.width(), float.floating_point_encoding()) {
            (32, None) => Traits::SCALAR_OF_32_BITS,
            (64, None) => {
                self.need(Need::new(one_of!(Float64), "the type `f64`"));
                Traits::SCALAR_OF_64_BITS
            }
            (16, None) => {
                let one_of = one_of!(
                    Float16Buffer, Float16, StorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16,
                    WorkgroupMemoryExplicitLayout16BitAccessKHR;
                    "SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"
                );
                self.need(Need::new(one_of, "the type `f16`"));
                Traits::FLOAT16.or(Traits::SCALAR_OF_16_BITS)
            }
            (16, Some(BFloat16KHR)) => Traits::BFLOAT16.or(Traits::SCALAR_OF_16_BITS),
            (8, Some(Float8E4M3EXT | Float8E5M2EXT)) => Traits::FLOAT8,
            (8, Some(Float8UnsignedE8M0EXT | MXInt8EXT)) => Traits::MICROSCALING8,
            (6, Some(Float6E2M3EXT | Float6E3M2EXT)) | (4, Some(Float4E2M1EXT)) => {
                Traits::SUB_BYTE_FLOAT
            }
            _ => {
                self.forbid(
                    true,
                    When::ALWAYS,
                    codes::TYPE,
                    "SPIR-V has no float of this width and encoding",
                );
                self.mark_malformed();
                Traits::NONE
            }
        }
    }

    fn vector_type(&mut self, declared: DeclaredType<'a>) -> Traits {
        match self.at.view::<view::TypeVector>().component_count() {
            2..=4 => {}
            8 | 16 => self.need(Need::new(
                one_of!(Vector16, LongVectorEXT, VectorAnyINTEL),
                "a vector of 8 or 16 components",
            )),
            _ => self
                .need(Need::new(one_of!(LongVectorEXT, VectorAnyINTEL), "a vector of this length")),
        }
        self.traits.get(declared.element().id)
    }

    fn array_type(&mut self, declared: DeclaredType<'a>) -> Traits {
        let element = declared.element();
        let traits = self.traits.get(declared.element().id);
        let message = "in Vulkan, the element of an array cannot be a runtime array";
        self.forbid(element.is(Op::TypeRuntimeArray), When::VULKAN, codes::TYPE, message);
        let has_stride = self.traits.get(declared.id).has(Traits::LAID_OUT);
        let is_of_blocks = element.is(Op::TypeStruct) && traits.has(Traits::ANY_BLOCK);
        self.forbid(
            has_stride && is_of_blocks,
            When::SHADER,
            codes::TYPE,
            "an array of blocks must not have a stride",
        );
        let traits = if has_stride { traits } else { traits.or(Traits::LACKS_LAYOUT) };
        if self.at.is(Op::TypeArray) { traits } else { traits.or(Traits::RUNTIME_ARRAY) }
    }

    fn struct_type(&mut self, declared: DeclaredType<'a>) -> Traits {
        let (own, members) = (self.traits.get(declared.id), declared.member_types());
        let traits = members.iter().fold(Traits::NONE, |all, &id| all.or(self.traits.get(id)));
        let is_runtime_array = |id: &Id| self.types.definition(*id).is(Op::TypeRuntimeArray);
        let runtime_array = members.iter().position(is_runtime_array);
        // `SPV_INTEL_long_composites` exists for structs that are past the universal limit.
        let (count, most) = (members.len(), self.limits().struct_members());
        require!(
            self,
            count <= most || self.is_continued(self.at),
            LIMIT.code(codes::TYPE),
            self.at.offset,
            "a struct may have at most {most} members, but this has {count}"
        );
        let rules = [
            (
                own.has(Traits::ANY_BLOCK) && traits.has(Traits::ANY_BLOCK),
                When::ALWAYS,
                "a block must not contain another block",
            ),
            (
                runtime_array.is_some_and(|it| it + 1 < members.len()),
                When::VULKAN,
                "in Vulkan, a runtime array must be the last member of its struct",
            ),
            (
                runtime_array.is_some()
                    && !own.has(Traits::ANY_BLOCK)
                    && self.scanned != super::ScannedWords::Fragment,
                When::VULKAN,
                "in Vulkan, a struct with a runtime array must be a `Block`",
            ),
        ];
        for (is_broken, when, message) in rules {
            self.forbid(is_broken, when, codes::TYPE, message);
        }
        if traits.has(Traits::OPAQUE) {
            let need = Need::new(
                one_of!(BindlessTextureNV, DescriptorHeapEXT),
                "an image or sampler in a struct",
            );
            self.need(need.when(When::VULKAN.and(When::LEGALIZED)));
        }
        if own.has(Traits::LAID_OUT) || members.is_empty() {
            traits
        } else {
            traits.or(Traits::LACKS_LAYOUT)
        }
    }

    fn forward_pointer(&mut self) {
        let pointer: view::TypeForwardPointer = self.at.view();
        let class = Some(pointer.storage_class());
        let is_physical = class == Some(StorageClass::PhysicalStorageBuffer);
        let message =
            "in Vulkan, a struct can point to itself only through `PhysicalStorageBuffer`";
        self.forbid(!is_physical, When::VULKAN, codes::TYPE, message);
        self.traits.to_mut().add(pointer.pointer_type(), pointer_traits(class));
    }

    fn cooperative_matrix_type(&mut self, declared: DeclaredType<'a>) -> Traits {
        let traits = self.traits.get(declared.element().id);
        if traits.has(Traits::BFLOAT16) {
            self.need(Need::new(
                one_of!(BFloat16CooperativeMatrixKHR),
                "a cooperative matrix of `bf16`",
            ));
        }
        if traits.has(Traits::FLOAT8) {
            self.need(Need::new(
                one_of!(Float8CooperativeMatrixEXT),
                "a cooperative matrix of 8-bit floats",
            ));
        }
        traits.or(Traits::COOPERATIVE_MATRIX)
    }
}

pub(crate) fn pointer_traits(class: Option<StorageClass>) -> Traits {
    match class {
        Some(StorageClass::StorageBuffer) => Traits::BUFFER_POINTER,
        Some(StorageClass::Workgroup) => Traits::WORKGROUP_POINTER,
        Some(StorageClass::PhysicalStorageBuffer) => Traits::PHYSICAL_POINTER,
        _ => Traits::FIXED_POINTER,
    }
}

fn decoration_traits(decoration: Parameterized<'_, Decoration>) -> Traits {
    match decoration.kind {
        Decoration::Block => Traits::BLOCK,
        Decoration::BufferBlock => Traits::BUFFER_BLOCK,
        Decoration::Offset
        | Decoration::OffsetIdEXT
        | Decoration::ArrayStride
        | Decoration::ArrayStrideIdEXT
        | Decoration::MatrixStride
        | Decoration::RowMajor
        | Decoration::ColMajor => Traits::LAID_OUT,
        Decoration::CooperativeMatrixTransposeEXT => Traits::TRANSPOSED,
        Decoration::NonUniform => Traits::NON_UNIFORM,
        Decoration::FPRoundingMode => Traits::ROUNDED,
        Decoration::BuiltIn => Traits::BUILTIN.or(match decoration.parameter().map(BuiltIn::of) {
            Some(BuiltIn::ClipDistance) => Traits::CLIP_DISTANCE,
            Some(BuiltIn::CullDistance) => Traits::CULL_DISTANCE,
            _ => Traits::NONE,
        }),
        _ => Traits::NONE,
    }
}
