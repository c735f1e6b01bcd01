// One op or more of each form in the table.

func.func @arithmetic(%i: i32, %f: f32, %v: vector<4xf32>, %bytes: vector<4xi8>) {
  %0 = spirv.IAdd %i, %i {no_signed_wrap} : i32
  %1 = spirv.UMod %0, %i : i32
  %2 = spirv.FNegate %v : vector<4xf32>
  %3 = spirv.IAddCarry %i, %1 : !spirv.struct<(i32, i32)>
  %4 = spirv.Dot %v, %2 : vector<4xf32> -> f32
  %5 = spirv.VectorTimesScalar %v, %f : (vector<4xf32>, f32) -> vector<4xf32>
  %6 = spirv.SDot %bytes, %bytes : vector<4xi8> -> i32
  %7 = spirv.UDotAccSat %i, %i, %6, <PackedVectorFormat4x8Bit> : i32 -> i32
  %8 = spirv.FOrdLessThan %v, %5 : vector<4xf32>
  %9 = spirv.Select %8, %v, %5 : vector<4xi1>, vector<4xf32>
  %10 = spirv.IsNan %f : f32
  %11 = spirv.LogicalNot %10 : i1
  %12 = spirv.ShiftLeftLogical %bytes, %bytes : vector<4xi8>, vector<4xi8>
  %13 = spirv.BitFieldInsert %i, %i, %0, %1 : i32, i32, i32
  %14 = spirv.BitFieldUExtract %bytes, %0, %1 : vector<4xi8>, i32, i32
  %15 = spirv.ConvertFToS %v : vector<4xf32> to vector<4xsi16>
  %16 = spirv.FConvert %f : f32 to bf16
  %17 = spirv.Bitcast %bytes : vector<4xi8> to f32
  %18 = spirv.INTEL.ConvertFToBF16 %f : f32 to i16
  return
}

func.func @extended_sets(%i: i32, %f: f32, %v: vector<2xf32>, %text: !spirv.ptr<i8, UniformConstant>) {
  %0 = spirv.GL.Sqrt %f : f32
  %1 = spirv.GL.FClamp %f, %0, %0 : f32
  %2 = "spirv.GL.Fma"(%f, %f, %v) : (f32, f32, vector<2xf32>) -> f32
  %3 = spirv.GL.FMix %v : vector<2xf32>, %v : vector<2xf32>, %v : vector<2xf32> -> vector<2xf32>
  %4 = spirv.GL.Distance %v, %3 : vector<2xf32>, vector<2xf32> -> f32
  %5 = spirv.GL.Ldexp %f : f32, %i : i32 -> f32
  %6 = spirv.GL.FrexpStruct %f : f32 -> !spirv.struct<(f32, i32)>
  %7 = spirv.GL.PackHalf2x16 %v : vector<2xf32> -> i32
  %8 = spirv.CL.mix %f, %f, %f : f32
  %9 = spirv.CL.printf %text %i, %f : !spirv.ptr<i8, UniformConstant>, i32, f32 -> i32
  %10 = spirv.CL.printf %text : !spirv.ptr<i8, UniformConstant> -> i32
  return
}

func.func @composites(%i: i32, %f: f32, %pair: vector<2xf32>) {
  %0 = spirv.CompositeConstruct %pair, %f : (vector<2xf32>, f32) -> vector<3xf32>
  %1 = spirv.CompositeConstruct %0, %i : (vector<3xf32>, i32) -> !spirv.struct<(vector<3xf32>, i32)>
  %2 = spirv.CompositeExtract %1[0 : i32, 2 : i32] : !spirv.struct<(vector<3xf32>, i32)>
  %3 = spirv.CompositeInsert %2, %pair[1 : i32] : f32 into vector<2xf32>
  %4 = spirv.VectorExtractDynamic %0[%i] : vector<3xf32>, i32
  %5 = spirv.VectorInsertDynamic %4, %0[%i] : vector<3xf32>, i32
  %6 = spirv.VectorShuffle [4 : i32, 0xffffffff : i32] %pair, %5 : vector<2xf32>, vector<3xf32> -> vector<2xf32>
  return
}

