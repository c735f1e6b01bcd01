//! Linalg reductions, on lavapipe and PoCL, against what MLIR's loops give on the CPU.

use test_support::{Dispatch, Kernel, Launch, Peer};

use super::opt;

const TO_BINARY: &str =
    "--convert-linalg-to-spirv --spirv-lower-abi-attrs --spirv-update-vce --emit spv";
const SUBGROUPS: &str = "v1.3, [Shader, GroupNonUniformArithmetic], []";
const WIDE_AND_NARROW: &str = "v1.5, [Shader, GroupNonUniformArithmetic, Int8, Int16, Int64, \
    Float16, Float64, StorageBuffer8BitAccess, StorageBuffer16BitAccess], []";
const OF_INTEGERS: [&str; 9] =
    ["addi", "muli", "minsi", "minui", "maxsi", "maxui", "andi", "ori", "xori"];
const OF_FLOATS: [&str; 6] = ["addf", "mulf", "minimumf", "maximumf", "minnumf", "maxnumf"];

fn file(triple: &str, signature: &str, size: [u32; 3], body: &str) -> String {
    format!(
        "module attributes {{spirv.target_env = #spirv.target_env<#spirv.vce<{triple}>, #spirv.resource_limits<>>}} {{
         func.func @main{signature} attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = {size:?}>}} {{
         {body}
         return
         }}
         }}"
    )
}

/// The function `body` as one invocation runs it, with seeded inputs.
fn reference(signature: &str, body: &str) -> Kernel {
    Kernel::new(Kernel::function("main", signature, 1, body), [1; 3], 5)
}

#[track_caller]
fn run_on_lavapipe(text: &str, inputs: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let binary = opt(TO_BINARY, text).success().stdout;
    Peer::validate("--target-env vulkan1.2", &binary).success();
    Dispatch::new(&binary, "main").run(inputs)
}

/// The bits of a float of `width` that is a small integer or a half, or NaN.
fn float_bits(value: f32, width: usize) -> u64 {
    let bits = value.to_bits();
    match width {
        64 => f64::from(value).to_bits(),
        32 => bits.into(),
        _ if value.is_nan() => 0x7e00,
        _ => ((bits >> 16 & 0x8000) | (((bits & 0x7fff_ffff) >> 13) - (112 << 10))).into(),
    }
}

/// An element such that the result is exact in any order, and still depends on each of `length`.
fn element(op: &str, width: usize, length: usize, nans: f32, random: &mut fastrand::Rng) -> u64 {
    let (is_rare, sign) = (random.usize(..=length) < 3, if random.bool() { 1.0 } else { -1.0 });
    let rare_bit = u64::from(is_rare) << random.usize(..width);
    match op {
        "muli" => random.u64(..) | 1,
        "andi" => !rare_bit,
        "ori" => rare_bit,
        "addf" => float_bits(sign * f32::from(random.u8(1..8)), width),
        "mulf" => float_bits(sign * if is_rare { 2.0 } else { 1.0 }, width),
        _ if !op.ends_with('f') => random.u64(..),
        _ if random.f32() < nans => float_bits(f32::NAN, width),
        _ => float_bits(sign * f32::from(random.u16(1..2000)), width),
    }
}

