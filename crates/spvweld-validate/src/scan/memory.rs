//! Pointer types and variables: what each storage class may hold.

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{Variable, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;
use spvweld_spec::spirv::StorageClass::{self, *};

use super::Scan;
use super::types::{Traits, pointer_traits};
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, OneOf};

impl<'a> Scan<'a> {
    pub(crate) fn pointer_type(&mut self, pointer: DeclaredType<'a>) -> Traits {
        let Some(class) = pointer.storage_class() else { return Traits::FIXED_POINTER };
        let is_foreign = matches!(
            class,
            CrossWorkgroup
                | Generic
                | AtomicCounter
                | CodeSectionINTEL
                | DeviceOnlyALTERA
                | HostOnlyALTERA
        );
        let message = "Vulkan has no memory of this pointer's storage class";
        self.forbid(is_foreign, When::VULKAN, codes::TYPE, message);
        let pointee = self.traits.get(pointer.pointee().id);
        // The whole-module rules check the layout of a block.
        let lacks_layout = class == PhysicalStorageBuffer
            && pointee.has(Traits::LACKS_LAYOUT)
            && !pointee.has(Traits::ANY_BLOCK);
        let message =
            "in `PhysicalStorageBuffer`, every struct needs offsets, and every array a stride";
        self.forbid_in_shaders(lacks_layout, codes::LAYOUT, message);
        // Only the variable shows whether a pointer into `Uniform` is into a storage buffer.
        self.narrow_storage(if class == Uniform { StorageBuffer } else { class }, pointee);
        pointer_traits(Some(class))
    }

    pub(crate) fn variable(&mut self) {
        let pointer = self.result_type();
        let Some(class) = pointer.storage_class() else { return };
        let pointee = self.traits.get(pointer.pointee().id);
        self.narrow_storage(class, pointee);
        self.narrow_variable(class, pointee);
        self.variable_contents(class, pointer.pointee(), pointee);
        self.initializer(class, pointer);
        let rules = [
            (
                self.at.view::<Variable>().storage_class() != class,
                "a variable must have the storage class of its type",
            ),
            (
                self.is_in_function != (class == Function),
                "the storage class `Function` is for the variables in functions, and only for those",
            ),
            (
                matches!(class, Generic | PhysicalStorageBuffer),
                "no variable can be in this storage class",
            ),
            (
                pointee.has(Traits::SUB_BYTE_FLOAT) && !matches!(class, Function | Private),
                "a float of 4 or 6 bits can only be in `Function` or `Private` memory",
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

    fn variable_contents(&mut self, class: StorageClass, of: DeclaredType<'a>, traits: Traits) {
        let is_builtin =
            self.traits.get(self.at.view::<Variable>().result_id()).or(traits).has(Traits::BUILTIN);
        let is_interface = matches!(class, Input | Output);
        let is_buffer =
            matches!(class, Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR);
        let is_descriptor = matches!(class, Uniform | StorageBuffer | UniformConstant);
        let element = if of.is_array() && is_descriptor { of.element() } else { of };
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
                traits.has(Traits::BOOL)
                    && (is_buffer
                        || matches!(class, Image | AtomicCounter)
                        || is_interface && !is_builtin),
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
                is_interface
                    && traits
                        .has(Traits::EXOTIC_FLOAT.or(Traits::PHYSICAL_POINTER).or(Traits::OPAQUE)),
                When::VULKAN,
                "in Vulkan, an input or output cannot hold `bf16`, floats of 8 bits or fewer, pointers or images",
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
                let one_of = one_of!(WorkgroupMemoryExplicitLayoutKHR);
                let need = Need::new(one_of, "a block in `Workgroup` memory");
                self.need(need.when(When::VULKAN));
                self.need(need.unenforced());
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

    fn initializer(&mut self, class: StorageClass, pointer: DeclaredType<'a>) {
        let Some(id) = self.at.view::<Variable>().initializer() else { return };
        let value = self.types.definition(id);
        let is_global = Variable::of(value).is_some_and(|it| it.storage_class() != Function);
        let is_allowed = matches!(class, Output | Private | Function)
            || class == Workgroup && value.is(Op::ConstantNull);
        let rules = [
            (
                !self.is_any_constant(id) && !is_global,
                When::ALWAYS,
                "an initializer must be a constant or a global variable",
            ),
            (
                value.result_type().unwrap_or(id) != pointer.pointee().id,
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
}
