//! The module-level definitions of all inputs, numbered as one sequence of nodes.
//!
//! Nodes are in input order and, within an input, in the order of its words. Later phases keep
//! their findings in vectors indexed by node, so no id is ever hashed.

use std::borrow::Cow;
use std::ops::{Index, IndexMut, Range};

use spvweld_binary::{Decoration, Function, Id, Instruction, Name, Object, Section};
use spvweld_spec::spirv::{self, Op, StorageClass};

use crate::{Input, Place, Threads};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Node(pub(crate) u32);

/// A value for each node.
#[derive(Clone, Debug)]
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
    /// The like of `Other`, after the first function.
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
    pub(crate) role: Role,
    has_names: bool,
    has_decorations: bool,
    /// Whether no function, variable or specialization constant can be reached from it.
    is_inert: bool,
    edges: Range<u32>,
}

/// One input.
pub(crate) struct Unit<'a> {
    pub(crate) input: Input<'a>,
    /// The input's object, or what `rewrite` made of it. Rewriting keeps the ids.
    pub(crate) object: Cow<'a, Object>,
    nodes: Range<u32>,
    /// These three count nodes from the unit's first.
    first_function: u32,
    node_of_id: Vec<u32>,
    edges: Vec<u32>,
}

impl Unit<'_> {
    /// The node of a module-level id.
    #[inline]
    pub(crate) fn node(&self, id: Id) -> Node {
        Node(self.nodes.start + self.node_of_id[id as usize])
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.nodes.clone().map(Node)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = (Node, &Function)> {
        (self.nodes.start + self.first_function..).map(Node).zip(self.object.functions())
    }

    /// Whether `id` is defined inside a function.
    pub(crate) fn is_local(&self, id: Id) -> bool {
        let index =
            self.object.definitions().offset(id).and_then(|it| self.object.function_index_at(it));
        index.is_some_and(|index| self.object.functions()[index].id != id)
    }

    pub(crate) fn is_rewritten(&self) -> bool {
        matches!(self.object, Cow::Owned(_))
    }
}

pub(crate) struct Graph<'a> {
    pub(crate) units: Vec<Unit<'a>>,
    definitions: NodeMap<Definition>,
}

impl Index<Node> for Graph<'_> {
    type Output = Definition;

    #[inline]
    fn index(&self, node: Node) -> &Definition {
        &self.definitions[node]
    }
}

