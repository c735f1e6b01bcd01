//! Runs the files in `cases`. Each has a description, then inputs that start with `--- NAME`, and
//! last `--- expect`. An input called `x.spv` is written as assembly, and is valid unless its name
//! starts with `invalid`. The lines of `expect` are:
//!
//! | line | meaning |
//! | --- | --- |
//! | `link ARGUMENTS` | runs spvweld, writing `out.spv` unless the arguments have `-o` |
//! | `error CODE TEXT`, `warning CODE TEXT` | the next diagnostic, whose parts hold each piece of TEXT between ` ... ` |
//! | `N TEXT` | N lines of the output or its disassembly hold TEXT, in which `$` is the end of the line |
//! | `valid ENV` | spirv-val accepts the output, after mlir-translate if it is text |
//!
//! A run must have no diagnostics about the link but those listed.

use std::path::{Path, PathBuf};

use spvweld_binary::{Object, read_words};
use spvweld_link::{FoldJob, Form, IndexJob, LinkInput, Options, Specialization, Survey};
use spvweld_spec::Target;
use spvweld_spec::spirv::{Decoration, LinkageType};
use test_support::{Finding, Peer, Scratch, files_below, project_root};

use super::assembly::{assemble, disassemble};

#[test]
fn each_case_gives_its_result() {
    run_all(false);
}

#[test]
#[ignore = "needs spirv-val and mlir-translate"]
fn inputs_and_outputs_of_the_cases_are_valid() {
    run_all(true);
}

/// The linker gets whatever passes the grammar, however wrong its types are.
#[test]
fn no_changed_word_makes_the_linker_panic() {
    let (mut random, mut linked) = (fastrand::Rng::with_seed(1), 0);
    for path in paths() {
        let text = read(&path);
        let binaries = inputs(&text).filter(|(name, _)| name.ends_with(".spv"));
        let binaries: Vec<_> =
            binaries.map(|(_, text)| read_words(&assemble(text)).unwrap()).collect();
        for _ in 0..150 {
            let change = |mut words: Vec<u32>| {
                let index = random.usize(5..words.len());
                words[index] = random.u32(..words[3]);
                Object::from_words(words).ok()
            };
            let objects: Vec<Object> = binaries.iter().cloned().filter_map(change).collect();
            let shipping = shipping_options(&mut random, &objects);
            let inputs: Vec<_> = objects
                .into_iter()
                .map(|object| LinkInput {
                    name: "in".into(),
                    module_name: None,
                    object: object.into(),
                    form: Form::Binary,
                    is_incomplete: false,
                    symbol_names: Vec::new(),
                    provisos: Default::default(),
                    is_judged_alone: false,
                    distinctions: Vec::new(),
                    assembly: None,
                })
                .collect();
            let [strip_unused, mlir_names, allow_pointer_mismatch] =
                [(); 3].map(|()| random.bool());
            let options = Options { strip_unused, mlir_names, allow_pointer_mismatch, ..shipping };
            linked += inputs.len();
            let (survey, jobs) = Survey::new(inputs, options);
            let indexed = Vec::from_iter(jobs.iter().map(IndexJob::run));
            let mut resolution = survey.resolve(&Vec::from_iter(&indexed));
            let shapes = Vec::from_iter(resolution.prepare_folding().iter().map(FoldJob::run));
            let plan = resolution.plan(&Vec::from_iter(&shapes));
            let sections = Vec::from_iter(plan.section_jobs().map(|job| job.run()));
            let output = plan.emit(&Vec::from_iter(&sections)).into_object();
            drop((plan.symbols(), output.map(|output| plan.verify(&output, &Target::universal()))));
        }
    }
    assert!(linked > 2000, "only {linked} inputs were well formed");
}

