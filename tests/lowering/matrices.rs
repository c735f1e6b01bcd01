//! The `gpu.subgroup_mma_*` ops become valid cooperative matrices. lavapipe cannot run those.

use test_support::Peer;

use super::{TO_BINARY, file, opt};

const SIGNATURE: &str = "(%m: memref<64x64xf16>, %bytes: memref<16x16xi8>, %sums: memref<16x16xi32>) \
                         workgroup(%w: memref<16x16xf32, 3>)";
const BODY: &str = r#"%c0 = arith.constant 0 : index
    %row = gpu.block_id x
    %tile = memref.subview %m[%row, 16] [16, 16] [1, 1] : memref<64x64xf16> to memref<16x16xf16, strided<[64, 1], offset: ?>>
    %a = gpu.subgroup_mma_load_matrix %tile[%c0, %c0] {leadDimension = 64 : index} : memref<16x16xf16, strided<[64, 1], offset: ?>> -> !gpu.mma_matrix<16x16xf16, "AOp">
    %b = gpu.subgroup_mma_load_matrix %m[%c0, %c0] {leadDimension = 64 : index, transpose} : memref<64x64xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
    %x = gpu.subgroup_mma_extract_thread_local %a[%id] : !gpu.mma_matrix<16x16xf16, "AOp"> -> f16
    %c = gpu.subgroup_mma_constant_matrix %x : !half
    %d = gpu.subgroup_mma_compute %a, %b, %c {b_transpose} : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !half
    %e = gpu.subgroup_mma_elementwise maxf %d, %c : (!half, !half) -> !half
    %f = gpu.subgroup_mma_elementwise mulf %e, %c : (!half, !half) -> !half
    %g = gpu.subgroup_mma_insert_thread_local %x, %f[%c0] : f16, !half -> !half
    %h = gpu.subgroup_mma_elementwise extf %g : (!half) -> !gpu.mma_matrix<16x16xf32, "COp">
    gpu.subgroup_mma_store_matrix %h, %w[%c0, %c0] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<16x16xf32, 3>
    gpu.barrier
    %y = memref.load %w[%c0, %id] : memref<16x16xf32, 3>
    %n = arith.fptosi %y : f32 to i32
    %old = memref.atomic_rmw addi %n, %sums[%c0, %c0] : (i32, memref<16x16xi32>) -> i32
    %i = gpu.subgroup_mma_load_matrix %bytes[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xi8> -> !gpu.mma_matrix<16x16xsi8, "AOp">
    %j = gpu.subgroup_mma_load_matrix %bytes[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xi8> -> !gpu.mma_matrix<16x16xsi8, "BOp">
    %k = gpu.subgroup_mma_load_matrix %sums[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xi32> -> !gpu.mma_matrix<16x16xi32, "COp">
    %l = gpu.subgroup_mma_compute %i, %j, %k : !gpu.mma_matrix<16x16xsi8, "AOp">, !gpu.mma_matrix<16x16xsi8, "BOp"> -> !gpu.mma_matrix<16x16xi32, "COp">"#;

#[test]
#[ignore = "needs mlir-opt and spirv-val"]
fn a_kernel_with_matrices_is_valid_in_the_vulkan_memory_model() {
    // A stride counts words where the target cannot store an `f16` as it is.
    for (storage, stride) in [("", 32), (", StorageBuffer16BitAccess, StorageBuffer8BitAccess", 64)]
    {
        let triple = format!(
            "v1.6, [Shader, CooperativeMatrixKHR, VulkanMemoryModel, Float16, Int8{storage}], \
             [SPV_KHR_cooperative_matrix]"
        );
        let text = "!half = !gpu.mma_matrix<16x16xf16, \"COp\">\n".to_owned()
            + &file(&triple, SIGNATURE, 32, BODY);
        Peer::validate("--target-env vulkan1.3", &opt(TO_BINARY, &text).success().stdout).success();
        let lowered = opt("--convert-gpu-to-spirv", &text).success().stdout;
        let lowered = Peer::MLIR_OPT.pipe("", lowered).success().text();
        let loaded = format!("%cst{stride}_i32, <ColumnMajor>, <NonPrivatePointer>");
        for expected in [&loaded, "MakeAvailable|MakeVisible", "<QueueFamily>", "ASigned|BSigned"] {
            assert!(lowered.contains(expected), "no {expected} in {lowered}");
        }
    }
}
