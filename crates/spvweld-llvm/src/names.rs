//! The name and linkage that each symbol of a module has in LLVM.
//!
//! SPIR-V links by the name in `LinkageAttributes`, and LLVM by a symbol's own. So those names are
//! given out first. Any other symbol keeps its name unless that is taken, or is the C library's.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;
use spvweld_ir::ops::spirv;
use spvweld_ir::{BlockId, Body, Name, OpId, OpRef};
use spvweld_passes::rewrite::BlockSymbols;
use spvweld_spec::spirv::LinkageType;

use crate::library::LibraryNames;
use crate::{Lowered, Lowering};

#[derive(Default)]
pub(crate) struct LlvmNames {
    by_op: FxHashMap<OpId, Name>,
    /// By its name in LLVM: the op that defines each symbol, or else the first that declares it.
    pub(crate) owners: BlockSymbols,
    /// The definitions that have a name of the C library and must keep it, as others link to them.
    pub(crate) stand_ins: FxHashMap<Name, OpId>,
}

/// A function or variable as LLVM's linker sees it.
pub(crate) struct LlvmSymbol {
    pub(crate) name: Name,
    /// LLVM's keyword, if the symbol has `LinkageAttributes`.
    pub(crate) linkage: Option<&'static str>,
}

pub(crate) fn is_import(op: OpRef<'_>) -> bool {
    spirv::linkage(&op.attributes).is_some_and(|(_, kind)| kind == LinkageType::Import)
}

/// A variable with a binding has that in its name, which is how a host finds it.
fn bound_name(variable: OpRef<'_>) -> Option<Name> {
    let (set, binding) = (variable.integer("descriptor_set")?, variable.integer("binding")?);
    let module = variable.parent_op().filter(|it| it.is(&spirv::MODULE))?;
    let prefix = module.symbol_name().map(|it| format!("{it}_")).unwrap_or_default();
    let name = variable.symbol_name()?;
    Some(format_smolstr!("{prefix}{name}_descriptor_set{set}_binding{binding}"))
}

impl LlvmNames {
    /// For the module whose block is `block`.
    pub(crate) fn of_module(body: &Body, block: BlockId, library: &LibraryNames) -> LlvmNames {
        let entry_points = body.ops_in(block).filter(|op| op.is(&spirv::ENTRY_POINT));
        let kernels: FxHashSet<_> =
            entry_points.filter_map(|op| op.attribute("fn")?.as_symbol()).collect();
        let (mut names, mut movable) = (LlvmNames::default(), Vec::new());
        for op in body.ops_in(block) {
            let Some(own) = op.symbol_name() else { continue };
            if op.is(&spirv::FUNC) || op.is(&spirv::GLOBAL_VARIABLE) {
                let linked = || spirv::linkage(&op.attributes).map(|(name, _)| name.clone());
                match bound_name(op).or_else(linked) {
                    Some(name) => names.fix(op, name, library),
                    None => movable.push((op, own)),
                }
            } else if op.is(&spirv::MODULE) || !op.def.is_spirv() {
                names.owners.insert(own.clone(), op.id);
            }
        }
        let mut displaced = Vec::new();
        for (op, own) in movable {
            // The host calls a kernel by its name, and provides a function that has no body.
            let is_for_host = kernels.contains(own)
                || op.attribute(spvweld_passes::ENTRY_POINT_ABI).is_some()
                || is_declaration(op);
            match names.owners.get(own).is_none() && (is_for_host || !library.contains(body, own)) {
                true => names.fix(op, own.clone(), library),
                false => displaced.push((op.id, own)),
            }
        }
        for (op, own) in displaced {
            let name = names.owners.fresh_name(&format!("spirv.{own}"));
            names.owners.insert(name.clone(), op);
            names.by_op.insert(op, name);
        }
        names
    }

    fn fix(&mut self, op: OpRef<'_>, name: Name, library: &LibraryNames) {
        let owner = self.owners.get(&name).map(|it| op.body.op(it));
        if owner.is_none_or(|it| is_import(it) && !is_import(op)) {
            self.owners.insert(name.clone(), op.id);
        }
        if !is_declaration(op) && library.contains(op.body, &name) {
            self.stand_ins.insert(name.clone(), op.id);
        }
        self.by_op.insert(op.id, name);
    }

    pub(crate) fn of(&self, symbol: OpRef<'_>) -> Name {
        self.by_op.get(&symbol.id).or(symbol.symbol_name()).cloned().unwrap_or_default()
    }

    pub(crate) fn stands_in_for_library(&self, name: &str) -> bool {
        self.stand_ins.contains_key(name)
    }
}

pub(crate) fn is_declaration(op: OpRef<'_>) -> bool {
    is_import(op) || op.is(&spirv::FUNC) && op.blocks().next().is_none()
}

impl Lowering<'_> {
    /// `None` for an import of what another op of the module already declares or defines.
    pub(crate) fn linked(&self, symbol: OpId) -> Lowered<Option<LlvmSymbol>> {
        let op = self.builder.body.op(symbol);
        let name = self.module.names.of(op);
        if let Some(owner) = self.module.names.owners.get(&name).filter(|&it| it != symbol) {
            return match is_import(op) && op.symbol_type() == op.body.op(owner).symbol_type() {
                true => Ok(None),
                false => Err(format!("another symbol of the module is linked as `{name}` too")),
            };
        }
        let linkage = spirv::linkage(&op.attributes).map(|(_, kind)| match kind {
            LinkageType::Export | LinkageType::Import => "external",
            // `linkonce_odr` would let LLVM drop a definition that only other modules use.
            LinkageType::LinkOnceODR => "weak_odr",
            _ => "weak",
        });
        Ok(Some(LlvmSymbol { name, linkage }))
    }
}
