//! Constants, specialization constants, and the other values that come from nowhere.

use spvweld_binary::Id;
use spvweld_binary::view::{self, AnyCompositeConstant, AnyScalarConstant};
use spvweld_spec::grammar::Properties;

use super::composites::COMPOSITE;
use super::declarations::DATA;
use super::prelude::*;
use crate::rule::{Blame, Rule, require};
use crate::scan::ScannedWords;

const SPECIALIZABLE_PART: Want = ANY.such_that("a constant or undefined", is_constant_part);
const FIXED_PART: Want =
    ANY.such_that("undefined, or a constant that cannot be specialized", |scan, id| {
        is_constant_part(scan, id) && !scan.types.definition(id).op().has(Properties::SPECIALIZABLE)
    });
const NULLABLE: Want =
    ANY.such_that("a type that has a null value", |scan, ty| scan.summary(ty).has_null);

fn is_constant_part(scan: &Scan<'_>, id: Id) -> bool {
    let op = scan.types.definition(id).op();
    op.has(Properties::DECLARES_CONSTANT) || matches!(op, Op::Undef | Op::PoisonKHR)
}

pub(super) const ROWS: &[Row] = rows! {
    ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse (result: BOOL);
    Constant | SpecConstant (result: NUMBER) => |scan| {
        let value = scan.at.view::<AnyScalarConstant>().value();
        scan.literal_number(scan.result_type().id, value, view::Constant::VALUE);
    };
    ConstantComposite (result: COMPOSITE; constituent: FIXED_PART) => Scan::composite_constant;
    SpecConstantComposite (result: COMPOSITE; constituent: SPECIALIZABLE_PART) => Scan::composite_constant;
    ConstantCompositeReplicateEXT (result: COMPOSITE, value: FIXED_PART)
        => |scan| scan.replicated_constant(scan.at.view::<view::ConstantCompositeReplicateEXT>().value());
    SpecConstantCompositeReplicateEXT (result: COMPOSITE, value: SPECIALIZABLE_PART)
        => |scan| scan.replicated_constant(scan.at.view::<view::SpecConstantCompositeReplicateEXT>().value());
    ConstantSampler (result: of_type(&[Op::TypeSampler]));
    ConstantNull (result: NULLABLE);
    ConstantDataKHR (result: array_of(&INTEGER)) => |scan| scan.constant_data(scan.at.view::<view::ConstantDataKHR>().data());
    SpecConstantDataKHR (result: array_of(&INTEGER)) => |scan| scan.constant_data(scan.at.view::<view::SpecConstantDataKHR>().data());
    SpecConstantOp () => Scan::specialized_operation;
    Undef | PoisonKHR (result: DATA);
    FreezeKHR (result: ANY, value: type_of(result).unenforced()) => |scan| _ = scan.no_pointer_operands();
};

impl Scan<'_> {
    /// Checks the `words` of a literal of the scalar type `ty`, which start at `index`.
    pub(crate) fn literal_number(&mut self, ty: Id, words: &[u32], index: usize) {
        const RULE: Rule = Rule::section("2.2.1");
        let (width, name) = (self.summary(ty).width, self.names.type_name(ty));
        let (count, given) = (width.div_ceil(32) as usize, words.len());
        let (Some(&last), spare) = (words.last(), width.wrapping_neg() % 32) else { return };
        if require!(
            self,
            given == count,
            RULE,
            Blame::word(self.at, index),
            "a literal of the type {name} takes {count} words, but this has {given}"
        ) && spare != 0
        {
            self.depends_on_more();
            let (extended, filling) = match self.types.get(ty).is_signed() {
                true => {
                    (((last << spare).cast_signed() >> spare).cast_unsigned(), "copies of its sign")
                }
                false => (last << spare >> spare, "zero"),
            };
            require!(
                self,
                extended == last,
                RULE,
                Blame::word(self.at, index),
                "the unused bits of a literal of the type {name} must be {filling}, but its word is {last:#010x}"
            );
        }
    }

    /// In text, MLIR's verifier holds the constituents of a specialization constant against its type.
    fn is_verified_as_text(&self) -> bool {
        self.scanned == ScannedWords::Outline && self.at.op().has(Properties::SPECIALIZABLE)
    }

    fn replicated_constant(&mut self, value: Id) {
        if !self.is_verified_as_text() {
            self.replicate(value);
        }
    }

    fn composite_constant(&mut self) {
        if !self.is_verified_as_text() {
            self.constituents(self.at.view::<AnyCompositeConstant>().constituents());
        }
    }

    /// `SPV_KHR_constant_data`
    fn constant_data(&mut self, data: &[u32]) {
        let (array, given) = (self.result_type(), data.len() as u64);
        let bits = array.fixed_array_length().zip(array.element().width());
        let count = bits.map_or(given.max(1), |(length, width)| {
            (u64::from(length) * u64::from(width)).div_ceil(32)
        });
        require!(
            self,
            given == count,
            Rule::INSTRUCTION,
            self.at,
            "the data of {} takes {count} words, but this has {given}",
            self.names.type_name(array.id)
        );
    }

    /// Holds an `OpSpecConstantOp` against the row of its operation. The irregular rules take the
    /// operands as arguments, since the operation has no view here.
    fn specialized_operation(&mut self) {
        let operation = self.at.view::<view::SpecConstantOp>().opcode();
        let op = operation.kind;
        if !super::signature(op as u32).is_none_or(|it| self.check_row(it)) {
            return;
        }
        match (op, operation.parameters) {
            (Op::VectorShuffle, &[first, second, ref components @ ..]) => {
                self.shuffle([first, second], components)
            }
            (Op::CompositeExtract, &[composite, ref indexes @ ..]) => {
                self.select_part(composite, indexes, self.result_type().id)
            }
            (Op::CompositeInsert, &[object, composite, ref indexes @ ..]) => {
                self.select_part(composite, indexes, object)
            }
            (Op::Select, &[condition, ..]) => self.select(condition),
            (Op::Bitcast, &[operand]) => self.reinterpret(operand),
            (
                Op::SConvert
                | Op::UConvert
                | Op::FConvert
                | Op::ConvertFToS
                | Op::ConvertFToU
                | Op::ConvertSToF
                | Op::ConvertUToF,
                &[operand],
            ) => self.convert(op, operand),
            _ => {}
        }
    }
}
