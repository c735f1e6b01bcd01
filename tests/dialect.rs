//! Reading, verifying and printing text. The inputs are in `tests/dialect`.

use test_support::{Finding, Peer, Specimen, Vocabulary};

use crate::scratch;

const ERRORS: &str = include_str!("dialect/errors.mlir");
const FOREIGN: &str = include_str!("dialect/foreign.mlir");
const GRAPH: &str = include_str!("dialect/graph.mlir");
/// What mlir-opt reads too.
const VALID: [&str; 3] =
    [include_str!("dialect/ops.mlir"), include_str!("dialect/grammar.mlir"), GRAPH];

fn check(text: &str) -> Vec<Finding> {
    let command = "check a.mlir --split-input-file --allow target --format json";
    scratch().write("a.mlir", text).run(command).findings()
}

fn print(text: &str) -> String {
    scratch().write("a.mlir", text).run("opt a.mlir").success().text()
}

/// The line, code and text of each `// error CODE: TEXT`.
fn expectations(text: &str) -> impl Iterator<Item = (u32, &str, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| {
        let (code, text) = line.split_once(" // error ")?.1.split_once(": ")?;
        Some((number, code, text))
    })
}

#[test]
fn valid_text_is_clean_and_prints_to_a_fixed_point() {
    for text in VALID.into_iter().chain([FOREIGN]) {
        assert_eq!(check(text), []);
        let printed = print(text);
        assert_eq!(print(&printed), printed);
    }
}

#[test]
fn each_error_is_reported_once_on_its_line() {
    let found = check(ERRORS);
    let places: Vec<_> = found.iter().map(|it| (it.line.unwrap_or(0), &*it.code)).collect();
    let expected: Vec<_> = expectations(ERRORS).map(|(line, code, _)| (line, code)).collect();
    assert_eq!(places, expected, "{found:#?}");
    for (finding, (line, _, text)) in found.iter().zip(expectations(ERRORS)) {
        let said = format!("{} {}", finding.message, finding.help.as_deref().unwrap_or(""));
        assert!(said.contains(text), "line {line}: `{text}` is not in: {said}");
    }
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let saved = |text: &str| {
        format!("\u{feff}{}", text.trim_end().replace('\n', " // é 字\r\n").replace("  ", "\t"))
    };
    for text in VALID {
        assert_eq!(check(&saved(text)), []);
    }
    assert_eq!(print(&saved(VALID[0])), print(VALID[0]));
    let said =
        |text: &str| check(text).into_iter().map(|it| (it.line, it.message)).collect::<Vec<_>>();
    assert_eq!(
        said(&format!("\u{feff}{}", ERRORS.replace('\n', "\r\n").replace("  ", "\t"))),
        said(ERRORS)
    );
}

#[test]
fn parts_are_independent_only_when_asked() {
    let scratch = scratch();
    scratch.write("a.mlir", "// -----\n!t = i32\n// -----\n\n// -----\n!t = f32\n");
    scratch.run("check a.mlir --split-input-file").success();
    scratch.run("check a.mlir").exits(1).says("a.mlir:6:1");
}

#[test]
fn foreign_ops_are_kept_and_the_module_within_is_checked_and_converted() {
    let printed = print(FOREIGN);
    for kept in [
        "#layout = #runtime.layout<",
        "@other count(%device: !runtime.device)",
        "#place = loc(\"scale.py\":2:5)",
        "%groups = runtime.ceil_div %n by 64",
        "target(<\"vulkan\", {ordinal = 0}>)",
    ] {
        assert!(printed.contains(kept), "`{kept}` is not in:\n{printed}");
    }
    let found = check(&FOREIGN.replace("\"GLCompute\" @main", "\"GLCompute\" @mian"));
    assert_eq!(found.iter().map(|it| &*it.code).collect::<Vec<_>>(), ["verify/undefined"]);
    let scratch = scratch();
    scratch.write("a.mlir", FOREIGN).run("convert a.mlir -o a.spv").success();
    scratch.run("check a.spv --target vulkan1.0").success();
}

#[test]
fn what_mlir_only_tolerates_is_a_warning() {
    let target = "#spirv.target_env<#spirv.vce<v1.0, [], []>, Nvidia, #spirv.resource_limits<>>";
    for text in ["\"spirv.IAd\"() : () -> ()", &format!("#target = {target}")] {
        let [found] = &check(text)[..] else { panic!("expected one finding for {text}") };
        assert_eq!(found.severity, "warning");
        assert!(found.help.is_some());
    }
}

