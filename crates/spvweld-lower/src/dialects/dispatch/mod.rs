//! Any graph of `cf` branches as the structured control flow that Vulkan demands.
//!
//! A variable holds the number of the block that runs next. The blocks follow one another, each
//! in a selection on that number. Those of a cycle are in a loop that goes on while the number is
//! one of theirs. A value that is used outside its block travels in a variable, unless the first
//! block defines it.

mod schedule;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_ir::ops::{cf, func, gpu, ub};
use spvweld_ir::{BlockId, Successor};

use super::func::returned_value;
use super::prelude::*;
pub(super) use schedule::Schedule;

/// The number that no block has but the first, to which nothing branches.
const DONE: i64 = 0;

/// Whether the blocks of `function` have branches that are no mere sequence, and all are `cf`'s.
pub(super) fn is_needed(l: &Lowering<'_>, function: OpId) -> bool {
    let (blocks, known) = (
        l.op(function).blocks(),
        [&cf::BR, &cf::COND_BR, &func::RETURN, &gpu::RETURN, &ub::UNREACHABLE],
    );
    let mut terminators = blocks.clone().filter_map(|block| l.body().ops_in(block).next_back());
    let goes_to_next = |(block, next)| {
        let last = l.body().ops_in(block).next_back();
        last.is_some_and(|op| matches!(op.successors(), [only] if only.block == next))
    };
    let ends_in_branch =
        terminators.clone().next_back().is_some_and(|op| !op.successors().is_empty());
    l.is_for_kernels()
        && !l.environment().is_opencl()
        && (ends_in_branch || !blocks.clone().zip(blocks.skip(1)).all(goes_to_next))
        && terminators.all(|op| known.contains(&op.def))
}

struct Dispatcher {
    schedule: Schedule,
    numbers: FxHashMap<BlockId, i64>,
    /// By block: the values that it has to load, which are its arguments and those of other blocks.
    imports: Vec<Vec<ValueId>>,
    /// By value of the source: its variable.
    variables: FxHashMap<ValueId, ValueId>,
    next: ValueId,
    result: Option<ValueId>,
}

pub(super) fn lower_body(l: &mut Lowering<'_>, function: OpId) -> Lowered {
    let (outer, region) = (l.out.block, l.op(function).regions()[0]);
    let blocks = std::mem::take(&mut l.out.body[region].blocks);
    let entry = l.out.body.append_block(region);
    for argument in std::mem::take(&mut l.out.body[blocks[0]].arguments) {
        l.out.body[argument].definition = spvweld_ir::Definition::Argument(entry);
        l.out.body[entry].arguments.push(argument);
    }
    l.enter(entry);
    let dispatcher = Dispatcher::new(l, function, Schedule::of(l.body(), &blocks))?;
    dispatcher.run_block(l, 0)?;
    dispatcher.run_all(l, 1..blocks.len())?;
    let result = dispatcher.result.map(|variable| l.load(variable));
    super::func::emit_return(l, result);
    l.enter(outer);
    Ok(())
}

impl Dispatcher {
    fn new(l: &mut Lowering<'_>, function: OpId, schedule: Schedule) -> Lowered<Dispatcher> {
        let imports = imports(l, &schedule.blocks)?;
        let mut variables = FxHashMap::default();
        for &value in imports.iter().flatten() {
            let ty = l.types.convert(l.type_of(value))?;
            if ty.as_pointer().is_some() {
                refuse!("a memref that goes from block to block has to come from the first");
            }
            variables.entry(value).or_insert_with(|| l.variable(ty));
        }
        let signature = l.op(function).symbol_type().and_then(Type::as_function);
        let result = signature.and_then(|it| it.results.first()).map(|&ty| l.variable(ty));
        let numbers = schedule.blocks.iter().copied().zip(0..).collect();
        Ok(Dispatcher {
            schedule,
            numbers,
            imports,
            variables,
            next: l.variable(Type::I32),
            result,
        })
    }

    /// Gives a turn to each block and each loop among the blocks with these `numbers`.
    fn run_all(&self, l: &mut Lowering<'_>, mut numbers: Range<usize>) -> Lowered {
        while let Some(number) = numbers.next() {
            match self.schedule.loop_ends.get(&number) {
                Some(&end) => {
                    self.run_loop(l, number..end)?;
                    numbers.start = end;
                }
                None => self.run_if_next(l, number)?,
            }
        }
        Ok(())
    }

