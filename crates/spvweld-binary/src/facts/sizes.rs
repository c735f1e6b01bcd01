//! The sizes and alignments of types in memory, by Vulkan's "Offset and Stride Assignment".

use rustc_hash::FxHashMap;
use spvweld_spec::spirv::{Decoration, Op};

use super::DeclaredType;
use crate::view::{self, View};
use crate::{AppliedDecoration, Id, Object, Section};

/// Which of Vulkan's alignments a type must have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AlignmentRule {
    /// The target has no rule.
    Any,
    Scalar,
    /// GLSL calls it std430.
    Base,
    /// As `Base`, but a vector aligns the struct that it is a member of only as its components do.
    /// spirv-val takes the relaxed block layout to allow this.
    LooseStructs,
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

/// An offset or a stride.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spacing {
    Missing,
    /// A constant gives it whose value only the device or a specialization decides.
    Specialized,
    Bytes(u32),
}

impl Spacing {
    fn bytes(self) -> Option<u32> {
        if let Spacing::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

impl Object {
    /// The types of a struct's members, with those of any `OpTypeStructContinuedINTEL`.
    pub fn all_members<'a>(&'a self, of: DeclaredType<'a>) -> impl Iterator<Item = Id> {
        let continued = self.continuations(*of).filter_map(view::TypeStructContinuedINTEL::of);
        of.member_types().iter().chain(continued.flat_map(|it| it.member_types())).copied()
    }
}

/// A member of a struct, with its layout decorations.
#[derive(Clone, Copy)]
pub struct MemberLayout<'a> {
    pub index: usize,
    pub of: DeclaredType<'a>,
    pub offset: Spacing,
    pub matrix_stride: Option<u32>,
    pub is_row_major: Option<bool>,
}

/// The sizes and alignments of types, each struct worked out once. These recurse, so they are only
/// for a module in which [`first_overnested_type`](super::first_overnested_type) finds nothing.
pub struct TypeSizes<'a> {
    object: &'a Object,
    of_structs: FxHashMap<Id, u64>,
    alignments: FxHashMap<(Id, AlignmentRule), u64>,
    strides: FxHashMap<Id, Spacing>,
    /// The size of an image or sampler, which only `OpSamplerImageAddressingModeNV` gives.
    handle_size: u64,
    /// Whether an array that can be specialized counts with its default length, and not as empty.
    takes_default_lengths: bool,
    has_met_unknown_length: bool,
}

