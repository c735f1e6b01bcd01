//! Completing types, and correcting them.

use super::*;

const MODULE: &str = r#"!block = !spirv.struct<(f32 [0], !spirv.rtarray<vector<4xi32>, stride=16> [16]), Block>
!buffer = !spirv.ptr<!block, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @data bind(0, 0) : !buffer
  spirv.GlobalVariable @tile : !spirv.ptr<!spirv.array<8 x f32>, Workgroup>
  spirv.SpecConstant @size = 4 : i64
  GLOBAL
  spirv.func @scale(%a: f32, %b: i32) -> f32 "None" { spirv.ReturnValue %a : f32 }
  spirv.func @idle() "None" { spirv.Return }
  spirv.func @f(%x: f32, %i: i32, %v: vector<3xf32>, %p: !spirv.ptr<f32, Function>) "None" {
    %one = spirv.Constant 1 : i32
    %data = spirv.mlir.addressof @data : !buffer
    LOCAL
    spirv.Return
  }
}
"#;

/// Whole ops, each with a `|` where its types begin.
const OPS: [&str; 19] = [
    "%r = spirv.mlir.addressof @data : |!buffer",
    "%r = spirv.mlir.addressof @tile : |!spirv.ptr<!spirv.array<8 x f32>, Workgroup>",
    "%r = spirv.mlir.referenceof @size : |i64",
    "%r = spirv.Load \"Function\" %p : |f32",
    "spirv.Store \"Function\" %p, %x : |f32",
    "spirv.CopyMemory \"Function\" %p, \"Function\" %p : |f32",
    "%r = spirv.AccessChain %data[%one, %i] : |!buffer, i32, i32 -> !spirv.ptr<vector<4xi32>, StorageBuffer>",
    "%r = spirv.CompositeExtract %v[1 : i32] : |vector<3xf32>",
    "%r = spirv.CompositeInsert %x, %v[1 : i32] : |f32 into vector<3xf32>",
    "%r = spirv.FunctionCall @scale(%x, %i) : |(f32, i32) -> f32",
    "spirv.FunctionCall @idle() : |() -> ()",
    "%r = spirv.Variable init(%one) : |!spirv.ptr<i32, Function>",
    "%r = spirv.FAdd %v, %v : |vector<3xf32>",
    "%r = spirv.FOrdLessThan %v, %v : |vector<3xf32>",
    "%r = spirv.ShiftLeftLogical %i, %one : |i32, i32",
    "%r = spirv.IAddCarry %i, %one : |!spirv.struct<(i32, i32)>",
    "%r = spirv.Dot %v, %v : |vector<3xf32> -> f32",
    "%r = spirv.VectorShuffle [0 : i32, 4 : i32] %v, %v : |vector<3xf32>, vector<3xf32> -> vector<2xf32>",
    "%r = \"spirv.FOrdEqual\"(%v, %v) : |(vector<3xf32>, vector<3xf32>) -> vector<3xi1>",
];

fn module(local: &str) -> String {
    MODULE.replace("GLOBAL", "").replace("LOCAL", local)
}

/// Makes `marked`, less its `|`, the text, and returns the parameters of a request at the mark.
fn put(editor: &mut Editor, marked: &str) -> Value {
    let length = editor.text("a.mlir").len();
    editor.change("a.mlir", &[(0..length, &marked.replace('|', ""))]);
    editor.at("a.mlir", marked, json!({}))
}

fn labels(editor: &mut Editor, params: Value) -> Vec<String> {
    let items = editor.request("textDocument/completion", params);
    list(items.get("items").unwrap_or(&items))
        .iter()
        .map(|it| it["label"].as_str().unwrap().to_owned())
        .collect()
}

fn offered(editor: &mut Editor, marked: &str) -> Vec<String> {
    let params = put(editor, marked);
    labels(editor, params)
}

/// The module after each of the fixes on the line of `op`.
fn fixed(editor: &mut Editor, op: &str) -> Vec<String> {
    let marked = module(&format!("|{op}"));
    let cursor = put(editor, &marked)["position"].take();
    let at =
        json!({ "range": { "start": cursor, "end": cursor }, "context": { "diagnostics": [] } });
    let actions = editor.request("textDocument/codeAction", editor.about("a.mlir", at));
    assert!(list(&actions).len() <= 1, "{op}: {actions}");
    let apply = |action: &Value| {
        editor.apply(&action["edit"]);
        editor.text("a.mlir")
    };
    list(&actions).iter().map(apply).collect()
}

