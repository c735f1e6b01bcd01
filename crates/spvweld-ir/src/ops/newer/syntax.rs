//! The one syntax of every derived op, which covers the ways that MLIR writes its regular ops:
//!
//! ```text
//! spirv.GL.NMax %a, %b : f32
//! spirv.CL.ldexp %a, %n : f32, i32 -> f32
//! spirv.SatConvertSToU %a : i32 to i16
//! spirv.AtomicStore <Device> <Release> %pointer, %value : !spirv.ptr<i32, Workgroup>
//! ```

use smallvec::SmallVec;
use spvweld_spec::grammar::Class;
use spvweld_spec::spirv::Op;

use super::NamedInstruction;
use crate::attributes::text::Untyped;
use crate::ops::prelude::*;
use crate::ops::{Arity, OpDef};
use crate::parser::ValueUse;

type Types = SmallVec<[Type; 4]>;

fn instruction_of(def: &OpDef) -> NamedInstruction {
    NamedInstruction::of(def.name).expect("a derived row has the name of an instruction")
}

fn required_values(def: &OpDef) -> usize {
    def.form.operands.iter().filter(|slot| slot.arity == Arity::One).count()
}

fn is_image_operands(slot: &AttributeSlot) -> bool {
    matches!(slot.kind, AttributeKind::Enum(def) if def == &enums::IMAGE_OPERANDS)
}

/// The types of the other operands and of the result, where only that of the `first` is written.
fn implied_types(def: &OpDef, first: Type) -> (Type, Type) {
    let named = instruction_of(def);
    match (named.op(), named.instruction.class, first.pointee()) {
        (Op::All | Op::Any | Op::PtrEqual | Op::PtrNotEqual, ..) => (first, Type::I1),
        (Op::AtomicFlagTestAndSet, ..) => (first, Type::I1),
        (_, Class::RelationalAndLogical, _) => (first, first.with_scalar(Type::I1)),
        (_, Class::Atomic, Some(pointee)) => (pointee, pointee),
        _ => (first, first),
    }
}

/// Values and attributes each come in the order of the instruction, and may be mixed in any way.
fn parse_arguments(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed<SmallVec<[ValueUse; 4]>> {
    let (mut slots, mut values) = (op.def.form.attributes, SmallVec::new());
    let mut follows_comma = false;
    loop {
        match (p.token().kind, slots.first()) {
            // Any other value is the result of the next op.
            (SyntaxKind::ValueName, _)
                if follows_comma || values.len() < required_values(op.def) =>
            {
                values.push(p.value_use()?)
            }
            (SyntaxKind::LeftSquare, Some(slot)) if is_image_operands(slot) => {
                let def = &enums::IMAGE_OPERANDS;
                let flags = p.enclosed(SyntaxKind::LeftSquare, |p| p.quoted_enum(def))?;
                op.set(slot.name, Attribute::Enum(def, flags));
                slots = &slots[1..];
            }
            (SyntaxKind::LeftAngle | SyntaxKind::Integer | SyntaxKind::Minus, Some(slot)) => {
                op.set(slot.name, p.attribute_of_kind(&slot.kind)?);
                slots = &slots[1..];
            }
            _ if follows_comma => return Err(p.expected("an operand")),
            _ => return Ok(values),
        }
        follows_comma = p.eat(SyntaxKind::Comma);
    }
}

pub(super) fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let values = parse_arguments(p, op)?;
    p.optional_dictionary(op)?;
    let has_result = !op.def.form.results.is_empty();
    if values.is_empty() && !has_result {
        return Ok(());
    }
    let start = p.expect(SyntaxKind::Colon)?.span.start;
    let mut types = Types::new();
    if p.at(SyntaxKind::LeftParen) {
        let signature = p.function_type()?;
        types.extend_from_slice(&signature.inputs);
        op.result_types.extend_from_slice(&signature.results);
    } else if values.is_empty() {
        op.result_types.push(p.ty()?);
    } else {
        types = p.types()?;
        let (others, result) = implied_types(op.def, types[0]);
        if types.len() == 1 {
            types.resize(values.len(), others);
        }
        let is_written = p.eat(SyntaxKind::Arrow) || p.eat_word("to");
        op.result_types.extend(if is_written {
            Some(p.ty()?)
        } else {
            has_result.then_some(result)
        });
    }
    op.operands = p.resolve_all(&values, &types, p.span_from(start))?;
    Ok(())
}

pub(super) fn print(p: &mut Printer<'_>, op: OpRef<'_>) {
    let class = instruction_of(op.def).instruction.class;
    let slots = op.def.form.attributes;
    let given = || slots.iter().map_while(|slot| Some((slot, op.attribute(slot.name)?)));
    let (required, others) = op.operands.split_at(required_values(op.def));
    if required.is_empty() && !others.is_empty() {
        return p.use_generic_form();
    }
    // MLIR writes scopes and their like in front, except in a barrier.
    let is_in_front = |slot: &AttributeSlot| {
        matches!(slot.kind, AttributeKind::Enum(_))
            && !is_image_operands(slot)
            && class != Class::Barrier
    };
    let in_front = given().take_while(|(slot, _)| is_in_front(slot)).count();
    let print_attribute = |p: &mut Printer<'_>, value: &Attribute| match value {
        Attribute::Enum(def, value) => emit!(p, " <{}>", def.spell(*value)),
        _ => emit!(p, " {}", Untyped(value)),
    };
    given().take(in_front).for_each(|(_, value)| print_attribute(p, value));
    if !required.is_empty() {
        p.text(" ");
        p.values(required.iter().copied());
    }
    for (index, (slot, value)) in given().skip(in_front).enumerate() {
        match value {
            Attribute::Enum(def, flags) if is_image_operands(slot) => {
                emit!(p, " [\"{}\"]", def.spell(*flags))
            }
            _ => {
                p.text(if index > 0 || !required.is_empty() { "," } else { "" });
                print_attribute(p, value);
            }
        }
    }
    if !others.is_empty() {
        p.text(", ");
        p.values(others.iter().copied());
    }
    p.dictionary(op, &given().map(|(slot, _)| slot.name).collect::<SmallVec<[_; 4]>>());
    print_types(p, op, class);
}

fn print_types(p: &mut Printer<'_>, op: OpRef<'_>, class: Class) {
    let result = op.result_types().next();
    let Some(first) = op.operand_types().next() else {
        return result.into_iter().for_each(|ty| p.colon_type(ty));
    };
    let (others, implied) = implied_types(op.def, first);
    if class != Class::Conversion
        && op.operand_types().skip(1).all(|ty| ty == others)
        && result.is_none_or(|ty| ty == implied)
    {
        return p.colon_type(first);
    }
    p.text(" : ");
    p.types_of(op.operands.iter().copied());
    if let Some(result) = result {
        p.text(if class == Class::Conversion { " to " } else { " -> " });
        p.ty(result);
    }
}
