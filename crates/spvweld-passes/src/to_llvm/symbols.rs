//! Modules, and the functions, variables and specialization constants in them.

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;
use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_ir::ops::{builtin, llvm, spirv};
use spvweld_ir::{Attribute, BlockId, Name, NewOp, OpId, OpRef, RegionId, Type, ValueId};
use spvweld_spec::spirv::{FunctionControl, StorageClass};

use super::emit::keyword;
use super::{Lowered, Lowering, Source};
use crate::rewrite::{SymbolTable, module_block, take_region};

/// The module that is being lowered.
#[derive(Default)]
pub(super) struct Module {
    name: Option<Name>,
    /// Those of the source, and those that were declared since.
    pub(super) symbols: SymbolTable,
    /// The ops that are to go to its start, the last one first.
    declarations: Vec<OpId>,
}

impl Lowering<'_> {
    pub(super) fn module_contents(&mut self, block: BlockId, name: Option<Name>) {
        let symbols = SymbolTable::of(self.builder.body, block);
        let inner = Module { name, symbols, declarations: Vec::new() };
        let outer = (std::mem::replace(&mut self.module, inner), self.builder.block);
        self.builder.block = block;
        self.ops_of(block);
        let mut declarations = std::mem::take(&mut self.module.declarations);
        declarations.reverse();
        self.prepend(block, declarations);
        (self.module, self.builder.block) = outer;
    }

    pub(super) fn prepend(&mut self, block: BlockId, ops: Vec<OpId>) {
        ops.iter().for_each(|&op| self.builder.body[op].parent = block);
        self.builder.body[block].ops.splice(0..0, ops);
    }

    /// Has `op` define `name` at the start of the module.
    pub(super) fn declare(&mut self, name: Name, op: NewOp) {
        let op = op.attribute("sym_name", Attribute::String(name.clone()));
        let op = self.builder.body.add_op(self.builder.block, op);
        self.module.symbols.insert(name, op);
        self.module.declarations.push(op);
    }

    fn symbol(&self, reference: &Attribute) -> Lowered<OpRef<'_>> {
        let op = reference.as_symbol().and_then(|name| self.module.symbols.get(name));
        Ok(self.builder.body.op(op.ok_or_else(|| format!("the module has no `{reference}`"))?))
    }

    /// A variable with a binding has that in its name, which is how a host finds it.
    fn variable_name(&self, variable: OpRef<'_>) -> Name {
        let name = variable.symbol_name().cloned().unwrap_or_default();
        let module = variable.parent_op().filter(|it| it.is(&spirv::MODULE));
        match (module, variable.integer("descriptor_set"), variable.integer("binding")) {
            (Some(_), Some(set), Some(binding)) => {
                let prefix =
                    self.module.name.as_ref().map(|it| format!("{it}_")).unwrap_or_default();
                format_smolstr!("{prefix}{name}_descriptor_set{set}_binding{binding}")
            }
            _ => name,
        }
    }

    /// A region that returns what `build` gives.
    fn initializer(
        &mut self,
        build: impl FnOnce(&mut Self) -> Lowered<ValueId>,
    ) -> Lowered<RegionId> {
        let region = self.builder.body.add_region();
        let block = self.builder.body.append_block(region);
        let outside = std::mem::replace(&mut self.builder.block, block);
        let built = build(self).map(|value| self.builder.add(self.new_op(&llvm::RETURN, &[value])));
        self.builder.block = outside;
        built.map(|_| region)
    }

    fn new_global(
        &self,
        ty: Type,
        linkage: &'static str,
        address_space: u32,
        region: RegionId,
    ) -> NewOp {
        (self.new_op(&llvm::GLOBAL, &[]).region(region))
            .attribute("global_type", Attribute::Type(ty))
            .attribute("linkage", keyword(linkage))
            .attribute("addr_space", Attribute::i32(address_space))
    }

    /// The value that a specialization constant has by default. `made` has those that are there.
    fn default_value(
        &mut self,
        reference: &Attribute,
        made: &mut FxHashMap<OpId, ValueId>,
        depth: u32,
    ) -> Lowered<ValueId> {
        let op = self.symbol(reference)?;
        if let Some(&value) = made.get(&op.id) {
            return Ok(value);
        }
        if depth > MAX_NESTING {
            return Err(format!("`{reference}` nests too deep to write out"));
        }
        let (id, ty) = (op.id, op.symbol_type().ok_or("its constant has no type")?);
        let parts =
            ["default_value", "constituent", "constituents"].map(|it| op.attribute(it).cloned());
        let value = match parts {
            [Some(value), ..] => self.constant(&value, ty)?,
            [_, Some(member), _] => {
                let member = self.default_value(&member, made, depth + 1)?;
                self.replicate(member, ty.member(0).unwrap_or(ty), ty)?
            }
            [.., Some(Attribute::Array(members))] => {
                let members: Lowered<Vec<_>> =
                    members.iter().map(|it| self.default_value(it, made, depth + 1)).collect();
                let ty = self.types.convert(ty)?;
                self.composite(ty, &members?)
            }
            _ => return Err(format!("`{reference}` is not a specialization constant")),
        };
        made.insert(id, value);
        Ok(value)
    }
}

