//! The combined view, which has a module exactly when `build` succeeds.

use super::*;

const OUTPUT: &str = "out/all.spv";

fn view(editor: &mut Editor, source: &str, group: &str) -> String {
    let params = editor.about(source, json!({ "group": group }));
    editor.request("spvweld/combinedModule", params).as_str().expect("a text").to_owned()
}

fn has_module(view: &str) -> bool {
    view.lines().any(|line| line.starts_with("spirv.module"))
}

#[test]
fn the_view_says_why_build_refuses() {
    let project = Project::examples();
    let mut editor = project.open("scan.mlir");
    let original = editor.text("scan.mlir");
    let size = regex_lite::Regex::new(r#""LocalSize", \d+"#).unwrap();
    for text in
        [&*original.replace("[Shader]", "[]"), &size.replace(&original, "\"LocalSize\", 0"), ""]
    {
        editor.change("scan.mlir", &[(0..editor.text("scan.mlir").len(), text)]);
        project.write("scan.mlir", text);
        let shown = view(&mut editor, "scan.mlir", "out/kernels.spv");
        let refusals = project.run("build --format json").exits(1).findings();
        assert!(!has_module(&shown) && shown.contains(&refusals[0].message), "{shown}");
    }
}

#[test]
fn the_view_follows_its_group_and_says_when_that_is_gone() {
    let project = Project::linked();
    let mut editor = project.start(json!({}));
    std::fs::rename(project.path("caller.mlir"), project.path("main.mlir")).unwrap();
    project.write("main.mlir", CALLER.replace("@run", "@walk"));
    editor.report_changes(&["caller.mlir", "main.mlir"]);
    assert!(view(&mut editor, "caller.mlir", OUTPUT).contains("@walk"));

    for (manifest, expected) in [
        (
            MANIFEST.replace("all", "new"),
            "has the output out/all.spv now.\n// The manifest has a group for out/new.spv",
        ),
        (MANIFEST.replace("]]", "]"), "this is not TOML"),
        (format!("{MANIFEST}no-such-key = 1\n"), "spvweld.toml:4: unknown key"),
    ] {
        project.write("spvweld.toml", manifest);
        editor.report_changes(&["spvweld.toml"]);
        let shown = view(&mut editor, "main.mlir", OUTPUT);
        assert!(!has_module(&shown) && shown.contains(expected), "{shown}");
    }
}

#[test]
fn the_view_outlasts_a_source_that_is_not_below_its_manifest() {
    const SIBLING: &str = "project/spvweld.toml";
    let manifest = MANIFEST.replace('*', "../sources/*");
    let project = Project::new(&[(SIBLING, &manifest), ("sources/a.mlir", KERNEL)]);
    let mut editor = project.start(json!({}));
    assert!(has_module(&view(&mut editor, "sources/a.mlir", OUTPUT)));
    std::fs::rename(project.path("sources/a.mlir"), project.path("sources/b.mlir")).unwrap();
    editor.report_changes(&["sources/a.mlir", "sources/b.mlir"]);
    for name in [SIBLING, "sources/a.mlir"] {
        assert!(has_module(&view(&mut editor, name, OUTPUT)), "{name}");
    }
    project.write(SIBLING, "[[link");
    editor.report_changes(&[SIBLING]);
    for name in [SIBLING, "sources/a.mlir", "sources/b.mlir"] {
        assert!(view(&mut editor, name, OUTPUT).contains("this is not TOML"), "{name}");
    }
}

#[test]
fn a_manifest_outside_the_workspace_is_loaded_for_as_long_as_its_view_is_open() {
    const OUTSIDE: &str = "outside/spvweld.toml";
    let project = Project::new(&[(OUTSIDE, MANIFEST), ("outside/a.mlir", KERNEL), ("root/x", "")]);
    let root = json!({ "rootUri": project.start(json!({})).uri("root") });
    let mut editor = project.start(root);
    assert!(has_module(&view(&mut editor, OUTSIDE, OUTPUT)));
    project.write("outside/a.mlir", "bad");
    editor.diagnostics_once("outside/a.mlir", has("syntax/unknown-name"));
    editor.notify("spvweld/closeCombinedModule", editor.about(OUTSIDE, json!({ "group": OUTPUT })));
    editor.diagnostics_once("outside/a.mlir", <[Shown]>::is_empty);
}

#[test]
fn two_groups_with_one_output_are_told_apart_by_their_manifests() {
    let project = Project::new(&[("library.mlir", LIBRARY)]);
    for name in ["first", "second"] {
        project.write(&format!("{name}/a.mlir"), CALLER.replace("@run", &format!("@{name}")));
        let manifest = MANIFEST.replace("*.mlir", "a.mlir\", \"../library.mlir");
        project.write(&format!("{name}/spvweld.toml"), manifest);
    }
    let mut editor = project.open("library.mlir");
    // This request waits until all manifests are found.
    view(&mut editor, "library.mlir", OUTPUT);
    let status = editor.request("spvweld/status", editor.about("library.mlir", json!({})));
    assert_eq!(list(&status["linkGroups"]).len(), 2);
    for (group, name) in list(&status["linkGroups"]).iter().zip(["@first", "@second"]) {
        let manifest = editor.name(group["manifest"].as_str().unwrap());
        assert!(view(&mut editor, &manifest, group["output"].as_str().unwrap()).contains(name));
    }
}

#[test]
fn an_input_that_is_named_as_a_binary_and_holds_no_module_says_so() {
    const CAUSE: &str = "is not a SPIR-V binary";
    let manifest = MANIFEST.replace("*.mlir", "a.spv");
    let project = Project::new(&[("spvweld.toml", &manifest), ("a.spv", "hello world\n")]);
    let mut editor = project.start(json!({}));
    let shown = editor.diagnostics_once("a.spv", has("syntax/binary"));
    assert!(shown.len() == 1 && shown[0].message.contains(CAUSE), "{shown:?}");
    assert!(view(&mut editor, "spvweld.toml", OUTPUT).contains(CAUSE));
    project.run("build").exits(1).says(CAUSE);
    project.write("a.spv", KERNEL);
    project.run("build").success();
}

const SOURCES: [(&str, &str); 3] =
    [("caller.mlir", CALLER), ("library.mlir", LIBRARY), ("kernel.mlir", KERNEL)];

/// Some break a file, some the link or the target, and some nothing.
const SOURCE_EDITS: [(&str, &str); 11] = [
    ("[Shader, Linkage]", "[Shader]"),
    ("[Shader", "[Shader, Float64"),
    ("[Shader", "[Matrix"),
    ("\"LocalSize\", 8", "\"LocalSize\", 0"),
    ("@run", "@walk"),
    ("\"twice\"", "\"thrice\""),
    ("%x, %x", "%x, %y"),
    ("v1.3", "v1.5"),
    ("GLSL450", "Simple"),
    ("3 : i32", "4 : i32"),
    ("3 : i32", "3 : i32\n%d = spirv.Constant 1.0 : f64"),
];

const MANIFEST_LINES: [&str; 11] = [
    "",
    "target = \"vulkan1.0\"",
    "target = \"vulkan1.1\"",
    "target = \"missing.json\"",
    "allow = [\"target\"]",
    "allow = [\"link\"]",
    "allow = [\"verify\", \"manifest\"]",
    "allow-partial-linkage = true",
    "strip-unused = true",
    "no-such-key = 1",
    "[",
];

#[test]
fn after_any_edits_and_file_changes_the_view_has_a_module_exactly_when_build_succeeds() {
    let mut verdicts = [[0, 0]; 3];
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let output = if seed % 3 == 0 { "out/all.mlir" } else { OUTPUT };
        let inputs =
            if seed % 2 == 0 { "\"*.mlir\", \"*.spv\"" } else { "\"caller.mlir\", \"[k-n]*\"" };
        let manifest = |line: &str| {
            let names = if seed == 5 { "keep" } else { "number" };
            let second = "[[link]]\noutput = \"out/second.spv\"\ninputs = [\"kernel.mlir\"]\n";
            format!(
                "{second}[[link]]\noutput = \"{output}\"\ninputs = [{inputs}]\nentry-names = \"{names}\"\n{line}\n"
            )
        };
        let project = Project::new(&SOURCES);
        project.run("convert kernel.mlir -o kernel.spv").success();
        let binary = project.0.read(project.path("kernel.spv"));
        project.write("spvweld.toml", manifest(""));
        // This manifest names the same output, and has no input below it.
        let sibling = format!(
            "[[link]]\noutput = \"{output}\"\ninputs = [\"../caller.mlir\", \"../library.mlir\"]\n"
        );
        project.write("sibling/spvweld.toml", sibling);
        // `build` does not know the editor's target. The first of these refuses every input.
        let target = ["vulkan1.0", "", "vulkan1.1", "opencl2.0"][seed as usize % 4];
        let mut editor = project.start(json!({ "initializationOptions": { "target": target } }));
        editor.open("caller.mlir");
        // Half of the steps put right what was changed last, so that both verdicts are common.
        let mut changed = Vec::new();
        for step in 0..20 {
            let restored = random.bool().then(|| changed.pop()).flatten();
            let names =
                ["spvweld.toml", "kernel.spv", "caller.mlir", "library.mlir", "kernel.mlir"];
            let name = restored.unwrap_or_else(|| random.choice(names).unwrap());
            changed.extend(restored.is_none().then_some(name));
            let source = SOURCES.iter().find(|it| it.0 == name).map_or("", |it| it.1);
            let (old, new) = random.choice(SOURCE_EDITS).unwrap();
            let contents: Option<Vec<u8>> = match (name, restored.map_or(random.u8(1..8), |_| 0)) {
                (_, 1) => None,
                (_, 2) => Some(Vec::new()),
                ("spvweld.toml", 0) => Some(manifest("").into()),
                ("spvweld.toml", _) => {
                    Some(manifest(random.choice(MANIFEST_LINES).unwrap()).into())
                }
                ("kernel.spv", 0) => Some(binary.clone()),
                ("kernel.spv", _) => Some(binary[..random.usize(..binary.len())].into()),
                (_, 0) => Some(source.into()),
                _ => Some(source.replace(old, new).into()),
            };
            // The open file's edit reaches the disk only after the view has been asked for.
            let edit = contents.clone().filter(|_| name == "caller.mlir");
            let edit = edit.filter(|_| project.path(name).exists());
            if let Some(text) = contents.as_deref().filter(|_| name == "caller.mlir") {
                editor.change(name, &[(0..editor.text(name).len(), str::from_utf8(text).unwrap())]);
            }
            if edit.is_none() {
                match &contents {
                    Some(contents) => project.write(name, contents),
                    None => _ = std::fs::remove_file(project.path(name)),
                }
                editor.report_changes(&[name]);
            }
            let groups = [("", output), ("", "out/second.spv"), ("sibling/", output)];
            let views = groups.map(|(folder, output)| {
                view(&mut editor, &format!("{folder}spvweld.toml"), output)
            });
            edit.inspect(|text| project.write(name, text));
            // A build writes the groups that link, even if others do not.
            let outputs = groups.map(|(folder, output)| project.path(&format!("{folder}{output}")));
            outputs.iter().for_each(|path| _ = std::fs::remove_file(path));
            let builds = ["build", "build --manifest sibling"].map(|it| project.run(it).stderr);
            for ((shown, output), counts) in views.iter().zip(&outputs).zip(&mut verdicts) {
                let context =
                    format!("seed {seed}, step {step}, {output:?}:\n{shown}\n{builds:#?}");
                assert_eq!(has_module(shown), output.exists(), "{context}");
                counts[usize::from(output.exists())] += 1;
            }
        }
    }
    assert!(
        verdicts.as_flattened().iter().all(|&count| count >= 10),
        "refused and built: {verdicts:?}"
    );
}
