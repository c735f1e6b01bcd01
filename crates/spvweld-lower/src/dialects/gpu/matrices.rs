//! The `gpu.subgroup_mma_*` ops, as those of `SPV_KHR_cooperative_matrix`.

use spvweld_ir::attributes::kernel_enums::MatrixOperation;
use spvweld_ir::ops::mma::*;
use spvweld_ir::ops::{arith, constraints};
use spvweld_ir::types::Signedness;
use spvweld_ir::{Body, NewOp};
use spvweld_spec::spirv::{MemoryAccess, MemorySemantics, Scope, StorageClass};

use crate::dialects::arith::{Pair, combine};
use crate::dialects::memref::Elements;
use crate::dialects::prelude::*;
use crate::refusal::lacks;

pub(in crate::dialects) static RULES: Rules = &[
    (&LOAD, lower_transfer),
    (&STORE, lower_transfer),
    (&COMPUTE, lower_product),
    (&CONSTANT, lower_constant),
    (&ELEMENTWISE, lower_elementwise),
    (&EXTRACT, lower_component),
    (&INSERT, lower_component),
];

fn lower_transfer(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (loaded, is_store) = (l.result_types(op)?, l.op(op).is(&STORE));
    let stored = is_store.then(|| l.operand(op, 0)).transpose()?;
    let (_, elements, place) = Elements::named_by(l, op)?;
    let (cell, mut stride) = (elements.cell, l.op(op).integer("leadDimension").unwrap_or(0));
    // The stride counts what the pointer points to, which for packed elements is a word.
    if cell.is_packed() {
        let bits = stride.saturating_mul((cell.bits * cell.room).into());
        if bits % 32 != 0 {
            return Err(lacks("a row that ends within a word", "8- or 16-bit storage"));
        }
        stride = bits / 32;
    }
    if i32::try_from(stride).is_err() {
        refuse!("its `leadDimension` does not fit 32 bits");
    }
    let pointer = elements.pointer(l, place);
    let class = l.type_of(pointer).as_pointer().map(|(_, class)| class);
    if !is_shared(class) {
        refuse!("a subgroup can only access a matrix in a buffer or in workgroup memory");
    }
    let stride = l.integer(Type::I32, stride);
    let def = if is_store {
        &spirv::KHR_COOPERATIVE_MATRIX_STORE
    } else {
        &spirv::KHR_COOPERATIVE_MATRIX_LOAD
    };
    let mut new = l.out.op(def).operands([pointer].into_iter().chain(stored).chain([stride]));
    new.result_types.extend(loaded);
    if class == Some(StorageClass::PhysicalStorageBuffer) {
        new = with_enum(new, "memory_operand", &enums::MEMORY_ACCESS, MemoryAccess::ALIGNED.bits());
        new.set("alignment", Attribute::i32(scalar_width(cell.stored) / 8));
    }
    let is_column_major = l.op(op).attribute("transpose").is_some();
    give_new(
        l,
        op,
        with_enum(new, "matrix_layout", &enums::COOPERATIVE_MATRIX_LAYOUT, is_column_major.into()),
    )
}

fn is_shared(class: Option<StorageClass>) -> bool {
    use StorageClass::*;
    matches!(class, Some(StorageBuffer | PhysicalStorageBuffer | Workgroup | CrossWorkgroup))
}

fn give_new(l: &mut Lowering<'_>, op: OpId, new: NewOp) -> Lowered {
    let new = l.out.add(new);
    l.give(op, &l.op(new).results.iter().collect::<Values>())
}

