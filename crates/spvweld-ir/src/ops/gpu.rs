//! The `gpu` dialect.

use super::arith::INDEX;
use super::builtin::ANY_MODULE;
use super::func::ANY_RETURN;
use super::prelude::*;
use super::signature::*;
use crate::Attributes;
use crate::attributes::kernel_enums::{self as cases, Broadcast, Reduction};
use crate::parser::Argument;

const NUMBER: Constraint = constraint("an integer or a float", is_number);
const NUMBERS: Constraint = constraint("an integer or a float, or a vector of them", |ty| {
    is_number(ty.as_vector().map_or(ty, |(_, element)| element))
});
const UPPER_BOUND: AttributeSlot = optional("upper_bound", AttributeKind::Integer(Type::INDEX));
const UNIFORM: AttributeSlot = optional("uniform", AttributeKind::Unit);
const REDUCTION: AttributeKind = AttributeKind::Enum(&cases::REDUCTION);
const SIZES: AttributeKind = AttributeKind::Other {
    description: "an `array<i32>` of three sizes",
    test: |it| matches!(it, Attribute::DenseArray(it) if it.ty == Type::I32 && it.bits.len() == 3),
};
/// Each kind of buffer: its keyword, and the attribute with a dictionary for each buffer.
const BUFFER_KINDS: [(&str, &str); 2] =
    [("workgroup", "workgroup_attrib_attrs"), ("private", "private_attrib_attrs")];

const QUERY: Form = Form::new()
    .attributes(slots![UPPER_BOUND])
    .results(slots![one("result", INDEX)])
    .format("{ upper_bound #upper_bound } attrs : type(result)");
const AXIS_QUERY: Form = QUERY
    .attributes(slots![required("dimension", AttributeKind::Enum(&cases::AXIS)), UPPER_BOUND])
    .format("bare(dimension) { upper_bound #upper_bound } attrs");
const EXCHANGE: Form =
    Form::new().results(slots![one("result", NUMBERS).like("value"), one("valid", BOOL)]);

