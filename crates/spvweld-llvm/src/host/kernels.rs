//! Finds the kernel of each launch, and what its SPIR-V takes from the host.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::{ABI, UNSUPPORTED};
use spvweld_diagnostics::codes::verify::{SYMBOL, TYPE, UNDEFINED};
use spvweld_ir::attributes::text::symbol;
use spvweld_ir::ops::gpu_host::{BLOCK_SLOTS, BOOL_BITS, CLUSTER_SLOTS, Layouts};
use spvweld_ir::ops::{arith, gpu, spirv};
use spvweld_ir::printer::list;
use spvweld_ir::{Attribute, Body, Name, OpId, OpRef, Type};
use spvweld_passes::rewrite::{BlockSymbols, for_each_symbol, module_block};
use spvweld_passes::{INTERFACE_VAR_ABI, Outcome};
use spvweld_spec::spirv::{ExecutionMode, ExecutionModel};

use super::arguments::Argument;
use super::launcher::HostCode;

/// A kernel that is launched.
pub(super) struct Kernel {
    /// As a launch names it, for messages.
    pub(super) path: String,
    pub(super) launcher: Name,
    /// In text order.
    pub(super) launches: Vec<OpId>,
    /// The `spirv.module`.
    pub(super) module: OpId,
    /// The `spirv.func` of its entry point.
    pub(super) function: OpId,
    /// The functions, variables and constants of the module that the function reaches, itself first.
    pub(super) reached: Vec<OpId>,
    /// Its `spirv.ExecutionMode`s.
    pub(super) modes: Vec<OpId>,
    /// `None` if the launch chooses it, as OpenCL allows.
    pub(super) workgroup_size: Option<[u32; 3]>,
    /// Those of a launch, and then the buffer of layouts if the kernel has one.
    pub(super) arguments: Vec<Argument>,
}

impl Kernel {
    /// An error at `op`, that also shows where the kernel is launched.
    pub(super) fn refusal(&self, op: OpRef<'_>, message: String) -> Diagnostic {
        let launch = op.body[self.launches[0]].span;
        let error = Diagnostic::new(UNSUPPORTED, op.span, message);
        error.with_related(launch, format!("`{}` is launched here", self.path))
    }

    /// The operands of the execution mode `wanted`, if the kernel has that.
    pub(super) fn mode(&self, body: &Body, wanted: ExecutionMode) -> Option<Vec<u32>> {
        let mut modes = self.modes.iter().map(|&it| body.op(it));
        let mode = modes.find(|it| it.enumerant("execution_mode") == Some(wanted as u32))?;
        mode.attribute("values")?
            .as_array()?
            .iter()
            .map(|it| Some(it.as_integer()? as u32))
            .collect()
    }
}

type Found<T> = Result<T, Box<Diagnostic>>;

/// The kernels of `launches`, in the order of their first launches, and what is wrong with any.
pub(super) fn launched(
    body: &Body,
    launches: impl Iterator<Item = OpId>,
    code: &mut HostCode,
) -> (Vec<Kernel>, Outcome) {
    let mut finder = Finder { body, modules: FxHashMap::default() };
    let (mut kernels, mut errors) = (Vec::<Kernel>::new(), Vec::new());
    // By `gpu.func`: the kernel's position, or `None` if it has an error.
    let mut positions = FxHashMap::default();
    for launch in launches.map(|it| body.op(it)) {
        let Ok(source) = finder.source(launch, code).map_err(|error| errors.push(*error)) else {
            continue;
        };
        let position = *positions.entry(source.id).or_insert_with(|| {
            kernels.push(finder.kernel(launch, source, code).map_err(|it| errors.extend(it)).ok()?);
            Some(kernels.len() - 1)
        });
        if let Some(kernel) = position.map(|it| &mut kernels[it]) {
            kernel.launches.push(launch.id);
            errors.extend(check_sizes(launch, kernel));
        }
    }
    (kernels, errors)
}

