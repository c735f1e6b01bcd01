//! Composite instructions, and what the constituents of any composite must be.

use rustc_hash::FxHashSet;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::Capability;

use super::prelude::*;
use crate::rule::{Blame, Rule, require};

const MAX_INDEXES: usize = 255;
/// The component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

pub(super) const COMPOSITE: Want = of_type(&[
    Op::TypeVector,
    Op::TypeVectorIdEXT,
    Op::TypeMatrix,
    Op::TypeArray,
    Op::TypeStruct,
    Op::TypeCooperativeMatrixKHR,
    Op::TypeCooperativeMatrixNV,
    Op::TypeTensorARM,
])
.called("a composite");

pub(super) const ROWS: &[Row] = rows! {
    VectorExtractDynamic (result: component_of(vector), vector: VECTOR, index: INTEGER);
    VectorInsertDynamic (result: VECTOR, vector: type_of(result), component: component_of(result), index: INTEGER);
    VectorShuffle (result: VECTOR, vector_1: VECTOR.component_type_of(result), vector_2: VECTOR.component_type_of(result))
        => |scan| {
            let it: view::VectorShuffle = scan.at.view();
            scan.shuffle([it.vector_1(), it.vector_2()], it.components());
        };
    CompositeConstruct (result: COMPOSITE; constituent: ANY) => Scan::construct;
    CompositeConstructReplicateEXT (result: COMPOSITE, value: ANY)
        => |scan| scan.replicate(scan.at.view::<view::CompositeConstructReplicateEXT>().value());
    CompositeExtract (result: ANY, composite: ANY) => |scan| {
        let it: view::CompositeExtract = scan.at.view();
        scan.select_part(it.composite(), it.indexes(), it.result_type());
    };
    CompositeInsert (result: ANY, object: ANY, composite: type_of(result)) => |scan| {
        let it: view::CompositeInsert = scan.at.view();
        scan.select_part(it.composite(), it.indexes(), it.object());
    };
    CopyObject (result: NOT_VOID, operand: type_of(result));
    CopyLogical (result: ANY, operand: ANY) => Scan::copy_logical;
    Transpose (result: MATRIX, matrix: MATRIX.component_type_of(result)) => Scan::transpose;
};

impl<'a> Scan<'a> {
    /// `components` are the last words of the instruction.
    pub(super) fn shuffle(&mut self, vectors: [Id; 2], components: &[u32]) {
        let (result, given) = (self.result_type().id, components.len());
        let count = self.summary(result).count;
        let expected = format_args!("a vector of {given} components, one for each literal");
        self.expect(count == 0 || count as usize == given, Rule::INSTRUCTION, result, expected);
        let [first, second] = vectors.map(|id| self.summary(self.types.of_value(id).id).count);
        let total = if first == 0 || second == 0 { u32::MAX } else { first.saturating_add(second) };
        if let Some(bad) =
            components.iter().position(|&it| it >= total && it != UNDEFINED_COMPONENT)
        {
            let blame = Blame::word(self.at, self.at.words.len() - given + bad);
            require!(
                self,
                false,
                Rule::INSTRUCTION,
                blame,
                "{} selects the component {}, but its vectors have {total} together",
                self.op_name(),
                components[bad]
            );
        }
    }

    fn construct(&mut self) {
        let (result, parts) =
            (self.result_type(), self.at.view::<view::CompositeConstruct>().constituents());
        let vector = *self.summary(result.id);
        if !vector.is_vector() {
            return self.constituents(parts);
        }
        let (mut total, mut is_known) = (0, vector.count != 0);
        for &id in parts {
            let ty = self.types.of_value(id).id;
            let part = *self.summary(ty);
            let fits =
                ty == vector.component || part.is_vector() && part.component == vector.component;
            let expected =
                format_args!("{} or a vector of that", self.names.type_name(vector.component));
            self.expect(fits, Rule::INSTRUCTION, id, expected);
            (total, is_known) = (total + u64::from(part.count), is_known && part.count != 0);
        }
        if is_known {
            self.constituent_count(total, vector.count.into());
        }
        let has_parts = parts.len() > 1 || result.is(Op::TypeVectorIdEXT);
        let rule = Rule::INSTRUCTION.only_if(|it| !it.has(Capability::LongVectorEXT));
        require!(self, has_parts, rule, self.at, "a vector is constructed of at least two parts");
    }

    /// Checks that `parts` are one value for each part of the result.
    pub(super) fn constituents(&mut self, parts: &[Id]) {
        let result = self.result_type();
        if result.is(Op::TypeTensorARM) {
            return self.tensor_constituents(result, parts);
        }
        let is_matrix = self.summary(result.id).is_cooperative_matrix();
        let count = if is_matrix { Some(1) } else { self.part_count(result) };
        if let Some(count) = count.filter(|_| !self.is_continued(self.at)) {
            self.constituent_count(parts.len() as u64, count);
        }
        let element = result.element().id;
        for (index, &id) in parts.iter().enumerate() {
            self.has_type(id, result.member_types().get(index).copied().unwrap_or(element));
        }
    }

    pub(super) fn replicate(&mut self, value: Id) {
        let result = self.result_type();
        for &part in result.member_types() {
            self.has_type(value, part);
        }
        self.has_type(value, result.element().id);
    }

