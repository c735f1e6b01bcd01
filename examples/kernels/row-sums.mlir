func.func @row_sums(%rows: memref<4x1000xf32>, %sums: memref<4xf32>) attributes {
  spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>
} {
  linalg.reduce {arith.addf} ins(%rows : memref<4x1000xf32>) outs(%sums : memref<4xf32>) dimensions = [1]
  return
}
