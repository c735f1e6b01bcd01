//! Finds the promises that an integer op does not wrap, in a module that may not make them. IREE
//! writes such modules. The code means the same without them.

use spvweld_binary::{Instruction, Object};
use spvweld_spec::spirv::Decoration;
use spvweld_spec::{Extension, Version};

use super::Repairs;

/// Each `NoSignedWrap` and `NoUnsignedWrap` that has neither SPIR-V 1.4 nor its extension.
pub(crate) fn undeclared_promises(object: &Object) -> Vec<Instruction<'_>> {
    if object.version() >= Version::V1_4
        || object.extensions().any(|it| it == Extension::NO_INTEGER_WRAP.name())
    {
        return Vec::new();
    }
    let promises = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap];
    let decorations = object.all_decorations().filter(|it| it.is_direct());
    decorations
        .filter(|it| promises.iter().any(|&promise| it.is(promise)))
        .map(|it| it.instruction)
        .collect()
}

impl Repairs<'_> {
    pub(super) fn drop_undeclared_promises(&mut self) {
        let offsets: Vec<_> = undeclared_promises(self.object).iter().map(|it| it.offset).collect();
        self.removed.extend(&offsets);
        let fault = "this decoration needs SPIR-V 1.4 or `SPV_KHR_no_integer_wrap_decoration`";
        self.warn(&offsets, fault, "drops it");
    }
}
