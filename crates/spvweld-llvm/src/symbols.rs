//! Modules, and the variables and specialization constants in them.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_ir::ops::{builtin, llvm};
use spvweld_ir::{Attribute, BlockId, Name, NewOp, OpId, OpRef, RegionId, Type, ValueId};
use spvweld_passes::rewrite::{BlockSymbols, module_block, take_region};
use spvweld_spec::spirv::StorageClass;

use crate::emit::keyword;
use crate::library::{LibraryNames, captures};
use crate::names::{LlvmNames, LlvmSymbol, is_import};
use crate::{Lowered, Lowering, SourceOp, decorations};

/// The module that is being lowered.
#[derive(Default)]
pub(crate) struct Module {
    name: Option<Name>,
    /// The key is the symbol's name in the SPIR-V module.
    symbols: BlockSymbols,
    pub(crate) names: LlvmNames,
    /// Ops that will be inserted at the start of the module, in reverse order.
    declarations: Vec<OpId>,
}

impl Lowering<'_> {
    pub(crate) fn module_contents(&mut self, block: BlockId, name: Option<Name>) {
        let symbols = BlockSymbols::of(self.builder.body, block);
        let names = LlvmNames::of_module(self.builder.body, block, &LibraryNames::of_module(block));
        let inner = Module { name, symbols, names, declarations: Vec::new() };
        let outer = (std::mem::replace(&mut self.module, inner), self.builder.block);
        self.builder.block = block;
        self.types.lay_out_as_at(self.builder.body.owner(block));
        let first_reused = self.reused.len();
        self.ops_of(block);
        if !self.module.names.stand_ins.is_empty() {
            let body = &*self.builder.body;
            let new = body.walk_from(&body[block].ops).map(|op| op.def.name);
            let reused = self.reused[first_reused..].iter().map(|(_, def)| def.name);
            self.found.extend(captures(body, &self.module.names.stand_ins, new.chain(reused)));
        }
        let mut declarations = std::mem::take(&mut self.module.declarations);
        declarations.reverse();
        self.prepend(block, declarations);
        (self.module, self.builder.block) = outer;
        self.types.lay_out_as_at(self.builder.body.owner(self.builder.block));
    }

    pub(crate) fn prepend(&mut self, block: BlockId, ops: Vec<OpId>) {
        ops.iter().for_each(|&op| self.builder.body[op].parent = block);
        self.builder.body[block].ops.splice(0..0, ops);
    }

    /// Inserts `op` at the start of the module, as the definition of `name`.
    pub(crate) fn declare(&mut self, name: Name, op: NewOp) {
        let op = op.attribute("sym_name", Attribute::String(name.clone()));
        let op = self.builder.body.add_op(self.builder.block, op);
        self.module.names.owners.insert(name, op);
        self.module.declarations.push(op);
    }

    pub(crate) fn symbol(&self, reference: &Attribute) -> Lowered<OpRef<'_>> {
        let op = reference.as_symbol().and_then(|name| self.module.symbols.get(name));
        Ok(self.builder.body.op(op.ok_or_else(|| format!("the module has no `{reference}`"))?))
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

    /// The default value of a specialization constant. `made` caches those that are built already.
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

pub(crate) fn module(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let mut module = l.new_op(&builtin::MODULE, &[]);
    let (name, region) = (l.op(source).symbol_name().cloned(), l.op(source).regions()[0]);
    l.module_contents(module_block(l.builder.body, source.id), name.clone());
    name.into_iter().for_each(|name| module.set("sym_name", Attribute::String(name)));
    let region = take_region(l.builder.body, region);
    l.builder.add(module.region(region));
    Ok(None)
}

pub(crate) fn global_variable(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    use StorageClass::*;
    let Some(LlvmSymbol { name, linkage }) = l.linked(source.id)? else { return Ok(None) };
    let op = l.op(source);
    let (pointee, storage) = op.symbol_type().and_then(Type::as_pointer).ok_or("it has no type")?;
    let (location, alignment) = (op.attribute("location").cloned(), decorations::alignment(op)?);
    let is_exported = linkage.is_some() && !is_import(op) && op.attribute("binding").is_none();
    let initializer = op.attribute("initializer").cloned();
    let ty = l.types.convert(pointee)?;
    let region = match initializer {
        Some(constant) => {
            l.initializer(|l| l.default_value(&constant, &mut Default::default(), 0))?
        }
        // Without an initializer, LLVM would take it for a declaration.
        None if is_exported => l.initializer(|l| Ok(l.value(&llvm::ZERO, &[], ty)))?,
        None => l.builder.body.add_region(),
    };
    // The host provides the rest.
    let is_private = matches!(storage, Private | Workgroup);
    let linkage = linkage.unwrap_or(if is_private { "private" } else { "external" });
    let mut global = l.new_global(ty, linkage, l.types.address_space(storage), region);
    if matches!(storage, Input | UniformConstant | PushConstant) {
        global.set("constant", Attribute::Unit);
    }
    if let Some(bytes) = alignment {
        global.set("alignment", l.types.alignment_of_variable(pointee, bytes)?);
    }
    location.into_iter().for_each(|location| global.set("location", location));
    l.builder.add(global.attribute("sym_name", Attribute::String(name)));
    Ok(None)
}

pub(crate) fn address_of(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let name = l.module.names.of(l.symbol(&l.attribute(source, "variable")?)?);
    let op = l.new_op(&llvm::ADDRESS_OF, &[]).attribute("global_name", Attribute::Symbol(name));
    Ok(l.finish(op, source.ty))
}

pub(crate) fn reference_of(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    l.default_value(&l.attribute(source, "spec_const")?, &mut Default::default(), 0).map(Some)
}

/// A constant for the host to read: the number of the mode, and an array of its values if any.
pub(crate) fn execution_mode(l: &mut Lowering<'_>, source: &SourceOp) -> Lowered<Option<ValueId>> {
    let mode = l.op(source).enumerant("execution_mode").unwrap_or(0);
    decorations::check_mode(mode)?;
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
    let name = l.module.names.owners.fresh_name(&name);
    l.declare(name, global);
    Ok(None)
}
