//! The module-level definitions of all inputs, numbered as one sequence of nodes.
//!
//! Nodes are in input order and, within an input, in the order of its words. Later phases keep
//! their findings in vectors indexed by node, so no id is ever hashed.

mod node_numbers;
mod payloads;
mod scan;

use std::borrow::Cow;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use spvweld_binary::facts::DeclaredType;
use spvweld_binary::view::{self, View};
use spvweld_binary::{
    AppliedDecoration, DebugName, Id, IndexedFunction, Instruction, Object, Section,
};
use spvweld_spec::spirv::{self, Op, StorageClass};

use self::payloads::Payloads;
pub(crate) use self::scan::{InputChange, InputIndex};
use crate::{InputPlace, LinkInput};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(pub(crate) u32);

/// A value for each node.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeMap<T>(Vec<T>);

impl<T> Index<Node> for NodeMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, node: Node) -> &T {
        &self.0[node.0 as usize]
    }
}

impl<T> IndexMut<Node> for NodeMap<T> {
    #[inline]
    fn index_mut(&mut self, node: Node) -> &mut T {
        &mut self.0[node.0 as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// An `OpExtInstImport`.
    Set,
    String,
    Type,
    Constant,
    SpecConstant,
    Variable,
    Function,
    /// Debug information, and anything else that stands among the globals.
    Other,
    /// An instruction that would be `Other`, but stands after the first function.
    Trailing,
    /// An `OpDecorationGroup`.
    Group,
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub(crate) input: u32,
    /// Zero for an instruction without a result.
    pub(crate) id: Id,
    /// Its instruction and any that continue it; for a function, only the `OpFunction`.
    pub(crate) range: Range<u32>,
    /// The offset of the `OpLine` in force, or zero.
    pub(crate) line: u32,
    /// The offset of its first `OpName`, or zero.
    name: u32,
    pub(crate) role: Role,
    has_names: bool,
    has_decorations: bool,
    /// Whether no function, variable or specialization constant can be reached from it.
    is_inert: bool,
    edges: Range<u32>,
}

impl Definition {
    pub(crate) fn names<'a>(
        &self,
        object: &'a Object,
    ) -> impl Iterator<Item = DebugName<'a>> + Clone + use<'a> {
        self.has_names.then(|| object.names_within(self.range.clone())).into_iter().flatten()
    }

    pub(crate) fn decorations<'a>(
        &self,
        object: &'a Object,
    ) -> impl Iterator<Item = AppliedDecoration<'a>> + Clone + use<'a> {
        let all = || object.decorations_within(self.range.clone());
        self.has_decorations.then(all).into_iter().flatten()
    }
}

/// One input, with the nodes that it defines.
pub(crate) struct Unit {
    pub(crate) input: LinkInput,
    /// The input's object, or what `rewrite` made of it. Rewriting keeps the ids.
    pub(crate) object: Arc<Object>,
    nodes: Range<u32>,
    pub(crate) index: Arc<InputIndex>,
}

impl Unit {
    /// The node of a module-level id.
    #[inline]
    pub(crate) fn node(&self, id: Id) -> Node {
        Node(self.nodes.start + self.index.node_numbers.get(id))
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.nodes.clone().map(Node)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = (Node, &IndexedFunction)> {
        (self.nodes.start + self.index.first_function..).map(Node).zip(self.object.functions())
    }

    /// The position of `node` among this input's nodes.
    pub(crate) fn own_number(&self, node: Node) -> usize {
        (node.0 - self.nodes.start) as usize
    }

    pub(crate) fn names_payloads_by_location(&self) -> bool {
        !self.index.payloads.is_empty()
    }

    pub(crate) fn is_rewritten(&self) -> bool {
        self.index.change != InputChange::None
    }

    /// Whether the rules may judge it otherwise than the input as it was given.
    pub(crate) fn is_edited(&self) -> bool {
        self.index.change == InputChange::Edited
    }

    pub(crate) fn is_left_out(&self) -> bool {
        self.index.change == InputChange::LeftOut
    }
}

pub(crate) struct Graph {
    pub(crate) units: Vec<Unit>,
    definitions: NodeMap<Definition>,
    /// Whether the output has no names, so that they tell nothing apart.
    pub(crate) strips_names: bool,
}

impl Index<Node> for Graph {
    type Output = Definition;

