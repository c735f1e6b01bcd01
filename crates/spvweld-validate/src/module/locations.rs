//! The locations and interpolation of the inputs and outputs of Vulkan shaders.

use std::rc::Rc;

use spvweld_binary::facts::{
    DeclaredType, LocationFootprints, Placement, TakenLocations, is_arrayed_interface,
};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Decoration, ExecutionModel, Op, StorageClass};

use super::{CheckedEntryPoint, DeclaredVariable, Rules};
use crate::Stages;

/// Variables share locations only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LocationSpace {
    is_output: bool,
    is_patch: bool,
    index: u32,
    stream: u32,
}

impl<'a> Rules<'a> {
    pub(super) fn locations(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        footprints: &mut LocationFootprints,
    ) {
        let graphics =
            Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY).or(Stages::FRAGMENT);
        if !entry.stage.meets(graphics) {
            return;
        }
        let mut taken = TakenLocations::default();
        for variable in entry.variables.iter().filter(|it| it.is_input_or_output()) {
            let Some(of) = self.per_vertex_type(entry, variable) else { continue };
            self.interpolation(entry, variable, of);
            if !self.decorated.builtins_of(variable).is_empty() {
                continue;
            }
            let space = LocationSpace {
                is_output: variable.is(StorageClass::Output),
                is_patch: self.object.is_decorated(variable.id, Decoration::Patch),
                index: self.object.decoration_value(variable.id, Decoration::Index).unwrap_or(0),
                stream: self.object.decoration_value(variable.id, Decoration::Stream).unwrap_or(0),
            };
            let placements = match self.placements(variable, of, footprints) {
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
        entry: &CheckedEntryPoint<'a>,
        variable: &DeclaredVariable<'a>,
    ) -> Option<DeclaredType<'a>> {
        let (of, has) = (variable.pointee?, |kind| self.object.is_decorated(variable.id, kind));
        let model = ExecutionModel::of(entry.point.model);
        let is_arrayed = of.is_array() && is_arrayed_interface(model, variable.class, has);
        Some(if is_arrayed { of.element() } else { of })
    }

    /// Where the variable is, or each member of its block.
    fn placements(
        &self,
        variable: &DeclaredVariable<'a>,
        of: DeclaredType<'a>,
        footprints: &mut LocationFootprints,
    ) -> Result<Rc<[Placement]>, &'static str> {
        let value = |kind| self.object.decoration_value(variable.id, kind);
        let element = of.without_arrays().id;
        match (value(Decoration::Location), self.decorated.with_located_members.contains(&element))
        {
            (Some(_), true) => Err("has a location, so its members cannot have their own"),
            (Some(location), false) => {
                let component = value(Decoration::Component).unwrap_or(0);
                Ok(Rc::new([footprints.place(of, location, component)]))
            }
            (None, true) if self.decorated.blocks.contains(&of.id) => footprints
                .place_members(self.object, of)
                .ok_or("needs a location on each of its members"),
            (None, _) => Err("needs a location"),
        }
    }

    fn interpolation(
        &mut self,
        entry: &CheckedEntryPoint<'a>,
        variable: &DeclaredVariable<'a>,
        of: DeclaredType<'a>,
    ) {
        let is_input = variable.is(StorageClass::Input);
        let has = |decoration| self.object.is_decorated(variable.id, decoration);
        let scalar = if of.is(Op::TypeVector) { of.element() } else { of };
        let is_discrete = scalar.is(Op::TypeInt) || scalar.width() == Some(64);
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
