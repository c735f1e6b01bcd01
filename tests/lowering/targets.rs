//! What the passes take from the target, and that `check` finds nothing in what they declare.

use test_support::{Kernel, Peer};

use super::{TO_BINARY, file, opt};

fn without_target(signature: &str, body: &str) -> String {
    let kernel = Kernel::function("main", signature, 64, body);
    format!("module attributes {{gpu.container_module}} {{ gpu.module @m {{ {kernel} }} }}")
}

const SQUARES: [&str; 2] = [
    "(%a: memref<64xindex>)",
    "%square = arith.muli %id, %id : index\nmemref.store %square, %a[%id] : memref<64xindex>",
];

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn without_any_target_a_kernel_is_for_the_first_vulkan() {
    let binary = opt(TO_BINARY, &without_target(SQUARES[0], SQUARES[1])).success().stdout;
    Peer::validate("--target-env vulkan1.0", &binary).success();
    let squares: Vec<u32> = (0..64).map(|it| it * it).collect();
    assert_eq!(test_support::Dispatch::new(&binary, "main").run(&[vec![0; 64]]), [squares]);
}

#[test]
fn a_shuffle_asks_for_its_lane_unless_the_subgroup_size_is_exact() {
    let profile = r#"{
      "capabilities": { "device": { "properties": { "VkPhysicalDeviceVulkan11Properties": {
        "subgroupSize": 64,
        "subgroupSupportedOperations": ["VK_SUBGROUP_FEATURE_BASIC_BIT", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"]
      } } } },
      "profiles": { "wave64": { "api-version": "1.2.0", "capabilities": ["device"] } } }"#;
    let scratch = crate::scratch();
    scratch.write("wave64.json", profile);
    let shuffle = |width| {
        format!(
            "%width = arith.constant {width} : i32\n%y, %valid = gpu.shuffle xor %x, %x, %width : i32"
        )
    };
    let lower = |target: &str, text: String| {
        scratch.spvweld(&format!("opt - --convert-gpu-to-spirv {target}")).stdin(text).run()
    };
    let asks =
        |target, text| lower(target, text).success().text().contains("SubgroupLocalInvocationId");
    for target in ["--target wave64.json", "--target vulkan1.2"] {
        assert!([32, 64].iter().all(|&it| asks(target, without_target("(%x: i32)", &shuffle(it)))));
    }
    lower("--target wave64.json", without_target("(%x: i32)", &shuffle(128)))
        .exits(1)
        .says("above 64");

    let of_eight = file("v1.3, [Shader, GroupNonUniformShuffle], []", "(%x: i32)", 64, &shuffle(8));
    assert!(!asks("", of_eight.clone()) && asks("--target wave64.json", of_eight.clone()));
    assert!(asks("", of_eight.replace("1, 1]>", "1, 1], subgroup_size = 16>")));
}

#[test]
fn check_finds_nothing_in_what_the_passes_declare() {
    let body =
        "%x = memref.load %bytes[%id] : memref<64xi8>\n%y = arith.addi %x, %x overflow<nsw> : i8
        %z = gpu.all_reduce mul %y {} : (i8) -> i8\nmemref.store %z, %bytes[%id] : memref<64xi8>
        %square = arith.mulf %f, %f : f32\n%half = arith.truncf %square upward : f32 to f16
        memref.store %half, %halves[%id] : memref<64xf16>";
    let text =
        without_target("(%bytes: memref<64xi8>, %halves: memref<64xf16>, %f: f32, %b: i1)", body)
            .replace("1, 1]>", "1, 1], subgroup_size = 8, target_width = 32>");
    let names =
        "vulkan1.0 vulkan1.1 vulkan1.2 vulkan1.4 opencl1.2 opencl2.2 opengl4.5 spv1.0 spv1.6";
    for target in
        names.split_whitespace().map(|name| format!("--target {name}")).chain([String::new()])
    {
        let binary = opt(&format!("{TO_BINARY} {target}"), &text).success();
        assert_eq!(binary.stderr, "", "for `{target}`");
        let check = crate::scratch()
            .spvweld(&format!("check - --format json {target}"))
            .stdin(binary.stdout)
            .run();
        assert_eq!(check.success().findings(), [], "for `{target}`");
    }
}

#[test]
fn a_promise_not_to_wrap_is_kept_only_where_the_api_knows_it() {
    let text = r#"spirv.module Logical GLSL450 {
      spirv.func @main() "None" {
        %x = spirv.Undef : i32
        %y = spirv.IAdd %x, %x {no_signed_wrap} : i32
        spirv.Return
      }
      spirv.EntryPoint "GLCompute" @main
      spirv.ExecutionMode @main "LocalSize", 1, 1, 1
    }"#;
    for (target, is_kept) in [("vulkan1.1", false), ("vulkan1.2", true), ("spv1.0", true)] {
        let updated = opt(&format!("--spirv-update-vce --target {target}"), text).success().text();
        assert_eq!(updated.contains("no_signed_wrap"), is_kept, "{updated}");
        let check = crate::scratch()
            .spvweld(&format!("check - --format json --target {target}"))
            .stdin(updated)
            .run();
        assert_eq!(check.success().findings(), [], "for {target}");
    }
}