ops! {
    MODULE "gpu.module" = ANY_MODULE
        .attributes(slots![
            SYMBOL_NAME,
            optional("targets", AttributeKind::ArrayOf(&AttributeKind::Any)),
            optional("offloadingHandler", AttributeKind::Any),
        ])
        .custom(parse_module, print_module);
    /// Its first block takes the arguments, then the workgroup buffers, then the private ones.
    FUNC "gpu.func" = FUNCTION
        .attributes(slots![
            FUNCTION_TYPE, ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES,
            optional(BUFFER_KINDS[0].1, ARGUMENT_ATTRIBUTES.kind),
            optional(BUFFER_KINDS[1].1, ARGUMENT_ATTRIBUTES.kind),
            optional("known_block_size", SIZES),
            optional("known_grid_size", SIZES),
            optional("known_cluster_size", SIZES),
        ])
        .custom(parse_func, print_func)
        .rule(verify_func);
    RETURN "gpu.return" = ANY_RETURN.rule(|op| verify_return_from(op, &FUNC));
    YIELD "gpu.yield" = ANY_RETURN;
    THREAD_ID "gpu.thread_id" = AXIS_QUERY;
    BLOCK_ID "gpu.block_id" = AXIS_QUERY;
    BLOCK_DIM "gpu.block_dim" = AXIS_QUERY;
    GRID_DIM "gpu.grid_dim" = AXIS_QUERY;
    GLOBAL_ID "gpu.global_id" = AXIS_QUERY;
    LANE_ID "gpu.lane_id" = QUERY.format("{ upper_bound #upper_bound } attrs");
    SUBGROUP_ID "gpu.subgroup_id" = QUERY;
    NUM_SUBGROUPS "gpu.num_subgroups" = QUERY;
    SUBGROUP_SIZE "gpu.subgroup_size" = QUERY;
    BARRIER "gpu.barrier" = Form::new();
    /// It has either an `op` or a block that combines two values.
    ALL_REDUCE "gpu.all_reduce" = Form::new()
        .attributes(slots![optional("op", REDUCTION), UNIFORM])
        .operands(slots![one("value", NUMBER)])
        .results(slots![one("result", NUMBER).like("value")])
        .regions(1)
        .with(Traits::ISOLATED)
        .custom(parse_all_reduce, print_all_reduce)
        .rule(verify_all_reduce);
    SUBGROUP_REDUCE "gpu.subgroup_reduce" = Form::new()
        .attributes(slots![
            required("op", REDUCTION),
            UNIFORM,
            optional("cluster_size", I32_VALUE),
            optional("cluster_stride", I32_VALUE),
        ])
        .operands(slots![one("value", NUMBERS)])
        .results(slots![one("result", NUMBERS).like("value")])
        .format("bare(op) %value flag(uniform=uniform) \
            { cluster ( size = #cluster_size { , stride = #cluster_stride } ) } attrs : signature")
        .rule(verify_subgroup_reduce);
    SHUFFLE "gpu.shuffle" = EXCHANGE
        .attributes(slots![required("mode", AttributeKind::Enum(&cases::SHUFFLE_MODE))])
        .operands(slots![one("value", NUMBERS), one("offset", I32), one("width", I32)])
        .format("bare(mode) %value , %offset , %width attrs : type(value)");
    ROTATE "gpu.rotate" = EXCHANGE
        .attributes(slots![required("offset", I32_VALUE), required("width", I32_VALUE)])
        .operands(slots![one("value", NUMBERS)])
        .format("%value , #offset , #width attrs : type(value)")
        .rule(verify_rotate);
    SUBGROUP_BROADCAST "gpu.subgroup_broadcast" = Form::new()
        .attributes(slots![required("broadcast_type", AttributeKind::Enum(&cases::BROADCAST))])
        .operands(slots![one("value", ANY), maybe("lane", I32)])
        .results(slots![one("result", ANY).like("value")])
        .format("%value , bare(broadcast_type) %lane attrs : type(value)")
        .rule(verify_broadcast);
    PRINTF "gpu.printf" = Form::new()
        .attributes(slots![required("format", AttributeKind::Other {
            description: "a string",
            test: |it| matches!(it, Attribute::String(_) | Attribute::Opaque(_)),
        })])
        .operands(slots![
            many("values", constraint("a number", |ty| is_number(ty) || ty == Type::INDEX)),
        ])
        .format("#format attrs { , %values : type(values) }");
}

fn is_number(ty: Type) -> bool {
    ty.as_integer().is_some() || ty.as_float().is_some()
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
    let workgroup = parse_buffers(p, op, BUFFER_KINDS[0])?;
    op.set("workgroup_attributions", Attribute::integer(workgroup.len() as i64, Type::I64));
    arguments.extend(workgroup);
    arguments.extend(parse_buffers(p, op, BUFFER_KINDS[1])?);
    if p.eat_word("kernel") {
        op.set("gpu.kernel", Attribute::Unit);
    }
    p.keyword_dictionary(op)?;
    p.region(op, &arguments).map(drop)
}

