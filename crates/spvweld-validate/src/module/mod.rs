//! The rules that take a whole module to check. Of a body they read only which globals and callees
//! it mentions, so they hold for an outline as they do for a binary.

mod builtins;
mod call_graph;
mod cooperative;
mod decorations;
mod entry_points;
mod graphs;
mod interface;
mod layout;
mod locations;
mod mesh_outputs;
mod modes;
mod newer;
mod non_semantic;
mod resources;
mod source_lines;
mod storage;
mod tile_images;
mod variable_pointers;

use spvweld_binary::facts::{DeclaredVariable, DecorationSummary, first_overnested_type};
use spvweld_binary::view;
use spvweld_binary::{EntryPoint, Id, Object, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::limits::MAX_TYPE_NESTING;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::spirv::{Capability, Decoration, MemoryModel, Op, StorageClass};
use spvweld_spec::{Api, Target, Triple, Version};

pub use self::call_graph::CallGraph;
pub use self::interface::interface_growth;
pub use self::newer::check_newer_declarations;
pub(crate) use self::newer::unknown_capabilities;
use crate::condition::{Setting, When};
use crate::names::Namer;
use crate::need::one_of;
use crate::rule::{Blame, Rule};
use crate::{Findings, ModuleOrigin, Need, OneOf, Problem, Stages, Strength};

/// Checks a binary or an outline that has, or will be given, `triple`.
pub fn check_module(
    graph: &CallGraph<'_>,
    triple: &Triple,
    target: &Target,
    input: ModuleOrigin,
) -> Vec<Problem> {
    check(graph, triple, target, Namer::of(graph.object(), input))
}

pub(crate) fn check<'a>(
    graph: &CallGraph<'a>,
    triple: &Triple,
    target: &'a Target,
    names: Namer<'a>,
) -> Vec<Problem> {
    let object = graph.object();
    let input = names.module.map_or(ModuleOrigin::Binary, |(_, input)| input);
    let setting = Setting::new(When::of_memory_model(object.memory_model()), triple, target);
    let mut rules = Rules {
        object,
        names,
        setting,
        triple: setting.triple,
        target,
        input,
        decorated: DecorationSummary::new(object),
        unlisted: 0,
        problems: check_newer_declarations(object).into_iter().map(Problem::from).collect(),
    };
    rules.memory_model();
    rules.non_semantic_sets();
    rules.graphs();
    rules.cooperative_matrices();
    rules.mesh_output_counts();
    // The rules below recurse into types, so they run only if no type nests too deeply.
    if rules.types_are_shallow() {
        rules.linkage();
        rules.decorations();
        if target.is_vulkan() {
            rules.vulkan_decorations();
        }
        rules.layouts();
        rules.storage();
        rules.variable_pointers();
        rules.builtin_variables();
        rules.builtin_blocks();
        rules.entry_points();
    }
    rules.problems
}

/// Whether the module has no entry point, not even a graph's, and so can only be a library.
pub fn lacks_entry_point(object: &Object) -> bool {
    let mut globals = object.section(Section::Trailing).chain(object.section(Section::Globals));
    object.section(Section::EntryPoints).len() == 0
        && !globals.any(|it| it.is(Op::GraphEntryPointARM))
}

/// Adds the needs that only the whole module shows.
pub(crate) fn add_needs(graph: &CallGraph<'_>, findings: &mut Findings) {
    let object = graph.object();
    let mut add = |offset, need| findings.add_need(offset, need);
    if lacks_entry_point(object) {
        let need = Need::new(one_of!(Linkage), "a module without an entry point");
        add(object.memory_model().offset, need.with_strength(Strength::OnceWhole));
    }
    let decorated = DecorationSummary::new(object);
    for entry in object.entry_points() {
        let variables = entry.interface.iter().filter_map(|&id| DeclaredVariable::of(object, id));
        for variable in variables {
            if !variable.is_input_or_output() {
                let phrase = "listing a variable other than an input or output in an interface";
                add(entry.offset, Need::new(OneOf::since(Version::V1_4), phrase));
            }
            builtins::needs(
                decorated.builtins_of(&variable),
                Stages::of_model(entry.model),
                |need| add(variable.offset, need),
            );
        }
    }
    for decoration in object.all_decorations().filter(|it| it.is(Decoration::NonWritable)) {
        let class = DeclaredVariable::of(object, decoration.target).map(|it| it.class);
        if matches!(class, Some(StorageClass::Function | StorageClass::Private)) {
            let phrase = "`NonWritable` on a `Function` or `Private` variable";
            add(decoration.instruction.offset, Need::new(OneOf::since(Version::V1_4), phrase));
        }
    }
}

