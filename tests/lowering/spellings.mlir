#m0 = affine_map<(i, j, k) -> (i, k)>
#m1 = affine_map<(i, j, k) -> (k, j)>
#m2 = affine_map<(i, j, k) -> (i, j)>
func.func @vectors(%f: f32, %i: index, %v: vector<4xf32>, %w: vector<4x4xf32>, %m: memref<8x8xf32>, %k: vector<4xi1>, %kk: vector<4x4xi1>, %iv: vector<4xi32>, %t: tensor<8xf32>, %n: i32, %d: memref<?x?xf32>) {
  %0 = vector.broadcast %f : f32 to vector<4x4xf32>
  %1 = vector.extract %w[%i, 2] : f32 from vector<4x4xf32>
  %2 = vector.insert %v, %w[1] : vector<4xf32> into vector<4x4xf32>
  %3 = vector.extract_strided_slice %w {offsets = [1], sizes = [2], strides = [1]} : vector<4x4xf32> to vector<2x4xf32>
  %4 = vector.insert_strided_slice %3, %w {offsets = [1, 0], strides = [1, 1]} : vector<2x4xf32> into vector<4x4xf32>
  %5 = vector.shuffle %v, %v [0, -1, 7] : vector<4xf32>, vector<4xf32>
  %6 = vector.interleave %v, %v : vector<4xf32> -> vector<8xf32>
  %7, %8 = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  %9 = vector.shape_cast %w : vector<4x4xf32> to vector<16xf32>
  %10 = vector.bitcast %v : vector<4xf32> to vector<8xi16>
  %11 = vector.transpose %3, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %12 = vector.from_elements %f, %f : vector<2xf32>
  %13:4 = vector.to_elements %v : vector<4xf32>
  %14 = vector.step : vector<4xindex>
  %15 = vector.fma %v, %v, %v : vector<4xf32>
  %16 = vector.reduction <add>, %v, %f fastmath<fast> : vector<4xf32> into f32
  %17 = vector.multi_reduction <maxnumf>, %w, %v [1] : vector<4x4xf32> to vector<4xf32>
  %18 = vector.contract {indexing_maps = [#m0, #m1, #m2], iterator_types = ["parallel", "parallel", "reduction"]} %w, %w, %w : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
  %19 = vector.outerproduct %v, %v, %w {kind = #vector.kind<maxnumf>} : vector<4xf32>, vector<4xf32>
  %20 = vector.outerproduct %v, %f : vector<4xf32>, f32
  %21 = vector.create_mask %i, %i : vector<4x4xi1>
  %22 = vector.constant_mask [2, 3] : vector<4x4xi1>
  %23 = vector.load %m[%i, %i] {nontemporal = true} : memref<8x8xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] {alignment = 16} : memref<8x8xf32>, vector<4xf32>
  %24 = vector.maskedload %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %25 = vector.gather %m[%i, %i] [%iv], %k, %v : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i, %i] [%iv], %k, %v : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %26 = vector.transfer_read %m[%i, %i], %f, %k : memref<8x8xf32>, vector<4xf32>
  %27 = vector.transfer_read %m[%i, %i], %f {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (0, d0)>} : memref<8x8xf32>, vector<2x4xf32>
  vector.transfer_write %w, %m[%i, %i], %kk {in_bounds = [true, true]} : vector<4x4xf32>, memref<8x8xf32>
  %28 = vector.transfer_write %v, %t[%i] : vector<4xf32>, tensor<8xf32>
  %29 = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %30 = vector.mask %k, %v { %x = vector.transfer_read %m[%i, %i], %f : memref<8x8xf32>, vector<4xf32>
    vector.yield %x : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %31 = ub.poison : vector<4xf32>
  %32 = ub.poison <#ub.poison> : i32
  %33 = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4 + s0 mod 3)>(%i)[%i]
  %34 = affine.min affine_map<(d0) -> (d0, 4)>(%i)
  %35 = memref.subview %m[%i, 0] [1, 4] [1, 2] : memref<8x8xf32> to memref<4xf32, strided<[2], offset: ?>>
  %36 = memref.collapse_shape %m [[0, 1]] : memref<8x8xf32> into memref<64xf32>
  %37 = memref.expand_shape %d [[0, 1], [2]] output_shape [%i, 2, %i] : memref<?x?xf32> into memref<?x2x?xf32>
  %38 = memref.assume_alignment %m, 16 : memref<8x8xf32>
  memref.copy %m, %38 : memref<8x8xf32> to memref<8x8xf32>
  %39 = scf.index_switch %i {a.b} -> f32
  case 1 { scf.yield %f : f32 }
  default { scf.yield %1 : f32 }
  scf.index_switch %i
  case -3 { scf.yield }
  default { }
  %40 = math.fpowi %f, %n fastmath<fast> : f32, i32
  %41 = math.ipowi %n, %n : i32
  %42, %43 = math.sincos %f : f32
  %44 = math.erfc %f : f32
  %45 = math.isnormal %f : f32
  %46 = index.cmp ult(%i, %i)
  %47 = index.constant 4
  %48 = index.bool.constant true
  %49 = index.sizeof
  %50 = index.casts %i : index to i8
  %51 = index.add %i, %i
  %52 = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 8 : index, transpose} : memref<8x8xf32> -> !gpu.mma_matrix<8x8xf32, "COp">
  %53 = gpu.subgroup_mma_elementwise negatef %52 : (!gpu.mma_matrix<8x8xf32, "COp">) -> !gpu.mma_matrix<8x8xf32, "COp">
  %b, %o, %s:2, %r:2 = memref.extract_strided_metadata %m : memref<8x8xf32> -> memref<f32>, index, index, index, index, index
  %54 = memref.transpose %m (i, j) -> (j, i) : memref<8x8xf32> to memref<8x8xf32, strided<[1, 8]>>
  %bytes = memref.alloca() : memref<64xi8>
  %typed = memref.view %bytes[%i][%i] {note} : memref<64xi8> to memref<2x?xf32>
  %55 = vector.type_cast %m : memref<8x8xf32> to memref<vector<8x8xf32>>
  %56:2 = affine.delinearize_index %i into (4, %i) : index, index
  %57 = affine.linearize_index disjoint [%i, %i] by (4, 8) : index
  %58:2 = vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 0 : i64} : vector<4x4xf32>, vector<4xf32>
  return
}
func.func @regions_that_look_like_dictionaries(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) { gpu.terminator }
  affine.for %i = 0 to 4 {
  } {some.yield}
  scf.forall (%i) in (4) {}
  scf.parallel (%i) = (%n) to (%n) step (%n) { scf.reduce }
  return
}
func.func @corners(%m: !gpu.mma_matrix<16x16xf16, "COp">, %i: index, %f: f16, %v: vector<4xf32>, %k: vector<4xi1>, %mm: memref<8xf32>) {
  %0 = gpu.subgroup_mma_insert_thread_local %f, %m[%i] : f16, !gpu.mma_matrix<16x16xf16, "COp"> -> !gpu.mma_matrix<16x16xf16, "COp">
  %1 = vector.expandload %mm[%i], %k, %v : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %mm[%i], %k, %v : memref<8xf32>, vector<4xi1>, vector<4xf32>
  %2 = vector.mask %k, %v { vector.yield %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %k { } : vector<4xi1>
  %3 = vector.constant_mask [1] : vector<i1>
  %4 = vector.create_mask %i : vector<i1>
  %z = vector.broadcast %f : f16 to vector<f16>
  %5 = vector.shuffle %z, %z [0, 1] : vector<f16>, vector<f16>
  %6 = vector.interleave %z, %z : vector<f16> -> vector<2xf16>
  %7 = vector.extract %z[] : f16 from vector<f16>
  %8 = vector.reduction <add>, %z : vector<f16> into f16
  %10 = vector.transpose %z, [] : vector<f16> to vector<f16>
  %11 = vector.multi_reduction <add>, %v, %v [] : vector<4xf32> to vector<4xf32>
  ub.unreachable
}