#[test]
fn the_types_that_an_op_must_have_come_first() {
    let (_project, mut editor) = open_text("");
    for op in OPS {
        let (head, types) = op.split_once('|').unwrap();
        assert_eq!(offered(&mut editor, &module(&format!("{head}|")))[0], types, "{op}");
        put(&mut editor, &module(op));
        let errors = editor.diagnostics("a.mlir");
        assert!(errors.iter().all(|it| it.code.starts_with("target/")), "{op}: {errors:?}");
    }
}

#[test]
fn types_are_completed_from_where_the_typing_stopped() {
    let (_project, mut editor) = open_text("");
    let chain = "%r = spirv.AccessChain %data[%one, %i, %i] : ";
    for (typed, expected) in [
        (format!("{chain}!bu|"), "!buffer, i32, i32, i32 -> !spirv.ptr<i32, StorageBuffer>"),
        (format!("{chain}!buffer, i32, i32, i32 -> |"), "!spirv.ptr<i32, StorageBuffer>"),
        (format!("{chain}!buffer, i32, i32, i32 -> !spirv.ptr<|"), "i32, StorageBuffer>"),
        (format!("{chain}!buffer, i32, i32, i32 -> !spirv.ptr<i32, |>"), "StorageBuffer"),
        (format!("{chain}|, i32, i32, i32 -> !spirv.ptr<i32, StorageBuffer>"), "!buffer"),
        (format!("{chain}!spirv.ptr<|, StorageBuffer>"), "!block"),
        ("%r = spirv.FunctionCall @scale(%x, %i) : (|)".into(), "f32, i32"),
        ("%r = spirv.Variable : |".into(), "!spirv.ptr<i32, Function>"),
        ("%r = spirv.Variable init(%x) : |".into(), "!spirv.ptr<f32, Function>"),
        ("%r = spirv.ConvertFToS %v : |".into(), "vector<3xf32> to vector<3xi32>"),
        ("spirv.Branch ^next(%x, %i : |)\n^next(%y: f32, %j: i32):".into(), "f32, i32"),
    ] {
        assert_eq!(offered(&mut editor, &module(&typed))[0], expected, "{typed}");
    }
}

#[test]
fn within_a_type_the_files_own_types_are_offered() {
    let (_project, mut editor) = open_text("");
    let pointees = ["f32", "!block", "!spirv.array<8 x f32>", "vector<4xi32>", "!spirv.struct"];
    for (typed, wanted, unwanted) in [
        ("!spirv.ptr<|", &pointees[..], "Private"),
        ("!spirv.ptr<|, Private>", &pointees, "Private"),
        ("!spirv.ptr<!spirv.array<4 x |", &pointees, "Private"),
        ("!spirv.ptr<!spirv.struct<(i32, |)>", &pointees, "Private"),
        ("!spirv.ptr<!|", &["!block", "!spirv.array<8 x f32>"], "Private"),
        ("!spirv.ptr<vector<4x|", &["f32", "i16"], "!block"),
        ("!spirv.ptr<!block, |", &["Private", "Uniform"], "f32"),
    ] {
        let global = MODULE.replace("GLOBAL", &format!("spirv.GlobalVariable @g : {typed}"));
        for text in [global.replace("LOCAL", ""), module(&format!("%r = spirv.Undef : {typed}"))] {
            let labels = offered(&mut editor, &text);
            let has = |label: &&str| labels.iter().any(|it| it == label);
            assert!(wanted.iter().all(has) && !has(&unwanted), "{typed}: {labels:?}");
        }
    }
}

#[test]
fn a_space_brings_up_only_the_types_that_an_op_must_have() {
    let (_project, mut editor) = open_text("");
    for (typed, expected) in [("%r = spirv.FAdd %x, %x : |", &["f32"][..]), ("%r = |", &[])] {
        let mut params = put(&mut editor, &module(typed));
        params["context"] = json!({ "triggerKind": 2, "triggerCharacter": " " });
        assert_eq!(labels(&mut editor, params), expected);
    }
}

