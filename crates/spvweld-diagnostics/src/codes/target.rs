//! What MLIR accepts but the specification, the module's `requires` or the target forbids.

codes! {
    /// The code needs a capability that the module does not declare. `check --fix` adds it to
    /// `requires`. In a binary this is a warning where spirv-val does not enforce the need.
    MISSING_CAPABILITY = "target/missing-capability", Error;
    /// The code, or a declared capability, needs an extension that the module does not declare.
    /// `check --fix` adds it to `requires`.
    MISSING_EXTENSION = "target/missing-extension", Error;
    /// The code needs a later version of SPIR-V than the module declares. `check --fix` raises
    /// the version in `requires`.
    VERSION_TOO_LOW = "target/version-too-low", Error;
    /// The code uses something that the module's version of SPIR-V no longer has.
    REMOVED = "target/removed", Error;
    /// The module needs or declares a version, capability or extension that the target lacks.
    UNSUPPORTED = "target/unsupported", Error;
    /// The module declares an extension that the Vulkan registry does not list.
    UNREGISTERED = "target/unregistered-extension", Warning;
    /// The module declares a capability or extension that spvweld's grammar does not have, most
    /// likely because it is newer: `spvweld --version` gives the grammar's date. Links and
    /// conversions keep the declaration.
    NEWER_THAN_GRAMMAR = "target/newer-than-grammar", Warning;
    /// The module declares a capability or extension that nothing in it needs, which shuts out
    /// the devices that lack it. `check --fix` drops it from `requires`.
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
    /// An input or output of a Vulkan shader has no location, or one that another has too.
    LOCATION = "target/location", Error;
    /// A builtin has a type, storage class or shader stage that Vulkan does not give it.
    BUILTIN = "target/builtin", Error;
    /// An instruction or variable is reached from a shader stage that may not use it.
    STAGE = "target/stage", Error;
    /// A variable or pointer has a storage class that does not go with its type or its use.
    STORAGE_CLASS = "target/storage-class", Error;
    /// A block lacks offsets or strides, or has ones that break the target's alignment rules; or
    /// memory that has no explicit layout is given one.
    LAYOUT = "target/layout", Error;
    /// A decoration is missing, repeated, or on something that it does not apply to.
    DECORATION = "target/decoration", Error;
    /// A type has parameters that the specification or the target does not allow.
    TYPE = "target/type", Error;
    /// An instruction has an operand, scope or memory semantics that the specification or the
    /// target does not allow.
    OPERAND = "target/operand", Error;
    /// A shader branches outside the structure of selections and loops, or enters or leaves one of
    /// them in a way that is not allowed.
    CONTROL_FLOW = "target/control-flow", Error;
    /// The module is past a resource limit of the target, or a universal limit of SPIR-V.
    LIMIT = "target/limit", Error;
    /// MLIR accepts this, but a SPIR-V binary has no way to say it.
    NO_BINARY_FORM = "target/no-binary-form", Error;
    /// The file has nothing in it, which is most often a step of a build that failed.
    EMPTY_FILE = "target/empty-file", Error;
}
