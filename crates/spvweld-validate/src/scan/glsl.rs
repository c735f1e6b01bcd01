//! The irregular rules of GLSL.std.450. The source of each is the instruction's description there.

use spvweld_binary::Id;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, AnyExtInst, View};
use spvweld_spec::spirv::StorageClass;

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::rule::Rule;
use crate::typing::vocabulary::{INTEGERS, POINTER};
use crate::{Need, Stages};

impl<'a> Scan<'a> {
    /// The operands of the extended instruction that is being read.
    pub(super) fn extended_operands(&self) -> &'a [Id] {
        self.at.view::<AnyExtInst>().operands()
    }

    pub(crate) fn square_matrix(&mut self) {
        let &[x] = self.extended_operands() else { return };
        let matrix = self.types.of_value(x);
        let is_square = matrix.column_count() == matrix.element().vector_length();
        self.expect(is_square, Rule::INSTRUCTION, x, "a square matrix");
    }

    pub(crate) fn modf_struct(&mut self) {
        let &[x] = self.extended_operands() else { return };
        let result = self.result_type();
        let is_pair = result.member_types() == [self.types.of_value(x).id; 2];
        let x_type = self.names.type_of(x);
        self.expect(
            is_pair,
            Rule::INSTRUCTION,
            result.id,
            format_args!("a struct of two {x_type}"),
        );
    }

    pub(crate) fn frexp(&mut self) {
        let &[_, exp] = self.extended_operands() else { return };
        let exponent = self.types.of_value(exp).pointee();
        let fits = self.check_exponent(exponent, self.result_type());
        let expected = "a pointer to a 32-bit integer for each component of the Result Type";
        self.expect(fits, Rule::INSTRUCTION, exp, expected);
    }

    pub(crate) fn frexp_struct(&mut self) {
        let &[x] = self.extended_operands() else { return };
        let (result, significand) = (self.result_type(), self.types.of_value(x));
        let fits = matches!(result.member_types(), &[first, _] if first == significand.id)
            && self.check_exponent(result.member(1), significand);
        let x_type = self.names.type_of(x);
        let expected = format_args!("a struct of {x_type} and as many 32-bit integers");
        self.expect(fits, Rule::INSTRUCTION, result.id, expected);
    }

    /// Whether `exponent` is a type for the exponents of `significand`. Notes what it needs.
    fn check_exponent(
        &mut self,
        exponent: DeclaredType<'a>,
        significand: DeclaredType<'a>,
    ) -> bool {
        let fits = self.type_is(exponent.id, &const { INTEGERS.widths(&[16, 32]) })
            && self.have_equal_counts(exponent.id, significand.id);
        if fits && self.summary(exponent.id).width == 16 {
            self.need(Need::new(one_of!(; "SPV_AMD_gpu_shader_int16"), "a 16-bit exponent"));
        }
        fits
    }

    pub(crate) fn interpolation(&mut self) {
        const UNLESS_LEGALIZED_LATER: Rule =
            Rule::INSTRUCTION.only_if(|it| !it.target.features.before_hlsl_legalization);
        let &[interpolant, ref position @ ..] = self.extended_operands() else { return };
        // HLSL interpolates a loaded value, which legalization replaces by its pointer.
        let load = view::Load::of(self.types.definition(interpolant));
        let pointer = load.map_or(interpolant, view::Load::pointer);
        self.expect(load.is_none(), UNLESS_LEGALIZED_LATER, interpolant, "a pointer");

        let result = self.result_type().id;
        let pointee = self.types.of_value(pointer).pointee().id;
        let fits = self.is(pointer, &const { POINTER.in_class(&[StorageClass::Input]) })
            && pointee == result;
        let result_name = self.names.type_name(result);
        let expected = format_args!("an `Input` pointer to the Result Type ({result_name})");
        self.expect(fits, Rule::INSTRUCTION, interpolant, expected);

        let mut types = position.iter().map(|&id| self.types.of_value(id).id).chain([result]);
        if types.any(|ty| self.summary(ty).width == 16) {
            let one_of = one_of!(; "SPV_AMD_gpu_shader_half_float");
            self.need(Need::new(one_of, "interpolating with `f16`"));
        }
        self.restrict(
            When::ALWAYS,
            Stages::FRAGMENT,
            "interpolating an input is only for {stages}",
        );
    }
}
