//! Pointer types and variables: what each storage class may hold.

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyVariable, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Version;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{Capability, Dim, Op};

use super::Scan;
use super::types::{Traits, pointer_traits};
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::{Need, OneOf};

const IN_CLASS: Rule = Rule::INSTRUCTION.code(codes::STORAGE_CLASS);

const fn vuid(id: &'static str) -> Rule {
    Rule::vuid(id).code(codes::STORAGE_CLASS)
}

impl<'a> Scan<'a> {
    pub(crate) fn pointer_type(&mut self, pointer: DeclaredType<'a>) -> Traits {
        let class = self.at.view::<view::AnyPointerType>().storage_class();
        let is_foreign = matches!(
            class,
            CrossWorkgroup
                | Generic
                | AtomicCounter
                | CodeSectionINTEL
                | DeviceOnlyALTERA
                | HostOnlyALTERA
        );
        let rule = Rule::vuid("StandaloneSpirv-None-04643").code(codes::TYPE);
        let place = self.at.offset;
        require!(
            self,
            !is_foreign,
            rule,
            place,
            "Vulkan has no memory of the storage class `{class:?}`"
        );
        let pointee = self.traits.get(pointer.pointee().id);
        // The whole-module rules check the layout of a block, and all layouts of a binary.
        let lacks_layout = class == PhysicalStorageBuffer
            && self.scanned != super::ScannedWords::Binary
            && pointee.has(Traits::LACKS_LAYOUT)
            && !pointee.has(Traits::ANY_BLOCK);
        let message =
            "in `PhysicalStorageBuffer`, every struct needs offsets, and every array a stride";
        self.forbid_in_shaders(lacks_layout, codes::LAYOUT, message);
        // Only the variable shows whether a pointer into `Uniform` is into a storage buffer.
        self.narrow_storage(if class == Uniform { StorageBuffer } else { class }, pointee);
        pointer_traits(Some(class))
    }

    pub(crate) fn untyped_pointer_type(&mut self) {
        let class = self.at.view::<view::TypeUntypedPointerKHR>().storage_class();
        let one_of = one_of!(VariablePointers, VariablePointersStorageBuffer);
        self.need(Need::new(one_of, "an untyped pointer").optional());
        let rule = Rule::vuid("StandaloneSpirv-OpTypeUntypedPointerKHR-11417").code(codes::TYPE);
        let rule = match class {
            StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant => return,
            Workgroup => {
                let one_of = one_of!(WorkgroupMemoryExplicitLayoutKHR);
                let phrase = "in Vulkan, an untyped pointer into `Workgroup`";
                return self.need(Need::new(one_of, phrase).when(When::VULKAN));
            }
            UniformConstant | Image => rule.only_if(|it| !it.has(Capability::DescriptorHeapEXT)),
            _ => rule,
        };
        let message = "in Vulkan, an untyped pointer is into memory with an explicit layout";
        require!(self, false, rule, self.at, "{message}, and not into `{class:?}`");
    }

    pub(crate) fn variable(&mut self) {
        let variable: AnyVariable = self.at.view();
        let class = variable.storage_class();
        let of_type = self.result_type().view::<view::AnyPointerType>().storage_class();
        let (fault, is_kept) = match class {
            _ if class != of_type => ("a variable must have the storage class of its type", false),
            Generic | PhysicalStorageBuffer => ("no variable can be in this storage class", false),
            _ => (
                "the storage class `Function` is for the variables in functions, and only for those",
                self.is_in_function == (class == Function),
            ),
        };
        if !require!(self, is_kept, IN_CLASS, self.at, "{fault}, but this one has `{class:?}`") {
            return;
        }
        let held = self.held_type(self.at);
        if held.id == 0 {
            return self.variable_without_type(class);
        }
        let traits = self.traits.get(held.id);
        self.narrow_storage(class, traits);
        self.narrow_variable(class, traits);
        self.initializer(class, held);
        self.variable_pointers(traits, "a variable that holds a pointer");
        self.variable_layout(class, traits);
        if !matches!(class, Function | Private) || traits.has(Traits::RUNTIME_ARRAY) {
            self.variable_contents(class, held, traits);
        }
    }

    fn variable_without_type(&mut self, class: StorageClass) {
        let is_heap =
            self.traits.get(self.at.view::<AnyVariable>().result_id()).has(Traits::BUILTIN);
        let rule = match class {
            Function | Private | Workgroup => Rule::document("SPV_KHR_untyped_pointers"),
            UniformConstant if is_heap => return,
            UniformConstant => Rule::vuid("StandaloneSpirv-OpUntypedVariableKHR-11347"),
            _ => Rule::vuid("StandaloneSpirv-OpUntypedVariableKHR-11167"),
        };
        require!(
            self,
            false,
            rule,
            self.at,
            "this untyped variable in `{class:?}` needs a Data Type"
        );
    }

