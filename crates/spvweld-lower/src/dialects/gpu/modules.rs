//! A `gpu.module` stays, since launches name it. Its lowered copy goes in front of it.

use rustc_hash::FxHashMap;
use spvweld_ir::ops::{func, gpu};
use spvweld_ir::{BlockId, Body, NewOp, OpRef};
use spvweld_passes::Outcome;
use spvweld_passes::rewrite::{Cloner, SymbolTable, find_ops, module_block};
use spvweld_spec::spirv::{AddressingModel, MemoryModel, StorageClass};

use crate::dialects::prelude::*;
use crate::environment::Environment;
use crate::lowering::Conversion;

const TARGET_ENV: &str = "spirv.target_env";

pub(crate) fn lower_gpu_modules(body: &mut Body, conversion: &Conversion<'_>) -> Outcome {
    let sources = find_ops(body, &gpu::MODULE);
    let mut symbols: FxHashMap<BlockId, SymbolTable> = FxHashMap::default();
    let mut copy = |&source: &OpId| {
        let parent = body[source].parent;
        let symbols = symbols.entry(parent).or_insert_with(|| SymbolTable::of(body, parent));
        copy_module(body, source, symbols)
    };
    let copies: Vec<_> = sources.iter().map(&mut copy).collect();
    let copy_of: FxHashMap<_, _> = sources.iter().copied().zip(copies.iter().copied()).collect();
    for &parent in symbols.keys() {
        let with_copy = |op: &OpId| copy_of.get(op).copied().into_iter().chain([*op]);
        body[parent].ops = body[parent].ops.iter().flat_map(with_copy).collect();
    }

    let mut lowering = Lowering::new(body, conversion);
    for &copy in &copies {
        lowering.common_workgroup_size = common_workgroup_size(lowering.op(copy));
        lowering.lower_inside(copy);
    }
    let outcome = lowering.finish(&copies);

    for (source, copy) in sources.into_iter().zip(copies) {
        let environment = Environment::of(body.op(copy), conversion.given_target);
        let environment =
            environment.unwrap_or_else(|| Environment::outermost(conversion.given_target));
        let (addressing, memory) = models(body.op(copy), &environment, conversion.types.index);
        let attributes = &mut body[copy].attributes;
        attributes
            .set("addressing_model", Attribute::Enum(&enums::ADDRESSING_MODEL, addressing as u32));
        attributes.set("memory_model", Attribute::Enum(&enums::MEMORY_MODEL, memory as u32));
        if environment.is_opencl() {
            leave_signatures(body, source);
        }
    }
    outcome
}

/// A `spirv.module` that holds a copy of all in `source`. No block lists it yet.
fn copy_module(body: &mut Body, source: OpId, symbols: &mut SymbolTable) -> OpId {
    let op = body.op(source);
    let name = symbols.fresh_name(&format!("__spv__{}", op.symbol_name().map_or("", |it| it)));
    let mut new =
        NewOp::new(&spirv::MODULE, op.span).attribute("sym_name", Attribute::String(name.clone()));
    let targets = op.attribute("targets").and_then(Attribute::as_array).unwrap_or_default();
    let listed = targets.iter().find(|target| matches!(target, Attribute::TargetEnv(_)));
    if let Some(environment) = listed.or(op.attribute(TARGET_ENV)) {
        new.set(TARGET_ENV, environment.clone());
    }
    let (parent, from, to) = (op.parent, op.regions()[0], body.add_region());
    let mut cloner = Cloner::within(body);
    cloner.blocks(from, to);
    cloner.finish();
    let copy = body.add_op(parent, new.region(to));
    symbols.insert(name, copy);
    copy
}

fn common_workgroup_size(module: OpRef<'_>) -> Option<[u64; 3]> {
    let kernels = module.children().filter(|op| op.attribute("gpu.kernel").is_some());
    let mut sizes = kernels.map(super::kernels::workgroup_size);
    let first = sizes.next()?;
    first.filter(|_| sizes.all(|size| size == first))
}

fn models(
    module: OpRef<'_>,
    environment: &Environment,
    index: Type,
) -> (AddressingModel, MemoryModel) {
    let is_physical =
        |&ty: &Type| matches!(ty.as_pointer(), Some((_, StorageClass::PhysicalStorageBuffer)));
    let mut signatures = module.children().filter_map(|op| op.symbol_type()?.as_function());
    match environment.is_opencl() {
        true if index == Type::I64 => (AddressingModel::Physical64, MemoryModel::OpenCL),
        true => (AddressingModel::Physical32, MemoryModel::OpenCL),
        false if signatures.any(|it| it.inputs.iter().any(is_physical)) => {
            (AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450)
        }
        false => (AddressingModel::Logical, MemoryModel::GLSL450),
    }
}

/// MLIR's host lowering for OpenCL expects each kernel of the source to be an empty `func.func`.
fn leave_signatures(body: &mut Body, module: OpId) {
    let block = module_block(body, module);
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
