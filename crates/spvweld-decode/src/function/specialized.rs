//! `OpSpecConstantOp` as `spirv.SpecConstantOperation`, in the prologue of the function that uses it.

use spvweld_binary::view;
use spvweld_binary::{Id, Instruction};
use spvweld_ir::ops::{Traits, spirv};
use spvweld_ir::{Attribute, Attributes, Name, NewOp, OpDef, Type, ValueId};

use super::regular::core_row;
use crate::module::Decoder;
use crate::module::annotations::location;
use crate::module::constants::zero_value;
use crate::{Decoding, span_of};

/// All that tells one `OpSpecConstantOp` from another.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Operation {
    def: &'static OpDef,
    ty: Type,
    operands: Vec<ValueId>,
    attributes: Attributes,
    name: Option<Name>,
}

impl<'a> Decoder<'a> {
    pub(super) fn spec_constant_operation(
        &mut self,
        definition: Instruction<'a>,
        ty: Type,
    ) -> Decoding<Option<ValueId>> {
        let opcode = definition.word(view::SpecConstantOp::OPCODE);
        let def = core_row(opcode).filter(|def| def.has_any(Traits::SPECIALIZABLE));
        let Some(def) = def else { return Ok(None) };
        let wrapped = if def == &spirv::VECTOR_SHUFFLE {
            self.shuffle_by_parts(definition, ty)?
        } else {
            let operands = self.operands(definition)?;
            self.fill_row(def, definition, &operands[1..])?
        };
        let value = wrapped.and_then(|op| self.wrap(op, ty, definition.result_id()));
        self.values.prologue.has_leftovers |= value.is_none();
        Ok(value)
    }

    /// MLIR wraps no shuffle, so each component is extracted and then inserted into a zero.
    /// Returns the last insertion, which is yet to be wrapped.
    fn shuffle_by_parts(
        &mut self,
        definition: Instruction<'a>,
        ty: Type,
    ) -> Decoding<Option<NewOp>> {
        const UNDEFINED: u32 = u32::MAX;
        let operands = definition.view::<view::SpecConstantOp>().opcode().parameters;
        let &[first, second, ref components @ ..] = operands else {
            return Ok(None);
        };
        let shape = ty.as_vector().filter(|&(count, _)| count as usize == components.len());
        let (Some((_, element)), Some(zero), Some(first_type)) =
            (shape, zero_value(ty), self.definition(first).result_type())
        else {
            return Ok(None);
        };
        let Some((split, _)) = self.ty(first_type)?.as_vector() else { return Ok(None) };
        let at = |def, index| {
            NewOp::new(def, span_of(definition))
                .attribute("indices", Attribute::array([Attribute::i32(index)]))
        };
        // From the last to the first, which is the order that the text's own binary gives.
        let mut parts = Vec::with_capacity(components.len());
        for &component in components.iter().rev() {
            let (vector, index) = match component {
                UNDEFINED => (first, 0),
                _ if component < split => (first, component),
                _ => (second, component - split),
            };
            if !self.is_value(vector) {
                return Ok(None);
            }
            let extraction = at(&spirv::COMPOSITE_EXTRACT, index).operands([self.value(vector)?]);
            let Some(part) = self.wrap(extraction, element, None) else { return Ok(None) };
            parts.push(part);
        }
        let mut last = None;
        for (index, part) in (0..).zip(parts.into_iter().rev()) {
            let so_far = match last {
                Some(insertion) => self.wrap(insertion, ty, None),
                None => Some(self.constant(ty, zero.clone())),
            };
            let Some(so_far) = so_far else { return Ok(None) };
            last = Some(at(&spirv::COMPOSITE_INSERT, index).operands([part, so_far]));
        }
        Ok(last)
    }

    /// The value of `wrapped` as a specialization constant, with the name of `id`.
    fn wrap(&mut self, wrapped: NewOp, ty: Type, id: Option<Id>) -> Option<ValueId> {
        let (def, span) = (wrapped.def, wrapped.span);
        let region = self.body.add_region();
        let block = self.body.append_block(region);
        let wrapped = self.verified(block, wrapped.result(ty))?;
        let (operands, attributes) =
            (self.body[wrapped].operands.to_vec(), self.body[wrapped].attributes.clone());
        let name = id.and_then(|id| self.take_name(id));
        let operation = Operation { def, ty, operands, attributes, name };
        if let Some(&equal) = self.values.operations.get(&operation) {
            return Some(equal);
        }
        let result = self.body.op(wrapped).result();
        self.body[block].ops.push(wrapped);
        self.body.append_op(block, NewOp::new(&spirv::YIELD, span).operands([result]));
        let op = NewOp::new(&spirv::SPEC_CONSTANT_OPERATION, span).region(region).result(ty);
        let op = self.verified(self.values.entry, op)?;
        self.values.prologue.operations.push(op);
        let value = self.body.op(op).result();
        let name = id.and_then(|id| self.take_value_name(id, value));
        self.body[op].extras_mut().location = location(name, None);
        self.values.operations.insert(operation, value);
        Some(value)
    }
}
