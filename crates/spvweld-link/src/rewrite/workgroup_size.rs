//! A constant with the WorkgroupSize builtin overrides the size of every kernel in its module,
//! which after a link would include other inputs' kernels. Its value moves into an execution mode
//! of its own input's kernels, and the constant stays, undecorated, for the code that reads it.
//! If all kernels have the same specializable size, the first constant stays the builtin for all.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, EntryPoint, Id, Instruction, Object, Section, Writer};
use spvweld_diagnostics::codes;
use spvweld_spec::Version;
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::{self, BuiltIn, ExecutionMode, ExecutionModel, Op};

use super::specialize::{Constants, Values};
use super::{Edits, Refusal, Rewrite};
use crate::resolve::Models;
use crate::selection::Selection;
use crate::{Diagnostic, InputPlace, LinkInput, Options};

/// What becomes of an input's WorkgroupSize constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SizeRewrite {
    MoveToModes,
    Undecorate,
}

impl SizeRewrite {
    pub(super) fn rewrite(self) -> Rewrite {
        match self {
            SizeRewrite::MoveToModes => move_to_modes,
            SizeRewrite::Undecorate => undecorate,
        }
    }
}

/// For each input, what becomes of its constant, unless it stays as it is. It goes by the sizes
/// that the chosen kernels have once each input is specialized with its `values`.
pub(super) fn decide(
    inputs: &[LinkInput],
    options: &Options,
    selection: &Selection,
    values: &[Values],
    models: &mut Models,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Option<SizeRewrite>> {
    let kernels = selection.entry_points.iter().filter(|it| is_kernel_model(it.model));
    let kernels: Vec<InputPlace> = kernels.map(|it| it.place).collect();
    let mut shared = None;
    let choose = |(index, input): (usize, &LinkInput)| -> Option<SizeRewrite> {
        let id = constant(&input.object)?.result_id()?;
        let constants = Constants::specialized(&input.object, &values[index]);
        let has_kernel = kernels.binary_search_by_key(&index, |it| it.input).is_ok();
        if fixed_size(&constants, id).is_some() || !has_kernel {
            let is_moved = inputs.len() > 1 || constants.has_changed(id);
            return is_moved.then_some(SizeRewrite::MoveToModes);
        }
        // With no other kernel to protect, the builtin is the form that every target has.
        let other = *kernels.iter().find(|it| it.input != index)?;
        let (first, rival) = *shared.get_or_insert_with(|| {
            let size = builtin_size(&input.object, &constants, id);
            (index, kernel_of_another_size(inputs, values, &kernels, index, size))
        });
        let Some(rival) = rival else { return (index != first).then_some(SizeRewrite::Undecorate) };
        let other = if rival.input == index { other } else { rival };
        models.version = models.version.max(Version::V1_2);
        if options.target_lacks_local_size_id {
            let word = input.object.types().definition(id).offset;
            diagnostics.push(refusal(inputs, InputPlace { input: index, word }, other));
        }
        Some(SizeRewrite::MoveToModes)
    };
    inputs.iter().enumerate().map(choose).collect()
}

/// The x, y or z of a size, in terms that hold across inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Extent {
    spec_id: Option<u32>,
    value: u32,
}

/// The size that three ids give, unless it is computed.
fn size_of(object: &Object, constants: &Constants<'_>, ids: [Id; 3]) -> Option<[Extent; 3]> {
    let [x, y, z] = ids.map(|id| match constants.extent(id) {
        Some(value) => Some(Extent { spec_id: None, value }),
        None => Some(Extent {
            spec_id: object.decoration_value(id, spirv::Decoration::SpecId),
            value: object.types().default_integer(id)?,
        }),
    });
    Some([x?, y?, z?])
}

fn builtin_size(object: &Object, constants: &Constants<'_>, builtin: Id) -> Option<[Extent; 3]> {
    size_of(object, constants, constituents(constants.definition(builtin))?)
}

/// The first of `kernels` outside the input `owner` whose size is not known to be `wanted`.
fn kernel_of_another_size(
    inputs: &[LinkInput],
    values: &[Values],
    kernels: &[InputPlace],
    owner: usize,
    wanted: Option<[Extent; 3]>,
) -> Option<InputPlace> {
    let mut others = kernels.chunk_by(|a, b| a.input == b.input).filter(|it| it[0].input != owner);
    others.find_map(|kernels| {
        let object = &*inputs[kernels[0].input].object;
        let constants = Constants::specialized(object, &values[kernels[0].input]);
        let modes = size_modes(object).filter(|it| it.mode().kind == ExecutionMode::LocalSizeId);
        let of_modes: FxHashMap<Id, [Id; 3]> = modes
            .filter_map(|it| Some((it.entry_point(), *it.mode().parameters.first_chunk()?)))
            .collect();
        let own_builtin = constant(object).and_then(Instruction::result_id);
        let differs = |kernel: &InputPlace| {
            let function = object.instruction(kernel.word).view::<view::EntryPoint>().entry_point();
            let size = match own_builtin {
                Some(builtin) => builtin_size(object, &constants, builtin),
                None => of_modes.get(&function).and_then(|&ids| size_of(object, &constants, ids)),
            };
            wanted.is_none() || size != wanted
        };
        kernels.iter().copied().find(differs)
    })
}