/// `a_transpose` and `b_transpose` only repeat how a matrix was loaded, so they change nothing.
fn lower_product(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    const SIGNED_ACCUMULATION: u32 = 4 | 8;
    let matrices = l.operands_from(op, 0)?;
    let is_signed = |index: usize| {
        let element = constraints::element(l.type_of(matrices[index]));
        u32::from(element.as_integer().is_some_and(|(_, it)| it == Signedness::Signed))
    };
    let signs = is_signed(0) | is_signed(1) << 1;
    let ty = l.type_of(matrices[2]);
    let mut new = l.out.op(&spirv::KHR_COOPERATIVE_MATRIX_MUL_ADD).operands(matrices).result(ty);
    if signs != 0 {
        let flags = signs | SIGNED_ACCUMULATION;
        new = with_enum(new, "matrix_operands", &enums::COOPERATIVE_MATRIX_OPERANDS, flags);
    }
    give_new(l, op, new)
}

fn lower_constant(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let (ty, value) = (l.types.convert(l.op(op).result_type())?, l.operand(op, 0)?);
    give_new(l, op, l.out.op(&spirv::COMPOSITE_CONSTRUCT).operands([value]).result(ty))
}

fn lower_elementwise(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    use MatrixOperation::*;
    let operation = l.op(op).attribute("opType").and_then(MatrixOperation::of);
    let (def, count, is_on_floats) = match operation.expect("a verified operation") {
        AddF => (&spirv::F_ADD, 2, true),
        SubF => (&spirv::F_SUB, 2, true),
        MulF => (&spirv::F_MUL, 2, true),
        DivF => (&spirv::F_DIV, 2, true),
        MaxF => (&arith::MAXIMUMF, 2, true),
        MinF => (&arith::MINIMUMF, 2, true),
        NegateF => (&spirv::F_NEGATE, 1, true),
        ExtF => (&spirv::F_CONVERT, 1, true),
        AddI => (&spirv::I_ADD, 2, false),
        SubI => (&spirv::I_SUB, 2, false),
        MulI => (&spirv::I_MUL, 2, false),
        DivS => (&spirv::S_DIV, 2, false),
        DivU => (&spirv::U_DIV, 2, false),
        NegateS => (&spirv::S_NEGATE, 1, false),
    };
    let (matrices, ty) = (l.operands_from(op, 0)?, l.types.convert(l.op(op).result_type())?);
    let element = constraints::element(ty);
    let fits = |&matrix: &ValueId| match l.type_of(matrix) {
        own if def == &spirv::F_CONVERT => {
            own != ty && Type::new(own.kind().map_children(|_| element)) == ty
        }
        own => own == ty,
    };
    if matrices.len() != count
        || !matrices.iter().all(fits)
        || element.as_float().is_some() != is_on_floats
    {
        refuse!("its operands do not fit the operation and the result");
    }
    let result = match def.is_spirv() {
        true => l.apply_as(def, &matrices, ty),
        false => combine_components(l, def, &matrices)?,
    };
    l.give(op, &[result])
}

/// A variable that holds `matrix`. Only through a pointer can a component be picked at run time.
fn spill(l: &mut Lowering<'_>, matrix: ValueId) -> ValueId {
    let variable = l.variable(l.type_of(matrix));
    l.store(variable, matrix);
    variable
}

fn component(l: &mut Lowering<'_>, variable: ValueId, index: ValueId) -> ValueId {
    let element = constraints::element(l.type_of(variable).pointee().expect("a variable"));
    l.out.value(
        &spirv::ACCESS_CHAIN,
        &[variable, index],
        Type::pointer(element, StorageClass::Function),
    )
}

/// Applies the `arith` op of the row `def` to each component that the invocation holds.
fn combine_components(
    l: &mut Lowering<'_>,
    def: &'static OpDef,
    pair: &[ValueId],
) -> Lowered<ValueId> {
    let ty = l.type_of(pair[0]);
    let number = l.types.number(constraints::element(ty))?;
    let length = l.out.op(&spirv::KHR_COOPERATIVE_MATRIX_LENGTH).result(Type::I32);
    let length = l.out.add_value(length.attribute("cooperative_matrix_type", Attribute::Type(ty)));
    let variables = [0, 1].map(|side| spill(l, pair[side]));
    l.count_to(length, |l, index| {
        let pointers = variables.map(|variable| component(l, variable, index));
        let [lhs, rhs] = pointers.map(|pointer| l.load(pointer));
        let result = combine(l, def, Pair { number, lhs, rhs, may_be_nan: true })?;
        l.store(pointers[0], result);
        Ok(())
    })?;
    Ok(l.load(variables[0]))
}

