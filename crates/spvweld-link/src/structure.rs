//! Comparing definitions by structure: their words and decorations, with ids followed and names
//! ignored. Types may be cyclic and deep, so nothing here recurses.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use spvweld_binary::{AppliedDecoration, Id, Instruction, Object, view};
use spvweld_spec::spirv::{self, Op};

use crate::graph::{Graph, Node, NodeMap, Role};

/// What one definition says, with the ids taken out. One value is reused for many nodes.
#[derive(Default)]
pub(crate) struct Structure {
    pub(crate) words: Vec<u32>,
    /// What the ids name, in order.
    pub(crate) operands: Vec<Node>,
}

impl Structure {
    pub(crate) fn read(&mut self, graph: &Graph, node: Node) {
        self.read_undecorated(graph, node);
        let is_linkage = |it: &AppliedDecoration<'_>| it.is(spirv::Decoration::LinkageAttributes);
        let unit = graph.unit(node);
        let mut decorations: Vec<_> =
            graph.decorations(node).filter(|it| !is_linkage(it)).collect();
        decorations.sort_by_key(|it| (it.member, it.kind(), it.parameters()));
        decorations.dedup_by_key(|it| (it.member, it.kind(), it.parameters()));
        for decoration in decorations {
            push_decoration(&unit.object, decoration, &mut self.words, |id| {
                self.operands.push(unit.node(id));
                0
            });
        }
    }

    pub(crate) fn read_undecorated(&mut self, graph: &Graph, node: Node) {
        let (unit, definition) = (graph.unit(node), &graph[node]);
        let range = definition.range.clone();
        self.operands.clear();
        self.words.clear();
        self.words.extend(&unit.object.words()[range.start as usize..range.end as usize]);
        unit.object.for_each_id(range.clone(), |offset| {
            let id = std::mem::take(&mut self.words[(offset - range.start) as usize]);
            if id != definition.id {
                self.operands.push(unit.node(id));
            }
        });
    }

    /// Like `read`, but an array's length counts by value: producers differ in its signedness.
    fn read_for_comparison(&mut self, graph: &Graph, node: Node) {
        self.read(graph, node);
        if graph.instruction(node).is(Op::TypeArray)
            && let Some(&length) = self.operands.get(1)
            && graph.instruction(length).is(Op::Constant)
        {
            self.operands.remove(1);
            let bits = constant_bits(graph.instruction(length).view::<view::Constant>().value());
            self.words.extend([bits as u32, (bits >> 32) as u32]);
        }
    }
}

/// Appends what a decoration says of its target, with each id put through `map_id`.
pub(crate) fn push_decoration(
    object: &Object,
    decoration: AppliedDecoration<'_>,
    words: &mut Vec<u32>,
    mut map_id: impl FnMut(u32) -> u32,
) {
    let offsets =
        decoration.instruction.offset + decoration.index as u32..decoration.instruction.end();
    words.extend([decoration.member.unwrap_or(u32::MAX), offsets.len() as u32]);
    words.extend(offsets.map(|offset| match object.words()[offset as usize] {
        id if object.is_id(offset) => map_id(id),
        word => word,
    }));
}

/// Appends the names of a node and of its members, in an order that does not depend on the input's.
pub(crate) fn push_names(graph: &Graph, node: Node, words: &mut Vec<u32>) {
    let mut names: Vec<_> = graph.names(node).collect();
    names.sort_by_key(|name| name.member);
    for name in names {
        push_with_target(name.instruction, 0, words);
    }
}

/// Appends a copy of a name or decoration instruction that has another target.
#[inline]
pub(crate) fn push_with_target(annotation: Instruction<'_>, target: Id, words: &mut Vec<u32>) {
    let start = words.len();
    words.extend(annotation.words);
    // Every kind of name and decoration has its target where `OpName` does.
    words[start + view::Name::TARGET] = target;
}

/// The low 64 bits of a scalar constant's value, whose low-order word comes first.
#[inline]
pub(crate) fn constant_bits(value: &[u32]) -> u64 {
    match *value {
        [] => 0,
        [low] => low.into(),
        [low, high, ..] => (u64::from(high) << 32) | u64::from(low),
    }
}

/// A union-find of types and constants. Two of them "meet", and become one, when an import or a
/// merged variable has one of them where its counterpart has the other.
#[derive(Default)]
pub(crate) struct Meetings {
    /// A forest in which each root is the first node of its tree.
    parents: NodeMap<Node>,
    /// For a root, the struct whose names it takes, where that is another.
    names_from: FxHashMap<Node, Node>,
    digests: FxHashMap<Node, Digest>,
    structures: [Structure; 2],
    /// Each with the index of the pair that it is a part of.
    pending: Vec<(Pair, Option<usize>)>,
    assumed: FxHashSet<Pair>,
    /// The pairs that are known to differ, names aside, so that many imports of one large type do
    /// not each read it.
    different: FxHashSet<Pair>,
}

/// How many pointers a fingerprint looks behind.
const FOLLOWED_POINTERS: usize = 16;

/// What a definition is made of, short of the pointers in it.
struct Digest {
    hash: u64,
    /// The first few pointer types in the definition.
    pointers: Vec<Node>,
}

/// Two nodes under comparison. If they match, the names of `winner` are kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Pair {
    pub(crate) winner: Node,
    pub(crate) other: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Names {
    Ignored,
    Compared,
}