pub(super) fn module(l: &mut Lowering<'_>, source: &Source) -> Lowered<Option<ValueId>> {
    let mut module = l.new_op(&builtin::MODULE, &[]);
    let (name, region) = (l.op(source).symbol_name().cloned(), l.op(source).regions()[0]);
    l.module_contents(module_block(l.builder.body, source.id), name.clone());
    name.into_iter().for_each(|name| module.set("sym_name", Attribute::String(name)));
    let region = take_region(l.builder.body, region);
    l.builder.add(module.region(region));
    Ok(None)
}

pub(super) fn function(l: &mut Lowering<'_>, source: &Source) -> Lowered<Option<ValueId>> {
    let op = l.op(source);
    let signature = op.symbol_type().and_then(Type::as_function).ok_or("it has no signature")?;
    let control = FunctionControl::from_bits_retain(op.enumerant("function_control").unwrap_or(0));
    let (from, to) = (op.regions()[0], l.builder.body.add_region());
    let mut convert =
        |types: &[Type]| types.iter().map(|&ty| l.types.convert(ty)).collect::<Lowered<Vec<_>>>();
    let ty = Type::function(convert(&signature.inputs)?, convert(&signature.results)?);
    let mut function = (l.new_op(&llvm::FUNC, &[]).region(to))
        .attribute("sym_name", l.attribute(source, "sym_name")?)
        .attribute("function_type", Attribute::Type(ty));
    // LLVM takes at most one of each pair.
    if control.contains(FunctionControl::DONT_INLINE) {
        function.set("no_inline", Attribute::Unit);
    } else if control.contains(FunctionControl::INLINE) {
        function.set("always_inline", Attribute::Unit);
    }
    if control.intersects(FunctionControl::PURE | FunctionControl::CONST) {
        let effect = if control.contains(FunctionControl::CONST) { "none" } else { "read" };
        let kinds = ["other", "argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1"];
        let effects = kinds.map(|kind| format!("{kind} = {effect}")).join(", ");
        let effects = Attribute::opaque(format!("#llvm.memory_effects<{effects}>"), None);
        function.set("memory_effects", effects);
    }
    l.builder.add(function);
    l.function_body(from, to);
    Ok(None)
}

pub(super) fn global_variable(l: &mut Lowering<'_>, source: &Source) -> Lowered<Option<ValueId>> {
    use StorageClass::*;
    let op = l.op(source);
    let (pointee, storage) = op.symbol_type().and_then(Type::as_pointer).ok_or("it has no type")?;
    let (name, location) = (l.variable_name(op), op.attribute("location").cloned());
    let initializer = op.attribute("initializer").cloned();
    let ty = l.types.convert(pointee)?;
    let region = match initializer {
        Some(constant) => {
            l.initializer(|l| l.default_value(&constant, &mut Default::default(), 0))?
        }
        None => l.builder.body.add_region(),
    };
    // The host provides the rest.
    let linkage = if matches!(storage, Private | Workgroup) { "private" } else { "external" };
    let mut global = l.new_global(ty, linkage, l.types.address_space(storage), region);
    if matches!(storage, Input | UniformConstant | PushConstant) {
        global.set("constant", Attribute::Unit);
    }
    location.into_iter().for_each(|location| global.set("location", location));
    l.builder.add(global.attribute("sym_name", Attribute::String(name)));
    Ok(None)
}

pub(super) fn address_of(l: &mut Lowering<'_>, source: &Source) -> Lowered<Option<ValueId>> {
    let name = l.variable_name(l.symbol(&l.attribute(source, "variable")?)?);
    let op = l.new_op(&llvm::ADDRESS_OF, &[]).attribute("global_name", Attribute::Symbol(name));
    Ok(l.finish(op, source.ty))
}

pub(super) fn reference_of(l: &mut Lowering<'_>, source: &Source) -> Lowered<Option<ValueId>> {
    l.default_value(&l.attribute(source, "spec_const")?, &mut Default::default(), 0).map(Some)
}

/// A constant for the host to read: the number of the mode, and an array of its values if any.
pub(super) fn execution_mode(l: &mut Lowering<'_>, source: &Source) -> Lowered<Option<ValueId>> {
    let mode = l.op(source).enumerant("execution_mode").unwrap_or(0);
    let (function, values) = (l.attribute(source, "fn")?, l.attribute(source, "values")?);
    let values = values.as_array().unwrap_or_default();
    let members = [Type::I32, llvm::array(values.len() as u32, Type::I32)];
    let ty = llvm::structure(&members[..if values.is_empty() { 1 } else { 2 }], false);
    let region = l.initializer(|l| {
        let (start, mode) = (l.value(&llvm::POISON, &[], ty), l.i32(mode));
        Ok((0..).zip(values).fold(l.with_member(start, &[0], mode), |so_far, (index, value)| {
            let value = l.literal(value.clone(), Type::I32);
            l.with_member(so_far, &[1, index], value)
        }))
    })?;
    let module = l.module.name.as_ref().map(|name| format!("_{name}")).unwrap_or_default();
    let function = function.as_symbol().map_or("", Name::as_str);
    let name = format!("__spv_{module}_{function}_execution_mode_info_{mode}");
    let global = l.new_global(ty, "external", 0, region).attribute("constant", Attribute::Unit);
    let name = l.module.symbols.fresh_name(&name);
    l.declare(name, global);
    Ok(None)
}
