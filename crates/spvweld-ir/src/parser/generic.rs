//! The generic form that any op may be written in:
//! `"name"(operands)[successors] <properties> (regions) {attributes} : type`.

use spvweld_diagnostics::codes::verify;
use spvweld_syntax::SyntaxKind;

use super::{Parsed, Parser};
use crate::{Attribute, NewOp, Successor, Type};

impl Parser<'_> {
    pub(crate) fn generic_op(&mut self, op: &mut NewOp) -> Parsed {
        op.span = self.token.span;
        let name = self.string()?;
        self.resume = self.previous_end;
        self.set_name(op, &name, true)?;
        self.generic_op_after_name(op)
    }

    pub(crate) fn generic_op_after_name(&mut self, op: &mut NewOp) -> Parsed {
        let is_old = self.is_old(op);
        let uses = self.enclosed(SyntaxKind::LeftParen, Self::value_uses)?;
        if self.at(SyntaxKind::LeftSquare) {
            self.enclosed(SyntaxKind::LeftSquare, |p| {
                p.separated(|p| {
                    let successor =
                        Successor { block: p.block_use()?, arguments: Default::default() };
                    op.extras_mut().successors.push(successor);
                    Ok(())
                })
            })?;
        }
        let properties = match self.at(SyntaxKind::LeftAngle) {
            true => Some(self.enclosed(SyntaxKind::LeftAngle, Self::attribute)?),
            false => None,
        };
        if self.at(SyntaxKind::LeftParen) {
            self.enclosed(SyntaxKind::LeftParen, |p| p.separated(|p| p.region(op, &[]).map(drop)))?;
        }
        let dictionary_start = self.token.span.start;
        self.optional_dictionary(op)?;
        if is_old {
            self.old_generic_dictionary(op, dictionary_start);
        }
        self.expect(SyntaxKind::Colon)?;
        let type_span = self.token.span;
        let signature = self.function_type()?;
        self.resume = self.previous_end;
        op.operands = self.resolve_all(&uses, &signature.inputs, type_span)?;
        op.result_types.extend(signature.results.iter().copied());
        if op.def.is_foreign() {
            if properties.is_some() {
                op.extras_mut().foreign_properties = properties;
            }
            return Ok(());
        }
        self.take_properties(op, properties)?;
        self.split_operands(op)
    }

    /// A row's own attributes are its properties. MLIR passes over any others among them.
    fn take_properties(&mut self, op: &mut NewOp, properties: Option<Attribute>) -> Parsed {
        let Some(properties) = properties else { return Ok(()) };
        let Some(entries) = properties.as_dictionary() else {
            return Err(self.fail(
                verify::ATTRIBUTE,
                op.span,
                "the properties of an op must be a dictionary",
            ));
        };
        for (name, value) in entries.iter() {
            if SEGMENT_ATTRIBUTES.contains(&&**name)
                || op.def.form.attributes.iter().any(|slot| slot.name == name)
            {
                op.attributes.set(name.clone(), value.clone());
            }
        }
        Ok(())
    }

    /// The generic form has one list of operands. This gives each successor its arguments, and
    /// each slot its size.
    fn split_operands(&mut self, op: &mut NewOp) -> Parsed {
        let form = &op.def.form;
        let successor_count = op.extras.as_ref().map_or(0, |extras| extras.successors.len());
        let (own, total) = (form.operands.len(), op.operands.len());
        if !form.has_segments()
            && (successor_count == 0 || !form.successors.allows(successor_count))
        {
            return Ok(());
        }
        let [sizes, old_sizes, case_sizes] =
            SEGMENT_ATTRIBUTES.map(|name| match op.attributes.remove(name) {
                Some(Attribute::DenseArray(sizes)) if sizes.ty == Type::I32 => {
                    Some(sizes.bits.iter().map(|&size| size as u32 as usize).collect())
                }
                _ => None,
            });
        let mut sizes: Vec<usize> = match sizes.or(old_sizes) {
            Some(sizes) => sizes,
            None if successor_count == 1 && own <= total => {
                std::iter::repeat_n(1, own).chain([total - own]).collect()
            }
            None => Vec::new(),
        };
        if let Some(case_sizes) = case_sizes {
            sizes.pop();
            sizes.extend(case_sizes);
        }
        if sizes.len() != own + successor_count || sizes.iter().sum::<usize>() != total {
            let message = "`operandSegmentSizes` must give the size of each group of operands";
            return Err(self.fail(verify::ATTRIBUTE, op.span, message));
        }
        let arguments = op.operands.drain(sizes[..own].iter().sum::<usize>()..).collect::<Vec<_>>();
        let (has_segments, mut arguments) = (form.has_segments(), arguments.into_iter());
        let extras = op.extras_mut();
        for (successor, &size) in extras.successors.iter_mut().zip(&sizes[own..]) {
            successor.arguments.extend(arguments.by_ref().take(size));
        }
        if has_segments {
            extras.segments = sizes[..own].iter().map(|&size| size as u32).collect();
        }
        Ok(())
    }
}

const SEGMENT_ATTRIBUTES: [&str; 3] =
    ["operandSegmentSizes", "operand_segment_sizes", "case_operand_segments"];
