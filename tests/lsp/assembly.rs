//! SPIR-V assembly in the editor.

use super::*;
use crate::assembly::KERNEL;

const NAME: &str = "k.spvasm";

fn open_kernel() -> (Project, Editor) {
    let project = Project::new(&[(NAME, KERNEL)]);
    let editor = project.open(NAME);
    (project, editor)
}

fn completions(editor: &mut Editor, context: &str) -> Vec<String> {
    let found = ask(editor, "completion", NAME, context);
    list(&found).iter().map(|it| it["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_mistake_is_shown_as_it_is_typed_and_has_a_fix() {
    let (_project, mut editor) = open_kernel();
    assert_eq!(editor.diagnostics(NAME), []);
    for (old, new, line, mended) in [
        ("%lane %one", "%lane %on", 18, "%lane %one"),
        ("\"main\" %index", "\"main\"", 4, "\"main\" %index"),
    ] {
        editor.replace(NAME, old, new);
        assert_eq!(Vec::from_iter(editor.diagnostics(NAME).iter().map(|it| it.line)), [line]);
        let at = json!({ "line": line - 1, "character": 0 });
        let params =
            json!({ "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
        let actions = editor.request("textDocument/codeAction", editor.about(NAME, params));
        editor.apply(&actions[0]["edit"]);
        assert!(editor.text(NAME).contains(mended));
        assert_eq!(editor.diagnostics(NAME), []);
    }
}

#[test]
fn a_broken_file_is_navigable() {
    let (_project, mut editor) = open_kernel();
    editor.replace(NAME, "OpLabel", "OpLable");
    let definition = ask(&mut editor, "definition", NAME, "%lane %o|ne");
    assert_eq!(places(&editor, &definition), ["k.spvasm:12:%one"]);
    assert_eq!(list(&ask(&mut editor, "references", NAME, "OpLoad %uint %in|dex")).len(), 4);
    for (context, part) in [
        ("OpLoad %uint %in|dex", "%input = OpTypePointer Input %uint\n%uint = OpTypeInt 32 0"),
        ("OpLo|ad", "%result = OpLoad %type %Pointer [MemoryAccess]"),
        ("OpIA|dd", "%one = OpConstant %uint 1"),
        ("GLCom|pute", "Shader"),
    ] {
        let hover = ask(&mut editor, "hover", NAME, context);
        assert!(hover["contents"]["value"].as_str().unwrap().contains(part), "{hover}");
    }
    let outline = editor.request("textDocument/documentSymbol", editor.about(NAME, json!({})));
    assert_eq!(Vec::from_iter(list(&outline).iter().map(|it| &it["name"])), ["%index", "%main"]);
    let colours = editor.request("textDocument/semanticTokens/full", editor.about(NAME, json!({})));
    let words = KERNEL.lines().skip(1).flat_map(str::split_whitespace).filter(|it| *it != "=");
    assert_eq!(list(&colours["data"]).len(), 5 * (1 + words.count()));

    let rename = |editor: &mut Editor, name| {
        let params = editor.at(NAME, "%la|ne =", json!({ "newName": name }));
        editor.try_request("textDocument/rename", params)
    };
    assert!(rename(&mut editor, "one").is_err() && rename(&mut editor, "a.b").is_err());
    let edit = rename(&mut editor, "%thread").unwrap();
    editor.apply(&edit);
    assert_eq!(editor.text(NAME).matches("%thread").count(), 2);
}

#[test]
fn opcodes_enumerants_and_ids_are_completed() {
    let (_project, mut editor) = open_kernel();
    editor.replace(NAME, "%lane %one", "%lane %");
    assert_eq!(completions(&mut editor, "%lane %|")[..2], ["%lane", "%entry"]);
    let types = completions(&mut editor, "OpIAdd %|uint");
    assert_eq!(types, ["%signature", "%input", "%float", "%uint", "%void"]);
    assert!(completions(&mut editor, "OpIA|dd").contains(&"OpIAddCarry".into()));
    assert!(completions(&mut editor, "OpTypePointer |Input").contains(&"Workgroup".into()));
    editor.change(NAME, &[(0..editor.text(NAME).len(), "O")]);
    assert!(completions(&mut editor, "O|").contains(&"OpCapability".into()));
}

#[test]
fn a_conflict_is_shown_and_an_import_leads_to_its_export() {
    let project = Project::linked();
    project.run("convert library.mlir -o library.spvasm").success();
    project.write("spvweld.toml", MANIFEST.replace("\"*.mlir\"", "\"caller.mlir\", \"*.spvasm\""));
    let mut editor = project.open("caller.mlir");
    let definition = ask(&mut editor, "definition", "caller.mlir", "Call @tw|ice");
    assert!(
        matches!(&places(&editor, &definition)[..], [it] if it.starts_with("library.spvasm:") && it.ends_with(":%twice"))
    );

    let other = KERNEL.replace("64", "32").replace("\"main\"", "\"other\"");
    let project = Project::new(&[(NAME, KERNEL), ("other.spvasm", &other)]);
    project.write("spvweld.toml", MANIFEST.replace("mlir", "spvasm"));
    let mut editor = project.open("other.spvasm");
    editor.replace("other.spvasm", "\"other\"", "\"main\"");
    for name in [NAME, "other.spvasm"] {
        let shown = editor.diagnostics_once(name, has("link/entry-point-clash"));
        assert_eq!(shown[0].line, 4);
    }
}

#[test]
fn a_binary_has_assembly_as_a_second_text() {
    let project = Project::new(&[]);
    project.write("k.spv", crate::assemble(KERNEL));
    project.write("empty.spv", "");
    let mut editor = project.start(json!({}));
    for (name, start) in
        [("k.spv", "; SPIR-V\n; Version: 1.3"), ("empty.spv", "; This file is not")]
    {
        let text =
            editor.request("spvweld/binaryText", editor.about(name, json!({ "assembly": true })));
        assert!(text.as_str().unwrap().starts_with(start), "{text}");
    }
}
