//! The instructions that go through pointers, pass them on, or make new ones.

use spvweld_binary::Instruction;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::StorageClass::*;
use spvweld_spec::spirv::{MemoryAccess, Op};

use super::memory::storage_class;
use super::tokens::bits;
use super::types::Traits;
use super::{Scan, Scope};
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf};

const WHOLE_AND_LOGICAL: When = When::LOGICAL.and(When::WITHOUT_GAPS);

impl<'a> Scan<'a> {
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

    /// An instruction whose result is or holds a logical pointer, an image, a sampler or a cooperative
    /// matrix.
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
                self.variable_pointers(traits, "choosing a pointer at run time");
                if traits.has(Traits::BUFFER_POINTER) {
                    self.buffer_choice(op);
                }
            }
            // In a fragment a global variable looks the same, but none is of the class `Function`.
            Op::Undef
                if storage_class(self.result_type())
                    .is_some_and(|class| class == Function || self.scope != Scope::Fragment) =>
            {
                self.traits.add(self.at.word(2), Traits::UNDEFINED)
            }
            Op::FConvert
            | Op::SConvert
            | Op::UConvert
            | Op::ConvertFToS
            | Op::ConvertFToU
            | Op::ConvertSToF
            | Op::ConvertUToF => self.matrix_conversion(),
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

    /// A choice has the buffer of the choices that it is among, and so must one that a loop brings
    /// back to it later.
    fn buffer_choice(&mut self, op: Op) {
        let (first, step) = if op == Op::Phi { (3, 2) } else { (4, 1) };
        let roots = self.at.words_from(first).iter().step_by(step).map(|&id| self.root(id));
        let roots: Vec<_> = roots.chain([self.at]).collect();
        let mut buffers = roots.iter().filter_map(|&it| {
            let own = (it.is(Op::Variable) || self.is_symbol(it)).then_some(it.offset);
            own.or_else(|| self.chosen_buffers.get(&it.offset).copied())
        });
        let Some(buffer) = buffers.next() else { return };
        if buffers.any(|other| other != buffer) {
            let need = Need::new(one_of!(VariablePointers), "choosing between two buffers");
            return self.need(need.when(WHOLE_AND_LOGICAL));
        }
        let choices = roots.iter().filter(|it| matches!(it.op(), Op::Phi | Op::Select));
        self.chosen_buffers.extend(choices.map(|it| (it.offset, buffer)));
    }

    pub(super) fn call(&mut self) {
        for index in 4..self.at.words.len() {
            let Some(class) = storage_class(self.operand_type(index)) else { continue };
            let argument = self.definition(self.at.word(index));
            let is_whole = matches!(argument.op(), Op::Variable | Op::FunctionParameter)
                || class != Function && self.is_symbol(argument);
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
            let is_lost = class == Function && argument.is(Op::Undef);
            let when = if is_lost { WHOLE_AND_LOGICAL } else { When::LOGICAL };
            self.forbid(is_broken, when, codes::STORAGE_CLASS, message);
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

    /// The start of the access chains that lead to `id`, as far as `MAX_NESTING` steps go.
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
        let is_undefined = self.traits.get(self.at.word(pointer_index)).has(Traits::UNDEFINED);
        let message = "with logical addressing, {op} cannot take an undefined pointer";
        self.forbid(is_undefined, WHOLE_AND_LOGICAL, codes::OPERAND, message);
        if self.at.word(mask_index) != 0 || self.traits.seen().has(Traits::PHYSICAL_POINTER) {
            self.access_mask(self.operand_type(pointer_index), mask_index, forbidden);
        }
    }

    pub(super) fn copy_memory(&mut self) {
        let mask = self.at.word(3);
        let parameters = bits(mask).filter_map(|bit| Kind::MemoryAccess.parameters(bit));
        let first_operand_words = 1 + parameters.map(<[_]>::len).sum::<usize>();
        let (target, source) = (self.operand_type(1), self.operand_type(2));
        if self.at.words_from(3).len() > first_operand_words {
            self.need(Need::new(OneOf::since(Version::V1_4), "a copy with two memory operands"));
        } else {
            let is_physical = storage_class(source) == Some(PhysicalStorageBuffer);
            self.access_mask(if is_physical { source } else { target }, 3, MemoryAccess::NONE);
        }
        if target.is(Op::TypePointer) {
            self.narrow_copy(self.traits.get(target.word(3)));
        }
    }

    pub(super) fn access_mask(
        &mut self,
        pointer: Instruction<'a>,
        index: usize,
        forbidden: MemoryAccess,
    ) {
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
            .is_some_and(|id| self.traits.get(id).has(Traits::POINTER_STRIDE));
        let is_laid_out =
            matches!(class, Some(Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant));
        let message = "in a shader, {op} needs a base whose pointer type has an `ArrayStride`";
        self.forbid(is_laid_out && !has_stride, When::SHADER, codes::LAYOUT, message);
    }

    /// A conversion between these two types.
    pub(super) fn address_conversion(&mut self, pointer: Instruction<'a>, number: Instruction<'a>) {
        let is_short = storage_class(pointer) == Some(PhysicalStorageBuffer)
            && self.scalar(number).word(2) != 64;
        let message = "in Vulkan, the integer of {op} must have 64 bits";
        self.forbid(is_short, When::VULKAN, codes::OPERAND, message);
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
        if op == Op::Bitcast {
            let has_boolean = traits.or(self.traits.get(self.at.word(1))).has(Traits::BOOL);
            self.forbid(
                has_boolean,
                When::ALWAYS,
                codes::OPERAND,
                "a boolean has no bits for {op}",
            );
        }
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
