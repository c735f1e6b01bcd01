//! The enumerations of attributes and types. Cases come from the Khronos grammar; only where
//! MLIR spells one differently is it listed here.

use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};

use spvweld_spec::grammar::{Category, Kind};

pub struct EnumDef {
    /// What follows `#` in the attribute. With a space, as `gpu dim`, it is `#gpu<dim ...>`.
    pub name: &'static str,
    /// What a message calls one case.
    pub noun: &'static str,
    pub cases: Cases,
}

#[derive(Clone, Copy)]
pub struct Cases {
    pub kind: Option<Kind>,
    /// MLIR's names, which come before those of `kind`.
    pub spellings: &'static [(&'static str, u32)],
    pub are_flags: bool,
    /// What stands between two flags.
    pub separator: &'static str,
}

pub const fn khronos(kind: Kind) -> Cases {
    Cases {
        kind: Some(kind),
        spellings: &[],
        are_flags: matches!(kind.category(), Category::BitEnum),
        separator: "|",
    }
}

pub const fn values(spellings: &'static [(&'static str, u32)]) -> Cases {
    Cases { kind: None, spellings, are_flags: false, separator: "|" }
}

pub const fn flags(spellings: &'static [(&'static str, u32)]) -> Cases {
    Cases { are_flags: true, ..values(spellings) }
}

impl Cases {
    const fn spelling(self, spellings: &'static [(&'static str, u32)]) -> Cases {
        Cases { spellings, ..self }
    }
}

impl EnumDef {
    /// The value of one case.
    pub fn value(&self, name: &str) -> Option<u32> {
        let own = self.cases.spellings.iter().find(|(spelling, _)| *spelling == name);
        own.map(|&(_, value)| value).or_else(|| Some(self.cases.kind?.enumerant_named(name)?.value))
    }

    /// The name of one case.
    pub fn case(&self, value: u32) -> Option<&'static str> {
        let own = self.cases.spellings.iter().find(|&&(_, it)| it == value);
        own.map(|&(name, _)| name).or_else(|| Some(self.cases.kind?.enumerant(value)?.name))
    }

    /// The name of each case.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let Cases { kind, spellings, .. } = self.cases;
        let khronos = kind.into_iter().flat_map(Kind::enumerants);
        let khronos =
            khronos.filter(move |it| spellings.iter().all(|&(_, value)| value != it.value));
        spellings.iter().map(|&(name, _)| name).chain(khronos.map(|it| it.name))
    }

    /// `value` in words: its case, or its flags joined by `|`.
    pub fn spell(&self, value: u32) -> impl Display {
        let case = move |value: u32| {
            fmt::from_fn(move |f| match self.case(value) {
                Some(name) => f.write_str(name),
                None => value.fmt(f),
            })
        };
        fmt::from_fn(move |f| {
            if !self.cases.are_flags || value == 0 || self.case(value).is_some() {
                return case(value).fmt(f);
            }
            let mut flags =
                (0..32).map(|bit| 1 << bit).filter(|flag| value & flag != 0).enumerate();
            flags.try_for_each(|(index, flag)| {
                write!(f, "{}{}", if index == 0 { "" } else { self.cases.separator }, case(flag))
            })
        })
    }
}

