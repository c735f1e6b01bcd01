//! `--convert-spirv-to-llvm`: SPIR-V ops to the LLVM dialect, for one invocation on a CPU.
//!
//! Each op is lowered alone, by its entry in [`table`]. The SPIR-V ops, their operands and their
//! types stay as they are until the very end, so a lowering can look at all of the source. It uses
//! source values freely in what it emits, and one last sweep puts their LLVM values in.
//!
//! The passes that lower a host program's launches are in [`host`].

mod bits;
mod composites;
mod control_flow;
mod conversions;
mod decorations;
mod emit;
mod functions;
mod host;
mod library;
mod math;
mod memory;
mod names;
mod pointers;
mod runtime;
mod symbols;
mod table;
mod types;

use smallvec::SmallVec;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::pass::{NO_EFFECT, UNSUPPORTED};
use spvweld_ir::ops::{Traits, builtin, spirv};
use spvweld_ir::{
    Attribute, BlockId, Body, Definition, NewOp, OpDef, OpId, OpRef, RegionId, Type, ValueId,
};
use spvweld_passes::Budget;
use spvweld_passes::fold::{Folded, fold};
use spvweld_passes::rewrite::{Builder, ValueMap, is_construct, module_block, take_ops};
use spvweld_passes::{OptionKind, Outcome, Pass, PassOption, PassSettings};

use pointers::{Misaligned, VolatileClasses, check_handed_on};
use symbols::Module;
use types::Types;

/// The passes of this crate.
pub static PASSES: &[&Pass] = &[&host::TO_CPU, &host::TO_VULKAN, &PASS];

static PASS: Pass = Pass {
    flag: "convert-spirv-to-llvm",
    summary: "Convert SPIR-V ops to the LLVM dialect",
    options: &[PassOption {
        name: "client-api",
        kind: OptionKind::OneOf(&["Unknown", "Metal", "OpenCL", "Vulkan", "WebGPU"]),
    }],
    run,
};

fn run(body: &mut Body, options: &PassSettings) -> Outcome {
    let client = options.text("client-api").unwrap_or("Unknown");
    wrap_lone_module(body);
    let mut types = Types::new(client == "OpenCL");
    let mut lowering = Lowering {
        misaligned: Misaligned::of(body, &mut types),
        volatile: VolatileClasses::of(body),
        budget: Budget::of(body),
        first_op_count: body.op_count(),
        builder: Builder::at_end(body, Body::ROOT, Default::default()),
        types,
        replaced: ValueMap::default(),
        retyped: Vec::new(),
        reused: Vec::new(),
        module: Module::default(),
        source: None,
        may_repeat: false,
        hoisted: Vec::new(),
        found: Vec::new(),
    };
    if !matches!(client, "Unknown" | "OpenCL") {
        let message = format!("`{client}` has no address spaces of its own, so all are 0");
        lowering.found.push(Diagnostic::new(NO_EFFECT, Default::default(), message));
    }
    lowering.module_contents(Body::ROOT, None);
    let Lowering { mut replaced, retyped, reused, found, .. } = lowering;
    replaced.apply(body);
    reused.into_iter().for_each(|(op, def)| body[op].def = def);
    retyped.into_iter().for_each(|(value, ty)| body[value].ty = ty);
    found
}

/// MLIR wraps a file in an implicit `module`, unless the file is a single `module`. A lone
/// `spirv.module` becomes one, so it needs an explicit wrapper to stay nested as it was.
fn wrap_lone_module(body: &mut Body) {
    let [module] = *body[Body::ROOT].ops else { return };
    if body[module].is(&spirv::MODULE) {
        let (region, span) = (body.add_region(), body[module].span);
        let block = body.append_block(region);
        body[Body::ROOT].ops.clear();
        body.append_op(Body::ROOT, NewOp::new(&builtin::MODULE, span).region(region));
        Builder::at_end(body, block, span).place(module);
    }
}

/// An `Err` says why there is no lowering.
type Lowered<T = ()> = Result<T, String>;

