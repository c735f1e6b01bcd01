//! The `gpu` dialect.

use super::builtin::ANY_MODULE;
use super::func::ANY_RETURN;
use super::prelude::*;
use super::signature::*;
use crate::parser::Argument;

ops! {
    MODULE "gpu.module" = ANY_MODULE
        .attributes(slots![SYMBOL_NAME, optional("targets", AttributeKind::ArrayOf(&AttributeKind::Any)), optional("offloadingHandler", AttributeKind::Any)])
        .custom(parse_module, print_module);
    /// Its first block takes the arguments, then the workgroup buffers, then the private ones.
    FUNC "gpu.func" = FUNCTION
        .attributes(slots![FUNCTION_TYPE, ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES])
        .custom(parse_func, print_func)
        .rule(verify_func);
    RETURN "gpu.return" = ANY_RETURN.rule(|op| verify_return_from(op, &FUNC));
}

fn parse_module(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.symbol_definition(op)?;
    if p.at(SyntaxKind::LeftAngle) {
        op.set("offloadingHandler", p.enclosed(SyntaxKind::LeftAngle, Parser::attribute)?);
    }
    if p.at(SyntaxKind::LeftSquare) {
        op.set("targets", p.attribute()?);
    }
    parse_module_body(p, op)
}

fn print_module(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_symbol_name(p, op);
    op.attribute("offloadingHandler").inspect(|handler| emit!(p, " <{handler}>"));
    op.attribute("targets").inspect(|targets| emit!(p, " {targets}"));
    p.keyword_dictionary(op, &["sym_name", "offloadingHandler", "targets"]);
    p.region(op.regions()[0], true);
}

fn parse_func(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let mut arguments = parse_signature(p, op)?;
    let workgroup = parse_buffers(p, "workgroup")?;
    op.set("workgroup_attributions", Attribute::integer(workgroup.len() as i64, Type::I64));
    arguments.extend(workgroup);
    arguments.extend(parse_buffers(p, "private")?);
    if p.eat_word("kernel") {
        op.set("gpu.kernel", Attribute::Unit);
    }
    p.keyword_dictionary(op)?;
    p.region(op, &arguments).map(drop)
}

fn parse_buffers(p: &mut Parser<'_>, keyword: &str) -> Parsed<Vec<Argument>> {
    if !p.eat_word(keyword) {
        return Ok(Vec::new());
    }
    p.list(SyntaxKind::LeftParen, |p| {
        Ok(Argument { name: p.expect(SyntaxKind::ValueName)?, ty: p.colon_type()? })
    })
}

/// The workgroup buffers and the private buffers of a `gpu.func`.
pub fn buffers(op: OpRef<'_>) -> (&[crate::ValueId], &[crate::ValueId]) {
    let arguments = op.blocks().next().map_or(&[][..], |entry| &op.body[entry].arguments);
    let inputs =
        op.symbol_type().and_then(Type::as_function).map_or(0, |signature| signature.inputs.len());
    let buffers = arguments.get(inputs..).unwrap_or_default();
    buffers.split_at(buffers.len().min(op.integer("workgroup_attributions").unwrap_or(0) as usize))
}

fn print_func(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_signature(p, op);
    let (workgroup, private) = buffers(op);
    for (keyword, buffers) in [("workgroup", workgroup), ("private", private)] {
        if !buffers.is_empty() {
            emit!(p, " {keyword}(");
            p.separated(buffers.iter().copied(), Printer::argument);
            p.text(")");
        }
    }
    op.attribute("gpu.kernel").inspect(|_| p.text(" kernel"));
    p.keyword_dictionary(op, &[&WRITTEN[..], &["workgroup_attributions", "gpu.kernel"]].concat());
    print_body(p, op);
}

fn verify_func(op: OpRef<'_>) -> Verdict {
    ensure!(op.blocks().next().is_some(), op, STRUCTURE, "a `gpu.func` needs a body");
    let returns = op
        .symbol_type()
        .and_then(Type::as_function)
        .is_some_and(|signature| !signature.results.is_empty());
    ensure!(
        !returns || op.attribute("gpu.kernel").is_none(),
        op,
        TYPE,
        "a kernel cannot return a value"
    );
    Ok(())
}
