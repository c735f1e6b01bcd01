//! Moves one body to the end of another.

use spvweld_diagnostics::Span;

use super::{BlockId, Body, Definition, OpId, RegionId, ValueId};

impl Body {
    /// Moves the ops of `other`, which was parsed from text that a pass wrote, to the end of `block`.
    /// That text is in no file, so they are all put down to `span`.
    pub fn append_generated(&mut self, block: BlockId, mut other: Body, span: Span) {
        other.ops.iter_mut().for_each(|op| op.span = span);
        other.blocks.iter_mut().for_each(|block| block.span = Span::default());
        other.symbol_spans.clear();
        let _ = self.append_body(block, other);
    }

    /// Moves the outermost ops of `other`, with all that is inside them, to the end of `block`. They
    /// get the ids that they would have if they had been built here. The result converts the id of
    /// an op of `other`.
    pub(crate) fn append_body(
        &mut self,
        block: BlockId,
        other: Body,
    ) -> impl Fn(OpId) -> OpId + use<> {
        let [ops, values, blocks, regions] =
            [self.ops.len(), self.values.len(), self.blocks.len(), self.regions.len()]
                .map(|count| count as u32);
        let new_op = move |id: OpId| OpId(id.0 + ops);
        let new_value = |id: ValueId| ValueId(id.0 + values);
        // The root block and the root region of `other` are left behind.
        let new_block =
            |id: BlockId| if id == Body::ROOT { block } else { BlockId(id.0 - 1 + blocks) };
        let move_region = |id: &mut RegionId| id.0 += regions - 1;

        self[block].ops.extend(other[Body::ROOT].ops.iter().copied().map(new_op));
        self.ops.extend(other.ops.into_iter().map(|mut op| {
            op.map_references(new_value, new_block);
            op.results.start += values;
            op.parent = new_block(op.parent);
            if let Some(extras) = &mut op.extras {
                extras.regions.iter_mut().for_each(move_region);
            }
            op
        }));
        self.values.extend(other.values.into_iter().map(|mut value| {
            value.definition = match value.definition {
                Definition::Result(op) => Definition::Result(new_op(op)),
                Definition::Argument(block) => Definition::Argument(new_block(block)),
                Definition::Missing => Definition::Missing,
            };
            value
        }));
        self.blocks.extend(other.blocks.into_iter().skip(1).map(|mut block| {
            block.arguments.iter_mut().for_each(|value| *value = new_value(*value));
            block.ops.iter_mut().for_each(|op| *op = new_op(*op));
            move_region(&mut block.parent);
            block
        }));
        self.regions.extend(other.regions.into_iter().skip(1).map(|mut region| {
            region.blocks.iter_mut().for_each(|block| *block = new_block(*block));
            region.parent = region.parent.map(new_op);
            region
        }));
        self.value_names.append(other.value_names, values as usize);
        let block_names = other.block_names.into_iter();
        self.block_names.extend(block_names.map(|(block, name)| (new_block(block), name)));
        let symbol_spans = other.symbol_spans.into_iter();
        self.symbol_spans.extend(symbol_spans.map(|(op, name, span)| (new_op(op), name, span)));
        new_op
    }
}