    fn run_loop(&self, l: &mut Lowering<'_>, Range { start, end }: Range<usize>) -> Lowered {
        let test = |l: &mut Lowering<'_>, _: &[ValueId]| {
            let next = l.load(self.next);
            // A number below `start` wraps around to a large one.
            let place = l.apply_integer(&spirv::I_SUB, next, start as i64);
            let goes_on = l.apply_integer(&spirv::U_LESS_THAN, place, (end - start) as i64);
            Ok(Test { goes_on, values: Values::new() })
        };
        let round = |l: &mut Lowering<'_>, _: &[ValueId]| {
            self.run_if_next(l, start)?;
            self.run_all(l, start + 1..end).map(|()| Values::new())
        };
        l.repeat(&[], &[], test, round).map(drop)
    }

    fn run_if_next(&self, l: &mut Lowering<'_>, number: usize) -> Lowered {
        let next = l.load(self.next);
        let is_next = l.apply_integer(&spirv::I_EQUAL, next, number as i64);
        l.choose(is_next, 1, &[], |l, _| self.run_block(l, number).map(|()| Values::new()))
            .map(drop)
    }

    fn run_block(&self, l: &mut Lowering<'_>, number: usize) -> Lowered {
        let block = self.schedule.blocks[number];
        for &value in &self.imports[number] {
            let loaded = l.load(self.variables[&value]);
            l.define(value, loaded);
        }
        let results = l.body().ops_in(block).flat_map(|op| op.results.iter());
        let exports: Vec<_> = results.filter(|value| self.variables.contains_key(value)).collect();
        let terminator = l.splice(block);
        for value in exports {
            let lowered = l.value(value)?;
            l.store(self.variables[&value], lowered);
        }
        match l.op(terminator).successors().to_vec()[..] {
            [] => {
                let returned = returned_value(l, terminator)?;
                self.result.zip(returned).inspect(|&(variable, value)| l.store(variable, value));
                self.go_to(l, DONE);
                Ok(())
            }
            [ref only] => self.branch(l, only),
            ref both => {
                let condition = l.operand(terminator, 0)?;
                l.choose(condition, 2, &[], |l, arm| {
                    self.branch(l, &both[arm]).map(|()| Values::new())
                })
                .map(drop)
            }
        }
    }

    fn branch(&self, l: &mut Lowering<'_>, successor: &Successor) -> Lowered {
        for (index, &argument) in successor.arguments.iter().enumerate() {
            let value = l.value(argument)?;
            l.store(self.variables[&l.body()[successor.block].arguments[index]], value);
        }
        self.go_to(l, self.numbers[&successor.block]);
        Ok(())
    }

    fn go_to(&self, l: &mut Lowering<'_>, number: i64) {
        let number = l.integer(Type::I32, number);
        l.store(self.next, number);
    }
}

/// See [`Dispatcher::imports`].
fn imports(l: &Lowering<'_>, blocks: &[BlockId]) -> Lowered<Vec<Vec<ValueId>>> {
    let body = l.body();
    let defined_in = |&block: &BlockId| {
        let results = body.ops_in(block).flat_map(|op| op.results.iter());
        results.chain(body[block].arguments.iter().copied()).map(move |value| (value, block))
    };
    let homes: FxHashMap<ValueId, BlockId> = blocks[1..].iter().flat_map(defined_in).collect();
    let mut all = vec![Vec::new()];
    for &block in &blocks[1..] {
        let (mut imports, mut seen) = (body[block].arguments.to_vec(), FxHashSet::default());
        for op in body.walk_from(&body[block].ops) {
            if op.def.is_spirv() {
                refuse!(
                    "its blocks are joined by `cf` branches, so only the first can hold SPIR-V ops"
                );
            }
            let is_foreign = |value: &ValueId| homes.get(value).is_some_and(|&home| home != block);
            imports.extend(op.uses().filter(is_foreign).filter(|&value| seen.insert(value)));
        }
        all.push(imports);
    }
    Ok(all)
}
