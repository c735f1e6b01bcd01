//! Constants and specialization constants.

use super::module::SYMBOLS;
use crate::ops::prelude::*;
use crate::ops::signature::print_symbol_name;

const SPEC_SYMBOL: Form = Form::new().with(Traits::SYMBOL.and(Traits::IN_MODULE));
const COMPOSITE_TYPE: AttributeSlot = required("type", AttributeKind::Type);

ops! {
    CONSTANT "spirv.Constant" = Form::new()
        .attributes(slots![required("value", AttributeKind::Any)])
        .results(slots![one("result", SPIRV)])
        .custom(parse_constant, print_constant)
        .rule(verify_constant);
    UNDEF "spirv.Undef" = Form::new()
        .results(slots![one("result", SPIRV)])
        .format("attrs : type(result)");
    SPEC_CONSTANT "spirv.SpecConstant" = SPEC_SYMBOL
        .attributes(slots![SYMBOL_NAME, required("default_value", AttributeKind::Any)])
        .custom(parse_spec_constant, print_spec_constant)
        .rule(verify_spec_constant);
    SPEC_CONSTANT_COMPOSITE "spirv.SpecConstantComposite" = SPEC_SYMBOL
        .attributes(slots![SYMBOL_NAME, COMPOSITE_TYPE, required("constituents", SYMBOLS)])
        .custom(parse_spec_composite, print_spec_composite)
        .rule(verify_spec_composite)
        .uses(spec_composite_uses);
    EXT_CONSTANT_COMPOSITE_REPLICATE "spirv.EXT.ConstantCompositeReplicate" = Form::new()
        .attributes(slots![required("value", AttributeKind::Any)])
        .results(slots![one("result", COMPOSITE)])
        .format("[ #value ] : type(result) attrs")
        .rule(verify_replicated_value);
    EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE "spirv.EXT.SpecConstantCompositeReplicate" = SPEC_SYMBOL
        .attributes(slots![
            SYMBOL_NAME,
            COMPOSITE_TYPE,
            required("constituent", AttributeKind::Symbol),
        ])
        .custom(parse_spec_replicate, print_spec_replicate)
        .rule(|op| composite_type(op).map(drop))
        .uses(|op, add| {
            let member = op.symbol_type().and_then(|ty| ty.member(0));
            SymbolUse::each(op, "constituent", &A_SCALAR_SPEC_CONSTANT, member, add)
        });
    /// Its one block holds the op that it wraps, and a yield of that op's result.
    SPEC_CONSTANT_OPERATION "spirv.SpecConstantOperation" = Form::new()
        .results(slots![one("result", ANY)])
        .regions(1)
        .with(Traits::IN_FUNCTION)
        .custom(parse_spec_operation, print_spec_operation)
        .rule(verify_spec_operation);
    YIELD "spirv.mlir.yield" = Form::new()
        .operands(slots![one("value", ANY)])
        .with(Traits::TERMINATOR)
        .format("attrs %value : type(value)")
        .rule(verify_yield);
    REFERENCE_OF "spirv.mlir.referenceof" = Form::new()
        .attributes(slots![required("spec_const", AttributeKind::Symbol)])
        .results(slots![one("result", SPIRV)])
        .format("#spec_const attrs : type(result)")
        .uses(|op, add| {
            SymbolUse::each(op, "spec_const", &ANY_SPEC_CONSTANT, Some(op.result_type()), add)
        });
}

pub(super) static ANY_SPEC_CONSTANT: ExpectedSymbol = ExpectedSymbol {
    description: "a specialization constant",
    ops: &[&SPEC_CONSTANT, &SPEC_CONSTANT_COMPOSITE, &crate::extension::ops::GLOBAL],
};

static A_SCALAR_SPEC_CONSTANT: ExpectedSymbol =
    ExpectedSymbol { description: "a `spirv.SpecConstant`", ops: &[&SPEC_CONSTANT] };

/// The type of the op is that of its value, unless no SPIR-V value can have that.
fn written_type(value: &Attribute) -> Option<Type> {
    value.ty().filter(|ty| !matches!(ty.kind(), TypeKind::None | TypeKind::Tensor { .. }))
}

