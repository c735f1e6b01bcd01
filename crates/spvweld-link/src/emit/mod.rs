//! Writes a plan as a binary: the sections before the functions first, which fixes every size,
//! and then each input's functions into their own slices, in parallel.

mod annotations;
mod functions;
mod preamble;

use std::ops::Range;

use spvweld_binary::{Id, IdMap, Instruction, Writer, order_declarations, view};
use spvweld_spec::spirv::Op;

use self::annotations::Annotations;
use self::functions::FunctionRun;
use crate::graph::{Node, Role, Unit};
use crate::plan::Global;
use crate::{Plan, Resolution};

/// An input, with the output id of each of its ids.
struct RenumberedInput<'a> {
    unit: &'a Unit<'a>,
    ids: IdMap<Id>,
    annotations: Annotations,
}

impl<'a> RenumberedInput<'a> {
    fn new(plan: &Plan<'_>, index: usize, unit: &'a Unit<'a>) -> RenumberedInput<'a> {
        let mut ids = unit.object.id_map();
        for node in unit.nodes() {
            ids[plan.resolution.graph[node].id] = plan.ids[node];
        }
        let mut next = plan.first_locals[index];
        for (_, function) in unit.functions().filter(|&(node, _)| plan.is_kept[node]) {
            for &local in unit.object.locals(function) {
                ids[local] = next;
                next = next.wrapping_add(1);
            }
        }
        let mut source = RenumberedInput { unit, ids, annotations: Annotations::default() };
        source.annotations = Annotations::of(plan, &source);
        source
    }

    /// Copies the words in `range` over `output`, with their ids patched.
    #[inline]
    fn copy(&self, range: Range<u32>, output: &mut [u32]) {
        let object = &self.unit.object;
        output.copy_from_slice(&object.words()[range.start as usize..range.end as usize]);
        object.for_each_id(range.clone(), |offset| {
            let word = &mut output[(offset - range.start) as usize];
            *word = self.ids[*word];
        });
    }

    fn append(&self, range: Range<u32>, output: &mut Vec<u32>) {
        let start = output.len();
        output.resize(start + range.len(), 0);
        self.copy(range, &mut output[start..]);
    }

    fn instruction(&self, offset: u32) -> Instruction<'a> {
        self.unit.object.instruction(offset)
    }
}

struct Emitter<'a> {
    plan: &'a Plan<'a>,
    sources: Vec<RenumberedInput<'a>>,
}

impl Plan<'_> {
    /// The linked module. It is meaningful only if the plan has no errors.
    pub fn emit(&self) -> Vec<u32> {
        let Resolution { graph, threads, .. } = &self.resolution;
        let sources =
            threads.map(&graph.units, |index, unit| RenumberedInput::new(self, index, unit));
        let emitter = Emitter { plan: self, sources };
        let mut front = Vec::new();
        emitter.preamble(&mut front);
        emitter.globals(self.order.iter().copied(), &mut front);
        let mut trailing = Vec::new();
        emitter.globals(emitter.kept(Role::Trailing).map(Global::Definition), &mut trailing);

        let [declarations, definitions, graphs] = FunctionRun::all(&emitter);
        let parts = [&declarations, &definitions, &graphs];
        let size = |parts: &[FunctionRun<'_>]| parts.iter().map(|part| part.size).sum::<usize>();
        let code_size: usize = parts.iter().map(|parts| size(parts)).sum();
        // Zeroed pages cost nothing until the thread that fills them touches them.
        let mut words = vec![0; front.len() + code_size + trailing.len()];
        let mut rest = words.as_mut_slice();
        let mut take = |size| rest.split_off_mut(..size).expect("the sizes add up");
        take(front.len()).copy_from_slice(&front);
        let mut jobs: Vec<_> =
            declarations.iter().chain(&definitions).map(|it| (it, take(it.size))).collect();
        take(trailing.len()).copy_from_slice(&trailing);
        jobs.extend(graphs.iter().map(|part| (part, take(part.size))));
        threads.for_each(jobs, |(part, output)| part.write(self, output));
        order_declarations(&mut words);
        words
    }
}

impl Emitter<'_> {
    fn kept(&self, role: Role) -> impl Iterator<Item = Node> {
        self.plan.resolution.graph.nodes_with(role).filter(|&node| self.plan.is_kept[node])
    }

    fn source(&self, node: Node) -> &RenumberedInput<'_> {
        &self.sources[self.plan.resolution.graph[node].input as usize]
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
                    Some((_, offset)) => source.append(source.instruction(offset).range(), words),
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
