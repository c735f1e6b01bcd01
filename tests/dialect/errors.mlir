// Each part is invalid. A comment `error CODE: TEXT` stands on every line that has an error.

func.func @f(%i: i32, %f: f32, %v: vector<4xi8>, %w: vector<2xf32>) {
  %0 = spirv.IAdd %f, %f : f32 // error verify/type: found `f32`
  %1 = spirv.IAddCarry %i, %i : !spirv.struct<(i32, f32)> // error verify/type: two members of one type
  %2 = spirv.SDot %i, %i : i32 -> i32 // error verify/attribute: needs `<PackedVectorFormat4x8Bit>`
  %3 = spirv.SDot %v, %v : vector<4xi8> -> i16 // error verify/type: at least the 32 bits
  %4 = spirv.ShiftLeftLogical %v, %i : vector<4xi8>, i32 // error verify/type: same number of lanes
  %5 = spirv.ConvertFToS %w : vector<2xf32> to i32 // error verify/type: keeps the shape
  %6 = spirv.SConvert %i : i32 to si32 // error verify/type: must change the width
  %7 = spirv.Bitcast %w : vector<2xf32> to i32 // error verify/type: has 64 bits
  %8 = spirv.GL.FrexpStruct %f : f32 -> !spirv.struct<(f32, i64)> // error verify/type: second member
  %9 = spirv.GL.Length %w : vector<2xf32> -> f16 // error verify/type: expected `f32`, found `f16`
  return
}

// -----

func.func @f(%f: f32, %w: vector<2xf32>, %c: vector<2xi1>) {
  %0 = spirv.Select %c, %f, %f : vector<2xi1>, f32 // error verify/type: needs 2 lanes
  %1 = spirv.CompositeConstruct %w, %f : (vector<2xf32>, f32) -> vector<4xf32> // error verify/type: 4 lanes, but 3
  %2 = spirv.CompositeExtract %w[2 : i32] : vector<2xf32> // error verify/type: no member 2
  %3 = spirv.CompositeInsert %w, %w[0 : i32] : vector<2xf32> into vector<2xf32> // error verify/type: lead to `f32`
  %4 = spirv.VectorShuffle [0 : i32, 4 : i32] %w, %w : vector<2xf32>, vector<2xf32> -> vector<2xf32> // error verify/attribute: no lane 4
  %5 = spirv.Constant dense<1.0> : tensor<3xf32> : !spirv.array<2 x f32> // error verify/type: the 2 elements
  %6 = spirv.Constant 256 : i8 // error syntax/literal: out of range
  %7 = spirv.Constant 1 : f32 // error syntax/literal: needs a point
  %8 = spirv.EXT.ConstantCompositeReplicate [1 : i32] : vector<2xf32> // error verify/type: not made of `i32`
  %9 = spirv.SpecConstantOperation wraps "spirv.FAdd"(%f, %f) : (f32, f32) -> f32 // error verify/structure: cannot compute
  return
}

// -----

func.func @f(%i: i32, %p: !spirv.ptr<i32, Workgroup>, %s: !spirv.ptr<!spirv.struct<(f32)>, Function>) {
  %0 = spirv.Load "Workgroup" %p ["Aligned", 3] : i32 // error verify/attribute: power of two
  %1 = spirv.Load "Function" %p : i32 // error verify/type: is used as `!spirv.ptr<i32, Function>`
  %2 = spirv.Variable : !spirv.ptr<i32, Private> // error verify/type: use `spirv.GlobalVariable`
  %3 = spirv.AccessChain %s[%i] : !spirv.ptr<!spirv.struct<(f32)>, Function>, i32 -> !spirv.ptr<f32, Function> // error verify/type: must be a `spirv.Constant`
  %4 = spirv.AtomicIAdd <Device> <Acquire|Release> %p, %i : !spirv.ptr<i32, Workgroup> // error verify/attribute: at most one ordering
  %5 = spirv.GroupNonUniformElect <Device> : i1 // error verify/attribute: `Workgroup` or `Subgroup`
  %6 = spirv.GroupNonUniformIAdd <Subgroup> <ClusteredReduce> %i : i32 -> i32 // error verify/structure: needs a `cluster_size
  %7 = spirv.GroupNonUniformBroadcast <Subgroup> %i, %i : i32, i32 // error verify/structure: must be a constant
  %8 = spirv.GenericCastToPtr %p : !spirv.ptr<i32, Workgroup> to !spirv.ptr<i32, Function> // error verify/type: `Generic` pointer
  return
}

// -----

!m = !spirv.matrix<3 x vector<2xf32>>
!image = !spirv.image<f32, Cube, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
func.func @f(%m: !m, %v: vector<2xf32>, %i: i32, %image: !image, %s: !spirv.sampled_image<!image>) {
  %0 = spirv.MatrixTimesVector %m, %v : !m, vector<2xf32> -> vector<2xf32> // error verify/type: has 3 columns
  %1 = spirv.Transpose %m : !m -> !m // error verify/type: 3 rows and 2 columns
  %2 = spirv.ImageFetch %image, %i : !image, i32 -> vector<4xf32> // error verify/type: a `Cube` image
  %3 = spirv.ImageRead %image, %i : !image, i32 -> f32 // error verify/type: `NoSampler`
  %4 = spirv.ImageSampleExplicitLod %s, %v ["None"] : !spirv.sampled_image<!image>, vector<2xf32> -> vector<4xf32> // error verify/attribute: `Lod` or `Grad`
  %5 = spirv.ImageSampleImplicitLod %s, %v ["Bias"] : !spirv.sampled_image<!image>, vector<2xf32> -> vector<4xf32> // error verify/structure: found 0
  %6 = spirv.ImageSampleImplicitLod %s, %v : !spirv.sampled_image<!image>, vector<2xf32> -> vector<4xi32> // error verify/type: holds `f32`
  return
}