fn parse_constant(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let value = p.attribute()?;
    op.result_types.push(match written_type(&value) {
        Some(ty)
            if !matches!(ty.kind(), TypeKind::ArmTensor { .. }) || !p.at(SyntaxKind::Colon) =>
        {
            ty
        }
        _ => p.colon_type()?,
    });
    op.set("value", value);
    Ok(())
}

fn print_constant(p: &mut Printer<'_>, op: OpRef<'_>) {
    let Some(value) = op.attribute("value") else { return };
    emit!(p, " {value}");
    match written_type(value) {
        None => p.colon_type(op.result_type()),
        // A vector's elements may fill an array, but no type is read after them.
        Some(ty) if ty != op.result_type() => p.use_generic_form(),
        Some(_) => {}
    }
    p.has_only(op, &["value"]);
}

fn verify_constant(op: OpRef<'_>) -> Verdict {
    op.attribute("value").map_or(Ok(()), |value| verify_value(op, value, op.result_type()))
}

/// Checks that `value` spells a constant of type `ty`.
fn verify_value(op: OpRef<'_>, value: &Attribute, ty: Type) -> Verdict {
    let is_elements = |text: &str| {
        text.starts_with("sparse") || text.starts_with("dense") && !text.starts_with("dense_")
    };
    let is_number = !matches!(value, Attribute::Opaque(it) if !is_elements(&it.text));
    match (value, value.ty().filter(|_| is_number)) {
        (Attribute::Dense(elements), _)
            if elements.bits.len() > 1
                && matches!(ty.kind(), TypeKind::CooperativeMatrix { .. }) =>
        {
            Err(problem(
                op,
                ATTRIBUTE,
                "a constant cooperative matrix has one value for all of its elements",
            ))
        }
        (Attribute::Scalar { .. } | Attribute::Dense(_) | Attribute::Opaque(_), Some(own))
            if own == ty =>
        {
            Ok(())
        }
        (Attribute::Dense(_) | Attribute::Opaque(_), Some(own)) if own.as_shaped().is_some() => {
            verify_flat_elements(op, own, ty)
        }
        // MLIR reads this after release 22.
        (Attribute::Array(values), _) if ty.as_struct().is_some() => {
            let (wanted, given) = (ty.member_count().unwrap_or(0), values.len());
            ensure!(
                wanted as usize == given,
                op,
                TYPE,
                "`{ty}` has {wanted} members, but {given} are given"
            );
            let members = (0..wanted).filter_map(|index| ty.member(index));
            values
                .iter()
                .zip(members)
                .try_for_each(|(value, member)| verify_value(op, value, member))
        }
        (Attribute::Array(elements), _) => {
            let TypeKind::Array { element, .. } = ty.kind() else {
                return Err(problem(
                    op,
                    TYPE,
                    format!(
                        "a list of values makes a `!spirv.array` or a `!spirv.struct`, not a `{ty}`"
                    ),
                ));
            };
            elements.iter().try_for_each(|value| verify_value(op, value, *element))
        }
        (_, Some(own)) => Err(problem(
            op,
            TYPE,
            format!("the value has type `{own}`, but the constant has `{ty}`"),
        )),
        (_, None) => Err(problem(
            op,
            ATTRIBUTE,
            format!("`{value}` is not a value that a constant can have"),
        )),
    }
}

/// Dense elements of type `own` may fill nested arrays of as many scalars.
fn verify_flat_elements(op: OpRef<'_>, own: Type, ty: Type) -> Verdict {
    let (mut count, mut scalar) = (1u64, ty);
    while let TypeKind::Array { count: length, element, .. } = *scalar.kind() {
        (count, scalar) = (count.saturating_mul(length.into()), element);
    }
    ensure!(
        scalar != ty,
        op,
        TYPE,
        "the value has type `{own}`, so the constant must have that type or be an array, not `{ty}`"
    );
    let element = own.as_shaped().map(|(_, element)| element);
    ensure!(element == Some(scalar), op, TYPE, "the elements of `{own}` are not those of `{ty}`");
    ensure!(
        own.element_count() == Some(count),
        op,
        TYPE,
        "`{own}` does not have the {count} elements of `{ty}`"
    );
    Ok(())
}

