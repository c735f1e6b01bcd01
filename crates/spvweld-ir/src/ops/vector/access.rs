//! The syntax and rules of the ops that move vectors from and to memory, and of `vector.mask`.

use super::*;
use crate::attributes::affine::AffineMap;
use crate::ops::memref::verify_indices;

/// How a transfer lays its vector over a memref.
pub struct Transfer {
    /// The dimensions of the vector, without those of a vector that is the memref's element.
    pub shape: &'static [Dimension],
    /// For each of those, the dimension of the memref that it runs along, or `None` if it repeats.
    pub along: Vec<Option<usize>>,
}

impl Transfer {
    /// The layout of the `vector` that `op` reads or writes. Only a transfer has a map for that.
    pub fn of(op: OpRef<'_>, vector: Type) -> Option<Transfer> {
        let has_map = op.is(&TRANSFER_READ) || op.is(&TRANSFER_WRITE);
        let map = op.attribute("permutation_map").filter(|_| has_map);
        Transfer::new(op.body[op.slot("memref")[0]].ty, vector, map)
    }

    /// Without a `permutation_map`, the vector lies along the last dimensions.
    fn new(memref: Type, vector: Type, map: Option<&Attribute>) -> Option<Transfer> {
        let (outer, element) = memref.as_shaped()?;
        let rank = shape_of(vector).len().checked_sub(shape_of(element).len())?;
        let shape = &shape_of(vector)[..rank];
        let along = match map {
            Some(map) => {
                AffineMap::of(map).filter(|it| it.dimensions == outer.len())?.projection()?
            }
            None if outer.is_empty() && shape == [Dimension::Fixed(1)] => vec![None],
            None => (outer.len().checked_sub(rank)?..outer.len()).map(Some).collect(),
        };
        (along.len() == rank).then_some(Transfer { shape, along })
    }

    /// The dimensions of the vector that do not repeat, in the order that the memref has them. They
    /// are the dimensions of the transfer's mask.
    pub fn in_memory_order(&self) -> Vec<usize> {
        let mut order: Vec<_> =
            (0..self.along.len()).filter(|&it| self.along[it].is_some()).collect();
        order.sort_by_key(|&it| self.along[it]);
        order
    }

    pub fn mask_type(&self) -> Type {
        let shape: Vec<_> = self.in_memory_order().into_iter().map(|it| self.shape[it]).collect();
        if shape.is_empty() { Type::vector(1, Type::I1) } else { vector_of(shape, Type::I1) }
    }
}

const UNFIT_MAP: &str = "the `permutation_map` must give, for each dimension of the vector, \
    a different dimension of the memref or 0";

pub(super) fn parse_transfer(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let is_read = op.def == &TRANSFER_READ;
    let mut uses = p.value_uses()?;
    let indices = p.enclosed(SyntaxKind::LeftSquare, Parser::value_uses)?;
    uses.extend(indices.iter().copied());
    if p.eat(SyntaxKind::Comma) {
        uses.extend(p.value_uses()?);
    }
    p.optional_dictionary(op)?;
    let (first, second) = parse_type_pair(p)?;
    let (memref, vector) = if is_read { (first, second) } else { (second, first) };
    let Some((_, element)) = memref.as_shaped().filter(|_| is_vector(vector)) else {
        let message = "a transfer goes between a vector and a memref or tensor with a rank";
        return Err(p.fail(TYPE, op.span, message));
    };
    let mut types = if is_read { vec![memref] } else { vec![vector, memref] };
    types.extend(indices.iter().map(|_| Type::INDEX).chain(is_read.then_some(element)));
    let has_mask = uses.len() > types.len();
    if has_mask {
        let transfer = Transfer::new(memref, vector, op.attributes.get("permutation_map"));
        types.push(transfer.ok_or_else(|| p.fail(ATTRIBUTE, op.span, UNFIT_MAP))?.mask_type());
    }
    op.operands = p.resolve_all(&uses, &types, op.span)?;
    let (count, masks) = (indices.len() as u32, has_mask.into());
    op.extras_mut().segments =
        if is_read { vec![1, count, 1, masks] } else { vec![1, 1, count, masks] };
    if is_read || matches!(memref.kind(), TypeKind::Tensor { .. }) {
        op.result_types.push(second);
    }
    Ok(())
}

pub(super) fn print_transfer(p: &mut Printer<'_>, op: OpRef<'_>) {
    let is_read = op.is(&TRANSFER_READ);
    let (before, rest) = op.operands.split_at(if is_read { 1 } else { 2 });
    let (indices, after) = rest.split_at(op.slot("indices").len());
    for (opening, values) in [(" ", before), ("[", indices)] {
        p.text(opening);
        p.values(values.iter().copied());
    }
    p.text(if after.is_empty() { "]" } else { "], " });
    p.values(after.iter().copied());
    p.dictionary(op, &[]);
    let second = if is_read { op.result_type() } else { op.operand_type(1) };
    emit!(p, " : {}, {second}", op.operand_type(0));
}

