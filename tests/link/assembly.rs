//! Just enough of an assembler and a disassembler for the cases to run without spirv-as.

use std::collections::{HashMap, VecDeque};

use spvweld_binary::{Object, WalkedOperand, Writer, header, walk_operands, words_as_bytes};
use spvweld_spec::Version;
use spvweld_spec::grammar::{self, Category, Kind, Quantifier};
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
    let version = text.lines().next().and_then(|line| Version::named(line.rsplit("spv").next()?));
    let mut assembler = Assembler::default();
    for line in
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'))
    {
        let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
        match MACROS.iter().find(|it| it.0 == name) {
            Some((_, body)) => {
                body.replace('$', argument).lines().for_each(|it| assembler.line(it))
            }
            None => assembler.line(line),
        }
    }
    let header = header(version.expect("a version"), assembler.ids.len() as u32 + 1);
    words_as_bytes(&[&header[..], &assembler.words].concat()).into_owned()
}

#[derive(Default)]
struct Assembler {
    words: Vec<u32>,
    ids: HashMap<String, u32>,
}

impl Assembler {
    fn line(&mut self, line: &str) {
        // Strings have no spaces here.
        let mut tokens: VecDeque<&str> = line.split_whitespace().filter(|it| *it != "=").collect();
        let result = tokens.pop_front_if(|it| it.starts_with('%'));
        let row = tokens.pop_front().and_then(|name| grammar::instruction_named(&name[2..]));
        let row = row.unwrap_or_else(|| panic!("no instruction in `{line}`"));
        result.inspect(|id| tokens.insert(usize::from(row.has_result_type()), id));
        let start = self.words.len();
        self.words.push(row.opcode);
        let mut expected: VecDeque<grammar::Operand> = row.operands.iter().copied().collect();
        for token in tokens {
            let kind = expected.front().map(|it| it.kind);
            expected.pop_front_if(|it| it.quantifier != Quantifier::Any);
            self.token(token, kind, &mut expected);
        }
        assert!(self.words.end(start));
    }

    fn token(
        &mut self,
        token: &str,
        kind: Option<Kind>,
        expected: &mut VecDeque<grammar::Operand>,
    ) {
        let next_id = self.ids.len() as u32 + 1;
        if token.starts_with('%') {
            self.words.push(*self.ids.entry(token.to_owned()).or_insert(next_id));
        } else if token.starts_with('"') {
            self.words.string(token.trim_matches('"'));
        } else if let Ok(number) = token.parse() {
            self.words.push(number);
        } else if let Some(wide) = token.strip_suffix("f64").and_then(|it| it.parse::<f64>().ok()) {
            self.words.extend([wide.to_bits() as u32, (wide.to_bits() >> 32) as u32]);
        } else if let Ok(number) = token.parse::<f32>() {
            self.words.push(number.to_bits());
        } else if kind == Some(Kind::LiteralSpecConstantOpInteger) {
            self.words.push(grammar::instruction_named(token).expect("an opcode").opcode);
        } else {
            let named = |name| kind.and_then(|kind| kind.enumerant_named(name));
            let all: Vec<_> = token
                .split('|')
                .map(|it| named(it).unwrap_or_else(|| panic!("no `{it}`")))
                .collect();
            self.words.push(all.iter().map(|it| it.value).sum());
            all.iter().flat_map(|it| it.parameters).rev().for_each(|&it| expected.push_front(it));
        }
    }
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
