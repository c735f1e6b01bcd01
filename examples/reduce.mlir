// Writes the largest of each 64 integers of the input to the output.

!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0]), Block>, StorageBuffer>
!tile = !spirv.ptr<!spirv.array<64 x i32>, Workgroup>
!slot = !spirv.ptr<i32, Workgroup>
!id = !spirv.ptr<vector<3xi32>, Input>

spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
  spirv.GlobalVariable @global_id built_in("GlobalInvocationId") : !id
  spirv.GlobalVariable @input bind(0, 0) : !buffer
  spirv.GlobalVariable @output bind(0, 1) : !buffer
  spirv.GlobalVariable @tile : !tile

  spirv.func @read_input(%index: i32) -> i32 "None" {
    %zero = spirv.Constant 0 : i32
    %input = spirv.mlir.addressof @input : !buffer
    %element = spirv.AccessChain %input[%zero, %index] : !buffer, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %value = spirv.Load "StorageBuffer" %element : i32
    spirv.ReturnValue %value : i32
  }

  spirv.func @write_output(%index: i32, %value: i32) "None" {
    %zero = spirv.Constant 0 : i32
    %output = spirv.mlir.addressof @output : !buffer
    %element = spirv.AccessChain %output[%zero, %index] : !buffer, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    spirv.Store "StorageBuffer" %element, %value : i32
    spirv.Return
  }

  spirv.func @combine(%a: i32, %b: i32) -> i32 "None" {
    %larger = spirv.GL.SMax %a, %b : i32
    spirv.ReturnValue %larger : i32
  }

  spirv.func @reduce() "None" {
    %zero = spirv.Constant 0 : i32
    %half = spirv.Constant 32 : i32
    %one = spirv.Constant 1 : i32
    %size = spirv.Constant 64 : i32
    %id_address = spirv.mlir.addressof @global_id : !id
    %id = spirv.Load "Input" %id_address : vector<3xi32>
    %index = spirv.CompositeExtract %id[0 : i32] : vector<3xi32>
    %lane = spirv.UMod %index, %size : i32
    %tile = spirv.mlir.addressof @tile : !tile
    %own = spirv.AccessChain %tile[%lane] : !tile, i32 -> !slot
    %element = spirv.FunctionCall @read_input(%index) : (i32) -> i32
    spirv.Store "Workgroup" %own, %element : i32

    // Each round folds the upper half of what is left onto the lower half.
    spirv.mlir.loop {
      spirv.Branch ^header(%half : i32)
    ^header(%stride: i32):
      %more = spirv.UGreaterThan %stride, %zero : i32
      spirv.BranchConditional %more, ^body, ^merge
    ^body:
      spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
      %is_lower = spirv.ULessThan %lane, %stride : i32
      spirv.mlir.selection {
        spirv.BranchConditional %is_lower, ^fold, ^folded
      ^fold:
        %partner = spirv.IAdd %lane, %stride : i32
        %other = spirv.AccessChain %tile[%partner] : !tile, i32 -> !slot
        %a = spirv.Load "Workgroup" %own : i32
        %b = spirv.Load "Workgroup" %other : i32
        %combined = spirv.FunctionCall @combine(%a, %b) : (i32, i32) -> i32
        spirv.Store "Workgroup" %own, %combined : i32
        spirv.Branch ^folded
      ^folded:
        spirv.mlir.merge
      }
      spirv.Branch ^continue
    ^continue:
      %next = spirv.ShiftRightLogical %stride, %one : i32, i32
      spirv.Branch ^header(%next : i32)
    ^merge:
      spirv.mlir.merge
    }

    %is_first = spirv.IEqual %lane, %zero : i32
    spirv.mlir.selection {
      spirv.BranchConditional %is_first, ^write, ^written
    ^write:
      %group = spirv.UDiv %index, %size : i32
      %result = spirv.Load "Workgroup" %own : i32
      spirv.FunctionCall @write_output(%group, %result) : (i32, i32) -> ()
      spirv.Branch ^written
    ^written:
      spirv.mlir.merge
    }
    spirv.Return
  }

  spirv.EntryPoint "GLCompute" @reduce, @global_id
  spirv.ExecutionMode @reduce "LocalSize", 64, 1, 1
}