    #[inline]
    fn index(&self, node: Node) -> &Definition {
        &self.definitions[node]
    }
}

impl Graph {
    pub(crate) fn new(
        inputs: &[LinkInput],
        indices: &[Arc<InputIndex>],
        strips_names: bool,
    ) -> Graph {
        let count = indices.iter().map(|it| it.definitions.len()).sum();
        let mut definitions = Vec::with_capacity(count);
        let mut units = Vec::with_capacity(inputs.len());
        for (number, (input, index)) in (0..).zip(inputs.iter().zip(indices)) {
            let start = definitions.len() as u32;
            let own = index.definitions.iter().cloned();
            definitions.extend(own.map(|definition| Definition { input: number, ..definition }));
            units.push(Unit {
                input: input.clone(),
                object: Arc::clone(&index.object),
                nodes: start..definitions.len() as u32,
                index: Arc::clone(index),
            });
        }
        Graph { units, definitions: NodeMap(definitions), strips_names }
    }

    pub(crate) fn node_count(&self) -> usize {
        self.definitions.0.len()
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.node_count() as u32).map(Node)
    }

    pub(crate) fn nodes_with(&self, role: Role) -> impl Iterator<Item = Node> {
        self.nodes().filter(move |&node| self[node].role == role)
    }

    /// The pointer types that have an `OpTypeForwardPointer`, in input order.
    pub(crate) fn forward_pointers(&self) -> impl Iterator<Item = Node> {
        self.units.iter().flat_map(|unit| {
            let globals = unit.object.section(Section::Globals);
            globals.filter_map(view::TypeForwardPointer::of).map(|it| unit.node(it.pointer_type()))
        })
    }

    pub(crate) fn map<T>(&self, value: impl FnMut(Node) -> T) -> NodeMap<T> {
        NodeMap(self.nodes().map(value).collect())
    }

    #[inline]
    pub(crate) fn unit(&self, node: Node) -> &Unit {
        &self.units[self[node].input as usize]
    }