pub(super) fn verify_transfer(op: OpRef<'_>) -> Verdict {
    verify_indices(op)?;
    let vector = if op.is(&TRANSFER_READ) { op.result_type() } else { op.operand_type(0) };
    let transfer =
        Transfer::of(op, vector).ok_or_else(|| problem(op, ATTRIBUTE, UNFIT_MAP.to_owned()))?;
    let rank = transfer.along.len();
    let in_bounds = op.attribute("in_bounds").and_then(Attribute::as_array);
    let fits = in_bounds.is_none_or(|it| it.len() == rank);
    ensure!(fits, op, ATTRIBUTE, "`in_bounds` must have {rank} entries");
    let repeats = op.attribute("permutation_map").is_some() && transfer.along.contains(&None);
    ensure!(!repeats || op.is(&TRANSFER_READ), op, ATTRIBUTE, "a write cannot repeat a dimension");
    for &mask in op.slot("mask") {
        let (wanted, found) = (transfer.mask_type(), op.body[mask].ty);
        ensure!(wanted == found, op, TYPE, "the mask must be `{wanted}`, found `{found}`");
    }
    Ok(())
}

/// The shape and the element of the memref that `op` reads or writes.
fn memory_of(op: OpRef<'_>) -> (&'static [Dimension], Type) {
    op.body[op.slot("memref")[0]].ty.as_shaped().expect("a memref or tensor with a rank")
}

pub(super) fn verify_access(op: OpRef<'_>, vector: Type) -> Verdict {
    let (shape, element) = memory_of(op);
    let fits = match is_vector(element) {
        true => element == vector,
        false => element.matches(vector.scalar()) && shape_of(vector).len() <= shape.len(),
    };
    ensure!(fits, op, TYPE, "the memref does not hold a `{vector}`");
    verify_indices(op)
}

/// The last operand of a masked access is the vector that is stored, or the one to fall back on.
pub(super) fn verify_masked(op: OpRef<'_>) -> Verdict {
    let (vector, element) = (op.operand_type(op.operands.len() - 1), memory_of(op).1);
    ensure!(element.matches(vector.scalar()), op, TYPE, "the memref does not hold a `{vector}`");
    if op.is(&GATHER) || op.is(&SCATTER) {
        let offsets = op.body[op.slot("offsets")[0]].ty;
        let fits = shape_of(offsets) == shape_of(vector);
        ensure!(fits, op, TYPE, "`{offsets}` must have the shape of `{vector}`");
    }
    verify_indices(op)
}

pub(super) fn verify_type_cast(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let whole = |ty: Type| {
        ty.as_shaped()
            .map(|(shape, element)| ([shape, shape_of(element)].concat(), element.scalar()))
    };
    let fits = whole(from) == whole(to) && from.element_count().is_some();
    ensure!(fits, op, TYPE, "`{from}` and `{to}` must have the same scalars in one fixed shape");
    Ok(())
}

/// The `vector.yield` may be left out.
pub(super) fn parse_mask(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let uses = p.value_uses()?;
    let region = p.region(op, &[])?;
    p.optional_dictionary(op)?;
    let mut types = vec![p.colon_type()?];
    if p.eat(SyntaxKind::Arrow) {
        op.result_types.extend(p.result_types()?);
    }
    types.extend(op.result_types.first().filter(|_| uses.len() > 1));
    op.operands = p.resolve_all(&uses, &types, op.span)?;
    let last = p.body[region].blocks.last().copied();
    let block = last.unwrap_or_else(|| p.body.append_block(region));
    let masked = p.body.ops_in(block).next_back();
    if !masked.is_some_and(|it| it.is(&YIELD)) {
        let results = masked.map(|it| it.results).unwrap_or_default();
        p.body.append_op(block, NewOp::new(&YIELD, op.span).operands(results.iter()));
    }
    Ok(())
}

pub(super) fn print_mask(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_operands(p, op);
    p.region(op.regions()[0], true);
    p.dictionary(op, &[]);
    p.colon_type(op.operand_type(0));
    if !op.results.is_empty() {
        p.text(" -> (");
        p.types_of(op.results.iter());
        p.text(")");
    }
}

pub(super) fn verify_mask(op: OpRef<'_>) -> Verdict {
    let inside: Vec<_> = op.children().collect();
    let (masked, end) = match *inside {
        [end] if end.is(&YIELD) => (None, end),
        [masked, end] if end.is(&YIELD) && op.blocks().count() == 1 => (Some(masked), end),
        _ => {
            let message = "a `vector.mask` holds at most one op, and then a `vector.yield`";
            return Err(problem(op, STRUCTURE, message.to_owned()));
        }
    };
    if masked.is_some_and(|it| it.def.is_foreign() || it.state == crate::OpState::Broken) {
        return Ok(());
    }
    let yields_results = end.operand_types().eq(op.result_types())
        && masked.is_none_or(|it| it.results.iter().eq(end.operands.iter().copied()));
    ensure!(yields_results, op, TYPE, "the results must be those of the op that is masked");
    let fits = op.slot("fallback").is_empty() || op.result_types().eq([op.operand_type(1)]);
    ensure!(fits, op, TYPE, "the value for the lanes that are off must have the result's type");
    let maskable = [
        &TRANSFER_READ,
        &TRANSFER_WRITE,
        &GATHER,
        &REDUCTION,
        &MULTI_REDUCTION,
        &CONTRACT,
        &OUTERPRODUCT,
    ];
    if let Some(masked) = masked {
        ensure!(
            maskable.contains(&masked.def),
            op,
            STRUCTURE,
            "`{}` cannot be masked",
            masked.name()
        );
    }
    Ok(())
}
