//! Names, lines and decorations, as locations and attributes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_binary::view::{self, View};
use spvweld_binary::{AppliedDecoration, Id, IdMap, Instruction, Object};
use spvweld_encode::decoration_attribute;
use spvweld_ir::attributes::records::{self, RecordDef};
use spvweld_ir::attributes::{Location, Record, enums};
use spvweld_ir::{Attribute, Attributes, Name, Type, extension, types};
use spvweld_spec::grammar::{Category, Kind};
use spvweld_spec::spirv;

use super::Decoder;
use crate::Decoding;
use crate::notes::Loss;

const LONGEST_ORDINARY_PATH: usize = 1024;

const NAMED: u8 = 1;
const DECORATED: u8 = 2;
const NAMES_KEPT: u8 = 4;
const DECORATIONS_KEPT: u8 = 8;

/// What each id has, which for most is nothing, and whether that has found its way into the IR.
pub(super) struct Annotations(IdMap<u8>);

impl Annotations {
    pub(super) fn of(object: &Object) -> Annotations {
        let mut flags = object.id_map::<u8>();
        object.names_within(0..u32::MAX).for_each(|it| flags[it.target] |= NAMED);
        object.all_decorations().for_each(|it| flags[it.target] |= DECORATED);
        Annotations(flags)
    }

    #[inline]
    fn has_any(&self, id: Id, flags: u8) -> bool {
        self.0[id] & flags != 0
    }
}

/// `loc("name"("file":1:2))`, or the half of it that is known.
pub(crate) fn location(name: Option<Name>, line: Option<Arc<Location>>) -> Option<Arc<Location>> {
    match name {
        Some(name) => Some(Arc::new(Location::Named { name, child: line })),
        None => line,
    }
}

impl<'a> Decoder<'a> {
    #[inline]
    pub(crate) fn is_annotated(&self, id: Id) -> bool {
        self.annotations.has_any(id, NAMED | DECORATED)
    }

    #[inline]
    pub(crate) fn is_decorated(&self, id: Id) -> bool {
        self.annotations.has_any(id, DECORATED)
    }

    /// The id's `OpName`, which the caller keeps along with those of its members.
    pub(crate) fn take_name(&mut self, id: Id) -> Option<Name> {
        if !self.annotations.has_any(id, NAMED) {
            return None;
        }
        self.annotations.0[id] |= NAMES_KEPT;
        let name = self.object.names(id).find(|name| name.member.is_none())?;
        Some(self.string(name.instruction, view::Name::NAME))
    }

