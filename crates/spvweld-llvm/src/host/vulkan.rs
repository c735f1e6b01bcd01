//! The launcher that hands a kernel's binary to the runtime `spvweld-vulkan`.
//!
//! The structures and the text of needs that are written here are read by that crate's `launch.rs`,
//! `buffers.rs` and `needs.rs`.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::Object;
use spvweld_binary::facts::{DeclaredVariable, DescriptorType};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::{TARGET_ENV, UNSUPPORTED};
use spvweld_encode::{Assembled, Bodies, ModuleSource, assemble};
use spvweld_ir::attributes::text::symbol;
use spvweld_ir::ops::{gpu_host, memref, spirv};
use spvweld_ir::printer::list;
use spvweld_ir::verifier::Place;
use spvweld_ir::{Attribute, Body, OpId, OpRef, ValueId};
use spvweld_passes::triples::{REQUIRES, module_target};
use spvweld_passes::{Outcome, PassSettings};
use spvweld_spec::device::DeviceRequirement;
use spvweld_spec::spirv::{Decoration, MemoryModel, StorageClass};
use spvweld_spec::{Api, Target};
use spvweld_validate::{DeviceNeed, check_binary, device_needs};

use super::arguments::write_arguments;
use super::kernels::Kernel;
use super::launcher::{HostCode, Launcher, code};
use crate::decorations::decoration;

const LAUNCH: &str = "@spvweld_vulkan_launch";
const LAUNCH_INPUTS: &str = "(!llvm.ptr, i32, i32, i32, !llvm.ptr, i32)";
const KERNEL: &str = "!llvm.struct<(ptr, i64, ptr, ptr, i32, i32, i32)>";
const BINDING: &str = "!llvm.struct<(ptr, i64, i32, i32, i8)>";

/// The minor version of Vulkan that the runtime needs in any case.
const LEAST_VERSION: u8 = 2;

/// A `spirv.module` that has become constants of the host.
struct Embedded {
    code: String,
    word_count: usize,
    needs: String,
    /// The type of descriptor of each variable that has one.
    descriptors: FxHashMap<OpId, DescriptorType>,
}

pub(super) fn write_launchers(
    body: &mut Body,
    kernels: &[Kernel],
    code: &mut HostCode,
    options: &PassSettings,
) -> Outcome {
    kernels.iter().for_each(|kernel| mark_aliases(body, kernel));
    let (mut modules, mut errors) = (FxHashMap::default(), Vec::new());
    for kernel in kernels {
        let embed =
            || embed(body.op(kernel.module), code, options).map_err(|it| errors.extend(it)).ok();
        if let Some(module) = modules.entry(kernel.module).or_insert_with(embed) {
            errors.extend(write_launcher(body, kernel, module, code));
        }
    }
    if !kernels.is_empty() {
        code!(code, "func.func private {LAUNCH}{LAUNCH_INPUTS}");
    }
    errors
}

/// The op that allocated the memory of `memref`, if that is in plain sight.
fn allocation(body: &Body, memref: ValueId) -> Option<OpId> {
    let sources = std::iter::successors(body.defining_op(memref), |op| {
        op.operands.first().filter(|_| op.is(&memref::CAST)).and_then(|&it| body.defining_op(it))
    });
    // Outside a function, a cast may be its own operand.
    let allocates =
        |op: &OpRef<'_>| [&memref::ALLOC, &memref::ALLOCA, &gpu_host::ALLOC].contains(&op.def);
    sources.take(8).find(allocates).map(|op| op.id)
}

/// Memrefs may overlap, but a driver takes two variables to be apart unless they are `Aliased`.
fn mark_aliases(body: &mut Body, kernel: &Kernel) {
    let buffers = kernel.arguments.iter().enumerate().filter(|(_, it)| it.element().is_some());
    let buffers: Vec<_> = buffers.filter_map(|(index, it)| Some((index, it.variable?))).collect();
    let are_apart = |&launch: &OpId| {
        let (values, mut seen) = (body.op(launch).slot("arguments"), FxHashSet::default());
        buffers
            .iter()
            .all(|&(index, _)| allocation(body, values[index]).is_some_and(|it| seen.insert(it)))
    };
    if buffers.len() > 1 && !kernel.launches.iter().all(are_apart) {
        for (_, variable) in buffers {
            if decoration(body.op(variable), Decoration::Restrict).is_none() {
                body[variable].attributes.set("aliased", Attribute::Unit);
            }
        }
    }
}

