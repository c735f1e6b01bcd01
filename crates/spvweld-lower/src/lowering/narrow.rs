//! Narrow numbers in wide types.
//!
//! Only the low bits of a widened integer mean anything, so sums and products wrap for free. An op
//! that reads the high bits too, such as a division or a comparison, first fills them with the sign
//! or with zeros, unless they are known to be so. A widened float is rounded after each op.

use spvweld_ir::ops::spirv;
use spvweld_ir::types::Signedness;
use spvweld_ir::{Type, ValueId};
use spvweld_spec::spirv::Capability;

use super::Lowering;
use crate::refusal::Lowered;
use crate::types::{Number, scalar_width};

/// How an op reads the high bits of an integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    /// It does not.
    Either,
    Signed,
    Unsigned,
}

impl Sign {
    /// How an integer of the type `ty`, or a vector of them, is extended where no op says.
    pub(crate) fn of_type(ty: Type) -> Sign {
        match ty.scalar().as_integer() {
            Some((_, Signedness::Unsigned)) => Sign::Unsigned,
            _ => Sign::Signed,
        }
    }
}

/// By SPIR-V value: the fewest bits that it is known to fit in, as signed and as unsigned.
#[derive(Default)]
pub(super) struct Extensions(Vec<[u8; 2]>);

impl Extensions {
    const UNKNOWN: [u8; 2] = [u8::MAX; 2];

    fn fits(&self, value: ValueId, sign: Sign, width: u32) -> bool {
        let [signed, unsigned] = self.0.get(value.index()).unwrap_or(&Self::UNKNOWN).map(u32::from);
        match sign {
            Sign::Either => true,
            Sign::Signed => signed <= width || unsigned < width,
            Sign::Unsigned => unsigned <= width,
        }
    }

    fn note(&mut self, value: ValueId, sign: Sign, width: u32) {
        if sign != Sign::Either && width < 32 {
            if self.0.len() <= value.index() {
                self.0.resize(value.index() + 1, Self::UNKNOWN);
            }
            let known = &mut self.0[value.index()][usize::from(sign == Sign::Unsigned)];
            *known = (*known).min(width as u8);
        }
    }

    pub(super) fn note_range(&mut self, value: ValueId, least: i64, greatest: i64) {
        let bits = |magnitude: i64| 64 - magnitude.max(0).leading_zeros();
        match least {
            0.. => self.note(value, Sign::Unsigned, bits(greatest)),
            _ => self.note(value, Sign::Signed, bits(greatest.max(!least)) + 1),
        }
    }
}

