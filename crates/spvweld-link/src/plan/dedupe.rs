//! Gives equal types, constants, strings and imported sets one definition: the first.
//!
//! One pass in node order does it, since operands come before their users. The exception is a
//! pointer that is declared ahead, which is settled by comparison before the pass.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Section, WordMap};
use spvweld_spec::spirv::Op;
use spvweld_validate::may_be_declared_twice;

use crate::Resolution;
use crate::graph::{Graph, Node, NodeMap, Role};
use crate::structure::{Names, Pair, Structure, constant_bits, push_names};

/// How many earlier pointers of one fingerprint a pointer is compared with. A duplicate pointer
/// type is legal, so giving up is safe.
const MAX_POINTER_VARIANTS: usize = 16;

impl Resolution {
    /// The result has the survivors that take the names of another node.
    pub(super) fn deduplicate(&mut self) -> FxHashMap<Node, Node> {
        self.meet_forward_pointers();
        let Resolution { graph, meetings, replacements, .. } = self;
        let source_texts = source_texts(graph);
        let mut names_from = FxHashMap::default();
        let (first_numbers, mut survivors) = (first_numbers(graph), WordMap::default());
        // An earlier node's key refers to these nodes by number, so they must not be replaced.
        let mut used_ahead = FxHashSet::default();
        let mut key = Structure::default();
        for node in graph.nodes().filter(|&node| can_be_shared(graph[node].role)) {
            if !replacements.survives(node) {
                continue;
            }
            let first = meetings.first(node);
            if first != node {
                replacements.alias(node, replacements.survivor(first));
                continue;
            }
            if let Some(first) = first_numbers[node] {
                if first != node && !used_ahead.contains(&node) {
                    replacements.alias(node, replacements.survivor(first));
                }
                continue;
            }
            let named = meetings.names_from(node);
            read_key(graph, node, named, &mut key);
            for &operand in &key.operands {
                let operand = replacements.survivor(meetings.first(operand));
                if operand >= node {
                    used_ahead.insert(operand);
                }
                key.words.push(operand.0);
            }
            if graph[node].role == Role::String {
                key.words.extend(source_texts.get(&node).copied().unwrap_or_default());
            }
            match survivors.get(&key.words) {
                Some(survivor) if !used_ahead.contains(&node) => {
                    replacements.alias(node, survivor);
                    if graph.names(node).next().is_some() && graph.names(survivor).next().is_none()
                    {
                        names_from.entry(survivor).or_insert(node);
                    }
                }
                found => {
                    if found.is_none() {
                        survivors.insert_new(&key.words, node);
                    }
                    names_from.extend((named != node).then_some((node, named)));
                }
            }
        }
        names_from
    }

    fn meet_forward_pointers(&mut self) {
        let Resolution { graph, meetings, .. } = self;
        let mut variants: FxHashMap<u64, Vec<Node>> = FxHashMap::default();
        for other in graph.forward_pointers() {
            let variants = variants.entry(meetings.fingerprint(graph, other)).or_default();
            let mut meets =
                |&winner: &Node| meetings.meet(graph, Pair { winner, other }, Names::Compared);
            if !variants.iter().any(&mut meets) && variants.len() < MAX_POINTER_VARIANTS {
                variants.push(other);
            }
        }
    }
}

/// For each number without a name or decoration, the first that is equal. Tables of data make
/// millions of these, which are sorted in a fraction of the time that hashing would wait for memory.
fn first_numbers(graph: &Graph) -> NodeMap<Option<Node>> {
    let number = |node| {
        let constant = view::Constant::of(graph.is_bare(node).then(|| graph.instruction(node))?)?;
        let of = graph.unit(node).object.types().definition(constant.result_type());
        // A scalar type is all in its words: the opcode, the width, and a sign or an encoding.
        let [width, variant] = match of.op() {
            Op::TypeInt => [view::TypeInt::WIDTH, view::TypeInt::SIGNEDNESS],
            Op::TypeFloat => [view::TypeFloat::WIDTH, view::TypeFloat::FLOATING_POINT_ENCODING],
            _ => return None,
        };
        let kind = [of.opcode(), of.words.len() as u32, of.word(width), of.word(variant)];
        let [Ok(a), Ok(b), Ok(c), Ok(d)] = kind.map(u8::try_from) else { return None };
        let value = constant.value();
        (value.len() <= 2).then_some((constant_bits(value), u32::from_le_bytes([a, b, c, d]), node))
    };
    let mut numbers: Vec<_> = graph.nodes_with(Role::Constant).filter_map(number).collect();
    numbers.sort_unstable();
    let mut firsts = graph.map(|_| None);
    for equal in numbers.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        equal.iter().for_each(|&(.., node)| firsts[node] = Some(equal[0].2));
    }
    firsts
}

fn can_be_shared(role: Role) -> bool {
    matches!(role, Role::Set | Role::String | Role::Type | Role::Constant | Role::SpecConstant)
}

fn read_key(graph: &Graph, node: Node, named: Node, key: &mut Structure) {
    let op = graph.instruction(node).op();
    // SPIR-V forbids declaring any other type twice, whatever its decorations.
    match graph[node].role == Role::Type && !may_be_declared_twice(op) {
        true => key.read_undecorated(graph, node),
        false => key.read(graph, node),
    }
    // Reflection reads these names.
    if op == Op::TypeStruct || graph[node].role == Role::Constant {
        key.words.push(0);
        push_names(graph, named, &mut key.words);
    }
}

/// The source text that goes with each file name. Two files of one name and different texts
/// are two files.
fn source_texts(graph: &Graph) -> FxHashMap<Node, &[u32]> {
    let mut texts = FxHashMap::default();
    for unit in &graph.units {
        let sources: Vec<_> = unit.object.section(Section::Sources).collect();
        for parts in sources.chunk_by(|_, next| next.is(Op::SourceContinued)) {
            let (first, last) = (parts[0], parts[parts.len() - 1]);
            if let Some(file) = view::Source::of(first).and_then(view::Source::file)
                && first.words.len() > view::Source::SOURCE
            {
                let start = first.offset as usize + view::Source::SOURCE;
                texts.insert(unit.node(file), &unit.object.words()[start..last.end() as usize]);
            }
        }
    }
    texts
}
