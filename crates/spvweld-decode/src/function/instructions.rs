//! The instructions of a block, other than branches.

use std::sync::Arc;

use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, is_non_semantic};
use spvweld_ir::attributes::{Location, enums};
use spvweld_ir::extension::ops::{EXIT, OP, is_exit};
use spvweld_ir::ops::{Traits, newer, spirv};
use spvweld_ir::verifier::{Need, verify_op};
use spvweld_ir::{Attribute, BlockId, NewOp, OpDef, OpRef, Type, extension};
use spvweld_spec::spirv::{Decoration, ImageOperands, Op, StorageClass};

use super::holds_physical_pointer;
use super::regular::{core_row, extended_row};
use super::signedness::Placed;
use crate::module::Decoder;
use crate::module::annotations::location;
use crate::{Decoding, no_text_form, set_of, span_of};

/// Where the next op goes, and the source line that it is from.
pub(super) struct BlockCursor {
    pub block: BlockId,
    pub line: Option<Arc<Location>>,
}

impl BlockCursor {
    #[inline]
    pub(super) fn locate(&self, op: &mut NewOp) {
        if let Some(line) = &self.line {
            op.extras_mut().location = Some(line.clone());
        }
    }
}

/// Whether MLIR 22 takes `op` in a module that has nothing but what a binary says.
#[inline]
pub(super) fn is_sound(op: OpRef<'_>) -> bool {
    // It refuses a level on a fetch, though the specification allows one.
    let has_level =
        || op.enumerant("image_operands").is_some_and(|it| it & ImageOperands::LOD.bits() != 0);
    // It allows a broadcast from any invocation only by a `spirv.target_env`.
    let needs_target =
        || op.def.form.need.is_some_and(|need| need(op) == Some(Need::DynamicBroadcast));
    let is_refused =
        || op.is(&spirv::IMAGE_FETCH) && has_level() || needs_target() || newer::is_newer_use(op);
    verify_op(op).is_ok() && !is_refused()
}

impl<'a> Decoder<'a> {
    #[inline]
    pub(super) fn instruction(
        &mut self,
        instruction: Instruction<'a>,
        cursor: &mut BlockCursor,
    ) -> Decoding {
        let Some(instruction) = self.continued.joined(instruction) else { return Ok(()) };
        match instruction.op() {
            Op::Line | Op::NoLine => cursor.line = self.line(instruction),
            Op::Label => cursor.line = None,
            Op::Phi | Op::Undef | Op::SelectionMerge | Op::LoopMerge => {}
            Op::Variable | Op::UntypedVariableKHR => self.variable(instruction, cursor)?,
            Op::CopyObject | Op::CopyLogical | Op::Bitcast if self.forward(instruction)? => {}
            _ => {
                let plain = self.plain_op(instruction)?;
                self.place(instruction, plain, cursor)?;
            }
        }
        Ok(())
    }

    /// Gives the result the value of the operand, if it is no more than another id for that.
    fn forward(&mut self, instruction: Instruction<'a>) -> Decoding<bool> {
        // The three instructions that come here have the same operands.
        let [id, operand] =
            [view::CopyObject::RESULT_ID, view::CopyObject::OPERAND].map(|it| instruction.word(it));
        let has_meaning = instruction.is(Op::CopyObject) && self.is_decorated(id);
        if has_meaning || !self.is_value(operand) {
            return Ok(false);
        }
        let value = self.value(operand)?;
        let is_same = self.result_type(instruction)? == self.body[value].ty;
        is_same.then(|| self.values.set(id, value));
        Ok(is_same)
    }

    /// The dialect's op for `instruction`, short of its result, which is yet to be verified.
    #[inline]
    fn plain_op(&mut self, instruction: Instruction<'a>) -> Decoding<Option<NewOp>> {
        let (def, first) = match instruction.op() {
            Op::FunctionCall => return self.call(instruction).map(Some),
            Op::ExtInst => {
                let set = set_of(self.object, instruction);
                let number = instruction.view::<view::ExtInst>().instruction();
                (set.and_then(|set| extended_row(set, number)), view::ExtInst::OPERANDS)
            }
            _ => (core_row(instruction.opcode()), instruction.result_index().unwrap_or(0) + 1),
        };
        let Some(def) = def.filter(|def| !def.has_any(Traits::IN_MODULE)) else { return Ok(None) };
        let mut op = self.regular_op(def, instruction, first)?;
        match &mut op {
            Some(op) if instruction.is(Op::InBoundsAccessChain) => {
                op.set(extension::IN_BOUNDS, Attribute::Unit)
            }
            Some(_) => {}
            None => self.values.prologue.has_leftovers = true,
        }
        Ok(op)
    }

    fn call(&mut self, instruction: Instruction<'a>) -> Decoding<NewOp> {
        let call: view::FunctionCall = instruction.view();
        let callee = Attribute::Symbol(self.symbol(instruction, call.function())?);
        let mut op =
            NewOp::new(&spirv::FUNCTION_CALL, span_of(instruction)).attribute("callee", callee);
        for &argument in call.arguments() {
            op.operands.push(self.value(argument)?);
        }
        Ok(op)
    }

