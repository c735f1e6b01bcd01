//! `build --watch` and the server follow symbolic links, and `build` makes again what was deleted.

use std::fs;

use serde_json::json;
use test_support::Editor;

use super::{group, module, profile, symlink};
use crate::build::Watch;
use crate::scratch;

#[test]
fn a_change_behind_a_link_builds_again() {
    let project = scratch();
    project.write("src/a.mlir", module(0)).write("vendor/b.mlir", module(1));
    project.write("spvweld.toml", group("out.spv", "src"));
    symlink(&project, "src/lib", "../vendor");
    let watch = Watch::start(&project, "");
    let catches_up = || {
        let expected = project.run("link src -o -").success().stdout;
        watch.wait_for("built", || project.read("out.spv") == expected);
    };
    catches_up();
    project.write("vendor/c.mlir", module(2));
    catches_up();
    fs::remove_file(project.path("src/lib")).unwrap();
    catches_up();
    symlink(&project, "current", "later/v1");
    symlink(&project, "src/next", "../current");
    catches_up();
    project.write("later/v1/d.mlir", module(3));
    catches_up();
    // The link in the middle of the chain is outside of `src`.
    symlink(&project, "switched", "vendor");
    fs::rename(project.path("switched"), project.path("current")).unwrap();
    catches_up();
}

#[test]
fn a_deleted_output_is_made_again() {
    let project = scratch();
    project.write("a.mlir", module(0));
    project.write("spvweld.toml", group("out/deep/a.spv", "a.mlir") + "map = 'a.json'");
    let watch = Watch::start(&project, "");
    let outputs = ["out/deep/a.spv", "a.json"].map(|name| project.path(name));
    let makes_all = || watch.wait_for("built", || outputs.iter().all(|it| it.exists()));
    makes_all();
    for output in &outputs {
        fs::remove_file(output).unwrap();
        makes_all();
    }
    fs::rename(project.path("out"), project.path("kept")).unwrap();
    makes_all();
}

#[test]
fn the_profile_of_the_command_line_is_watched() {
    let project = scratch();
    project.write("a.mlir", module(0)).write("spvweld.toml", group("a.spv", "a.mlir"));
    project.write("gpu.json", profile("1.2.0"));
    let watch = Watch::start(&project, "--target gpu.json");
    watch.wait_for("built", || true);
    project.write("gpu.json", profile("1.0.0"));
    watch.wait_for("failed", || true);
    project.write("gpu.json", profile("1.1.0"));
    watch.wait_for("built", || true);
}

#[test]
fn the_server_finds_a_new_file_behind_a_link_whatever_the_case_of_its_suffix() {
    let project = scratch();
    project.write("src/a.mlir", module(0)).write("vendor/notes", "");
    project.write("spvweld.toml", group("out.spv", "src"));
    symlink(&project, "src/lib", "../vendor");
    let mut editor = Editor::start(&project.spvweld("lsp"), project.root(), json!({}));
    editor.open("src/a.mlir");
    editor.diagnostics("src/a.mlir");
    project.write("vendor/TWIN.MLIR", module(0));
    editor.diagnostics_once("src/lib/TWIN.MLIR", |shown| {
        shown.iter().any(|it| it.code == "link/entry-point-clash")
    });
}
