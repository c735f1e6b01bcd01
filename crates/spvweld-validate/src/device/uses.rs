//! The features that a module calls for by what it does, and not by a capability alone. Numbers are
//! those of the rules `VUID-RuntimeSpirv-…` of the Vulkan specification.

use std::fmt::Display;

use rustc_hash::FxHashSet;
use spvweld_binary::facts::{
    DeclaredType, DeclaredVariable, DecorationSummary, DescriptorType, Types, first_overnested_type,
};
use spvweld_binary::view::{
    self, AnyAccessChain, AnyAtomic, AnyBitOperation, AnyExecutionMode, AnyImageAccess,
    AnyPointerType, View,
};
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_spec::grammar::{Class, Properties};
use spvweld_spec::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, ImageOperands, Op, Scope,
    StorageClass,
};
use spvweld_spec::{Extension, Features, Target, Triple};

use crate::module::layout_faults;
use crate::{CallGraph, Stages, TripleMember, declaration_offset};

/// Extensions of SPIR-V whose Vulkan extension has a feature that the registry's tables leave out.
const FEATURES_OF_EXTENSIONS: &[(Extension, &str)] = &[
    (
        Extension::of("SPV_AMD_shader_early_and_late_fragment_tests"),
        "shaderEarlyAndLateFragmentTests",
    ),
    (Extension::of("SPV_EXT_opacity_micromap"), "micromap"),
    (Extension::of("SPV_EXT_shader_invocation_reorder"), "rayTracingInvocationReorder"),
    (Extension::of("SPV_KHR_maximal_reconvergence"), "shaderMaximalReconvergence"),
    (Extension::of("SPV_KHR_relaxed_extended_instruction"), "shaderRelaxedExtendedInstruction"),
    (Extension::of("SPV_KHR_subgroup_uniform_control_flow"), "shaderSubgroupUniformControlFlow"),
    (Extension::of("SPV_KHR_terminate_invocation"), "shaderTerminateInvocation"),
    (Extension::of("SPV_NV_shader_invocation_reorder"), "rayTracingInvocationReorder"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    /// A feature or a property, by its name.
    Member(String),
    Extension(&'static str),
}

pub(super) struct Use {
    pub(super) wanted: Wanted,
    pub(super) reason: String,
    pub(super) offset: u32,
}

/// The first use that calls for each thing.
pub(super) fn find(graph: &CallGraph<'_>, triple: &Triple, target: &Target) -> Vec<Use> {
    let object = graph.object();
    let decorated = DecorationSummary::new(object);
    let mut finder = Finder { object, types: object.types(), triple, decorated, uses: Vec::new() };
    finder.declarations();
    finder.modes();
    let mut seen = FxHashSet::default();
    for (index, function) in object.functions().iter().enumerate() {
        let stages = graph.stages_of(index);
        let mentioned = object.mentions(function).iter().filter(|&&id| seen.insert((id, stages)));
        for variable in mentioned.filter_map(|&id| DeclaredVariable::of(object, id)) {
            finder.used_variable(&variable, stages);
        }
        object.body(function).for_each(|instruction| finder.instruction(instruction));
    }
    // The rules of layout recurse into types.
    if first_overnested_type(object).is_none() {
        finder.layouts(target);
    }
    finder.uses
}

struct Finder<'a> {
    object: &'a Object,
    types: Types<'a>,
    triple: &'a Triple,
    decorated: DecorationSummary,
    uses: Vec<Use>,
}

impl<'a> Finder<'a> {
    fn want(&mut self, wanted: Wanted, reason: impl Display, offset: u32) {
        if self.uses.iter().all(|it| it.wanted != wanted) {
            self.uses.push(Use { wanted, reason: reason.to_string(), offset });
        }
    }

    fn feature(&mut self, name: impl Into<String>, reason: impl Display, offset: u32) {
        self.want(Wanted::Member(name.into()), reason, offset);
    }

    fn declarations(&mut self) {
        let object = self.object;
        for &(extension, feature) in FEATURES_OF_EXTENSIONS {
            let member = TripleMember::Extension(extension);
            if member.is_in(self.triple) {
                self.feature(feature, member, declaration_offset(object, member));
            }
        }
        for entry in object.entry_points() {
            let (feature, stage) = match ExecutionModel::of(entry.model) {
                ExecutionModel::TaskEXT | ExecutionModel::TaskNV => ("taskShader", "task"),
                ExecutionModel::MeshEXT | ExecutionModel::MeshNV => ("meshShader", "mesh"),
                _ => continue,
            };
            self.feature(feature, format_args!("a {stage} shader"), entry.offset);
        }
        let has = |capability| self.triple.capabilities.contains(capability);
        let has_khr_rays = has(Capability::RayTracingKHR) || has(Capability::RayQueryKHR);
        for it in object.section(Section::Globals) {
            if it.is(Op::TypeAccelerationStructureKHR) && has_khr_rays {
                self.feature("accelerationStructure", "an acceleration structure", it.offset);
            } else if let Some(matrix) = view::TypeCooperativeMatrixKHR::of(it)
                && self.scope(matrix.scope()) == Some(Scope::Workgroup)
            {
                let reason = "a cooperative matrix of `Workgroup` scope";
                self.feature("cooperativeMatrixWorkgroupScope", reason, it.offset);
            }
        }
        for variable in DeclaredVariable::globals(object) {
            // 06372
            if variable.is(StorageClass::Workgroup) && variable.initializer.is_some() {
                let reason = "a `Workgroup` variable with an initializer";
                self.feature("shaderZeroInitializeWorkgroupMemory", reason, variable.offset);
            }
        }
    }

    /// 06293 to 06307, and 06434.
    fn modes(&mut self) {
        use ExecutionMode::*;
        for it in self.object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of) {
            let (mode, width) = (it.mode().kind, it.mode().parameter());
            let name = match (mode, width) {
                (LocalSizeId, _) => "maintenance4".to_owned(),
                (
                    DenormPreserve
                    | DenormFlushToZero
                    | SignedZeroInfNanPreserve
                    | RoundingModeRTE
                    | RoundingModeRTZ,
                    Some(width @ (16 | 32 | 64)),
                ) => format!("shader{mode:?}Float{width}"),
                _ => continue,
            };
            self.feature(name, format_args!("the execution mode `{mode:?}`"), it.offset);
        }
    }

    /// A variable that is used by a function that entry points of these `stages` reach.
    fn used_variable(&mut self, variable: &DeclaredVariable<'a>, stages: Stages) {
        // 06340 and 06341
        let before_rasterization = Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY);
        for (among, feature, which) in [
            (Stages::FRAGMENT, "fragmentStoresAndAtomics", "a fragment"),
            (
                before_rasterization,
                "vertexPipelineStoresAndAtomics",
                "a vertex, tessellation or geometry",
            ),
        ] {
            if stages.meets(among) && self.is_writable_storage(variable) {
                let reason = format_args!("storage without `NonWritable` in {which} shader");
                self.feature(feature, reason, variable.offset);
            }
        }
        for (builtin, _) in self.decorated.builtins_of(variable).to_vec() {
            let features: &[&str] = match (builtin, stages.meets(Stages::MESH_EXT)) {
                (BuiltIn::PrimitiveShadingRateKHR, false) => &["primitiveFragmentShadingRate"],
                (BuiltIn::PrimitiveShadingRateKHR, true) => {
                    &["primitiveFragmentShadingRate", "primitiveFragmentShadingRateMeshShader"]
                }
                (BuiltIn::ViewIndex, true) => &["multiviewMeshShader"],
                (BuiltIn::ViewIndex, _) if stages.meets(Stages::GEOMETRY) => {
                    &["multiviewGeometryShader"]
                }
                (BuiltIn::ViewIndex, _) if stages.meets(Stages::TESSELLATION) => {
                    &["multiviewTessellationShader"]
                }
                _ => &[],
            };
            for feature in features {
                self.feature(*feature, format_args!("the builtin `{builtin:?}`"), variable.offset);
            }
        }
    }

    /// Compilers mark a read-only buffer on each of its members, or on the variable.
    fn is_writable_storage(&self, variable: &DeclaredVariable<'a>) -> bool {
        let object = self.object;
        let has_only_read_only_members = |block: DeclaredType<'_>| {
            let marks = object.decorations(block.id).filter(|it| it.is(Decoration::NonWritable));
            let marked: FxHashSet<u32> = marks.filter_map(|it| it.member).collect();
            block.is(Op::TypeStruct) && marked.len() >= block.member_types().len()
        };
        DescriptorType::of(object, variable).is_some_and(DescriptorType::is_storage)
            && !object.is_decorated(variable.id, Decoration::NonWritable)
            && !variable.pointee.is_some_and(|it| has_only_read_only_members(it.without_arrays()))
    }

    fn instruction(&mut self, it: Instruction<'a>) {
        let types = self.types;
        let feature = if let Some(atomic) = AnyAtomic::of(it) {
            return self.atomic(atomic);
        } else if let Some(chain) = AnyAccessChain::of(it) {
            return self.descriptor_index(chain);
        } else if matches!(it.class(), Some(Class::NonUniform | Class::Group)) {
            return self.group_operation(it);
        } else if let Some(bits) = AnyBitOperation::of(it) {
            // 10824
            let width = types.of_value(bits.base()).scalar().width();
            width
                .filter(|it| *it != 32)
                .map(|_| ("maintenance9", " on other integers than of 32 bits"))
        } else if let Some(access) = AnyImageAccess::of(it) {
            // 10213
            let has_offset = access.image_operands().has(ImageOperands::OFFSET);
            (has_offset && !it.name().ends_with("Gather"))
                .then_some(("maintenance8", " with `Offset`"))
        } else if let Some(clock) = view::ReadClockKHR::of(it) {
            // 06267 and 06268
            Some(match self.scope(clock.scope()) {
                Some(Scope::Device) => ("shaderDeviceClock", " of the device"),
                _ => ("shaderSubgroupClock", " of the subgroup"),
            })
        } else if it.is(Op::FmaKHR) {
            match types.of_result(it).scalar().width() {
                Some(16) => Some(("shaderFmaFloat16", "")),
                Some(64) => Some(("shaderFmaFloat64", "")),
                _ => Some(("shaderFmaFloat32", "")),
            }
        } else {
            it.is(Op::TerminateInvocation).then_some(("shaderTerminateInvocation", ""))
        };
        if let Some((feature, detail)) = feature {
            self.feature(feature, format_args!("`Op{}`{detail}", it.name()), it.offset);
        }
    }

    /// 06278 to 06288, and 06335 to 06339.
    fn atomic(&mut self, it: AnyAtomic<'a>) {
        let value = it.value().map(|value| self.types.of_value(value));
        let of = value.unwrap_or_else(|| self.types.of_result(*it));
        let pointer = AnyPointerType::of(*self.types.of_value(it.pointer()));
        let memory = match pointer.map(AnyPointerType::storage_class) {
            Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => "Shared",
            Some(StorageClass::Image) => "Image",
            _ => "Buffer",
        };
        let operation = match it.op() {
            Op::AtomicFAddEXT => "AtomicAdd",
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
            _ => "Atomics",
        };
        let feature = match (of.op(), of.width(), memory) {
            (Op::TypeInt, Some(64), _) => format!("shader{memory}Int64Atomics"),
            (Op::TypeFloat, Some(width @ 32), _)
            | (Op::TypeFloat, Some(width @ (16 | 64)), "Shared" | "Buffer") => {
                format!("shader{memory}Float{width}{operation}")
            }
            _ => return,
        };
        let reason = format_args!("`Op{}` on {} bits", it.name(), of.width().unwrap_or(0));
        self.feature(feature, reason, it.offset);
    }

    /// Compilers seldom declare the capabilities for this, but the features are needed all the same.
    fn descriptor_index(&mut self, chain: AnyAccessChain<'a>) {
        use DescriptorType::*;
        let is_dynamic = chain.indexes().first().is_some_and(|&it| !self.is_constant(it));
        let array = is_dynamic.then(|| DeclaredVariable::of(self.object, chain.base())).flatten();
        let array = array.filter(|it| it.pointee.is_some_and(DeclaredType::is_array));
        let descriptors = match array.and_then(|it| DescriptorType::of(self.object, &it)) {
            Some(Sampler | CombinedImageSampler) => SampledImage,
            Some(AccelerationStructure | Tensor) | None => return,
            Some(other) => other,
        };
        let reason = "an index into an array of descriptors that is not constant";
        self.feature(format!("shader{descriptors:?}ArrayDynamicIndexing"), reason, chain.offset);
    }

    /// 06275 to 06277.
    fn group_operation(&mut self, it: Instruction<'a>) {
        let (types, name) = (self.types, it.name());
        if !name.starts_with("GroupNonUniform") {
            return;
        }
        let is_extended = |of: DeclaredType<'_>| match of.scalar().width() {
            Some(64) => of.scalar().is(Op::TypeInt),
            width => matches!(width, Some(8 | 16)),
        };
        let compared = view::GroupNonUniformAllEqual::of(it).map(|it| types.of_value(it.value()));
        if is_extended(compared.unwrap_or(types.of_result(it))) {
            let reason = format_args!("`Op{name}` on a type of 8, 16 or 64 bits");
            self.feature("shaderSubgroupExtendedTypes", reason, it.offset);
        }
        let source = view::GroupNonUniformBroadcast::of(it).map(|it| it.invocation_id());
        let source = source.or(view::GroupNonUniformQuadBroadcast::of(it).map(|it| it.index()));
        if source.is_some_and(|it| !self.is_constant(it)) {
            let reason = format_args!("`Op{name}` from an invocation that is not constant");
            self.feature("subgroupBroadcastDynamicId", reason, it.offset);
        }
        if view::GroupNonUniformRotateKHR::of(it).is_some_and(|it| it.cluster_size().is_some()) {
            let reason = format_args!("`Op{name}` with a cluster size");
            self.feature("shaderSubgroupRotateClustered", reason, it.offset);
        }
    }

    /// Finds the weakest of the relaxed layouts under which the blocks have no more faults than under
    /// all of them.
    fn layouts(&mut self, target: &Target) {
        let (object, triple) = (self.object, self.triple);
        let faults =
            |features| layout_faults(object, triple, &Target { features, ..target.clone() });
        let is_relaxed = target.api != spvweld_spec::Api::Vulkan { minor: 0 };
        let mut features = Features { relaxed_block_layout: is_relaxed, ..Features::default() };
        if faults(features).is_empty() {
            return;
        }
        let member = |name: &str| Wanted::Member(name.to_owned());
        type Switch = fn(&mut Features) -> &mut bool;
        let strongest_first: [(Switch, Wanted); 4] = [
            (
                |it| &mut it.workgroup_scalar_block_layout,
                member("workgroupMemoryExplicitLayoutScalarBlockLayout"),
            ),
            (|it| &mut it.scalar_block_layout, member("scalarBlockLayout")),
            (|it| &mut it.uniform_buffer_standard_layout, member("uniformBufferStandardLayout")),
            (|it| &mut it.relaxed_block_layout, Wanted::Extension("VK_KHR_relaxed_block_layout")),
        ];
        strongest_first.iter().for_each(|(switch, _)| *switch(&mut features) = true);
        let unmendable = FxHashSet::from_iter(faults(features));
        for (switch, wanted) in strongest_first {
            *switch(&mut features) = false;
            if let Some(offset) = faults(features).into_iter().find(|it| !unmendable.contains(it)) {
                *switch(&mut features) = true;
                self.want(wanted, "the offsets and strides of a block", offset);
            }
        }
    }

    fn scope(&self, id: Id) -> Option<Scope> {
        self.types.default_integer(id).and_then(Scope::from_u32)
    }

    fn is_constant(&self, id: Id) -> bool {
        self.types.definition(id).op().has(Properties::DECLARES_CONSTANT)
    }
}