#[test]
fn a_fix_replaces_wrong_or_missing_types() {
    let (_project, mut editor) = open_text("");
    for op in OPS {
        let (head, types) = op.split_once('|').unwrap();
        let mistyped = types.replace("32", "16").replace("!buffer", "i8").replace("i64", "i8");
        let mistyped = mistyped.replace("-> ()", "-> i8");
        for wrong in [
            format!("{head}{mistyped}"),
            format!("{head}i8, i8, i8, i8, i8"),
            head.trim_end_matches([' ', ':']).to_owned(),
        ] {
            assert_eq!(fixed(&mut editor, &wrong), [module(&op.replace('|', ""))], "{wrong}");
        }
    }
}

#[test]
fn a_fix_changes_only_what_is_wrong() {
    let (_project, mut editor) = open_text("");
    for (op, wrong, right) in [
        ("%r = spirv.Load \"?\" %p : f32 // note", "Private", "Function"),
        ("%r = spirv.ConvertFToS %x : ? to i16 loc(\"a\":1:2)", "f64", "f32"),
        ("%r = spirv.GL.Sqrt %x : ? {relaxed_precision}", "i32", "f32"),
        ("%r = spirv.Load \"Function\" %p : ?", "f23", "f32"),
        ("%r = spirv.mlir.addressof @data : ?", "!bufer", "!buffer"),
        ("%r = spirv.ConvertFToS %v : vector<3xf32> to ?", "i32", "vector<3xi32>"),
        ("%r = spirv.ConvertFToS %v : ?", "f32 to i16", "vector<3xf32> to vector<3xi16>"),
        ("%r = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : f32 -> ?", "f16", "f32"),
        ("%r = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : ? -> ?", "i32", "f32"),
        ("%r = spirv.Variable : ?", "f32", "!spirv.ptr<f32, Function>"),
        ("%r = spirv.Variable : !spirv.ptr<f32, ?>", "Private", "Function"),
        (
            "%r = spirv.AccessChain %data[%one] : !spirv.ptr<!block,StorageBuffer>, i32 -> ?",
            "!buffer",
            "!spirv.ptr<!spirv.rtarray<vector<4xi32>, stride=16>, StorageBuffer>",
        ),
        ("spirv.Branch ^next(%x, %i : f32, ?)\n^next(%y: f32, %j: i32):", "f32", "i32"),
    ] {
        assert_eq!(fixed(&mut editor, &op.replace('?', wrong)), [module(&op.replace('?', right))]);
    }
}

#[test]
fn no_fix_is_offered_where_no_type_would_mend_the_op() {
    let (_project, mut editor) = open_text("");
    for op in [
        "%r = spirv.FAdd %x, %i : f32",
        "%r = spirv.IAdd %x, %x : i32",
        "spirv.Store \"Function\" %p, %i : i32",
        "%r = spirv.FunctionCall @scale(%i, %i) : (f32, i32) -> f32",
        "%r = spirv.ConvertFToS %x : f32 to f32",
        "%r = spirv.FAdd %x %x : f32",
        "%r = spirv.FAdd %x, %nothing : f32",
        "spirv.Branch ^next(%x : i32)\n^next(%y: i32):",
    ] {
        assert_eq!(fixed(&mut editor, op), [""; 0], "{op}");
        assert_ne!(errors(&editor.diagnostics("a.mlir")), [""; 0], "{op}");
    }
}

#[test]
fn an_alias_is_not_used_before_its_definition() {
    let (_project, mut editor) = open_text("");
    let text = module("%r = spirv.FAdd %v, %v : |") + "!late = vector<3xf32>\n";
    assert_eq!(offered(&mut editor, &text)[0], "vector<3xf32>");
}

#[test]
fn types_that_only_the_specification_forbids_are_not_offered() {
    let (_project, mut editor) = open_text("");
    let text = module("%r = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : |");
    let with_entry_point = text.replace("  }\n}", "  }\n  spirv.EntryPoint \"GLCompute\" @idle\n}");
    for text in [text, with_entry_point] {
        let mut labels = offered(&mut editor, &text);
        labels.retain(|it| it.contains("->"));
        assert_eq!(labels, ["f32 -> f32"]);
    }
}
