spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @twice(i32) -> i32 "None" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "twice", linkage_type = <Import>>}
  spirv.func @run() "None" {
    %c = spirv.Constant 3 : i32
    %r = spirv.FunctionCall @twice(%c) : (i32) -> i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @run
  spirv.ExecutionMode @run "LocalSize", 8, 1, 1
}
