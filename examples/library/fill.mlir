// Fills a buffer with the hash of each index. `hash` comes from hash.mlir.
!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>, StorageBuffer>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @output bind(0, 0) : !buffer
  spirv.func @hash(i32) -> i32 "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "hash", linkage_type = <Import>>}
  spirv.func @fill() "None" {
    %zero = spirv.Constant 0 : i32
    %id = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %xyz = spirv.Load "Input" %id : vector<3xi32>
    %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
    %value = spirv.FunctionCall @hash(%x) : (i32) -> i32
    %output = spirv.mlir.addressof @output : !buffer
    %slot = spirv.AccessChain %output[%zero, %x] : !buffer, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %slot, %value : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @fill, @id
  spirv.ExecutionMode @fill "LocalSize", 64, 1, 1
}
