//! What cannot be lowered is an error at that op, with the reason.

use test_support::{Kernel, Peer};

use super::{file, opt};

/// The body starts on this line of a [`file`].
const FIRST_LINE: usize = 5;

/// Expects one error with `code` and `reason`, at the last line of `body`.
#[track_caller]
fn refuses(code: &str, reason: &str, body: &str) {
    let signature = "(%f: f32, %i: i32, %open: memref<4x?xf32>, %floats: memref<4xf32>, %rows: memref<?xf32>, \
        %bytes: memref<?xi8>, %byte: i8)";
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
        (
            "`CooperativeMatrixKHR`",
            "%0 = gpu.subgroup_mma_constant_matrix %f : !gpu.mma_matrix<8x8xf32, \"COp\">",
        ),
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
        ("`Uniform`", "%0 = memref.alloc() : memref<4xf32, 4>"),
        ("fixed size", "%0 = memref.alloca(%id) : memref<?xf32>"),
        ("use-64bit-index", "%0 = arith.constant 4294967296 : index"),
        ("`i12`", "%0 = arith.trunci %i : i32 to i12"),
        ("scalable", "%0 = arith.constant dense<1> : vector<[4]xi32>"),
        ("not the layout", "%0 = memref.subview %floats[1] [2] [1] : memref<4xf32> to memref<2xf32>"),
        ("32768 lanes", "%0 = vector.broadcast %f : f32 to vector<256x256xf32>"),
        ("sizes", "%0 = vector.transfer_read %bytes[%id], %byte : memref<?xi8>, vector<4xi8>"),
        ("allocate these bytes", "%0 = memref.view %bytes[%id][] : memref<?xi8> to memref<2xf32>"),
        (
            "allocate these bytes",
            "%0 = memref.alloca() : memref<8xi8>\nmemref.store %byte, %0[%id] : memref<8xi8>
             %1 = memref.view %0[%id][] : memref<8xi8> to memref<2xf32>",
        ),
        (
            "start within an array",
            "%0 = memref.subview %rows[%id] [2] [1] : memref<?xf32> to memref<2xf32, strided<[1], offset: ?>>
             %1 = builtin.unrealized_conversion_cast %0 : memref<2xf32, strided<[1], offset: ?>> to i32",
        ),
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

/// Ops without a rule, each of which uses the result of one before it where it can.
const WITHOUT_RULES: &str = r#"
    %a = affine.load %m[0, 0] : memref<4x4xf32>
    linalg.fill ins(%a : f32) outs(%m : memref<4x4xf32>)
    scf.forall (%j) in (4) { memref.store %a, %m[%j, %j] : memref<4x4xf32> }
    scf.parallel (%j) = (%id) to (%n) step (%n) { memref.store %a, %m[%j, %j] : memref<4x4xf32> }
    %c = complex.create %a, %a : complex<f32>
    %s = arith.constant 1.0 : f8E8M0FNU
    %e = arith.scaling_truncf %a, %s : f32, f8E8M0FNU to f16
    scf.execute_region { memref.store %a, %m[%id, %id] : memref<4x4xf32>
      scf.yield }"#;

fn findings_of_ops_without_rules() -> (String, Vec<test_support::Finding>) {
    let text = file(Kernel::ONLY_SHADER, "(%m: memref<4x4xf32>, %n: index)", 1, WITHOUT_RULES);
    let findings =
        opt("--convert-gpu-to-spirv --format json -o out.mlir", &text).exits(1).findings();
    (text, findings.into_iter().filter(|it| it.help.is_some()).collect())
}

#[test]
fn every_op_without_a_rule_is_named_in_one_run() {
    let findings = findings_of_ops_without_rules().1;
    let names: Vec<_> = findings.iter().filter_map(|it| it.message.split('`').nth(1)).collect();
    let expected = "affine.load linalg.fill scf.forall scf.parallel complex.create \
                    arith.scaling_truncf scf.execute_region";
    assert_eq!(names.join(" "), expected);
}

#[test]
#[ignore = "needs mlir-opt"]
fn the_pass_that_a_help_names_removes_the_op() {
    let (text, findings) = findings_of_ops_without_rules();
    for finding in findings {
        let [name, command] = [&finding.message, finding.help.as_ref().unwrap()]
            .map(|it| it.split('`').nth(1).unwrap());
        let flags = command.strip_prefix("mlir-opt ").expect("a command");
        assert!(!Peer::MLIR_OPT.pipe(flags, &text).success().text().contains(name), "{finding:?}");
    }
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
        (
            "outside",
            "%v = vector.step : vector<4xindex>\n%0 = vector.extract %v[4] : index from vector<4xindex>",
        ),
        (
            "cannot be broadcast",
            "%v = vector.step : vector<3xindex>\n%0 = vector.broadcast %v : vector<3xindex> to vector<4xindex>",
        ),
        ("does not hold", "%0 = vector.load %m[%id, %id] : memref<4x4xf32>, vector<4xi32>"),
        ("has 2 inputs", "%0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%id)"),
        (
            "sizes of the subview",
            "%0 = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<4x4xf32> to memref<2xf32>",
        ),
        (
            "does not collapse",
            "%0 = memref.collapse_shape %m [[0, 1]] : memref<4x4xf32> into memref<8xf32>",
        ),
        ("case 1 twice", "scf.index_switch %id case 1 {} case 1 {} default {}"),
        ("does not apply", "%0 = gpu.subgroup_reduce minnumf %i : (i32) -> i32"),
    ] {
        opt("", &file(Kernel::ONLY_SHADER, "(%i: i32, %m: memref<4x4xf32>)", 1, ops))
            .exits(1)
            .says(message);
    }
}
