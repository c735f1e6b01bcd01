//! Merges what the host or the device sees as one thing: a resource, a builtin, a specialization
//! constant, the push constants. State that belongs to the code is never merged.

use rustc_hash::FxHashMap;
use spvweld_spec::spirv::{Decoration, LinkageType, Op, StorageClass};

use super::{Cause, Resolution};
use crate::graph::{Graph, Node, Role};
use crate::structure::{Names, Pair};

impl Resolution {
    pub(super) fn merge_resources(&mut self) {
        let graph = &self.graph;
        let is_candidate =
            |&node: &Node| self.replacements.survives(node) && is_shared(graph, node);
        self.merge_equal(graph.nodes().filter(is_candidate).collect());
    }

    /// Blocks that different entry points use stay apart, so each keeps its names.
    pub(super) fn merge_push_constants(&mut self) {
        for index in 0..self.entry_points.len() {
            let blocks = self.entry_points[index].reached.iter().filter(|&&node| {
                self.graph[node].role == Role::Variable
                    && self.graph.storage_class(node) == Some(StorageClass::PushConstant)
            });
            let blocks: Vec<Node> = blocks.map(|&it| self.replacements.shorten(it)).collect();
            if blocks.len() > 1 {
                self.merge_equal(blocks);
            }
        }
        self.graph.nodes_with(Role::Variable).for_each(|node| _ = self.replacements.shorten(node));
    }

    fn merge_equal(&mut self, mut nodes: Vec<Node>) {
        nodes.sort_by_cached_key(|&node| (!self.keeps_linkage(node), node));
        nodes.dedup();
        let mut variants: FxHashMap<u64, Vec<Node>> = FxHashMap::default();
        for node in nodes {
            let variants =
                variants.entry(self.meetings.fingerprint(&self.graph, node)).or_default();
            if !variants.iter().any(|&first| self.merge(first, node)) {
                variants.push(node);
            }
        }
    }

    fn merge(&mut self, first: Node, node: Node) -> bool {
        let pair = Pair { winner: first, other: node };
        let can_give_way = !self.keeps_linkage(node) || self.is_imported_builtin(node);
        let merges = can_give_way && self.meetings.meet(&self.graph, pair, Names::Ignored);
        if merges {
            self.replacements.replace(node, first, Cause::Merged);
        }
        merges
    }

    fn is_imported_builtin(&self, node: Node) -> bool {
        self.graph.decoration(node, Decoration::BuiltIn).is_some()
            && self.graph.linkage(node).is_some_and(|it| it.kind == LinkageType::Import)
    }

    /// Whether a surviving node has `LinkageAttributes` in the output.
    pub(crate) fn keeps_linkage(&self, node: Node) -> bool {
        match self.graph.linkage(node).map(|linkage| linkage.kind) {
            None => false,
            // OpenCL's producers import builtins. Vulkan has no linkage at all.
            Some(LinkageType::Import) => self.models.is_opencl() || !self.is_imported_builtin(node),
            Some(_) => self.stays_exported(node),
        }
    }

    /// Whether the node defines a linkage name that the output exports.
    pub(crate) fn stays_exported(&self, node: Node) -> bool {
        let is_chosen = |name: &str| {
            !self.options.selects() || self.options.exports.iter().any(|it| it == name)
        };
        let linkage = self.is_library.then(|| self.graph.linkage(node)).flatten();
        linkage.is_some_and(|it| it.kind != LinkageType::Import && is_chosen(&it.name))
    }
}

fn is_shared(graph: &Graph, node: Node) -> bool {
    match graph[node].role {
        Role::Variable => binding(graph, node).is_some() || builtins(graph, node).next().is_some(),
        Role::SpecConstant => matches!(
            graph.instruction(node).op(),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        ),
        _ => false,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Binding {
    pub(super) set: u32,
    pub(super) binding: u32,
}

pub(super) fn binding(graph: &Graph, variable: Node) -> Option<Binding> {
    let binding = graph.decoration(variable, Decoration::Binding)?;
    Some(Binding {
        set: graph.decoration(variable, Decoration::DescriptorSet).unwrap_or(0),
        binding,
    })
}

/// The builtin that the variable is, or those that the members of its block are.
pub(super) fn builtins(graph: &Graph, variable: Node) -> impl Iterator<Item = u32> {
    let decorations = [Some(variable), graph.block(variable)].into_iter().flatten();
    let decorations = decorations.flat_map(|node| graph.decorations(node));
    decorations.filter(|it| it.is(Decoration::BuiltIn)).map(|it| it.value())
}
