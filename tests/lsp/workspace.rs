//! Which manifests, profiles and binaries count, as they come and go.

use super::*;

const CLASH: &str = "link/entry-point-clash";
const DOUBLE: &str = include_str!("data/double.mlir");

fn write_clashing_project(project: &Project, folder: &str) {
    project.write(&format!("{folder}/a.mlir"), KERNEL);
    project.write(&format!("{folder}/b.mlir"), KERNEL);
    project.write(&format!("{folder}/spvweld.toml"), MANIFEST);
}

#[test]
fn manifests_in_subfolders_are_found_and_followed_with_no_file_open() {
    let project = Project::new(&[(".gitignore", "ignored/\n")]);
    write_clashing_project(&project, "old/deep");
    write_clashing_project(&project, "ignored");
    let mut editor = project.start(json!({}));
    editor.diagnostics_once("old/deep/a.mlir", has(CLASH));
    let status = editor.request("spvweld/status", editor.about("ignored/a.mlir", json!({})));
    assert_eq!(status["groups"], json!([]));

    write_clashing_project(&project, "new/deep");
    editor.diagnostics_once("new/deep/b.mlir", has(CLASH));
    std::fs::rename(project.path("new"), project.path("moved")).unwrap();
    editor.diagnostics_once("moved/deep/b.mlir", has(CLASH));
    editor.diagnostics_once("new/deep/b.mlir", <[_]>::is_empty);
    std::fs::remove_file(project.path("old/deep/spvweld.toml")).unwrap();
    editor.diagnostics_once("old/deep/a.mlir", <[_]>::is_empty);
}

