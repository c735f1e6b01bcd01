//! Writes an op in generic form.

use std::sync::Arc;

use super::{Printer, emit};
use crate::attributes::{Elements, text};
use crate::ops::Count;
use crate::types::write_function_type;
use crate::{Attribute, Attributes, OpRef, Type, ValueId};

impl Printer<'_> {
    pub(crate) fn generic(&mut self, op: OpRef<'_>) {
        emit!(self, "{}(", text::quoted(op.name().as_bytes()));
        self.values(op.uses());
        self.text(")");
        if !op.successors().is_empty() {
            self.text("[");
            self.separated(op.successors(), |p, successor| p.block(successor.block));
            self.text("]");
        }
        let is_property = |name: &str| op.def.form.attributes.iter().any(|slot| slot.name == name);
        let own = op.attributes.iter().filter(|(name, _)| is_property(name));
        let mut properties: Attributes =
            own.map(|(name, value)| (name.clone(), value.clone())).collect();
        add_segment_sizes(op, &mut properties);
        match op.extras().and_then(|extras| extras.foreign_properties.as_ref()) {
            Some(foreign) => emit!(self, " <{foreign}>"),
            None if properties.is_empty() => {}
            None => emit!(self, " <{}>", text::dictionary(properties.iter())),
        }
        if !op.regions().is_empty() {
            self.text(" (");
            self.separated(op.regions(), |p, &region| p.region_body(region, false));
            self.text(")");
        }
        self.dictionary_after(" ", op, is_property);
        self.text(" : ");
        self.signature(op.uses(), op);
    }

    /// `(input types) -> result types`
    pub(crate) fn signature(&mut self, inputs: impl Iterator<Item = ValueId>, op: OpRef<'_>) {
        let inputs: Vec<_> = inputs.map(|value| self.body[value].ty).collect();
        let results: Vec<_> = op.result_types().collect();
        write_function_type(&mut self.out, &inputs, &results).expect("a string takes any text");
    }
}

/// The inverse of the parser's splitting of operands.
fn add_segment_sizes(op: OpRef<'_>, properties: &mut Attributes) {
    let form = &op.def.form;
    if !form.has_segments() && matches!(form.successors, Count::Exactly(0 | 1)) {
        return;
    }
    let array = |bits| Attribute::DenseArray(Arc::new(Elements { ty: Type::I32, bits }));
    let own = (0..form.operands.len()).map(|slot| op.slot_range(slot).len());
    let mut sizes: Vec<_> = own
        .chain(op.successors().iter().map(|it| it.arguments.len()))
        .map(|size| size as u64)
        .collect();
    if let Count::AtLeast(fixed) = form.successors {
        let cases = sizes.split_off(form.operands.len() + fixed as usize);
        sizes.push(cases.iter().sum());
        properties.set("case_operand_segments", array(cases));
    }
    properties.set("operandSegmentSizes", array(sizes));
}
