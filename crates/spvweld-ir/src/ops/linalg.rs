//! The ops of the `linalg` dialect that a reduction is written with.

use super::arith::INDEX;
use super::func::ANY_RETURN;
use super::prelude::*;
use crate::attributes::Elements;
use crate::parser::{Argument, ValueUse};
use crate::{OpDef, OpState};

const LIST: AttributeKind = AttributeKind::ArrayOf(&AttributeKind::Any);
const INPUTS: Slot = many("inputs", ANY);
const OUTPUTS: Slot = many(
    "outputs",
    constraint("a memref or a tensor", |ty| {
        matches!(
            ty.kind(),
            TypeKind::MemRef { .. } | TypeKind::Tensor { .. } | TypeKind::Vector { .. }
        )
    }),
);
/// Its block takes an element of each input, then of each output, and yields those of the outputs.
const STRUCTURED: Form = Form::new().results(slots![many("results", ANY)]).regions(1);

ops! {
    GENERIC "linalg.generic" = STRUCTURED
        .attributes(slots![
            required("indexing_maps", LIST),
            required("iterator_types", LIST),
            optional("doc", AttributeKind::String),
            optional("library_call", AttributeKind::String),
        ])
        .operands(slots![INPUTS, OUTPUTS])
        .custom(parse_generic, print_generic)
        .rule(verify_generic);
    /// The first half of its operands are the inputs, and the rest the outputs.
    REDUCE "linalg.reduce" = STRUCTURED
        .attributes(slots![required("dimensions", AttributeKind::Other {
            description: "an `array<i64>`",
            test: |it| matches!(it, Attribute::DenseArray(it) if it.ty == Type::I64),
        })])
        .operands(slots![many("operands", OUTPUTS.constraint)])
        .custom(parse_reduce, print_reduce)
        .rule(verify_reduce);
    YIELD "linalg.yield" = ANY_RETURN;
    LOOP_INDEX "linalg.index" = Form::new()
        .attributes(slots![required("dim", AttributeKind::Integer(Type::I64))])
        .results(slots![one("result", INDEX)])
        .format("#dim attrs : type(result)");
}

/// The inputs and the outputs of a `linalg.generic` or a `linalg.reduce`.
pub fn inputs_and_outputs(op: OpRef<'_>) -> (&[crate::ValueId], &[crate::ValueId]) {
    let inputs = if op.is(&GENERIC) { op.slot("inputs").len() } else { op.operands.len() / 2 };
    op.data().operands.split_at(inputs)
}

/// The dimensions that a `linalg.reduce` reduces.
pub fn reduced_dimensions(op: OpRef<'_>) -> &[u64] {
    match op.attribute("dimensions") {
        Some(Attribute::DenseArray(dimensions)) => &dimensions.bits,
        _ => &[],
    }
}

/// Whether an entry of `iterator_types` is a reduction, or `None` if it is no iterator type.
pub fn is_reduction(iterator: &Attribute) -> Option<bool> {
    let word = match iterator {
        Attribute::Opaque(it) => {
            it.text.strip_prefix("#linalg.iterator_type<")?.strip_suffix('>')?
        }
        _ => iterator.as_string()?,
    };
    ["parallel", "reduction"].contains(&word.trim()).then(|| word.trim() == "reduction")
}

fn element_of(ty: Type) -> Type {
    ty.as_shaped().map_or(ty, |(_, element)| element)
}

/// `ins(%a, %b : f32, f32)`, if it is there. Gives the number of operands.
fn parse_group(p: &mut Parser<'_>, op: &mut NewOp, keyword: &str) -> Parsed<u32> {
    if !p.eat_word(keyword) {
        return Ok(0);
    }
    let start = p.token().span.start;
    let (values, types): (Vec<ValueUse>, _) = p.enclosed(SyntaxKind::LeftParen, |p| {
        let values = p.value_uses()?.to_vec();
        Ok((values, if p.eat(SyntaxKind::Colon) { p.types()? } else { Default::default() }))
    })?;
    op.operands.extend(p.resolve_all(&values, &types, p.span_from(start))?);
    Ok(values.len() as u32)
}

