//! Everything before the types, in the specification's order.

use rustc_hash::FxHashSet;
use spvweld_binary::{Instruction, Section, Writer, header};
use spvweld_spec::spirv::Op;

use super::Emitter;
use crate::graph::Role;

impl Emitter<'_> {
    pub(super) fn preamble(&self, words: &mut Vec<u32>) {
        let (plan, triple) = (self.plan, &self.plan.triple);
        words.extend(header(triple.version, plan.bound()));
        triple.capabilities.iter().for_each(|&it| words.instruction(Op::Capability, &[it]));
        self.copy_once(Section::Capabilities, Some(Op::Capability), words);
        for extension in &triple.extensions {
            let start = words.begin(Op::Extension);
            words.string(extension);
            // Whatever is left out is a string too long to be the name of any extension.
            let _ = words.end(start);
        }
        self.copy_once(Section::Extensions, Some(Op::Extension), words);
        self.kept(Role::Set).for_each(|node| self.definition(node, words));
        words.instruction(Op::MemoryModel, &[plan.addressing_model(), plan.memory_model()]);
        self.copy_once(Section::MemoryModel, Some(Op::MemoryModel), words);
        self.entry_points(words);
        self.copy_once(Section::EntryPoints, Some(Op::EntryPoint), words);
        self.copy_once(Section::ExecutionModes, None, words);
        self.kept(Role::String).for_each(|node| self.definition(node, words));
        self.copy_once(Section::Sources, Some(Op::String), words);
        self.sections.iter().for_each(|section| words.extend(&section.annotations.names));
        self.copy_once(Section::Processes, None, words);
        self.sections.iter().for_each(|section| words.extend(&section.annotations.decorations));
    }

    fn entry_points(&self, words: &mut Vec<u32>) {
        let plan = self.plan;
        for (entry, interface) in plan.resolution.entry_points.iter().zip(&plan.interfaces) {
            let start = words.begin(Op::EntryPoint);
            words.extend([entry.model, plan.ids[entry.function]]);
            words.string(&entry.name);
            words.extend(interface.iter().map(|&node| plan.ids[node]));
            // The plan has an error for one that is too long.
            let _ = words.end(start);
        }
    }

    /// Copies a section of every input, without repeats and without the op that the plan writes.
    fn copy_once(&self, section: Section, planned: Option<Op>, words: &mut Vec<u32>) {
        let mut seen = FxHashSet::default();
        for source in self.sections.iter().map(|it| &it.input) {
            let is_copied = |it: &Instruction<'_>| planned.is_none_or(|op| !it.is(op));
            let copied: Vec<_> = source.object.section(section).filter(is_copied).collect();
            for parts in copied.chunk_by(|_, next| next.is(Op::SourceContinued)) {
                let start = words.len();
                parts.iter().for_each(|part| source.append(part.range(), words));
                if !seen.insert(words[start..].to_vec()) {
                    words.truncate(start);
                }
            }
        }
    }
}
