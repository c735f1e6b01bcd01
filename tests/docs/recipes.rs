//! The manifest and the recipes for build systems that the docs show are run as they stand there.

use test_support::{Invocation, Workload, project_root};

use super::page::Page;
use super::with_examples;
use crate::{SPVWELD, scratch};

#[test]
fn the_manifest_in_the_docs_builds() {
    let scratch = with_examples(".");
    scratch
        .write("spvweld.toml", Page::read("docs/manifest.md").first_block("toml"))
        .run("build")
        .success();
    assert!(scratch.read("out/scan.spv").len() < scratch.read("out/kernels.spv").len());
    assert!(scratch.read_text("out/scan.json").contains("combine"));
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_passes_actionlint() {
    Invocation::new("actionlint")
        .arg("-")
        .stdin(Page::read("docs/ci.md").first_block("yaml"))
        .run()
        .success();
}

#[test]
#[ignore = "needs CMake and Ninja"]
fn the_cmake_recipe_links_once_for_each_change() {
    let scratch = scratch();
    for name in ["reduce.mlir", "scan.mlir"] {
        let example = scratch.read(project_root().join("examples").join(name));
        scratch.write(format!("my projé/kernels/{name}"), example);
    }
    scratch.write("my projé/CMakeLists.txt", Page::read("docs/ci.md").first_block("cmake"));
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
    let recipe = Page::read("docs/ci.md").first_block("cmake");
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
