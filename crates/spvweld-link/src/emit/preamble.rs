//! Everything before the types, in the specification's order.

use rustc_hash::FxHashSet;
use spvweld_binary::{Instruction, Section, Writer, header, view};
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
        self.execution_modes(words);
        self.kept(Role::String).for_each(|node| self.definition(node, words));
        if !plan.resolution.options.strip_debug {
            self.copy_once(Section::Sources, Some(Op::String), words);
            self.sections.iter().for_each(|section| words.extend(&section.annotations.names));
            self.copy_once(Section::Processes, None, words);
        }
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

    fn execution_modes(&self, words: &mut Vec<u32>) {
        let resolution = &self.plan.resolution;
        let dropped = resolution.former_entry_points();
        let is_kept = |input: usize, mode: Instruction<'_>| {
            let function = mode.view::<view::AnyExecutionMode>().entry_point();
            !dropped.contains(&resolution.graph.units[input].node(function))
        };
        self.copy_some_once(Section::ExecutionModes, is_kept, words);
    }

    /// Copies a section of every input, without repeats and without the op that the plan writes.
    fn copy_once(&self, section: Section, planned: Option<Op>, words: &mut Vec<u32>) {
        self.copy_some_once(section, |_, it| planned.is_none_or(|op| !it.is(op)), words);
    }

    /// `is_copied` takes the index of an input and one of its instructions.
    fn copy_some_once(
        &self,
        section: Section,
        is_copied: impl Fn(usize, Instruction<'_>) -> bool,
        words: &mut Vec<u32>,
    ) {
        let mut seen = FxHashSet::default();
        for (input, unit) in self.plan.resolution.graph.units.iter().enumerate() {
            let copied = unit.object.section(section).filter(|&it| is_copied(input, it));
            let copied: Vec<_> = copied.collect();
            for parts in copied.chunk_by(|_, next| next.is(Op::SourceContinued)) {
                let start = words.len();
                parts.iter().for_each(|part| self.append(unit, part.range(), words));
                if !seen.insert(words[start..].to_vec()) {
                    words.truncate(start);
                }
            }
        }
    }
}