    fn variable_contents(&mut self, class: StorageClass, of: DeclaredType<'a>, traits: Traits) {
        let own = self.traits.get(self.at.view::<AnyVariable>().result_id());
        let is_builtin = own.or(traits).has(Traits::BUILTIN);
        let (is_interface, is_local) =
            (matches!(class, Input | Output), matches!(class, Function | Private));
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
        let is_tile_image = view::TypeImage::of(*of.without_arrays())
            .is_some_and(|it| it.dim() == Dim::DimTileImageDataEXT);
        let has_bool = traits.has(Traits::BOOL);
        const NO_BOOL: &str =
            "a boolean has no size, so it cannot be in memory that the host or another stage sees";
        // Each rule has where else it holds, if it is Vulkan's.
        let rules = [
            (
                has_bool && (is_buffer || matches!(class, Image | AtomicCounter)),
                IN_CLASS,
                None,
                NO_BOOL,
            ),
            (
                has_bool && is_interface && !is_builtin,
                vuid("StandaloneSpirv-Input-07290"),
                Some(When::ALWAYS),
                NO_BOOL,
            ),
            (
                traits.has(Traits::SUB_BYTE_FLOAT) && !is_local,
                IN_CLASS,
                None,
                "a float of 4 or 6 bits can only be in `Function` or `Private` memory",
            ),
            (
                traits.has(Traits::COOPERATIVE_MATRIX) && !is_local,
                IN_CLASS,
                None,
                "a cooperative matrix can only be in `Function` or `Private` memory",
            ),
            (
                traits.has(Traits::LOGICAL_POINTER) && !is_local,
                Rule::section("2.16.1").code(codes::STORAGE_CLASS).when(When::STRICTLY_LOGICAL),
                None,
                "with logical addressing, only `Function` and `Private` variables can hold pointers",
            ),
            (
                class == TileImageEXT && !is_tile_image,
                vuid("StandaloneSpirv-None-08724"),
                Some(When::ALWAYS),
                "a `TileImageEXT` variable is an image of the dimension `TileImageDataEXT`",
            ),
            (
                class == UniformConstant && !is_resource && !own.has(Traits::BUILTIN),
                vuid("StandaloneSpirv-UniformConstant-04655"),
                None,
                "in Vulkan, a `UniformConstant` variable is an image, a sampler or an acceleration structure, or an array of one",
            ),
            (
                is_buffer && class != ShaderRecordBufferKHR && !element.is(Op::TypeStruct),
                vuid(match class {
                    PushConstant => "StandaloneSpirv-PushConstant-06808",
                    _ => "StandaloneSpirv-Uniform-06807",
                }),
                None,
                "in Vulkan, a buffer or push constant variable is a struct, or for a buffer an array of structs",
            ),
            (
                traits.has(Traits::RUNTIME_ARRAY)
                    && !is_descriptor
                    && !matches!(class, ShaderRecordBufferKHR | NodePayloadAMDX),
                vuid("StandaloneSpirv-OpTypeRuntimeArray-04680"),
                None,
                "in Vulkan, only buffers and descriptors can have a runtime array",
            ),
            (
                is_interface
                    && traits
                        .has(Traits::EXOTIC_FLOAT.or(Traits::PHYSICAL_POINTER).or(Traits::OPAQUE)),
                IN_CLASS.when(When::VULKAN),
                None,
                "in Vulkan, an input or output cannot hold `bf16`, floats of 8 bits or fewer, pointers or images",
            ),
        ];
        for (_, rule, elsewhere, message) in rules.into_iter().filter(|it| it.0) {
            let held = self.names.type_name(of.id);
            self.report_with_vuid(
                rule,
                elsewhere.unwrap_or(When::NEVER),
                self.at.offset,
                format_args!("{message}, but this `{class:?}` variable holds {held}"),
            );
        }
        if of.is(Op::TypeRuntimeArray) && is_descriptor {
            let need = Need::new(one_of!(RuntimeDescriptorArray), "a runtime array of descriptors");
            self.need(need.when(When::VULKAN));
            self.need(if is_resource || traits.has(Traits::ANY_BLOCK) {
                need.unenforced()
            } else {
                need.optional()
            });
        }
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

    fn initializer(&mut self, class: StorageClass, held: DeclaredType<'a>) {
        let Some(id) = self.at.view::<AnyVariable>().initializer() else { return };
        let value = self.types.definition(id);
        let is_global = AnyVariable::of(value).is_some_and(|it| it.storage_class() != Function);
        let is_constant = self.is_any_constant(id) || is_global;
        self.expect(is_constant, IN_CLASS, id, "a constant or a global variable");
        let name = self.names.type_name(held.id);
        let expected = format_args!("of the type that the variable holds ({name})");
        self.expect(value.result_type() == Some(held.id), IN_CLASS, id, expected);
        let (rule, which) = match class {
            Output | Private | Function => return,
            Workgroup if value.is(Op::ConstantNull) => return,
            Workgroup => (vuid("StandaloneSpirv-OpVariable-04734"), " other than `OpConstantNull`"),
            _ => (vuid("StandaloneSpirv-OpVariable-04651"), ""),
        };
        let is_universal = matches!(class, Input | TaskPayloadWorkgroupEXT);
        self.report_with_vuid(
            rule,
            if is_universal { When::ALWAYS } else { When::NEVER },
            self.at.offset,
            format_args!("a variable in `{class:?}` cannot have an initializer{which}"),
        );
    }
}
