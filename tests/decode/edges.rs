//! Terminators that name one block twice, with different arguments.

use test_support::{Dispatch, Peer};

use super::{converted, round_trip};

/// `edges.mlir` for arguments of type `ty`. `make` gives one from `%word`, which is at `%at`.
fn shader(ty: &str, make: &str, read: &str) -> String {
    let mut places = String::new();
    for n in 0..8 {
        places += &format!("%i{n} = spirv.Constant {n} : i32\n");
        places += &format!(
            "%at{n} = spirv.AccessChain %words[%zero, %i{n}] : !Words, i32, i32 -> !Word\n"
        );
    }
    let mut text = include_str!("edges.mlir").replace("TYPE", ty).replace("READ", read);
    for (n, name) in (1..).zip(["%a", "%b", "%c"]) {
        places += &format!("%word{n} = spirv.Load \"StorageBuffer\" %at{n} : i32\n");
        let made = make
            .replace("%word", &format!("%word{n}"))
            .replace("%at", &format!("%words[%zero, %i{n}]"));
        places += &format!("{name} = {made}\n");
    }
    text = text.replace("PLACES", &places);
    text
}

#[test]
#[ignore = "needs SPIRV-Tools, mlir-opt and lavapipe"]
fn each_edge_brings_its_own_arguments_of_any_type_in_the_first_version() {
    let construct = "spirv.CompositeConstruct %word, %zero : (i32, i32) -> !T";
    let extract = "spirv.CompositeExtract %q[0 : i32] : !T";
    for (ty, make, read) in [
        ("i32", "spirv.Not %word : i32", "spirv.Not %q : i32"),
        ("vector<2xi32>", construct, extract),
        ("!spirv.array<2 x i32>", construct, extract),
        ("!spirv.struct<(i32, i32)>", construct, extract),
        (
            "!Word",
            "spirv.AccessChain %at : !Words, i32, i32 -> !Word",
            "spirv.Load \"StorageBuffer\" %q : i32",
        ),
    ] {
        let text = shader(ty, make, read);
        Peer::MLIR_OPT.pipe("-o /dev/null", &text).success();
        let binary = converted(&text).read("a.spv");
        round_trip(&binary, "--target-env vulkan1.0");
        for (n, switched) in (0..).zip([10, 20, 100, 31, 900, 20, 0, 1, 10]) {
            let looped = [10, 20, 30][n.min(2) as usize];
            let (of_header, last) = (if n == 0 { 30 } else { 10 }, if n == 1 { 10 } else { 20 });
            let words = Dispatch::new(&binary, "main").run(&[vec![n, 10, 20, 30, 0, 0, 0, 0]]);
            assert_eq!(words[0][4..], [switched, looped, of_header, last], "{ty} at {n}");
        }
    }
}

#[test]
#[ignore = "needs SPIRV-Tools and mlir-opt"]
fn a_kernel_with_such_edges_is_valid_and_stays_plain() {
    let text = "spirv.module Physical64 OpenCL requires #spirv.vce<v1.6, [Kernel, Addresses, Linkage, Int64], []> {
      spirv.func @f(%n: i64, %c: i1, %a: i32, %b: i32) -> i32 \"None\" {
        spirv.Switch %n : i64, [default: ^x(%a : i32), 4294967296: ^x(%b : i32), 2: ^y(%a : i32)]
      ^x(%p: i32):
        spirv.BranchConditional %c, ^y(%p : i32), ^y(%b : i32)
      ^y(%q: i32):
        spirv.BranchConditional %c, ^x(%q : i32), ^z
      ^z:
        spirv.ReturnValue %q : i32
      }
    }";
    assert!(round_trip(&converted(text).read("a.spv"), "--target-env spv1.6").is_plain);
}
