//! Builds selections and loops. Values leave them through function variables.

use spvweld_ir::attributes::{enums, mask};
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, NewOp, Type, ValueId};

use super::{Lowering, Values, with_enum};
use crate::refusal::Lowered;

/// What a loop's header decides.
pub(crate) struct Test {
    pub(crate) goes_on: ValueId,
    /// What the body gets if the loop goes on, and what the loop gives if it does not.
    pub(crate) values: Values,
}

impl Lowering<'_> {
    /// Emits a selection. `arm` is called with 0, then with 1 if there are two `arms`, and gives a
    /// value of each of the `results`.
    pub(crate) fn choose(
        &mut self,
        condition: ValueId,
        arms: usize,
        results: &[Type],
        mut arm: impl FnMut(&mut Self, usize) -> Lowered<Values>,
    ) -> Lowered<Values> {
        let branch = self.out.op(&spirv::BRANCH_CONDITIONAL).operands([condition]);
        self.selection(branch, 2, arms, results, &mut arm)
    }

    /// The same with an arm for each of the `cases`, after arm 0 for any other `selector`.
    pub(crate) fn switch(
        &mut self,
        selector: ValueId,
        cases: &[i64],
        results: &[Type],
        mut arm: impl FnMut(&mut Self, usize) -> Lowered<Values>,
    ) -> Lowered<Values> {
        if cases.is_empty() {
            return arm(self, 0);
        }
        let ty = self.type_of(selector);
        let literals = cases.iter().map(|&case| case as u64 & mask(ty)).collect();
        let literals = Attribute::dense(Type::vector(cases.len() as u32, ty), literals);
        let branch =
            self.out.op(&spirv::SWITCH).operands([selector]).attribute("literals", literals);
        self.selection(branch, cases.len() + 1, cases.len() + 1, results, &mut arm)
    }

    /// The `branch` gets so many `successors`: the `arms`, and then the merge block.
    fn selection(
        &mut self,
        branch: NewOp,
        successors: usize,
        arms: usize,
        results: &[Type],
        arm: &mut dyn FnMut(&mut Self, usize) -> Lowered<Values>,
    ) -> Lowered<Values> {
        let op = self.out.op(&spirv::SELECTION);
        let op = with_enum(op, "selection_control", &enums::SELECTION_CONTROL, 0);
        self.construct(op, arms + 2, results, |this, blocks, variables| {
            let targets = blocks[1..=successors].iter();
            this.out.add(targets.fold(branch, |branch, &block| branch.successor(block, [])));
            for index in 0..arms {
                this.enter(blocks[index + 1]);
                let values = arm(this, index)?;
                this.store_all(variables, &values);
                this.out.branch(blocks[arms + 1], []);
            }
            Ok(())
        })
    }

    /// Emits a loop whose `body` gets each number from 0 to below `end`.
    pub(crate) fn count_to(
        &mut self,
        end: ValueId,
        body: impl FnOnce(&mut Self, ValueId) -> Lowered,
    ) -> Lowered {
        let test = |this: &mut Self, count: &[ValueId]| {
            Ok(Test {
                goes_on: this.apply(&spirv::S_LESS_THAN, &[count[0], end]),
                values: count.into(),
            })
        };
        let step = |this: &mut Self, count: &[ValueId]| {
            body(this, count[0])?;
            Ok(Values::from_slice(&[this.apply_integer(&spirv::I_ADD, count[0], 1)]))
        };
        let zero = self.integer(self.type_of(end), 0);
        self.repeat(&[zero], &[], test, step).map(drop)
    }

    /// Emits a loop that carries values from `initial` on. The first values of its `test` are the
    /// `results`, and `step` makes the next carried values of all of them.
    pub(crate) fn repeat(
        &mut self,
        initial: &[ValueId],
        results: &[Type],
        test: impl FnOnce(&mut Self, &[ValueId]) -> Lowered<Test>,
        step: impl FnOnce(&mut Self, &[ValueId]) -> Lowered<Values>,
    ) -> Lowered<Values> {
        let op = with_enum(self.out.op(&spirv::LOOP), "loop_control", &enums::LOOP_CONTROL, 0);
        self.construct(op, 4, results, |this, blocks, variables| {
            let [header, body, merge] = [1, 2, 3].map(|index| blocks[index]);
            this.out.branch(header, initial.iter().copied());
            this.enter(header);
            let argument =
                |&value: &ValueId| this.out.body.add_argument(header, this.type_of(value));
            let carried: Values = initial.iter().map(argument).collect();
            let Test { goes_on, values } = test(this, &carried)?;
            // Here and not in the body, so that a loop that never goes round has results too.
            this.store_all(variables, &values);
            let branch = this.out.op(&spirv::BRANCH_CONDITIONAL).operands([goes_on]);
            this.out.add(branch.successor(body, []).successor(merge, []));
            this.enter(body);
            let next = step(this, &values)?;
            // The last block before the merge is the continue block. Drivers expect it to be plain.
            if this.body().ops_in(body).any(|op| !op.regions().is_empty()) {
                let region = this.body()[body].parent;
                let continuing = this.out.body.add_block(region);
                this.out.body[region].blocks.insert(3, continuing);
                this.out.branch(continuing, []);
                this.enter(continuing);
            }
            this.out.branch(header, next);
            Ok(())
        })
    }

    /// The same loop, whose results are all carried values: its header only reads a flag, and its
    /// body does the `test`. lavapipe 22 loses a value that is loaded in a loop and used after it,
    /// if other invocations go round for longer.
    pub(crate) fn repeat_with_flag(
        &mut self,
        initial: &[ValueId],
        results: &[Type],
        test: impl FnOnce(&mut Self, &[ValueId]) -> Lowered<Test>,
        mut step: impl FnMut(&mut Self, &[ValueId]) -> Lowered<Values>,
    ) -> Lowered<Values> {
        let mut state: Values =
            results.iter().map(|&ty| self.out.value(&spirv::UNDEF, &[], ty)).collect();
        state.push(self.integer(Type::I1, 1));
        state.extend_from_slice(initial);
        let flag = results.len();
        let read_flag = |_: &mut Self, state: &[ValueId]| {
            Ok(Test { goes_on: state[flag], values: state.into() })
        };
        self.repeat(&state, results, read_flag, |this, state| {
            let carried = &state[flag + 1..];
            let Test { goes_on, mut values } = test(this, carried)?;
            let types: Vec<_> = carried.iter().map(|&value| this.type_of(value)).collect();
            let arm = |this: &mut Self, arm| {
                if arm == 0 { step(this, &values) } else { Ok(carried.into()) }
            };
            let next = this.choose(goes_on, 2, &types, arm)?;
            values.push(goes_on);
            values.extend(next);
            Ok(values)
        })
    }

    /// Emits `op` with a region of `block_count` blocks, of which `fill` fills all but the last.
    fn construct(
        &mut self,
        op: NewOp,
        block_count: usize,
        results: &[Type],
        fill: impl FnOnce(&mut Self, &[BlockId], &[ValueId]) -> Lowered,
    ) -> Lowered<Values> {
        let variables: Values = results.iter().map(|&ty| self.variable(ty)).collect();
        let (outer, region) = (self.out.block, self.out.body.add_region());
        let blocks: Vec<_> = (0..block_count).map(|_| self.out.body.append_block(region)).collect();
        self.out.add(op.region(region));
        self.enter(blocks[0]);
        fill(self, &blocks, &variables)?;
        self.enter(blocks[block_count - 1]);
        self.out.add(self.out.op(&spirv::MERGE));
        self.enter(outer);
        Ok(variables.iter().map(|&variable| self.load(variable)).collect())
    }

    fn store_all(&mut self, variables: &[ValueId], values: &[ValueId]) {
        variables.iter().zip(values).for_each(|(&variable, &value)| self.store(variable, value));
    }
}
