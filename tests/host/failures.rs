//! What only shows when a program runs ends it with status 1, and a message that names the cause.

use test_support::Launches;

use super::{LEAST, one_kernel, runner};

/// A program that launches an idle kernel with `sizes`, among which `%n` is `number` at run time.
fn launch(size: &str, number: i64, sizes: &str) -> String {
    let host = format!(
        "%number = arith.constant {number} : index\n%n = arith.addi %number, %c0 : index
        gpu.launch_func @kernels::@kernel {sizes} args(%n : index)"
    );
    one_kernel(LEAST, &format!("(%n: index) kernel SIZE({size}) {{"), &host)
}

const ONCE: &str = "blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)";

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn sizes_that_a_kernel_cannot_have_end_the_program() {
    for (text, message) in [
        (
            launch("2, 1, 1", 3, "blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1)"),
            "its blocks have (3, 1, 1) threads, but it is compiled for (2, 1, 1)",
        ),
        (
            launch("1, 1, 1", -1, "blocks in (%c1, %n, %c1) threads in (%c1, %c1, %c1)"),
            "a size of the grid (1, -1, 1) is negative",
        ),
        (
            launch("1, 1, 1", 1 << 32, ONCE),
            "argument 1 is 4294967296, but the kernel's `index` has 32 bits",
        ),
    ] {
        for launches in Launches::BOTH {
            let message = format!("cannot launch `@kernels::@kernel`: {message}");
            runner(launches, &text).run().exits(1).says(&message);
        }
    }
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn the_runtime_names_what_is_missing() {
    let on_lavapipe = |text: &str| runner(Launches::OnLavapipe, text);
    let plain = on_lavapipe(&launch("1, 1, 1", 0, ONCE));
    plain.run().success();
    let no_drivers = crate::scratch();
    let list = no_drivers.path("none.json");
    let without_drivers =
        plain.clone().env("VK_ICD_FILENAMES", &list).env("VK_DRIVER_FILES", &list);
    without_drivers
        .run()
        .exits(1)
        .says("cannot launch `kernel`: there is no Vulkan device: vkCreateInstance failed");
    plain
        .env("SPVWELD_VULKAN_DEVICE", "abacus")
        .run()
        .exits(1)
        .says("its name does not contain `abacus`");

    let wide = launch("1, 1, 1", 1 << 31, "blocks in (%c1, %n, %c1) threads in (%c1, %c1, %c1)");
    on_lavapipe(&wide)
        .run()
        .exits(1)
        .says("workgroups in y is 2147483648, but the maxComputeWorkGroupCount of `llvmpipe");
    let crowded = launch("1024, 4, 1", 1024, "blocks in (%c1, %c1, %c1) threads in (%n, %c4, %c1)");
    on_lavapipe(&crowded).run().exits(1).says("is 4096, but the maxComputeWorkGroupInvocations");

    let kernel = "(%sum: memref<f64>, %x: f64) kernel SIZE(1, 1, 1) {
        %old = memref.atomic_rmw addf %x, %sum[] : (f64, memref<f64>) -> f64";
    let host = format!(
        "%sum = memref.alloc() : memref<f64>\n%x = arith.constant 1.0 : f64
        gpu.launch_func @kernels::@kernel {ONCE} args(%sum : memref<f64>, %x : f64)"
    );
    let triple = "v1.3, [Shader, Float64, AtomicFloat64AddEXT], [SPV_EXT_shader_atomic_float_add]";
    let outcome = on_lavapipe(&one_kernel(triple, kernel, &host)).run().exits(1);
    outcome.says(
        "it lacks VkPhysicalDeviceShaderAtomicFloatFeaturesEXT::shaderBufferFloat64AtomicAdd, for ",
    );
}

#[test]
#[ignore = "needs MLIR and lavapipe"]
fn a_write_to_views_that_no_descriptors_can_share_is_no_silent_error() {
    let kernel = "(%a: memref<2xi32>, %b: memref<2xi32>) kernel SIZE(1, 1, 1) {
        %i = gpu.block_id x\n%one = arith.constant 1 : i32\nmemref.store %one, %b[%i] : memref<2xi32>";
    let host = format!(
        "%bytes = memref.alloc() : memref<12xi8>\n%zero = arith.constant 0 : i8
        gpu.memset %bytes, %zero : memref<12xi8>, i8
        %a = memref.view %bytes[%c0][] : memref<12xi8> to memref<2xi32>
        %b = memref.view %bytes[%c4][] : memref<12xi8> to memref<2xi32>
        gpu.launch_func @kernels::@kernel {ONCE} args(%a : memref<2xi32>, %b : memref<2xi32>)"
    );
    let outcome = runner(Launches::OnLavapipe, &one_kernel(LEAST, kernel, &host)).run().exits(1);
    outcome.says("bindings 0 and 1 share, but they start 4 bytes apart");
}
