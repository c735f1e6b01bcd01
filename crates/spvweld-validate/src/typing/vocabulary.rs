//! The words in which rows say what an operand must be.
//!
//! A singular such as [`FLOAT`] is a scalar, and a plural such as [`FLOATS`] is a scalar or a
//! vector. A vector is an `OpTypeVector` or an `OpTypeVectorIdEXT`, which is also the type of a
//! cooperative vector. Methods narrow a word: `INTEGERS.bits(32).count_of(result).constant()`.

use spvweld_binary::Id;
use spvweld_spec::spirv::{Op, StorageClass};

use super::Entry;
use super::summary::bits;
use crate::rule::Rule;
use crate::scan::Scan;

/// What an operand must be. For `result`, and after [`Want::as_type`], the id is itself the type
/// that the rest describes.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    pub(super) sort: Sort,
    /// The bits that the summary of its type may have.
    pub(super) allowed: u32,
    pub(super) relations: [Option<(Relation, Entry)>; 3],
    /// Whether any of the fields below asks for something.
    pub(super) has_details: bool,
    pub(super) type_ops: &'static [Op],
    pub(super) classes: &'static [StorageClass],
    /// What the pointee of a typed pointer or the element of an array must be.
    pub(super) inner: Option<&'static Want>,
    pub(super) origin: Origin,
    pub(super) alternative: Option<&'static Want>,
    /// What messages say in place of a description that is put together.
    pub(super) phrase: Option<&'static str>,
    pub(super) rule: &'static Rule,
}

/// What kind of thing an id stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Value,
    Type,
    Label,
    Function,
    /// A string, an import or a decoration group.
    Annotation,
    /// An id that a fragment does not define, which passes for anything.
    Unknown,
    /// Any other result without a type. As what is wanted, any id at all.
    Other,
}

