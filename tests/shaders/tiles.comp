#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 32) in;
layout(constant_id = 3) const uint STEPS = 4;
layout(set = 6, binding = 0) readonly buffer Factors { float16_t factors[]; };
layout(set = 6, binding = 1) buffer Product { float product[]; };
void main() {
  coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
  coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
  coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum = coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
  for (uint step = 0; step < STEPS * 2; step += 2) {
    coopMatLoad(a, factors, step * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, factors, step * 256 + 256, 16, gl_CooperativeMatrixLayoutColumnMajor);
    sum = coopMatMulAdd(a, b, sum);
  }
  coopMatStore(sum, product, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}
