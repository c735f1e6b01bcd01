//! The one pass that checks a module against the grammar and builds its index.

use std::ops::Range;

use spvweld_diagnostics::limits::MAX_ID_BOUND;
use spvweld_spec::Version;
use spvweld_spec::grammar::NOT_IN_GRAMMAR;
use spvweld_spec::spirv::{MAGIC_NUMBER, Op};

use super::{Call, IndexedFunction, Object, Section, slice};
use crate::shape::Shape;
use crate::view::{FunctionCall, Phi};
use crate::{
    Definitions, HEADER_WORDS, Id, IdMap, Instruction, Instructions, Malformed, instructions,
    malformed, plain_id_bits, walk_ids,
};

pub(super) fn index(words: Vec<u32>) -> Result<Object, Malformed> {
    let version = check_header(&words)?;
    let bound = words[3].min(MAX_ID_BOUND);
    let mut object = Object {
        words: Vec::new(),
        version,
        id_bits: vec![0; words.len() / 64 + 2],
        result_bits: vec![0; words.len() / 64 + 2],
        definitions: Definitions::with_room(bound, words.len()),
        sections: Default::default(),
        functions: Vec::new(),
        mentions: Vec::new(),
        calls: Vec::new(),
        names: Vec::new(),
        decorations: Vec::new(),
        has_linkage: false,
    };
    let mut indexer = Indexer {
        words: &words,
        bound,
        callee_bits: object.id_bits.clone(),
        result_count: 0,
        object: &mut object,
        usable_from: IdMap::new(bound, words.len()),
        phis: Vec::new(),
    };
    indexer.module()?;
    object.words = words;
    object.check_references()?;
    object.index_annotations()?;
    Ok(object)
}

fn check_header(words: &[u32]) -> Result<Version, Malformed> {
    if words.len() < HEADER_WORDS {
        return Err(malformed(words.len() as u32, "the binary is cut short in its header"));
    }
    if words[0] != MAGIC_NUMBER {
        return Err(malformed(0, "this does not start with SPIR-V's magic number"));
    }
    Version::from_word(words[1])
        .ok_or_else(|| malformed(1, format!("the version {:#010x} is {NOT_IN_GRAMMAR}", words[1])))
}

struct Indexer<'a> {
    words: &'a [u32],
    bound: u32,
    /// Its own words are empty until the pass is over.
    object: &'a mut Object,
    /// One bit a word, set where the id is a callee.
    callee_bits: Vec<u64>,
    /// How many results the function that is being read has had.
    result_count: u32,
    /// For a local id, the offset from which it may be used. For any other, the start of the last
    /// function that mentioned it.
    usable_from: IdMap<u32>,
    /// Those of the function that is being read.
    phis: Vec<Instruction<'a>>,
}

impl<'a> Indexer<'a> {
    fn module(&mut self) -> Result<(), Malformed> {
        let mut rest = instructions(self.words);
        // The start of the line instructions just seen. They belong to a function that follows.
        let mut lines_start = None;
        while let Some(instruction) = rest.next() {
            let op = instruction.op();
            if matches!(op, Op::Function | Op::GraphARM) {
                let start = lines_start.take().unwrap_or(instruction.offset);
                let section = &mut self.object.sections[self.section_of(Op::Line) as usize];
                section.truncate(section.partition_point(|&offset| offset < start));
                rest = Instructions::within(self.words, start..self.words.len() as u32);
                self.function(instruction, &mut rest)?;
                continue;
            }
            if matches!(op, Op::FunctionEnd | Op::FunctionParameter | Op::Label) {
                let message = format!("`Op{}` is outside any function", instruction.name());
                return Err(malformed(instruction.offset, message));
            }
            let is_line = matches!(op, Op::Line | Op::NoLine);
            lines_start = is_line.then(|| lines_start.unwrap_or(instruction.offset));
            self.mark_ids(instruction)?;
            if let Some(id) = instruction.result_id() {
                self.define(id, instruction)?;
            }
            let section = self.section_of(op);
            self.object.sections[section as usize].push(instruction.offset);
        }
        self.check_end(rest.offset())
    }

