//! The extended sets that compute: GLSL.std.450, OpenCL.std and AMD's sets.
//!
//! The source of each row is the instruction's description in its set.

use spvweld_spec::spirv::StorageClass::{
    self, CrossWorkgroup, Function, Generic, Input, UniformConstant, Workgroup,
};

use super::prelude::*;

pub(super) const SETS: &[(&str, &[ExtendedRow])] = &[
    ("GLSL.std.450", GLSL),
    ("OpenCL.std", OPENCL),
    ("SPV_AMD_gcn_shader", AMD_GCN),
    ("SPV_AMD_shader_ballot", AMD_BALLOT),
    ("SPV_AMD_shader_explicit_vertex_parameter", AMD_VERTEX_PARAMETER),
    ("SPV_AMD_shader_trinary_minmax", AMD_TRINARY),
];

const SHORT_FLOATS: Want = FLOATS.widths(&[16, 32]);
const I32S: Want = INTEGERS.bits(32);
const F64: Want = FLOAT.bits(64);

/// Integers of either signedness that have the width and the component count of `other`.
const fn integers_like(other: crate::typing::Entry) -> Want {
    INTEGERS.count_of(other).width_of(other)
}

const GLSL: &[ExtendedRow] = extended_rows! {
    Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | Normalize
        (result: FLOATS, x: type_of(result));
    FMin | FMax | NMin | NMax (result: FLOATS, x: type_of(result), y: type_of(result));
    FClamp | NClamp
        (result: FLOATS, x: type_of(result), min_val: type_of(result), max_val: type_of(result));
    FMix (result: FLOATS, x: type_of(result), y: type_of(result), a: type_of(result));
    Step (result: FLOATS, edge: type_of(result), x: type_of(result));
    SmoothStep (result: FLOATS, edge0: type_of(result), edge1: type_of(result), x: type_of(result));
    Fma (result: FLOATS, a: type_of(result), b: type_of(result), c: type_of(result));

    Radians (result: SHORT_FLOATS, degrees: type_of(result));
    Degrees (result: SHORT_FLOATS, radians: type_of(result));
    Sin | Cos | Tan | Asin | Acos | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Log | Exp2 | Log2
        (result: SHORT_FLOATS, x: type_of(result));
    Atan (result: SHORT_FLOATS, y_over_x: type_of(result));
    Atan2 (result: SHORT_FLOATS, y: type_of(result), x: type_of(result));
    Pow (result: SHORT_FLOATS, x: type_of(result), y: type_of(result));

    SAbs | SSign (result: INTEGERS, x: integers_like(result));
    UMin | SMin | UMax | SMax (result: INTEGERS, x: integers_like(result), y: integers_like(result));
    UClamp | SClamp
        (result: INTEGERS, x: integers_like(result), min_val: integers_like(result), max_val: integers_like(result));
    FindILsb (result: INTEGERS, value: integers_like(result));
    FindSMsb | FindUMsb (result: I32S, value: integers_like(result));
    IMix () => Scan::reserved_instruction;

    Determinant (result: FLOAT.component_of(x), x: MATRIX) => Scan::square_matrix;
    MatrixInverse (result: MATRIX, x: type_of(result)) => Scan::square_matrix;

    Modf (result: FLOATS, x: type_of(result), i: TYPED_POINTER.pointing_to(result));
    ModfStruct (result: STRUCT, x: FLOATS) => Scan::modf_struct;
    Frexp (result: FLOATS, x: type_of(result), exp: TYPED_POINTER) => Scan::frexp;
    FrexpStruct (result: STRUCT, x: FLOATS) => Scan::frexp_struct;
    Ldexp (result: FLOATS, x: type_of(result), exp: INTEGERS.count_of(result));

    PackSnorm4x8 | PackUnorm4x8 (result: I32, v: F32.vector(4));
    PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 (result: I32, v: F32.vector(2));
    PackDouble2x32 (result: F64, v: I32.vector(2));
    UnpackSnorm4x8 | UnpackUnorm4x8 (result: F32.vector(4), p: I32);
    UnpackSnorm2x16 | UnpackUnorm2x16 (result: F32.vector(2), p: I32);
    UnpackHalf2x16 (result: F32.vector(2), v: I32);
    UnpackDouble2x32 (result: I32.vector(2), v: F64);

    Length (result: FLOAT, x: FLOATS.component_type_of(result));
    Distance
        (result: FLOAT, p0: FLOATS.component_type_of(result), p1: FLOATS.component_type_of(result).count_of(p0));
    Cross (result: FLOAT.vector(3), x: type_of(result), y: type_of(result));
    FaceForward (result: FLOATS, n: type_of(result), i: type_of(result), nref: type_of(result));
    Reflect (result: FLOATS, i: type_of(result), n: type_of(result));
    Refract (result: FLOATS, i: type_of(result), n: type_of(result), eta: FLOAT);

    InterpolateAtCentroid (result: SHORT_FLOATS, interpolant: ANY) => Scan::interpolation;
    InterpolateAtSample (result: SHORT_FLOATS, interpolant: ANY, sample: I32) => Scan::interpolation;
    InterpolateAtOffset
        (result: SHORT_FLOATS, interpolant: ANY, offset: SHORT_FLOATS.vector(2)) => Scan::interpolation;
};

