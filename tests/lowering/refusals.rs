//! What cannot be lowered is an error at that op, with the reason.

use test_support::Kernel;

use super::{file, opt};

/// The body starts on this line of a [`file`].
const FIRST_LINE: usize = 5;

/// Expects one error with `code` and `reason`, at the last line of `body`.
#[track_caller]
fn refuses(code: &str, reason: &str, body: &str) {
    let signature = "(%f: f32, %i: i32, %open: memref<4x?xf32>, %floats: memref<4xf32>)";
    let text = file(Kernel::ONLY_SHADER, signature, 8, body);
    let findings =
        opt("--convert-gpu-to-spirv --format json -o out.mlir", &text).exits(1).findings();
    let [finding] = &findings[..] else { panic!("not one error: {findings:?}") };
    assert!(finding.code == code && finding.message.contains(reason), "{finding:?}");
    assert_eq!(finding.line.map(|line| line as usize), Some(FIRST_LINE + body.lines().count() - 1));
}

#[test]
fn what_the_target_lacks_is_named() {
    for (needed, op) in [
        ("`Int64`", "%0 = arith.extsi %i : i32 to i64"),
        ("`Float64`", "%0 = arith.extf %f : f32 to f64"),
        ("`Vector16`", "%0 = arith.constant dense<1> : vector<8xi32>"),
        ("`GroupNonUniformArithmetic`", "%0 = gpu.subgroup_reduce add %f : (f32) -> f32"),
        ("`GroupNonUniformShuffle`", "%0:2 = gpu.shuffle xor %f, %i, %i : f32"),
        ("`GroupNonUniform`", "%0 = gpu.subgroup_id : index"),
        (
            "`AtomicFloat32AddEXT`",
            "%0 = memref.atomic_rmw addf %f, %floats[%id] : (f32, memref<4xf32>) -> f32",
        ),
        ("`Kernel`", "gpu.printf \"hello\""),
    ] {
        refuses("pass/target-lacks", needed, op);
    }
}

#[test]
fn what_has_no_form_is_explained() {
    for (reason, op) in [
        ("strides", "%0 = memref.load %open[%id, %id] : memref<4x?xf32>"),
        ("sizes", "%one = arith.constant 1 : index\n%0 = memref.dim %open, %one : memref<4x?xf32>"),
        ("`StorageBuffer`", "%0 = memref.alloc() : memref<4xf32>"),
        ("fixed size", "%0 = memref.alloca(%id) : memref<?xf32>"),
        ("use-64bit-index", "%0 = arith.constant 4294967296 : index"),
        ("`i12`", "%0 = arith.trunci %i : i32 to i12"),
        ("lanes", "%0 = arith.constant dense<1> : vector<5xi32>"),
        ("`tensor.empty`", "%0 = tensor.empty() : tensor<4xf32>"),
    ] {
        refuses("pass/unsupported", reason, op);
    }
}

#[test]
fn the_users_of_a_refused_op_add_no_errors() {
    let body = "%0 = arith.extsi %i : i32 to i64\n%1 = arith.muli %0, %0 : i64\n%2 = arith.trunci %1 : i64 to i32";
    let text = file(Kernel::ONLY_SHADER, "(%i: i32)", 1, body);
    assert_eq!(
        opt("--convert-gpu-to-spirv --format json -o out.mlir", &text).exits(1).findings().len(),
        1
    );
}

#[test]
fn a_flag_for_one_dialect_warns_of_what_it_leaves() {
    let outcome =
        opt("--convert-func-to-spirv", "func.func @f(%a: memref<4xf32>) { return }").success();
    assert!(outcome.says("pass/not-lowered").says("--map-memref").text().contains("func.func"));
    opt("--convert-func-to-spirv", "func.func @f(%a: i64) { return }").exits(1).says("`Int64`");
    let narrow = "func.func @f(%a: i8) {\n %b = arith.addi %a, %a : i8\n return\n}";
    opt("--convert-arith-to-spirv=emulate-lt-32-bit-scalar-types=false", narrow)
        .exits(1)
        .says("turned off");
}

#[test]
fn mistakes_in_kernel_ops_are_found_without_a_pass() {
    for (message, ops) in [
        ("must be a float", "%0 = arith.addf %i, %i : i32"),
        ("widens", "%0 = arith.extsi %i : i32 to i8"),
        ("no predicate `less`", "%0 = arith.cmpi less, %i, %i : i32"),
        ("is 2, not 1", "%0 = memref.load %m[%id] : memref<4x4xf32>"),
        (
            "needs an `else`",
            "%t = arith.constant true\n%0 = scf.if %t -> i32 { scf.yield %i : i32 }",
        ),
        ("leave the region", "%0 = scf.for %j = %id to %id step %id iter_args(%a = %i) -> i32 {}"),
        ("does not apply", "%0 = gpu.subgroup_reduce minnumf %i : (i32) -> i32"),
    ] {
        opt("", &file(Kernel::ONLY_SHADER, "(%i: i32, %m: memref<4x4xf32>)", 1, ops))
            .exits(1)
            .says(message);
    }
}
