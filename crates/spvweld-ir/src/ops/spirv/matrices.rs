//! Matrices and cooperative matrices.

use spvweld_spec::spirv::MemoryAccess;

use super::memory::{ACCESS, Access};
use crate::ops::prelude::*;

const MATRIX: Constraint = constraint("a matrix", is_matrix);
const FLOAT_MATRIX: Constraint =
    constraint("a matrix of floats", |ty| is_matrix(ty) && is_float(element(ty)));
const FLOAT_VECTOR: Constraint = constraint("a vector of floats", |ty| is_vector_of(ty, is_float));
const COOPERATIVE: Constraint = constraint("a cooperative matrix", is_cooperative);
const SCALABLE: Constraint = constraint("a matrix, or a cooperative matrix of floats", |ty| {
    is_matrix(ty) || is_cooperative(ty) && is_float(element(ty))
});
const COOPERATIVE_TYPE: AttributeKind = AttributeKind::Other {
    description: "a cooperative matrix type",
    test: |it| it.as_type().is_some_and(is_cooperative),
};

macro_rules! product {
    ($lhs:expr, $rhs:expr => $result:expr) => {
        Form::new()
            .operands(slots![one("lhs", $lhs), one("rhs", $rhs)])
            .results(slots![one("result", $result)])
            .format("%lhs , %rhs attrs : type(lhs) , type(rhs) -> type(result)")
            .rule(verify_product)
    };
}

const TRANSFER_ACCESS: Access = Access { flags: "memory_operand", alignment: "alignment" };
const TRANSFER: Form = Form::new().attributes(slots![
    required("matrix_layout", AttributeKind::Enum(&enums::COOPERATIVE_MATRIX_LAYOUT)),
    optional("memory_operand", ACCESS),
    optional("alignment", I32_VALUE),
]);

ops! {
    MATRIX_TIMES_MATRIX "spirv.MatrixTimesMatrix" = product!(MATRIX, MATRIX => MATRIX);
    MATRIX_TIMES_VECTOR "spirv.MatrixTimesVector" =
        product!(FLOAT_MATRIX, FLOAT_VECTOR => FLOAT_VECTOR);
    VECTOR_TIMES_MATRIX "spirv.VectorTimesMatrix" =
        product!(FLOAT_VECTOR, FLOAT_MATRIX => FLOAT_VECTOR);
    MATRIX_TIMES_SCALAR "spirv.MatrixTimesScalar" = Form::new()
        .operands(slots![one("matrix", SCALABLE), one("scalar", FLOAT).derived("matrix", ELEMENT)])
        .results(slots![one("result", SCALABLE).like("matrix")])
        .format("%matrix , %scalar attrs : type(matrix) , type(scalar)");
    TRANSPOSE "spirv.Transpose" = Form::new()
        .operands(slots![one("matrix", MATRIX)])
        .results(slots![one("result", MATRIX)])
        .format("%matrix attrs : type(matrix) -> type(result)")
        .rule(verify_transpose);
    KHR_COOPERATIVE_MATRIX_LENGTH "spirv.KHR.CooperativeMatrixLength" = Form::new()
        .attributes(slots![required("cooperative_matrix_type", COOPERATIVE_TYPE)])
        .results(slots![one("result", I32)])
        .format("attrs : #cooperative_matrix_type");
    KHR_COOPERATIVE_MATRIX_LOAD "spirv.KHR.CooperativeMatrixLoad" = TRANSFER
        .operands(slots![one("pointer", POINTER), one("stride", INTEGER)])
        .results(slots![one("result", COOPERATIVE)])
        .format("%pointer , %stride , #matrix_layout { , #memory_operand } { , #alignment } attrs \
            : type(operands) -> type(result)")
        .rule(|op| verify_transfer(op, MemoryAccess::MAKE_POINTER_AVAILABLE));
    KHR_COOPERATIVE_MATRIX_STORE "spirv.KHR.CooperativeMatrixStore" = TRANSFER
        .operands(slots![
            one("pointer", POINTER),
            one("object", COOPERATIVE),
            one("stride", INTEGER),
        ])
        .format("%pointer , %object , %stride , #matrix_layout \
            { , #memory_operand } { , #alignment } attrs : type(operands)")
        .rule(|op| verify_transfer(op, MemoryAccess::MAKE_POINTER_VISIBLE));
    KHR_COOPERATIVE_MATRIX_MUL_ADD "spirv.KHR.CooperativeMatrixMulAdd" = Form::new()
        .attributes(slots![
            optional("matrix_operands", AttributeKind::Enum(&enums::COOPERATIVE_MATRIX_OPERANDS)),
        ])
        .operands(slots![one("a", COOPERATIVE), one("b", COOPERATIVE), one("c", COOPERATIVE)])
        .results(slots![one("result", COOPERATIVE).like("c")])
        .format("%a , %b , %c { , #matrix_operands } attrs : type(a) , type(b) -> type(c)")
        .rule(verify_multiply_add);
}

