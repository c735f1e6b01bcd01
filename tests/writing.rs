//! Writing files: nothing is lost or left behind, whatever goes wrong.

use std::fs;
use std::process::Stdio;

use test_support::{Invocation, Workload};

use crate::command_line::{LINK, linked, with_modules};
use crate::scratch;

/// `fmt` would change it, and so would `check --fix`.
const FLAWED: &str = r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.func @f() "None" {
    %a  = spirv.Constant 1.0 : f64
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @f
  spirv.ExecutionMode @f "LocalSize", 1, 1, 1
}
"#;

/// Each command that rewrites sources, with what it makes of `text`.
#[cfg(unix)]
fn rewrites(text: &str) -> [(&'static str, String); 2] {
    [
        ("fmt", text.replace("%a  =", "%a =")),
        ("check --fix", text.replace("[Shader]", "[Shader, Float64]")),
    ]
}

#[cfg(unix)]
fn ulimit(limit: &str) -> Invocation {
    Invocation::new("sh").args(["-c", &format!("ulimit {limit}; exec \"$@\""), "sh"])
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
    scratch
        .spvweld(&format!("{LINK} -o out.spv"))
        .under(ulimit("-f 1"))
        .run()
        .exits(2)
        .says("cannot write `out.spv`");
    scratch.run(&format!("{LINK} -o out.spv --map missing/map.json")).exits(2);
    assert_eq!(scratch.read_text("out.spv"), "old");
    assert_eq!(scratch.root().read_dir().unwrap().count(), 3, "a temporary file is left");
}

#[test]
#[cfg(unix)]
fn a_source_keeps_its_permissions_link_mark_and_line_endings() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let saved = format!("\u{feff}{}", FLAWED.replace('\n', "\r\n"));
    for (command, expected) in rewrites(&saved) {
        let scratch = scratch();
        scratch.write("real/é 1.mlir", &saved);
        let real = scratch.path("real/é 1.mlir");
        fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
        symlink("real/é 1.mlir", scratch.path("a.mlir")).unwrap();
        scratch.run(&format!("{command} a.mlir")).success();
        assert_eq!(scratch.read_text(&real), expected);
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o440);
        assert!(scratch.path("a.mlir").is_symlink());
    }
}

#[test]
#[cfg(unix)]
fn a_source_that_cannot_be_written_holds_up_no_other() {
    let large = format!("// {}\n{FLAWED}", "x".repeat(5000));
    for (command, expected) in rewrites(FLAWED) {
        let scratch = scratch();
        scratch.write("a.mlir", &large).write("b.mlir", FLAWED);
        let outcome = scratch.spvweld(command).arg(".").under(ulimit("-f 2")).run();
        let outcome = outcome.exits(2).says("cannot write `a.mlir`");
        assert_eq!(outcome.stderr.contains("--> a.mlir:4:"), command != "fmt");
        assert_eq!(
            [scratch.read_text("a.mlir"), scratch.read_text("b.mlir")],
            [&*large, &expected]
        );
        assert_eq!(scratch.root().read_dir().unwrap().count(), 2, "a temporary file is left");
    }
}

#[test]
#[cfg(unix)]
fn more_sources_are_rewritten_than_can_be_open_at_once() {
    for (command, expected) in rewrites(FLAWED) {
        let scratch = scratch();
        let names = || (0..40).map(|number| format!("{number}.mlir"));
        names().for_each(|name| _ = scratch.write(name, FLAWED));
        scratch.spvweld(command).words(". -j 2").under(ulimit("-n 20")).run().success();
        assert!(names().all(|name| scratch.read_text(name) == expected));
    }
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_whole_files_and_no_other() {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    let [(_, tidy), _] = rewrites(FLAWED);
    for signal in [2, 15] {
        let scratch = scratch();
        (100..400).for_each(|number| _ = scratch.write(format!("{number}.mlir"), FLAWED));
        // The last output goes to a pipe that nobody reads, so only the signal ends the run.
        let mut command = scratch.spvweld("fmt . - -j 1").command();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all("// Filler.\n".repeat(20_000).as_bytes()).unwrap();
        while scratch.read_text("100.mlir") != tidy {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let kill = format!("kill -{signal} {}", child.id());
        Invocation::new("sh").args(["-c", &kill]).run().success();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        let files = scratch.root().read_dir().unwrap();
        let texts: Vec<_> = files.map(|file| scratch.read_text(file.unwrap().path())).collect();
        assert_eq!(texts.len(), 300, "a temporary file is left");
        assert!(texts.iter().all(|text| *text == tidy || text == FLAWED));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn standard_output_is_written_to_and_not_replaced() {
    use std::io::Read;
    let scratch = with_modules();
    let run = |arguments: &str, output: fs::File| {
        let mut command = scratch.spvweld(arguments).command();
        command.stdout(output).stderr(Stdio::null()).status().unwrap().code()
    };
    let output = fs::File::create(scratch.path("held")).unwrap();
    let (mut held, mut bytes) = (fs::File::open(scratch.path("held")).unwrap(), Vec::new());
    assert_eq!(run(&format!("{LINK} -o /dev/stdout"), output), Some(0));
    held.read_to_end(&mut bytes).unwrap();
    assert_eq!(bytes, linked(&scratch));
    for arguments in ["--help", "opt a.mlir", "requires a.mlir", "check a.mlir --format sarif"] {
        assert_eq!(run(arguments, fs::File::create("/dev/full").unwrap()), Some(2), "{arguments}");
    }
}

#[test]
fn each_part_of_a_test_file_gets_the_fix_that_it_needs() {
    let part = |ty: &str, capabilities: &str| {
        format!("!t = {ty}\n{}", FLAWED.replace("f64", "!t").replace("[Shader]", capabilities))
    };
    let file = |first, second| [part("f64", first), part("f16", second)].join("// -----\n");
    let scratch = scratch();
    scratch.write("a.mlir", file("[Shader]", "[Shader]"));
    scratch.run("check a.mlir --fix --split-input-file").success().says("2 problems in 1 file");
    assert_eq!(scratch.read_text("a.mlir"), file("[Shader, Float64]", "[Shader, Float16]"));
}

#[test]
fn a_depfile_that_make_would_misread_is_warned_of() {
    let scratch = with_modules();
    scratch.write("k=v/a.mlir", scratch.read("a.mlir"));
    for (arguments, warns) in [
        ("k=v/a.mlir b.mlir -o out.spv", false),
        ("k=v/a.mlir -o out.spv", true),
        ("a.mlir -o k=v/out.spv", true),
        ("a.mlir -o 5%.spv", true),
    ] {
        let outcome = scratch.run(&format!("link {arguments} --depfile out.d")).success();
        assert_eq!(outcome.stderr.contains("but not Make"), warns, "{arguments}");
    }
    scratch.run("link k=v/a.mlir b.mlir -o out.spv --depfile out.d").success();
    assert_eq!(scratch.read_text("out.d"), "out.spv: \\\n  b.mlir \\\n  k=v/a.mlir\nb.mlir:\n");
}

#[test]
#[ignore = "needs Make and Ninja"]
fn make_and_ninja_read_awkward_names_from_a_depfile() {
    let names =
        ["k=l.mlir", "a b.mlir", "c#d.mlir", "e$f.mlir", "g:h.mlir", "é%(i).mlir", "j\\ k.mlir"];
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
