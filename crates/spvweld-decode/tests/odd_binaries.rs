//! Binaries that are damaged, deep or long get a text or an error, on a small stack.

use spvweld_binary::{Object, Writer, header};
use spvweld_decode::{Decoded, decode};
use spvweld_encode::{Bodies, ModuleSource, assemble};
use spvweld_ir::{Body, parser, verifier};
use spvweld_spec::Version;
use spvweld_spec::spirv::Op;

/// The binary of a text that has no error.
fn encoded(text: &str) -> Vec<u32> {
    let parse = parser::parse(text, parser::ParseOptions::default());
    assert_eq!([parse.diagnostics, verifier::verify_file(&parse.body)].concat(), []);
    let module = parse.body.ops_in(Body::ROOT).next().unwrap();
    let assembled = assemble(ModuleSource::whole(module), Bodies::Inline);
    assert_eq!(assembled.diagnostics, []);
    assembled.words
}

/// The text, or else the error's message.
fn text_of(words: Vec<u32>) -> Result<String, String> {
    let object = Object::from_words(words).map_err(|error| error.message)?;
    Ok(decode(&object).and_then(Decoded::into_text).map_err(|error| error.message)?.text)
}

#[test]
fn a_damaged_binary_never_panics() {
    let texts = [
        include_str!("../../../examples/scan.mlir"),
        include_str!("../../../tests/decode/extended.mlir"),
    ];
    let originals = [encoded(texts[0]), encoded(texts[1]), nested_loops(3)];
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("SPVWELD_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut decoded = 0;
    for round in 0..rounds {
        let mut words = originals[round % originals.len()].clone();
        for _ in 0..random.u32(1..3) {
            let (at, other) = (random.usize(5..words.len()), random.usize(5..words.len()));
            // Another id, or another instruction of the same length, mostly keeps the grammar.
            words[at] = match words[at] >> 16 {
                0 => random.u32(..words[3]),
                length => length << 16 | words[other] & 0xffff,
            };
        }
        decoded += usize::from(text_of(words).is_ok());
    }
    assert!(decoded > rounds / 10, "only {decoded} came as far as a text");
}

const VOID: u32 = 1;
const BOOL: u32 = 2;
const SIGNATURE: u32 = 3;
const CONDITION: u32 = 4;
const MAIN: u32 = 5;
const FIRST_FREE: u32 = 10;

/// A shader with more `globals`, and one function of these `blocks`.
fn module(globals: &[u32], blocks: &[u32]) -> Vec<u32> {
    let mut words =
        header(Version::V1_0, FIRST_FREE + (globals.len() + blocks.len()) as u32 / 2).to_vec();
    words.instruction(Op::Capability, &[1]);
    words.instruction(Op::MemoryModel, &[0, 1]);
    words.instruction(Op::TypeVoid, &[VOID]);
    words.instruction(Op::TypeBool, &[BOOL]);
    words.instruction(Op::TypeFunction, &[SIGNATURE, VOID]);
    words.instruction(Op::SpecConstantTrue, &[BOOL, CONDITION]);
    words.extend(globals);
    words.instruction(Op::Function, &[VOID, MAIN, 0, SIGNATURE]);
    words.instruction(Op::Label, &[FIRST_FREE - 1]);
    words.extend(blocks);
    words.instruction(Op::Return, &[]);
    words.instruction(Op::FunctionEnd, &[]);
    words
}

/// Loops within each other, each with a phi, and a selection that breaks out of it.
fn nested_loops(depth: u32) -> Vec<u32> {
    let ids =
        |level: u32| std::array::from_fn::<_, 7, _>(|index| FIRST_FREE + level * 7 + index as u32);
    let (mut blocks, mut before) = (Vec::new(), FIRST_FREE - 1);
    for [header, phi, body, leave, inner, continuing, merge] in (0..depth).map(ids) {
        blocks.instruction(Op::Branch, &[header]);
        blocks.instruction(Op::Label, &[header]);
        blocks.instruction(Op::Phi, &[BOOL, phi, CONDITION, before, phi, continuing]);
        blocks.instruction(Op::LoopMerge, &[merge, continuing, 0]);
        blocks.instruction(Op::Branch, &[body]);
        blocks.instruction(Op::Label, &[body]);
        blocks.instruction(Op::SelectionMerge, &[inner, 0]);
        blocks.instruction(Op::BranchConditional, &[phi, leave, inner]);
        blocks.instruction(Op::Label, &[leave]);
        blocks.instruction(Op::Branch, &[merge]);
        blocks.instruction(Op::Label, &[inner]);
        before = inner;
    }
    for [header, .., continuing, merge] in (0..depth).rev().map(ids) {
        blocks.instruction(Op::Branch, &[continuing]);
        blocks.instruction(Op::Label, &[continuing]);
        blocks.instruction(Op::Branch, &[header]);
        blocks.instruction(Op::Label, &[merge]);
    }
    module(&[], &blocks)
}

#[test]
fn constructs_are_regions_up_to_the_limit_and_flat_beyond_it() {
    for (depth, spelling) in [(119, "spirv.mlir.loop"), (1000, "spvweld.op LoopMerge")] {
        let text = text_of(nested_loops(depth)).unwrap();
        assert_eq!(text.matches(spelling).count(), depth as usize);
        assert_eq!(text_of(encoded(&text)).unwrap(), text);
    }
}

/// Each struct has `width` members of the one before, and a function uses the last.
fn nested_structs(depth: u32, width: usize) -> Result<String, String> {
    let (mut globals, mut blocks, mut member) = (Vec::new(), Vec::new(), BOOL);
    for id in FIRST_FREE..FIRST_FREE + depth {
        globals.instruction(Op::TypeStruct, &[vec![id], vec![member; width]].concat());
        member = id;
    }
    globals.instruction(Op::TypePointer, &[6, 7, member]);
    blocks.instruction(Op::Variable, &[6, 7, 7]);
    text_of(module(&globals, &blocks))
}

#[test]
fn a_type_that_text_cannot_hold_is_an_error() {
    encoded(&nested_structs(100, 1).unwrap());
    assert_eq!(
        nested_structs(5000, 1).unwrap_err(),
        "`OpTypeStruct` nests more than 120 levels deep"
    );
    assert_eq!(
        nested_structs(60, 2).unwrap_err(),
        "`OpTypeStruct` makes a type that is too large to write out"
    );
}

#[test]
fn a_long_chain_of_specialization_constants_comes_back() {
    let (mut globals, mut blocks, mut last) = (Vec::new(), Vec::new(), CONDITION);
    for id in FIRST_FREE..FIRST_FREE + 3000 {
        globals.instruction(Op::SpecConstantOp, &[BOOL, id, Op::LogicalNot as u32, last]);
        last = id;
    }
    blocks.instruction(Op::LogicalNot, &[BOOL, 6, last]);
    let words = encoded(&text_of(module(&globals, &blocks)).unwrap());
    assert_eq!(
        spvweld_binary::instructions(&words).filter(|it| it.is(Op::SpecConstantOp)).count(),
        3000
    );
}

const TOO_LONG: &str = "the text would repeat more than";
const INTEGER: u32 = 6;

/// An integer type, and a constant of it with the id 7.
fn integer(value: u32) -> Vec<u32> {
    let mut globals = Vec::new();
    globals.instruction(Op::TypeInt, &[INTEGER, 32, 0]);
    globals.instruction(Op::Constant, &[INTEGER, 7, value]);
    globals
}

#[test]
fn constants_that_double_are_not_written_out_without_end() {
    let (mut globals, mut blocks) = (integer(2), Vec::new());
    let (mut ty, mut constant) = (INTEGER, 7);
    for id in (FIRST_FREE..).step_by(2).take(16) {
        globals.instruction(Op::TypeArray, &[id, ty, 7]);
        globals.instruction(Op::ConstantComposite, &[id, id + 1, constant, constant]);
        (ty, constant) = (id, id + 1);
    }
    let outer = constant + 1;
    globals.instruction(Op::TypeArray, &[outer, ty, 7]);
    for id in (outer + 1..).step_by(2).take(100) {
        globals.instruction(Op::ConstantComposite, &[outer, id, constant, constant]);
        blocks.instruction(Op::CompositeExtract, &[ty, id + 1, id, 0]);
    }
    assert!(text_of(module(&globals, &blocks)).unwrap_err().starts_with(TOO_LONG));
}

#[test]
fn phis_are_not_written_out_for_each_case_without_end() {
    let (mut blocks, count) = (Vec::new(), 5000);
    let cases = (0..count).flat_map(|case| [case, 8]);
    blocks.instruction(Op::Switch, &[7, 8].into_iter().chain(cases).collect::<Vec<_>>());
    blocks.instruction(Op::Label, &[8]);
    for id in FIRST_FREE..FIRST_FREE + count {
        blocks.instruction(Op::Phi, &[INTEGER, id, 7, FIRST_FREE - 1]);
    }
    assert!(text_of(module(&integer(1), &blocks)).unwrap_err().starts_with(TOO_LONG));
}

#[test]
fn a_huge_null_and_a_tensor_of_a_huge_rank_stay_instructions() {
    let (mut globals, mut blocks, rank) = (integer(30_000), Vec::new(), 30_000);
    globals.instruction(Op::Constant, &[INTEGER, 8, 1]);
    globals.instruction(Op::TypeArray, &[10, INTEGER, 7]);
    globals.instruction(Op::ConstantComposite, &[vec![10, 11], vec![8; rank]].concat());
    globals.instruction(Op::TypeTensorARM, &[12, INTEGER, 7, 11]);
    for (ty, null) in [(10, 13), (12, 15)] {
        globals.instruction(Op::ConstantNull, &[ty, null]);
        blocks.instruction(Op::CopyObject, &[ty, null + 1, null]);
    }
    let text = text_of(module(&globals, &blocks)).unwrap();
    assert_eq!(text.matches("= ConstantNull()").count(), 2);
}

#[test]
fn a_word_leads_to_the_line_of_its_op_or_of_what_is_around_it() {
    let mut blocks = Vec::new();
    blocks.instruction(Op::LogicalNot, &[BOOL, 6, CONDITION]);
    let object = Object::from_words(module(&[], &blocks)).unwrap();
    let text = decode(&object).unwrap().into_text().unwrap();
    for (op, expected) in [
        (Op::MemoryModel, "spirv.module"),
        (Op::SpecConstantTrue, "spirv.SpecConstant"),
        (Op::Label, "spirv.func"),
        (Op::LogicalNot, "spirv.LogicalNot"),
        (Op::FunctionEnd, "spirv.func"),
    ] {
        let instruction =
            spvweld_binary::instructions(object.words()).find(|it| it.is(op)).unwrap();
        let mut lines = text.text[text.offset_of(instruction.end() - 1) as usize..].lines();
        assert!(lines.next().unwrap().contains(expected), "{op:?}");
    }
}
