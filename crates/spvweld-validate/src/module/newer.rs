//! Capabilities and extensions that the grammar does not have. They are carried along unchecked.

use spvweld_binary::view::{AnyExtension, View};
use spvweld_binary::{Instruction, Object, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::NOT_IN_GRAMMAR;
use spvweld_spec::{Capability, Extension};

/// Each declaration of a capability that the grammar does not have, with its number.
pub(crate) fn unknown_capabilities(
    object: &Object,
) -> impl Iterator<Item = (Instruction<'_>, u32)> {
    let declared =
        object.section(Section::Capabilities).filter_map(|it| Some((it, *it.words.last()?)));
    declared.filter(|&(_, number)| Capability::from_value(number).is_none())
}

/// A warning for each capability and extension that the grammar does not have.
pub fn check_newer_declarations(object: &Object) -> Vec<Diagnostic<u32>> {
    let capabilities = unknown_capabilities(object)
        .map(|(it, number)| (it.offset, format!("the capability {number}")));
    let extensions = object.section(Section::Extensions).filter_map(|it| {
        let name = AnyExtension::of(it)?.name();
        Extension::named(&name).is_none().then(|| (it.offset, format!("the extension `{name}`")))
    });
    let warning = |(offset, subject)| {
        let message = format!("{subject} is {NOT_IN_GRAMMAR}");
        let help = "it is kept as it is, but its rules and the target's support are not checked";
        Diagnostic::new(codes::NEWER_THAN_GRAMMAR, offset, message).with_help(help.to_owned())
    };
    capabilities.chain(extensions).map(warning).collect()
}
