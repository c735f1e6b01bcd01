//! The Locations and Components that an Input or Output variable takes up, by the rules of
//! Vulkan's "Shader Interfaces" chapter.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::{LocationFootprints, first_overnested_type, is_arrayed_interface};
use spvweld_spec::spirv::{Decoration, ExecutionModel};

use crate::graph::{Graph, Node};

/// Far more Components than a device has. It bounds the work on an absurd type.
const MAX_COMPONENTS: usize = 4 * 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location {
    storage_class: u32,
    /// Patch variables and the second source of a blend each have Locations of their own.
    is_patch: bool,
    index: u32,
    pub(super) location: u32,
    component: u32,
}

/// The footprints of each input that has been asked about. An input whose types are too deep to
/// recurse into has none, and the validator reports it.
#[derive(Default)]
pub(super) struct InterfaceLocations(FxHashMap<u32, Option<LocationFootprints>>);

impl InterfaceLocations {
    pub(super) fn of(&mut self, graph: &Graph, variable: Node, model: u32) -> Vec<Location> {
        let object = &*graph.unit(variable).object;
        let new_footprints =
            || first_overnested_type(object).is_none().then(LocationFootprints::default);
        let footprints = self.0.entry(graph[variable].input).or_insert_with(new_footprints);
        let (Some(footprints), Some(mut held), Some(class)) =
            (footprints, graph.pointee(variable), graph.storage_class(variable))
        else {
            return Vec::new();
        };
        let decoration = |kind| graph.decoration(variable, kind);
        let has = |kind| decoration(kind).is_some();
        if held.is_array() && is_arrayed_interface(ExecutionModel::of(model), class, has) {
            held = held.element();
        }
        // Either the variable has a Location or each member of its block does, and never both
        // (VUID-StandaloneSpirv-Location-04918 and -04919).
        let component = decoration(Decoration::Component).unwrap_or(0);
        let whole =
            decoration(Decoration::Location).map(|it| footprints.place(held, it, component));
        let members = footprints.place_members(object, held.without_arrays());
        let placements = members.as_deref().filter(|it| !it.is_empty()).unwrap_or(whole.as_slice());
        let (storage_class, is_patch) = (class as u32, has(Decoration::Patch));
        let index = decoration(Decoration::Index).unwrap_or(0);
        let taken = placements.iter().flat_map(|it| it.components()).take(MAX_COMPONENTS);
        taken
            .map(|(location, component)| Location {
                storage_class,
                is_patch,
                index,
                location,
                component,
            })
            .collect()
    }
}
