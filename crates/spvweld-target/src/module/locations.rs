//! The locations and interpolation of the inputs and outputs of Vulkan shaders.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Decoration, Op, StorageClass};

use super::{Entry, Rules, Variable, innermost, is_array};
use crate::Stages;

/// How many locations a type takes, and the components that it takes of the first, the third and
/// so on, and of the others. The two differ only for long vectors of 64-bit numbers.
#[derive(Clone, Copy)]
struct Footprint {
    count: u64,
    masks: [u8; 2],
}

#[derive(Clone, Copy)]
struct Placement {
    location: u32,
    component: u32,
    footprint: Footprint,
}

/// What has been worked out for each struct, which all entry points share.
#[derive(Default)]
pub(super) struct Structs {
    counts: FxHashMap<Id, u64>,
    /// None if some member has no location.
    placements: FxHashMap<Id, Option<Rc<[Placement]>>>,
}

/// Variables share locations only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Space {
    is_output: bool,
    is_patch: bool,
    index: u32,
    stream: u32,
}

/// One component of the even, or of the odd locations of a space.
type Lane = (Space, u8, bool);

/// For the first location of each run within a lane, the last one and the variable that has it.
#[derive(Default)]
struct Taken<'a>(BTreeMap<(Lane, u64), (u64, Variable<'a>)>);

impl<'a> Taken<'a> {
    /// The error is a location that is taken already, and by what.
    fn take(
        &mut self,
        space: Space,
        placement: &Placement,
        variable: Variable<'a>,
    ) -> Result<(), (u64, Variable<'a>)> {
        let Footprint { count, masks } = placement.footprint;
        for (skipped, mask) in (0..count).zip(masks) {
            let first = u64::from(placement.location) + skipped;
            let last = first.saturating_add((count - 1 - skipped) / 2 * 2);
            let mask = mask << placement.component.min(3);
            for component in (0..4).filter(|component| mask & 1 << component != 0) {
                let lane = (space, component, first % 2 == 0);
                match self.0.range((lane, 0)..=(lane, last)).next_back() {
                    Some((&(_, start), &(end, other))) if end >= first => {
                        return Err((start.max(first), other));
                    }
                    _ => self.0.insert((lane, first), (last, variable)),
                };
            }
        }
        Ok(())
    }
}

