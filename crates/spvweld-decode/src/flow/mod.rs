//! From the blocks of a function to the regions of the dialect.
//!
//! A region cannot branch out of itself, and nothing after it can use its values. So the graph of
//! a function is rewritten until it keeps both rules, and only then put in order:
//!
//! 1. [`read`] makes a node of each block, with parameters for its phis.
//! 2. [`constructs`] gives each selection and loop its own first and last node, and finds the rest.
//! 3. [`exits`] leads each break and continue through the merge blocks that it used to skip.
//! 4. [`escapes`] finds the values that each construct has to yield.
//! 5. [`layout`] joins nodes into blocks and orders them.
//!
//! A function that does not come through this is flat: its blocks stay as they are, and its merge
//! instructions are ops of the extension.

mod constructs;
mod escapes;
mod exits;
mod layout;
mod read;

use std::ops::Range;

use smallvec::SmallVec;
use spvweld_binary::facts::ControlFlowGraph;
use spvweld_binary::{Id, IndexedFunction, Object};

use crate::Decoding;
use crate::budget::DecodeBudget;
use crate::id_table::IdTable;
use crate::notes::Notes;

/// The entry is node 0.
pub(crate) type NodeId = usize;
/// The function itself is construct 0.
pub(crate) type ConstructId = usize;

const NOWHERE: ConstructId = ConstructId::MAX;

pub(crate) struct FlowGraph {
    pub nodes: Vec<FlowNode>,
    pub constructs: Vec<Construct>,
    /// The first id that neither the binary nor a new parameter has.
    pub bound: Id,
}

#[derive(Clone)]
pub(crate) struct FlowNode {
    pub parameters: Vec<Parameter>,
    /// The words of a block of the binary, short of its terminator.
    pub code: Range<u32>,
    pub end: End,
    pub edges: SmallVec<[Edge; 2]>,
    /// The node whose code follows this one's in the same block.
    pub next: Option<NodeId>,
    /// In a flat function, the number by which merge instructions name the node.
    pub label: Option<u32>,
    /// The merge instruction, until it has been made a construct.
    pub merge: Option<Merge>,
    construct: ConstructId,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub id: Id,
    /// `None` for a flag, since a binary need not have a boolean type.
    pub ty: Option<Id>,
    /// Whether it is the binary's own definition of `id`.
    pub is_phi: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    /// The terminator at this offset, with an edge for each label that it has.
    Instruction(u32),
    /// An unconditional branch, with the offset of the `OpBranch` if it is one.
    Jump(Option<u32>),
    /// Takes the first edge if this flag is set, or else the second.
    JumpIf(Id),
    Unreachable,
    /// The construct stands here, and its `after` follows.
    Enter(ConstructId),
    /// The merge block of a construct.
    Leave,
}

#[derive(Clone)]
pub(crate) struct Edge {
    pub to: NodeId,
    pub arguments: Vec<EdgeArgument>,
}

#[derive(Clone, Copy)]
pub(crate) enum EdgeArgument {
    Id(Id),
    Flag(bool),
    Undefined,
}

#[derive(Clone, Copy)]
pub(crate) struct Merge {
    /// Where the instruction is.
    pub offset: u32,
    pub merge: NodeId,
    /// The continue target of a loop.
    pub continuing: Option<NodeId>,
}

#[derive(Default)]
pub(crate) struct Construct {
    /// Where the merge instruction is.
    pub offset: u32,
    /// The first node of each block, in order.
    pub blocks: Vec<NodeId>,
    /// What it yields after the parameters of its merge block.
    pub exports: Vec<Id>,
    parent: ConstructId,
    depth: u32,
    /// The nodes directly in it.
    members: Vec<NodeId>,
    first: NodeId,
    merge: NodeId,
    /// Where the code around it goes on.
    after: NodeId,
    cycle: Option<Cycle>,
}

/// The blocks that only a loop has.
#[derive(Clone, Copy)]
struct Cycle {
    header: NodeId,
    continuing: NodeId,
}

/// Memory that each function of an object uses in turn.
pub(crate) struct Scratch {
    blocks: ControlFlowGraph,
    homes: IdTable<u32>,
}

impl Scratch {
    pub(crate) fn new(object: &Object) -> Scratch {
        Scratch { blocks: ControlFlowGraph::default(), homes: IdTable::new(object) }
    }
}

/// The function has a shape that regions cannot have, or only with too many block arguments.
struct Unstructured;

type Structured<T = ()> = Result<T, Unstructured>;

impl FlowGraph {
    /// The graph of a function that has a body.
    pub(crate) fn of(
        object: &Object,
        function: &IndexedFunction,
        notes: &mut Notes,
        budget: &mut DecodeBudget,
        scratch: &mut Scratch,
    ) -> Decoding<FlowGraph> {
        scratch.blocks.rebuild(object.types(), function.range.clone());
        let mut graph = read::read(object, function, notes, budget, &scratch.blocks)?;
        if graph.structure(object, budget, &mut scratch.homes).is_ok() {
            return Ok(graph);
        }
        let mut flat =
            read::read(object, function, &mut Notes::default(), budget, &scratch.blocks)?;
        flat.lay_out_flat();
        Ok(flat)
    }

    fn structure(
        &mut self,
        object: &Object,
        budget: &mut DecodeBudget,
        homes: &mut IdTable<u32>,
    ) -> Structured {
        self.find_constructs()?;
        let has_new_paths = self.route_exits(budget)?;
        if self.constructs.len() > 1 {
            self.find_escapes(object, has_new_paths, budget, homes)?;
        }
        self.lay_out()
    }

    fn add(&mut self, node: FlowNode) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds `node` to a construct.
    fn add_member(&mut self, construct: ConstructId, node: FlowNode) -> NodeId {
        self.constructs[construct].members.push(self.nodes.len());
        self.add(FlowNode { construct, ..node })
    }

    fn new_parameter(&mut self, ty: Option<Id>) -> Parameter {
        self.bound += 1;
        Parameter { id: self.bound - 1, ty, is_phi: false }
    }

    /// New parameters of the same types as those of `node`.
    fn copy_parameters(&mut self, node: NodeId) -> Vec<Parameter> {
        let types: Vec<_> = self.nodes[node].parameters.iter().map(|it| it.ty).collect();
        types.into_iter().map(|ty| self.new_parameter(ty)).collect()
    }
}

impl FlowNode {
    fn new(end: End, edges: impl IntoIterator<Item = Edge>) -> FlowNode {
        FlowNode {
            parameters: Vec::new(),
            code: 0..0,
            end,
            edges: edges.into_iter().collect(),
            next: None,
            label: None,
            merge: None,
            construct: NOWHERE,
        }
    }

    fn jump(edge: Edge) -> FlowNode {
        FlowNode::new(End::Jump(None), [edge])
    }
}

impl Edge {
    fn to(to: NodeId) -> Edge {
        Edge { to, arguments: Vec::new() }
    }

    fn passing(to: NodeId, parameters: &[Parameter]) -> Edge {
        Edge { to, arguments: parameters.iter().map(|it| EdgeArgument::Id(it.id)).collect() }
    }
}
