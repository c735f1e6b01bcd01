//! Findings about a link group.

codes! {
    /// An input holds no `spirv.module`. Code in other dialects has to be lowered before it can be
    /// linked or written as a binary.
    NO_MODULE = "link/no-module", Error;
    /// Two symbols of MLIR text that remain in the output share a name, so the later one gets a
    /// number and its uses are updated. `--map` lists each new name.
    RENAMED = "link/renamed", Info;
    /// An input has a fault that the link mends without changing its meaning: an interface list
    /// that does not fit the version, a type or an equal decoration that is given twice, or debug
    /// information that is out of order. Debug information with any other fault is dropped.
    /// `check` reports the fault itself.
    MENDED = "link/mended", Warning;
    /// No input exports the name that an import asks for. With `--allow-partial-linkage` the
    /// import stays in the output, for a later link. With `--strip-unused`, `--entry` or
    /// `--export`, an import that only stripped code reaches is no error.
    UNRESOLVED_IMPORT = "link/unresolved-import", Error;
    /// `--entry` names no entry point of the inputs, or `--export` no export.
    UNKNOWN_NAME = "link/unknown-name", Error;
    /// `--specialize` names a SpecId that no input has, gives one two values, or gives a value that
    /// does not fit the constant's type.
    SPECIALIZATION = "link/specialization", Error;
    /// Two inputs export one name. Only `LinkOnceODR` and `WeakAMD` definitions may repeat.
    DUPLICATE_EXPORT = "link/duplicate-export", Error;
    /// Two symbols of one linkage name differ in kind or type. Types are compared by structure
    /// and decorations, not by name. A binding, Location or the like that an import states must
    /// be its definition's too, and both sides must agree on `ByVal`.
    TYPE_MISMATCH = "link/type-mismatch", Error;
    /// A shader's entry point reaches functions that call each other, or variables are
    /// initialized with each other's addresses. SPIR-V allows neither.
    CYCLE = "link/cycle", Error;
    /// Two entry points have one name and execution model, so a host could not tell them apart.
    /// `--entry-names qualify` or `--entry-names number` renames them.
    ENTRY_POINT_CLASH = "link/entry-point-clash", Error;
    /// An import resolves to an entry point, which SPIR-V does not let a function call.
    ENTRY_POINT_CALLED = "link/entry-point-called", Error;
    /// One entry point reaches two specialization constants that share an id but not a type and
    /// default, so one value from the host would set both.
    SPEC_ID_CLASH = "link/spec-id-clash", Error;
    /// One entry point reaches two variables for one builtin that differ in type or decorations.
    BUILTIN_CLASH = "link/builtin-clash", Error;
    /// One entry point reaches two variables that take up the same Location and Component, or
    /// `SPV_NV_ray_tracing` would find two payloads at one Location.
    LOCATION_CLASH = "link/location-clash", Error;
    /// One entry point reaches two push-constant blocks that differ in layout.
    PUSH_CONSTANT_CLASH = "link/push-constant-clash", Error;
    /// One entry point reaches two variables of a kind that it may have only one of, such as an
    /// incoming ray payload, or two Workgroup blocks, which would share their memory.
    STORAGE_CLASH = "link/storage-clash", Error;
    /// One descriptor set and binding is declared with two types or sets of decorations. Both
    /// variables are kept, and they see the same resource. If it may be written, they become
    /// `Aliased` and lose `NonWritable`, `NonReadable` and `Restrict`.
    BINDING_MISMATCH = "link/binding-mismatch", Warning;
    /// The reflection of two inputs says different things about the whole module, as which SpecIds
    /// set the workgroup size. A host would apply one of them to the kernels of both.
    REFLECTION_CLASH = "link/reflection-clash", Error;
    /// The inputs differ in addressing or memory model. Only Logical and PhysicalStorageBuffer64
    /// mix, and GLSL450 and Vulkan, for which the GLSL450 inputs are upgraded.
    MODEL_MISMATCH = "link/model-mismatch", Error;
    /// The output has the highest SPIR-V version among the inputs, and this input would not mean
    /// the same in that version. Compile all inputs for one version, or follow the error's help.
    VERSION = "link/version", Error;
    /// A specializable WorkgroupSize constant would also set the size of kernels that have
    /// another, and the target lacks LocalSizeId, which states it for one kernel. Or an entry point
    /// has no LocalSize, which all need beside a cooperative matrix of Workgroup scope.
    WORKGROUP_SIZE = "link/workgroup-size", Error;
    /// The linked module cannot be written as MLIR text. Write it as a binary or as assembly.
    NO_TEXT_FORM = "link/no-text-form", Error;
    /// The linked module would exceed one of the specification's universal limits, such as the
    /// number of ids or of global variables. Link fewer modules together, or pass `--strip-unused`.
    LIMIT = "link/limit", Error;
}