impl<'a> TypeSizes<'a> {
    pub fn new(object: &'a Object) -> TypeSizes<'a> {
        let mut models = object.section(Section::MemoryModel);
        let handles = models.find_map(view::SamplerImageAddressingModeNV::of);
        TypeSizes {
            object,
            of_structs: FxHashMap::default(),
            alignments: FxHashMap::default(),
            strides: FxHashMap::default(),
            handle_size: handles.map_or(0, |it| u64::from(it.bit_width() / 8)),
            takes_default_lengths: false,
            has_met_unknown_length: false,
        }
    }

    /// The size of a type with each specialization constant at its default, unless the length of
    /// an array in it is computed.
    pub fn before_specialization(object: &'a Object, of: DeclaredType<'a>) -> Option<u64> {
        let mut sizes = TypeSizes { takes_default_lengths: true, ..TypeSizes::new(object) };
        let size = sizes.of(of, None);
        (!sizes.has_met_unknown_length).then_some(size)
    }

    /// The members of a struct, by rising offset.
    pub fn members(&self, of: DeclaredType<'a>) -> Vec<MemberLayout<'a>> {
        let member = |(index, id)| MemberLayout {
            index,
            of: self.object.types().get(id),
            offset: Spacing::Missing,
            matrix_stride: None,
            is_row_major: None,
        };
        let mut members: Vec<_> = self.object.all_members(of).enumerate().map(member).collect();
        // `OpMemberDecorateString` is only for strings, so it gives no layout.
        let all = self.object.decorations(of.id);
        for decoration in all.filter(|it| !it.instruction.is(Op::MemberDecorateString)) {
            let Some(member) = decoration.member.and_then(|index| members.get_mut(index as usize))
            else {
                continue;
            };
            match Decoration::of(decoration.kind()) {
                Decoration::Offset | Decoration::OffsetIdEXT => {
                    member.offset = spacing(self.object, decoration)
                }
                Decoration::MatrixStride => member.matrix_stride = Some(decoration.value()),
                Decoration::RowMajor => member.is_row_major = Some(true),
                Decoration::ColMajor => member.is_row_major = Some(false),
                _ => {}
            }
        }
        members.sort_by_key(|member| member.offset);
        members
    }

    pub fn array_stride(&mut self, array: DeclaredType<'a>) -> Spacing {
        *self.strides.entry(array.id).or_insert_with(|| {
            let stride = |kind| self.object.decoration(array.id, kind);
            let stride = stride(Decoration::ArrayStride).or(stride(Decoration::ArrayStrideIdEXT));
            stride.map_or(Spacing::Missing, |it| spacing(self.object, it))
        })
    }

    /// The bytes up to the end of the last scalar, or of the last stride of a column-major matrix.
    /// A type without a layout is taken as packed, and an array that can be specialized as empty.
    pub fn of(&mut self, of: DeclaredType<'a>, member: Option<&MemberLayout<'a>>) -> u64 {
        let spread = |count: u32, stride: Option<u32>, last: u64| match count.checked_sub(1) {
            Some(others) => u64::from(others)
                .saturating_mul(stride.map_or(last, u64::from))
                .saturating_add(last),
            None => 0,
        };
        match of.op() {
            Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix => {
                let (count, length) = self.stored_vectors(of, member);
                let vector = spread(length, None, self.scalar_size(of.scalar()));
                let stride = member.filter(|_| count > 1).and_then(|it| it.matrix_stride);
                let is_column_major = member.is_some_and(|it| it.is_row_major == Some(false));
                spread(count, stride, stride.filter(|_| is_column_major).map_or(vector, u64::from))
            }
            Op::TypeArray => {
                let count = match self.takes_default_lengths {
                    true => of.default_array_length(),
                    false => of.fixed_array_length(),
                };
                self.has_met_unknown_length |= count.is_none();
                let count = count.unwrap_or(0);
                spread(count, self.array_stride(of).bytes(), self.of(of.element(), member))
            }
            Op::TypeStruct => self.of_struct(of),
            _ => self.scalar_size(of),
        }
    }

    fn of_struct(&mut self, of: DeclaredType<'a>) -> u64 {
        if let Some(size) = self.of_structs.get(&of.id) {
            return *size;
        }
        let size = self.members(of).iter().fold(0, |end: u64, member| {
            let start = member.offset.bytes().map_or(end, u64::from);
            end.max(start.saturating_add(self.of(member.of, Some(member))))
        });
        self.of_structs.insert(of.id, size);
        size
    }

    pub fn alignment(
        &mut self,
        of: DeclaredType<'a>,
        member: Option<&MemberLayout<'a>>,
        rule: AlignmentRule,
    ) -> u64 {
        let of_vector = || {
            rule.of_vector(self.scalar_size(of.scalar()).max(1), self.stored_vectors(of, member).1)
        };
        rule.of_aggregate(match of.op() {
            Op::TypeVector | Op::TypeVectorIdEXT => return of_vector(),
            Op::TypeMatrix => of_vector(),
            Op::TypeArray | Op::TypeRuntimeArray => self.alignment(of.element(), member, rule),
            Op::TypeStruct => match self.alignments.get(&(of.id, rule)) {
                Some(known) => *known,
                None => {
                    let members = self.members(of);
                    let of_member = |it: &MemberLayout<'a>| {
                        let is_vector = matches!(it.of.op(), Op::TypeVector | Op::TypeVectorIdEXT);
                        let is_loose = is_vector && rule == AlignmentRule::LooseStructs;
                        self.alignment(
                            it.of,
                            Some(it),
                            if is_loose { AlignmentRule::Scalar } else { rule },
                        )
                    };
                    let widest = members.iter().map(of_member).max();
                    *self.alignments.entry((of.id, rule)).or_insert(widest.unwrap_or(1))
                }
            },
            _ => return self.scalar_size(of).max(1),
        })
    }

    /// It is zero for any other type, which an ill-typed module may have in place of a component.
    fn scalar_size(&self, of: DeclaredType<'_>) -> u64 {
        match of.op() {
            Op::TypeBool => 4,
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => self.handle_size,
            _ if of.is_pointer() => 8,
            _ => of.width().map_or(0, |bits| u64::from(bits / 8)),
        }
    }

    /// How many vectors a vector or matrix is stored as, and their length.
    fn stored_vectors(
        &self,
        of: DeclaredType<'_>,
        member: Option<&MemberLayout<'_>>,
    ) -> (u32, u32) {
        let length = |vector: DeclaredType<'_>| match view::TypeVectorIdEXT::of(*vector) {
            Some(it) => self.object.types().fixed_integer(it.component_count()).unwrap_or(1),
            None => vector.vector_length().unwrap_or(0),
        };
        let Some(columns) = of.column_count() else { return (1, length(of)) };
        match member.and_then(|it| it.is_row_major) {
            Some(true) => (length(of.element()), columns),
            _ => (columns, length(of.element())),
        }
    }
}

fn spacing(object: &Object, decoration: AppliedDecoration<'_>) -> Spacing {
    if decoration.is(Decoration::Offset) || decoration.is(Decoration::ArrayStride) {
        return Spacing::Bytes(decoration.value());
    }
    object.types().fixed_integer(decoration.value()).map_or(Spacing::Specialized, Spacing::Bytes)
}
