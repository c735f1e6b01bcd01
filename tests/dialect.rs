//! Reading, verifying and printing text. The inputs are in `tests/dialect`.

use spvweld_spec::spirv::Op;
use test_support::{Finding, Outcome, Peer, Specimen, Vocabulary, instructions_of, split_binary};

use crate::scratch;

const ERRORS: &str = include_str!("dialect/errors.mlir");
const FOREIGN: &str = include_str!("dialect/foreign.mlir");
const GRAPH: &str = include_str!("dialect/graph.mlir");
const GENERIC: &str = include_str!("dialect/generic.mlir");
/// What mlir-opt reads too.
const VALID: [&str; 4] =
    [include_str!("dialect/ops.mlir"), include_str!("dialect/grammar.mlir"), GRAPH, GENERIC];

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

fn read_by_mlir(text: &str) -> Outcome {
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

/// Converts a function of `%c: i1` with this `body`.
fn convert_function(body: &str) -> Outcome {
    let text = format!(
        "spirv.module Logical GLSL450 {{ spirv.func @f(%c: i1) \"None\" {{\n{body}\nspirv.Return }} }}"
    );
    scratch().write("a.mlir", text).run("convert a.mlir -o -")
}

#[test]
fn long_constants_that_end_alike_keep_their_own_elements() {
    let table = |first: u32| {
        let elements: Vec<_> = (first..first + 99).chain([7]).map(|it| it.to_string()).collect();
        format!("dense<[{}]> : tensor<100xi32> : !spirv.array<100 x i32>", elements.join(", "))
    };
    let body = format!("%a = spirv.Constant {}\n%b = spirv.Constant {}", table(1000), table(2000));
    let words = split_binary(&convert_function(&body).success().stdout).concat();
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

#[test]
#[ignore = "needs spirv-val"]
fn a_block_comes_after_the_one_that_dominates_it_once_a_construct_never_ends() {
    let text = r#"spirv.module Physical64 OpenCL
        requires #spirv.vce<v1.0, [Kernel, Addresses, Linkage], []> {
      spirv.func @f(%c: i1) "None" {
        spirv.BranchConditional %c, ^returns, ^goes_on
      ^returns:
        spirv.mlir.selection {
          spirv.Return
        ^merge:
          spirv.mlir.merge
        }
        spirv.Branch ^join
      ^goes_on:
        spirv.Branch ^join
      ^join:
        spirv.Return
      }
    }"#;
    let binary = scratch().write("a.mlir", text).run("convert a.mlir -o -").success().stdout;
    Peer::validate("", &binary).success();
}

#[test]
fn what_an_ops_own_syntax_cannot_say_is_printed_in_generic_form() {
    let generic = |text: &str| text.matches("\"spirv.").count();
    let printed = print(GENERIC);
    assert_eq!(generic(&printed), generic(GENERIC), "{printed}");
    assert!(printed.contains("weights([-1, 2])"), "{printed}");
}

#[test]
fn a_variable_in_a_loop_gets_its_initial_value_on_every_turn() {
    let body = "%five = spirv.Constant 5 : i32
        %once = spirv.Variable init(%five) : !spirv.ptr<i32, Function>
        spirv.mlir.loop {
          spirv.Branch ^header
        ^header:
          %each = spirv.Variable init(%five) : !spirv.ptr<i32, Function>
          spirv.BranchConditional %c, ^continue, ^merge
        ^continue:
          spirv.Branch ^header
        ^merge:
          spirv.mlir.merge
        }";
    let binary = convert_function(body).success().stdout;
    let each = &instructions_of(&binary, Op::Variable as u32)[1];
    let [store] = &instructions_of(&binary, Op::Store as u32)[..] else { panic!("not one store") };
    assert_eq!(store[1..], [each[2], each[4]]);
    let opcodes: Vec<_> = split_binary(&binary).iter().map(|it| it[0] & 0xffff).collect();
    let header = [Op::Label, Op::Store, Op::LoopMerge].map(|op| op as u32);
    assert!(opcodes.windows(3).any(|it| it == header));
}

#[test]
fn a_replicated_list_fills_members_at_any_depth() {
    let body = "%a = spirv.EXT.ConstantCompositeReplicate [[7 : i32, 8 : i32]]
        : !spirv.array<3 x !spirv.array<2 x !spirv.array<2 x i32>>>";
    let binary = convert_function(body).success().stdout;
    let all = |op: Op| instructions_of(&binary, op as u32);
    let constant = |value| all(Op::Constant).iter().find(|it| it[3] == value).map(|it| it[2]);
    let [pair] = &all(Op::ConstantComposite)[..] else { panic!("not one list") };
    assert_eq!([Some(pair[3]), Some(pair[4])], [7, 8].map(constant));
    let [inner, outer] = &all(Op::ConstantCompositeReplicateEXT)[..] else { panic!("not two") };
    assert_eq!([inner[3], outer[3]], [pair[2], inner[2]]);
}

#[test]
fn a_constant_that_a_binary_cannot_say_is_refused() {
    let replicated = |rest| format!("%a = spirv.EXT.ConstantCompositeReplicate {rest}");
    let operation = |yielded, ty| {
        format!(
            "%a = spirv.Constant 1 : i32
            %r = \"spirv.SpecConstantOperation\"() ({{
              %sum = spirv.IAdd %a, %a : i32
              spirv.mlir.yield {yielded} : i32
            }}) : () -> {ty}"
        )
    };
    for body in [
        replicated("[1 : i32] : !spirv.struct<(i32, f32)>"),
        replicated("[[1 : i32, 2.0 : f32]] : !spirv.array<3 x !spirv.array<2 x i32>>"),
        operation("%a", "i32"),
        operation("%sum", "f32"),
    ] {
        convert_function(&body).exits(1).says("target/no-binary-form");
    }
    let text = "spirv.module Logical GLSL450 {
      spirv.SpecConstant @a = 1 : i32
      spirv.EXT.SpecConstantCompositeReplicate @all (@a) : !spirv.struct<(i32, f32)>
    }";
    scratch().write("a.mlir", text).run("convert a.mlir -o -").exits(1).says("cannot fill");
}

