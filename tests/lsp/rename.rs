//! Renaming, and when it is refused.

use super::*;

/// Applies the rename, or gives the reason for refusing it.
#[track_caller]
fn rename(editor: &mut Editor, name: &str, context: &str, new_name: &str) -> Result<(), String> {
    let params = editor.at(name, context, json!({ "newName": new_name }));
    let edit = editor.try_request("textDocument/rename", params);
    edit.map(|edit| editor.apply(&edit))
        .map_err(|error| error["message"].as_str().unwrap().to_owned())
}

#[test]
fn a_symbol_is_renamed_from_its_call() {
    let (_project, mut editor) = open_text(KERNEL);
    assert_eq!(ask(&mut editor, "prepareRename", "a.mlir", "Call @fi|ne")["placeholder"], "fine");
    rename(&mut editor, "a.mlir", "Call @fi|ne", "good").unwrap();
    assert_eq!(editor.text("a.mlir"), KERNEL.replace("@fine", "@good"));
    rename(&mut editor, "a.mlir", "|@good", "@très bien").unwrap();
    assert_eq!(editor.text("a.mlir"), KERNEL.replace("@fine", r#"@"tr\C3\A8s bien""#));
    rename(&mut editor, "a.mlir", "Call @\"t|r", "fine").unwrap();
    assert_eq!(editor.text("a.mlir"), KERNEL);
    assert!(
        rename(&mut editor, "a.mlir", "|@fine", "run").unwrap_err().contains("already defined")
    );
    assert!(rename(&mut editor, "a.mlir", "|@fine", "").unwrap_err().contains("not a valid name"));
    assert_eq!(ask(&mut editor, "prepareRename", "a.mlir", "spirv.I|Mul"), Value::Null);
}

#[test]
fn each_module_of_a_file_has_symbols_of_its_own() {
    let (_project, mut editor) = open_text(&KERNEL.repeat(2));
    rename(&mut editor, "a.mlir", "\"GLCompute\" @r|un", "first").unwrap();
    assert_eq!(editor.text("a.mlir"), KERNEL.replace("@run", "@first") + KERNEL);
}

#[test]
fn a_symbol_in_generic_form_is_renamed_in_its_string() {
    let text = r#"spirv.module Logical GLSL450 {
  "spirv.GlobalVariable"() <{sym_name = "total", type = !spirv.ptr<i32, Private>}> : () -> ()
  spirv.func @f() "None" {
    %p = spirv.mlir.addressof @total : !spirv.ptr<i32, Private>
    spirv.Return
  }
}"#;
    let (_project, mut editor) = open_text(text);
    rename(&mut editor, "a.mlir", "@to|tal", "sum").unwrap();
    assert_eq!(editor.text("a.mlir"), text.replace("total", "sum"));
}

#[test]
fn a_symbol_is_renamed_within_an_alias_and_a_path() {
    let text = r#"#kernel = @kernels::@fill
module @kernels {
  func.func @fill() attributes {next = @fill} { return }
}
"acme.launch"() {kernel = @kernels::@fill} : () -> ()
"#;
    let (_project, mut editor) = open_text(text);
    rename(&mut editor, "a.mlir", "func @fi|ll", "clear").unwrap();
    assert_eq!(editor.text("a.mlir"), text.replace("fill", "clear"));
}

#[test]
fn values_blocks_and_aliases_are_renamed_within_their_scope_also_in_broken_ops() {
    let project = Project::examples();
    let mut editor = project.open("reduce.mlir");
    editor.replace("reduce.mlir", "%more, ^body, ^merge", "%more ^body, ^merge");
    let before = editor.text("reduce.mlir");
    rename(&mut editor, "reduce.mlir", "%mo|re =", "again").unwrap();
    rename(&mut editor, "reduce.mlir", "^bo|dy:", "^round").unwrap();
    rename(&mut editor, "reduce.mlir", "-> !sl|ot", "cell").unwrap();
    rename(&mut editor, "reduce.mlir", "@combine(%a|:", "left").unwrap();
    let expected =
        before.replace("%more", "%again").replace("^body", "^round").replace("!slot", "!cell");
    assert_eq!(
        editor.text("reduce.mlir"),
        expected.replace("(%a:", "(%left:").replace("SMax %a", "SMax %left")
    );

    for (context, taken) in
        [("%ag|ain", "lane"), ("%la|ne", "other"), ("^ro|und", "merge"), ("!ce|ll", "tile")]
    {
        assert!(
            rename(&mut editor, "reduce.mlir", context, taken)
                .unwrap_err()
                .contains("already defined"),
            "{taken}"
        );
    }
    assert!(
        rename(&mut editor, "reduce.mlir", "%ag|ain", "a b").unwrap_err().contains("not a valid")
    );
    // That name is taken only in another region.
    rename(&mut editor, "reduce.mlir", "%gr|oup =", "partner").unwrap();
    assert_eq!(errors(&editor.diagnostics("reduce.mlir")), ["syntax/unexpected"]);
}

#[test]
fn a_rename_follows_linkage_into_files_that_are_not_open() {
    let project = Project::linked();
    let mut editor = project.open("caller.mlir");
    let refusal = rename(&mut editor, "caller.mlir", "Call @tw|ice", "square").unwrap_err();
    assert!(refusal.contains("library.mlir already links"), "{refusal}");
    rename(&mut editor, "caller.mlir", "Call @tw|ice", "double").unwrap();
    assert_eq!(editor.text("caller.mlir"), CALLER.replace("twice", "double"));
    assert_eq!(editor.text("library.mlir"), LIBRARY.replace("twice", "double"));
    assert_eq!(errors(&editor.diagnostics("caller.mlir")), [""; 0]);
}

#[test]
fn a_linkage_name_that_a_binary_has_is_kept() {
    let manifest = MANIFEST.replace("\"*.mlir\"", "\"caller.mlir\", \"library.spv\"");
    let project = Project::linked();
    // A long name puts the function far into the binary.
    let long = format!("spirv.SpecConstant @{} = true\nspirv.func", "x".repeat(1000));
    project.write("library.mlir", LIBRARY.replacen("spirv.func", &long, 1));
    project.run("convert library.mlir -o library.spv").success();
    project.write("spvweld.toml", manifest);
    let mut editor = project.open("caller.mlir");
    assert!(
        rename(&mut editor, "caller.mlir", "\"tw|ice\"", "double")
            .unwrap_err()
            .contains("library.spv")
    );
    rename(&mut editor, "caller.mlir", "Call @tw|ice", "double").unwrap();
    assert_eq!(editor.text("caller.mlir"), CALLER.replace("@twice", "@double"));
}

#[test]
fn an_entry_point_cannot_take_the_name_of_another_in_its_group() {
    let project = Project::examples();
    let mut editor = project.open("scan.mlir");
    assert!(
        rename(&mut editor, "scan.mlir", "@sc|an", "reduce").unwrap_err().contains("reduce.mlir")
    );
}

#[test]
fn a_value_in_an_op_of_another_dialect_is_that_of_the_innermost_scope() {
    let text = r#"func.func @f(%OUTER: i32) {
  acme.use %OUTER
  module {
    func.func @g(%x: i32) {
      acme.use %x
      return
    }
  }
  acme.use %OUTER
  return
}"#;
    let (_project, mut editor) = open_text(&text.replace("OUTER", "x"));
    rename(&mut editor, "a.mlir", "@f(%|x", "OUTER").unwrap();
    assert_eq!(editor.text("a.mlir"), text);
}

