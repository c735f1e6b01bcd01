// Squares the numbers below 1000, counts the last digits of the squares, and prints the counts.
module attributes {
  gpu.container_module,
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>
} {
  gpu.module @numbers {
    gpu.func @square(%squares: memref<?xi32>, %count: index) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %i = gpu.global_id x
      %inside = arith.cmpi ult, %i, %count : index
      scf.if %inside {
        %number = arith.index_cast %i : index to i32
        %square = arith.muli %number, %number : i32
        memref.store %square, %squares[%i] : memref<?xi32>
      }
      gpu.return
    }
  }

  gpu.module @statistics {
    gpu.func @count(%values: memref<?xi32>, %base: i32, %bins: memref<10xi32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %i = gpu.block_id x
      %value = memref.load %values[%i] : memref<?xi32>
      %digit = arith.remui %value, %base : i32
      %bin = arith.index_cast %digit : i32 to index
      %one = arith.constant 1 : i32
      %before = memref.atomic_rmw addi %one, %bins[%bin] : (i32, memref<10xi32>) -> i32
      gpu.return
    }
  }

  llvm.func @printf(!llvm.ptr, ...) -> i32
  llvm.func @fflush(!llvm.ptr) -> i32
  llvm.mlir.global private constant @line("%ld: %d\0A\00")

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c10 = arith.constant 10 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %count = arith.constant 1000 : index
    %zero = arith.constant 0 : i32
    %base = arith.constant 10 : i32
    %squares = memref.alloc(%count) : memref<?xi32>
    %bins = memref.alloc() : memref<10xi32>
    gpu.memset %bins, %zero : memref<10xi32>, i32

    gpu.launch_func @numbers::@square blocks in (%c16, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%squares : memref<?xi32>, %count : index)
    gpu.launch_func @statistics::@count blocks in (%count, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%squares : memref<?xi32>, %base : i32, %bins : memref<10xi32>)

    %format = llvm.mlir.addressof @line : !llvm.ptr
    scf.for %bin = %c0 to %c10 step %c1 {
      %digit = arith.index_cast %bin : index to i64
      %times = memref.load %bins[%bin] : memref<10xi32>
      %length = llvm.call @printf(%format, %digit, %times) vararg(!llvm.func<i32 (ptr, ...)>)
          : (!llvm.ptr, i64, i32) -> i32
    }
    %all_streams = llvm.mlir.zero : !llvm.ptr
    %flushed = llvm.call @fflush(%all_streams) : (!llvm.ptr) -> i32
    memref.dealloc %squares : memref<?xi32>
    memref.dealloc %bins : memref<10xi32>
    return %zero : i32
  }
}
