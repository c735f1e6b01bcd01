//! `--spirv-update-vce`: gives each module the least `requires` that its target can meet.
//!
//! Where that is SPIR-V 1.4 or later, interfaces grow to list what that version wants listed.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::Object;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_encode::{Assembled, Bodies, ModuleSource, assemble, encode_function};
use spvweld_ir::ops::spirv;
use spvweld_ir::verifier::Place;
use spvweld_ir::{Attribute, Body, Name, OpId, OpRef};
use spvweld_spec::{Extension, Triple, Version};
use spvweld_validate::{Analysis, CallGraph, ModuleOrigin, interface_growth, scan_fragment};

use crate::rewrite::find_ops;
use crate::triples::{REQUIRES, module_target, vce_of};
use crate::{Outcome, Pass, PassSettings};

pub(crate) static PASS: Pass = Pass {
    flag: "spirv-update-vce",
    summary: "Set each module's `requires` to the least version, capabilities and extensions",
    options: &[],
    run,
};

struct Update {
    triple: Triple,
    /// The variables to add to the interfaces of each function's entry points.
    growth: FxHashMap<Name, Vec<Name>>,
}

fn run(body: &mut Body, options: &PassSettings) -> Outcome {
    let modules = find_ops(body, &spirv::MODULE);
    modules.iter().for_each(|&module| drop_unregistered_promises(body, module, options));
    let updates: Vec<_> = modules.par_iter().map(|&it| deduce(body.op(it), options)).collect();
    let mut found = Vec::new();
    for (module, update) in modules.into_iter().zip(updates) {
        match update {
            Ok(update) => apply(body, module, &update),
            Err(errors) => found.extend(errors),
        }
    }
    found
}

/// Before SPIR-V 1.4, the promises that an integer op does not wrap need an extension that Vulkan's
/// registry lacks. The code means the same without them, and `check` would warn of the extension.
fn drop_unregistered_promises(body: &mut Body, module: OpId, options: &PassSettings) {
    let target = module_target(body.op(module), options.target.as_ref());
    if target.version() < Version::V1_4 && target.unregistered.contains(Extension::NO_INTEGER_WRAP)
    {
        for op in body.op(module).walk().map(|op| op.id).collect::<Vec<_>>() {
            drop_wrap_promises(&mut body[op].attributes);
        }
    }
}

/// Takes back an op's promises that it does not wrap.
pub fn drop_wrap_promises(attributes: &mut spvweld_ir::Attributes) {
    attributes.remove("no_signed_wrap");
    attributes.remove("no_unsigned_wrap");
}

fn deduce(module: OpRef<'_>, options: &PassSettings) -> Result<Update, Outcome> {
    let Assembled { words, origins, symbols, .. } =
        assemble(ModuleSource::whole(module), Bodies::Stubs);
    let span_at = |offset| match origins.at(offset) {
        Some(Place::Skeleton(span)) => span,
        _ => module.span,
    };
    let outline =
        Object::from_words(words).map_err(|malformed| vec![malformed.map_places(span_at)])?;
    let graph = CallGraph::new(&outline);
    let mut analysis: Analysis<Span> =
        Analysis::new(&graph, ModuleOrigin::Text).map_places(span_at);
    let scan = |symbol: &spvweld_encode::EncodedSymbol| {
        let function = Some(module.body.op(symbol.op)).filter(|op| op.is(&spirv::FUNC))?;
        let encoded = encode_function(function, &[]);
        let span_at = |offset| encoded.origins.at(offset).unwrap_or(function.span);
        Some(scan_fragment(&encoded.words).map_places(span_at))
    };
    let scanned: Vec<_> = symbols.par_iter().map(scan).collect();
    for (id, findings) in (1..).zip(scanned) {
        if let Some(findings) = findings {
            analysis.add(&findings, graph.stages(id), |span| span);
        }
    }
    let (analysis, target) =
        (analysis.without_faults(), module_target(module, options.target.as_ref()));
    let found = analysis.check(None, &target).into_iter().map(|problem| problem.diagnostic);
    let errors: Vec<_> = found.filter(Diagnostic::is_error).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let triple = analysis.deduce(&target);
    let name = |id: u32| symbols[id as usize - 1].name.clone();
    let growth = interface_growth(&graph, triple.version).into_iter();
    let growth =
        growth.map(|(function, ids)| (name(function), ids.into_iter().map(name).collect()));
    Ok(Update { triple, growth: growth.collect() })
}

fn apply(body: &mut Body, module: OpId, update: &Update) {
    body[module].attributes.set(REQUIRES, Attribute::Vce(Arc::new(vce_of(&update.triple))));
    let grown = |entry: OpRef<'_>| {
        let added = update.growth.get(entry.attribute("fn")?.as_symbol()?)?;
        let listed = entry.attribute("interface")?.as_array()?;
        let known: FxHashSet<_> = listed.iter().filter_map(Attribute::as_symbol).collect();
        let added = added.iter().filter(|it| !known.contains(it)).cloned().map(Attribute::Symbol);
        Some((entry.id, Attribute::array(listed.iter().cloned().chain(added))))
    };
    let entries = body.op(module).children().filter(|op| op.is(&spirv::ENTRY_POINT));
    for (entry, interface) in entries.filter_map(grown).collect::<Vec<_>>() {
        body[entry].attributes.set("interface", interface);
    }
}
