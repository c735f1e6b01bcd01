//! The instructions of `NonSemantic.ClspvReflection` that speak for the whole module, as of the
//! SpecIds of the workgroup size. A host applies them to every kernel, so the inputs have to
//! agree, and what they agree on is said once.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spvweld_binary::Object;
use spvweld_binary::view::{self, View};
use spvweld_diagnostics::codes;

use super::Resolution;
use super::mentions::{InstructionSet, descriptions};
use crate::Diagnostic;
use crate::graph::Node;
use crate::rewrite::Amendment;

/// Something that at most one reflection instruction of a module may describe.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    /// The instruction of this name, of which a module has one.
    Module(&'static str),
    SpecId(u32),
    Binding(u32, u32),
    Printf(u32),
}

/// An instruction's name, and the values of its operands.
#[derive(Clone, PartialEq, Eq)]
struct Statement<'a> {
    name: &'static str,
    values: Vec<&'a [u32]>,
}

/// Each kernel has its own arguments, so any number of these may share a SpecId.
const LOCAL_ARGUMENT: &str = "ArgumentWorkgroup";

impl<'a> Statement<'a> {
    fn of(object: &'a Object, instruction: view::AnyExtInst<'_>) -> Option<Statement<'a>> {
        let import = view::ExtInstImport::of(object.definition(instruction.set())?)?;
        let set = spvweld_spec::grammar::ExtendedSet::named(&import.name())?;
        let value = |&id| {
            let definition = object.definition(id)?;
            Some(definition.words_from(definition.result_index()? + 1))
        };
        let values = instruction.operands().iter().map(value).collect::<Option<_>>()?;
        Some(Statement { name: set.instruction(instruction.instruction())?.name, values })
    }

    fn subjects(&self) -> Vec<Subject> {
        let number =
            |index: usize| self.values.get(index).and_then(|it| it.first()).copied().unwrap_or(0);
        let (module, binding) =
            (Subject::Module(self.name), Subject::Binding(number(0), number(1)));
        match self.name {
            LOCAL_ARGUMENT => vec![Subject::SpecId(number(2))],
            "PrintfInfo" => vec![Subject::Printf(number(0))],
            "LiteralSampler" | "ConstantDataStorageBuffer" | "ConstantDataUniform" => vec![binding],
            "ProgramScopeVariablesStorageBuffer" | "PrintfBufferStorageBuffer" => {
                vec![module, binding]
            }
            "ConstantDataPointerPushConstant"
            | "ProgramScopeVariablePointerPushConstant"
            | "PrintfBufferPointerPushConstant" => vec![module],
            name if name.starts_with("PushConstant") => vec![module],
            name if name.starts_with("SpecConstant") => {
                let ids = (0..self.values.len()).map(|index| Subject::SpecId(number(index)));
                [module].into_iter().chain(ids).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Resolution {
    pub(super) fn merge_reflection(&mut self) {
        let Resolution { graph, amendments, diagnostics, .. } = self;
        let mut firsts: FxHashMap<Subject, (Node, Statement<'_>)> = FxHashMap::default();
        for (unit, amendments) in graph.units.iter().zip(amendments) {
            let all =
                descriptions(&unit.object).filter(|it| it.0 == InstructionSet::ClspvReflection);
            for (_, instruction) in all {
                let Some(statement) = Statement::of(&unit.object, instruction) else { continue };
                let node = unit.node(instruction.result_id());
                for subject in statement.subjects() {
                    let (first, earlier) = match firsts.entry(subject) {
                        Entry::Occupied(entry) => &*entry.into_mut(),
                        Entry::Vacant(entry) => &*entry.insert((node, statement.clone())),
                    };
                    let are_arguments = [earlier.name, statement.name] == [LOCAL_ARGUMENT; 2];
                    if graph[*first].input == graph[node].input || are_arguments {
                        continue;
                    }
                    if *earlier == statement {
                        amendments.push(Amendment::Remove { offset: instruction.offset });
                        break;
                    }
                    let (file, first_file) = (graph.file(node), graph.file(*first));
                    let message = format!(
                        "the reflection of `{file}` has a `{}` that contradicts the `{}` of `{first_file}`{}",
                        statement.name,
                        earlier.name,
                        describe(subject),
                    );
                    let help = "a host applies it to every kernel of the module, so compile the \
                                sources together, or link the kernels apart";
                    diagnostics.push(
                        Diagnostic::new(codes::link::REFLECTION_CLASH, graph.place(node), message)
                            .with_related(graph.place(*first), "this says otherwise")
                            .with_help(help.to_owned()),
                    );
                    break;
                }
            }
        }
    }
}

fn describe(subject: Subject) -> String {
    match subject {
        Subject::Module(_) => String::new(),
        Subject::SpecId(id) => format!(" on SpecId {id}"),
        Subject::Binding(set, binding) => format!(" on set {set}, binding {binding}"),
        Subject::Printf(id) => format!(" on the format number {id}"),
    }
}