fn refusal(inputs: &[LinkInput], constant: InputPlace, other: InputPlace) -> Diagnostic {
    let (file, other_file) = (&inputs[constant.input].name, &inputs[other.input].name);
    let message = format!(
        "the specializable WorkgroupSize of `{file}` would also set the size of the kernel in \
         `{other_file}`, and the target has no LocalSizeId to keep them apart"
    );
    let help = "fix the sizes with `--specialize`, give the kernels the same SpecIds and defaults, \
                choose a target with \
                `maintenance4` such as `vulkan1.3`, or link the kernels apart";
    Diagnostic::new(codes::link::WORKGROUP_SIZE, constant, message)
        .with_related(other, "this kernel has another size")
        .with_help(help.to_owned())
}

fn undecorate(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    for (decoration, _) in builtins(edits.object) {
        edits.replace(decoration.instruction);
    }
    Ok(())
}

fn move_to_modes(edits: &mut Edits<'_>) -> Result<(), Refusal> {
    let object = edits.object;
    let Some(constant) = constant(object) else { return Ok(()) };
    undecorate(edits)?;
    let mut functions: Vec<Id> = kernels(object).map(|entry| entry.function).collect();
    let is_kernel: FxHashSet<Id> = functions.iter().copied().collect();
    for mode in size_modes(object).filter(|it| is_kernel.contains(&it.entry_point())) {
        edits.replace(*mode);
    }
    let constants = Constants::specialized(object, &Values::new());
    let (op, mode, [x, y, z]) = match fixed_size(&constants, constant.result_id().unwrap_or(0)) {
        Some(size) => (Op::ExecutionMode, ExecutionMode::LocalSize, size),
        None => (Op::ExecutionModeId, ExecutionMode::LocalSizeId, extents(edits, constant)),
    };
    functions.sort_unstable();
    functions.dedup();
    for function in functions {
        edits.edit(object.memory_model()).instruction(op, &[function, mode as u32, x, y, z]);
    }
    Ok(())
}

/// Each WorkgroupSize decoration on a constant, with that constant. OpenCL's is on a variable,
/// and only reports the size.
fn builtins(object: &Object) -> impl Iterator<Item = (AppliedDecoration<'_>, Instruction<'_>)> {
    let all = object.all_decorations().filter(|it| it.member.is_none());
    all.filter(|it| {
        it.is(spirv::Decoration::BuiltIn) && it.value() == BuiltIn::WorkgroupSize as u32
    })
    .filter_map(|it| Some((it, object.definition(it.target)?)))
    .filter(|(_, target)| target.op().has(Properties::DECLARES_CONSTANT))
}

pub(crate) fn constant(object: &Object) -> Option<Instruction<'_>> {
    builtins(object).next().map(|(_, constant)| constant)
}

/// The `LocalSize` and `LocalSizeId` execution modes.
pub(crate) fn size_modes(object: &Object) -> impl Iterator<Item = view::AnyExecutionMode<'_>> {
    let modes = object.section(Section::ExecutionModes).filter_map(view::AnyExecutionMode::of);
    modes.filter(|it| {
        matches!(it.mode().kind, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
    })
}

fn kernels(object: &Object) -> impl Iterator<Item = EntryPoint<'_>> {
    object.entry_points().filter(is_kernel)
}

pub(crate) fn is_kernel(entry: &EntryPoint<'_>) -> bool {
    is_kernel_model(entry.model)
}

fn is_kernel_model(model: u32) -> bool {
    use ExecutionModel::{GLCompute, Kernel, MeshEXT, MeshNV, TaskEXT, TaskNV};
    let model = ExecutionModel::from_u32(model);
    matches!(model, Some(GLCompute | Kernel | TaskNV | MeshNV | TaskEXT | MeshEXT))
}

/// The ids of x, y and z, if the constant is made of them.
fn constituents(constant: Instruction<'_>) -> Option<[Id; 3]> {
    match constant.op() {
        Op::ConstantComposite | Op::SpecConstantComposite => {
            constant.view::<view::AnyCompositeConstant>().constituents().try_into().ok()
        }
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            Some([constant.word(view::ConstantCompositeReplicateEXT::VALUE); 3])
        }
        _ => None,
    }
}

fn fixed_size(constants: &Constants<'_>, builtin: Id) -> Option<[u32; 3]> {
    let [x, y, z] = constituents(constants.definition(builtin))?.map(|id| constants.extent(id));
    Some([x?, y?, z?])
}

fn extents(edits: &mut Edits<'_>, constant: Instruction<'_>) -> [Id; 3] {
    constituents(constant).unwrap_or_else(|| {
        let scalar = edits.object.types().of_result(constant).element().id;
        let vector = constant.result_id().unwrap_or(0);
        [0, 1, 2].map(|index| {
            let id = edits.new_id();
            let operands = [scalar, id, Op::CompositeExtract as u32, vector, index];
            edits.edit(constant).instruction(Op::SpecConstantOp, &operands);
            id
        })
    })
}
