//! The constants of one input as they are once some have been given values.

use rustc_hash::FxHashMap;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object, Section, Writer};
use spvweld_diagnostics::limits::MAX_INSTRUCTION_WORDS;
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::{Decoration, ExecutionMode, Op};

use super::Values;
use super::operations::{Scalar, evaluate};
use super::scalars::ScalarType;

/// The component of `OpVectorShuffle` that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

pub(in crate::rewrite) struct Constants<'a> {
    object: &'a Object,
    /// The instruction for each constant that has changed, and for each new part of one.
    definitions: FxHashMap<Id, Vec<u32>>,
    /// The first of the new parts that each changed constant has to be preceded by, and their end.
    new_parts: FxHashMap<Id, [Id; 2]>,
    next_id: Id,
    /// The widths of the floats that some entry point rounds towards zero, or whose denormals it
    /// flushes. Arithmetic on those is left to the driver.
    widths_with_modes: Vec<u32>,
}

/// A constant before it has an id: its opcode, its type and its operands.
struct Folded(Op, Id, Vec<u32>);

impl<'a> Constants<'a> {
    /// An operation whose result is undefined, such as a division by zero, is left to the driver.
    pub(in crate::rewrite) fn specialized(object: &'a Object, values: &Values) -> Constants<'a> {
        let (definitions, new_parts, widths_with_modes) = Default::default();
        let next_id = object.bound();
        let mut constants =
            Constants { object, definitions, new_parts, next_id, widths_with_modes };
        if values.is_empty() {
            return constants;
        }
        constants.widths_with_modes = widths_with_modes_of(object);
        let values: FxHashMap<Id, u64> = values.iter().copied().collect();
        let all = object.section(Section::Globals);
        for original in all.filter(|it| it.op().has(Properties::SPECIALIZABLE)) {
            let Some((id, ty)) = original.result_id().zip(original.result_type()) else { continue };
            let first_part = constants.next_id;
            let folded = match values.get(&id) {
                Some(&bits) => constants.scalar_constant(ty, bits),
                None => constants.fold(original, ty),
            };
            if folded.is_some_and(|it| constants.define(id, it)) {
                constants.new_parts.insert(id, [first_part, constants.next_id]);
            }
        }
        constants
    }

    pub(super) fn bound(&self) -> Id {
        self.next_id
    }

    /// The instructions that take the place of the constant `id`, if it has changed.
    pub(super) fn replacement(&self, id: Id) -> Option<impl Iterator<Item = &u32>> {
        let &[start, end] = self.new_parts.get(&id)?;
        Some((start..end).chain([id]).filter_map(|it| self.definitions.get(&it)).flatten())
    }

    pub(in crate::rewrite) fn has_changed(&self, id: Id) -> bool {
        self.definitions.contains_key(&id)
    }

    /// The offset of a changed instruction means nothing.
    pub(in crate::rewrite) fn definition(&self, id: Id) -> Instruction<'_> {
        match self.definitions.get(&id) {
            Some(words) => Instruction { offset: 0, words },
            None => self.object.types().definition(id),
        }
    }

    /// The value of an `OpConstant` that fits in one word.
    pub(in crate::rewrite) fn extent(&self, id: Id) -> Option<u32> {
        view::Constant::of(self.definition(id))?;
        self.scalar(id)?.bits.try_into().ok()
    }

    fn define(&mut self, id: Id, Folded(op, ty, operands): Folded) -> bool {
        let mut words = Vec::new();
        let start = words.begin(op);
        words.extend([ty, id].into_iter().chain(operands));
        let fits = words.end(start);
        self.definitions.extend(fits.then_some((id, words)));
        fits
    }

    fn add(&mut self, part: Folded) -> Option<Id> {
        self.next_id += 1;
        self.define(self.next_id - 1, part).then_some(self.next_id - 1)
    }

    fn is_fixed(&self, id: Id) -> bool {
        let op = self.definition(id).op();
        op == Op::Undef
            || op.has(Properties::DECLARES_CONSTANT) && !op.has(Properties::SPECIALIZABLE)
    }