    /// The decorations of the id and of its members, which the caller keeps. They are in the order
    /// of member and number, and those that say the same come once.
    pub(super) fn take_decorations(&mut self, id: Id) -> Vec<AppliedDecoration<'a>> {
        if !self.is_decorated(id) {
            return Vec::new();
        }
        self.annotations.0[id] |= DECORATIONS_KEPT;
        let mut decorations: Vec<_> = self.object.decorations(id).collect();
        let key = |it: &AppliedDecoration<'a>| (it.member, it.instruction.words_from(it.index));
        decorations.sort_by_key(key);
        decorations.dedup_by_key(|it| key(it));
        decorations
    }

    /// What an `OpLine` or `OpNoLine` says.
    pub(crate) fn line(&mut self, instruction: Instruction<'_>) -> Option<Arc<Location>> {
        let it = view::Line::of(instruction)?;
        let path = self.string_named(it.file());
        Some(Arc::new(Location::File {
            path,
            line: it.line(),
            column: Some(it.column()),
            end: None,
        }))
    }

    /// A location has no alias for its path alone, so each op has all of it.
    pub(super) fn spend_on_long_paths(&mut self) -> Decoding {
        if self.strings.values().all(|text| text.len() <= LONGEST_ORDINARY_PATH) {
            return Ok(());
        }
        for op in self.body.walk() {
            let line = match op.location().map(|it| &**it) {
                Some(Location::Named { child, .. }) => child.as_deref(),
                line => line,
            };
            if let Some(Location::File { path, .. }) = line {
                self.budget
                    .spend(path.len().saturating_sub(LONGEST_ORDINARY_PATH), op.span.start)?;
            }
        }
        Ok(())
    }

    /// The id's decorations as attributes, whose names start with `prefix`.
    pub(crate) fn decoration_attributes(&mut self, id: Id, prefix: &str) -> Decoding<Attributes> {
        let mut attributes = Attributes::default();
        for alike in self.take_decorations(id).chunk_by(|a, b| a.kind() == b.kind()) {
            let values = alike.iter().map(|&decoration| self.decoration_value(decoration));
            let mut values = values.collect::<Decoding<Vec<_>>>()?;
            // The dialect has these in an array even if there is one.
            let is_cache_control =
                matches!(&values[0], Attribute::Record(it) if it.def != &records::LINKAGE);
            let value = match values.len() == 1 && !is_cache_control {
                true => values.remove(0),
                false => Attribute::array(values.into_iter().map(|value| match value {
                    Attribute::Array(_) | Attribute::Record(_) => value,
                    _ => Attribute::array([value]),
                })),
            };
            let name = decoration_attribute(alike[0].kind()).unwrap_or_default();
            attributes.set(format_smolstr!("{prefix}{name}"), value);
        }
        Ok(attributes)
    }

    /// The name and decorations of a parameter or a phi.
    pub(crate) fn argument_attributes(&mut self, id: Id) -> Decoding<Attributes> {
        let mut attributes = self.decoration_attributes(id, extension::PREFIX)?;
        if let Some(name) = self.take_name(id) {
            attributes.set(extension::NAME, Attribute::String(name));
        }
        Ok(attributes)
    }

    /// A decoration as a type holds it, where MLIR has numbers for enumerants.
    pub(super) fn type_decoration(
        &mut self,
        it: AppliedDecoration<'_>,
    ) -> Decoding<types::Decoration> {
        self.enumerant(it.instruction, &enums::DECORATION, it.kind());
        let value = match self.decoration_value(it)? {
            Attribute::Unit => None,
            Attribute::String(_) if it.is(spirv::Decoration::BuiltIn) => {
                Some(Attribute::i32(it.value()))
            }
            value => Some(value),
        };
        Ok(types::Decoration { number: it.kind(), value })
    }

    fn decoration_value(&mut self, decoration: AppliedDecoration<'_>) -> Decoding<Attribute> {
        use spirv::Decoration::*;
        let instruction = decoration.instruction;
        // A decoration group says once what the text says of each of its targets.
        self.budget.spend(instruction.words.len(), instruction.offset)?;
        let mut arguments = Vec::new();
        for operand in
            self.operands(instruction)?.into_iter().filter(|it| it.index > decoration.index)
        {
            let own_enum = match operand.kind {
                Kind::FPRoundingMode => Some(&enums::FP_ROUNDING_MODE),
                Kind::FPFastMathMode => Some(&enums::FAST_MATH_MODE),
                Kind::LinkageType => Some(&enums::LINKAGE_TYPE),
                Kind::LoadCacheControl => Some(&enums::LOAD_CACHE_CONTROL),
                Kind::StoreCacheControl => Some(&enums::STORE_CACHE_CONTROL),
                _ => None,
            };
            arguments.push(match own_enum {
                Some(def)
                    if operand.kind == Kind::LinkageType || def.is_in_mlir(operand.value()) =>
                {
                    self.enumerant(instruction, def, operand.value())
                }
                _ if operand.kind.category() == Category::Id => {
                    self.global_argument(instruction, operand.value())?
                }
                _ => self.literal_argument(instruction, operand, Type::I32),
            });
        }
        let record = |def: &'static RecordDef, values: Vec<Attribute>| {
            Attribute::Record(Arc::new(Record {
                def,
                values: values.into_iter().map(Some).collect(),
            }))
        };
        Ok(match spirv::Decoration::from_u32(decoration.kind()) {
            Some(LinkageAttributes) => record(&records::LINKAGE, arguments),
            Some(CacheControlLoadINTEL) => record(&records::CACHE_CONTROL_LOAD, arguments),
            Some(CacheControlStoreINTEL) => record(&records::CACHE_CONTROL_STORE, arguments),
            _ if arguments.len() > 1 => Attribute::array(arguments),
            _ => arguments.pop().unwrap_or(Attribute::Unit),
        })
    }

    pub(super) fn note_lost_annotations(&mut self) {
        let is_lost = |id, kept| !self.annotations.has_any(id, kept);
        let mut kept = FxHashMap::default();
        for name in self.object.names_within(0..u32::MAX) {
            let words = name.instruction.words;
            let is_another = *kept.entry((name.target, name.member)).or_insert(words) != words;
            if is_another || is_lost(name.target, NAMES_KEPT) {
                self.notes.lost(Loss::Name, name.instruction.offset);
            }
        }
        let decorations = self.object.all_decorations();
        for decoration in decorations.filter(|it| is_lost(it.target, DECORATIONS_KEPT)) {
            self.notes.lost(Loss::Decoration, decoration.instruction.offset);
        }
    }
}
