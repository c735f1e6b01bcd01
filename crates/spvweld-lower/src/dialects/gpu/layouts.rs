//! Tells a Vulkan kernel the offsets, sizes and strides that the types of its memrefs leave open.
//!
//! Only a kernel that the file launches is told, since the launch then provides them, and only one
//! that could not be lowered otherwise. It gets one more argument, a buffer with the numbers, and
//! each such memref becomes a `memref.reinterpret_cast` of plain memory. [`LAYOUTS`] on the
//! `gpu.func` of the source says so to the passes that lower the launch.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use spvweld_ir::attributes::Elements;
use spvweld_ir::ops::gpu_host::{LAUNCH_FUNC, LAYOUTS, Layouts};
use spvweld_ir::ops::lists::DYNAMIC;
use spvweld_ir::ops::{arith, gpu, memref};
use spvweld_ir::types::Dimension;
use spvweld_ir::{Attributes, Body, Definition, Name, OpRef};
use spvweld_passes::INTERFACE_VAR_ABI;
use spvweld_passes::rewrite::{Builder, ValueMap};
use spvweld_spec::Target;

use crate::dialects::prelude::*;
use crate::environment::Environment;
use crate::types::Strides;

/// Takes each `gpu.module`, with the copy of it that is about to be lowered.
pub(super) fn pass_open_layouts(
    body: &mut Body,
    modules: impl Iterator<Item = (OpId, OpId)>,
    given: Option<&Target>,
) {
    let modules =
        modules.filter(|&(_, copy)| !Environment::within(body.op(copy), given).is_opencl());
    let pairs =
        modules.flat_map(|(source, copy)| body.op(source).children().zip(body.op(copy).children()));
    let pairs: Vec<_> =
        pairs.filter(|(kernel, _)| needs_layouts(*kernel)).map(|(a, b)| (a.id, b.id)).collect();
    if pairs.is_empty() {
        return;
    }
    let launches = body.walk().filter(|op| op.is(&LAUNCH_FUNC));
    let launched: FxHashSet<_> =
        launches.filter_map(|op| op.attribute("kernel").cloned()).collect();
    let mut replaced = ValueMap::default();
    for (source, copy) in pairs {
        let kernel = body.op(source);
        let names = kernel.parent_op().into_iter().chain([kernel]).filter_map(OpRef::symbol_name);
        if launched.contains(&Attribute::SymbolPath(names.cloned().collect::<Arc<[Name]>>())) {
            let layouts = add_argument(body, copy, &mut replaced);
            replaced.apply_within(body, copy);
            body[copy].attributes.remove(LAYOUTS);
            body[source].attributes.set(LAYOUTS, layouts.to_attribute());
        }
    }
}

/// The offset, the sizes and the strides of a memref, each `None` where its type leaves that open.
fn layout(ty: Type) -> Option<[Vec<Option<i64>>; 3]> {
    let TypeKind::MemRef { shape: Some(shape), .. } = ty.kind() else { return None };
    let Strides { strides, offset } = Strides::of(ty).ok()?;
    Some([vec![offset], shape.iter().map(|size| Some(size.fixed()? as i64)).collect(), strides])
}

fn is_open(ty: Type) -> bool {
    layout(ty).is_some_and(|lists| lists.iter().any(|list| list.contains(&None)))
}

