// A library: one exported function and no entry point.
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  // Knuth's multiplicative hash.
  spirv.func @hash(%key: i32) -> i32 "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "hash", linkage_type = <Export>>} {
    %golden = spirv.Constant 0x9E3779B1 : i32
    %product = spirv.IMul %key, %golden : i32
    spirv.ReturnValue %product : i32
  }
}
