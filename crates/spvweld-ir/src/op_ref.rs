use std::ops::{Deref, Range};

use spvweld_diagnostics::Span;

use crate::ops::{Traits, spirv};
use crate::{Attribute, BlockId, Body, Name, Op, OpId, Type, ValueId};

/// An op together with its body, for reading.
///
/// The methods that do not return an `Option` trust the op to fit its row of the table, as it
/// does once the verifier has passed it, or has come as far as the row's own rule.
#[derive(Clone, Copy)]
pub struct OpRef<'a> {
    pub body: &'a Body,
    pub id: OpId,
    op: &'a Op,
}

impl Deref for OpRef<'_> {
    type Target = Op;

    #[inline]
    fn deref(&self) -> &Op {
        self.op
    }
}

impl<'a> OpRef<'a> {
    #[inline]
    pub(crate) fn new(body: &'a Body, id: OpId) -> OpRef<'a> {
        OpRef { body, id, op: &body[id] }
    }

    /// The op, borrowed for as long as the body is.
    #[inline]
    pub fn data(self) -> &'a Op {
        self.op
    }

    #[inline]
    pub fn operand_type(self, index: usize) -> Type {
        self.body[self.op.operands[index]].ty
    }

    #[inline]
    pub fn operand_types(self) -> impl ExactSizeIterator<Item = Type> + Clone {
        self.op.operands.iter().map(move |&value| self.body[value].ty)
    }

    /// The first result.
    #[inline]
    pub fn result(self) -> ValueId {
        self.op.results.get(0).expect("an op with a result")
    }

    #[inline]
    pub fn result_type(self) -> Type {
        self.body[self.result()].ty
    }

    #[inline]
    pub fn result_types(self) -> impl ExactSizeIterator<Item = Type> + Clone {
        self.op.results.iter().map(move |value| self.body[value].ty)
    }

    /// The operands in the row's slot of that name.
    pub fn slot(self, name: &str) -> &'a [ValueId] {
        let index = self.def.form.operands.iter().position(|slot| slot.name == name);
        &self.op.operands[self.slot_range(index.expect("an operand slot of the op"))]
    }

    /// Where a slot's values are among the operands or, for a slot past those, the results.
    #[inline]
    pub fn slot_range(self, slot: usize) -> Range<usize> {
        if self.def.compiled().is_fixed_arity {
            let index = slot.checked_sub(self.def.form.operands.len()).unwrap_or(slot);
            return index..index + 1;
        }
        self.varying_slot_range(slot)
    }

    #[inline(never)]
    fn varying_slot_range(self, slot: usize) -> Range<usize> {
        let (form, compiled) = (&self.def.form, self.def.compiled());
        if let Some(varying) = compiled.only_varying.filter(|_| slot < form.operands.len()) {
            let size = (self.operands.len() + 1).saturating_sub(form.operands.len());
            let start = if slot > varying { slot + size - 1 } else { slot };
            return start..start + if slot == varying { size } else { 1 };
        }
        let segments = self.extras().map_or(&[][..], |it| &it.segments);
        match slot.checked_sub(form.operands.len()) {
            None => crate::ops::slot_range(form.operands, self.operands.len(), segments, slot),
            Some(slot) => crate::ops::slot_range(form.results, self.results.len(), &[], slot),
        }
    }

    /// The values of a slot, counting result slots after operand slots.
    #[inline]
    pub fn slot_values(self, slot: usize) -> impl ExactSizeIterator<Item = ValueId> + Clone {
        let is_operand = slot < self.def.form.operands.len();
        self.slot_range(slot).map(move |index| match is_operand {
            true => self.op.operands[index],
            false => self.op.results.get(index).expect("a result in range"),
        })
    }

    #[inline]
    pub fn attribute(self, name: &str) -> Option<&'a Attribute> {
        self.op.attributes.get(name)
    }

    pub fn integer(self, name: &str) -> Option<i64> {
        self.attribute(name)?.as_integer()
    }

    pub fn enumerant(self, name: &str) -> Option<u32> {
        self.attribute(name)?.as_enum()
    }

    /// The name of the symbol that the op defines.
    pub fn symbol_name(self) -> Option<&'a Name> {
        self.attribute("sym_name")?.as_string()
    }

    /// The type of the symbol that the op defines: a function's, variable's or constant's.
    pub fn symbol_type(self) -> Option<Type> {
        crate::ops::symbol_type(&self.op.attributes)
    }

    /// Where the op first mentions the symbol `name`, or else where the op is.
    pub fn symbol_span(self, name: &Name) -> Span {
        let (all, wanted) = (&self.body.symbol_spans, (self.id, name));
        let first = all.get(all.partition_point(|(op, name, _)| (*op, name) < wanted));
        first.filter(|(op, name, _)| (*op, name) == wanted).map_or(self.span, |it| it.2)
    }

    #[inline]
    pub fn parent_op(self) -> Option<OpRef<'a>> {
        self.body.owner(self.op.parent)
    }

    /// The ops around this one, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = OpRef<'a>> {
        std::iter::successors(self.parent_op(), |op| op.parent_op())
    }

    /// The function that the op is in, unless a module lies between.
    pub fn enclosing_function(self) -> Option<OpRef<'a>> {
        let scope =
            self.ancestors().find(|op| op.def.has_any(Traits::FUNCTION.and(Traits::SYMBOL_TABLE)));
        scope.filter(|op| op.def.has_any(Traits::FUNCTION))
    }

    /// The blocks of all of the op's regions.
    #[inline]
    pub fn blocks(self) -> impl DoubleEndedIterator<Item = BlockId> + Clone {
        self.op.regions().iter().flat_map(move |&region| self.body[region].blocks.iter().copied())
    }

    /// The ops directly inside this one.
    pub fn children(self) -> impl Iterator<Item = OpRef<'a>> + Clone {
        self.blocks().flat_map(move |block| self.body.ops_in(block))
    }

    /// This op and every op inside it, each before those inside it.
    pub fn walk(self) -> impl Iterator<Item = OpRef<'a>> {
        self.body.walk_from(&[self.id])
    }
}

impl Body {
    /// Whether the op that defines `value` passes `test`, or is too broken to tell.
    pub(crate) fn may_be_defined_by(
        &self,
        value: ValueId,
        test: impl Fn(OpRef<'_>) -> bool,
    ) -> bool {
        match self.defining_op(value) {
            Some(op) => op.state == crate::OpState::Broken || test(op),
            None => self[value].ty.is_unknown(),
        }
    }

    /// The value of an integer that a `spirv.Constant` defines.
    pub fn constant_integer(&self, value: ValueId) -> Option<i64> {
        self.defining_op(value).filter(|op| op.is(&spirv::CONSTANT))?.integer("value")
    }
}
