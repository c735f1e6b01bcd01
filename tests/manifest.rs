//! `spvweld.toml` and `spvweld init`.

use expect_test::{Expect, expect};
use test_support::{Scratch, Workload};

use crate::scratch;

fn with_modules(names: &[&str]) -> Scratch {
    let project = scratch();
    for (module, name) in names.iter().enumerate() {
        project.write(name, Workload::small(1).text(module));
    }
    project
}

#[track_caller]
fn assert_mistakes(manifest: &str, expected: Expect) {
    let project = with_modules(&["a.mlir", "b.mlir"]);
    let findings =
        project.write("spvweld.toml", manifest).run("build --format json").exits(1).findings();
    let lines = findings.iter().map(|it| {
        let help = it.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        format!("{}:{} {}: {}{help}\n", it.path, it.line.unwrap(), it.code, it.message)
    });
    expected.assert_eq(&lines.collect::<String>());
    assert_eq!(project.root().read_dir().unwrap().count(), 3, "something was built");
}

#[test]
fn every_mistake_names_its_key_and_line() {
    let manifest = "\
        targte = 'vulkan1.1'
        [[link]]
        output = 'x.spv'
        inputs = ['a.mlir',
                  'kernels/*.mlir', 7, '[']
        strip-unsued = true
        no-fold = 'yes'
        entry-names = 'rename'
        target = 'vulkan1.9'
        allow = ['link/renmaed']
        [[link]]
        inputs = []";
    assert_mistakes(
        manifest,
        expect![[r#"
        spvweld.toml:1 manifest/unknown-key: unknown key `targte` at the top level (did you mean `target`?)
        spvweld.toml:5 manifest/no-match: `kernels/*.mlir` in `inputs` matches no file (paths are relative to the folder of the manifest)
        spvweld.toml:5 manifest/invalid: `inputs` takes a string, not this integer
        spvweld.toml:5 manifest/invalid: in `inputs`: error parsing glob '[': unclosed character class; missing ']'
        spvweld.toml:6 manifest/unknown-key: unknown key `strip-unsued` in a `[[link]]` group (did you mean `strip-unused`?)
        spvweld.toml:7 manifest/invalid: `no-fold` takes `true` or `false`, not this string
        spvweld.toml:8 manifest/invalid: `entry-names` is one of `keep`, `qualify`, `number`, not `rename`
        spvweld.toml:9 manifest/invalid: in `target`: no target is named `vulkan1.9`; did you mean `vulkan1.0`?
        spvweld.toml:10 manifest/invalid: in `allow`: no diagnostic code or group is named `link/renmaed`; did you mean `link/renamed`?
        spvweld.toml:11 manifest/invalid: this group has no `output`
        spvweld.toml:12 manifest/invalid: `inputs` is empty
    "#]],
    );
    assert_mistakes(
        "[[link]]\noutput = x.spv",
        expect![[r#"
        spvweld.toml:2 manifest/invalid: this is not TOML: string values must be quoted, expected literal string
    "#]],
    );
}

#[test]
fn outputs_may_not_collide_however_they_are_spelled() {
    let manifest = "\
        [[link]]
        output = 'out/x.spv'
        inputs = ['a.mlir']
        map = 'spvweld.toml'
        [[link]]
        output = './out/../out/x.spv'
        inputs = ['b.mlir']
        depfile = 'out/../a.mlir'
        [[link]]
        output = 'not-there-yet.mlir'
        inputs = ['*.mlir']";
    assert_mistakes(
        manifest,
        expect![[r#"
        spvweld.toml:4 manifest/output-is-input: the output `spvweld.toml` is also an input
        spvweld.toml:6 manifest/duplicate-output: the output `./out/../out/x.spv` is written twice
        spvweld.toml:8 manifest/output-is-input: the output `out/../a.mlir` is also an input (write it to a folder that `inputs` does not reach)
        spvweld.toml:10 manifest/output-is-input: the output `not-there-yet.mlir` is also an input (write it to a folder that `inputs` does not reach)
    "#]],
    );
}

#[test]
fn inputs_come_in_the_order_written_and_each_glob_sorted() {
    let names =
        ["z [1].mlir", "k/b.mlir", "k/a.mlir", "k/deep/c.mlir", "k/.hidden.mlir", "more/d.mlir"];
    let project = with_modules(&names);
    let inputs = "['z [1].mlir', 'k/*.mlir', './k/**/*.mlir', 'more']";
    project.write(
        "spvweld.toml",
        format!("[[link]]\noutput = 'o.spv'\ndepfile = 'o.d'\ninputs = {inputs}"),
    );
    project.run("build").success();
    expect![[r#"
        o.spv: \
          z\ [1].mlir \
          k/a.mlir \
          k/b.mlir \
          k/deep/c.mlir \
          more/d.mlir \
          spvweld.toml \
          k/. \
          k/deep/. \
          more/.
        z\ [1].mlir:
        k/a.mlir:
        k/b.mlir:
        k/deep/c.mlir:
        more/d.mlir:
        spvweld.toml:
        k/.:
        k/deep/.:
        more/.:
    "#]]
    .assert_eq(&project.read_text("o.d"));
}

#[test]
fn a_manifest_saved_on_windows_builds_the_same() {
    let project = with_modules(&["mes noyaux/é.mlir"]);
    let manifest = "[[link]]\noutput = 'o.spv'\ninputs = ['mes noyaux/*.mlir']\nno-fold = true\n";
    project.write("spvweld.toml", manifest).run("build").success();
    let windows = format!("\u{feff}{}", manifest.replace('\n', "\r\n"));
    project
        .write("spvweld.toml", windows)
        .run("build --explain")
        .success()
        .says("up to date: o.spv");
}

#[test]
fn a_group_has_its_own_target_and_the_command_line_wins() {
    let project = with_modules(&["a.mlir"]);
    let manifest = "target = 'vulkan1.1'\n[[link]]\noutput = 'o.spv'\ninputs = ['a.mlir']\n";
    project.write("spvweld.toml", manifest).run("check").success();
    project
        .write("spvweld.toml", format!("{manifest}target = 'vulkan1.0'"))
        .run("check")
        .exits(1)
        .says("vulkan1.0");
    project.run("check --target vulkan1.2").success();
    assert!(!project.path("o.spv").exists() && !project.path(".spvweld-cache").exists());
}

#[test]
fn init_names_a_profile_as_seen_from_the_manifest() {
    let project = with_modules(&["sub/a.mlir"]);
    project.write("gpu.json", include_str!("../examples/targets/device.json"));
    project.run("init sub --target gpu.json").success();
    assert!(project.read_text("sub/spvweld.toml").contains("target = \"../gpu.json\""));
    project.run("check sub/spvweld.toml").success();
}

#[test]
fn init_writes_a_manifest_that_builds_and_never_replaces_one() {
    let project = with_modules(&["a.mlir", "sub [dir]/b.mlir"]);
    project.run("build").exits(2).says("spvweld init");
    project.run("init --target vulkan1.2").success();
    project.run("build").success();
    assert_eq!(
        project.read("out/kernels.spv"),
        project.spvweld("link -o - a.mlir").arg("sub [dir]").run().stdout
    );
    project.write("spvweld.toml", "# mine").run("init").exits(2).says("exists already");
    project.run("build").exits(1).says("no `[[link]]` group");
    project.run("check").success();
    assert_eq!(project.read_text("spvweld.toml"), "# mine");
}

#[test]
fn a_manifest_among_other_paths_is_not_taken_for_a_module() {
    let folder = scratch();
    folder.write("spvweld.toml", "").write("a.mlir", "");
    folder.run("check spvweld.toml a.mlir").exits(2).says("a manifest is checked alone");
}
