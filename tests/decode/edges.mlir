// Each terminator here names a block more than once, with different arguments. A test fills in
// `!T`, makes `%a`, `%b` and `%c` of the words at 1, 2 and 3, and has `@read` give that word back.
!Words = !spirv.ptr<!spirv.struct<(!spirv.array<8 x i32, stride=4> [0]), Block>, StorageBuffer>
!Word = !spirv.ptr<i32, StorageBuffer>
!T = TYPE
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, VariablePointersStorageBuffer], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_variable_pointers]> {
  spirv.GlobalVariable @words bind(0, 0) : !Words
  spirv.func @read(%q: !T) -> i32 "None" {
    %word = READ
    spirv.ReturnValue %word : i32
  }
  spirv.func @main() "None" {
    %words = spirv.mlir.addressof @words : !Words
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    PLACES
    %n = spirv.Load "StorageBuffer" %at0 : i32
    %is_one = spirv.IEqual %n, %one : i32
    %switched = spirv.mlir.selection -> i32 {
      spirv.Switch %n : i32, [
        default: ^k(%a, %zero : !T, i32),
        1: ^k(%b, %zero : !T, i32),
        2: ^l(%a : !T),
        3: ^k(%c, %one : !T, i32),
        4: ^l(%c : !T),
        5: ^k(%b, %zero : !T, i32),
        6: ^merge(%zero : i32),
        7: ^merge(%one : i32)
      ]
    ^k(%q: !T, %extra: i32):
      %k = spirv.FunctionCall @read(%q) : (!T) -> i32
      %sum = spirv.IAdd %k, %extra : i32
      spirv.Branch ^merge(%sum : i32)
    ^l(%p: !T):
      %l = spirv.FunctionCall @read(%p) : (!T) -> i32
      %square = spirv.IMul %l, %l : i32
      spirv.Branch ^merge(%square : i32)
    ^merge(%r: i32):
      spirv.mlir.merge %r : i32
    }
    spirv.Store "StorageBuffer" %at4, %switched : i32
    %looped = spirv.mlir.loop -> i32 {
      spirv.Branch ^header(%zero, %a : i32, !T)
    ^header(%i: i32, %q: !T):
      %is_first = spirv.IEqual %i, %zero : i32
      spirv.BranchConditional %is_first, ^body(%c : !T), ^body(%a : !T)
    ^body(%p: !T):
      %of_header = spirv.FunctionCall @read(%p) : (!T) -> i32
      spirv.Store "StorageBuffer" %at6, %of_header : i32
      %word = spirv.FunctionCall @read(%q) : (!T) -> i32
      %goes_on = spirv.SLessThan %i, %n : i32
      spirv.BranchConditional %goes_on, ^continue, ^merge(%word : i32)
    ^continue:
      %next = spirv.IAdd %i, %one : i32
      spirv.BranchConditional %is_first, ^header(%next, %b : i32, !T), ^header(%next, %c : i32, !T)
    ^merge(%r: i32):
      spirv.mlir.merge %r : i32
    }
    spirv.Store "StorageBuffer" %at5, %looped : i32
    spirv.BranchConditional %is_one, ^last(%a : !T), ^last(%b : !T)
  ^last(%chosen: !T):
    %last = spirv.FunctionCall @read(%chosen) : (!T) -> i32
    spirv.Store "StorageBuffer" %at7, %last : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
