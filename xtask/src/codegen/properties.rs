//! What the specification says of instructions in prose, and the grammar leaves out.

use super::json::Instruction;

/// Section 2.2.5, "Control Flow", and the extensions that add to its list.
const TERMINATORS: &str = "
    OpBranch OpBranchConditional OpSwitch OpReturn OpReturnValue OpKill OpUnreachable
    OpTerminateInvocation OpTerminateRayKHR OpIgnoreIntersectionKHR OpEmitMeshTasksEXT OpAbortKHR";

/// The constants whose name does not say so.
const OTHER_CONSTANTS: &str = "OpGraphConstantARM";

/// The classes in which every instruction only computes its result from its operands.
const PURE_CLASSES: &str =
    "Arithmetic Bit Composite Constant-Creation Conversion Relational_and_Logical";

/// The instructions of other classes that do the same.
const OTHER_PURE: &str = "
    OpUndef OpGraphConstantARM OpCooperativeMatrixLengthKHR
    OpAccessChain OpInBoundsAccessChain OpPtrAccessChain OpInBoundsPtrAccessChain";

/// The instructions of `GLSL.std.450` and `OpenCL.std` that write to memory or print.
const IMPURE_EXTENDED: &str = "
    Modf Frexp fract frexp lgamma_r modf remquo sincos printf prefetch
    vstoren vstore_half vstore_half_r vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r";

/// The names of the `Properties` constants that hold for `instruction` of the set `import`, which
/// is empty for the core.
pub(super) fn of(instruction: &Instruction, import: &str) -> Vec<&'static str> {
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    let name = instruction.opname.as_str();
    let class = instruction.class.as_deref().unwrap_or_default();
    let has_result = instruction.operands.iter().any(|it| it.kind == "IdResult");
    let declares = |prefix| import.is_empty() && has_result && name.starts_with(prefix);
    let is_pure = match import {
        "" => has_result && (is_in(PURE_CLASSES, class) || is_in(OTHER_PURE, name)),
        "GLSL.std.450" | "OpenCL.std" => !is_in(IMPURE_EXTENDED, name),
        _ => false,
    };
    let is_specializable = declares("OpSpecConstant");
    let is_constant = is_specializable || declares("OpConstant") || is_in(OTHER_CONSTANTS, name);
    let properties = [
        ("ENDS_BLOCK", is_in(TERMINATORS, name)),
        ("DECLARES_TYPE", declares("OpType")),
        ("DECLARES_CONSTANT", is_constant),
        ("SPECIALIZABLE", is_specializable),
        ("PURE", is_pure),
    ];
    properties.into_iter().filter_map(|(property, holds)| holds.then_some(property)).collect()
}
