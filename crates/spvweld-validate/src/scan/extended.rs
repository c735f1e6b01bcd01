//! Extended instruction sets, and their instructions.

use spvweld_binary::is_non_semantic;
use spvweld_binary::view::{AnyExtInst, ExtInstImport, View};
use spvweld_spec::Version;
use spvweld_spec::grammar::{Availability, ExtendedSet, NOT_IN_GRAMMAR};
use spvweld_spec::spirv::Op;

use super::{Scan, ScannedWords};
use crate::need::one_of;
use crate::rule::{Rule, require};
use crate::{Need, OneOf, Reason, Strength};

impl Scan<'_> {
    pub(crate) fn import(&mut self) {
        let name = self.at.view::<ExtInstImport>().name();
        if is_non_semantic(&name) {
            let one_of = one_of!(; "SPV_KHR_non_semantic_info").or_since(Version::V1_6);
            self.need(Need::new(one_of, "a non-semantic instruction set"));
        } else {
            require!(
                self,
                ExtendedSet::named(&name).is_some(),
                Rule::INSTRUCTION,
                self.at,
                "the set `{}` is {NOT_IN_GRAMMAR}",
                name.escape_debug()
            );
        }
    }

    /// Whether the instruction is one of GLSL.std.450 or OpenCL.std.
    pub(super) fn is_standard_library_call(&self) -> bool {
        AnyExtInst::of(self.at)
            .and_then(|call| self.types.definitions.extended_set(self.types.words, call.set()))
            .is_some_and(|set| matches!(set.name, "GLSL.std.450" | "OpenCL.std"))
    }

    fn forward_references(&mut self) {
        let module = self.names.module.filter(|_| self.scanned == ScannedWords::Binary);
        let Some((object, _)) = module else { return };
        if crate::form::set_name(object, self.at).is_some_and(|it| !is_non_semantic(&it)) {
            // It is told that it is not for such a set.
            return;
        }
        let is_late = |id| object.definitions().offset(id) >= Some(self.at.offset);
        require!(
            self,
            object.used_ids(self.at).any(is_late),
            Rule::document("SPV_KHR_relaxed_extended_instruction"),
            self.at,
            "`OpExtInstWithForwardRefsKHR` must use an id that is defined later; otherwise write `OpExtInst`"
        );
    }

    pub(crate) fn extended(&mut self) {
        let call: AnyExtInst = self.at.view();
        if call.is(Op::ExtInstWithForwardRefsKHR) {
            self.forward_references();
        }
        let Some(set) = self.types.definitions.extended_set(self.types.words, call.set()) else {
            return;
        };
        require!(
            self,
            !call.is(Op::ExtInstWithForwardRefsKHR) || is_non_semantic(set.name),
            Rule::document("SPV_KHR_relaxed_extended_instruction"),
            self.at,
            "`OpExtInstWithForwardRefsKHR` is only for non-semantic sets, and `{}` is not one",
            set.name
        );
        let Some(row) = set.instruction(call.instruction()) else { return };
        if matches!(set.name, "DebugInfo" | "OpenCL.DebugInfo.100") {
            // These sets take enumerants as literals, such as the storage class of a pointer.
            self.tokens();
        }
        let signature = crate::rows::extended_signature(set, row);
        if !signature.is_none_or(|it| self.follow_row(it)) {
            return;
        }
        if !row.availability.is_always() {
            let strength = if row.name.starts_with("Interpolate") && set.name == "GLSL.std.450" {
                Strength::Required
            } else {
                Strength::Unenforced
            };
            let Availability { capabilities, extensions, .. } = row.availability;
            let one_of = OneOf { capabilities, extensions, ..OneOf::NOTHING };
            self.need(Need::new(one_of, Reason::Extended(row.name)).with_strength(strength));
        }
        if set.name == "OpenCL.std" && row.name.contains("_half") {
            let need = Need::new(one_of!(Float16Buffer, Float16), Reason::Extended(row.name));
            self.need(need.optional());
        }
    }
}