impl Meetings {
    pub(crate) fn new(graph: &Graph) -> Meetings {
        Meetings {
            parents: graph.map(|node| node),
            names_from: FxHashMap::default(),
            digests: FxHashMap::default(),
            structures: Default::default(),
            pending: Vec::new(),
            assumed: FxHashSet::default(),
            different: FxHashSet::default(),
        }
    }

    /// The first of the nodes that `node` has met.
    pub(crate) fn first(&mut self, mut node: Node) -> Node {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    /// The node whose names a first node takes.
    pub(crate) fn names_from(&self, first: Node) -> Node {
        self.names_from.get(&first).copied().unwrap_or(first)
    }

    /// A hash that is equal for any two nodes that match. Types may be cyclic, so it follows only
    /// the first few pointers.
    pub(crate) fn fingerprint(&mut self, graph: &Graph, node: Node) -> u64 {
        let mut hasher = FxHasher::default();
        let (mut queue, mut next) = (vec![node], 0);
        while let Some(&part) = queue.get(next) {
            let digest = self.digest(graph, part);
            digest.hash.hash(&mut hasher);
            queue.extend(digest.pointers.iter().take(FOLLOWED_POINTERS - queue.len()));
            next += 1;
        }
        hasher.finish()
    }

    fn digest(&mut self, graph: &Graph, top: Node) -> &Digest {
        let mut pending = vec![top];
        while let Some(&node) = pending.last() {
            if self.digests.contains_key(&node) {
                pending.pop();
                continue;
            }
            let structure = &mut self.structures[0];
            structure.read_for_comparison(graph, node);
            let is_pointer = |node| graph.instruction(node).is(Op::TypePointer);
            // Any other operand is defined earlier, unless the module is invalid.
            let is_followed = |part: &&Node| !is_pointer(**part) && **part < node;
            let parts = structure.operands.iter().filter(is_followed);
            let waiting = pending.len();
            pending.extend(parts.filter(|part| !self.digests.contains_key(part)));
            if pending.len() > waiting {
                continue;
            }
            let (mut hasher, mut pointers) = (FxHasher::default(), Vec::new());
            structure.words.hash(&mut hasher);
            for part in &structure.operands {
                if is_followed(&part) {
                    self.digests[part].hash.hash(&mut hasher);
                    pointers.extend(&self.digests[part].pointers);
                } else if is_pointer(*part) {
                    pointers.push(*part);
                }
                pointers.truncate(FOLLOWED_POINTERS);
            }
            self.digests.insert(node, Digest { hash: hasher.finish(), pointers });
        }
        &self.digests[&top]
    }

    /// If the two match, makes them one, and each pair of their parts too.
    pub(crate) fn meet(&mut self, graph: &Graph, pair: Pair, names: Names) -> bool {
        let Some(pairs) = self.compare(graph, pair, names) else { return false };
        for pair in pairs {
            // Whether two variables are one is for the caller to record.
            if graph[pair.winner].role != Role::Variable {
                self.join(graph, pair);
            }
        }
        true
    }

    pub(crate) fn matches(&mut self, graph: &Graph, pair: Pair) -> bool {
        self.compare(graph, pair, Names::Ignored).is_some()
    }

    fn join(&mut self, graph: &Graph, pair: Pair) {
        let (winner, other) = (self.first(pair.winner), self.first(pair.other));
        let named = [winner, other].map(|first| self.names_from(first));
        let first = winner.min(other);
        self.parents[winner.max(other)] = first;
        if graph.instruction(first).is(Op::TypeStruct) {
            let has_names = |&node: &Node| graph.names(node).next().is_some();
            self.names_from.insert(first, named.into_iter().find(has_names).unwrap_or(first));
        }
    }

    /// Every pair of parts, if all match. A pair that is under comparison is taken to match,
    /// which is what makes cyclic types equal.
    fn compare(&mut self, graph: &Graph, top: Pair, names: Names) -> Option<Vec<Pair>> {
        let (mut pairs, mut wholes) = (Vec::new(), Vec::new());
        self.assumed.clear();
        self.pending.clear();
        self.pending.push((top, None));
        while let Some((pair, whole)) = self.pending.pop() {
            if self.first(pair.winner) == self.first(pair.other) || !self.assumed.insert(pair) {
                continue;
            }
            let has_identity = !matches!(
                graph[pair.winner].role,
                Role::Type | Role::Constant | Role::SpecConstant
            );
            if has_identity && pair != top
                || self.different.contains(&pair)
                || !self.read_alike(graph, pair, names)
            {
                if names == Names::Ignored {
                    let around = std::iter::successors(whole, |&index| wholes[index]);
                    self.different.extend(around.map(|index| pairs[index]));
                    self.different.extend((!has_identity).then_some(pair));
                }
                return None;
            }
            let [winner, other] = &self.structures;
            let parts = winner.operands.iter().zip(&other.operands);
            let index = Some(pairs.len());
            self.pending.extend(parts.map(|(&winner, &other)| (Pair { winner, other }, index)));
            pairs.push(pair);
            wholes.push(whole);
        }
        Some(pairs)
    }

    /// Reads both into `structures`, and says whether they are equal but for their parts.
    fn read_alike(&mut self, graph: &Graph, pair: Pair, names: Names) -> bool {
        let [winner, other] = &mut self.structures;
        for (structure, node) in [(&mut *winner, pair.winner), (&mut *other, pair.other)] {
            structure.read_for_comparison(graph, node);
            if names == Names::Compared {
                push_names(graph, node, &mut structure.words);
            }
        }
        winner.words == other.words && winner.operands.len() == other.operands.len()
    }
}
