//! Conversion instructions.

use spvweld_binary::Id;
use spvweld_binary::view::{self, AnyConversion};
use spvweld_spec::spirv::CooperativeMatrixUse;
use spvweld_spec::spirv::StorageClass::{
    self, CodeSectionINTEL, CrossWorkgroup, Function, Generic, Workgroup,
};

use super::prelude::*;
use crate::rule::{Rule, require};
use crate::scan::Traits;

const FLOAT_TERMS: Want = FLOATS.or_cooperative_matrix();
const INTEGER_TERMS: Want = INTEGERS.or_cooperative_matrix();
const GENERIC_POINTER: Want = POINTER.in_class(&[Generic]);
const SPECIFIC_CLASSES: &[StorageClass] = &[Workgroup, CrossWorkgroup, Function, CodeSectionINTEL];
const SPECIFIC_POINTER: Want = POINTER.in_class(SPECIFIC_CLASSES);
/// A vector of pointers is of `SPV_INTEL_masked_gather_scatter`.
const POINTERS: Want = POINTER.or(&VECTOR.holding(&POINTER));
const BITS: Want = NUMBERS.or_cooperative_matrix().or(&POINTER);

pub(super) const ROWS: &[Row] = rows! {
    ConvertFToU (result: INTEGER_TERMS.unsigned(), float_value: FLOAT_TERMS) => Scan::conversion;
    ConvertFToS (result: INTEGER_TERMS, float_value: FLOAT_TERMS) => Scan::conversion;
    ConvertSToF (result: FLOAT_TERMS, signed_value: INTEGER_TERMS) => Scan::conversion;
    ConvertUToF (result: FLOAT_TERMS, unsigned_value: INTEGER_TERMS) => Scan::conversion;
    UConvert (result: INTEGER_TERMS.unsigned(), unsigned_value: INTEGER_TERMS.other_width_than(result)) => Scan::conversion;
    SConvert (result: INTEGER_TERMS, signed_value: INTEGER_TERMS.other_width_than(result)) => Scan::conversion;
    FConvert (result: FLOAT_TERMS, float_value: FLOAT_TERMS) => Scan::conversion;
    QuantizeToF16 (result: FLOATS.bits(32), value: type_of(result));
    SatConvertSToU (result: INTEGERS, signed_value: INTEGERS.count_of(result));
    SatConvertUToS (result: INTEGERS, unsigned_value: INTEGERS.count_of(result));
    ConvertPtrToU (result: INTEGERS.unsigned().count_of(pointer), pointer: POINTERS) => Scan::pointer_to_integer;
    ConvertUToPtr (result: POINTERS, integer_value: INTEGERS.count_of(result)) => Scan::integer_to_pointer;
    PtrCastToGeneric (result: GENERIC_POINTER.pointing_like(pointer), pointer: SPECIFIC_POINTER);
    GenericCastToPtr (result: SPECIFIC_POINTER.pointing_like(pointer), pointer: GENERIC_POINTER);
    GenericCastToPtrExplicit (result: SPECIFIC_POINTER.pointing_like(pointer), pointer: GENERIC_POINTER) => Scan::explicit_cast;
    Bitcast (result: BITS, operand: BITS) => Scan::bitcast;
    ConvertUToAccelerationStructureKHR (result: of_type(&[Op::TypeAccelerationStructureKHR]), accel: U64.or(&U32.vector(2)));
    BitcastExtractEXT (result: NUMBERS, base: NUMBERS.count_of(result), offset: INTEGER) => Scan::bitcast_extract;
};

