//! The locations and interpolation of the inputs and outputs of Vulkan shaders.

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Decoration, Op, StorageClass};

use super::{Entry, Rules, Variable, innermost, is_array};
use crate::Stages;

/// Far more than any device has. It bounds the work for huge arrays.
const MAX_LOCATIONS: u32 = 4096;

/// For each location that a type takes in turn, a mask of the components that it takes.
type Footprint = Vec<u8>;

/// Variables share locations only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Space {
    is_output: bool,
    is_patch: bool,
    index: u32,
    stream: u32,
}

impl<'a> Rules<'a> {
    pub(super) fn locations(&mut self, entry: &Entry<'a>) {
        let graphics =
            Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY).or(Stages::FRAGMENT);
        if !entry.stage.meets(graphics) {
            return;
        }
        let mut taken: FxHashMap<(Space, u32), [Option<Variable<'a>>; 4]> = FxHashMap::default();
        for variable in entry.variables.iter().filter(|it| it.is_input_or_output()) {
            let Some(of) = self.per_vertex_type(entry, variable) else { continue };
            let is_builtin = |id| self.object.decorations(id).any(|it| it.is(Decoration::BuiltIn));
            if is_builtin(variable.id) || is_builtin(innermost(self.object, of).word(1)) {
                continue;
            }
            self.interpolation(entry, variable, of);
            let value =
                |decoration| self.object.decoration(variable.id, decoration).map(|it| it.value());
            let space = Space {
                is_output: variable.is(StorageClass::Output),
                is_patch: value(Decoration::Patch).is_some(),
                index: value(Decoration::Index).unwrap_or(0),
                stream: value(Decoration::Stream).unwrap_or(0),
            };
            let Some(slots) = self.slots(variable, of) else {
                let message = format!("in Vulkan, {} needs a location", self.name(variable.id));
                self.report(codes::LOCATION, variable.offset, message);
                continue;
            };
            let mut clash = None;
            for (location, mask) in slots {
                let owners = taken.entry((space, location)).or_default();
                for component in (0..4).filter(|component| mask & 1 << component != 0) {
                    clash = clash
                        .or(owners[component].replace(*variable).map(|other| (location, other)));
                }
            }
            if let Some((location, other)) = clash {
                let message = format!(
                    "{} and {} both take location {location}",
                    self.name(other.id),
                    self.name(variable.id)
                );
                self.push(
                    Diagnostic::new(codes::LOCATION, variable.offset, message)
                        .with_related(other.offset, "the other"),
                );
            }
        }
    }

    /// The type of a variable without the array over vertices that some stages put around it.
    pub(super) fn per_vertex_type(
        &self,
        entry: &Entry<'a>,
        variable: &Variable<'a>,
    ) -> Option<Instruction<'a>> {
        let arrayed = match variable.class? {
            StorageClass::Input if self.is_decorated(variable.id, Decoration::PerVertexKHR) => {
                Stages::ALL
            }
            StorageClass::Input => Stages::TESSELLATION.or(Stages::GEOMETRY),
            _ => Stages::CONTROL.or(Stages::MESH),
        };
        let of = variable.pointee?;
        let is_arrayed = arrayed.meets(entry.stage)
            && is_array(of)
            && !self.is_decorated(variable.id, Decoration::Patch);
        Some(if is_arrayed { self.part(of, 2) } else { of })
    }

    /// Each location with its components, unless some part of the variable has none.
    fn slots(&self, variable: &Variable<'a>, of: Instruction<'a>) -> Option<Vec<(u32, u8)>> {
        let value = |id: Id, member: Option<u32>, kind| {
            self.object
                .decorations(id)
                .find(|it| it.member == member && it.is(kind))
                .map(|it| it.value())
        };
        let slots_at = |id, member, of| {
            let (location, shift) = (
                value(id, member, Decoration::Location)?,
                value(id, member, Decoration::Component),
            );
            let masks = self
                .footprint(of, &mut FxHashMap::default())
                .into_iter()
                .map(move |mask| mask << shift.unwrap_or(0).min(3));
            Some((location..location.saturating_add(MAX_LOCATIONS)).zip(masks))
        };
        if let Some(slots) = slots_at(variable.id, None, of) {
            return Some(slots.collect());
        }
        let mut slots = Vec::new();
        let members =
            of.is(Op::TypeStruct).then(|| of.words_from(2).len().min(MAX_LOCATIONS as usize))?;
        for member in 0..members {
            slots.extend(slots_at(of.word(1), Some(member as u32), self.part(of, member + 2))?);
        }
        Some(slots)
    }

    fn footprint(&self, of: Instruction<'a>, known: &mut FxHashMap<Id, Footprint>) -> Footprint {
        if let Some(footprint) = known.get(&of.word(1)) {
            return footprint.clone();
        }
        let limit = MAX_LOCATIONS as usize;
        let components = |scalar: Instruction<'a>, count: u32| match count.min(4)
            * if scalar.word(2) == 64 { 2 } else { 1 }
        {
            count @ ..=4 => vec![(1 << count) - 1],
            count => vec![0b1111, (1 << (count - 4)) - 1],
        };
        let mut repeated = |count: u32| {
            let element = self.footprint(self.part(of, 2), known);
            element
                .iter()
                .copied()
                .cycle()
                .take(element.len().saturating_mul(count as usize).min(limit))
                .collect()
        };
        let footprint: Footprint = match of.op() {
            Op::TypeVector => components(self.part(of, 2), of.word(3)),
            Op::TypeMatrix => repeated(of.word(3)),
            Op::TypeArray => repeated(self.constant(of.word(3)).unwrap_or(1)),
            Op::TypeStruct => {
                let members = (2..of.words.len())
                    .flat_map(|index| self.footprint(self.part(of, index), known));
                members.map(|_| 0b1111).take(limit).collect()
            }
            _ => components(of, 1),
        };
        known.entry(of.word(1)).or_insert(footprint).clone()
    }

    fn interpolation(&mut self, entry: &Entry<'a>, variable: &Variable<'a>, of: Instruction<'a>) {
        let is_input = variable.is(StorageClass::Input);
        let has = |decoration| self.is_decorated(variable.id, decoration);
        let scalar = if of.is(Op::TypeVector) { self.part(of, 2) } else { of };
        let is_discrete =
            scalar.is(Op::TypeInt) || scalar.is(Op::TypeFloat) && scalar.word(2) == 64;
        let is_interpolated =
            [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample]
                .into_iter()
                .any(has);
        let rule = match (entry.stage, is_input) {
            (Stages::FRAGMENT, true)
                if is_discrete && !has(Decoration::Flat) && !has(Decoration::PerVertexKHR) =>
            {
                "is a fragment input of integers or `f64`, so it must be `Flat`"
            }
            (Stages::FRAGMENT, false) | (Stages::VERTEX, true) if is_interpolated => {
                "is not interpolated, so it cannot say how"
            }
            _ => return,
        };
        self.report(
            codes::DECORATION,
            variable.offset,
            format!("in Vulkan, {} {rule}", self.name(variable.id)),
        );
    }
}
