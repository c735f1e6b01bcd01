spirv.module Physical64 OpenCL requires #spirv.vce<v1.1, [Kernel, Addresses, Linkage, Int16, Int64, NamedBarrier], []> {
  spirv.func @f(%x: f32, %n: i32, %at: i64, %p: !spirv.ptr<f32, Function>) "None" {
    spirv.LifetimeStart %p, 0 : !spirv.ptr<f32, Function>
    %0 = spirv.CL.ldexp %x, %n : f32, i32 -> f32
    %1 = spirv.CL.ilogb %x : f32 -> i32
    %2 = spirv.CL.sincos %x, %p : f32, !spirv.ptr<f32, Function> -> f32
    %3 = spirv.CL.vloadn %at, %p, 2 : i64, !spirv.ptr<f32, Function> -> vector<2xf32>
    spirv.CL.vstoren %3, %at, %p : vector<2xf32>, i64, !spirv.ptr<f32, Function>
    %4 = spirv.IsNormal %3 : vector<2xf32>
    %5 = spirv.SatConvertSToU %n : i32 to i16
    %6 = spirv.NamedBarrierInitialize %n : i32 -> !spirv.named_barrier
    spirv.MemoryNamedBarrier %6, <Workgroup>, <None> : !spirv.named_barrier
    spirv.Return
  }
}
