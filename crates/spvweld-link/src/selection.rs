//! Which entry points and exports the output has, when `--entry` or `--export` names some.

use rustc_hash::FxHashSet;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Object, Section};
use spvweld_diagnostics::{codes, did_you_mean};
use spvweld_spec::spirv::{Decoration, LinkageType};

use crate::resolve::{EntryPoint, named_entry_points};
use crate::{Diagnostic, EntryNames, InputPlace, LinkInput, Options};

/// How many names a help lists.
const MAX_LISTED_NAMES: usize = 8;

pub(crate) struct Selection {
    /// The entry points of the output, in the order of their places. They have no nodes yet.
    pub(crate) entry_points: Vec<EntryPoint>,
    /// For each input, whether the output can have nothing of it. Such an input has no say in the
    /// version, the models or the capabilities.
    pub(crate) is_left_out: Vec<bool>,
}

impl Selection {
    pub(crate) fn new(
        inputs: &[LinkInput],
        options: &Options,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Selection {
        let mut entry_points = named_entry_points(inputs, options.entry_names, options.mlir_names);
        if !options.selects() {
            return Selection { entry_points, is_left_out: vec![false; inputs.len()] };
        }
        // A symbol that could not be read may be the one that is named.
        if !inputs.is_empty() && !inputs.iter().any(|it| it.is_incomplete) {
            report_unknown_entries(inputs, options, &entry_points, diagnostics);
            report_unknown_exports(inputs, options, diagnostics);
        }
        // A name that no entry point has in the output stands for all that had it in their inputs.
        let final_names: FxHashSet<String> =
            entry_points.iter().map(|it| it.name.clone()).collect();
        entry_points.retain(|it| {
            options.entries.contains(&it.name)
                || options.entries.contains(&it.original_name)
                    && !final_names.contains(&it.original_name)
        });
        let offers_nothing = |input: &LinkInput| {
            exported_names(&input.object).next().is_none()
                && !other_entry_names(input).any(|name| options.entries.contains(&name))
        };
        let mut is_left_out: Vec<bool> = inputs.iter().map(offers_nothing).collect();
        entry_points.iter().for_each(|it| is_left_out[it.place.input] = false);
        Selection { entry_points, is_left_out }
    }

    /// The inputs that are not left out, with their indices.
    pub(crate) fn taking_part<'a>(
        &self,
        inputs: &'a [LinkInput],
    ) -> impl Iterator<Item = (usize, &'a LinkInput)> + Clone {
        inputs.iter().enumerate().filter(|&(index, _)| !self.is_left_out[index])
    }
}

/// The names of an input's graphs, and of the functions that a later pass makes entry points.
fn other_entry_names(input: &LinkInput) -> impl Iterator<Item = String> {
    let graphs = input.object.section(Section::Trailing).filter_map(view::GraphEntryPointARM::of);
    let kernels = (1..).zip(&input.distinctions).filter(|(_, it)| it.is_kernel);
    let name_of = |id: Id| input.symbol_name(id).map(Into::into).or(input.object.name(id));
    let kernels = kernels.filter_map(move |(id, _)| name_of(id));
    graphs.map(|it| it.name()).chain(kernels).map(String::from)
}

fn exported_names(object: &Object) -> impl Iterator<Item = String> {
    let decorations = object.all_decorations().filter(|it| it.is(Decoration::LinkageAttributes));
    let linkages = decorations.filter_map(|it| object.linkage(it.target));
    linkages.filter(|it| it.kind != LinkageType::Import).map(|it| it.name.into_owned())
}

fn report_unknown_entries(
    inputs: &[LinkInput],
    options: &Options,
    entry_points: &[EntryPoint],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let names = entry_points.iter().flat_map(|it| [it.name.clone(), it.original_name.clone()]);
    let known: Vec<String> = names.chain(inputs.iter().flat_map(other_entry_names)).collect();
    for name in options.entries.iter().filter(|name| !known.contains(name)) {
        let qualified = named_entry_points(inputs, EntryNames::Qualify, false);
        let help = match qualified.iter().any(|it| it.name == *name) {
            true => "an entry point gets that name if you pass `--entry-names qualify`".to_owned(),
            false => nearest(name, &known, "entry points"),
        };
        diagnostics.push(unknown(format!("no input has an entry point `{name}`"), help));
    }
}

fn report_unknown_exports(
    inputs: &[LinkInput],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if options.exports.is_empty() {
        return;
    }
    let known: Vec<String> = inputs.iter().flat_map(|it| exported_names(&it.object)).collect();
    for name in options.exports.iter().filter(|name| !known.contains(name)) {
        let help = nearest(name, &known, "exports");
        diagnostics.push(unknown(format!("no input exports `{name}`"), help));
    }
}

fn unknown(message: String, help: String) -> Diagnostic {
    Diagnostic::new(codes::link::UNKNOWN_NAME, InputPlace::WHOLE_LINK, message).with_help(help)
}

fn nearest(name: &str, known: &[String], what: &str) -> String {
    did_you_mean("", name, known.iter().map(String::as_str))
        .unwrap_or_else(|| choices(what, known.iter().map(|it| format!("`{it}`"))))
}

/// A help that lists the first few of `all`, each once.
pub(crate) fn choices(what: &str, all: impl Iterator<Item = String>) -> String {
    let mut seen = FxHashSet::default();
    let distinct: Vec<String> = all.filter(|it| seen.insert(it.clone())).collect();
    let listed = distinct[..distinct.len().min(MAX_LISTED_NAMES)].join(", ");
    match distinct.len().saturating_sub(MAX_LISTED_NAMES) {
        _ if distinct.is_empty() => format!("the inputs have no {what}"),
        0 => format!("the {what} are {listed}"),
        rest => format!("the {what} are {listed} and {rest} more"),
    }
}