struct Lowering<'a> {
    builder: Builder<'a>,
    types: Types,
    misaligned: Misaligned,
    volatile: VolatileClasses,
    budget: Budget,
    /// How many ops the file had before the pass.
    first_op_count: usize,
    replaced: ValueMap,
    /// SPIR-V values that are kept, each with the LLVM type that it gets at the end of the pass.
    retyped: Vec<(ValueId, Type)>,
    /// SPIR-V ops that are kept, each with the LLVM op that it becomes at the end of the pass.
    reused: Vec<(OpId, &'static OpDef)>,
    module: Module,
    /// The op that is being lowered.
    source: Option<OpId>,
    /// Whether the op that is being lowered may run more than once in one call of its function.
    may_repeat: bool,
    /// Ops that have been created, and will be inserted at the start of the function.
    hoisted: Vec<OpId>,
    found: Outcome,
}

/// A SPIR-V op with at most one result, all of whose types convert.
struct SourceOp {
    id: OpId,
    def: &'static OpDef,
    operands: SmallVec<[ValueId; 4]>,
    /// The LLVM type of its result, or [`Type::NONE`].
    ty: Type,
}

impl Lowering<'_> {
    fn op(&self, source: &SourceOp) -> OpRef<'_> {
        self.builder.body.op(source.id)
    }

    fn attribute(&self, source: &SourceOp, name: &str) -> Lowered<Attribute> {
        self.op(source).attribute(name).cloned().ok_or_else(|| format!("it has no `{name}`"))
    }

    /// The type that `value` has in the source.
    fn source_type(&self, value: ValueId) -> Type {
        self.builder.type_of(value)
    }

    /// The source type of `value`, looking through a cast that [`Lowering::operand`] made.
    fn original_type(&self, value: ValueId) -> Type {
        let cast = self.builder.body.defining_op(value).filter(|op| op.is(&builtin::CAST));
        let ty = self.source_type(value);
        cast.filter(|_| !ty.is_spirv()).map_or(ty, |cast| cast.operand_type(0))
    }

    /// The LLVM type of `value`, which is known to have one.
    fn type_of(&mut self, value: ValueId) -> Type {
        self.types.convert(self.source_type(value)).unwrap_or(Type::UNKNOWN)
    }

    /// Lowers the blocks of `from`, and moves them to `to` with any blocks that lowering adds.
    fn region(&mut self, from: RegionId, to: RegionId) {
        let outside = self.builder.block;
        for (index, block) in
            std::mem::take(&mut self.builder.body[from].blocks).into_iter().enumerate()
        {
            self.may_repeat = index > 0;
            self.open(block, to);
            self.ops_of(block);
        }
        self.builder.block = outside;
    }

    /// Makes `block` the last of `region`, and the place for new ops.
    fn open(&mut self, block: BlockId, region: RegionId) {
        let body = &mut *self.builder.body;
        if body.owner(block).is_some_and(|owner| owner.def.is_spirv()) {
            let converted =
                |&it: &ValueId| (it, self.types.convert(body[it].ty).unwrap_or(Type::UNKNOWN));
            self.retyped.extend(body[block].arguments.iter().map(converted));
        }
        body[block].parent = region;
        body[region].blocks.push(block);
        self.builder.block = block;
    }

    fn ops_of(&mut self, block: BlockId) {
        for id in take_ops(self.builder.body, block) {
            if self.budget.is_overspent() {
                return;
            }
            self.builder.span = self.builder.body[id].span;
            self.source = Some(id);
            if !self.builder.body[id].def.is_spirv() {
                self.keep(id);
            } else if let Err(reason) = self.lower_within_budget(id) {
                let op = &self.builder.body[id];
                let message = format!("`{}` cannot be converted to LLVM: {reason}", op.name());
                self.found.push(Diagnostic::new(UNSUPPORTED, op.span, message));
            }
        }
    }

    /// One op may become dozens, and after inlining a small file may have a million of it.
    fn lower_within_budget(&mut self, id: OpId) -> Lowered {
        let lowered = self.lower(id);
        let added = self.builder.body.op_count() - self.first_op_count;
        if !self.budget.is_overspent() && !self.budget.spend_up_to(added as u64) {
            self.found.push(self.budget.error(self.builder.span, "the conversion"));
        }
        lowered
    }

    fn lower(&mut self, id: OpId) -> Lowered {
        let def = self.builder.body[id].def;
        if is_construct(&self.builder.body[id]) {
            return self.construct(id);
        }
        let rule = table::rule(def).ok_or("it has no counterpart on a CPU")?;
        let body = &*self.builder.body;
        decorations::check(body.op(id))?;
        check_handed_on(body, body[id].uses().skip(memory::accessed_operands(def)))?;
        let result = body[id].results.get(0);
        let ty = result.map_or(Ok(Type::NONE), |it| self.types.convert(self.source_type(it)))?;
        let value = match fold(self.builder.body, id) {
            Some(Folded::Value(value)) => Some(self.operand(value)?),
            Some(Folded::Constant(value)) => {
                Some(self.constant(&value, self.builder.body.op(id).result_type())?)
            }
            None => {
                let mut operands = self.builder.body[id].operands.clone();
                for operand in &mut operands {
                    *operand = self.operand(*operand)?;
                }
                rule.apply(self, &SourceOp { id, def, operands, ty })?
            }
        };
        if let Some((old, new)) = result.zip(value) {
            self.replace(old, new);
        }
        Ok(())
    }

    /// Returns whether the budget allows ops for `count` members of a `whole`. If not, the pass ends.
    fn can_write_members(&mut self, count: usize, whole: Type) -> bool {
        if !self.budget.is_overspent() && !self.budget.spend_on_members(count as u64, whole) {
            self.found.push(self.budget.error(self.builder.span, "writing out composites"));
        }
        !self.budget.is_overspent()
    }

    /// Lowers `source` in place, to the LLVM op `def` with the same operands and attributes.
    fn reuse(&mut self, source: &SourceOp, def: &'static OpDef) -> Option<ValueId> {
        let op = &mut self.builder.body[source.id];
        op.operands.copy_from_slice(&source.operands);
        let result = op.results.get(0);
        self.retyped.extend(result.map(|it| (it, source.ty)));
        self.reused.push((source.id, def));
        self.builder.place(source.id);
        result
    }

    fn replace(&mut self, old: ValueId, new: ValueId) {
        self.replaced.replace(old, new);
        self.builder.body.value_names.inherit(old, new);
    }

    /// Prepares `value` as the operand of an LLVM op. A value of another dialect is cast.
    #[inline]
    fn operand(&mut self, value: ValueId) -> Lowered<ValueId> {
        let ty = self.types.convert(self.source_type(value))?;
        Ok(match ty == self.source_type(value) || self.is_lowered(value) {
            true => value,
            false => self.builder.value(&builtin::CAST, &[value], ty),
        })
    }

    fn is_lowered(&self, value: ValueId) -> bool {
        let body = &*self.builder.body;
        match body[value].definition {
            Definition::Result(op) => body[op].def.is_spirv(),
            Definition::Argument(block) => body
                .owner(block)
                .is_some_and(|owner| matches!(owner.def.dialect(), "spirv" | "llvm")),
            Definition::Missing => false,
        }
    }

    /// Keeps an op of another dialect with its types, and lowers the ops in its regions.
    fn keep(&mut self, id: OpId) {
        let mut uses: Vec<_> = self.builder.body[id].uses().collect();
        for value in &mut uses {
            let ty = self.source_type(*value);
            if self.is_lowered(*value) && self.type_of(*value) != ty {
                *value = self.builder.value(&builtin::CAST, &[*value], ty);
            }
        }
        self.builder.body[id].uses_mut().zip(uses).for_each(|(old, new)| *old = new);
        self.builder.place(id);
        let op = self.builder.body.op(id);
        if op.def.has_any(Traits::SYMBOL_TABLE) {
            return self.module_contents(module_block(op.body, id), op.symbol_name().cloned());
        }
        op.regions().to_vec().into_iter().for_each(|region| self.function_body(region, region));
    }
}