impl<'a> Graph<'a> {
    pub(crate) fn new(
        inputs: &[Input<'a>],
        objects: Vec<Cow<'a, Object>>,
        threads: Threads,
    ) -> Graph<'a> {
        let scans = threads.map(&objects, |index, object| Scan::of(index as u32, object));
        let mut definitions = Vec::with_capacity(scans.iter().map(|it| it.definitions.len()).sum());
        let mut units = Vec::with_capacity(inputs.len());
        for ((&input, object), scan) in inputs.iter().zip(objects).zip(scans) {
            let start = definitions.len() as u32;
            definitions.extend(scan.definitions);
            let Scan { first_function, node_of_id, edges, .. } = scan;
            let nodes = start..definitions.len() as u32;
            units.push(Unit { input, object, nodes, first_function, node_of_id, edges });
        }
        Graph { units, definitions: NodeMap(definitions) }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.definitions.0.len() as u32).map(Node)
    }

    pub(crate) fn nodes_with(&self, role: Role) -> impl Iterator<Item = Node> {
        self.nodes().filter(move |&node| self[node].role == role)
    }

    pub(crate) fn map<T>(&self, value: impl FnMut(Node) -> T) -> NodeMap<T> {
        NodeMap(self.nodes().map(value).collect())
    }

    #[inline]
    pub(crate) fn unit(&self, node: Node) -> &Unit<'a> {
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

    pub(crate) fn function(&self, node: Node) -> &Function {
        let unit = self.unit(node);
        &unit.object.functions()[(node.0 - unit.nodes.start - unit.first_function) as usize]
    }

    pub(crate) fn names(&self, node: Node) -> impl Iterator<Item = Name<'_>> + Clone {
        let Definition { range, has_names, .. } = &self[node];
        has_names.then(|| self.unit(node).object.names_within(range.clone())).into_iter().flatten()
    }

    /// Its name as a symbol of text, or else its `OpName`.
    pub(crate) fn name(&self, node: Node) -> Option<Cow<'_, str>> {
        let of_symbol = self.unit(node).input.symbol_name(self[node].id).map(Cow::from);
        of_symbol.or_else(|| self.names(node).find(|name| name.member.is_none()).map(Name::text))
    }

    pub(crate) fn decorations(&self, node: Node) -> impl Iterator<Item = Decoration<'_>> + Clone {
        let Definition { range, has_decorations, .. } = &self[node];
        let all = || self.unit(node).object.decorations_within(range.clone());
        has_decorations.then(all).into_iter().flatten()
    }

    /// The first parameter of a decoration on the node itself.
    pub(crate) fn decoration(&self, node: Node, kind: spirv::Decoration) -> Option<u32> {
        self.decorations(node).find(|it| it.member.is_none() && it.is(kind)).map(Decoration::value)
    }

    pub(crate) fn linkage(&self, node: Node) -> Option<spvweld_binary::Linkage<'_>> {
        let Definition { id, has_decorations, role, .. } = self[node];
        let can_link = has_decorations && matches!(role, Role::Function | Role::Variable);
        can_link.then(|| self.unit(node).object.linkage(id))?
    }

    pub(crate) fn storage_class(&self, variable: Node) -> Option<StorageClass> {
        StorageClass::from_u32(self.instruction(variable).word(3))
    }

    /// The type of what a variable holds.
    pub(crate) fn pointee(&self, variable: Node) -> Option<Node> {
        let instruction = self.instruction(variable);
        if !instruction.is(Op::Variable) {
            return (instruction.words.len() > 4).then(|| self.operand(variable, 4));
        }
        let pointer = self.operand(variable, 1);
        self.instruction(pointer).is(Op::TypePointer).then(|| self.operand(pointer, 3))
    }

    /// The type of an array's elements. In a valid module it is an earlier node, and requiring
    /// that keeps every descent finite.
    pub(crate) fn element(&self, array: Node) -> Option<Node> {
        let is_array = matches!(self.instruction(array).op(), Op::TypeArray | Op::TypeRuntimeArray);
        is_array.then(|| self.operand(array, 2)).filter(|&element| element < array)
    }

    /// What a variable holds, without any arrays around it.
    pub(crate) fn block(&self, variable: Node) -> Option<Node> {
        std::iter::successors(self.pointee(variable), |&array| self.element(array)).last()
    }

    /// The nodes that `node` uses and that are or lead to functions, variables or
    /// specialization constants.
    pub(crate) fn edges(&self, node: Node) -> impl DoubleEndedIterator<Item = Node> {
        let (unit, range) = (self.unit(node), &self[node].edges);
        let edges = &unit.edges[range.start as usize..range.end as usize];
        edges.iter().map(|&index| Node(unit.nodes.start + index))
    }

    /// Visits every node that the words of `node` use.
    pub(crate) fn for_each_use(&self, node: Node, mut visit: impl FnMut(Node)) {
        let unit = self.unit(node);
        let function = (self[node].role == Role::Function).then(|| self.function(node));
        for_each_used_id(&unit.object, &self[node], function, |id| visit(unit.node(id)));
    }

    pub(crate) fn place(&self, node: Node) -> Place {
        self.place_of_id(self[node].input as usize, self[node].id)
    }

    /// Where the input, as it was given, defines `id`.
    pub(crate) fn place_of_id(&self, input: usize, id: Id) -> Place {
        Place { input, word: self.units[input].input.object.definitions().offset(id).unwrap_or(0) }
    }

    pub(crate) fn file(&self, node: Node) -> &'a str {
        self.unit(node).input.name
    }
}

