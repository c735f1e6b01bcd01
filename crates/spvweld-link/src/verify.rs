//! Checks the linked module: against the target, and for what only joining can break, such as a
//! library's instruction that the stage of its caller does not have.

use spvweld_binary::Object;
use spvweld_binary::view;
use spvweld_diagnostics::codes;
use spvweld_spec::{Capability, Extension, Target, Triple, spirv};
use spvweld_validate::{check_binary, check_support};

use crate::graph::Unit;
use crate::plan::Origins;
use crate::{Diagnostic, Place, Plan};

const PREFIX: &str = "in the linked module, ";

impl Plan<'_> {
    /// Whether [`Plan::verify`] can find nothing, given that no input has errors of its own.
    ///
    /// That is so if the link only puts the inputs side by side, and the target takes each of
    /// them. Asking that of the inputs is work for all cores, while the output is one piece.
    pub fn is_surely_sound(&self, target: Option<&Target>) -> bool {
        let (resolution, units) = (&self.resolution, &self.resolution.graph.units);
        let is_unchanged = |unit: &Unit<'_>| {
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
        let for_inputs = with_linkage(target.clone());
        let passes =
            |_, unit: &Unit<'_>| !check_binary(&unit.object, &for_inputs).iter().any(is_reported);
        check_support(&triple, target).is_empty()
            && resolution.threads.map(units, passes).iter().all(|&it| it)
    }

    /// What is wrong with `output`, which is this plan's, at the places in the inputs.
    pub fn verify(&self, output: &Object, target: Option<&Target>) -> Vec<Diagnostic> {
        let target = target.cloned().unwrap_or_else(Target::universal);
        let target = if self.resolution.keeps_exports { with_linkage(target) } else { target };
        let origins = Origins::new(self, output);
        let in_inputs = |mut it: spvweld_diagnostics::Diagnostic<u32>| {
            it.message.insert_str(0, PREFIX);
            it.map_places(|offset| origins.place(offset))
        };
        check_binary(output, &target).into_iter().filter(is_reported).map(in_inputs).collect()
    }

    /// Emits the output and indexes it, which shows that each id is defined exactly once.
    pub fn emit_object(&self) -> Result<Object, Box<Diagnostic>> {
        Object::from_words(self.emit()).map_err(|mut malformed| {
            malformed.message.insert_str(0, PREFIX);
            Box::new(malformed.map_places(|_| Place { input: 0, word: 0 }))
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
