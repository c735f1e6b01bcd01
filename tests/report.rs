//! The formats of diagnostics.

use expect_test::expect;
use serde_json::Value;
use test_support::{Invocation, Scratch, Workload};

use crate::scratch;

/// The manifest has two mistakes, one with a related place, behind characters of several bytes.
const MANIFEST: &str = "\
link = [{ output = 'é😀.spv', inputs = 'a.mlir' }, { output = 'é😀.spv', inputs = 'a.mlir' }]\r
\"50%\\n::warning::{x} [y](z)\" = 1\r\n";

fn with_mistakes() -> Scratch {
    let scratch = scratch();
    scratch.write("a.mlir", Workload::small(1).text(0)).write("spvweld.toml", MANIFEST);
    scratch.write("cut, 1%.spv", [3, 2, 0x23, 7, 0, 0, 1, 0, 0]);
    scratch
}

fn report(scratch: &Scratch, format: &str) -> [String; 2] {
    [scratch.spvweld("build"), scratch.spvweld("check").arg("cut, 1%.spv")].map(|invocation| {
        let outcome = invocation.args(["--format", format]).run().exits(1);
        assert_eq!(outcome.stdout.is_empty(), format == "human");
        outcome.text() + &outcome.stderr
    })
}

#[test]
fn human() {
    let scratch = with_mistakes();
    expect![[r#""#]].assert_eq(&report(&scratch, "human").concat());
    scratch.spvweld("build").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "").run().says("\x1b[");
}

#[test]
fn json() {
    expect![[r#""#]].assert_eq(&report(&with_mistakes(), "json").concat());
}

#[test]
fn github() {
    expect![[r#""#]].assert_eq(&report(&with_mistakes(), "github").concat());
}

#[test]
fn sarif() {
    let results = report(&with_mistakes(), "sarif").map(|log| {
        let log: Value = serde_json::from_str(&log).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        results.map(|result| format!("{result}\n")).collect::<String>()
    });
    expect![[r#""#]].assert_eq(&results.concat());
}

#[test]
#[cfg(unix)]
fn a_path_cannot_start_a_workflow_command() {
    let scratch = scratch();
    let name = "a\n::error::forged\r::x.mlir";
    let check = scratch.write(name, [0xff]).spvweld("check --format github");
    let outcome = check.args([name, "missing\n::error::forged"]).run().exits(2);
    let log = outcome.text() + &outcome.stderr;
    let lines: Vec<&str> = log.split_terminator(['\n', '\r']).collect();
    assert!(
        matches!(lines[..], [ours, trouble] if ours.starts_with("::error title=") && trouble.starts_with("error: ")),
        "{log}"
    );
}

#[test]
#[ignore = "needs jsonschema and the SARIF schema"]
fn sarif_validates_against_its_schema() {
    let schema = std::env::var_os("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema's file");
    let scratch = with_mistakes();
    let clean = scratch.run("check a.mlir --format sarif").success().text();
    let clash = scratch
        .spvweld("link a.mlir -o x.spv --format sarif")
        .arg(scratch.path("a.mlir"))
        .run()
        .exits(1)
        .text();
    for log in report(&scratch, "sarif").into_iter().chain([clean, clash]) {
        Invocation::new("jsonschema").arg(&schema).stdin(log).run().success();
    }
}
