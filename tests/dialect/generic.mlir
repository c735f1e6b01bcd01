// Ops that hold something which their own syntax has no place for.

spirv.module Logical GLSL450 {
  "spirv.SpecConstantComposite"() <{constituents = [], sym_name = "empty", type = !spirv.struct<()>}> : () -> ()
  "spirv.SpecConstant"() <{default_value = 1 : i32, sym_name = "named"}> {spec_id = "one"} : () -> ()
  spirv.func @f() "None" {
    %one = spirv.Constant 1 : i32
    %array = "spirv.Constant"() <{value = dense<[1, 2]> : vector<2xi32>}> : () -> !spirv.array<2 x i32>
    %float = "spirv.Variable"(%one) <{storage_class = #spirv.storage_class<Function>}> : (i32) -> !spirv.ptr<f32, Function>
    %other_value = "spirv.SpecConstantOperation"() ({
      %0 = spirv.IAdd %one, %one : i32
      spirv.mlir.yield %one : i32
    }) : () -> i32
    %other_type = "spirv.SpecConstantOperation"() ({
      %1 = spirv.IAdd %one, %one : i32
      spirv.mlir.yield %1 : i32
    }) : () -> si32
    %marked = "spirv.SpecConstantOperation"() ({
      %2 = spirv.IAdd %one, %one : i32
      spirv.mlir.yield {a.mark} %2 : i32
    }) : () -> i32
    spirv.Return
  }
}

func.func @weighted(%c: i1) {
  cf.cond_br %c weights([-1, 2]), ^end, ^end
^end:
  return
}

gpu.module @kernels {
  gpu.func @no_kernel() attributes {gpu.kernel = 1} {
    gpu.return
  }
}