impl PartialEq for EnumDef {
    fn eq(&self, other: &EnumDef) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for EnumDef {}

impl Hash for EnumDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for EnumDef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

macro_rules! enums {
    ($($constant:ident $name:literal $noun:literal = $cases:expr;)*) => {
        $(pub static $constant: EnumDef = EnumDef { name: $name, noun: $noun, cases: $cases };)*
        pub static ALL: &[&EnumDef] = &[$(&$constant),*];
    };
}

enums! {
    ADDRESSING_MODEL "spirv.addressing_model" "addressing model" = khronos(Kind::AddressingModel);
    BUILT_IN "spirv.built_in" "builtin" = khronos(Kind::BuiltIn);
    CAPABILITY "spirv.capability" "capability" = khronos(Kind::Capability).spelling(&[
        ("StorageTensorArrayDynamicIndexingEXT", 4175),
        ("StorageTensorArrayNonUniformIndexingEXT", 4176), ("StorageUniform16", 4434),
        ("ComputeDerivativeGroupQuadsNV", 5288), ("GroupNonUniformPartitionedNV", 5297),
        ("ComputeDerivativeGroupLinearNV", 5350), ("FPGAMemoryAttributesINTEL", 5824),
        ("ArbitraryPrecisionIntegersINTEL", 5844), ("ArbitraryPrecisionFloatingPointINTEL", 5845),
        ("FPGALoopControlsINTEL", 5888), ("FPGAMemoryAccessesINTEL", 5898),
        ("FPGAClusterAttributesINTEL", 5904), ("LoopFuseINTEL", 5906),
        ("FPGABufferLocationINTEL", 5920), ("ArbitraryPrecisionFixedPointINTEL", 5922),
        ("USMStorageClassesINTEL", 5935), ("IOPipesINTEL", 5943), ("FPGARegINTEL", 5948),
        ("LongConstantCompositeINTEL", 6089), ("OptNoneINTEL", 6094),
        ("Bfloat16ConversionINTEL", 6115), ("SplitBarrierINTEL", 6141),
    ]);
    CLIENT_API "spirv.client_api" "client API" =
        values(&[("Metal", 0), ("OpenCL", 1), ("Vulkan", 2), ("WebGPU", 3), ("Unknown", u32::MAX)]);
    COOPERATIVE_MATRIX_LAYOUT "spirv.coop_matrix_layout_khr" "cooperative matrix layout" =
        values(&[("RowMajor", 0), ("ColumnMajor", 1)]);
    COOPERATIVE_MATRIX_OPERANDS "spirv.cooperative_matrix_operands_khr" "cooperative matrix operand" =
        flags(&[
            ("None", 0), ("ASigned", 1), ("BSigned", 2), ("CSigned", 4), ("ResultSigned", 8),
            ("AccSat", 16),
        ]);
    COOPERATIVE_MATRIX_USE "spirv.coop_matrix_use_khr" "cooperative matrix use" =
        values(&[("MatrixA", 0), ("MatrixB", 1), ("MatrixAcc", 2)]);
    DECORATION "spirv.decoration" "decoration" = khronos(Kind::Decoration).spelling(&[
        ("RegisterINTEL", 5825), ("MemoryINTEL", 5826), ("NumbanksINTEL", 5827),
        ("BankwidthINTEL", 5828), ("MaxPrivateCopiesINTEL", 5829), ("SinglepumpINTEL", 5830),
        ("DoublepumpINTEL", 5831), ("MaxReplicatesINTEL", 5832), ("SimpleDualPortINTEL", 5833),
        ("MergeINTEL", 5834), ("BankBitsINTEL", 5835), ("ForcePow2DepthINTEL", 5836),
        ("BurstCoalesceINTEL", 5899), ("CacheSizeINTEL", 5900),
        ("DontStaticallyCoalesceINTEL", 5901), ("PrefetchINTEL", 5902), ("StallEnableINTEL", 5905),
        ("FuseLoopsInFunctionINTEL", 5907), ("BufferLocationINTEL", 5921),
        ("IOPipeStorageINTEL", 5944),
    ]);
    DEVICE_TYPE "spirv.device_type" "device type" = values(&[
        ("CPU", 0), ("DiscreteGPU", 1), ("IntegratedGPU", 2), ("Other", 3), ("Unknown", u32::MAX),
    ]);
    DIM "spirv.dim" "image dimension" =
        khronos(Kind::Dim).spelling(&[("Dim1D", 0), ("Dim2D", 1), ("Dim3D", 2)]);
    EXECUTION_MODE "spirv.execution_mode" "execution mode" =
        khronos(Kind::ExecutionMode).spelling(&[
            ("DerivativeGroupQuadsNV", 5289), ("DerivativeGroupLinearNV", 5290),
        ]);
    EXECUTION_MODEL "spirv.execution_model" "execution model" = khronos(Kind::ExecutionModel);
    FAST_MATH_MODE "spirv.fastmath_mode" "fast math mode" =
        khronos(Kind::FPFastMathMode).spelling(&[
            ("AllowContractFastINTEL", 65536), ("AllowReassocINTEL", 131072),
        ]);
    FP_ENCODING "spirv.f_p_encoding" "float encoding" = values(&[("BFloat16KHR", 0)]);
    FP_ROUNDING_MODE "spirv.fp_rounding_mode" "rounding mode" = khronos(Kind::FPRoundingMode);
    FUNCTION_CONTROL "spirv.function_control" "function control" =
        khronos(Kind::FunctionControl).spelling(&[("OptNoneINTEL", 65536)]);
    GROUP_OPERATION "spirv.group_operation" "group operation" =
        khronos(Kind::GroupOperation).spelling(&[
            ("PartitionedReduceNV", 6), ("PartitionedInclusiveScanNV", 7),
            ("PartitionedExclusiveScanNV", 8),
        ]);
    IMAGE_ARRAYED "spirv.image_arrayed_info" "arrayed flag" =
        values(&[("NonArrayed", 0), ("Arrayed", 1)]);
    IMAGE_DEPTH "spirv.image_depth_info" "depth flag" =
        values(&[("NoDepth", 0), ("IsDepth", 1), ("DepthUnknown", 2)]);
    IMAGE_FORMAT "spirv.image_format" "image format" = khronos(Kind::ImageFormat);
    IMAGE_OPERANDS "spirv.image_operands" "image operand" = khronos(Kind::ImageOperands);
    IMAGE_SAMPLER_USE "spirv.image_sampler_use_info" "sampler use" =
        values(&[("SamplerUnknown", 0), ("NeedSampler", 1), ("NoSampler", 2)]);
    IMAGE_SAMPLING "spirv.image_sampling_info" "sampling flag" =
        values(&[("SingleSampled", 0), ("MultiSampled", 1)]);
    LINKAGE_TYPE "spirv.linkage_type" "linkage type" = khronos(Kind::LinkageType);
    LOAD_CACHE_CONTROL "spirv.load_cache_control" "load cache control" = values(&[
        ("Uncached", 0), ("Cached", 1), ("Streaming", 2), ("InvalidateAfterR", 3),
        ("ConstCached", 4),
    ]);
    LOOP_CONTROL "spirv.loop_control" "loop control" = khronos(Kind::LoopControl).spelling(&[
        ("InitiationIntervalINTEL", 65536), ("MaxConcurrencyINTEL", 131072),
        ("DependencyArrayINTEL", 262144), ("PipelineEnableINTEL", 524288),
        ("LoopCoalesceINTEL", 1048576), ("MaxInterleavingINTEL", 2097152),
        ("SpeculatedIterationsINTEL", 4194304), ("NoFusionINTEL", 8388608),
    ]);
    MATRIX_LAYOUT "spirv.matrixLayout" "matrix layout" =
        values(&[("ColumnMajor", 0), ("RowMajor", 1), ("PackedA", 2), ("PackedB", 3)]);
    MEMORY_ACCESS "spirv.memory_access" "memory access" = khronos(Kind::MemoryAccess);
    MEMORY_MODEL "spirv.memory_model" "memory model" = khronos(Kind::MemoryModel);
    MEMORY_SEMANTICS "spirv.memory_semantics" "memory semantic" =
        khronos(Kind::MemorySemantics).spelling(&[("None", 0)]);
    PACKED_VECTOR_FORMAT "spirv.packed_vector_format" "packed vector format" =
        khronos(Kind::PackedVectorFormat);
    QUAD_SWAP_DIRECTION "spirv.quad_swap_direction" "swap direction" =
        values(&[("Horizontal", 0), ("Vertical", 1), ("Diagonal", 2)]);
    SCOPE "spirv.scope" "scope" = khronos(Kind::Scope);
    SELECTION_CONTROL "spirv.selection_control" "selection control" =
        khronos(Kind::SelectionControl);
    STORAGE_CLASS "spirv.storage_class" "storage class" =
        khronos(Kind::StorageClass).spelling(&[("DeviceOnlyINTEL", 5936), ("HostOnlyINTEL", 5937)]);
    STORE_CACHE_CONTROL "spirv.store_cache_control" "store cache control" =
        values(&[("Uncached", 0), ("WriteThrough", 1), ("WriteBack", 2), ("Streaming", 3)]);
    VENDOR "spirv.vendor" "vendor" = values(&[
        ("AMD", 0), ("Apple", 1), ("ARM", 2), ("Broadcom", 3), ("Imagination", 4), ("Intel", 5),
        ("NVIDIA", 6), ("Qualcomm", 7), ("SwiftShader", 8), ("Unknown", u32::MAX),
    ]);
}

/// What follows the element in `!spirv.image<...>`.
pub static IMAGE_FIELDS: [&EnumDef; 6] =
    [&DIM, &IMAGE_DEPTH, &IMAGE_ARRAYED, &IMAGE_SAMPLING, &IMAGE_SAMPLER_USE, &IMAGE_FORMAT];
