//! The Khronos grammar: instructions, operand kinds and enumerants, with what each one needs.

pub(crate) mod generated;

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use generated::extended::SETS;
use generated::instructions::CORE;
pub use generated::instructions::{Class, DATE};
use generated::kinds::KINDS;
pub use generated::kinds::Kind;
use generated::operand_names::OPERAND_NAMES;
use rustc_hash::FxHashMap;

use crate::{Capability, Extension, NameKey, Version};

/// Ends a sentence about a number or name that the grammar does not have, after "is".
pub const NOT_IN_GRAMMAR: NotInGrammar = NotInGrammar;

pub struct NotInGrammar;

impl fmt::Display for NotInGrammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown, or newer than spvweld's SPIR-V grammar of {DATE}")
    }
}

/// When a token may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Availability {
    /// The first version that has it without an extension, if any does.
    pub version: Option<Version>,
    /// The last version that has it, if a later one removed it.
    pub last_version: Option<Version>,
    /// One of these must be declared. For a capability, these are the ones it implies instead.
    pub capabilities: &'static [Capability],
    /// One of these stands in for `version`.
    pub extensions: &'static [Extension],
}

impl Availability {
    pub const ALWAYS: Availability = Availability {
        version: Some(Version::V1_0),
        last_version: None,
        capabilities: &[],
        extensions: &[],
    };

    /// Whether every module may use it.
    pub const fn is_always(&self) -> bool {
        matches!(self.version, Some(Version::V1_0))
            && self.last_version.is_none()
            && self.capabilities.is_empty()
    }
}

/// As in `SPIR-V 1.3 or SPV_KHR_multiview; the capability MultiView`.
impl fmt::Display for Availability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let versions = self.version.map(|first| match self.last_version {
            Some(last) => format!("SPIR-V {first} to {last}"),
            None => format!("SPIR-V {first}"),
        });
        let origins = versions.into_iter().chain(self.extensions.iter().map(|it| it.to_string()));
        let capabilities: Vec<_> = self.capabilities.iter().map(|it| it.name()).collect();
        let capabilities = (!capabilities.is_empty())
            .then(|| format!("the capability {}", capabilities.join(" or ")));
        let origins = Some(origins.collect::<Vec<_>>().join(" or ")).filter(|it| !it.is_empty());
        match origins.into_iter().chain(capabilities).collect::<Vec<_>>().join("; ").as_str() {
            "" => f.write_str("only what its instruction does"),
            parts => f.write_str(parts),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    Id,
    Literal,
    /// A pair of other kinds, which [`Kind::bases`] gives.
    Composite,
    ValueEnum,
    BitEnum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    One,
    /// None or one.
    Optional,
    /// None or more.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub kind: Kind,
    pub quantifier: Quantifier,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Enumerant {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub value: u32,
    /// The operands that follow this one in an instruction.
    pub parameters: &'static [Operand],
    pub availability: Availability,
}

bitflags::bitflags! {
    /// What the specification says of an instruction beyond its operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Properties: u8 {
        /// It is a block termination instruction.
        const ENDS_BLOCK = 1;
        /// Its result is a type.
        const DECLARES_TYPE = 2;
        /// Its result is a constant or a specialization constant.
        const DECLARES_CONSTANT = 4;
        /// Its result is a specialization constant.
        const SPECIALIZABLE = 8;
        /// It has no effect but its result, so it can be removed once that is unused.
        const PURE = 16;
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Without `Op` in front.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The opcode, or the number within an extended set.
    pub opcode: u32,
    pub class: Class,
    pub properties: Properties,
    /// With the result type and result of a core instruction; for an extended instruction, only
    /// what follows its number.
    pub operands: &'static [Operand],
    pub availability: Availability,
}

impl Instruction {
    /// The name of each operand, or an empty string. An extended instruction has no names.
    pub fn operand_names(&self) -> &'static [&'static str] {
        let is_core = instruction(self.opcode).is_some_and(|it| std::ptr::eq(it, self));
        let row = OPERAND_NAMES.binary_search_by_key(&self.opcode, |it| it.0).ok();
        row.filter(|_| is_core).map_or(&[], |row| OPERAND_NAMES[row].1)
    }

    pub const fn has_result_type(&self) -> bool {
        matches!(self.operands, [Operand { kind: Kind::IdResultType, .. }, ..])
    }

    pub const fn has_result(&self) -> bool {
        self.has_result_type()
            || matches!(self.operands, [Operand { kind: Kind::IdResult, .. }, ..])
    }
}

/// Every core instruction, by rising opcode.
pub const fn instructions() -> &'static [Instruction] {
    CORE_TABLE
}

#[inline]
pub fn instruction(opcode: u32) -> Option<&'static Instruction> {
    instructions().get(usize::from(*ROW_OF_OPCODE.get(opcode as usize)?))
}

/// Looks up a name or alias, given without `Op`.
#[inline]
pub fn instruction_named(name: &str) -> Option<&'static Instruction> {
    static BY_NAME: LazyLock<ByName<Instruction>> =
        LazyLock::new(|| by_name(instructions(), |row| (row.name, row.aliases)));
    find_named(&BY_NAME, name)
}

/// One more than the highest opcode.
pub const OPCODE_LIMIT: usize = CORE[CORE.len() - 1].opcode as usize + 1;

static CORE_TABLE: &[Instruction] = CORE;

static ROW_OF_OPCODE: [u16; OPCODE_LIMIT] = rows_by_number!(CORE, opcode, OPCODE_LIMIT);

/// Builds, at compile time, the row for each number below a limit, with `u16::MAX` in the gaps.
macro_rules! rows_by_number {
    ($rows:expr, $number:ident, $limit:expr) => {{
        let mut rows = [u16::MAX; $limit];
        let mut row = 0;
        while row < $rows.len() {
            rows[$rows[row].$number as usize] = row as u16;
            row += 1;
        }
        rows
    }};
}
pub(crate) use rows_by_number;

