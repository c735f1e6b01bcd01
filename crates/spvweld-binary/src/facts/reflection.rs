//! What a host has to know of an entry point to make a pipeline of it.

use rustc_hash::FxHashMap;
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::{Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::graph::Reach;
use super::{
    DeclaredType, DeclaredVariable, DecorationSummary, DescriptorType, Spacing, TypeSizes,
    first_overnested_type,
};
use crate::view::{self, AnyCompositeConstant, AnyExecutionMode, AnyExtInst, View};
use crate::{EntryPoint, Id, Object, Section};

/// What an entry point uses statically, in Vulkan's sense: through its calls, or in its interface.
/// Every number is as it is before specialization.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reflection {
    /// By set and binding. Several variables may share a binding.
    pub bindings: Vec<ReflectedBinding>,
    pub push_constants: Option<PushConstantRange>,
    /// Each `SpecId` with its constant, by rising `SpecId`.
    pub specialization_constants: Vec<(u32, Id)>,
    pub workgroup_size: Option<[WorkgroupAxis; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReflectedBinding {
    pub set: u32,
    pub binding: u32,
    pub variable: Id,
    pub descriptor_type: DescriptorType,
    /// `None` for a runtime array, and for a length that is undefined.
    pub count: Option<u32>,
}

/// From the first member of the block to the end of the last, in multiples of 4 bytes as
/// `VkPushConstantRange` takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushConstantRange {
    pub offset: u32,
    /// `None` if it depends on a length that is undefined.
    pub size: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkgroupAxis {
    /// `None` if it is undefined.
    pub size: Option<u32>,
    pub spec_id: Option<u32>,
}

/// Reflects the entry points of one module.
pub struct Reflector<'a> {
    object: &'a Object,
    evaluated: &'a Object,
    /// The id of each node of `reach`: the globals, and then the functions.
    ids: Vec<Id>,
    nodes: FxHashMap<Id, u32>,
    reach: Reach,
    modes: FxHashMap<Id, Vec<AnyExecutionMode<'a>>>,
    workgroup_size_builtin: Option<Id>,
    has_shallow_types: bool,
}

impl<'a> Reflector<'a> {
    /// Counts and sizes are read from `evaluated`, which is `object` with the same ids and with an
    /// ordinary constant for each that is computed.
    pub fn new(object: &'a Object, evaluated: &'a Object) -> Reflector<'a> {
        // Debug information mentions variables that the code does not use.
        let globals = object.section(Section::Globals).filter(|it| AnyExtInst::of(*it).is_none());
        let functions = object.functions().iter().map(|it| it.id);
        let ids: Vec<Id> = globals.filter_map(|it| it.result_id()).chain(functions).collect();
        let nodes: FxHashMap<Id, u32> = ids.iter().copied().zip(0..).collect();
        let definition = |node: u32| object.types().definition(ids[node as usize]);
        let successors = |node: u32| {
            let function = object.function(ids[node as usize]);
            let (mentions, calls) =
                function.map(|it| (object.mentions(it), object.calls(it))).unwrap_or_default();
            let in_body = mentions.iter().copied().chain(calls.iter().map(|it| it.callee));
            object
                .used_ids(definition(node))
                .chain(in_body)
                .filter_map(|id| nodes.get(&id).copied())
        };
        let is_wanted = |node| {
            let it = definition(node);
            view::AnyVariable::of(it).is_some() || it.op().has(Properties::SPECIALIZABLE)
        };
        let reach = Reach::new(ids.len(), successors, is_wanted);
        let mut modes: FxHashMap<Id, Vec<_>> = FxHashMap::default();
        for mode in object.section(Section::ExecutionModes).filter_map(AnyExecutionMode::of) {
            modes.entry(mode.entry_point()).or_default().push(mode);
        }
        Reflector {
            object,
            evaluated,
            ids,
            nodes,
            reach,
            modes,
            workgroup_size_builtin: DecorationSummary::new(object).workgroup_size,
            has_shallow_types: first_overnested_type(object).is_none(),
        }
    }

    pub fn reflect(&mut self, entry: &EntryPoint<'_>) -> Reflection {
        use ExecutionModel::*;
        let (object, evaluated) = (self.object, self.evaluated);
        let has_workgroups = matches!(
            ExecutionModel::of(entry.model),
            GLCompute | Kernel | TaskEXT | TaskNV | MeshEXT | MeshNV
        );
        let builtin = self.workgroup_size_builtin.filter(|_| has_workgroups);
        let modes = self.modes.get(&entry.function).map_or(&[][..], Vec::as_slice);
        let of_modes = modes.iter().flat_map(|it| object.used_ids(**it).skip(1));
        let roots = [entry.function].into_iter().chain(entry.interface.iter().copied());
        let roots = roots.chain(of_modes).chain(builtin).filter_map(|id| self.nodes.get(&id));
        let mut reached: Vec<u32> = roots.flat_map(|&root| self.reach.from(root)).collect();
        reached.sort_unstable();
        reached.dedup();

        let workgroup_size = workgroup_size(object, evaluated, builtin, modes);
        let mut reflection = Reflection { workgroup_size, ..Reflection::default() };
        for id in reached.into_iter().map(|node| self.ids[node as usize]) {
            let Some(variable) = DeclaredVariable::of(evaluated, id) else {
                let spec_id = object.decoration_value(id, Decoration::SpecId);
                reflection.specialization_constants.extend(spec_id.map(|it| (it, id)));
                continue;
            };
            reflection.bindings.extend(binding(evaluated, &variable));
            if variable.is(StorageClass::PushConstant) && self.has_shallow_types {
                let range = variable.pointee.and_then(|it| push_constant_range(evaluated, it));
                reflection.push_constants = reflection.push_constants.or(range);
            }
        }
        reflection.bindings.sort_by_key(|it| (it.set, it.binding));
        reflection.specialization_constants.sort_unstable();
        reflection
    }
}

