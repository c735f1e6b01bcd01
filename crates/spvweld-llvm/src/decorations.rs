//! Which decorations, execution modes and memory operands the conversion takes.
//!
//! Each is either honoured by the rule of its op, or listed here as one that the code means the same
//! without. Any other is refused, so one that a later grammar adds is never dropped unseen.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use spvweld_encode::{argument_decorations, decoration_named};
use spvweld_ir::attributes::{EnumDef, enums};
use spvweld_ir::extension::BLOCK_ARGUMENTS;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Attribute, Attributes, OpRef};
use spvweld_spec::spirv::Decoration;

use crate::Lowered;
use crate::conversions::is_conversion;

#[rustfmt::skip]
const DROPPED_DECORATIONS: &[&str] = &[
    // Freedoms that need not be used. LLVM fuses and reassociates only where it is told to.
    "RelaxedPrecision FPFastMathMode NoContraction Invariant NoSignedWrap NoUnsignedWrap",
    // Promises about values and memory.
    "Restrict Aliased RestrictPointer AliasedPointer Constant NonWritable NonReadable Uniform
     UniformId NonUniform MaxByteOffset MaxByteOffsetId AliasScopeINTEL NoAliasINTEL",
    // What a CPU's memory and LLVM's layout do anyway. Written offsets and strides are compared.
    "Coherent ColMajor Block BufferBlock GLSLShared GLSLPacked",
    // How the host fills or reads a variable.
    "SpecId BuiltIn Location Component Index Binding DescriptorSet InputAttachmentIndex Flat
     NoPerspective Patch Centroid Sample Stream Offset XfbBuffer XfbStride ExplicitInterpAMD
     PerPrimitiveEXT PerViewNV PerTaskNV PerVertexKHR HostAccessINTEL",
    // Notes for tools.
    "CounterBuffer UserSemantic UserTypeGOOGLE",
    // Hints on how to build or schedule hardware.
    "CacheControlLoadINTEL CacheControlStoreINTEL ReferencedIndirectlyINTEL StackCallINTEL
     RegisterALTERA MemoryALTERA NumbanksALTERA BankwidthALTERA MaxPrivateCopiesALTERA
     SinglepumpALTERA DoublepumpALTERA MaxReplicatesALTERA SimpleDualPortALTERA MergeALTERA
     BankBitsALTERA ForcePow2DepthALTERA StridesizeALTERA WordsizeALTERA TrueDualPortALTERA
     BurstCoalesceALTERA CacheSizeALTERA DontStaticallyCoalesceALTERA PrefetchALTERA
     StallEnableALTERA StallFreeALTERA FuseLoopsInFunctionALTERA MathOpDSPModeALTERA
     InitiationIntervalALTERA MaxConcurrencyALTERA PipelineEnableALTERA",
];

/// The modes that ask nothing of an invocation's code that LLVM does not do anyway. Each becomes a
/// constant for the host to read.
#[rustfmt::skip]
const RECORDED_MODES: &[&str] = &[
    // Arithmetic as LLVM has it.
    "ContractionOff DenormPreserve SignedZeroInfNanPreserve RoundingModeRTE
     FloatingPointModeIEEEINTEL",
    // How and when invocations are launched.
    "LocalSize LocalSizeHint VecTypeHint Initializer Finalizer SubgroupSize SubgroupsPerWorkgroup
     SubgroupUniformControlFlowKHR MaximallyReconvergesKHR QuadDerivativesKHR RequireFullQuadsKHR
     DerivativeGroupQuadsKHR DerivativeGroupLinearKHR SharedLocalMemorySizeINTEL
     MaxWorkgroupSizeINTEL MaxWorkDimINTEL NoGlobalOffsetINTEL NumSIMDWorkitemsINTEL
     SchedulerTargetFmaxMhzINTEL MaximumRegistersINTEL NamedMaximumRegistersINTEL",
    // The fixed stages of a graphics pipeline.
    "Invocations SpacingEqual SpacingFractionalEven SpacingFractionalOdd VertexOrderCw
     VertexOrderCcw PixelCenterInteger OriginUpperLeft OriginLowerLeft EarlyFragmentTests PointMode
     Xfb DepthReplacing DepthGreater DepthLess DepthUnchanged InputPoints InputLines
     InputLinesAdjacency Triangles InputTrianglesAdjacency Quads Isolines OutputVertices
     OutputPoints OutputLineStrip OutputTriangleStrip OutputLinesEXT OutputPrimitivesEXT
     OutputTrianglesEXT PostDepthCoverage EarlyAndLateFragmentTestsAMD StencilRefReplacingEXT",
];

