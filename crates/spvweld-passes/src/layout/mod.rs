//! `--decorate-spirv-composite-type-layout`: offsets and strides for what is in buffers.

mod retype;
mod vulkan;

use rustc_hash::FxHashMap;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::LAYOUT;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Body, OpId};

use crate::rewrite::{find_ops, module_block};
use crate::{Outcome, Pass, PassSettings};
pub(crate) use retype::Retyper;
pub(crate) use vulkan::VulkanLayout;
pub use vulkan::matrix_in;

pub(crate) static PASS: Pass = Pass {
    flag: "decorate-spirv-composite-type-layout",
    summary: "Give the structs in buffers Vulkan's offsets and strides",
    options: &[],
    run,
};

fn run(body: &mut Body, _: &PassSettings) -> Outcome {
    let (mut layout, mut retyper) = (VulkanLayout::default(), Retyper::of(body));
    let modules = find_ops(body, &spirv::MODULE);
    modules
        .into_iter()
        .flat_map(|module| decorate_module(body, module, &mut layout, &mut retyper))
        .collect()
}

fn decorate_module(
    body: &mut Body,
    module: OpId,
    layout: &mut VulkanLayout,
    retyper: &mut Retyper,
) -> Outcome {
    let mut errors = Vec::new();
    let mut new_types = FxHashMap::default();
    for id in body[module_block(body, module)].ops.clone() {
        let op = body.op(id);
        let (Some(name), Some(ty)) = (op.symbol_name(), op.symbol_type()) else { continue };
        match layout.variable(ty) {
            Ok(new) if new == ty => {}
            Ok(new) => {
                new_types.insert(name.clone(), new);
                body[id].attributes.set("type", Attribute::Type(new));
            }
            Err(reason) => {
                let message = format!("this variable cannot be laid out: {reason}");
                errors.push(Diagnostic::new(LAYOUT, op.span, message));
            }
        }
    }
    if new_types.is_empty() {
        return errors;
    }
    let addresses = body.op(module).walk().filter(|op| op.is(&spirv::ADDRESS_OF));
    let addresses: Vec<_> = addresses
        .filter_map(|op| {
            Some((op.result(), *new_types.get(op.attribute("variable")?.as_symbol()?)?))
        })
        .collect();
    addresses.iter().for_each(|&(address, ty)| body[address].ty = ty);
    let changed = addresses.into_iter().map(|(address, _)| address).collect();
    errors.extend(retyper.follow(body, module, changed));
    errors
}