!tile = !spirv.coopmatrix<8x8xi32, Subgroup, MatrixAcc>
func.func @matrices(%m: !spirv.matrix<3 x vector<2xf32>>, %v: vector<3xf32>, %f: f32, %i: i32,
                    %p: !spirv.ptr<i32, StorageBuffer>,
                    %a: !spirv.coopmatrix<8x4xi8, Subgroup, MatrixA>,
                    %b: !spirv.coopmatrix<4x8xi8, Subgroup, MatrixB>) {
  %0 = spirv.Transpose %m : !spirv.matrix<3 x vector<2xf32>> -> !spirv.matrix<2 x vector<3xf32>>
  %1 = spirv.MatrixTimesMatrix %m, %0 : !spirv.matrix<3 x vector<2xf32>>, !spirv.matrix<2 x vector<3xf32>> -> !spirv.matrix<2 x vector<2xf32>>
  %2 = spirv.MatrixTimesVector %m, %v : !spirv.matrix<3 x vector<2xf32>>, vector<3xf32> -> vector<2xf32>
  %3 = spirv.VectorTimesMatrix %2, %m : vector<2xf32>, !spirv.matrix<3 x vector<2xf32>> -> vector<3xf32>
  %4 = spirv.MatrixTimesScalar %m, %f : !spirv.matrix<3 x vector<2xf32>>, f32
  %5 = spirv.KHR.CooperativeMatrixLength : !tile
  %6 = spirv.KHR.CooperativeMatrixLoad %p, %i, <RowMajor>, <Aligned>, 16 : !spirv.ptr<i32, StorageBuffer>, i32 -> !tile
  %7 = spirv.KHR.CooperativeMatrixMulAdd %a, %b, %6, <ASigned|AccSat>
    : !spirv.coopmatrix<8x4xi8, Subgroup, MatrixA>, !spirv.coopmatrix<4x8xi8, Subgroup, MatrixB> -> !tile
  spirv.KHR.CooperativeMatrixStore %p, %7, %i, <ColumnMajor> : !spirv.ptr<i32, StorageBuffer>, !tile, i32
  %8 = spirv.Constant dense<7> : !tile
  return
}

func.func @memory(%i: i32, %shared: !spirv.ptr<i32, Workgroup>) {
  %zero = spirv.Constant 0 : i32
  %0 = spirv.Variable init(%zero) : !spirv.ptr<i32, Function>
  %1 = spirv.Variable : !spirv.ptr<!spirv.struct<(!spirv.array<4 x i32>)>, Function>
  %2 = spirv.AccessChain %1[%zero, %i] : !spirv.ptr<!spirv.struct<(!spirv.array<4 x i32>)>, Function>, i32, i32 -> !spirv.ptr<i32, Function>
  %3 = spirv.PtrAccessChain %shared[%i] : !spirv.ptr<i32, Workgroup>, i32 -> !spirv.ptr<i32, Workgroup>
  %4 = spirv.Load "Function" %2 ["Volatile|Aligned", 4] : i32
  spirv.Store "Workgroup" %3, %4 : i32
  spirv.CopyMemory "Function" %0, "Workgroup" %3, ["Aligned", 4] : i32
  %5 = spirv.PtrCastToGeneric %3 : !spirv.ptr<i32, Workgroup> to !spirv.ptr<i32, Generic>
  %6 = spirv.ConvertPtrToU %5 : !spirv.ptr<i32, Generic> to i64
  %7 = spirv.AtomicIAdd <Workgroup> <AcquireRelease|WorkgroupMemory> %shared, %i : !spirv.ptr<i32, Workgroup>
  %8 = spirv.AtomicIIncrement <Device> <None> %shared : !spirv.ptr<i32, Workgroup>
  %9 = spirv.AtomicCompareExchange <Device> <Acquire> <None> %shared, %7, %8 : !spirv.ptr<i32, Workgroup>
  spirv.ControlBarrier <Workgroup>, <Device>, <Release|UniformMemory>
  spirv.MemoryBarrier <Device>, <None>
  spirv.INTEL.ControlBarrierWait <Workgroup> <Workgroup> <None>
  return
}

