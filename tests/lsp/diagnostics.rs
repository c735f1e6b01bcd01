//! What is published as files, manifests and settings change, and the fixes for it.

use test_support::Workload;

use super::*;

/// Applies the fix for the first diagnostic with `code` whose title has `title` in it.
#[track_caller]
pub(super) fn fix(editor: &mut Editor, name: &str, code: &str, title: &str) {
    let shown = editor.diagnostics(name);
    let found = shown
        .iter()
        .find(|it| it.code == code)
        .unwrap_or_else(|| panic!("no {code} in {shown:#?}"));
    let params =
        json!({ "range": found.json["range"], "context": { "diagnostics": [found.json] } });
    let actions = editor.request("textDocument/codeAction", editor.about(name, params));
    let action = list(&actions).iter().find(|it| it["title"].as_str().unwrap().contains(title));
    editor.apply(&action.unwrap_or_else(|| panic!("no `{title}` in {actions:#}"))["edit"]);
}

pub(super) fn hints(editor: &mut Editor, name: &str) -> Vec<String> {
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99_999, "character": 0 } });
    let hints =
        editor.request("textDocument/inlayHint", editor.about(name, json!({ "range": range })));
    list(&hints).iter().map(|hint| hint["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_kind_of_requirement_has_a_fix() {
    let project = Project::examples();
    let mut editor = project.open("reduce.mlir");
    let original = editor.text("reduce.mlir");
    let elect = "%e = spirv.GroupNonUniformElect <Subgroup> : i1\n%is_first =";
    for (old, new, code, title) in [
        ("v1.3", "v1.0", "target/missing-extension", "SPV_KHR_storage_buffer_storage_class"),
        ("v1.3", "v1.0", "target/missing-extension", "1.3"),
        ("%is_first =", elect, "target/missing-capability", "GroupNonUniform"),
        ("[Shader]", "[Shader, Int64]", "target/unneeded", "Int64"),
        ("@reduce, @global_id", "@reduce", "target/interface", "global_id"),
    ] {
        let length = editor.text("reduce.mlir").len();
        editor.change("reduce.mlir", &[(0..length, &original.replace(old, new))]);
        fix(&mut editor, "reduce.mlir", code, title);
        assert_eq!(editor.diagnostics("reduce.mlir"), [], "{title}");
    }
}

#[test]
fn a_clash_names_the_other_file_even_beside_other_errors() {
    let project = Project::examples();
    let mut editor = project.open("scan.mlir");
    editor.replace("scan.mlir", "IAdd %a, %b", "IAdd %a %b");
    editor.replace("scan.mlir", "@scan", "@reduce");
    let shown = editor.diagnostics("scan.mlir");
    assert_eq!(errors(&shown), ["syntax/unexpected", "link/entry-point-clash"]);
    let clash = shown.iter().find(|it| it.code == "link/entry-point-clash").unwrap();
    assert!(clash.message.contains("reduce.mlir"), "{}", clash.message);
    assert_eq!(clash.json["relatedInformation"][0]["location"]["uri"], editor.uri("reduce.mlir"));
    // The functions without an error still fold.
    assert!(!shown.iter().any(|it| it.message.contains("@read_input")), "{shown:#?}");
    fix(&mut editor, "scan.mlir", "link/entry-point-clash", "@reduce_1");
    assert_eq!(errors(&editor.diagnostics("scan.mlir")), ["syntax/unexpected"]);
}

#[test]
fn renames_and_folds_are_shown_with_their_final_names() {
    let project = Project::examples();
    let mut editor = project.open("scan.mlir");
    let shown = editor.diagnostics("scan.mlir");
    assert_eq!(shown.iter().map(|it| &it.code).collect::<Vec<_>>(), ["link/renamed"; 2]);
    let labels = hints(&mut editor, "scan.mlir");
    for label in ["→ @tile_1", "→ @combine_1", "folds into @read_input", "merges with @input"] {
        assert!(labels.iter().any(|it| it == label), "{labels:?}");
    }
    let hover = ask(&mut editor, "hover", "scan.mlir", "addressof @ti|le");
    assert!(hover["contents"]["value"].as_str().unwrap().contains("renamed @tile_1"), "{hover}");
    editor.replace("scan.mlir", "IAdd %a, %b", "GL.SMax %a, %b");
    assert!(hints(&mut editor, "scan.mlir").contains(&"folds into @combine".to_owned()));
    fix(&mut editor, "scan.mlir", "link/renamed", "@tile_1");
    assert_eq!(editor.diagnostics("scan.mlir"), []);
}

#[test]
fn in_a_large_group_notes_come_later_and_then_move_with_the_text() {
    let texts = [0, 1].map(|module| Workload::STANDARD.text(module));
    let project =
        Project::new(&[("spvweld.toml", MANIFEST), ("a.mlir", &texts[0]), ("b.mlir", &texts[1])]);
    let mut editor = project.open("b.mlir");
    let lines = |shown: Vec<Shown>| shown.iter().map(|it| it.line).collect::<Vec<_>>();
    let before = lines(editor.diagnostics_once("b.mlir", has("link/renamed")));
    editor.change("b.mlir", &[(0..0, "// A note.\n")]);
    assert_eq!(
        lines(editor.diagnostics("b.mlir")),
        Vec::from_iter(before.iter().map(|line| line + 1))
    );
    assert!(hints(&mut editor, "b.mlir").contains(&"→ @state0_1".to_owned()));
    editor.replace("b.mlir", "@kernel_1", "@kernel_0");
    assert_eq!(errors(&editor.diagnostics("b.mlir")), ["link/entry-point-clash"]);
    assert!(!hints(&mut editor, "b.mlir").iter().any(|it| it.starts_with('→')));
    // With an error in the file, its conflicts are found once the typing stops.
    editor.replace("b.mlir", "spirv.Return\n", "spirv.Retur\n");
    editor.replace("b.mlir", "@kernel_0", "@kernel_1");
    editor.diagnostics_once("b.mlir", |shown| errors(shown) == ["syntax/unknown-name"]);
    editor.replace("b.mlir", "@kernel_1", "@kernel_0");
    editor.diagnostics_once("b.mlir", has("link/entry-point-clash"));
}

#[test]
fn files_that_are_not_open_are_checked_and_followed_on_the_disk() {
    let project = Project::linked();
    let mut editor = project.open("library.mlir");
    editor.replace("library.mlir", "\"twice\"", "\"double\"");
    editor.diagnostics_once("caller.mlir", has("link/unresolved-import"));
    editor.close("library.mlir");
    editor.diagnostics_once("caller.mlir", <[_]>::is_empty);

    project.write("second.mlir", KERNEL);
    editor.diagnostics_once("second.mlir", has("link/entry-point-clash"));
    project.write("second.mlir", KERNEL.replace("@run", "@walk").replace("%x, %x", "%x, %y"));
    editor.diagnostics_once("second.mlir", |shown| errors(shown) == ["verify/undefined"]);
    project.write("second.mlir", "// To do.\n");
    editor.diagnostics_once("second.mlir", has("link/no-module"));
    std::fs::remove_file(project.path("second.mlir")).unwrap();
    editor.diagnostics_once("second.mlir", <[_]>::is_empty);
}

#[test]
fn a_manifest_is_followed_from_its_making_and_has_its_own_mistakes() {
    let project = Project::new(&[("a.mlir", KERNEL), ("b.mlir", KERNEL)]);
    let mut editor = project.open("b.mlir");
    assert_eq!(editor.diagnostics("b.mlir"), []);
    project.write("spvweld.toml", MANIFEST);
    editor.diagnostics_once("b.mlir", has("link/entry-point-clash"));

    editor.open("spvweld.toml");
    editor.replace("spvweld.toml", "output", "entry-name = \"number\"\noutput");
    let shown = editor.diagnostics("spvweld.toml");
    assert_eq!((errors(&shown), shown[0].line), (vec!["manifest/unknown-key"], 2));
    editor.replace("spvweld.toml", "entry-name", "entry-names");
    editor.diagnostics_once("b.mlir", |shown| errors(shown).is_empty());
    editor.replace("spvweld.toml", "[[link]]", "target = \"vulkan1.0\"\n[[link]]");
    editor.diagnostics_once("b.mlir", has("target/unsupported"));
    let status = editor.request("spvweld/status", editor.about("b.mlir", json!({})));
    assert_eq!(
        status,
        json!({ "targets": ["vulkan1.0"], "groups": ["out/all.spv"],
            "linkGroups": [{ "manifest": editor.uri("spvweld.toml"), "output": "out/all.spv" }],
            "manifest": editor.uri("spvweld.toml") })
    );
}

#[test]
fn linkage_that_a_link_resolves_is_no_error_under_vulkan() {
    let project = Project::linked();
    project.write("spvweld.toml", format!("target = \"vulkan1.2\"\n{MANIFEST}"));
    project.run("check").success();
    assert_eq!(errors(&project.open("caller.mlir").diagnostics("caller.mlir")), [""; 0]);
}

#[test]
fn the_editor_may_set_the_target() {
    let project = Project::new(&[("a.mlir", KERNEL)]);
    let mut editor = project.start(json!({ "initializationOptions": { "target": "vulkan1.0" } }));
    editor.open("a.mlir");
    assert_eq!(errors(&editor.diagnostics("a.mlir")), ["target/unsupported"]);
    let set = |editor: &mut Editor, target| {
        editor.notify(
            "workspace/didChangeConfiguration",
            json!({ "settings": { "spvweld": { "target": target } } }),
        );
    };
    set(&mut editor, "vulkan1.1");
    editor.diagnostics_once("a.mlir", <[_]>::is_empty);
    set(&mut editor, "vulcan1.1");
    let complaint = editor.receive(|it| it["method"] == "window/showMessage");
    assert!(complaint["params"]["message"].as_str().unwrap().contains("vulkan1.1"), "{complaint}");
}

#[test]
fn the_combined_module_is_what_link_writes_or_why_there_is_none() {
    let project = Project::examples();
    project.run("link reduce.mlir scan.mlir -o .all.mlir").success();
    let mut editor = project.open("scan.mlir");
    let params = editor.about("scan.mlir", json!({}));
    assert_eq!(editor.request("spvweld/combinedModule", params.clone()), editor.text(".all.mlir"));
    editor.replace("scan.mlir", "@scan", "@reduce");
    let text = editor.request("spvweld/combinedModule", params);
    assert!(
        text.as_str().unwrap().starts_with("// out/kernels.spv cannot be linked:\n// scan.mlir:"),
        "{text}"
    );
}

#[test]
fn the_text_of_a_binary_has_the_diagnostics_of_the_binary() {
    let project = Project::new(&[(
        "a.mlir",
        &KERNEL.replace("3 : i32", "3 : i32\n%e = spirv.GroupNonUniformElect <Subgroup> : i1"),
    )]);
    project.run("convert --allow target a.mlir -o a.spv").success();
    project.write("cut.spv", &project.0.read(project.path("a.spv"))[..42]);
    let mut editor = project.start(json!({}));
    let cut = editor.request("spvweld/binaryText", editor.about("cut.spv", json!({})));
    assert!(
        cut.as_str().unwrap().starts_with("// This file cannot be shown as text:\n// "),
        "{cut}"
    );

    let text = editor.request("spvweld/binaryText", editor.about("a.spv", json!({})));
    let uri = format!("spvweld-binary:/a.spv.mlir?{}", editor.uri("a.spv").replace('%', "%25"));
    let view = json!({ "uri": uri, "languageId": "mlir", "version": 1, "text": text });
    editor.notify("textDocument/didOpen", json!({ "textDocument": view }));
    let published = editor.receive(|it| it["params"]["uri"] == uri);
    let shown = Shown::new(&published["params"]["diagnostics"][0]);
    let line = text.as_str().unwrap().lines().nth(shown.line as usize - 1).unwrap();
    assert!(
        shown.message.contains("`GroupNonUniform`") && line.contains("Elect"),
        "{shown:?} at {line}"
    );
}

/// What is typed or pasted at random places.
const PIECES: [&str; 16] = [
    "",
    "",
    "}",
    "{",
    "\n",
    "\"",
    "%",
    "é😀",
    "// ",
    "@kernel_0",
    "1",
    "f16",
    "\r\n",
    "spirv.func @f() \"None\" {\n",
    "(",
    "\t",
];

#[test]
fn after_any_edits_the_diagnostics_are_those_of_a_fresh_check() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let names = ["a.mlir", "b.mlir"];
        let texts = [0, 1].map(|module| Workload::small(seed).text(module));
        let project = Project::new(&[(names[0], &texts[0]), (names[1], &texts[1])]);
        if seed % 3 > 0 {
            project.write("spvweld.toml", MANIFEST);
        }
        let encodings = if seed % 2 == 0 { ["utf-8"] } else { ["utf-16"] };
        let mut editor = project
            .start(json!({ "capabilities": { "general": { "positionEncodings": encodings } } }));
        names.iter().for_each(|name| editor.open(name));
        for _ in 0..12 {
            for _ in 0..random.usize(1..4) {
                let which = random.usize(..2);
                edit_at_random(&mut editor, names[which], &texts[which], &mut random);
            }
            names.iter().for_each(|name| project.write(name, editor.text(name)));
            let fresh = project.run("check --format json").findings();
            for name in names {
                assert_shown(&mut editor, name, &fresh);
            }
        }
    }
}

