//! Functions: their heads here, and their bodies in the files beside this one.

mod blocks;
mod graphs;
mod instructions;
mod prologue;
mod regular;
mod signedness;
mod specialized;
mod values;

use std::sync::Arc;

use spvweld_binary::view::{self, View};
use spvweld_binary::{IndexedFunction, Instruction};
use spvweld_diagnostics::Span;
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Attributes, BlockId, NewOp, OpId, Type, TypeKind, extension};
use spvweld_spec::spirv::{Decoration, Op, StorageClass};

use crate::Decoding;
use crate::flow::FlowGraph;
use crate::module::Decoder;
pub(crate) use values::DecodedValues;

impl<'a> Decoder<'a> {
    pub(crate) fn function(&mut self, function: &IndexedFunction) -> Decoding<OpId> {
        let head = self.object.instruction(function.offset);
        if !head.is(Op::Function) {
            return self.graph(function);
        }
        let all = || self.object.body(function);
        let line = all().take_while(|it| it.offset < head.offset).last();
        let parameters =
            all().take_while(|it| !it.is(Op::Label)).filter_map(view::FunctionParameter::of);
        let parameters: Vec<_> = parameters.collect();
        let region = self.body.add_region();
        let mut op = NewOp::new(&spirv::FUNC, Span::new(function.range.start, function.range.end))
            .region(region);
        self.describe_symbol(head, line, &mut op)?;
        self.signature(head, &parameters, &mut op)?;
        let op = self.body.add_op(self.block, op);
        if function.has_body {
            let graph = FlowGraph::of(
                self.object,
                function,
                &mut self.notes,
                &mut self.budget,
                &mut self.values.scratch,
            )?;
            let entry = self.body.append_block(region);
            self.values.start_function(entry, graph.bound);
            self.arguments(entry, &parameters)?;
            self.function_body(&graph, entry)?;
            self.finish_prologue(op);
        }
        Ok(op)
    }

    fn signature(
        &mut self,
        head: Instruction<'_>,
        parameters: &[view::FunctionParameter<'_>],
        op: &mut NewOp,
    ) -> Decoding {
        let result = Some(self.result_type(head)?).filter(|&ty| ty != Type::NONE);
        let inputs =
            parameters.iter().map(|it| self.ty(it.result_type())).collect::<Decoding<Vec<_>>>()?;
        let mut lists = Vec::new();
        for (parameter, &ty) in parameters.iter().zip(&inputs) {
            let mut attributes = self.argument_attributes(parameter.result_id())?;
            state_aliasing(&mut attributes, ty);
            lists.push(attributes);
        }
        if lists.iter().any(|list| !list.is_empty()) {
            let dictionaries = lists.into_iter().map(|list| Attribute::Dictionary(Arc::new(list)));
            op.set("arg_attrs", Attribute::array(dictionaries));
        }
        op.set("function_type", Attribute::Type(Type::function(inputs, result)));
        let control = head.view::<view::Function>().function_control().flags.bits();
        op.set("function_control", self.enumerant(head, &enums::FUNCTION_CONTROL, control));
        Ok(())
    }

    fn arguments(
        &mut self,
        entry: BlockId,
        parameters: &[view::FunctionParameter<'_>],
    ) -> Decoding {
        for parameter in parameters {
            let (ty, id) = (self.ty(parameter.result_type())?, parameter.result_id());
            let value = self.body.add_argument(entry, ty);
            self.values.set(id, value);
            self.take_value_name(id, value);
        }
        Ok(())
    }
}

fn is_physical_pointer(ty: Type) -> bool {
    matches!(ty.as_pointer(), Some((_, StorageClass::PhysicalStorageBuffer)))
}

/// Whether `ty` is a pointer to a physical storage buffer, or an array of those.
fn holds_physical_pointer(ty: Type) -> bool {
    is_physical_pointer(if let TypeKind::Array { element, .. } = *ty.kind() { element } else { ty })
}

/// MLIR wants a parameter that leads to a physical storage buffer to say whether it may alias, in
/// an attribute of its own. One that says nothing may.
fn state_aliasing(attributes: &mut Attributes, ty: Type) {
    use Decoration::*;
    let choices = match ty.pointee() {
        Some(pointee) if is_physical_pointer(pointee) => {
            [(RestrictPointer, "restrict_pointer"), (AliasedPointer, "aliased_pointer")]
        }
        _ => [(Restrict, "restrict"), (Aliased, "aliased")],
    };
    let mut take = |name| attributes.remove(&format!("{}{name}", extension::PREFIX)).is_some();
    let stated = choices.into_iter().find(|&(_, name)| take(name));
    let is_needed = is_physical_pointer(ty) || ty.pointee().is_some_and(holds_physical_pointer);
    if let Some((decoration, _)) = stated.or(is_needed.then_some(choices[1])) {
        attributes.set("spirv.decoration", Attribute::Enum(&enums::DECORATION, decoration as u32));
    }
}
