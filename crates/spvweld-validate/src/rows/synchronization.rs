//! Atomics, barriers, and group and non-uniform instructions.
//!
//! The values of scopes and memory semantics are checked wherever the grammar has one.

use spvweld_spec::spirv::StorageClass::{CrossWorkgroup, Workgroup};

use super::prelude::*;
use crate::rule::Rule;

const UNENFORCED: &Rule = &Rule::INSTRUCTION.unenforced();
/// spirv-val does not look at the scope of a group instruction that is not a non-uniform one.
const GROUP_SCOPE: Want = I32.under(UNENFORCED);
const UNSIGNED: Want = INTEGER.unsigned();
const BALLOT: Want = UNSIGNED.vector(4);
/// SPV_NV_shader_atomic_fp16_vector has atomics on these.
const HALVES: Want = FLOAT_VECTOR.bits(16).counts(&[2, 4]);
const FLAG: Want = TYPED_POINTER.holding(&I32);
const EVENT: Want = of_type(&[Op::TypeEvent]);
const NAMED_BARRIER: Want = of_type(&[Op::TypeNamedBarrier]);

pub(super) const ROWS: &[Row] = rows! {
    AtomicLoad (result: NUMBER, pointer: POINTER.pointing_to(result), memory: I32, semantics: I32) => Scan::atomic;
    AtomicStore (pointer: pointer_to(&NUMBER), memory: I32, semantics: I32, value: NUMBER.pointee_of(pointer))
        => Scan::atomic;
    AtomicExchange (
        result: NUMBER.or(&HALVES), pointer: POINTER.pointing_to(result), memory: I32, semantics: I32,
        value: type_of(result),
    ) => Scan::atomic;
    AtomicCompareExchange | AtomicCompareExchangeWeak (
        result: INTEGER, pointer: POINTER.pointing_to(result), memory: I32, equal: I32, unequal: I32,
        value: type_of(result), comparator: type_of(result),
    ) => Scan::atomic;
    AtomicIIncrement | AtomicIDecrement
        (result: INTEGER, pointer: POINTER.pointing_to(result), memory: I32, semantics: I32) => Scan::atomic;
    AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax | AtomicAnd | AtomicOr | AtomicXor
        (result: INTEGER, pointer: POINTER.pointing_to(result), memory: I32, semantics: I32, value: type_of(result))
        => Scan::atomic;
    AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT (
        result: FLOAT.or(&HALVES), pointer: POINTER.pointing_to(result), memory: I32, semantics: I32,
        value: type_of(result),
    ) => Scan::atomic;
    AtomicFlagTestAndSet (result: BOOL, pointer: FLAG, memory: I32, semantics: I32) => Scan::atomic;
    AtomicFlagClear (pointer: FLAG, memory: I32, semantics: I32) => Scan::atomic;

    ControlBarrier (execution: I32, memory: I32, semantics: I32) => Scan::control_barrier;
    ControlBarrierArriveEXT | ControlBarrierWaitEXT (execution: I32, memory: I32, semantics: I32) => Scan::split_barrier;
    MemoryBarrier (memory: I32, semantics: I32);
    NamedBarrierInitialize (result: NAMED_BARRIER, subgroup_count: I32);
    MemoryNamedBarrier (named_barrier: NAMED_BARRIER, memory: I32, semantics: I32);

    GroupAll | GroupAny (result: BOOL, execution: GROUP_SCOPE, predicate: BOOL);
    GroupBroadcast (result: SCALARS, execution: GROUP_SCOPE, value: type_of(result), local_id: INTEGERS.under(UNENFORCED));
    GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax (result: INTEGERS, execution: GROUP_SCOPE, x: type_of(result));
    GroupFAdd | GroupFMin | GroupFMax (result: FLOATS, execution: GROUP_SCOPE, x: type_of(result));
    GroupAsyncCopy (
        result: EVENT,
        execution: GROUP_SCOPE,
        destination: TYPED_POINTER.holding(&NUMBERS).in_class(&[Workgroup, CrossWorkgroup]),
        source: TYPED_POINTER.pointing_like(destination),
        num_elements: INTEGER,
        stride: INTEGER,
        event: EVENT,
    ) => Scan::async_copy;
    GroupWaitEvents (execution: GROUP_SCOPE, num_events: I32, events_list: pointer_to(&EVENT));

    // SPV_KHR_uniform_group_instructions and SPV_AMD_shader_ballot
    GroupIMulKHR | GroupBitwiseAndKHR | GroupBitwiseOrKHR | GroupBitwiseXorKHR | GroupIAddNonUniformAMD
        | GroupUMinNonUniformAMD | GroupSMinNonUniformAMD | GroupUMaxNonUniformAMD | GroupSMaxNonUniformAMD
        (result: INTEGERS.under(UNENFORCED), execution: GROUP_SCOPE, x: type_of(result).under(UNENFORCED));
    GroupFMulKHR | GroupFAddNonUniformAMD | GroupFMinNonUniformAMD | GroupFMaxNonUniformAMD
        (result: FLOATS.under(UNENFORCED), execution: GROUP_SCOPE, x: type_of(result).under(UNENFORCED));
    GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR
        (result: BOOLS.under(UNENFORCED), execution: GROUP_SCOPE, x: type_of(result).under(UNENFORCED));

    // SPV_KHR_shader_ballot, SPV_KHR_subgroup_vote and SPV_KHR_quad_control
    SubgroupBallotKHR (result: I32.vector(4).under(UNENFORCED), predicate: BOOL.under(UNENFORCED));
    SubgroupFirstInvocationKHR (result: ANY, value: type_of(result).under(UNENFORCED));
    SubgroupReadInvocationKHR (result: ANY, value: type_of(result).under(UNENFORCED), index: INTEGER.under(UNENFORCED));
    SubgroupAllKHR | SubgroupAnyKHR | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR
        (result: BOOL.under(UNENFORCED), predicate: BOOL.under(UNENFORCED));
    SubgroupAllEqualKHR (result: BOOL.under(UNENFORCED), predicate: UNCHECKED);

    GroupNonUniformElect (result: BOOL, execution: I32);
    GroupNonUniformAll | GroupNonUniformAny (result: BOOL, execution: I32, predicate: BOOL);
    GroupNonUniformAllEqual (result: BOOL, execution: I32, value: SCALARS);
    GroupNonUniformBroadcastFirst (result: SCALARS, execution: I32, value: type_of(result));
    GroupNonUniformBroadcast (result: SCALARS, execution: I32, value: type_of(result), invocation_id: UNSIGNED)
        => Scan::broadcast;
    GroupNonUniformQuadBroadcast (result: SCALARS, execution: I32, value: type_of(result), index: UNSIGNED)
        => Scan::broadcast;
    GroupNonUniformQuadSwap (result: SCALARS, execution: I32, value: type_of(result), direction: UNSIGNED.constant());
    GroupNonUniformShuffle (result: SCALARS, execution: I32, value: type_of(result), invocation_id: UNSIGNED);
    GroupNonUniformShuffleXor (result: SCALARS, execution: I32, value: type_of(result), mask: UNSIGNED);
    GroupNonUniformShuffleUp | GroupNonUniformShuffleDown
        (result: SCALARS, execution: I32, value: type_of(result), delta: UNSIGNED);
    GroupNonUniformRotateKHR
        (result: SCALARS, execution: I32, value: type_of(result), delta: UNSIGNED, cluster_size: UNSIGNED.constant())
        => Scan::rotate;
    GroupNonUniformBallot (result: BALLOT, execution: I32, predicate: BOOL);
    GroupNonUniformInverseBallot (result: BOOL, execution: I32, value: BALLOT);
    GroupNonUniformBallotBitExtract (result: BOOL, execution: I32, value: BALLOT, index: UNSIGNED);
    GroupNonUniformBallotBitCount (result: UNSIGNED, execution: I32, value: BALLOT) => Scan::ballot_bit_count;
    GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB (result: UNSIGNED, execution: I32, value: BALLOT);
    GroupNonUniformPartitionEXT (result: BALLOT.under(UNENFORCED), value: SCALARS.under(UNENFORCED));
    GroupNonUniformIAdd | GroupNonUniformIMul | GroupNonUniformSMin | GroupNonUniformSMax
        | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor
        (result: INTEGERS, execution: I32, value: type_of(result), cluster_size: ANY) => Scan::reduction;
    GroupNonUniformUMin | GroupNonUniformUMax
        (result: INTEGERS.unsigned(), execution: I32, value: type_of(result), cluster_size: ANY) => Scan::reduction;
    GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax
        (result: FLOATS, execution: I32, value: type_of(result), cluster_size: ANY) => Scan::reduction;
    GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor
        (result: BOOLS, execution: I32, value: type_of(result), cluster_size: ANY) => Scan::reduction;
};