/// Options that strip, choose and specialize, with names and SpecIds that `objects` have.
pub(super) fn shipping_options(random: &mut fastrand::Rng, objects: &[Object]) -> Options {
    const VALUES: [&str; 6] = ["0", "1", "1", "3", "64", "4000000000"];
    let [strip_debug, strip_nonsemantic, selects] = [(); 3].map(|()| random.u8(..3) == 0);
    let mut options = Options { strip_debug, strip_nonsemantic, ..Options::default() };
    for object in objects {
        let entries = object.entry_points().filter(|_| selects && random.bool());
        options.entries.extend(entries.map(|it| it.name.into_owned()));
        for decoration in object.all_decorations() {
            let export =
                object.linkage(decoration.target).filter(|it| it.kind != LinkageType::Import);
            let export = export.filter(|_| selects && random.u8(..3) == 0);
            options.exports.extend(export.map(|it| it.name.into_owned()));
            let id = decoration.value();
            let is_new = options.specializations.iter().all(|it| it.id != id);
            if decoration.is(Decoration::SpecId) && is_new && random.bool() {
                let value = random.choice(VALUES).unwrap().to_owned();
                options.specializations.push(Specialization { id, value });
            }
        }
    }
    options
}

pub(super) fn paths() -> Vec<PathBuf> {
    files_below(&project_root().join("tests/link/cases"), ".case")
}

pub(super) fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap().replace('\r', "")
}

/// The name and text of each input.
pub(super) fn inputs(case: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = case.split("\n--- ").skip(1).filter_map(|it| it.split_once('\n'));
    parts.filter(|(name, _)| *name != "expect")
}

fn run_all(with_peers: bool) {
    let paths = paths();
    assert!(paths.len() > 30);
    let fails =
        |path: &&PathBuf| std::panic::catch_unwind(|| run_case(&read(path), with_peers)).is_err();
    let failed: Vec<_> = paths.iter().filter(fails).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

fn run_case(text: &str, with_peers: bool) {
    let scratch = crate::scratch();
    let (_, expectations) = text.split_once("\n--- expect\n").unwrap();
    for (name, text) in inputs(text) {
        let is_binary = name.ends_with(".spv");
        scratch.write(name, if is_binary { assemble(text) } else { text.into() });
        if is_binary && with_peers {
            let is_valid = Peer::validate("", &scratch.read(name)).succeeded();
            assert_eq!(is_valid, !name.starts_with("invalid"), "{name}");
        }
    }
    let lines: Vec<&str> =
        expectations.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
    for lines in lines.chunk_by(|_, next| !next.starts_with("link ")) {
        run_link(&scratch, lines[0], &lines[1..], with_peers);
    }
}

fn run_link(scratch: &Scratch, command: &str, expectations: &[&str], with_peers: bool) {
    let given = command.split_whitespace().skip_while(|it| *it != "-o").nth(1);
    let output = given.unwrap_or("out.spv");
    let outcome =
        scratch.run(&format!("{command} --format json {}", given.map_or("-o out.spv", |_| "")));
    let is_refused = expectations.iter().any(|it| it.starts_with("error "));
    let findings = outcome.exits(is_refused.into()).findings();
    let mut findings = findings
        .iter()
        .filter(|it| it.is_error() || it.code.starts_with("link/") && it.severity == "warning");
    let is_text = output.ends_with(".mlir");
    let listing =
        || if is_text { scratch.read_text(output) } else { disassemble(&scratch.read(output)) };
    for (verb, rest) in expectations.iter().filter_map(|it| it.split_once(' ')) {
        match verb {
            "error" | "warning" => expect_finding(findings.next(), verb, rest),
            "valid" if with_peers => {
                let binary =
                    if is_text { Peer::serialize(&listing()) } else { scratch.read(output) };
                Peer::validate(&format!("--target-env {rest}"), &binary).success();
            }
            "valid" => {}
            count => {
                let listing = listing();
                let found =
                    listing.lines().filter(|line| format!("{line}$").contains(rest)).count();
                assert_eq!(found.to_string(), count, "`{rest}` after `{command}`:\n{listing}");
            }
        }
    }
    assert_eq!(findings.next(), None, "after `{command}`");
}

fn expect_finding(finding: Option<&Finding>, severity: &str, expected: &str) {
    let finding = finding.unwrap_or_else(|| panic!("no diagnostic for `{expected}`"));
    let mut text =
        format!("{} {} {}", finding.code, finding.message, finding.help.as_deref().unwrap_or(""));
    for place in std::iter::once(finding).chain(&finding.related) {
        text += &format!(
            " at {}:{}",
            place.path,
            place.line.map(|it| it.to_string()).unwrap_or_default()
        );
    }
    let has_all = expected.split(" ... ").all(|piece| text.contains(piece));
    assert!(has_all && finding.severity == severity, "expected `{expected}`, found `{text}`");
}
