//! Shaders from glslang, in mixed versions and with each kind of debug information.

use test_support::{Dispatch, Peer, project_root};

use super::assembly::assemble;

#[test]
#[ignore = "needs glslang, spirv-val and lavapipe"]
fn compiled_kernels_keep_their_sizes_and_debug_information() {
    let scratch = crate::scratch();
    scratch.copy_folder(&project_root().join("tests/link/shaders"), "");
    let rounds = [("", [0, 0, 3]), ("-g", [6, 0, 4]), ("-gVS", [3, 5, 0]), ("-gV", [0, 6, 3])];
    for (debug, minor_versions) in rounds {
        for (name, minor) in ["list", "sized", "fixed"].into_iter().zip(minor_versions) {
            let arguments =
                format!("-V --target-env spirv1.{minor} {debug} {name}.comp -o {name}.spv");
            scratch.run_peer(Peer::GLSLANG, &arguments).success();
        }
        for options in ["", "--strip-unused"] {
            let command = format!(
                "link list.spv sized.spv fixed.spv list.spv --entry-names qualify {options} -o -"
            );
            let binary = scratch.run(&command).success().stdout;
            Peer::validate("--target-env vulkan1.3", &binary).success();
            let listing = Peer::SPIRV_DIS.pipe("-", &binary).success().text();
            for file in ["list", "sized", "fixed"] {
                assert_eq!(
                    listing.contains(&format!("OpString \"{file}.comp\"")),
                    !debug.is_empty()
                );
            }
            // lavapipe lacks the extension that the debug information of a recursive type needs.
            let binary = scratch.run(&command.replace("list.spv", "")).success().stdout;
            Peer::validate("--target-env vulkan1.3", &binary).success();
            let run = |name| {
                Dispatch { specializations: &[[0, 2]], ..Dispatch::new(&binary, name) }
                    .run(&[vec![0; 4]])
            };
            assert_eq!(run("sized_main"), [[4, 4, 0, 0]], "{debug} {options}");
            assert_eq!(run("fixed_main"), [[6, 6, 6, 0]], "{debug} {options}");
        }
    }
}

#[test]
#[ignore = "needs glslang, spirv-val and lavapipe"]
fn kernels_of_one_specializable_size_share_the_builtin() {
    let scratch = crate::scratch();
    scratch.copy_folder(&project_root().join("tests/link/shaders"), "");
    for name in ["one", "two"] {
        scratch.run_peer(Peer::GLSLANG, &format!("-V -gVS {name}.comp -o {name}.spv")).success();
    }
    let command = "link one.spv two.spv --entry-names qualify --strip-unused -o -";
    let binary = scratch.run(&format!("{command} --target vulkan1.1")).success().stdout;
    Peer::validate("--target-env vulkan1.1", &binary).success();
    let listing = Peer::SPIRV_DIS.pipe("-", &binary).success().text();
    for (name, value) in [("one_main", 12), ("two_main", 22)] {
        // The linkage name in the debug information has followed the entry point.
        assert!(listing.contains(&format!("OpString \"{name}\"")));
        let dispatch = Dispatch { specializations: &[[0, 2]], ..Dispatch::new(&binary, name) };
        assert_eq!(dispatch.run(&[vec![0; 4]]), [[value, value, 0, 0]]);
    }
}

#[test]
#[ignore = "needs spirv-opt and lavapipe"]
fn a_library_sees_what_its_caller_stores_also_after_optimization() {
    let scratch = crate::scratch();
    scratch.write("main.spv", assemble(include_str!("shaders/stores-between-calls.spvasm")));
    scratch.write("lib.spv", assemble(include_str!("shaders/peeks.spvasm")));
    let linked = scratch.run("link main.spv lib.spv -o -").success().stdout;
    let optimized = Peer::SPIRV_OPT.pipe("-O - -o -", &linked).success().stdout;
    for binary in [linked, optimized] {
        assert_eq!(Dispatch::new(&binary, "main").run(&[vec![7, 0, 0, 0]]), [[42, 7, 42, 0]]);
    }
}
