//! Adds ops at an insertion point.

use spvweld_diagnostics::Span;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, BlockId, Body, Name, NewOp, OpDef, OpId, Type, ValueId};

/// Appends ops to `block`. Set the fields to move on.
pub struct Builder<'a> {
    pub body: &'a mut Body,
    pub block: BlockId,
    /// Where new ops are said to be: at the op that they stand for.
    pub span: Span,
}

impl<'a> Builder<'a> {
    pub fn at_end(body: &'a mut Body, block: BlockId, span: Span) -> Builder<'a> {
        Builder { body, block, span }
    }

    /// Puts what `build` adds before the op at `index` of `block`. It takes time in proportion to
    /// the ops after that, so it suits a few insertions for each block.
    pub fn insert_at<T>(
        body: &mut Body,
        block: BlockId,
        index: usize,
        span: Span,
        build: impl FnOnce(&mut Builder<'_>) -> T,
    ) -> T {
        let later = body[block].ops.split_off(index);
        let mut builder = Builder::at_end(body, block, span);
        let built = build(&mut builder);
        later.into_iter().for_each(|op| builder.place(op));
        built
    }

    /// An op to fill in and give to [`Builder::add`].
    #[inline]
    pub fn op(&self, def: &'static OpDef) -> NewOp {
        NewOp::new(def, self.span)
    }

    #[inline]
    pub fn add(&mut self, op: NewOp) -> OpId {
        self.body.append_op(self.block, op)
    }

    /// Adds an op, and returns its first result.
    #[inline]
    pub fn add_value(&mut self, op: NewOp) -> ValueId {
        let op = self.add(op);
        self.body.op(op).result()
    }

    /// Adds an op with one result and no attributes.
    #[inline]
    pub fn value(&mut self, def: &'static OpDef, operands: &[ValueId], ty: Type) -> ValueId {
        self.add_value(self.op(def).operands(operands.iter().copied()).result(ty))
    }

    /// Appends an op that no block lists.
    #[inline]
    pub fn place(&mut self, op: OpId) {
        self.body[op].parent = self.block;
        self.body[self.block].ops.push(op);
    }

    #[inline]
    pub fn type_of(&self, value: ValueId) -> Type {
        self.body[value].ty
    }

    /// Adds a `spirv.Constant`.
    pub fn constant(&mut self, value: Attribute, ty: Type) -> ValueId {
        self.add_value(self.op(&spirv::CONSTANT).attribute("value", value).result(ty))
    }

    /// Adds a `spirv.mlir.addressof` of the global `variable`, whose type is `ty`.
    pub fn address_of(&mut self, variable: Name, ty: Type) -> ValueId {
        let op = self.op(&spirv::ADDRESS_OF).attribute("variable", Attribute::Symbol(variable));
        self.add_value(op.result(ty))
    }

    /// Adds a `spirv.Branch`.
    pub fn branch(&mut self, to: BlockId, arguments: impl IntoIterator<Item = ValueId>) -> OpId {
        self.add(self.op(&spirv::BRANCH).successor(to, arguments))
    }

    /// A new block at the end of the region that the builder is in.
    pub fn append_block(&mut self) -> BlockId {
        self.body.append_block(self.body[self.block].parent)
    }
}
