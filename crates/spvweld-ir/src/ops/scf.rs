//! The loops and conditionals of the `scf` dialect.

use super::arith::{INDEX, is_signless_or_index};
use super::func::ANY_RETURN;
use super::lists::{NUMBERS, numbers};
use super::prelude::*;
use crate::attributes::Elements;
use crate::parser::{Argument, ValueUse};
use crate::{OpState, RegionId, ValueId};

const COUNTER: Constraint = constraint("a signless integer or `index`", is_signless_or_index);
const CONSTRUCT: Form = Form::new().results(slots![many("results", ANY)]);

ops! {
    /// Its block takes the counter, then the carried values.
    FOR "scf.for" = CONSTRUCT
        .attributes(slots![optional("unsignedCmp", AttributeKind::Unit)])
        .operands(slots![
            one("lower", COUNTER),
            one("upper", COUNTER).like("lower"),
            one("step", COUNTER).like("lower"),
            many("initial", ANY),
        ])
        .regions(1)
        .custom(parse_for, print_for)
        .rule(verify_for);
    /// Its second region has no block if there is no `else`.
    IF "scf.if" = CONSTRUCT
        .operands(slots![one("condition", BOOL)])
        .regions(2)
        .custom(parse_if, print_if)
        .rule(verify_if);
    WHILE "scf.while" = CONSTRUCT
        .operands(slots![many("initial", ANY)])
        .regions(2)
        .custom(parse_while, print_while)
        .rule(verify_while);
    /// Its first region is the default, and each other one belongs to a case.
    INDEX_SWITCH "scf.index_switch" = Form { regions: Count::AtLeast(1), ..CONSTRUCT }
        .attributes(slots![required("cases", NUMBERS)])
        .operands(slots![one("selector", INDEX)])
        .custom(parse_switch, print_switch)
        .rule(verify_switch);
    CONDITION "scf.condition" = ANY_RETURN
        .operands(slots![one("condition", BOOL), many("values", ANY)])
        .format("~ ( %condition ) attrs { %values : type(values) }")
        .rule(|op| verify_parent(op, &[&WHILE]));
    YIELD "scf.yield" = ANY_RETURN.rule(|op| verify_parent(op, &[&FOR, &IF, &WHILE, &INDEX_SWITCH]));
}

/// `(%argument = %initial, ...)`
fn parse_assignments(p: &mut Parser<'_>) -> Parsed<Vec<(spvweld_syntax::Token, ValueUse)>> {
    p.list(SyntaxKind::LeftParen, |p| {
        let name = p.expect(SyntaxKind::ValueName)?;
        p.expect(SyntaxKind::Equal)?;
        Ok((name, p.value_use()?))
    })
}

/// Adds the initial values to `op`, and returns the arguments that they are for.
fn assign(
    p: &mut Parser<'_>,
    op: &mut NewOp,
    assignments: &[(spvweld_syntax::Token, ValueUse)],
    types: &[Type],
) -> Parsed<Vec<Argument>> {
    let uses: Vec<_> = assignments.iter().map(|&(_, initial)| initial).collect();
    op.operands.extend(p.resolve_all(&uses, types, op.span)?);
    Ok(assignments.iter().zip(types).map(|(&(name, _), &ty)| Argument { name, ty }).collect())
}

fn print_assignments(p: &mut Printer<'_>, arguments: &[ValueId], initial: &[ValueId]) {
    p.text("(");
    p.separated(arguments.iter().zip(initial), |p, (&argument, &initial)| {
        p.value(argument);
        p.text(" = ");
        p.value(initial);
    });
    p.text(")");
}

/// A region whose `scf.yield` may be left out.
fn parse_yielding(p: &mut Parser<'_>, op: &mut NewOp, arguments: &[Argument]) -> Parsed {
    let region = p.region(op, arguments)?;
    let last = p.body[region].blocks.last().copied();
    let block = last.unwrap_or_else(|| p.body.append_block(region));
    if !p.body.ops_in(block).next_back().is_some_and(|it| it.def.has_any(Traits::TERMINATOR)) {
        p.body.append_op(block, NewOp::new(&YIELD, op.span));
    }
    Ok(())
}

fn print_results(p: &mut Printer<'_>, op: OpRef<'_>) {
    if !op.results.is_empty() {
        p.text(" -> (");
        p.types_of(op.results.iter());
        p.text(")");
    }
}

