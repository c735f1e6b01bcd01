//! Short runs of ops, each from the `i32`s `$a`, `$b` and `$c` to the `i32` `%r`, that are defined
//! for every input. In Vulkan that rules out a signed remainder of a negative number.
//!
//! Ops are apart by `;` and lack their `spirv.`. `#5` and `#0.5` are an `i32` and an `f32`
//! constant, `I2` and `F3` are vectors of those, and `M32` is three columns of `F2`.

/// Each has one right result.
pub(super) const EXACT: &[&str] = &[
    "%r = IAdd $a, $b : i32",
    "%r = ISub $a, $b : i32",
    "%o = BitwiseOr $b, #1 : i32; %r = IMul $a, %o : i32",
    "%n = Not $a : i32; %m = SNegate $b : i32; %r = BitwiseXor %n, %m : i32",
    "%k = IMul #7, #-3 : i32; %z = ISub $b, $b : i32; %s = IAdd %z, $a : i32; %r = IAdd %k, %s : i32",
    "%q = SMod #17, #3 : i32; %s = ShiftRightArithmetic #-64, %q : i32, i32; %r = ISub $a, %s : i32",
    "%d = BitwiseOr $b, #1 : i32; %q = UDiv $a, %d : i32; %m = UMod $a, %d : i32; %r = IAdd %q, %m : i32",
    "%m = UMod $a, #24 : i32; %n = UMod %m, #8 : i32; %r = IAdd %n, $b : i32",
    "%h = ShiftRightArithmetic $a, #1 : i32, i32; %e = ShiftRightArithmetic $b, #20 : i32, i32; \
     %d = BitwiseOr %e, #1 : i32; %q = SDiv %h, %d : i32; %p = GL.SAbs %h : i32; %o = GL.SAbs %d : i32; \
     %m = SRem %p, %o : i32; %n = SMod %p, #1000 : i32; %s = IAdd %q, %m : i32; %r = BitwiseXor %s, %n : i32",
    "%n = BitwiseAnd $b, #31 : i32; %s = ShiftLeftLogical $a, %n : i32, i32; %r = BitwiseXor %s, $c : i32",
    "%n = BitwiseAnd $b, #31 : i32; %m = UConvert %n : i32 to i8; %r = ShiftRightArithmetic $a, %m : i32, i8",
    "%n = BitwiseAnd $b, #31 : i32; %m = UConvert %n : i32 to i64; %r = ShiftRightLogical $a, %m : i32, i64",
    "%w = SConvert $a : i32 to i64; %x = IMul %w, %w : i64; %y = ShiftRightLogical %x, #17 : i64, i32; \
     %r = UConvert %y : i64 to i32",
    "%h = SConvert $a : i32 to i16; %s = SConvert %h : i16 to i32; %u = UConvert %h : i16 to i32; \
     %m = BitwiseAnd %u, #65535 : i32; %r = IAdd %s, %m : i32",
    "%n = BitCount $a : i32; %v = BitReverse $b : i32; %r = IAdd %n, %v : i32",
    "FIELD; %r = BitFieldInsert $a, $c, %at, %n : i32, i32, i32",
    "FIELD; %e = BitFieldSExtract $a, %at, %n : i32, i32, i32; %r = IAdd %e, $c : i32",
    "FIELD; %m = UConvert %n : i32 to i16; %e = BitFieldUExtract $a, %at, %m : i32, i32, i16; %r = IAdd %e, $c : i32",
    "FIELD; %v = CompositeConstruct $a, $c : (i32, i32) -> I2; %w = IMul %v, %v : I2; \
     %o = UConvert %at : i32 to i8; %i = BitFieldInsert %v, %w, %o, %n : I2, i8, i32; \
     %s = BitFieldSExtract %w, %at, %n : I2, i32, i32; %u = BitFieldUExtract %v, %at, %n : I2, i32, i32; \
     %x = BitwiseXor %i, %s : I2; %y = IAdd %x, %u : I2; %r = CompositeExtract %y[1 : i32] : I2",
    "%i = BitFieldInsert $a, $b, #4, #9 : i32, i32, i32; %r = BitFieldInsert %i, #5, #20, #3 : i32, i32, i32",
    "%w = BitFieldUExtract $a, #0, #32 : i32, i32, i32; %e = BitFieldSExtract $b, #7, #0 : i32, i32, i32; \
     %r = IAdd %w, %e : i32",
    "%l = SLessThan $a, $b : i32; %g = UGreaterThanEqual $b, $c : i32; %n = LogicalNot %g : i1; \
     %e = LogicalNotEqual %l, %n : i1; %r = Select %e, $a, $c : i1, i32",
    "%e = IEqual $a, $b : i32; %n = LogicalNot %e : i1; %l = ULessThanEqual $a, $c : i32; \
     %o = LogicalAnd %n, %l : i1; %r = Select %o, $b, $a : i1, i32",
    "%v = CompositeConstruct $a, $b : (i32, i32) -> I2; %w = CompositeConstruct $c, %v : (i32, I2) -> I3; \
     %s = VectorShuffle [4 : i32, 0 : i32, 2 : i32] %v, %w : I2, I3 -> I3; %l = SGreaterThan %s, %w : I3; \
     %m = Select %l, %s, %w : vector<3xi1>, I3; %i = UMod $c, #3 : i32; \
     %n = VectorInsertDynamic $a, %m[%i] : I3, i32; %j = UMod $b, #3 : i32; \
     %r = VectorExtractDynamic %n[%j] : I3, i32",
    "%v = CompositeConstruct $a, $b : (i32, i32) -> I2; %s = CompositeConstruct $c, %v : (i32, I2) -> !spirv.struct<(i32, I2)>; \
     %i = CompositeInsert $c, %s[1 : i32, 0 : i32] : i32 into !spirv.struct<(i32, I2)>; \
     %w = CompositeExtract %i[1 : i32] : !spirv.struct<(i32, I2)>; %x = CompositeExtract %w[0 : i32] : I2; \
     %y = CompositeExtract %i[1 : i32, 1 : i32] : !spirv.struct<(i32, I2)>; %r = ISub %x, %y : i32",
    "%k = Constant dense<[3, -5, 7, 11]> : tensor<4xi32> : !spirv.array<4 x i32>; \
     Store \"Function\" %table, %k : !spirv.array<4 x i32>; %i = BitwiseAnd $b, #3 : i32; \
     %p = AccessChain %table[%i] : !spirv.ptr<!spirv.array<4 x i32>, Function>, i32 -> !spirv.ptr<i32, Function>; \
     %e = Load \"Function\" %p : i32; %r = IMul $a, %e : i32",
    "%p = IAddCarry $a, $b : PAIR; HALVES",
    "%p = IAddCarry $a, #0 : PAIR; HALVES",
    "%p = ISubBorrow $a, $b : PAIR; HALVES",
    "%p = SMulExtended $a, $b : PAIR; HALVES",
    "%p = UMulExtended $a, $b : PAIR; HALVES",
    "%s = SDot $a, $b, <PackedVectorFormat4x8Bit> : i32 -> i32; %u = SUDot $a, $c, <PackedVectorFormat4x8Bit> : i32 -> i32; \
     %x = BitwiseXor %s, %u : i32; %r = UDotAccSat $a, $b, %x, <PackedVectorFormat4x8Bit> : i32 -> i32",
    "%l = GL.FindILsb $a : i32; %u = GL.FindUMsb $b : i32; %s = GL.FindSMsb $c : i32; %x = IMul %l, #1089 : i32; \
     %y = IMul %u, #33 : i32; %z = IAdd %x, %y : i32; %r = IAdd %z, %s : i32",
    "%m = GL.SAbs $a : i32; %s = GL.SSign $b : i32; %k = GL.SClamp $c, #-99, #99 : i32; %u = GL.UMin %m, $b : i32; \
     %v = GL.UClamp $a, #9, #999 : i32; %x = IAdd %s, %k : i32; %y = IAdd %u, %v : i32; %r = ISub %x, %y : i32",
    "FLOATS; %m = FMul %x, %y : f32; %n = FNegate %m : f32; %s = FSub %n, %z : f32; %f = GL.Floor %s : f32; \
     %i = ConvertFToS %f : f32 to i32; %l = FOrdLessThan %x, %y : f32; %r = Select %l, %i, $a : i1, i32",
    "FLOATS; %v = CompositeConstruct %x, %y, %z : (f32, f32, f32) -> F3; %w = VectorTimesScalar %v, %y : (F3, f32) -> F3; \
     %d = Dot %v, %w : F3 -> f32; %e = GL.FAbs %d : f32; %r = Bitcast %e : f32 to i32",
];

