//! The commands and recipes that the docs show are run as they stand there.

use std::path::Path;

use test_support::{Invocation, Scratch, Workload, files_below, project_root};

use crate::{SPVWELD, scratch};

/// The contents of each fenced block of `language` in a page.
fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(project_root().join(page)).unwrap().replace("\r\n", "\n");
    let opening = format!("```{language}\n");
    let rests = text.split(&opening).skip(1);
    rests.map(|rest| rest.split_once("```").expect("the block is closed").0.to_owned()).collect()
}

fn with_examples(folder: &str) -> Scratch {
    let scratch = scratch();
    scratch.copy_folder(&project_root().join("examples"), folder);
    scratch
}

#[test]
#[cfg(unix)]
fn every_command_in_the_docs_works() {
    let mut pages = files_below(&project_root().join("docs"), ".md");
    pages.push(project_root().join("README.md"));
    let mut count = 0;
    for page in pages {
        let scratch = with_examples("examples");
        for line in blocks(&page, "sh").concat().replace("\\\n", " ").lines() {
            let mut programs = ["spvweld ", "cargo run --release -- "].into_iter();
            let Some(rest) = programs.find_map(|it| line.strip_prefix(it)) else { continue };
            let script = format!("spvweld() {{ \"$0\" \"$@\"; }}; spvweld {rest}");
            let shell = Invocation::new("sh").args(["-c", &script, SPVWELD]);
            let outcome = shell.in_folder(scratch.root()).run();
            let expected = i32::from(line.ends_with("# exits 1"));
            assert_eq!(
                outcome.code,
                Some(expected),
                "{}: {line}\n{}",
                page.display(),
                outcome.stderr
            );
            count += 1;
        }
    }
    assert!(count >= 8, "only {count} commands were found");
}

#[test]
fn the_manifest_in_the_docs_builds() {
    let scratch = with_examples(".");
    scratch.write("spvweld.toml", &blocks("docs/manifest.md", "toml")[0]).run("build").success();
    assert!(scratch.read("out/scan.spv").len() < scratch.read("out/kernels.spv").len());
    assert!(scratch.read_text("out/scan.json").contains("combine"));
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_passes_actionlint() {
    Invocation::new("actionlint").arg("-").stdin(&blocks("docs/ci.md", "yaml")[0]).run().success();
}

#[test]
#[ignore = "needs CMake and Ninja"]
fn the_cmake_recipe_links_once_for_each_change() {
    let scratch = scratch();
    for name in ["reduce.mlir", "scan.mlir"] {
        let example = scratch.read(project_root().join("examples").join(name));
        scratch.write(format!("my projé/kernels/{name}"), example);
    }
    scratch.write("my projé/CMakeLists.txt", &blocks("docs/ci.md", "cmake")[0]);
    let folder = scratch.path("my projé");
    let run = |program, line| Invocation::new(program).words(line).in_folder(&folder);
    run("cmake", "-G Ninja -B build").arg(format!("-DSPVWELD={SPVWELD}")).run().success();
    let links = || run("ninja", "-C build").run().success().text().contains("kernels.spv");
    let assert_links_once = || {
        assert!(links());
        assert!(run("ninja", "-C build").run().success().text().contains("no work to do"));
        scratch.spvweld("link -o direct.spv").arg("my projé/kernels").run().success();
        assert_eq!(scratch.read("my projé/build/kernels.spv"), scratch.read("direct.spv"));
    };
    assert_links_once();
    let scan = "my projé/kernels/scan.mlir";
    scratch.write(scan, scratch.read_text(scan).replace("IAdd", "IMul"));
    assert_links_once();
    std::fs::remove_file(scratch.path(scan)).unwrap();
    assert_links_once();
}

#[test]
#[ignore = "needs CMake, Make and Ninja"]
fn the_cmake_recipe_takes_relative_paths_out_of_source() {
    let recipe = blocks("docs/ci.md", "cmake").remove(0);
    let (function, _) = recipe.split_once("file(GLOB").unwrap();
    let calls = "configure_file(b.in made.mlir COPYONLY)\n\
        spvweld_link(both INPUTS a.mlir made.mlir more OPTIONS --target gpu.json)\n";
    let profile =
        r#"{"capabilities": {}, "profiles": {"P": {"api-version": "1.2.0", "capabilities": []}}}"#;
    let module = |number| Workload::small(1).text(number);
    for generator in ["Ninja", "Unix Makefiles"] {
        let scratch = scratch();
        scratch.write("src/CMakeLists.txt", format!("{function}{calls}"));
        scratch.write("src/a.mlir", module(0)).write("src/b.in", module(1));
        scratch.write("src/more/c.mlir", module(2)).write("src/gpu.json", profile);
        let cmake = |line| Invocation::new("cmake").words(line).in_folder(scratch.root());
        cmake("-S src -B out -G")
            .arg(generator)
            .arg(format!("-DSPVWELD={SPVWELD}"))
            .run()
            .success();
        let links = || cmake("--build out").run().success().text().contains("both.spv");
        let assert_links_once = || {
            assert!(links() && !links(), "{generator}");
            let direct =
                scratch.run("link src/a.mlir src/b.in src/more --target src/gpu.json -o -");
            assert_eq!(scratch.read("out/both.spv"), direct.success().stdout);
        };
        assert_links_once();
        scratch.write("src/more/deep/d.mlir", module(3));
        assert_links_once();
        std::fs::remove_file(scratch.path("src/more/deep/d.mlir")).unwrap();
        // CMake's Makefiles never forget a name that a depfile had, and go on linking without it.
        if generator == "Ninja" { assert_links_once() } else { assert!(links()) }
    }
}