func.func @groups(%i: i32, %f: f32, %b: i1, %p: !spirv.ptr<i32, StorageBuffer>) {
  %four = spirv.Constant 4 : i32
  %0 = spirv.GroupFAdd <Workgroup> <InclusiveScan> %f : f32
  %1 = spirv.GroupNonUniformIAdd <Subgroup> <ClusteredReduce> %i cluster_size(%four) : i32, i32 -> i32
  %2 = spirv.GroupNonUniformBroadcast <Subgroup> %f, %four : f32, i32
  %3 = spirv.GroupNonUniformShuffleXor <Subgroup> %f, %i : f32, i32
  %4 = spirv.GroupNonUniformQuadSwap <Subgroup> %f %four : f32, i32
  %5 = spirv.GroupNonUniformRotateKHR <Subgroup> %f, %i, cluster_size(%four) : f32, i32, i32 -> f32
  %6 = spirv.GroupNonUniformElect <Subgroup> : i1
  %7 = spirv.GroupNonUniformBallot <Subgroup> %b : vector<4xi32>
  %8 = spirv.GroupNonUniformBallotBitCount <Subgroup> <Reduce> %7 : vector<4xi32> -> i32
  %9 = spirv.GroupNonUniformBallotFindLSB <Subgroup> %7 : vector<4xi32>, i32
  %10 = spirv.INTEL.SubgroupBlockRead %p : !spirv.ptr<i32, StorageBuffer> -> vector<2xi32>
  spirv.INTEL.SubgroupBlockWrite "StorageBuffer" %p, %10 : vector<2xi32>
  spirv.KHR.AssumeTrue %6
  spirv.EXT.SetMeshOutputs %i, %i : i32, i32
  spirv.EXT.EmitMeshTasks %i, %i, %i : i32, i32, i32
}

!texture = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!storage = !spirv.image<f32, Dim2D, NoDepth, Arrayed, SingleSampled, NoSampler, Rgba8>
func.func @images(%s: !spirv.sampled_image<!texture>, %w: !storage, %uv: vector<2xf32>, %f: f32, %i: i32) {
  %0 = spirv.Image %s : !spirv.sampled_image<!texture>
  %1 = spirv.ImageQuerySize %w : !storage -> vector<3xi32>
  %2 = spirv.ImageFetch %0, %1 : !texture, vector<3xi32> -> vector<4xf32>
  %3 = spirv.ImageRead %w, %1 : !storage, vector<3xi32> -> vector<4xf32>
  spirv.ImageWrite %w, %1, %3 : !storage, vector<3xi32>, vector<4xf32>
  %4 = spirv.ImageSampleImplicitLod %s, %uv ["Bias"], %f : !spirv.sampled_image<!texture>, vector<2xf32>, f32 -> vector<4xf32>
  %5 = spirv.ImageSampleExplicitLod %s, %uv ["Grad"], %uv, %uv
    : !spirv.sampled_image<!texture>, vector<2xf32>, vector<2xf32>, vector<2xf32> -> vector<4xf32>
  %6 = spirv.ImageDrefGather %s, %uv, %f : !spirv.sampled_image<!texture>, vector<2xf32>, f32 -> vector<4xf32>
  return
}

spirv.module @kernels Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], [SPV_KHR_8bit_storage]> {
  spirv.SpecConstant @width spec_id(3) = 64 : i32
  spirv.SpecConstantComposite @size (@width, @width) : vector<2xi32>
  spirv.EXT.SpecConstantCompositeReplicate @cube (@width) : vector<3xi32>
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @data bind(0, 1) {non_writable} : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0]), Block>, StorageBuffer>
  spirv.GlobalVariable @count initializer(@width) : !spirv.ptr<i32, Private>
  spirv.func @outside(i32) -> i32 "Pure" attributes {
    linkage_attributes = #spirv.linkage_attributes<linkage_name = "outside", linkage_type = <Import>>
  }
  spirv.func @main() "None" {
    %0 = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %width = spirv.mlir.referenceof @width : i32
    %double = spirv.SpecConstantOperation wraps "spirv.IAdd"(%width, %width) : (i32, i32) -> i32
    %table = spirv.Constant [dense<[1.5, -0.0]> : vector<2xf32>] : !spirv.array<1 x vector<2xf32>>
    %ones = spirv.EXT.ConstantCompositeReplicate [1 : i32] : !spirv.array<2 x vector<2xi32>>
    %last = spirv.mlir.loop control(Unroll) -> i32 {
      spirv.Branch ^header(%width : i32)
    ^header(%n: i32):
      %more = spirv.ULessThan %n, %double : i32
      spirv.BranchConditional %more [9, 1], ^continue, ^merge
    ^continue:
      %next = spirv.FunctionCall @outside(%n) : (i32) -> i32
      spirv.Branch ^header(%next : i32)
    ^merge:
      spirv.mlir.merge %n : i32
    }
    spirv.mlir.selection {
      spirv.Switch %last : i32, [default: ^merge, 1: ^stop(%last : i32), -2: ^never]
    ^stop(%why: i32):
      spirv.Return
    ^never:
      spirv.Unreachable
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @id
  spirv.ExecutionMode @main "LocalSize", 64, 1, 1
}
