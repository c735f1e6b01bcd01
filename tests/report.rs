//! The formats of diagnostics.

use expect_test::expect;
use serde_json::Value;
use test_support::{Invocation, Outcome, Scratch, Workload};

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
    expect![[r#"
        error[manifest/duplicate-output]: the output `é😀.spv` is written twice
         --> spvweld.toml:1:62
          |
        1 | link = [{ output = 'é😀.spv', inputs = 'a.mlir' }, { output = 'é😀.spv', inputs = 'a.mlir' }]
          |                                                               ^^^^^^^^^
          |
        note: it is also written here
         --> spvweld.toml:1:20
          |
        1 | link = [{ output = 'é😀.spv', inputs = 'a.mlir' }, { output = 'é😀.spv', inputs = 'a.mlir' }]
          |                    ---------

        error[manifest/unknown-key]: unknown key `50%\n::warning::{x} [y](z)` at the top level
         --> spvweld.toml:2:1
          |
        2 | "50%\n::warning::{x} [y](z)" = 1
          | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
          |
          = help: the keys here are `target`, `allow`, `link`

        spvweld: 2 errors
        error[syntax/binary]: the binary is cut short: 9 bytes are not whole words
        --> cut, 1%.spv, word 2

        spvweld: 1 error
    "#]].assert_eq(&report(&scratch, "human").concat());
    scratch.spvweld("build").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "").run().says("\x1b[");
}

