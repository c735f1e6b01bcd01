//! Writes a plan as a binary.
//!
//! Each input's names, decorations and functions are written by a job of its own. The rest of the
//! module is written in one piece, and the functions are lined up after it without being copied.

mod annotations;
mod functions;
mod preamble;
mod section;

use std::sync::Arc;

use spvweld_binary::{Object, Writer, may_need_ordering, order_declarations, view};
use spvweld_spec::spirv::Op;

use self::section::RenumberedInput;
pub use self::section::{OutputSection, SectionJob};
use crate::Plan;
use crate::graph::{Node, Role};
use crate::plan::Global;

/// The words of a linked module, in pieces that it shares with the sections of its inputs.
#[derive(Clone, Debug)]
pub struct LinkedWords(Pieces);

#[derive(Clone, Debug)]
enum Pieces {
    Several(Vec<Arc<Vec<u32>>>),
    Object(Arc<Object>),
}

impl LinkedWords {
    pub fn pieces(&self) -> impl Iterator<Item = &[u32]> {
        let (several, object) = match &self.0 {
            Pieces::Several(pieces) => (&pieces[..], None),
            Pieces::Object(object) => (&[][..], Some(object.words())),
        };
        several.iter().map(|piece| &piece[..]).chain(object)
    }

    pub fn to_vec(&self) -> Vec<u32> {
        Vec::from_iter(self.pieces()).concat()
    }
}

impl From<Vec<u32>> for LinkedWords {
    fn from(words: Vec<u32>) -> LinkedWords {
        LinkedWords(Pieces::Several(vec![Arc::new(words)]))
    }
}

impl From<Arc<Object>> for LinkedWords {
    fn from(object: Arc<Object>) -> LinkedWords {
        LinkedWords(Pieces::Object(object))
    }
}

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
        emitter.globals(self.order.iter().copied(), &mut front);
        let mut trailing = Vec::new();
        emitter.globals(emitter.kept(Role::Trailing).map(Global::Definition), &mut trailing);

        let code = || sections.iter().map(|section| &section.code);
        let mut pieces = vec![Arc::new(front)];
        pieces.extend(code().map(|it| Arc::clone(&it.declarations)));
        pieces.extend(code().map(|it| Arc::clone(&it.definitions)));
        // Without a function before them, the trailing instructions count as globals too.
        let has_functions = pieces[1..].iter().any(|piece| !piece.is_empty());
        pieces.push(Arc::new(trailing));
        pieces.extend(code().map(|it| Arc::clone(&it.graphs)));
        pieces.retain(|piece| !piece.is_empty());
        if has_functions && !may_need_ordering(&pieces[0]) {
            return LinkedWords(Pieces::Several(pieces));
        }
        let mut words = LinkedWords(Pieces::Several(pieces)).to_vec();
        order_declarations(&mut words);
        words.into()
    }
}

impl Emitter<'_> {
    fn kept(&self, role: Role) -> impl Iterator<Item = Node> {
        self.plan.resolution.graph.nodes_with(role).filter(|&node| self.plan.is_kept[node])
    }

    fn source(&self, node: Node) -> &RenumberedInput {
        &self.sections[self.plan.resolution.graph[node].input as usize].input
    }

    fn definition(&self, node: Node, words: &mut Vec<u32>) {
        self.source(node).append(self.plan.resolution.graph[node].range.clone(), words);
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
            let (source, definition) = (self.source(node), &graph[node]);
            let line = (definition.line != 0).then_some((definition.input, definition.line));
            if std::mem::replace(&mut line_in_force, line) != line {
                match line {
                    Some((_, offset)) => {
                        source.append(source.object.instruction(offset).range(), words)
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
