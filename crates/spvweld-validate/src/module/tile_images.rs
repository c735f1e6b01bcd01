//! The variables of SPV_EXT_shader_tile_image, in Vulkan.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Decoration, StorageClass};

use super::{CheckedEntryPoint, Rules};
use crate::Stages;
use crate::rule::{Blame, Rule, require};

const STAGE: Rule = Rule::vuid("StandaloneSpirv-None-08720").code(codes::STAGE);
const LOCATION: Rule = Rule::vuid("StandaloneSpirv-TileImageEXT-08723").code(codes::LOCATION);

impl<'a> Rules<'a> {
    pub(super) fn tile_images(&mut self, entry: &CheckedEntryPoint<'a>) {
        let mut by_location = FxHashMap::default();
        let variables = entry.variables.iter().enumerate();
        for (index, variable) in variables.filter(|(_, it)| it.class == StorageClass::TileImageEXT)
        {
            let (name, place) = (self.names.name(variable.id), variable.offset);
            if entry.stage != Stages::FRAGMENT {
                require!(
                    self,
                    index >= entry.used,
                    STAGE,
                    Blame::from(place).note(entry.point.offset, "the entry point"),
                    "a {} entry point uses {name}, but `TileImageEXT` memory is only for `Fragment`",
                    entry.stage
                );
                continue;
            }
            let Some(location) = self.object.decoration_value(variable.id, Decoration::Location)
            else {
                require!(self, false, LOCATION, place, "the tile image {name} needs a `Location`");
                continue;
            };
            if let Some(other) = by_location.insert(location, variable) {
                require!(
                    self,
                    false,
                    LOCATION,
                    Blame::from(place).note(other.offset, "the other"),
                    "the tile images {} and {name} both take location {location}",
                    self.names.name(other.id)
                );
            }
        }
    }
}
