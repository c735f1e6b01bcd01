//! Finds what a module declares and does not need.
//!
//! Only a member whose every use the scanner can see is ever called unneeded. One that a needed
//! capability implies, or an extension in use that the version has absorbed, costs nothing and is
//! left alone.

use std::sync::LazyLock;

use spvweld_spec::grammar::{self, Availability, ExtendedSet, Kind};
use spvweld_spec::{Capability, Extension, ExtensionSet, Target, Triple};

use crate::deduce::{Solver, with_implied};
use crate::need::capabilities;
use crate::{Analysis, Strength, TripleMember};

/// Capabilities that no token of the grammar names, and the uses that the scanner has rules for.
const OF_RULES: &[(&[Capability], &str)] = &[
    (capabilities![Float16], "computing with `f16`"),
    (capabilities![Float16Buffer], "pointers to `f16` in a kernel"),
    (capabilities![Float64], "the type `f64`"),
    (capabilities![Int8], "computing with `i8`"),
    (capabilities![Int16], "computing with `i16`"),
    (capabilities![Int64], "the type `i64`"),
    (capabilities![Int64Atomics], "atomics on `i64`"),
    (capabilities![Vector16], "vectors of 8 or 16 components"),
    (
        capabilities![StorageBuffer8BitAccess, StorageBuffer16BitAccess],
        "data of its width in storage buffers",
    ),
    (
        capabilities![UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess],
        "data of its width in uniform buffers",
    ),
    (
        capabilities![StoragePushConstant8, StoragePushConstant16],
        "data of its width in push constants",
    ),
    (capabilities![StorageInputOutput16], "16-bit inputs and outputs"),
    (
        capabilities![
            Image1D,
            ImageBuffer,
            ImageCubeArray,
            ImageMSArray,
            ImageRect,
            StorageImageMultisample
        ],
        "storage images of its shape",
    ),
    (capabilities![ImageBasic], "images in a kernel"),
    (capabilities![SampledCubeArray], "cube array images"),
    (capabilities![StorageImageReadWithoutFormat], "reading images of unknown format"),
    (capabilities![StorageImageWriteWithoutFormat], "writing images of unknown format"),
    (
        capabilities![DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
        "integer dot products of its kind of input",
    ),
    (capabilities![RuntimeDescriptorArray], "runtime arrays of descriptors"),
    (capabilities![VulkanMemoryModelDeviceScope], "the scope `Device` in the Vulkan memory model"),
];

/// Capabilities that tokens name, but that also allow things which the scanner cannot see.
const WITH_UNSEEN_USES: &[Capability] = capabilities![
    BindlessTextureNV,
    FloatControls2,
    RayTraversalPrimitiveCullingKHR,
    RayTracingOpacityMicromapKHR,
    RayTracingClusterAccelerationStructureNV,
    RayTracingSpheresGeometryNV,
    RayTracingLinearSweptSpheresGeometryNV,
    CooperativeMatrixLayoutsARM,
    CooperativeMatrixConversionsEXT,
    CooperativeMatrixConversionsNV,
    ImageGatherLinearQCOM,
    ImageGatherExtendedModesQCOM,
    CooperativeMatrixBlockLoadsNV,
    LongVectorEXT,
    MaskedGatherScatterINTEL,
    FunctionPointersINTEL,
    VectorComputeINTEL,
    UntypedPointersKHR,
    DescriptorHeapEXT,
    PushConstantBanksNV,
    Shader64BitIndexingEXT,
    TileShadingQCOM,
    AtomicFloat16VectorNV
];

static TRACKED: LazyLock<Triple> = LazyLock::new(|| {
    let sets = ExtendedSet::all().iter().flat_map(ExtendedSet::instructions);
    let instructions = grammar::instructions().iter().chain(sets).map(|it| &it.availability);
    let kinds = Kind::all().filter(|kind| *kind != Kind::Capability);
    let enumerants = kinds.flat_map(Kind::enumerants).map(|it| &it.availability);
    let mut tracked = Triple {
        capabilities: OF_RULES.iter().flat_map(|(it, _)| *it).copied().collect(),
        ..Triple::default()
    };
    for Availability { capabilities, extensions, .. } in instructions.chain(enumerants) {
        capabilities.iter().for_each(|it| tracked.capabilities.insert(*it));
        extensions.iter().for_each(|it| tracked.extensions.insert(*it));
    }
    tracked.extensions |= extensions_of(Capability::all());
    tracked.extensions.insert(const { Extension::of("SPV_KHR_non_semantic_info") });
    WITH_UNSEEN_USES.iter().for_each(|it| tracked.capabilities.remove(*it));
    tracked
});

/// What a capability is for, if no token of the grammar shows it.
pub fn uses_beyond_grammar(capability: Capability) -> Option<&'static str> {
    OF_RULES
        .iter()
        .find(|(capabilities, _)| capabilities.contains(&capability))
        .map(|(_, uses)| *uses)
}

pub(crate) fn is_tracked(member: TripleMember) -> bool {
    matches!(member, TripleMember::Version(_)) || member.is_in(&TRACKED)
}

fn extensions_of(capabilities: impl Iterator<Item = Capability>) -> ExtensionSet {
    capabilities.flat_map(|it| it.enumerant().availability.extensions).copied().collect()
}

impl<P: Copy> Analysis<P> {
    /// Each needless member of `declared`, with the triple that is left once it is gone.
    pub(crate) fn unneeded(
        &self,
        declared: &Triple,
        target: &Target,
    ) -> Vec<(TripleMember, Triple)> {
        if self.has_unknown_capability {
            return Vec::new();
        }
        let solver = Solver { weakest: Strength::Optional, ..self.solver(target) };
        let implied = with_implied(declared);
        let (mut needed, mut in_use) =
            (declared.capabilities - TRACKED.capabilities, ExtensionSet::EMPTY);
        let mut choices = Vec::new();
        for one_of in
            solver.live(declared).filter(|live| live.is_of_code()).map(|live| live.need.one_of)
        {
            in_use |= one_of.extensions.iter().copied().collect();
            let mut present =
                one_of.capabilities.iter().filter(|it| implied.capabilities.contains(**it));
            match (present.next(), present.next()) {
                (Some(only), None) => needed.insert(*only),
                (Some(first), Some(_)) => choices.push((*first, one_of)),
                (None, _) => {}
            }
        }
        let mut needed = needed.closure();
        for (first, one_of) in choices {
            if !one_of.capabilities.iter().any(|it| needed.contains(*it)) {
                needed |= first.closure();
            }
        }
        let spare = |triple: &Triple| {
            let of_capabilities = extensions_of(triple.capabilities.closure().iter());
            (triple.extensions & TRACKED.extensions) - in_use - of_capabilities
        };
        let without = |capability: Capability| {
            let mut rest = TripleMember::Capability(capability).taken_from(*declared);
            // What it implied and the code needs has to be declared in its place.
            let lost = (capability.closure() & needed) - rest.capabilities.closure();
            let is_implied =
                |it: &Capability| lost.iter().any(|by| by != *it && by.closure().contains(*it));
            rest.capabilities |= lost.iter().filter(|it| !is_implied(it)).collect();
            rest.extensions = rest.extensions - (spare(&rest) - spare(declared));
            (TripleMember::Capability(capability), rest)
        };
        let extensions = spare(declared).iter().map(TripleMember::Extension);
        let extensions = extensions.map(|member| (member, member.taken_from(*declared)));
        (declared.capabilities - needed).iter().map(without).chain(extensions).collect()
    }
}