#[test]
fn no_mutated_or_truncated_text_crashes() {
    let specimens = [VALID[0], VALID[1], GRAPH, FOREIGN].map(Specimen::new);
    let vocabulary = Vocabulary::of(&specimens);
    let mut random = fastrand::Rng::with_seed(1);
    let scratch = scratch();
    for index in 0..400 {
        let mut text = vocabulary.mutate(&specimens[index % specimens.len()], &mut random).text;
        if random.u8(..4) == 0 {
            text.truncate(text.floor_char_boundary(random.usize(..text.len())));
        }
        scratch.write(format!("{index}.mlir"), text);
    }
    let outcome = scratch.run("check . --format json").exits(1);
    assert!(outcome.findings().len() > 300);
}

#[test]
fn deep_nesting_is_an_error_and_not_an_overflow() {
    for (before, level) in
        [("", "module {"), ("#a = ", "["), ("!a = ", "!spirv.array<1 x "), ("", "a.b { c.d ")]
    {
        let found = check(&format!("{before}{}", level.repeat(20_000)));
        assert_eq!(
            found.iter().map(|it| &*it.code).collect::<Vec<_>>(),
            ["syntax/limit"],
            "{level}"
        );
    }
}

fn read_by_mlir(text: &str) -> test_support::Outcome {
    Peer::MLIR_OPT.pipe("--allow-unregistered-dialect --mlir-print-op-generic", text)
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mlir_reads_what_is_printed_as_the_original() {
    for text in VALID {
        assert_eq!(
            read_by_mlir(&print(text)).success().text(),
            read_by_mlir(text).success().text()
        );
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mlir_rejects_each_invalid_part() {
    for part in ERRORS.split("// -----\n") {
        read_by_mlir(part).exits(1);
    }
}

#[test]
#[ignore = "needs spirv-val and mlir-translate-22"]
fn a_graph_becomes_a_valid_binary() {
    let scratch = scratch();
    scratch.write("a.mlir", GRAPH).run("convert a.mlir -o a.spv").success();
    Peer::validate("", &scratch.read("a.spv")).success();
    let text = scratch.run_peer(Peer::MLIR_TRANSLATE, "--deserialize-spirv a.spv").success().text();
    assert!(text.contains("spirv.ARM.GraphConstant {graph_constant_id = 7 : i32}"), "{text}");
}

#[test]
fn long_constants_that_end_alike_keep_their_own_elements() {
    let table = |first: u32| {
        let elements: Vec<_> = (first..first + 99).chain([7]).map(|it| it.to_string()).collect();
        format!("dense<[{}]> : tensor<100xi32> : !spirv.array<100 x i32>", elements.join(", "))
    };
    let function =
        format!("%a = spirv.Constant {}\n%b = spirv.Constant {}", table(1000), table(2000));
    let folder = crate::scratch();
    folder.write("a.mlir", format!("spirv.module Logical GLSL450 {{ spirv.func @f() \"None\" {{\n{function}\nspirv.Return }} }}"));
    folder.run("convert a.mlir -o a.spv").success();
    let bytes = folder.read("a.spv");
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    assert!((1000..1099).chain(2000..2099).all(|element| words.contains(&element)));
}

#[test]
fn a_block_that_only_a_continue_block_reaches_is_written() {
    let text = r#"spirv.module Physical64 OpenCL {
      spirv.func @f(%c: i1, %p: !spirv.ptr<i32, CrossWorkgroup>) "None" {
        spirv.mlir.loop {
          spirv.Branch ^header
        ^header:
          spirv.BranchConditional %c, ^continue, ^merge
        ^exit:
          %mark = spirv.Constant 123456 : i32
          spirv.Store "CrossWorkgroup" %p, %mark : i32
          spirv.Branch ^merge
        ^continue:
          spirv.BranchConditional %c, ^header, ^exit
        ^merge:
          spirv.mlir.merge
        }
        spirv.Return
      }
    }"#;
    let folder = scratch();
    folder.write("a.mlir", text).run("convert a.mlir -o a.spv --allow target").success();
    assert!(folder.run("opt a.spv").success().text().contains("spirv.Store"));
}