impl Lowering<'_> {
    /// `value` as an integer that has the same worth when it is read with `sign`. An `i1` becomes
    /// an `i32`.
    pub(crate) fn extend(&mut self, number: Number, value: ValueId, sign: Sign) -> ValueId {
        let width = number.width();
        let extended = if number.is_bool() {
            self.bool_to_integer(value, number.ty.with_scalar(Type::I32), sign)
        } else if !number.is_widened()
            || number.is_float()
            || self.extensions.fits(value, sign, width)
        {
            return value;
        } else if sign == Sign::Signed {
            let raised = self.apply_integer(&spirv::SHIFT_LEFT_LOGICAL, value, (32 - width).into());
            self.apply_integer(&spirv::SHIFT_RIGHT_ARITHMETIC, raised, (32 - width).into())
        } else {
            self.apply_integer(&spirv::BITWISE_AND, value, (1 << width) - 1)
        };
        self.known_extended(extended, sign, width)
    }

    /// The same in at least 32 bits, also where the target has the narrow type.
    pub(crate) fn promote(&mut self, number: Number, value: ValueId, sign: Sign) -> ValueId {
        if number.is_float() || number.is_emulated() || number.width() >= 32 {
            return self.extend(number, value, sign);
        }
        let def = if sign == Sign::Unsigned { &spirv::U_CONVERT } else { &spirv::S_CONVERT };
        self.convert_to(def, value, Type::I32)
    }

    /// Notes that the high bits of `value`, above `width`, are already as `sign` reads them.
    pub(crate) fn known_extended(&mut self, value: ValueId, sign: Sign, width: u32) -> ValueId {
        self.extensions.note(value, sign, width);
        value
    }

    pub(crate) fn bool_to_integer(&mut self, value: ValueId, ty: Type, sign: Sign) -> ValueId {
        let (zero, one);
        if sign == Sign::Signed {
            (one, zero) = (self.integer(ty, -1), self.integer(ty, 0));
        } else {
            (zero, one) = (self.integer(ty, 0), self.integer(ty, 1));
        }
        self.select(value, one, zero)
    }

    /// The `number` with the low bits of the integer `value`.
    pub(crate) fn truncate(&mut self, number: Number, value: ValueId) -> ValueId {
        if !number.is_bool() {
            return self.convert_to(&spirv::S_CONVERT, value, number.ty);
        }
        let lowest = self.apply_integer(&spirv::BITWISE_AND, value, 1);
        self.apply_integer(&spirv::I_EQUAL, lowest, 1)
    }

    /// The `value` of the integer `from` as one of `to`, extended by `sign` or cut.
    pub(crate) fn resize(
        &mut self,
        from: Number,
        to: Number,
        value: ValueId,
        sign: Sign,
    ) -> ValueId {
        let def = if sign == Sign::Unsigned { &spirv::U_CONVERT } else { &spirv::S_CONVERT };
        let resized = if to.is_bool() {
            return self.truncate(to, value);
        } else if from.is_bool() {
            self.bool_to_integer(value, to.ty, sign)
        } else if from.width() < to.width() {
            let extended = self.extend(from, value, sign);
            self.convert_to(def, extended, to.ty)
        } else {
            return self.convert_to(def, value, to.ty);
        };
        self.known_extended(resized, sign, from.width())
    }

    /// The bits of a `number` of at most 32, in the low end of an `i32`. The rest may be anything.
    pub(crate) fn word_of(&mut self, number: Number, value: ValueId) -> Lowered<ValueId> {
        Ok(match number.source {
            source if source == Type::F16 => {
                self.environment().require("packing an `f16`", Capability::Shader)?;
                let singles = self.convert_to(&spirv::F_CONVERT, value, Type::F32);
                self.map_lanes(singles, |this, single| {
                    let pair = this.join_lanes(&[single, single]);
                    this.out.value(&spirv::GL_PACK_HALF_2X16, &[pair], Type::I32)
                })
            }
            source if source == Type::BF16 => self.round_to_high_half(value),
            _ if number.is_float() => self.convert_to(&spirv::BITCAST, value, Type::I32),
            _ if number.is_bool() => self.extend(number, value, Sign::Unsigned),
            _ if scalar_width(number.ty) < 32 => {
                let word = self.convert_to(&spirv::U_CONVERT, value, Type::I32);
                self.known_extended(word, Sign::Unsigned, number.width())
            }
            _ => self.convert_to(&spirv::BITCAST, value, Type::I32),
        })
    }

    /// The inverse of [`Lowering::word_of`], for as many lanes as `word` has.
    pub(crate) fn number_of(&mut self, number: Number, word: ValueId) -> Lowered<ValueId> {
        Ok(match number.source {
            source if source == Type::F16 => {
                self.environment().require("unpacking an `f16`", Capability::Shader)?;
                let singles = self.map_lanes(word, |this, word| {
                    let pair = Type::vector(2, Type::F32);
                    let pair = this.out.value(&spirv::GL_UNPACK_HALF_2X16, &[word], pair);
                    this.extract(pair, 0)
                });
                self.convert_to(&spirv::F_CONVERT, singles, number.ty)
            }
            source if source == Type::BF16 => {
                let raised = self.apply_integer(&spirv::SHIFT_LEFT_LOGICAL, word, 16);
                self.convert_to(&spirv::BITCAST, raised, Type::F32)
            }
            _ if number.is_float() => self.convert_to(&spirv::BITCAST, word, number.ty),
            _ => self.truncate(number, word),
        })
    }

    /// The high 16 bits of an `f32`, rounded to the nearest, and to the even one on a tie.
    fn round_to_high_half(&mut self, value: ValueId) -> ValueId {
        let bits = self.convert_to(&spirv::BITCAST, value, Type::I32);
        let high = self.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, bits, 16);
        let parity = self.apply_integer(&spirv::BITWISE_AND, high, 1);
        let bias = self.apply_integer(&spirv::I_ADD, parity, 0x7fff);
        let biased = self.apply(&spirv::I_ADD, &[bits, bias]);
        let rounded = self.apply_integer(&spirv::SHIFT_RIGHT_LOGICAL, biased, 16);
        let is_nan = self.apply(&spirv::IS_NAN, &[value]);
        let quiet_nan = self.apply_integer(&spirv::BITWISE_OR, high, 0x40);
        self.select(is_nan, quiet_nan, rounded)
    }

    /// The result of a float op, rounded to the precision of `number`.
    pub(crate) fn round(&mut self, number: Number, value: ValueId) -> Lowered<ValueId> {
        // No device is without both `Shader` and `Kernel`, so nothing runs what is left unrounded.
        if !number.is_widened() || self.environment().client().is_err() {
            return Ok(value);
        }
        let word = self.word_of(number, value)?;
        self.number_of(number, word)
    }

    pub(crate) fn map_lanes(
        &mut self,
        value: ValueId,
        map: impl Fn(&mut Self, ValueId) -> ValueId,
    ) -> ValueId {
        let mut lanes = self.split_lanes(value);
        lanes.iter_mut().for_each(|lane| *lane = map(self, *lane));
        self.join_lanes(&lanes)
    }
}
