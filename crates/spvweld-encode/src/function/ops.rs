//! Encoding one op. Most are an instruction that the grammar describes; the rest are here.

use spvweld_binary::{Id, view};
use spvweld_ir::extension::{self, Argument};
use spvweld_ir::ops::newer::NamedInstruction;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Name, OpRef, Type, ValueId};
use spvweld_spec::grammar;
use spvweld_spec::spirv::{Op, StorageClass};

use super::Encoder;
use crate::code::Word;
use crate::declarations::Global;
use crate::declarations::decorations::{Decorated, Words, decoration_instructions, decorations_of};
use crate::instructions::{Counterpart, counterpart};
use crate::locations::{SourceLine, own_name};
use crate::{Encoded, Unencodable, unencodable};

/// Whether the op only names something outside the function, and needs no other op first.
pub(super) fn is_plain_global(op: OpRef<'_>) -> bool {
    [&spirv::CONSTANT, &spirv::ADDRESS_OF, &spirv::REFERENCE_OF].contains(&op.def)
}

impl Encoder<'_> {
    /// Encodes an op that is not a branch, or notes why it cannot.
    #[inline]
    pub(super) fn op(&mut self, op: OpRef<'_>) {
        self.attempt(op, Self::sound_op);
    }

    #[inline]
    pub(super) fn attempt(
        &mut self,
        op: OpRef<'_>,
        encode: impl FnOnce(&mut Self, OpRef<'_>) -> Encoded,
    ) {
        self.declarations.origin = op.span;
        let encoded = if self.is_sound(op) { encode(self, op) } else { Err(Unencodable::Reported) };
        if let Err(why) = encoded {
            self.declarations.leave_out(why);
        }
    }

    #[inline]
    fn sound_op(&mut self, op: OpRef<'_>) -> Encoded {
        let Some(counterpart) = counterpart(op.def) else { return self.op_of_the_dialect(op) };
        let value = || op.attribute("value").ok_or(Unencodable::Reported);
        let global = match counterpart.op {
            Op::Constant => match *value()? {
                Attribute::Scalar { bits, ty } => Global::Scalar(ty, bits),
                ref value => Global::Constant(op.result_type(), value.clone()),
            },
            Op::ConstantCompositeReplicateEXT => {
                Global::Replicated(op.result_type(), value()?.clone())
            }
            Op::Undef => Global::Instruction(Op::Undef, op.result_type(), Box::default()),
            Op::Variable => return self.initialize_in_place(op),
            Op::FunctionCall => return self.call(op),
            Op::AccessChain if op.attribute(extension::IN_BOUNDS).is_some() => {
                let instruction = grammar::instruction(Op::InBoundsAccessChain as u32);
                let instruction = instruction.ok_or(Unencodable::Reported)?;
                return self.by_grammar(op, NamedInstruction { instruction, set: None }.into());
            }
            _ => return self.regular(op, counterpart),
        };
        let id = self.global(global)?;
        self.values.set(op.result(), id);
        Ok(())
    }

    /// An op that is no one instruction.
    fn op_of_the_dialect(&mut self, op: OpRef<'_>) -> Encoded {
        let id = match op.def.name {
            "spirv.mlir.addressof" => self.symbol(op, "variable", op.result_type())?,
            "spirv.mlir.referenceof" => self.symbol(op, "spec_const", op.result_type())?,
            "spirv.SpecConstantOperation" => self.spec_constant_operation(op)?,
            _ if op.def.is_extension() => return self.spelled_op(op),
            "spirv.mlir.selection" | "spirv.mlir.loop" => return self.construct(op),
            _ => return Err(unencodable(format!("`{}` has no binary form", op.name()))),
        };
        self.values.set(op.result(), id);
        Ok(())
    }

    fn spec_constant_operation(&mut self, op: OpRef<'_>) -> Encoded<Id> {
        let wrapped = op
            .children()
            .next()
            .filter(|&wrapped| self.is_sound(wrapped))
            .ok_or(Unencodable::Reported)?;
        if !spirv::yields_wrapped_result(op) {
            return Err(unencodable("this does not give the result of the op that it wraps"));
        }
        let instruction = counterpart(wrapped.def).ok_or(Unencodable::Reported)?.instruction;
        let mut words: Words = smallvec::smallvec![Word::Literal(instruction.opcode)];
        self.operands(wrapped, instruction, &mut words)?;
        let name = op.location().and_then(|location| own_name(location)).cloned();
        self.global(Global::Operation(op.result_type(), words.into_boxed_slice(), name))
    }

    pub(super) fn variable(&mut self, op: OpRef<'_>) -> Encoded {
        let mut words = self.result_words(op)?;
        words.push(Word::Literal(StorageClass::Function as u32));
        op.operands
            .iter()
            .try_for_each(|&value| self.value(op, value).map(|id| words.push(Word::Id(id))))?;
        self.instruction(op, Op::Variable as u32, &words)
    }

    /// A variable is at the start of the function already, where its initializer takes effect once.
    /// Past the first block its op may run again, and has to give the initial value each time.
    fn initialize_in_place(&mut self, op: OpRef<'_>) -> Encoded {
        let Some(&initializer) = op.operands.first() else { return Ok(()) };
        let function = op.parent_op().filter(|parent| parent.is(&spirv::FUNC));
        if function.is_some_and(|function| function.blocks().next() == Some(op.parent)) {
            return Ok(());
        }
        let operands = [self.value(op, op.result())?, self.value(op, initializer)?];
        self.start_instruction(op)?;
        self.code.with_ids(Op::Store, &operands);
        Ok(())
    }

    fn call(&mut self, op: OpRef<'_>) -> Encoded {
        let mut words = self.result_words(op)?;
        words.push(Word::Id(self.symbol(op, "callee", Type::function([], []))?));
        op.operands
            .iter()
            .try_for_each(|&value| self.value(op, value).map(|id| words.push(Word::Id(id))))?;
        self.instruction(op, Op::FunctionCall as u32, &words)
    }

    #[inline(always)]
    fn regular(&mut self, op: OpRef<'_>, counterpart: Counterpart) -> Encoded {
        if op.attributes.is_empty() && op.extras().is_none() && counterpart.takes_only_values(op) {
            match op.operands[..] {
                [a] => return self.computation(op, counterpart, a, None),
                [a, b] => return self.computation(op, counterpart, a, Some(b)),
                _ => {}
            }
        }
        self.by_grammar(op, counterpart)
    }

    #[inline(never)]
    fn by_grammar(&mut self, op: OpRef<'_>, counterpart: Counterpart) -> Encoded {
        let Counterpart { instruction, set, .. } = counterpart;
        let mut words = if set.is_some() || instruction.has_result_type() {
            self.result_words(op)?
        } else {
            Words::new()
        };
        if let Some(set) = set {
            words.push(Word::Id(self.import(set)?));
            words.push(Word::Literal(instruction.opcode));
        }
        self.operands(op, instruction, &mut words)?;
        self.instruction(op, counterpart.op as u32, &words)
    }

    /// A regular op of one or two operands and a result, and nothing else. Most ops are such, and
    /// this writes them without a list of their words.
    #[inline(always)]
    fn computation(
        &mut self,
        op: OpRef<'_>,
        counterpart: Counterpart,
        first: ValueId,
        second: Option<ValueId>,
    ) -> Encoded {
        const ALL_BUT_THE_INSTRUCTION: u64 = !(1 << (view::ExtInst::INSTRUCTION - 1));
        let (ty, id) = (self.ty(op.result_type())?, self.declarations.new_id());
        let set = counterpart.set.map(|set| self.import(set)).transpose()?;
        let (a, b) = (self.value(op, first)?, second.map(|it| self.value(op, it)).transpose()?);
        self.start_instruction(op)?;
        let (code, opcode, number) =
            (&mut self.code, counterpart.op, counterpart.instruction.opcode);
        match (set, b) {
            (None, None) => code.with_ids(opcode, &[ty, id, a]),
            (None, Some(b)) => code.with_ids(opcode, &[ty, id, a, b]),
            (Some(set), None) => {
                code.short(opcode, ALL_BUT_THE_INSTRUCTION, &[ty, id, set, number, a])
            }
            (Some(set), Some(b)) => {
                code.short(opcode, ALL_BUT_THE_INSTRUCTION, &[ty, id, set, number, a, b])
            }
        }
        self.values.set(op.result(), id);
        Ok(())
    }

    #[inline]
    fn import(&mut self, set: &'static grammar::ExtendedSet) -> Encoded<Id> {
        let id = match self.last_import {
            Some((last, id)) if std::ptr::eq(last, set) => id,
            _ => self.global(Global::Import(Name::new_static(set.name)))?,
        };
        self.last_import = Some((set, id));
        Ok(id)
    }

    /// The result type, and a new id for the result.
    #[inline(always)]
    pub(super) fn result_words(&mut self, op: OpRef<'_>) -> Encoded<Words> {
        let ty = self.ty(op.result_types().next().unwrap_or(Type::NONE))?;
        Ok(Words::from_slice(&[Word::Id(ty), Word::Id(self.declarations.new_id())]))
    }

    /// Writes the instruction of `op`. If the op has a result, `words` start with its type and id.
    #[inline]
    pub(super) fn instruction(&mut self, op: OpRef<'_>, opcode: u32, words: &[Word]) -> Encoded {
        self.start_instruction(op)?;
        self.code.instruction(opcode, words)?;
        let result = match (op.results.get(0), words) {
            (Some(result), [_type, id, ..]) => Some((result, id.value())),
            _ => None,
        };
        if let Some((result, id)) = result {
            self.values.set(result, id);
            if let Some(name) = op.location().and_then(|location| own_name(location)) {
                self.names.push((id, name.clone()));
            }
        }
        if op.attributes.is_empty() { Ok(()) } else { self.decorate(op, result.map(|(_, id)| id)) }
    }

    fn decorate(&mut self, op: OpRef<'_>, result: Option<Id>) -> Encoded {
        for found in decorations_of(op.def, &op.attributes) {
            let (decoration, value) = found?;
            let id = result.ok_or_else(|| {
                unencodable(format!("`{}` has no result for a decoration to be on", op.name()))
            })?;
            self.add_decoration(id, decoration, Some(value))?;
        }
        Ok(())
    }

    pub(super) fn add_decoration(
        &mut self,
        id: Id,
        decoration: u32,
        value: Option<&Attribute>,
    ) -> Encoded {
        let mut id_of = |argument: Argument<'_>| self.global(Global::of_argument(argument)?);
        for (instruction, words) in
            decoration_instructions(Decorated::Id(id), decoration, value, &mut id_of)?
        {
            self.annotation_origins.mark(self.annotations.len(), self.declarations.origin);
            self.annotations.instruction(instruction as u32, &words)?;
        }
        Ok(())
    }

    /// Puts the next instruction down to `op`, and to the source line of its location.
    #[inline(always)]
    pub(super) fn start_instruction(&mut self, op: OpRef<'_>) -> Encoded {
        self.origins.mark(self.code.len(), op.span);
        // Nothing may come between a merge instruction and its branch.
        let follows_merge = std::mem::take(&mut self.flow.follows_merge);
        match follows_merge || op.location().is_none() && self.line.is_none() {
            true => Ok(()),
            false => self.change_line(op),
        }
    }

    fn change_line(&mut self, op: OpRef<'_>) -> Encoded {
        match SourceLine::of(op) {
            None if self.line.is_none() => Ok(()),
            None => {
                self.line = None;
                self.code.instruction(Op::NoLine as u32, &[])
            }
            Some(SourceLine { path, line, column }) => {
                let file = self.global(Global::String(path))?;
                match self.line.replace([file, line, column]) == self.line {
                    true => Ok(()),
                    false => self.code.instruction(
                        Op::Line as u32,
                        &[Word::Id(file), Word::Literal(line), Word::Literal(column)],
                    ),
                }
            }
        }
    }
}
