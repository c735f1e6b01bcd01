//! The version, capabilities and extensions of the output.

use rustc_hash::FxHashSet;
use spvweld_spec::spirv::{self, LinkageType};
use spvweld_spec::{Capability, Extension, Version};

use crate::graph::{Node, NodeMap};
use crate::{Diagnostic, Form, Plan, Resolution};

const LINKAGE: u32 = spirv::Capability::Linkage as u32;
const WEAK_LINKAGE: u32 = spirv::Capability::WeakLinkageAMD as u32;
const WEAK_EXTENSION: &str = "SPV_AMD_weak_linkage";
const LINK_ONCE_EXTENSION: &str = "SPV_KHR_linkonce_odr";

/// Each list is in the order in which the inputs first declare its members. Extensions are
/// strings, since a module may declare one that the grammar lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinkedTriple {
    pub version: Version,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
}

impl Resolution {
    pub(super) fn triple(&self, is_kept: &NodeMap<bool>) -> LinkedTriple {
        let graph = &self.graph;
        let has_linkage = |&node: &Node| is_kept[node] && self.keeps_linkage(node);
        let linkages = graph.nodes().filter(has_linkage).filter_map(|node| graph.linkage(node));
        let kinds: FxHashSet<LinkageType> = linkages.map(|it| it.kind).collect();
        // Only a library may be without an entry point.
        let needs_linkage = !kinds.is_empty() || self.entry_points.is_empty();
        let objects = || graph.units.iter().map(|unit| &unit.object);
        // A device need not support weak linkage once the link has chosen between the definitions.
        let drops_weak = !kinds.contains(&LinkageType::WeakAMD)
            && objects().flat_map(|it| it.capabilities()).any(|it| it == WEAK_LINKAGE);

        let mut seen = FxHashSet::default();
        let capabilities = objects().flat_map(|it| it.capabilities()).chain([LINKAGE]);
        let is_needed = |capability: u32| match capability {
            LINKAGE => needs_linkage,
            WEAK_LINKAGE => !drops_weak,
            _ => true,
        };
        let capabilities = capabilities.filter(|&it| is_needed(it) && seen.insert(it));

        let mut seen = FxHashSet::default();
        let is_needed = |name: &str| match name {
            LINK_ONCE_EXTENSION => kinds.contains(&LinkageType::LinkOnceODR),
            WEAK_EXTENSION => !drops_weak,
            _ => true,
        };
        let extensions = objects().flat_map(|it| it.extensions());
        let extensions = extensions.filter(|name| is_needed(name) && seen.insert(name.clone()));
        LinkedTriple {
            version: self.models.version,
            capabilities: capabilities.collect(),
            extensions: extensions.map(String::from).collect(),
        }
    }
}

impl Plan {
    /// Drops each capability and extension that the validator finds the stripped output not to need.
    pub(super) fn drop_unneeded_declarations(&mut self) {
        let lacks_code =
            self.resolution.graph.units.iter().any(|it| it.input.form == Form::Outline);
        if lacks_code || self.diagnostics().iter().any(Diagnostic::is_error) {
            return;
        }
        let sections: Vec<_> = self.section_jobs().map(|job| job.run()).collect();
        let Ok(output) = self.emit(&Vec::from_iter(&sections)).into_object() else { return };
        let needed = spvweld_validate::without_unneeded(&output);
        let LinkedTriple { capabilities, extensions, .. } = &mut self.triple;
        let is_needed = |it: Capability| needed.capabilities.contains(it);
        capabilities
            .retain(|&it| it == LINKAGE || Capability::from_value(it).is_none_or(is_needed));
        // A dropped capability may have implied one that is needed.
        let implied = needed.capabilities.iter().map(Capability::value);
        let implied: Vec<u32> = implied.filter(|it| !capabilities.contains(it)).collect();
        capabilities.extend(implied);
        extensions
            .retain(|name| Extension::named(name).is_none_or(|it| needed.extensions.contains(it)));
    }
}
