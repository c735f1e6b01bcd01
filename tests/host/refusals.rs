//! What the passes refuse, and what they leave.

use test_support::{Finding, Launches};

use super::{LEAST, OPENCL, one_kernel, program};

const TO_SPIRV: &str = "--convert-gpu-to-spirv";

fn findings(flags: &str, text: &str) -> Vec<Finding> {
    let scratch = crate::scratch();
    scratch
        .write("a.mlir", text)
        .run(&format!("opt a.mlir -o b.mlir --format json {flags}"))
        .exits(1)
        .findings()
}

fn launch(threads: u32, arguments: &str) -> String {
    format!(
        "gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c{threads}, %c1, %c1) {arguments}"
    )
}

#[test]
fn the_cpu_refuses_each_op_at_which_invocations_wait() {
    let text = program(
        "v1.3, [Shader, GroupNonUniformArithmetic, GroupNonUniformShuffle], []",
        &format!(
            "gpu.module @kernels {{ func.func @callee() {{
              gpu.barrier
              return }}
            gpu.func @kernel(%x: i32) kernel SIZE(4, 1, 1) {{ func.call @callee() : () -> ()
              %0 = gpu.all_reduce add %x uniform {{}} : (i32) -> i32
              %1 = gpu.subgroup_reduce add %x : (i32) -> i32
              %width = arith.constant 8 : i32 %2, %valid = gpu.shuffle xor %x, %x, %width : i32
              gpu.return }} }}
            func.func @run() {{ %c1 = arith.constant 1 : index %c4 = arith.constant 4 : index %x = arith.constant 1 : i32
              {}
              return }}",
            launch(4, "args(%x : i32)")
        ),
    );
    let found = findings(&format!("{TO_SPIRV} {}", Launches::OnCpu.passes()), &text);
    let mut lines: Vec<_> = found.iter().map(|it| it.line.unwrap()).collect();
    lines.sort_unstable();
    assert_eq!(lines, [2, 5, 6, 7]);
    for it in found {
        assert_eq!((&*it.code, it.related[0].line), ("pass/unsupported", Some(10)));
        assert!(it.help.unwrap().contains("--convert-gpu-launch-to-vulkan-launch"));
    }
}

#[test]
fn a_launch_that_does_not_fit_its_kernel_is_refused() {
    let with_memref = |ty: &str| {
        let size = if ty.contains('?') { "%c4" } else { "" };
        let host =
            format!("%m = memref.alloc({size}) : {ty}\n{}", launch(1, &format!("args(%m : {ty})")));
        one_kernel(LEAST, &format!("(%m: {ty}) kernel SIZE(1, 1, 1) {{"), &host)
    };
    let plain = |host: &str| one_kernel(LEAST, "() kernel SIZE(2, 1, 1) {", host);
    let clustered = launch(2, "").replace("blocks", "clusters in (%c1, %c1, %c1) blocks");
    let inline = "gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1)
        threads(%g, %h, %i) in (%j = %c1, %k = %c1, %l = %c1) { gpu.terminator }";
    for (text, options, code, message) in [
        (plain(inline), "", "pass/unsupported", "`gpu.launch`"),
        (
            plain(&launch(4, "")),
            "",
            "pass/abi",
            "blocks of (4, 1, 1) threads, but `@kernels::@kernel` is compiled for (2, 1, 1)",
        ),
        (
            plain(&launch(2, "args(%c1 : index)")),
            "",
            "verify/type",
            "takes `()`, but the launch gives it `(index)`",
        ),
        (
            plain(&launch(2, "").replace("::@kernel", "::@other")),
            "",
            "verify/undefined",
            "`@kernels::@other`",
        ),
        (plain(&clustered), "", "pass/unsupported", "clusters"),
        (with_memref("memref<4xindex>"), "", "pass/abi", "argument 1 is a `memref<4xindex>`"),
        (with_memref("memref<4xi4>"), "", "pass/abi", "lay out differently"),
        (with_memref("memref<4xi1>"), "=bool-num-bits=32", "pass/abi", "lay out differently"),
        (with_memref("memref<?xi1>"), "=bool-num-bits=32", "pass/abi", "lay out differently"),
        (with_memref("memref<2xi1>"), "=bool-num-bits=16", "pass/abi", "lay out differently"),
    ] {
        for launches in Launches::BOTH {
            let found = findings(&format!("{TO_SPIRV}{options} {}", launches.passes()), &text);
            assert!(
                matches!(&found[..], [it] if it.code == code && it.message.contains(message)),
                "{found:?}"
            );
        }
    }
    for (ty, options) in [("memref<4xindex>", "=use-64bit-index"), ("memref<5xi1>", "")] {
        let flags = format!("opt {TO_SPIRV}{options} {}", Launches::OnCpu.passes());
        crate::scratch().spvweld(&flags).stdin(with_memref(ty)).run().success();
    }
}

