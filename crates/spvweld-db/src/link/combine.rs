//! The result of a link: its output, its diagnostics and the fate of each symbol.

use spvweld_binary::Id;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_link::{Fate, Form, InputPlace, LinkedWords, Plan, PlannedSymbolKind, SymbolId};
use spvweld_spec::grammar::Kind;

use super::compiled::INCOMPLETE;
use super::modules::Detail;
use super::phases::{
    GroupLink, InputOrigin, PlainJoin, plain_join, plan, resolve, section, section_tasks,
    suits_target, survey,
};
use super::places::InputLocator;
use super::{Compiled, GroupMember, LinkGroup, LinkOutput, text_output};
use crate::target::closure;
use crate::{Database, Db, Location, parallel_map};

/// What a caller wants of a link.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LinkRequest {
    /// `None` to learn only what the link would do.
    pub output: Option<OutputKind>,
    /// Whether a module with broken functions takes part with the rest of its code, as suits an
    /// editor. It counts only without an `output`.
    pub takes_drafts: bool,
    /// Whether to check the linked module, which is of use only if the inputs have no errors.
    pub checks_output: bool,
    /// Whether to check all of it, and not only what joining sound inputs can break.
    pub verify_ids: bool,
    /// Whether to fill [`Combined::symbols`] and [`Combined::entry_points`].
    pub wants_symbols: bool,
    /// Whether to give each symbol's location, and a `link/renamed` for each rename.
    pub wants_locations: bool,
    /// The codes that are neither reported nor a reason to fail.
    pub allowed: Vec<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputKind {
    Binary,
    Text,
}

#[derive(Clone, Debug)]
pub struct Combined<P = Location> {
    /// What was asked for, unless there is an error.
    pub output: Option<LinkOutput>,
    pub diagnostics: Vec<Diagnostic<P>>,
    pub rename_count: usize,
    pub symbols: Vec<LinkedSymbol<P>>,
    pub entry_points: Vec<LinkedEntryPoint>,
}

