//! How each SPIR-V op is lowered. An op that is not here is an error.

use std::sync::LazyLock;

use spvweld_ir::ops::llvm;
use spvweld_ir::ops::spirv::*;
use spvweld_ir::{OpDef, Type, ValueId};
use spvweld_passes::RowMap;

use crate::{
    Lowered, Lowering, SourceOp, bits, composites, control_flow, conversions, functions, math,
    memory, runtime, symbols,
};

#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// One LLVM op with the same operands and attributes.
    Direct(&'static OpDef),
    /// An `icmp` or `fcmp` with this predicate.
    Compare(&'static str),
    /// An `atomicrmw` of this kind.
    Atomic(&'static str),
    /// Computes the result, of the given LLVM type, from the operands alone.
    Formula(fn(&mut Lowering<'_>, &[ValueId], Type) -> ValueId),
    /// Gives the result if the op has one.
    Custom(fn(&mut Lowering<'_>, &SourceOp) -> Lowered<Option<ValueId>>),
    /// The op is dropped, since it says nothing that matters to LLVM.
    Dropped,
}

impl Rule {
    pub(crate) fn apply(self, l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
        let SourceOp { operands, ty, .. } = source;
        Ok(match self {
            Rule::Direct(def) => l.reuse(source, def),
            Rule::Compare(predicate) => Some(l.compare(predicate, operands[0], operands[1])),
            Rule::Atomic(kind) => Some(memory::atomic_update(l, source, kind)),
            Rule::Formula(formula) => Some(formula(l, operands, *ty)),
            Rule::Custom(lower) => lower(l, source)?,
            Rule::Dropped => None,
        })
    }
}

#[inline]
pub(crate) fn rule(def: &'static OpDef) -> Option<Rule> {
    static BY_ROW: LazyLock<RowMap<Rule>> = LazyLock::new(|| {
        RULES.iter().flat_map(|&(defs, rule)| defs.iter().map(move |&def| (def, rule))).collect()
    });
    BY_ROW.get(def).copied()
}

macro_rules! rules {
    ($($($def:ident)|+ => $rule:expr;)*) => {{
        use Rule::*;
        &[$((&[$(&$def),+], $rule)),*]
    }};
}

static RULES: &[(&[&OpDef], Rule)] = rules! {
    MODULE => Custom(symbols::module);
    FUNC => Custom(functions::function);
    GLOBAL_VARIABLE => Custom(symbols::global_variable);
    ADDRESS_OF => Custom(symbols::address_of);
    EXECUTION_MODE => Custom(symbols::execution_mode);
    REFERENCE_OF => Custom(symbols::reference_of);
    ENTRY_POINT | KHR_ASSUME_TRUE => Dropped;
    SPEC_CONSTANT | SPEC_CONSTANT_COMPOSITE | EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE => Dropped;
    SPEC_CONSTANT_OPERATION => Custom(control_flow::wrapped_op);

    FUNCTION_CALL => Custom(functions::call);
    RETURN | RETURN_VALUE => Direct(&llvm::RETURN);
    UNREACHABLE => Direct(&llvm::UNREACHABLE);
    BRANCH => Custom(|l, op| control_flow::branch(l, op, &llvm::BR));
    BRANCH_CONDITIONAL => Custom(|l, op| control_flow::branch(l, op, &llvm::COND_BR));
    SWITCH => Custom(|l, op| control_flow::branch(l, op, &llvm::SWITCH));

    VARIABLE => Custom(memory::variable);
    LOAD => Custom(memory::load);
    STORE => Custom(memory::store);
    COPY_MEMORY => Custom(memory::copy);
    ACCESS_CHAIN | PTR_ACCESS_CHAIN | IN_BOUNDS_PTR_ACCESS_CHAIN => Custom(memory::access_chain);
    MEMORY_BARRIER => Direct(&llvm::FENCE);
    ATOMIC_I_ADD | ATOMIC_I_INCREMENT => Atomic("add");
    ATOMIC_I_SUB | ATOMIC_I_DECREMENT => Atomic("sub");
    ATOMIC_AND => Atomic("_and");
    ATOMIC_OR => Atomic("_or");
    ATOMIC_XOR => Atomic("_xor");
    ATOMIC_S_MAX => Atomic("max");
    ATOMIC_S_MIN => Atomic("min");
    ATOMIC_U_MAX => Atomic("umax");
    ATOMIC_U_MIN => Atomic("umin");
    ATOMIC_EXCHANGE => Atomic("xchg");
    EXT_ATOMIC_F_ADD => Atomic("fadd");
    ATOMIC_COMPARE_EXCHANGE | ATOMIC_COMPARE_EXCHANGE_WEAK => Formula(memory::compare_exchange);

    CONSTANT | EXT_CONSTANT_COMPOSITE_REPLICATE => Custom(composites::constant);
    UNDEF => Direct(&llvm::UNDEF);
    SELECT => Direct(&llvm::SELECT);
    COMPOSITE_CONSTRUCT => Formula(composites::construct);
    COMPOSITE_EXTRACT => Custom(composites::extract);
    COMPOSITE_INSERT => Custom(composites::insert);
    VECTOR_SHUFFLE => Custom(composites::shuffle);
    VECTOR_EXTRACT_DYNAMIC => Direct(&llvm::EXTRACT_ELEMENT);
    VECTOR_INSERT_DYNAMIC => Formula(|l, x, ty| l.value(&llvm::INSERT_ELEMENT, &[x[1], x[0], x[2]], ty));
    TRANSPOSE => Custom(composites::transpose);
    MATRIX_TIMES_SCALAR | MATRIX_TIMES_MATRIX | VECTOR_TIMES_MATRIX => Custom(composites::by_columns);
    MATRIX_TIMES_VECTOR => Formula(|l, x, _| composites::matrix_times_vector(l, x[0], x[1]));
    VECTOR_TIMES_SCALAR => Formula(|l, x, _| math::scale(l, x[0], x[1]));
    DOT => Formula(|l, x, _| math::dot(l, x[0], x[1]));

    I_ADD => Direct(&llvm::ADD);
    I_SUB => Direct(&llvm::SUB);
    I_MUL => Direct(&llvm::MUL);
    S_DIV => Direct(&llvm::SDIV);
    U_DIV => Direct(&llvm::UDIV);
    S_REM => Direct(&llvm::SREM);
    U_MOD => Direct(&llvm::UREM);
    S_MOD => Formula(|l, x, _| math::modulo(l, x, math::INTEGER));
    S_NEGATE => Formula(|l, x, _| bits::negate(l, x[0]));
    I_ADD_CARRY => Formula(bits::add_with_carry);
    I_SUB_BORROW => Formula(bits::subtract_with_borrow);
    S_MUL_EXTENDED => Formula(|l, x, ty| bits::multiply_extended(l, x, ty, &llvm::SEXT));
    U_MUL_EXTENDED => Formula(|l, x, ty| bits::multiply_extended(l, x, ty, &llvm::ZEXT));
    S_DOT | S_DOT_ACC_SAT => Formula(|l, x, ty| bits::dot(l, x, ty, [&llvm::SEXT, &llvm::SEXT]));
    SU_DOT | SU_DOT_ACC_SAT => Formula(|l, x, ty| bits::dot(l, x, ty, [&llvm::SEXT, &llvm::ZEXT]));
    U_DOT | U_DOT_ACC_SAT => Formula(|l, x, ty| bits::dot(l, x, ty, [&llvm::ZEXT, &llvm::ZEXT]));
    F_ADD => Direct(&llvm::FADD);
    F_SUB => Direct(&llvm::FSUB);
    F_MUL => Direct(&llvm::FMUL);
    F_DIV => Direct(&llvm::FDIV);
    F_REM => Direct(&llvm::FREM);
    F_MOD => Formula(|l, x, _| math::modulo(l, x, math::FLOAT));
    F_NEGATE => Direct(&llvm::FNEG);

    BITWISE_AND | LOGICAL_AND => Direct(&llvm::AND);
    BITWISE_OR | LOGICAL_OR => Direct(&llvm::OR);
    BITWISE_XOR => Direct(&llvm::XOR);
    NOT | LOGICAL_NOT => Formula(|l, x, _| l.apply_number(&llvm::XOR, x[0], -1.0));
    BIT_COUNT => Direct(&llvm::CTPOP);
    BIT_REVERSE => Direct(&llvm::BITREVERSE);
    SHIFT_LEFT_LOGICAL => Formula(|l, x, ty| bits::shift(l, x, ty, &llvm::SHL));
    SHIFT_RIGHT_LOGICAL => Formula(|l, x, ty| bits::shift(l, x, ty, &llvm::LSHR));
    SHIFT_RIGHT_ARITHMETIC => Formula(|l, x, ty| bits::shift(l, x, ty, &llvm::ASHR));
    BIT_FIELD_INSERT => Formula(bits::insert_field);
    BIT_FIELD_S_EXTRACT => Formula(bits::extract_signed_field);
    BIT_FIELD_U_EXTRACT => Formula(bits::extract_unsigned_field);

    I_EQUAL | LOGICAL_EQUAL => Compare("eq");
    I_NOT_EQUAL | LOGICAL_NOT_EQUAL => Compare("ne");
    S_LESS_THAN => Compare("slt");
    S_LESS_THAN_EQUAL => Compare("sle");
    S_GREATER_THAN => Compare("sgt");
    S_GREATER_THAN_EQUAL => Compare("sge");
    U_LESS_THAN | F_UNORD_LESS_THAN => Compare("ult");
    U_LESS_THAN_EQUAL | F_UNORD_LESS_THAN_EQUAL => Compare("ule");
    U_GREATER_THAN | F_UNORD_GREATER_THAN => Compare("ugt");
    U_GREATER_THAN_EQUAL | F_UNORD_GREATER_THAN_EQUAL => Compare("uge");
    F_UNORD_EQUAL => Compare("ueq");
    F_UNORD_NOT_EQUAL => Compare("une");
    F_ORD_EQUAL => Compare("oeq");
    F_ORD_NOT_EQUAL => Compare("one");
    F_ORD_LESS_THAN => Compare("olt");
    F_ORD_LESS_THAN_EQUAL => Compare("ole");
    F_ORD_GREATER_THAN => Compare("ogt");
    F_ORD_GREATER_THAN_EQUAL => Compare("oge");
    ORDERED => Compare("ord");
    UNORDERED => Compare("uno");
    IS_NAN => Formula(|l, x, _| l.compare("uno", x[0], x[0]));
    IS_INF => Formula(|l, x, _| math::compare_with_infinity(l, "oeq", x[0]));
    IS_FINITE => Formula(|l, x, _| math::compare_with_infinity(l, "olt", x[0]));

    CONVERT_F_TO_S | CONVERT_F_TO_U => Custom(conversions::to_integer);
    CONVERT_S_TO_F | CONVERT_U_TO_F => Custom(conversions::to_float);
    CONVERT_PTR_TO_U => Direct(&llvm::PTRTOINT);
    CONVERT_U_TO_PTR => Direct(&llvm::INTTOPTR);
    S_CONVERT | U_CONVERT => Custom(conversions::between_integers);
    F_CONVERT => Custom(conversions::between_floats);
    BITCAST | PTR_CAST_TO_GENERIC | GENERIC_CAST_TO_PTR => Custom(memory::reinterpret);

    GL_F_ABS | CL_FABS => Direct(&llvm::FABS);
    GL_CEIL | CL_CEIL => Direct(&llvm::CEIL);
    GL_FLOOR | CL_FLOOR => Direct(&llvm::FLOOR);
    GL_ROUND | CL_ROUND => Direct(&llvm::ROUND);
    GL_ROUND_EVEN | CL_RINT => Direct(&llvm::ROUNDEVEN);
    GL_SQRT | CL_SQRT => Direct(&llvm::SQRT);
    GL_EXP | CL_EXP => Direct(&llvm::EXP);
    GL_EXP2 => Direct(&llvm::EXP2);
    GL_LOG | CL_LOG => Direct(&llvm::LOG);
    GL_LOG2 => Direct(&llvm::LOG2);
    GL_POW | CL_POW => Direct(&llvm::POW);
    GL_FMA | CL_FMA => Direct(&llvm::FMA);
    GL_SIN | CL_SIN => Direct(&llvm::SIN);
    GL_COS | CL_COS => Direct(&llvm::COS);
    GL_TAN | CL_TAN => Direct(&llvm::TAN);
    GL_ASIN | CL_ASIN => Direct(&llvm::ASIN);
    GL_ACOS | CL_ACOS => Direct(&llvm::ACOS);
    GL_ATAN | CL_ATAN => Direct(&llvm::ATAN);
    CL_ATAN2 => Direct(&llvm::ATAN2);
    GL_SINH | CL_SINH => Direct(&llvm::SINH);
    GL_COSH | CL_COSH => Direct(&llvm::COSH);
    GL_TANH | CL_TANH => Direct(&llvm::TANH);
    GL_ASINH => Formula(math::asinh);
    GL_ACOSH => Formula(|l, x, _| math::log_of_sum_with_root(l, x[0], -1.0));
    GL_ATANH => Formula(math::atanh);
    CL_ASINH | CL_ACOSH | CL_ATANH | CL_ERF => Custom(runtime::libm);
    GL_F_MAX | CL_FMAX => Direct(&llvm::MAXNUM);
    GL_F_MIN | CL_FMIN => Direct(&llvm::MINNUM);
    GL_S_MAX | CL_S_MAX => Direct(&llvm::SMAX);
    GL_S_MIN | CL_S_MIN => Direct(&llvm::SMIN);
    GL_U_MAX | CL_U_MAX => Direct(&llvm::UMAX);
    GL_U_MIN | CL_U_MIN => Direct(&llvm::UMIN);
    GL_F_CLAMP => Formula(|l, x, _| math::clamp(l, x, &llvm::MAXNUM, &llvm::MINNUM));
    GL_S_CLAMP => Formula(|l, x, _| math::clamp(l, x, &llvm::SMAX, &llvm::SMIN));
    GL_U_CLAMP => Formula(|l, x, _| math::clamp(l, x, &llvm::UMAX, &llvm::UMIN));
    GL_S_ABS | CL_S_ABS => Formula(bits::absolute);
    GL_S_SIGN => Formula(|l, x, _| math::within_one(l, x[0], &llvm::SMAX, &llvm::SMIN));
    GL_F_SIGN => Formula(math::sign);
    GL_FIND_I_LSB => Formula(bits::lowest_bit);
    GL_FIND_U_MSB => Formula(bits::highest_bit);
    GL_FIND_S_MSB => Formula(bits::highest_signed_bit);
    GL_INVERSE_SQRT | CL_RSQRT => Formula(math::inverse_sqrt);
    GL_FRACT => Formula(math::fraction);
    GL_F_MIX | CL_MIX => Formula(math::mix);
    GL_LENGTH => Formula(|l, x, _| math::length(l, x[0]));
    GL_DISTANCE => Formula(math::distance);
    GL_NORMALIZE => Formula(math::normalize);
    GL_CROSS => Formula(math::cross);
    GL_REFLECT => Formula(math::reflect);
    GL_LDEXP => Formula(math::ldexp);
    GL_FREXP_STRUCT => Custom(math::frexp);
    GL_PACK_HALF_2X16 => Formula(math::pack_half);
    GL_UNPACK_HALF_2X16 => Formula(math::unpack_half);
    GL_PACK_SNORM_4X8 => Formula(math::pack_snorm);
    GL_UNPACK_SNORM_4X8 => Formula(math::unpack_snorm);

    CONTROL_BARRIER | INTEL_CONTROL_BARRIER_ARRIVE | INTEL_CONTROL_BARRIER_WAIT => Custom(runtime::barrier);
    GROUP_I_ADD | GROUP_F_ADD | GROUP_S_MIN | GROUP_U_MIN | GROUP_F_MIN | GROUP_S_MAX | GROUP_U_MAX
    | GROUP_F_MAX | KHR_GROUP_I_MUL | KHR_GROUP_F_MUL
    | GROUP_NON_UNIFORM_I_ADD | GROUP_NON_UNIFORM_F_ADD | GROUP_NON_UNIFORM_I_MUL | GROUP_NON_UNIFORM_F_MUL
    | GROUP_NON_UNIFORM_S_MIN | GROUP_NON_UNIFORM_U_MIN | GROUP_NON_UNIFORM_F_MIN
    | GROUP_NON_UNIFORM_S_MAX | GROUP_NON_UNIFORM_U_MAX | GROUP_NON_UNIFORM_F_MAX
    | GROUP_NON_UNIFORM_BITWISE_AND | GROUP_NON_UNIFORM_BITWISE_OR | GROUP_NON_UNIFORM_BITWISE_XOR
    | GROUP_NON_UNIFORM_LOGICAL_AND | GROUP_NON_UNIFORM_LOGICAL_OR | GROUP_NON_UNIFORM_LOGICAL_XOR
        => Custom(runtime::group_reduction);
};
