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
    let mut verdicts = [0, 0];
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let output = if seed % 3 == 0 { "out/all.mlir" } else { OUTPUT };
        let inputs =
            if seed % 2 == 0 { "\"*.mlir\", \"*.spv\"" } else { "\"caller.mlir\", \"[k-n]*\"" };
        let manifest = |line: &str| {
            let names = if seed == 5 { "keep" } else { "number" };
            format!(
                "[[link]]\noutput = \"{output}\"\ninputs = [{inputs}]\nentry-names = \"{names}\"\n{line}\n"
            )
        };
        let project = Project::new(&SOURCES);
        project.run("convert kernel.mlir -o kernel.spv").success();
        let binary = project.0.read(project.path("kernel.spv"));
        project.write("spvweld.toml", manifest(""));
        let mut editor = project.open("caller.mlir");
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
            let shown = view(&mut editor, "caller.mlir", output);
            edit.inspect(|text| project.write(name, text));
            let built = project.run("build");
            assert_eq!(
                has_module(&shown),
                built.succeeded(),
                "seed {seed}, step {step}:\n{shown}\n{}",
                built.stderr
            );
            verdicts[usize::from(built.succeeded())] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count >= 20), "refused and built: {verdicts:?}");
}
