//! The linked module as text.

use spvweld_binary::Object;
use spvweld_decode::{Decoded, decode};
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, parser, printer};
use spvweld_link::{Distinction, Form, InputPlace, LinkInput, Origins, Plan};
use spvweld_link_text::{AliasClash, InputIr};

use super::combine::{emit, first_outline};
use super::phases::{GroupLink, plan, survey};
use crate::text::{self, locate};
use crate::{Contents, Database, Db, File};

type Outcome<T> = Result<T, Box<Diagnostic<InputPlace>>>;

/// The IR of a file with all its functions. It is large, so it is kept only until the next change.
#[salsa::tracked(no_eq, lru = 1)]
fn whole_body(db: &dyn Db, file: File) -> Body {
    let options = parser::ParseOptions { keep_names: true, ..parser::ParseOptions::default() };
    parser::parse(file.text(db).map_or("", |it| it), options).body
}

/// The IR of each module of `file`, in the order of [`text::modules`].
fn whole_modules(db: &dyn Db, file: File) -> Vec<Option<InputIr<'_>>> {
    if file.given_ir(db).is_some() {
        let modules = text::modules(db, file).iter();
        return modules.map(|module| Some(InputIr::from_text(module.op(db)))).collect();
    }
    let ops: Vec<_> = whole_body(db, file).walk().filter(|op| op.is(&spirv::MODULE)).collect();
    let modules = text::modules(db, file).iter().map(|module| {
        let start = locate(db, file, text::Place::Skeleton(module.op(db).span)).start;
        Some(InputIr::from_text(ops[ops.binary_search_by_key(&start, |op| op.span.start).ok()?]))
    });
    modules.collect()
}

/// For each module of `file`, what its symbols say that has no binary form.
#[salsa::tracked(returns(deref))]
pub(super) fn distinctions(db: &dyn Db, file: File) -> Vec<Vec<Distinction>> {
    let modules = whole_modules(db, file).into_iter();
    modules.map(|module| module.map(|it| it.distinctions()).unwrap_or_default()).collect()
}

pub(super) struct Printed {
    pub(super) text: String,
    /// What decoding has extended or left out.
    pub(super) notes: Vec<Diagnostic<InputPlace>>,
}

/// Text inputs keep their own words wherever the plan can be applied to them. Otherwise the text
/// is that of the linked binary.
pub(super) fn print<'db>(db: &'db Database, link: GroupLink<'db>) -> Outcome<Printed> {
    let (plan, surveyed) = (plan(db, link), survey(db, link));
    let (inputs, mut modules) = (surveyed.survey.inputs(), Vec::new());
    for origin in surveyed.origins.iter().filter(|origin| origin.module == 0) {
        match origin.file.text(db) {
            Some(_) => modules.extend(whole_modules(db, origin.file)),
            None => modules.push(None),
        }
    }
    let strips_debug = link.group(db).definition(db).options.strip_debug;
    let is_rewritten =
        |input| strips_debug || plan.rewritten(input).is_some_and(|it| !it.functions().is_empty());
    let loses_kernel = |&input: &usize| {
        inputs[input].distinctions.iter().any(|it| it.is_kernel) && is_rewritten(input)
    };
    if let Some(input) = (0..inputs.len()).find(loses_kernel) {
        let reason = "the link has to rewrite this module as a binary, but it has a kernel that is not an entry point yet";
        let help = "run `spvweld opt --spirv-lower-abi-attrs` first".to_owned();
        return Err(Box::new(no_text_form(input, reason.to_owned()).with_help(help)));
    }
    if let Some(input) = first_outline(db, link) {
        let is_rewritten =
            |(index, it): (usize, &LinkInput)| it.form == Form::Outline && is_rewritten(index);
        if plan.has_casts() || inputs.iter().enumerate().any(is_rewritten) {
            let reason = "the link has to rewrite this module as a binary, but a part of it has no binary form";
            return Err(no_text_form(input, reason.to_owned()));
        }
        return apply_plan(plan, inputs, modules);
    }
    let is_applicable = !plan.has_casts() && !strips_debug && modules.iter().any(Option::is_some);
    match is_applicable.then(|| apply_plan(plan, inputs, modules)) {
        Some(Ok(printed)) => Ok(printed),
        _ => decode_output(plan, &emit(db, link).into_object()?),
    }
}

fn decode_output(plan: &Plan, output: &Object) -> Outcome<Printed> {
    let origins = Origins::new(plan, output);
    let in_inputs = |it: Diagnostic<u32>| it.map_places(|word| origins.place(word));
    let decoded = decode(output).map_err(|error| in_inputs(*error))?;
    let notes = decoded.notes.iter().cloned().map(in_inputs).collect();
    Ok(Printed { text: decoded.into_text().map_err(|error| in_inputs(*error))?.text, notes })
}

fn apply_plan(
    plan: &Plan,
    inputs: &[LinkInput],
    modules: Vec<Option<InputIr<'_>>>,
) -> Outcome<Printed> {
    let (mut decoded, mut notes) = (Vec::new(), Vec::new());
    for (index, input) in inputs.iter().enumerate() {
        let rewritten = plan.rewritten(index);
        let place =
            |word| InputPlace { input: index, word: if rewritten.is_some() { 0 } else { word } };
        let object = rewritten.or((input.form == Form::Binary).then_some(&*input.object));
        let own = object.map(decode).transpose().map_err(|error| error.map_places(place))?;
        notes.extend(own.iter().flat_map(|it| &it.notes).map(|it| it.clone().map_places(place)));
        decoded.push(own);
    }
    let modules = modules.into_iter().zip(&decoded).map(|(module, decoded)| match decoded {
        Some(Decoded { body, symbols, .. }) => Some(InputIr::decoded(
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
    inputs: &[LinkInput],
    AliasClash { name, inputs: both }: &AliasClash,
) -> Box<Diagnostic<InputPlace>> {
    let [first, later] = both.map(|input| &inputs[input].name);
    let error =
        no_text_form(both[1], format!("`{first}` and `{later}` define `{name}` differently"));
    let error =
        error.with_related(InputPlace { input: both[0], word: 0 }, "this has the first definition");
    Box::new(
        error.with_help("rename one of the two aliases; the link cannot, since an op of another dialect uses it".to_owned()),
    )
}

fn no_text_form(input: usize, reason: String) -> Box<Diagnostic<InputPlace>> {
    let message = format!("the linked module cannot be written as text: {reason}");
    Box::new(Diagnostic::new(codes::link::NO_TEXT_FORM, InputPlace { input, word: 0 }, message))
}