fn print_groups(p: &mut Printer<'_>, op: OpRef<'_>) {
    let (inputs, outputs) = inputs_and_outputs(op);
    for (keyword, values) in [("ins", inputs), ("outs", outputs)] {
        if !values.is_empty() {
            emit!(p, " {keyword}(");
            p.values(values.iter().copied());
            p.text(" : ");
            p.types_of(values.iter().copied());
            p.text(")");
        }
    }
}

fn parse_generic(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    op.attributes = p.attribute_where("a dictionary", |it| it.as_dictionary().cloned())?;
    // The generic form has to have the attribute for which the op's own syntax takes a string.
    if let Some(iterators) = op.attributes.get("iterator_types").and_then(Attribute::as_array) {
        let attribute = |it: &Attribute| match it.as_string() {
            Some(word) if is_reduction(it).is_some() => {
                Attribute::opaque(format!("#linalg.iterator_type<{word}>"), None)
            }
            _ => it.clone(),
        };
        op.set("iterator_types", Attribute::array(iterators.iter().map(attribute)));
    }
    p.optional_dictionary(op)?;
    op.extras_mut().segments = vec![parse_group(p, op, "ins")?, parse_group(p, op, "outs")?];
    if p.eat_word("attrs") {
        p.expect(SyntaxKind::Equal)?;
        p.optional_dictionary(op)?;
    }
    p.region(op, &[])?;
    if p.eat(SyntaxKind::Arrow) {
        op.result_types.extend(p.result_types()?);
    }
    Ok(())
}

fn print_generic(p: &mut Printer<'_>, op: OpRef<'_>) {
    let own = GENERIC.form.attributes.iter().map(|slot| slot.name);
    let word = |it| if is_reduction(it) == Some(true) { "reduction" } else { "parallel" };
    let entries = own.clone().filter_map(|name| {
        let value = op.attribute(name)?;
        let words = value
            .as_array()
            .filter(|_| name == "iterator_types")
            .map(|all| Attribute::array(all.iter().map(|it| Attribute::String(word(it).into()))));
        Some((name, words.unwrap_or_else(|| value.clone())))
    });
    emit!(p, " {}", Attribute::Dictionary(std::sync::Arc::new(entries.collect())));
    print_groups(p, op);
    let own: Vec<_> = own.collect();
    if op.attributes.iter().any(|(name, _)| !own.contains(&name.as_str())) {
        p.text(" attrs =");
        p.dictionary(op, &own);
    }
    p.region(op.regions()[0], false);
    if !op.results.is_empty() {
        p.text(" -> (");
        p.types_of(op.results.iter());
        p.text(")");
    }
}

fn parse_reduce(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let combiner = match p.at(SyntaxKind::LeftBrace) {
        true => Some(p.enclosed(SyntaxKind::LeftBrace, Parser::op_without_operands)?),
        false => None,
    };
    p.optional_dictionary(op)?;
    let (inputs, outputs) = (parse_group(p, op, "ins")?, parse_group(p, op, "outs")?);
    if inputs != outputs || inputs == 0 {
        return Err(p.fail(STRUCTURE, op.span, "`linalg.reduce` has one output for each input"));
    }
    let types: Vec<_> = op.operands.iter().map(|&value| p.body[value].ty).collect();
    let is_tensor = |ty: &&Type| matches!(ty.kind(), TypeKind::Tensor { .. });
    op.result_types.extend(types[inputs as usize..].iter().filter(is_tensor).copied());
    p.expect_word("dimensions")?;
    p.expect(SyntaxKind::Equal)?;
    let bits = p.list(SyntaxKind::LeftSquare, |p| p.scalar(Type::I64))?;
    op.set("dimensions", Attribute::DenseArray(Elements { ty: Type::I64, bits }.into()));
    p.optional_dictionary(op)?;
    let Some(combiner) = combiner else {
        let arguments = p.list(SyntaxKind::LeftParen, |p| {
            let name = p.expect(SyntaxKind::ValueName)?;
            p.expect(SyntaxKind::Colon)?;
            super::signature::typed_entry(p).map(|(ty, _)| Argument { name, ty })
        })?;
        return p.region(op, &arguments).map(drop);
    };
    // `{ arith.addf }` stands for a body that applies that op to the output and the inputs.
    let region = p.body.add_region();
    let block = p.body.append_block(region);
    let mut arguments: Vec<_> =
        types.iter().map(|&ty| p.body.add_argument(block, element_of(ty))).collect();
    arguments.rotate_right(1);
    let ty = p.body[arguments[0]].ty;
    let combined = p.body.append_op(block, combiner.operands(arguments).result(ty));
    let combined = p.body.op(combined).result();
    p.body.append_op(block, NewOp::new(&YIELD, op.span).operands([combined]));
    op.extras_mut().regions.push(region);
    Ok(())
}

