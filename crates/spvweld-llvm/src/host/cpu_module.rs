//! The one `spirv.module` with all that launches on the CPU reach. `--convert-spirv-to-llvm` makes
//! it the nested module that mlir-runner links to the host's.
//!
//! The variables that belong to a launch, a workgroup or an invocation are no longer global there.
//! Each function takes a *table* of their addresses as its last parameter, and the launcher fills
//! that. So a buffer is used where it lies, whatever its size and however it overlaps another, and
//! threads of the host may launch at the same time.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::attributes::enums;
use spvweld_ir::extension::rename_symbols;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Body, Name, NewOp, OpId, OpRef, Type, TypeKind, ValueId};
use spvweld_passes::rewrite::{Builder, ValueMap, take_ops};
use spvweld_spec::spirv::{AddressingModel, MemoryModel, StorageClass};

use super::kernels::Kernel;
use super::launcher::HostCode;
use crate::names::{is_declaration, is_import};

/// Whether `op` is a variable that goes into the table. The others are as long-lived as the program.
fn is_in_table(op: OpRef<'_>) -> bool {
    let class = op.symbol_type().and_then(Type::as_pointer).map(|(_, class)| class);
    let is_lasting =
        matches!(class, Some(StorageClass::CrossWorkgroup | StorageClass::UniformConstant));
    op.is(&spirv::GLOBAL_VARIABLE) && (!is_lasting || op.attribute("binding").is_some())
}

fn table_type(entry: Type) -> Type {
    Type::pointer(
        Type::new(TypeKind::RuntimeArray { element: entry, stride: 0 }),
        StorageClass::Function,
    )
}

/// What becomes of the symbols that the kernels reach.
#[derive(Default)]
pub(super) struct CpuModule {
    /// Each once, in the order in which the kernels reach them.
    symbols: Vec<OpId>,
    /// The place of each variable in the table.
    pub(super) slots: FxHashMap<OpId, u32>,
    /// The names of the others, which differ from each other's and from those of the host.
    pub(super) names: FxHashMap<OpId, Name>,
}

impl CpuModule {
    pub(super) fn plan(body: &Body, kernels: &[Kernel], code: &mut HostCode) -> CpuModule {
        let (mut module, mut seen) = (CpuModule::default(), FxHashSet::default());
        let mut slot_counts = FxHashMap::<OpId, u32>::default();
        for kernel in kernels {
            let prefix = body.op(kernel.module).symbol_name().map_or("__spv_", Name::as_str);
            for op in kernel.reached.iter().filter(|&&it| seen.insert(it)).map(|&it| body.op(it)) {
                module.symbols.push(op.id);
                if is_in_table(op) {
                    let count = slot_counts.entry(kernel.module).or_default();
                    module.slots.insert(op.id, *count);
                    *count += 1;
                } else {
                    let own = op.symbol_name().map_or("", Name::as_str);
                    module.names.insert(op.id, code.fresh_name(&format!("{prefix}_{own}"), op.id));
                }
            }
        }
        module
    }

    /// Moves the symbols into a new module, at the end of the host's.
    pub(super) fn build(&self, body: &mut Body, kernels: &[Kernel], code: &HostCode) {
        let by_name: FxHashMap<_, _> = (self.symbols.iter())
            .filter_map(|&op| Some(((body[op].parent, body.op(op).symbol_name()?.clone()), op)))
            .collect();
        let entry_points: FxHashMap<_, _> = kernels.iter().map(|it| (it.function, it)).collect();
        let region = body.add_region();
        let block = body.append_block(region);
        let (mut replaced, mut moved) = (ValueMap::default(), Vec::new());
        let modes = kernels.iter().flat_map(|it| &it.modes);
        for &op in self.symbols.iter().filter(|it| self.names.contains_key(it)).chain(modes) {
            let source = body[op].parent;
            let find = |name: &Name| by_name.get(&(source, name.clone())).copied();
            if body[op].is(&spirv::FUNC) && !is_declaration(body.op(op)) {
                if let Some(kernel) = entry_points.get(&op) {
                    initialize_variables(body, kernel);
                }
                self.add_table(body, op, &find, &mut replaced);
            }
            for inner in body.op(op).walk().map(|it| it.id).collect::<Vec<_>>() {
                let rename = |name: &Name| self.names.get(&find(name)?).cloned();
                body[inner].attributes.values_mut().for_each(|it| rename_symbols(it, &rename));
            }
            if let Some(name) = self.names.get(&op) {
                body[op].attributes.set("sym_name", Attribute::String(name.clone()));
            }
            // Two `gpu.module`s, or one and the host, may export the same name.
            if !is_import(body.op(op)) {
                body[op].attributes.remove("linkage_attributes");
            }
            moved.push(op);
        }
        let span = body.owner(code.block).map_or(Default::default(), |it| it.span);
        let mut builder = Builder::at_end(body, block, span);
        moved.into_iter().for_each(|op| builder.place(op));
        replaced.apply(body);

        // OpenCL's layout of a struct without offsets suits a shader too, which cannot see that.
        let is_opencl = |it: &Kernel| {
            body.op(it.module).enumerant("memory_model") == Some(MemoryModel::OpenCL as u32)
        };
        let (addressing, memory) = match kernels.iter().any(is_opencl) {
            true => (AddressingModel::Physical64, MemoryModel::OpenCL),
            false => (AddressingModel::Logical, MemoryModel::GLSL450),
        };
        let module = NewOp::new(&spirv::MODULE, span)
            .attribute(
                "addressing_model",
                Attribute::Enum(&enums::ADDRESSING_MODEL, addressing as u32),
            )
            .attribute("memory_model", Attribute::Enum(&enums::MEMORY_MODEL, memory as u32));
        body.append_op(code.block, module.region(region));
    }

