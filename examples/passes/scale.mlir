// A kernel as a compiler emits it: with arguments, and with no entry point, layout or `requires`.
spirv.module Logical GLSL450 attributes {
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>
} {
  spirv.GlobalVariable @index built_in("LocalInvocationIndex") : !spirv.ptr<i32, Input>
  spirv.func @lane() -> i32 "None" {
    %address = spirv.mlir.addressof @index : !spirv.ptr<i32, Input>
    %lane = spirv.Load "Input" %address : i32
    spirv.ReturnValue %lane : i32
  }
  spirv.func @scale(
    %data: !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32>)>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>},
    %factor: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1), StorageBuffer>}
  ) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
    %zero = spirv.Constant 0 : i32
    %lane = spirv.FunctionCall @lane() : () -> i32
    %element = spirv.AccessChain %data[%zero, %lane] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32>)>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %old = spirv.Load "StorageBuffer" %element : i32
    %new = spirv.IMul %old, %factor : i32
    spirv.Store "StorageBuffer" %element, %new : i32
    spirv.Return
  }
}
