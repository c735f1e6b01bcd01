//! A `gpu.func`: its interface, and the buffers that it declares.

use std::sync::Arc;

use spvweld_ir::attributes::{Record, records};
use spvweld_ir::ops::gpu;
use spvweld_ir::{Attributes, OpRef};
use spvweld_passes::rewrite::take_ops;
use spvweld_passes::{ENTRY_POINT_ABI, INTERFACE_VAR_ABI};
use spvweld_spec::spirv::StorageClass;

use crate::dialects::prelude::*;
use crate::dialects::{func, memref};
use crate::refusal::lacks;
use crate::types::Cell;

const OF_THE_SOURCE: [&str; 6] = [
    "gpu.kernel",
    "known_block_size",
    "known_cluster_size",
    "known_grid_size",
    "private_attrib_attrs",
    "workgroup_attrib_attrs",
];

/// The workgroup size that a function is compiled for, if it names one.
pub(crate) fn workgroup_size(function: OpRef<'_>) -> Option<[u64; 3]> {
    let declared =
        function.attribute(ENTRY_POINT_ABI).and_then(|abi| abi.as_record()?.get("workgroup_size"));
    match declared.or(function.attribute("known_block_size"))? {
        Attribute::DenseArray(sizes) => {
            Some([0, 1, 2].map(|axis| sizes.bits.get(axis).copied().unwrap_or(1)))
        }
        _ => None,
    }
}

pub(super) fn lower(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let is_kernel = l.op(op).attribute("gpu.kernel").is_some();
    let has_bindings = is_kernel && !l.environment().is_opencl();
    let mut inputs = func::converted_inputs(l, op)?;
    let scalars = if is_kernel { scalar_cells(l, op)? } else { Vec::new() };
    scalars.iter().for_each(|&(index, cell)| inputs[index] = cell.stored);
    let mut new = func::declare(l, op, &inputs)?;
    if is_kernel {
        new.set(ENTRY_POINT_ABI, entry_point_abi(l, op)?);
    }
    if has_bindings && !inputs.is_empty() {
        new.set("arg_attrs", bindings(l.op(op), &inputs)?);
    }
    OF_THE_SOURCE.into_iter().for_each(|name| _ = new.attributes.remove(name));
    let buffers = buffer_types(l, op)?;

    let entry = l.op(op).blocks().next().expect("a `gpu.func` has a body");
    let arguments = l.body()[entry].arguments.clone();
    let new = func::adopt_body(l, op, new);
    l.out.body[entry].arguments.truncate(inputs.len());
    let (outer, ops) = (l.out.block, take_ops(l.out.body, entry));
    l.enter(entry);
    for (index, cell) in scalars {
        // It is stored as it is written, but widened for use, so the two have to be told apart.
        if cell.stored == l.type_of(arguments[index]) && cell.stored != cell.number.ty {
            l.replace_argument(entry, index, cell.stored);
        }
        let value = memref::decode(l, cell, l.body()[entry].arguments[index])?;
        l.define(arguments[index], value);
    }
    for (&buffer, ty) in arguments[inputs.len()..].iter().zip(buffers) {
        let pointer = memref::allocate(l, ty);
        l.define(buffer, pointer);
    }
    l.out.body[entry].ops.extend(ops);
    l.enter(outer);
    func::lower_body(l, new)
}

