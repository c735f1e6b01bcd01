//! A `gpu.module` stays, since launches name it. Its lowered copy goes where MLIR's host
//! lowering looks for it: in front of it for Vulkan, and inside it for OpenCL.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::ops::gpu_host::BOOL_BITS;
use spvweld_ir::ops::{func, gpu};
use spvweld_ir::{BlockId, Body, NewOp, OpRef};
use spvweld_passes::rewrite::{BlockSymbols, Cloner, TARGET_ENV, find_ops, module_block};
use spvweld_passes::{ENTRY_POINT_ABI, Outcome};
use spvweld_spec::spirv::{AddressingModel, MemoryModel, StorageClass};

use crate::dialects::memref::retype_viewed_allocations;
use crate::dialects::prelude::*;
use crate::environment::Environment;
use crate::lowering::Conversion;

pub(crate) fn lower_gpu_modules(body: &mut Body, conversion: &Conversion<'_>) -> Outcome {
    body.reserve_for_pass();
    let sources = find_ops(body, &gpu::MODULE);
    let mut symbols: FxHashMap<BlockId, BlockSymbols> = FxHashMap::default();
    let mut copy = |&source: &OpId| {
        let parent = body[source].parent;
        let symbols = symbols.entry(parent).or_insert_with(|| BlockSymbols::of(body, parent));
        copy_module(body, source, symbols)
    };
    let copies: Vec<_> = sources.iter().map(&mut copy).collect();
    let modules = sources.iter().copied().zip(copies.iter().copied());
    super::layouts::pass_open_layouts(body, modules, conversion.given_target);

    let outcome = lower_kernel_modules(body, &copies, conversion);

    let mut in_front = FxHashMap::default();
    for (source, copy) in sources.into_iter().zip(copies) {
        if conversion.types.bool_bits != 8 {
            body[source].attributes.set(BOOL_BITS, Attribute::i32(conversion.types.bool_bits));
        }
        if Environment::within(body.op(copy), conversion.given_target).is_opencl() {
            let block = module_block(body, source);
            leave_signatures(body, block);
            body[copy].parent = block;
            body[block].ops.insert(0, copy);
        } else {
            in_front.insert(source, copy);
        }
    }
    for &parent in symbols.keys() {
        let with_copy = |op: &OpId| in_front.get(op).copied().into_iter().chain([*op]);
        body[parent].ops = body[parent].ops.iter().flat_map(with_copy).collect();
    }
    outcome
}

/// Lowers all that is in each of these `spirv.module`s, and gives it its models.
pub(crate) fn lower_kernel_modules(
    body: &mut Body,
    modules: &[OpId],
    conversion: &Conversion<'_>,
) -> Outcome {
    modules.iter().for_each(|&module| retype_viewed_allocations(body, module));
    let mut lowering = Lowering::new(body, conversion);
    for &module in modules {
        lowering.kernels = KernelFacts::of(lowering.op(module));
        lowering.lower_inside(module);
    }
    let outcome = lowering.finish(modules);
    for &module in modules {
        let environment = Environment::within(body.op(module), conversion.given_target);
        set_models(body, module, &environment, conversion.types.index);
    }
    outcome
}

/// A `spirv.module` that holds a copy of all in `source`. No block lists it yet.
fn copy_module(body: &mut Body, source: OpId, symbols: &mut BlockSymbols) -> OpId {
    let op = body.op(source);
    let name = symbols.fresh_name(&format!("__spv__{}", op.symbol_name().map_or("", |it| it)));
    let mut new =
        NewOp::new(&spirv::MODULE, op.span).attribute("sym_name", Attribute::String(name.clone()));
    let targets = op.attribute("targets").and_then(Attribute::as_array).unwrap_or_default();
    let listed = targets.iter().find(|target| matches!(target, Attribute::TargetEnv(_)));
    if let Some(environment) = listed.or(op.attribute(TARGET_ENV)) {
        new.set(TARGET_ENV, environment.clone());
    }
    // Ops that share no values are copied one by one, which keeps the tables in the processor's cache.
    let shares_values = op.children().any(|child| !child.results.is_empty());
    let (parent, children) = (op.parent, body[module_block(body, source)].ops.clone());
    let region = body.add_region();
    let block = body.append_block(region);
    for group in children.chunks(if shares_values { children.len() } else { 1 }) {
        let size = body.walk_from(group).count();
        let mut cloner = Cloner::within(body);
        cloner.reserve(size);
        group.iter().for_each(|&child| _ = cloner.op(child, block));
        cloner.finish();
    }
    let copy = body.add_op(parent, new.region(region));
    symbols.insert(name, copy);
    copy
}

