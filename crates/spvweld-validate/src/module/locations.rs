//! The locations and interpolation of the inputs and outputs of Vulkan shaders.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use spvweld_binary::Id;
use spvweld_binary::facts::{
    DeclaredType, LocationFootprints, Placement, TakenLocations, is_arrayed_interface,
};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass};

use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::Stages;
use crate::rule::{Blame, Rule, require};

/// spirv-val looks for collisions only below this Location.
const ENFORCED_LOCATIONS: u64 = 4096;

/// Variables share locations only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LocationSpace {
    is_output: bool,
    is_patch: bool,
    is_second_source: bool,
    stream: u32,
}

/// What is worked out once for the Locations of all entry points.
#[derive(Default)]
pub(super) struct LocationChecker<'a> {
    footprints: LocationFootprints,
    /// The types that have a struct with located members somewhere inside them.
    with_nested_locations: FxHashSet<Id>,
    /// Entry points of one stage with one interface have the same faults.
    checked: FxHashSet<(Stages, &'a [Id])>,
}

impl<'a> LocationChecker<'a> {
    pub(super) fn new(rules: &Rules<'a>) -> LocationChecker<'a> {
        let (mut checker, located) = (Self::default(), &rules.decorated.with_located_members);
        if located.is_empty() {
            return checker;
        }
        checker.with_nested_locations =
            rules.types_containing(|of| of.constituent_types().any(|part| located.contains(&part)));
        checker
    }
}

impl<'a> Rules<'a> {
    pub(super) fn locations(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        checker: &mut LocationChecker<'a>,
    ) {
        let graphics =
            Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY).or(Stages::FRAGMENT);
        if !checker.checked.insert((entry.stage, entry.point.interface)) {
            return;
        }
        let has_streams = entry.stage == Stages::GEOMETRY && self.has(Capability::GeometryStreams);
        let mut taken = TakenLocations::default();
        for (_, variable) in entry.inputs_and_outputs() {
            let Some(of) = self.per_vertex_type(entry, variable) else { continue };
            self.interpolation(entry, variable);
            if !entry.stage.meets(graphics) || !self.decorated.builtins_of(variable).is_empty() {
                continue;
            }
            let value = |kind| self.decorated.value(variable.id, kind);
            let is_output = variable.is(StorageClass::Output);
            let space = LocationSpace {
                is_output,
                is_patch: value(Decoration::Patch).is_some(),
                is_second_source: value(Decoration::Index) == Some(1),
                stream: value(Decoration::Stream).filter(|_| has_streams && is_output).unwrap_or(0),
            };
            let placements = match self.placements(variable, of, checker) {
                Ok(placements) => placements,
                Err((vuid, fault)) => {
                    let message = format!("in Vulkan, {} {fault}", self.name(variable.id));
                    let rule = Rule::vuid(vuid).code(codes::LOCATION);
                    self.report_broken(rule, variable.offset.into(), message);
                    continue;
                }
            };
            if let Err((location, other)) =
                placements.iter().try_for_each(|it| taken.take(space, it, *variable))
            {
                let (first, second) = (self.name(other.id), self.name(variable.id));
                let message = format!("{first} and {second} both take location {location}");
                let rule = Rule::vuid(match is_output {
                    true => "StandaloneSpirv-OpEntryPoint-08722",
                    false => "StandaloneSpirv-OpEntryPoint-08721",
                });
                let rule = if location < ENFORCED_LOCATIONS { rule } else { rule.unenforced() };
                let blame = Blame::from(variable.offset).note(other.offset, "the other");
                self.report_broken(rule.code(codes::LOCATION), blame, message);
            }
        }
    }

    /// The type of a variable without the array over vertices that some stages put around it.
    fn per_vertex_type(
        &self,
        entry: &CheckedEntryPoint<'a>,
        variable: &DeclaredVariable<'a>,
    ) -> Option<DeclaredType<'a>> {
        let (of, has) = (variable.pointee?, |kind| self.decorated.has(variable.id, kind));
        let model = ExecutionModel::of(entry.point.model);
        let is_arrayed = of.is_array() && is_arrayed_interface(model, variable.class, has);
        Some(if is_arrayed { of.element() } else { of })
    }

    /// Where the variable is, or each member of its block. The error is a VUID and a fault.
    fn placements(
        &self,
        variable: &DeclaredVariable<'a>,
        of: DeclaredType<'a>,
        checker: &mut LocationChecker<'a>,
    ) -> Result<Rc<[Placement]>, (&'static str, &'static str)> {
        let value = |kind| self.decorated.value(variable.id, kind);
        let has_nested = checker.with_nested_locations.contains(&of.id);
        let has_located = has_nested || self.decorated.with_located_members.contains(&of.id);
        let is_block = self.decorated.has(of.id, Decoration::Block);
        match value(Decoration::Location) {
            Some(_) if has_located => Err((
                "StandaloneSpirv-Location-04918",
                "has a location, so its members cannot have their own",
            )),
            Some(location) => {
                let component = value(Decoration::Component).unwrap_or(0);
                Ok(Rc::new([checker.footprints.place(of, location, component)]))
            }
            None if is_block && has_nested => Err((
                "StandaloneSpirv-Location-04918",
                "has locations on its members, so their members cannot have their own",
            )),
            None if is_block => checker.footprints.place_members(self.object, of).ok_or((
                "StandaloneSpirv-Location-04919",
                "needs a location, or one on each of its members",
            )),
            None if of.is(Op::TypeStruct) => {
                Err(("StandaloneSpirv-Location-04917", "needs a location"))
            }
            None => Err(("StandaloneSpirv-Location-04916", "needs a location")),
        }
    }

    fn interpolation(&mut self, entry: &CheckedEntryPoint<'a>, variable: &DeclaredVariable<'a>) {
        let is_input = variable.is(StorageClass::Input);
        let has = |decoration| self.decorated.has(variable.id, decoration);
        let numbers = variable.pointee.filter(|it| !it.is(Op::TypeMatrix)).map(|it| it.scalar());
        let is_discrete = numbers.is_some_and(|it| it.is(Op::TypeInt) || it.width() == Some(64));
        let is_interpolated = || {
            [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample]
                .into_iter()
                .any(has)
        };
        // spirv-val overlooks vectors of `f64`.
        let flat = Rule::vuid("StandaloneSpirv-Flat-04744");
        let is_overlooked = variable.pointee.is_some_and(|it| it.element().is(Op::TypeFloat));
        let flat = if is_overlooked { flat.unenforced() } else { flat };
        let not_interpolated = "is not interpolated, so it cannot say how";
        let (rule, fault) = match (entry.stage, is_input) {
            (Stages::FRAGMENT, true) if is_discrete && !has(Decoration::Flat) => {
                (flat, "is a fragment input of integers or `f64`, so it must be `Flat`")
            }
            (Stages::FRAGMENT, false) if is_interpolated() => {
                (Rule::vuid("StandaloneSpirv-Flat-06201"), not_interpolated)
            }
            (Stages::VERTEX, true) if is_interpolated() => {
                (Rule::vuid("StandaloneSpirv-Flat-06202"), not_interpolated)
            }
            (stage, false) if stage != Stages::FRAGMENT && has(Decoration::Index) => (
                Rule::document("Vulkan, Fragment Output Interface"),
                "is not a fragment output, so it cannot have an `Index`",
            ),
            _ => return,
        };
        let name = self.names.name(variable.id);
        require!(
            self,
            false,
            rule.code(codes::DECORATION),
            variable.offset,
            "in Vulkan, {name} {fault}"
        );
    }
}