/// What must define the id.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Any,
    Constant,
    OneOf(&'static [Op]),
    Test(fn(&Scan<'_>, Id) -> bool),
}

/// How a type relates to that of another entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Type,
    ComponentType,
    Count,
    Width,
    OtherWidth,
    Component,
    Element,
    Pointee,
    PointsTo,
    SamePointee,
    Class,
}

impl Relation {
    /// Whether every type has it to itself.
    #[inline]
    pub(super) fn is_reflexive(self) -> bool {
        use Relation::*;
        matches!(self, Type | ComponentType | Count | Width | SamePointee | Class)
    }
}

/// Any id at all.
pub(crate) const ANY_ID: Want = Want {
    sort: Sort::Other,
    allowed: !0,
    relations: [None; 3],
    has_details: false,
    type_ops: &[],
    classes: &[],
    inner: None,
    origin: Origin::Any,
    alternative: None,
    phrase: None,
    rule: &Rule::INSTRUCTION,
};
/// A value of any type; as `result`, any type.
pub(crate) const ANY: Want = Want { sort: Sort::Value, ..ANY_ID };
/// A value at which spirv-val does not look.
pub(crate) const UNCHECKED: Want = ANY.unenforced();
pub(crate) const TYPE: Want = ANY.as_type();
pub(crate) const LABEL: Want = Want { sort: Sort::Label, ..ANY_ID };
pub(crate) const FUNCTION: Want = ANY_ID.defined_by(&[Op::Function]);
pub(crate) const STRING: Want = ANY_ID.defined_by(&[Op::String]);

pub(crate) const VOID: Want = ANY.forms(bits::VOID);
pub(crate) const NOT_VOID: Want = ANY.forms(bits::FORMS & !bits::VOID);
pub(crate) const SCALAR: Want = ANY.forms(bits::SCALAR);
pub(crate) const VECTOR: Want = ANY.forms(bits::VECTOR);
pub(crate) const SCALARS: Want = ANY.forms(bits::SCALAR | bits::VECTOR);
pub(crate) const MATRIX: Want = ANY.forms(bits::MATRIX);
pub(crate) const COOPERATIVE_MATRIX: Want = ANY.forms(bits::COOPERATIVE_MATRIX);
pub(crate) const COOPERATIVE_VECTOR: Want = ANY.forms(bits::ID_VECTOR);
/// A typed or an untyped pointer.
pub(crate) const POINTER: Want = ANY.forms(bits::POINTER);
pub(crate) const TYPED_POINTER: Want = of_type(&[Op::TypePointer]);
pub(crate) const UNTYPED_POINTER: Want = of_type(&[Op::TypeUntypedPointerKHR]);
pub(crate) const STRUCT: Want = of_type(&[Op::TypeStruct]);

pub(crate) const BOOL: Want = SCALAR.kinds(bits::BOOL);
pub(crate) const BOOLS: Want = SCALARS.kinds(bits::BOOL);
pub(crate) const BOOL_VECTOR: Want = VECTOR.kinds(bits::BOOL);
pub(crate) const INTEGER: Want = SCALAR.integer();
pub(crate) const INTEGERS: Want = SCALARS.integer();
pub(crate) const INTEGER_VECTOR: Want = VECTOR.integer();
pub(crate) const FLOAT: Want = SCALAR.float();
pub(crate) const FLOATS: Want = SCALARS.float();
pub(crate) const FLOAT_VECTOR: Want = VECTOR.float();
pub(crate) const NUMBER: Want = SCALAR.numeric();
pub(crate) const NUMBERS: Want = SCALARS.numeric();
/// A 32-bit integer of either signedness.
pub(crate) const I32: Want = INTEGER.bits(32);
pub(crate) const I64: Want = INTEGER.bits(64);
/// A 32-bit integer whose signedness is 0.
pub(crate) const U32: Want = I32.unsigned();
pub(crate) const U64: Want = I64.unsigned();
pub(crate) const F32: Want = FLOAT.bits(32);

/// A value whose type one of these instructions declares.
pub(crate) const fn of_type(type_ops: &'static [Op]) -> Want {
    Want { type_ops, has_details: true, ..ANY }
}

/// A pointer to such a type, or an untyped pointer.
pub(crate) const fn pointer_to(pointee: &'static Want) -> Want {
    POINTER.holding(pointee)
}

/// An `OpTypeArray` of such a type.
pub(crate) const fn array_of(element: &'static Want) -> Want {
    of_type(&[Op::TypeArray]).holding(element)
}

/// It has the type of `other`.
pub(crate) const fn type_of(other: Entry) -> Want {
    ANY.type_of(other)
}

/// Its type is the scalar type of the vector or matrix `other`.
pub(crate) const fn component_of(other: Entry) -> Want {
    ANY.component_of(other)
}

/// Its type is the element of the array, vector or tensor `other`, or the column of the matrix.
pub(crate) const fn element_of(other: Entry) -> Want {
    ANY.related(Relation::Element, other)
}

impl Want {
    pub(crate) const fn integer(self) -> Want {
        self.kinds(bits::INTEGER)
    }

    pub(crate) const fn unsigned(self) -> Want {
        self.kinds(bits::UNSIGNED)
    }

    pub(crate) const fn float(self) -> Want {
        self.kinds(bits::FLOAT)
    }

    pub(crate) const fn numeric(self) -> Want {
        self.kinds(bits::INTEGER | bits::FLOAT)
    }

    /// Of floats, only those without an encoding operand pass.
    pub(crate) const fn ieee(self) -> Want {
        Want { allowed: self.allowed & !(bits::BFLOAT | bits::OTHER_FLOAT), ..self }
    }

    /// The width of the component: 8, 16, 32 or 64.
    pub(crate) const fn bits(self, width: u32) -> Want {
        self.widths(&[width])
    }

    pub(crate) const fn widths(self, mut widths: &[u32]) -> Want {
        let mut allowed = self.allowed & !bits::WIDTHS;
        while let [width, rest @ ..] = widths {
            assert!(bits::width(*width) != bits::width(0), "a summary has no bit for this width");
            (allowed, widths) = (allowed | bits::width(*width), rest);
        }
        Want { allowed, ..self }
    }

    /// A vector of this many such scalars: `F32.vector(3)`.
    pub(crate) const fn vector(self, count: u32) -> Want {
        self.forms(bits::VECTOR).counts(&[count])
    }

    /// The components of a vector or the columns of a matrix: 1 to 4, 8 or 16. A scalar has 1.
    pub(crate) const fn counts(self, mut counts: &[u32]) -> Want {
        let mut allowed = self.allowed & !bits::COUNTS;
        while let [count, rest @ ..] = counts {
            assert!(bits::count(*count) != bits::count(0), "a summary has no bit for this count");
            (allowed, counts) = (allowed | bits::count(*count), rest);
        }
        Want { allowed, ..self }
    }

    /// Also a cooperative matrix of such scalars.
    pub(crate) const fn or_cooperative_matrix(self) -> Want {
        Want { allowed: self.allowed | bits::COOPERATIVE_MATRIX, ..self }
    }

    /// The id is such a type, and not a value of it.
    pub(crate) const fn as_type(self) -> Want {
        Want { sort: Sort::Type, ..self }
    }

    /// A constant or a specialization constant.
    pub(crate) const fn constant(self) -> Want {
        self.origin(Origin::Constant)
    }

    /// The result of one of these instructions. In text, any symbol passes.
    pub(crate) const fn defined_by(self, ops: &'static [Op]) -> Want {
        self.origin(Origin::OneOf(ops))
    }

    /// The id passes `test`. The phrase follows "must be".
    pub(crate) const fn such_that(
        self,
        phrase: &'static str,
        test: fn(&Scan<'_>, Id) -> bool,
    ) -> Want {
        self.origin(Origin::Test(test)).called(phrase)
    }

    /// Gives the phrase that follows "must be", where the one that is put together reads badly.
    pub(crate) const fn called(self, phrase: &'static str) -> Want {
        Want { phrase: Some(phrase), ..self }
    }

    /// A pointer into one of these storage classes.
    pub(crate) const fn in_class(self, classes: &'static [StorageClass]) -> Want {
        Want { classes, has_details: true, ..self }
    }

    /// What a typed pointer points to, or the element of an array or tensor.
    pub(crate) const fn holding(self, inner: &'static Want) -> Want {
        Want { inner: Some(inner), has_details: true, ..self }
    }

    /// Either all that has been said so far, or `other`. For a third, use `or` within `other`.
    pub(crate) const fn or(self, other: &'static Want) -> Want {
        assert!(self.alternative.is_none(), "write `a.or(&b.or(&c))`");
        Want { alternative: Some(other), has_details: true, ..self }
    }

    /// The rule that asks for this, if it is not the instruction's own description.
    pub(crate) const fn under(self, rule: &'static Rule) -> Want {
        Want { rule, ..self }
    }

    /// spirv-val does not check this, so a binary gets a warning.
    pub(crate) const fn unenforced(self) -> Want {
        self.under(&const { Rule::INSTRUCTION.unenforced() })
    }

    pub(crate) const fn type_of(self, other: Entry) -> Want {
        self.related(Relation::Type, other)
    }

    /// Its scalar type is that of `other`.
    pub(crate) const fn component_type_of(self, other: Entry) -> Want {
        self.related(Relation::ComponentType, other)
    }

    /// It has as many components as `other`. If either is a cooperative matrix, both are, with the
    /// same scope, rows and columns.
    pub(crate) const fn count_of(self, other: Entry) -> Want {
        self.related(Relation::Count, other)
    }

    /// Its components are as wide as those of `other`.
    pub(crate) const fn width_of(self, other: Entry) -> Want {
        self.related(Relation::Width, other)
    }

    pub(crate) const fn other_width_than(self, other: Entry) -> Want {
        self.related(Relation::OtherWidth, other)
    }

    pub(crate) const fn component_of(self, other: Entry) -> Want {
        self.related(Relation::Component, other)
    }

    /// Its type is what the pointer `other` points to. Any type passes if that is untyped.
    pub(crate) const fn pointee_of(self, other: Entry) -> Want {
        self.related(Relation::Pointee, other)
    }

    /// A pointer to the type of `other`, or an untyped one.
    pub(crate) const fn pointing_to(self, other: Entry) -> Want {
        self.related(Relation::PointsTo, other)
    }

    /// A pointer to the same type as the pointer `other`, unless either is untyped.
    pub(crate) const fn pointing_like(self, other: Entry) -> Want {
        self.related(Relation::SamePointee, other)
    }

    /// A pointer into the storage class of the pointer `other`.
    pub(crate) const fn class_of(self, other: Entry) -> Want {
        self.related(Relation::Class, other)
    }

    const fn kinds(self, kinds: u32) -> Want {
        Want { allowed: self.allowed & !bits::KINDS | kinds, ..self }
    }

    const fn forms(self, forms: u32) -> Want {
        Want { allowed: self.allowed & !bits::FORMS | forms, ..self }
    }

    const fn origin(self, origin: Origin) -> Want {
        Want { origin, has_details: true, ..self }
    }

    const fn related(mut self, relation: Relation, other: Entry) -> Want {
        let mut free = 0;
        while self.relations[free].is_some() {
            free += 1;
        }
        self.relations[free] = Some((relation, other));
        self
    }
}
