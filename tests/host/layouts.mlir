// Kernels that need the offsets, sizes and strides which the types of their memrefs leave open.
gpu.module @kernels {
  gpu.func @transpose(%from: memref<?x?xi32>, %bias: i32, %to: memref<?x?xi32>) kernel SIZE(4, 4, 1) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %x = gpu.global_id x
    %y = gpu.global_id y
    %rows = memref.dim %from, %c0 : memref<?x?xi32>
    %columns = memref.dim %from, %c1 : memref<?x?xi32>
    %in_rows = arith.cmpi ult, %y, %rows : index
    %in_columns = arith.cmpi ult, %x, %columns : index
    %inside = arith.andi %in_rows, %in_columns : i1
    scf.if %inside {
      %0 = memref.load %from[%y, %x] : memref<?x?xi32>
      %1 = arith.addi %0, %bias : i32
      memref.store %1, %to[%x, %y] : memref<?x?xi32>
    }
    gpu.return
  }
  gpu.func @copy(
      %from: memref<?xi32, strided<[?], offset: ?>> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 2)>},
      %to: memref<3xi32, strided<[2], offset: ?>> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>})
      workgroup(%unused : memref<4xi32, 3>) kernel SIZE(1, 1, 1) {
    %i = gpu.block_id x
    %0 = memref.load %from[%i] : memref<?xi32, strided<[?], offset: ?>>
    memref.store %0, %to[%i] : memref<3xi32, strided<[2], offset: ?>>
    gpu.return
  }
  // The last lane is past the end, and so is neither read nor written.
  gpu.func @tail(%row: memref<?xi32>, %tiles: memref<2xvector<2x5xi32>>) kernel SIZE(1, 1, 1) {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %padding = arith.constant 100 : i32
    %0 = vector.transfer_read %row[%c3], %padding : memref<?xi32>, vector<4xi32>
    %sum = vector.reduction <add>, %0 : vector<4xi32> into i32
    %tile = memref.load %tiles[%c1] : memref<2xvector<2x5xi32>>
    %corner = vector.extract %tile[1, 4] : i32 from vector<2x5xi32>
    %both = arith.addi %sum, %corner : i32
    %1 = vector.broadcast %both : i32 to vector<4xi32>
    vector.transfer_write %1, %row[%c3] : vector<4xi32>, memref<?xi32>
    gpu.return
  }
  gpu.func @length(%row: memref<?xi32>) kernel SIZE(1, 1, 1) {
    %c0 = arith.constant 0 : index
    %size = memref.dim %row, %c0 : memref<?xi32>
    %0 = arith.index_cast %size : index to i32
    memref.store %0, %row[%c0] : memref<?xi32>
    gpu.return
  }
}

func.func @run() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %back = arith.constant -2 : index
  %ten = arith.constant 10 : i32
  %a = memref.alloc(%c6) : memref<?xi32>
  %b = memref.alloc(%c6) : memref<?xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    %value = arith.index_cast %i : index to i32
    memref.store %value, %a[%i] : memref<?xi32>
  }
  %wide = memref.reinterpret_cast %a to offset: [0], sizes: [%c2, %c3], strides: [%c3, 1] : memref<?xi32> to memref<?x?xi32>
  %tall = memref.reinterpret_cast %b to offset: [0], sizes: [%c3, %c2], strides: [%c2, 1] : memref<?xi32> to memref<?x?xi32>
  gpu.launch_func @kernels::@transpose blocks in (%c1, %c1, %c1) threads in (%c4, %c4, %c1)
      args(%wide : memref<?x?xi32>, %ten : i32, %tall : memref<?x?xi32>)
  call @show(%b) : (memref<?xi32>) -> ()
  // prints 10 13 11 14 12 15

  // The even places of one buffer, backwards, go to its odd places.
  %even = memref.reinterpret_cast %a to offset: [%c4], sizes: [%c3], strides: [%back]
      : memref<?xi32> to memref<?xi32, strided<[?], offset: ?>>
  %odd = memref.reinterpret_cast %a to offset: [%c1], sizes: [3], strides: [2]
      : memref<?xi32> to memref<3xi32, strided<[2], offset: ?>>
  gpu.launch_func @kernels::@copy blocks in (%c3, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%even : memref<?xi32, strided<[?], offset: ?>>, %odd : memref<3xi32, strided<[2], offset: ?>>)
  gpu.launch_func @kernels::@length blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<?xi32>)
  call @show(%a) : (memref<?xi32>) -> ()
  // prints 6 4 2 2 4 0

  %tiles = memref.alloc() : memref<2xvector<2x5xi32>>
  %tile = arith.constant dense<[[0, 0, 0, 0, 0], [0, 0, 0, 0, 1000]]> : vector<2x5xi32>
  memref.store %tile, %tiles[%c1] : memref<2xvector<2x5xi32>>
  gpu.launch_func @kernels::@tail blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%a : memref<?xi32>, %tiles : memref<2xvector<2x5xi32>>)
  call @show(%a) : (memref<?xi32>) -> ()
  // prints 6 4 2 1106 1106 1106
  return
}
