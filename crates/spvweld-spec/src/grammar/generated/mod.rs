//! The tables that `cargo xtask codegen` writes, and the shorthand that their rows are written in.

/// Declares `Op`, and the list of its variants.
macro_rules! opcodes {
    ($($name:ident = $opcode:literal,)*) => {
        /// An instruction of the core grammar, without `Op` in front.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u16)]
        pub enum Op {
            $($name = $opcode,)*
            /// Any opcode that the grammar does not have.
            Unknown = u16::MAX,
        }

        pub(crate) const OPS: &[Op] = &[$(Op::$name),*];
    };
}

/// Declares the enum of an operand kind or of an extended instruction set.
macro_rules! numbered {
    ($enum:ident { $($name:ident = $number:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u32)]
        pub enum $enum {
            $($name = $number,)*
            /// Any number that the grammar does not have.
            NotInGrammar = u32::MAX,
        }

        impl $enum {
            #[inline]
            pub fn of(number: u32) -> $enum {
                $enum::from_u32(number).unwrap_or($enum::NotInGrammar)
            }

            #[inline]
            pub const fn from_u32(number: u32) -> Option<$enum> {
                match number {
                    $($number => Some($enum::$name),)*
                    _ => None,
                }
            }
        }
    };
}

/// Declares the flags of an operand kind whose enumerants are bits.
macro_rules! mask {
    ($mask:ident { $($name:ident = $bits:literal,)* }) => {
        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct $mask: u32 {
                $(const $name = $bits;)*
            }
        }

        impl crate::spirv::MaskKind for $mask {
            const KIND: super::Kind = super::Kind::$mask;
        }
    };
}

#[rustfmt::skip]
pub(super) mod extended;
#[rustfmt::skip]
pub(crate) mod extensions;
#[rustfmt::skip]
pub(super) mod instructions;
#[rustfmt::skip]
pub(super) mod kinds;
#[rustfmt::skip]
pub(crate) mod names;
#[rustfmt::skip]
pub(super) mod operand_names;
#[rustfmt::skip]
pub(crate) mod vulkan;

use super::Kind::*;
use super::{
    Availability, Category, Class, Enumerant, ExtendedSet, Instruction, Kind, KindRow, Operand,
    Properties as P, Quantifier,
};
use crate::Version;
use crate::capability::Capability as C;
use crate::device::{ExtensionRow, StructureRow};
use crate::extension::Extension as E;
use crate::target::profile::Enable;

type Names = &'static [&'static str];
type Operands = &'static [Operand];

const V1_0: Option<Version> = Some(Version::V1_0);
const V1_1: Option<Version> = Some(Version::V1_1);
const V1_2: Option<Version> = Some(Version::V1_2);
const V1_3: Option<Version> = Some(Version::V1_3);
const V1_4: Option<Version> = Some(Version::V1_4);
const V1_5: Option<Version> = Some(Version::V1_5);
const V1_6: Option<Version> = Some(Version::V1_6);
const ALWAYS: Availability = Availability::ALWAYS;

const fn when(
    version: Option<Version>,
    last_version: Option<Version>,
    capabilities: &'static [C],
    extensions: &'static [E],
) -> Availability {
    Availability { version, last_version, capabilities, extensions }
}

const fn one(kind: Kind) -> Operand {
    Operand { kind, quantifier: Quantifier::One }
}

const fn optional(kind: Kind) -> Operand {
    Operand { kind, quantifier: Quantifier::Optional }
}

const fn any(kind: Kind) -> Operand {
    Operand { kind, quantifier: Quantifier::Any }
}

const fn enumerant(
    name: &'static str,
    aliases: Names,
    value: u32,
    parameters: Operands,
    availability: Availability,
) -> Enumerant {
    Enumerant { name, aliases, value, parameters, availability }
}

const fn kind(
    kind: Kind,
    name: &'static str,
    category: Category,
    bases: &'static [Kind],
    enumerants: &'static [Enumerant],
) -> KindRow {
    KindRow { kind, name, category, bases, enumerants }
}

const fn row(
    name: &'static str,
    aliases: Names,
    opcode: u32,
    class: Class,
    mut listed: &[P],
    operands: Operands,
    availability: Availability,
) -> Instruction {
    let mut properties = P::empty();
    while let [property, rest @ ..] = listed {
        (properties, listed) = (properties.union(*property), rest);
    }
    Instruction { name, aliases, opcode, class, properties, operands, availability }
}

const fn set(name: &'static str, instructions: &'static [Instruction]) -> ExtendedSet {
    ExtendedSet { name, instructions }
}

const fn extension(
    name: &'static str,
    is_of_instance: bool,
    core_since: Option<u8>,
    depends: &'static [&'static [Enable]],
) -> ExtensionRow {
    ExtensionRow { name, is_of_instance, core_since, depends }
}

const fn structure(
    name: &'static str,
    structure_type: u32,
    provider: Enable,
    members: &'static str,
) -> StructureRow {
    StructureRow { name, structure_type, provider, members }
}
