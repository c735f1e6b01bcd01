//! What SPIR-V code requires, and the rules of the specification and of targets, on words.
//!
//! A scan reads instructions and notes what each one needs or breaks. It knows neither the
//! declared triple nor the target: each finding carries the condition under which it holds, so the
//! findings of a function stay valid until the function changes. An [`Analysis`] gathers the
//! findings of a module, deduces its least triple, and judges a declared one. The whole-module
//! rules read an [`Object`], and of a body only which globals and callees it mentions, so they
//! serve a text module's outline as well as a binary. A [`Validator`] does all this for a binary.
//!
//! # Adding a rule
//!
//! | The rule is about | Write | In |
//! | --- | --- | --- |
//! | the types of an instruction's operands | a row; `typing/mod.rs` has the notation | `rows/FAMILY.rs` |
//! | an operand, irregularly | `self.expect(is_kept, rule, id, "a pointer to a block")`, or `self.expect_that(id, rule, &F32.vector(3))` | a method of `Scan` that the row names after `=>` |
//! | anything else in one instruction | `require!(self, is_kept, rule, (self.at, id), "… {}", self.names.type_of(id))` | the same |
//! | the stages that may reach an instruction | `self.only_in(stages)`, or `require!` with `rule.in_stages(barred)` | the same |
//! | a capability, extension or version that code needs | `self.need(..)`, so that it can be deduced and fixed | the same |
//! | entry points, interfaces or decorations together | `require!(self, is_kept, rule, instruction, "…")` | `module/` |
//!
//! A `Rule` (in `rule.rs`) names its source and says when it holds:
//! `Rule::vuid("StandaloneSpirv-None-04633").code(codes::ENTRY_POINT)`,
//! `Rule::section("2.16.2").when(When::SHADER)`, or
//! `Rule::INSTRUCTION.only_if(|it| !it.has(Capability::Addresses))`. What spirv-val accepts must be
//! `unenforced()`. A message says what was expected and what was found, through `self.names`.
//!
//! A row or `expect` reports a typing error. The instruction then gets no further fault, and neither
//! do the instructions that use its result.
//!
//! The scan also reads text, one fragment at a time. There a global variable or specialization
//! constant is an `OpUndef` (`self.is_symbol`), a callee has no definition, and the triple is not
//! known, which is why a rule carries its condition and does not test it. The scan of a function
//! cannot change what the declarations have recorded.
//!
//! The rules of an instruction that computes, loads or stores numbers run once for each combination of
//! types. One that asks what an operand is, and not only its type, calls `self.depends_on_more()`.
//! Otherwise a like instruction that has passed, even in another file, would hide its findings.
//!
//! Each rule has a case in `tests/validate/FAMILY.cases`.

mod analysis;
mod condition;
mod deduce;
mod device;
mod extended_call;
mod form;
mod judge;
mod module;
mod names;
mod need;
mod problem;
mod proviso;
mod rows;
mod rule;
mod scan;
mod stages;
mod typing;
mod unneeded;
mod validator;

use spvweld_binary::view::{self, AnyExtension, View};
use spvweld_binary::{Object, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_spec::{Capability, Extension, Target, Triple};

pub use self::analysis::{Analysis, first_use};
pub use self::deduce::Requirement;
pub use self::device::{DeviceNeed, device_needs};
pub use self::form::{is_debug_info, is_debug_member};
pub use self::judge::{Declared, check_support};
pub use self::module::{
    CallGraph, check_module, check_newer_declarations, interface_growth, lacks_entry_point,
};
pub use self::names::IdNames;
pub use self::need::{Need, OneOf, Reason, Strength};
pub use self::problem::{ModuleOrigin, Problem, Remedy, TripleMember};
pub use self::proviso::Proviso;
pub use self::scan::{Findings, may_be_declared_twice, scan_fragment};
pub use self::stages::Stages;
pub use self::typing::operand_rules;
pub use self::unneeded::uses_beyond_grammar;
pub use self::validator::{Declarations, Validator, at_instructions};

/// Everything that is wrong with a binary, at its instructions and in their order.
pub fn check_binary(object: &Object, target: &Target) -> Vec<Diagnostic<u32>> {
    at_instructions(object, Validator::new(object, target).check())
}

/// What a binary declares, less all that would be reported as unneeded.
pub fn without_unneeded(object: &Object) -> Triple {
    let (graph, target) = (CallGraph::new(object), Target::universal());
    let analysis = Analysis::new(&graph, ModuleOrigin::Binary);
    let mut triple = declared_triple(object);
    while let Some(&(_, rest)) = analysis.unneeded(&triple, &target).first() {
        triple = rest;
    }
    triple
}

/// What a binary declares, without the extensions that the grammar does not have.
pub fn declared_triple(object: &Object) -> Triple {
    let capabilities = object.section(Section::Capabilities);
    let capabilities = capabilities.filter_map(|it| Capability::from_value(*it.words.last()?));
    let extensions = object.section(Section::Extensions);
    let extensions = extensions.filter_map(AnyExtension::of).map(AnyExtension::name);
    Triple {
        version: object.version(),
        capabilities: capabilities.collect(),
        extensions: extensions.filter_map(|name| Extension::named(&name)).collect(),
    }
}

fn declaration_offset(object: &Object, member: TripleMember) -> u32 {
    const VERSION_WORD: u32 = 1;
    let declaration = match member {
        TripleMember::Version(_) => None,
        TripleMember::Capability(capability) => {
            let mut all = object.section(Section::Capabilities).filter_map(view::Capability::of);
            all.find(|it| it.capability() as u32 == capability.value()).map(|it| it.offset)
        }
        TripleMember::Extension(extension) => {
            let mut all = object.section(Section::Extensions).filter_map(view::Extension::of);
            all.find(|it| it.name() == extension.name()).map(|it| it.offset)
        }
    };
    declaration.unwrap_or(VERSION_WORD)
}