#[test]
fn a_name_or_path_that_a_binary_cannot_hold_is_left_out() {
    for (name, is_kept) in [("odd", true), ("odd\\00", false), (&"odd".repeat(90_000), false)] {
        let text = format!(
            r#"!s = !spirv.struct<(f32)>
            spirv.module Logical GLSL450
              attributes {{spvweld.types = [{{name = "{name}", members = ["{name}"], type = !s}}]}} {{
              spirv.func @f() "None" {{
                %0 = spirv.Variable : !spirv.ptr<!s, Function> loc("{name}"("{name}":2:1))
                spirv.Return
              }} loc("{name}"("{name}":1:1))
            }}"#
        );
        let written = scratch().write("a.mlir", text).run("convert a.mlir -o -").success().stdout;
        // The struct, its member, the variable, the function and the path.
        let count = written.windows(3).filter(|it| it == b"odd").count();
        assert_eq!(count, if is_kept { 5 } else { 0 });
    }
}

/// Each renamed op of `std`, as MLIR 13 wrote it and as MLIR 22 does.
fn functions_of_std() -> [String; 2] {
    let binary = "and andi, or ori, xor xori, divi_signed divsi, divi_unsigned divui, \
        remi_signed remsi, remi_unsigned remui, ceildivi_signed ceildivsi, \
        floordivi_signed floordivsi, shift_left shli, shift_right_signed shrsi, \
        shift_right_unsigned shrui";
    let binary = binary.split(", ").filter_map(|pair| pair.split_once(' '));
    let others = [
        ("sexti", "arith.extsi", "%a : i32 to i64"),
        ("zexti", "arith.extui", "%a : i32 to i64"),
        ("fpext", "arith.extf", "%x : f32 to f64"),
        ("fptrunc", "arith.truncf", "%x : f32 to f16"),
        ("ceilf", "math.ceil", "%x : f32"),
        ("floorf", "math.floor", "%x : f32"),
        ("fmaf", "math.fma", "%x, %x, %x : f32"),
        ("constant", "arith.constant", "1 : i32"),
    ];
    let ops = binary
        .map(|(old, new)| (old, format!("arith.{new}"), "%a, %a : i32"))
        .chain(others.map(|(old, new, rest)| (old, new.to_owned(), rest)));
    let mut texts = ["func", "func.func"].map(|it| format!("{it} @f(%a: i32, %x: f32) {{\n"));
    for (number, (old, new, rest)) in ops.enumerate() {
        texts[0] += &format!("  %{number} = {old} {rest}\n");
        texts[1] += &format!("  %{number} = {new} {rest}\n");
    }
    texts.map(|text| text + "  return\n}\n")
}

#[test]
fn the_ops_of_std_are_read_and_upgraded_by_their_old_names() {
    let [old, new] = functions_of_std();
    assert_eq!(print(&old), print(&new));
    let folder = scratch();
    folder.write("a.mlir", old).run("fmt --upgrade a.mlir").success();
    assert_eq!(String::from_utf8_lossy(&folder.read("a.mlir")), new);
}

#[test]
#[ignore = "needs mlir-opt-13 and mlir-opt-22"]
fn each_mlir_reads_its_own_names_for_the_ops_of_std() {
    let [old, new] = functions_of_std();
    Peer::MLIR_OPT_13.pipe("-o /dev/null", old).success();
    read_by_mlir(&new).success();
}

#[test]
fn empty_braces_are_a_declaration_only_where_mlir_takes_them_for_one() {
    let import = "attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = \"f\", linkage_type = <Import>>}";
    for (head, error) in [
        ("() \"None\"".to_owned(), Some("needs `linkage_attributes` of type `Import`")),
        (format!("() \"None\" {}", import.replace("Import", "Export")), Some("of type `Import`")),
        (format!("(i32) \"None\" {import}"), Some("a body cannot be empty")),
        (format!("() \"None\" {import}"), None),
    ] {
        let folder = scratch();
        let function = format!("spirv.func @f{head} {{\n  // Nothing yet.\n}}");
        folder.write("a.mlir", format!("spirv.module Logical GLSL450 {{\n{function}\n}}\n"));
        for command in ["check a.mlir", "convert a.mlir -o a.spv", "opt a.mlir"] {
            match error {
                Some(message) => folder.run(command).exits(1).says(message),
                None => folder.run(command).success(),
            };
        }
    }
}
