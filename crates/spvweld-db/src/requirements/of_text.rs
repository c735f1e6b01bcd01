//! The requirements rule and the whole-module rules on a text module.

use rustc_hash::FxHashSet;
use spvweld_binary::{Id, Object, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_edits::{Fixer, declared_member};
use spvweld_ir::attributes::{TargetEnv, Vce};
use spvweld_ir::{OpState, extension};
use spvweld_passes::rewrite::target_env;
use spvweld_passes::triples::{declared_triple, vce_of};
use spvweld_spec::{Target, Triple};
use spvweld_validate::{
    Analysis, CallGraph, Declared, ModuleOrigin, Problem, Remedy, Stages, TripleMember,
    check_module, interface_growth,
};

use crate::Db;
use crate::target::{CheckTargets, TargetKey, closure};
use crate::text::{
    DialectModule, Encoding, Place, inline_functions, items, locate, outline, skeleton, verify,
};

/// The needs and faults of a module outside its function items. Most edits leave them equal.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct OutlineAnalysis {
    pub(super) analysis: Analysis<Place>,
    /// The number of each function item, and the stages that reach it.
    functions: Vec<(u32, Stages)>,
    is_complete: bool,
}

#[salsa::tracked]
pub(super) fn outline_analysis<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
) -> Option<OutlineAnalysis> {
    let (outline, skeleton) = (outline(db, module), skeleton(db, module.file(db)));
    let graph = CallGraph::new(outline.object.as_ref()?);
    let mut analysis = Analysis::new(&graph, input_of(db, module))
        .map_places(|word| place_at(db, module, outline, word));
    let (mut functions, mut is_complete) = (Vec::new(), outline.is_complete);
    let inline = inline_functions(db, module);
    for (id, symbol) in (1..).zip(&outline.symbols) {
        let op = skeleton.body.op(symbol.op);
        if let OpState::Elided(function) = op.state {
            functions.push((function, graph.stages(id)));
        } else if let Some(code) = inline.get(&op.id) {
            analysis.add(&code.findings, graph.stages(id), Place::Skeleton);
            is_complete &= code.fragment.is_complete;
        }
    }
    Some(OutlineAnalysis { analysis, functions, is_complete })
}

fn target_of<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    given: Option<&Target>,
) -> &'db Target {
    let environment = target_env(module.op(db)).map(|it| TargetEnv::clone(it));
    closure(db, TargetKey::new(db, given.cloned(), environment))
}

fn input_of(db: &dyn Db, module: DialectModule<'_>) -> ModuleOrigin {
    match module.op(db).attribute(extension::DECODED) {
        Some(_) => ModuleOrigin::DecodedText,
        None => ModuleOrigin::Text,
    }
}

pub(crate) fn place_at(
    db: &dyn Db,
    module: DialectModule<'_>,
    outline: &Encoding,
    word: u32,
) -> Place {
    let is_memory_model =
        outline.object.as_ref().is_some_and(|it| it.memory_model().range().contains(&word));
    if is_memory_model && let Some(source) = module.file(db).decoded_from(db) {
        return Place::Skeleton(Span::at(source.memory_model().offset));
    }
    outline.origins.at(word).unwrap_or_else(|| Place::Skeleton(module.op(db).span))
}

/// The instruction of `source` that declares `member`, as a span of the IR decoded from it.
fn span_of_declaration(source: &Object, member: TripleMember) -> Option<Span> {
    let mut all = source.section(Section::Capabilities).chain(source.section(Section::Extensions));
    all.find(|&it| declared_member(it) == Some(member)).map(|it| Span::at(it.offset))
}

/// The triple and the target by which a module is judged.
#[salsa::interned(debug)]
struct JudgedBy<'db> {
    triple: Triple,
    /// Interfaces grow by themselves for a deduced version.
    is_deduced: bool,
    target: Target,
}

#[salsa::tracked(returns(deref))]
fn module_rules<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    standard: JudgedBy<'db>,
) -> Vec<Problem<Place>> {
    let outline = outline(db, module);
    let Some(object) = &outline.object else { return Vec::new() };
    let (graph, triple) = (CallGraph::new(object), standard.triple(db));
    let mut problems = check_module(&graph, triple, standard.target(db), input_of(db, module));
    if *standard.is_deduced(db) {
        let growth = interface_growth(&graph, triple.version).into_iter();
        let grown: FxHashSet<Id> = growth.flat_map(|(_, variables)| variables).collect();
        problems.retain(
            |it| !matches!(it.remedies[..], [Remedy::AddToInterface(id)] if grown.contains(&id)),
        );
    }
    // What seems to be missing may only be broken, which has its own diagnostic.
    let may_be_left_out =
        [codes::EXECUTION_MODE, codes::WORKGROUP_SIZE, codes::DECORATION, codes::LOCATION];
    let is_sure =
        |it: &Problem| outline.is_complete || !may_be_left_out.contains(&it.diagnostic.code);
    let locate = |Problem { diagnostic, remedies }: Problem| Problem {
        diagnostic: diagnostic.map_places(|word| place_at(db, module, outline, word)),
        remedies,
    };
    problems.into_iter().filter(is_sure).map(locate).collect()
}

