//! What SPIR-V code requires, and the rules of the specification and of targets, on words.
//!
//! A [`Scanner`] reads instructions and notes what each one needs or breaks. It knows neither the
//! declared triple nor the target: each finding carries the condition under which it holds, so the
//! findings of a function stay valid until the function changes. An [`Analysis`] gathers the
//! findings of a module, deduces its least triple, and judges a declared one. The whole-module
//! rules read an [`Object`], and of a body only which globals and callees it mentions, so they
//! serve a text module's outline as well as a binary.

mod analysis;
mod condition;
mod deduce;
mod form;
mod judge;
mod module;
mod need;
mod problem;
mod scan;
mod stages;
mod unneeded;

use spvweld_binary::view::{self, AnyExtension, View};
use spvweld_binary::{Object, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_spec::{Capability, Extension, Target, Triple};

pub use self::analysis::{Analysis, first_use};
pub use self::deduce::Requirement;
pub use self::judge::{Declared, check_support};
pub use self::module::{CallGraph, check_module, check_newer_declarations, interface_growth};
pub use self::need::{Need, OneOf, Reason, Strength};
pub use self::problem::{ModuleOrigin, Problem, Remedy, TripleMember};
pub use self::scan::{Findings, Scanner};
pub use self::stages::Stages;
pub use self::unneeded::uses_beyond_grammar;
pub use spvweld_binary::facts::graph::Reach;

/// How many problems are moved to a first use, since each costs a pass over the module. Problems
/// of requirements come first, and no module has this many of them.
const MAX_MOVED_TO_USE: usize = 256;

/// Everything that is wrong with a binary, in the order of its words.
pub fn check_binary(object: &Object, target: &Target) -> Vec<Diagnostic<u32>> {
    let mut diagnostics = form::check(object);
    if diagnostics.is_empty() {
        let graph = CallGraph::new(object);
        let triple = declared_triple(object);
        let declared = Declared { triple, place_of: &|member| declaration_offset(object, member) };
        let analysis = Analysis::new(&graph, ModuleOrigin::Binary);
        let mut problems = analysis.check(Some(&declared), target);
        for problem in problems.iter_mut().take(MAX_MOVED_TO_USE) {
            problem.diagnostic.place =
                first_use(object, problem.diagnostic.place, ModuleOrigin::Binary);
        }
        problems.extend(check_module(&graph, &triple, target, ModuleOrigin::Binary));
        diagnostics.extend(problems.into_iter().map(|problem| problem.diagnostic));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.place);
    diagnostics
}

/// The least triple that a module needs, chosen from what the target has. What the module declares
/// is ignored.
pub fn deduce(object: &Object, target: &Target) -> Triple {
    Analysis::new(&CallGraph::new(object), ModuleOrigin::Binary).deduce(target)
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
