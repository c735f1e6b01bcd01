//! Each instruction and enumerant of the Khronos grammar goes from a binary to text and back. The
//! operands are made up from the grammar, so a newer grammar is covered as soon as it is generated.

use spvweld_binary::{Id, Instruction, Object, Writer, first_word, header};
use spvweld_decode::{Decoded, decode};
use spvweld_encode::{Bodies, ModuleSource, assemble};
use spvweld_ir::{Body, parser, verifier};
use spvweld_spec::Version;
use spvweld_spec::grammar::{self, Category, Class, ExtendedSet, Kind, Operand, Quantifier};
use spvweld_spec::spirv::Op;

const VOID: Id = 1;
const SIGNATURE: Id = 2;
const INT: Id = 3;
const ONE: Id = 4;
const MAIN: Id = 5;
const LABEL: Id = 6;
const RESULT: Id = 7;
const USER: Id = 8;
const STRUCT: Id = 9;
const POINTER: Id = 10;
const VARIABLE: Id = 11;
const SET: Id = 12;

/// Adds words for `operands`. One of the kind of `choice` has that value.
fn add_operands(operands: &[Operand], choice: Option<(Kind, u32)>, words: &mut Vec<u32>) {
    for (index, operand) in operands.iter().enumerate() {
        let leads_to_choice =
            choice.is_some_and(|(kind, _)| operands[index..].iter().any(|it| it.kind == kind));
        let chosen = choice.filter(|&(kind, _)| kind == operand.kind).map(|(_, value)| value);
        if operand.quantifier == Quantifier::One || leads_to_choice {
            add_operand(operand.kind, chosen, words);
        }
    }
}

fn add_operand(kind: Kind, chosen: Option<u32>, words: &mut Vec<u32>) {
    match (kind, kind.category()) {
        (Kind::IdResultType, _) => words.push(INT),
        (Kind::IdResult, _) => words.push(RESULT),
        (Kind::LiteralString, _) => words.string("text"),
        (_, Category::Id) => words.push(ONE),
        (_, Category::Literal) => words.push(1),
        (_, Category::Composite) => {
            kind.bases().iter().for_each(|&it| add_operand(it, None, words))
        }
        (_, Category::ValueEnum | Category::BitEnum) => {
            let value = chosen.unwrap_or(kind.enumerants()[0].value);
            words.push(value);
            add_operands(kind.enumerant(value).unwrap().parameters, None, words);
        }
    }
}

/// The operands of a core instruction. Every id is that of a constant, except a first one that
/// has to be a function, a type or something to decorate.
fn core_operands(row: &grammar::Instruction, choice: Option<(Kind, u32)>) -> Vec<u32> {
    let mut words = Vec::new();
    add_operands(row.operands, choice, &mut words);
    let first_id = match row.class {
        _ if row.name == "ConditionalEntryPointINTEL" => {
            words[2] = MAIN;
            return words;
        }
        _ if row.name.starts_with("Conditional") => return words,
        Class::ModeSetting => MAIN,
        Class::Annotation if row.name.starts_with("Member") => STRUCT,
        Class::Annotation => VARIABLE,
        _ if row.name.starts_with("Type") => INT,
        _ => return words,
    };
    let position = row.operands.iter().position(|operand| operand.kind == Kind::IdRef);
    position.and_then(|it| words.get_mut(it)).into_iter().for_each(|word| *word = first_id);
    words
}

/// A module with the instruction of these `operands` in its place. It need not be valid.
fn module(row: &grammar::Instruction, set: Option<&ExtendedSet>, operands: &[u32]) -> Vec<u32> {
    let op = Op::from_u32(row.opcode).unwrap();
    let is_type = row.name.starts_with("Type");
    let is_early = matches!(row.class, Class::ModeSetting | Class::Annotation);
    let place = |words: &mut Vec<u32>, is_here: bool| {
        if is_here {
            words.push(first_word(row.opcode, operands.len() + 1));
            words.extend(operands);
        }
    };
    let is_global =
        row.has_result() && !row.has_result_type() || row.class == Class::ConstantCreation;
    let mut words = header(Version::V1_6, SET + 1).to_vec();
    if let Some(set) = set {
        let mut import = vec![SET];
        import.string(set.name);
        words.instruction(Op::ExtInstImport, &import);
    }
    words.instruction(Op::MemoryModel, &[0, 1]);
    place(&mut words, is_early);
    words.instruction(Op::TypeVoid, &[VOID]);
    words.instruction(Op::TypeFunction, &[SIGNATURE, VOID]);
    words.instruction(Op::TypeInt, &[INT, 32, 0]);
    words.instruction(Op::SpecConstant, &[INT, ONE, 1]);
    words.instruction(Op::TypeStruct, &[STRUCT, INT, INT]);
    words.instruction(Op::TypePointer, &[POINTER, 6, STRUCT]);
    words.instruction(Op::Variable, &[POINTER, VARIABLE, 6]);
    place(&mut words, is_global);
    if is_type {
        words.instruction(Op::SpecConstant, &[RESULT, USER, 1]);
    }
    words.instruction(Op::Function, &[VOID, MAIN, 0, SIGNATURE]);
    words.instruction(Op::Label, &[LABEL]);
    place(&mut words, !is_early && !is_global);
    if is_global && row.has_result_type() {
        words.instruction(Op::Not, &[INT, USER, RESULT]);
    }
    if !op.ends_block() {
        words.instruction(Op::Return, &[]);
    }
    words.instruction(Op::FunctionEnd, &[]);
    words
}

