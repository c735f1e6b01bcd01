//! An op's annotation: the types that its text spells out after the colon, and what stands between
//! them. An editor reads it from the op's format to fill the types in.

use spvweld_syntax::SyntaxKind;

use super::Arity;
use super::format::Element;
use crate::{NewOp, OpRef, Type, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationPiece {
    /// One token, such as `,`, `->` or `to`.
    Token(&'static str),
    Type(Type),
}

use AnnotationPiece::Token;

/// Gives `op` the operands that its format would read from `written`, if their number fits.
pub fn add_written_operands(op: &mut NewOp, written: &[ValueId]) -> Option<()> {
    let form = &op.def.form;
    let required = form.operands.iter().filter(|slot| slot.arity == Arity::One).count();
    let (mut spare, mut rest) = (written.len().checked_sub(required)?, written);
    let mut slots = vec![&[][..]; form.operands.len()];
    for element in flattened(&op.def.compiled().elements, &|_| true) {
        let (&Element::Operands(slot) | &Element::List { slot: Some(slot), .. }) = element else {
            continue;
        };
        let mut take_spare = |most: usize| {
            let count = spare.min(most);
            spare -= count;
            count
        };
        let count = match form.slot(slot).arity {
            Arity::One => 1,
            Arity::Optional => take_spare(1),
            Arity::Many => take_spare(usize::MAX),
        };
        (slots[slot], rest) = rest.split_at_checked(count)?;
    }
    op.operands.extend(slots.concat());
    if form.has_segments() {
        op.extras_mut().segments = slots.iter().map(|values| values.len() as u32).collect();
    }
    rest.is_empty().then_some(())
}

/// The annotation of `op` in its own format. It is empty for an op with a custom syntax.
pub fn annotation(op: OpRef<'_>) -> Vec<AnnotationPiece> {
    let has_values = |element: &Element| match *element {
        Element::Operands(slot) | Element::Types(slot) => !op.slot_range(slot).is_empty(),
        _ => false,
    };
    let elements = flattened(&op.def.compiled().elements, &|group| group.iter().any(has_values));
    let is_colon =
        |element: &&Element| matches!(element, Element::Punctuation(SyntaxKind::Colon, _));
    let mut pieces = Vec::new();
    for element in elements.into_iter().skip_while(|it| !is_colon(it)).skip(1) {
        match *element {
            Element::Punctuation(_, text) | Element::Keyword(text) => pieces.push(Token(text)),
            Element::Types(slot) => {
                pieces.extend(type_list(op.slot_values(slot).map(|value| op.body[value].ty)))
            }
            Element::OperandTypes => pieces.extend(type_list(op.operand_types())),
            Element::Signature => pieces.extend(signature(op)),
            Element::Glue => {}
            _ => break,
        }
    }
    pieces
}

/// The annotation of `op` in the generic form.
pub fn signature(op: OpRef<'_>) -> Vec<AnnotationPiece> {
    let enclosed = |list| [vec![Token("(")], list, vec![Token(")")]].concat();
    let results = type_list(op.result_types());
    let results = if op.results.len() == 1 { results } else { enclosed(results) };
    [enclosed(type_list(op.operand_types())), vec![Token("->")], results].concat()
}

/// `types`, with commas between them.
pub fn type_list(types: impl IntoIterator<Item = Type>) -> Vec<AnnotationPiece> {
    types.into_iter().flat_map(|ty| [Token(","), AnnotationPiece::Type(ty)]).skip(1).collect()
}

/// `elements`, with each optional group either opened up or left out.
fn flattened<'a>(
    elements: &'a [Element],
    is_kept: &dyn Fn(&[Element]) -> bool,
) -> Vec<&'a Element> {
    let open = |element: &'a Element| match element {
        Element::Optional(group) if is_kept(group) => flattened(group, is_kept),
        Element::Optional(_) => Vec::new(),
        _ => vec![element],
    };
    elements.iter().flat_map(open).collect()
}
