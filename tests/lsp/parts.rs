//! Test files, whose parts between `// -----` lines have nothing to do with each other.

use super::*;

const PART: &str = r#"!t = f32
spirv.module @m Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage, Float64], []> {
  spirv.func @f(%x: !t) -> !t "None" {
    %d = spirv.Constant 1.0 : f64
    %y = spirv.FAdd %x, %x : !t
    spirv.ReturnValue %y : !t
  }
}
"#;
const MARKER: &str = "// -----\n";

fn found(editor: &mut Editor) -> Vec<(u64, String)> {
    let errors = editor.diagnostics("a.mlir").into_iter().filter(Shown::is_error);
    errors.map(|it| (it.line, it.code)).collect()
}

#[test]
fn open_files_and_their_parts_share_the_limit_on_repeated_constants() {
    let heavy = crate::limits::graph(128);
    let project = Project::new(&[("a.mlir", &[&heavy[..]; 3].join(MARKER)), ("b.mlir", &heavy)]);
    let mut editor = project.open("a.mlir");
    editor.open("b.mlir");
    let errors = editor.diagnostics("b.mlir");
    assert!(errors.iter().any(|it| it.message.contains("the other inputs")), "{errors:?}");
}

#[test]
fn each_part_has_the_diagnostics_that_check_gives_it() {
    let integers = PART.replace("f32", "i32");
    let unclosed = PART.replace("  }\n}\n", "");
    let (project, mut editor) =
        open_text(&["\u{feff}\n", PART, &unclosed, &integers, PART].join(MARKER));
    let expected = project.run("check a.mlir --split-input-file --format json").findings();
    let expected = expected.into_iter().filter(|it| it.is_error());
    let expected: Vec<_> = expected.map(|it| (u64::from(it.line.unwrap()), it.code)).collect();
    assert_eq!(found(&mut editor), expected);
    assert_eq!(expected.last().unwrap().0, 23, "only the integers are not added: {expected:?}");

    let length = editor.text("a.mlir").len();
    editor.change("a.mlir", &[(0..length, &PART.repeat(2))]);
    assert_eq!(found(&mut editor)[0].0, 9);
    editor.change("a.mlir", &[(PART.len()..PART.len(), MARKER)]);
    assert_eq!(found(&mut editor), []);
}

#[test]
fn an_input_of_a_link_is_taken_whole() {
    let project = Project::new(&[("a.mlir", &[PART; 2].join(MARKER)), ("spvweld.toml", MANIFEST)]);
    assert_eq!(found(&mut project.open("a.mlir"))[0].0, 10);
}

#[test]
fn requests_stay_within_the_part() {
    let second = PART.replace("%y", "%z").replace("Linkage, ", "Linkage, Int8, ");
    let (_project, mut editor) = open_text(&[PART, &second].join(MARKER));
    let definition = ask(&mut editor, "definition", "a.mlir", "%z : !|t");
    assert_eq!(places(&editor, &definition), ["a.mlir:10:!t"]);
    let hover = ask(&mut editor, "hover", "a.mlir", "Int8, Float|64");
    assert!(hover["contents"]["value"].as_str().unwrap().ends_with("line 13"), "{hover}");
    assert_eq!(hover["range"]["start"]["line"], 10);
    let outline = editor.request("textDocument/documentSymbol", editor.about("a.mlir", json!({})));
    assert_eq!(outline[1]["children"][0]["range"]["start"]["line"], 11);

    let edit = editor.at("a.mlir", "%z : !|t", json!({ "newName": "u" }));
    let edit = editor.request("textDocument/rename", edit);
    editor.apply(&edit);
    let second = second.replace("!t", "!u");
    assert_eq!(editor.text("a.mlir"), [PART, &second].join(MARKER));

    let line = json!({ "line": 10, "character": 0 });
    let at = json!({ "range": { "start": line, "end": line }, "context": { "diagnostics": [] } });
    let actions = editor.request("textDocument/codeAction", editor.about("a.mlir", at));
    let drops_int8 = |it: &&Value| it["title"].as_str().unwrap().contains("Int8");
    editor.apply(&list(&actions).iter().find(drops_int8).unwrap()["edit"]);
    assert_eq!(editor.text("a.mlir"), [PART, &second.replace("Int8, ", "")].join(MARKER));
}

#[test]
fn colours_are_those_of_the_same_text_in_one_part() {
    let second = PART.replace("!t", "!u").replace("@m", "@n");
    let [split, whole] = [MARKER, "// =====\n"].map(|marker| {
        let (_project, mut editor) = open_text(&[PART, &second].join(marker));
        let [start, end] = [4, 12].map(|line| json!({ "line": line, "character": 8 }));
        let params = editor.about("a.mlir", json!({ "range": { "start": start, "end": end } }));
        ["full", "range"]
            .map(|it| editor.request(&format!("textDocument/semanticTokens/{it}"), params.clone()))
    });
    assert_eq!(split, whole);
    assert_eq!(split[1]["data"][0], 4);
}
