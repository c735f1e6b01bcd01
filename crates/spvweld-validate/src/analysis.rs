//! The findings of one module, gathered from its parts.

use rustc_hash::FxHashSet;
use spvweld_binary::{Instruction, Instructions, Object};
use spvweld_spec::grammar::Class;
use spvweld_spec::spirv::Op;

use crate::condition::When;
use crate::names::Namer;
use crate::scan::{Fault, Found, ScannedWords, scan_declarations, scan_functions};
use crate::{CallGraph, Findings, ModuleOrigin, Need, Stages, module};

/// What a module needs and breaks, at places of type `P`. Each need is kept at its first place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis<P = u32> {
    pub(crate) input: ModuleOrigin,
    /// A capability that the grammar lacks may be what needs any other declaration.
    pub(crate) has_unknown_capability: bool,
    /// What the memory model says.
    pub(crate) facts: When,
    /// The place of the memory model, which stands for the module.
    pub(crate) module: P,
    pub(crate) needs: Vec<(P, Need)>,
    pub(crate) faults: Vec<(P, Fault<P>)>,
    faults_of_types: Vec<Fault<()>>,
}

impl Analysis {
    /// Analyses a binary, or an outline, to which the findings of its functions are then added.
    pub fn new(graph: &CallGraph<'_>, input: ModuleOrigin) -> Analysis {
        let (object, is_binary) = (graph.object(), input == ModuleOrigin::Binary);
        let scanned = if is_binary { ScannedWords::Binary } else { ScannedWords::Outline };
        let names = Namer::of(object, input);
        let (tables, declarations) = scan_declarations(object, scanned, names, None);
        let bodies = if is_binary { object.functions().len() } else { 0 };
        let functions = scan_functions(object, &tables, 0..bodies, names, None);
        Analysis::of_parts(graph, input, &[&declarations, &functions])
    }

    pub(crate) fn of_parts(
        graph: &CallGraph<'_>,
        input: ModuleOrigin,
        parts: &[&Findings],
    ) -> Analysis {
        let object = graph.object();
        let memory_model = object.memory_model();
        let mut analysis = Analysis {
            input,
            has_unknown_capability: module::unknown_capabilities(object).next().is_some(),
            facts: When::of_memory_model(memory_model),
            module: memory_model.offset,
            needs: Vec::new(),
            faults: Vec::new(),
            faults_of_types: Vec::new(),
        };
        let mut of_module = Findings::default();
        module::add_needs(graph, &mut of_module);
        for findings in parts.iter().copied().chain([&of_module]) {
            analysis.add_by(findings, |offset| graph.stages_at(offset), |offset| offset);
        }
        analysis
    }
}

impl<P> Analysis<P> {
    /// Adds the findings of a function that entry points of these `stages` reach.
    pub fn add<Q: Copy>(
        &mut self,
        findings: &Findings<Q>,
        stages: Stages,
        place_of: impl FnMut(Q) -> P,
    ) {
        self.add_by(findings, |_| stages, place_of);
    }

    fn add_by<Q: Copy>(
        &mut self,
        findings: &Findings<Q>,
        stages_at: impl Fn(Q) -> Stages,
        mut place_of: impl FnMut(Q) -> P,
    ) {
        let holds = |place, stages: Stages| stages == Stages::ALL || stages_at(place).meets(stages);
        for &Found { place, stages, what: need } in
            findings.needs.iter().chain(&findings.needs_of_stages)
        {
            if holds(place, stages) && !self.needs.iter().any(|(_, known)| known.is_like(&need)) {
                self.needs.push((place_of(place), need));
            }
        }
        // Each function declares its own types, so a fault of a type may come many times.
        for &Found { place, stages, what: ref fault } in &findings.faults {
            if !holds(place, stages) {
                continue;
            }
            if fault.is_of_type && self.input != ModuleOrigin::Binary {
                let unplaced = fault.clone().map_places(drop);
                if self.faults_of_types.contains(&unplaced) {
                    continue;
                }
                self.faults_of_types.push(unplaced);
            }
            self.faults.push((place_of(place), fault.clone().map_places(&mut place_of)));
        }
    }

    /// The needs that hold for any shader, whatever its target.
    pub fn needs(&self) -> impl Iterator<Item = (&P, &Need)> {
        self.needs.iter().filter(|(_, need)| need.is_plain()).map(|(place, need)| (place, need))
    }

    /// Drops the broken rules, for a caller that is after the needs alone.
    pub fn without_faults(self) -> Analysis<P> {
        Analysis { faults: Vec::new(), ..self }
    }

    pub fn map_places<Q>(self, mut map: impl FnMut(P) -> Q) -> Analysis<Q> {
        Analysis {
            input: self.input,
            has_unknown_capability: self.has_unknown_capability,
            facts: self.facts,
            faults_of_types: self.faults_of_types,
            module: map(self.module),
            needs: self.needs.into_iter().map(|(place, need)| (map(place), need)).collect(),
            faults: self
                .faults
                .into_iter()
                .map(|(place, fault)| (map(place), fault.map_places(&mut map)))
                .collect(),
        }
    }
}

pub(crate) fn is_type_or_constant(instruction: Instruction<'_>) -> bool {
    matches!(instruction.class(), Some(Class::TypeDeclaration | Class::ConstantCreation))
}

/// Where the type or constant that is declared at `offset` is first put to use, directly or within
/// another: a place that means more to a user. Any other offset stays as it is.
pub fn first_use(object: &Object, offset: u32, input: ModuleOrigin) -> u32 {
    let words = object.words();
    let mut rest = Instructions::within(words, offset..words.len() as u32);
    let declared = rest.next().filter(|it| offset > 1 && is_type_or_constant(*it));
    let Some(id) = declared.and_then(|it| it.result_id()) else { return offset };
    let mut carriers = FxHashSet::from_iter([id]);
    let mut first_variable = None;
    for user in
        rest.filter(|it| !it.is(Op::ExtInst) || object.function_index_at(it.offset).is_some())
    {
        if !object.used_ids(user).any(|used| carriers.contains(&used)) {
            continue;
        }
        // A binary has source lines for instructions, and seldom for variables.
        if user.is(Op::Variable) && input == ModuleOrigin::Binary {
            first_variable.get_or_insert(user.offset);
        } else if !is_type_or_constant(user) {
            return user.offset;
        }
        carriers.extend(user.result_id());
    }
    first_variable.unwrap_or(offset)
}
