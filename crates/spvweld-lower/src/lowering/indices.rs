//! Arithmetic on indices and conditions, which is done at once as far as they are known.

use spvweld_ir::ops::lists::Entry;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Type, ValueId};

use super::Lowering;
use crate::refusal::{Lowered, refuse};

/// An `index`, as the sum of a SPIR-V value and a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Index {
    variable: Option<ValueId>,
    constant: i64,
}

impl Index {
    pub(crate) const ZERO: Index = Index::constant(0);

    pub(crate) const fn constant(constant: i64) -> Index {
        Index { variable: None, constant }
    }

    pub(crate) fn variable(value: ValueId) -> Index {
        Index { variable: Some(value), constant: 0 }
    }

    pub(crate) fn known(self) -> Option<i64> {
        self.variable.is_none().then_some(self.constant)
    }

    pub(crate) fn plus(self, constant: i64) -> Index {
        Index { constant: self.constant.wrapping_add(constant), ..self }
    }
}

/// When something is to be done.
#[derive(Clone, Copy)]
pub(crate) enum Guard {
    Never,
    Always,
    When(ValueId),
}

impl Guard {
    pub(crate) fn known(holds: bool) -> Guard {
        if holds { Guard::Always } else { Guard::Never }
    }
}

impl Lowering<'_> {
    /// The `index` that `value` of the source is.
    pub(crate) fn index(&mut self, value: ValueId) -> Lowered<Index> {
        let value = self.value(value)?;
        let Some(known) = self.body().constant_integer(value) else {
            return Ok(Index::variable(value));
        };
        if self.is_in_vector_op() {
            self.scaffold(value);
        }
        Ok(Index::constant(known))
    }

    /// A vector op has an index for each lane, so it shares them with its neighbours and leaves no
    /// unused ones. A scalar op has one, and gets the instructions that mlir-opt gives it.
    fn is_in_vector_op(&self) -> bool {
        self.source.is_some_and(|op| self.body()[op].def.name.starts_with("vector."))
    }

    /// The sum or the product of `value` and `constant`.
    fn index_step(&mut self, value: ValueId, constant: i64, is_product: bool) -> ValueId {
        let def = if is_product { &spirv::I_MUL } else { &spirv::I_ADD };
        if !self.is_in_vector_op() {
            return self.apply_integer(def, value, constant);
        }
        let key = (value, constant, is_product);
        self.unrolling.index_steps.get(&key).copied().unwrap_or_else(|| {
            let result = self.apply_integer(def, value, constant);
            self.unrolling.index_steps.insert(key, result);
            result
        })
    }

    pub(crate) fn index_of_entry(&mut self, entry: Entry) -> Lowered<Index> {
        match entry {
            Entry::Number(number) => self.written_index(number),
            Entry::Operand(value) => self.index(value),
        }
    }

    /// A number of an attribute, which the type of `index` has to hold.
    pub(crate) fn written_index(&self, number: i64) -> Lowered<Index> {
        if self.types.options.index == Type::I32 && i32::try_from(number).is_err() {
            refuse!(
                "{number} does not fit a 32-bit `index`; the option `use-64bit-index` widens it"
            );
        }
        Ok(Index::constant(number))
    }

    pub(crate) fn index_value(&mut self, index: Index) -> ValueId {
        match index.variable {
            None => self.integer(self.types.options.index, index.constant),
            Some(value) if index.constant == 0 => value,
            Some(value) => self.index_step(value, index.constant, false),
        }
    }

    pub(crate) fn index_sum(&mut self, lhs: Index, rhs: Index) -> Index {
        let variable = match (lhs.variable, rhs.variable) {
            (Some(lhs), Some(rhs)) => Some(self.apply(&spirv::I_ADD, &[lhs, rhs])),
            (lhs, rhs) => lhs.or(rhs),
        };
        Index { variable, constant: lhs.constant }.plus(rhs.constant)
    }

    pub(crate) fn index_product(&mut self, lhs: Index, rhs: Index) -> Index {
        let (index, factor) = match (lhs.known(), rhs.known()) {
            (_, Some(factor)) => (lhs, factor),
            (Some(factor), _) => (rhs, factor),
            _ => {
                let factors = [lhs, rhs].map(|index| self.index_value(index));
                return Index::variable(self.apply(&spirv::I_MUL, &factors));
            }
        };
        let variable = index.variable.filter(|_| factor != 0).map(|value| match factor {
            1 => value,
            _ => self.index_step(value, factor, true),
        });
        Index { variable, constant: index.constant.wrapping_mul(factor) }
    }

    /// The same, where the instruction for the product is dropped unless something uses it.
    pub(crate) fn index_product_if_used(&mut self, lhs: Index, rhs: Index) -> Index {
        let known_values = self.body().value_count();
        let product = self.index_product(lhs, rhs);
        if let Some(value) = product.variable.filter(|it| it.index() >= known_values) {
            self.scaffold(value);
        }
        product
    }

    /// `start + count * stride`
    pub(crate) fn index_after(&mut self, start: Index, count: Index, stride: Index) -> Index {
        let distance = self.index_product(count, stride);
        self.index_sum(distance, start)
    }

    /// Whether `index` is below `bound`. Unless `is_signed`, a negative index is not.
    pub(crate) fn is_below(&mut self, index: Index, bound: Index, is_signed: bool) -> Guard {
        if let Some((index, bound)) = index.known().zip(bound.known()) {
            return Guard::known(index < bound && (is_signed || index >= 0));
        }
        let operands = [index, bound].map(|it| self.index_value(it));
        let less = if is_signed { &spirv::S_LESS_THAN } else { &spirv::U_LESS_THAN };
        Guard::When(self.apply(less, &operands))
    }

    pub(crate) fn guard(&self, condition: ValueId) -> Guard {
        let known = self.body().constant_integer(condition);
        known.map_or(Guard::When(condition), |bit| Guard::known(bit != 0))
    }

    pub(crate) fn both(&mut self, first: Guard, second: Guard) -> Guard {
        match (first, second) {
            (Guard::Never, _) | (_, Guard::Never) => Guard::Never,
            (Guard::Always, other) | (other, Guard::Always) => other,
            (Guard::When(a), Guard::When(b)) => {
                Guard::When(self.apply(&spirv::LOGICAL_AND, &[a, b]))
            }
        }
    }

    pub(crate) fn guard_value(&mut self, guard: Guard) -> ValueId {
        match guard {
            Guard::When(condition) => condition,
            known => {
                let constant = self.integer(Type::I1, matches!(known, Guard::Always).into());
                self.scaffold(constant)
            }
        }
    }
}
