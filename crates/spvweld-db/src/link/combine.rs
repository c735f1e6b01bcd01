//! A whole link. It is not a query, so that it can use every core, and it asks the database
//! about a file only to place a diagnostic or to write text.

use std::borrow::Cow;

use spvweld_binary::{Id, words_as_bytes};
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_link::{Fate, Form, Options, Place, Plan, SymbolId, SymbolKind, Threads};
use spvweld_link_text::Module;
use spvweld_spec::Target;
use spvweld_spec::grammar::Kind;

use super::compiled::INCOMPLETE;
use super::modules::{Inputs, Member};
use super::text_output;
use crate::{Database, Location, parallel_map};

pub struct LinkRequest<'a> {
    pub options: Options,
    /// The members' modules have to be made for the same target.
    pub target: Option<&'a Target>,
    /// `None` to learn only what the link would do.
    pub output: Option<OutputKind>,
    /// Whether to check the linked module, which is of use only if the inputs have no errors.
    pub checks_output: bool,
    /// Whether to check it even where sound inputs cannot give an unsound output.
    pub verify_ids: bool,
    /// Whether to fill [`Combined::symbols`] and [`Combined::entry_points`].
    pub wants_symbols: bool,
    /// Whether to give each symbol's location, and a `link/renamed` for each rename.
    pub wants_locations: bool,
    /// The codes that are neither reported nor a reason to fail.
    pub allows: &'a (dyn Fn(Code) -> bool + Sync),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Binary,
    Text,
}

#[derive(Debug)]
pub enum LinkOutput {
    Binary(Vec<u32>),
    Text(String),
}

impl LinkOutput {
    pub fn as_bytes(&self) -> Cow<'_, [u8]> {
        match self {
            LinkOutput::Binary(words) => words_as_bytes(words),
            LinkOutput::Text(text) => text.as_bytes().into(),
        }
    }
}