fn arguments_of(op: OpRef<'_>, region: usize) -> &[ValueId] {
    &op.body[op.body[op.regions()[region]].blocks[0]].arguments
}

fn parse_for(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if p.eat_word("unsigned") {
        op.set("unsignedCmp", Attribute::Unit);
    }
    let name = p.expect(SyntaxKind::ValueName)?;
    p.expect(SyntaxKind::Equal)?;
    let lower = p.value_use()?;
    let upper = p.expect_word("to").and_then(|()| p.value_use())?;
    let step = p.expect_word("step").and_then(|()| p.value_use())?;
    let (mut assignments, mut types) = (Vec::new(), Vec::new());
    if p.eat_word("iter_args") {
        assignments = parse_assignments(p)?;
        p.expect(SyntaxKind::Arrow)?;
        types = p.result_types()?;
    }
    let ty = if p.at(SyntaxKind::Colon) { p.colon_type()? } else { Type::INDEX };
    [lower, upper, step].into_iter().for_each(|bound| p.add_operand(op, bound, ty));
    let mut arguments = assign(p, op, &assignments, &types)?;
    arguments.insert(0, Argument { name, ty });
    op.result_types.extend(types);
    parse_yielding(p, op, &arguments)?;
    p.optional_dictionary(op)
}

fn print_for(p: &mut Printer<'_>, op: OpRef<'_>) {
    let arguments = arguments_of(op, 0);
    p.text(if op.attribute("unsignedCmp").is_some() { " unsigned " } else { " " });
    p.value(arguments[0]);
    for (word, &bound) in [" = ", " to ", " step "].into_iter().zip(&op.operands) {
        p.text(word);
        p.value(bound);
    }
    if !op.results.is_empty() {
        p.text(" iter_args");
        print_assignments(p, &arguments[1..], &op.operands[3..]);
    }
    print_results(p, op);
    if op.operand_type(0) != Type::INDEX {
        p.colon_type(op.operand_type(0));
    }
    p.region(op.regions()[0], true);
    p.dictionary(op, &["unsignedCmp"]);
}

fn parse_if(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let condition = p.value_use()?;
    p.add_operand(op, condition, Type::I1);
    if p.eat(SyntaxKind::Arrow) {
        op.result_types.extend(p.result_types()?);
    }
    parse_yielding(p, op, &[])?;
    match p.eat_word("else") {
        true => parse_yielding(p, op, &[])?,
        false => op.extras_mut().regions.push(p.body.add_region()),
    }
    p.optional_dictionary(op)
}

fn print_if(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    print_results(p, op);
    p.region(op.regions()[0], true);
    if !op.body[op.regions()[1]].blocks.is_empty() {
        p.text(" else");
        p.region(op.regions()[1], true);
    }
    p.dictionary(op, &[]);
}

fn parse_while(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let assignments = if p.at(SyntaxKind::LeftParen) { parse_assignments(p)? } else { Vec::new() };
    p.expect(SyntaxKind::Colon)?;
    let signature = p.function_type()?;
    let arguments = assign(p, op, &assignments, &signature.inputs)?;
    op.result_types.extend_from_slice(&signature.results);
    p.region(op, &arguments)?;
    p.expect_word("do")?;
    p.region(op, &[])?;
    p.keyword_dictionary(op)
}

fn print_while(p: &mut Printer<'_>, op: OpRef<'_>) {
    if !op.operands.is_empty() {
        p.text(" ");
        print_assignments(p, arguments_of(op, 0), &op.operands);
    }
    p.colon_type(Type::function(op.operand_types(), op.result_types()));
    p.region(op.regions()[0], true);
    p.text(" do");
    p.region(op.regions()[1], false);
    p.keyword_dictionary(op, &[]);
}

fn parse_switch(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let selector = p.value_use()?;
    p.add_operand(op, selector, Type::INDEX);
    p.optional_dictionary(op)?;
    if p.eat(SyntaxKind::Arrow) {
        op.result_types.extend(p.types()?);
    }
    let mut bits = Vec::new();
    while p.eat_word("case") {
        bits.push(p.scalar(Type::I64)?);
        parse_yielding(p, op, &[])?;
    }
    op.set("cases", Attribute::DenseArray(Elements { ty: Type::I64, bits }.into()));
    p.expect_word("default")?;
    parse_yielding(p, op, &[])?;
    op.extras_mut().regions.rotate_right(1);
    Ok(())
}