fn edit_at_random(editor: &mut Editor, name: &str, original: &str, random: &mut fastrand::Rng) {
    let mut text = editor.text(name);
    if random.u8(..4) == 0 {
        return editor.change(name, &[(0..text.len(), original)]);
    }
    let mut changes = Vec::new();
    for _ in 0..random.usize(1..4) {
        // No editor puts its cursor within a character or a line ending.
        let boundary =
            |offset| text[..text.floor_char_boundary(offset)].trim_end_matches('\r').len();
        let start = boundary(random.usize(..=text.len()));
        let end = boundary(start + random.choice([0, 0, 1, 5, 200]).unwrap());
        let line = original.split_inclusive('\n').nth(random.usize(..40)).unwrap();
        let piece = if random.u8(..5) == 0 { line } else { random.choice(PIECES).unwrap() };
        text.replace_range(start..end, piece);
        changes.push((start..end, piece));
    }
    editor.change(name, &changes);
}

/// Waits until the editor shows the errors and warnings that `check` found, at the same places.
fn assert_shown(editor: &mut Editor, name: &str, fresh: &[test_support::Finding]) {
    let text = editor.text(name);
    let offset = |line: Option<u32>, column: Option<u32>| {
        let start: usize =
            text.split_inclusive('\n').take(line.unwrap_or(1) as usize - 1).map(str::len).sum();
        start
            + text[start..]
                .chars()
                .take(column.unwrap_or(1) as usize - 1)
                .map(char::len_utf8)
                .sum::<usize>()
    };
    let fresh = fresh.iter().filter(|it| it.code != "link/renamed");
    // `check` reports a conflict once, and the editor at each of its parties.
    let parties = fresh.flat_map(|found| {
        let others = found.related.iter().filter(|_| found.code.starts_with("link/"));
        std::iter::once(found).chain(others).map(move |party| (found, party))
    });
    let fresh = parties.filter(|(_, party)| party.path == name).map(|(found, it)| {
        (
            offset(it.line, it.column),
            offset(it.end_line, it.end_column),
            found.code.clone(),
            found.message.clone(),
        )
    });
    let expected = std::collections::BTreeSet::from_iter(fresh);

    // An edit to the other file may be on its way. One to this file comes after it.
    editor.change(name, &[]);
    let shown =
        editor.diagnostics(name).into_iter().filter(|it| it.code != "link/renamed").map(|it| {
            let bytes = editor.bytes(&text, &it.json["range"]);
            (
                bytes.start,
                bytes.end,
                it.code,
                it.message.split("\nhelp: ").next().unwrap().to_owned(),
            )
        });
    assert_eq!(std::collections::BTreeSet::from_iter(shown), expected, "in {name}");
}