// -----

// Structure, and what only the module can tell.
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @counter : !spirv.ptr<i32, Private>
  spirv.GlobalVariable @counter : !spirv.ptr<f32, Private> // error verify/redefined: already defined
  spirv.GlobalVariable @a : !spirv.ptr<!spirv.struct<s, (i32)>, Private>
  spirv.GlobalVariable @b : !spirv.ptr<!spirv.struct<s, (f32)>, Private> // error verify/redefined: the struct `s`
  spirv.func @declared() "None" // error verify/structure: `Import`
  spirv.func @uses(%b: i1) -> i32 "None" {
    %0 = spirv.mlir.addressof @counter : !spirv.ptr<f32, Private> // error verify/symbol: has type `!spirv.ptr<i32, Private>`
    %1 = spirv.ConvertPtrToU %0 : !spirv.ptr<f32, Private> to i64 // error verify/structure: `Logical`
    spirv.FunctionCall @counter() : () -> () // error verify/symbol: must be a `spirv.func`
    "other.op"() : () -> () // error verify/structure: only SPIR-V ops
    spirv.BranchConditional %b, ^left, ^right
  ^left:
    %2 = spirv.Constant 1 : i32
    spirv.Branch ^right(%2 : i32) // error verify/type: the block takes `()`
  ^right:
    spirv.ReturnValue %2 : i32 // error verify/dominance: every path
  }
  spirv.func @constructs() "None" {
    spirv.mlir.loop { // error verify/structure: at least four blocks
      spirv.Branch ^merge
    ^merge:
      spirv.mlir.merge
    }
    %0 = spirv.Undef : i32 // error verify/structure: terminator
  }
}

// -----

// Slips of the hand: each is reported once, and the rest is still checked.
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @total : !spirv.ptr<i32, Workgroop> // error syntax/unknown-enumerant: did you mean `Workgroup`?
  spirv.func @helper(%value: i32) -> i32 "None" {
    %sum = spirv.IAd %value, %value : i32 // error syntax/unknown-name: did you mean `spirv.IAdd`?
    %0 = spirv.IMul %sum %sum : i32 // error syntax/unexpected: expected `,`
    %1 = spirv.FAdd %value, %sum : f32 // error verify/type: `%value` is used as `f32`
    %2 = spirv.ISub %valeu, %0 : i32 // error verify/undefined: did you mean `%value`?
    %3 = spirv.Constant 0 i32 // error syntax/unexpected: the end of the op
    %4 = spirv.IAdd %3, %2 : i32
    %5 = spirv.Undef : vectr<2xi32> // error syntax/unknown-name: did you mean `vector`?
    %6 = spirv.mlir.addressof @total : !spirv.ptr<i32, Workgroup>
    spirv.MemoryBarrier <Device>, <Relaxed> // error syntax/unknown-enumerant: did you mean `None`?
    spirv.ReturnValue %4 : i32
  }
  spirv.func @no_arrow(%value: i32) i32 "None" { // error syntax/unexpected: found `i32`
    %0 = spirv.FunctionCall @helpr(%value) : (i32) -> i32 // error verify/undefined: did you mean `@helper`?
    spirv.ReturnValue %0 : i32
  }
  spirv.func @caller(%value: i32) "None" {
    %0 = spirv.FunctionCall @no_arrow(%value) : (i32) -> i32
    spirv.Branch ^exti // error verify/undefined: did you mean `^exit`?
  ^exit:
    spirv.Return
  }
}

// -----

// A missing closing brace spoils one function.
spirv.module Logical GLSL450 {
  spirv.func @open() "None" {
    spirv.Return // error syntax/unclosed: expected `}`
  spirv.func @next(%f: f32) "None" {
    spirv.FunctionCall @open() : () -> ()
    %0 = spirv.Not %f : f32 // error verify/type: found `f32`
    spirv.Return
  }
}

// -----

// So does one within a function.
spirv.module Logical GLSL450 {
  spirv.func @open(%b: i1) "None" {
    spirv.mlir.selection {
      spirv.BranchConditional %b, ^merge, ^merge
    ^merge:
      spirv.mlir.merge // error syntax/unclosed: expected `}`
    spirv.Return
  }
  spirv.func @next(%f: f32) "None" {
    %0 = spirv.Not %f : f32 // error verify/type: found `f32`
    spirv.Return
  }
}

// -----

// A missing opening brace spoils nothing.
spirv.module Logical GLSL450 {
  spirv.func @unopened(%f: f32) "None" // error syntax/unexpected: expected `{`
    %0 = spirv.Not %f : f32 // error verify/type: found `f32`
    spirv.Return
  }
  spirv.func @next(%b: i1) "None" {
    spirv.mlir.selection // error syntax/unexpected: expected `{`
      spirv.BranchConditional %b, ^merge, ^merge
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
}

// -----

fun.func @typo(%i: i32) { // error syntax/unknown-name: did you mean `func.func`?
  %0 = spirv.IAdd %i, %i : i32
  return
}