    fn section_of(&self, op: Op) -> Section {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Section::Sources,
            Op::Name | Op::MemberName => Section::Names,
            Op::ModuleProcessed => Section::Processes,
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => Section::Annotations,
            Op::GraphEntryPointARM => Section::Trailing,
            _ if self.object.functions.is_empty() => Section::Globals,
            _ => Section::Trailing,
        }
    }

    /// Reports the instruction at which iteration stopped, unless it reached the end.
    fn check_end(&self, offset: u32) -> Result<(), Malformed> {
        match self.words.get(offset as usize) {
            None => Ok(()),
            Some(0..0x1_0000) => Err(malformed(offset, "this instruction has a length of zero")),
            Some(_) => Err(malformed(offset, "the binary is cut short inside this instruction")),
        }
    }

    fn function(
        &mut self,
        head: Instruction<'a>,
        rest: &mut Instructions<'a>,
    ) -> Result<(), Malformed> {
        let start = rest.offset();
        let end_op = if head.is(Op::Function) { Op::FunctionEnd } else { Op::GraphEndARM };
        self.result_count = 0;
        let first_mention = self.object.mentions.len();
        let first_call = self.object.calls.len();
        let mut has_body = !head.is(Op::Function);
        while let Some(instruction) = rest.next() {
            self.instruction_in(start, instruction)?;
            has_body |= instruction.is(Op::Label);
            if instruction.is(end_op) {
                let has_early_use =
                    self.list_mentions(start..rest.offset()) > self.early_uses_in_phis();
                let object = &mut *self.object;
                object.functions.push(IndexedFunction {
                    id: head.result_id().unwrap_or(0),
                    offset: head.offset,
                    range: start..rest.offset(),
                    has_body,
                    has_early_use,
                    // The first result is the function's own id.
                    local_count: self.result_count - 1,
                    mentions: first_mention as u32..object.mentions.len() as u32,
                    calls: first_call as u32..object.calls.len() as u32,
                });
                return Ok(());
            }
            if instruction.is(Op::Function) && instruction.offset != head.offset {
                return Err(malformed(head.offset, "this function has no end before the next one"));
            }
        }
        self.check_end(rest.offset())?;
        Err(malformed(head.offset, "the binary is cut short inside this function"))
    }

    #[inline(always)]
    fn instruction_in(
        &mut self,
        start: u32,
        instruction: Instruction<'a>,
    ) -> Result<(), Malformed> {
        self.mark_ids(instruction)?;
        let result_index = usize::from(Shape::of(instruction.opcode()).result_index);
        if result_index != 0 {
            let id = instruction.words[result_index];
            self.define(id, instruction)?;
            self.result_count += 1;
            set_bit(&mut self.object.result_bits, instruction.offset as usize + result_index);
            let from = if instruction.is(Op::Label) { start } else { instruction.end() };
            self.usable_from[id] = from;
        }
        if instruction.is(Op::FunctionCall) {
            let offset = instruction.offset;
            self.object
                .calls
                .push(Call { callee: instruction.words[FunctionCall::FUNCTION], offset });
            set_bit(&mut self.callee_bits, offset as usize + FunctionCall::FUNCTION);
        } else if instruction.is(Op::Phi) {
            self.phis.push(instruction);
        }
        Ok(())
    }

    fn early_uses_in_phis(&mut self) -> usize {
        let uses = self.phis.drain(..).flat_map(|phi| phi.range().skip(Phi::RESULT_ID + 1));
        uses.filter(|&offset| offset < self.usable_from[self.words[offset as usize]]).count()
    }

    /// Lists the ids from outside that the function at `range` uses, and counts the uses of
    /// its own values before their definitions. Which id is which is hard for the processor to
    /// foresee, so nothing here branches on that.
    fn list_mentions(&mut self, range: Range<u32>) -> usize {
        let mut early_uses = 0;
        let (mut found, mut start) = ([0; 64], range.start);
        while start < range.end {
            let (chunk, length) = (start as usize / 64, (64 - start % 64).min(range.end - start));
            let no_uses = self.object.result_bits[chunk] | self.callee_bits[chunk];
            let uses = self.object.id_bits[chunk] & !no_uses;
            let mut bits = uses >> (start % 64) & u64::MAX >> (64 - length);
            let mut count = 0;
            while bits != 0 {
                let offset = start + bits.trailing_zeros();
                let id = self.words[offset as usize];
                let from = &mut self.usable_from[id];
                early_uses += usize::from(offset < *from);
                found[count % 64] = id;
                count += usize::from(*from < range.start);
                *from = range.start.max(*from);
                bits &= bits - 1;
            }
            self.object.mentions.extend_from_slice(&found[..count]);
            start += length;
        }
        early_uses
    }

    /// Checks the instruction against the grammar, and sets the bits of its ids.
    #[inline(always)]
    fn mark_ids(&mut self, instruction: Instruction<'a>) -> Result<(), Malformed> {
        let offset = instruction.offset as usize;
        let Object { id_bits, definitions, .. } = &mut *self.object;
        match plain_id_bits(self.words, definitions, instruction) {
            Some(bits) => {
                let bits = u128::from(bits) << (offset % 64);
                id_bits[offset / 64] |= bits as u64;
                id_bits[offset / 64 + 1] |= (bits >> 64) as u64;
                Ok(())
            }
            _ => walk_ids(self.words, definitions, instruction, |it| set_bit(id_bits, offset + it)),
        }
    }

    #[inline(always)]
    fn define(&mut self, id: Id, instruction: Instruction<'_>) -> Result<(), Malformed> {
        if id == 0 || id >= self.bound || self.object.definitions.offset(id).is_some() {
            return Err(self.bad_result(id, instruction));
        }
        self.object.definitions.define(id, instruction);
        Ok(())
    }

    #[cold]
    fn bad_result(&self, id: Id, instruction: Instruction<'_>) -> Malformed {
        let Some(first) = self.object.definitions.offset(id) else {
            let message = format!("%{id} is not an id: ids are from 1 and below {}", self.bound);
            return malformed(instruction.offset, message);
        };
        let error = malformed(instruction.offset, format!("%{id} is defined twice"));
        Box::new(error.with_related(first, "first defined here"))
    }
}

