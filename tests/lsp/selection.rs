//! Expanding a selection, and folding.

use super::*;

const TEXT: &str = r#"// One
// two.
spirv.module Logical GLSL450 {
  // Three
  // four.
  spirv.func @f(%c: i1) "None" {
    %v = spirv.Variable : !spirv.ptr<!spirv.array<4 x f32>, Function>
    spirv.Branch ^next
  ^next:
    %broken = spirv.LogicalAnd %c %c : i1
    spirv.Return
  }
  spirv.func @g() "None" { spirv.Return }
}
"#;

/// The first and last word of each step by which the selection grows from `context`.
fn steps(editor: &mut Editor, context: &str) -> Vec<String> {
    let position = editor.at("a.mlir", context, json!({}))["position"].take();
    let params = editor.about("a.mlir", json!({ "positions": [position] }));
    let answer = editor.request("textDocument/selectionRange", params);
    let ranges = std::iter::successors(Some(&answer[0]), |it| it.get("parent"));
    let ends = |step: &Value| {
        let words: Vec<_> = TEXT[editor.bytes(TEXT, &step["range"])].split_whitespace().collect();
        format!("{} … {}", words[0], words[words.len() - 1])
    };
    ranges.map(ends).collect()
}

#[test]
fn a_selection_grows_through_types_ops_blocks_and_regions() {
    let (_project, mut editor) = open_text(TEXT);
    let outer = ["{ … }", "spirv.func … }", "{ … }", "spirv.module … }", "// … }"];
    let in_type = ["f32 … f32", "!spirv.array<4 … f32>", "!spirv.ptr<!spirv.array<4 … Function>"];
    assert_eq!(steps(&mut editor, "f32|>"), [&in_type[..], &["%v … Function>"], &outer].concat());
    let in_broken_op = ["%c … %c", "%broken … i1", "^next: … spirv.Return"];
    assert_eq!(steps(&mut editor, "And %|c"), [&in_broken_op[..], &outer].concat());
}

#[test]
fn regions_blocks_and_comments_fold() {
    let (_project, mut editor) = open_text(TEXT);
    let folds = editor.request("textDocument/foldingRange", editor.about("a.mlir", json!({})));
    let expected = json!([
        { "startLine": 0, "endLine": 1, "kind": "comment" },
        { "startLine": 2, "endLine": 12 },
        { "startLine": 3, "endLine": 4, "kind": "comment" },
        { "startLine": 5, "endLine": 10 },
        { "startLine": 8, "endLine": 10 },
    ]);
    assert_eq!(folds, expected);
}
