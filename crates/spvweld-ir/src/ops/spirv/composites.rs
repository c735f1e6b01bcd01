//! Building vectors, arrays and structs, and taking them apart.

use crate::ops::prelude::*;

const INDEXED: Form =
    Form::new().attributes(slots![required("indices", I32_VALUES)]).with(Traits::SPECIALIZABLE);
const VECTOR: Constraint = constraint("a vector", Type::is_spirv_vector);

/// The component of a shuffle that leaves its lane undefined.
const UNDEFINED_LANE: i64 = -1;

ops! {
    COMPOSITE_CONSTRUCT "spirv.CompositeConstruct" = Form::new()
        .operands(slots![many("constituents", SPIRV)])
        .results(slots![one("result", COMPOSITE)])
        .format("%constituents attrs : ( type(constituents) ) -> type(result)")
        .rule(verify_construct);
    COMPOSITE_EXTRACT "spirv.CompositeExtract" = INDEXED
        .operands(slots![one("composite", COMPOSITE)])
        .results(slots![one("result", SPIRV)])
        .custom(parse_extract, print_extract)
        .rule(|op| verify_part(op, op.operand_type(0), op.result_type()));
    COMPOSITE_INSERT "spirv.CompositeInsert" = INDEXED
        .operands(slots![one("object", SPIRV), one("composite", COMPOSITE)])
        .results(slots![one("result", COMPOSITE).like("composite")])
        .format("%object , %composite #indices : type(object) into type(composite)")
        .rule(|op| verify_part(op, op.operand_type(1), op.operand_type(0)));
    VECTOR_EXTRACT_DYNAMIC "spirv.VectorExtractDynamic" = Form::new()
        .operands(slots![one("vector", VECTOR), one("index", INTEGER)])
        .results(slots![one("result", ANY).derived("vector", ELEMENT)])
        .format("%vector [ %index ] attrs : type(vector) , type(index)");
    VECTOR_INSERT_DYNAMIC "spirv.VectorInsertDynamic" = Form::new()
        .operands(slots![
            one("vector", VECTOR),
            one("component", ANY).derived("vector", ELEMENT),
            one("index", INTEGER),
        ])
        .results(slots![one("result", VECTOR).like("vector")])
        .format("%component , %vector [ %index ] attrs : type(vector) , type(index)");
    VECTOR_SHUFFLE "spirv.VectorShuffle" = Form::new()
        .attributes(slots![required("components", I32_VALUES)])
        .operands(slots![one("first", VECTOR), one("second", VECTOR)])
        .results(slots![one("result", VECTOR)])
        .with(Traits::SPECIALIZABLE)
        .format("attrs #components %first , %second : type(first) , type(second) -> type(result)")
        .rule(verify_shuffle);
}

fn verify_construct(op: OpRef<'_>) -> Verdict {
    let (ty, given) = (op.result_type(), op.operands.len());
    let wanted = match ty.kind() {
        TypeKind::CooperativeMatrix { .. } => 1,
        _ => ty
            .member_count()
            .ok_or_else(|| problem(op, TYPE, format!("`{ty}` has no fixed number of members")))?,
    };
    if given == wanted as usize {
        return (0..).zip(op.operand_types()).try_for_each(|(index, found)| {
            let expected = ty.member(index).unwrap_or(found);
            ensure!(
                found == expected,
                op,
                TYPE,
                "member {index} of `{ty}` is a `{expected}`, found `{found}`"
            );
            Ok(())
        });
    }
    // A vector may be made of shorter vectors as well as scalars.
    let Some((_, element)) = ty.as_vector() else {
        return Err(problem(
            op,
            TYPE,
            format!("`{ty}` is made of {wanted} values, but {given} are given"),
        ));
    };
    for found in op.operand_types() {
        ensure!(
            found.scalar() == element,
            op,
            TYPE,
            "`{ty}` is made of `{element}` and vectors of it, found `{found}`"
        );
    }
    let given: u64 = op.operand_types().map(|it| u64::from(lanes(it))).sum();
    ensure!(
        given == u64::from(wanted),
        op,
        TYPE,
        "`{ty}` has {wanted} lanes, but {given} are given"
    );
    Ok(())
}

/// The type of the part of a `composite` that `indices` lead to, or why there is none.
pub fn part_type(composite: Type, indices: &Attribute) -> Result<Type, String> {
    let indices = indices
        .as_array()
        .ok_or_else(|| format!("expected indices like `[0 : i32]`, found `{indices}`"))?;
    if indices.is_empty() {
        return Err("expected at least one index".into());
    }
    indices.iter().try_fold(composite, |ty, index| {
        let index =
            index.as_integer().ok_or_else(|| format!("an index is an integer, found `{index}`"))?;
        if !ty.is_composite() {
            return Err(format!("index {index} is into `{ty}`, which has no members"));
        }
        let in_bounds = ty.member_count().is_none_or(|count| (0..count.into()).contains(&index));
        ty.member(index as u32)
            .filter(|_| in_bounds)
            .ok_or_else(|| format!("`{ty}` has no member {index}"))
    })
}

fn verify_part(op: OpRef<'_>, composite: Type, part: Type) -> Verdict {
    let Some(indices) = op.attribute("indices") else { return Ok(()) };
    let expected = part_type(composite, indices).map_err(|message| problem(op, TYPE, message))?;
    ensure!(expected == part, op, TYPE, "the indices lead to `{expected}`, not to `{part}`");
    Ok(())
}

fn parse_extract(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let composite = p.value_use()?;
    let start = p.token().span.start;
    let indices = p.attribute()?;
    let span = p.span_from(start);
    let ty = p.colon_type()?;
    p.add_operand(op, composite, ty);
    op.result_types.push(part_type(ty, &indices).map_err(|message| p.fail(TYPE, span, message))?);
    op.set("indices", indices);
    Ok(())
}

fn print_extract(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(" ");
    p.value(op.operands[0]);
    op.attribute("indices").inspect(|indices| emit!(p, "{indices}"));
    p.colon_type(op.operand_type(0));
    p.has_only(op, &["indices"]);
}

fn verify_shuffle(op: OpRef<'_>) -> Verdict {
    let result = op.result_type();
    op.operand_types().try_for_each(|source| verify_same_element(op, source, result))?;
    let components = op.attribute("components").and_then(Attribute::as_array).unwrap_or_default();
    ensure!(
        components.len() == lanes(result) as usize,
        op,
        TYPE,
        "`{result}` has {} lanes, but {} are picked",
        lanes(result),
        components.len()
    );
    let available: i64 = op.operand_types().map(|it| i64::from(lanes(it))).sum();
    for lane in components.iter().filter_map(Attribute::as_integer) {
        ensure!(
            (UNDEFINED_LANE..available).contains(&lane),
            op,
            ATTRIBUTE,
            "the two vectors have {available} lanes, so there is no lane {lane}"
        );
    }
    Ok(())
}
