//! What capabilities are for, in a sentence. The grammar has no such text.

use spvweld_spec::Capability;

/// By the start of a capability's name. The longest start that matches counts.
const PURPOSES: &[(&str, &str)] = &[
    ("Addresses", "Pointers are numbers that code may compute with, as in OpenCL."),
    ("AtomicFloat", "Atomic operations on floats, of the width and the kind in its name."),
    ("BFloat16", "The 16-bit float with an 8-bit exponent, and the operations in its name."),
    ("ClipDistance", "The builtin `ClipDistance`, for clip planes that the shader computes."),
    ("ComputeDerivativeGroup", "Derivatives and implicit levels of detail in compute shaders."),
    (
        "CooperativeMatrix",
        "Matrices that the invocations of a subgroup hold and multiply together, as on tensor cores.",
    ),
    (
        "CooperativeVector",
        "Products of matrices and vectors for small neural networks in a shader.",
    ),
    ("CullDistance", "The builtin `CullDistance`, which discards whole primitives."),
    (
        "DemoteToHelperInvocation",
        "Discarding a fragment while it goes on to serve its neighbours' derivatives.",
    ),
    ("Denorm", "An execution mode that says whether denormal floats are kept or flushed to zero."),
    ("DerivativeControl", "The fine and the coarse forms of derivatives."),
    ("DotProduct", "Dot products of vectors of small numbers, as one instruction."),
    ("DrawParameters", "The builtins `BaseVertex`, `BaseInstance` and `DrawIndex`."),
    (
        "Float16",
        "Arithmetic on 16-bit floats. Only loading and storing them takes less, such as `StorageBuffer16BitAccess`.",
    ),
    ("Float16Buffer", "Pointers to 16-bit floats in a kernel, without arithmetic on them."),
    ("Float64", "The 64-bit float type, `double`."),
    ("Float8", "Floats of 8 bits, for storage, conversions and matrices."),
    (
        "FragmentBarycentric",
        "A fragment's barycentric coordinates, and the inputs of each vertex without interpolation.",
    ),
    (
        "FragmentShader",
        "A critical section that orders the fragment shaders of one pixel or sample.",
    ),
    (
        "FragmentShadingRate",
        "Reading or setting how many pixels one fragment shader invocation covers.",
    ),
    ("GenericPointer", "Pointers in a kernel that may point to private, local or global memory."),
    ("Geometry", "Geometry shaders, or the part of them that is in its name."),
    (
        "GroupNonUniform",
        "Subgroup operations of the kind in its name, among the invocations that run together.",
    ),
    ("Groups", "OpenCL's collective operations of a workgroup or subgroup."),
    ("ImageGatherExtended", "Offsets of an image gather that are not one constant."),
    ("ImageQuery", "Asking an image for its size, levels or samples."),
    ("InputAttachment", "Reading an attachment of the render pass at the fragment's own position."),
    (
        "Int16",
        "Arithmetic on 16-bit integers. Only loading and storing them takes less, such as `StorageBuffer16BitAccess`.",
    ),
    ("Int64", "The 64-bit integer types."),
    ("Int64Atomics", "Atomic operations on 64-bit integers."),
    ("Int64Image", "Images of 64-bit integers, and atomic operations on them."),
    (
        "Int8",
        "Arithmetic on 8-bit integers. Only loading and storing them takes less, such as `StorageBuffer8BitAccess`.",
    ),
    ("Kernel", "The module is for OpenCL, and not a shader."),
    (
        "Linkage",
        "The module imports or exports symbols, or has no entry point. `spvweld link` resolves those.",
    ),
    ("Matrix", "The matrix types."),
    ("MeshShading", "Task and mesh shaders, which replace the vertex stages."),
    ("MinLod", "A lower bound on the level of detail of a sample."),
    ("MultiView", "The builtin `ViewIndex`, for drawing several views in one pass."),
    ("MultiViewport", "The builtin `ViewportIndex`, which chooses one of several viewports."),
    (
        "PhysicalStorageBufferAddresses",
        "64-bit pointers into buffers, which GLSL calls `buffer_reference`.",
    ),
    ("RayQuery", "Tracing rays from within any shader, without a ray-tracing pipeline."),
    (
        "RayTracing",
        "The shaders of a ray-tracing pipeline, or the addition to them that is in its name.",
    ),
    ("RoundingModeRT", "An execution mode that says how floats are rounded."),
    ("RuntimeDescriptorArray", "Arrays of descriptors whose length only the host knows."),
    ("SampleRateShading", "Running a fragment shader once for each sample."),
    ("Shader", "The module is for a graphics API such as Vulkan, and not an OpenCL kernel."),
    ("ShaderClock", "Reading a clock of the subgroup or of the device."),
    (
        "ShaderNonUniform",
        "The decoration `NonUniform`, for an index into descriptors that differs between invocations.",
    ),
    (
        "SignedZeroInfNanPreserve",
        "An execution mode that keeps optimizations from ignoring negative zero, infinities and NaNs.",
    ),
    ("SparseResidency", "Image accesses that also say whether the texels were resident."),
    (
        "StorageBuffer16BitAccess",
        "Loading and storing 16-bit numbers in storage buffers, without arithmetic on them.",
    ),
    (
        "StorageBuffer8BitAccess",
        "Loading and storing 8-bit integers in storage buffers, without arithmetic on them.",
    ),
    (
        "StorageImageReadWithoutFormat",
        "Reading a storage image whose format the shader does not state.",
    ),
    (
        "StorageImageWriteWithoutFormat",
        "Writing a storage image whose format the shader does not state.",
    ),
    ("StorageInputOutput16", "16-bit numbers in a shader's inputs and outputs."),
    ("StoragePushConstant", "Numbers of the width in its name in push constants."),
    ("Tessellation", "Tessellation shaders, or the part of them that is in its name."),
    (
        "UniformAndStorageBuffer",
        "Loading numbers of the width in its name from uniform buffers, as from storage buffers.",
    ),
    (
        "UntypedPointers",
        "Pointers without a pointee type, through which one memory is read as several types.",
    ),
    ("VariablePointers", "Choosing between pointers at run time, as with `OpSelect` and `OpPhi`."),
    ("Vector16", "Vectors of 8 and 16 components in a kernel."),
    (
        "VulkanMemoryModel",
        "Vulkan's memory model, in which each access states its own availability and visibility.",
    ),
    (
        "WorkgroupMemoryExplicitLayout",
        "Blocks with offsets in `Workgroup` memory, which alias each other.",
    ),
];

/// These start the names of capabilities that have nothing to do with them.
const WHOLE_NAMES: &[&str] = &["Float16", "Int16", "Int8", "Kernel", "Shader"];

pub(super) fn of(capability: Capability) -> Option<&'static str> {
    let name = capability.name();
    if name.contains("ArrayDynamicIndexing") {
        return Some(
            "Indexing an array of such descriptors with a value that is not constant, but equal in all invocations.",
        );
    }
    if name.contains("ArrayNonUniformIndexing") {
        return Some(
            "Indexing an array of such descriptors with a value that differs between invocations.",
        );
    }
    let matches =
        |start: &str| name == start || name.starts_with(start) && !WHOLE_NAMES.contains(&start);
    let matching = PURPOSES.iter().filter(|(start, _)| matches(start));
    matching.max_by_key(|(start, _)| start.len()).map(|(_, purpose)| *purpose)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_purpose_is_that_of_some_capability() {
        for (start, purpose) in PURPOSES {
            assert!(Capability::all().any(|it| of(it) == Some(purpose)), "{start}");
        }
    }
}