impl<'a> Rules<'a> {
    pub(super) fn locations(&mut self, entry: &Entry<'a>, structs: &mut Structs) {
        let graphics =
            Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY).or(Stages::FRAGMENT);
        if !entry.stage.meets(graphics) {
            return;
        }
        let mut taken = Taken::default();
        for variable in entry.variables.iter().filter(|it| it.is_input_or_output()) {
            let Some(of) = self.per_vertex_type(entry, variable) else { continue };
            self.interpolation(entry, variable, of);
            if !self.marks.builtins_of(self.object, variable).is_empty() {
                continue;
            }
            let space = Space {
                is_output: variable.is(StorageClass::Output),
                is_patch: self.is_decorated(variable.id, Decoration::Patch),
                index: self.decoration_value(variable.id, Decoration::Index).unwrap_or(0),
                stream: self.decoration_value(variable.id, Decoration::Stream).unwrap_or(0),
            };
            let placements = match self.placements(variable, of, structs) {
                Ok(placements) => placements,
                Err(fault) => {
                    let message = format!("in Vulkan, {} {fault}", self.name(variable.id));
                    self.report(codes::LOCATION, variable.offset, message);
                    continue;
                }
            };
            if let Err((location, other)) =
                placements.iter().try_for_each(|it| taken.take(space, it, *variable))
            {
                let (first, second) = (self.name(other.id), self.name(variable.id));
                let message = format!("{first} and {second} both take location {location}");
                self.push(
                    Diagnostic::new(codes::LOCATION, variable.offset, message)
                        .with_related(other.offset, "the other"),
                );
            }
        }
    }

    /// The type of a variable without the array over vertices that some stages put around it.
    fn per_vertex_type(
        &self,
        entry: &Entry<'a>,
        variable: &Variable<'a>,
    ) -> Option<Instruction<'a>> {
        let arrayed = match variable.class? {
            StorageClass::Input if self.is_decorated(variable.id, Decoration::PerVertexKHR) => {
                Stages::ALL
            }
            StorageClass::Input => Stages::TESSELLATION.or(Stages::GEOMETRY),
            _ => Stages::CONTROL,
        };
        let of = variable.pointee?;
        let is_arrayed = arrayed.meets(entry.stage)
            && is_array(of)
            && !self.is_decorated(variable.id, Decoration::Patch);
        Some(if is_arrayed { self.part(of, 2) } else { of })
    }

    /// Where the variable is, or each member of its block.
    fn placements(
        &self,
        variable: &Variable<'a>,
        of: Instruction<'a>,
        structs: &mut Structs,
    ) -> Result<Rc<[Placement]>, &'static str> {
        let value = |kind| self.decoration_value(variable.id, kind);
        let element = innermost(self.object, of).word(1);
        match (value(Decoration::Location), self.marks.with_located_members.contains(&element)) {
            (Some(_), true) => Err("has a location, so its members cannot have their own"),
            (Some(location), false) => {
                let component = value(Decoration::Component).unwrap_or(0);
                Ok(Rc::new([Placement {
                    location,
                    component,
                    footprint: self.footprint(of, structs),
                }]))
            }
            (None, true) if self.marks.blocks.contains(&of.word(1)) => {
                if !structs.placements.contains_key(&element) {
                    let placements = self.member_placements(of, structs);
                    structs.placements.insert(element, placements);
                }
                structs.placements[&element]
                    .clone()
                    .ok_or("needs a location on each of its members")
            }
            (None, _) => Err("needs a location"),
        }
    }

    fn member_placements(
        &self,
        of: Instruction<'a>,
        structs: &mut Structs,
    ) -> Option<Rc<[Placement]>> {
        let decorations = self.object.decorations(of.word(1));
        let values: FxHashMap<_, _> =
            decorations.map(|it| ((it.member, it.kind()), it.value())).collect();
        let placement = |member: usize| {
            let value = |kind: Decoration| values.get(&(Some(member as u32), kind as u32)).copied();
            Some(Placement {
                location: value(Decoration::Location)?,
                component: value(Decoration::Component).unwrap_or(0),
                footprint: self.footprint(self.part(of, member + 2), structs),
            })
        };
        (0..of.words_from(2).len()).map(placement).collect()
    }

    fn footprint(&self, of: Instruction<'a>, structs: &mut Structs) -> Footprint {
        let components = |scalar: Instruction<'a>, length: u32| match length.min(4)
            * if scalar.word(2) == 64 { 2 } else { 1 }
        {
            count @ ..=4 => Footprint { count: 1, masks: [(1 << count) - 1; 2] },
            count => Footprint { count: 2, masks: [0b1111, (1 << (count - 4)) - 1] },
        };
        let mut repeated = |times: u32| {
            let element = self.footprint(self.part(of, 2), structs);
            Footprint { count: element.count.saturating_mul(times.into()), ..element }
        };
        match of.op() {
            Op::TypeVector => components(self.part(of, 2), of.word(3)),
            Op::TypeMatrix => repeated(of.word(3)),
            Op::TypeArray => repeated(self.constant(of.word(3)).unwrap_or(1)),
            Op::TypeStruct => {
                Footprint { count: self.struct_count(of, structs), masks: [0b1111; 2] }
            }
            _ => components(of, 1),
        }
    }

    fn struct_count(&self, of: Instruction<'a>, structs: &mut Structs) -> u64 {
        if let Some(&count) = structs.counts.get(&of.word(1)) {
            return count;
        }
        let counts =
            (2..of.words.len()).map(|index| self.footprint(self.part(of, index), structs).count);
        let count = counts.fold(0, u64::saturating_add);
        structs.counts.insert(of.word(1), count);
        count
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
            (stage, false) if stage != Stages::FRAGMENT && has(Decoration::Index) => {
                "is not a fragment output, so it cannot have an `Index`"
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