#[test]
fn a_typo_in_a_signature_does_not_keep_a_rename_from_the_other_files() {
    let typos = [
        ("@twice(%x: i32)", "@twice(%x: i3z)"),
        ("@twice(%x: i32)", "@twice(%x: i32"),
        ("@twice(%x: i32) -> i32 \"None\"", "@twice(%x: i32) -> i32 \"Nome\""),
        ("spirv.func @twice", "spirv.fnc @twice"),
        ("linkage_name = \"twice\"", "linkage_nme = \"twice\""),
        ("(i32) -> i32 \"None\"", "(i32) - i32 \"None\""),
    ];
    let project = Project::linked();
    for (right, wrong) in typos {
        let texts = [("library.mlir", LIBRARY), ("caller.mlir", CALLER)];
        let texts = texts.map(|(name, text)| (name, text.replace(right, wrong)));
        texts.iter().for_each(|(name, text)| project.write(name, text));
        for (start, _) in &texts {
            let mut editor = project.open(start);
            rename(&mut editor, start, "@tw|ice", "double").unwrap();
            for (name, text) in &texts {
                assert_eq!(editor.text(name), text.replace("twice", "double"), "from {start}");
            }
            texts.iter().for_each(|(name, text)| project.write(name, text));
        }
    }
}

#[test]
fn a_rename_that_an_error_would_leave_half_done_is_refused() {
    let project = Project::linked();
    let texts = [("library.mlir", LIBRARY), ("caller.mlir", CALLER)];
    for (broken, text) in texts {
        for (right, wrong) in [
            ("\"None\" attributes", "\"None attributes"),
            ("\"twice\"", "\"twice"),
            ("\"twice\"", "twice\""),
            ("linkage_attributes =", "linkage_atributes ="),
            ("linkage_attributes =", "likage_attributes ="),
        ] {
            project.write(broken, text.replace(right, wrong));
            for (start, _) in texts {
                let refusal = rename(&mut project.open(start), start, "@tw|ice", "double");
                assert!(refusal.unwrap_err().contains(broken), "{wrong} in {broken}, from {start}");
            }
        }
        project.write(broken, text);
    }
}

#[test]
fn a_manifest_that_cannot_be_read_and_may_name_the_file_stops_a_rename_of_linkage() {
    let project = Project::linked();
    project.write("other/spvweld.toml", format!("{MANIFEST}x = \n"));
    let renamed = |context| {
        project.write("library.mlir", LIBRARY);
        project.write("caller.mlir", CALLER);
        rename(&mut project.open("caller.mlir"), "caller.mlir", context, "other")
    };
    renamed("@tw|ice").unwrap();
    project.write("other/spvweld.toml", format!("{}x = \n", MANIFEST.replace('*', "../library")));
    assert!(renamed("@tw|ice").unwrap_err().contains("spvweld.toml has an error"));
    renamed("@r|un").unwrap();
}