/// Each `gpu.module` of the host's module, and the `spirv.module` that was lowered from it.
pub(super) fn device_code(body: &Body, code: &HostCode) -> FxHashSet<OpId> {
    let sources = body.ops_in(code.block).filter(|op| op.is(&gpu::MODULE));
    sources.flat_map(|op| [Some(op), lowered_module(op, code)]).flatten().map(|op| op.id).collect()
}

/// `--convert-gpu-to-spirv` puts it first inside `source` for OpenCL, and else in front of it under a name
/// that says so. Text that was written by hand may have one there without a name.
fn lowered_module<'a>(source: OpRef<'a>, code: &HostCode) -> Option<OpRef<'a>> {
    let (body, name) = (source.body, format!("__spv__{}", source.symbol_name()?));
    let is_spirv = |op: &OpRef<'_>| op.is(&spirv::MODULE);
    let named = || code.symbols.get(&name).map(|it| body.op(it)).filter(is_spirv);
    let in_front = || {
        let previous = body.ops_in(source.parent).take_while(|it| it.id != source.id).last()?;
        Some(previous)
            .filter(|it| is_spirv(it) && it.symbol_name().is_none_or(|it| it.starts_with(&name)))
    };
    source.children().next().filter(is_spirv).or_else(named).or_else(in_front)
}

/// The symbols of a `gpu.module` or a `spirv.module`, and what else is looked up there by name.
struct ModuleIndex {
    symbols: BlockSymbols,
    /// The functions that are entry points of compute shaders or kernels, with their modes.
    entry_points: FxHashMap<Name, Vec<OpId>>,
    /// The symbols that each symbol mentions, as far as that has been asked for.
    mentions: FxHashMap<OpId, Vec<OpId>>,
}

impl ModuleIndex {
    fn of(module: OpRef<'_>) -> ModuleIndex {
        let function = |op: OpRef<'_>| op.attribute("fn")?.as_symbol().cloned();
        let computes = |op: &OpRef<'_>| {
            let model = op.enumerant("execution_model").and_then(ExecutionModel::from_u32);
            matches!(model, Some(ExecutionModel::GLCompute | ExecutionModel::Kernel))
        };
        let entry_points = module.children().filter(computes).filter_map(function);
        let mut entry_points: FxHashMap<_, _> = entry_points.map(|it| (it, Vec::new())).collect();
        for mode in module.children().filter(|op| op.is(&spirv::EXECUTION_MODE)) {
            if let Some(modes) = function(mode).and_then(|it| entry_points.get_mut(&it)) {
                modes.push(mode.id);
            }
        }
        let symbols = BlockSymbols::of(module.body, module_block(module.body, module.id));
        ModuleIndex { symbols, entry_points, mentions: FxHashMap::default() }
    }

    fn reach(&mut self, body: &Body, function: OpId) -> Vec<OpId> {
        let (mut reached, mut seen, mut next) =
            (vec![function], FxHashSet::from_iter([function]), 0);
        while let Some(&op) = reached.get(next) {
            let mentions = self.mentions.entry(op).or_insert_with(|| {
                let mut mentions = Vec::new();
                for (_, attribute) in body.op(op).walk().flat_map(|it| it.data().attributes.iter())
                {
                    for_each_symbol(attribute, &mut |name| mentions.extend(self.symbols.get(name)));
                }
                mentions
            });
            reached.extend(mentions.iter().filter(|&&it| seen.insert(it)));
            next += 1;
        }
        reached
    }
}

struct Finder<'a> {
    body: &'a Body,
    modules: FxHashMap<OpId, ModuleIndex>,
}

impl<'a> Finder<'a> {
    fn index(&mut self, module: OpRef<'_>) -> &mut ModuleIndex {
        self.modules.entry(module.id).or_insert_with(|| ModuleIndex::of(module))
    }

