//! Lowering kernels: what is refused and why, what each flag leaves, and what the result computes.

mod floats;
mod groups;
mod linalg;
mod matrices;
mod narrow;
mod opencl;
mod pipelines;
mod refusals;
mod targets;
mod uniformity;
mod values;
mod vectors;
mod views;

use test_support::{Invocation, Kernel, Outcome, Peer};

const TO_BINARY: &str =
    "--convert-gpu-to-spirv --spirv-lower-abi-attrs --spirv-update-vce --emit spv";

fn spvweld() -> Invocation {
    Invocation::new(crate::SPVWELD)
}

fn opt(flags: &str, text: &str) -> Outcome {
    crate::scratch().spvweld("opt -").words(flags).stdin(text).run()
}

/// A file with one kernel, for workgroups of `size`.
fn file(triple: &str, signature: &str, size: u32, body: &str) -> String {
    Kernel::file(triple, &Kernel::function("main", signature, size, body))
}

#[test]
fn the_flags_for_one_dialect_chain_and_leave_no_casts() {
    let text = "func.func @sum(%bytes: memref<4x8xi8>, %row: index) -> i8 {
      %zero = arith.constant 0 : index
      %first = memref.load %bytes[%row, %zero] : memref<4x8xi8>
      %size = math.absi %first : i8
      %small = arith.cmpi ult, %size, %first : i8
      cf.cond_br %small, ^done(%size : i8), ^done(%first : i8)
    ^done(%result: i8):
      return %result : i8
    }";
    let dialects =
        ["memref", "math", "arith", "cf", "func"].map(|it| format!("--convert-{it}-to-spirv"));
    let reversed: Vec<_> = dialects.iter().rev().cloned().collect();
    for flags in [dialects.join(" "), reversed.join(" ")] {
        let lowered =
            opt(&format!("--map-memref-spirv-storage-class {flags}"), text).success().text();
        let is_spirv = |line: &&str| line.contains("spirv.") || line.ends_with([':', '}']);
        assert_eq!(lowered.lines().find(|line| !is_spirv(line)), None, "{lowered}");
        assert!(!lowered.contains("unrealized") && !lowered.contains("i8"), "{lowered}");
    }
}

#[test]
fn an_op_that_stays_is_joined_by_casts() {
    let text = "func.func @f(%a: index) -> index {\n %b = arith.addi %a, %a : index\n return %b : index\n}";
    let lowered = opt("--convert-arith-to-spirv", text).success().text();
    assert!(
        lowered.contains("%a : index to i32") && lowered.contains("%b : i32 to index"),
        "{lowered}"
    );
}

#[test]
fn storage_classes_reach_the_text_of_opaque_ops() {
    let text = "!shared = memref<2xf32, 3>
    func.func @f(%a: memref<4xf32>, %b: !shared) {
      %0 = memref.subview %a[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
      other.copy %0, %b : memref<2xf32, strided<[1]>> to !shared
      return
    }";
    let mapped = opt("--map-memref-spirv-storage-class=client-api=opencl", text).success().text();
    let copy = "memref<2xf32, strided<[1]>, #spirv.storage_class<CrossWorkgroup>> to \
                memref<2xf32, #spirv.storage_class<Workgroup>>";
    assert!(mapped.contains(copy), "{mapped}");
}

#[test]
fn the_target_of_the_command_line_decides_too() {
    let kernel = Kernel::function("main", "(%a: memref<8xi8>)", 1, "");
    let text = format!("gpu.module @kernels {{ {kernel} }}");
    let lowered = |flags| opt(&format!("--convert-gpu-to-spirv {flags}"), &text).success().text();
    assert!(lowered("").contains("array<2 x i32, stride=4>"));
    assert!(lowered("--target vulkan1.2").contains("array<8 x i8, stride=1>"));
    opt(&format!("{TO_BINARY} --target vulkan1.2"), &text).success();
}

#[test]
fn eight_bit_floats_are_carried_as_their_bits() {
    let text = "func.func @f() {
      %0 = arith.constant dense<[1.0, -0.3, 448.0, 0.001953125]> : vector<4xf8E4M3FN>
      return
    }";
    let lowered = opt("--convert-arith-to-spirv", text).success().text();
    assert!(lowered.contains("dense<[56, -86, 126, 1]> : vector<4xi32>"), "{lowered}");
}

#[test]
#[ignore = "needs mlir-opt and spirv-val"]
fn opencl_kernels_are_valid() {
    let signature =
        "(%a: memref<?xf32>, %b: memref<4x8xi8>, %n: index) workgroup(%w: memref<8xi16, 3>)";
    let body = r#"
      %size = gpu.block_dim x
      %row = memref.reinterpret_cast %a to offset: [%n], sizes: [8], strides: [1]
        : memref<?xf32> to memref<8xf32, strided<[1], offset: ?>>
      %x = memref.load %row[%id] : memref<8xf32, strided<[1], offset: ?>>
      %y = math.erf %x : f32
      %sum = gpu.all_reduce add %y uniform {} : (f32) -> f32
      %half = arith.fptosi %sum : f32 to i16
      memref.store %half, %w[%id] : memref<8xi16, 3>
      gpu.barrier
      %small = arith.cmpi ult, %id, %size : index
      cf.cond_br %small, ^write, ^done
    ^write:
      %zeros = math.ctlz %half : i16
      %byte = arith.trunci %zeros : i16 to i8
      memref.store %byte, %b[%n, %id] : memref<4x8xi8>
      gpu.printf "%d\n", %byte : i8
      cf.br ^done
    ^done:"#;
    let text = file("v1.0, [Kernel, Addresses, Groups, Int8, Int64], []", signature, 8, body);
    for option in ["", "=use-64bit-index"] {
        let flags = TO_BINARY.replacen(' ', &format!("{option} "), 1);
        Peer::validate("--target-env opencl2.0", &opt(&flags, &text).success().stdout).success();
        let lowered = opt(&flags.replace(" --emit spv", ""), &text).success().stdout;
        Peer::MLIR_OPT.pipe("", lowered).success();
    }
}

/// The file is long enough to be parsed and printed on several threads.
#[test]
fn a_large_file_gives_the_same_on_any_number_of_threads() {
    let kernel = |seed| Kernel::generate_vector_function(seed, test_support::Repertoire::OfMlir);
    let text =
        Kernel::file("v1.3, [Shader, Int8, Int16], []", &String::from_iter((0..12).map(kernel)));
    assert!(text.len() > 256 << 10);
    let lower = |text: &str, threads| {
        spvweld().words(&format!("opt --convert-gpu-to-spirv -j {threads}")).stdin(text).run()
    };
    assert_eq!(lower(&text, 4).success().stdout, lower(&text, 1).success().stdout);
    let broken = text.replace("%v20 =", "%other =");
    assert_eq!(lower(&broken, 4).exits(1).stderr, lower(&broken, 1).exits(1).stderr);
}
