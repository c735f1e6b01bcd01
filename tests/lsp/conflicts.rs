//! A conflict shows at each of its parties, with a fix that mends it there.

use super::diagnostics::{fix, hints};
use super::*;

const CLASH: &str = "link/entry-point-clash";

#[test]
fn a_clash_is_marked_and_mended_in_the_earlier_input() {
    let project = Project::examples();
    let mut editor = project.open("reduce.mlir");
    editor.replace("reduce.mlir", "@reduce", "@scan");
    let shown = editor.diagnostics("reduce.mlir");
    assert_eq!(errors(&shown), [CLASH]);
    assert_eq!(shown[0].json["relatedInformation"][0]["location"]["uri"], editor.uri("scan.mlir"));
    let other = editor.diagnostics_once("scan.mlir", has(CLASH));
    assert!(!has("link/renamed")(&other), "{other:#?}");
    assert!(!hints(&mut editor, "scan.mlir").contains(&"→ @scan_1".to_owned()));

    fix(&mut editor, "reduce.mlir", CLASH, "@scan_1");
    assert_eq!(editor.diagnostics("reduce.mlir"), []);
    editor.diagnostics_once("scan.mlir", |it| errors(it).is_empty() && has("link/renamed")(it));
}

#[test]
fn in_a_large_group_a_keystroke_marks_both_parties_and_drops_the_renames() {
    let texts = [0, 1].map(|module| test_support::Workload::STANDARD.text(module));
    let project =
        Project::new(&[("spvweld.toml", MANIFEST), ("a.mlir", &texts[0]), ("b.mlir", &texts[1])]);
    let mut editor = project.open("a.mlir");
    editor.diagnostics_once("b.mlir", has("link/renamed"));
    editor.replace("a.mlir", "@kernel_0", "@kernel_1");
    assert_eq!(errors(&editor.diagnostics("a.mlir")), [CLASH]);
    assert!(!has("link/renamed")(&editor.diagnostics_once("b.mlir", has(CLASH))));
}

#[test]
fn each_kind_of_conflict_is_marked_once_in_the_file_that_is_edited() {
    let project = Project::linked();
    project.write("other.mlir", KERNEL.replace("@run", "@walk"));
    let mut editor = project.open("caller.mlir");
    editor.open("library.mlir");
    for (name, old, new, code) in [
        ("caller.mlir", "GLSL450", "Simple", "link/model-mismatch"),
        ("library.mlir", "@twice(%x: i32)", "@twice(%x: i32, %y: i32)", "link/type-mismatch"),
    ] {
        editor.replace(name, old, new);
        assert_eq!(errors(&editor.diagnostics(name)), [code]);
        editor.replace(name, new, old);
    }
    // An export whose name is only similar is no party.
    editor.replace("library.mlir", "\"twice\"", "\"twise\"");
    assert_eq!(errors(&editor.diagnostics("library.mlir")), [""; 0]);
}

#[test]
fn a_duplicate_export_has_one_fix_that_mends_it_from_either_side() {
    // In the second group the symbols share only their names, so the link offers a rename too.
    let manifest = "[[link]]\noutput = \"both.spv\"\ninputs = [\"a.mlir\", \"b.mlir\"]\n\
        create-library = true\n\
        [[link]]\noutput = \"other.spv\"\ninputs = [\"c.mlir\", \"b.mlir\"]\ncreate-library = true\n";
    let first = LIBRARY.replace("square", "cube").replace("IAdd", "ISub");
    let third = first.replace("\"twice\"", "\"double\"");
    for name in ["a.mlir", "b.mlir"] {
        let files = [("a.mlir", &*first), ("b.mlir", LIBRARY), ("c.mlir", &third)];
        let project = Project::new(&files);
        project.write("spvweld.toml", manifest);
        let mut editor = project.open(name);
        let shown = editor.diagnostics(name);
        assert_eq!(errors(&shown), ["link/duplicate-export"]);
        let range = &shown.iter().find(|it| it.is_error()).unwrap().json["range"];
        let params = json!({ "range": range, "context": { "diagnostics": [] } });
        let actions = editor.request("textDocument/codeAction", editor.about(name, params));
        assert_eq!(list(&actions).len(), 1, "{actions:#}");
        editor.apply(&actions[0]["edit"]);
        assert_eq!(errors(&editor.diagnostics(name)), [""; 0]);
    }
}