fn inputs(kernel: OpRef<'_>) -> &'static [Type] {
    kernel.symbol_type().and_then(Type::as_function).map_or(&[], |it| &it.inputs)
}

fn needs_layouts(kernel: OpRef<'_>) -> bool {
    let is_kernel = kernel.is(&gpu::FUNC) && kernel.attribute("gpu.kernel").is_some();
    let hides_places = |&ty: &Type| {
        layout(ty)
            .is_some_and(|[offset, _, strides]| offset[0].is_none() || strides.contains(&None))
    };
    is_kernel
        && inputs(kernel).iter().any(|&ty| is_open(ty))
        && (inputs(kernel).iter().any(hides_places) || kernel.walk().any(reads_open_size))
}

/// Whether `op` asks for a size that the type of its memref leaves open.
fn reads_open_size(op: OpRef<'_>) -> bool {
    let open_shapes = || {
        let shapes = op.operand_types().filter_map(|ty| Some(ty.as_shaped()?.0));
        shapes.filter(|shape| shape.contains(&Dimension::Dynamic))
    };
    if op.is(&memref::DIM) {
        let axis = op.body.defining_op(op.operands[1]).filter(|it| it.is(&arith::CONSTANT));
        let axis = axis.and_then(|it| it.integer("value"));
        return open_shapes().any(|shape| {
            axis.is_none_or(|it| shape.get(it as usize) == Some(&Dimension::Dynamic))
        });
    }
    let is_true = |it: &Attribute| it.as_integer() == Some(1);
    let is_in_bounds = || {
        op.attribute("in_bounds")
            .and_then(Attribute::as_array)
            .is_some_and(|it| it.iter().all(is_true))
    };
    let reads_sizes = match op.name() {
        "vector.transfer_read" | "vector.transfer_write" => !is_in_bounds(),
        name => matches!(name, "memref.copy" | "memref.extract_strided_metadata"),
    };
    reads_sizes && open_shapes().next().is_some()
}

fn row(size: Dimension, element: Type, space: Option<Attribute>) -> Type {
    Type::new(TypeKind::MemRef { shape: Some([size].into()), element, layout: None, space })
}

/// Gives `kernel` the buffer of layouts, and has it make each open memref from that.
fn add_argument(body: &mut Body, kernel: OpId, replaced: &mut ValueMap) -> Layouts {
    let mut types = inputs(body.op(kernel)).to_vec();
    let open: Vec<_> = (0..types.len()).filter(|&index| is_open(types[index])).collect();
    let lists: Vec<_> = open.iter().filter_map(|&index| layout(types[index])).collect();
    let count = lists.iter().flatten().map(Vec::len).sum::<usize>();
    let binding = bind(body, kernel, types.len());

    let entry = body.op(kernel).blocks().next().expect("a `gpu.func` has a body");
    let numbers_type = row(Dimension::Fixed(count as u64), Type::INDEX, None);
    let numbers = body.add_value(numbers_type, Definition::Argument(entry));
    body[entry].arguments.insert(types.len(), numbers);
    Builder::insert_at(body, entry, 0, body[kernel].span, |builder| {
        let mut position = 0;
        for (&index, lists) in open.iter().zip(lists) {
            let TypeKind::MemRef { element, space, .. } = types[index].kind() else { continue };
            let ty = std::mem::replace(
                &mut types[index],
                row(Dimension::Dynamic, *element, space.clone()),
            );
            let memory = builder.body.add_value(types[index], Definition::Argument(entry));
            let old = std::mem::replace(&mut builder.body[entry].arguments[index], memory);
            let mut cast = builder.op(&memref::REINTERPRET_CAST).operands([memory]).result(ty);
            let mut segments = vec![1];
            for (name, list) in
                ["static_offsets", "static_sizes", "static_strides"].into_iter().zip(lists)
            {
                let unknown = (position..).zip(&list).filter(|(_, it)| it.is_none());
                segments.push(unknown.clone().count() as u32);
                cast.operands.extend(unknown.map(|(at, _)| load(builder, numbers, at)));
                position += list.len() as i64;
                let bits = list.iter().map(|it| it.map_or(DYNAMIC, |it| it as u64)).collect();
                cast.set(name, Attribute::DenseArray(Arc::new(Elements { ty: Type::I64, bits })));
            }
            cast.extras_mut().segments = segments;
            replaced.replace(old, builder.add_value(cast));
        }
    });
    let signature = Type::function(types.into_iter().chain([numbers_type]), []);
    body[kernel].attributes.set("function_type", Attribute::Type(signature));
    Layouts { arguments: open, binding }
}

fn load(builder: &mut Builder<'_>, numbers: ValueId, position: i64) -> ValueId {
    let constant =
        builder.op(&arith::CONSTANT).attribute("value", Attribute::integer(position, Type::INDEX));
    let position = builder.add_value(constant.result(Type::INDEX));
    builder.value(&memref::LOAD, &[numbers, position], Type::INDEX)
}

/// Chooses the binding in set 0 for an argument after the `count` that `kernel` has.
fn bind(body: &mut Body, kernel: OpId, count: usize) -> u32 {
    let Some(written) = body.op(kernel).attribute("arg_attrs").and_then(Attribute::as_array) else {
        return count as u32;
    };
    let taken =
        written.iter().filter_map(|it| match *it.as_dictionary()?.get(INTERFACE_VAR_ABI)? {
            Attribute::InterfaceVarAbi { binding, .. } => Some(binding),
            _ => None,
        });
    let next = taken.max().map(|last| last.saturating_add(1));
    let abi = |binding| {
        (INTERFACE_VAR_ABI, Attribute::InterfaceVarAbi { set: 0, binding, storage: None })
    };
    let own = Attribute::Dictionary(Arc::new(Attributes::from_iter(next.map(abi))));
    let all = Attribute::array(written.iter().cloned().chain([own]));
    body[kernel].attributes.set("arg_attrs", all);
    next.unwrap_or(count as u32)
}