impl Scan<'_> {
    fn conversion(&mut self) {
        self.convert(self.at.op(), self.at.view::<AnyConversion>().operand());
    }

    /// The rules that the conversions between numbers share.
    pub(super) fn convert(&mut self, op: Op, operand: Id) {
        let (from, to) = (self.types.of_value(operand).id, self.result_type().id);
        if self.traits.get(self.at.result_id().unwrap_or(0)).has(Traits::TRANSPOSED) {
            self.transposing_conversion(operand);
        } else {
            let expected =
                format_args!("of the shape of the Result Type ({})", self.names.type_name(to));
            self.expect(self.have_equal_counts(from, to), Rule::INSTRUCTION, operand, expected);
        }
        let is_microscaling =
            |ty| self.traits.get(ty).has(Traits::SUB_BYTE_FLOAT.or(Traits::MICROSCALING8));
        let (consumes, produces) = (is_microscaling(from), is_microscaling(to));
        if op == Op::FConvert {
            let differs = self.summary(from).component != self.summary(to).component;
            self.expect(
                differs,
                Rule::INSTRUCTION,
                operand,
                "of another component type than the Result Type",
            );
            self.expect(
                !produces,
                Rule::vuid("StandaloneSpirv-OpFConvert-12466"),
                to,
                "no microscaling type",
            );
        } else {
            const RULE: Rule = Rule::vuid("StandaloneSpirv-OpConvertFToU-12465");
            self.expect(!consumes, RULE, operand, "of no microscaling type");
            self.expect(!produces, RULE, to, "no microscaling type");
        }
    }

    #[cold]
    pub(super) fn transposing_conversion(&mut self, operand: Id) {
        const RULE: Rule = Rule::document("SPV_EXT_cooperative_matrix_maintenance1");
        let (from, to) = (self.types.of_value(operand), self.result_type());
        let is_transpose = match (from.cooperative_matrix_shape(), to.cooperative_matrix_shape()) {
            (Some(own), Some([scope, rows, columns])) => {
                own.into_iter().zip([scope, columns, rows]).all(|(a, b)| self.may_be_equal(a, b))
            }
            _ => false,
        };
        self.expect(
            is_transpose,
            RULE,
            operand,
            "a cooperative matrix with the result's rows and columns swapped",
        );
        let [from_accumulator, to_accumulator] = [from, to].map(|ty| {
            let matrix: view::TypeCooperativeMatrixKHR = view::View::of(*ty)?;
            let matrix_use = self.types.fixed_integer(matrix.matrix_use())?;
            Some(matrix_use == CooperativeMatrixUse::MatrixAccumulatorKHR as u32)
        });
        let is_allowed = from_accumulator != Some(false) && to_accumulator != Some(true);
        require!(
            self,
            is_allowed,
            RULE,
            (self.at, operand),
            "a conversion that transposes must be from an accumulator to a matrix A or B"
        );
    }

    fn integer_to_pointer(&mut self) {
        let integer = self.types.of_value(self.at.view::<view::ConvertUToPtr>().integer_value());
        self.address_conversion(self.result_type(), integer);
    }

    fn pointer_to_integer(&mut self) {
        self.address_use(Op::ConvertPtrToU);
        let pointer = self.types.of_value(self.at.view::<view::ConvertPtrToU>().pointer());
        self.address_conversion(pointer, self.result_type());
    }

    fn explicit_cast(&mut self) {
        let cast: view::GenericCastToPtrExplicit = self.at.view();
        let class = self.result_type().view::<view::AnyPointerType>().storage_class();
        let expected = format_args!("a pointer into `{:?}`", cast.storage());
        self.expect(class == cast.storage(), Rule::INSTRUCTION, cast.result_type(), expected);
    }

    fn bitcast(&mut self) {
        self.reinterpret(self.at.view::<view::Bitcast>().operand());
        self.matrix_terms();
        self.address_use(Op::Bitcast);
    }

    /// The operand and the result of a bit cast have the same bits.
    pub(super) fn reinterpret(&mut self, operand: Id) {
        const ADDRESS: Want = POINTER.or(&INTEGER.or(&INTEGER_VECTOR.bits(32)));
        let (from_id, to_id) = (self.types.of_value(operand).id, self.result_type().id);
        let (from, to) = (*self.summary(from_id), *self.summary(to_id));
        if from.is_pointer() || to.is_pointer() {
            self.expect_that(operand, Rule::INSTRUCTION, &ADDRESS);
            self.expect_that(to_id, Rule::INSTRUCTION, &ADDRESS);
            return;
        }
        let [own, wanted] = [from, to].map(|it| u64::from(it.width) * u64::from(it.count));
        let is_matrix = from.is_cooperative_matrix() || to.is_cooperative_matrix();
        let fits = (own == wanted || own == 0 || wanted == 0)
            && (!is_matrix || self.have_equal_counts(from_id, to_id));
        let expected =
            format_args!("of the size of the Result Type ({})", self.names.type_name(to_id));
        self.expect(fits, Rule::INSTRUCTION, operand, expected);
    }

    fn bitcast_extract(&mut self) {
        let cast: view::BitcastExtractEXT = self.at.view();
        let (base, result) = (cast.base(), cast.result_type());
        let is_wider =
            self.summary(self.types.of_value(base).id).width > self.summary(result).width;
        self.expect(is_wider, Rule::INSTRUCTION, base, "of wider components than the Result Type");
        let is_tiny = self.traits.get(result).has(Traits::SUB_BYTE_FLOAT);
        self.expect(
            is_tiny,
            Rule::vuid("StandaloneSpirv-Result-12468"),
            result,
            "a float of 4 or 6 bits",
        );
        self.expect_that(base, Rule::vuid("StandaloneSpirv-Base-12469"), &INTEGERS);
    }
}
