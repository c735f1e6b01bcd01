//! A few words for each type, which answer most questions of operand typing.

use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, IdMap};
use spvweld_spec::spirv::{FPEncoding, Op, StorageClass};

/// A type has one bit of each of four groups, so a set of types is a mask and a test is one `and`.
/// A vector whose length is a specialization constant has no bit of the counts.
pub(super) mod bits {
    pub(crate) const BOOL: u32 = 1;
    pub(crate) const SIGNED: u32 = 1 << 1;
    pub(crate) const UNSIGNED: u32 = 1 << 2;
    pub(crate) const IEEE_FLOAT: u32 = 1 << 3;
    pub(crate) const BFLOAT: u32 = 1 << 4;
    pub(crate) const OTHER_FLOAT: u32 = 1 << 5;
    pub(crate) const NO_SCALAR: u32 = 1 << 6;
    pub(crate) const INTEGER: u32 = SIGNED | UNSIGNED;
    pub(crate) const FLOAT: u32 = IEEE_FLOAT | BFLOAT | OTHER_FLOAT;
    pub(crate) const KINDS: u32 = 0x7f;

    pub(crate) const SCALAR: u32 = 1 << 7;
    pub(crate) const LITERAL_VECTOR: u32 = 1 << 8;
    pub(crate) const ID_VECTOR: u32 = 1 << 9;
    pub(crate) const MATRIX: u32 = 1 << 10;
    pub(crate) const COOPERATIVE_MATRIX: u32 = 1 << 11;
    pub(crate) const POINTER: u32 = 1 << 12;
    pub(crate) const VOID: u32 = 1 << 13;
    pub(crate) const OTHER_FORM: u32 = 1 << 14;
    pub(crate) const VECTOR: u32 = LITERAL_VECTOR | ID_VECTOR;
    pub(crate) const FORMS: u32 = 0xff << 7;

    pub(crate) const WIDTHS: u32 = 0x1f << 15;
    pub(crate) const COUNTS: u32 = 0x7f << 20;

    pub(crate) const fn width(bits: u32) -> u32 {
        1 << match bits {
            8 => 15,
            16 => 16,
            32 => 17,
            64 => 18,
            _ => 19,
        }
    }