    #[inline]
    pub(crate) fn instruction(&self, node: Node) -> Instruction<'_> {
        self.unit(node).object.instruction(self[node].range.start)
    }

    /// The node that the word at `index` of the node's instruction names.
    pub(crate) fn operand(&self, node: Node, index: usize) -> Node {
        self.unit(node).node(self.instruction(node).word(index))
    }

    pub(crate) fn function(&self, node: Node) -> &IndexedFunction {
        let unit = self.unit(node);
        &unit.object.functions()[(node.0 - unit.nodes.start - unit.index.first_function) as usize]
    }

    /// The names that it has in the output.
    pub(crate) fn names(&self, node: Node) -> impl Iterator<Item = DebugName<'_>> + Clone {
        self[node].names(&self.unit(node).object).take_while(|_| !self.strips_names)
    }

    /// Whether it has neither a name nor a decoration.
    pub(crate) fn is_bare(&self, node: Node) -> bool {
        (self.strips_names || !self[node].has_names) && !self[node].has_decorations
    }

    /// Its name as a symbol of text, or else its `OpName`.
    pub(crate) fn name(&self, node: Node) -> Option<Cow<'_, str>> {
        let (unit, Definition { id, name, .. }) = (self.unit(node), &self[node]);
        let of_symbol = unit.input.symbol_name(*id).map(Cow::from);
        let own =
            || (*name != 0).then(|| unit.object.instruction(*name).view::<view::Name>().name());
        of_symbol.or_else(own)
    }

    pub(crate) fn decorations(
        &self,
        node: Node,
    ) -> impl Iterator<Item = AppliedDecoration<'_>> + Clone {
        self[node].decorations(&self.unit(node).object)
    }

    /// The first parameter of a decoration on the node itself.
    pub(crate) fn decoration(&self, node: Node, kind: spirv::Decoration) -> Option<u32> {
        self.decorations(node)
            .find(|it| it.member.is_none() && it.is(kind))
            .map(AppliedDecoration::value)
    }

    pub(crate) fn linkage(&self, node: Node) -> Option<spvweld_binary::Linkage<'_>> {
        let Definition { id, has_decorations, role, .. } = self[node];
        let can_link = has_decorations && matches!(role, Role::Function | Role::Variable);
        can_link.then(|| self.unit(node).object.linkage(id))?
    }

    /// Whether it is a function that will be an entry point, in text that is still to be lowered.
    pub(crate) fn is_kernel(&self, node: Node) -> bool {
        let Definition { id, role, .. } = self[node];
        role == Role::Function && self.unit(node).input.distinction(id).is_kernel
    }

    pub(crate) fn storage_class(&self, variable: Node) -> Option<StorageClass> {
        view::AnyVariable::of(self.instruction(variable)).map(view::AnyVariable::storage_class)
    }

    /// The type that a variable holds. For an untyped variable that is its Data Type operand.
    pub(crate) fn pointee(&self, variable: Node) -> Option<DeclaredType<'_>> {
        let types = self.unit(variable).object.types();
        let variable = view::AnyVariable::of(self.instruction(variable))?;
        let of_pointer = || types.of_result(*variable).pointee();
        Some(variable.data_type().map_or_else(of_pointer, |id| types.get(id)))
            .filter(|it| it.id != 0)
    }

    /// The type that a variable holds, without any arrays around it.
    pub(crate) fn block(&self, variable: Node) -> Option<Node> {
        Some(self.unit(variable).node(self.pointee(variable)?.without_arrays().id))
    }

    /// The node as a type, for the questions that [`DeclaredType`] answers.
    pub(crate) fn declared_type(&self, node: Node) -> DeclaredType<'_> {
        self.unit(node).object.types().get(self[node].id)
    }

    /// The type that a variable holds and all the types in that, short of what pointers point to.
    pub(crate) fn parts_of(&self, variable: Node) -> Vec<Node> {
        let held = self.pointee(variable).map(|it| self.unit(variable).node(it.id));
        let (mut parts, mut seen) = (Vec::from_iter(held), FxHashSet::default());
        let mut next = 0;
        while let Some(&ty) = parts.get(next) {
            if matches!(
                self.instruction(ty).op(),
                Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray
            ) {
                self.for_each_use(ty, |part| {
                    parts.extend(
                        (self[part].role == Role::Type && seen.insert(part)).then_some(part),
                    );
                });
            }
            next += 1;
        }
        parts
    }

    /// The nodes that `node` uses and that are or lead to functions, variables or
    /// specialization constants.
    pub(crate) fn edges(&self, node: Node) -> impl DoubleEndedIterator<Item = Node> {
        let (unit, range) = (self.unit(node), &self[node].edges);
        let edges = &unit.index.edges[range.start as usize..range.end as usize];
        edges.iter().map(|&index| Node(unit.nodes.start + index))
    }

    /// Visits every node that the words of `node` use.
    pub(crate) fn for_each_use(&self, node: Node, mut visit: impl FnMut(Node)) {
        let unit = self.unit(node);
        let function = (self[node].role == Role::Function).then(|| self.function(node));
        for_each_used_id(&unit.object, &unit.index.payloads, &self[node], function, |id| {
            visit(unit.node(id))
        });
    }

    pub(crate) fn place(&self, node: Node) -> InputPlace {
        self.place_of_id(self[node].input as usize, self[node].id)
    }

    /// Where the input, as it was given, defines `id`.
    pub(crate) fn place_of_id(&self, input: usize, id: Id) -> InputPlace {
        InputPlace {
            input,
            word: self.units[input].input.object.definitions().offset(id).unwrap_or(0),
        }
    }

    pub(crate) fn file(&self, node: Node) -> &str {
        &self.unit(node).input.name
    }

    /// Names the inputs of two nodes in a message. One file may give a link several modules.
    pub(crate) fn both_inputs(&self, first: Node, second: Node) -> String {
        match (self.file(first), self.file(second)) {
            (first, second) if first == second => format!("two modules from `{first}`"),
            (first, second) => format!("both `{first}` and `{second}`"),
        }
    }
}

fn for_each_used_id(
    object: &Object,
    payloads: &Payloads,
    definition: &Definition,
    function: Option<&IndexedFunction>,
    mut visit: impl FnMut(Id),
) {
    match function {
        Some(function) => {
            object.mentions(function).iter().for_each(|&id| visit(id));
            payloads.used_by(function.id).iter().for_each(|&id| visit(id));
            object.calls(function).iter().for_each(|call| visit(call.callee));
        }
        None => object.for_each_id(definition.range.clone(), |offset| {
            let id = object.words()[offset as usize];
            if id != definition.id {
                visit(id);
            }
        }),
    }
}
