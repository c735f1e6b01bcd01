//! Gives each argument with a `spirv.interface_var_abi` a global variable.

use std::sync::Arc;

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::ABI;
use spvweld_ir::ops::spirv;
use spvweld_ir::types::{StructMember, StructType};
use spvweld_ir::{Attribute, Body, Name, OpId, OpRef, Type, TypeKind, ValueId};
use spvweld_spec::spirv::StorageClass;

use super::{ENTRY_POINT_ABI, INTERFACE_VAR_ABI};
use crate::Outcome;
use crate::layout::{Retyper, VulkanLayout};
use crate::rewrite::{BlockSymbols, Builder, ValueMap, module_block, take_ops};

/// The attributes of a function or graph that list those of its arguments and of its results.
const LISTS: [&str; 2] = ["arg_attrs", "res_attrs"];

pub(super) fn make_variables(body: &mut Body, module: OpId, retyper: &mut Retyper) -> Outcome {
    let block = module_block(body, module);
    let (symbols, ops) = (BlockSymbols::of(body, block), take_ops(body, block));
    let mut maker = Maker {
        builder: Builder::at_end(body, block, Default::default()),
        symbols,
        layout: VulkanLayout::default(),
        replaced: &mut retyper.replaced,
        retyped: Vec::new(),
    };
    let (mut errors, mut lowered) = (Vec::new(), Vec::new());
    for id in ops {
        let op = maker.builder.body.op(id);
        maker.builder.span = op.span;
        if LISTS.iter().flat_map(|list| bindings(op, list)).any(|it| it.is_some()) {
            let made = if op.is(&spirv::ARM_GRAPH) { maker.graph(id) } else { maker.kernel(id) };
            errors.extend(made.err().map(|why| Diagnostic::new(ABI, maker.builder.span, why)));
            lowered.push(id);
        }
        maker.builder.place(id);
    }
    let Maker { replaced, retyped, .. } = maker;
    lowered.into_iter().for_each(|function| replaced.apply_within(body, function));
    errors.extend(retyper.follow(body, module, retyped));
    errors
}

#[derive(Clone, Copy)]
struct Binding {
    set: u32,
    binding: u32,
    storage: Option<StorageClass>,
}

/// The binding of each entry of one of the [`LISTS`] of `op`.
fn bindings<'a>(op: OpRef<'a>, list: &str) -> impl Iterator<Item = Option<Binding>> + use<'a> {
    let entries = op.attribute(list).and_then(Attribute::as_array).unwrap_or_default();
    entries.iter().map(|entry| match *entry.as_dictionary()?.get(INTERFACE_VAR_ABI)? {
        Attribute::InterfaceVarAbi { set, binding, storage } => {
            Some(Binding { set, binding, storage: storage.and_then(StorageClass::from_u32) })
        }
        _ => None,
    })
}

/// Each of `types` with its binding, which all must have.
fn bound(op: OpRef<'_>, list: &str, types: &[Type]) -> Result<Vec<(Type, Binding)>, String> {
    let noun = if list == LISTS[0] { "argument" } else { "result" };
    let bindings = bindings(op, list).chain(std::iter::repeat(None));
    let pair = |(index, (&ty, binding)): (usize, (&Type, Option<Binding>))| {
        let lack = || format!("{noun} {} has no `{INTERFACE_VAR_ABI}`, but others have", index + 1);
        Ok((ty, binding.ok_or_else(lack)?))
    };
    types.iter().zip(bindings).enumerate().map(pair).collect()
}

struct Maker<'a, 'b> {
    /// Stands before the function that is being lowered.
    builder: Builder<'a>,
    symbols: BlockSymbols,
    layout: VulkanLayout,
    replaced: &'b mut ValueMap,
    /// The addresses that have a layout which their arguments lacked.
    retyped: Vec<ValueId>,
}

impl Maker<'_, '_> {
    fn kernel(&mut self, function: OpId) -> Result<(), String> {
        let op = self.builder.body.op(function);
        let entry = op.blocks().next().filter(|_| op.attribute(ENTRY_POINT_ABI).is_some());
        let (Some(entry), Some(signature)) = (entry, op.symbol_type().and_then(Type::as_function))
        else {
            return Err(format!(
                "only a function with a body and a `{ENTRY_POINT_ABI}` can have a `{INTERFACE_VAR_ABI}`"
            ));
        };
        let mut variables = Vec::new();
        for (index, (ty, binding)) in
            bound(op, LISTS[0], &signature.inputs)?.into_iter().enumerate()
        {
            let ty = self.variable_type(ty, binding).map_err(|reason| {
                format!("argument {} cannot become a variable: {reason}", index + 1)
            })?;
            variables.push((self.add_variable(function, "arg", index, ty, binding), ty));
        }
        let Maker { builder: Builder { body, span, .. }, replaced, retyped, .. } = self;
        let arguments = std::mem::take(&mut body[entry].arguments);
        Builder::insert_at(body, entry, 0, *span, |builder| {
            for (argument, (name, ty)) in arguments.into_iter().zip(variables) {
                let (mut value, wanted) = (builder.address_of(name, ty), builder.type_of(argument));
                if wanted.pointee().is_none() {
                    value = load_first_member(builder, value, wanted);
                } else if wanted != ty {
                    retyped.push(value);
                }
                builder.body.value_names.inherit(argument, value);
                replaced.replace(argument, value);
            }
        });
        let ty = Type::function([], signature.results.iter().copied());
        body[function].attributes.set("function_type", Attribute::Type(ty));
        body[function].attributes.remove(LISTS[0]);
        Ok(())
    }