#[derive(Debug)]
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
pub struct Origin {
    /// The index of the file in the group.
    pub member: usize,
    /// The index of the module in the file.
    pub module: usize,
    pub id: Id,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkedSymbol<P = Location> {
    pub origin: Origin,
    pub location: Option<P>,
    pub kind: SymbolKind,
    pub name: Option<String>,
    pub fate: Fate,
    /// What it was resolved to, or merged or folded into.
    pub replaced_by: Option<Origin>,
    pub final_name: Option<String>,
    pub final_id: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkedEntryPoint {
    pub function: Origin,
    pub model: &'static str,
    pub name: String,
    pub final_name: String,
}

pub fn combine(db: &Database, members: &[Member<'_>], request: &LinkRequest<'_>) -> Combined {
    let mut inputs = Inputs::of(members, request.target);
    let is_text = request.output == Some(OutputKind::Text);
    let bodies = if is_text { text_output::parse_members(db, members) } else { Vec::new() };
    let modules =
        if is_text { text_output::text_modules(db, &inputs, &bodies) } else { Vec::new() };
    let distinctions = parallel_map(db, &modules, |_, it| it.as_ref().map(Module::distinctions));
    for (input, distinctions) in inputs.inputs.iter_mut().zip(&distinctions) {
        input.distinctions = distinctions.as_deref().unwrap_or_default();
    }
    link(&inputs, modules, request).locate_in(db, &inputs)
}

/// The part of a link that needs no database, for a caller that must not hold on to one for that
/// long. It writes no text.
pub fn combine_unplaced(members: &[Member<'_>], request: &LinkRequest<'_>) -> Combined<Place> {
    let output = request.output.filter(|&kind| kind == OutputKind::Binary);
    link(&Inputs::of(members, request.target), Vec::new(), &LinkRequest { output, ..*request })
}

fn link(
    inputs: &Inputs<'_>,
    modules: Vec<Option<Module<'_>>>,
    request: &LinkRequest<'_>,
) -> Combined<Place> {
    let mut options = request.options.for_target(request.target);
    // What a symbol that could not be encoded uses is unknown, so nothing is known to be unused.
    let is_text = request.output == Some(OutputKind::Text);
    options.strip_unused &= !(is_text && inputs.inputs.iter().any(|it| it.is_incomplete));
    let plan = spvweld_link::resolve(&inputs.inputs, &options, Threads::Pool).plan();

    let mut found = Findings { request, all: Vec::new() };
    found.extend(plan.diagnostics().iter().cloned());
    if request.wants_locations {
        found.extend(plan.rename_notes());
    }
    let mut output = None;
    if !found.has_errors() && !inputs.inputs.is_empty() {
        let words = checked_binary(&plan, inputs, &mut found);
        output = match request.output.filter(|_| !found.has_errors()) {
            Some(OutputKind::Binary) => words.map(LinkOutput::Binary),
            Some(OutputKind::Text) => match text_output::print(&plan, inputs, modules) {
                Ok(printed) => {
                    found.extend(printed.notes);
                    Some(LinkOutput::Text(printed.text))
                }
                Err(error) => {
                    found.all.push(*error);
                    None
                }
            },
            None => None,
        };
    }
    let (symbols, entry_points) = match request.wants_symbols {
        true => (symbols(inputs, &plan, request.wants_locations), entry_points(inputs, &plan)),
        false => Default::default(),
    };
    Combined {
        output,
        diagnostics: found.all,
        rename_count: plan.rename_count(),
        symbols,
        entry_points,
    }
}

impl Combined<Place> {
    /// `members` and `request` are those of the link, and the files have not changed since.
    pub fn locate(
        self,
        db: &Database,
        members: &[Member<'_>],
        request: &LinkRequest<'_>,
    ) -> Combined {
        self.locate_in(db, &Inputs::of(members, request.target))
    }

    fn locate_in(self, db: &Database, inputs: &Inputs<'_>) -> Combined {
        let Combined { output, diagnostics, rename_count, symbols, entry_points } = self;
        let locate = |symbol: LinkedSymbol<Place>| {
            let LinkedSymbol {
                origin,
                location,
                kind,
                name,
                fate,
                replaced_by,
                final_name,
                final_id,
            } = symbol;
            let location = location.map(|place| inputs.location(db, place));
            LinkedSymbol { origin, location, kind, name, fate, replaced_by, final_name, final_id }
        };
        let diagnostics = diagnostics.into_iter().map(|it| inputs.locate(db, it)).collect();
        let symbols = symbols.into_iter().map(locate).collect();
        Combined { output, diagnostics, rename_count, symbols, entry_points }
    }
}

struct Findings<'a> {
    request: &'a LinkRequest<'a>,
    all: Vec<spvweld_link::Diagnostic>,
}

impl Findings<'_> {
    fn extend(&mut self, found: impl IntoIterator<Item = spvweld_link::Diagnostic>) {
        self.all.extend(found.into_iter().filter(|it| !(self.request.allows)(it.code)));
    }

    fn has_errors(&self) -> bool {
        self.all.iter().any(Diagnostic::is_error)
    }
}

/// Emits the binary if it is wanted or has to be checked, and if every input could be encoded.
fn checked_binary(
    plan: &Plan<'_>,
    inputs: &Inputs<'_>,
    found: &mut Findings<'_>,
) -> Option<Vec<u32>> {
    let request = found.request;
    let wants_binary = request.output == Some(OutputKind::Binary);
    if let Some(input) = inputs.inputs.iter().position(|it| it.form == Form::Outline) {
        let place = Place { input, word: 0 };
        found.all.extend(wants_binary.then(|| Diagnostic::new(NO_BINARY_FORM, place, INCOMPLETE)));
        return None;
    }
    if !request.checks_output || !request.verify_ids && plan.is_surely_sound(request.target) {
        return wants_binary.then(|| plan.emit());
    }
    let output = plan.emit_object().map_err(|error| found.all.push(*error)).ok()?;
    found.extend(plan.verify(&output, request.target));
    Some(output.into_words())
}

fn origin(inputs: &Inputs<'_>, SymbolId { input, id }: SymbolId) -> Origin {
    Origin { member: inputs.sources[input].member, module: inputs.sources[input].module, id }
}

fn symbols(inputs: &Inputs<'_>, plan: &Plan<'_>, locate: bool) -> Vec<LinkedSymbol<Place>> {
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

fn entry_points(inputs: &Inputs<'_>, plan: &Plan<'_>) -> Vec<LinkedEntryPoint> {
    let linked = plan.entry_points().into_iter().map(|entry| LinkedEntryPoint {
        function: origin(inputs, entry.function),
        model: Kind::ExecutionModel.enumerant(entry.model).map_or("", |it| it.name),
        name: entry.name,
        final_name: entry.final_name,
    });
    linked.collect()
}
