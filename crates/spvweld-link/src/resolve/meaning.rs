//! What each decoration means to the other symbols of its linkage name. The match has no
//! wildcard, so a decoration that a newer grammar adds has to be decided here.

use spvweld_spec::spirv::{Decoration, FunctionParameterAttribute};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// It says what the symbol is or how it is reached. An import may leave it to the definition,
    /// but not state it otherwise.
    Identity,
    /// It changes what a call does, so both sides have it or neither.
    Convention,
    /// The code that states it relies on it, and it harms no other. The definition gains it.
    Demand,
    /// The code that states it limits itself. A variable keeps it only if all its users do. On a
    /// function or parameter it is the definition's contract, and the definition's alone counts.
    Promise,
    /// The least alignment that the code relies on.
    Alignment,
    /// It changes no result. The definition gains it, unless it has a value of its own.
    Hint,
    /// The link decides it.
    Linkage,
}

pub(super) fn meaning(decoration: spvweld_binary::AppliedDecoration<'_>) -> Meaning {
    use Decoration::*;
    let Some(kind) = Decoration::from_u32(decoration.kind()) else { return Meaning::Identity };
    match kind {
        LinkageAttributes => Meaning::Linkage,
        FuncParamAttr => meaning_of_attribute(decoration.value()),
        Alignment => Meaning::Alignment,
        Invariant | Aliased | AliasedPointer | ReferencedIndirectlyINTEL => Meaning::Demand,
        NonWritable | NonReadable | Constant | Restrict | RestrictPointer | RelaxedPrecision
        | Uniform | UniformId | MaxByteOffset | MaxByteOffsetId | StableKernelArgumentALTERA => {
            Meaning::Promise
        }
        UserSemantic | UserTypeGOOGLE | CacheControlLoadINTEL | CacheControlStoreINTEL
        // How an FPGA builds memories, accesses and pipelines.
        | RegisterALTERA | MemoryALTERA | NumbanksALTERA | BankwidthALTERA | MaxPrivateCopiesALTERA
        | SinglepumpALTERA | DoublepumpALTERA | MaxReplicatesALTERA | SimpleDualPortALTERA
        | MergeALTERA | BankBitsALTERA | ForcePow2DepthALTERA | StridesizeALTERA | WordsizeALTERA
        | TrueDualPortALTERA | BurstCoalesceALTERA | CacheSizeALTERA | DontStaticallyCoalesceALTERA
        | PrefetchALTERA | StallEnableALTERA | StallFreeALTERA | FuseLoopsInFunctionALTERA
        | MathOpDSPModeALTERA | InitiationIntervalALTERA | MaxConcurrencyALTERA
        | PipelineEnableALTERA => Meaning::Hint,
        // Resources, and how their memory is accessed.
        DescriptorSet | Binding | InputAttachmentIndex | CounterBuffer | Coherent | Volatile
        | NonUniform | AlignmentId | WeightTextureQCOM | BlockMatchTextureQCOM
        | BlockMatchSamplerQCOM | BindlessSamplerNV | BindlessImageNV | BoundSamplerNV
        | BoundImageNV | BankNV | MemberOffsetNV | HitObjectShaderRecordBufferNV
        | HitObjectShaderRecordBufferEXT
        // The interfaces between stages.
        | BuiltIn | Location | Component | Index | Patch | Flat | NoPerspective | Centroid | Sample
        | Stream | Offset | XfbBuffer | XfbStride | ExplicitInterpAMD | OverrideCoverageNV
        | PassthroughNV | ViewportRelativeNV | SecondaryViewportRelativeNV | PerPrimitiveEXT
        | PerViewNV | PerTaskNV | PerVertexKHR | NodeSharesPayloadLimitsWithAMDX
        | NodeMaxPayloadsAMDX | TrackFinishWritingAMDX | PayloadNodeNameAMDX
        | PayloadNodeBaseIndexAMDX | PayloadNodeSparseArrayAMDX | PayloadNodeArraySizeAMDX
        | PayloadDispatchIndirectAMDX
        // The interface to the host.
        | HostAccessINTEL | InitModeALTERA | ImplementInRegisterMapALTERA | BufferLocationALTERA
        | IOPipeStorageALTERA | ConduitKernelArgumentALTERA | RegisterMapKernelArgumentALTERA
        | MMHostInterfaceAddressWidthALTERA | MMHostInterfaceDataWidthALTERA
        | MMHostInterfaceLatencyALTERA | MMHostInterfaceReadWriteModeALTERA
        | MMHostInterfaceMaxBurstALTERA | MMHostInterfaceWaitRequestALTERA
        // What a function is, and how it computes.
        | SIMTCallINTEL | StackCallINTEL | VectorComputeFunctionINTEL | VectorComputeVariableINTEL
        | VectorComputeCallableFunctionINTEL | FuncParamIOKindINTEL | GlobalVariableOffsetINTEL
        | SingleElementVectorINTEL | MediaBlockIOINTEL | FunctionRoundingModeINTEL
        | FunctionDenormModeINTEL | FunctionFloatingPointModeINTEL | ConditionalINTEL
        | IntrinsicSAMSUNG
        // These belong on types, which are compared with their decorations, or on other things
        // than symbols.
        | SpecId | Block | BufferBlock | RowMajor | ColMajor | ArrayStride | MatrixStride
        | GLSLShared | GLSLPacked | CPacked | ArrayStrideIdEXT | OffsetIdEXT | UTFEncodedKHR
        | SaturatedConversion | FPRoundingMode | FPFastMathMode | NoContraction | NoSignedWrap
        | NoUnsignedWrap | SaturatedToLargestFloat8NormalConversionEXT
        | CooperativeMatrixTransposeEXT | ClobberINTEL | SideEffectsINTEL | AliasScopeINTEL
        | NoAliasINTEL | FPMaxErrorDecorationINTEL | LatencyControlLabelALTERA
        | LatencyControlConstraintALTERA | NotInGrammar => Meaning::Identity,
    }
}

fn meaning_of_attribute(attribute: u32) -> Meaning {
    use FunctionParameterAttribute::*;
    match FunctionParameterAttribute::from_u32(attribute) {
        Some(Zext | Sext | Sret) => Meaning::Demand,
        Some(NoAlias | NoCapture | NoWrite | NoReadWrite | RuntimeAlignedALTERA) => {
            Meaning::Promise
        }
        Some(ByVal | NotInGrammar) | None => Meaning::Convention,
    }
}

/// Whether `other` cannot hold beside the `demand`.
pub(super) fn excludes(
    demand: spvweld_binary::AppliedDecoration<'_>,
    other: spvweld_binary::AppliedDecoration<'_>,
) -> bool {
    use FunctionParameterAttribute::{NoAlias, Sext, Zext};
    let is_attribute = |it: spvweld_binary::AppliedDecoration<'_>,
                        attribute: FunctionParameterAttribute| {
        it.is(Decoration::FuncParamAttr) && it.value() == attribute as u32
    };
    demand.is(Decoration::Aliased)
        && (other.is(Decoration::Restrict) || is_attribute(other, NoAlias))
        || demand.is(Decoration::AliasedPointer) && other.is(Decoration::RestrictPointer)
        || is_attribute(demand, Zext) && is_attribute(other, Sext)
        || is_attribute(demand, Sext) && is_attribute(other, Zext)
}