    fn is_continued(&self, id: Id) -> bool {
        let original = self.object.definition(id);
        original.is_some_and(|it| self.object.continuations(it).next().is_some())
    }

    fn scalar(&self, id: Id) -> Option<Scalar> {
        let definition = self.definition(id);
        let ty = ScalarType::of(self.object.types().of_result(definition))?;
        let bits = match definition.op() {
            Op::ConstantTrue => 1,
            Op::ConstantFalse | Op::ConstantNull => 0,
            _ => crate::structure::constant_bits(view::Constant::of(definition)?.value()),
        };
        Some(Scalar { ty, bits: ty.truncated(bits) })
    }

    fn scalar_constant(&self, ty: Id, bits: u64) -> Option<Folded> {
        Some(match ScalarType::of(self.object.types().get(ty))? {
            ScalarType::Bool if bits == 0 => Folded(Op::ConstantFalse, ty, Vec::new()),
            ScalarType::Bool => Folded(Op::ConstantTrue, ty, Vec::new()),
            number => Folded(Op::Constant, ty, number.literal(bits)),
        })
    }

    fn composite(&self, ty: Id, parts: Vec<Id>) -> Option<Folded> {
        parts.iter().all(|&it| self.is_fixed(it)).then_some(Folded(
            Op::ConstantComposite,
            ty,
            parts,
        ))
    }

    fn copy(&self, id: Id) -> Option<Folded> {
        let definition = self.definition(id);
        let operands = definition.words_from(view::Constant::VALUE).to_vec();
        let copy = Folded(definition.op(), definition.result_type()?, operands);
        (self.is_fixed(id) && !self.is_continued(id)).then_some(copy)
    }