    /// `SPV_ARM_tensors`: a tensor is made of its slices along the first dimension.
    fn tensor_constituents(&mut self, result: DeclaredType<'a>, parts: &[Id]) {
        let types = self.types;
        let shape_of = |ty: DeclaredType<'a>| {
            let shape = types.definition(view::TypeTensorARM::of(*ty)?.shape()?);
            Some(view::AnyCompositeConstant::of(shape).map_or(&[][..], |it| it.constituents()))
        };
        let shape = shape_of(result);
        self.expect(shape.is_some(), Rule::INSTRUCTION, result.id, "a tensor with a shape");
        let Some([outer, inner @ ..]) = shape else { return };
        if let Some(count) = types.fixed_integer(*outer) {
            self.constituent_count(parts.len() as u64, count.into());
        }
        for &id in parts {
            if inner.is_empty() {
                self.has_type(id, result.element().id);
                continue;
            }
            let slice = types.of_value(id);
            let is_inner = |own: &[Id]| {
                own.len() == inner.len()
                    && own.iter().zip(inner).all(|(&a, &b)| self.may_be_equal(a, b))
            };
            let fits =
                slice.element().id == result.element().id && shape_of(slice).is_some_and(is_inner);
            self.expect(
                fits,
                Rule::INSTRUCTION,
                id,
                "a tensor of the result's element type and inner dimensions",
            );
        }
    }

    fn constituent_count(&mut self, given: u64, count: u64) {
        if given != count && self.may_report(&Rule::INSTRUCTION) {
            let (op, ty) = (self.op_name(), self.names.type_name(self.result_type().id));
            let message = format!("{op} must give the {count} parts of {ty}, but gives {given}");
            self.report_ill_typed(Rule::INSTRUCTION, self.at.into(), message);
        }
    }

    /// How many parts a composite has, unless that is open.
    fn part_count(&self, ty: DeclaredType<'a>) -> Option<u64> {
        match ty.op() {
            Op::TypeStruct => (!self.is_continued(*ty)).then(|| ty.member_types().len() as u64),
            Op::TypeArray => self.types.fixed_wide_integer(ty.view::<view::TypeArray>().length()),
            Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix => {
                Some(self.summary(ty.id).count.into()).filter(|&count| count != 0)
            }
            _ => None,
        }
    }

    /// `SPV_INTEL_long_composites` has the rest of a long instruction in the next.
    pub(crate) fn is_continued(&self, instruction: Instruction<'_>) -> bool {
        let next = Instruction::at(self.types.words, instruction.end());
        next.is_some_and(|next| {
            spvweld_binary::continuation_of(instruction.op()) == Some(next.op())
        })
    }

    /// Checks that `indexes`, which are the last words of the instruction, lead to a part of
    /// `composite` that has the type of `part`. That is a value or the result type.
    pub(super) fn select_part(&mut self, composite: Id, indexes: &[u32], part: Id) {
        let (op, count) = (self.op_name(), indexes.len());
        let limit = Rule::section("2.17").code(codes::LIMIT);
        if !require!(
            self,
            count > 0,
            Rule::INSTRUCTION,
            self.at,
            "{op} must have at least one index"
        ) || !require!(
            self,
            count <= MAX_INDEXES,
            limit,
            self.at,
            "{op} may have at most {MAX_INDEXES} indexes, but has {count}"
        ) {
            return;
        }
        let mut ty = self.types.of_value(composite);
        for (position, &index) in indexes.iter().enumerate() {
            let next = if ty.is(Op::TypeStruct) { ty.member(index as usize) } else { ty.element() };
            let is_within = match self.part_count(ty) {
                Some(count) => u64::from(index) < count,
                None if ty.is(Op::TypeStruct) && next.id == 0 => return,
                None => next.id != 0 && !ty.is(Op::TypeTensorARM),
            };
            if !is_within {
                if self.may_report(&Rule::INSTRUCTION) {
                    let blame = Blame::word(self.at, self.at.words.len() - count + position);
                    let message = format!(
                        "{op} has the index {index}, but {} has no such part",
                        self.names.type_name(ty.id)
                    );
                    self.report_ill_typed(Rule::INSTRUCTION, blame.see(composite), message);
                }
                return;
            }
            ty = next;
        }
        let own =
            if self.at.result_type() == Some(part) { part } else { self.types.of_value(part).id };
        let expected =
            format_args!("of the type that the indexes select, {}", self.names.type_name(ty.id));
        self.expect(own == ty.id, Rule::INSTRUCTION, part, expected);
    }

    fn transpose(&mut self) {
        let matrix = self.at.view::<view::Transpose>().matrix();
        let size =
            |ty: DeclaredType<'a>| (self.summary(ty.id).count, self.summary(ty.element().id).count);
        let (rows, columns) = size(self.result_type());
        let fits = size(self.types.of_value(matrix)) == (columns, rows);
        self.expect(
            fits,
            Rule::INSTRUCTION,
            matrix,
            format_args!("a matrix of {columns} columns and {rows} rows"),
        );
    }

    fn copy_logical(&mut self) {
        let operand = self.at.view::<view::CopyLogical>().operand();
        let (from, to) = (self.types.of_value(operand).id, self.result_type().id);
        let expected = format_args!(
            "of another type than {} that logically matches it",
            self.names.type_name(to)
        );
        self.expect(
            from != to && self.match_logically(from, to),
            Rule::INSTRUCTION,
            operand,
            expected,
        );
    }

    /// Whether two types are the same but for the identity of their arrays and structs.
    pub(crate) fn match_logically(&self, a: Id, b: Id) -> bool {
        let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
        while let Some((a, b)) = pending.pop() {
            if a == b || !seen.insert((a, b)) {
                continue;
            }
            let (a, b) = (self.types.get(a), self.types.get(b));
            let length = |ty: DeclaredType<'a>| view::TypeArray::of(*ty).map(|it| it.length());
            let is_alike = match a.op() {
                Op::TypeArray => length(a) == length(b),
                Op::TypeStruct => {
                    b.is(Op::TypeStruct) && a.member_types().len() == b.member_types().len()
                }
                _ => false,
            };
            if !is_alike {
                return false;
            }
            pending.extend(a.constituent_types().zip(b.constituent_types()));
        }
        true
    }
}