/// A definition in an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolOrigin {
    /// The index of the file in the group.
    pub member: usize,
    /// The index of the module in the file.
    pub module: usize,
    pub id: Id,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkedSymbol<P = Location> {
    pub origin: SymbolOrigin,
    pub location: Option<P>,
    pub kind: PlannedSymbolKind,
    pub name: Option<String>,
    pub fate: Fate,
    /// What it was resolved to, or merged or folded into.
    pub replaced_by: Option<SymbolOrigin>,
    pub final_name: Option<String>,
    pub final_id: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkedEntryPoint {
    pub function: SymbolOrigin,
    pub model: &'static str,
    pub name: String,
    pub final_name: String,
}

/// Checks the files of `group` and links them. The diagnostics are those of both steps.
pub fn check_and_link(db: &Database, group: LinkGroup, kind: OutputKind) -> Combined {
    let definition = group.definition(db);
    let check = |db: &Database, &GroupMember { file, .. }: &GroupMember| -> Vec<_> {
        let found = Compiled::for_link(db, file, definition.target.as_ref()).diagnostics;
        found.into_iter().map(|it| it.map_places(|position| Location { file, position })).collect()
    };
    let found = parallel_map(db, &definition.members, check).concat();
    let are_sound = !found.iter().any(Diagnostic::is_error);
    let output = are_sound.then_some(kind);
    let request = LinkRequest { output, checks_output: are_sound, ..LinkRequest::default() };
    let mut combined = link(db, group, &request);
    combined.diagnostics.splice(..0, found);
    combined
}

/// Links `group` on all cores. It does not report what is wrong with a file by itself.
pub fn link(db: &Database, group: LinkGroup, request: &LinkRequest) -> Combined {
    spread_link(db, group, request);
    let link = request.link_of(db, group);
    let mut combined = combine(db, link, request.clone()).clone();
    if link.writes_text(db) && combined.is_writable(db, link) {
        // Printing checks the text in a database of its own, which no query may open.
        match text_output::print(db, link) {
            Ok(printed) => {
                combined.diagnostics.extend(request.reported(printed.notes));
                combined.output = Some(LinkOutput::Text(printed.text));
            }
            Err(error) => combined.diagnostics.push(*error),
        }
    }
    combined.located(db, link)
}

/// Like [`link`], for a caller that is itself a query. It writes no text. Whoever asks that query
/// calls [`spread_link`] first.
pub fn link_on_one_thread(db: &dyn Db, group: LinkGroup, request: &LinkRequest) -> Combined {
    let link = request.link_of(db, group);
    combine(db, link, request.clone()).clone().located(db, link)
}

/// Runs on all cores the queries on single inputs that the link will ask for.
pub fn spread_link(db: &Database, group: LinkGroup, request: &LinkRequest) {
    let link = request.link_of(db, group);
    link.spread_planning(db);
    if !request.is_emitted(db, link) {
        return;
    }
    if let Some(join) = request.checked_by_inputs(db, link) {
        parallel_map(db, &survey(db, link).tasks, |db, &task| suits_target(db, task, join));
    }
    if request.output == Some(OutputKind::Binary) || request.needs_check(db, link) {
        parallel_map(db, section_tasks(db, link), |db, &task| _ = section(db, task));
    }
}

/// The errors and warnings of linking `group`, from outlines alone and whatever else is wrong with
/// its files. An edit that leaves the outlines equal does not resolve them again.
pub fn conflicts(db: &Database, group: LinkGroup) -> Vec<Diagnostic<Location>> {
    let link = GroupLink::new(db, group, Detail::Outline, false);
    let mut locator = InputLocator::new(db, link);
    let found = resolve(db, link).resolution.diagnostics().iter();
    found.map(|it| it.clone().map_places(|place| locator.location(place))).collect()
}

/// Puts the sections together, checks the linked module, and reports on the plan.
#[salsa::tracked(no_eq)]
fn combine<'db>(
    db: &'db dyn Db,
    link: GroupLink<'db>,
    request: LinkRequest,
) -> Combined<InputPlace> {
    let (plan, surveyed) = (plan(db, link), survey(db, link));
    let mut diagnostics = Vec::from_iter(request.reported(plan.diagnostics().iter().cloned()));
    let is_refused = diagnostics.iter().any(Diagnostic::is_error);
    if request.wants_locations {
        diagnostics.extend(request.reported(plan.rename_notes()));
    }
    let wants_binary = request.output == Some(OutputKind::Binary);
    let mut words = None;
    if !request.is_emitted(db, link) {
        let input = first_outline(db, link).filter(|_| wants_binary && !is_refused);
        let place = input.map(|input| InputPlace { input, word: 0 });
        diagnostics.extend(place.map(|place| Diagnostic::new(NO_BINARY_FORM, place, INCOMPLETE)));
    } else if request.needs_check(db, link) {
        match emit(db, link).into_object() {
            Ok(output) => {
                db.unwind_if_revision_cancelled();
                let target = closure(db, link.judge(db));
                if request.verify_ids || !plan.is_surely_valid(&output, target) {
                    diagnostics.extend(request.reported(plan.verify(&output, target)));
                }
                words = Some(output.into_words().into());
            }
            Err(error) => diagnostics.push(*error),
        }
    } else if wants_binary {
        words = Some(emit(db, link));
    }
    let is_written = wants_binary && !diagnostics.iter().any(Diagnostic::is_error);
    let inputs = &surveyed.origins;
    let (symbols, entry_points) = match request.wants_symbols {
        true => (symbols(inputs, plan, request.wants_locations), entry_points(inputs, plan)),
        false => Default::default(),
    };
    let output = words.filter(|_| is_written).map(LinkOutput::Binary);
    Combined { output, diagnostics, rename_count: plan.rename_count(), symbols, entry_points }
}

pub(super) fn emit<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> LinkedWords {
    let sections: Vec<_> = section_tasks(db, link).iter().map(|&it| section(db, it)).collect();
    plan(db, link).emit(&sections)
}

/// The first input that has stubs for functions, which rules out a binary.
pub(super) fn first_outline<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> Option<usize> {
    survey(db, link).survey.inputs().iter().position(|it| it.form == Form::Outline)
}

