//! The `func` dialect.

use super::prelude::*;
use super::signature::*;

ops! {
    FUNC "func.func" = FUNCTION
        .attributes(slots![
            SYMBOL_NAME, FUNCTION_TYPE, ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES,
            optional("sym_visibility", AttributeKind::String),
            optional("no_inline", AttributeKind::Unit),
        ])
        .custom(parse_func, print_func)
        .rule(verify_func);
    RETURN "func.return" = ANY_RETURN.rule(|op| verify_return_from(op, &FUNC));
    CALL "func.call" = Form::new()
        .operands(slots![many("operands", ANY)])
        .results(slots![many("results", ANY)])
        .attributes(slots![
            required("callee", AttributeKind::Symbol),
            ARGUMENT_ATTRIBUTES,
            RESULT_ATTRIBUTES,
            optional("no_inline", AttributeKind::Unit),
        ])
        .format("#callee ( %operands ) attrs : signature")
        .uses(|op, add| use_callee(op, &CALLEE, add));
}

static CALLEE: ExpectedSymbol = ExpectedSymbol { description: "a `func.func`", ops: &[&FUNC] };

/// A terminator that hands on any values.
pub(super) const ANY_RETURN: Form = Form::new()
    .operands(slots![many("values", ANY)])
    .format("attrs { %values : type(values) }")
    .with(Traits::TERMINATOR);

pub(crate) const VISIBILITIES: [&str; 3] = ["public", "private", "nested"];

fn parse_func(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if let Some(visibility) = VISIBILITIES.into_iter().find(|word| p.eat_word(word)) {
        op.set("sym_visibility", Attribute::String(visibility.into()));
    }
    let arguments = parse_signature(p, op)?;
    p.keyword_dictionary(op)?;
    parse_body(p, op, &arguments)
}

fn print_func(p: &mut Printer<'_>, op: OpRef<'_>) {
    visibility(op).inspect(|visibility| emit!(p, " {visibility}"));
    print_signature(p, op);
    p.keyword_dictionary(op, &[&WRITTEN[..], &["sym_visibility"]].concat());
    print_body(p, op);
}

fn visibility(op: OpRef<'_>) -> Option<&str> {
    Some(op.attribute("sym_visibility")?.as_string()?)
}

fn verify_func(op: OpRef<'_>) -> Verdict {
    let visibility = visibility(op).unwrap_or("public");
    ensure!(
        visibility != "public" || op.blocks().next().is_some(),
        op,
        STRUCTURE,
        "a `func.func` without a body must be `private`"
    );
    Ok(())
}
