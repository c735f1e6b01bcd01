//! Writes a plan as a binary.
//!
//! Each input's names and decorations are written by a job of its own. The rest of the declarations
//! are written in one piece, and the functions are lined up after it without being copied.

mod annotations;
mod functions;
mod pieces;
mod preamble;
mod section;

use std::ops::Range;
use std::sync::Arc;

use spvweld_binary::{Writer, may_need_ordering, order_declarations, view};
use spvweld_spec::spirv::Op;

use self::functions::FunctionPart;
use self::pieces::Piece;
pub use self::pieces::{LinkedWords, WordRun};
use self::section::append_renumbered;
pub use self::section::{OutputSection, SectionJob};
use crate::Plan;
use crate::graph::{Node, Role, Unit};
use crate::plan::Global;

struct Emitter<'a> {
    plan: &'a Plan,
    sections: &'a [&'a OutputSection],
}

impl Plan {
    /// The linked module, from the results of [`Plan::section_jobs`] in their order. It is
    /// meaningful only if the plan has no errors.
    pub fn emit(&self, sections: &[&OutputSection]) -> LinkedWords {
        let emitter = Emitter { plan: self, sections };
        let mut front = Vec::new();
        emitter.preamble(&mut front);
        front.reserve(self.order.iter().map(|&global| emitter.word_count(global)).sum());
        emitter.globals(self.order.iter().copied(), &mut front);
        let mut trailing = Vec::new();
        emitter.globals(emitter.kept(Role::Trailing).map(Global::Definition), &mut trailing);

        let functions = |part| sections.iter().filter_map(move |section| section.functions(part));
        let is_ordered = !may_need_ordering(&front);
        let mut pieces = vec![Piece::Words(Arc::new(front))];
        pieces.extend(functions(FunctionPart::Declarations));
        pieces.extend(functions(FunctionPart::Definitions));
        // Without a function before them, the trailing instructions count as globals too.
        let has_functions = pieces.len() > 1;
        pieces.push(Piece::Words(Arc::new(trailing)));
        pieces.extend(functions(FunctionPart::Graphs));
        if has_functions && is_ordered {
            return LinkedWords(pieces);
        }
        let mut words = LinkedWords(pieces).words().into_owned();
        order_declarations(&mut words);
        words.into()
    }
}

impl Emitter<'_> {
    fn kept(&self, role: Role) -> impl Iterator<Item = Node> {
        self.plan.resolution.graph.nodes_with(role).filter(|&node| self.plan.is_kept[node])
    }

    /// Appends words of `unit` that have only module-level ids.
    fn append(&self, unit: &Unit, range: Range<u32>, words: &mut Vec<u32>) {
        append_renumbered(&unit.object, range, |id| self.plan.ids[unit.node(id)], words);
    }

    /// The words of `global`, without an `OpLine` that may go before it.
    fn word_count(&self, global: Global) -> usize {
        match global {
            Global::Definition(node) => self.plan.resolution.graph[node].range.len(),
            Global::ForwardPointer(_) => 3,
        }
    }

    fn definition(&self, node: Node, words: &mut Vec<u32>) {
        let graph = &self.plan.resolution.graph;
        self.append(graph.unit(node), graph[node].range.clone(), words);
    }

    /// Writes each global under the `OpLine` that it had in its input, and leaves none in force.
    fn globals(&self, globals: impl Iterator<Item = Global>, words: &mut Vec<u32>) {
        let graph = &self.plan.resolution.graph;
        let mut line_in_force = None;
        for global in globals {
            let node = match global {
                Global::Definition(node) => node,
                Global::ForwardPointer(node) => {
                    let storage_class =
                        graph.instruction(node).word(view::TypePointer::STORAGE_CLASS);
                    words
                        .instruction(Op::TypeForwardPointer, &[self.plan.ids[node], storage_class]);
                    continue;
                }
            };
            let (unit, definition) = (graph.unit(node), &graph[node]);
            let line = (definition.line != 0).then_some((definition.input, definition.line));
            if std::mem::replace(&mut line_in_force, line) != line {
                match line {
                    Some((_, offset)) => {
                        self.append(unit, unit.object.instruction(offset).range(), words)
                    }
                    None => words.instruction(Op::NoLine, &[]),
                }
            }
            self.definition(node, words);
        }
        if line_in_force.is_some() {
            words.instruction(Op::NoLine, &[]);
        }
    }
}
