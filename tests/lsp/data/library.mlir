spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @twice(%x: i32) -> i32 "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "twice", linkage_type = <Export>>} {
    %r = spirv.IAdd %x, %x : i32
    spirv.ReturnValue %r : i32
  }
  spirv.func @square(%x: i32) -> i32 "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "square", linkage_type = <Export>>} {
    %r = spirv.IMul %x, %x : i32
    spirv.ReturnValue %r : i32
  }
}
