//! Pipes and device-side enqueue.

use spvweld_binary::Id;
use spvweld_binary::view::{self, View};
use spvweld_spec::spirv::AccessQualifier::{self, ReadOnly, WriteOnly};
use spvweld_spec::spirv::StorageClass::Generic;

use super::prelude::*;

const PIPE: Want = of_type(&[Op::TypePipe]);
const READ_PIPE: Want =
    PIPE.such_that("a `ReadOnly` pipe", |scan, id| access(scan, id) == Some(ReadOnly));
const WRITE_PIPE: Want =
    PIPE.such_that("a `WriteOnly` pipe", |scan, id| access(scan, id) == Some(WriteOnly));
const ONE_WAY_PIPE: Want = PIPE.such_that("a `ReadOnly` or `WriteOnly` pipe", |scan, id| {
    matches!(access(scan, id), Some(ReadOnly | WriteOnly))
});
const RESERVE_ID: Want = of_type(&[Op::TypeReserveId]);
const PACKET: Want = POINTER.in_class(&[Generic]);
const PIPE_STORAGE: Want = of_type(&[Op::TypePipeStorage]);

fn access(scan: &Scan<'_>, pipe: Id) -> Option<AccessQualifier> {
    view::TypePipe::of(*scan.types.of_value(pipe)).map(view::TypePipe::qualifier)
}

// spirv-val asks of device-side enqueue only that the operands are values.
const QUEUE: Want = of_type(&[Op::TypeQueue]).unenforced();
const EVENT: Want = of_type(&[Op::TypeDeviceEvent]).unenforced();
const EVENTS: Want = pointer_to(&EVENT).unenforced();
const WORD: Want = I32.unenforced();
const COUNT: Want = INTEGER.unenforced();
const ADDRESS: Want = POINTER.unenforced();
const KERNEL: Want = ANY.or(&FUNCTION).called("a function").unenforced();

pub(super) const ROWS: &[Row] = rows! {
    ReadPipe (result: I32, pipe: READ_PIPE, pointer: PACKET, packet_size: I32, packet_alignment: I32);
    WritePipe (result: I32, pipe: WRITE_PIPE, pointer: PACKET, packet_size: I32, packet_alignment: I32);
    ReservedReadPipe
        (result: I32, pipe: READ_PIPE, reserve_id: RESERVE_ID, index: I32, pointer: PACKET, packet_size: I32, packet_alignment: I32);
    ReservedWritePipe
        (result: I32, pipe: WRITE_PIPE, reserve_id: RESERVE_ID, index: I32, pointer: PACKET, packet_size: I32, packet_alignment: I32);
    ReserveReadPipePackets (result: RESERVE_ID, pipe: READ_PIPE, num_packets: I32, packet_size: I32, packet_alignment: I32);
    ReserveWritePipePackets (result: RESERVE_ID, pipe: WRITE_PIPE, num_packets: I32, packet_size: I32, packet_alignment: I32);
    CommitReadPipe (pipe: READ_PIPE, reserve_id: RESERVE_ID, packet_size: I32, packet_alignment: I32);
    CommitWritePipe (pipe: WRITE_PIPE, reserve_id: RESERVE_ID, packet_size: I32, packet_alignment: I32);
    GroupReserveReadPipePackets
        (result: RESERVE_ID, execution: ANY, pipe: READ_PIPE, num_packets: I32, packet_size: I32, packet_alignment: I32);
    GroupReserveWritePipePackets
        (result: RESERVE_ID, execution: ANY, pipe: WRITE_PIPE, num_packets: I32, packet_size: I32, packet_alignment: I32);
    GroupCommitReadPipe (execution: ANY, pipe: READ_PIPE, reserve_id: RESERVE_ID, packet_size: I32, packet_alignment: I32);
    GroupCommitWritePipe (execution: ANY, pipe: WRITE_PIPE, reserve_id: RESERVE_ID, packet_size: I32, packet_alignment: I32);
    IsValidReserveId (result: BOOL, reserve_id: RESERVE_ID);
    GetNumPipePackets | GetMaxPipePackets (result: I32, pipe: ONE_WAY_PIPE, packet_size: I32, packet_alignment: I32);
    ConstantPipeStorage (result: PIPE_STORAGE);
    CreatePipeFromPipeStorage (result: PIPE, pipe_storage: PIPE_STORAGE.unenforced());

    EnqueueMarker (result: WORD, queue: QUEUE, num_events: WORD, wait_events: EVENTS, ret_event: EVENTS);
    EnqueueKernel (
        result: WORD, queue: QUEUE, flags: COUNT, nd_range: UNCHECKED, num_events: WORD, wait_events: EVENTS, ret_event: EVENTS,
        invoke: KERNEL, param: ADDRESS, param_size: COUNT, param_align: COUNT; local_size: UNCHECKED
    );
    GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize
        (result: WORD, nd_range: UNCHECKED, invoke: KERNEL, param: ADDRESS, param_size: COUNT, param_align: COUNT);
    GetKernelLocalSizeForSubgroupCount
        (result: ANY, subgroup_count: WORD, invoke: KERNEL, param: ADDRESS, param_size: COUNT, param_align: COUNT);
    GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelMaxNumSubgroups
        (result: WORD, invoke: KERNEL, param: ADDRESS, param_size: COUNT, param_align: COUNT);
    RetainEvent | ReleaseEvent (event: EVENT);
    CreateUserEvent (result: EVENT);
    IsValidEvent (result: BOOL.unenforced(), event: EVENT);
    SetUserEventStatus (event: EVENT, status: WORD);
    CaptureEventProfilingInfo (event: EVENT, profiling_info: COUNT, value: ADDRESS);
    GetDefaultQueue (result: QUEUE);
};