impl LinkRequest {
    fn link_of<'db>(&self, db: &'db dyn Db, group: LinkGroup) -> GroupLink<'db> {
        let is_draft = self.takes_drafts && self.output.is_none();
        let detail = if is_draft { Detail::Draft } else { Detail::Whole };
        GroupLink::new(db, group, detail, self.output == Some(OutputKind::Text))
    }

    fn reported(
        &self,
        found: impl IntoIterator<Item = Diagnostic<InputPlace>>,
    ) -> impl Iterator<Item = Diagnostic<InputPlace>> {
        found.into_iter().filter(|it| !self.allowed.contains(&it.code))
    }

    /// Whether the plan can be turned into words.
    fn is_emitted<'db>(&self, db: &'db dyn Db, link: GroupLink<'db>) -> bool {
        let refuses = |it: &Diagnostic<_>| it.is_error() && !self.allowed.contains(&it.code);
        !plan(db, link).diagnostics().iter().any(refuses)
            && !survey(db, link).origins.is_empty()
            && first_outline(db, link).is_none()
    }

    /// The join, if a check of each input can stand in for the check of the linked module. The first
    /// is work for all cores, and is kept for the inputs that do not change.
    fn checked_by_inputs<'db>(
        &self,
        db: &'db dyn Db,
        link: GroupLink<'db>,
    ) -> Option<PlainJoin<'db>> {
        (self.checks_output && !self.verify_ids).then(|| plain_join(db, link))?
    }

    fn needs_check<'db>(&self, db: &'db dyn Db, link: GroupLink<'db>) -> bool {
        let suits_all =
            |join| survey(db, link).tasks.iter().all(|&task| suits_target(db, task, join));
        self.checks_output && !self.checked_by_inputs(db, link).is_some_and(suits_all)
    }
}

impl Combined<InputPlace> {
    fn is_writable<'db>(&self, db: &'db dyn Db, link: GroupLink<'db>) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error) && !survey(db, link).origins.is_empty()
    }

    fn located<'db>(self, db: &'db dyn Db, link: GroupLink<'db>) -> Combined {
        let Combined { output, diagnostics, rename_count, symbols, entry_points } = self;
        let mut locator = InputLocator::new(db, link);
        let mut locate = |place| locator.location(place);
        let diagnostics = diagnostics.into_iter().map(|it| it.map_places(&mut locate)).collect();
        let symbols = symbols.into_iter().map(|symbol| LinkedSymbol {
            origin: symbol.origin,
            location: symbol.location.map(&mut locate),
            kind: symbol.kind,
            name: symbol.name,
            fate: symbol.fate,
            replaced_by: symbol.replaced_by,
            final_name: symbol.final_name,
            final_id: symbol.final_id,
        });
        Combined { output, diagnostics, rename_count, symbols: symbols.collect(), entry_points }
    }
}

fn origin(inputs: &[InputOrigin], SymbolId { input, id }: SymbolId) -> SymbolOrigin {
    SymbolOrigin { member: inputs[input].member, module: inputs[input].module, id }
}

fn symbols(inputs: &[InputOrigin], plan: &Plan, locate: bool) -> Vec<LinkedSymbol<InputPlace>> {
    let linked = plan.symbols().into_iter().map(|symbol| LinkedSymbol {
        origin: origin(inputs, symbol.id),
        location: locate.then_some(symbol.place),
        kind: symbol.kind,
        name: symbol.name,
        fate: symbol.fate,
        replaced_by: (symbol.survivor != symbol.id).then(|| origin(inputs, symbol.survivor)),
        final_name: symbol.final_name,
        final_id: symbol.final_id,
    });
    linked.collect()
}

fn entry_points(inputs: &[InputOrigin], plan: &Plan) -> Vec<LinkedEntryPoint> {
    let linked = plan.entry_points().into_iter().map(|entry| LinkedEntryPoint {
        function: origin(inputs, entry.function),
        model: Kind::ExecutionModel.enumerant(entry.model).map_or("", |it| it.name),
        name: entry.name,
        final_name: entry.final_name,
    });
    linked.collect()
}
