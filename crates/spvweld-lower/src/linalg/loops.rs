//! The loops that a Linalg op stands for, and the element of each operand that an iteration reads.

use spvweld_ir::attributes::affine::{AffineMap, Expression, Operator, Term};
use spvweld_ir::ops::linalg;
use spvweld_ir::printer::list;
use spvweld_ir::{Attribute, OpRef, TypeKind};

use crate::refusal::{Lowered, refuse};

/// With a step of at most a workgroup's size, a 32-bit counter below this cannot wrap.
pub(super) const MAX_LENGTH: u64 = 1 << 31;

/// Each is a loop within the one before, and nested loops count towards the limit on nesting.
const MAX_DIMENSIONS: usize = 64;

/// One index of an element.
#[derive(Clone)]
pub(super) enum Subscript {
    /// The counter of the loop with this number.
    Loop(usize),
    Constant(u64),
    /// An affine map from all the counters to the index.
    Computed(Attribute),
}

/// How often a loop goes round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    Fixed(u64),
    /// The size of a dimension that is `?` in the type of an operand.
    OfOperand {
        operand: usize,
        dimension: usize,
    },
}

pub(super) struct Loops {
    pub(super) lengths: Vec<Length>,
    /// The number of the one loop that reduces.
    pub(super) reduced: usize,
    /// For each operand.
    pub(super) subscripts: Vec<Vec<Subscript>>,
}

impl Loops {
    /// The numbers of the loops that do not reduce and may go round more than once.
    pub(super) fn parallel(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.lengths.len())
            .filter(|&it| it != self.reduced && self.lengths[it] != Length::Fixed(1))
    }

    pub(super) fn of(op: OpRef<'_>) -> Lowered<Loops> {
        let (reduces, subscripts) =
            if op.is(&linalg::GENERIC) { of_generic(op)? } else { of_reduce(op) };
        if reduces.len() > MAX_DIMENSIONS {
            refuse!("it has more than {MAX_DIMENSIONS} dimensions");
        }
        let reduced: Vec<_> = (0..reduces.len()).filter(|&it| reduces[it]).collect();
        let [reduced] = *reduced else {
            refuse!("it has to reduce one dimension, and it reduces {}", reduced.len());
        };
        let inputs = linalg::inputs_and_outputs(op).0.len();
        let may_vary = |it: &Subscript| match *it {
            Subscript::Loop(number) => number == reduced,
            Subscript::Constant(_) => false,
            Subscript::Computed(_) => true,
        };
        if subscripts[inputs..].iter().flatten().any(may_vary) {
            refuse!(
                "each index of an output has to be a constant, or a dimension that is not reduced"
            );
        }
        Ok(Loops { lengths: lengths(op, reduces.len(), &subscripts)?, reduced, subscripts })
    }
}

/// Whether each loop reduces, and the subscripts of each operand.
type Iteration = (Vec<bool>, Vec<Vec<Subscript>>);

fn of_generic(op: OpRef<'_>) -> Lowered<Iteration> {
    let entries = |name| op.attribute(name).and_then(Attribute::as_array).unwrap_or_default();
    let reduces: Vec<_> =
        entries("iterator_types").iter().filter_map(linalg::is_reduction).collect();
    let subscripts =
        entries("indexing_maps").iter().map(|map| match subscripts(map, reduces.len()) {
            Some(subscripts) => Ok(subscripts),
            None => refuse!(
                "`{map}` has to be an affine map from the index of each loop, without symbols"
            ),
        });
    let subscripts = subscripts.collect::<Lowered<_>>()?;
    Ok((reduces, subscripts))
}

fn of_reduce(op: OpRef<'_>) -> Iteration {
    let (inputs, outputs) = linalg::inputs_and_outputs(op);
    let rank = op.operand_type(0).as_shaped().map_or(0, |(shape, _)| shape.len());
    let reduces: Vec<_> =
        (0..rank as u64).map(|it| linalg::reduced_dimensions(op).contains(&it)).collect();
    let mut subscripts = vec![(0..rank).map(Subscript::Loop).collect(); inputs.len()];
    let kept = (0..rank).filter(|&it| !reduces[it]).map(Subscript::Loop).collect();
    subscripts.resize(inputs.len() + outputs.len(), kept);
    (reduces, subscripts)
}

