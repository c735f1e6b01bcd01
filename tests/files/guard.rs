//! No output replaces an input or another output, under any name.

use std::fs;
use std::process::Stdio;

use test_support::Scratch;

use super::{group, module, profile, symlink};
use crate::scratch;

/// Gives the file `name` other names, and returns them all.
fn names_of(scratch: &Scratch, name: &str) -> Vec<String> {
    symlink(scratch, &format!("soft-{name}"), name);
    fs::hard_link(scratch.path(name), scratch.path(format!("hard-{name}"))).unwrap();
    let absolute = scratch.path(name).display().to_string();
    let relative = ["", "soft-", "hard-", "here/", "sub/../"].map(|it| format!("{it}{name}"));
    relative.into_iter().chain([absolute]).collect()
}

fn with_inputs() -> Scratch {
    let scratch = scratch();
    scratch.write("a.mlir", module(0)).write("gpu.json", profile("1.2.0"));
    scratch.write("args", "--target=gpu.json").write("sub/b.mlir", module(1));
    symlink(&scratch, "here", ".");
    scratch
}

#[test]
fn no_command_writes_to_any_name_of_any_input() {
    let scratch = with_inputs();
    for input in ["a.mlir", "gpu.json", "args"] {
        let before = scratch.read(input);
        for name in names_of(&scratch, input) {
            for command in [
                "convert a.mlir @args --emit spv -o",
                "opt a.mlir @args -o",
                "link a.mlir @args -o",
                "link a.mlir @args --map",
                "link a.mlir @args --depfile",
            ] {
                scratch.spvweld(command).arg(&name).run().exits(2).says("is also an input");
            }
            scratch.write("spvweld.toml", group(&name, "a.mlir"));
            scratch.run("build @args").exits(1).says("manifest/output-is-input");
            assert_eq!(scratch.read(&name), before, "{name}");
        }
    }
    scratch.run("convert soft-a.mlir --emit spv -o a.mlir").exits(2).says("as `soft-a.mlir`");
    scratch.run("link a.mlir @args -o new.spv --map /dev/null --depfile /dev/null").success();
}

#[test]
fn a_redirected_stream_is_a_name_of_its_file() {
    let scratch = with_inputs();
    let code = |arguments: &str, stdin: Stdio, stdout: Stdio| {
        let mut command = scratch.spvweld(arguments).command();
        command.stdin(stdin).stdout(stdout).stderr(Stdio::null()).status().unwrap().code()
    };
    let open = |name| {
        let file =
            fs::File::options().read(true).append(true).create(true).open(scratch.path(name));
        Stdio::from(file.unwrap())
    };
    assert_eq!(code("convert - --emit spv -o a.mlir", open("a.mlir"), Stdio::null()), Some(2));
    assert_eq!(code("convert a.mlir -o -", Stdio::null(), open("a.mlir")), Some(2));
    assert_eq!(code("link a.mlir -o x.spv --format sarif", Stdio::null(), open("x.spv")), Some(2));
    assert_eq!(code("check a.mlir --format sarif", Stdio::null(), open("a.mlir")), Some(2));
    assert_eq!(code("convert - -o -", open("a.mlir"), open("y.spv")), Some(0));
    assert_eq!(scratch.read_text("a.mlir"), module(0));
    let piped = scratch.run("convert a.mlir -o /dev/stdout --format sarif").success();
    assert_eq!(piped.stdout, scratch.read("y.spv"));
}

#[test]
fn two_outputs_may_not_be_one_file_even_before_it_exists() {
    let scratch = with_inputs();
    symlink(&scratch, "dangling", "x.spv");
    scratch.write("old", "old");
    fs::hard_link(scratch.path("old"), scratch.path("twin")).unwrap();
    for (output, map) in [("x.spv", "dangling"), ("x.spv", "here/x.spv"), ("old", "twin")] {
        scratch.run(&format!("link a.mlir -o {output} --map {map}")).exits(2).says("written twice");
        scratch.write("spvweld.toml", group(output, "a.mlir") + &group(map, "sub"));
        scratch.run("build").exits(1).says("manifest/duplicate-output");
    }
    scratch.run("link a.mlir -o - --map /dev/stdout").exits(2).says("written twice");
    assert!(!scratch.path("x.spv").exists() && scratch.read_text("old") == "old");
}

#[test]
fn build_writes_nothing_that_a_search_reaches_through_a_link() {
    for (link, target, output) in [
        ("src/lib", "../lib", "lib/b.mlir"),
        ("src/b.mlir", "../lib/b.mlir", "lib/b.mlir"),
        ("src/lib", "../lib", "lib/new.spv"),
        ("src/lib", "../lib", "lib/NEW.SPV"),
        ("src/later", "../out", "out/deep/new.spv"),
        ("src/later.spv", "../out/new.bin", "out/new.bin"),
        ("out", "src", "missing/../out/a.mlir"),
    ] {
        let project = scratch();
        project.write("src/a.mlir", module(0)).write("lib/b.mlir", module(1));
        project.write("c.mlir", module(2));
        symlink(&project, link, target);
        // It makes no difference whether the group that reads the file is the one that writes it.
        for manifest in [group(output, "src"), group(output, "c.mlir") + &group("x.spv", "src")] {
            project.write("spvweld.toml", manifest);
            project.run("build").exits(1).says("manifest/output-is-input");
        }
        assert_eq!(project.read_text("src/a.mlir"), module(0));
        assert_eq!(project.read_text("lib/b.mlir"), module(1));
    }
}

#[test]
fn build_may_write_beside_linked_inputs_what_no_pattern_matches() {
    let project = scratch();
    project.write("src/a.mlir", module(0)).write("lib/b.mlir", module(1));
    symlink(&project, "src/lib", "../lib");
    project.write("spvweld.toml", group("lib/all.spv", "src/**/*.mlir"));
    project.run("build").success();
    project.run("build --explain").success().says("up to date");
}