/// Reduces a row of `length` elements of type `ty` with each op. `nans` is the share of NaNs.
fn reduces(triple: &str, ty: &str, length: usize, size: [u32; 3], nans: f32) {
    let ops: &[_] = if ty.starts_with('f') { &OF_FLOATS } else { &OF_INTEGERS };
    let (input, output) =
        (format!("memref<{}x{length}x{ty}>", ops.len()), format!("memref<{}x{ty}>", ops.len()));
    let reduction = |(row, op)| {
        format!(
            "linalg.generic {{iterator_types = [\"reduction\"], indexing_maps = [affine_map<(i) -> ({row}, i)>, affine_map<(i) -> ({row})>]}}
               ins(%in : {input}) outs(%out : {output}) {{
             ^bb0(%a: {ty}, %b: {ty}):
               %c = arith.{op} %a, %b : {ty}
               linalg.yield %c : {ty}
             }}\n"
        )
    };
    let body: String = ops.iter().enumerate().map(reduction).collect();
    let signature = format!("(%in: {input}, %out: {output})");
    let width: usize = ty[1..].parse().unwrap();
    let mut random = fastrand::Rng::with_seed(length as u64);
    let mut buffer = |count| {
        let elements = ops.iter().flat_map(|op| std::iter::repeat_n(op, count));
        let elements = elements.map(|op| element(op, width, length, nans, &mut random));
        let mut bytes: Vec<_> =
            elements.flat_map(|it| it.to_le_bytes().into_iter().take(width / 8)).collect();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect()
    };
    let kernel = Kernel { inputs: vec![buffer(length), buffer(1)], ..reference(&signature, &body) };
    let actual = run_on_lavapipe(&file(triple, &signature, size, &body), &kernel.inputs);
    // Only `f32`s are given NaNs, and one NaN is as good as another.
    let results = |buffers: &[Vec<u32>]| -> Vec<_> {
        buffers[1]
            .iter()
            .map(|&it| Some(it).filter(|&it| nans == 0.0 || !f32::from_bits(it).is_nan()))
            .collect()
    };
    let expected = kernel.run_on_cpu().unwrap();
    assert_eq!(results(&actual), results(&expected), "{length} of {ty} by {size:?} for {triple}");
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn any_length_is_reduced_by_any_workgroup() {
    for triple in [Kernel::ONLY_SHADER, SUBGROUPS] {
        // lavapipe's subgroups have 8 lanes.
        reduces(triple, "i32", 5, [32, 1, 1], 0.0);
        reduces(triple, "f32", 20, [20, 1, 1], 0.0);
        reduces(triple, "i32", 1001, [5, 3, 2], 0.0);
    }
    reduces(SUBGROUPS, "f32", 100, [8, 3, 1], 0.0);
    reduces(SUBGROUPS, "f32", 7, [1, 1, 1], 0.0);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn narrow_and_wide_elements_are_reduced() {
    reduces(SUBGROUPS, "i8", 50, [16, 1, 1], 0.0);
    for ty in ["i16", "i64", "f16", "f64"] {
        reduces(WIDE_AND_NARROW, ty, 50, [16, 1, 1], 0.0);
    }
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn each_minimum_and_maximum_treats_nans_as_it_says() {
    reduces(Kernel::ONLY_SHADER, "f32", 40, [32, 1, 1], 0.5);
    for nans in [0.05, 0.93, 1.0] {
        reduces(SUBGROUPS, "f32", 40, [32, 1, 1], nans);
    }
}

#[test]
#[ignore = "needs spirv-val and lavapipe"]
fn open_lengths_follow_from_the_buffers() {
    let body = "linalg.reduce { arith.addi } ins(%a : memref<?x3xi32>) outs(%columns : memref<3xi32>) dimensions = [0]
        linalg.reduce { arith.addi } ins(%a : memref<?x3xi32>) outs(%rows : memref<?xi32>) dimensions = [1]";
    let signature = "(%a: memref<?x3xi32>, %columns: memref<3xi32>, %rows: memref<?xi32>)";
    let inputs = [(0..63).collect(), vec![1; 3], vec![1; 21]];
    let buffers = run_on_lavapipe(&file(SUBGROUPS, signature, [16, 1, 1], body), &inputs);
    assert_eq!(buffers[1], [631, 652, 673]);
    assert_eq!(buffers[2], Vec::from_iter((0..21).map(|row| 9 * row + 4)));
}

/// lavapipe ends an invocation's loops after 65,535 rounds in all, which it would take to combine
/// the partial results of each of these elements.
#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn the_invocations_share_out_a_large_output() {
    let signature = "(%a: memref<40x3x1x30xi32>, %b: memref<40x1x30xi32>, %c: memref<40x1xi32>)";
    let body = "linalg.reduce { arith.addi } ins(%a : memref<40x3x1x30xi32>) outs(%b : memref<40x1x30xi32>) dimensions = [1]
        linalg.reduce { arith.xori } ins(%b : memref<40x1x30xi32>) outs(%c : memref<40x1xi32>) dimensions = [2]";
    let kernel = reference(signature, body);
    let actual = run_on_lavapipe(&file(SUBGROUPS, signature, [100, 1, 1], body), &kernel.inputs);
    assert_eq!(actual, kernel.run_on_cpu().unwrap());
}

/// Reductions that read each other's results, with a store before them and one in a loop.
const SIGNATURE: &str = "(%a: memref<3x37x2xi32>, %x: memref<37xi32>, %y: memref<3x2xi32>, \
    %z: memref<2xi32>, %w: memref<2xi32>, %total: memref<1xi32>)";
const PROGRAM: &str = r#"
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %two = arith.constant 2 : index
    %scale = memref.load %total[%zero] : memref<1xi32>
    %doubled = arith.addi %scale, %scale : i32
    memref.store %doubled, %total[%zero] : memref<1xi32>
    linalg.reduce { arith.addi } ins(%a : memref<3x37x2xi32>) outs(%y : memref<3x2xi32>) dimensions = [1]
    linalg.reduce ins(%y, %y : memref<3x2xi32>, memref<3x2xi32>) outs(%z, %w : memref<2xi32>, memref<2xi32>) dimensions = [0]
      (%p: i32, %q: i32, %most: i32, %bits: i32) {
        %0 = arith.maxsi %most, %p : i32
        %1 = arith.xori %q, %bits : i32
        linalg.yield %0, %1 : i32, i32
      }
    linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (36 - (i * 2 + k mod 3))>, affine_map<(i, k) -> (k, 0)>, affine_map<(i, k) -> (i)>
    ]} ins(%x, %y : memref<37xi32>, memref<3x2xi32>) outs(%z : memref<2xi32>) {
    ^bb0(%p: i32, %q: i32, %sum: i32):
      %0 = arith.muli %p, %q : i32
      %1 = arith.addi %0, %sum : i32
      linalg.yield %1 : i32
    }
    scf.for %round = %zero to %two step %one {
      %factor = memref.load %w[%round] : memref<2xi32>
      linalg.generic {iterator_types = ["reduction"], indexing_maps = [
        affine_map<(i) -> (2, i, 1)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> (0)>
      ]} ins(%a, %x, %factor : memref<3x37x2xi32>, memref<37xi32>, i32) outs(%total : memref<1xi32>) {
      ^bb0(%p: i32, %q: i32, %r: i32, %sum: i32):
        %i = linalg.index 0 : index
        %0 = arith.index_cast %i : index to i32
        %1 = arith.muli %p, %q : i32
        %2 = arith.xori %1, %0 : i32
        %3 = arith.muli %2, %r : i32
        %4 = arith.addi %sum, %3 : i32
        linalg.yield %4 : i32
      }
      %so_far = memref.load %total[%zero] : memref<1xi32>
      memref.store %so_far, %x[%round] : memref<37xi32>
    }"#;