/// The words of each instruction with this opcode, with zero for each id.
fn literals(object: &Object, opcode: u32) -> Vec<Vec<u32>> {
    let masked = |it: Instruction<'_>| {
        it.range()
            .zip(it.words)
            .map(|(at, &word)| if object.is_id(at) { 0 } else { word })
            .collect()
    };
    object.instructions().filter(|it| it.opcode() == opcode).map(masked).collect()
}

fn round_trip(words: Vec<u32>, opcode: u32) -> Result<(), String> {
    let before = Object::from_words(words).map_err(|error| error.message)?;
    let text = decode(&before).and_then(Decoded::into_text).map_err(|error| error.message)?.text;
    let parse = parser::parse(&text, parser::ParseOptions::default());
    let mut errors = parse.diagnostics.iter().cloned().chain(verifier::verify_file(&parse.body));
    errors.next().map_or(Ok(()), |error| Err(error.message))?;
    let module = parse.body.ops_in(Body::ROOT).next().unwrap();
    let assembled = assemble(ModuleSource::whole(module), Bodies::Inline);
    assembled.diagnostics.first().map_or(Ok(()), |error| Err(error.message.clone()))?;
    let after = Object::from_words(assembled.words).map_err(|error| error.message)?;
    let (before, after) = (literals(&before, opcode), literals(&after, opcode));
    match before.iter().all(|it| after.contains(it)) {
        true => Ok(()),
        false => Err(format!("{before:?} became {after:?}")),
    }
}

/// Whether the instruction only makes sense among others, or has no op of its own in text. Tests of
/// whole modules cover these.
fn needs_context(row: &grammar::Instruction) -> bool {
    use Op::*;
    let op = Op::from_u32(row.opcode).unwrap();
    row.name.contains("Continued")
        || row.class == Class::Debug
        || matches!(op, Function | FunctionParameter | FunctionEnd | FunctionCall | Label | Phi)
        || matches!(op, Branch | BranchConditional | Switch | SelectionMerge | LoopMerge)
        || matches!(op, MemoryModel | ExtInstImport | ExtInst | ExtInstWithForwardRefsKHR)
        || matches!(op, TypeForwardPointer | GraphARM | GraphEndARM)
        || matches!(op, Undef | ConstantNull | CopyObject | CopyLogical | Bitcast)
}

/// Whether `row` is the instruction for the parameters of the chosen decoration or execution mode.
fn fits_parameters(row: &grammar::Instruction, choice: Option<(Kind, u32)>) -> bool {
    let Some(chosen) = choice.and_then(|(kind, value)| kind.enumerant(value)) else {
        return false;
    };
    let takes_ids = chosen.parameters.iter().any(|it| it.kind.category() == Category::Id);
    let is_text = matches!(chosen.name, "UserSemantic" | "UserTypeGOOGLE");
    row.name.contains("Id") == takes_ids && row.name.ends_with("String") == is_text
}

#[test]
fn each_instruction_with_each_enumerant_comes_back() {
    let mut failures = Vec::new();
    for row in grammar::instructions().iter().filter(|row| !needs_context(row)) {
        let kinds = row.operands.iter().map(|operand| operand.kind);
        let choices =
            kinds.flat_map(|kind| kind.enumerants().iter().map(move |it| (kind, it.value)));
        for choice in choices.map(Some).chain([None]) {
            let operands = core_operands(row, choice);
            let has_variants =
                row.class == Class::Annotation || row.name.starts_with("ExecutionMode");
            if has_variants && !fits_parameters(row, choice) {
                continue;
            }
            if let Err(why) = round_trip(module(row, None, &operands), row.opcode) {
                failures.push(format!("{} {choice:?}: {why}", row.name));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_extended_instruction_comes_back() {
    let carrier = grammar::instruction(Op::ExtInst as u32).unwrap();
    let mut failures = Vec::new();
    for set in ExtendedSet::all() {
        for row in set.instructions() {
            let mut operands = vec![INT, RESULT, SET, row.opcode];
            add_operands(row.operands, None, &mut operands);
            if let Err(why) = round_trip(module(carrier, Some(set), &operands), carrier.opcode) {
                failures.push(format!("{} {}: {why}", set.name, row.name));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
