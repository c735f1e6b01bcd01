// Adds `amount` to each byte of an image, and stops at 255. The target has no 8-bit type at all.
module attributes {
  gpu.container_module,
  spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>
} {
  gpu.module @kernels {
    gpu.func @brighten(%image: memref<64x64xi8>, %amount: i8) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 8, 1]>} {
      %x = gpu.global_id x
      %y = gpu.global_id y
      %pixel = memref.load %image[%y, %x] : memref<64x64xi8>
      %sum = arith.addi %pixel, %amount : i8
      %wrapped = arith.cmpi ult, %sum, %pixel : i8
      %white = arith.constant 255 : i8
      %result = arith.select %wrapped, %white, %sum : i8
      memref.store %result, %image[%y, %x] : memref<64x64xi8>
      gpu.return
    }
  }
}
