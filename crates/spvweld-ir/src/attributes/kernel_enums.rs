//! The enumerations of the dialects that kernels are written in.

use super::enums::{Cases, EnumDef, flags, values};

/// Declares an enumeration together with a Rust enum of its cases, for matching on.
macro_rules! keywords {
    ($($(#[$doc:meta])* $constant:ident $name:literal $noun:literal as $rust:ident {
        $($case:ident $word:literal = $value:literal),* $(,)?
    })*) => {$(
        $(#[$doc])*
        pub static $constant: EnumDef =
            EnumDef { name: $name, noun: $noun, cases: values($rust::CASES) };

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $rust {
            $($case = $value),*
        }

        impl $rust {
            const CASES: &[(&str, u32)] = &[$(($word, $value)),*];

            /// The case that an attribute of this enumeration, or an integer, stands for.
            pub fn of(attribute: &super::Attribute) -> Option<$rust> {
                match attribute.as_enum().map(i64::from).or(attribute.as_integer())? {
                    $($value => Some($rust::$case),)*
                    _ => None,
                }
            }
        }
    )*};
}

keywords! {
    INTEGER_PREDICATE "arith.cmpi" "predicate" as IntegerPredicate {
        Eq "eq" = 0, Ne "ne" = 1, Slt "slt" = 2, Sle "sle" = 3, Sgt "sgt" = 4, Sge "sge" = 5,
        Ult "ult" = 6, Ule "ule" = 7, Ugt "ugt" = 8, Uge "uge" = 9,
    }
    FLOAT_PREDICATE "arith.cmpf" "predicate" as FloatPredicate {
        False "false" = 0, Oeq "oeq" = 1, Ogt "ogt" = 2, Oge "oge" = 3, Olt "olt" = 4,
        Ole "ole" = 5, One "one" = 6, Ord "ord" = 7, Ueq "ueq" = 8, Ugt "ugt" = 9, Uge "uge" = 10,
        Ult "ult" = 11, Ule "ule" = 12, Une "une" = 13, Uno "uno" = 14, True "true" = 15,
    }
    ROUNDING "arith.truncf" "rounding mode" as Rounding {
        NearestEven "to_nearest_even" = 0, Downward "downward" = 1, Upward "upward" = 2,
        TowardZero "toward_zero" = 3, NearestAway "to_nearest_away" = 4,
    }
    ATOMIC_KIND "memref.atomic_rmw" "kind of update" as AtomicKind {
        AddF "addf" = 0, AddI "addi" = 1, AndI "andi" = 2, Assign "assign" = 3,
        MaximumF "maximumf" = 4, MaxNumF "maxnumf" = 5, MaxS "maxs" = 6, MaxU "maxu" = 7,
        MinimumF "minimumf" = 8, MinNumF "minnumf" = 9, MinS "mins" = 10, MinU "minu" = 11,
        MulF "mulf" = 12, MulI "muli" = 13, OrI "ori" = 14, XorI "xori" = 15,
    }
    ADDRESS_SPACE "gpu.address_space" "address space" as AddressSpace {
        Global "global" = 1, Workgroup "workgroup" = 2, Private "private" = 3,
    }
    AXIS "gpu dim" "dimension" as Axis { X "x" = 0, Y "y" = 1, Z "z" = 2 }
    REDUCTION "gpu all_reduce_op" "reduction" as Reduction {
        Add "add" = 0, Mul "mul" = 1, MinUI "minui" = 2, MinSI "minsi" = 3, MinNumF "minnumf" = 4,
        MaxUI "maxui" = 5, MaxSI "maxsi" = 6, MaxNumF "maxnumf" = 7, And "and" = 8, Or "or" = 9,
        Xor "xor" = 10, MinimumF "minimumf" = 11, MaximumF "maximumf" = 12,
    }
    SHUFFLE_MODE "gpu shuffle_mode" "shuffle mode" as ShuffleMode {
        Xor "xor" = 0, Down "down" = 1, Up "up" = 2, Index "idx" = 3,
    }
    BROADCAST "gpu broadcast" "kind of broadcast" as Broadcast {
        FirstActiveLane "first_active_lane" = 0, SpecificLane "specific_lane" = 1,
    }
    MATRIX_OPERATION "gpu mma_element_wise" "operation" as MatrixOperation {
        AddF "addf" = 0, MulF "mulf" = 1, SubF "subf" = 2, MaxF "maxf" = 3, MinF "minf" = 4,
        DivF "divf" = 5, AddI "addi" = 6, MulI "muli" = 7, SubI "subi" = 8, DivS "divs" = 9,
        DivU "divu" = 10, NegateF "negatef" = 11, NegateS "negates" = 12, ExtF "extf" = 13,
    }
    ITERATOR_TYPE "vector.iterator_type" "iterator type" as IteratorType {
        Parallel "parallel" = 0, Reduction "reduction" = 1,
    }
}

/// Its cases are those of [`IntegerPredicate`].
pub static INDEX_PREDICATE: EnumDef = EnumDef {
    name: "index cmp_predicate",
    noun: "predicate",
    cases: values(IntegerPredicate::CASES),
};
/// Its cases are those of [`Reduction`].
pub static COMBINING_KIND: EnumDef =
    EnumDef { name: "vector.kind", noun: "reduction", cases: values(Reduction::CASES) };

pub const MAY_REASSOCIATE: u32 = 1;
pub const NO_NANS: u32 = 2;
pub const MAY_CONTRACT: u32 = 32;
pub const NO_SIGNED_WRAP: u32 = 1;
pub const NO_UNSIGNED_WRAP: u32 = 2;

const fn comma_flags(spellings: &'static [(&'static str, u32)]) -> Cases {
    Cases { separator: ",", ..flags(spellings) }
}

#[rustfmt::skip]
pub static FAST_MATH: EnumDef = EnumDef {
    name: "arith.fastmath",
    noun: "fast math flag",
    cases: comma_flags(&[
        ("none", 0), ("reassoc", MAY_REASSOCIATE), ("nnan", NO_NANS), ("ninf", 4), ("nsz", 8), ("arcp", 16),
        ("contract", MAY_CONTRACT), ("afn", 64), ("fast", 127),
    ]),
};
pub static OVERFLOW: EnumDef = EnumDef {
    name: "arith.overflow",
    noun: "overflow flag",
    cases: comma_flags(&[("none", 0), ("nsw", NO_SIGNED_WRAP), ("nuw", NO_UNSIGNED_WRAP)]),
};

/// Those that are attributes of their own. The others are kept as integers.
pub static ATTRIBUTES: &[&EnumDef] = &[
    &FAST_MATH,
    &OVERFLOW,
    &ADDRESS_SPACE,
    &AXIS,
    &REDUCTION,
    &SHUFFLE_MODE,
    &BROADCAST,
    &MATRIX_OPERATION,
    &INDEX_PREDICATE,
    &COMBINING_KIND,
    &ITERATOR_TYPE,
];

impl Reduction {
    /// Whether it combines values of the type `scalar`.
    pub fn applies_to(self, scalar: crate::Type) -> bool {
        use Reduction::*;
        let is_integer = scalar == crate::Type::INDEX || scalar.as_integer().is_some();
        match self {
            Add | Mul => is_integer || scalar.as_float().is_some(),
            MinNumF | MaxNumF | MinimumF | MaximumF => scalar.as_float().is_some(),
            _ => is_integer,
        }
    }
}
