//! Values that are defined inside a construct and used after it, which it has to yield.
//!
//! An exit that now passes the merge block may bring a path there that misses the definition. The
//! value then becomes a parameter of that block too, undefined on such paths, which never lead on
//! to a use.

use spvweld_binary::view;
use spvweld_binary::{Id, Instructions, Object};
use spvweld_ir::Dominators;
use spvweld_spec::spirv::{AddressingModel, Op, StorageClass};

use super::{
    ConstructId, EdgeArgument, End, FlowGraph, NodeId, Parameter, Structured, Unstructured,
};
use crate::budget::DecodeBudget;
use crate::id_table::IdTable;

struct Escapes<'a> {
    graph: &'a mut FlowGraph,
    object: &'a Object,
    budget: &'a mut DecodeBudget,
    /// Only needed if there are paths that the binary did not have.
    dominators: Option<Dominators>,
    /// By id, the outermost node that has the value so far. Zero stands for all of the function.
    homes: &'a mut IdTable<u32>,
    /// By construct, the members with an edge to its merge block, once a value has needed them.
    predecessors: Vec<Option<Vec<NodeId>>>,
}

impl FlowGraph {
    /// `homes` is scratch space, which only other functions have used.
    pub(super) fn find_escapes(
        &mut self,
        object: &Object,
        has_new_paths: bool,
        budget: &mut DecodeBudget,
        homes: &mut IdTable<u32>,
    ) -> Structured {
        let dominators =
            has_new_paths.then(|| Dominators::new(self.nodes.len(), |node| self.successors(node)));
        homes.start_function(self.bound);
        let predecessors = vec![None; self.constructs.len()];
        let mut escapes = Escapes { graph: self, object, budget, dominators, homes, predecessors };
        escapes.find_definitions();
        escapes.find_uses()
    }

    fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let Self { nodes, constructs, .. } = self;
        let implied = match nodes[node].end {
            End::Enter(construct) => Some(constructs[construct].first),
            End::Leave => Some(constructs[nodes[node].construct].after),
            _ => None,
        };
        nodes[node].edges.iter().map(|edge| edge.to).chain(implied)
    }

    fn encloses(&self, outer: ConstructId, mut inner: ConstructId) -> bool {
        while inner > outer {
            inner = self.constructs[inner].parent;
        }
        inner == outer
    }
}

impl Escapes<'_> {
    fn find_definitions(&mut self) {
        for construct in &self.graph.constructs[1..] {
            for &member in &construct.members {
                let node = &self.graph.nodes[member];
                let code = Instructions::within(self.object.words(), node.code.clone());
                let values =
                    code.filter(|it| !it.is(Op::Phi) && !it.is(Op::Undef) && !it.is(Op::Label));
                values
                    .filter_map(|it| it.result_id())
                    .for_each(|id| self.homes[id] = member as u32);
                let home = if member == construct.merge { construct.after } else { member };
                node.parameters.iter().for_each(|it| self.homes[it.id] = home as u32);
            }
        }
    }

    fn find_uses(&mut self) -> Structured {
        let (object, mut used) = (self.object, Vec::new());
        for user in 0..self.graph.nodes.len() {
            let node = &self.graph.nodes[user];
            if node.construct == super::NOWHERE {
                continue;
            }
            let terminator = match node.end {
                End::Instruction(offset) => Some(object.instruction(offset)),
                _ => None,
            };
            let code = Instructions::within(object.words(), node.code.clone());
            for instruction in code.filter(|it| !it.is(Op::Phi)).chain(terminator) {
                object.for_each_id(instruction.range(), |offset| {
                    used.push(object.words()[offset as usize])
                });
            }
            let arguments = node.edges.iter().flat_map(|edge| &edge.arguments);
            used.extend(
                arguments
                    .filter_map(|it| if let EdgeArgument::Id(id) = *it { Some(id) } else { None }),
            );
            used.drain(..).try_for_each(|id| self.bring(id, user))?;
        }
        Ok(())
    }

    /// Has each construct between the value and its `user` yield it.
    #[inline]
    fn bring(&mut self, id: Id, user: NodeId) -> Structured {
        loop {
            let home = self.homes[id] as NodeId;
            let construct = self.graph.nodes[home].construct;
            if construct == 0 || self.graph.encloses(construct, self.graph.nodes[user].construct) {
                return Ok(());
            }
            match self.dominates(home, self.graph.constructs[construct].merge) {
                true => self.graph.constructs[construct].exports.push(id),
                false => self.pass_to_merge(id, home, construct)?,
            }
            self.homes[id] = self.graph.constructs[construct].after as u32;
        }
    }

    fn dominates(&self, dominator: NodeId, node: NodeId) -> bool {
        self.dominators.as_ref().is_none_or(|it| it.dominates(dominator, node))
    }

    fn pass_to_merge(&mut self, id: Id, home: NodeId, construct: ConstructId) -> Structured {
        let ty = self.object.definition(id).and_then(|it| it.result_type());
        let ty = ty.filter(|&ty| self.can_be_phi(ty)).ok_or(Unstructured)?;
        let FlowGraph { nodes, constructs, .. } = &*self.graph;
        let merge = constructs[construct].merge;
        let predecessors = self.predecessors[construct].take().unwrap_or_else(|| {
            let members = constructs[construct].members.iter().copied();
            members.filter(|&it| nodes[it].edges.iter().any(|edge| edge.to == merge)).collect()
        });
        let edges = predecessors.iter().map(|&from| nodes[from].edges.len()).sum();
        self.budget.spend(edges, constructs[construct].offset).map_err(|_| Unstructured)?;
        for &from in &predecessors {
            let source = if self.dominates(home, from) {
                EdgeArgument::Id(id)
            } else {
                EdgeArgument::Undefined
            };
            let edges = self.graph.nodes[from].edges.iter_mut();
            edges.filter(|edge| edge.to == merge).for_each(|edge| edge.arguments.push(source));
        }
        self.predecessors[construct] = Some(predecessors);
        self.graph.nodes[merge].parameters.push(Parameter { id, ty: Some(ty), is_phi: false });
        Ok(())
    }

    /// A shader may not choose between images or between pointers that have no address.
    fn can_be_phi(&self, ty: Id) -> bool {
        use Op::*;
        let addressing = self.object.memory_model().view::<view::MemoryModel>().addressing_model();
        self.object.definition(ty).is_some_and(|ty| match ty.op() {
            TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix | TypeArray | TypeStruct => {
                true
            }
            TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV => true,
            TypePointer => {
                ty.view::<view::TypePointer>().storage_class()
                    == StorageClass::PhysicalStorageBuffer
                    || matches!(
                        addressing,
                        AddressingModel::Physical32 | AddressingModel::Physical64
                    )
            }
            _ => false,
        })
    }
}