    /// The constituents of a composite, some of which may still be specializable.
    fn parts(&mut self, id: Id) -> Option<Vec<Id>> {
        let definition = self.definition(id);
        if let Some(composite) = view::AnyCompositeConstant::of(definition) {
            return (!self.is_continued(id)).then(|| composite.constituents().to_vec());
        }
        let (op, ty) = (definition.op(), self.object.types().of_result(definition));
        let length = view::TypeArray::of(*ty).and_then(|it| self.extent(it.length()));
        let count = length.or(ty.vector_length()).or(ty.column_count());
        let count = count.map(|it| it as usize).filter(|&it| it < MAX_INSTRUCTION_WORDS);
        match op {
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let value = definition.word(view::ConstantCompositeReplicateEXT::VALUE);
                Some(vec![value; count.unwrap_or(ty.member_types().len())])
            }
            Op::ConstantNull | Op::Undef => {
                let mut part_of = |ty| {
                    let zero = self.scalar_constant(ty, 0).filter(|_| op == Op::ConstantNull);
                    self.add(zero.unwrap_or(Folded(op, ty, Vec::new())))
                };
                match count {
                    Some(count) => Some(vec![part_of(ty.element().id)?; count]),
                    None => ty.member_types().iter().map(|&it| part_of(it)).collect(),
                }
            }
            _ => None,
        }
    }

    fn fold(&mut self, original: Instruction<'_>, ty: Id) -> Option<Folded> {
        let operands = original.words_from(view::SpecConstantComposite::CONSTITUENTS);
        match original.op() {
            Op::SpecConstantComposite => {
                let mut rest = self.object.continuations(original).flat_map(|it| it.words_from(1));
                rest.all(|&it| self.is_fixed(it)).then(|| self.composite(ty, operands.to_vec()))?
            }
            Op::SpecConstantCompositeReplicateEXT => self
                .is_fixed(*operands.first()?)
                .then(|| Folded(Op::ConstantCompositeReplicateEXT, ty, operands.to_vec())),
            Op::SpecConstantOp => {
                let operation = original.view::<view::SpecConstantOp>();
                let rounds_otherwise =
                    [Decoration::FPRoundingMode, Decoration::SaturatedConversion]
                        .iter()
                        .any(|&it| self.object.is_decorated(operation.result_id(), it));
                let operation = Some(operation.opcode()).filter(|_| !rounds_otherwise)?;
                self.operation(operation.kind, ty, operation.parameters)
            }
            _ => None,
        }
    }

    fn operation(&mut self, op: Op, ty: Id, operands: &[u32]) -> Option<Folded> {
        let result = self.object.types().get(ty);
        match (op, operands) {
            (Op::CompositeExtract, &[composite, ref indexes @ ..]) => {
                let step = |id, &index: &u32| self.parts(id)?.get(index as usize).copied();
                let part = indexes.iter().try_fold(composite, step)?;
                self.copy(part)
            }
            (Op::CompositeInsert, &[part, composite, ref indexes @ ..]) => {
                self.insert(part, composite, indexes)
            }
            (Op::VectorShuffle, &[first, second, ref components @ ..]) => {
                let all = [self.parts(first)?, self.parts(second)?].concat();
                let pick = |&index: &u32| match index {
                    UNDEFINED_COMPONENT => self.add(Folded(Op::Undef, result.element().id, vec![])),
                    _ => all.get(index as usize).copied(),
                };
                let parts = components.iter().map(pick).collect::<Option<_>>()?;
                self.composite(ty, parts)
            }
            (Op::Select, &[condition, if_true, if_false]) if self.scalar(condition).is_some() => {
                self.copy(if self.scalar(condition)?.bits != 0 { if_true } else { if_false })
            }
            _ => match result.vector_length() {
                Some(length) => self.each_component(op, ty, length as usize, operands),
                None => {
                    let operands = operands.iter().map(|&it| self.scalar(it));
                    let operands: Vec<Scalar> = operands.collect::<Option<_>>()?;
                    let result = ScalarType::of(result)?;
                    let has_mode = |it: ScalarType| {
                        matches!(it, ScalarType::Float(_))
                            && self.widths_with_modes.contains(&it.width())
                    };
                    if has_mode(result) || operands.iter().any(|it| has_mode(it.ty)) {
                        return None;
                    }
                    self.scalar_constant(ty, evaluate(op, result, &operands)?)
                }
            },
        }
    }

    fn each_component(&mut self, op: Op, ty: Id, length: usize, vectors: &[Id]) -> Option<Folded> {
        let element = self.object.types().get(ty).element();
        ScalarType::of(element)?;
        let vectors = vectors.iter().map(|&it| self.parts(it).filter(|it| it.len() == length));
        let vectors: Vec<Vec<Id>> = vectors.collect::<Option<_>>()?;
        let component = |index: usize| {
            let operands: Vec<Id> = vectors.iter().map(|it| it[index]).collect();
            let folded = self.operation(op, element.id, &operands)?;
            self.add(folded)
        };
        let parts = (0..length).map(component).collect::<Option<_>>()?;
        self.composite(ty, parts)
    }

    fn insert(&mut self, part: Id, composite: Id, indexes: &[u32]) -> Option<Folded> {
        let (mut layers, mut inner) = (Vec::new(), composite);
        for &index in indexes {
            let (ty, parts) = (self.definition(inner).result_type()?, self.parts(inner)?);
            inner = *parts.get(index as usize)?;
            layers.push((ty, parts, index as usize));
        }
        let mut folded = self.copy(part)?;
        for (ty, mut parts, index) in layers.into_iter().rev() {
            parts[index] = self.add(folded)?;
            folded = self.composite(ty, parts)?;
        }
        Some(folded)
    }
}

fn widths_with_modes_of(object: &Object) -> Vec<u32> {
    use ExecutionMode::{
        DenormFlushToZero, RoundingModeRTNINTEL, RoundingModeRTPINTEL, RoundingModeRTZ,
    };
    let modes = object.section(Section::ExecutionModes).filter_map(view::AnyExecutionMode::of);
    let modes = modes.map(|it| it.mode()).filter(|it| {
        matches!(
            it.kind,
            RoundingModeRTZ | RoundingModeRTPINTEL | RoundingModeRTNINTEL | DenormFlushToZero
        )
    });
    modes.filter_map(|it| it.parameter()).collect()
}