/// The first three are honoured. The caches of a CPU are coherent, and the last two are promises.
const MEMORY_OPERANDS: &[&str] = &["Volatile Aligned Nontemporal MakePointerAvailable
    MakePointerVisible NonPrivatePointer AliasScopeINTELMask NoAliasINTELMask"];

fn numbers(def: &EnumDef, groups: &[&str]) -> FxHashSet<u32> {
    let names = groups.iter().flat_map(|group| group.split_whitespace());
    names.map(|name| def.value(name).expect("an enumerant of the grammar")).collect()
}

/// Refuses `decoration` unless the code means the same without it.
pub(crate) fn check_dropped(decoration: u32) -> Lowered {
    static DROPPED: LazyLock<FxHashSet<u32>> =
        LazyLock::new(|| numbers(&enums::DECORATION, DROPPED_DECORATIONS));
    if DROPPED.contains(&decoration) {
        return Ok(());
    }
    Err(format!("LLVM would not keep the decoration `{}`", enums::DECORATION.spell(decoration)))
}

pub(crate) fn check_mode(mode: u32) -> Lowered {
    static RECORDED: LazyLock<FxHashSet<u32>> =
        LazyLock::new(|| numbers(&enums::EXECUTION_MODE, RECORDED_MODES));
    if RECORDED.contains(&mode) {
        return Ok(());
    }
    Err(format!("LLVM's code would not follow the mode `{}`", enums::EXECUTION_MODE.spell(mode)))
}

fn check_memory_operands(flags: u32) -> Lowered {
    static KNOWN: LazyLock<u32> =
        LazyLock::new(|| numbers(&enums::MEMORY_ACCESS, MEMORY_OPERANDS).iter().sum());
    match flags & !*KNOWN {
        0 => Ok(()),
        other => Err(format!(
            "LLVM would not keep the memory operand `{}`",
            enums::MEMORY_ACCESS.spell(other)
        )),
    }
}

/// The value of the `wanted` decoration of `op`, under any of its names.
pub(crate) fn decoration(op: OpRef<'_>, wanted: Decoration) -> Option<&Attribute> {
    let mut attributes = op.data().attributes.iter();
    attributes.find(|(name, _)| decoration_named(name) == Some(wanted as u32)).map(|it| it.1)
}

/// The attributes of each parameter of `function`, as far as any has some.
pub(crate) fn parameters(function: OpRef<'_>) -> impl Iterator<Item = Option<&Attributes>> {
    dictionaries(function.attribute("arg_attrs"))
}

fn dictionaries(list: Option<&Attribute>) -> impl Iterator<Item = Option<&Attributes>> {
    list.and_then(Attribute::as_array).unwrap_or_default().iter().map(Attribute::as_dictionary)
}

/// Refuses `op` if a decoration or memory operand would be lost that it needs. An attribute that is
/// the op's own is its rule's to read.
pub(crate) fn check(op: OpRef<'_>) -> Lowered {
    use Decoration::*;
    let is_function = op.is(&spirv::FUNC);
    let is_variable = op.is(&spirv::VARIABLE) || op.is(&spirv::GLOBAL_VARIABLE);
    for (name, value) in op.data().attributes.iter() {
        if let &Attribute::Enum(def, flags) = value
            && def == &enums::MEMORY_ACCESS
        {
            check_memory_operands(flags)?;
        } else if name == BLOCK_ARGUMENTS || is_function && name == "arg_attrs" {
            for (number, _) in dictionaries(Some(value)).flatten().flat_map(argument_decorations) {
                match Decoration::from_u32(number) {
                    Some(Alignment | AlignmentId) => {}
                    Some(FuncParamAttr | Volatile) if is_function => {}
                    _ => check_dropped(number)?,
                }
            }
        } else if op.def.form.attributes.iter().all(|slot| slot.name != name)
            && let Some(number) = decoration_named(name)
        {
            match Decoration::from_u32(number) {
                // On a pointer that is no variable, an alignment is only a promise.
                Some(Alignment | AlignmentId) => {}
                Some(Volatile) if is_variable => {}
                Some(LinkageAttributes) if is_function || op.is(&spirv::GLOBAL_VARIABLE) => {}
                Some(FuncParamAttr) if is_function => {}
                Some(FPRoundingMode | SaturatedConversion) if is_conversion(op.def) => {}
                _ => check_dropped(number)?,
            }
        }
    }
    Ok(())
}

/// The alignment in bytes that the decorations of `variable` ask for, if any.
pub(crate) fn alignment(variable: OpRef<'_>) -> Lowered<Option<i64>> {
    let kinds = [Decoration::Alignment, Decoration::AlignmentId];
    let Some(value) = kinds.into_iter().find_map(|it| decoration(variable, it)) else {
        return Ok(None);
    };
    let bytes = value.as_integer().filter(|&it| it > 0 && it.count_ones() == 1);
    bytes.map(Some).ok_or_else(|| format!("its alignment `{value}` is no fixed power of two"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_listed_is_refused() {
        assert!(check_dropped(Decoration::Restrict as u32).is_ok());
        assert!(check_dropped(Decoration::RowMajor as u32).is_err());
        assert!(check_dropped(u32::MAX).is_err() && check_mode(u32::MAX).is_err());
        assert!(check_memory_operands(0x3f).is_ok() && check_memory_operands(1 << 30).is_err());
    }
}