    pub(crate) const fn count(components: u32) -> u32 {
        1 << match components {
            1..=4 => 19 + components,
            8 => 24,
            16 => 25,
            _ => 26,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TypeSummary {
    pub(super) bits: u32,
    /// The scalar type of a vector, matrix or cooperative matrix, and otherwise the type itself.
    pub(crate) component: Id,
    /// The components of a vector or the columns of a matrix. It is 1 for any other type, and 0 for
    /// a length that can be specialized.
    pub(crate) count: u32,
    /// The bits of the component, or 0 if that is not a number.
    pub(crate) width: u32,
    /// What a typed pointer points to, or 0.
    pub(crate) pointee: Id,
    /// How deep structs are members of structs in it. It is 0 for what is not a struct.
    pub(crate) struct_nesting: u16,
    /// Whether `OpConstantNull` can have this type.
    pub(crate) has_null: bool,
}

impl TypeSummary {
    /// Whether it is of a type at all.
    pub(crate) fn is_known(&self) -> bool {
        self.bits != 0
    }

    pub(crate) fn is_vector(&self) -> bool {
        self.bits & bits::VECTOR != 0
    }

    /// Whether it is a scalar, a vector of a literal length or a matrix, of numbers or booleans.
    pub(crate) fn is_plain_data(&self) -> bool {
        self.bits & (bits::SCALAR | bits::LITERAL_VECTOR | bits::MATRIX) != 0
            && self.bits & bits::NO_SCALAR == 0
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.bits & bits::POINTER != 0
    }

    pub(crate) fn is_cooperative_matrix(&self) -> bool {
        self.bits & bits::COOPERATIVE_MATRIX != 0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TypeSummaries {
    /// Few ids are types, so each id has only an index. The summary at index 0 is of no type.
    indices: IdMap<u32>,
    summaries: Vec<TypeSummary>,
}

impl TypeSummaries {
    pub(crate) fn reset(&mut self, bound: u32, word_count: usize) {
        self.indices.reset(bound, word_count);
        self.summaries.clear();
        self.summaries.push(TypeSummary::default());
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> &TypeSummary {
        &self.summaries[self.indices[id] as usize]
    }

    /// The types that `declared` is made of must have been added.
    pub(crate) fn add(&mut self, declared: DeclaredType<'_>, fixed: impl Fn(Id) -> Option<u32>) {
        let plain = |kind, form| {
            let width = declared.width().unwrap_or(0);
            let bits = kind | form | bits::width(width) | bits::count(1);
            TypeSummary { bits, component: declared.id, count: 1, width, ..TypeSummary::default() }
        };
        let of_elements = |form, count: Option<u32>| {
            let element = self.get(declared.element().id);
            let bits = element.bits & (bits::KINDS | bits::WIDTHS) | count.map_or(0, bits::count);
            TypeSummary { bits: bits | form, count: count.unwrap_or(0), pointee: 0, ..*element }
        };
        let summary = match declared.op() {
            Op::TypeVoid => plain(bits::NO_SCALAR, bits::VOID),
            Op::TypeBool => plain(bits::BOOL, bits::SCALAR),
            Op::TypeInt if declared.is_signed() => plain(bits::SIGNED, bits::SCALAR),
            Op::TypeInt => plain(bits::UNSIGNED, bits::SCALAR),
            Op::TypeFloat => match declared.view::<view::TypeFloat>().floating_point_encoding() {
                None => plain(bits::IEEE_FLOAT, bits::SCALAR),
                Some(FPEncoding::BFloat16KHR) => plain(bits::BFLOAT, bits::SCALAR),
                Some(_) => plain(bits::OTHER_FLOAT, bits::SCALAR),
            },
            Op::TypeVector => of_elements(bits::LITERAL_VECTOR, declared.vector_length()),
            Op::TypeVectorIdEXT => {
                let length = view::TypeVectorIdEXT::of(*declared).map(|it| it.component_count());
                of_elements(bits::ID_VECTOR, length.and_then(fixed))
            }
            Op::TypeMatrix => of_elements(bits::MATRIX, declared.column_count()),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                of_elements(bits::COOPERATIVE_MATRIX, Some(1))
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => TypeSummary {
                pointee: declared.pointee().id,
                ..plain(bits::NO_SCALAR, bits::POINTER)
            },
            _ => plain(bits::NO_SCALAR, bits::OTHER_FORM),
        };
        let deepest = declared.member_types().iter().map(|&id| self.get(id).struct_nesting).max();
        let struct_nesting =
            deepest.unwrap_or(0).saturating_add(declared.is(Op::TypeStruct).into());
        let has_null = self.has_null(declared);
        self.indices[declared.id] = self.summaries.len() as u32;
        self.summaries.push(TypeSummary { struct_nesting, has_null, ..summary });
    }

    fn has_null(&self, declared: DeclaredType<'_>) -> bool {
        use Op::*;
        match declared.op() {
            TypeBool | TypeInt | TypeFloat | TypeEvent | TypeDeviceEvent | TypeReserveId
            | TypeQueue => true,
            TypePointer | TypeUntypedPointerKHR => {
                declared.view::<view::AnyPointerType>().storage_class()
                    != StorageClass::PhysicalStorageBuffer
            }
            TypeStruct => declared.member_types().iter().all(|&id| self.get(id).has_null),
            TypeRuntimeArray => false,
            TypeTensorARM if declared.view::<view::TypeTensorARM>().shape().is_none() => false,
            _ => self.get(declared.element().id).has_null,
        }
    }
}
