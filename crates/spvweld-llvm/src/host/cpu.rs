//! The launcher that runs a kernel on the CPU: each invocation to its end, one after another.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::attributes::text::symbol;
use spvweld_ir::ops::builtin;
use spvweld_ir::printer::list;
use spvweld_ir::{Body, OpRef, Type};
use spvweld_passes::rewrite::retain_ops;
use spvweld_passes::triples::module_target;
use spvweld_passes::{ENTRY_POINT_ABI, Outcome, PassSettings};
use spvweld_spec::spirv::{ExecutionMode, StorageClass};

use super::arguments::{store_element, write_arguments};
use super::cpu_module::CpuModule;
use super::kernels::Kernel;
use super::launcher::{HostCode, Launcher, code};
use crate::Lowered;
use crate::emit::lane_count;
use crate::types::Types;

/// Each builtin of three components, with the name of their `i64`s in the launcher. The number of
/// the axis follows that name.
const VECTOR_BUILTINS: [(&str, &str); 8] = [
    ("NumWorkgroups", "%grid"),
    ("WorkgroupSize", "%block"),
    ("EnqueuedWorkgroupSize", "%block"),
    ("GlobalSize", "%total"),
    ("GlobalOffset", "%origin"),
    ("WorkgroupId", "%group"),
    ("LocalInvocationId", "%local"),
    ("GlobalInvocationId", "%global"),
];
const SCALAR_BUILTINS: [(&str, &str); 8] = [
    ("LocalInvocationIndex", "%local_index"),
    ("GlobalLinearId", "%global_index"),
    ("SubgroupSize", "%lanes"),
    ("SubgroupMaxSize", "%lanes"),
    ("NumSubgroups", "%subgroups"),
    ("NumEnqueuedSubgroups", "%subgroups"),
    ("SubgroupId", "%subgroup"),
    ("SubgroupLocalInvocationId", "%lane"),
];

pub(super) fn write_launchers(
    body: &mut Body,
    kernels: &[Kernel],
    code: &mut HostCode,
    options: &PassSettings,
) -> Outcome {
    let mut errors = refuse_waiting(body, kernels);
    let module = CpuModule::plan(body, kernels, code);
    for kernel in kernels {
        let mut out = Launcher::start(code, kernel);
        write_arguments(&mut out, &kernel.arguments, false);
        let each_invocation = write_table(&mut out, body, kernel, &module, &mut errors);
        let call = write_parameters(&mut out, kernel, &module);
        let call = call.map_err(|why| errors.push(kernel.refusal(body.op(kernel.function), why)));
        write_loops(
            &mut out,
            subgroup_size(body, kernel, options),
            &(each_invocation + &call.unwrap_or_default()),
        );
        out.finish();
    }
    if errors.is_empty() {
        // mlir-runner takes only one nested module, and an erased transform script leaves an empty one.
        retain_ops(body, code.block, |op| {
            !op.is(&builtin::MODULE) || op.children().next().is_some()
        });
        module.build(body, kernels, code);
    }
    errors
}

/// Whether `op` can only finish once other invocations have come to it too. `by_name` keeps what
/// each name has said.
fn waits_for_others<'a>(op: OpRef<'a>, by_name: &mut FxHashMap<&'a str, bool>) -> bool {
    const WORDS: [&str; 5] = ["ControlBarrier", "NamedBarrier", "Group", "Subgroup", "Cooperative"];
    let name = op.data().name();
    op.attribute("execution_scope").is_some()
        || *by_name.entry(name).or_insert_with(|| WORDS.iter().any(|it| name.contains(it)))
}

fn refuse_waiting(body: &Body, kernels: &[Kernel]) -> Outcome {
    let (mut symbols, mut places, mut errors) =
        (FxHashSet::default(), FxHashSet::default(), Vec::new());
    let mut by_name = FxHashMap::default();
    for kernel in kernels {
        let ops = kernel
            .reached
            .iter()
            .filter(|&&it| symbols.insert(it))
            .flat_map(|&it| body.op(it).walk());
        // One op of the source, such as `gpu.all_reduce`, may have become several.
        for op in ops.filter(|op| waits_for_others(*op, &mut by_name) && places.insert(op.span)) {
            let message = format!(
                "invocations wait for each other at this `{}`, but on the CPU they run one after another",
                op.name()
            );
            let help = "launch it on a device, with `--convert-gpu-launch-to-vulkan-launch`";
            errors.push(kernel.refusal(op, message).with_help(help.to_owned()));
        }
    }
    errors
}

/// The size that the kernel asks for or was lowered for. Otherwise any size will do.
fn subgroup_size(body: &Body, kernel: &Kernel, options: &PassSettings) -> u32 {
    let abi = body.op(kernel.function).attribute(ENTRY_POINT_ABI);
    let asked = abi.and_then(|it| Some(it.as_record()?.get("subgroup_size")?.as_integer()? as u32));
    let asked = asked.or_else(|| kernel.mode(body, ExecutionMode::SubgroupSize)?.first().copied());
    let of_target =
        || module_target(body.op(kernel.module), options.target.as_ref()).limits.subgroup_size;
    asked.or_else(of_target).unwrap_or(1).max(1)
}

