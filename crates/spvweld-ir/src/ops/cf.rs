//! The branches of the `cf` dialect.

use std::sync::Arc;

use super::prelude::*;
use crate::attributes::Elements;

const WEIGHTS: AttributeKind = AttributeKind::Other {
    description: "an `array<i32>` of two weights, or none",
    test: |it| match it {
        Attribute::DenseArray(it) => it.ty == Type::I32 && matches!(it.bits.len(), 0 | 2),
        _ => false,
    },
};

ops! {
    BR "cf.br" = Form::new()
        .with(Traits::TERMINATOR)
        .successors(Count::Exactly(1))
        .format("^ attrs");
    COND_BR "cf.cond_br" = Form::new()
        .attributes(slots![optional("branch_weights", WEIGHTS)])
        .operands(slots![one("condition", BOOL)])
        .with(Traits::TERMINATOR)
        .successors(Count::Exactly(2))
        .custom(parse_conditional, print_conditional);
}

fn parse_conditional(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let condition = p.value_use()?;
    p.add_operand(op, condition, Type::I1);
    if p.eat_word("weights") {
        let bits = p.enclosed(SyntaxKind::LeftParen, |p| {
            p.list(SyntaxKind::LeftSquare, |p| p.scalar(Type::I32))
        })?;
        op.set("branch_weights", Attribute::DenseArray(Arc::new(Elements { ty: Type::I32, bits })));
    }
    (0..2).try_for_each(|_| p.expect(SyntaxKind::Comma).and_then(|_| p.successor(op)))?;
    p.optional_dictionary(op)
}

fn print_conditional(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    if let Some(Attribute::DenseArray(weights)) = op.attribute("branch_weights") {
        emit!(p, " weights([{}])", list(weights.bits.iter().map(|&bits| bits as i32)));
    }
    p.text(", ");
    p.separated(op.successors(), Printer::successor);
    p.dictionary(op, &["branch_weights"]);
}