/// An entry point with what it reaches.
struct CheckedEntryPoint<'a> {
    point: EntryPoint<'a>,
    stage: Stages,
    /// The global variables that it lists or uses, each once.
    variables: Vec<DeclaredVariable<'a>>,
    /// How many of `variables`, from the first, it uses.
    used: usize,
}

struct Rules<'a> {
    object: &'a Object,
    names: Namer<'a>,
    setting: Setting<'a>,
    /// With the capabilities that are implied.
    triple: Triple,
    target: &'a Target,
    input: ModuleOrigin,
    decorated: DecorationSummary,
    /// How many variables have been found missing from interfaces.
    unlisted: usize,
    problems: Vec<Problem>,
}

impl<'a> Rules<'a> {
    fn may_report(&self, rule: &Rule) -> bool {
        rule.holds_in(&self.setting)
    }

    /// Rules call this through [`crate::rule::require`].
    #[cold]
    fn report_broken(&mut self, rule: Rule, blame: Blame, message: String) {
        let diagnostic = rule.diagnostic(blame.offset, &message, self.setting.facts, self.input);
        let related = blame.related(self.names);
        self.push(related.fold(diagnostic, |it, (place, note)| it.with_related(place, note)));
    }

    fn report(&mut self, code: Code, offset: u32, message: impl Into<String>) {
        self.push(Diagnostic::new(code, offset, message));
    }

    fn push(&mut self, diagnostic: Diagnostic<u32>) {
        self.problems.push(diagnostic.into());
    }

    /// Reports a broken rule that spirv-val enforces only if `is_enforced`.
    fn push_partly_enforced(&mut self, is_enforced: bool, mut diagnostic: Diagnostic<u32>) {
        if !is_enforced {
            diagnostic.severity = self.input.severity_of_unenforced();
        }
        self.push(diagnostic);
    }

    fn has(&self, capability: Capability) -> bool {
        self.setting.has(capability)
    }

    /// An id as the user knows it, in backticks.
    fn name(&self, id: Id) -> String {
        self.names.name(id).to_string()
    }

    fn memory_model(&mut self) {
        let model = self.object.memory_model();
        let facts = When::of_memory_model(model);
        let is_vulkan_model = When::VULKAN_MODEL.holds_in(facts);
        let is_opencl = !When::LOGICAL.holds_in(facts)
            && model.view::<view::MemoryModel>().memory_model() == MemoryModel::OpenCL;
        let has_matrices =
            self.has(Capability::Shader) && self.has(Capability::CooperativeMatrixKHR);
        let rules = [
            (
                self.has(Capability::BindlessTextureNV)
                    && self.object.section(Section::MemoryModel).len() == 1,
                "the capability `BindlessTextureNV`, which lets images be chosen at run time or be in a struct, needs `OpSamplerImageAddressingModeNV`",
            ),
            (
                self.has(Capability::VulkanMemoryModel) && !is_vulkan_model,
                "the capability `VulkanMemoryModel`, and all that needs it, is only for the memory model `Vulkan`",
            ),
            (
                self.target.api == Api::OpenCl && !is_opencl,
                "OpenCL takes only `Physical32` or `Physical64` addressing, with the memory model `OpenCL`",
            ),
        ];
        if let Some((_, message)) = rules.into_iter().find(|(is_broken, _)| *is_broken) {
            self.report(codes::MEMORY_MODEL, model.offset, message);
        } else if has_matrices && !is_vulkan_model {
            let message = "a shader with cooperative matrices must have the memory model `Vulkan`";
            let is_declared =
                self.object.capabilities().any(|it| it == Capability::CooperativeMatrixKHR as u32);
            self.push_partly_enforced(
                is_declared,
                Diagnostic::new(codes::MEMORY_MODEL, model.offset, message),
            );
        }
    }

    fn types_are_shallow(&mut self) -> bool {
        let Some(declaration) = first_overnested_type(self.object) else { return true };
        let message =
            format!("this type contains itself, or nests more than {MAX_TYPE_NESTING} deep");
        self.report(codes::LIMIT, declaration.offset, message);
        false
    }
}