#[test]
#[ignore = "needs mlir-opt, spirv-val, lavapipe and PoCL"]
fn a_function_computes_what_one_run_of_it_does() {
    let kernel = reference(SIGNATURE, PROGRAM);
    let expected = kernel.run_on_cpu().unwrap();
    for triple in [Kernel::ONLY_SHADER, SUBGROUPS] {
        let text = file(triple, SIGNATURE, [24, 1, 1], PROGRAM);
        assert_eq!(run_on_lavapipe(&text, &kernel.inputs), expected, "{triple}");
        Peer::MLIR_OPT
            .pipe(
                "--spirv-lower-abi-attrs",
                opt("--convert-linalg-to-spirv", &text).success().stdout,
            )
            .success();
    }
    let text = file("v1.0, [Kernel, Addresses, Int64], []", SIGNATURE, [24, 1, 1], PROGRAM);
    let binary = opt(&TO_BINARY.replacen(' ', "=use-64bit-index ", 1), &text).success().stdout;
    Peer::validate("--target-env opencl2.0", &binary).success();
    let launch = Launch { binary: &binary, entry_point: "main", workgroups: 1, workgroup_size: 24 };
    assert_eq!(launch.run(&[], &kernel.inputs), expected);
}

#[test]
#[ignore = "needs mlir-opt"]
fn mlir_reads_the_same_from_what_is_printed() {
    let tensors = r#"
      %sum = linalg.reduce { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%t : tensor<4x?xf32>) outs(%u : tensor<4xf32>) dimensions = [1] {note}
      %copy = linalg.generic {doc = "a copy", iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
        ins(%sum : tensor<4xf32>) outs(%u : tensor<4xf32>) attrs = {note} {
      ^bb0(%p: f32, %q: f32):
        linalg.yield %p : f32
      } -> tensor<4xf32>"#;
    let signature = SIGNATURE.replace(')', ", %t: tensor<4x?xf32>, %u: tensor<4xf32>)");
    let text = file(SUBGROUPS, &signature, [1; 3], &format!("{PROGRAM}{tensors}"));
    let read = |text: &str| Peer::MLIR_OPT.pipe("--mlir-print-op-generic", text).success().text();
    let generic = read(&text);
    for spelling in [&text, &generic] {
        assert_eq!(read(&opt("", spelling).success().text()), generic);
    }
}

#[test]
fn subgroups_reduce_where_the_target_has_them() {
    let lowered = |triple, ty| {
        let (input, output) = (format!("memref<9x{ty}>"), format!("memref<{ty}>"));
        let body = format!(
            "linalg.reduce {{ arith.addi }} ins(%a : {input}) outs(%b : {output}) dimensions = [0]"
        );
        let text = file(triple, &format!("(%a: {input}, %b: {output})"), [4, 1, 1], &body);
        opt("--convert-linalg-to-spirv", &text).success().text()
    };
    let has_subgroups = |triple, ty| lowered(triple, ty).contains("GroupNonUniformIAdd <Subgroup>");
    assert!(has_subgroups(SUBGROUPS, "i32") && has_subgroups(WIDE_AND_NARROW, "i64"));
    assert!(!has_subgroups(Kernel::ONLY_SHADER, "i32"));
    assert!(!has_subgroups("v1.3, [Shader, GroupNonUniformArithmetic, Int64], []", "i64"));
    let text = lowered(SUBGROUPS, "i32");
    assert!(text.contains("spirv.module Logical GLSL450") && !text.contains("func.func"), "{text}");
}

#[test]
fn what_is_no_such_reduction_is_refused_in_one_run_with_a_way_on() {
    let signature = "(%a: memref<4x4xi32>, %b: memref<4xi32>, %c: memref<i32>, %t: tensor<4xi32>, %u: tensor<i32>, %n: i32, %i: index)";
    let cases = [
        ("linalg.fill ins(%n : i32) outs(%b : memref<4xi32>)", "only a `linalg.generic`"),
        (
            "linalg.reduce { arith.addi } ins(%a : memref<4x4xi32>) outs(%c : memref<i32>) dimensions = [0, 1]",
            "it reduces 2",
        ),
        (
            "linalg.reduce { arith.subi } ins(%b : memref<4xi32>) outs(%c : memref<i32>) dimensions = [0]",
            "use each output once",
        ),
        (
            "linalg.reduce ins(%b : memref<4xi32>) outs(%c : memref<i32>) dimensions = [0] (%p: i32, %q: i32) \
             { %0 = arith.muli %p, %q : i32 %1 = arith.addi %0, %q : i32 linalg.yield %1 : i32 }",
            "use each output once",
        ),
        (
            "%r = linalg.reduce { arith.addi } ins(%t : tensor<4xi32>) outs(%u : tensor<i32>) dimensions = [0]",
            "memrefs or scalars",
        ),
        (
            "%old = memref.atomic_rmw addi %n, %b[%i] : (i32, memref<4xi32>) -> i32",
            "would repeat it",
        ),
    ];
    let text = file(SUBGROUPS, signature, [4, 1, 1], &cases.map(|it| it.0).join("\n"));
    let found = opt("--convert-linalg-to-spirv --format json -o out.mlir", &text).findings();
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for (finding, (_, reason)) in found.iter().zip(cases) {
        assert!(finding.message.contains(reason), "{finding:?}");
        assert!(finding.help.as_ref().is_some_and(|it| it.contains("mlir-opt --convert-linalg")));
    }
    let sum = "linalg.reduce { arith.addi } ins(%b : memref<4xi32>) outs(%c : memref<i32>) dimensions = [0]";
    let no_kernel =
        format!("func.func @f(%b: memref<4xi32>, %c: memref<i32>) {{\n{sum}\nreturn\n}}");
    let found = opt("--convert-linalg-to-spirv --format json -o out.mlir", &no_kernel).findings();
    assert!(found[0].message.contains("spirv.entry_point_abi"), "{found:?}");
}