#[test]
fn a_missing_pass_or_the_wrong_target_is_named() {
    let text = |triple| one_kernel(triple, "() kernel SIZE(1, 1, 1) {", &launch(1, ""));
    for (triple, earlier, help) in [
        (LEAST, "", "run `--convert-gpu-to-spirv"),
        (LEAST, TO_SPIRV, "run `--spirv-lower-abi-attrs`"),
        (LEAST, "--convert-gpu-to-spirv --spirv-lower-abi-attrs", "run `--spirv-update-vce`"),
        (OPENCL, "--convert-gpu-to-spirv --spirv-lower-abi-attrs", "`--lower-host-to-llvm`"),
    ] {
        let found =
            findings(&format!("{earlier} --convert-gpu-launch-to-vulkan-launch"), &text(triple));
        assert!(
            matches!(&found[..], [it] if it.help.as_ref().unwrap().contains(help)),
            "{found:?}"
        );
    }
}

#[test]
fn only_a_launched_kernel_that_needs_them_is_told_layouts() {
    let text = |body: &str, is_launched: bool| {
        let launch =
            if is_launched { launch(1, "args(%m : memref<?x2xi32>)") } else { String::new() };
        let kernel =
            format!("(%m: memref<?x2xi32>) kernel SIZE(1, 1, 1) {{ %i = gpu.block_id x {body}");
        one_kernel(LEAST, &kernel, &format!("%m = memref.alloc(%c2) : memref<?x2xi32>\n{launch}"))
    };
    let size = |axis| {
        format!("%axis = arith.constant {axis} : index %n = memref.dim %m, %axis : memref<?x2xi32>")
    };
    let bindings = |text| {
        let flags = format!("opt {TO_SPIRV} --spirv-lower-abi-attrs");
        crate::scratch()
            .spvweld(&flags)
            .stdin(text)
            .run()
            .success()
            .text()
            .matches(" bind(")
            .count()
    };
    assert_eq!(bindings(text("%x = memref.load %m[%i, %i] : memref<?x2xi32>", true)), 1);
    assert_eq!(bindings(text(&size(1), true)), 1);
    assert_eq!(bindings(text(&size(0), true)), 2);
    assert_eq!(bindings(text(&size(0), false)), 1);
}

/// The binary that the launch of a kernel with two memrefs embeds, as assembly.
fn embedded(arguments: &str) -> String {
    let host = format!(
        "%a = memref.alloc() : memref<i32> %b = memref.alloc() : memref<i32>\n{}",
        launch(1, arguments)
    );
    let text =
        one_kernel(LEAST, "(%a: memref<i32>, %b: memref<i32>) kernel SIZE(1, 1, 1) {", &host);
    let scratch = crate::scratch();
    let flags = format!("opt {TO_SPIRV} {}", Launches::OnLavapipe.passes());
    let lowered = scratch.spvweld(&flags).stdin(text).run().success().text();
    assert!(
        !lowered.contains("gpu.module")
            && !lowered.contains("spirv.module")
            && !lowered.contains("gpu.launch")
    );
    let words = lowered.split_once("dense<[").unwrap().1.split_once(']').unwrap().0.split(", ");
    let bytes = Vec::from_iter(words.flat_map(|it| it.parse::<u32>().unwrap().to_le_bytes()));
    scratch.write("a.spv", bytes).run("convert a.spv -o - --emit spvasm").success().text()
}

#[test]
fn buffers_are_aliased_unless_each_launch_has_them_apart() {
    assert_eq!(embedded("args(%a : memref<i32>, %a : memref<i32>)").matches(" Aliased").count(), 2);
    assert_eq!(embedded("args(%a : memref<i32>, %b : memref<i32>)").matches(" Aliased").count(), 0);
}
