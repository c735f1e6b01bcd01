//! Vector ops that the seeded kernels of the conformance suite lack, against MLIR's CPU lowering.

use test_support::{Kernel, Peer};

use super::values::{WIDE, agrees, agrees_on_each_target};
use super::{TO_BINARY, file, opt, spvweld};

/// `body`, with a constant `%cN` of type `index` for each small N.
pub(super) fn with_indices(body: &str) -> String {
    (0..9).map(|it| format!("%c{it} = arith.constant {it} : index\n")).collect::<String>() + body
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn masks_and_offsets_pick_the_elements() {
    let body = with_indices(
        "%few = arith.remui %id, %c7 : index
        %first = vector.create_mask %few : vector<6xi1>
        %old = vector.load %in[%id, %c8] : memref<32x16xi8>, vector<6xi8>
        %zero = arith.constant dense<0> : vector<6xi8>
        %square = arith.muli %old, %old : vector<6xi8>
        %some = arith.cmpi slt, %square, %zero : vector<6xi8>
        %at = arith.constant dense<[3, -1, 0, 5, 2, -2]> : vector<6xi8>
        %a = vector.maskedload %in[%id, %c1], %first, %square : memref<32x16xi8>, vector<6xi1>, vector<6xi8> into vector<6xi8>
        %b = vector.gather %in[%id, %c2] [%at], %some, %a : memref<32x16xi8>, vector<6xi8>, vector<6xi1>, vector<6xi8> into vector<6xi8>
        %c = vector.expandload %in[%id, %c3], %some, %b : memref<32x16xi8>, vector<6xi1>, vector<6xi8> into vector<6xi8>
        vector.maskedstore %out[%id, %c0, %c1], %some, %a : memref<32x3x9xi8>, vector<6xi1>, vector<6xi8>
        vector.scatter %out[%id, %c1, %c2] [%at], %first, %b : memref<32x3x9xi8>, vector<6xi8>, vector<6xi1>, vector<6xi8>
        vector.compressstore %out[%id, %c2, %c0], %first, %c : memref<32x3x9xi8>, vector<6xi1>, vector<6xi8>",
    );
    agrees_on_each_target("(%in: memref<32x16xi8>, %out: memref<32x3x9xi8>)", &body);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn bitcasts_keep_the_order_of_memory() {
    let body = with_indices(
        "%bytes = vector.load %in[%id, %c0] : memref<32x16xi8>, vector<16xi8>
        %twice = arith.addi %bytes, %bytes : vector<16xi8>
        %long = vector.bitcast %twice : vector<16xi8> to vector<2xi64>
        %square = arith.muli %long, %long : vector<2xi64>
        %short = vector.bitcast %square : vector<2xi64> to vector<8xi16>
        %bits = vector.bitcast %short : vector<8xi16> to vector<128xi1>
        %half = vector.extract_strided_slice %bits {offsets = [3], sizes = [96], strides = [1]} : vector<128xi1> to vector<96xi1>
        %words = vector.bitcast %half : vector<96xi1> to vector<3xi32>
        vector.store %words, %out[%id, %c0] : memref<32x3xi32>, vector<3xi32>",
    );
    let targets = [WIDE, "v1.3, [Shader, Int8, Int16, Int64], []"];
    agrees(&targets, "(%in: memref<32x16xi8>, %out: memref<32x3xi32>)", &body, |a, b| a == b);
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn a_reduction_of_floats_goes_in_order() {
    let body = with_indices(
        "%v = vector.load %in[%id, %c0] : memref<32x8xf32>, vector<7xf32>
        %scales = arith.constant dense<[1.0e6, 0.3, 7.0e3, 1.0e-3, -1.0e6, 11.0, 0.7]> : vector<7xf32>
        %scaled = arith.mulf %v, %scales : vector<7xf32>
        %first = memref.load %in[%id, %c7] : memref<32x8xf32>
        %sum = vector.reduction <add>, %scaled, %first : vector<7xf32> into f32
        %product = vector.reduction <mul>, %scaled : vector<7xf32> into f32
        %both = vector.from_elements %sum, %product : vector<2xf32>
        vector.store %both, %out[%id, %c0] : memref<32x2xf32>, vector<2xf32>",
    );
    agrees(
        &[Kernel::ONLY_SHADER],
        "(%in: memref<32x8xf32>, %out: memref<32x2xf32>)",
        &body,
        |a, b| a == b,
    );
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn a_contraction_extends_narrow_factors_after_they_wrap() {
    let body = with_indices(
        r#"%pad = ub.poison : i8
        %a = vector.transfer_read %in[%id, %c0, %c0], %pad : memref<32x3x5xi8>, vector<3x5xi8>
        %b = vector.transfer_read %in[%id, %c1, %c0], %pad {in_bounds = [true, true], permutation_map = affine_map<(d0, d1, d2) -> (d2, 0)>} : memref<32x3x5xi8>, vector<5x2xi8>
        %square = arith.muli %a, %a : vector<3x5xi8>
        %old = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
        %new = vector.contract {
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (j, i)>],
          iterator_types = ["parallel", "parallel", "reduction"]
        } %square, %b, %old : vector<3x5xi8>, vector<5x2xi8> into vector<2x3xi32>
        vector.transfer_write %new, %out[%id, %c0, %c0] : vector<2x3xi32>, memref<32x2x3xi32>"#,
    );
    // MLIR's CPU lowering wants the factors extended first.
    let extend = "%lhs = arith.extsi %square : vector<3x5xi8> to vector<3x5xi32>
        %rhs = arith.extsi %b : vector<5x2xi8> to vector<5x2xi32>\n%new =";
    let factors = "%square, %b, %old : vector<3x5xi8>, vector<5x2xi8>";
    let extended = body
        .replace("%new =", extend)
        .replace(factors, "%lhs, %rhs, %old : vector<3x5xi32>, vector<5x2xi32>");
    let kernel = |triple, body: &str| {
        let signature = "(%in: memref<32x3x5xi8>, %out: memref<32x2x3xi32>)";
        Kernel::new(file(triple, signature, 32, body), [1, 1, 1], 1)
    };
    let expected = kernel(Kernel::ONLY_SHADER, &extended).run_on_cpu().unwrap();
    for triple in [Kernel::ONLY_SHADER, Kernel::TARGETS[3].1] {
        assert_eq!(kernel(triple, &body).run_lowered(spvweld()).unwrap(), expected, "for {triple}");
    }
}

#[test]
#[ignore = "needs MLIR, spirv-val and lavapipe"]
fn a_memref_holds_vectors_that_the_target_lacks() {
    let body = "%v = memref.load %in[%id] : memref<32xvector<8xi16>>
        %square = arith.muli %v, %v : vector<8xi16>
        %steps = vector.step : vector<8xindex>
        %short = arith.index_cast %steps : vector<8xindex> to vector<8xi16>
        %most = arith.maxui %square, %short : vector<8xi16>
        vector.store %most, %out[%id] : memref<32xvector<8xi16>>, vector<8xi16>";
    agrees_on_each_target("(%in: memref<32xvector<8xi16>>, %out: memref<32xvector<8xi16>>)", body);
}

/// MLIR's CPU lowering has neither a row that is picked at run time nor a call in a kernel.
#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_row_is_picked_at_run_time_and_passed_to_a_function() {
    let callee = "func.func @swap(%m: vector<3x2xi32>, %row: index) -> vector<3x2xi32> {
          %first = vector.extract %m[0] : vector<2xi32> from vector<3x2xi32>
          %other = vector.extract %m[%row] : vector<2xi32> from vector<3x2xi32>
          %half = vector.insert %first, %m[%row] : vector<2xi32> into vector<3x2xi32>
          %whole = vector.insert %other, %half[0] : vector<2xi32> into vector<3x2xi32>
          return %whole : vector<3x2xi32>
        }\n";
    let body = with_indices(
        "%m = vector.load %io[%id, %c0, %c0] : memref<3x3x2xi32>, vector<3x2xi32>
        %new = func.call @swap(%m, %id) : (vector<3x2xi32>, index) -> vector<3x2xi32>
        vector.store %new, %io[%id, %c0, %c0] : memref<3x3x2xi32>, vector<3x2xi32>",
    );
    let functions =
        callee.to_owned() + &Kernel::function("main", "(%io: memref<3x3x2xi32>)", 3, &body);
    let text = Kernel::file(Kernel::ONLY_SHADER, &functions);
    let kernel = Kernel { text, workgroups: [1, 1, 1], inputs: vec![[0, 1, 2, 3, 4, 5].repeat(3)] };
    let expected = [0, 1, 2, 3, 4, 5, 2, 3, 0, 1, 4, 5, 4, 5, 2, 3, 0, 1];
    assert_eq!(kernel.run_lowered(spvweld()).unwrap(), [expected]);
}

#[test]
#[ignore = "needs mlir-opt, spirv-val and lavapipe"]
fn a_masked_maximum_takes_in_only_the_lanes_that_are_on() {
    let body = "%on = vector.create_mask %id : vector<5xi1>
        %v = arith.constant dense<[-7.0, -9.0, -3.0, 4.0, 8.0]> : vector<5xf32>
        %most = vector.mask %on { vector.reduction <maximumf>, %v : vector<5xf32> into f32 } : vector<5xi1> -> f32
        memref.store %most, %out[%id] : memref<5xf32>";
    let kernel =
        Kernel::new(file(Kernel::ONLY_SHADER, "(%out: memref<5xf32>)", 5, body), [1, 1, 1], 1);
    let expected = [f32::NEG_INFINITY, -7.0, -7.0, -3.0, 4.0].map(f32::to_bits);
    assert_eq!(kernel.run_lowered(spvweld()).unwrap(), [expected]);
}

#[test]
#[ignore = "needs MLIR, spirv-val and PoCL"]
fn a_seeded_vector_kernel_is_right_in_opencl() {
    let kernel =
        Kernel::generate_with_vectors(3, "v1.0, [Kernel, Addresses, Int8, Int16, Int64], []");
    assert_eq!(kernel.run_on_pocl(spvweld(), &[]).unwrap(), kernel.run_on_cpu().unwrap());
}

#[test]
fn an_unrolled_vector_is_no_array_unless_it_is_handed_on() {
    let body = "%v = vector.load %m[%id, %id] : memref<8x8xf32>, vector<2x8xf32>
        %w = arith.mulf %v, %v fastmath<fast> : vector<2x8xf32>
        %x = arith.addf %w, %v : vector<2x8xf32>
        vector.store %x, %m[%id, %id] : memref<8x8xf32>, vector<2x8xf32>";
    let text =
        opt("--convert-gpu-to-spirv", &file(Kernel::ONLY_SHADER, "(%m: memref<8x8xf32>)", 1, body))
            .success()
            .text();
    assert!(!text.contains("x vector<4xf32>>"), "{text}");
    let counts = ["spirv.FMul", "spirv.FAdd", "no_contraction"].map(|it| text.matches(it).count());
    assert_eq!(counts, [4, 4, 4], "{text}");
}

#[test]
fn unrolling_is_bounded() {
    let body = r#"%a = ub.poison : vector<180x180xf32>
        %c = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} %a, %a, %a : vector<180x180xf32>, vector<180x180xf32> into vector<180x180xf32>"#;
    opt(TO_BINARY, &file(Kernel::ONLY_SHADER, "()", 1, body)).exits(1).says("adds more than");
    // Here the lanes are few enough, but each takes a hundred instructions.
    let body = "%a = ub.poison : vector<32767xf32>\n%b = math.erfc %a : vector<32767xf32>";
    opt(TO_BINARY, &file(Kernel::ONLY_SHADER, "()", 1, body)).exits(1).says("gives it more than");
}

#[test]
#[ignore = "needs mlir-opt"]
fn each_op_is_read_and_printed_as_mlir_has_it() {
    let text = include_str!("spellings.mlir");
    let canonical = |text: &[u8]| Peer::MLIR_OPT.pipe("", text).success().text();
    let generic = Peer::MLIR_OPT.pipe("--mlir-print-op-generic", text).success().text();
    for written in [text, &generic] {
        assert_eq!(canonical(&opt("", written).success().stdout), canonical(text.as_bytes()));
    }
}