fn lower_component(l: &mut Lowering<'_>, op: OpId) -> Lowered {
    let &[index] = l.op(op).slot("indices") else { refuse!("a component has one index") };
    let (matrix, index) = (l.value(l.op(op).slot("matrix")[0])?, l.index(index)?);
    let inserted = l.op(op).is(&INSERT).then(|| l.operand(op, 0)).transpose()?;
    let ty = l.types.convert(l.op(op).result_type())?;
    if inserted.is_some() && ty != l.type_of(matrix) {
        refuse!("its result does not have the type of its matrix");
    }
    if let Some(known) = index.known() {
        let def =
            if inserted.is_some() { &spirv::COMPOSITE_INSERT } else { &spirv::COMPOSITE_EXTRACT };
        let new = l.out.op(def).operands(inserted.into_iter().chain([matrix])).result(ty);
        return give_new(
            l,
            op,
            new.attribute("indices", Attribute::array([Attribute::i32(known as u32)])),
        );
    }
    let (variable, index) = (spill(l, matrix), l.index_value(index));
    let pointer = component(l, variable, index);
    inserted.inspect(|&value| l.store(pointer, value));
    let result = l.load(if inserted.is_some() { variable } else { pointer });
    l.give(op, &[result])
}

/// Whether the lowered `module` has a cooperative matrix, for which a shader needs the Vulkan
/// memory model.
pub(super) fn has_matrices(body: &Body, module: OpId) -> bool {
    let mut types = body.op(module).walk().flat_map(|op| op.result_types());
    types.any(|ty| matches!(ty.kind(), TypeKind::CooperativeMatrix { .. }))
}

/// Keeps what barriers and atomics mean when `module` gets the Vulkan memory model. There a barrier
/// orders only accesses that are not private, and has to make their writes available and visible.
/// The scope `QueueFamily` is what `Device` was.
pub(super) fn adapt_to_vulkan_memory_model(body: &mut Body, module: OpId) {
    let has_barriers = body.op(module).walk().any(|op| op.is(&spirv::CONTROL_BARRIER));
    for id in body.op(module).walk().map(|op| op.id).collect::<Vec<_>>() {
        let op = body.op(id);
        let has = |name: &&str| op.def.form.attributes.iter().any(|slot| slot.name == *name);
        let class = op.operand_types().next().and_then(Type::as_pointer).map(|(_, class)| class);
        let (name, def, value) = match ["memory_access", "memory_operand"].into_iter().find(has) {
            Some(name) if has_barriers && is_shared(class) => {
                let flags =
                    op.enumerant(name).unwrap_or(0) | MemoryAccess::NON_PRIVATE_POINTER.bits();
                (name, &enums::MEMORY_ACCESS, flags)
            }
            _ if op.is(&spirv::CONTROL_BARRIER) => {
                let both = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
                let semantics = op.enumerant("memory_semantics").unwrap_or(0);
                let orders = semantics & MemorySemantics::ACQUIRE_RELEASE.bits() != 0;
                (
                    "memory_semantics",
                    &enums::MEMORY_SEMANTICS,
                    semantics | if orders { both.bits() } else { 0 },
                )
            }
            _ if op.enumerant("memory_scope") == Some(Scope::Device as u32) => {
                ("memory_scope", &enums::SCOPE, Scope::QueueFamily as u32)
            }
            _ => continue,
        };
        body[id].attributes.set(name, Attribute::Enum(def, value));
    }
}