/// What rules need to know of a whole `gpu.module`, worked out before any of it is lowered.
#[derive(Default)]
pub(crate) struct KernelFacts {
    /// The workgroup size, if all kernels have the same.
    pub(super) common_workgroup_size: Option<[u64; 3]>,
    /// The subgroup sizes that kernels ask for.
    pub(super) subgroup_sizes: FxHashSet<i64>,
    /// Each `gpu.all_reduce` that only a part of a workgroup may reach.
    pub(super) divergent_reductions: FxHashSet<OpId>,
}

impl KernelFacts {
    fn of(module: OpRef<'_>) -> KernelFacts {
        let kernels = module.children().filter(|op| op.attribute("gpu.kernel").is_some());
        let mut sizes = kernels.clone().map(super::kernels::workgroup_size);
        let first = sizes.next().flatten();
        let subgroup_size = |kernel: OpRef<'_>| {
            kernel.attribute(ENTRY_POINT_ABI)?.as_record()?.get("subgroup_size")?.as_integer()
        };
        KernelFacts {
            common_workgroup_size: first.filter(|_| sizes.all(|size| size == first)),
            subgroup_sizes: kernels.filter_map(subgroup_size).collect(),
            divergent_reductions: super::uniformity::divergent_reductions(module),
        }
    }
}

fn set_models(body: &mut Body, module: OpId, environment: &Environment, index: Type) {
    let is_physical =
        |&ty: &Type| matches!(ty.as_pointer(), Some((_, StorageClass::PhysicalStorageBuffer)));
    let signatures = body.op(module).children().filter_map(|op| op.symbol_type()?.as_function());
    let has_addresses = signatures.flat_map(|it| &it.inputs).any(is_physical);
    let (addressing, mut memory) = match environment.is_opencl() {
        true if index == Type::I64 => (AddressingModel::Physical64, MemoryModel::OpenCL),
        true => (AddressingModel::Physical32, MemoryModel::OpenCL),
        false if has_addresses => (AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450),
        false => (AddressingModel::Logical, MemoryModel::GLSL450),
    };
    let has_both = [Capability::CooperativeMatrixKHR, Capability::VulkanMemoryModel];
    if environment.is_shader()
        && has_both.into_iter().all(|it| environment.has(it))
        && super::matrices::has_matrices(body, module)
    {
        memory = MemoryModel::Vulkan;
        super::matrices::adapt_to_vulkan_memory_model(body, module);
    }
    let attributes = &mut body[module].attributes;
    attributes
        .set("addressing_model", Attribute::Enum(&enums::ADDRESSING_MODEL, addressing as u32));
    attributes.set("memory_model", Attribute::Enum(&enums::MEMORY_MODEL, memory as u32));
}

/// MLIR's host lowering for OpenCL expects each kernel of the source to be an empty `func.func`.
fn leave_signatures(body: &mut Body, block: BlockId) {
    for index in 0..body[block].ops.len() {
        let kernel = body.op(body[block].ops[index]);
        if !kernel.is(&gpu::FUNC) || kernel.attribute("gpu.kernel").is_none() {
            continue;
        }
        let kept = ["sym_name", "function_type", "gpu.kernel"];
        let attributes =
            kept.into_iter().filter_map(|name| Some((name, kernel.attribute(name)?.clone())));
        let stub =
            NewOp { attributes: attributes.collect(), ..NewOp::new(&func::FUNC, kernel.span) };
        let signature =
            kernel.symbol_type().and_then(Type::as_function).expect("a function's type");
        let region = body.add_region();
        let entry = body.append_block(region);
        signature.inputs.iter().for_each(|&ty| _ = body.add_argument(entry, ty));
        body.append_op(entry, NewOp::new(&func::RETURN, stub.span));
        body[block].ops[index] = body.add_op(block, stub.region(region));
    }
}
