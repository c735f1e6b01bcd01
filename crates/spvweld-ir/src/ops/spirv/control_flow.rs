//! Calls, branches, returns and the structured constructs.

use spvweld_diagnostics::codes::syntax::UNEXPECTED;

use super::module::A_FUNCTION;
use crate::ops::func::ANY_RETURN;
use crate::ops::prelude::*;
use crate::ops::signature::{use_callee, verify_returned};
use crate::{BlockId, OpState};

const EXIT: Form = Form::new().with(Traits::TERMINATOR.and(Traits::IN_FUNCTION));
const CONSTRUCT: Form = Form::new()
    .results(slots![many("results", ANY)])
    .regions(1)
    .with(Traits::IN_FUNCTION)
    .custom(parse_construct, print_construct);
const LITERALS: AttributeKind = AttributeKind::Other {
    description: "dense integers",
    test: |it| matches!(it, Attribute::Dense(_)),
};

ops! {
    FUNCTION_CALL "spirv.FunctionCall" = Form::new()
        .attributes(slots![required("callee", AttributeKind::Symbol)])
        .operands(slots![many("arguments", SPIRV)])
        .results(slots![maybe("result", SPIRV)])
        .with(Traits::IN_FUNCTION)
        .format("#callee ( %arguments ) attrs : signature")
        .uses(|op, add| use_callee(op, &A_FUNCTION, add));
    RETURN "spirv.Return" = EXIT.rule(verify_return);
    RETURN_VALUE "spirv.ReturnValue" = EXIT
        .operands(slots![one("value", SPIRV)])
        .format("%value attrs : type(value)")
        .rule(verify_return);
    UNREACHABLE "spirv.Unreachable" = EXIT.rule(verify_unreachable);
    KILL "spirv.Kill" = Form::new().with(Traits::TERMINATOR);
    BRANCH "spirv.Branch" = EXIT.successors(Count::Exactly(1)).format("^ attrs");
    BRANCH_CONDITIONAL "spirv.BranchConditional" = EXIT
        .attributes(slots![optional("branch_weights", I32_VALUES)])
        .operands(slots![one("condition", BOOL)])
        .successors(Count::Exactly(2))
        .custom(parse_conditional, print_conditional)
        .rule(verify_weights);
    /// Its first successor is the default, and each other one belongs to a literal.
    SWITCH "spirv.Switch" = EXIT
        .attributes(slots![optional("literals", LITERALS)])
        .operands(slots![one("selector", INTEGER)])
        .successors(Count::AtLeast(1))
        .custom(parse_switch, print_switch)
        .rule(verify_switch);
    /// Its blocks are the header, the arms, and last the merge block.
    SELECTION "spirv.mlir.selection" = CONSTRUCT
        .attributes(slots![
            required("selection_control", AttributeKind::Enum(&enums::SELECTION_CONTROL)),
        ])
        .rule(verify_selection);
    /// Its blocks are the entry, the header, the body, the continue block and the merge block.
    LOOP "spirv.mlir.loop" = CONSTRUCT
        .attributes(slots![required("loop_control", AttributeKind::Enum(&enums::LOOP_CONTROL))])
        .rule(verify_loop);
    KHR_ASSUME_TRUE "spirv.KHR.AssumeTrue" = Form::new()
        .operands(slots![one("condition", BOOL)])
        .format("%condition attrs");
    MERGE "spirv.mlir.merge" = ANY_RETURN.rule(verify_merge);
}

fn verify_return(op: OpRef<'_>) -> Verdict {
    verify_returned(op, op.enclosing_function().filter(|function| function.is(&super::FUNC)))
}

fn verify_unreachable(op: OpRef<'_>) -> Verdict {
    let is_entry = op.body[op.body[op.parent].parent].blocks[0] == op.parent;
    ensure!(
        !is_entry,
        op,
        STRUCTURE,
        "the first block of a region is always reached, so it cannot end with `spirv.Unreachable`"
    );
    Ok(())
}

fn parse_conditional(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let condition = p.value_use()?;
    p.add_operand(op, condition, Type::I1);
    if p.at(SyntaxKind::LeftSquare) {
        op.set(
            "branch_weights",
            Attribute::array(
                p.list(SyntaxKind::LeftSquare, |p| p.attribute_of_type(Some(Type::I32)))?,
            ),
        );
    }
    for _ in 0..2 {
        p.expect(SyntaxKind::Comma)?;
        p.successor(op)?;
    }
    Ok(())
}

