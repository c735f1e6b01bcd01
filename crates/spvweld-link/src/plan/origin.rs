//! From an instruction of the output back to the input that it came from.

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_spec::spirv::Op;

use super::Plan;
use crate::graph::Node;
use crate::{InputPlace, LinkInput};

/// Places what is found in a plan's output.
pub struct Origins<'a> {
    plan: &'a Plan,
    output: &'a Object,
    /// The node of each module-level id of the output, from 1.
    nodes: Vec<Node>,
    /// The offset of each entry point of the output.
    entry_points: Vec<u32>,
    /// Where each capability, extension and memory model is first declared.
    declarations: FxHashMap<&'a [u32], InputPlace>,
}

impl<'a> Origins<'a> {
    pub fn new(plan: &'a Plan, output: &'a Object) -> Origins<'a> {
        let graph = &plan.resolution.graph;
        let nodes = graph.nodes().filter(|&node| plan.is_kept[node] && graph[node].id != 0);
        let entry_points = output.entry_points().map(|entry| entry.offset).collect();
        let mut declarations = FxHashMap::default();
        for (input, unit) in graph.units.iter().enumerate() {
            let sections = [Section::Capabilities, Section::Extensions, Section::MemoryModel];
            for it in sections.into_iter().flat_map(|it| unit.input.object.section(it)) {
                declarations.entry(it.words).or_insert(InputPlace { input, word: it.offset });
            }
        }
        Origins { plan, output, nodes: nodes.collect(), entry_points, declarations }
    }

    /// The origin of the word at `offset`, or failing that the first input as a whole.
    pub fn place(&self, offset: u32) -> InputPlace {
        self.find(offset).unwrap_or(InputPlace { input: 0, word: 0 })
    }

    /// The origin of the word `operand` of the instruction at `offset`, or failing that the origin
    /// of the instruction.
    pub(crate) fn place_of_operand(&self, offset: u32, operand: u32) -> InputPlace {
        let place = self.place(offset);
        match self.original(offset) {
            Some(_) => InputPlace { word: place.word + operand - offset, ..place },
            None => place,
        }
    }

    /// The name of an id of the output in the assembly that it came from.
    pub(crate) fn name_in_assembly(&self, id: Id) -> Option<String> {
        let (input, definition) = self.original(self.output.definitions().offset(id)?)?;
        Some(input.assembly.as_ref()?.name_of_id(definition.result_id()?)?.to_owned())
    }

    /// The instruction of a binary or of assembly that the one at `offset` is a copy of.
    fn original(&self, offset: u32) -> Option<(&'a LinkInput, Instruction<'a>)> {
        let InputPlace { input, word } = self.find(offset)?;
        let input = &self.plan.resolution.graph.units[input].input;
        let original = Instruction::at(input.object.words(), word)?;
        let is_copy = original.words.first() == self.output.words().get(offset as usize);
        (is_copy && !input.is_text()).then_some((input, original))
    }

    fn find(&self, offset: u32) -> Option<InputPlace> {
        let (graph, output) = (&self.plan.resolution.graph, self.output);
        if let Some(index) = output.function_index_at(offset) {
            let function = &output.functions()[index];
            let node = self.node(function.id)?;
            let place = graph.place(node);
            let is_copy = !graph.unit(node).is_rewritten() && self.plan.casts_in(node).is_empty();
            let word = if is_copy { place.word + offset - function.offset } else { place.word };
            return Some(InputPlace { word, ..place });
        }
        if offset < output.instructions().offset() {
            let input =
                graph.units.iter().position(|it| it.input.object.version() == output.version())?;
            return Some(InputPlace { input, word: offset });
        }
        let instruction = Instruction::at(output.words(), offset)?;
        if instruction.is(Op::EntryPoint) {
            let index = self.entry_points.binary_search(&offset).ok()?;
            return Some(self.plan.resolution.entry_points.get(index)?.place);
        }
        match instruction.result_id().or_else(|| output.used_ids(instruction).next()) {
            Some(id) => match self.node(id) {
                Some(node) => Some(graph.place(node)),
                None => self.find(output.definitions().offset(id)?),
            },
            None => self.declarations.get(instruction.words).copied(),
        }
    }

    fn node(&self, id: Id) -> Option<Node> {
        self.nodes.get(id as usize - 1).copied()
    }
}
