//! Conversions of numbers and pointers.

use spvweld_spec::spirv::StorageClass;

use crate::ops::prelude::*;

macro_rules! cast {
    ($from:expr => $to:expr) => {
        Form::new()
            .operands(slots![one("operand", $from)])
            .results(slots![one("result", $to)])
            .format("%operand attrs : type(operand) to type(result)")
            .rule(verify_shape)
    };
}

const ANY_FLOATS: Constraint =
    constraint("a float, or a vector or cooperative matrix of them", |ty| {
        is_elementwise(ty, is_any_float)
    });
const F32S: Constraint = constraint("an `f32` or a vector of them", |ty| {
    is_scalar_or_vector_of(ty, |it| it == Type::F32)
});
const I16S: Constraint = constraint("an `i16` or a vector of them", |ty| {
    is_scalar_or_vector_of(ty, |it| it.as_integer() == Some((16, Signedness::Signless)))
});
const ADDRESS: Constraint = constraint("a signless integer", |ty| {
    is_integer(ty) && matches!(ty.as_integer(), Some((_, Signedness::Signless)))
});

const FLOAT_TO_INTEGER: Form = cast!(ANY_FLOATS => ELEMENTWISE_INTEGERS);
const INTEGER_TO_FLOAT: Form = cast!(ELEMENTWISE_INTEGERS => ANY_FLOATS);
const RESIZE_INTEGER: Form = cast!(ELEMENTWISE_INTEGERS => ELEMENTWISE_INTEGERS)
    .with(Traits::SPECIALIZABLE)
    .rule(verify_resize);
const FROM_GENERIC: Form =
    cast!(POINTER => POINTER).rule(|op| verify_generic(op, op.operand_type(0), op.result_type()));

ops! {
    CONVERT_F_TO_S "spirv.ConvertFToS" = FLOAT_TO_INTEGER;
    CONVERT_F_TO_U "spirv.ConvertFToU" = FLOAT_TO_INTEGER;
    CONVERT_S_TO_F "spirv.ConvertSToF" = INTEGER_TO_FLOAT;
    CONVERT_U_TO_F "spirv.ConvertUToF" = INTEGER_TO_FLOAT;
    S_CONVERT "spirv.SConvert" = RESIZE_INTEGER;
    U_CONVERT "spirv.UConvert" = RESIZE_INTEGER;
    F_CONVERT "spirv.FConvert" = cast!(ANY_FLOATS => ANY_FLOATS)
        .with(Traits::SPECIALIZABLE)
        .rule(verify_resize);
    BITCAST "spirv.Bitcast" = cast!(PLAIN_OR_POINTER => PLAIN_OR_POINTER).rule(verify_bitcast);
    CONVERT_PTR_TO_U "spirv.ConvertPtrToU" = cast!(POINTER => ADDRESS)
        .need(|op| Some(Need::Address(op.operand_type(0))));
    CONVERT_U_TO_PTR "spirv.ConvertUToPtr" = cast!(ADDRESS => POINTER)
        .need(|op| Some(Need::Address(op.result_type())));
    PTR_CAST_TO_GENERIC "spirv.PtrCastToGeneric" = cast!(POINTER => POINTER)
        .rule(|op| verify_generic(op, op.result_type(), op.operand_type(0)));
    GENERIC_CAST_TO_PTR "spirv.GenericCastToPtr" = FROM_GENERIC;
    GENERIC_CAST_TO_PTR_EXPLICIT "spirv.GenericCastToPtrExplicit" = FROM_GENERIC;
    INTEL_CONVERT_F_TO_BF16 "spirv.INTEL.ConvertFToBF16" = cast!(F32S => I16S);
    INTEL_CONVERT_BF16_TO_F "spirv.INTEL.ConvertBF16ToF" = cast!(I16S => F32S);
    INTEL_ROUND_F_TO_TF32 "spirv.INTEL.RoundFToTF32" = cast!(F32S => F32S);
}

fn verify_shape(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    let shape = |ty: Type| match *ty.kind() {
        TypeKind::CooperativeMatrix { rows, columns, .. } => (rows, Some(columns)),
        _ => (lanes(ty), None),
    };
    ensure!(
        shape(from) == shape(to),
        op,
        TYPE,
        "a conversion keeps the shape, but `{from}` and `{to}` differ in theirs"
    );
    Ok(())
}

fn verify_resize(op: OpRef<'_>) -> Verdict {
    verify_shape(op)?;
    let (from, to) = (element(op.operand_type(0)), element(op.result_type()));
    ensure!(
        from.width() != to.width(),
        op,
        TYPE,
        "`{}` must change the width, but `{from}` and `{to}` have the same",
        op.name()
    );
    Ok(())
}

fn verify_bitcast(op: OpRef<'_>) -> Verdict {
    let (from, to) = (op.operand_type(0), op.result_type());
    ensure!(from != to, op, TYPE, "a bitcast must change the type, but both are `{from}`");
    ensure!(
        from.pointee().is_some() == to.pointee().is_some(),
        op,
        TYPE,
        "a bitcast is between two pointers or between two other types, not from `{from}` to `{to}`"
    );
    let (from_bits, to_bits) = (total_width(from), total_width(to));
    ensure!(
        from_bits == to_bits,
        op,
        TYPE,
        "a bitcast keeps the size, but `{from}` has {from_bits} bits and `{to}` has {to_bits}"
    );
    Ok(())
}

/// A cast between the pointers `generic` and `specific`, in either direction.
fn verify_generic(op: OpRef<'_>, generic: Type, specific: Type) -> Verdict {
    use StorageClass::*;
    ensure!(
        matches!(generic.as_pointer(), Some((_, Generic))),
        op,
        TYPE,
        "expected a `Generic` pointer, found `{generic}`"
    );
    ensure!(
        matches!(specific.as_pointer(), Some((_, Workgroup | CrossWorkgroup | Function))),
        op,
        TYPE,
        "expected a `Workgroup`, `CrossWorkgroup` or `Function` pointer, found `{specific}`"
    );
    ensure!(
        generic.pointee() == specific.pointee(),
        op,
        TYPE,
        "`{generic}` and `{specific}` must point to the same type"
    );
    Ok(())
}
