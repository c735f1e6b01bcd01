//! Shaders from glslang, in mixed versions and with each kind of debug information.

use test_support::{Dispatch, Peer, project_root};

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
