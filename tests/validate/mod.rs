//! The validator's rules, as short pieces of assembly in `FAMILY.cases`. [`cases`] has the format.
//!
//! The files are read when the tests run, so a new case needs no build. `CASES=memory` runs only the
//! files whose names start with that.

mod cases;
mod scale;
mod text;

use spvweld_binary::{Object, words_as_bytes};
use spvweld_diagnostics::codes::target::{UNNEEDED, UNREGISTERED};
use spvweld_diagnostics::{Diagnostic, Severity};
use spvweld_validate::Validator;
use test_support::Peer;

use self::cases::Module;

/// Fails with every module that `fault_of` objects to, so that one run shows them all.
#[track_caller]
fn assert_each(fault_of: impl Fn(&Module) -> Option<String>) {
    let modules = cases::all();
    assert!(!modules.is_empty(), "no case was found");
    let faults = modules.iter().filter_map(|it| Some(format!("{}: {}", it.name, fault_of(it)?)));
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// What is wrong with the module, by lines of its text.
fn check(module: &Module) -> Vec<Diagnostic<usize>> {
    let (text, target, assembly) = (&module.text, module.target(), module.assemble());
    let names =
        |id| assembly.name_of_id(text, id).map(|it| format!("%{}", it.trim_start_matches('%')));
    let found = match Object::from_words(assembly.words.clone()) {
        Ok(object) => Validator::new(&object, &target).with_names(&names).check(),
        Err(malformed) => vec![*malformed],
    };
    let line_of =
        |word| text[..assembly.span_of_word(text, word).start as usize].matches('\n').count();
    let found = found.into_iter().filter(|it| ![UNNEEDED, UNREGISTERED].contains(&it.code));
    found.map(|it| it.map_places(line_of)).collect()
}

#[test]
fn each_case_gets_what_its_lines_say_and_nothing_else() {
    assert_each(|module| {
        let (found, expected) = (check(module), module.expected());
        let shown = |it: &Diagnostic<usize>| format!("{} {}", it.code, it.message);
        let is_right = found.len() == expected.len()
            && found.iter().zip(&expected).all(|(it, &(line, severity, part))| {
                it.place == line && it.severity == severity && shown(it).contains(part)
            });
        let line = |it: &Diagnostic<usize>| module.text.lines().nth(it.place).unwrap_or("").trim();
        let found = found
            .iter()
            .map(|it| format!("\n  {:?} {}\n    at {}", it.severity, shown(it), line(it)));
        (!is_right).then(|| format!("expected {expected:?}{}", found.collect::<String>()))
    });
}

#[test]
#[ignore = "needs spirv-val"]
fn spirv_val_rejects_the_cases_that_have_an_error_and_no_others() {
    assert_each(|module| {
        let theirs = Peer::validate(&module.options(), &words_as_bytes(&module.assemble().words));
        let is_valid = module.expected().iter().all(|it| it.1 != Severity::Error);
        let verdict = if is_valid { theirs.stderr.as_str() } else { "spirv-val accepts this" };
        (theirs.succeeded() != is_valid).then(|| verdict.to_string())
    });
}