fn is_matrix(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Matrix { .. })
}

fn is_cooperative(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::CooperativeMatrix { .. })
}

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    rows: u32,
    columns: u32,
}

impl Shape {
    /// A vector is one column.
    fn of(ty: Type) -> Shape {
        match *ty.kind() {
            TypeKind::Matrix { columns, column } => Shape { rows: lanes(column), columns },
            TypeKind::CooperativeMatrix { rows, columns, .. } => Shape { rows, columns },
            _ => Shape { rows: lanes(ty), columns: 1 },
        }
    }

    fn transposed(self) -> Shape {
        Shape { rows: self.columns, columns: self.rows }
    }

    fn verify_result(self, op: OpRef<'_>, found: Shape) -> Verdict {
        ensure!(
            self == found,
            op,
            TYPE,
            "the result has {} rows and {} columns, found `{}`",
            self.rows,
            self.columns,
            op.result_type()
        );
        Ok(())
    }
}

fn verify_product(op: OpRef<'_>) -> Verdict {
    op.operand_types().try_for_each(|factor| verify_same_element(op, factor, op.result_type()))?;
    verify_product_shape(op)
}

fn verify_product_shape(op: OpRef<'_>) -> Verdict {
    let (lhs, rhs) = (op.operand_type(0), op.operand_type(1));
    // A vector on the left is a row, and so is its product.
    let oriented = |ty: Type| {
        if lhs.as_vector().is_some() { Shape::of(ty).transposed() } else { Shape::of(ty) }
    };
    let (left, right) = (oriented(lhs), Shape::of(rhs));
    ensure!(
        left.columns == right.rows,
        op,
        TYPE,
        "`{lhs}` has {} columns, so the other factor needs as many rows, but `{rhs}` has {}",
        left.columns,
        right.rows
    );
    Shape { rows: left.rows, columns: right.columns }.verify_result(op, oriented(op.result_type()))
}

fn verify_transpose(op: OpRef<'_>) -> Verdict {
    verify_same_element(op, op.operand_type(0), op.result_type())?;
    Shape::of(op.operand_type(0)).transposed().verify_result(op, Shape::of(op.result_type()))
}

fn verify_transfer(op: OpRef<'_>, forbidden: MemoryAccess) -> Verdict {
    let pointer = op.operand_type(0);
    let is_plain = pointer.pointee().is_some_and(|it| it.scalar().is_spirv_scalar());
    ensure!(is_plain, op, TYPE, "expected a pointer to a scalar or a vector, found `{pointer}`");
    let flags = op.enumerant(TRANSFER_ACCESS.flags).unwrap_or_default();
    ensure!(
        flags & forbidden.bits() == 0,
        op,
        ATTRIBUTE,
        "`{}` cannot be `{}`",
        op.name(),
        enums::MEMORY_ACCESS.spell(forbidden.bits())
    );
    TRANSFER_ACCESS.verify(op)
}

fn verify_multiply_add(op: OpRef<'_>) -> Verdict {
    let mut scopes = Vec::new();
    for (expected, ty) in (0..).zip(op.operand_types()) {
        let TypeKind::CooperativeMatrix { scope, usage, .. } = *ty.kind() else { continue };
        let name = op.def.form.operands[expected as usize].name;
        ensure!(
            usage == expected,
            op,
            TYPE,
            "`{name}` must have the use `{}`, found `{ty}`",
            enums::COOPERATIVE_MATRIX_USE.spell(expected)
        );
        scopes.push(scope);
    }
    ensure!(
        scopes.iter().all(|&scope| scope == scopes[0]),
        op,
        TYPE,
        "the three matrices must have one scope, found {}",
        list(scopes.iter().map(|&scope| enums::SCOPE.spell(scope)))
    );
    verify_product_shape(op)?;
    ensure!(
        op.attribute("matrix_operands").is_none()
            || op.operand_types().all(|ty| element(ty).as_integer().is_some()),
        op,
        ATTRIBUTE,
        "signedness and saturation are only for matrices of integers"
    );
    Ok(())
}