const WRITABLE_CLASSES: &[StorageClass] = &[Generic, CrossWorkgroup, Workgroup, Function];
const READABLE_CLASSES: &[StorageClass] =
    &[UniformConstant, Generic, CrossWorkgroup, Workgroup, Function];
const WRITABLE: Want = POINTER.in_class(WRITABLE_CLASSES);
const READABLE: Want = POINTER.in_class(READABLE_CLASSES);
const HALF: Want = FLOAT.bits(16);
const GEOMETRIC: Want = FLOATS.counts(&[1, 2, 3, 4]);
const NUMBER_VECTOR: Want = VECTOR.numeric();
const SHUFFLED: Want = NUMBER_VECTOR.counts(&[2, 4, 8, 16]);

const OPENCL: &[ExtendedRow] = extended_rows! {
    acos | acosh | acospi | asin | asinh | asinpi | atan | atanh | atanpi | cbrt | ceil | cos | cosh
        | cospi | erfc | erf | exp | exp2 | exp10 | expm1 | fabs | floor | lgamma | log | log2 | log10
        | log1p | logb | rint | round | rsqrt | sin | sinh | sinpi | sqrt | tan | tanh | tanpi | tgamma
        | trunc | sign
        | half_cos | half_exp | half_exp2 | half_exp10 | half_log | half_log2 | half_log10
        | half_recip | half_rsqrt | half_sin | half_sqrt | half_tan
        | native_cos | native_exp | native_exp2 | native_exp10 | native_log | native_log2
        | native_log10 | native_recip | native_rsqrt | native_sin | native_sqrt | native_tan
        (result: FLOATS, x: type_of(result));
    atan2 | atan2pi (result: FLOATS, y: type_of(result), x: type_of(result));
    copysign | fdim | fmax | fmin | fmod | hypot | maxmag | minmag | nextafter | pow | powr | remainder
        | half_divide | half_powr | native_divide | native_powr | fmax_common | fmin_common
        (result: FLOATS, x: type_of(result), y: type_of(result));
    fma | mad (result: FLOATS, a: type_of(result), b: type_of(result), c: type_of(result));
    fclamp (result: FLOATS, x: type_of(result), minval: type_of(result), maxval: type_of(result));
    degrees (result: FLOATS, radians: type_of(result));
    radians (result: FLOATS, degrees: type_of(result));
    mix (result: FLOATS, x: type_of(result), y: type_of(result), a: type_of(result));
    step (result: FLOATS, edge: type_of(result), x: type_of(result));
    smoothstep (result: FLOATS, edge0: type_of(result), edge1: type_of(result), x: type_of(result));

    fract (result: FLOATS, x: type_of(result), ptr: WRITABLE.pointing_to(result));
    modf (result: FLOATS, x: type_of(result), iptr: WRITABLE.pointing_to(result));
    sincos (result: FLOATS, x: type_of(result), cosval: WRITABLE.pointing_to(result));
    frexp (result: FLOATS, x: type_of(result), exp: WRITABLE.holding(&I32S.count_of(result)));
    lgamma_r (result: FLOATS, x: type_of(result), signp: WRITABLE.holding(&I32S.count_of(result)));
    remquo
        (result: FLOATS, x: type_of(result), y: type_of(result), quo: WRITABLE.holding(&I32S.count_of(result)));
    ilogb (result: I32S, x: FLOATS.count_of(result));
    ldexp (result: FLOATS, x: type_of(result), k: I32S.count_of(result));
    pown | rootn (result: FLOATS, x: type_of(result), y: I32S.count_of(result));
    nan (result: FLOATS, nancode: integers_like(result));

    s_abs | u_abs | clz | ctz | popcount (result: INTEGERS, x: type_of(result));
    s_abs_diff | u_abs_diff | s_add_sat | u_add_sat | s_sub_sat | u_sub_sat | s_hadd | u_hadd
        | s_rhadd | u_rhadd | s_max | u_max | s_min | u_min | s_mul_hi | u_mul_hi
        (result: INTEGERS, x: type_of(result), y: type_of(result));
    rotate (result: INTEGERS, v: type_of(result), i: type_of(result));
    s_clamp | u_clamp
        (result: INTEGERS, x: type_of(result), minval: type_of(result), maxval: type_of(result));
    s_mad_hi | u_mad_hi (result: INTEGERS, a: type_of(result), b: type_of(result), c: type_of(result));
    s_mad_sat | u_mad_sat (result: INTEGERS, x: type_of(result), y: type_of(result), z: type_of(result));
    s_mul24 | u_mul24 (result: I32S, x: type_of(result), y: type_of(result));
    s_mad24 | u_mad24 (result: I32S, x: type_of(result), y: type_of(result), z: type_of(result));
    s_upsample | u_upsample
        (result: INTEGERS.widths(&[16, 32, 64]), hi: NUMBERS.count_of(result), lo: type_of(hi)) => Scan::upsample;

    cross (result: FLOAT_VECTOR.counts(&[3, 4]), p0: type_of(result), p1: type_of(result));
    distance | fast_distance (result: FLOAT, p0: GEOMETRIC.component_type_of(result), p1: type_of(p0));
    length | fast_length (result: FLOAT, p: GEOMETRIC.component_type_of(result));
    normalize | fast_normalize (result: GEOMETRIC, p: type_of(result));

    bitselect (result: NUMBERS, a: type_of(result), b: type_of(result), c: type_of(result));
    select (result: NUMBERS, a: type_of(result), b: type_of(result), c: integers_like(result));
    shuffle
        (result: SHUFFLED, x: SHUFFLED.component_type_of(result), shuffle_mask: integers_like(result));
    shuffle2
        (result: SHUFFLED, x: SHUFFLED.component_type_of(result), y: type_of(x), shuffle_mask: integers_like(result));

    vloadn
        (result: NUMBER_VECTOR, offset: INTEGER, p: TYPED_POINTER.in_class(READABLE_CLASSES).holding(&component_of(result))) => Scan::vector_load_n;
    vload_half (result: FLOAT, offset: INTEGER, p: READABLE.holding(&HALF)) => Scan::vector_load;
    vload_halfn | vloada_halfn
        (result: FLOAT_VECTOR, offset: INTEGER, p: READABLE.holding(&HALF)) => Scan::vector_load_n;
    vstoren
        (result: VOID, data: NUMBER_VECTOR, offset: INTEGER, p: TYPED_POINTER.in_class(WRITABLE_CLASSES).holding(&component_of(data)))
        => Scan::vector_store_or_prefetch;
    vstore_half | vstore_half_r
        (result: VOID, data: FLOAT.widths(&[32, 64]), offset: INTEGER, p: WRITABLE.holding(&HALF))
        => Scan::vector_store_or_prefetch;
    vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r
        (result: VOID, data: FLOAT_VECTOR.widths(&[32, 64]), offset: INTEGER, p: WRITABLE.holding(&HALF))
        => Scan::vector_store_or_prefetch;
    prefetch
        (result: VOID, ptr: TYPED_POINTER.holding(&NUMBERS).in_class(&[CrossWorkgroup]), num_elements: INTEGER)
        => Scan::vector_store_or_prefetch;
    printf (result: I32, format: READABLE; additional_arguments: ANY) => Scan::printf;
};