fn parse_spec_constant(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.symbol_definition(op)?;
    if p.eat_word("spec_id") {
        let id = p.enclosed(SyntaxKind::LeftParen, |p| {
            p.attribute_where("an integer", |id| id.as_integer().map(|_| id.clone()))
        })?;
        op.set("spec_id", id);
    }
    p.expect(SyntaxKind::Equal)?;
    op.set("default_value", p.attribute()?);
    Ok(())
}

fn print_spec_constant(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_symbol_name(p, op);
    match op.attribute("spec_id") {
        Some(id) if id.as_integer().is_none() => p.use_generic_form(),
        Some(id) => emit!(p, " spec_id({})", id.in_list()),
        None => {}
    }
    op.attribute("default_value").inspect(|value| emit!(p, " = {value}"));
    p.has_only(op, &["sym_name", "spec_id", "default_value"]);
}

fn verify_spec_constant(op: OpRef<'_>) -> Verdict {
    ensure!(
        op.integer("spec_id").is_none_or(|id| id >= 0),
        op,
        ATTRIBUTE,
        "a `spec_id` cannot be negative"
    );
    let is_scalar = matches!(
        op.attribute("default_value"),
        Some(Attribute::Scalar { ty, .. }) if ty.is_spirv_scalar()
    );
    ensure!(
        is_scalar,
        op,
        ATTRIBUTE,
        "the default must be a boolean, or an integer or float of a width that SPIR-V has"
    );
    Ok(())
}

fn parse_spec_composite(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.symbol_definition(op)?;
    let mut constituents = Vec::new();
    p.enclosed(SyntaxKind::LeftParen, |p| {
        p.separated(|p| p.symbol().map(|name| constituents.push(Attribute::Symbol(name))))
    })?;
    op.set("constituents", Attribute::array(constituents));
    op.set("type", Attribute::Type(p.colon_type()?));
    Ok(())
}

fn constituents(op: OpRef<'_>) -> &[Attribute] {
    op.attribute("constituents").and_then(Attribute::as_array).unwrap_or_default()
}

fn print_spec_composite(p: &mut Printer<'_>, op: OpRef<'_>) {
    if constituents(op).is_empty() {
        return p.use_generic_form();
    }
    print_symbol_name(p, op);
    emit!(p, " ({})", list(constituents(op)));
    op.symbol_type().inspect(|&ty| p.colon_type(ty));
    p.has_only(op, &["sym_name", "type", "constituents"]);
}

fn composite_type(op: OpRef<'_>) -> Verdict<Type> {
    let ty = op.symbol_type().unwrap_or(Type::NONE);
    ensure!(ty.is_composite(), op, TYPE, "expected {}, found `{ty}`", COMPOSITE.description);
    Ok(ty)
}

fn verify_spec_composite(op: OpRef<'_>) -> Verdict {
    let ty = composite_type(op)?;
    let count = ty
        .member_count()
        .ok_or_else(|| problem(op, TYPE, format!("`{ty}` has no fixed number of members")))?;
    let found = constituents(op).len();
    ensure!(found == count as usize, op, TYPE, "`{ty}` has {count} members, but {found} are given");
    Ok(())
}

fn spec_composite_uses(op: OpRef<'_>, add: &mut dyn FnMut(SymbolUse)) {
    for (index, name) in (0..).zip(constituents(op).iter().filter_map(Attribute::as_symbol)) {
        add(SymbolUse {
            name: name.clone(),
            kind: &ANY_SPEC_CONSTANT,
            ty: op.symbol_type().and_then(|ty| ty.member(index)),
        });
    }
}

fn parse_spec_replicate(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.symbol_definition(op)?;
    op.set("constituent", Attribute::Symbol(p.enclosed(SyntaxKind::LeftParen, Parser::symbol)?));
    op.set("type", Attribute::Type(p.colon_type()?));
    Ok(())
}

fn print_spec_replicate(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_symbol_name(p, op);
    op.attribute("constituent").inspect(|constituent| emit!(p, " ({constituent})"));
    op.symbol_type().inspect(|&ty| p.colon_type(ty));
    p.has_only(op, &["sym_name", "type", "constituent"]);
}

