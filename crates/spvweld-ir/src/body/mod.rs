//! The arenas that hold ops, values, blocks and regions.

mod append;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvweld_diagnostics::Span;

use crate::attributes::Location;
use crate::parser::Aliases;
use crate::{Attribute, Attributes, Name, OpDef, OpRef, Type, ValueNames};

/// The most ops that room is made for on a guess: about 130 MB of addresses.
const MAX_SPARE_OPS: usize = 1 << 20;

/// A tree of ops under one root block.
///
/// Nothing is ever taken out of an arena: an op is gone once no block lists it. So ids stay good
/// through any rewrite, and their order says nothing about the order of ops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    ops: Vec<Op>,
    values: Vec<Value>,
    blocks: Vec<Block>,
    regions: Vec<Region>,
    /// The names that values and blocks are printed with, where they have one.
    pub value_names: ValueNames,
    pub block_names: FxHashMap<BlockId, Name>,
    /// Where each op mentions each symbol, sorted.
    pub(crate) symbol_spans: Vec<(OpId, Name, Span)>,
    /// The aliases that the text defined. Only opaque text still mentions them.
    pub aliases: Aliases,
    /// The `{-# ... #-}` sections, as written.
    pub metadata: Vec<String>,
}

macro_rules! ids {
    ($($id:ident indexes $arena:ident of $entry:ty, counted by $count:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(u32);

        impl $id {
            /// The position in its arena, for tables beside the body.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Body {
            /// The size of the arena, which counts what is no longer in the tree too.
            pub fn $count(&self) -> usize {
                self.$arena.len()
            }
        }

        impl Index<$id> for Body {
            type Output = $entry;

            #[inline]
            fn index(&self, id: $id) -> &$entry {
                &self.$arena[id.index()]
            }
        }

        impl IndexMut<$id> for Body {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.$arena[id.index()]
            }
        }
    )*};
}

