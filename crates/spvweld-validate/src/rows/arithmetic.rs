//! Arithmetic, bit, relational, logical and derivative instructions.

use spvweld_binary::Id;
use spvweld_binary::view::{self, AnyBitOperation, AnyIntegerDot, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::Capability;
use spvweld_spec::{Extension, Version};

use super::prelude::*;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::typing::Entry;
use crate::{Need, OneOf};

const FLOAT_TERMS: Want = FLOATS.or_cooperative_matrix();
const INTEGER_TERMS: Want = INTEGERS.or_cooperative_matrix();
const SELECTABLE: Want = SCALARS.or(&of_type(&[
    Op::TypePointer,
    Op::TypeUntypedPointerKHR,
    Op::TypeArray,
    Op::TypeMatrix,
    Op::TypeStruct,
    Op::TypeImage,
    Op::TypeSampler,
    Op::TypeSampledImage,
]));

/// Integers that differ from `other` at most in their signedness.
const fn integers_like(other: Entry) -> Want {
    INTEGER_TERMS.count_of(other).width_of(other)
}

pub(super) const ROWS: &[Row] = rows! {
    FNegate (result: FLOAT_TERMS, operand: type_of(result));
    FAdd | FSub | FDiv (result: FLOAT_TERMS, operand_1: type_of(result), operand_2: type_of(result));
    FMul (result: FLOAT_TERMS, operand_1: type_of(result), operand_2: type_of(result)) => Scan::matrix_terms;
    FRem | FMod (result: FLOATS, operand_1: type_of(result), operand_2: type_of(result));
    FmaKHR (result: FLOATS, operand_1: type_of(result), operand_2: type_of(result), operand_3: type_of(result));
    SNegate (result: INTEGER_TERMS, operand: integers_like(result)) => Scan::matrix_terms;
    IAdd | ISub | IMul | SDiv
        (result: INTEGER_TERMS, operand_1: integers_like(result), operand_2: integers_like(result)) => Scan::matrix_terms;
    SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd
        (result: INTEGERS, operand_1: integers_like(result), operand_2: integers_like(result));
    UDiv (result: INTEGER_TERMS.unsigned(), operand_1: type_of(result), operand_2: type_of(result));
    UMod (result: INTEGERS.unsigned(), operand_1: type_of(result), operand_2: type_of(result));
    IAddCarry | ISubBorrow | UMulExtended (result: STRUCT, operand_1: ANY, operand_2: type_of(operand_1))
        => |scan| scan.two_halves(&const { INTEGERS.unsigned() });
    SMulExtended (result: STRUCT, operand_1: ANY, operand_2: type_of(operand_1)) => |scan| scan.two_halves(&INTEGERS);

    VectorTimesScalar (result: FLOAT_VECTOR, vector: type_of(result), scalar: component_of(result));
    MatrixTimesScalar (result: MATRIX.or_cooperative_matrix(), matrix: type_of(result), scalar: component_of(result));
    VectorTimesMatrix
        (result: FLOAT_VECTOR, vector: element_of(matrix), matrix: MATRIX.component_type_of(result).count_of(result));
    MatrixTimesVector
        (result: element_of(matrix), matrix: MATRIX, vector: FLOAT_VECTOR.component_type_of(matrix).count_of(matrix));
    MatrixTimesMatrix (result: MATRIX, left_matrix: MATRIX, right_matrix: MATRIX.component_type_of(result).count_of(result))
        => Scan::matrix_product;
    OuterProduct
        (result: MATRIX, vector_1: element_of(result), vector_2: FLOAT_VECTOR.component_type_of(result).count_of(result));
    Dot (result: FLOAT, vector_1: FLOAT_VECTOR.component_type_of(result), vector_2: FLOAT_VECTOR.component_type_of(result).count_of(vector_1));

    // SPV_KHR_integer_dot_product
    SDot | SUDot (result: INTEGER, vector_1: INTEGERS, vector_2: INTEGERS.count_of(vector_1)) => Scan::integer_dot;
    UDot (result: INTEGER.unsigned(), vector_1: INTEGERS, vector_2: INTEGERS.count_of(vector_1)) => Scan::integer_dot;
    SDotAccSat | SUDotAccSat (result: INTEGER, vector_1: INTEGERS, vector_2: INTEGERS.count_of(vector_1), accumulator: type_of(result))
        => Scan::integer_dot;
    UDotAccSat (result: INTEGER.unsigned(), vector_1: INTEGERS, vector_2: INTEGERS.count_of(vector_1), accumulator: type_of(result))
        => Scan::integer_dot;
    // SPV_VALVE_mixed_float_dot_product
    FDot2MixAcc32VALVE (result: F32, vector_1: FLOAT.bits(16).vector(2), vector_2: type_of(vector_1), accumulator: type_of(result))
        => |scan| scan.mixed_dot(one_of!(DotProductFloat16AccFloat32VALVE));
    FDot2MixAcc16VALVE
        (result: FLOAT.bits(16), vector_1: FLOAT.vector(2).component_type_of(result), vector_2: type_of(vector_1), accumulator: type_of(result))
        => |scan| scan.mixed_dot(one_of!(DotProductFloat16AccFloat16VALVE));
    FDot4MixAcc32VALVE (result: F32, vector_1: FLOAT.bits(8).vector(4), vector_2: FLOAT.bits(8).vector(4), accumulator: type_of(result));

    ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical
        (result: INTEGERS, base: integers_like(result), shift: INTEGERS.count_of(result));
    Not (result: INTEGERS, operand: integers_like(result));
    BitFieldInsert (result: INTEGERS, base: type_of(result), insert: type_of(result), offset: INTEGER, count: INTEGER) => Scan::bit_base;
    BitFieldSExtract | BitFieldUExtract (result: INTEGERS, base: type_of(result), offset: INTEGER, count: INTEGER) => Scan::bit_base;
    BitReverse (result: INTEGERS, base: type_of(result)) => Scan::bit_base;
    BitCount (result: INTEGERS, base: INTEGERS.count_of(result)) => Scan::bit_base;

    Any | All (result: BOOL, vector: BOOL_VECTOR);
    IsNan | IsInf | IsFinite | IsNormal | SignBitSet (result: BOOLS, x: FLOATS.count_of(result));
    LessOrGreater | Ordered | Unordered (result: BOOLS, x: FLOATS.count_of(result), y: type_of(x));
    LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd (result: BOOLS, operand_1: type_of(result), operand_2: type_of(result));
    LogicalNot (result: BOOLS, operand: type_of(result));
    Select (result: SELECTABLE, condition: BOOL.or(&BOOL_VECTOR.count_of(result)), object_1: type_of(result), object_2: type_of(result))
        => |scan| scan.select(scan.at.view::<view::Select>().condition());
    IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual | ULessThan | SLessThan
        | ULessThanEqual | SLessThanEqual
        (result: BOOLS, operand_1: INTEGERS.count_of(result), operand_2: integers_like(operand_1));
    FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual | FOrdLessThan | FUnordLessThan | FOrdGreaterThan
        | FUnordGreaterThan | FOrdLessThanEqual | FUnordLessThanEqual | FOrdGreaterThanEqual | FUnordGreaterThanEqual
        (result: BOOLS, operand_1: FLOATS.count_of(result), operand_2: type_of(operand_1));

    DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse
        (result: FLOATS.widths(&[16, 32]), p: type_of(result)) => Scan::explicit_derivative;
};

impl Scan<'_> {
    pub(crate) fn derivative(&mut self) {
        self.only_in(Stages::FRAGMENT.or(Stages::WORKGROUPS));
    }

    fn explicit_derivative(&mut self) {
        const HALF_FLOAT: Extension = Extension::of("SPV_AMD_gpu_shader_half_float");
        const WIDTH: Rule =
            Rule::INSTRUCTION.only_if(|it| !it.triple.extensions.contains(HALF_FLOAT));
        self.expect_that(self.result_type().id, WIDTH, &const { FLOATS.bits(32) });
        const GROUPS: Rule = Rule::document("SPV_KHR_compute_shader_derivatives")
            .code(codes::STAGE)
            .in_stages(Stages::WITHOUT_DERIVATIVES)
            .only_if(|it| {
                it.has(Capability::ComputeDerivativeGroupQuadsKHR)
                    || it.has(Capability::ComputeDerivativeGroupLinearKHR)
            });
        require!(
            self,
            false,
            GROUPS,
            self.at,
            "outside a fragment shader, {} needs the execution mode `DerivativeGroupQuadsKHR` or `DerivativeGroupLinearKHR`",
            self.op_name()
        );
    }

    /// What a row does not say of arithmetic on cooperative matrices.
    #[inline]
    pub(super) fn matrix_terms(&mut self) {
        if !self.summary(self.at.result_type().unwrap_or(0)).is_cooperative_matrix() {
            return;
        }
        let (types, result) = (self.types, self.result_type());
        let is_product = matches!(self.at.op(), Op::FMul | Op::IMul);
        let is_allowed = !is_product || result.is(Op::TypeCooperativeMatrixKHR);
        let rule = Rule::document("SPV_NV_cooperative_matrix");
        self.expect(is_allowed, rule, result.id, "a scalar or vector");
        let use_of = |ty| view::TypeCooperativeMatrixKHR::of(ty).map_or(0, |it| it.matrix_use());
        for id in self.operand_ids() {
            let is_alike = self.may_be_equal(use_of(*result), use_of(*types.of_value(id)));
            self.expect(is_alike, Rule::INSTRUCTION, id, "a matrix with the use of the result");
        }
    }

    /// The result is a low and a high part, each of the operands' type.
    fn two_halves(&mut self, half: &Want) {
        let result = self.result_type();
        let is_pair =
            matches!(*result.member_types(), [low, high] if low == high && self.type_is(low, half));
        let expected = format_args!("a struct of two members of one type, {}", half.phrase(&[]));
        self.expect(is_pair, Rule::INSTRUCTION, result.id, expected);
        let (member, names) = (result.member(0).id, self.names);
        for id in self.operand_ids() {
            let expected =
                format_args!("of the type of the result's members, {}", names.type_name(member));
            self.expect(self.types.of_value(id).id == member, Rule::INSTRUCTION, id, expected);
        }
    }

    fn matrix_product(&mut self) {
        let product: view::MatrixTimesMatrix = self.at.view();
        let [left, right] =
            [product.left_matrix(), product.right_matrix()].map(|id| self.types.of_value(id));
        let column = self.result_type().element().id;
        let expected = format_args!(
            "a matrix with the result's column type, {}",
            self.names.type_name(column)
        );
        self.expect(
            left.element().id == column,
            Rule::INSTRUCTION,
            product.left_matrix(),
            expected,
        );
        let columns = left.column_count().unwrap_or(0);
        let expected =
            format_args!("a matrix of {columns} rows, one for each column of the Left Matrix");
        let fits = self.summary(right.element().id).count == columns;
        self.expect(fits, Rule::INSTRUCTION, product.right_matrix(), expected);
    }

    /// A device with `maintenance9` takes any width.
    fn bit_base(&mut self) {
        const RULE: Rule = Rule::vuid("RuntimeSpirv-None-10824").when(When::NARROW_BITWISE);
        self.expect_that(
            self.at.view::<AnyBitOperation>().base(),
            RULE,
            &const { INTEGERS.bits(32) },
        );
    }

    pub(super) fn select(&mut self, condition: Id) {
        let result = self.result_type();
        let phrase = match result.op() {
            Op::TypeVector if !self.is(condition, &VECTOR) => {
                "selecting between vectors by a scalar"
            }
            Op::TypeStruct | Op::TypeArray | Op::TypeMatrix => {
                self.expect_that(condition, Rule::INSTRUCTION, &BOOL);
                "selecting between composites"
            }
            _ => return,
        };
        self.need(Need::new(OneOf::since(Version::V1_4), phrase));
    }

    fn integer_dot(&mut self) {
        const UNSIGNED: Want = INTEGERS.unsigned();
        let (dot, op): (AnyIntegerDot, _) = (self.at.view(), self.at.op());
        let (first, second) = (dot.vector_1(), dot.vector_2());
        let input = *self.summary(self.types.of_value(first).id);
        if !input.is_vector() {
            self.expect_that(first, Rule::INSTRUCTION, &const { I32.or(&INTEGER_VECTOR) });
            self.expect_that(second, Rule::INSTRUCTION, &const { I32.or(&INTEGER_VECTOR) });
            let has_format = dot.packed_vector_format().is_some();
            require!(
                self,
                has_format,
                Rule::INSTRUCTION,
                self.at,
                "{} of scalars must have a Packed Vector Format",
                self.op_name()
            );
            let phrase = "a dot product of packed integers";
            return self.need(Need::new(one_of!(DotProductInput4x8BitPacked), phrase));
        }
        if matches!(op, Op::UDot | Op::UDotAccSat) {
            self.expect_that(first, Rule::INSTRUCTION, &UNSIGNED);
        }
        if !matches!(op, Op::SDot | Op::SDotAccSat) {
            self.expect_that(second, Rule::INSTRUCTION, &UNSIGNED);
        }
        let is_wide_enough = self.summary(dot.result_type()).width >= input.width;
        let expected =
            format_args!("at least as wide as the vectors' components, {} bits", input.width);
        self.expect(is_wide_enough, Rule::INSTRUCTION, dot.result_type(), expected);
        self.need(match (input.width, input.count) {
            (8, 4) => Need::new(
                one_of!(DotProductInput4x8Bit, DotProductInputAll),
                "a dot product of four `i8`",
            ),
            _ => Need::new(one_of!(DotProductInputAll), "a dot product of such vectors"),
        });
    }

    fn mixed_dot(&mut self, for_f16: OneOf) {
        let is_f16 =
            self.operand_ids().first().is_some_and(|&id| self.is(id, &const { FLOATS.ieee() }));
        self.need(match is_f16 {
            true => Need::new(for_f16, "a mixed dot product of `f16`"),
            false => {
                Need::new(one_of!(DotProductBFloat16AccVALVE), "a mixed dot product of `bf16`")
            }
        });
    }
}