    /// The dialect can only initialize a variable with a constant of its own. A store sets any other.
    fn variable(&mut self, instruction: Instruction<'a>, cursor: &BlockCursor) -> Decoding {
        let variable: view::AnyVariable = instruction.view();
        let (ty, id) = (self.ty(variable.result_type())?, variable.result_id());
        let storage = Attribute::Enum(&enums::STORAGE_CLASS, StorageClass::Function as u32);
        let mut op =
            NewOp::new(&spirv::VARIABLE, span_of(instruction)).attribute("storage_class", storage);
        let pointee = ty.pointee().filter(|_| instruction.is(Op::Variable));
        let initializer = variable.initializer().filter(|_| pointee.is_some());
        let initializer = initializer.map(|id| self.value(id)).transpose()?;
        let is_constant = |value| {
            let allowed = [&spirv::CONSTANT, &spirv::REFERENCE_OF, &spirv::ADDRESS_OF];
            self.body.defining_op(value).is_some_and(|op| allowed.contains(&op.def))
        };
        let stored = initializer.filter(|&value| !is_constant(value));
        op.operands.extend(initializer.filter(|_| stored.is_none()));
        let is_restricted = || self.object.decoration(id, Decoration::RestrictPointer).is_some();
        if pointee.is_some_and(holds_physical_pointer) && !is_restricted() {
            op.set("aliased_pointer", Attribute::Unit);
        }
        let entry = self.values.entry;
        self.place(
            instruction,
            pointee.map(|_| op),
            &BlockCursor { block: entry, line: cursor.line.clone() },
        )?;
        self.values.prologue.variables.extend(self.body[entry].ops.pop());
        if let Some(value) = stored {
            let store =
                NewOp::new(&spirv::STORE, span_of(instruction)).operands([self.value(id)?, value]);
            self.values.prologue.code.push(self.body.add_op(entry, store));
        }
        Ok(())
    }

    /// Appends the `plain` op if the dialect allows it, or else one of the extension.
    #[inline]
    fn place(
        &mut self,
        instruction: Instruction<'a>,
        plain: Option<NewOp>,
        cursor: &BlockCursor,
    ) -> Decoding {
        let result = instruction.result_type().and(instruction.result_id());
        let placed = plain.map(|op| self.place_op(instruction, result, op, cursor)).transpose()?;
        let Placed { op, value } = match placed.flatten() {
            Some(placed) => placed,
            None => {
                let op = self.spelled_op(instruction)?;
                let placed = self.place_op(instruction, result, op, cursor)?;
                placed
                    .ok_or_else(|| no_text_form(instruction, "cannot stand in a block like this"))?
            }
        };
        if let Some((id, value)) = result.zip(value) {
            self.values.set(id, value);
            if let Some(name) = self.take_value_name(id, self.body.op(op).result()) {
                self.body[op].extras_mut().location = location(Some(name), cursor.line.clone());
            }
        }
        Ok(())
    }

    #[inline]
    fn place_op(
        &mut self,
        instruction: Instruction<'a>,
        result: Option<Id>,
        mut op: NewOp,
        cursor: &BlockCursor,
    ) -> Decoding<Option<Placed>> {
        cursor.locate(&mut op);
        if let Some(id) = result {
            let ty = self.result_type(instruction)?;
            if ty != Type::NONE {
                op.result_types.push(ty);
            }
            if self.is_decorated(id)
                && !op.result_types.is_empty()
                && !self.decorate(id, &mut op)?
            {
                return Ok(None);
            }
        }
        let op = self.body.add_op(cursor.block, op);
        if !is_sound(self.body.op(op)) {
            self.values.prologue.has_leftovers = true;
            return Ok(self.unify_signedness(cursor.block, op));
        }
        self.body[cursor.block].ops.push(op);
        Ok(Some(Placed { op, value: self.body[op].results.get(0) }))
    }

    /// Returns false if the row has an attribute of its own with the name of a decoration.
    fn decorate(&mut self, id: Id, op: &mut NewOp) -> Decoding<bool> {
        let is_own =
            |def: &OpDef, name: &str| def.form.attributes.iter().any(|slot| slot.name == name);
        for (name, value) in self.decoration_attributes(id, "")?.iter() {
            if is_own(op.def, name) {
                return Ok(false);
            }
            op.attributes.set(name.clone(), value.clone());
        }
        Ok(true)
    }

    fn spelled_op(&mut self, instruction: Instruction<'a>) -> Decoding<NewOp> {
        let mut op =
            NewOp::new(if is_exit(instruction.op()) { &EXIT } else { &OP }, span_of(instruction));
        // Debug info has lines and columns as constants, which read better in their place.
        let is_debug_info = view::AnyExtInst::of(instruction)
            .is_some_and(|it| is_non_semantic(&self.string_named(it.set())));
        let operands = self.operands(instruction)?;
        let spelled = self.spell_with(instruction, &operands, |this, id| {
            if !this.is_value(id) || is_debug_info && this.small_integer(id).is_some() {
                return this.global_argument(instruction, id);
            }
            op.operands.push(this.value(id)?);
            Ok(Attribute::Unit)
        })?;
        match spelled.get(2).and_then(Attribute::as_string).filter(|_| instruction.is(Op::ExtInst))
        {
            Some(name) => self.notes.extended(instruction.offset, format_args!("this `{name}`")),
            None => self
                .notes
                .extended(instruction.offset, format_args!("this `Op{}`", instruction.name())),
        }
        Ok(op.attribute(extension::INSTRUCTION, Attribute::array(spelled)))
    }
}
