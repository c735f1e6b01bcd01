//! What every command shares: exit codes, streams and response files.

use std::fs;

use test_support::{Scratch, Workload};

use crate::scratch;

pub(crate) const LINK: &str = "link a.mlir b.mlir";

pub(crate) fn with_modules() -> Scratch {
    let scratch = scratch();
    scratch.write("a.mlir", Workload::small(1).text(0)).write("b.mlir", Workload::small(1).text(1));
    scratch
}

pub(crate) fn linked(scratch: &Scratch) -> Vec<u8> {
    scratch.run(&format!("{LINK} -o -")).success().stdout
}

#[test]
fn wrong_usage_and_io_trouble_exit_with_2() {
    let scratch = with_modules();
    fs::create_dir(scratch.path("empty")).unwrap();
    for (arguments, message) in [
        ("", "Usage"),
        ("link -o x.spv", "<IN>"),
        ("check a.mlir --no-fold", "need `--link`"),
        ("check a.mlir --allow link/renmaed", "did you mean `link/renamed`"),
        ("check a.mlir --allow everything", "has its code in brackets"),
        ("opt a.mlir --cse", "only some of mlir-opt's passes"),
        ("check a.mlir --target vulkan", "no target is named `vulkan`"),
        ("check a.mlir --target gpu.json", "cannot read `gpu.json`"),
        ("check a.mlir -j 0", "--jobs"),
        ("check missing.mlir", "cannot read `missing.mlir`"),
        ("check empty", "no .mlir or .spv or .spvasm file in `empty`"),
        ("check - -", "only once"),
        ("check @missing", "cannot read `missing`"),
        ("link a.mlir -o missing/out.spv", "cannot write `missing/out.spv`"),
        ("link a.mlir -o empty", "cannot write `empty`"),
        ("link a.mlir b.mlir -o ./b.mlir", "is also an input"),
        ("link a.mlir -o x.spv --map x.spv", "is written twice"),
    ] {
        scratch.run(arguments).exits(2).says(message);
    }
}

#[test]
fn broken_inputs_all_get_their_errors_and_the_old_output_stays() {
    let scratch = with_modules();
    let sound = Workload::small(1).text(2);
    let line_of =
        |text: &str| sound.lines().position(|line| line.contains(text)).unwrap() as u32 + 1;
    let edits = [
        ("typo.mlir", "spirv.GL.Cos", "spirv.GL.Cso"),
        ("type.mlir", "%b : f32", "%b : i32"),
        ("symbol.mlir", "addressof @id", "addressof @di"),
    ];
    for (module, (name, from, to)) in edits.into_iter().enumerate() {
        scratch.write(name, sound.replacen(from, to, 1).replace("kernel_2", &format!("k{module}")));
    }
    scratch.write("brace.mlir", sound.trim_end().trim_end_matches('}')).write("empty.mlir", "");
    scratch.write("out.spv", "old");
    let link =
        "link typo.mlir type.mlir symbol.mlir brace.mlir empty.mlir -o out.spv --format json";
    let findings = scratch.run(link).exits(1).findings();
    let first_error =
        |name| findings.iter().find(|it| it.path == name && it.is_error()).expect(name);
    for (name, from, _) in edits {
        assert_eq!(first_error(name).line, Some(line_of(from)), "{name}");
    }
    assert!(
        first_error("brace.mlir").column.is_some() && first_error("empty.mlir").column.is_some()
    );
    assert_eq!(
        scratch
            .run(&format!("{link} missing.mlir"))
            .exits(2)
            .findings()
            .iter()
            .filter(|it| it.path == "typo.mlir")
            .count(),
        1
    );
    scratch.run("link typo.mlir -o out.spv --allow syntax,verify").exits(1).says("typo.mlir:");
    scratch.run("link empty.mlir -o out.spv --allow target,link").exits(1).says("empty.mlir:");
    assert_eq!(scratch.read_text("out.spv"), "old");
}

#[test]
fn files_as_people_save_them_link_to_the_same_bytes() {
    let scratch = with_modules();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    scratch.write("mes noyaux/é 1.mlir", windows(&scratch.read_text("a.mlir").replace("  ", "\t")));
    scratch.write("arguments", windows("mes noyaux/é 1.mlir \n\nb.mlir\n-o\nout é.spv"));
    scratch.run("link @arguments").success();
    assert_eq!(scratch.read("out é.spv"), linked(&scratch));
    scratch
        .write("arguments", "a.mlir\n-o out.spv")
        .run("link @arguments")
        .exits(2)
        .says("arguments:2");
}

#[test]
fn streams_folders_and_threads_change_no_byte() {
    let scratch = with_modules();
    let expected = linked(&scratch);
    let piped = scratch.spvweld("link - b.mlir -o - --format sarif").stdin(scratch.read("a.mlir"));
    assert_eq!(piped.run().success().says("\"runs\"").stdout, expected);
    for arguments in ["link . -o -", "link a.mlir b.mlir -o - -j 1", "-j 7 link a.mlir b.mlir -o -"]
    {
        assert_eq!(scratch.run(arguments).success().stdout, expected);
    }
    scratch.write("both.txt", scratch.read_text("a.mlir") + &scratch.read_text("b.mlir"));
    assert_eq!(
        scratch.run("link both.txt -o - --timings").success().says("total").stdout,
        expected
    );
    assert_eq!(scratch.run("convert both.txt -o -").success().stdout, expected);
    scratch
        .write("none.mlir", "module {}")
        .run("convert none.mlir -o -")
        .exits(1)
        .says("link/no-module");
}

#[test]
fn only_the_default_folder_leaves_out_what_git_ignores() {
    let scratch = with_modules();
    scratch.write(".gitignore", "*.spv").write("out/bad.spv", [0xff]).write(".git/x.mlir", [0xff]);
    scratch.run("check").success();
    assert_eq!(scratch.run("check . --format json").exits(1).findings().len(), 1);
}

#[test]
fn completions_know_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = scratch().run(&format!("completions {shell}")).success().text();
        assert!(script.contains("entry-names") && script.contains("cache-dir"));
    }
}
