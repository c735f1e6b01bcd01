//! Atomics and barriers.

use spvweld_spec::spirv::MemorySemantics;

use crate::ops::prelude::*;

const SEMANTICS: AttributeKind = AttributeKind::Enum(&enums::MEMORY_SEMANTICS);
const MEMORY_SCOPE: AttributeSlot = required("memory_scope", AttributeKind::Enum(&enums::SCOPE));
const MEMORY_SEMANTICS: AttributeSlot = required("memory_semantics", SEMANTICS);
const TARGET: Slot = one("pointer", POINTER);
const NUMBER: Constraint =
    constraint("an integer or a float", |ty| is_integer(ty) || is_any_float(ty));

const fn pointee(name: &'static str, constraint: Constraint) -> Slot {
    one(name, constraint).derived("pointer", POINTEE)
}

macro_rules! update {
    ($value:expr) => {
        Form::new()
            .attributes(slots![MEMORY_SCOPE, required("semantics", SEMANTICS)])
            .operands(slots![TARGET, pointee("value", $value)])
            .results(slots![pointee("result", $value)])
            .format("#memory_scope #semantics %pointer , %value attrs : type(pointer)")
    };
}

const INTEGER_UPDATE: Form = update!(INTEGER).rule(|op| verify_ordering(op, "semantics"));
const STEP: Form = INTEGER_UPDATE
    .operands(slots![TARGET])
    .format("#memory_scope #semantics %pointer attrs : type(pointer)");
const COMPARE_EXCHANGE: Form = update!(INTEGER)
    .attributes(slots![
        MEMORY_SCOPE,
        required("equal_semantics", SEMANTICS),
        required("unequal_semantics", SEMANTICS),
    ])
    .operands(slots![TARGET, pointee("value", INTEGER), pointee("comparator", INTEGER)])
    .format(
        "#memory_scope #equal_semantics #unequal_semantics %pointer , %value , %comparator \
        attrs : type(pointer)",
    );
const SPLIT_BARRIER: Form = Form::new()
    .attributes(slots![EXECUTION_SCOPE, MEMORY_SCOPE, MEMORY_SEMANTICS])
    .format("#execution_scope #memory_scope #memory_semantics attrs");

ops! {
    ATOMIC_I_ADD "spirv.AtomicIAdd" = INTEGER_UPDATE;
    ATOMIC_I_SUB "spirv.AtomicISub" = INTEGER_UPDATE;
    ATOMIC_AND "spirv.AtomicAnd" = INTEGER_UPDATE;
    ATOMIC_OR "spirv.AtomicOr" = INTEGER_UPDATE;
    ATOMIC_XOR "spirv.AtomicXor" = INTEGER_UPDATE;
    ATOMIC_S_MAX "spirv.AtomicSMax" = INTEGER_UPDATE;
    ATOMIC_S_MIN "spirv.AtomicSMin" = INTEGER_UPDATE;
    ATOMIC_U_MAX "spirv.AtomicUMax" = INTEGER_UPDATE;
    ATOMIC_U_MIN "spirv.AtomicUMin" = INTEGER_UPDATE;
    ATOMIC_I_INCREMENT "spirv.AtomicIIncrement" = STEP;
    ATOMIC_I_DECREMENT "spirv.AtomicIDecrement" = STEP;
    ATOMIC_EXCHANGE "spirv.AtomicExchange" = update!(NUMBER);
    ATOMIC_COMPARE_EXCHANGE "spirv.AtomicCompareExchange" = COMPARE_EXCHANGE;
    ATOMIC_COMPARE_EXCHANGE_WEAK "spirv.AtomicCompareExchangeWeak" = COMPARE_EXCHANGE;
    EXT_ATOMIC_F_ADD "spirv.EXT.AtomicFAdd" = update!(FLOAT)
        .rule(|op| verify_ordering(op, "semantics"));
    CONTROL_BARRIER "spirv.ControlBarrier" = SPLIT_BARRIER
        .format("#execution_scope , #memory_scope , #memory_semantics attrs")
        .rule(|op| verify_ordering(op, "memory_semantics"));
    MEMORY_BARRIER "spirv.MemoryBarrier" = Form::new()
        .attributes(slots![MEMORY_SCOPE, MEMORY_SEMANTICS])
        .format("#memory_scope , #memory_semantics attrs")
        .rule(|op| verify_ordering(op, "memory_semantics"));
    INTEL_CONTROL_BARRIER_ARRIVE "spirv.INTEL.ControlBarrierArrive" = SPLIT_BARRIER;
    INTEL_CONTROL_BARRIER_WAIT "spirv.INTEL.ControlBarrierWait" = SPLIT_BARRIER;
}

fn verify_ordering(op: OpRef<'_>, attribute: &str) -> Verdict {
    let all = MemorySemantics::ACQUIRE
        | MemorySemantics::RELEASE
        | MemorySemantics::ACQUIRE_RELEASE
        | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    let orderings = op.enumerant(attribute).unwrap_or_default() & all.bits();
    ensure!(
        orderings.count_ones() <= 1,
        op,
        ATTRIBUTE,
        "memory semantics have at most one ordering, found `{}`",
        enums::MEMORY_SEMANTICS.spell(orderings)
    );
    Ok(())
}
