//! Writes a reduction out as the loops of a workgroup.
//!
//! Invocation `i` of `n` combines the elements `i`, `i + n`, `i + 2n` and so on. The workgroup then
//! combines these partial results, and the first invocation stores the total. If the outputs have
//! many elements, invocation `i` instead computes their elements `i`, `i + n` and so on by itself.

use rustc_hash::FxHashMap;
use spvweld_ir::attributes::kernel_enums::{
    self as cases, AddressSpace, IntegerPredicate, Reduction as Operation,
};
use spvweld_ir::attributes::{enums, floats};
use spvweld_ir::ops::{affine, arith, gpu, linalg, memref, scf, spirv};
use spvweld_ir::types::Dimension;
use spvweld_ir::{Attribute, BlockId, Body, NewOp, OpDef, OpId, Type, TypeKind, ValueId};
use spvweld_passes::rewrite::{Builder, ValueMap, take_ops};
use spvweld_spec::Version;
use spvweld_spec::spirv::{Capability, Scope};

use super::loops::{Length, Subscript};
use super::reduction::{Combiner, Reduction};
use crate::environment::Environment;
use crate::lowering::{Values, with_enum};

/// From this many elements of an output on, the invocations share out the elements. To combine
/// partial results for each would then take longer than the reduction itself.
const MANY_ELEMENTS: u64 = 256;

/// The invocations that run a function.
pub(super) struct Workgroup<'a> {
    pub(super) size: [u64; 3],
    pub(super) environment: &'a Environment,
    pub(super) reductions: &'a FxHashMap<OpId, Reduction>,
}

impl Workgroup<'_> {
    pub(super) fn expand(&self, body: &mut Body, function: OpId, replacements: &mut ValueMap) {
        let entry = body.op(function).blocks().next().expect("a function with a reduction");
        let has_work = |op: &spvweld_ir::OpRef<'_>| {
            op.is(&memref::STORE) || self.reductions.contains_key(&op.id)
        };
        let mut blocks: Vec<_> =
            body.op(function).walk().filter(has_work).map(|op| op.parent).collect();
        blocks.sort_unstable();
        blocks.dedup();
        let (span, ops) = (body[function].span, take_ops(body, entry));
        let mut source = Source { out: Builder::at_end(body, entry, span), origin: function };
        let own = source.invocation_index(self.size);
        let zero = source.index(0);
        let is_first = source.equals(own, zero);
        source.out.body[entry].ops.extend(ops);
        let mut expansion = Expansion {
            source,
            workgroup: self,
            own,
            is_first,
            replacements,
            entry,
            shared: FxHashMap::default(),
        };
        blocks.into_iter().for_each(|block| expansion.block(block));
        expansion.replacements.apply_within(expansion.source.out.body, function);
    }

    fn count(&self) -> u64 {
        self.size.iter().product()
    }

    /// Whether `gpu.all_reduce` may become one instruction.
    fn has_own_instructions(&self) -> bool {
        self.environment.is_opencl() && self.environment.has(Capability::Groups)
    }

    /// Whether subgroups are to reduce values of type `ty`.
    fn has_subgroups_for(&self, ty: Type) -> bool {
        let environment = self.environment;
        // Before Vulkan 1.2, which has SPIR-V 1.5, a device may lack `shaderSubgroupExtendedTypes`.
        let is_extended = ty != Type::F64 && !matches!(ty.width(), Some(1 | 32));
        !self.has_own_instructions()
            && environment.has(Capability::GroupNonUniformArithmetic)
            && environment.require_op(&spirv::GROUP_NON_UNIFORM_ELECT).is_ok()
            && (!is_extended || environment.target.version() >= Version::V1_5)
    }
}

/// Adds the ops that a kernel is written with.
struct Source<'a> {
    out: Builder<'a>,
    /// The op that the new ones stand for. Messages about them give its name.
    origin: OpId,
}