/// Each gives an `f32` in `%f`, which a driver may round differently.
pub(super) const ROUNDED: &[&str] = &[
    "%f = FDiv %x, %p : f32",
    "%f = FMod %x, #-0.75 : f32",
    "%f = FRem %x, #0.75 : f32",
    "%d = FConvert %x : f32 to f64; %e = FMul %d, %d : f64; %f = FConvert %e : f64 to f32",
    "%f = GL.FSign %x : f32",
    "%f = GL.Ceil %x : f32",
    "%f = GL.Fract %x : f32",
    "%f = GL.RoundEven %x : f32",
    "%e = FAdd %x, #0.03125 : f32; %f = GL.Round %e : f32",
    "%f = GL.Sqrt %p : f32",
    "%f = GL.InverseSqrt %p : f32",
    "%f = GL.Sin %x : f32",
    "%f = GL.Cos %x : f32",
    "%f = GL.Tan %u : f32",
    "%f = GL.Asin %u : f32",
    "%f = GL.Acos %u : f32",
    "%f = GL.Atan %x : f32",
    "%f = GL.Sinh %x : f32",
    "%f = GL.Cosh %x : f32",
    "%f = GL.Tanh %x : f32",
    "%f = GL.Asinh %x : f32",
    "%f = GL.Acosh %p : f32",
    "%f = GL.Atanh %u : f32",
    "%f = GL.Exp %x : f32",
    "%f = GL.Exp2 %x : f32",
    "%f = GL.Log %p : f32",
    "%f = GL.Log2 %p : f32",
    "%f = GL.Pow %p, %u : f32",
    "%m = GL.FMax %x, %y : f32; %f = GL.FMin %m, %z : f32",
    "%f = GL.FClamp %x, %u, %p : f32",
    "%f = GL.Fma %x, %y, %z : f32",
    "%f = GL.FMix %x : f32, %y : f32, %u : f32 -> f32",
    "%m = UMod $b, #9 : i32; %n = ISub %m, #4 : i32; %f = GL.Ldexp %x : f32, %n : i32 -> f32",
    "%s = GL.FrexpStruct %p : f32 -> !spirv.struct<(f32, i32)>; %m = CompositeExtract %s[0 : i32] : !spirv.struct<(f32, i32)>; \
     %e = CompositeExtract %s[1 : i32] : !spirv.struct<(f32, i32)>; %g = ConvertSToF %e : i32 to f32; %f = FAdd %m, %g : f32",
    "%f = GL.Length %v : F3 -> f32",
    "%f = GL.Distance %v, %w : F3, F3 -> f32",
    "%n = GL.Normalize %w : F3; %f = Dot %n, %v : F3 -> f32",
    "%n = GL.Cross %v, %w : F3; %k = Constant dense<[1.0, 2.0, 4.0]> : F3; %f = Dot %n, %k : F3 -> f32",
    "%n = GL.Reflect %v, %w : F3; %f = Dot %n, %v : F3 -> f32",
    "%h = CompositeConstruct %x, %p : (f32, f32) -> F2; %i = GL.PackHalf2x16 %h : F2 -> i32; %j = IAdd %i, #65536 : i32; \
     %k = GL.UnpackHalf2x16 %j : i32 -> F2; %f = Dot %k, %h : F2 -> f32",
    "%h = CompositeConstruct %u, %v : (f32, F3) -> F4; %i = GL.PackSnorm4x8 %h : F4 -> i32; %j = BitwiseXor %i, $b : i32; \
     %k = GL.UnpackSnorm4x8 %j : i32 -> F4; %f = Dot %k, %h : F4 -> f32",
    "%m = CompositeConstruct %v, %w : (F3, F3) -> M23; %t = Transpose %m : M23 -> M32; %s = MatrixTimesScalar %t, %u : M32, f32; \
     %q = MatrixTimesMatrix %m, %s : M23, M32 -> M33; %c = MatrixTimesVector %q, %v : M33, F3 -> F3; \
     %d = VectorTimesMatrix %c, %m : F3, M23 -> F2; %f = CompositeExtract %d[1 : i32] : F2",
    "%q = FDiv %p, %x : f32; %i = IsInf %q : f32; %n = IsNan %x : f32; %o = LogicalOr %i, %n : i1; %f = Select %o, %y, %z : i1, f32",
];

