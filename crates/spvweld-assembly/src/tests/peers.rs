//! The whole grammar, in both directions, against spirv-as and spirv-dis.

use spvweld_binary::{read_words, words_as_bytes};
use spvweld_spec::grammar::{self, Category, ExtendedSet, Kind, Operand};
use test_support::Peer;

use super::{FLOAT_TYPES, float_constants, module};
use crate::disassemble;

/// Checks that `text` gives spirv-as's words, but for the generator's number, and returns them.
#[track_caller]
fn assert_same_words(text: &str) -> Vec<u32> {
    let binary = Peer::SPIRV_AS.pipe("- -o -", text).success().stdout;
    let mut words = read_words(&binary).unwrap();
    words[2] = 0;
    assert!(module(text) == words, "the words differ from spirv-as's");
    words
}

/// Checks that `text` gives spirv-as's words, and that those give spirv-dis's text.
#[track_caller]
fn assert_agreement(text: &str) {
    let words = assert_same_words(text);
    let binary = words_as_bytes(&words);
    let theirs = String::from_utf8(Peer::SPIRV_DIS.pipe("-", &binary).success().stdout).unwrap();
    let ours = disassemble(&words).unwrap();
    assert_eq!(ours.lines().count(), theirs.lines().count());
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert!(ours == theirs || ours.starts_with("; Generator:"), "\n{ours}\n{theirs}");
    }
    assert!(module(&theirs) == words, "spirv-dis's text gives other words");
}

/// Writes instructions whose ids are all `%int`, `%one` or `%set`.
struct Sampler {
    text: String,
}

impl Sampler {
    fn new(set: &str) -> Sampler {
        let text = format!(
            "%set = OpExtInstImport \"{set}\"\n%int = OpTypeInt 32 1\n%one = OpConstant %int 1\n"
        );
        Sampler { text }
    }

    /// Adds a line that starts with `head`. An operand of the `chosen` kind is the chosen enumerant.
    fn add(
        &mut self,
        has_result: bool,
        head: &str,
        operands: &[Operand],
        chosen: Option<(Kind, &str)>,
    ) {
        let result = if has_result { format!("%r{} = ", self.text.len()) } else { String::new() };
        self.text += &format!("{result}{head}{}\n", sample(operands, chosen));
    }
}

fn sample(operands: &[Operand], chosen: Option<(Kind, &str)>) -> String {
    operands.iter().map(|operand| sample_of(operand.kind, chosen)).collect()
}

fn sample_of(kind: Kind, chosen: Option<(Kind, &str)>) -> String {
    match (kind, kind.category()) {
        (Kind::IdResult, _) => String::new(),
        (Kind::IdResultType, _) => " %int".into(),
        (_, Category::Id) => " %one".into(),
        (Kind::LiteralString, _) => " \"NonSemantic.Sample\"".into(),
        (Kind::LiteralSpecConstantOpInteger, _) => " CompositeExtract %one 2".into(),
        (_, Category::Literal) => " 16".into(),
        (_, Category::Composite) => {
            kind.bases().iter().map(|&base| sample_of(base, chosen)).collect()
        }
        _ => {
            let name =
                chosen.filter(|it| it.0 == kind).map_or(kind.enumerants()[0].name, |it| it.1);
            format!(" {name}{}", sample(kind.enumerant_named(name).unwrap().parameters, chosen))
        }
    }
}

/// Each enumerant of the kinds that `operands` have, or have through parameters, and not yet `seen`.
fn new_enumerants(operands: &[Operand], seen: &mut Vec<Kind>) -> Vec<(Kind, &'static str)> {
    let mut found = Vec::new();
    for kind in operands.iter().map(|operand| operand.kind) {
        if !seen.contains(&kind) {
            seen.push(kind);
            let names = kind.enumerants().iter().flat_map(|it| it.aliases.iter().chain([&it.name]));
            found.extend(names.map(|&name| (kind, name)));
        }
    }
    found
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn every_opcode_and_enumerant_agrees_with_the_peers() {
    let mut sampler = Sampler::new("GLSL.std.450");
    // The encodings need their own widths, and have their own test.
    let mut seen = vec![Kind::FPEncoding];
    for row in grammar::instructions() {
        for name in row.aliases.iter().chain([&row.name]) {
            match row.operands.get(3).map(|operand| operand.kind) {
                Some(Kind::LiteralExtInstInteger) => {
                    sampler.add(true, &format!("Op{name} %int %set Sqrt %one"), &[], None)
                }
                _ => sampler.add(row.has_result(), &format!("Op{name}"), row.operands, None),
            }
        }
        for (kind, name) in new_enumerants(row.operands, &mut seen) {
            let head = format!("Op{}", row.name);
            sampler.add(row.has_result(), &head, row.operands, Some((kind, name)));
            // Kinds such as `BuiltIn` occur only as the parameter of an enumerant.
            let parameters = kind.enumerant_named(name).unwrap().parameters;
            for inner in new_enumerants(parameters, &mut seen) {
                let before = &row.operands[..row.operands.len() - 1];
                let head = format!("{head}{} {name}", sample(before, None));
                sampler.add(row.has_result(), &head, parameters, Some(inner));
            }
        }
    }
    assert_same_words(&disassemble(&assert_same_words(&sampler.text)).unwrap());
    // spirv-dis 2026.4 stops with an internal error at the operand of `InitModeALTERA`.
    let lines = sampler.text.lines().filter(|line| !line.contains(" InitMode"));
    // Names come only from what precedes the functions, where a module has its types.
    let mut lines: Vec<_> = lines.collect();
    lines.sort_by_key(|line| line.contains("OpFunction "));
    assert_agreement(&lines.join("\n"));
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn every_extended_instruction_agrees_with_the_peers() {
    for set in ExtendedSet::all() {
        let revision = if set.name.ends_with('.') { "100" } else { "" };
        let mut sampler = Sampler::new(&format!("{}{revision}", set.name));
        let mut seen = Vec::new();
        for row in set.instructions() {
            // The peers know the instruction of this set only by its number.
            let name = if set.name == "NonSemantic.DebugBreak" { "1" } else { row.name };
            let head = format!("OpExtInst %int %set {name}");
            sampler.add(true, &head, row.operands, None);
            for chosen in new_enumerants(row.operands, &mut seen) {
                sampler.add(true, &head, row.operands, Some(chosen));
            }
        }
        assert_agreement(&sampler.text);
    }
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn every_built_in_is_named_as_by_the_peers() {
    let declare =
        |name| format!("OpDecorate %{name} BuiltIn {name}\n%{name} = OpDecorationGroup\n");
    assert_agreement(
        &Kind::BuiltIn.enumerants().iter().map(|it| declare(it.name)).collect::<String>(),
    );
}

#[test]
#[ignore = "needs spirv-as and spirv-dis"]
fn every_float_format_agrees_with_the_peers() {
    for (operands, width) in FLOAT_TYPES {
        let words = module(&float_constants(operands, width));
        let text = disassemble(&words).unwrap();
        assert!(assert_same_words(&text) == words);
        // spirv-as cannot read back what spirv-dis writes for the values that we spell otherwise.
        let is_spelled_alike =
            |line: &&str| !line.contains('!') && (width >= 8 || !line.contains("0."));
        assert_agreement(&text.lines().filter(is_spelled_alike).collect::<Vec<_>>().join("\n"));
    }
}