fn for_each_used_id(
    object: &Object,
    definition: &Definition,
    function: Option<&Function>,
    mut visit: impl FnMut(Id),
) {
    match function {
        Some(function) => {
            object.mentions(function).iter().for_each(|&id| visit(id));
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

/// The nodes of one input, which can be found without the others.
struct Scan {
    definitions: Vec<Definition>,
    first_function: u32,
    node_of_id: Vec<u32>,
    edges: Vec<u32>,
}

impl Scan {
    fn of(input: u32, object: &Object) -> Scan {
        let count = object.section(Section::Globals).len() + object.functions().len();
        let mut scan = Scan {
            definitions: Vec::with_capacity(count + 4),
            first_function: 0,
            node_of_id: vec![0; object.bound() as usize],
            edges: Vec::new(),
        };
        for section in [Section::Imports, Section::Sources, Section::Annotations] {
            for instruction in object.section(section).filter(|it| it.result_index().is_some()) {
                scan.push(input, instruction, role_of(instruction, Role::Other), 0);
            }
        }
        scan.globals(input, object.section(Section::Globals), Role::Other);
        scan.first_function = scan.definitions.len() as u32;
        for function in object.functions() {
            scan.push(input, object.instruction(function.offset), Role::Function, 0);
        }
        scan.globals(input, object.section(Section::Trailing), Role::Trailing);
        scan.mark_annotated(object);
        scan.find_edges(object);
        scan
    }

    fn globals<'a>(&mut self, input: u32, all: impl Iterator<Item = Instruction<'a>>, rest: Role) {
        let mut line = 0;
        for instruction in all {
            match instruction.op() {
                Op::Line => line = instruction.offset,
                Op::NoLine => line = 0,
                // The plan declares pointers ahead wherever its own order calls for it.
                Op::TypeForwardPointer => {}
                Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
                    if self
                        .definitions
                        .last()
                        .is_some_and(|it| it.range.end == instruction.offset) =>
                {
                    let last = self.definitions.len() - 1;
                    self.definitions[last].range.end = instruction.end();
                }
                _ => self.push(input, instruction, role_of(instruction, rest), line),
            }
        }
    }

    fn push(&mut self, input: u32, instruction: Instruction<'_>, role: Role, line: u32) {
        let id = instruction.result_id().unwrap_or(0);
        if id != 0 {
            self.node_of_id[id as usize] = self.definitions.len() as u32;
        }
        self.definitions.push(Definition {
            input,
            id,
            range: instruction.range(),
            line,
            role,
            has_names: false,
            has_decorations: false,
            is_inert: !matches!(role, Role::Function | Role::Variable | Role::SpecConstant),
            edges: 0..0,
        });
    }

    fn mark_annotated(&mut self, object: &Object) {
        for name in object.names_within(0..u32::MAX) {
            if let Some(definition) = self.definition_mut(name.target) {
                definition.has_names = true;
            }
        }
        for decoration in object.decorations_within(0..u32::MAX) {
            if let Some(definition) = self.definition_mut(decoration.target) {
                definition.has_decorations = true;
            }
        }
    }

    fn definition_mut(&mut self, id: Id) -> Option<&mut Definition> {
        self.definitions.get_mut(self.node_of_id[id as usize] as usize).filter(|it| it.id == id)
    }

    fn find_edges(&mut self, object: &Object) {
        for index in 0..self.definitions.len() {
            let start = self.edges.len() as u32;
            let function = object.functions().get(index.wrapping_sub(self.first_function as usize));
            for_each_used_id(object, &self.definitions[index], function, |id| {
                let used = self.node_of_id[id as usize];
                if !self.definitions[used as usize].is_inert {
                    self.edges.push(used);
                }
            });
            let definition = &mut self.definitions[index];
            definition.edges = start..self.edges.len() as u32;
            definition.is_inert &= definition.edges.is_empty();
        }
    }
}

fn role_of(instruction: Instruction<'_>, otherwise: Role) -> Role {
    match instruction.op() {
        Op::Constant | Op::Undef => Role::Constant,
        Op::Variable | Op::UntypedVariableKHR => Role::Variable,
        Op::ExtInstImport => Role::Set,
        Op::String => Role::String,
        Op::DecorationGroup => Role::Group,
        _ if instruction.result_index().is_none() => otherwise,
        _ if instruction.name().starts_with("Type") => Role::Type,
        _ if instruction.name().starts_with("Constant") => Role::Constant,
        _ if instruction.name().starts_with("SpecConstant") => Role::SpecConstant,
        _ => otherwise,
    }
}
