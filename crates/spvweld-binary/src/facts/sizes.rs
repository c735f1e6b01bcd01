//! The sizes and alignments of types in memory, by Vulkan's "Offset and Stride Assignment".

use rustc_hash::FxHashMap;
use spvweld_spec::spirv::{Decoration, Op};

use super::DeclaredType;
use crate::{Id, Object};

/// Which of Vulkan's alignments a type must have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AlignmentRule {
    /// The target has no rule.
    Any,
    Scalar,
    /// GLSL calls it std430.
    Base,
    /// GLSL calls it std140.
    Extended,
}

impl AlignmentRule {
    /// The alignment of a vector of `length` components of `scalar` bytes each.
    pub fn of_vector(self, scalar: u64, length: u32) -> u64 {
        match (self, length) {
            (AlignmentRule::Scalar, _) | (_, 1) => scalar,
            (_, 2) => scalar * 2,
            _ => scalar * 4,
        }
    }

    /// The alignment of a struct, array or matrix whose parts are aligned to at most `widest`.
    pub fn of_aggregate(self, widest: u64) -> u64 {
        if self == AlignmentRule::Extended { widest.next_multiple_of(16) } else { widest }
    }
}

/// A member of a struct, with its layout decorations.
#[derive(Clone, Copy)]
pub struct MemberLayout<'a> {
    pub index: usize,
    pub of: DeclaredType<'a>,
    pub offset: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub is_row_major: Option<bool>,
}

/// The sizes and alignments of types, each struct worked out once. These recurse, so they are only
/// for a module in which [`first_overnested_type`](super::first_overnested_type) finds nothing.
pub struct TypeSizes<'a> {
    object: &'a Object,
    of_structs: FxHashMap<Id, u64>,
    alignments: FxHashMap<(Id, AlignmentRule), u64>,
}

impl<'a> TypeSizes<'a> {
    pub fn new(object: &'a Object) -> TypeSizes<'a> {
        TypeSizes { object, of_structs: FxHashMap::default(), alignments: FxHashMap::default() }
    }

    /// The members of a struct, by rising offset.
    pub fn members(&self, of: DeclaredType<'a>) -> Vec<MemberLayout<'a>> {
        let member = |index| MemberLayout {
            index,
            of: of.member(index),
            offset: None,
            matrix_stride: None,
            is_row_major: None,
        };
        let mut members: Vec<_> = (0..of.member_types().len()).map(member).collect();
        for decoration in self.object.decorations(of.id) {
            let Some(member) = decoration.member.and_then(|index| members.get_mut(index as usize))
            else {
                continue;
            };
            match Decoration::of(decoration.kind()) {
                Decoration::Offset => member.offset = Some(decoration.value()),
                Decoration::MatrixStride => member.matrix_stride = Some(decoration.value()),
                Decoration::RowMajor => member.is_row_major = Some(true),
                Decoration::ColMajor => member.is_row_major = Some(false),
                _ => {}
            }
        }
        members.sort_by_key(|member| member.offset);
        members
    }

    pub fn array_stride(&self, array: DeclaredType<'a>) -> Option<u32> {
        self.object.decoration_value(array.id, Decoration::ArrayStride)
    }

    /// The bytes up to the end of the last scalar. A type without a layout is taken as packed.
    pub fn of(&mut self, of: DeclaredType<'a>, member: Option<&MemberLayout<'a>>) -> u64 {
        let spread = |count: u32, stride: Option<u32>, last: u64| match count.checked_sub(1) {
            Some(others) => u64::from(others)
                .saturating_mul(stride.map_or(last, u64::from))
                .saturating_add(last),
            None => 0,
        };
        match of.op() {
            Op::TypeVector | Op::TypeMatrix => {
                let (count, length) = stored_vectors(of, member);
                let vector = spread(length, None, scalar_size(of.scalar()));
                spread(count, member.and_then(|it| it.matrix_stride), vector)
            }
            Op::TypeArray => {
                let count = of.fixed_array_length().unwrap_or(1);
                spread(count, self.array_stride(of), self.of(of.element(), member))
            }
            Op::TypeStruct => self.of_struct(of),
            _ => scalar_size(of),
        }
    }

    fn of_struct(&mut self, of: DeclaredType<'a>) -> u64 {
        if let Some(size) = self.of_structs.get(&of.id) {
            return *size;
        }
        let size = self.members(of).iter().fold(0, |end: u64, member| {
            let start = member.offset.map_or(end, u64::from);
            end.max(start.saturating_add(self.of(member.of, Some(member))))
        });
        self.of_structs.insert(of.id, size);
        size
    }

    pub fn alignment(
        &mut self,
        of: DeclaredType<'a>,
        member: &MemberLayout<'a>,
        rule: AlignmentRule,
    ) -> u64 {
        let of_vector =
            || rule.of_vector(scalar_size(of.scalar()).max(1), stored_vectors(of, Some(member)).1);
        rule.of_aggregate(match of.op() {
            Op::TypeVector => return of_vector(),
            Op::TypeMatrix => of_vector(),
            Op::TypeArray | Op::TypeRuntimeArray => self.alignment(of.element(), member, rule),
            Op::TypeStruct => match self.alignments.get(&(of.id, rule)) {
                Some(known) => *known,
                None => {
                    let members = self.members(of);
                    let widest = members.iter().map(|it| self.alignment(it.of, it, rule)).max();
                    *self.alignments.entry((of.id, rule)).or_insert(widest.unwrap_or(1))
                }
            },
            _ => return scalar_size(of).max(1),
        })
    }
}

/// It is zero for any other type, which an ill-typed module may have in place of a component.
fn scalar_size(of: DeclaredType<'_>) -> u64 {
    match of.op() {
        Op::TypeBool => 4,
        _ if of.is_pointer() => 8,
        _ => of.width().map_or(0, |bits| u64::from(bits / 8)),
    }
}

/// How many vectors a vector or matrix is stored as, and their length.
fn stored_vectors(of: DeclaredType<'_>, member: Option<&MemberLayout<'_>>) -> (u32, u32) {
    let Some(columns) = of.column_count() else { return (1, of.vector_length().unwrap_or(0)) };
    let rows = of.element().vector_length().unwrap_or(0);
    match member.and_then(|it| it.is_row_major) {
        Some(true) => (rows, columns),
        _ => (columns, rows),
    }
}
