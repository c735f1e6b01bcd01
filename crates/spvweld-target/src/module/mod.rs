//! The rules that take a whole module to check. Of a body they read only which globals and callees
//! it mentions, so they hold for an outline as they do for a binary.

mod builtins;
mod call_graph;
mod decorations;
mod entry_points;
mod interface;
mod layout;
mod locations;
mod marks;
mod modes;
mod newer;
mod resources;
mod sizes;

use spvweld_binary::{EntryPoint, Id, Instruction, Object, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::limits::MAX_TYPE_NESTING;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_spec::spirv::{Capability, Decoration, MemoryModel, Op, StorageClass};
use spvweld_spec::{Api, Target, Triple, Version};

pub use self::call_graph::CallGraph;
pub use self::interface::interface_growth;
use self::marks::Marks;
pub use self::newer::check_newer_declarations;
pub(crate) use self::newer::unknown_capabilities;
use crate::condition::When;
use crate::deduce::with_implied;
use crate::kinds::{is_array, without_arrays};
use crate::need::one_of;
use crate::{Findings, Input, Need, OneOf, Problem, Stages, Strength};

/// Checks a binary or an outline that has, or will be given, `triple`.
pub fn check_module(
    graph: &CallGraph<'_>,
    triple: &Triple,
    target: &Target,
    input: Input,
) -> Vec<Problem> {
    let object = graph.object();
    let triple = with_implied(triple);
    let mut rules = Rules {
        object,
        graph,
        triple,
        target,
        input,
        marks: Marks::new(object),
        unlisted: 0,
        problems: check_newer_declarations(object).into_iter().map(Problem::from).collect(),
    };
    rules.memory_model();
    // The rules on types recurse as deep as these nest.
    if rules.types_are_shallow() {
        rules.linkage();
        rules.decorations();
        if target.is_vulkan() {
            rules.vulkan_decorations();
        }
        rules.layouts();
        rules.builtin_variables();
        rules.builtin_blocks();
        rules.entry_points();
    }
    rules.problems
}

/// Adds the needs that only the whole module shows.
pub(crate) fn add_needs(graph: &CallGraph<'_>, findings: &mut Findings) {
    let object = graph.object();
    let mut add = |offset, need| findings.add_need(offset, need);
    let has_graph = object
        .section(Section::Trailing)
        .chain(object.section(Section::Globals))
        .any(|it| it.is(Op::GraphEntryPointARM));
    if object.section(Section::EntryPoints).len() == 0 && !has_graph {
        let need = Need::new(one_of!(Linkage), "a module without an entry point");
        add(object.memory_model().offset, need.with_strength(Strength::OnceWhole));
    }
    let marks = Marks::new(object);
    for entry in object.entry_points() {
        let variables = entry.interface.iter().filter_map(|&id| Variable::of(object, id));
        for variable in variables {
            if !variable.is_input_or_output() {
                let phrase = "listing a variable other than an input or output in an interface";
                add(entry.offset, Need::new(OneOf::since(Version::V1_4), phrase));
            }
            builtins::needs(
                marks.builtins_of(object, &variable),
                Stages::of_model(entry.model),
                |need| add(variable.offset, need),
            );
        }
    }
    for decoration in object.all_decorations().filter(|it| it.is(Decoration::NonWritable)) {
        let class = Variable::of(object, decoration.target).and_then(|it| it.class);
        if matches!(class, Some(StorageClass::Function | StorageClass::Private)) {
            let phrase = "`NonWritable` on a `Function` or `Private` variable";
            add(decoration.instruction.offset, Need::new(OneOf::since(Version::V1_4), phrase));
        }
    }
}

/// An `OpVariable`, or an untyped one.
#[derive(Clone, Copy)]
struct Variable<'a> {
    id: Id,
    offset: u32,
    class: Option<StorageClass>,
    /// The type that it holds, if it has one.
    pointee: Option<Instruction<'a>>,
}

