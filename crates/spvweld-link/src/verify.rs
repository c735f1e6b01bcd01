//! Checks the linked module: against the target, and for what only joining can break, such as a
//! library's instruction that the stage of its caller does not have.

use spvweld_binary::Object;
use spvweld_diagnostics::codes;
use spvweld_spec::spirv::Capability;
use spvweld_spec::{Extension, Target};

use crate::plan::Origins;
use crate::{Diagnostic, Place, Plan};

impl Plan<'_> {
    /// Whether the output may be wrong although each input is right by itself.
    pub fn joins_code(&self) -> bool {
        let resolution = &self.resolution;
        let mut units = resolution.graph.units.iter();
        resolution.replacements.has_linked()
            || units.any(|it| it.is_rewritten() || it.object.version() != self.triple.version)
    }

    /// What is wrong with `output`, which is this plan's, at the places in the inputs.
    pub fn verify(&self, output: &Object, target: Option<&Target>) -> Vec<Diagnostic> {
        let mut target = target.cloned().unwrap_or_else(Target::universal);
        if self.resolution.keeps_exports {
            // A library is for a later link, which drops these before any device sees them.
            target.supported.capabilities.insert(Capability::Linkage);
            target.supported.extensions.insert(const { Extension::of("SPV_KHR_linkonce_odr") });
        }
        let mut found = spvweld_target::check_binary(output, &target);
        // Any other warning has been given for its input.
        found.retain(|it| it.is_error() || it.code == codes::target::UNREGISTERED);
        if found.is_empty() {
            return Vec::new();
        }
        let origins = Origins::new(self, output);
        let in_inputs = |mut it: spvweld_diagnostics::Diagnostic<u32>| {
            it.message.insert_str(0, "in the linked module, ");
            it.map_places(|offset| origins.place(offset))
        };
        found.into_iter().map(in_inputs).collect()
    }

    /// Emits the output and indexes it, which shows that each id is defined exactly once.
    pub fn emit_object(&self) -> Result<Object, Box<Diagnostic>> {
        Object::from_words(self.emit()).map_err(|mut malformed| {
            malformed.message.insert_str(0, "in the linked module, ");
            Box::new(malformed.map_places(|_| Place { input: 0, word: 0 }))
        })
    }
}
