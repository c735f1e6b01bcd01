//! The linked module as text.

use spvweld_decode::{Decoded, decode};
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, parser, printer};
use spvweld_link::{Form, Input, Origins, Place, Plan};
use spvweld_link_text::{AliasClash, Module};

use super::modules::{Inputs, Member};
use crate::text::{self, locate};
use crate::{Contents, Database, File, parallel_map};

type Outcome<T> = Result<T, Box<Diagnostic<Place>>>;

/// Each member of a group as one tree, which is empty for a binary.
pub(super) fn parse_members(db: &Database, members: &[Member<'_>]) -> Vec<Body> {
    let options = parser::Options { keep_names: true, ..parser::Options::default() };
    parallel_map(db, members, |db, member| {
        parser::parse(member.file.text(db).map_or("", |it| it), options).body
    })
}

/// The IR of each input that is text.
pub(super) fn text_modules<'a>(
    db: &Database,
    inputs: &Inputs<'_>,
    bodies: &'a [Body],
) -> Vec<Option<Module<'a>>> {
    let modules_of = |body: &'a Body| body.walk().filter(|op| op.is(&spirv::MODULE)).collect();
    let ops: Vec<Vec<_>> = bodies.iter().map(modules_of).collect();
    let modules = inputs.inputs.iter().zip(&inputs.sources).map(|(input, source)| {
        let module =
            (input.form != Form::Binary).then(|| text::modules(db, source.file)[source.module])?;
        let start = locate(db, source.file, text::Place::Skeleton(module.op(db).span)).start;
        let ops = &ops[source.member];
        Some(Module::from_text(ops[ops.binary_search_by_key(&start, |op| op.span.start).ok()?]))
    });
    modules.collect()
}

pub(super) struct Printed {
    pub(super) text: String,
    /// What decoding has extended or left out.
    pub(super) notes: Vec<Diagnostic<Place>>,
}

/// Text inputs keep their own words wherever the plan can be applied to them. Otherwise the text
/// is that of the linked binary.
pub(super) fn print(
    plan: &Plan<'_>,
    inputs: &Inputs<'_>,
    modules: Vec<Option<Module<'_>>>,
) -> Outcome<Printed> {
    if let Some(input) = inputs.inputs.iter().position(|it| it.form == Form::Outline) {
        let is_rewritten = |(index, it): (usize, &Input<'_>)| {
            it.form == Form::Outline && plan.rewritten(index).is_some()
        };
        if plan.has_casts() || inputs.inputs.iter().enumerate().any(is_rewritten) {
            let reason = "code has to be rewritten, and a part of this module has no binary form";
            return Err(no_text_form(input, reason.to_owned()));
        }
        return apply_plan(plan, inputs, modules);
    }
    let is_applicable = !plan.has_casts() && modules.iter().any(Option::is_some);
    match is_applicable.then(|| apply_plan(plan, inputs, modules)) {
        Some(Ok(printed)) => Ok(printed),
        _ => decode_output(plan),
    }
}

fn decode_output(plan: &Plan<'_>) -> Outcome<Printed> {
    let output = plan.emit_object()?;
    let origins = Origins::new(plan, &output);
    let in_inputs = |it: Diagnostic<u32>| it.map_places(|word| origins.place(word));
    let decoded = decode(&output).map_err(|error| in_inputs(*error))?;
    let notes = decoded.notes.iter().cloned().map(in_inputs).collect();
    Ok(Printed { text: decoded.into_text().map_err(|error| in_inputs(*error))?.text, notes })
}

fn apply_plan(
    plan: &Plan<'_>,
    inputs: &Inputs<'_>,
    modules: Vec<Option<Module<'_>>>,
) -> Outcome<Printed> {
    let (mut decoded, mut notes) = (Vec::new(), Vec::new());
    for (index, input) in inputs.inputs.iter().enumerate() {
        let rewritten = plan.rewritten(index);
        let place = |word| Place { input: index, word: if rewritten.is_some() { 0 } else { word } };
        let object = rewritten.or((input.form == Form::Binary).then_some(input.object));
        let own = object.map(decode).transpose().map_err(|error| error.map_places(place))?;
        notes.extend(own.iter().flat_map(|it| &it.notes).map(|it| it.clone().map_places(place)));
        decoded.push(own);
    }
    let modules = modules.into_iter().zip(&decoded).map(|(module, decoded)| match decoded {
        Some(Decoded { body, symbols, .. }) => Some(Module::decoded(
            body.ops_in(Body::ROOT).next()?,
            symbols.iter().map(|(&id, name)| (name.clone(), id)),
        )),
        None => module,
    });
    let modules: Vec<_> =
        modules.collect::<Option<_>>().expect("an input is either text or decoded");
    let body =
        spvweld_link_text::combine(plan, &modules).map_err(|clash| alias_clash(inputs, &clash))?;
    let text = match decoded.iter().any(Option::is_some) {
        true => {
            let notes = decoded.iter().flatten().flat_map(|it| it.notes.clone()).collect();
            let printed = Decoded { body, notes, symbols: Default::default() }.into_text();
            printed.map_err(|error| no_text_form(0, error.message))?.text
        }
        false => printer::print(&body),
    };
    match first_error(&text) {
        Some(message) => Err(no_text_form(0, message)),
        None => Ok(Printed { text, notes }),
    }
}

/// Reads `text` as a file of its own, which puts its functions on all cores.
fn first_error(text: &str) -> Option<String> {
    let db = Database::default();
    let file = File::new(&db, String::new(), Contents::from_text(text));
    text::verify_all(&db, file);
    text::file_diagnostics(&db, file).into_iter().find(Diagnostic::is_error).map(|it| it.message)
}

fn alias_clash(
    inputs: &Inputs<'_>,
    AliasClash { name, inputs: both }: &AliasClash,
) -> Box<Diagnostic<Place>> {
    let [first, later] = both.map(|input| inputs.inputs[input].name);
    let error =
        no_text_form(both[1], format!("`{first}` and `{later}` define `{name}` differently"));
    let error =
        error.with_related(Place { input: both[0], word: 0 }, "this has the first definition");
    Box::new(
        error.with_help("text of another dialect mentions it, so rename one by hand".to_owned()),
    )
}

fn no_text_form(input: usize, reason: String) -> Box<Diagnostic<Place>> {
    let message = format!("the linked module cannot be written as text: {reason}");
    Box::new(Diagnostic::new(codes::link::NO_TEXT_FORM, Place { input, word: 0 }, message))
}