impl Source<'_> {
    fn add(&mut self, mut op: NewOp) -> Values {
        let origin = &self.out.body[self.origin];
        op.extras_mut().foreign_name = Some(origin.name().into());
        op.extras_mut().location = origin.location().cloned();
        let op = self.out.add(op);
        self.out.body[op].results.iter().collect()
    }

    fn value(&mut self, def: &'static OpDef, operands: &[ValueId], ty: Type) -> ValueId {
        self.add(self.out.op(def).operands(operands.iter().copied()).result(ty))[0]
    }

    fn constant(&mut self, bits: u64, ty: Type) -> ValueId {
        self.add(
            self.out
                .op(&arith::CONSTANT)
                .attribute("value", Attribute::Scalar { bits, ty })
                .result(ty),
        )[0]
    }

    fn index(&mut self, value: u64) -> ValueId {
        self.constant(value, Type::INDEX)
    }

    fn equals(&mut self, lhs: ValueId, rhs: ValueId) -> ValueId {
        let op = self.out.op(&arith::CMPI).operands([lhs, rhs]).result(Type::I1);
        let predicate = Attribute::integer(IntegerPredicate::Eq as i64, Type::I64);
        self.add(op.attribute("predicate", predicate))[0]
    }

    /// The number of the invocation within a workgroup of `size`.
    fn invocation_index(&mut self, size: [u64; 3]) -> ValueId {
        let mut index = None;
        for axis in (0..3).rev().filter(|&axis| axis == 0 || size[axis] > 1) {
            let id = self.out.op(&gpu::THREAD_ID).result(Type::INDEX);
            let id = self.add(with_enum(id, "dimension", &cases::AXIS, axis as u32))[0];
            index = Some(index.map_or(id, |outer| {
                let size = self.index(size[axis]);
                let start = self.value(&arith::MULI, &[outer, size], Type::INDEX);
                self.value(&arith::ADDI, &[start, id], Type::INDEX)
            }));
        }
        index.expect("the x axis")
    }

    /// How often a loop of the Linalg op that is being expanded goes round.
    fn length(&mut self, length: Length) -> ValueId {
        match length {
            Length::Fixed(length) => self.index(length),
            Length::OfOperand { operand, dimension } => {
                let memory = self.out.body[self.origin].operands[operand];
                let dimension = self.index(dimension as u64);
                self.value(&memref::DIM, &[memory, dimension], Type::INDEX)
            }
        }
    }

    fn load(&mut self, memory: ValueId, indices: &[ValueId]) -> ValueId {
        let (_, element) = self.out.type_of(memory).as_shaped().expect("a memref");
        self.value(&memref::LOAD, &[&[memory], indices].concat(), element)
    }

    fn store(&mut self, value: ValueId, memory: ValueId, indices: &[ValueId]) {
        self.add(
            self.out.op(&memref::STORE).operands([value, memory]).operands(indices.iter().copied()),
        );
    }

    fn barrier(&mut self) {
        self.add(self.out.op(&gpu::BARRIER));
    }

    /// Goes on in a new block of a new region of `op`, which is to be added to the block returned.
    fn open(&mut self, op: &mut NewOp) -> BlockId {
        let region = self.out.body.add_region();
        op.extras_mut().regions.push(region);
        let block = self.out.body.append_block(region);
        std::mem::replace(&mut self.out.block, block)
    }

    fn close(&mut self, op: NewOp, outer: BlockId, yielded: &[ValueId]) -> Values {
        self.add(self.out.op(&scf::YIELD).operands(yielded.iter().copied()));
        self.out.block = outer;
        self.add(op)
    }
}

struct Expansion<'a> {
    source: Source<'a>,
    workgroup: &'a Workgroup<'a>,
    /// The number of the invocation, and whether it is 0.
    own: ValueId,
    is_first: ValueId,
    replacements: &'a mut ValueMap,
    /// The first block of the function, which allocates the `shared` memory.
    entry: BlockId,
    shared: FxHashMap<(usize, Type), ValueId>,
}

