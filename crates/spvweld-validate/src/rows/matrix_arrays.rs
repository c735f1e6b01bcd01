//! `SPV_QCOM_cooperative_matrix_conversion`, which makes a cooperative matrix of one array from
//! each invocation, and back.

use spvweld_binary::Id;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view;
use spvweld_spec::spirv::CooperativeMatrixUse::{MatrixAKHR, MatrixAccumulatorKHR, MatrixBKHR};
use spvweld_spec::spirv::Scope;

use super::cooperative::KHR_MATRIX;
use super::prelude::*;
use crate::rule::Rule;

const RULE: Rule = Rule::INSTRUCTION;
const ARRAY: Want = of_type(&[Op::TypeArray]);
const HALF_OR_FLOAT: Want = FLOAT.widths(&[16, 32]);
const ELEMENT: Want = I32.or(&HALF_OR_FLOAT);
const FACTOR_ELEMENT: Want = INTEGER.bits(8).or(&HALF_OR_FLOAT);
/// The bits of a row of a matrix A, and of a column of a matrix B.
const FACTOR_BITS: u64 = 256;

pub(super) const ROWS: &[Row] = rows! {
    BitCastArrayQCOM (result: array_of(&ELEMENT), source_array: array_of(&ELEMENT)) => Scan::array_cast;
    ExtractSubArrayQCOM (result: array_of(&ELEMENT), source_array: ARRAY, index: I32) => |scan| {
        let source = scan.at.view::<view::ExtractSubArrayQCOM>().source_array();
        let fits = scan.types.of_value(source).element().id == scan.result_type().element().id;
        scan.expect(fits, RULE, source, "an array of the result's element type");
    };
    CompositeConstructCoopMatQCOM (result: KHR_MATRIX, source_array: ARRAY) => |scan| {
        let (matrix, array) = (scan.result_type(), scan.at.view::<view::CompositeConstructCoopMatQCOM>().source_array());
        scan.matrix_of_arrays((matrix.id, matrix), (array, scan.types.of_value(array)));
    };
    CompositeExtractCoopMatQCOM (result: ARRAY, source_cooperative_matrix: KHR_MATRIX) => |scan| {
        let (array, matrix) = (scan.result_type(), scan.at.view::<view::CompositeExtractCoopMatQCOM>().source_cooperative_matrix());
        scan.matrix_of_arrays((matrix, scan.types.of_value(matrix)), (array.id, array));
    };
};

fn bits(count: Option<u32>, element: DeclaredType<'_>) -> Option<u64> {
    Some(u64::from(count?) * u64::from(element.width()?))
}

fn array_bits(array: DeclaredType<'_>) -> Option<u64> {
    bits(array.fixed_array_length(), array.element())
}

impl<'a> Scan<'a> {
    fn array_cast(&mut self) {
        let source = self.at.view::<view::BitCastArrayQCOM>().source_array();
        if let Some((from, to)) =
            array_bits(self.types.of_value(source)).zip(array_bits(self.result_type()))
        {
            self.expect(
                from == to,
                RULE,
                source,
                format_args!("an array of {to} bits, as the result is"),
            );
        }
    }

    /// Each type comes with the operand to blame for it.
    fn matrix_of_arrays(
        &mut self,
        (matrix_id, matrix): (Id, DeclaredType<'a>),
        (array_id, array): (Id, DeclaredType<'a>),
    ) {
        let (shape, component) = (self.matrix_shape(matrix), matrix.element());
        let is_of_subgroup = shape.scope.is_none_or(|it| it == Scope::Subgroup as u32);
        self.expect(is_of_subgroup, RULE, matrix_id, "a cooperative matrix of `Subgroup` scope");
        let (length, wanted) = match shape.matrix_use {
            Some(MatrixAKHR) => (shape.columns, &FACTOR_ELEMENT),
            Some(MatrixBKHR) => (shape.rows, &FACTOR_ELEMENT),
            Some(MatrixAccumulatorKHR) => (shape.columns, &ELEMENT),
            Some(_) => {
                self.expect(false, RULE, matrix_id, "a matrix A, a matrix B or an accumulator");
                return;
            }
            None => return,
        };
        let expected = format_args!("a matrix whose component is {}", wanted.phrase(&[]));
        self.expect(self.type_is(component.id, wanted), RULE, matrix_id, expected);
        let line_bits = bits(length, component);
        if shape.matrix_use != Some(MatrixAccumulatorKHR) {
            let expected = "a matrix A with rows of 256 bits, or a matrix B with such columns";
            self.expect(line_bits.is_none_or(|it| it == FACTOR_BITS), RULE, matrix_id, expected);
        }
        let is_of_element =
            array.element().id == component.id || self.type_is(array.element().id, &U32);
        self.expect(
            is_of_element,
            RULE,
            array_id,
            "an array of the matrix's component type, or of 32-bit unsigned integers",
        );
        // spirv-val lets an accumulator be made of one word for each column, whatever its width.
        let is_padded = matrix_id == matrix.id
            && shape.matrix_use == Some(MatrixAccumulatorKHR)
            && array.fixed_array_length() == length;
        if let Some((found, wanted)) = array_bits(array).zip(line_bits) {
            self.expect(
                found == wanted || is_padded,
                RULE,
                array_id,
                format_args!(
                    "an array of {wanted} bits, which is what one invocation has of the matrix"
                ),
            );
        }
    }
}