/// Encodes `module`, and checks it for Vulkan, since a driver does not.
fn embed(
    module: OpRef<'_>,
    code: &mut HostCode,
    options: &PassSettings,
) -> Result<Embedded, Outcome> {
    let refusal = |code, message: &str, help: &str| {
        vec![Diagnostic::new(code, module.span, message).with_help(help.to_owned())]
    };
    if module.enumerant("memory_model") == Some(MemoryModel::OpenCL as u32) {
        let help =
            "give it a target with `Shader`, or run it on the CPU with `--lower-host-to-llvm`";
        return Err(refusal(
            UNSUPPORTED,
            "Vulkan cannot run the kernels of an OpenCL module",
            help,
        ));
    } else if module.attribute(REQUIRES).is_none() {
        let help = "run `--spirv-update-vce` before this pass";
        return Err(refusal(TARGET_ENV, "the module does not say what it requires", help));
    }
    let Assembled { words, origins, symbols, diagnostics, .. } =
        assemble(ModuleSource::whole(module), Bodies::Inline);
    let span_of = |place| if let Some(Place::Skeleton(span)) = place { span } else { module.span };
    refuse_errors(diagnostics.into_iter().map(|it| it.map_places(|it| span_of(Some(it)))))?;
    let span_at = |offset| span_of(origins.at(offset));
    let object = Object::from_words(words).map_err(|it| vec![it.map_places(span_at)])?;
    let (vulkan, needs) = least_vulkan(&object);
    let target = vulkan.and(&module_target(module, options.target.as_ref()));
    let target =
        target.relaxed_by(options.target.as_ref().map(|it| it.features).unwrap_or_default());
    refuse_errors(check_binary(&object, &target).into_iter().map(|it| it.map_places(span_at)))?;

    let descriptor = |id| DescriptorType::of(&object, &DeclaredVariable::of(&object, id)?);
    let descriptors = (1..).zip(&symbols).filter_map(|(id, it)| Some((it.op, descriptor(id)?)));
    let prefix = module.symbol_name().map_or("__spv_", |it| it);
    let name = symbol(&code.fresh_name(&format!("{prefix}_binary"), module.id)).to_string();
    let (words, word_count) = (list(object.words()), object.words().len());
    code!(
        code,
        "llvm.mlir.global private constant {name}(dense<[{words}]> : tensor<{word_count}xi32>) : !llvm.array<{word_count} x i32>"
    );
    let needs = code.string(&format!("{prefix}_needs"), module.id, &needs);
    Ok(Embedded { code: name, word_count, needs, descriptors: descriptors.collect() })
}

