//! The graphs of `SPV_ARM_graph`, which are like functions from tensors to tensors.

use super::module::{SYMBOLS, parse_trailing_list, print_trailing_list};
use crate::OpState;
use crate::ops::prelude::*;
use crate::ops::signature::*;

const TENSOR: Constraint =
    constraint("a `!spirv.arm.tensor`", |ty| matches!(ty.kind(), TypeKind::ArmTensor { .. }));

ops! {
    ARM_GRAPH "spirv.ARM.Graph" = FUNCTION
        .attributes(slots![
            SYMBOL_NAME, FUNCTION_TYPE, ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES,
            optional("entry_point", AttributeKind::Integer(Type::I1)),
        ])
        .with(Traits::IN_MODULE)
        .custom(parse_graph, print_graph)
        .rule(verify_graph);
    ARM_GRAPH_ENTRY_POINT "spirv.ARM.GraphEntryPoint" = Form::new()
        .attributes(slots![required("fn", AttributeKind::Symbol), required("interface", SYMBOLS)])
        .with(Traits::IN_MODULE)
        .custom(parse_entry_point, print_entry_point);
    ARM_GRAPH_CONSTANT "spirv.ARM.GraphConstant" = Form::new()
        .attributes(slots![required("graph_constant_id", I32_VALUE)])
        .results(slots![one("result", TENSOR)])
        .format("attrs : type(result)")
        .rule(|op| enclosing_graph(op).map(drop));
    ARM_GRAPH_OUTPUTS "spirv.ARM.GraphOutputs" = Form::new()
        .operands(slots![many("values", TENSOR)])
        .with(Traits::TERMINATOR)
        .format("%values attrs : type(values)")
        .rule(|op| verify_returned(op, enclosing_graph(op)?));
}

fn parse_graph(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let arguments = parse_signature(p, op)?;
    p.keyword_dictionary(op)?;
    parse_body(p, op, &arguments)
}

fn print_graph(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_signature(p, op);
    p.keyword_dictionary(op, &WRITTEN);
    print_body(p, op);
}

fn verify_graph(op: OpRef<'_>) -> Verdict {
    let Some(signature) = op.symbol_type().and_then(Type::as_function) else { return Ok(()) };
    ensure!(!signature.results.is_empty(), op, TYPE, "a graph needs at least one result");
    for &ty in signature.inputs.iter().chain(&signature.results) {
        ensure!(
            (TENSOR.test)(ty),
            op,
            TYPE,
            "each argument and result of a graph must be {}, found `{ty}`",
            TENSOR.description
        );
    }
    Ok(())
}

/// The graph that `op` has to be in, unless that is broken.
fn enclosing_graph(op: OpRef<'_>) -> Verdict<Option<OpRef<'_>>> {
    match op.enclosing_function() {
        Some(graph) if graph.state == OpState::Broken => Ok(None),
        Some(graph) if graph.is(&ARM_GRAPH) => Ok(Some(graph)),
        _ => Err(problem(op, STRUCTURE, format!("`{}` must be in a `spirv.ARM.Graph`", op.name()))),
    }
}

fn parse_entry_point(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    op.set("fn", Attribute::Symbol(p.symbol()?));
    op.set("interface", parse_trailing_list(p, |p| p.symbol().map(Attribute::Symbol))?);
    Ok(())
}

fn print_entry_point(p: &mut Printer<'_>, op: OpRef<'_>) {
    op.attribute("fn").inspect(|graph| emit!(p, " {graph}"));
    print_trailing_list(p, op, "interface");
    p.has_only(op, &["fn", "interface"]);
}
