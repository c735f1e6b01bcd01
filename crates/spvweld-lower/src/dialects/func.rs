//! Functions, calls and returns.
//!
//! A widened integer leaves a function sign-extended, and may come in with any high bits.

use spvweld_ir::ops::func;
use spvweld_ir::types::{StructMember, StructType};
use spvweld_ir::{Attributes, NewOp};
use spvweld_passes::rewrite::take_region;

use super::prelude::*;

pub(super) static RULES: Rules =
    &[(&func::FUNC, lower_function), (&func::CALL, lower_call), (&func::RETURN, lower_return)];

pub(super) fn struct_of(members: &[Type]) -> Type {
    let members =
        members.iter().map(|&ty| StructMember { ty, offset: None, decorations: Box::new([]) });
    Type::new(TypeKind::Struct(StructType { members: members.collect(), ..StructType::default() }))
}

/// The one type that a SPIR-V function with these `results` returns, if any.
fn returned_type(l: &Lowering<'_>, results: impl Iterator<Item = Type>) -> Lowered<Option<Type>> {
    let results: Vec<_> = results.map(|ty| l.types.convert(ty)).collect::<Lowered<_>>()?;
    match *results {
        [] | [_] => Ok(results.first().copied()),
        _ if l.is_for_kernels() => Ok(Some(struct_of(&results))),
        _ => refuse!("a SPIR-V function returns at most one value"),
    }
}

pub(super) fn input_types(l: &Lowering<'_>, function: OpId) -> &'static [Type] {
    &l.op(function).symbol_type().and_then(Type::as_function).expect("a function's type").inputs
}

/// A `spirv.func` like `function`, with these `inputs` and as yet no region.
pub(super) fn declare(l: &Lowering<'_>, function: OpId, inputs: &[Type]) -> Lowered<NewOp> {
    let signature = l.op(function).symbol_type().and_then(Type::as_function);
    let results = &signature.expect("a function's type").results;
    let ty = Type::function(inputs.iter().copied(), returned_type(l, results.iter().copied())?);
    let mut new = NewOp { attributes: l.op(function).attributes.clone(), ..l.out.op(&spirv::FUNC) };
    if results.len() > 1 {
        new.attributes.remove("res_attrs");
    }
    const DONT_INLINE: u32 = spvweld_spec::spirv::FunctionControl::DONT_INLINE.bits();
    let control = if new.attributes.remove("no_inline").is_some() { DONT_INLINE } else { 0 };
    new.set("function_type", Attribute::Type(ty));
    Ok(with_enum(new, "function_control", &enums::FUNCTION_CONTROL, control))
}

/// Emits `new` with the blocks of `function`, which are still to be lowered.
pub(super) fn adopt_body(l: &mut Lowering<'_>, function: OpId, new: NewOp) -> OpId {
    let region = l.op(function).regions()[0];
    let region = take_region(l.out.body, region);
    let new = l.out.add(new.region(region));
    let entry = l.op(new).blocks().next();
    if let Some(entry) = entry {
        for (index, &ty) in input_types(l, new).iter().enumerate() {
            l.retype_argument(entry, index, ty);
        }
    }
    new
}

pub(super) fn converted_inputs(l: &Lowering<'_>, function: OpId) -> Lowered<Vec<Type>> {
    input_types(l, function).iter().map(|&ty| l.types.convert(ty)).collect()
}

fn lower_function(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let is_import = |attributes: &Attributes| spirv::linkage(attributes).is_some();
    if l.is_for_kernels() && l.op(op).blocks().next().is_none() && !is_import(&l.op(op).attributes)
    {
        refuse!("it has no body, and no `linkage_attributes` to import it by");
    }
    let new = declare(l, op, &converted_inputs(l, op)?)?;
    let new = adopt_body(l, op, new);
    l.restrict_contraction_of_import(new);
    lower_body(l, new)
}

pub(super) fn lower_body(l: &mut Lowering<'_>, function: OpId) -> Lowered {
    if super::dispatch::is_needed(l, function) {
        return super::dispatch::lower_body(l, function);
    }
    l.lower_inside(function);
    Ok(())
}

fn outgoing_operands(l: &mut Lowering<'_>, op: OpId) -> Lowered<Values> {
    let mut values = l.operands_from(op, 0)?;
    for (index, value) in values.iter_mut().enumerate() {
        let ty = l.op(op).operand_type(index);
        if ty != l.type_of(*value)
            && let Some((2.., _)) = ty.scalar().as_integer()
        {
            let (whole, scalar) = (*value, l.types.number(ty.scalar())?);
            if scalar.is_widened() {
                *value = l.build_pieces(l.type_of(whole), |l, index, _| {
                    let piece = l.piece(whole, index);
                    Ok(l.extend(
                        Number { ty: l.type_of(piece), ..scalar },
                        piece,
                        Sign::of_type(ty),
                    ))
                })?;
            }
        }
    }
    Ok(values)
}

fn lower_call(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let returned = returned_type(l, l.op(op).result_types())?;
    let callee = l.op(op).attribute("callee").expect("a call's callee").clone();
    let mut call = l.out.op(&spirv::FUNCTION_CALL).operands(outgoing_operands(l, op)?);
    call.result_types.extend(returned);
    let call = l.out.add(call.attribute("callee", callee));
    let mut values: Values = l.op(call).results.iter().collect();
    if let count @ 2.. = l.op(op).results.len() as u32 {
        values = (0..count).map(|index| l.extract(values[0], index)).collect();
    }
    l.give(op, &values)
}

/// The one value that stands for the operands of a return, if it has any.
pub(super) fn returned_value(l: &mut Lowering<'_>, op: OpId) -> Lowered<Option<ValueId>> {
    let returned = returned_type(l, l.op(op).operand_types())?;
    Ok(match (&*outgoing_operands(l, op)?, returned) {
        (values @ [_, _, ..], Some(ty)) => {
            Some(l.out.value(&spirv::COMPOSITE_CONSTRUCT, values, ty))
        }
        (values, _) => values.first().copied(),
    })
}

pub(super) fn emit_return(l: &mut Lowering<'_>, value: Option<ValueId>) {
    let def = if value.is_some() { &spirv::RETURN_VALUE } else { &spirv::RETURN };
    l.out.add(l.out.op(def).operands(value));
}

pub(super) fn lower_return(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let is_in_spirv = l.op(op).parent_op().is_some_and(|parent| parent.is(&spirv::FUNC));
    if is_in_spirv || l.op(op).operands.is_empty() {
        let value = returned_value(l, op)?;
        emit_return(l, value);
    } else {
        l.keep(op);
    }
    Ok(())
}