/// A scalar argument comes as the host wrote it, which is how an element of a memref lies: in a
/// buffer of its own for Vulkan, and by value for OpenCL, where no parameter may be a boolean.
fn scalar_cells(l: &Lowering<'_>, kernel: OpId) -> Lowered<Vec<(usize, Cell)>> {
    use StorageClass::{CrossWorkgroup, Function, Generic, Private, StorageBuffer};
    let is_opencl = l.environment().is_opencl();
    let mut cells = Vec::new();
    for (index, &ty) in func::input_types(l, kernel).iter().enumerate() {
        let converted = l.types.convert(ty)?;
        let is_vector = converted.as_vector().is_some();
        if let Some((_, class)) = converted.as_pointer() {
            if is_opencl && matches!(class, Function | Private | Generic) {
                refuse!("a host cannot hand an OpenCL kernel the `{class:?}` memory of `{ty}`");
            }
        } else if converted.is_spirv_scalar() || is_opencl && is_vector {
            let cell = l.types.cell(ty, if is_opencl { CrossWorkgroup } else { StorageBuffer })?;
            if is_vector && cell.is_packed() {
                return Err(lacks(
                    format_args!("the argument `{ty}`"),
                    "a type of its lanes' size",
                ));
            }
            cells.push((index, cell));
        } else if !is_opencl && !matches!(converted.kind(), TypeKind::CooperativeMatrix { .. }) {
            refuse!(
                "a Vulkan kernel takes memrefs and scalars, and `{ty}` is neither; \
                 `mlir-opt --gpu-launch-sink-index-computations` moves a constant into the kernel"
            );
        } else if matches!(converted.kind(), TypeKind::Array { .. }) {
            refuse!("an OpenCL kernel takes no array by value, as `{ty}` would be");
        }
    }
    Ok(cells)
}

fn entry_point_abi(l: &Lowering<'_>, kernel: OpId) -> Lowered<Attribute> {
    let kernel = l.op(kernel);
    let written = kernel.attribute(ENTRY_POINT_ABI).and_then(Attribute::as_record);
    let known_size = kernel.attribute("known_block_size");
    if written.is_none() && known_size.is_none() && !l.environment().is_opencl() {
        refuse!(
            "it needs a workgroup size, as in `attributes {{{ENTRY_POINT_ABI} = \
             #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>}}`"
        );
    }
    let mut abi = written.cloned().unwrap_or_else(|| Record::new(&records::ENTRY_POINT_ABI, []));
    let size = &mut abi.values[abi.def.position("workgroup_size").expect("a field of the record")];
    *size = size.take().or(known_size.cloned());
    Ok(Attribute::Record(Arc::new(abi)))
}

/// The attributes of the arguments, where argument N is binding N of set 0 unless they all say.
fn bindings(kernel: OpRef<'_>, inputs: &[Type]) -> Lowered<Attribute> {
    let written = kernel.attribute("arg_attrs").and_then(Attribute::as_array).unwrap_or_default();
    let of = |index: usize| written.get(index).and_then(Attribute::as_dictionary);
    let is_bound = |index: usize| of(index).is_some_and(|it| it.get(INTERFACE_VAR_ABI).is_some());
    if (0..inputs.len()).any(is_bound) {
        return match (0..inputs.len()).find(|&index| !is_bound(index)) {
            Some(index) => refuse!(
                "some arguments have a `{INTERFACE_VAR_ABI}`, but argument {index} has none"
            ),
            None => Ok(Attribute::array(written.iter().cloned())),
        };
    }
    Ok(Attribute::array(inputs.iter().enumerate().map(|(index, ty)| {
        let storage = ty.is_spirv_scalar().then_some(StorageClass::StorageBuffer as u32);
        let mut attributes: Attributes = of(index).cloned().unwrap_or_default();
        attributes.set(
            INTERFACE_VAR_ABI,
            Attribute::InterfaceVarAbi { set: 0, binding: index as u32, storage },
        );
        Attribute::Dictionary(Arc::new(attributes))
    })))
}

/// The types of the variables for the workgroup buffers, then for the private ones.
fn buffer_types(l: &Lowering<'_>, function: OpId) -> Lowered<Vec<Type>> {
    let (shared, private) = gpu::buffers(l.op(function));
    let shared = shared.iter().map(|&buffer| (buffer, StorageClass::Workgroup));
    let private = private.iter().map(|&buffer| (buffer, StorageClass::Function));
    shared
        .chain(private)
        .map(|(buffer, class)| memref::variable_type(l, l.type_of(buffer), class))
        .collect()
}