#[test]
fn helps_name_keys_wherever_a_manifest_gives_the_options() {
    let project =
        Project::new(&[("spvweld.toml", MANIFEST), ("a.mlir", KERNEL), ("b.mlir", KERNEL)]);
    let advice =
        "set `entry-names = \"qualify\"` or `entry-names = \"number\"` in the `[[link]]` group";
    let shown = project.open("a.mlir").diagnostics("a.mlir");
    assert!(shown[0].message.contains(advice), "{shown:#?}");
    project.run("build").exits(1).says(advice);
    project.run("check").exits(1).says(advice);
    project.run("check --link a.mlir b.mlir").exits(1).says("pass `--entry-names qualify`");

    project.write("b.mlir", CALLER.replace("@run", "@walk"));
    project.run("build").exits(1).says("set `allow-partial-linkage = true` in");
    project.write("spvweld.toml", format!("{MANIFEST}allow-partial-linkage = true\n"));
    project.run("build").success();
}

#[test]
fn the_fix_of_a_duplicate_export_keeps_the_other_groups_linking() {
    let group = |output: &str, inputs: &str| {
        format!("[[link]]\noutput = \"{output}\"\ninputs = [{inputs}]\ncreate-library = true\n")
    };
    let manifest = group("a.spv", "'library.mlir', 'copy.mlir'")
        + &group("b.spv", "'caller.mlir', 'library.mlir'");
    let project = Project::linked();
    project.write("copy.mlir", LIBRARY.replace("square", "cube").replace("IAdd", "ISub"));
    project.write("spvweld.toml", &manifest);
    let mut editor = project.open("library.mlir");
    fix(&mut editor, "library.mlir", "link/duplicate-export", "@twice_1");
    assert_eq!(editor.text("caller.mlir"), CALLER.replace("twice", "twice_1"));
    assert_eq!(editor.text("library.mlir"), LIBRARY.replace("twice", "twice_1"));

    // Now the import cannot follow, since it also links with the other export.
    project.write("library.mlir", LIBRARY);
    project.write("caller.mlir", CALLER);
    project.write("spvweld.toml", manifest + &group("c.spv", "'caller.mlir', 'copy.mlir'"));
    let mut editor = project.open("library.mlir");
    let range = editor.diagnostics("library.mlir")[0].json["range"].take();
    let params = json!({ "range": range, "context": { "diagnostics": [] } });
    assert_eq!(
        editor.request("textDocument/codeAction", editor.about("library.mlir", params)),
        json!([])
    );
}

#[test]
fn nothing_is_said_to_be_renamed_while_the_link_is_refused() {
    let other = KERNEL.replace("@run", "@walk").replace("IMul", "IAdd");
    let project =
        Project::new(&[("spvweld.toml", MANIFEST), ("a.mlir", KERNEL), ("b.mlir", &other)]);
    let mut editor = project.open("b.mlir");
    let claims = |editor: &mut Editor| {
        let hover = ask(editor, "hover", "b.mlir", "func @fi|ne").to_string();
        [
            has("link/renamed")(&editor.diagnostics("b.mlir")),
            hints(editor, "b.mlir").iter().any(|it| it.starts_with('→')),
            hover.contains("is renamed"),
        ]
    };
    let double = "3 : i32\n%d = spirv.Constant 1.0 : f64";
    for (old, new) in [
        ("\"LocalSize\", 8", "\"LocalSize\", 0"),
        ("3 : i32", double),
        ("3 : i32", "3 : i32\nspirv.Unheard"),
        ("@walk", "@run"),
    ] {
        assert_eq!(claims(&mut editor), [true; 3]);
        editor.replace("b.mlir", old, new);
        assert_eq!(claims(&mut editor), [false; 3], "{new}");
        editor.replace("b.mlir", new, old);
    }
    project.write("spvweld.toml", format!("{MANIFEST}allow = [\"target\"]\n"));
    editor.report_changes(&["spvweld.toml"]);
    editor.replace("b.mlir", "3 : i32", double);
    assert_eq!(claims(&mut editor), [true; 3], "an error that is allowed refuses nothing");
}

#[test]
fn the_first_party_shows_each_model_that_differs() {
    let kernel = LIBRARY
        .replace("Logical GLSL450", "Physical64 OpenCL")
        .replace("Shader", "Kernel, Addresses");
    let project =
        Project::new(&[("spvweld.toml", MANIFEST), ("a.mlir", KERNEL), ("b.mlir", &kernel)]);
    let shown = project.open("a.mlir").diagnostics("a.mlir");
    assert_eq!(errors(&shown), ["link/model-mismatch"; 2]);
}
