//! Carries the new type of a pointer to all that is computed from it.
//!
//! A logical pointer cannot be cast, so the type has to follow it through access chains, branches
//! and calls. It stops at a load or a store, where the value is copied member by member.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_diagnostics::Diagnostic;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, NewOp, OpId, Type, ValueId};
use spvweld_spec::spirv::StorageClass;

use crate::budget::Budget;
use crate::rewrite::{BlockSymbols, Builder, ValueMap, module_block, take_ops};

/// One serves all modules of a file.
pub(crate) struct Retyper {
    pub(crate) replaced: ValueMap,
    budget: Budget,
}

impl Retyper {
    pub(crate) fn of(body: &Body) -> Retyper {
        Retyper { replaced: ValueMap::default(), budget: Budget::of(body) }
    }

    /// The values of `module` in `changed` have been given types with a layout. Their users follow.
    pub(crate) fn follow(
        &mut self,
        body: &mut Body,
        module: OpId,
        changed: Vec<ValueId>,
    ) -> Option<Diagnostic> {
        if changed.is_empty() || self.budget.is_overspent() {
            return None;
        }
        for block in carry_types(body, module, changed) {
            for op in take_ops(body, block) {
                let span = body[op].span;
                self.place_with_copy(&mut Builder::at_end(body, block, span), op);
                if self.budget.is_overspent() {
                    return Some(self.budget.error(span, "copying composites member by member"));
                }
            }
        }
        self.replaced.apply_within(body, module);
        None
    }

    /// Appends the op `id`. If it loads or stores another type than it used to, that is converted.
    fn place_with_copy(&mut self, builder: &mut Builder<'_>, id: OpId) {
        let op = builder.body.op(id);
        match op.operands.first().and_then(|&it| builder.type_of(it).pointee()) {
            Some(pointee) if op.is(&spirv::LOAD) && op.result_type() != pointee => {
                let (old, wanted) = (op.result(), op.result_type());
                let load = builder.op(&spirv::LOAD).operands([op.operands[0]]).result(pointee);
                let loaded = builder.add_value(NewOp { attributes: op.attributes.clone(), ..load });
                self.replaced.replace(old, convert(builder, loaded, wanted, &mut self.budget));
            }
            Some(pointee) if op.is(&spirv::STORE) => {
                let value = op.operands[1];
                builder.body[id].operands[1] = convert(builder, value, pointee, &mut self.budget);
                builder.place(id);
            }
            _ => builder.place(id),
        }
    }
}

/// Returns the blocks in which a pointer with a new type is loaded from or stored to.
fn carry_types(body: &mut Body, module: OpId, changed: Vec<ValueId>) -> Vec<BlockId> {
    let mut users: FxHashMap<ValueId, Vec<OpId>> = FxHashMap::default();
    let may_change = |&value: &ValueId| {
        body[value].ty.as_pointer().is_some_and(|(_, storage)| storage != StorageClass::Function)
    };
    for op in body.op(module).walk() {
        for pointer in op.uses().filter(may_change) {
            users.entry(pointer).or_default().push(op.id);
        }
    }
    let symbols = BlockSymbols::of(body, module_block(body, module));
    let mut flow = Flow { body, symbols, reached: changed.iter().copied().collect(), changed };
    let (mut blocks, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(pointer) = flow.changed.pop() {
        for &user in users.get(&pointer).into_iter().flatten() {
            flow.update(user, pointer);
            let op = &flow.body[user];
            if (op.is(&spirv::LOAD) || op.is(&spirv::STORE)) && seen.insert(op.parent) {
                blocks.push(op.parent);
            }
        }
    }
    blocks
}

struct Flow<'a> {
    body: &'a mut Body,
    symbols: BlockSymbols,
    /// A value changes once. If two types reach it, the verifier reports the second.
    reached: FxHashSet<ValueId>,
    changed: Vec<ValueId>,
}

impl Flow<'_> {
    fn set(&mut self, value: ValueId, ty: Type) {
        if self.body[value].ty != ty && self.reached.insert(value) {
            self.body[value].ty = ty;
            self.changed.push(value);
        }
    }

    fn update(&mut self, user: OpId, pointer: ValueId) {
        let (op, ty) = (self.body.op(user), self.body[pointer].ty);
        let matching = |given: &[ValueId], takers: &[ValueId]| {
            let pairs = given.iter().zip(takers);
            pairs.filter(|&(&it, _)| it == pointer).map(|(_, &taker)| taker).collect::<Vec<_>>()
        };
        let chain = |skipped: usize| {
            let (pointee, storage) = ty.as_pointer()?;
            let index = |&value: &ValueId| self.body.constant_integer(value).unwrap_or(0) as u32;
            let mut indices = op.operands[skipped..].iter().map(index);
            Some(Type::pointer(indices.try_fold(pointee, Type::member)?, storage))
        };
        let result_type = match op.def {
            def if def == &spirv::ACCESS_CHAIN => chain(1),
            def if def == &spirv::PTR_ACCESS_CHAIN => chain(2),
            def if def == &spirv::IN_BOUNDS_PTR_ACCESS_CHAIN => chain(2),
            def if def == &spirv::SELECT || def.name == "spirv.CopyObject" => Some(ty),
            def if def == &spirv::LOAD => ty.pointee().filter(|it| it.pointee().is_some()),
            _ => None,
        };
        if let Some(result_type) = result_type {
            return self.set(op.result(), result_type);
        }
        let callee = op.attribute("callee").and_then(|it| self.symbols.get(it.as_symbol()?));
        let entry = callee.and_then(|callee| self.body.op(callee).blocks().next());
        let takers = match (entry, op.parent_op()) {
            (Some(entry), _) => matching(&op.operands, &self.body[entry].arguments),
            (_, Some(construct)) if op.is(&spirv::MERGE) => {
                matching(&op.operands, &construct.results.iter().collect::<Vec<_>>())
            }
            _ => (op.successors().iter())
                .flat_map(|it| matching(&it.arguments, &self.body[it.block].arguments))
                .collect(),
        };
        takers.into_iter().for_each(|taker| self.set(taker, ty));
        if let (Some(callee), Some(entry)) = (callee, entry) {
            let inputs = self.body[entry].arguments.iter().map(|&it| self.body[it].ty);
            let ty = Type::function(inputs, self.body.op(user).result_types());
            self.body[callee].attributes.set("function_type", Attribute::Type(ty));
        }
    }
}

/// `value` as a `wanted`, which differs from its type only in layout.
fn convert(
    builder: &mut Builder<'_>,
    value: ValueId,
    wanted: Type,
    budget: &mut Budget,
) -> ValueId {
    let ty = builder.type_of(value);
    if ty == wanted {
        return value;
    }
    if ty.pointee().is_some() {
        return builder.value(&spirv::BITCAST, &[value], wanted);
    }
    let count = ty.member_count().filter(|&count| budget.spend_on_members(count.into(), ty));
    let Some(count) = count else { return value };
    let member = |index: u32| {
        let extract = builder.op(&spirv::COMPOSITE_EXTRACT).operands([value]);
        let extract = extract.attribute("indices", Attribute::array([Attribute::i32(index)]));
        let part = builder.add_value(extract.result(ty.member(index)?));
        Some(convert(builder, part, wanted.member(index)?, budget))
    };
    match (0..count).map(member).collect::<Option<Vec<_>>>() {
        Some(members) => builder.value(&spirv::COMPOSITE_CONSTRUCT, &members, wanted),
        None => value,
    }
}
