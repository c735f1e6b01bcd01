//! The linked module as text.

use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, parser, printer, verifier};
use spvweld_link::{Form, Place, Plan};
use spvweld_link_text::{AliasClash, Module};

use super::modules::{Inputs, Member};
use crate::text::{self, locate};
use crate::{Database, parallel_map};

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

pub(super) fn print(
    plan: &Plan<'_>,
    inputs: &Inputs<'_>,
    modules: Vec<Option<Module<'_>>>,
) -> Outcome<String> {
    let modules: Option<Vec<_>> = modules.into_iter().collect();
    let modules = modules.filter(|_| {
        !plan.has_casts() && (0..inputs.inputs.len()).all(|input| plan.rewritten(input).is_none())
    });
    let modules = modules
        .ok_or_else(|| no_text_form(0, "a binary cannot be written as text yet".to_owned()))?;
    let body =
        spvweld_link_text::combine(plan, &modules).map_err(|clash| alias_clash(inputs, &clash))?;
    let text = printer::print(&body);
    match first_error(&text) {
        Some(message) => Err(no_text_form(0, message)),
        None => Ok(text),
    }
}

fn first_error(text: &str) -> Option<String> {
    let parse = parser::parse(text, parser::Options::default());
    let mut found = parse.diagnostics.into_iter().chain(verifier::verify_file(&parse.body));
    found.find(Diagnostic::is_error).map(|error| error.message)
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
