//! Checks the linked module: against the target, and for what only joining can break, such as a
//! library's instruction that the stage of its caller does not have.

use spvweld_binary::Object;
use spvweld_binary::view;
use spvweld_diagnostics::codes;
use spvweld_spec::{Capability, Extension, Target, Triple, spirv};
use spvweld_validate::{check_binary, check_support};

use crate::graph::Unit;
use crate::plan::Origins;
use crate::{Diagnostic, IndexJob, InputPlace, LinkedWords, Plan};

/// How a message starts that is about the output, and may speak of its ids.
pub const IN_LINKED_MODULE: &str = "in the linked module, ";

impl Plan {
    /// Whether the link only puts the inputs side by side, under a triple that the target has.
    ///
    /// [`Plan::verify`] can then find nothing, provided that no input has errors of its own and
    /// that each [suits](IndexJob::suits) the target.
    pub fn only_joins_inputs(&self, target: Option<&Target>) -> bool {
        let (resolution, units) = (&self.resolution, &self.resolution.graph.units);
        let is_unchanged = |unit: &Unit| {
            !unit.is_rewritten()
                && unit.object.version() == self.triple.version
                && unit.object.memory_model().word(view::MemoryModel::ADDRESSING_MODEL)
                    == self.addressing_model()
        };
        if resolution.replacements.has_linked() || !units.iter().all(is_unchanged) {
            return false;
        }
        let Some(target) = target else { return true };
        let triple = Triple {
            version: self.triple.version,
            capabilities: self
                .triple
                .capabilities
                .iter()
                .filter_map(|&it| Capability::from_value(it))
                .collect(),
            extensions: self
                .triple
                .extensions
                .iter()
                .filter_map(|it| Extension::named(it))
                .collect(),
        };
        check_support(&triple, target).is_empty()
    }

    /// What is wrong with `output`, which is this plan's, at the places in the inputs.
    pub fn verify(&self, output: &Object, target: Option<&Target>) -> Vec<Diagnostic> {
        let target = target.cloned().unwrap_or_else(Target::universal);
        let target = if self.resolution.keeps_exports { with_linkage(target) } else { target };
        let origins = Origins::new(self, output);
        let in_inputs = |mut it: spvweld_diagnostics::Diagnostic<u32>| {
            it.message.insert_str(0, IN_LINKED_MODULE);
            it.map_places(|offset| origins.place(offset))
        };
        check_binary(output, &target).into_iter().filter(is_reported).map(in_inputs).collect()
    }
}

impl IndexJob {
    /// Whether `target` would take the input as it was given, apart from its linkage.
    pub fn suits(&self, target: &Target) -> bool {
        !check_binary(&self.object, &with_linkage(target.clone())).iter().any(is_reported)
    }
}

impl LinkedWords {
    /// Joins and indexes the words, which shows that each id is defined exactly once.
    pub fn into_object(self) -> Result<Object, Box<Diagnostic>> {
        Object::from_words(self.to_vec()).map_err(|mut malformed| {
            malformed.message.insert_str(0, IN_LINKED_MODULE);
            Box::new(malformed.map_places(|_| InputPlace { input: 0, word: 0 }))
        })
    }
}

/// Whether to report a finding on the output. Other warnings were already given for the inputs.
fn is_reported(found: &spvweld_diagnostics::Diagnostic<u32>) -> bool {
    found.is_error() || found.code == codes::target::UNREGISTERED
}

/// Adds the linkage capabilities and extensions to a target, for a module that will be linked
/// further. The last link drops them before any device sees them.
pub fn with_linkage(mut target: Target) -> Target {
    target.supported.capabilities.insert(spirv::Capability::WeakLinkageAMD);
    target.supported.extensions.insert(const { Extension::of("SPV_AMD_weak_linkage") });
    target.supported.capabilities.insert(spirv::Capability::Linkage);
    target.supported.extensions.insert(const { Extension::of("SPV_KHR_linkonce_odr") });
    target
}
