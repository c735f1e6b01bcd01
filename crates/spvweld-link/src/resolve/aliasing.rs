//! Variables of different inputs that see one writable resource through one binding.
//!
//! Each input was compiled as if its own variables were the only ones. `NonWritable` says that the
//! whole module does not write the memory, and accesses through two variables are unordered unless
//! both are `Aliased` (SPIR-V 2.18.2, "Aliasing"). So the promises that the link makes untrue are
//! withdrawn, after which the variables mostly merge, and those that stay apart become `Aliased`.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::view;
use spvweld_spec::spirv::{Decoration, Dim, LinkageType, Op, StorageClass};

use super::Resolution;
use super::merge::{Binding, binding};
use crate::graph::{Graph, Node, Role};
use crate::rewrite::Amendment;

impl Resolution {
    pub(super) fn amend_shared_bindings(&mut self) {
        let graph = &self.graph;
        let bindings = self.bindings_of_several_variables();
        if graph.units.len() < 2 || bindings.is_empty() {
            return;
        }
        let bound = |nodes: &[Node]| -> Vec<(Binding, Node)> {
            nodes.iter().filter_map(|&node| Some((*bindings.get(&node)?, node))).collect()
        };
        // A later link takes the library for one input, and any entry point may call all of it.
        let of_exports = bound(&self.reached_by_exports());
        // Through an import that is still open, this module's entry points may do so too.
        let is_open = |node| {
            self.replacements.survives(node)
                && graph.linkage(node).is_some_and(|it| it.kind == LinkageType::Import)
        };
        let is_partial = !of_exports.is_empty() && graph.nodes_with(Role::Function).any(is_open);
        let called_back = if is_partial { &of_exports[..] } else { &[] };
        let of_entry_points =
            self.entry_points.iter().map(|it| [&bound(&it.reached), called_back].concat());
        let mut amendments = Vec::new();
        for mut together in of_entry_points.chain([of_exports.clone()]) {
            together.sort_unstable();
            for of_binding in together.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
                let variables: Vec<Node> = of_binding.iter().map(|it| it.1).collect();
                amendments.extend(self.amendments_of(&variables));
            }
        }
        amendments.into_iter().for_each(|(node, amendment)| self.amend(node, amendment));
    }

    /// The storage variables whose binding another has too, with which they have not merged.
    fn bindings_of_several_variables(&self) -> FxHashMap<Node, Binding> {
        let graph = &self.graph;
        let resources = graph.nodes_with(Role::Variable).filter(|&it| is_storage(graph, it));
        let with_binding =
            |node| Some((binding(graph, node)?, self.replacements.survivor(node), node));
        let mut all: Vec<_> = resources.filter_map(with_binding).collect();
        all.sort_unstable();
        let shared = all.chunk_by(|a, b| a.0 == b.0).filter(|it| it[0].1 != it[it.len() - 1].1);
        shared.flatten().map(|&(binding, _, node)| (node, binding)).collect()
    }

    fn reached_by_exports(&self) -> Vec<Node> {
        let graph = &self.graph;
        let mut pending: Vec<Node> = graph.nodes().filter(|&it| self.stays_exported(it)).collect();
        let (mut is_reached, mut reached) = (graph.map(|_| false), Vec::new());
        while let Some(node) = pending.pop() {
            // A merged variable counts as itself, since an amendment may part it from the others.
            let node = self.replacements.definition(node);
            if !std::mem::replace(&mut is_reached[node], true) {
                reached.push(node);
                pending.extend(graph.edges(node));
            }
        }
        reached
    }

    /// `variables` have one binding, and one entry point may use them all.
    fn amendments_of(&self, variables: &[Node]) -> Vec<(Node, Amendment)> {
        let (graph, first) = (&self.graph, variables[0]);
        let survivor = |node| self.replacements.survivor(node);
        let are_one = variables.iter().all(|&it| survivor(it) == survivor(first));
        // What one input holds together is not the link's doing, unless others can use it too.
        let are_of_one_input = variables
            .iter()
            .all(|&it| graph[it].input == graph[first].input && graph.linkage(it).is_none());
        let holds_for_all = |promise| variables.iter().all(|&it| covers(graph, it, promise));
        if are_one || are_of_one_input || holds_for_all(Decoration::NonWritable) {
            return Vec::new();
        }
        let is_read = !holds_for_all(Decoration::NonReadable);
        let mut amendments = Vec::new();
        for node in variables.iter().flat_map(|&it| with_its_structs(graph, it)) {
            let untrue = graph.decorations(node).filter(|it| {
                it.is(Decoration::NonWritable)
                    || it.is(Decoration::Restrict)
                    || it.is(Decoration::NonReadable) && is_read
            });
            amendments.extend(untrue.map(|it| (node, Amendment::withdraw(it))));
        }
        if amendments.is_empty() {
            let plain =
                variables.iter().filter(|&&it| graph.decoration(it, Decoration::Aliased).is_none());
            amendments
                .extend(plain.map(|&it| (it, Amendment::flag(graph[it].id, Decoration::Aliased))));
        }
        amendments
    }
}

/// Whether the variable is of a kind of resource that shaders can write.
fn is_storage(graph: &Graph, variable: Node) -> bool {
    const ONLY_SAMPLED: u32 = 1;
    let block = graph.block(variable);
    match (graph.storage_class(variable), block.map(|it| graph.instruction(it))) {
        (Some(StorageClass::StorageBuffer | StorageClass::AtomicCounter), _) => true,
        (Some(StorageClass::Uniform), _) => {
            block.is_some_and(|it| graph.decoration(it, Decoration::BufferBlock).is_some())
        }
        (Some(StorageClass::UniformConstant), Some(image)) if image.is(Op::TypeImage) => {
            let image = image.view::<view::TypeImage>();
            image.sampled() != ONLY_SAMPLED && image.dim() != Dim::DimSubpassData
        }
        (Some(StorageClass::UniformConstant), Some(ty)) => ty.is(Op::TypeTensorARM),
        _ => false,
    }
}

/// Whether the promise is on the variable, or on every member of its block.
fn covers(graph: &Graph, variable: Node, promise: Decoration) -> bool {
    let covers_members = |block: Node| {
        let promises = graph.decorations(block).filter(|it| it.is(promise));
        let members: FxHashSet<u32> = promises.filter_map(|it| it.member).collect();
        let ty = graph.declared_type(block);
        ty.is(Op::TypeStruct) && members.len() >= ty.member_types().len()
    };
    graph.decoration(variable, promise).is_some()
        || graph.block(variable).is_some_and(covers_members)
}

/// The variable and the structs in its type, any of which can have a decoration for its memory.
fn with_its_structs(graph: &Graph, variable: Node) -> impl Iterator<Item = Node> {
    let parts = graph.parts_of(variable).into_iter();
    parts.filter(|&it| graph.instruction(it).is(Op::TypeStruct)).chain([variable])
}
