// Scalars of each type, memrefs of narrow elements, constant memory, views and aliases.
gpu.module @kernels {
  gpu.func @scalars(%out: memref<10xi32>, %flag: i1, %byte: i8, %short: i16, %word: i32, %long: i64,
      %half: f16, %float: f32, %double: f64, %index: index, %unused: i32, %nibble: i4) kernel SIZE(1, 1, 1) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    %c8 = arith.constant 8 : index
    %c9 = arith.constant 9 : index
    %0 = arith.extui %flag : i1 to i32
    %1 = arith.extsi %byte : i8 to i32
    %2 = arith.extsi %short : i16 to i32
    %shift = arith.constant 32 : i64
    %high = arith.shrsi %long, %shift : i64
    %4 = arith.trunci %high : i64 to i32
    %5 = arith.fptosi %half : f16 to i32
    %6 = arith.fptosi %float : f32 to i32
    %7 = arith.fptosi %double : f64 to i32
    %8 = arith.index_cast %index : index to i32
    %9 = arith.extsi %nibble : i4 to i32
    memref.store %0, %out[%c0] : memref<10xi32>
    memref.store %1, %out[%c1] : memref<10xi32>
    memref.store %2, %out[%c2] : memref<10xi32>
    memref.store %word, %out[%c3] : memref<10xi32>
    memref.store %4, %out[%c4] : memref<10xi32>
    memref.store %5, %out[%c5] : memref<10xi32>
    memref.store %6, %out[%c6] : memref<10xi32>
    memref.store %7, %out[%c7] : memref<10xi32>
    memref.store %8, %out[%c8] : memref<10xi32>
    memref.store %9, %out[%c9] : memref<10xi32>
    gpu.return
  }
  gpu.func @narrow(%table: memref<3xi8>, %bytes: memref<?xi8>) kernel SIZE(1, 1, 1) {
    %i = gpu.block_id x
    %0 = memref.load %table[%i] : memref<3xi8>
    memref.store %0, %bytes[%i] : memref<?xi8>
    gpu.return
  }
  // It reads through `%b` what it has just written through `%a`.
  gpu.func @chain(%a: memref<?xi32>, %b: memref<?xi32>, %at: index) kernel SIZE(1, 1, 1) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %seven = arith.constant 7 : i32
    %old = memref.load %b[%c0] : memref<?xi32>
    memref.store %seven, %a[%at] : memref<?xi32>
    %new = memref.load %b[%c0] : memref<?xi32>
    %sum = arith.addi %old, %new : i32
    memref.store %sum, %b[%c1] : memref<?xi32>
    gpu.return
  }
  gpu.func @column(%view: memref<3xi32, strided<[4], offset: 2>>) kernel SIZE(3, 1, 1) {
    %i = gpu.thread_id x
    %value = arith.constant -1 : i32
    memref.store %value, %view[%i] : memref<3xi32, strided<[4], offset: 2>>
    gpu.return
  }
  gpu.func @bound(
      %out: memref<?xi32> {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 5)>},
      %left: memref<?xi32> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>},
      %right: memref<?xi32> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>},
      %factor: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 0), Uniform>}) kernel SIZE(1, 1, 1) {
    %i = gpu.block_id x
    %0 = memref.load %left[%i] : memref<?xi32>
    %1 = memref.load %right[%i] : memref<?xi32>
    %2 = arith.muli %0, %factor : i32
    %3 = arith.addi %2, %1 : i32
    memref.store %3, %out[%i] : memref<?xi32>
    gpu.return
  }
}

memref.global "private" constant @table : memref<3xi8> = dense<[1, 2, 3]>

// Twelve words that count from 0, and the bytes of those.
func.func @counting() -> (memref<?xi32>, memref<48xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %bytes = memref.alloc() : memref<48xi8>
  %words = memref.view %bytes[%c0][%c12] : memref<48xi8> to memref<?xi32>
  scf.for %i = %c0 to %c12 step %c1 {
    %value = arith.index_cast %i : index to i32
    memref.store %value, %words[%i] : memref<?xi32>
  }
  return %words, %bytes : memref<?xi32>, memref<48xi8>
}

func.func @run() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index

  %out = memref.alloc() : memref<10xi32>
  %flag = arith.constant true
  %byte = arith.constant -2 : i8
  %short = arith.constant -300 : i16
  %word = arith.constant 70000 : i32
  %long = arith.constant 21474836480 : i64
  %half = arith.constant 6.5 : f16
  %float = arith.constant -7.5 : f32
  %double = arith.constant 1000000001.0 : f64
  %index = arith.constant -9 : index
  %nibble = arith.constant -3 : i4
  gpu.launch_func @kernels::@scalars blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%out : memref<10xi32>, %flag : i1, %byte : i8, %short : i16, %word : i32, %long : i64,
           %half : f16, %float : f32, %double : f64, %index : index, %word : i32, %nibble : i4)
  %shown = memref.cast %out : memref<10xi32> to memref<?xi32>
  call @show(%shown) : (memref<?xi32>) -> ()
  // prints 1 -2 -300 70000 5 6 -7 1000000001 -9 -3

  %a, %a_bytes = call @counting() : () -> (memref<?xi32>, memref<48xi8>)
  %table = memref.get_global @table : memref<3xi8>
  %three = memref.view %a_bytes[%c1][%c3] : memref<48xi8> to memref<?xi8>
  gpu.launch_func @kernels::@narrow blocks in (%c3, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%table : memref<3xi8>, %three : memref<?xi8>)
  call @show(%a) : (memref<?xi32>) -> ()
  // prints 50462976 1 2 3 4 5 6 7 8 9 10 11

  %b, %b_bytes = call @counting() : () -> (memref<?xi32>, memref<48xi8>)
  gpu.launch_func @kernels::@chain blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%b : memref<?xi32>, %b : memref<?xi32>, %c0 : index)
  %later = memref.view %b_bytes[%c16][%c4] : memref<48xi8> to memref<?xi32>
  gpu.launch_func @kernels::@chain blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%b : memref<?xi32>, %later : memref<?xi32>, %c4 : index)
  call @show(%b) : (memref<?xi32>) -> ()
  // prints 7 7 2 3 7 11 6 7 8 9 10 11

  %c, %c_bytes = call @counting() : () -> (memref<?xi32>, memref<48xi8>)
  %column = memref.reinterpret_cast %c to offset: [2], sizes: [3], strides: [4]
      : memref<?xi32> to memref<3xi32, strided<[4], offset: 2>>
  gpu.launch_func @kernels::@column blocks in (%c1, %c1, %c1) threads in (%c3, %c1, %c1)
      args(%column : memref<3xi32, strided<[4], offset: 2>>)
  call @show(%c) : (memref<?xi32>) -> ()
  // prints 0 1 -1 3 4 5 -1 7 8 9 -1 11

  // The inputs overlap one word apart, which no descriptor can express.
  %d, %d_bytes = call @counting() : () -> (memref<?xi32>, memref<48xi8>)
  %shifted = memref.view %d_bytes[%c4][%c4] : memref<48xi8> to memref<?xi32>
  %sums = memref.alloc(%c4) : memref<?xi32>
  %hundred = arith.constant 100 : i32
  gpu.launch_func @kernels::@bound blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1)
      args(%sums : memref<?xi32>, %shifted : memref<?xi32>, %d : memref<?xi32>, %hundred : i32)
  call @show(%sums) : (memref<?xi32>) -> ()
  // prints 100 201 302 403
  return
}