fn print_reduce(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_groups(p, op);
    emit!(p, " dimensions = [{}]", list(reduced_dimensions(op)));
    p.dictionary(op, &["dimensions"]);
    p.text(" (");
    p.separated(
        op.blocks().flat_map(|block| &op.body[block].arguments).copied(),
        Printer::argument,
    );
    p.text(")");
    p.region(op.regions()[0], true);
}

fn verify_body(op: OpRef<'_>) -> Verdict {
    let [block] = *op.body[op.regions()[0]].blocks else {
        return Err(problem(op, STRUCTURE, format!("the body of `{}` is one block", op.name())));
    };
    let arguments = &op.body[block].arguments;
    // An input that is no memref or tensor is passed as it is.
    let takes = |(&argument, ty): (&crate::ValueId, Type)| {
        let found = op.body[argument].ty;
        found.matches(element_of(ty))
            || found.matches(ty)
            || matches!(ty.kind(), TypeKind::Opaque(_))
    };
    ensure!(
        arguments.len() == op.operands.len() && arguments.iter().zip(op.operand_types()).all(takes),
        op,
        TYPE,
        "the body must take an element of each input and output: `({})`",
        list(op.operand_types().map(element_of))
    );
    let is_end = |def: &OpDef| def.has_any(Traits::TERMINATOR) || def.is_foreign();
    let last = op.body.ops_in(block).next_back();
    let Some(last) = last.filter(|it| it.state == OpState::Whole && is_end(it.def)) else {
        return Ok(());
    };
    ensure!(last.is(&YIELD), last, STRUCTURE, "this region must end with `linalg.yield`");
    let wanted = arguments[inputs_and_outputs(op).0.len()..].iter().map(|&it| op.body[it].ty);
    ensure!(
        last.operands.len() == wanted.len()
            && last.operand_types().zip(wanted.clone()).all(|(a, b)| a.matches(b)),
        last,
        TYPE,
        "the body must yield an element of each output: `({})`",
        list(wanted)
    );
    Ok(())
}

fn verify_generic(op: OpRef<'_>) -> Verdict {
    let entries = |name| op.attribute(name).and_then(Attribute::as_array).unwrap_or_default();
    let (maps, operands) = (entries("indexing_maps").len(), op.operands.len());
    ensure!(
        maps == operands,
        op,
        ATTRIBUTE,
        "there are {maps} indexing maps for {operands} operands"
    );
    let are_known = entries("iterator_types").iter().all(|it| is_reduction(it).is_some());
    ensure!(are_known, op, ATTRIBUTE, "an iterator type is \"parallel\" or \"reduction\"");
    verify_body(op)
}

fn verify_reduce(op: OpRef<'_>) -> Verdict {
    let (inputs, outputs) = inputs_and_outputs(op);
    let is_paired = inputs.len() == outputs.len() && !inputs.is_empty();
    ensure!(is_paired, op, STRUCTURE, "`linalg.reduce` has one output for each input");
    let dimensions = reduced_dimensions(op);
    let rank =
        |&value: &crate::ValueId| op.body[value].ty.as_shaped().map(|(shape, _)| shape.len());
    if let Some(own) = rank(&inputs[0]) {
        let fit =
            dimensions.is_sorted_by(|a, b| a < b) && dimensions.iter().all(|&it| it < own as u64);
        ensure!(
            fit,
            op,
            ATTRIBUTE,
            "the dimensions must rise, and be below the input's rank of {own}"
        );
        let left = own - dimensions.len();
        let agree = inputs.iter().all(|it| rank(it) == Some(own))
            && outputs.iter().all(|it| rank(it) == Some(left));
        ensure!(agree, op, TYPE, "each input must have {own} dimensions, and each output {left}");
    }
    verify_body(op)
}