impl Expansion<'_> {
    fn block(&mut self, block: BlockId) {
        self.source.out.block = block;
        for op in take_ops(self.source.out.body, block) {
            (self.source.origin, self.source.out.span) = (op, self.source.out.body[op].span);
            if let Some(reduction) = self.workgroup.reductions.get(&op) {
                match reduction.separate_elements() {
                    Some(count @ MANY_ELEMENTS..) => self.share_out_elements(reduction, count),
                    _ => self.parallel_loops(reduction, &mut Vec::new()),
                }
            } else if self.source.out.body[op].is(&memref::STORE) {
                // The others may still have to read the old value.
                self.source.barrier();
                self.in_first_invocation(|this| this.source.out.place(op));
            } else {
                self.source.out.place(op);
            }
        }
    }

    fn when(&mut self, condition: ValueId, then: impl FnOnce(&mut Self)) {
        let mut op = self.source.out.op(&scf::IF).operands([condition]);
        let outer = self.source.open(&mut op);
        then(self);
        let no_else = self.source.out.body.add_region();
        self.source.close(op.region(no_else), outer, &[]);
    }

    /// The other invocations wait, and then see what the first one wrote.
    fn in_first_invocation(&mut self, then: impl FnOnce(&mut Self)) {
        self.when(self.is_first, then);
        self.source.barrier();
    }

    /// An `scf.for` with these `bounds` and step. `step` is given the counter and the carried values.
    fn repeat(
        &mut self,
        bounds: [ValueId; 3],
        initial: &[ValueId],
        step: impl FnOnce(&mut Self, ValueId, &[ValueId]) -> Values,
    ) -> Values {
        let op = self.source.out.op(&scf::FOR).attribute("unsignedCmp", Attribute::Unit);
        let mut op = op.operands(bounds).operands(initial.iter().copied());
        op.result_types.extend(initial.iter().map(|&it| self.source.out.type_of(it)));
        let outer = self.source.open(&mut op);
        let out = &mut self.source.out;
        let counter = out.body.add_argument(out.block, Type::INDEX);
        let carried: Values =
            op.result_types.iter().map(|&ty| out.body.add_argument(out.block, ty)).collect();
        let next = step(self, counter, &carried);
        self.source.close(op, outer, &next)
    }

    /// The whole workgroup goes through the elements of the outputs together. `counters` are those
    /// of the loops around, with a stand-in for the loop that reduces.
    fn parallel_loops(&mut self, reduction: &Reduction, counters: &mut Vec<ValueId>) {
        let loops = &reduction.loops;
        match loops.lengths.get(counters.len()) {
            None => self.reduce(reduction, counters),
            Some(&length) if counters.len() == loops.reduced || length == Length::Fixed(1) => {
                counters.push(self.source.index(0));
                self.parallel_loops(reduction, counters);
            }
            Some(&length) => {
                let [zero, one] = [0, 1].map(|it| self.source.index(it));
                let bounds = [zero, self.source.length(length), one];
                self.repeat(bounds, &[], |this, counter, _| {
                    counters.push(counter);
                    this.parallel_loops(reduction, counters);
                    Values::new()
                });
            }
        }
    }

    fn indices(&mut self, subscripts: &[Subscript], counters: &[ValueId]) -> Values {
        let index = |subscript: &Subscript| match *subscript {
            Subscript::Loop(number) => counters[number],
            Subscript::Constant(value) => self.source.index(value),
            Subscript::Computed(ref map) => {
                let op = self.source.out.op(&affine::APPLY).attribute("map", map.clone());
                self.source.add(op.operands(counters.iter().copied()).result(Type::INDEX))[0]
            }
        };
        subscripts.iter().map(index).collect()
    }

    /// Has each invocation compute its share of the `count` elements of each output alone.
    fn share_out_elements(&mut self, reduction: &Reduction, count: u64) {
        let loops = &reduction.loops;
        let [zero, one, end, step] =
            [0, 1, count, self.workgroup.count()].map(|it| self.source.index(it));
        // The others may still have to read the old values.
        self.source.barrier();
        self.repeat([self.own, end, step], &[], |this, mut rest, _| {
            let mut counters = vec![zero; loops.lengths.len()];
            for number in loops.parallel().rev() {
                let operands = [rest, this.source.length(loops.lengths[number])];
                counters[number] = this.source.value(&arith::REMUI, &operands, Type::INDEX);
                rest = this.source.value(&arith::DIVUI, &operands, Type::INDEX);
            }
            let outputs = this.output_elements(reduction, &counters);
            let old: Values =
                outputs.iter().map(|(output, place)| this.source.load(*output, place)).collect();
            let totals = this.take_in(reduction, &mut counters, [zero, one], &old);
            for (total, (output, place)) in totals.into_iter().zip(outputs) {
                this.source.store(total, output, &place);
            }
            Values::new()
        });
        self.source.barrier();
    }

    /// Each output, with the indices of its element for these `counters`.
    fn output_elements(
        &mut self,
        reduction: &Reduction,
        counters: &[ValueId],
    ) -> Vec<(ValueId, Values)> {
        let operands = self.source.out.body[self.source.origin].operands.clone();
        let outputs =
            operands.iter().zip(&reduction.loops.subscripts).skip(reduction.input_count());
        outputs.map(|(&output, subscripts)| (output, self.indices(subscripts, counters))).collect()
    }

    /// Combines the `initial` values with every `step`th term of the reduction, from the `first` on.
    fn take_in(
        &mut self,
        reduction: &Reduction,
        counters: &mut [ValueId],
        [first, step]: [ValueId; 2],
        initial: &[ValueId],
    ) -> Values {
        let loops = &reduction.loops;
        let operands = self.source.out.body[self.source.origin].operands.clone();
        let length = self.source.length(loops.lengths[loops.reduced]);
        self.repeat([first, length, step], initial, |this, counter, carried| {
            counters[loops.reduced] = counter;
            let element = |(&input, subscripts): (&ValueId, &Vec<_>)| {
                let indices = this.indices(subscripts, counters);
                let is_memref = this.source.out.type_of(input).as_shaped().is_some();
                if is_memref { this.source.load(input, &indices) } else { input }
            };
            let inputs = operands[..reduction.input_count()].iter();
            let mut arguments: Values = inputs.zip(&loops.subscripts).map(element).collect();
            arguments.extend_from_slice(carried);
            this.move_body(&reduction.combiners, &arguments, counters)
        })
    }

    /// Has the whole workgroup compute one element of each output.
    fn reduce(&mut self, reduction: &Reduction, counters: &mut [ValueId]) {
        let (combiners, outputs) =
            (&reduction.combiners, self.output_elements(reduction, counters));
        let initial = outputs.iter().zip(combiners).map(|((output, place), &combiner)| {
            let old = self.source.load(*output, place);
            self.initial_value(combiner, old)
        });
        let initial: Values = initial.collect();
        let count = self.source.index(self.workgroup.count());
        let partials = self.take_in(reduction, counters, [self.own, count], &initial);
        let totals: Vec<_> =
            (0..combiners.len()).map(|it| self.gather(it, combiners[it], partials[it])).collect();
        self.in_first_invocation(|this| {
            for ((total, &combiner), (output, place)) in
                totals.into_iter().zip(combiners).zip(outputs)
            {
                let total = this.finish(combiner, total);
                this.source.store(total, output, &place);
            }
        });
    }

    /// What an invocation starts with. The `old` value of the output may count any number of times
    /// in a minimum and its like, which so need no infinity or NaN to start from.
    fn initial_value(&mut self, combiner: Combiner, old: ValueId) -> ValueId {
        let ty = self.source.out.type_of(old);
        let identity = match (combiner.operation, ty.as_float()) {
            (Operation::Add, Some(kind)) => floats::to_bits(-0.0, kind).unwrap_or(0),
            (Operation::Mul, Some(kind)) => floats::to_bits(1.0, kind).unwrap_or(0),
            (Operation::Add | Operation::Xor, _) => 0,
            (Operation::Mul, _) => 1,
            _ => return old,
        };
        let identity = self.source.constant(identity, ty);
        self.source.value(&arith::SELECT, &[self.is_first, old, identity], ty)
    }

    /// Moves the ops of the Linalg op's body here, and gives what it yields.
    fn move_body(
        &mut self,
        combiners: &[Combiner],
        arguments: &[ValueId],
        counters: &[ValueId],
    ) -> Values {
        let body = &mut *self.source.out.body;
        // In another order, a sum may wrap on its way to a total that does not.
        combiners.iter().for_each(|it| _ = body[it.op].attributes.remove("overflowFlags"));
        let origin = body.op(self.source.origin);
        let block = origin.blocks().next().expect("a verified body");
        for (&old, &new) in body[block].arguments.iter().zip(arguments) {
            self.replacements.replace(old, new);
        }
        let indices = origin.walk().filter(|op| op.is(&linalg::LOOP_INDEX));
        let indices: Vec<_> =
            indices.map(|op| (op.parent, op.result(), op.integer("dim"))).collect();
        for (block, index, dimension) in indices {
            self.replacements.replace(index, counters[dimension.unwrap_or(0) as usize]);
            spvweld_passes::rewrite::retain_ops(body, block, |op| !op.is(&linalg::LOOP_INDEX));
        }
        let mut ops = take_ops(body, block);
        let yielded = Values::from_slice(
            &body[ops.pop().expect("a verified block has a terminator")].operands,
        );
        ops.into_iter().for_each(|op| self.source.out.place(op));
        yielded
    }

    /// Combines the `partial` results of all invocations, as far as they work together.
    fn gather(&mut self, output: usize, combiner: Combiner, partial: ValueId) -> Gathered {
        let ty = self.source.out.type_of(partial);
        if self.workgroup.count() == 1 {
            return Gathered::Total(partial);
        }
        if !self.workgroup.has_subgroups_for(ty) {
            return Gathered::Total(self.reduce_over(
                &gpu::ALL_REDUCE,
                combiner.operation,
                partial,
            ));
        }
        let of_subgroup = self.reduce_over(&gpu::SUBGROUP_REDUCE, combiner.operation, partial);
        let elect = self.source.out.op(&spirv::GROUP_NON_UNIFORM_ELECT).result(Type::I1);
        let is_elected = self.source.out.add_value(with_enum(
            elect,
            "execution_scope",
            &enums::SCOPE,
            Scope::Subgroup as u32,
        ));
        let [lanes, subgroup, subgroups] =
            [&gpu::SUBGROUP_SIZE, &gpu::SUBGROUP_ID, &gpu::NUM_SUBGROUPS]
                .map(|def| self.source.value(def, &[], Type::INDEX));
        // lavapipe 22 numbers and counts subgroups wrongly unless they fill each row of the
        // workgroup. Otherwise every invocation hands in its own result.
        let [row, zero, invocations] =
            [self.workgroup.size[0], 0, self.workgroup.count()].map(|it| self.source.index(it));
        let rest = self.source.value(&arith::REMUI, &[row, lanes], Type::INDEX);
        let (are_full, yes) = (self.source.equals(rest, zero), self.source.constant(1, Type::I1));
        let choices = [
            (is_elected, yes),
            (subgroup, self.own),
            (of_subgroup, partial),
            (subgroups, invocations),
        ];
        let [hands_in, slot, result, count] = choices.map(|(by_subgroup, alone)| {
            self.source.value(
                &arith::SELECT,
                &[are_full, by_subgroup, alone],
                self.source.out.type_of(alone),
            )
        });
        let shared = self.shared_memory(output, ty);
        self.when(hands_in, |this| this.source.store(result, shared, &[slot]));
        self.source.barrier();
        Gathered::InMemory { shared, count }
    }

    /// A `gpu.all_reduce` or a `gpu.subgroup_reduce` of `value`.
    fn reduce_over(
        &mut self,
        def: &'static OpDef,
        operation: Operation,
        value: ValueId,
    ) -> ValueId {
        let ty = self.source.out.type_of(value);
        let mut op = self
            .source
            .out
            .op(def)
            .operands([value])
            .result(ty)
            .attribute("uniform", Attribute::Unit);
        if def == &gpu::ALL_REDUCE {
            op = op.region(self.source.out.body.add_region());
        }
        self.source.add(with_enum(op, "op", &cases::REDUCTION, operation as u32))[0]
    }

    /// Room for a `ty` from each invocation. The same output of every reduction may use it, since
    /// each reduction ends with a barrier.
    fn shared_memory(&mut self, output: usize, ty: Type) -> ValueId {
        *self.shared.entry((output, ty)).or_insert_with(|| {
            let memory = Type::new(TypeKind::MemRef {
                shape: Some([Dimension::Fixed(self.workgroup.count())].into()),
                element: ty,
                layout: None,
                space: Some(Attribute::Enum(&cases::ADDRESS_SPACE, AddressSpace::Workgroup as u32)),
            });
            let mut allocation = self.source.out.op(&memref::ALLOC).result(memory);
            allocation.extras_mut().segments = vec![0, 0];
            let current = std::mem::replace(&mut self.source.out.block, self.entry);
            let memory = self.source.add(allocation)[0];
            self.source.out.body[self.entry].ops.rotate_right(1);
            self.source.out.block = current;
            memory
        })
    }

    /// The total, in the first invocation.
    fn finish(&mut self, combiner: Combiner, gathered: Gathered) -> ValueId {
        let (shared, count) = match gathered {
            Gathered::Total(total) => return total,
            Gathered::InMemory { shared, count } => (shared, count),
        };
        let [zero, one] = [0, 1].map(|it| self.source.index(it));
        let first = self.source.load(shared, &[zero]);
        self.repeat([one, count, one], &[first], |this, slot, so_far| {
            let next = this.source.load(shared, &[slot]);
            let model = &this.source.out.body[combiner.op];
            let op =
                NewOp { attributes: model.attributes.clone(), ..this.source.out.op(model.def) };
            this.source.add(op.operands([so_far[0], next]).result(this.source.out.type_of(next)))
        })[0]
    }
}

enum Gathered {
    Total(ValueId),
    /// The first `count` elements of a memref that the workgroup shares are still to be combined.
    InMemory {
        shared: ValueId,
        count: ValueId,
    },
}