fn print_conditional(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    if let Some(weights) = op.attribute("branch_weights").and_then(Attribute::as_array) {
        emit!(p, " [{}]", list(weights.iter().filter_map(Attribute::as_integer)));
    }
    for successor in op.successors() {
        p.text(", ");
        p.successor(successor);
    }
    p.has_only(op, &["branch_weights"]);
}

fn verify_weights(op: OpRef<'_>) -> Verdict {
    let Some(weights) = op.attribute("branch_weights").and_then(Attribute::as_array) else {
        return Ok(());
    };
    ensure!(weights.len() == 2, op, ATTRIBUTE, "a branch has two weights, not {}", weights.len());
    ensure!(
        weights.iter().any(|weight| weight.as_integer() != Some(0)),
        op,
        ATTRIBUTE,
        "at least one weight must be more than zero"
    );
    Ok(())
}

fn parse_switch(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let selector = p.value_use()?;
    p.expect(SyntaxKind::Colon)?;
    let (ty, _) = p.type_where("an integer type", |ty| is_integer(ty).then_some(()))?;
    p.add_operand(op, selector, ty);
    p.expect(SyntaxKind::Comma)?;
    let mut literals = Vec::new();
    p.enclosed(SyntaxKind::LeftSquare, |p| {
        if !p.eat_word("default") {
            return Err(p.fail(
                UNEXPECTED,
                p.token().span,
                "the first case of a switch is `default`",
            ));
        }
        loop {
            p.expect(SyntaxKind::Colon)?;
            p.successor(op)?;
            if !p.eat(SyntaxKind::Comma) {
                return Ok(());
            }
            literals.push(p.scalar(Type::I64)? & crate::attributes::mask(ty));
        }
    })?;
    if !literals.is_empty() {
        op.set("literals", Attribute::dense(Type::vector(literals.len() as u32, ty), literals));
    }
    p.optional_dictionary(op)
}

/// The bits of each literal of a switch, with where it leads.
pub fn switch_cases(op: OpRef<'_>) -> impl Iterator<Item = (u64, &crate::Successor)> {
    let cases = op.data().successors()[1..].iter().enumerate();
    cases.filter_map(move |(index, case)| Some((switch_literal(op, index)?, case)))
}

/// The bits of the literal of one case, if `op` is a `spirv.Switch` or an `llvm.switch`.
pub fn switch_literal(op: OpRef<'_>, case: usize) -> Option<u64> {
    let is_switch = op.is(&SWITCH) || op.is(&crate::ops::llvm::SWITCH);
    match op.attribute("literals")? {
        Attribute::Dense(literals) if is_switch => Some(literals.at(case)),
        _ => None,
    }
}

fn print_switch(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    emit!(p, " : {}, [", op.operand_type(0));
    p.line_break(1);
    p.text("default: ");
    p.successor(&op.successors()[0]);
    for (bits, case) in switch_cases(op) {
        p.text(",");
        p.line_break(1);
        emit!(p, "{}: ", crate::attributes::integer_value(bits, op.operand_type(0)));
        p.successor(case);
    }
    p.line_break(0);
    p.text("]");
    p.dictionary(op, &["literals"]);
}

fn verify_switch(op: OpRef<'_>) -> Verdict {
    let (selector, cases) = (op.operand_type(0), op.successors().len() - 1);
    let literals = op.attribute("literals").and_then(Attribute::ty);
    let count = literals.and_then(Type::element_count).unwrap_or(0);
    ensure!(
        count == cases as u64,
        op,
        STRUCTURE,
        "the switch has {cases} cases, but {count} literals"
    );
    let element = literals.and_then(Type::as_shaped).map_or(selector, |(_, element)| element);
    ensure!(
        element == selector,
        op,
        TYPE,
        "the literals have type `{element}`, but the selector has `{selector}`"
    );
    Ok(())
}

/// The one attribute of a selection or loop.
fn control(def: &crate::OpDef) -> (&'static str, &'static enums::EnumDef) {
    let slot = &def.form.attributes[0];
    let AttributeKind::Enum(flags) = slot.kind else {
        unreachable!("a construct's attribute is its control")
    };
    (slot.name, flags)
}

