//! The `gpu.subgroup_mma_*` ops, on matrices that the invocations of a subgroup hold together.

use super::arith::INDEX;
use super::memref::MEMREF;
use super::prelude::*;
use crate::attributes::kernel_enums::MATRIX_OPERATION;

/// `!gpu.mma_matrix<16x16xf16, "COp">`, which the IR keeps as text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MmaMatrix {
    pub rows: u32,
    pub columns: u32,
    pub element: Type,
    /// Which operand of a product it is, numbered as a cooperative matrix's use is.
    pub usage: u32,
}

impl MmaMatrix {
    pub fn of(ty: Type) -> Option<MmaMatrix> {
        let TypeKind::Opaque(text) = ty.kind() else { return None };
        let text = text.strip_prefix("!gpu")?.replace(char::is_whitespace, "");
        let text = text.trim_start_matches(['.', '<']).strip_prefix("mma_matrix<")?;
        let (shape, usage) = text.trim_end_matches('>').split_once(',')?;
        let [rows, columns, element] = *shape.split('x').collect::<Vec<_>>() else { return None };
        let bytes = [Signedness::Signed, Signedness::Unsigned].map(|it| Type::integer(8, it));
        let mut elements = [Type::F16, Type::F32, Type::F64, Type::I32].into_iter().chain(bytes);
        Some(MmaMatrix {
            rows: rows.parse().ok().filter(|&it| it > 0)?,
            columns: columns.parse().ok().filter(|&it| it > 0)?,
            element: elements.find(|it| it.text() == element)?,
            usage: ["\"AOp\"", "\"BOp\"", "\"COp\""].iter().position(|&it| it == usage)? as u32,
        })
    }
}

const MATRIX: Constraint = constraint("a `!gpu.mma_matrix`", |ty| MmaMatrix::of(ty).is_some());
const MATRIX_ELEMENT: Relation =
    Relation { description: "the element type of", derive: |ty| Some(MmaMatrix::of(ty)?.element) };
const TRANSFER: Form = Form::new().attributes(slots![
    required("leadDimension", AttributeKind::Integer(Type::INDEX)),
    optional("transpose", AttributeKind::Unit),
]);

ops! {
    LOAD "gpu.subgroup_mma_load_matrix" = TRANSFER
        .operands(slots![one("memref", MEMREF), many("indices", INDEX)])
        .results(slots![one("result", MATRIX)])
        .format("%memref [ %indices ] attrs : type(memref) -> type(result)");
    STORE "gpu.subgroup_mma_store_matrix" = TRANSFER
        .operands(slots![one("matrix", MATRIX), one("memref", MEMREF), many("indices", INDEX)])
        .format("%matrix , %memref [ %indices ] attrs : type(matrix) , type(memref)");
    COMPUTE "gpu.subgroup_mma_compute" = Form::new()
        .attributes(slots![
            optional("a_transpose", AttributeKind::Unit),
            optional("b_transpose", AttributeKind::Unit),
        ])
        .operands(slots![one("a", MATRIX), one("b", MATRIX), one("c", MATRIX).like("result")])
        .results(slots![one("result", MATRIX)])
        .format("%a , %b , %c attrs : type(a) , type(b) -> type(result)")
        .rule(verify_product);
    CONSTANT "gpu.subgroup_mma_constant_matrix" = Form::new()
        .operands(slots![one("value", ANY).derived("result", MATRIX_ELEMENT)])
        .results(slots![one("result", MATRIX)])
        .format("%value attrs : type(result)");
    ELEMENTWISE "gpu.subgroup_mma_elementwise" = Form::new()
        .attributes(slots![required("opType", AttributeKind::Enum(&MATRIX_OPERATION))])
        .operands(slots![many("matrices", MATRIX)])
        .results(slots![one("result", MATRIX)])
        .format("bare(opType) %matrices attrs : signature");
    EXTRACT "gpu.subgroup_mma_extract_thread_local" = Form::new()
        .operands(slots![one("matrix", MATRIX), many("indices", INDEX)])
        .results(slots![one("result", ANY).derived("matrix", MATRIX_ELEMENT)])
        .format("%matrix [ %indices ] attrs : type(matrix) -> type(result)");
    INSERT "gpu.subgroup_mma_insert_thread_local" = Form::new()
        .operands(slots![
            one("value", ANY).derived("matrix", MATRIX_ELEMENT),
            one("matrix", MATRIX),
            many("indices", INDEX),
        ])
        .results(slots![one("result", MATRIX)])
        .format("%value , %matrix [ %indices ] attrs : type(value) , type(matrix) -> type(result)");
}

fn verify_product(op: OpRef<'_>) -> Verdict {
    let [a, b, c] = [0, 1, 2].map(|it| MmaMatrix::of(op.operand_type(it)).expect("a matrix"));
    let are_in_order = [a.usage, b.usage, c.usage] == [0, 1, 2];
    ensure!(are_in_order, op, TYPE, "the operands must be an `AOp`, a `BOp` and a `COp`");
    let fits = (a.rows, a.columns, b.columns) == (c.rows, b.rows, c.columns);
    ensure!(fits, op, TYPE, "the shapes of these matrices do not make a product");
    Ok(())
}