impl<'a> Variable<'a> {
    fn of(object: &'a Object, id: Id) -> Option<Variable<'a>> {
        let definition = object.definition(id)?;
        let pointee = match definition.op() {
            Op::Variable => {
                object.type_of(id).filter(|it| it.is(Op::TypePointer)).map(|it| it.word(3))
            }
            Op::UntypedVariableKHR => None,
            _ => return None,
        };
        Some(Variable {
            id,
            offset: definition.offset,
            class: StorageClass::from_u32(definition.word(3)),
            pointee: pointee.and_then(|id| object.definition(id)),
        })
    }

    fn all(object: &'a Object) -> impl Iterator<Item = Variable<'a>> {
        let globals = object.section(Section::Globals).filter(|it| it.is(Op::Variable));
        globals.filter_map(|it| Variable::of(object, it.word(2)))
    }

    fn is(&self, class: StorageClass) -> bool {
        self.class == Some(class)
    }

    fn is_input_or_output(&self) -> bool {
        self.is(StorageClass::Input) || self.is(StorageClass::Output)
    }
}

/// An entry point with what it reaches.
struct Entry<'a> {
    point: EntryPoint<'a>,
    stage: Stages,
    /// The global variables that it lists or uses, each once.
    variables: Vec<Variable<'a>>,
    /// How many of `variables`, from the first, it uses.
    used: usize,
}

struct Rules<'a> {
    object: &'a Object,
    graph: &'a CallGraph<'a>,
    /// With the capabilities that are implied.
    triple: Triple,
    target: &'a Target,
    input: Input,
    marks: Marks,
    /// How many variables have been found missing from interfaces.
    unlisted: usize,
    problems: Vec<Problem>,
}

impl<'a> Rules<'a> {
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
        self.triple.capabilities.contains(capability)
    }

    fn is_decorated(&self, id: Id, decoration: Decoration) -> bool {
        self.object.decoration(id, decoration).is_some()
    }

    fn decoration_value(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.object.decoration(id, decoration).map(|it| it.value())
    }

    /// An id as the user knows it, in backticks.
    fn name(&self, id: Id) -> String {
        match (self.object.name(id).filter(|name| !name.is_empty()), self.input) {
            (Some(name), Input::Text | Input::DecodedText) => format!("`@{name}`"),
            (Some(name), Input::Binary) => format!("`{name}`"),
            (None, _) => format!("`%{id}`"),
        }
    }

    /// The type that the word at `index` of a type names.
    fn part(&self, of: Instruction<'a>, index: usize) -> Instruction<'a> {
        part(self.object, of, index)
    }

    /// The value of an integer constant, or the default of a specialization constant.
    fn constant(&self, id: Id) -> Option<u32> {
        let definition = self.object.definition(id)?;
        matches!(definition.op(), Op::Constant | Op::SpecConstant).then(|| definition.word(3))
    }

    fn memory_model(&mut self) {
        let model = self.object.memory_model();
        let facts = When::of_memory_model(model);
        let is_vulkan_model = When::VULKAN_MODEL.holds_in(facts);
        let is_opencl =
            !When::LOGICAL.holds_in(facts) && model.word(2) == MemoryModel::OpenCL as u32;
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
        let mut depths = self.object.id_map::<u16>();
        for declaration in self.object.section(Section::Globals) {
            let parts = match declaration.op() {
                Op::TypeStruct => declaration.words_from(2),
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeVector => {
                    &declaration.words[2..3]
                }
                _ => continue,
            };
            let depth_of = |&id: &Id| match self.object.definition(id) {
                Some(part)
                    if part.offset >= declaration.offset
                        && !part.is(Op::TypePointer)
                        && !part.is(Op::TypeUntypedPointerKHR) =>
                {
                    MAX_TYPE_NESTING + 2
                }
                _ => depths[id],
            };
            let depth = parts.iter().map(depth_of).max().unwrap_or(0) + 1;
            // A matrix of vectors may sit inside the deepest struct.
            if depth > MAX_TYPE_NESTING + 2 {
                let message = format!(
                    "this type contains itself, or nests more than {MAX_TYPE_NESTING} deep"
                );
                self.report(codes::LIMIT, declaration.offset, message);
                return false;
            }
            depths[declaration.word(1)] = depth;
        }
        true
    }
}

fn part<'a>(object: &'a Object, of: Instruction<'a>, index: usize) -> Instruction<'a> {
    object.definition(of.word(index)).unwrap_or(Instruction { offset: of.offset, words: &[0] })
}

fn innermost<'a>(object: &'a Object, of: Instruction<'a>) -> Instruction<'a> {
    without_arrays(of, |id| object.definition(id).unwrap_or(of))
}
