//! A whole link. It is not a query, so that it can use every core, and it asks the database
//! about a file only to place a diagnostic or to write text.

use std::borrow::Cow;

use spvweld_binary::{Id, words_as_bytes};
use spvweld_diagnostics::{Code, Diagnostic};
use spvweld_link::{Fate, Options, Plan, SymbolId, SymbolKind, Threads};
use spvweld_spec::Target;
use spvweld_spec::grammar::Kind;

use super::modules::{Inputs, Member};
use crate::{Database, Location};

pub struct LinkRequest<'a> {
    pub options: Options,
    pub target: Option<&'a Target>,
    /// `None` to learn only what the link would do.
    pub output: Option<OutputKind>,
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

#[derive(Debug, Default)]
pub struct Combined {
    /// What was asked for, unless there is an error.
    pub output: Option<LinkOutput>,
    pub diagnostics: Vec<Diagnostic<Location>>,
    pub rename_count: usize,
    pub symbols: Vec<LinkedSymbol>,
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
pub struct LinkedSymbol {
    pub origin: Origin,
    pub location: Option<Location>,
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
    let inputs = Inputs::of(members);
    let options = request.options.for_target(request.target);
    let plan = spvweld_link::resolve(&inputs.inputs, &options, Threads::Pool).plan();
    let mut found = plan.diagnostics().to_vec();
    if request.wants_locations {
        found.extend(plan.rename_notes());
    }
    found.retain(|it| !(request.allows)(it.code));
    let mut combined = Combined { rename_count: plan.rename_count(), ..Combined::default() };
    if !found.iter().any(Diagnostic::is_error) {
        combined.output = request.output.map(|_| LinkOutput::Binary(plan.emit()));
    }
    combined.diagnostics = found.into_iter().map(|it| inputs.locate(db, it)).collect();
    if request.wants_symbols {
        combined.symbols = symbols(db, &inputs, &plan, request.wants_locations);
        combined.entry_points = entry_points(&inputs, &plan);
    }
    combined
}

fn origin(inputs: &Inputs<'_>, SymbolId { input, id }: SymbolId) -> Origin {
    Origin { member: inputs.sources[input].member, module: inputs.sources[input].module, id }
}

fn symbols(db: &Database, inputs: &Inputs<'_>, plan: &Plan<'_>, locate: bool) -> Vec<LinkedSymbol> {
    let linked = plan.symbols().into_iter().map(|symbol| LinkedSymbol {
        origin: origin(inputs, symbol.id),
        location: locate.then(|| inputs.location(db, symbol.place)),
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