    /// Gives `function` the table, which it then hands to its callees and reads addresses from.
    fn add_table(
        &self,
        body: &mut Body,
        function: OpId,
        find: &impl Fn(&Name) -> Option<OpId>,
        replaced: &mut ValueMap,
    ) {
        let table = add_parameter(body, function, table_type(Type::I8));
        body.value_names.insert(table, "table".into());
        for block in body.op(function).walk().flat_map(OpRef::blocks).collect::<Vec<_>>() {
            let ops = take_ops(body, block);
            let mut builder = Builder::at_end(body, block, Default::default());
            for id in ops {
                let op = builder.body.op(id);
                let named = |attribute| find(op.attribute(attribute)?.as_symbol()?);
                if op.is(&spirv::ADDRESS_OF)
                    && let Some(&slot) = named("variable").and_then(|it| self.slots.get(&it))
                {
                    let (old, ty) = (op.result(), op.result_type());
                    builder.span = builder.body[id].span;
                    let entries = builder.value(&spirv::BITCAST, &[table], table_type(ty));
                    let slot = builder.constant(Attribute::i32(slot), Type::I32);
                    let entry = Type::pointer(ty, StorageClass::Function);
                    let entry = builder.value(&spirv::ACCESS_CHAIN, &[entries, slot], entry);
                    let address = builder.value(&spirv::LOAD, &[entry], ty);
                    builder.body.value_names.inherit(old, address);
                    replaced.replace(old, address);
                    continue;
                }
                if op.is(&spirv::FUNCTION_CALL)
                    && named("callee").is_some_and(|it| !is_declaration(op.body.op(it)))
                {
                    builder.body[id].operands.push(table);
                }
                builder.place(id);
            }
        }
    }
}

fn add_parameter(body: &mut Body, function: OpId, ty: Type) -> ValueId {
    let op = body.op(function);
    let entry = op.blocks().next().expect("a function with a body");
    let signature = op.symbol_type().and_then(Type::as_function).expect("a function's type");
    let inputs = signature.inputs.iter().copied().chain([ty]);
    let signature = Type::function(inputs, signature.results.iter().copied());
    if let Some(written) = op.attribute("arg_attrs").and_then(Attribute::as_array) {
        let all = Attribute::array(
            written.iter().cloned().chain([Attribute::Dictionary(Arc::default())]),
        );
        body[function].attributes.set("arg_attrs", all);
    }
    body[function].attributes.set("function_type", Attribute::Type(signature));
    body.add_argument(entry, ty)
}

/// Has each invocation begin by storing the initializers of its private variables.
fn initialize_variables(body: &mut Body, kernel: &Kernel) {
    let initialized = |op: OpRef<'_>| {
        Some((op.symbol_name()?.clone(), op.symbol_type()?, op.attribute("initializer")?.clone()))
    };
    let variables = kernel.reached.iter().map(|&it| body.op(it)).filter(|&it| is_in_table(it));
    let variables: Vec<_> = variables.filter_map(initialized).collect();
    let entry = body.op(kernel.function).blocks().next().expect("a function with a body");
    Builder::insert_at(body, entry, 0, body[kernel.function].span, |builder| {
        for (name, ty, constant) in variables {
            let value = builder.op(&spirv::REFERENCE_OF).attribute("spec_const", constant);
            let value = builder.add_value(value.result(ty.pointee().unwrap_or(ty)));
            let address = builder.address_of(name, ty);
            builder.add(builder.op(&spirv::STORE).operands([address, value]));
        }
    });
}
