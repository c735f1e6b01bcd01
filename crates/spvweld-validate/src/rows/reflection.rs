//! The non-semantic sets that describe kernels and graphs, and `NonSemantic.DebugPrintf`.

use spvweld_binary::Id;
use spvweld_binary::view::{AnyExtInst, View};

use super::debug_info::{LITERAL, UNCHECKED_LITERAL};
use super::prelude::*;
use crate::extended_call::{CLSPV_REFLECTION, ExtendedCall, GRAPH_DEBUG_INFO};
use crate::rule::{Rule, require};

pub(super) const SETS: &[(&str, &[ExtendedRow])] =
    &[(CLSPV_REFLECTION, CLSPV), (GRAPH_DEBUG_INFO, GRAPH), ("NonSemantic.DebugPrintf", PRINTF)];

/// Whether `id` is the instruction `name` of the same import as the one that is being read.
fn is_sibling(scan: &Scan<'_>, id: Id, name: &str) -> bool {
    let own = AnyExtInst::of(scan.at).map(AnyExtInst::set);
    ExtendedCall::of(scan.types, scan.types.definition(id))
        .is_some_and(|it| it.name() == name && Some(it.import()) == own)
}

const KERNEL: Want =
    ANY_ID.such_that("a `Kernel` of the same import", |scan, id| is_sibling(scan, id, "Kernel"));
const INFO: Want = ANY_ID.such_that("an `ArgumentInfo` of the same import", |scan, id| {
    is_sibling(scan, id, "ArgumentInfo")
});

const CLSPV: &[ExtendedRow] = extended_rows! {
    Kernel (result: VOID, kernel: FUNCTION, name: STRING, num_arguments: LITERAL, flags: LITERAL, attributes: STRING);
    ArgumentInfo
        (result: VOID, name: STRING, type_name: STRING, address_qualifier: LITERAL, access_qualifier: LITERAL, type_qualifier: LITERAL);
    ArgumentStorageBuffer | ArgumentUniform | ArgumentSampledImage | ArgumentStorageImage | ArgumentSampler
        | ArgumentStorageTexelBuffer | ArgumentUniformTexelBuffer
        (result: VOID, kernel: KERNEL, ordinal: LITERAL, descriptor_set: LITERAL, binding: LITERAL, arg_info: INFO);
    ArgumentPodStorageBuffer | ArgumentPodUniform | ArgumentPointerUniform
        (result: VOID, kernel: KERNEL, ordinal: LITERAL, descriptor_set: LITERAL, binding: LITERAL, offset: LITERAL, size: LITERAL, arg_info: INFO);
    ArgumentPodPushConstant | ArgumentPointerPushConstant
        (result: VOID, kernel: KERNEL, ordinal: LITERAL, offset: LITERAL, size: LITERAL, arg_info: INFO);
    ArgumentWorkgroup (result: VOID, kernel: KERNEL, ordinal: LITERAL, spec_id: LITERAL, elem_size: LITERAL, arg_info: INFO);
    SpecConstantWorkgroupSize | SpecConstantGlobalOffset (result: VOID, x: LITERAL, y: LITERAL, z: LITERAL);
    SpecConstantWorkDim (result: VOID, dim: LITERAL);
    SpecConstantSubgroupMaxSize (result: VOID, size: LITERAL);
    PushConstantGlobalOffset | PushConstantEnqueuedLocalSize | PushConstantGlobalSize | PushConstantRegionOffset
        | PushConstantNumWorkgroups | PushConstantRegionGroupOffset
        (result: VOID, offset: LITERAL, size: LITERAL);
    ConstantDataStorageBuffer | ConstantDataUniform | ProgramScopeVariablesStorageBuffer
        (result: VOID, descriptor_set: LITERAL, binding: LITERAL, data: STRING);
    LiteralSampler (result: VOID, descriptor_set: LITERAL, binding: LITERAL, mask: LITERAL);
    PropertyRequiredWorkgroupSize (result: VOID, kernel: KERNEL, x: LITERAL, y: LITERAL, z: LITERAL);
    ProgramScopeVariablePointerRelocation (result: VOID, object_offset: LITERAL, pointer_offset: LITERAL, pointer_size: LITERAL);
    ImageArgumentInfoChannelOrderPushConstant | ImageArgumentInfoChannelDataTypePushConstant
        (result: VOID, kernel: KERNEL, ordinal: LITERAL, offset: LITERAL, size: LITERAL);
    ImageArgumentInfoChannelOrderUniform | ImageArgumentInfoChannelDataTypeUniform
        (result: VOID, kernel: KERNEL, ordinal: LITERAL, descriptor_set: LITERAL, binding: LITERAL, offset: LITERAL, size: LITERAL);
    ConstantDataPointerPushConstant | ProgramScopeVariablePointerPushConstant (result: VOID, offset: LITERAL, size: LITERAL, data: STRING);
    PrintfInfo (result: VOID, printf_id: LITERAL, format_string: STRING; argument_size: LITERAL);
    PrintfBufferStorageBuffer (result: VOID, descriptor_set: LITERAL, binding: LITERAL, buffer_size: LITERAL);
    PrintfBufferPointerPushConstant (result: VOID, offset: LITERAL, size: LITERAL, buffer_size: LITERAL);
    NormalizedSamplerMaskPushConstant
        (result: VOID, kernel: KERNEL.unenforced(), ordinal: UNCHECKED_LITERAL, offset: UNCHECKED_LITERAL, size: UNCHECKED_LITERAL);
    WorkgroupVariableSize (result: VOID, variable: ANY_ID, size: UNCHECKED_LITERAL);
};

const PRINTF: &[ExtendedRow] = extended_rows! {
    DebugPrintf (result: VOID, format: STRING; argument: ANY_ID);
};

const TENSORS: Want = ANY.such_that("a tensor, or a composite of tensors", |scan, id| {
    let ty = scan.types.of_value(id);
    let mut parts = ty.constituent_types().peekable();
    ty.is(Op::TypeTensorARM)
        || parts.peek().is_some() && parts.all(|it| scan.types.get(it).is(Op::TypeTensorARM))
});

const GRAPH: &[ExtendedRow] = extended_rows! {
    DebugGraph (result: VOID, graph: ANY_ID.defined_by(&[Op::GraphARM]), name: STRING);
    DebugOperation (
        result: VOID, debug_graph: ANY_ID.such_that("a `DebugGraph`", |scan, id| is_sibling(scan, id, "DebugGraph")), name: STRING;
        instruction: ANY_ID
    );
    DebugTensor (result: VOID, tensor: TENSORS, name: STRING, index: LITERAL) => |scan| {
        let id = scan.id_of(tensor).unwrap_or(0);
        let fits = scan.types.of_value(id).is(Op::TypeTensorARM) == scan.id_of(index).is_none();
        require!(scan, fits, Rule::INSTRUCTION, (scan.at, id), "`DebugTensor` takes an Index exactly if its Tensor is a composite of tensors");
    };
};