/// The type of a replicated value. A list stands for an array of the type of its first element.
pub fn replicated_type(value: &Attribute) -> Option<Type> {
    let Some(elements) = value.as_array() else { return value.ty() };
    let element = replicated_type(elements.first()?)?;
    Some(Type::new(TypeKind::Array { count: elements.len() as u32, element, stride: 0 }))
}

/// The value fills the members of the result, or their members at any depth.
fn verify_replicated_value(op: OpRef<'_>) -> Verdict {
    let Some(found) = op.attribute("value").and_then(replicated_type) else {
        return Err(problem(
            op,
            ATTRIBUTE,
            "the value must be a number, dense elements or a list of them",
        ));
    };
    let ty = op.result_type();
    let mut parts = std::iter::successors(ty.member(0), |part| part.member(0));
    ensure!(parts.any(|part| part == found), op, TYPE, "`{ty}` is not made of `{found}`");
    Ok(())
}

fn parse_spec_operation(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    p.expect_word("wraps")?;
    let mut wrapped = NewOp::new(&crate::ops::FOREIGN, op.span);
    p.generic_op(&mut wrapped)?;
    let (span, &[ty]) = (wrapped.span, &*wrapped.result_types) else {
        return Err(p.fail(STRUCTURE, wrapped.span, "the wrapped op must have one result"));
    };
    p.inner_location(op)?;
    let region = p.body.add_region();
    let block = p.body.append_block(region);
    let wrapped = p.body.append_op(block, wrapped);
    let result = p.body.op(wrapped).result();
    p.body.append_op(block, NewOp::new(&YIELD, span).operands([result]));
    op.extras_mut().regions.push(region);
    op.result_types.push(ty);
    p.optional_dictionary(op)
}

/// Whether a `spirv.SpecConstantOperation` gives the result of the op that it wraps. Only the
/// generic form can say otherwise.
pub fn yields_wrapped_result(op: OpRef<'_>) -> bool {
    let mut children = op.children();
    children.next().zip(children.next()).is_some_and(|(wrapped, last)| {
        wrapped.results.iter().eq(last.operands.iter().copied())
            && wrapped.result_types().eq(op.result_types())
    })
}

fn print_spec_operation(p: &mut Printer<'_>, op: OpRef<'_>) {
    let is_bare_yield = op.children().last().is_some_and(|last| last.attributes.is_empty());
    if !is_bare_yield || !yields_wrapped_result(op) {
        return p.use_generic_form();
    }
    p.text(" wraps ");
    op.children().take(1).for_each(|wrapped| p.generic(wrapped));
    p.dictionary(op, &[]);
}

fn verify_spec_operation(op: OpRef<'_>) -> Verdict {
    let children: Vec<_> = op.children().collect();
    let (&[wrapped, last], 1) = (&*children, op.blocks().count()) else {
        return Err(problem(op, STRUCTURE, "expected one wrapped op, and a `spirv.mlir.yield`"));
    };
    ensure!(last.is(&YIELD), op, STRUCTURE, "expected a `spirv.mlir.yield` after the wrapped op");
    ensure!(
        wrapped.def.has_any(Traits::SPECIALIZABLE),
        op,
        STRUCTURE,
        "`{}` cannot compute a specialization constant",
        wrapped.name()
    );
    let is_constant = |definer: OpRef<'_>| {
        [&CONSTANT, &REFERENCE_OF, &SPEC_CONSTANT_OPERATION].contains(&definer.def)
    };
    for (position, &operand) in (1..).zip(&wrapped.operands) {
        ensure!(
            op.body.may_be_defined_by(operand, is_constant),
            op,
            STRUCTURE,
            "operand {position} of the wrapped op must be a constant or a specialization constant"
        );
    }
    Ok(())
}

fn verify_yield(op: OpRef<'_>) -> Verdict {
    ensure!(
        op.parent_op().is_some_and(|parent| parent.is(&SPEC_CONSTANT_OPERATION)),
        op,
        STRUCTURE,
        "`spirv.mlir.yield` must be directly in a `spirv.SpecConstantOperation`"
    );
    Ok(())
}
