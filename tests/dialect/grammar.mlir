// MLIR's own grammar, in the spellings that people use less.

#source = loc("kernel.py":3:1)
#target = #spirv.target_env<#spirv.vce<v1.5, [Shader], []>, api=Vulkan, AMD:DiscreteGPU:7,
                            #spirv.resource_limits<subgroup_size = 64>>
!node = !spirv.struct<node, (f32 [0, NonWritable], !spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer> [8])>

module @"a name" attributes {spirv.target_env = #target, gpu.container_module} {
  func.func private @declared(!node, !spirv<ptr<f32, Function>>, !spirv.arm.tensor<?x?xi8>)

  func.func @values(%a: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1), Uniform>} loc(#source)) {
    %pair:2, %flag = "other.split"(%a) : (i32) -> (i32, f32, i1) loc(#later)
    %0 = "spirv.IAdd"(%pair#0, %a) : (i32, i32) -> i32
    %nan = spirv.Constant 0x7FC00001 : f32
    %bytes = spirv.Constant dense<"0x0100000002000000"> : vector<2xi32>
    %flat = spirv.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> : !spirv.array<2 x !spirv.array<2 x i8>>
    %noted = "spirv.Constant"() <{value = true}> {note = "é\0A"} : () -> i1
    spirv.MemoryBarrier #spirv.scope<Device>, <"None">
    "spirv.mlir.selection"() <{selection_control = #spirv.selection_control<Flatten>}> ({
      "spirv.BranchConditional"(%flag, %0)[^then, ^merge] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, i32) -> ()
    ^then(%taken: i32):
      spirv.Branch ^merge
    ^merge:
      spirv.mlir.merge
    }) : () -> ()
    return
  } loc(fused[#source, unknown])

  spirv.module Logical GLSL450 {
    // The target environment around the module lets the invocation be any value.
    spirv.func @broadcast(%id: i32) -> i32 "None" {
      %0 = spirv.GroupNonUniformBroadcast <Subgroup> %id, %id : i32, i32
      spirv.ReturnValue %0 : i32
    }
  }

  gpu.module @kernels {
    gpu.func @fill(%n: i32) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
      %0 = spirv.SNegate %n : i32 gpu.return
    }
  }
}
#later = loc("later.py":1:1 to :9)

{-#
  external_resources: {notes: {checked: true}}
#-}