fn print_switch(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    p.dictionary(op, &["cases"]);
    if !op.results.is_empty() {
        p.text(" -> ");
        p.types_of(op.results.iter());
    }
    for (case, &region) in numbers(op, "cases").into_iter().zip(&op.regions()[1..]) {
        p.line_break(0);
        emit!(p, "case {case}");
        p.region(region, true);
    }
    p.line_break(0);
    p.text("default");
    p.region(op.regions()[0], true);
}

fn verify_switch(op: OpRef<'_>) -> Verdict {
    let mut cases = numbers(op, "cases");
    let fits = cases.len() + 1 == op.regions().len();
    ensure!(fits, op, STRUCTURE, "a switch has a region for each case, and one for the default");
    cases.sort_unstable();
    if let Some([case, _]) = cases.array_windows().find(|[a, b]| a == b) {
        return Err(problem(op, ATTRIBUTE, format!("the switch has the case {case} twice")));
    }
    let results: Vec<_> = op.result_types().collect();
    op.regions().iter().try_for_each(|&region| verify_region(op, region, &[], &YIELD, &results))
}

/// Ops without a row, such as `scf.execute_region`, may hold a terminator too.
fn verify_parent(op: OpRef<'_>, parents: &[&'static crate::OpDef]) -> Verdict {
    let may_hold = |parent: OpRef<'_>| {
        parents.contains(&parent.def) || parent.def.is_foreign() || parent.state == OpState::Broken
    };
    let names = list(parents.iter().map(|def| def.name));
    let name = op.def.name;
    ensure!(op.parent_op().is_some_and(may_hold), op, STRUCTURE, "`{name}` belongs in {names}");
    Ok(())
}

fn verify_types(op: OpRef<'_>, what: &str, found: &[ValueId], wanted: &[Type]) -> Verdict {
    let found = found.iter().map(|&value| op.body[value].ty);
    let fits = found.len() == wanted.len() && found.clone().zip(wanted).all(|(a, &b)| a.matches(b));
    ensure!(fits, op, TYPE, "{what} must be `({})`, found `({})`", list(wanted), list(found));
    Ok(())
}

/// Checks that a region is one block, which `takes` these types and `gives` those through `end`.
fn verify_region(
    op: OpRef<'_>,
    region: RegionId,
    takes: &[Type],
    end: &'static crate::OpDef,
    gives: &[Type],
) -> Verdict {
    let [block] = *op.body[region].blocks else {
        return Err(problem(op, STRUCTURE, format!("a region of `{}` is one block", op.name())));
    };
    verify_types(op, "the arguments of the block", &op.body[block].arguments, takes)?;
    // A block that ends in no terminator has its own error.
    let is_end = |it: &OpRef<'_>| it.def.has_any(Traits::TERMINATOR) || it.def.is_foreign();
    let last = op.body.ops_in(block).next_back().filter(is_end);
    let Some(last) = last.filter(|last| last.state == OpState::Whole) else { return Ok(()) };
    ensure!(last.is(end), last, STRUCTURE, "this region must end with `{}`", end.name);
    let values = last.operands.get(usize::from(end == &CONDITION)..).unwrap_or_default();
    verify_types(last, "the values that leave the region", values, gives)
}

fn verify_for(op: OpRef<'_>) -> Verdict {
    let results: Vec<_> = op.result_types().collect();
    verify_types(op, "the initial values", &op.operands[3..], &results)?;
    let takes: Vec<_> = op.operand_types().skip(2).collect();
    verify_region(op, op.regions()[0], &takes, &YIELD, &results)
}

fn verify_if(op: OpRef<'_>) -> Verdict {
    let results: Vec<_> = op.result_types().collect();
    verify_region(op, op.regions()[0], &[], &YIELD, &results)?;
    if op.body[op.regions()[1]].blocks.is_empty() {
        ensure!(results.is_empty(), op, STRUCTURE, "an `scf.if` with results needs an `else`");
        return Ok(());
    }
    verify_region(op, op.regions()[1], &[], &YIELD, &results)
}

fn verify_while(op: OpRef<'_>) -> Verdict {
    let carried: Vec<_> = op.operand_types().collect();
    let results: Vec<_> = op.result_types().collect();
    verify_region(op, op.regions()[0], &carried, &CONDITION, &results)?;
    verify_region(op, op.regions()[1], &results, &YIELD, &carried)
}
