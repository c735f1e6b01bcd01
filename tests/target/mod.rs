//! Requirements, targets, and the rules that MLIR does not check.

mod accepted;
mod binaries;
mod cases;
mod commands;
mod deduction;
mod devices;
mod hosts;
mod nesting;
mod shapes;

use test_support::Peer;

use self::cases::Case;

fn rules() -> Vec<Case> {
    Case::all(include_str!("rules.cases"))
}

/// Fails with all of `faults`, so that one run shows every case that is wrong.
#[track_caller]
fn assert_none(faults: impl Iterator<Item = String>) {
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_broken_rule_is_one_error_on_its_line() {
    let scratch = crate::scratch();
    assert_none(rules().iter().filter_map(|case| {
        let text = case.text();
        let found = scratch
            .spvweld("check - --format json")
            .words(&case.target())
            .stdin(&text)
            .run()
            .findings();
        let (code, message) = case.get("error").unwrap().split_once(' ').unwrap();
        let line = text.lines().position(|line| line.ends_with("// here")).map(|it| it as u32 + 1);
        let is_right = matches!(&found[..], [only] if only.is_error()
            && only.code == format!("target/{code}")
            && only.message.contains(message)
            && line.is_none_or(|line| only.line == Some(line)));
        (!is_right).then(|| format!("{}: {found:?}", case.name))
    }));
}

#[test]
fn the_users_of_a_broken_op_break_no_rule() {
    const POINTER: &str = "!spirv.ptr<f32, Function>";
    let mut case = Case::of(format!("spirv.func @f(%p: {POINTER}) \"None\" {{ spirv.Return }}\n"));
    case.body = format!(
        "%a = spirv.Constant 1 : i32
        %p = spirv.AccessChain %a[%a] : i32, i32 -> {POINTER}
        %v = spirv.Load \"Function\" %p : f32
        spirv.FunctionCall @f(%p) : ({POINTER}) -> ()\n"
    );
    let found =
        crate::scratch().spvweld("check - --format json").stdin(case.text()).run().findings();
    assert!(matches!(&found[..], [only] if only.code.starts_with("verify/")), "{found:?}");
}

#[test]
#[ignore = "needs mlir-opt and spirv-val"]
fn each_broken_rule_passes_mlir_and_fails_spirv_val() {
    let (scratch, rules) = (crate::scratch(), rules());
    let all: Vec<_> = rules.iter().map(Case::text).collect();
    Peer::MLIR_OPT.pipe("--split-input-file", all.join("// -----\n")).success();
    assert_none(rules.iter().filter_map(|case| {
        let binary = scratch
            .spvweld("convert - -o - --allow target")
            .stdin(case.text())
            .run()
            .success()
            .stdout;
        let ours = scratch.spvweld("check -").words(&case.target()).stdin(&binary).run();
        let theirs = Peer::validate(&case.target(), &binary);
        (ours.succeeded() || theirs.succeeded())
            .then(|| format!("{}: {}{}", case.name, ours.stderr, theirs.stderr))
    }));
}
