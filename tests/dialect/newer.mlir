spirv.module Logical GLSL450 requires #spirv.vce<v1.6, [Shader, Linkage, GroupNonUniformBallot, GroupNonUniformQuad, ExpectAssumeKHR, DemoteToHelperInvocation], [SPV_KHR_expect_assume]> {
  spirv.GlobalVariable @sampler bind(0, 0) : !spirv.ptr<!spirv.sampler, UniformConstant>
  spirv.GlobalVariable @other bind(0, 1) : !spirv.ptr<!spvweld.type<TypeSampler>, UniformConstant>
  spirv.func @math(%x: f32, %v: vector<2xf32>, %flags: vector<2xi1>, %n: i32) -> f32 "None" {
    %0 = spirv.GL.NMax %x, %x : f32
    %1 = spirv.GL.Trunc %0 : f32
    %2 = spirv.GL.SmoothStep %v, %v, %v : vector<2xf32>
    %3 = spirv.GL.Refract %v, %v, %x : vector<2xf32>, vector<2xf32>, f32 -> vector<2xf32>
    %4 = spirv.All %flags : vector<2xi1>
    %5 = spirv.KHR.Expect %n, %n : i32
    %6 = spirv.OuterProduct %v, %v : vector<2xf32>, vector<2xf32> -> !spirv.matrix<2 x vector<2xf32>>
    %7 = spirv.GroupNonUniformBroadcastFirst <Subgroup> %x : f32
    %8 = spirv.GroupNonUniformQuadSwap <Subgroup> <Diagonal> %x : f32
    spirv.ReturnValue %1 : f32
  }
  spirv.func @composites(%c: i1, %a: !spirv.struct<(i32, !spirv.array<1 x f32>)>) -> !spirv.struct<(i32, !spirv.array<1 x f32>)> "None" {
    %0 = spirv.Constant [7 : i32, [2.5 : f32]] : !spirv.struct<(i32, !spirv.array<1 x f32>)>
    %1 = spirv.Select %c, %a, %0 : i1, !spirv.struct<(i32, !spirv.array<1 x f32>)>
    spirv.ReturnValue %1 : !spirv.struct<(i32, !spirv.array<1 x f32>)>
  }
  spirv.func @atomics(%p: !spirv.ptr<i32, Workgroup>) "None" {
    %0 = spirv.AtomicLoad <Workgroup> <None> %p : !spirv.ptr<i32, Workgroup>
    spirv.AtomicStore <Workgroup> <None> %p, %0 : !spirv.ptr<i32, Workgroup>
    spirv.Return
  }
  spirv.func @fragment(%image: !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>, %s: !spirv.sampler, %v: vector<2xf32>, %x: f32) "None" {
    %0 = spirv.SampledImage %image, %s : !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>, !spirv.sampler -> !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>
    %1 = spirv.ImageSampleDrefExplicitLod %0, %v, %x ["Lod"], %x : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>, vector<2xf32>, f32, f32 -> f32
    spirv.DemoteToHelperInvocation
    %2 = spirv.DPdx %1 : f32
    spirv.TerminateInvocation
  }
}