// spirv-val does not check the operands of AMD's sets.
const AMD_GCN: &[ExtendedRow] = extended_rows! {
    CubeFaceIndexAMD (result: F32.unenforced(), p: F32.vector(3).unenforced());
    CubeFaceCoordAMD (result: F32.vector(2).unenforced(), p: F32.vector(3).unenforced());
    TimeAMD (result: I64.unenforced());
};

const AMD_BALLOT: &[ExtendedRow] = extended_rows! {
    SwizzleInvocationsAMD (result: SCALARS.unenforced(), data: type_of(result).unenforced(), offset: I32.vector(4).unenforced());
    SwizzleInvocationsMaskedAMD (result: SCALARS.unenforced(), data: type_of(result).unenforced(), mask: I32.vector(3).unenforced());
    WriteInvocationAMD
        (result: SCALARS.unenforced(), input_value: type_of(result).unenforced(), write_value: type_of(result).unenforced(), invocation_index: I32.unenforced());
    MbcntAMD (result: I32.unenforced(), mask: INTEGER.unenforced());
};

const AMD_VERTEX_PARAMETER: &[ExtendedRow] = extended_rows! {
    InterpolateAtVertexAMD
        (result: NUMBERS.unenforced(), interpolant: POINTER.in_class(&[Input]).pointing_to(result).unenforced(), vertex_idx: I32.unenforced());
};

const AMD_TRINARY: &[ExtendedRow] = extended_rows! {
    FMin3AMD | FMax3AMD | FMid3AMD
        (result: FLOATS.unenforced(), x: type_of(result).unenforced(), y: type_of(result).unenforced(), z: type_of(result).unenforced());
    UMin3AMD | SMin3AMD | UMax3AMD | SMax3AMD | UMid3AMD | SMid3AMD
        (result: INTEGERS.unenforced(), x: integers_like(result).unenforced(), y: integers_like(result).unenforced(), z: integers_like(result).unenforced());
};