fn refuse_errors(found: impl Iterator<Item = Diagnostic>) -> Result<(), Outcome> {
    let errors: Vec<_> = found.filter(Diagnostic::is_error).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// The first version of Vulkan in which both the runtime and `object` work, and what a device needs
/// in that version, as the runtime reads it.
fn least_vulkan(object: &Object) -> (Target, String) {
    let mut minor = match Api::vulkan_for(object.version()) {
        Api::Vulkan { minor } => minor.max(LEAST_VERSION),
        _ => LEAST_VERSION,
    };
    loop {
        let target =
            Target::named(&format!("vulkan1.{minor}")).expect("a version that a need names");
        let needs = device_needs(object, &target);
        match needs.first().map(|it| it.requirement) {
            Some(DeviceRequirement::Version { minor: later }) if later > minor => minor = later,
            _ => {
                let version = format!("version {minor}\tVulkan 1.{minor}\n");
                return (target, version + &String::from_iter(needs.iter().map(line_of_need)));
            }
        }
    }
}

fn line_of_need(DeviceNeed { requirement, reason, .. }: &DeviceNeed) -> String {
    let need = match *requirement {
        DeviceRequirement::Version { minor } => format!("version {minor}"),
        DeviceRequirement::InstanceExtension(name) => format!("instance-extension {name}"),
        DeviceRequirement::Extension(name) => format!("extension {name}"),
        DeviceRequirement::Feature(it) => format!("feature {} {}", it.structure_type, it.index),
        DeviceRequirement::Property { name, flag, .. } => {
            format!("property {}", flag.unwrap_or(name))
        }
    };
    format!("{need}\t{requirement}, for {reason}\n")
}

/// A member of a structure that the runtime takes.
enum Member {
    /// A value of the launcher, and its type.
    Value(String, &'static str),
    Number(u64, &'static str),
    AddressOf(String),
}

/// Stores `members` as the structure at `index` of the array `%{array}`, whose elements are of type `ty`.
fn write_structure(
    out: &mut Launcher<'_>,
    array: &str,
    index: usize,
    ty: &str,
    members: Vec<Member>,
) {
    for (position, member) in members.into_iter().enumerate() {
        let name = format!("%{array}{index}_{position}");
        let (value, member_type) = match member {
            Member::Value(value, ty) => (value, ty),
            Member::Number(number, ty) => {
                code!(out, "{name} = arith.constant {number} : {ty}");
                (name.clone(), ty)
            }
            Member::AddressOf(global) => {
                code!(out, "{name} = llvm.mlir.addressof {global} : !llvm.ptr");
                (name.clone(), "!llvm.ptr")
            }
        };
        code!(
            out,
            "{name}_at = llvm.getelementptr %{array}[{index}, {position}] : (!llvm.ptr) -> !llvm.ptr, {ty}
            llvm.store {value}, {name}_at : {member_type}, !llvm.ptr"
        );
    }
}

fn write_launcher(body: &Body, kernel: &Kernel, module: &Embedded, code: &mut HostCode) -> Outcome {
    use Member::*;
    let function = body.op(kernel.function);
    let Some(size) = kernel.workgroup_size else {
        return vec![
            kernel.refusal(
                function,
                "a launch on Vulkan needs the execution mode `LocalSize`".into(),
            ),
        ];
    };
    let errors = Vec::from_iter(
        kernel.reached.iter().filter_map(|&it| check_variable(body.op(it), kernel, module)),
    );
    let name = function.symbol_name().map_or("", |it| it);
    let name = code.string(&format!("{}_name", kernel.launcher), function.id, name);
    let mut out = Launcher::start(code, kernel);
    write_arguments(&mut out, &kernel.arguments, true);
    let bound =
        kernel.arguments.iter().enumerate().filter_map(|(n, it)| Some((n, body.op(it.variable?))));
    let count = bound.clone().count();
    code!(
        out,
        "%kernel = llvm.alloca %one x {KERNEL} : (i64) -> !llvm.ptr
        %count = arith.constant {count} : i32
        %bindings = llvm.alloca %one x !llvm.array<{} x {BINDING}> : (i64) -> !llvm.ptr",
        count.max(1)
    );
    let words = Number(module.word_count as u64, "i64");
    let mut members = vec![
        AddressOf(module.code.clone()),
        words,
        AddressOf(name),
        AddressOf(module.needs.clone()),
    ];
    members.extend(size.map(|it| Number(it.into(), "i32")));
    write_structure(&mut out, "kernel", 0, KERNEL, members);
    for (index, (n, variable)) in bound.enumerate() {
        let [set, binding] = ["descriptor_set", "binding"]
            .map(|it| Number(variable.integer(it).unwrap_or(0) as u32 as u64, "i32"));
        let is_uniform =
            module.descriptors.get(&variable.id) == Some(&DescriptorType::UniformBuffer);
        let (address, bytes) =
            (Value(format!("%address{n}"), "!llvm.ptr"), Value(format!("%bytes{n}"), "i64"));
        write_structure(
            &mut out,
            "bindings",
            index,
            BINDING,
            vec![address, bytes, set, binding, Number(is_uniform.into(), "i8")],
        );
    }
    (0..3).for_each(|axis| code!(out, "%groups{axis} = arith.trunci %grid{axis} : i64 to i32"));
    code!(
        out,
        "func.call {LAUNCH}(%kernel, %groups0, %groups1, %groups2, %bindings, %count) : {LAUNCH_INPUTS} -> ()"
    );
    out.finish();
    errors
}

/// Refuses a variable that the host would have to provide, unless it is a buffer.
fn check_variable(op: OpRef<'_>, kernel: &Kernel, module: &Embedded) -> Option<Diagnostic> {
    use StorageClass::{Input, Private, Workgroup};
    let (_, class) = op.symbol_type().filter(|_| op.is(&spirv::GLOBAL_VARIABLE))?.as_pointer()?;
    let descriptor = module.descriptors.get(&op.id);
    let is_provided = matches!(class, Input | Private | Workgroup)
        || matches!(
            descriptor,
            Some(DescriptorType::StorageBuffer | DescriptorType::UniformBuffer)
        );
    let message =
        || format!("a launch binds storage and uniform buffers, but this is `{class:?}` memory");
    (!is_provided).then(|| kernel.refusal(op, message()))
}