    /// The function in a `gpu.module` that `launch` names, if it takes the launch's arguments.
    fn source(&mut self, launch: OpRef<'_>, code: &HostCode) -> Found<OpRef<'a>> {
        let body = self.body;
        let path = launch.attribute("kernel").expect("a verified launch names its kernel");
        let error = |code, message| Box::new(Diagnostic::new(code, launch.span, message));
        let function = match path {
            Attribute::SymbolPath(names) if let [module, name] = &names[..] => {
                let module = code.symbols.get(module).map(|it| body.op(it));
                let module = module.filter(|it| it.is(&gpu::MODULE));
                module.and_then(|module| self.index(module).symbols.get(name))
            }
            _ => None,
        };
        let missing = || error(UNDEFINED, format!("no `gpu.module` here has the kernel `{path}`"));
        let function = body.op(function.ok_or_else(missing)?);
        let signature = function.symbol_type().and_then(Type::as_function);
        let signature = signature.filter(|_| function.attribute("gpu.kernel").is_some());
        let wanted =
            &signature.ok_or_else(|| error(SYMBOL, format!("`{path}` is no kernel")))?.inputs;
        let given: Vec<_> = launch.slot("arguments").iter().map(|&it| body[it].ty).collect();
        if given.len() != wanted.len() || given.iter().zip(wanted).any(|(a, &b)| !a.matches(b)) {
            let (wanted, given) = (list(wanted), list(&given));
            let message =
                format!("`{path}` takes `({wanted})`, but the launch gives it `({given})`");
            return Err(Box::new(
                error(TYPE, message).with_related(function.span, "the kernel is here"),
            ));
        }
        Ok(function)
    }

    /// The kernel that was lowered from `source`. It has no launches yet.
    fn kernel(
        &mut self,
        launch: OpRef<'_>,
        source: OpRef<'a>,
        code: &mut HostCode,
    ) -> Result<Kernel, Outcome> {
        let body = self.body;
        let source_module = source.parent_op().expect("a kernel is in a `gpu.module`");
        let [outer, name] =
            [source_module, source].map(|it| it.symbol_name().map_or("", Name::as_str));
        let path = format!("{}::{}", symbol(outer), symbol(name));
        let unprepared = |lack: &str, flags: &str| {
            let error = Diagnostic::new(ABI, launch.span, format!("`{path}` {lack}"));
            vec![error.with_help(format!("run `{flags}` before this pass"))]
        };
        let all_passes = "--convert-gpu-to-spirv --spirv-lower-abi-attrs --spirv-update-vce";
        let module = lowered_module(source_module, code);
        let module =
            module.ok_or_else(|| unprepared("has not been lowered to SPIR-V", all_passes))?;
        let index = self.index(module);
        let (Some(function), Some(modes)) =
            (index.symbols.get(name), index.entry_points.get(name).cloned())
        else {
            return Err(unprepared(
                "is no entry point of its `spirv.module`",
                "--spirv-lower-abi-attrs",
            ));
        };
        let mut kernel = Kernel {
            launcher: code.fresh_name(&format!("__spv__launch_{outer}_{name}"), source.id),
            launches: Vec::new(),
            module: module.id,
            function,
            reached: index.reach(body, function),
            modes,
            workgroup_size: None,
            arguments: Vec::new(),
            path,
        };
        let size = kernel.mode(body, ExecutionMode::LocalSize);
        kernel.workgroup_size =
            size.map(|it| [0, 1, 2].map(|axis| it.get(axis).copied().unwrap_or(1)));
        kernel.arguments = arguments(source, &kernel).map_err(|reasons| {
            let error = |(message, help)| {
                let message = format!("`{}` cannot be launched: {message}", kernel.path);
                let error = Diagnostic::new(ABI, launch.span, message).with_help(help);
                error.with_related(source.span, "the kernel is here")
            };
            Vec::from_iter(reasons.into_iter().map(error))
        })?;
        Ok(kernel)
    }
}

/// Pairs the arguments of `source` with the parameters of an OpenCL kernel, or with the variables of
/// a shader. Each error is a reason, and perhaps a help.
fn arguments(
    source: OpRef<'_>,
    kernel: &Kernel,
) -> Result<Vec<Argument>, Vec<(String, Option<String>)>> {
    let body = source.body;
    let inputs = |op: OpRef<'_>| {
        op.symbol_type().and_then(Type::as_function).map_or(&[][..], |it| &it.inputs)
    };
    let (types, parameters) = (inputs(source), inputs(body.op(kernel.function)));
    if !parameters.is_empty() && parameters.len() != types.len() {
        return Err(vec![(format!("its `spirv.func` takes {} arguments", parameters.len()), None)]);
    }
    let descriptor =
        |op: OpRef<'_>| Some((op.integer("descriptor_set")? as u32, op.integer("binding")? as u32));
    let mut unbound: Vec<_> =
        kernel.reached.iter().filter_map(|&it| Some((descriptor(body.op(it))?, it))).collect();
    let mut claim =
        |wanted| unbound.iter().position(|it| it.0 == wanted).map(|it| unbound.remove(it).1);
    let has_wide_booleans = source.parent_op().is_some_and(|it| it.attribute(BOOL_BITS).is_some());
    let (mut arguments, mut errors) = (Vec::new(), Vec::new());
    for (index, &ty) in types.iter().enumerate() {
        let written =
            source.attribute("arg_attrs").and_then(|it| it.as_array()?.get(index)?.as_dictionary());
        let wanted = match written.and_then(|it| it.get(INTERFACE_VAR_ABI)) {
            Some(&Attribute::InterfaceVarAbi { set, binding, .. }) => (set, binding),
            _ => (0, index as u32),
        };
        let variable = claim(wanted);
        let received = parameters.get(index).copied().or_else(|| body.op(variable?).symbol_type());
        match Argument::new(ty, received, variable, has_wide_booleans) {
            Ok(argument) => arguments.push(argument),
            Err((reason, help)) => errors.push((format!("argument {} {reason}", index + 1), help)),
        }
    }
    if let Some(layouts) = Layouts::of(source) {
        let variable = claim((0, layouts.binding));
        let received = variable.and_then(|it| body.op(it).symbol_type());
        arguments.push(Argument { ty: Type::NONE, received, variable, layouts: layouts.arguments });
    }
    let lack = |((set, binding), _)| {
        (format!("no argument is left for binding {binding} of set {set}"), None)
    };
    errors.extend(unbound.into_iter().map(lack));
    if errors.is_empty() { Ok(arguments) } else { Err(errors) }
}