impl Object {
    fn check_references(&self) -> Result<(), Malformed> {
        self.check_memory_model()?;
        for (section, offsets) in self.sections.iter().enumerate() {
            let may_name_locals =
                section == Section::Names as usize || section == Section::Annotations as usize;
            for instruction in offsets.iter().map(|&offset| self.instruction(offset)) {
                let is_bad = |&id: &Id| match may_name_locals {
                    true => self.definitions.offset(id).is_none(),
                    false => !self.is_module_level(id),
                };
                if let Some(id) = self.used_ids(instruction).find(is_bad) {
                    return Err(self.undefined(id, instruction));
                }
            }
        }
        self.functions.iter().try_for_each(|function| self.check_function(function))?;
        match self.entry_points().find(|entry| self.function(entry.function).is_none()) {
            Some(entry) => Err(not_a_function(entry.function, entry.offset)),
            None => Ok(()),
        }
    }

    fn check_memory_model(&self) -> Result<(), Malformed> {
        let mut section = self.section(Section::MemoryModel);
        if !section.next().is_some_and(|first| first.is(Op::MemoryModel)) {
            return Err(malformed(0, "the binary has no `OpMemoryModel`"));
        }
        match section.find(|it| it.is(Op::MemoryModel)) {
            Some(second) => Err(malformed(second.offset, "this is a second `OpMemoryModel`")),
            None => Ok(()),
        }
    }

    fn check_function(&self, function: &IndexedFunction) -> Result<(), Malformed> {
        if let Some(&id) = self.mentions(function).iter().find(|&&id| !self.is_module_level(id)) {
            let user = self.body(function).find(|&it| self.used_ids(it).any(|used| used == id));
            return Err(self.undefined(id, user.unwrap_or(self.instruction(function.offset))));
        }
        let is_function = |id| self.definition(id).is_some_and(|it| it.is(Op::Function));
        match slice(&self.calls, &function.calls).iter().find(|call| !is_function(call.callee)) {
            Some(call) => Err(not_a_function(call.callee, call.offset)),
            None => Ok(()),
        }
    }

    #[inline]
    fn is_module_level(&self, id: Id) -> bool {
        let Some(offset) = self.definitions.offset(id) else { return false };
        self.functions.first().is_none_or(|first| offset < first.range.start)
            || self.function_index_at(offset).is_none_or(|index| self.functions[index].id == id)
    }

    fn undefined(&self, id: Id, user: Instruction<'_>) -> Malformed {
        let fault = match self.definitions.offset(id) {
            Some(_) => "belongs to another function",
            None => "is never defined",
        };
        malformed(user.offset, format!("`Op{}` uses %{id}, which {fault}", user.name()))
    }
}

#[inline]
fn set_bit(bits: &mut [u64], index: usize) {
    bits[index / 64] |= 1 << (index % 64);
}

fn not_a_function(id: Id, offset: u32) -> Malformed {
    malformed(offset, format!("%{id} is not a function"))
}