/// The results of a map such as `affine_map<(i, j) -> (j, 0, i + j)>`.
fn subscripts(map: &Attribute, loops: usize) -> Option<Vec<Subscript>> {
    let map = AffineMap::of(map).filter(|it| it.dimensions == loops && it.symbols == 0)?;
    let subscript = |result: &Expression| match **result {
        [Term::Input(number)] => Some(Subscript::Loop(number)),
        [Term::Constant(index @ 0..)] => Some(Subscript::Constant(index as u64)),
        _ => map_with_result(loops, result).map(Subscript::Computed),
    };
    map.results.iter().map(subscript).collect()
}

/// A map of `dimensions` inputs that has only this `result`.
fn map_with_result(dimensions: usize, result: &Expression) -> Option<Attribute> {
    let mut stack = Vec::new();
    for term in result {
        let text = match *term {
            Term::Input(number) => format!("d{number}"),
            Term::Constant(constant) => constant.to_string(),
            Term::Operator(operator) => {
                let (rhs, lhs) = stack.pop().zip(stack.pop())?;
                let word = match operator {
                    Operator::Add => "+",
                    Operator::Multiply => "*",
                    Operator::FloorDivide => "floordiv",
                    Operator::CeilDivide => "ceildiv",
                    Operator::Modulo => "mod",
                };
                format!("({lhs} {word} {rhs})")
            }
        };
        stack.push(text);
    }
    let inputs = list((0..dimensions).map(|number| format!("d{number}")));
    let map = Attribute::opaque(format!("affine_map<({inputs}) -> ({})>", stack.pop()?), None);
    // The parentheses may be past the limit on nesting.
    AffineMap::of(&map).map(|_| map)
}

/// A loop is as long as each dimension that it runs over.
fn lengths(op: OpRef<'_>, loops: usize, subscripts: &[Vec<Subscript>]) -> Lowered<Vec<Length>> {
    let (mut lengths, mut open) = (vec![None; loops], vec![None; loops]);
    for (operand, (ty, subscripts)) in op.operand_types().zip(subscripts).enumerate() {
        let shape = match ty.kind() {
            TypeKind::MemRef { shape: Some(shape), .. } => &**shape,
            TypeKind::Integer { .. } | TypeKind::Float(_) | TypeKind::Index => &[],
            _ => refuse!("its operands have to be memrefs or scalars, and `{ty}` is neither"),
        };
        if shape.len() != subscripts.len() {
            refuse!(
                "`{ty}` has {} dimensions, but its map gives {}",
                shape.len(),
                subscripts.len()
            );
        }
        for (dimension, (size, subscript)) in shape.iter().zip(subscripts).enumerate() {
            match (subscript, size.fixed()) {
                (&Subscript::Constant(index), Some(size)) if index >= size => {
                    refuse!("`{ty}` has no element {index}")
                }
                (&Subscript::Loop(number), Some(size))
                    if *lengths[number].get_or_insert(size) != size =>
                {
                    refuse!("its operands disagree on the length of dimension {number}")
                }
                (&Subscript::Loop(number), None) => {
                    open[number].get_or_insert(Length::OfOperand { operand, dimension });
                }
                _ => {}
            }
        }
    }
    let known = |(number, length): (usize, Option<u64>)| match (length, open[number]) {
        (Some(length @ ..=MAX_LENGTH), _) => Ok(Length::Fixed(length)),
        (Some(length), _) => refuse!("a length of {length} is more than a kernel can count to"),
        (None, Some(length)) => Ok(length),
        (None, None) => refuse!("no operand gives the length of dimension {number}"),
    };
    lengths.into_iter().enumerate().map(known).collect()
}