    /// A pointer stays one, and a scalar or vector gets a block of its own.
    fn variable_type(&mut self, argument: Type, binding: Binding) -> Result<Type, String> {
        let (pointee, storage) = match (argument.as_pointer(), binding.storage) {
            (Some(pointer), _) => pointer,
            (None, Some(storage)) => {
                let member =
                    StructMember { ty: argument, offset: None, decorations: Box::default() };
                let block = StructType { members: Box::new([member]), ..StructType::default() };
                (Type::new(TypeKind::Struct(block)), storage)
            }
            (None, None) => {
                return Err("it is no pointer, and its attribute names no storage class".into());
            }
        };
        if storage == StorageClass::Workgroup {
            return Ok(Type::pointer(pointee, storage));
        }
        Ok(Type::pointer(self.layout.resource(pointee)?, storage))
    }

    /// A graph keeps its arguments and results, and its entry point lists a variable for each.
    fn graph(&mut self, graph: OpId) -> Result<(), String> {
        let op = self.builder.body.op(graph);
        let signature = op.symbol_type().and_then(Type::as_function);
        let (Some(signature), Some(name), Some(1)) =
            (signature, op.symbol_name().cloned(), op.integer("entry_point"))
        else {
            return Err(format!(
                "only a graph with `entry_point = true` can have a `{INTERFACE_VAR_ABI}`"
            ));
        };
        let arguments = bound(op, LISTS[0], &signature.inputs)?;
        let results = bound(op, LISTS[1], &signature.results)?;
        let mut interface = Vec::new();
        for (role, entries) in [("arg", arguments), ("res", results)] {
            for (index, (ty, binding)) in entries.into_iter().enumerate() {
                let ty =
                    Type::pointer(ty, binding.storage.unwrap_or(StorageClass::UniformConstant));
                interface
                    .push(Attribute::Symbol(self.add_variable(graph, role, index, ty, binding)));
            }
        }
        let attributes = &mut self.builder.body[graph].attributes;
        for list in LISTS {
            if let Some(rest) = attributes.remove(list).and_then(without_bindings) {
                attributes.set(list, rest);
            }
        }
        let entry_point = self.builder.op(&spirv::ARM_GRAPH_ENTRY_POINT);
        let entry_point = entry_point.attribute("fn", Attribute::Symbol(name));
        self.builder.add(entry_point.attribute("interface", Attribute::array(interface)));
        Ok(())
    }

    fn add_variable(
        &mut self,
        owner: OpId,
        role: &str,
        index: usize,
        ty: Type,
        at: Binding,
    ) -> Name {
        let owner = self.builder.body.op(owner).symbol_name().map_or("", Name::as_str);
        let name = self.symbols.fresh_name(&format!("{owner}_{role}_{index}"));
        let mut variable = (self.builder.op(&spirv::GLOBAL_VARIABLE))
            .attribute("sym_name", Attribute::String(name.clone()))
            .attribute("type", Attribute::Type(ty));
        // No host can bind a workgroup's memory (VUID-StandaloneSpirv-DescriptorSet-06491).
        if !matches!(ty.as_pointer(), Some((_, StorageClass::Workgroup))) {
            variable.set("descriptor_set", Attribute::i32(at.set));
            variable.set("binding", Attribute::i32(at.binding));
        }
        self.symbols.insert(name.clone(), self.builder.add(variable));
        name
    }
}

fn load_first_member(builder: &mut Builder<'_>, block: ValueId, ty: Type) -> ValueId {
    let (_, storage) = builder.type_of(block).as_pointer().expect("the address of a variable");
    let zero = builder.constant(Attribute::i32(0), Type::I32);
    let pointer = builder.value(&spirv::ACCESS_CHAIN, &[block, zero], Type::pointer(ty, storage));
    builder.value(&spirv::LOAD, &[pointer], ty)
}

/// What is left of one of the [`LISTS`], if anything is.
fn without_bindings(list: Attribute) -> Option<Attribute> {
    let mut entries: Vec<_> =
        list.as_array()?.iter().filter_map(Attribute::as_dictionary).cloned().collect();
    entries.iter_mut().for_each(|entry| _ = entry.remove(INTERFACE_VAR_ABI));
    let is_needed = entries.iter().any(|entry| !entry.is_empty());
    is_needed
        .then(|| Attribute::array(entries.into_iter().map(Arc::new).map(Attribute::Dictionary)))
}
