//! Branches, one for one. The `dispatch` module gives those of a Vulkan kernel structure instead.

use spvweld_ir::ops::cf;

use super::prelude::*;

pub(super) static RULES: Rules = &[
    (&cf::BR, |l, op| branch(l, op, &spirv::BRANCH)),
    (&cf::COND_BR, |l, op| branch(l, op, &spirv::BRANCH_CONDITIONAL)),
];

fn branch(l: &mut Lowering<'_>, op: OpId, def: &'static OpDef) -> Lowered {
    let mut new = l.out.op(def).operands(l.operands_from(op, 0)?);
    for successor in l.op(op).successors().to_vec() {
        let arguments: Values =
            successor.arguments.iter().map(|&it| l.value(it)).collect::<Lowered<_>>()?;
        let parameters = &l.body()[successor.block].arguments;
        if arguments
            .iter()
            .zip(parameters)
            .any(|(&given, &wanted)| l.type_of(given) != l.type_of(wanted))
        {
            refuse!("the blocks of its region keep their types, for the sake of another branch");
        }
        new = new.successor(successor.block, arguments);
    }
    if let Some(Attribute::DenseArray(weights)) = l.op(op).attribute("branch_weights")
        && weights.bits.iter().any(|&weight| weight != 0)
    {
        new.set(
            "branch_weights",
            Attribute::array(weights.bits.iter().map(|&it| Attribute::i32(it as u32))),
        );
    }
    l.out.add(new);
    Ok(())
}