#[test]
fn json() {
    expect![[r#"
        {"path":"spvweld.toml","line":1,"column":62,"end_line":1,"end_column":70,"word":null,"severity":"error","code":"manifest/duplicate-output","message":"the output `é😀.spv` is written twice","help":null,"related":[{"path":"spvweld.toml","line":1,"column":20,"end_line":1,"end_column":28,"word":null,"message":"it is also written here"}]}
        {"path":"spvweld.toml","line":2,"column":1,"end_line":2,"end_column":29,"word":null,"severity":"error","code":"manifest/unknown-key","message":"unknown key `50%\n::warning::{x} [y](z)` at the top level","help":"the keys here are `target`, `allow`, `link`","related":[]}
        {"path":"cut, 1%.spv","line":null,"column":null,"end_line":null,"end_column":null,"word":2,"severity":"error","code":"syntax/binary","message":"the binary is cut short: 9 bytes are not whole words","help":null,"related":[]}
    "#]].assert_eq(&report(&with_mistakes(), "json").concat());
}

#[test]
fn github() {
    expect![[r#"
        ::error title=manifest/duplicate-output,file=spvweld.toml,line=1,endLine=1,col=62,endColumn=70::spvweld.toml:1:62: the output `é😀.spv` is written twice%0Aspvweld.toml:1:20: it is also written here
        ::error title=manifest/unknown-key,file=spvweld.toml,line=2,endLine=2,col=1,endColumn=29::spvweld.toml:2:1: unknown key `50%25%0A::warning::{x} [y](z)` at the top level%0Ahelp: the keys here are `target`, `allow`, `link`
        ::error title=syntax/binary,file=cut%2C 1%25.spv::cut, 1%25.spv, word 2: the binary is cut short: 9 bytes are not whole words
    "#]].assert_eq(&report(&with_mistakes(), "github").concat());
}

#[test]
fn sarif() {
    let results = report(&with_mistakes(), "sarif").map(|log| {
        let log: Value = serde_json::from_str(&log).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        results.map(|result| format!("{result}\n")).collect::<String>()
    });
    expect![[r#"
        {"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"spvweld.toml"},"region":{"endColumn":70,"endLine":1,"startColumn":62,"startLine":1}}}],"message":{"text":"the output `é😀.spv` is written twice"},"relatedLocations":[{"id":0,"message":{"text":"it is also written here"},"physicalLocation":{"artifactLocation":{"uri":"spvweld.toml"},"region":{"endColumn":28,"endLine":1,"startColumn":20,"startLine":1}}}],"ruleId":"manifest/duplicate-output"}
        {"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"spvweld.toml"},"region":{"endColumn":29,"endLine":2,"startColumn":1,"startLine":2}}}],"message":{"text":"unknown key `50%\n::warning::{{x}} \\[y\\](z)` at the top level\nhelp: the keys here are `target`, `allow`, `link`"},"relatedLocations":[],"ruleId":"manifest/unknown-key"}
        {"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"cut%2C%201%25.spv"},"region":{"byteLength":4,"byteOffset":8,"endColumn":1,"endLine":1,"startColumn":1,"startLine":1}}}],"message":{"text":"the binary is cut short: 9 bytes are not whole words"},"relatedLocations":[],"ruleId":"syntax/binary"}
    "#]].assert_eq(&results.concat());
}

fn sarif_run(outcome: &Outcome) -> Value {
    serde_json::from_slice::<Value>(&outcome.stdout).unwrap()["runs"][0].take()
}

#[test]
fn a_sarif_log_says_whether_the_run_was_complete() {
    let scratch = scratch();
    scratch.write("a.mlir", Workload::small(1).text(0)).write("bad.mlir", "spirv.module {");
    for (arguments, code, trouble) in [
        ("check a.mlir", 0, None),
        ("check bad.mlir", 1, None),
        ("build", 2, Some("no spvweld.toml")),
        ("check a.mlir missing.mlir", 2, Some("cannot read `missing.mlir`")),
        ("link a.mlir -o missing/a.spv", 2, Some("cannot write")),
        ("convert a.mlir -o a.mlir", 2, Some("also an input")),
    ] {
        let run = sarif_run(&scratch.run(&format!("{arguments} --format sarif")).exits(code));
        let invocation = &run["invocations"][0];
        assert_eq!(invocation["executionSuccessful"], trouble.is_none(), "{arguments}");
        let notified = invocation["toolExecutionNotifications"][0]["message"]["text"].as_str();
        assert_eq!(notified.is_some(), trouble.is_some(), "{arguments}");
        assert!(notified.unwrap_or_default().contains(trouble.unwrap_or_default()), "{arguments}");
    }
}

#[test]
fn a_sarif_log_has_what_code_scanning_requires() {
    let scratch = scratch();
    let link = scratch.write("empty.mlir", "").run("link empty.mlir --format sarif").exits(1);
    let run = sarif_run(&link);
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"], 1);
    assert!(run["tool"]["driver"]["rules"][0]["help"]["text"].is_string());
}

#[test]
fn a_sarif_log_that_is_too_long_keeps_the_errors_and_says_so() {
    let scratch = scratch();
    let warned = Workload::small(1).text(0).replace("[Shader]", "[Shader, Float64]");
    let broken =
        |count| format!("spirv.module Logical GLSL450 {{\n{}}}", "spirv.X\n".repeat(count));
    scratch.write("a.mlir", warned).write("b.mlir", broken(25_000));
    let outcome = scratch.run("check a.mlir b.mlir --format sarif").exits(1);
    let run = sarif_run(&outcome.says("warning: the SARIF log holds the 25000 most severe of"));
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert!(results.iter().all(|result| result["level"] == "error"));
    let notification = &run["invocations"][0]["toolExecutionNotifications"][0];
    assert!(notification["message"]["text"].as_str().unwrap().contains("most severe"));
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
        matches!(lines[..], [ours, annotation, trouble] if ours.starts_with("::error title=") && annotation.starts_with("::error title=spvweld::cannot read `missing%0A::error::forged`") && trouble.starts_with("error: ")),
        "{log}"
    );
}

#[test]
#[ignore = "needs jsonschema and the SARIF schema"]
fn sarif_validates_against_its_schema() {
    let schema = std::env::var_os("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema's file");
    let scratch = with_mistakes();
    let clean = scratch.run("check a.mlir --format sarif").success().text();
    let failed = scratch.run("check missing.mlir --format sarif").exits(2).text();
    let clash = scratch
        .spvweld("link a.mlir -o x.spv --format sarif")
        .arg(scratch.path("a.mlir"))
        .run()
        .exits(1)
        .text();
    for log in report(&scratch, "sarif").into_iter().chain([clean, clash, failed]) {
        Invocation::new("jsonschema").arg(&schema).stdin(log).run().success();
    }
}