fn binding(object: &Object, variable: &DeclaredVariable<'_>) -> Option<ReflectedBinding> {
    let (mut count, mut held) = (Some(1u32), variable.pointee);
    let innermost = held.map(|it| it.without_arrays().id);
    while let Some(array) = held.filter(|it| Some(it.id) != innermost) {
        count = count.zip(array.default_array_length()).and_then(|(all, it)| all.checked_mul(it));
        held = Some(array.element());
    }
    Some(ReflectedBinding {
        set: object.decoration_value(variable.id, Decoration::DescriptorSet).unwrap_or(0),
        binding: object.decoration_value(variable.id, Decoration::Binding)?,
        variable: variable.id,
        descriptor_type: DescriptorType::of(object, variable)?,
        count,
    })
}

fn push_constant_range<'a>(
    object: &'a Object,
    block: DeclaredType<'a>,
) -> Option<PushConstantRange> {
    let sizes = TypeSizes::new(object);
    let Spacing::Bytes(first) = sizes.members(block).first()?.offset else { return None };
    let offset = first - first % 4;
    let end = TypeSizes::before_specialization(object, block)
        .and_then(|it| it.checked_next_multiple_of(4));
    Some(PushConstantRange { offset, size: end.map(|end| end.saturating_sub(offset.into())) })
}

/// A constant with the builtin `WorkgroupSize` overrides the execution modes.
fn workgroup_size(
    object: &Object,
    evaluated: &Object,
    builtin: Option<Id>,
    modes: &[AnyExecutionMode<'_>],
) -> Option<[WorkgroupAxis; 3]> {
    let of_constant = |id| WorkgroupAxis {
        size: evaluated.types().default_integer(id),
        spec_id: object.decoration_value(id, Decoration::SpecId),
    };
    if let Some(constant) =
        builtin.and_then(|id| AnyCompositeConstant::of(evaluated.definition(id)?))
    {
        return Some(constant.constituents().first_chunk()?.map(of_constant));
    }
    modes.iter().find_map(|it| {
        let operands = it.mode().parameters.first_chunk::<3>()?;
        match it.mode().kind {
            ExecutionMode::LocalSizeId if it.is(Op::ExecutionModeId) => {
                Some(operands.map(of_constant))
            }
            ExecutionMode::LocalSize => {
                Some(operands.map(|size| WorkgroupAxis { size: Some(size), spec_id: None }))
            }
            _ => None,
        }
    })
}