fn parse_buffers(
    p: &mut Parser<'_>,
    op: &mut NewOp,
    (keyword, list): (&str, &'static str),
) -> Parsed<Vec<Argument>> {
    if !p.eat_word(keyword) {
        return Ok(Vec::new());
    }
    let mut dictionaries: Vec<Attributes> = Vec::new();
    let buffers = p.list(SyntaxKind::LeftParen, |p| {
        let name = p.expect(SyntaxKind::ValueName)?;
        p.expect(SyntaxKind::Colon)?;
        let (ty, dictionary) = typed_entry(p)?;
        dictionaries.push(dictionary);
        Ok(Argument { name, ty })
    })?;
    if dictionaries.iter().any(|it| !it.is_empty()) {
        op.set(
            list,
            Attribute::array(dictionaries.into_iter().map(|it| Attribute::Dictionary(it.into()))),
        );
    }
    Ok(buffers)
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
    for ((keyword, _), buffers) in BUFFER_KINDS.into_iter().zip([workgroup, private]) {
        if !buffers.is_empty() {
            emit!(p, " {keyword}(");
            p.separated(buffers.iter().copied(), Printer::argument);
            p.text(")");
        }
    }
    let mut written = [&WRITTEN[..], &["workgroup_attributions"]].concat();
    if op.attribute("gpu.kernel") == Some(&Attribute::Unit) {
        p.text(" kernel");
        written.push("gpu.kernel");
    }
    p.keyword_dictionary(op, &written);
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
    let (workgroup, private) = buffers(op);
    for ty in workgroup.iter().chain(private).map(|&buffer| op.body[buffer].ty) {
        let is_memref = matches!(ty.kind(), TypeKind::MemRef { shape: Some(_), .. });
        ensure!(is_memref, op, TYPE, "a buffer must be a memref with a rank, found `{ty}`");
    }
    Ok(())
}

fn parse_all_reduce(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if p.at(SyntaxKind::Word) {
        op.set("op", Attribute::Enum(&cases::REDUCTION, p.bare_enum(&cases::REDUCTION)?));
    }
    let value = p.value_use()?;
    if p.eat_word("uniform") {
        op.set("uniform", Attribute::Unit);
    }
    p.region(op, &[])?;
    p.optional_dictionary(op)?;
    p.expect(SyntaxKind::Colon)?;
    let signature = p.function_type()?;
    op.operands = p.resolve_all(&[value], &signature.inputs, op.span)?;
    op.result_types.extend_from_slice(&signature.results);
    Ok(())
}

fn print_all_reduce(p: &mut Printer<'_>, op: OpRef<'_>) {
    op.enumerant("op").inspect(|&reduction| emit!(p, " {}", cases::REDUCTION.spell(reduction)));
    p.text(" ");
    p.value(op.operands[0]);
    op.attribute("uniform").inspect(|_| p.text(" uniform"));
    p.region(op.regions()[0], false);
    p.dictionary(op, &["op", "uniform"]);
    p.colon_type(Type::function(op.operand_types(), op.result_types()));
}

fn verify_reduction(op: OpRef<'_>) -> Verdict {
    let ty = op.result_type();
    let fits =
        op.attribute("op").and_then(Reduction::of).is_none_or(|it| it.applies_to(ty.scalar()));
    ensure!(fits, op, TYPE, "this reduction does not apply to `{ty}`");
    Ok(())
}

fn verify_all_reduce(op: OpRef<'_>) -> Verdict {
    let entry = op.blocks().next();
    let has_one = entry.is_some() != op.attribute("op").is_some();
    ensure!(has_one, op, STRUCTURE, "a reduction has either a name, such as `add`, or a body");
    let ty = op.result_type();
    let takes_two = |block: crate::BlockId| {
        op.body[block].arguments.iter().map(|&it| op.body[it].ty).eq([ty; 2])
    };
    ensure!(entry.is_none_or(takes_two), op, TYPE, "the body must take two values of type `{ty}`");
    verify_reduction(op)
}

fn is_power_of_two(number: i64) -> bool {
    (number as u32).is_power_of_two()
}

fn verify_subgroup_reduce(op: OpRef<'_>) -> Verdict {
    let (size, stride) = (op.integer("cluster_size"), op.integer("cluster_stride").unwrap_or(1));
    let fits = is_power_of_two(stride) && size.map_or(stride == 1, is_power_of_two);
    ensure!(fits, op, ATTRIBUTE, "a cluster needs a size and a stride that are powers of two");
    verify_reduction(op)
}

fn verify_rotate(op: OpRef<'_>) -> Verdict {
    let [offset, width] = ["offset", "width"].map(|name| op.integer(name).unwrap_or_default());
    ensure!(is_power_of_two(width), op, ATTRIBUTE, "the width must be a power of two, not {width}");
    ensure!((0..width).contains(&offset), op, ATTRIBUTE, "the offset must be in 0..{width}");
    Ok(())
}

fn verify_broadcast(op: OpRef<'_>) -> Verdict {
    let is_specific =
        op.attribute("broadcast_type").and_then(Broadcast::of) == Some(Broadcast::SpecificLane);
    let fits = is_specific != op.slot("lane").is_empty();
    ensure!(fits, op, STRUCTURE, "a broadcast has a lane exactly if it is `specific_lane`");
    Ok(())
}
