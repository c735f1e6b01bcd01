//! The Locations and Components that inputs and outputs take, by Vulkan's "Shader Interfaces".

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvweld_spec::spirv::{Decoration, ExecutionModel, Op, StorageClass};

use super::DeclaredType;
use crate::{Id, Object};

/// Whether the outer array of an input or output has one element for each vertex or primitive, and
/// so takes no Locations. `has` tells the decorations of the variable.
pub fn is_arrayed_interface(
    model: ExecutionModel,
    class: StorageClass,
    has: impl Fn(Decoration) -> bool,
) -> bool {
    let is_input = class == StorageClass::Input;
    let is_arrayed = match model {
        ExecutionModel::TessellationControl => true,
        ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry => is_input,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => !is_input,
        _ => is_input && has(Decoration::PerVertexKHR),
    };
    is_arrayed && !has(Decoration::Patch)
}

/// How many Locations a type takes, and which Components of its even and of its odd ones. The two
/// masks differ only for vectors of three or four 64-bit numbers.
#[derive(Clone, Copy)]
struct Footprint {
    count: u64,
    masks: [u8; 2],
}

/// The footprint of a variable or member, with the Location and Component at which it starts.
#[derive(Clone, Copy)]
pub struct Placement {
    location: u32,
    component: u32,
    footprint: Footprint,
}

impl Placement {
    /// Each Location and Component that is taken, in rising order. A huge array has billions.
    pub fn components(self) -> impl Iterator<Item = (u32, u32)> {
        let Footprint { count, masks } = self.footprint;
        (self.location..=u32::MAX).zip(0..count).flat_map(move |(location, index)| {
            let mask = masks[(index % 2) as usize] << self.component.min(3);
            (0..4u32).filter(move |it| mask & (1 << it) != 0).map(move |it| (location, it))
        })
    }
}

/// The footprints of types, each struct worked out once. These recurse, so they are only for a
/// module in which [`first_overnested_type`](super::first_overnested_type) finds nothing.
#[derive(Default)]
pub struct LocationFootprints {
    counts: FxHashMap<Id, u64>,
    members: FxHashMap<Id, Option<Rc<[Placement]>>>,
}

impl LocationFootprints {
    pub fn place(&mut self, of: DeclaredType<'_>, location: u32, component: u32) -> Placement {
        Placement { location, component, footprint: self.footprint(of) }
    }

    /// Places each member of a block by its own decorations, unless one of them has no Location.
    pub fn place_members(
        &mut self,
        object: &Object,
        of: DeclaredType<'_>,
    ) -> Option<Rc<[Placement]>> {
        if let Some(known) = self.members.get(&of.id) {
            return known.clone();
        }
        let values: FxHashMap<_, _> =
            object.decorations(of.id).map(|it| ((it.member, it.kind()), it.value())).collect();
        let place = |member: usize| {
            let value = |kind: Decoration| values.get(&(Some(member as u32), kind as u32)).copied();
            let component = value(Decoration::Component).unwrap_or(0);
            Some(self.place(of.member(member), value(Decoration::Location)?, component))
        };
        let placements = (0..of.member_types().len()).map(place).collect();
        self.members.entry(of.id).or_insert(placements).clone()
    }

    fn footprint(&mut self, of: DeclaredType<'_>) -> Footprint {
        match of.op() {
            Op::TypeMatrix | Op::TypeArray => {
                let times = of.column_count().or(of.default_array_length()).unwrap_or(1);
                let element = self.footprint(of.element());
                Footprint { count: element.count.saturating_mul(times.into()), ..element }
            }
            Op::TypeStruct => Footprint { count: self.struct_count(of), masks: [0b1111; 2] },
            _ => {
                let scalar = if of.is(Op::TypeVector) { of.element() } else { of };
                let each = if scalar.width() == Some(64) { 2 } else { 1 };
                match of.vector_length().unwrap_or(1).min(4) * each {
                    count @ ..=4 => Footprint { count: 1, masks: [(1 << count) - 1; 2] },
                    count => Footprint { count: 2, masks: [0b1111, (1 << (count - 4)) - 1] },
                }
            }
        }
    }

    fn struct_count(&mut self, of: DeclaredType<'_>) -> u64 {
        if let Some(&count) = self.counts.get(&of.id) {
            return count;
        }
        let counts = (0..of.member_types().len()).map(|it| self.footprint(of.member(it)).count);
        let count = counts.fold(0, u64::saturating_add);
        self.counts.insert(of.id, count);
        count
    }
}

/// One Component of the even, or of the odd Locations of a space.
type Lane<Space> = (Space, u8, bool);

/// The Locations that are taken so far. Only owners in the same `Space` can collide. Each run
/// within a lane is stored under its first Location, with its last one and its owner.
pub struct TakenLocations<Space, Owner>(BTreeMap<(Lane<Space>, u64), (u64, Owner)>);

impl<Space, Owner> Default for TakenLocations<Space, Owner> {
    fn default() -> Self {
        TakenLocations(BTreeMap::new())
    }
}

impl<Space: Copy + Ord, Owner: Copy> TakenLocations<Space, Owner> {
    /// The error is a Location that is taken already, and its owner.
    pub fn take(
        &mut self,
        space: Space,
        placement: &Placement,
        variable: Owner,
    ) -> Result<(), (u64, Owner)> {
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
