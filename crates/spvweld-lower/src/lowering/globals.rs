//! The global variables and constants that lowering adds to the module around.

use smol_str::format_smolstr;
use spvweld_ir::attributes::enums;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Name, NewOp, OpId, Type, ValueId};
use spvweld_passes::rewrite::BlockSymbols;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{BuiltIn, StorageClass};

use super::Lowering;
use crate::refusal::{Lowered, refuse};

#[derive(Default)]
pub(super) struct Globals {
    symbols: BlockSymbols,
    /// Each group goes in front of those before it.
    added: Vec<Vec<OpId>>,
    variable_count: usize,
    /// The name of each builtin that has a variable, and that variable.
    builtins: Vec<(Name, OpId)>,
}

impl Lowering<'_> {
    pub(crate) fn lower_module_block(&mut self, block: BlockId) {
        let variables = self.body().ops_in(block).filter(|op| op.is(&spirv::GLOBAL_VARIABLE));
        let builtin = |op: spvweld_ir::OpRef<'_>| {
            Some((op.attribute("built_in")?.as_string()?.clone(), op.id))
        };
        let inner = Globals {
            symbols: BlockSymbols::of(self.body(), block),
            added: Vec::new(),
            variable_count: variables.clone().count(),
            builtins: variables.filter_map(builtin).collect(),
        };
        let outer = std::mem::replace(&mut self.globals, inner);
        self.lower_block(block);
        let added = std::mem::replace(&mut self.globals, outer).added;
        let added: Vec<_> = added.into_iter().rev().flatten().collect();
        added.iter().for_each(|&op| self.out.body[op].parent = block);
        self.out.body[block].ops.splice(0..0, added);
    }

    /// Starts a group of symbols that stay in the order that they are added in.
    pub(crate) fn start_symbols(&mut self) {
        self.globals.added.push(Vec::new());
    }

    /// Adds `op` to the module, under the name `wanted` if that is free.
    pub(crate) fn add_symbol(&mut self, wanted: &str, op: NewOp) -> (Name, OpId) {
        let name = self.globals.symbols.fresh_name(wanted);
        self.globals.variable_count += usize::from(op.def == &spirv::GLOBAL_VARIABLE);
        let op = op.attribute("sym_name", Attribute::String(name.clone()));
        let op = self.out.body.add_op(self.out.block, op);
        self.globals.symbols.insert(name.clone(), op);
        self.globals.added.last_mut().expect("a group of symbols").push(op);
        (name, op)
    }

    pub(crate) fn global_variable(&self, pointer: Type) -> NewOp {
        self.out.op(&spirv::GLOBAL_VARIABLE).attribute("type", Attribute::Type(pointer))
    }

    /// `stem`, with a number that no earlier variable of the module has.
    pub(crate) fn numbered(&self, stem: &str) -> Name {
        format_smolstr!("{stem}{}", self.globals.variable_count)
    }

    /// The address of a new variable that the workgroup shares.
    pub(crate) fn workgroup_variable(&mut self, pointer: Type) -> ValueId {
        self.start_symbols();
        let (name, _) =
            self.add_symbol(&self.numbered("__workgroup_mem__"), self.global_variable(pointer));
        self.out.address_of(name, pointer)
    }

    /// Loads a builtin of type `ty`.
    pub(crate) fn builtin(&mut self, builtin: BuiltIn, ty: Type) -> Lowered<ValueId> {
        let (name, pointer) =
            (enums::BUILT_IN.case(builtin as u32), Type::pointer(ty, StorageClass::Input));
        let name = name.expect("a builtin of the grammar");
        let variable = match self.globals.builtins.iter().find(|(known, _)| known == name) {
            Some(&(_, variable)) => variable,
            None => self.declare_builtin(builtin, name, pointer)?,
        };
        let variable = self.op(variable);
        let Some(symbol) =
            variable.symbol_name().filter(|_| variable.symbol_type() == Some(pointer))
        else {
            refuse!("the module declares `{name}` with a type other than `{pointer}`");
        };
        let address = self.out.address_of(symbol.clone(), pointer);
        Ok(self.load(address))
    }

    fn declare_builtin(
        &mut self,
        builtin: BuiltIn,
        name: &'static str,
        pointer: Type,
    ) -> Lowered<OpId> {
        if let Some(row) = Kind::BuiltIn.enumerant(builtin as u32) {
            self.environment().require_available(format_args!("`{name}`"), &row.availability)?;
        }
        let op =
            self.global_variable(pointer).attribute("built_in", Attribute::String(name.into()));
        self.start_symbols();
        let (_, variable) = self.add_symbol(&format!("__builtin__{name}__"), op);
        self.globals.builtins.push((name.into(), variable));
        Ok(variable)
    }
}
