//! NVIDIA's cooperative matrices, which the dialect had in 2021 and has since dropped. They keep
//! their old names, as today's `KHR` ops are other instructions.

use super::prelude::*;

/// The `usage` of a `!spv.coopmatrix`, which has none.
pub const NO_USAGE: u32 = u32::MAX;

const MATRIX: Constraint = constraint("a `!spv.coopmatrix`", |ty| {
    matches!(ty.kind(), TypeKind::CooperativeMatrix { usage: NO_USAGE, .. })
});
const ACCESSING: Form = Form::new().attributes(slots![
    optional("memory_access", AttributeKind::Enum(&enums::MEMORY_ACCESS)),
    optional("alignment", I32_VALUE),
]);
const STRIDE: Slot = one("stride", INTEGER.fixed(Type::I32));
const COLUMN_MAJOR: Slot = one("column_major", BOOL);

ops! {
    LOAD "spv.CooperativeMatrixLoadNV" = ACCESSING
        .operands(slots![one("pointer", POINTER), STRIDE, COLUMN_MAJOR])
        .results(slots![one("result", MATRIX)])
        .format("%pointer , %stride , %column_major { [ \"memory_access\" { , #alignment } ] } \
            : type(pointer) as type(result)");
    STORE "spv.CooperativeMatrixStoreNV" = ACCESSING
        .operands(slots![one("pointer", POINTER), one("object", MATRIX), STRIDE, COLUMN_MAJOR])
        .format("%pointer , %object , %stride , %column_major \
            { [ \"memory_access\" { , #alignment } ] } : type(pointer) , type(object)");
    LENGTH "spv.CooperativeMatrixLengthNV" = Form::new()
        .attributes(slots![required("type", AttributeKind::Type)])
        .results(slots![one("result", INTEGER.fixed(Type::I32))])
        .format("attrs : #type");
    MUL_ADD "spv.CooperativeMatrixMulAddNV" = Form::new()
        .operands(slots![one("a", MATRIX), one("b", MATRIX), one("c", MATRIX)])
        .results(slots![one("result", MATRIX).like("c")])
        .format("%a , %b , %c attrs : type(a) , type(b) -> type(c)")
        .rule(verify_product);
}

fn verify_product(op: OpRef<'_>) -> Verdict {
    let shapes = [0, 1, 2].map(|index| match *op.operand_type(index).kind() {
        TypeKind::CooperativeMatrix { rows, columns, scope, .. } => (rows, columns, scope),
        _ => unreachable!("the slots take only matrices"),
    });
    let [(m, k, scope), (_, n, _), _] = shapes;
    ensure!(
        shapes == [(m, k, scope), (k, n, scope), (m, n, scope)],
        op,
        TYPE,
        "the matrices must be MxK, KxN and MxN, of one scope"
    );
    Ok(())
}
