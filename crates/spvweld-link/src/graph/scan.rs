//! Finds the nodes of one input, and the edges between them.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use spvweld_binary::view::{self, View};
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_spec::grammar::Properties;
use spvweld_spec::spirv::Op;

use super::node_numbers::NodeNumbers;
use super::{Definition, Payloads, Role, for_each_used_id};

/// How an indexed object differs from the input as it was given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputChange {
    None,
    /// It has lost only instructions without meaning, so it is as valid as it was.
    Stripped,
    Edited,
    /// It is empty, since the options choose nothing of the input.
    LeftOut,
}

/// The nodes of one input, which can be found without the others. They are numbered from 0.
pub(crate) struct InputIndex {
    pub(crate) object: Arc<Object>,
    pub(crate) change: InputChange,
    /// Their field `input` is set only in the graph.
    pub(crate) definitions: Vec<Definition>,
    pub(crate) first_function: u32,
    pub(crate) node_numbers: NodeNumbers,
    /// For each function, a hash of its length and of the values of the scalar constants that it mentions. Two functions
    /// that fold have the same, whichever inputs they are in.
    pub(crate) function_summaries: Vec<u64>,
    pub(super) edges: Vec<u32>,
    pub(super) payloads: Payloads,
}

/// The other fields follow from the object.
impl PartialEq for InputIndex {
    fn eq(&self, other: &InputIndex) -> bool {
        self.change == other.change && self.object == other.object
    }
}

impl Eq for InputIndex {}

impl InputIndex {
    pub(crate) fn of(object: &Arc<Object>, change: InputChange) -> Arc<InputIndex> {
        let count = object.section(Section::Globals).len() + object.functions().len();
        let mut scan = InputIndex {
            object: Arc::clone(object),
            change,
            definitions: Vec::with_capacity(count + 4),
            first_function: 0,
            node_numbers: NodeNumbers::default(),
            function_summaries: Vec::with_capacity(object.functions().len()),
            edges: Vec::new(),
            payloads: Payloads::of(object),
        };
        for section in [Section::Imports, Section::Sources, Section::Annotations] {
            for instruction in object.section(section).filter(|it| it.result_index().is_some()) {
                scan.push(instruction, role_of(instruction, Role::Other), 0);
            }
        }
        scan.globals(object.section(Section::Globals), Role::Other);
        scan.first_function = scan.definitions.len() as u32;
        for function in object.functions() {
            scan.push(object.instruction(function.offset), Role::Function, 0);
        }
        scan.globals(object.section(Section::Trailing), Role::Trailing);
        scan.node_numbers = NodeNumbers::of(&scan.definitions, object.bound());
        scan.mark_annotated(object);
        scan.find_edges(object);
        Arc::new(scan)
    }

    /// Whether `id` is defined inside a function.
    pub(crate) fn is_local(&self, id: Id) -> bool {
        let object = &self.object;
        let index = object.definitions().offset(id).and_then(|it| object.function_index_at(it));
        index.is_some_and(|index| object.functions()[index].id != id)
    }

    /// The payloads that a function names by their Location.
    pub(crate) fn payloads(&self, function: Id) -> &[Id] {
        self.payloads.used_by(function)
    }

    fn globals<'a>(&mut self, all: impl Iterator<Item = Instruction<'a>>, rest: Role) {
        let mut line = 0;
        for instruction in all {
            match instruction.op() {
                Op::Line => line = instruction.offset,
                Op::NoLine => line = 0,
                // The plan writes forward pointers anew, wherever its order needs them.
                Op::TypeForwardPointer => {}
                Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
                    if self
                        .definitions
                        .last()
                        .is_some_and(|it| it.range.end == instruction.offset) =>
                {
                    let last = self.definitions.len() - 1;
                    self.definitions[last].range.end = instruction.end();
                }
                _ => self.push(instruction, role_of(instruction, rest), line),
            }
        }
    }

    fn push(&mut self, instruction: Instruction<'_>, role: Role, line: u32) {
        self.definitions.push(Definition {
            input: 0,
            id: instruction.result_id().unwrap_or(0),
            range: instruction.range(),
            line,
            name: 0,
            role,
            has_names: false,
            has_decorations: false,
            is_inert: !matches!(role, Role::Function | Role::Variable | Role::SpecConstant),
            edges: 0..0,
        });
    }

    fn mark_annotated(&mut self, object: &Object) {
        for name in object.names_within(0..u32::MAX) {
            if let Some(definition) = self.definition_mut(name.target) {
                definition.has_names = true;
                if name.member.is_none() && definition.name == 0 {
                    definition.name = name.instruction.offset;
                }
            }
        }
        for decoration in object.all_decorations() {
            if let Some(definition) = self.definition_mut(decoration.target) {
                definition.has_decorations = true;
            }
        }
    }

    fn definition_mut(&mut self, id: Id) -> Option<&mut Definition> {
        self.definitions.get_mut(self.node_numbers.get(id) as usize).filter(|it| it.id == id)
    }

    fn find_edges(&mut self, object: &Object) {
        let summary_bits =
            Vec::from_iter(self.definitions.iter().map(|it| summary_bit(object, it)));
        for index in 0..self.definitions.len() {
            // It is a set, since two mentions in one input may be one in another.
            let (start, mut mentioned) = (self.edges.len() as u32, [0u64; 4]);
            let function = object.functions().get(index.wrapping_sub(self.first_function as usize));
            for_each_used_id(object, &self.payloads, &self.definitions[index], function, |id| {
                let used = self.node_numbers.get(id);
                let bit = summary_bits[used as usize];
                mentioned[usize::from(bit / 64)] |= 1 << (bit % 64);
                if !self.definitions[used as usize].is_inert {
                    self.edges.push(used);
                }
            });
            let summary = function.map(|it| FxBuildHasher.hash_one((it.range.len(), mentioned)));
            self.function_summaries.extend(summary);
            let definition = &mut self.definitions[index];
            definition.edges = start..self.edges.len() as u32;
            definition.is_inert &= definition.edges.is_empty();
        }
    }
}

/// What a mention of the definition adds to a function's summary. A link changes no constant's value, but
/// it may make any other definition one with something that looks different.
fn summary_bit(object: &Object, definition: &Definition) -> u8 {
    let constant = view::Constant::of(object.instruction(definition.range.start));
    constant.map_or(0, |it| FxBuildHasher.hash_one(it.value()) as u8)
}

fn role_of(instruction: Instruction<'_>, otherwise: Role) -> Role {
    match instruction.op() {
        Op::Constant | Op::Undef => Role::Constant,
        Op::Variable | Op::UntypedVariableKHR => Role::Variable,
        Op::ExtInstImport => Role::Set,
        Op::String => Role::String,
        Op::DecorationGroup => Role::Group,
        // The host supplies its value, so two with the same words need not be equal.
        Op::GraphConstantARM => otherwise,
        op if op.has(Properties::DECLARES_TYPE) => Role::Type,
        op if op.has(Properties::SPECIALIZABLE) => Role::SpecConstant,
        op if op.has(Properties::DECLARES_CONSTANT) => Role::Constant,
        _ => otherwise,
    }
}
