//! Gives each function with a `spirv.entry_point_abi` its entry point and execution modes.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::TARGET_ENV;
use spvweld_ir::attributes::{Vce, enums};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Body, Name, OpId};
use spvweld_spec::CapabilitySet;
use spvweld_spec::spirv::{Capability, ExecutionMode, ExecutionModel};

use super::ENTRY_POINT_ABI;
use super::interfaces::Interfaces;
use crate::rewrite::{Builder, module_block};

/// A field of the attribute, which becomes `mode` if the target has the capability for that.
struct ModeField {
    name: &'static str,
    mode: ExecutionMode,
    needs: Option<Capability>,
}

const MODE_FIELDS: [ModeField; 3] = [
    ModeField { name: "workgroup_size", mode: ExecutionMode::LocalSize, needs: None },
    ModeField {
        name: "subgroup_size",
        mode: ExecutionMode::SubgroupSize,
        needs: Some(Capability::SubgroupDispatch),
    },
    ModeField {
        name: "target_width",
        mode: ExecutionMode::SignedZeroInfNanPreserve,
        needs: Some(Capability::SignedZeroInfNanPreserve),
    },
];

pub(super) fn add_entry_points(body: &mut Body, module: OpId, target: &Vce) -> Option<Diagnostic> {
    let block = module_block(body, module);
    let kernels = body.ops_in(block).filter(|op| op.is(&spirv::FUNC));
    let kernels: Vec<_> = kernels
        .filter(|op| op.attribute(ENTRY_POINT_ABI).is_some())
        .filter_map(|op| Some((op.id, op.symbol_name()?.clone())))
        .collect();
    let first_span = body[kernels.first()?.0].span;
    let Some(model) = execution_model(target) else {
        let message =
            "the target has neither `Shader` nor `Kernel`, so this has no execution model";
        return Some(Diagnostic::new(TARGET_ENV, first_span, message));
    };
    let mut capabilities = target.capabilities.iter().copied().collect::<CapabilitySet>().closure();
    if model != ExecutionModel::Kernel {
        // A bare version of SPIR-V has the capability, but `SubgroupSize` is a mode of kernels only.
        capabilities.remove(Capability::SubgroupDispatch);
    }
    // A field that the target cannot express stays, so a second run meets its function again.
    let entry_points = body.ops_in(block).filter(|op| op.is(&spirv::ENTRY_POINT));
    let existing: FxHashSet<Name> = entry_points
        .filter(|op| op.enumerant("execution_model") == Some(model as u32))
        .filter_map(|op| op.attribute("fn")?.as_symbol().cloned())
        .collect();
    let mut interfaces = Interfaces::of(body, block, target.version);
    for (kernel, name) in kernels {
        let span = body[kernel].span;
        let mut builder = Builder::at_end(body, block, span);
        if !existing.contains(&name) {
            let entry_point = (builder.op(&spirv::ENTRY_POINT))
                .attribute(
                    "execution_model",
                    Attribute::Enum(&enums::EXECUTION_MODEL, model as u32),
                )
                .attribute("fn", Attribute::Symbol(name.clone()));
            builder.add(entry_point.attribute("interface", interfaces.of_kernel(&name)));
        }
        add_modes(&mut builder, kernel, &name, &capabilities);
    }
    None
}

/// By the first capability that is or implies `Kernel` or `Shader`.
fn execution_model(target: &Vce) -> Option<ExecutionModel> {
    target.capabilities.iter().find_map(|capability| match capability.closure() {
        implied if implied.contains(Capability::Kernel) => Some(ExecutionModel::Kernel),
        implied if implied.contains(Capability::Shader) => Some(ExecutionModel::GLCompute),
        _ => None,
    })
}

fn add_modes(builder: &mut Builder<'_>, kernel: OpId, name: &Name, capabilities: &CapabilitySet) {
    let Some(Attribute::Record(abi)) = builder.body[kernel].attributes.remove(ENTRY_POINT_ABI)
    else {
        return;
    };
    let mut abi = Arc::unwrap_or_clone(abi);
    for field in MODE_FIELDS.iter().filter(|it| it.needs.is_none_or(|it| capabilities.contains(it)))
    {
        let values = match abi.def.position(field.name).and_then(|index| abi.values[index].take()) {
            Some(Attribute::DenseArray(sizes)) => {
                Attribute::array(sizes.bits.iter().map(|&size| Attribute::i32(size as u32)))
            }
            Some(number) => Attribute::array([number]),
            None => continue,
        };
        add_mode(builder, name, field.mode, values);
    }
    if abi.values.iter().any(Option::is_some) {
        builder.body[kernel].attributes.set(ENTRY_POINT_ABI, Attribute::Record(Arc::new(abi)));
    }
}

pub(super) fn add_mode(
    builder: &mut Builder<'_>,
    function: &Name,
    mode: ExecutionMode,
    values: Attribute,
) {
    let op = (builder.op(&spirv::EXECUTION_MODE))
        .attribute("fn", Attribute::Symbol(function.clone()))
        .attribute("execution_mode", Attribute::Enum(&enums::EXECUTION_MODE, mode as u32));
    builder.add(op.attribute("values", values));
}
