//! `Name(%value, 4, "Lod", @symbol, f32)`, and the ops and the type that are written with it.

use std::fmt::{self, Display, Formatter};

use spvweld_spec::grammar::Class;

use super::{Argument, GenericType, INSTRUCTION, instruction_row, ops::instruction, walk};
use crate::attributes::text;
use crate::ops::prelude::*;
use crate::parser::ValueUse;

/// Each value is added to `values`, and leaves a unit attribute in its place.
fn parse_instruction(p: &mut Parser<'_>, values: &mut Vec<ValueUse>) -> Parsed<Vec<Attribute>> {
    let name = p.expect(SyntaxKind::Word)?;
    let mut instruction = vec![Attribute::String(p.text_of(name).into())];
    if p.at(SyntaxKind::LeftParen) {
        instruction.extend(p.list(SyntaxKind::LeftParen, |p| {
            if !p.at(SyntaxKind::ValueName) {
                return p.attribute();
            }
            values.push(p.value_use()?);
            Ok(Attribute::Unit)
        })?);
    }
    Ok(instruction)
}

/// The same for where there can be no value.
fn parse_constant_instruction(p: &mut Parser<'_>) -> Parsed<Vec<Attribute>> {
    let mut values = Vec::new();
    let start = p.token().span.start;
    let instruction = parse_instruction(p, &mut values)?;
    match values.is_empty() {
        true => Ok(instruction),
        false => Err(p.fail(STRUCTURE, p.span_from(start), "only an op in a function uses values")),
    }
}

fn name_of(instruction: &[Attribute]) -> &str {
    instruction.first().and_then(Attribute::as_string).map_or("", |name| name)
}

fn print_instruction(p: &mut Printer<'_>, op: OpRef<'_>) {
    let mut operands = op.operands.iter();
    emit!(p, " {}(", name_of(instruction(op)));
    p.separated(instruction(op).iter().skip(1), |p, argument| match argument {
        Attribute::Unit => operands.next().into_iter().for_each(|&value| p.value(value)),
        other => emit!(p, "{}", other.in_list()),
    });
    p.text(")");
    p.dictionary(op, &[INSTRUCTION, "sym_name", "type"]);
}

pub(super) fn parse_local(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let mut values = Vec::new();
    let instruction = Attribute::array(parse_instruction(p, &mut values)?);
    p.optional_dictionary(op)?;
    op.set(INSTRUCTION, instruction);
    if values.is_empty() && !p.at(SyntaxKind::Colon) {
        return Ok(());
    }
    let colon = p.expect(SyntaxKind::Colon)?;
    let signature = p.function_type()?;
    op.operands = p.resolve_all(&values, &signature.inputs, p.span_from(colon.span.start))?;
    op.result_types.extend(signature.results.iter().copied());
    Ok(())
}

pub(super) fn print_local(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_instruction(p, op);
    if !op.operands.is_empty() || !op.results.is_empty() {
        p.text(" : ");
        p.signature(op.uses(), op);
    }
}

pub(super) fn parse_global(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    // A `spirv.ExecutionModeId` has been read in its own syntax.
    if op.attributes.get(INSTRUCTION).is_some() {
        return p.optional_dictionary(op);
    }
    if p.at(SyntaxKind::SymbolName) {
        p.symbol_definition(op)?;
        p.expect(SyntaxKind::Equal)?;
    }
    let instruction = Attribute::array(parse_constant_instruction(p)?);
    p.optional_dictionary(op)?;
    op.set(INSTRUCTION, instruction);
    if p.at(SyntaxKind::Colon) {
        op.set("type", Attribute::Type(p.colon_type()?));
    }
    Ok(())
}

pub(super) fn print_global(p: &mut Printer<'_>, op: OpRef<'_>) {
    op.symbol_name().inspect(|name| emit!(p, " {} =", text::symbol(name)));
    print_instruction(p, op);
    op.symbol_type().inspect(|&ty| p.colon_type(ty));
}

/// What is between the angle brackets of `!spvweld.type`.
pub(crate) fn generic_type(p: &mut Parser<'_>) -> Parsed<TypeKind> {
    let start = p.token().span.start;
    let instruction = parse_constant_instruction(p)?;
    verify_type(&instruction).map_err(|message| p.fail(TYPE, p.span_from(start), message))?;
    let decorations = if p.eat(SyntaxKind::Comma) { p.decorations()? } else { Vec::new() };
    let (instruction, decorations) = (instruction.into(), decorations.into());
    Ok(TypeKind::Generic(GenericType { instruction, decorations, dialect_name: None }))
}

fn verify_type(instruction: &[Attribute]) -> Result<(), String> {
    let row = instruction_row(instruction)?;
    let is_type = row.class == Class::TypeDeclaration || row.name.starts_with("Type");
    if !is_type || !row.has_result() {
        return Err(format!("`{}` declares no type", row.name));
    }
    let mut has_value = false;
    let mut visit = |argument| has_value |= matches!(argument, Argument::Value);
    walk(row.name, row.operands, &instruction[1..], &mut visit)?;
    if has_value { Err("`unit` is no argument of a type".into()) } else { Ok(()) }
}

pub(crate) fn spell_type(ty: &GenericType, f: &mut Formatter<'_>) -> fmt::Result {
    if let Some(name) = ty.dialect_name {
        return write!(f, "!spirv.{name}");
    }
    write!(f, "!spvweld.type<{}", name_of(&ty.instruction))?;
    if let Some(arguments) = ty.instruction.get(1..).filter(|it| !it.is_empty()) {
        write!(f, "({})", list(arguments.iter().map(Attribute::in_list)))?;
    }
    ty.decorations.iter().try_for_each(|decoration| write!(f, ", {decoration}"))?;
    ">".fmt(f)
}
