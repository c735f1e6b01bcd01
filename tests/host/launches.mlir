// Several modules with the same names, launches in loops and functions, tokens, and an empty grid.
gpu.module @first {
  func.func @show(%value: i32) -> i32 {
    %id = gpu.global_id x
    %0 = arith.index_cast %id : index to i32
    %1 = arith.addi %value, %0 : i32
    return %1 : i32
  }
  gpu.func @step(%data: memref<?xi32>) kernel SIZE(2, 1, 1) {
    %i = gpu.global_id x
    %0 = memref.load %data[%i] : memref<?xi32>
    %1 = func.call @show(%0) : (i32) -> i32
    memref.store %1, %data[%i] : memref<?xi32>
    gpu.return
  }
  gpu.func @never_launched() kernel SIZE(2, 1, 1) {
    gpu.barrier
    gpu.return
  }
  gpu.func @"no arguments, 100%"() kernel SIZE(1, 1, 1) {
    gpu.return
  }
}

gpu.module @second {
  func.func @show(%value: i32) -> i32 {
    %0 = arith.addi %value, %value : i32
    return %0 : i32
  }
  gpu.func @step(%data: memref<?xi32>) kernel SIZE(1, 1, 1) {
    %i = gpu.block_id x
    %0 = memref.load %data[%i] : memref<?xi32>
    %1 = func.call @show(%0) : (i32) -> i32
    memref.store %1, %data[%i] : memref<?xi32>
    gpu.return
  }
}

func.func @double(%after: !gpu.async.token, %data: memref<?xi32>, %count: i32) -> !gpu.async.token {
  %one = arith.constant 1 : i32
  %done = gpu.launch_func async [%after] @second::@step
      blocks in (%count, %one, %one) threads in (%one, %one, %one) : i32 args(%data : memref<?xi32>)
  return %done : !gpu.async.token
}

func.func @run() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %host = memref.alloc(%c6) : memref<?xi32>
  %unranked = memref.cast %host : memref<?xi32> to memref<*xi32>
  gpu.host_register %unranked : memref<*xi32>

  %start = gpu.wait async
  %data, %allocated = gpu.alloc async [%start] (%c6) : memref<?xi32>
  %filled = gpu.memset async [%allocated] %data, %one : memref<?xi32>, i32
  %looped = scf.for %turn = %c0 to %c3 step %c1 iter_args(%after = %filled) -> !gpu.async.token {
    %added = gpu.launch_func async [%after] @first::@step
        blocks in (%c3, %c1, %c1) threads in (%c2, %c1, %c1) args(%data : memref<?xi32>)
    %doubled = func.call @double(%added, %data, %five) : (!gpu.async.token, memref<?xi32>, i32) -> !gpu.async.token
    scf.yield %doubled : !gpu.async.token
  }
  %copied = gpu.memcpy async [%looped] %host, %data : memref<?xi32>, memref<?xi32>
  %freed = gpu.dealloc async [%copied] %data : memref<?xi32>
  gpu.wait [%freed]
  call @show(%host) : (memref<?xi32>) -> ()
  // prints 8 22 36 50 64 16

  %nothing = memref.alloc(%c0) : memref<?xi32>
  gpu.launch_func @first::@step blocks in (%c0, %c1, %c1) threads in (%c2, %c1, %c1) args(%nothing : memref<?xi32>)
  gpu.launch_func @first::@step blocks in (%c3, %c1, %c0) threads in (%c2, %c1, %c1) args(%host : memref<?xi32>)
  gpu.launch_func @first::@"no arguments, 100%" blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  gpu.host_unregister %unranked : memref<*xi32>
  call @show(%host) : (memref<?xi32>) -> ()
  // prints 8 22 36 50 64 16
  return
}