ids! {
    OpId indexes ops of Op, counted by op_count;
    ValueId indexes values of Value, counted by value_count;
    BlockId indexes blocks of Block, counted by block_count;
    RegionId indexes regions of Region, counted by region_count;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Op {
    pub def: &'static OpDef,
    /// Without those that go to successors.
    pub operands: SmallVec<[ValueId; 4]>,
    pub results: ValueRange,
    pub attributes: Attributes,
    /// The block that lists the op.
    pub parent: BlockId,
    pub state: OpState,
    /// The op's name in the text that it came from.
    pub span: Span,
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpState {
    Whole,
    /// It has a syntax error, and holds only what was read. No rule applies to it.
    Broken,
    /// In a skeleton, the place of the function with this number. It has no parts.
    Elided(u32),
}

/// The parts that most ops lack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    pub successors: SmallVec<[Successor; 2]>,
    pub regions: SmallVec<[RegionId; 4]>,
    /// How many operands each slot has, for an op with several slots of varying size.
    pub segments: Vec<u32>,
    pub location: Option<Arc<Location>>,
    /// The name of an op that is not in the table.
    pub foreign_name: Option<Name>,
    /// The `<{...}>` of a foreign op in generic form.
    pub foreign_properties: Option<Attribute>,
    /// What follows the name of a foreign op in its own syntax.
    pub foreign_text: Option<Vec<Piece>>,
}

/// A part of the text of a foreign op.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Operand(usize),
    /// The op's way of naming an argument of a region's first block.
    Argument(ValueId),
    Successor(usize),
    Region(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Successor {
    pub block: BlockId,
    pub arguments: SmallVec<[ValueId; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Result(OpId),
    Argument(BlockId),
    /// The text uses the value and never defines it.
    Missing,
}

/// The results of one op, which have ids in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ValueRange {
    start: u32,
    count: u32,
}

impl ValueRange {
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = ValueId> + Clone + use<> {
        (self.start..self.start + self.count).map(ValueId)
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<ValueId> {
        (index < self.len()).then(|| ValueId(self.start + index as u32))
    }

    #[inline]
    pub fn len(self) -> usize {
        self.count as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    pub(crate) fn slice(self, start: u32, count: u32) -> ValueRange {
        ValueRange { start: self.start + start, count }
    }
}

impl From<ValueId> for ValueRange {
    fn from(value: ValueId) -> ValueRange {
        ValueRange { start: value.0, count: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub arguments: SmallVec<[ValueId; 4]>,
    pub ops: Vec<OpId>,
    pub parent: RegionId,
    /// The block's label, or else the brace before it.
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub blocks: SmallVec<[BlockId; 4]>,
    /// `None` for the root, and until an op takes the region.
    pub parent: Option<OpId>,
}

impl Op {
    #[inline]
    pub fn is(&self, def: &'static OpDef) -> bool {
        self.def == def
    }

    pub fn name(&self) -> &str {
        self.extras().and_then(|it| it.foreign_name.as_deref()).unwrap_or(self.def.name)
    }

    #[inline]
    pub fn extras(&self) -> Option<&Extras> {
        self.extras.as_deref()
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    #[inline]
    pub fn successors(&self) -> &[Successor] {
        self.extras().map_or(&[], |it| &it.successors)
    }

    #[inline]
    pub fn regions(&self) -> &[RegionId] {
        self.extras().map_or(&[], |it| &it.regions)
    }

    #[inline]
    pub fn location(&self) -> Option<&Arc<Location>> {
        self.extras()?.location.as_ref()
    }

    /// The operands, then the arguments that go to successors.
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = ValueId> {
        self.operands.iter().chain(self.successors().iter().flat_map(|it| &it.arguments)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut ValueId> {
        let successors = self.extras.iter_mut().flat_map(|it| &mut it.successors);
        self.operands.iter_mut().chain(successors.flat_map(|it| &mut it.arguments))
    }

    /// Replaces each value and block that the op refers to. Its results, regions and parent stay.
    #[inline]
    pub fn map_references(
        &mut self,
        new_value: impl Fn(ValueId) -> ValueId,
        new_block: impl Fn(BlockId) -> BlockId,
    ) {
        self.uses_mut().for_each(|value| *value = new_value(*value));
        let Some(extras) = &mut self.extras else { return };
        extras.successors.iter_mut().for_each(|it| it.block = new_block(it.block));
        for piece in extras.foreign_text.iter_mut().flatten() {
            if let Piece::Argument(value) = piece {
                *value = new_value(*value);
            }
        }
    }
}

/// An op on its way into a [`Body`].
#[derive(Clone, Debug)]
pub struct NewOp {
    pub def: &'static OpDef,
    pub operands: SmallVec<[ValueId; 4]>,
    pub result_types: SmallVec<[Type; 2]>,
    pub attributes: Attributes,
    pub span: Span,
    pub extras: Option<Box<Extras>>,
}

impl NewOp {
    #[inline]
    pub fn new(def: &'static OpDef, span: Span) -> NewOp {
        NewOp {
            def,
            operands: SmallVec::new(),
            result_types: SmallVec::new(),
            attributes: Attributes::default(),
            span,
            extras: None,
        }
    }

    pub fn operands(mut self, operands: impl IntoIterator<Item = ValueId>) -> NewOp {
        self.operands.extend(operands);
        self
    }

    pub fn result(mut self, ty: Type) -> NewOp {
        self.result_types.push(ty);
        self
    }

    pub fn attribute(mut self, name: &'static str, value: Attribute) -> NewOp {
        self.set(name, value);
        self
    }

    pub fn successor(
        mut self,
        block: BlockId,
        arguments: impl IntoIterator<Item = ValueId>,
    ) -> NewOp {
        self.extras_mut()
            .successors
            .push(Successor { block, arguments: arguments.into_iter().collect() });
        self
    }

    pub fn region(mut self, region: RegionId) -> NewOp {
        self.extras_mut().regions.push(region);
        self
    }

    #[inline]
    pub fn set(&mut self, name: &'static str, value: Attribute) {
        if self.attributes.is_empty() {
            // The row says how many are likely to follow.
            self.attributes = Attributes::with_capacity(self.def.form.attributes.len().min(4));
        }
        self.attributes.set(Name::new_static(name), value);
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }
}

impl Default for Body {
    fn default() -> Body {
        Body::with_capacity(0)
    }
}

impl Body {
    /// The block of the outermost ops.
    pub const ROOT: BlockId = BlockId(0);

    /// An empty body with room for about `ops` ops.
    pub fn with_capacity(ops: usize) -> Body {
        let mut body = Body {
            ops: Vec::with_capacity(ops),
            values: Vec::with_capacity(ops),
            blocks: Vec::with_capacity(ops / 4),
            regions: Vec::new(),
            value_names: ValueNames::default(),
            block_names: FxHashMap::default(),
            symbol_spans: Vec::new(),
            aliases: Aliases::default(),
            metadata: Vec::new(),
        };
        let region = body.add_region();
        body.append_block(region);
        body
    }

    /// Makes room for about `ops` more ops. Room that stays unused costs only addresses, while an
    /// arena that grows is copied to fresh memory each time.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.value_names.reserve(self.values.capacity());
    }

    /// An empty body for about `ops` ops, which a whole pipeline of passes may multiply by 16. The
    /// spare room is bounded, since addresses count against a limit on a process's memory.
    pub(crate) fn with_room_for_passes(ops: usize) -> Body {
        Body::with_capacity(ops.max((16 * ops).min(MAX_SPARE_OPS)))
    }

    /// Makes room for a pass that copies ops and expands them, which adds about six for each.
    pub fn reserve_for_pass(&mut self) {
        let wanted = (6 * self.op_count()).min(MAX_SPARE_OPS);
        // The allocator copies unused room too, so an arena that is nearly large enough is left alone.
        if self.ops.capacity() - self.ops.len() < wanted / 2 {
            self.reserve(wanted);
        }
    }

    #[inline]
    pub fn op(&self, id: OpId) -> OpRef<'_> {
        OpRef::new(self, id)
    }

    /// The ops that `block` lists.
    #[inline]
    pub fn ops_in(&self, block: BlockId) -> impl DoubleEndedIterator<Item = OpRef<'_>> + Clone {
        self[block].ops.iter().map(|&id| self.op(id))
    }

    /// Every op of the tree, each before those inside it.
    pub fn walk(&self) -> impl Iterator<Item = OpRef<'_>> {
        self.walk_from(&self[Body::ROOT].ops)
    }

    /// `roots` and every op inside them, each before those inside it.
    pub fn walk_from<'a>(&'a self, roots: &[OpId]) -> impl Iterator<Item = OpRef<'a>> + use<'a> {
        let mut pending: Vec<OpId> = roots.iter().rev().copied().collect();
        std::iter::from_fn(move || {
            let op = self.op(pending.pop()?);
            if !op.regions().is_empty() {
                op.blocks().rev().for_each(|block| pending.extend(self[block].ops.iter().rev()));
            }
            Some(op)
        })
    }

    /// Every op of the arena, also those that are no longer in the tree.
    pub fn all_ops_mut(&mut self) -> impl Iterator<Item = &mut Op> {
        self.ops.iter_mut()
    }

    /// The types of all values and the attributes of all ops, also of those no longer in the tree.
    pub(crate) fn all_parts(
        &self,
    ) -> (impl Iterator<Item = Type>, impl Iterator<Item = &Attribute>) {
        let attributes = self.ops.iter().flat_map(|op| op.attributes.iter().map(|(_, it)| it));
        (self.values.iter().map(|value| value.ty), attributes)
    }

    pub fn add_region(&mut self) -> RegionId {
        self.regions.push(Region::default());
        RegionId(self.regions.len() as u32 - 1)
    }

    /// A block for `region`, which does not list it yet.
    pub fn add_block(&mut self, region: RegionId) -> BlockId {
        self.blocks.push(Block {
            arguments: SmallVec::new(),
            ops: Vec::new(),
            parent: region,
            span: Span::default(),
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn append_block(&mut self, region: RegionId) -> BlockId {
        let block = self.add_block(region);
        self[region].blocks.push(block);
        block
    }

    #[inline]
    pub fn add_value(&mut self, ty: Type, definition: Definition) -> ValueId {
        self.values.push(Value { ty, definition });
        ValueId(self.values.len() as u32 - 1)
    }

    pub fn add_argument(&mut self, block: BlockId, ty: Type) -> ValueId {
        let value = self.add_value(ty, Definition::Argument(block));
        self[block].arguments.push(value);
        value
    }

    /// An op for `block`, which does not list it yet.
    #[inline(always)]
    pub fn add_op(&mut self, block: BlockId, op: NewOp) -> OpId {
        let id = OpId(self.ops.len() as u32);
        let results =
            ValueRange { start: self.values.len() as u32, count: op.result_types.len() as u32 };
        for &ty in &op.result_types {
            self.add_value(ty, Definition::Result(id));
        }
        if let Some(extras) = &op.extras {
            extras.regions.iter().for_each(|&region| self[region].parent = Some(id));
        }
        let NewOp { def, operands, attributes, span, extras, .. } = op;
        self.ops.push(Op {
            def,
            operands,
            results,
            attributes,
            parent: block,
            state: OpState::Whole,
            span,
            extras,
        });
        id
    }

    #[inline(always)]
    pub fn append_op(&mut self, block: BlockId, op: NewOp) -> OpId {
        let id = self.add_op(block, op);
        self[block].ops.push(id);
        id
    }

    /// The op whose result `value` is.
    #[inline]
    pub fn defining_op(&self, value: ValueId) -> Option<OpRef<'_>> {
        match self[value].definition {
            Definition::Result(op) => Some(self.op(op)),
            _ => None,
        }
    }

    /// The op whose region `block` is in.
    #[inline]
    pub fn owner(&self, block: BlockId) -> Option<OpRef<'_>> {
        self[self[block].parent].parent.map(|op| self.op(op))
    }
}
