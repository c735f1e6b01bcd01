//! The shorthand in which the cases write binaries, and the listing in which they look at one.

use spvweld_binary::{Object, WalkedOperand, walk_operands};
use spvweld_spec::grammar::{Category, Kind};
use spvweld_spec::spirv::Op;

/// Lines that most cases have. `$` is the word after the macro's name.
const MACROS: [(&str, &str); 7] = [
    ("#shader", "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450"),
    (
        "#opencl",
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL",
    ),
    (
        "#types",
        "%void = OpTypeVoid\n%u32 = OpTypeInt 32 0\n%fn = OpTypeFunction %void\n%zero = OpConstant %u32 0",
    ),
    ("#export", "OpDecorate %$ LinkageAttributes \"$\" Export"),
    ("#import", "OpDecorate %$ LinkageAttributes \"$\" Import"),
    ("#function", "%$ = OpFunction %void None %fn\n%$_entry = OpLabel"),
    ("#end", "OpReturn\nOpFunctionEnd"),
];

/// The first line names the version, as in `; target-env: spv1.3`.
pub(super) fn assemble(text: &str) -> Vec<u8> {
    let expand = |line: &str| {
        let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
        let body = MACROS.iter().find(|it| it.0 == name);
        body.map_or_else(|| line.to_owned(), |(_, body)| body.replace('$', argument))
    };
    crate::assemble(&text.lines().map(str::trim).map(expand).collect::<Vec<_>>().join("\n"))
}

/// One line an instruction, after one with the version. An id shows as its name, its entry
/// point's name, its text if it is a string, or `#` and its value if it is a scalar constant.
pub(super) fn disassemble(binary: &[u8]) -> String {
    let object = Object::from_bytes(binary).expect("the output is well formed");
    let mut text = format!("; Version {}\n", object.version());
    for instruction in object.instructions() {
        text += &format!("Op{}", instruction.name());
        let show = |operand: WalkedOperand<'_>| {
            let value = operand.value();
            text += " ";
            text += &match (operand.kind.category(), operand.kind.enumerant(value)) {
                (Category::Id, _) => describe_id(&object, value),
                (_, Some(enumerant)) => enumerant.name.to_owned(),
                _ if operand.kind == Kind::LiteralString => {
                    format!("{:?}", instruction.string(operand.index))
                }
                _ => value.to_string(),
            };
        };
        walk_operands(object.words(), object.definitions(), instruction, show).unwrap();
        text += "\n";
    }
    text
}

fn describe_id(object: &Object, id: u32) -> String {
    let entry_name = || Some(object.entry_points().find(|it| it.function == id)?.name);
    let definition = object.definition(id).unwrap();
    match object.name(id).or_else(entry_name) {
        Some(name) => format!("%{name}"),
        None if definition.is(Op::String) => format!("{:?}", definition.string(2)),
        None if definition.is(Op::Constant) || definition.is(Op::SpecConstant) => {
            format!("#{}", definition.word(3))
        }
        None => "%".to_owned(),
    }
}