/// A module with the findings of all its functions, at spans of the file.
pub(super) struct AnalyzedModule<'db> {
    db: &'db dyn Db,
    module: DialectModule<'db>,
    pub(super) analysis: Analysis<Span>,
    pub(super) target: &'db Target,
    /// Whether the rule has seen every op.
    is_complete: bool,
}

impl<'db> AnalyzedModule<'db> {
    pub(super) fn new(
        db: &'db dyn Db,
        module: DialectModule<'db>,
        given: Option<&Target>,
    ) -> Option<AnalyzedModule<'db>> {
        let (file, outline) = (module.file(db), outline_analysis(db, module).as_ref()?);
        let mut analysis = outline.analysis.clone().map_places(|place| locate(db, file, place));
        let (mut is_complete, functions) = (outline.is_complete, &items(db, file).functions);
        for &(function, stages) in &outline.functions {
            let placed = functions[function as usize];
            let code = &verify(db, placed.item).code;
            analysis.add(&code.findings, stages, |span| span.shifted(placed.span.start));
            is_complete &= code.fragment.is_complete;
        }
        Some(AnalyzedModule {
            db,
            module,
            analysis,
            target: target_of(db, module, given),
            is_complete,
        })
    }

    /// Where the module's op is.
    pub(super) fn span(&self) -> Span {
        locate(self.db, self.module.file(self.db), Place::Skeleton(self.module.op(self.db).span))
    }

    fn diagnostics(&self, guide: Option<&Target>) -> impl Iterator<Item = Diagnostic> + use<'db> {
        let (db, file) = (self.db, self.module.file(self.db));
        let written = declared_triple(self.module.op(db));
        // The text that a given IR came from may say something else, so no fix can edit it.
        let text = file.text(db).filter(|_| file.given_ir(db).is_none());
        let symbols = &outline(db, self.module).symbols;
        let fixer = text.map(|text| Fixer::new(text, self.span(), written, symbols));
        let place_of = |member| match (&fixer, file.decoded_from(db)) {
            (Some(fixer), _) => fixer.span_of(member),
            (None, Some(source)) => span_of_declaration(source, member).unwrap_or(self.span()),
            (None, None) => self.span(),
        };
        let triple =
            written.unwrap_or_else(|| self.analysis.deduce(target_of(db, self.module, guide)));
        let mut problems = match written {
            Some(_) => {
                self.analysis.check(Some(&Declared { triple, place_of: &place_of }), self.target)
            }
            None => self.analysis.check_deduced(triple, self.target),
        };
        problems.retain(|it| self.is_complete || it.diagnostic.code != codes::UNNEEDED);
        if self.module.op(db).state == spvweld_ir::OpState::Broken {
            // The module needs `Linkage` if it has no entry point, but one may not have been read.
            problems.retain(|it| it.diagnostic.place.start != self.span().start);
        }

        let standard = JudgedBy::new(db, triple, written.is_none(), self.target);
        problems.extend(module_rules(db, self.module, standard).iter().map(|problem| Problem {
            diagnostic: problem.diagnostic.clone().map_places(|place| locate(db, file, place)),
            remedies: problem.remedies.clone(),
        }));
        problems.into_iter().map(move |problem| match &fixer {
            Some(fixer) => fixer.with_fixes(problem),
            None => problem.diagnostic,
        })
    }
}

/// The `target/*` diagnostics of a text module.
pub(crate) fn text_diagnostics<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    targets: CheckTargets<'_>,
) -> impl Iterator<Item = Diagnostic> + use<'db> {
    let analyzed = AnalyzedModule::new(db, module, targets.judge);
    analyzed.map(|module| module.diagnostics(targets.guide)).into_iter().flatten()
}

/// What a module without `requires` is given when it is written as a binary.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Deduction {
    pub(crate) vce: Vce,
    /// The variables to add to the interfaces of each function's entry points.
    pub(crate) growth: Vec<(Id, Vec<Id>)>,
}

pub(crate) fn deduction<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    target: Option<&Target>,
) -> Option<Deduction> {
    if declared_triple(module.op(db)).is_some() {
        return None;
    }
    let whole = AnalyzedModule::new(db, module, target)?;
    let triple = whole.analysis.deduce(whole.target);
    let graph = CallGraph::new(outline(db, module).object.as_ref()?);
    Some(Deduction { vce: vce_of(&triple), growth: interface_growth(&graph, triple.version) })
}
