//! The binary of a text module that is written as it is, without a link.

use spvweld_binary::{HEADER_WORDS, Writer};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_passes::ENTRY_POINT_ABI;
use spvweld_spec::spirv::{Capability, Op};
use spvweld_spec::{Target, Triple};
use spvweld_validate::{Validator, at_instructions, declared_triple, lacks_entry_point};

use super::{LinkModule, LinkedWords, text_output};
use crate::requirements::place_at;
use crate::target::{TargetKey, closure};
use crate::{Database, File, Position, text};

/// The words to write for the only `module` of `file`, and their errors as a binary for `target`.
///
/// Text may be a part of a program, and a binary may not. So a module without an entry point
/// becomes a library, as it does in a link.
pub fn whole_binary(
    db: &Database,
    file: File,
    module: &LinkModule,
    target: Option<&Target>,
) -> (LinkedWords, Vec<Diagnostic<Position>>) {
    let object = &*module.object;
    if file.text(db).is_none() {
        return (module.object.clone().into(), Vec::new());
    }
    let source = text::modules(db, file)[0];
    let position = |word| {
        let place = place_at(db, source, text::object(db, source, target), word);
        Position::Text(text::locate(db, file, place))
    };
    let (judge, mut errors) = (closure(db, TargetKey::of(db, target)), Vec::new());
    let (mut front, mut added) = (object.words()[..HEADER_WORDS].to_vec(), Triple::default());
    let has_linkage = declared_triple(object).capabilities.contains(Capability::Linkage);
    // A capability that was only deduced does not show that the author means a library.
    if lacks_entry_point(object) && (!has_linkage || source.deduces_triple(db)) {
        if !has_linkage {
            added.capabilities.insert(Capability::Linkage);
            front.instruction(Op::Capability, &[Capability::Linkage as u32]);
        }
        let help = match has_kernels(db, file) {
            true => Some(
                "run `spvweld opt --spirv-lower-abi-attrs`, which makes its kernels entry points",
            ),
            false => (!judge.supported.capabilities.contains(Capability::Linkage))
                .then_some("add a `spirv.EntryPoint`, or make a library of it with `spvweld link`"),
        };
        errors.extend(help.map(|help| {
            let place = position(object.memory_model().offset);
            let message = "the module has no entry point, so no device can run it";
            Diagnostic::new(codes::ENTRY_POINT, place, message).with_help(help.to_owned())
        }));
    }
    let validator = Validator::new(object, judge).also_declaring(&added);
    if errors.is_empty() && !validator.is_surely_valid(&module.provisos, &[]) {
        let found = at_instructions(object, validator.check()).into_iter();
        errors.extend(found.filter(Diagnostic::is_error).map(|it| it.map_places(position)));
    }
    ([&front, &object.words()[HEADER_WORDS..]].concat().into(), errors)
}

/// Whether a function is still to be made an entry point by a pass.
fn has_kernels(db: &Database, file: File) -> bool {
    match file.given_ir(db) {
        Some(ir) => ir.skeleton.body.walk().any(|op| {
            op.is(&spvweld_ir::ops::spirv::FUNC) && op.attribute(ENTRY_POINT_ABI).is_some()
        }),
        None => text_output::distinctions(db, file).iter().flatten().any(|it| it.is_kernel),
    }
}