/// Fills `%table`, and returns the code that sets the builtins for an invocation.
fn write_table(
    out: &mut Launcher<'_>,
    body: &Body,
    kernel: &Kernel,
    module: &CpuModule,
    errors: &mut Outcome,
) -> String {
    let slots = kernel.reached.iter().filter_map(|it| Some((body.op(*it), *module.slots.get(it)?)));
    let count = slots.clone().map(|(_, slot)| slot + 1).max().unwrap_or(1);
    code!(out, "%table = llvm.alloca %one x !llvm.array<{count} x ptr> : (i64) -> !llvm.ptr");
    let mut each_invocation = String::new();
    for (variable, slot) in slots {
        let address = match kernel.arguments.iter().position(|it| it.variable == Some(variable.id))
        {
            Some(index) => Ok(format!("%address{index}")),
            None => allocate(out, variable, slot, &mut each_invocation),
        };
        match address {
            Ok(address) => code!(
                out,
                "%slot{slot} = llvm.getelementptr %table[{slot}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
                llvm.store {address}, %slot{slot} : !llvm.ptr, !llvm.ptr"
            ),
            Err(why) => errors.push(kernel.refusal(variable, format!("the CPU cannot provide this variable: {why}"))),
        }
    }
    each_invocation
}

/// Makes room for a variable that no argument is bound to, and returns its address.
fn allocate(
    out: &mut Launcher<'_>,
    variable: OpRef<'_>,
    slot: u32,
    each_invocation: &mut String,
) -> Lowered<String> {
    let (ty, class) = variable.symbol_type().and_then(Type::as_pointer).ok_or("it has no type")?;
    let address = format!("%variable{slot}");
    match (variable.attribute("built_in").and_then(|it| it.as_string()), class) {
        (Some(builtin), _) => *each_invocation += &set_builtin(builtin, ty, &address)?,
        (None, StorageClass::Private) => {}
        (None, StorageClass::Workgroup) if variable.attribute("initializer").is_none() => {}
        (None, StorageClass::Workgroup) => {
            return Err("it is shared, and has an initializer".into());
        }
        (None, _) => return Err(format!("a launch has no `{class:?}` memory to give")),
    }
    // C's layout is never smaller than the packed one that a shader's structs get.
    let ty = Types::new(true).convert(ty)?;
    code!(out, "{address} = llvm.alloca %one x {ty} {{alignment = 128}} : (i64) -> !llvm.ptr");
    Ok(address)
}

fn set_builtin(builtin: &str, ty: Type, address: &str) -> Lowered<String> {
    let is_vector = lane_count(ty) == 3;
    let known = if is_vector { VECTOR_BUILTINS } else { SCALAR_BUILTINS };
    let value = known.into_iter().find(|(name, _)| *name == builtin).map(|it| it.1);
    let fits = ty.scalar().as_integer().is_some() && (is_vector || lane_count(ty) == 1);
    let value = value
        .filter(|_| fits)
        .ok_or_else(|| format!("it has no `{builtin}` of the type `{ty}`"))?;
    let component = |axis: u32| {
        let value = if is_vector { format!("{value}{axis}") } else { value.to_owned() };
        store_element(&value, ty.scalar(), address, axis as usize)
    };
    Ok((0..lane_count(ty)).map(component).collect())
}

/// Declares the kernel's function, loads what it takes by value, and returns the call.
fn write_parameters(
    out: &mut Launcher<'_>,
    kernel: &Kernel,
    module: &CpuModule,
) -> Lowered<String> {
    let (mut values, mut types) = (Vec::new(), Vec::new());
    for (n, argument) in kernel.arguments.iter().enumerate().filter(|(_, it)| it.variable.is_none())
    {
        let Some(received) = argument.received else { continue };
        let ty = Types::new(false).convert(received)?;
        if received.as_pointer().is_some() {
            values.push(format!("%address{n}"));
        } else {
            code!(out, "%value{n} = llvm.load %address{n} : !llvm.ptr -> {ty}");
            values.push(format!("%value{n}"));
        }
        types.push(ty.text());
    }
    values.push("%table".into());
    types.push("!llvm.ptr");
    let (name, values, types) =
        (symbol(&module.names[&kernel.function]), list(&values), list(&types));
    code!(out.host, "func.func private {name}({types})");
    Ok(format!("func.call {name}({values}) : ({types}) -> ()"))
}

/// Runs `invocation` for each point of the grid, with x as the innermost axis, where the values of
/// all builtins are defined.
fn write_loops(out: &mut Launcher<'_>, lanes: u32, invocation: &str) {
    code!(
        out,
        "%lanes = arith.constant {lanes} : i64
        %plane = arith.muli %block0, %block1 : i64
        %threads = arith.muli %plane, %block2 : i64
        %spare_lanes = arith.subi %lanes, %one : i64
        %rounded = arith.addi %threads, %spare_lanes : i64
        %subgroups = arith.divui %rounded, %lanes : i64"
    );
    for axis in (0..3).rev() {
        code!(
            out,
            "%origin{axis} = arith.constant 0 : i64
            %total{axis} = arith.muli %grid{axis}, %block{axis} : i64
            scf.for %group{axis} = %zero to %grid{axis} step %one : i64 {{
            %first{axis} = arith.muli %group{axis}, %block{axis} : i64"
        );
    }
    for axis in (0..3).rev() {
        code!(
            out,
            "scf.for %local{axis} = %zero to %block{axis} step %one : i64 {{
            %global{axis} = arith.addi %first{axis}, %local{axis} : i64"
        );
    }
    for (id, size) in [("%local", "%block"), ("%global", "%total")] {
        code!(
            out,
            "{id}_planes = arith.muli {id}2, {size}1 : i64
            {id}_row = arith.addi {id}_planes, {id}1 : i64
            {id}_rows = arith.muli {id}_row, {size}0 : i64
            {id}_index = arith.addi {id}_rows, {id}0 : i64"
        );
    }
    code!(
        out,
        "%subgroup = arith.divui %local_index, %lanes : i64
        %lane = arith.remui %local_index, %lanes : i64
        {invocation}
        {}",
        "}\n".repeat(6)
    );
}
