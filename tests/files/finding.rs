//! Which files a folder, a glob and a response file stand for.

use super::{group, module, profile, symlink};
use crate::scratch;

#[test]
fn a_suffix_counts_in_either_case() {
    let project = scratch();
    project.write("src/B.MLIR", module(1)).write("src/a.mlir", module(0));
    project.spvweld("convert - -o src/C.Spv").stdin(module(2)).run().success();
    let linked = |inputs: &str| project.run(&format!("link {inputs} -o -")).success().stdout;
    let all = linked("src/B.MLIR src/C.Spv src/a.mlir");
    let texts = linked("src/B.MLIR src/a.mlir");
    assert_eq!(linked("src"), all);
    for (input, expected) in [("src", &all), ("src/*.{mlir,spv}", &all), ("*/*.mlir", &texts)] {
        project.write("P.TOML", group("o.bin", input)).run("build --manifest P.TOML").success();
        assert_eq!(&project.read("o.bin"), expected, "{input}");
    }
    project.write("GPU.JSON", profile("1.2.0")).run("check P.TOML --target GPU.JSON#P").success();
    project.write("only/D.MLIR", module(3)).run("init only").success();
    project.run("build --manifest only").success();
    project.write("src/B.MLIR", "garbage");
    for command in ["check src", "check", "fmt --check src", "requires src"] {
        project.run(command).exits(1).says("B.MLIR:1");
    }
}

#[test]
fn the_lock_of_an_editor_is_not_an_input() {
    let project = scratch();
    project.write("src/a.mlir", module(0)).write("spvweld.toml", group("o.spv", "src"));
    symlink(&project, "src/.#a.mlir", "user@host.1234");
    project.run("check src").success();
    project.run("build").success();
    symlink(&project, "src/b.mlir", "gone.mlir");
    project.run("check src").exits(2).says("cannot read `src/b.mlir`");
}

#[test]
fn a_response_file_that_was_written_for_a_shell_is_refused() {
    let scratch = scratch();
    scratch.write("a.mlir", module(0));
    for (lines, message) in [
        ("-o\n\"out.mlir\"", "args:3: `\"out.mlir\"` has quotes"),
        ("-o\n'out.mlir'", "has quotes"),
        ("-o\n“out.mlir”", "has quotes"),
        ("--output=\"out.mlir\"", "has quotes"),
        ("-o\"my out.mlir\"", "has quotes"),
        ("--map='m.json'", "has quotes"),
        ("\"b.mlir\" \"c.mlir\"", "has quotes"),
        ("-o \"out.mlir\"", "more than one argument"),
        ("-o\nout.mlir --no-fold", "more than one argument"),
        ("-o\nout.spv -j 2", "more than one argument"),
        ("-o\nout.spv b.mlir", "more than one argument"),
        ("-o\nout/\"k\".spv", "has quotes"),
    ] {
        scratch.write("args", format!("a.mlir\n{lines}")).run("link @args").exits(2).says(message);
    }
    assert_eq!(scratch.root().read_dir().unwrap().count(), 2, "something was written");
    scratch.write("'tis.mlir", module(1)).write("\"q\".mlir", module(2));
    scratch.write("args", "'tis.mlir\r./\"q\".mlir\r--output=Bob's and Ann's.spv");
    scratch.run("link @args").success();
    assert!(scratch.path("Bob's and Ann's.spv").exists());
}