fn parse_construct(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (name, flags) = control(op.def);
    let value = if p.eat_word("control") {
        p.enclosed(SyntaxKind::LeftParen, |p| p.one_enumerant(flags))?
    } else {
        0
    };
    op.set(name, Attribute::Enum(flags, value));
    if p.eat(SyntaxKind::Arrow) {
        op.result_types.extend(p.types()?);
    }
    p.region(op, &[]).map(drop)
}

fn print_construct(p: &mut Printer<'_>, op: OpRef<'_>) {
    let (name, flags) = control(op.def);
    // The op's own syntax has room for one flag.
    if !p.has_only(op, &[name]) || op.enumerant(name).is_some_and(|value| value.count_ones() > 1) {
        return p.use_generic_form();
    }
    op.enumerant(name)
        .filter(|&value| value != 0)
        .inspect(|&value| emit!(p, " control({})", flags.spell(value)));
    if !op.results.is_empty() {
        p.text(" -> ");
        p.types_of(op.results.iter());
    }
    p.region(op.regions()[0], false);
}

/// The blocks of a construct once its merge block is checked. It has none if it is empty, or if
/// an op in it is broken and its shape is not known.
fn construct_blocks(op: OpRef<'_>) -> Verdict<&[BlockId]> {
    let blocks = &op.body[op.data().regions()[0]].blocks;
    let last_op = |block: BlockId| op.body.ops_in(block).next_back();
    let Some((&merge, others)) = blocks.split_last() else { return Ok(&[]) };
    if blocks.iter().filter_map(|&block| last_op(block)).any(|last| last.state == OpState::Broken) {
        return Ok(&[]);
    }
    let is_merge =
        op.body[merge].ops.len() == 1 && last_op(merge).is_some_and(|last| last.is(&MERGE));
    ensure!(
        is_merge,
        op,
        STRUCTURE,
        "the last block of `{}` must hold only a `spirv.mlir.merge`",
        op.name()
    );
    let merges_early =
        others.iter().filter_map(|&block| last_op(block)).any(|last| last.is(&MERGE));
    ensure!(
        !merges_early,
        op,
        STRUCTURE,
        "only the last block of `{}` can have a `spirv.mlir.merge`",
        op.name()
    );
    Ok(blocks)
}

fn verify_selection(op: OpRef<'_>) -> Verdict {
    ensure!(
        construct_blocks(op)?.len() != 1,
        op,
        STRUCTURE,
        "a selection needs a header block before its merge block"
    );
    Ok(())
}

fn verify_loop(op: OpRef<'_>) -> Verdict {
    let (entry, header, body, continuing) = match *construct_blocks(op)? {
        [] => return Ok(()),
        [entry, header, ref body @ .., continuing, _] => (entry, header, body, continuing),
        _ => {
            return Err(problem(
                op,
                STRUCTURE,
                "a loop needs at least four blocks: entry, header, continue and merge",
            ));
        }
    };
    let to_header = |block: BlockId| {
        op.body
            .ops_in(block)
            .next_back()
            .filter(|last| last.successors().iter().any(|it| it.block == header))
    };
    let only_branches =
        op.body[entry].ops.len() == 1 && to_header(entry).is_some_and(|last| last.is(&BRANCH));
    ensure!(
        only_branches,
        op,
        STRUCTURE,
        "the first block of a loop must hold only a `spirv.Branch` to the second, its header"
    );
    ensure!(
        to_header(continuing).is_some(),
        op,
        STRUCTURE,
        "the block before the merge block continues the loop, so it must branch to the header"
    );
    match body.iter().find_map(|&block| to_header(block)) {
        Some(branch) => {
            let error = problem(
                op,
                STRUCTURE,
                "only the first block and the continue block of a loop can branch to its header",
            );
            Err(Box::new(error.with_related(branch.span, "this branches there too")))
        }
        None => Ok(()),
    }
}

fn verify_merge(op: OpRef<'_>) -> Verdict {
    let is_construct = |parent: OpRef<'_>| {
        parent.is(&SELECTION) || parent.is(&LOOP) || parent.state == OpState::Broken
    };
    ensure!(
        op.parent_op().is_some_and(is_construct),
        op,
        STRUCTURE,
        "`spirv.mlir.merge` must be directly in a selection or a loop"
    );
    Ok(())
}