#[test]
fn each_folder_of_a_workspace_counts_while_it_is_there() {
    let project = Project::new(&[]);
    let folders = ["one", "two", "three"].map(|name| {
        write_clashing_project(&project, &format!("{name}/kernels"));
        json!({ "uri": lsp_types::Url::from_file_path(project.path(name)).unwrap().as_str(), "name": name })
    });
    let mut editor = project.start(json!({ "workspaceFolders": folders[..2] }));
    editor.diagnostics_once("one/kernels/b.mlir", has(CLASH));
    editor.diagnostics_once("two/kernels/b.mlir", has(CLASH));
    let event = json!({ "added": [folders[2]], "removed": [folders[0]] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    editor.diagnostics_once("three/kernels/b.mlir", has(CLASH));
    editor.diagnostics_once("one/kernels/b.mlir", <[_]>::is_empty);
}

#[test]
fn a_rename_reaches_the_groups_of_other_manifests() {
    let manifest = MANIFEST.replace("\"*.mlir\"", "\"*.mlir\", \"../shared/library.mlir\"");
    let project = Project::new(&[("shared/library.mlir", LIBRARY)]);
    for folder in ["one", "two"] {
        project.write(&format!("{folder}/spvweld.toml"), &manifest);
        project.write(&format!("{folder}/caller.mlir"), CALLER);
    }
    let mut editor = project.open("one/caller.mlir");
    let params = editor.at("one/caller.mlir", "Call @tw|ice", json!({ "newName": "double" }));
    let edit = editor.request("textDocument/rename", params);
    editor.apply(&edit);
    assert_eq!(editor.text("two/caller.mlir"), CALLER.replace("twice", "double"));
    assert_eq!(editor.text("shared/library.mlir"), LIBRARY.replace("twice", "double"));
}

#[test]
fn a_deleted_manifest_stops_counting_though_it_is_open() {
    let project = Project::new(&[]);
    write_clashing_project(&project, "kernels");
    let mut editor = project.open("kernels/spvweld.toml");
    editor.open("kernels/b.mlir");
    editor.diagnostics_once("kernels/b.mlir", has(CLASH));
    std::fs::remove_file(project.path("kernels/spvweld.toml")).unwrap();
    editor.diagnostics_once("kernels/b.mlir", <[_]>::is_empty);
    project.write("kernels/spvweld.toml", MANIFEST);
    editor.diagnostics_once("kernels/b.mlir", has(CLASH));
}

#[test]
fn the_profile_of_the_setting_is_followed_on_the_disk() {
    let project = Project::examples();
    project.write("loose/double.mlir", DOUBLE);
    std::fs::remove_file(project.path("spvweld.toml")).unwrap();
    let options = json!({ "target": "targets/device.json", "notifyWhenSettled": true });
    let mut editor = project.start(json!({ "initializationOptions": options }));
    editor.open("loose/double.mlir");
    assert_eq!(errors(&editor.diagnostics("loose/double.mlir")), ["target/unsupported"]);
    let without = editor.text("targets/device.json");
    project.write("targets/device.json", without.replace("64\": false", "64\": true"));
    editor.diagnostics_once("loose/double.mlir", |shown| errors(shown).is_empty());
    project.write("targets/device.json", without);
    editor.diagnostics_once("loose/double.mlir", has("target/unsupported"));

    // This client follows the status, so it gets no message, which `Editor` would fail on.
    let settings = json!({ "settings": { "spvweld": { "target": "vulk" } } });
    editor.notify("workspace/didChangeConfiguration", settings);
    let status = editor.request("spvweld/status", editor.about("loose/double.mlir", json!({})));
    assert!(status["targetError"].as_str().unwrap().contains("`vulk`"), "{status}");
}

#[test]
fn no_example_opens_with_an_error() {
    let project = Project::examples();
    let mut editor = project.start(json!({}));
    for name in
        ["library/hash.mlir", "library/fill.mlir", "kernels/brighten.mlir", "passes/scale.mlir"]
    {
        editor.open(name);
        assert_eq!(errors(&editor.diagnostics(name)), [""; 0], "{name}");
    }
}

/// A project with `a.spv`, which lacks a capability that its `spirv.GroupNonUniformElect` needs.
fn with_faulty_binary() -> Project {
    let elect = "3 : i32\n%e = spirv.GroupNonUniformElect <Subgroup> : i1";
    let project = Project::new(&[("a.mlir", &KERNEL.replace("3 : i32", elect))]);
    project.run("convert --allow target a.mlir -o a.spv").success();
    project
}

fn binary_text(editor: &mut Editor, name: &str) -> String {
    let text = editor.request("spvweld/binaryText", editor.about(name, json!({})));
    text.as_str().expect("a text").to_owned()
}

fn open_view(editor: &mut Editor, name: &str, uri: &Value) {
    let text = binary_text(editor, name);
    let view = json!({ "uri": uri, "languageId": "mlir", "version": 1, "text": text });
    editor.notify("textDocument/didOpen", json!({ "textDocument": view }));
}

/// Waits until `count` diagnostics are published for `uri`, and gives the parameters.
fn published(editor: &mut Editor, uri: &Value, count: usize) -> Value {
    let is_wanted = |it: &Value| {
        it["params"]["uri"] == *uri && list(&it["params"]["diagnostics"]).len() == count
    };
    editor.receive(is_wanted)["params"].take()
}

#[test]
fn a_binary_that_is_deleted_or_closed_leaves_no_problems() {
    let project = with_faulty_binary();
    let mut editor = project.start(json!({}));
    let uri =
        json!(format!("spvweld-binary:/a.spv.mlir?{}", editor.uri("a.spv").replace('%', "%25")));
    open_view(&mut editor, "a.spv", &uri);
    published(&mut editor, &uri, 1);
    std::fs::rename(project.path("a.spv"), project.path("b.spv")).unwrap();
    published(&mut editor, &uri, 0);
    assert!(binary_text(&mut editor, "a.spv").contains("cannot read"));
    std::fs::rename(project.path("b.spv"), project.path("a.spv")).unwrap();
    published(&mut editor, &uri, 1);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    published(&mut editor, &uri, 0);
}

#[test]
fn a_problem_in_a_binary_that_is_not_open_is_at_its_op() {
    let project = with_faulty_binary();
    project.write("spvweld.toml", MANIFEST.replace("*.mlir", "a.spv"));
    let mut editor =
        project.start(json!({ "initializationOptions": { "showsBinariesAsText": true } }));
    let closed = editor.receive(|it| it["params"]["diagnostics"][0].is_object())["params"].take();
    let (uri, shown) = (&closed["uri"], Shown::new(&closed["diagnostics"][0]));
    let text = binary_text(&mut editor, "a.spv");
    assert!(text.lines().nth(shown.line as usize - 1).unwrap().contains("Elect"), "{shown:?}");
    // VS Code escapes a bracket in the binary's URI, which is then escaped again as a query.
    let spelling = uri.as_str().unwrap();
    assert!(spelling.starts_with("spvweld-binary:/") && spelling.contains("%255B1%255D"), "{uri}");

    open_view(&mut editor, "a.spv", uri);
    assert_eq!(published(&mut editor, uri, 1)["version"], 1);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
    assert_eq!(published(&mut editor, uri, 1), closed);
}

#[test]
fn a_file_that_is_no_binary_says_so() {
    let project = Project::new(&[("empty.spv", ""), ("page.spv", "<html>")]);
    project.write("picture.spv", b"\x89PNG\r\n");
    let mut editor = project.start(json!({}));
    for (name, reason) in
        [("empty.spv", "empty"), ("page.spv", "magic number"), ("picture.spv", "UTF-8")]
    {
        let text = binary_text(&mut editor, name);
        assert!(text.contains("not a SPIR-V binary") && text.contains(reason), "{text}");
    }
}
