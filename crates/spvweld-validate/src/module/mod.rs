//! The rules that take a whole module to check. Of a body they read only which globals and callees
//! it mentions, so they hold for an outline as they do for a binary.

mod annotations;
mod builtin_table;
mod builtins;
mod call_graph;
mod cooperative;
mod decorations;
mod entry_points;
mod graphs;
mod interface;
mod layout;
mod locations;
mod memory_model;
mod mesh_outputs;
mod modes;
mod newer;
mod non_semantic;
mod resources;
mod source_lines;
mod storage;
mod tile_images;
mod variable_pointers;

use rustc_hash::FxHashSet;
use spvweld_binary::facts::{DeclaredVariable, DecorationSummary, first_overnested_type};
use spvweld_binary::{EntryPoint, Id, Object, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::limits::MAX_TYPE_NESTING;
use spvweld_diagnostics::{Code, Diagnostic, Severity};
use spvweld_spec::spirv::{Capability, Decoration, Op, StorageClass};
use spvweld_spec::{Target, Triple, Version};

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
    let mut rules = Rules::new(object, triple, target, names);
    rules.problems.extend(check_newer_declarations(object).into_iter().map(Problem::from));
    rules.memory_model();
    rules.non_semantic_sets();
    rules.graphs();
    rules.cooperative_matrices();
    rules.mesh_output_counts();
    // The rules below recurse into types, so they run only if no type nests too deeply.
    if rules.types_are_shallow() {
        rules.linkage();
        rules.annotations();
        rules.decorations();
        if target.is_vulkan() {
            rules.descriptor_bindings();
        }
        rules.fast_math_constants(graph);
        rules.layouts();
        rules.storage();
        rules.variable_pointers();
        rules.entry_points();
        rules.builtin_declarations(graph);
    }
    rules.problems
}

/// The places of the blocks that break the target's rules of layout. No type may nest too deeply.
pub(crate) fn layout_faults(object: &Object, triple: &Triple, target: &Target) -> Vec<u32> {
    let mut rules = Rules::new(object, triple, target, Namer::of(object, ModuleOrigin::Binary));
    rules.layouts();
    rules.problems.into_iter().map(|it| it.diagnostic.place).collect()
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
            let is_block =
                variable.pointee.is_some_and(|it| decorated.has(it.id, Decoration::Block));
            if is_block && variable.is(StorageClass::Workgroup) {
                let one_of = one_of!(WorkgroupMemoryExplicitLayoutKHR);
                add(variable.offset, Need::new(one_of, "a block in `Workgroup` memory"));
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

impl<'a> CheckedEntryPoint<'a> {
    /// Its inputs and outputs, each with its index in `variables`.
    fn inputs_and_outputs(&self) -> impl Iterator<Item = (usize, &DeclaredVariable<'a>)> {
        self.variables.iter().enumerate().filter(|(_, it)| it.is_input_or_output())
    }

    /// The place of a fault that a variable has only in this entry point.
    fn blame(&self, variable: &DeclaredVariable<'a>) -> Blame {
        Blame::from(variable.offset).note(self.point.offset, "the entry point")
    }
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
    /// The variables and members whose builtin has had its type checked for some stage.
    typed_builtins: FxHashSet<(Id, Option<u32>)>,
    problems: Vec<Problem>,
}

impl<'a> Rules<'a> {
    fn new(object: &'a Object, triple: &Triple, target: &'a Target, names: Namer<'a>) -> Rules<'a> {
        let setting = Setting::new(When::of_memory_model(object.memory_model()), triple, target);
        Rules {
            object,
            names,
            setting,
            triple: setting.triple,
            target,
            input: names.module.map_or(ModuleOrigin::Binary, |(_, input)| input),
            decorated: DecorationSummary::new(object),
            unlisted: 0,
            typed_builtins: FxHashSet::default(),
            problems: Vec::new(),
        }
    }

    fn may_report(&self, rule: &Rule) -> bool {
        rule.holds_in(&self.setting)
    }

    /// Rules call this through [`crate::rule::require`].
    #[cold]
    fn report_broken(&mut self, rule: Rule, blame: Blame, message: String) {
        let diagnostic = self.diagnostic(rule, blame.offset, &message);
        let related = blame.related(self.names);
        self.push(related.fold(diagnostic, |it, (place, note)| it.with_related(place, note)));
    }

    /// The diagnostic of a broken rule, for a caller that adds a help before it pushes it.
    fn diagnostic(&self, rule: Rule, offset: u32, message: &str) -> Diagnostic<u32> {
        rule.diagnostic(offset, message, self.setting.facts, self.input)
    }

    fn report(&mut self, code: Code, offset: u32, message: impl Into<String>) {
        self.push(Diagnostic::new(code, offset, message));
    }

    fn push(&mut self, diagnostic: Diagnostic<u32>) {
        self.problems.push(diagnostic.into());
    }

    /// Pushes a fault that no API accepts, although SPIR-V's own rules allow it.
    fn push_for_every_api(&mut self, diagnostic: Diagnostic<u32>) {
        let severity = if self.target.is_vulkan() { Severity::Error } else { Severity::Warning };
        self.push(Diagnostic { severity, ..diagnostic });
    }

    fn has(&self, capability: Capability) -> bool {
        self.setting.has(capability)
    }

    /// An id as the user knows it, in backticks.
    fn name(&self, id: Id) -> String {
        self.names.name(id).to_string()
    }

    fn types_are_shallow(&mut self) -> bool {
        let Some(declaration) = first_overnested_type(self.object) else { return true };
        let message =
            format!("this type contains itself, or nests more than {MAX_TYPE_NESTING} deep");
        self.report(codes::LIMIT, declaration.offset, message);
        false
    }
}
