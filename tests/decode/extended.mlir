// This text uses what MLIR 22 cannot read. Every spvweld command can.
!image2D = !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>
!Sampler = !spvweld.type<TypeSampler>
!Array = !spvweld.type<TypeArray(f32, @padded), ArrayStride=4 : i32>
!Weights = !spirv.struct<Weights, (!Array [0]), Block>
spirv.module Logical GLSL450 requires #spirv.vce<v1.6, [Shader], []> attributes {spvweld.debug = [["Source", "GLSL", 450, "blur.frag"]], spvweld.decoded, spvweld.types = [{members = ["values"], type = !Weights}]} {
  spirv.GlobalVariable @picture bind(0, 0) : !spirv.ptr<!image2D, UniformConstant>
  spirv.GlobalVariable @nearest bind(0, 1) : !spirv.ptr<!Sampler, UniformConstant>
  spirv.SpecConstant @count spec_id(0) = 3 : i32
  spvweld.global @padded = SpecConstantOp("IAdd", @count, 1 : i32) : i32
  spirv.GlobalVariable @Weights bind(0, 2) : !spirv.ptr<!Weights, StorageBuffer> loc("")
  spirv.GlobalVariable @uv {location = 0 : i32} : !spirv.ptr<vector<2xf32>, Input>
  spirv.GlobalVariable @color {location = 0 : i32} : !spirv.ptr<vector<4xf32>, Output>
  spirv.func @main() "None" {
    %Weights = spirv.mlir.addressof @Weights : !spirv.ptr<!Weights, StorageBuffer>
    %color = spirv.mlir.addressof @color : !spirv.ptr<vector<4xf32>, Output>
    %nearest = spirv.mlir.addressof @nearest : !spirv.ptr<!Sampler, UniformConstant>
    %picture = spirv.mlir.addressof @picture : !spirv.ptr<!image2D, UniformConstant>
    %uv = spirv.mlir.addressof @uv : !spirv.ptr<vector<2xf32>, Input>
    %c0_i32 = spirv.Constant 0 : i32
    %cst = spirv.Constant dense<[1, -1]> : vector<2xsi32>
    %0 = spirv.Load "Input" %uv : vector<2xf32>
    %slope = spvweld.op DPdx(%0) {relaxed_precision} : (vector<2xf32>) -> vector<2xf32> loc("slope"("blur.frag":12:3))
    %1 = spvweld.op AccessChain(%Weights, %c0_i32, %c0_i32) : (!spirv.ptr<!Weights, StorageBuffer>, i32, i32) -> !spirv.ptr<f32, StorageBuffer>
    %2 = spirv.Load "StorageBuffer" %1 : f32
    %3 = spvweld.op ExtInst("GLSL.std.450", "Trunc", %2) : (f32) -> f32
    %4 = spirv.FOrdLessThan %3, %2 : f32
    spirv.mlir.selection control(DontFlatten) {
      spirv.BranchConditional %4, ^bb1, ^bb2
    ^bb1:
      spvweld.exit TerminateInvocation()
    ^bb2:
      spirv.mlir.merge
    }
    %5 = spirv.Load "UniformConstant" %picture : !image2D
    %6 = spirv.Load "UniformConstant" %nearest : !Sampler
    %7 = spvweld.op SampledImage(%5, %6) : (!image2D, !Sampler) -> !spirv.sampled_image<!image2D>
    %8 = spvweld.op ImageSampleExplicitLod(%7, %slope, "Lod|ConstOffset", %3, %cst) : (!spirv.sampled_image<!image2D>, vector<2xf32>, f32, vector<2xsi32>) -> vector<4xf32>
    spirv.Store "Output" %color, %8 : vector<4xf32>
    spirv.Return
  } loc("blur"("blur.frag":10:1))
  spirv.EntryPoint "Fragment" @main, @picture, @nearest, @Weights, @uv, @color
  spirv.ExecutionMode @main "OriginUpperLeft"
}