/// The launcher checks the sizes that are not constant.
fn check_sizes(launch: OpRef<'_>, kernel: &Kernel) -> Option<Diagnostic> {
    if !launch.slot(CLUSTER_SLOTS[0]).is_empty() {
        return Some(Diagnostic::new(
            UNSUPPORTED,
            launch.span,
            "SPIR-V has no clusters of workgroups",
        ));
    }
    let constant = |slot| {
        let op = launch.body.defining_op(launch.slot(slot)[0]);
        op.filter(|it| it.is(&arith::CONSTANT))?.integer("value")
    };
    let (given, wanted) = (BLOCK_SLOTS.map(constant), kernel.workgroup_size?);
    if given
        .iter()
        .zip(wanted)
        .all(|(given, wanted)| given.is_none_or(|it| it == i64::from(wanted)))
    {
        return None;
    }
    let given = given.map(|it| it.map_or("?".to_owned(), |it| it.to_string()));
    let (path, given, wanted) = (&kernel.path, list(&given), list(wanted));
    let message = format!(
        "the launch has blocks of ({given}) threads, but `{path}` is compiled for ({wanted})"
    );
    let help = "make `threads in` and the kernel's `workgroup_size` equal".to_owned();
    let error = Diagnostic::new(ABI, launch.span, message).with_help(help);
    Some(error.with_related(launch.body[kernel.function].span, "the kernel is here"))
}