impl Kind {
    pub fn all() -> impl Iterator<Item = Kind> {
        KINDS.iter().map(|row| row.kind)
    }

    pub fn named(name: &str) -> Option<Kind> {
        Kind::all().find(|kind| kind.name() == name)
    }

    pub const fn name(self) -> &'static str {
        KINDS[self as usize].name
    }

    #[inline]
    pub const fn category(self) -> Category {
        KINDS[self as usize].category
    }

    /// The two halves of a composite kind.
    pub const fn bases(self) -> &'static [Kind] {
        KINDS[self as usize].bases
    }

    /// By rising value.
    pub const fn enumerants(self) -> &'static [Enumerant] {
        KINDS[self as usize].enumerants
    }

    /// For a bit enum, `value` is a single bit, or 0.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        find_numbered(self.enumerants(), value, |row| row.value)
    }

    /// The operands that follow an enumerant. No capability has any, so one that is newer than the
    /// grammar can be read too.
    #[inline]
    pub fn parameters(self, value: u32) -> Option<&'static [Operand]> {
        let known = self.enumerant(value).map(|enumerant| enumerant.parameters);
        known.or((self == Kind::Capability).then_some(&[]))
    }

    /// Looks up a name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static Enumerant> {
        static BY_NAME: [OnceLock<ByName<Enumerant>>; KINDS.len()] =
            [const { OnceLock::new() }; KINDS.len()];
        let index = || by_name(self.enumerants(), |row| (row.name, row.aliases));
        find_named(BY_NAME[self as usize].get_or_init(index), name)
    }
}

/// An instruction set that `OpExtInstImport` names.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ExtendedSet {
    /// With a final dot if a revision number follows it in an import.
    pub name: &'static str,
    instructions: &'static [Instruction],
}

impl ExtendedSet {
    pub fn all() -> &'static [ExtendedSet] {
        SETS
    }

    pub fn named(name: &str) -> Option<&'static ExtendedSet> {
        let has_revisions = |set: &ExtendedSet| set.name.ends_with('.');
        SETS.iter().find(|set| set.name == name || has_revisions(set) && name.starts_with(set.name))
    }

    pub fn instructions(&self) -> &'static [Instruction] {
        self.instructions
    }

    #[inline]
    pub fn instruction(&self, number: u32) -> Option<&'static Instruction> {
        find_numbered(self.instructions, number, |row| row.opcode)
    }

    pub fn instruction_named(&self, name: &str) -> Option<&'static Instruction> {
        self.instructions.iter().find(|row| row.name == name || row.aliases.contains(&name))
    }
}

pub(crate) struct KindRow {
    kind: Kind,
    name: &'static str,
    category: Category,
    bases: &'static [Kind],
    enumerants: &'static [Enumerant],
}

#[inline]
fn find_numbered<T>(rows: &[T], number: u32, number_of: impl Fn(&T) -> u32) -> Option<&T> {
    // Most tables count up without a gap for a good while.
    let direct = rows
        .get(number.wrapping_sub(number_of(rows.first()?)) as usize)
        .filter(|row| number_of(row) == number);
    direct.or_else(|| rows.binary_search_by_key(&number, &number_of).ok().map(|row| &rows[row]))
}

type ByName<Row> = FxHashMap<NameKey<'static>, &'static Row>;

#[inline]
fn find_named<'a, Row>(
    index: &FxHashMap<NameKey<'a>, &'static Row>,
    name: &'a str,
) -> Option<&'static Row> {
    index.get(&NameKey::of(name)).copied()
}

/// `names_of` gives the name of a row and its aliases.
fn by_name<Row>(
    rows: &'static [Row],
    names_of: fn(&Row) -> (&'static str, &'static [&'static str]),
) -> ByName<Row> {
    let mut index = ByName::with_capacity_and_hasher(rows.len(), Default::default());
    for row in rows {
        let (name, aliases) = names_of(row);
        index.extend(aliases.iter().chain([&name]).map(|&spelling| (NameKey::of(spelling), row)));
    }
    index
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv;

    #[test]
    fn every_row_is_found_by_number_and_by_each_spelling() {
        for row in instructions() {
            assert_eq!(instruction(row.opcode), Some(row));
            for name in row.aliases.iter().chain([&row.name]) {
                assert_eq!(instruction_named(name), Some(row));
            }
        }
        for kind in Kind::all() {
            assert_eq!(Kind::named(kind.name()), Some(kind));
            for row in kind.enumerants() {
                assert_eq!(kind.enumerant(row.value), Some(row));
                for name in row.aliases.iter().chain([&row.name]) {
                    assert_eq!(kind.enumerant_named(name), Some(row));
                }
            }
        }
        for set in ExtendedSet::all() {
            for row in set.instructions() {
                assert_eq!(set.instruction(row.opcode), Some(row));
                assert_eq!(set.instruction_named(row.name), Some(row));
            }
        }
    }

    #[test]
    fn an_opcode_reads_as_its_own_variant_or_as_unknown() {
        for opcode in 0..=u32::from(u16::MAX) {
            let name = instruction(opcode).map_or("Unknown", |row| row.name);
            assert_eq!(format!("{:?}", spirv::Op::of(opcode)), name);
        }
    }

    #[test]
    fn a_set_with_revisions_matches_any_of_them() {
        let set = ExtendedSet::named("NonSemantic.Shader.DebugInfo.100").unwrap();
        assert_eq!(set.instruction(103).unwrap().name, "DebugLine");
        assert_eq!(ExtendedSet::named("GLSL.std.4500"), None);
    }
}
