//! What the views have beyond the grammar: families of instructions, and better names.

use super::json::Instruction;

/// An instruction (or any, if empty), the name that the grammar gives one of its operands (or the
/// operand's kind, if it has no name), and the name of the view's method.
pub(super) const OPERAND_NAMES: &[(&str, &str, &str)] = &[
    ("", "IdResult", "result_id"),
    ("", "IdResultType", "result_type"),
    ("", "Argument 0, Argument 1, ...", "arguments"),
    ("", "Member 0 type, member 1 type, ...", "member_types"),
    ("", "Operand 1, Operand 2, ...", "operands"),
    ("", "Parameter 0 Type, Parameter 1 Type, ...", "parameter_types"),
    ("", "Memory Operand", "memory_access"),
    ("", "Use", "matrix_use"),
    ("MemberName", "Type", "structure_type"),
    ("Phi", "Variable, Parent, ...", "values_and_parents"),
    ("Switch", "Target", "literals_and_targets"),
    ("TypeImage", "MS", "multisampled"),
    ("TypeOpaque", "The name of the opaque type.", "name"),
    ("TypePointer", "Type", "pointee"),
    ("", "Type", "type_operand"),
];

/// Instructions that code treats alike, and that therefore share a view.
pub(super) struct Family {
    pub(super) name: &'static str,
    /// Names of instructions, where `*` stands for any letters and `?` for one.
    members: &'static str,
    /// The names that some members have for an operand, each with the family's name for it.
    synonyms: &'static [(&'static str, &'static str)],
}

const fn family(name: &'static str, members: &'static str) -> Family {
    Family { name, members, synonyms: &[] }
}

pub(super) const FAMILIES: &[Family] = &[
    family("AnyAccessChain", "*AccessChain Untyped*AccessChainKHR"),
    family(
        "AnyAddressUse",
        "Bitcast ConvertPtrToU PtrEqual PtrNotEqual PtrDiff SubgroupBlockReadINTEL
         SubgroupBlockWriteINTEL",
    )
    .with(&[("operand", "pointer"), ("operand_1", "pointer"), ("ptr", "pointer")]),
    family("AnyArrayType", "TypeArray TypeRuntimeArray"),
    family("AnyAtomic", "Atomic*").with(&[("equal", "semantics")]),
    family("AnyBarrier", "ControlBarrier* MemoryBarrier MemoryNamedBarrier"),
    family("AnyBitOperation", "BitCount BitReverse BitField*"),
    family("AnyBlockMatch", "ImageBlockMatch*")
        .with(&[("target_sampled_image", "target"), ("reference_sampled_image", "reference")]),
    family("AnyCompositeConstant", "ConstantComposite SpecConstantComposite"),
    family("AnyConversion", "Convert?To? ?Convert QuantizeToF16 SatConvert* Bitcast").with(&[
        ("float_value", "operand"),
        ("signed_value", "operand"),
        ("unsigned_value", "operand"),
        ("value", "operand"),
    ]),
    family("AnyCopyMemory", "CopyMemory CopyMemorySized"),
    family("AnyDecorate", "Decorate* MemberDecorate*")
        .with(&[("structure_type", "target"), ("struct_type", "target")]),
    family("AnyEntryPoint", "EntryPoint ConditionalEntryPointINTEL"),
    family("AnyExecutionMode", "ExecutionMode ExecutionModeId"),
    family("AnyExtInst", "ExtInst ExtInstWithForwardRefsKHR"),
    family("AnyExtension", "Extension ConditionalExtensionINTEL"),
    family(
        "AnyGroupReduction",
        "GroupNonUniform?Add GroupNonUniform?Mul GroupNonUniform?Min GroupNonUniform?Max
         GroupNonUniformBitwise* GroupNonUniformLogical*",
    ),
    family(
        "AnyImageAccess",
        "ImageSample*Lod ImageSparseSample* Image*Fetch Image*Gather Image*Read ImageWrite",
    )
    .with(&[("sampled_image", "image"), ("d_ref", "depth_reference")]),
    family(
        "AnyImageQuery",
        "ImageQueryFormat ImageQueryOrder ImageQuerySize* ImageQueryLevels ImageQuerySamples",
    ),
    family("AnyImageSampling", "Image*Sample*Lod Image*Gather"),
    family("AnyImplicitLodUse", "Image*ImplicitLod ImageQueryLod"),
    family("AnyIntegerDot", "SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat"),
    family(
        "AnyInvocationRead",
        "GroupNonUniformBroadcast GroupNonUniformQuadBroadcast GroupNonUniformShuffle*
         GroupNonUniformRotateKHR",
    )
    .with(&[
        ("delta", "invocation"),
        ("index", "invocation"),
        ("invocation_id", "invocation"),
        ("mask", "invocation"),
    ]),
    family("AnyLoadOrStore", "Load Store CooperativeMatrixLoadKHR CooperativeMatrixStoreKHR"),
    family("AnyMerge", "LoopMerge SelectionMerge"),
    family("AnyName", "Name MemberName").with(&[("structure_type", "target")]),
    family("AnyPointerType", "TypePointer TypeUntypedPointerKHR"),
    family("AnyProjectiveSampling", "Image*SampleProj*"),
    family("AnyScalarConstant", "Constant SpecConstant"),
    family("AnyVariable", "Variable UntypedVariableKHR"),
];

impl Family {
    const fn with(self, synonyms: &'static [(&'static str, &'static str)]) -> Family {
        Family { synonyms, ..self }
    }

    pub(super) fn has(&self, instruction: &Instruction) -> bool {
        let patterns: Vec<_> = self.members.split_whitespace().collect();
        let pattern = patterns.join("|").replace('*', ".*").replace('?', ".");
        let pattern = regex_lite::Regex::new(&format!("^({pattern})$"));
        pattern.expect("names are plain words").is_match(instruction.name())
    }

    pub(super) fn name_for<'a>(&self, operand: &'a str) -> &'a str {
        self.synonyms.iter().find(|(own, _)| *own == operand).map_or(operand, |(_, shared)| shared)
    }
}
