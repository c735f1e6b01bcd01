//! The instructions that go through pointers, pass them on, or make new ones.

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyAccessChain, AnyAddressUse, Mask, View};
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::StorageClass::*;
use spvweld_spec::spirv::{MemoryAccess, Op};

use super::types::Traits;
use super::{Scan, ScannedWords};
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf};

const WHOLE_AND_LOGICAL: When = When::LOGICAL.and(When::WITHOUT_GAPS);

impl<'a> Scan<'a> {
    /// Notes that a pointer with these traits is chosen at run time.
    pub(crate) fn variable_pointers(&mut self, traits: Traits, phrase: &'static str) {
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
    pub(crate) fn notable_result(&mut self, op: Op, traits: Traits) {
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
                    self.buffer_choice();
                }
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

    /// Checks that the pointers that a phi or select chooses between point into one buffer. The buffer
    /// is recorded for each choice involved, so that a value that comes by a back edge is checked too.
    fn buffer_choice(&mut self) {
        let mut roots: Vec<_> = match view::Phi::of(self.at) {
            Some(phi) => {
                phi.values_and_parents().iter().map(|&[value, _]| self.root(value)).collect()
            }
            None => {
                let select: view::Select = self.at.view();
                vec![self.root(select.object_1()), self.root(select.object_2())]
            }
        };
        roots.push(self.at);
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

    pub(crate) fn call(&mut self) {
        for &id in self.at.view::<view::FunctionCall>().arguments() {
            let Some(class) = self.types.of_value(id).storage_class() else { continue };
            let argument = self.types.definition(id);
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
    pub(crate) fn load(&mut self) {
        let load: view::Load = self.at.view();
        if self.traits.get(load.result_type()).has(Traits::RUNTIME_ARRAY) {
            self.forbid(true, When::ALWAYS, codes::OPERAND, "a runtime array cannot be loaded");
        }
        self.access(load.pointer(), load.memory_access(), MemoryAccess::MAKE_POINTER_AVAILABLE);
    }

    #[inline]
    pub(crate) fn store(&mut self) {
        let store: view::Store = self.at.view();
        let pointer = self.types.of_value(store.pointer());
        match pointer.storage_class() {
            Some(UniformConstant | Input | PushConstant | ShaderRecordBufferKHR) => {
                self.forbid(
                    true,
                    When::ALWAYS,
                    codes::STORAGE_CLASS,
                    "this storage class is read-only",
                );
            }
            Some(Uniform) => {
                let variable = self.root(store.pointer());
                let traits = self.traits.get(self.types.of_result(variable).pointee().id);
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
        let is_opaque = self.traits.get(pointer.pointee().id).has(Traits::OPAQUE);
        self.forbid(
            is_opaque,
            When::VULKAN,
            codes::OPERAND,
            "in Vulkan, an image or sampler cannot be stored",
        );
        self.access(store.pointer(), store.memory_access(), MemoryAccess::MAKE_POINTER_VISIBLE);
    }

    /// The start of the access chains that lead to `id`, as far as `MAX_NESTING` steps go.
    fn root(&self, id: u32) -> Instruction<'a> {
        let mut pointer = self.types.definition(id);
        for _ in 0..spvweld_diagnostics::limits::MAX_NESTING {
            pointer = self.types.definition(match pointer.op() {
                Op::AccessChain | Op::InBoundsAccessChain => {
                    pointer.view::<AnyAccessChain>().base()
                }
                Op::CopyObject => pointer.view::<view::CopyObject>().operand(),
                _ => break,
            });
        }
        pointer
    }

    #[inline]
    fn access(&mut self, pointer: Id, mask: Mask<'_, MemoryAccess>, forbidden: MemoryAccess) {
        self.clip_or_cull(pointer);
        // In a fragment a global variable looks the same, but none is of the class `Function`.
        let is_undefined = self.types.definition(pointer).is(Op::Undef)
            && self.types.of_value(pointer).storage_class().is_some_and(|class| {
                class == Function
                    || class != PhysicalStorageBuffer && self.scanned != ScannedWords::Fragment
            });
        let message = "with logical addressing, {op} cannot take an undefined pointer";
        self.forbid(is_undefined, WHOLE_AND_LOGICAL, codes::OPERAND, message);
        if !mask.flags.is_empty() || self.traits.seen().has(Traits::PHYSICAL_POINTER) {
            self.access_mask(self.types.of_value(pointer), mask, forbidden);
        }
    }

    pub(crate) fn copy_memory(&mut self) {
        let copy: view::CopyMemory = self.at.view();
        let [target, source] = [copy.target(), copy.source()].map(|id| self.types.of_value(id));
        if copy.second_memory_access().is_present {
            self.need(Need::new(OneOf::since(Version::V1_4), "a copy with two memory operands"));
        } else {
            let is_physical = source.storage_class() == Some(PhysicalStorageBuffer);
            self.access_mask(
                if is_physical { source } else { target },
                copy.memory_access(),
                MemoryAccess::NONE,
            );
        }
        if target.is(Op::TypePointer) {
            self.narrow_copy(self.traits.get(target.pointee().id));
        }
    }

    pub(crate) fn access_mask(
        &mut self,
        pointer: DeclaredType<'a>,
        operands: Mask<'_, MemoryAccess>,
        forbidden: MemoryAccess,
    ) {
        let mask = operands.flags;
        let Some(class) = pointer.storage_class() else { return };
        let alignment = operands.parameter(MemoryAccess::ALIGNED);
        let sizes = [
            (Traits::SCALAR_OF_64_BITS.or(Traits::PHYSICAL_POINTER), 8),
            (Traits::SCALAR_OF_32_BITS, 4),
            (Traits::SCALAR_OF_16_BITS, 2),
        ];
        let widest =
            sizes.iter().find(|(traits, _)| self.traits.get(pointer.pointee().id).has(*traits));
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
    pub(crate) fn clip_or_cull(&mut self, pointer: Id) {
        let traits = self.traits.get(pointer);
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

    pub(crate) fn pointer_arithmetic(&mut self) {
        let base = self.types.of_value(self.at.view::<AnyAccessChain>().base());
        let (class, has_stride) =
            (base.storage_class(), self.traits.get(base.id).has(Traits::POINTER_STRIDE));
        let is_laid_out =
            matches!(class, Some(Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant));
        let message = "in a shader, {op} needs a base whose pointer type has an `ArrayStride`";
        self.forbid(is_laid_out && !has_stride, When::SHADER, codes::LAYOUT, message);
    }

    /// A conversion between these two types.
    pub(crate) fn address_conversion(
        &mut self,
        pointer: DeclaredType<'a>,
        number: DeclaredType<'a>,
    ) {
        let is_short = pointer.storage_class() == Some(PhysicalStorageBuffer)
            && number.scalar().width() != Some(64);
        let message = "in Vulkan, the integer of {op} must have 64 bits";
        self.forbid(is_short, When::VULKAN, codes::OPERAND, message);
    }

    /// An instruction that reads the address in its first operand.
    pub(crate) fn address_use(&mut self, op: Op) {
        let operand = self.types.of_value(self.at.view::<AnyAddressUse>().pointer());
        let (traits, result) = (self.traits.get(operand.id), self.result_type());
        if matches!(op, Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff) {
            return self.variable_pointers(traits, "comparing pointers");
        }
        let makes_pointer = self.traits.get(result.id).has(Traits::LOGICAL_POINTER);
        let message = "with logical addressing, {op} cannot take a pointer";
        self.forbid(
            traits.has(Traits::LOGICAL_POINTER) && !makes_pointer,
            When::LOGICAL,
            codes::OPERAND,
            message,
        );
        if op == Op::Bitcast {
            let has_boolean = traits.or(self.traits.get(result.id)).has(Traits::BOOL);
            self.forbid(
                has_boolean,
                When::ALWAYS,
                codes::OPERAND,
                "a boolean has no bits for {op}",
            );
        }
        let is_vector = result.is(Op::TypeVector) || operand.is(Op::TypeVector);
        let has_pointer = result.is(Op::TypePointer) || operand.is(Op::TypePointer);
        if op == Op::Bitcast && is_vector && has_pointer {
            let one_of = one_of!(; "SPV_KHR_physical_storage_buffer").or_since(Version::V1_5);
            self.need(Need::new(one_of, "a cast between a pointer and a vector"));
        }
    }
}
