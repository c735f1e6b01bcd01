//! Checks a binary in three steps, of which the second can be spread over threads.

use std::ops::Range;

use spvweld_binary::{HEADER_WORDS, Id, Instructions, Object, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target::UNNEEDED;
use spvweld_spec::{Target, Triple};

use crate::condition::{Setting, When};
use crate::names::{IdNames, Namer};
use crate::scan::{ModuleTables, ScannedWords, scan_declarations, scan_functions};
use crate::{
    Analysis, CallGraph, Declared, Findings, ModuleOrigin, Problem, Proviso, Stages,
    declaration_offset, declared_triple, first_use, module,
};

/// How many problems are moved to a first use, since each costs a pass over the module. Problems
/// of requirements come first, and no module has this many of them.
const MAX_MOVED_TO_USE: usize = 256;

/// A binary and what it is checked for.
#[derive(Clone, Copy)]
pub struct Validator<'a> {
    object: &'a Object,
    target: &'a Target,
    names: Namer<'a>,
    also_declared: Option<&'a Triple>,
}

/// What the scan of everything outside the functions has found. Scans of functions only read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declarations {
    triple: Triple,
    tables: ModuleTables,
    findings: Findings,
}

impl<'a> Validator<'a> {
    pub fn new(object: &'a Object, target: &'a Target) -> Validator<'a> {
        Validator {
            object,
            target,
            names: Namer::of(object, ModuleOrigin::Binary),
            also_declared: None,
        }
    }

    /// Judges the binary as a part of a module that declares `triple` too.
    pub fn also_declaring(self, triple: &'a Triple) -> Validator<'a> {
        Validator { also_declared: Some(triple), ..self }
    }

    /// Makes messages ask `names` before they fall back on `OpName` and on the number.
    pub fn with_names(self, names: &'a IdNames<'a>) -> Validator<'a> {
        Validator { names: Namer { given: Some(names), ..self.names }, ..self }
    }

    /// Scans everything outside the functions.
    pub fn declarations(self) -> Declarations {
        let own = declared_triple(self.object);
        let triple = self.also_declared.map_or(own, |it| own.union(it));
        let (tables, findings) = scan_declarations(
            self.object,
            ScannedWords::Binary,
            self.names,
            Some(self.setting(&triple)),
        );
        Declarations { triple, tables, findings }
    }

    /// Scans the functions at these indices of [`Object::functions`].
    pub fn functions(self, declarations: &Declarations, indices: Range<usize>) -> Findings {
        let setting = Some(self.setting(&declarations.triple));
        scan_functions(self.object, &declarations.tables, indices, self.names, setting)
    }

    /// Judges the findings of all the functions, in their order, and runs the whole-module rules.
    /// A place is the word of the operand at fault, or the first word of an instruction.
    pub fn finish<'f>(
        self,
        declarations: &'f Declarations,
        functions: impl IntoIterator<Item = &'f Findings>,
    ) -> Vec<Diagnostic<u32>> {
        self.problems(declarations, functions, None).into_iter().map(|it| it.diagnostic).collect()
    }

    /// The whole-module rules, which may run beside the scans of the functions.
    pub fn whole_module(self, declarations: &Declarations) -> Vec<Problem> {
        self.whole_module_of(&CallGraph::new(self.object), declarations)
    }

    fn whole_module_of(self, graph: &CallGraph<'a>, declarations: &Declarations) -> Vec<Problem> {
        match declarations.tables.has_broken_type {
            true => Vec::new(),
            false => module::check(graph, &declarations.triple, self.target, self.names),
        }
    }

    /// Like [`Validator::finish`], with the remedies. It takes the result of
    /// [`Validator::whole_module`] if the caller has it.
    pub fn problems<'f>(
        self,
        declarations: &'f Declarations,
        functions: impl IntoIterator<Item = &'f Findings>,
        whole_module: Option<Vec<Problem>>,
    ) -> Vec<Problem> {
        let (object, triple) = (self.object, declarations.triple);
        let graph = CallGraph::new(object);
        let parts: Vec<_> = [&declarations.findings].into_iter().chain(functions).collect();
        let analysis = Analysis::of_parts(&graph, ModuleOrigin::Binary, &parts);
        let declared = Declared { triple, place_of: &|member| declaration_offset(object, member) };
        let mut problems = analysis.check(Some(&declared), self.target);
        if parts.iter().any(|it| it.has_gaps) {
            // What was skipped may need anything.
            problems.retain(|it| it.diagnostic.code != UNNEEDED);
        }
        for problem in problems.iter_mut().take(MAX_MOVED_TO_USE) {
            let place = &mut problem.diagnostic.place;
            if object.section_starts(Section::Globals).binary_search(place).is_ok() {
                *place = first_use(object, *place, ModuleOrigin::Binary);
            }
        }
        problems.extend(whole_module.unwrap_or_else(|| self.whole_module_of(&graph, declarations)));
        problems.sort_by_key(|problem| problem.diagnostic.place);
        problems
    }

    /// All three steps, on this thread.
    pub fn check(self) -> Vec<Diagnostic<u32>> {
        self.check_with_provisos().0
    }

    /// Like [`Validator::check`], for a binary that is going to be linked.
    pub fn check_with_provisos(self) -> (Vec<Diagnostic<u32>>, Vec<Proviso>) {
        let declarations = self.declarations();
        let functions = self.functions(&declarations, 0..self.object.functions().len());
        (self.finish(&declarations, [&functions]), Proviso::all_of(self.object, [&functions]))
    }

    /// Whether [`Validator::check`] would surely find no error, for a binary whose functions have
    /// been scanned before. Of those it scans only the `changed` ones, and those with a proviso that
    /// may hold. The function of a proviso may be gone.
    pub fn is_surely_valid(self, provisos: &[Proviso], changed: &[Id]) -> bool {
        let (object, declarations) = (self.object, self.declarations());
        let (setting, graph) = (self.setting(&declarations.triple), CallGraph::new(object));
        let mut indices =
            Vec::from_iter(changed.iter().filter_map(|&id| object.function_index(id)));
        for proviso in provisos {
            match object.function_index(proviso.function) {
                Some(index) if proviso.may_hold(&setting, graph.stages_of(index)) => {
                    indices.push(index)
                }
                None if proviso.is_shared && proviso.may_hold(&setting, Stages::NONE) => {
                    return false;
                }
                _ => {}
            }
        }
        indices.sort_unstable();
        indices.dedup();
        let tables = &declarations.tables;
        let functions =
            scan_functions(object, tables, indices.into_iter(), self.names, Some(setting));
        !self.finish(&declarations, [&functions]).iter().any(Diagnostic::is_error)
    }

    fn setting(self, triple: &Triple) -> Setting<'a> {
        Setting::new(When::of_memory_model(self.object.memory_model()), triple, self.target)
    }
}

/// Moves each place from an operand to the first word of its instruction.
pub fn at_instructions(object: &Object, found: Vec<Diagnostic<u32>>) -> Vec<Diagnostic<u32>> {
    let places = found.iter().flat_map(|it| it.related.iter().map(|it| it.place).chain([it.place]));
    let last = places.max().unwrap_or(0);
    let all = Instructions::within(object.words(), HEADER_WORDS as u32..u32::MAX);
    let starts: Vec<_> = all.map(|it| it.offset).take_while(|&start| start <= last).collect();
    let start_of = |place: u32| {
        let before = &starts[..starts.partition_point(|&start| start <= place)];
        before.last().copied().unwrap_or(place)
    };
    found.into_iter().map(|it| it.map_places(start_of)).collect()
}
