//! `gpu.printf`, as OpenCL's. The dialect can spell a string only as specialization constants.

use spvweld_spec::spirv::StorageClass;

use crate::dialects::prelude::*;

pub(super) fn lower(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    l.environment().require("printing", Capability::Kernel)?;
    l.environment().require("a format string", Capability::Int8)?;
    let Some(format) = l.op(op).attribute("format").and_then(Attribute::as_string).cloned() else {
        refuse!("its format is not UTF-8");
    };
    let mut operands = l.operands_from(op, 0)?;
    let mut conversions = conversions(&format);
    for (index, value) in operands.iter_mut().enumerate() {
        let number = l.types.number(l.op(op).operand_type(index))?;
        let is_unsigned = conversions.next().is_some_and(|letter| "ouxX".contains(letter));
        let sign = if is_unsigned || number.is_bool() { Sign::Unsigned } else { Sign::Signed };
        // As in C, a narrow scalar is promoted. The format names the size of a vector's lanes.
        *value = match number.ty.as_vector() {
            Some(_) => l.extend(number, *value, sign),
            None if number.ty == Type::F16 => l.convert_to(&spirv::F_CONVERT, *value, Type::F32),
            None => l.promote(number, *value, sign),
        };
    }
    operands.insert(0, string(l, &format));
    l.out.value(&spirv::CL_PRINTF, &operands, Type::I32);
    Ok(())
}

/// The letter that ends each conversion of `format` that takes an argument.
fn conversions(format: &str) -> impl Iterator<Item = char> {
    let mut rest = format.chars();
    let next = move || {
        rest.find(|&it| it == '%')?;
        rest.find(|&it| "diouxXfFeEgGaAcsp%".contains(it))
    };
    std::iter::from_fn(next).filter(|&letter| letter != '%')
}

/// A pointer to the first byte of `text`, which ends in a zero.
fn string(l: &mut Lowering<'_>, text: &str) -> ValueId {
    let (name, class) = (l.numbered("printfMsg"), StorageClass::UniformConstant);
    l.start_symbols();
    let constant = |(index, byte): (usize, u8)| {
        let op = l
            .out
            .op(&spirv::SPEC_CONSTANT)
            .attribute("default_value", Attribute::integer(byte.into(), Type::I8));
        Attribute::Symbol(l.add_symbol(&format!("{name}_sc{index}"), op).0)
    };
    let bytes = Attribute::array(text.bytes().chain([0]).enumerate().map(constant));
    let array =
        Type::new(TypeKind::Array { count: text.len() as u32 + 1, element: Type::I8, stride: 0 });
    let composite =
        l.out.op(&spirv::SPEC_CONSTANT_COMPOSITE).attribute("type", Attribute::Type(array));
    let (initializer, _) =
        l.add_symbol(&format!("{name}_scc"), composite.attribute("constituents", bytes));
    let pointer = Type::pointer(array, class);
    let variable =
        l.global_variable(pointer).attribute("initializer", Attribute::Symbol(initializer));
    let (variable, _) = l.add_symbol(&name, variable.attribute("Constant", Attribute::Unit));
    let address = l.out.address_of(variable, pointer);
    l.out.value(&spirv::BITCAST, &[address], Type::pointer(Type::I8, class))
}
