//! Integers of mixed signedness. A binary may add a signed to an unsigned integer, since only the
//! instruction gives the bits a meaning. The dialect wants one type, so bitcasts make it one.

use smallvec::SmallVec;
use spvweld_encode::instructions::counterpart;
use spvweld_ir::ops::spirv;
use spvweld_ir::types::Signedness;
use spvweld_ir::{Attribute, BlockId, NewOp, OpId, Type, ValueId};
use spvweld_spec::grammar::Class;

use crate::module::Decoder;

/// An op that the verifier passes, and the value that stands for its instruction's result.
pub(super) struct Placed {
    pub op: OpId,
    pub value: Option<ValueId>,
}

fn signedness_of(ty: Type) -> Option<Signedness> {
    ty.scalar().as_integer().filter(|&(width, _)| width > 1).map(|(_, signedness)| signedness)
}

fn with_signedness(ty: Type, signedness: Signedness) -> Type {
    match ty.scalar().width().filter(|_| signedness_of(ty).is_some()) {
        Some(width) => ty.with_scalar(Type::integer(width, signedness)),
        None => ty,
    }
}

impl Decoder<'_> {
    /// Appends a copy of the `rejected` op to `block`, between the casts that make it sound.
    pub(super) fn unify_signedness(&mut self, block: BlockId, rejected: OpId) -> Option<Placed> {
        use Class::*;
        let op = self.body.op(rejected);
        let class = counterpart(op.def)?.instruction.class;
        if !matches!(
            class,
            Arithmetic | Bit | RelationalAndLogical | Conversion | NonUniform | Extended | Reserved
        ) {
            return None;
        }
        let own = op.result_types().chain(op.operand_types()).find_map(signedness_of)?;
        // The second vector of these is never signed, whatever the result is.
        let is_mixed = op.is(&spirv::SU_DOT) || op.is(&spirv::SU_DOT_ACC_SAT);
        let choices = [own, Signedness::Signless].into_iter();
        choices.skip(is_mixed.into()).find_map(|it| self.with_casts(block, rejected, it))
    }

    fn with_casts(
        &mut self,
        block: BlockId,
        rejected: OpId,
        signedness: Signedness,
    ) -> Option<Placed> {
        let original = self.body[rejected].clone();
        let result = self.body.op(rejected).result_types().next();
        let like_original = |def| {
            let mut op = NewOp::new(def, original.span);
            original.location().inspect(|&it| op.extras_mut().location = Some(it.clone()));
            op
        };
        let mut ops = SmallVec::<[OpId; 4]>::new();
        let mut cast = |this: &mut Self, value: ValueId, ty: Type| {
            this.constant_as(value, ty).unwrap_or_else(|| {
                let op = this
                    .body
                    .add_op(block, like_original(&spirv::BITCAST).operands([value]).result(ty));
                ops.push(op);
                this.body.op(op).result()
            })
        };
        let mut op =
            NewOp { attributes: original.attributes.clone(), ..like_original(original.def) };
        for &operand in &original.operands {
            op.operands.push(cast(
                self,
                operand,
                with_signedness(self.body[operand].ty, signedness),
            ));
        }
        op.result_types.extend(result.map(|ty| with_signedness(ty, signedness)));
        let op = self.verified(block, op)?;
        let value =
            self.body[op].results.get(0).zip(result).map(|(value, ty)| cast(self, value, ty));
        // The cast of the result is the only one that is newer than the op.
        ops.insert(ops.partition_point(|&cast| cast < op), op);
        self.body[block].ops.extend(ops);
        Some(Placed { op, value })
    }

    /// `value` as a `ty`, if that takes no cast.
    fn constant_as(&mut self, value: ValueId, ty: Type) -> Option<ValueId> {
        if self.body[value].ty == ty {
            return Some(value);
        }
        let constant = self.body.defining_op(value).filter(|op| op.is(&spirv::CONSTANT))?;
        let retyped = match constant.attribute("value")? {
            &Attribute::Scalar { bits, .. } => Attribute::Scalar { bits, ty },
            Attribute::Dense(elements) => Attribute::dense(ty, elements.bits.clone()),
            _ => return None,
        };
        Some(self.constant(ty, retyped))
    }
}