/// What a [`ROUNDED`] step stands between: `%p` is at least 1, and `%u` is within -1 and 1.
pub(super) const AROUND_ROUNDED: [&str; 2] = [
    "FLOATS; %abs = GL.FAbs %y : f32; %p = FAdd %abs, #1.0 : f32; %u = FMul %z, #0.2 : f32; \
     %v = CompositeConstruct %x, %y, %z : (f32, f32, f32) -> F3; %w = CompositeConstruct %p, %u, %x : (f32, f32, f32) -> F3",
    "%r = Bitcast %f : f32 to i32",
];

/// Words that stand for more, in the order that they are written out.
pub(super) const ABBREVIATIONS: &[[&str; 2]] = &[
    // Half of the fields are empty or whole.
    ["FIELD", "%any = UMod $b, #64 : i32; %centred = ISub %any, #16 : i32; %n = GL.SClamp %centred, #0, #32 : i32; \
               %room = ISub #33, %n : i32; %at = UMod $c, %room : i32"],
    // Eighths from -4 to 4, of which sums and products are exact.
    ["FLOATS", "%ints = CompositeConstruct $a, $b, $c : (i32, i32, i32) -> I3; %low = BitFieldSExtract %ints, #0, #6 : I3, i32, i32; \
                %whole = ConvertSToF %low : I3 to F3; %xyz = VectorTimesScalar %whole, #0.125 : (F3, f32) -> F3; \
                %x = CompositeExtract %xyz[0 : i32] : F3; %y = CompositeExtract %xyz[1 : i32] : F3; %z = CompositeExtract %xyz[2 : i32] : F3"],
    ["HALVES", "%low = CompositeExtract %p[0 : i32] : PAIR; %high = CompositeExtract %p[1 : i32] : PAIR; %r = ISub %low, %high : i32"],
    ["PAIR", "!spirv.struct<(i32, i32)>"],
    [" M23", " !spirv.matrix<2 x F3>"],
    [" M32", " !spirv.matrix<3 x F2>"],
    [" M33", " !spirv.matrix<3 x F3>"],
    ["I2", "vector<2xi32>"],
    ["I3", "vector<3xi32>"],
    ["F2", "vector<2xf32>"],
    ["F3", "vector<3xf32>"],
    ["F4", "vector<4xf32>"],
];
