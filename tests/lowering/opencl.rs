//! What lowered OpenCL kernels compute on PoCL.

use test_support::Scalar::{Byte, Short};
use test_support::{Kernel, Peer};

use super::floats::FORMATS;
use super::{TO_BINARY, file, narrow, opt, spvweld};

/// Without instructions for groups, and with only words.
const LEAST: &str = "v1.0, [Kernel, Addresses, Int64], []";
const FULL: &str = "v1.0, [Kernel, Addresses, Groups, Int8, Int16, Int64, Float64], []";

/// Runs one workgroup of `size` invocations.
#[track_caller]
fn run(
    triple: &str,
    signature: &str,
    size: usize,
    body: &str,
    inputs: &[Vec<u32>],
) -> Vec<Vec<u32>> {
    let text = file(triple, signature, size as u32, body);
    let kernel = Kernel { text, workgroups: [1, 1, 1], inputs: inputs.to_vec() };
    kernel.run_on_pocl(spvweld(), &[]).unwrap()
}

#[test]
#[ignore = "needs MLIR, spirv-val and PoCL"]
fn seeded_kernels_compute_what_mlir_does_on_the_cpu() {
    for (seed, triple) in [(1, LEAST), (2, FULL)] {
        let kernel = Kernel::generate(seed, triple);
        let expected = kernel.run_on_cpu().unwrap();
        assert_ne!(expected, kernel.inputs);
        assert_eq!(kernel.run_on_pocl(spvweld(), &[]).unwrap(), expected, "for {triple}");
    }
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn a_reduction_takes_in_the_workgroup_with_or_without_an_instruction() {
    type Combine = fn(i32, i32) -> i32;
    let reductions: [(&str, Combine); 4] = [
        ("add", i32::wrapping_add),
        ("mul", i32::wrapping_mul),
        ("minsi", i32::min),
        ("xor", |a, b| a ^ b),
    ];
    let values = [3, -5, 7, 11, -13, 17];
    let mut body = "%x = memref.load %in[%id] : memref<6xi32>\n".to_owned();
    for (index, (name, _)) in reductions.iter().enumerate() {
        body += &format!(
            "%{name} = gpu.all_reduce {name} %x {{}} : (i32) -> i32\n%k{index} = arith.constant {index} : index
             memref.store %{name}, %out[%id, %k{index}] : memref<6x4xi32>\n"
        );
    }
    let row = reductions.map(|(_, combine)| values.into_iter().reduce(combine).unwrap() as u32);
    for triple in [LEAST, FULL] {
        let arguments = [values.map(|it| it as u32).to_vec(), vec![0; 24]];
        let results =
            run(triple, "(%in: memref<6xi32>, %out: memref<6x4xi32>)", 6, &body, &arguments);
        assert_eq!(results[1], row.repeat(6), "for {triple}");
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn no_subgroup_instruction_is_used_for_a_workgroup() {
    let body = "%y = gpu.all_reduce and %x {} : (i32) -> i32\n%z = gpu.all_reduce add %y {} : (i32) -> i32";
    let triple = "v1.3, [Kernel, Addresses, Groups, GroupNonUniformArithmetic], []";
    let binary = opt(TO_BINARY, &file(triple, "(%x: i32)", 8, body)).success().stdout;
    Peer::validate("--target-env spv1.3", &binary).success();
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn scalar_arguments_have_the_size_that_the_host_gives_them() {
    let signature = "(%no: i1, %yes: i1, %byte: i8, %brain: bf16, %out: memref<1xi32>)";
    let body = "%a = arith.extsi %byte : i8 to i32\n%b = arith.fptosi %brain : bf16 to i32
        %c = arith.select %no, %b, %a : i32\n%d = arith.select %yes, %b, %a : i32
        %e = arith.subi %d, %c : i32\nmemref.store %e, %out[%id] : memref<1xi32>";
    let kernel = Kernel {
        text: file(FULL, signature, 1, body),
        workgroups: [1, 1, 1],
        inputs: vec![vec![0]],
    };
    let scalars = [Byte(0), Byte(1), Byte(0xfe), Short(0x40a0)];
    assert_eq!(kernel.run_on_pocl(spvweld(), &scalars).unwrap(), [[5 + 2]]);
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn a_sum_of_long_integers_carries() {
    let body = "%x = memref.load %a[%id] : memref<2xi64>
        %sum, %carry = arith.addui_extended %x, %x : i64, i1\n%wide = arith.extui %carry : i1 to i64
        %both = arith.ori %sum, %wide : i64\nmemref.store %both, %a[%id] : memref<2xi64>";
    assert_eq!(
        run(LEAST, "(%a: memref<2xi64>)", 2, body, &[vec![3, 1, 3, 1 << 31]]),
        [[6, 2, 7, 0]]
    );
}

#[test]
fn what_no_host_can_hand_to_a_kernel_is_refused() {
    for signature in ["(%a: memref<4xf32, 6>)", "(%a: tensor<4xf32>)"] {
        opt("--convert-gpu-to-spirv", &file(FULL, signature, 1, ""))
            .exits(1)
            .says("pass/unsupported");
    }
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn narrow_integers_wrap() {
    let (signature, body, expected) = narrow::kernel();
    for triple in [LEAST, FULL] {
        let arguments = [vec![narrow::INPUT], vec![7; expected.len()]];
        assert_eq!(run(triple, &signature, 8, &body, &arguments)[1], expected, "for {triple}");
    }
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn a_product_is_rounded_before_it_is_added() {
    let body = "%c1 = arith.constant 1 : index\n%x = memref.load %a[%id] : memref<2xf32>
        %y = memref.load %a[%c1] : memref<2xf32>\n%square = arith.mulf %x, %x : f32
        %rest = arith.subf %square, %y : f32\nmemref.store %rest, %a[%id] : memref<2xf32>";
    let x = 1.0 + 1.0 / 8192.0f32;
    assert_ne!(x.mul_add(x, -(x * x)), 0.0);
    let input = [x, x * x].map(f32::to_bits).to_vec();
    assert_eq!(run(LEAST, "(%a: memref<2xf32>)", 1, body, &[input])[0][0], 0);
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn a_kernel_rounds_in_each_mode() {
    for format in &FORMATS[..2] {
        let ((signature, body), [input, expected]) = (format.kernel("f64"), format.buffers());
        let arguments = [input, vec![0; expected.len()]];
        let results = run(FULL, &signature, format.cases().len(), &body, &arguments);
        assert_eq!(results[1], expected, "to {}", format.name);
    }
}

#[test]
#[ignore = "needs spirv-val and PoCL"]
fn a_module_is_loaded_whose_other_capabilities_imply_kernel() {
    let body = "%v = vector.load %a[%id] : memref<8xi32>, vector<8xi32>
        %w = arith.muli %v, %v : vector<8xi32>\nvector.store %w, %a[%id] : memref<8xi32>, vector<8xi32>";
    let triple = "v1.0, [Kernel, Addresses, Int64, Vector16], []";
    let squares = run(triple, "(%a: memref<8xi32>)", 1, body, &[(0..8).collect()]);
    assert_eq!(squares, [[0, 1, 4, 9, 16, 25, 36, 49]]);
}
