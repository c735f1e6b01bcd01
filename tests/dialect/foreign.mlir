// Ops in syntaxes that only their own dialects know.

#layout = #runtime.layout<bindings = [<0, storage>], constants = 1>
runtime.executable private @scale {
  runtime.variant public @vulkan target(<"vulkan", {ordinal = 0}>) {
    runtime.export @main layout(#layout) count(%device: !runtime.device, %n: index) -> index {
      %groups = runtime.ceil_div %n by 64
          : index
      runtime.return %groups : index loc(#place)
    }
    runtime.export @other count(%device: !runtime.device) {
      runtime.return %device : !runtime.device
    }
    builtin.module {
      spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
        spirv.func @main() "None" {
          spirv.Return
        }
        spirv.EntryPoint "GLCompute" @main
        spirv.ExecutionMode @main "LocalSize", 64, 1, 1
      }
    }
  }
}
func.func @mixed(%buffer: !runtime.buffer) -> i32 {
  %first, %second = runtime.load_pair %buffer[0] : i32
  %sum = spirv.IAdd %first, %second : i32
  return %sum : i32
}
#place = loc("scale.py":2:5)
