//! The sizes and alignments of types in memory.

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction, Object};
use spvweld_spec::spirv::{Decoration, Op};

use super::part;

/// The alignments of the Vulkan specification's "Offset and Stride Assignment".
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Alignment {
    /// The target has no rule.
    Any,
    Scalar,
    Base,
    Extended,
}

/// A member of a struct, with its layout decorations.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) index: usize,
    pub(super) of: Instruction<'a>,
    pub(super) offset: Option<u32>,
    pub(super) matrix_stride: Option<u32>,
    pub(super) is_row_major: Option<bool>,
}

/// By rising offset.
pub(super) fn members<'a>(object: &'a Object, of: Instruction<'a>) -> Vec<Member<'a>> {
    let member = |index| Member {
        index,
        of: part(object, of, index + 2),
        offset: None,
        matrix_stride: None,
        is_row_major: None,
    };
    let mut members: Vec<_> = (0..of.words_from(2).len()).map(member).collect();
    for decoration in object.decorations(of.word(1)) {
        let Some(member) = decoration.member.and_then(|index| members.get_mut(index as usize))
        else {
            continue;
        };
        match Decoration::from_u32(decoration.kind()) {
            Some(Decoration::Offset) => member.offset = Some(decoration.value()),
            Some(Decoration::MatrixStride) => member.matrix_stride = Some(decoration.value()),
            Some(Decoration::RowMajor) => member.is_row_major = Some(true),
            Some(Decoration::ColMajor) => member.is_row_major = Some(false),
            _ => {}
        }
    }
    members.sort_by_key(|member| member.offset);
    members
}

pub(super) fn array_stride(object: &Object, array: Instruction<'_>) -> Option<u32> {
    object.decoration(array.word(1), Decoration::ArrayStride).map(|it| it.value())
}

/// The sizes and alignments of types, each struct worked out once.
pub(super) struct Sizes<'a> {
    pub(super) object: &'a Object,
    of_structs: FxHashMap<Id, u64>,
    alignments: FxHashMap<(Id, Alignment), u64>,
}

impl<'a> Sizes<'a> {
    pub(super) fn new(object: &'a Object) -> Sizes<'a> {
        Sizes { object, of_structs: FxHashMap::default(), alignments: FxHashMap::default() }
    }

    /// The bytes up to the end of the last scalar. What has no layout is taken as packed.
    pub(super) fn of(&mut self, of: Instruction<'a>, member: Option<&Member<'a>>) -> u64 {
        let inner = part(self.object, of, 2);
        let spread = |count: u32, stride: Option<u32>, last: u64| match count.checked_sub(1) {
            Some(others) => u64::from(others)
                .saturating_mul(stride.map_or(last, u64::from))
                .saturating_add(last),
            None => 0,
        };
        match of.op() {
            Op::TypeVector => spread(of.word(3), None, scalar_size(inner)),
            Op::TypeMatrix => {
                let (count, length) = matrix_shape(of, inner, member);
                let vector = spread(length, None, scalar_size(part(self.object, inner, 2)));
                spread(count, member.and_then(|it| it.matrix_stride), vector)
            }
            Op::TypeArray => {
                let length = part(self.object, of, 3);
                let count = if length.is(Op::Constant) { length.word(3) } else { 1 };
                spread(count, array_stride(self.object, of), self.of(inner, member))
            }
            Op::TypeStruct => self.of_struct(of),
            _ => scalar_size(of),
        }
    }

    fn of_struct(&mut self, of: Instruction<'a>) -> u64 {
        if let Some(size) = self.of_structs.get(&of.word(1)) {
            return *size;
        }
        let size = members(self.object, of).iter().fold(0, |end: u64, member| {
            end.max(
                member
                    .offset
                    .map_or(end, u64::from)
                    .saturating_add(self.of(member.of, Some(member))),
            )
        });
        self.of_structs.insert(of.word(1), size);
        size
    }

    pub(super) fn alignment(
        &mut self,
        of: Instruction<'a>,
        member: &Member<'a>,
        rule: Alignment,
    ) -> u64 {
        let inner = part(self.object, of, 2);
        let of_vector = |scalar: u64, length: u32| match (rule, length) {
            (Alignment::Scalar, _) | (_, 1) => scalar,
            (_, 2) => scalar * 2,
            _ => scalar * 4,
        };
        let of_aggregate = match of.op() {
            Op::TypeVector => return of_vector(scalar_size(inner).max(1), of.word(3)),
            Op::TypeMatrix => {
                let scalar = scalar_size(part(self.object, inner, 2)).max(1);
                of_vector(scalar, matrix_shape(of, inner, Some(member)).1)
            }
            Op::TypeArray | Op::TypeRuntimeArray => self.alignment(inner, member, rule),
            Op::TypeStruct => match self.alignments.get(&(of.word(1), rule)) {
                Some(known) => *known,
                None => {
                    let members = members(self.object, of);
                    let widest =
                        members.iter().map(|it| self.alignment(it.of, it, rule)).max().unwrap_or(1);
                    *self.alignments.entry((of.word(1), rule)).or_insert(widest)
                }
            },
            _ => return scalar_size(of).max(1),
        };
        if rule == Alignment::Extended { of_aggregate.next_multiple_of(16) } else { of_aggregate }
    }
}

/// Zero for any other type, which a damaged binary may have in place of a component.
fn scalar_size(of: Instruction<'_>) -> u64 {
    match of.op() {
        Op::TypeBool => 4,
        Op::TypeInt | Op::TypeFloat => u64::from(of.word(2) / 8),
        Op::TypePointer | Op::TypeUntypedPointerKHR => 8,
        _ => 0,
    }
}

/// How many vectors a matrix is stored as, and their length.
fn matrix_shape(
    matrix: Instruction<'_>,
    column: Instruction<'_>,
    member: Option<&Member<'_>>,
) -> (u32, u32) {
    match member.and_then(|it| it.is_row_major) {
        Some(true) => (column.word(3), matrix.word(3)),
        _ => (matrix.word(3), column.word(3)),
    }
}
