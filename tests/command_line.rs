//! What every command shares: exit codes, streams, response files and the safety of outputs.

use std::fs;
use std::process::Stdio;

use test_support::{Invocation, Scratch, Workload};

use crate::scratch;

const LINK: &str = "link a.mlir b.mlir";

fn with_modules() -> Scratch {
    let scratch = scratch();
    scratch.write("a.mlir", Workload::small(1).text(0)).write("b.mlir", Workload::small(1).text(1));
    scratch
}

fn linked(scratch: &Scratch) -> Vec<u8> {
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
        ("check a.mlir --target vulkan", "no target is named `vulkan`"),
        ("check a.mlir --target gpu.json", "cannot read `gpu.json`"),
        ("check a.mlir -j 0", "--jobs"),
        ("check missing.mlir", "cannot read `missing.mlir`"),
        ("check empty", "no .mlir or .spv file in `empty`"),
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
fn a_closed_pipe_is_not_an_error() {
    let scratch = with_modules();
    scratch.write("bad.mlir", [0xff]);
    for (arguments, code) in
        [("opt a.mlir", 0), ("check bad.mlir", 1), ("check bad.mlir --format json", 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.spvweld(arguments).command();
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{arguments}");
    }
}

#[test]
#[cfg(unix)]
fn an_output_keeps_its_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = with_modules();
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    scratch.write("real/old.spv", "old");
    fs::set_permissions(scratch.path("real/old.spv"), fs::Permissions::from_mode(0o750)).unwrap();
    for (link, target) in [("old.spv", "real/old.spv"), ("new.spv", "real/new.spv")] {
        symlink(target, scratch.path(link)).unwrap();
        scratch.run(&format!("{LINK} -o {link}")).success();
        assert!(scratch.path(link).is_symlink());
        assert_eq!(scratch.read(target), linked(&scratch));
    }
    assert_eq!((mode("old.spv"), mode("new.spv")), (0o750, mode("a.mlir")));
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_half_way_loses_nothing() {
    let scratch = with_modules();
    scratch.write("out.spv", "old");
    // A limit on the size of files stands in for a full disk.
    let limited =
        Invocation::new("sh").args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh"]);
    scratch
        .spvweld(&format!("{LINK} -o out.spv"))
        .under(limited)
        .run()
        .exits(2)
        .says("cannot write `out.spv`");
    scratch.run(&format!("{LINK} -o out.spv --map missing/map.json")).exits(2);
    assert_eq!(scratch.read_text("out.spv"), "old");
    assert_eq!(scratch.root().read_dir().unwrap().count(), 3, "a temporary file is left");
}

#[test]
#[ignore = "needs Make and Ninja"]
fn make_and_ninja_read_awkward_names_from_a_depfile() {
    let names = ["a b.mlir", "c#d.mlir", "e$f.mlir", "g:h.mlir", "é%(i).mlir", "j\\ k.mlir"];
    let link = format!("'{}' link @inputs -o out.spv --depfile out.d", crate::SPVWELD);
    let ninja = format!("rule link\n command = {link}\n depfile = out.d\nbuild out.spv: link\n");
    let make = format!("out.spv:\n\t{link}\n-include out.d\n");
    for (program, file, rules) in [("ninja", "build.ninja", ninja), ("make", "Makefile", make)] {
        let scratch = scratch();
        scratch.write(file, rules).write("inputs", names.join("\n"));
        let set_time =
            |name, time| fs::File::open(scratch.path(name)).unwrap().set_modified(time).unwrap();
        let links = || {
            Invocation::new(program)
                .in_folder(scratch.root())
                .run()
                .success()
                .text()
                .contains("@inputs")
        };
        for (module, name) in names.into_iter().enumerate() {
            scratch.write(name, Workload::small(1).text(module));
        }
        assert!(links());
        for name in names.into_iter().chain(["inputs"]) {
            assert!(!links(), "{program} links again before {name} has changed");
            set_time(name, std::time::SystemTime::now() + std::time::Duration::from_secs(60));
            assert!(links(), "{program} misses a change to {name}");
            set_time(name, std::time::UNIX_EPOCH + std::time::Duration::from_secs(60));
        }
    }
}

#[test]
fn completions_know_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = scratch().run(&format!("completions {shell}")).success().text();
        assert!(script.contains("entry-names") && script.contains("cache-dir"));
    }
}
