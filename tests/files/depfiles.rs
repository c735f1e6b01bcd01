//! Under real build systems, each change links again, and without one there is nothing to do.

use std::fs;
use std::time::{Duration, SystemTime};

use test_support::{Invocation, Scratch};

use super::{group, module, symlink};
use crate::{SPVWELD, scratch};

/// A folder in which Make or Ninja makes `out.spv` with one command, and reads `out.d`.
struct Project {
    files: Scratch,
    program: &'static str,
}

impl Project {
    fn new(program: &'static str, arguments: &str) -> Project {
        let command = format!("'{SPVWELD}' {arguments}");
        let files = scratch();
        files.write("Makefile", format!("out.spv:\n\t{command}\n-include out.d\n"));
        let rule = format!("rule link\n command = {command}\n depfile = out.d\n");
        files.write("build.ninja", format!("builddir = .ninja\n{rule}build out.spv: link\n"));
        Project { files, program }
    }

    fn links(&self) -> bool {
        let outcome = Invocation::new(self.program).in_folder(self.files.root()).run();
        outcome.success().text().contains(SPVWELD)
    }

    /// Asserts that one run gives what a link of `inputs` gives, and that the next does nothing.
    #[track_caller]
    fn assert_links_once(&self, inputs: &str) {
        assert!(self.links(), "{} misses the change to {inputs}", self.program);
        assert!(!self.links(), "{} links {inputs} twice", self.program);
        let expected = self.files.run(&format!("link {inputs} -o -")).success().stdout;
        assert!(self.files.read("out.spv") == expected, "the output is not that of {inputs}");
        self.wait_for_a_later_time();
    }

    /// File times advance in ticks, and a change within the output's tick would look no newer.
    fn wait_for_a_later_time(&self) {
        let time = |name| self.files.path(name).metadata().unwrap().modified().unwrap();
        let clock = scratch();
        let now = || -> SystemTime {
            clock.write("tick", "x").path("tick").metadata().unwrap().modified().unwrap()
        };
        while now() <= time("out.spv") {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

#[test]
#[ignore = "needs Make and Ninja"]
fn files_that_come_and_go_in_a_folder_link_again() {
    for program in ["make", "ninja"] {
        for (arguments, input) in
            [("link k -o out.spv --depfile out.d", ""), ("build", "k"), ("build", "**/*.mlir")]
        {
            let project = Project::new(program, arguments);
            let files = &project.files;
            files.write("spvweld.toml", group("out.spv", input) + "depfile = 'out.d'");
            // Make has a built-in rule that makes `k` from `k.c`.
            files.write("k/a.mlir", module(0)).write("k/empty/notes", "").write("k.c", "#error");
            symlink(files, "k/later", "../.vendor/v1");
            project.assert_links_once("k");
            files.write("k/b.mlir", module(1));
            project.assert_links_once("k");
            files.write("k/empty/c.mlir", module(2));
            project.assert_links_once("k");
            fs::rename(files.path("k/a.mlir"), files.path("k/z.mlir")).unwrap();
            project.assert_links_once("k");
            fs::remove_dir_all(files.path("k/empty")).unwrap();
            project.assert_links_once("k");
            files.write(".vendor/v1/d.mlir", module(3));
            project.assert_links_once("k");
            // `build` finds that the output is right already.
            files.write("k/b.mlir", format!("// A comment.\n{}", module(1)));
            project.assert_links_once("k");
        }
    }
}

#[test]
#[ignore = "needs Make and Ninja"]
fn a_folder_that_a_glob_waits_for_links_again() {
    for program in ["make", "ninja"] {
        let project = Project::new(program, "build --allow manifest/no-match");
        let manifest = "[[link]]\noutput = 'out.spv'\ndepfile = 'out.d'\n";
        let files = project.files.write("k/a.mlir", module(0));
        files.write("spvweld.toml", format!("{manifest}inputs = ['k/a.mlir', 'k/x/y/*.mlir']"));
        project.assert_links_once("k");
        files.write("k/x/y/b.mlir", module(1));
        project.assert_links_once("k");
    }
}

#[test]
#[ignore = "needs Make and Ninja"]
fn a_name_with_brackets_stands_for_itself() {
    for (name, lookalike) in [("k[1].mlir", "k1.mlir"), ("d[a-z]/k.mlir", "db/k.mlir")] {
        for (program, has_lookalike) in [("make", true), ("make", false), ("ninja", false)] {
            let project =
                Project::new(program, &format!("link '{name}' -o out.spv --depfile out.d"));
            if has_lookalike {
                project.files.write(lookalike, module(9));
            }
            for number in 0..2 {
                project.files.write(name, module(number));
                project.assert_links_once(name);
            }
        }
    }
}
