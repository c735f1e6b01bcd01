//! The linked `spirv.module` op itself, and what stands beside it in the file.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::attributes::{Vce, enums};
use spvweld_ir::extension::{DEBUG, TYPES};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Name, NewOp};
use spvweld_link::Plan;
use spvweld_passes::rewrite::{TARGET_ENV, target_env};
use spvweld_spec::spirv::Capability::{Linkage, WeakLinkageAMD};
use spvweld_spec::{Capability, Extension};

use crate::types::Retyping;
use crate::{AliasClash, InputIr};

/// Adds the module, with the attributes that no two inputs disagree on, and gives its block.
pub(crate) fn add_module(
    plan: &Plan,
    modules: &[InputIr<'_>],
    retypings: &mut [Retyping<'_>],
    body: &mut Body,
) -> BlockId {
    let mut agreed: FxHashMap<&Name, Option<&Attribute>> = FxHashMap::default();
    for (name, value) in modules.iter().flat_map(|it| it.op.data().attributes.iter()) {
        agreed.entry(name).or_insert(Some(value)).take_if(|first| *first != value);
    }
    let region = body.add_region();
    let mut op = NewOp::new(&spirv::MODULE, modules[0].op.span).region(region);
    op.attributes = agreed
        .into_iter()
        .filter_map(|(name, value)| Some((name.clone(), value?.clone())))
        .collect();
    // The modules around the inputs are not written, and passes still need their target.
    if let Some(shared) = target_env(modules[0].op)
        && modules.iter().all(|it| target_env(it.op) == Some(shared))
    {
        op.set(TARGET_ENV, Attribute::TargetEnv(shared.clone()));
    }
    op.set("addressing_model", Attribute::Enum(&enums::ADDRESSING_MODEL, plan.addressing_model()));
    op.set("memory_model", Attribute::Enum(&enums::MEMORY_MODEL, plan.memory_model()));
    let (mut types, mut debug) = (Vec::new(), Vec::new());
    for (module, retyping) in modules.iter().zip(retypings) {
        types.extend(retyping.type_entries(module));
        let own = module.op.attribute(DEBUG).and_then(Attribute::as_array).unwrap_or_default();
        own.iter().for_each(|it| retyping.update_attribute(debug.push_mut(it.clone())));
    }
    for (name, entries) in [(TYPES, types), (DEBUG, debug)] {
        let mut seen = FxHashSet::default();
        op.attributes.remove(name);
        if !entries.is_empty() {
            op.set(name, Attribute::array(entries.iter().filter(|&it| seen.insert(it)).cloned()));
        }
    }
    if let Some(triple) = requires(plan, modules) {
        op.set("vce_triple", Attribute::Vce(Arc::new(triple)));
    }
    body.append_op(Body::ROOT, op);
    body.append_block(region)
}

/// Inputs that leave their triple to be deduced give a module that does too.
fn requires(plan: &Plan, modules: &[InputIr<'_>]) -> Option<Vce> {
    let declared = modules.iter().filter_map(|module| match module.op.attribute("vce_triple") {
        Some(Attribute::Vce(triple)) => Some(triple),
        _ => None,
    });
    let declared: Vec<_> = declared.collect();
    // Text without an entry point may be a part of something, and need not say Linkage.
    let implies_linkage = |it: &Capability| [Linkage.into(), WeakLinkageAMD.into()].contains(it);
    let says_linkage = declared.len() < modules.len()
        || declared.iter().any(|it| it.capabilities.iter().any(implies_linkage));
    let triple = plan.triple();
    let capabilities =
        triple.capabilities.iter().filter(|&&it| says_linkage || it != Linkage as u32);
    (!declared.is_empty()).then(|| Vce {
        version: triple.version,
        capabilities: capabilities.filter_map(|&it| Capability::from_value(it)).collect(),
        extensions: triple.extensions.iter().filter_map(|it| Extension::named(it)).collect(),
    })
}

/// Takes over the aliases and resources that opaque text may mention.
pub(crate) fn merge_file_level(modules: &[InputIr<'_>], body: &mut Body) -> Result<(), AliasClash> {
    let (mut first_inputs, mut sections) = (FxHashMap::default(), FxHashSet::default());
    for (input, module) in modules.iter().enumerate() {
        // The modules of one file share all of this.
        if input > 0 && std::ptr::eq(modules[input - 1].op.body, module.op.body) {
            continue;
        }
        for alias in module.op.body.aliases.iter().filter(|alias| alias.is_needed) {
            let first = *first_inputs.entry(&alias.name).or_insert(input);
            body.aliases.insert(alias.clone());
            if body.aliases.get(&alias.name).is_some_and(|kept| kept.value != alias.value) {
                return Err(AliasClash { name: alias.name.clone(), inputs: [first, input] });
            }
        }
        let new = module.op.body.metadata.iter().filter(|&section| sections.insert(section));
        body.metadata.extend(new.cloned());
    }
    Ok(())
}
