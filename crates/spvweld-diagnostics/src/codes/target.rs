//! What MLIR accepts but the specification, the module's `requires` or the target forbids.

codes! {
    /// The code needs a capability that the module does not declare. `check --fix` declares it in
    /// MLIR text and in assembly. For a binary, enable the feature in the shader's source and
    /// compile it again. In a binary this is only a warning where spirv-val does not enforce the
    /// need.
    MISSING_CAPABILITY = "target/missing-capability", Error;
    /// The code, or a declared capability, needs an extension that the module does not declare.
    /// `check --fix` declares it in MLIR text and in assembly.
    MISSING_EXTENSION = "target/missing-extension", Error;
    /// The code needs a later version of SPIR-V than the module declares. `check --fix` raises the
    /// version in MLIR text and in assembly. For a binary, compile the shader for a later version.
    VERSION_TOO_LOW = "target/version-too-low", Error;
    /// The code uses something that the module's version of SPIR-V no longer has, such as
    /// `BufferBlock` from 1.4 on. Use its replacement, or declare an earlier version.
    REMOVED = "target/removed", Error;
    /// The module needs or declares a version, capability or extension that the target lacks.
    /// `spvweld requires` shows what calls for it. Compile for that target, or name a later one.
    UNSUPPORTED = "target/unsupported", Error;
    /// The module declares an extension that the Vulkan registry does not list, so a driver may
    /// refuse the module.
    UNREGISTERED = "target/unregistered-extension", Warning;
    /// The module declares a capability or extension that spvweld's grammar does not have, most
    /// likely because it is newer: `spvweld --version` gives the grammar's date. Links and
    /// conversions keep the declaration.
    NEWER_THAN_GRAMMAR = "target/newer-than-grammar", Warning;
    /// The module declares a capability or extension that nothing in it needs, so it does not run
    /// on devices that lack it. `check --fix` removes the declaration from MLIR text and from
    /// assembly.
    UNNEEDED = "target/unneeded", Warning;
    /// The addressing or memory model does not go with the capabilities or the target.
    MEMORY_MODEL = "target/memory-model", Error;
    /// An entry point has a signature, name or linkage that is not allowed, or reaches a cycle of
    /// calls.
    ENTRY_POINT = "target/entry-point", Error;
    /// An entry point lacks an execution mode that it must have, or has one that it must not.
    EXECUTION_MODE = "target/execution-mode", Error;
    /// A compute, task or mesh shader has no workgroup size, or one of zero. Where the target is
    /// not Vulkan, a missing size is a warning.
    WORKGROUP_SIZE = "target/workgroup-size", Error;
    /// An entry point's interface lacks a variable that it or a callee uses, or lists one that it
    /// must not. Up to SPIR-V 1.3 it lists inputs and outputs, and from 1.4 every global variable.
    /// `check --fix` adds what is missing.
    INTERFACE = "target/interface", Error;
    /// An input or output of a Vulkan shader has no `Location` decoration, or overlaps the Location
    /// of another. A matrix, an array or a struct takes up several.
    LOCATION = "target/location", Error;
    /// A builtin variable, such as `Position`, has another type or storage class than Vulkan
    /// prescribes, or is used in a shader stage that does not have it.
    BUILTIN = "target/builtin", Error;
    /// An entry point uses an instruction or a variable, itself or through a call, that its shader
    /// stage does not have. `OpKill` in a compute shader is an example.
    STAGE = "target/stage", Error;
    /// A variable or pointer has a storage class that does not go with its type or its use.
    STORAGE_CLASS = "target/storage-class", Error;
    /// A buffer's struct lacks offsets or strides, or has ones that break the target's alignment
    /// rules; or a type has them in memory that must not. If the device has a feature that relaxes
    /// the rules, pass its flag, such as `--scalar-block-layout` for GLSL's `layout(scalar)`.
    LAYOUT = "target/layout", Error;
    /// A decoration is missing, repeated, or on something that it does not apply to.
    DECORATION = "target/decoration", Error;
    /// A type has a width, a length or another operand that the specification or the target does
    /// not allow, or is declared twice.
    TYPE = "target/type", Error;
    /// An instruction has an operand, scope or memory semantics that the specification or the
    /// target does not allow.
    OPERAND = "target/operand", Error;
    /// A function breaks the rules of control flow. In a shader, each selection and loop names its
    /// merge block, is entered only at its header, and is left only by a break, a continue or a
    /// return.
    CONTROL_FLOW = "target/control-flow", Error;
    /// The module is past a resource limit of the target, or a universal limit of SPIR-V.
    LIMIT = "target/limit", Error;
    /// MLIR accepts this, but a SPIR-V binary has no way to say it, or its constants would take more memory than spvweld allows.
    NO_BINARY_FORM = "target/no-binary-form", Error;
    /// The file is empty. Most often the step of the build that should have written it has failed.
    EMPTY_FILE = "target/empty-file", Error;
}
