use spvweld_spec::Version;
use spvweld_spec::grammar::{self, Category};
use spvweld_spec::spirv::{Decoration, Op};

use crate::shape::Shape;
use crate::*;

fn module(build: impl FnOnce(&mut Vec<u32>)) -> Vec<u32> {
    let mut words = header(Version::V1_3, 100).to_vec();
    words.instruction(Op::MemoryModel, &[0, 1]);
    build(&mut words);
    words
}

/// Function 10 switches on a 64-bit constant, whose case value looks like the id 7, and calls 20.
fn sample() -> Vec<u32> {
    module(|words| {
        words.instruction(Op::Decorate, &[30, Decoration::RelaxedPrecision as u32]);
        words.instruction(Op::DecorationGroup, &[30]);
        words.instruction(Op::GroupDecorate, &[30, 13, 4]);
        words.instruction(Op::TypeVoid, &[1]);
        words.instruction(Op::TypeFunction, &[2, 1]);
        words.instruction(Op::TypeInt, &[3, 64, 0]);
        words.instruction(Op::Constant, &[3, 4, 7, 7]);
        words.instruction(Op::SpecConstantOp, &[3, 5, Op::CompositeExtract as u32, 4, 7]);
        words.instruction(Op::NoLine, &[]);
        words.instruction(Op::Function, &[1, 10, 0, 2]);
        words.instruction(Op::Label, &[11]);
        words.instruction(Op::Switch, &[4, 12, 7, 7, 12]);
        words.instruction(Op::Label, &[12]);
        words.instruction(Op::FunctionCall, &[1, 13, 20]);
        words.instruction(Op::Return, &[]);
        words.instruction(Op::FunctionEnd, &[]);
        words.instruction(Op::Function, &[1, 20, 0, 2]);
        words.instruction(Op::FunctionEnd, &[]);
    })
}

#[test]
fn the_index_tells_ids_from_numbers() {
    let object = Object::from_words(sample()).unwrap();
    let [caller, callee] = object.functions() else { panic!("there are two functions") };
    assert_eq!(object.mentions(caller), [1, 2, 4]);
    let mut locals = Vec::new();
    object.for_each_local(caller, |id| locals.push(id));
    assert_eq!((locals, caller.local_count), (vec![11, 12, 13], 3));
    assert_eq!(object.calls(caller)[0].callee, 20);
    assert!(caller.has_body && !callee.has_body);
    assert!(object.body(caller).next().unwrap().is(Op::NoLine));
    assert_eq!(object.section(Section::Globals).len(), 5);
    object.for_each_id(0..object.words().len() as u32, |at| {
        assert_ne!(object.words()[at as usize], 7);
    });
    assert_eq!(object.used_ids(object.definition(5).unwrap()).collect::<Vec<_>>(), [3, 4]);
}

#[test]
fn a_stored_object_comes_back_with_its_whole_index() {
    let mut sparse = module(|words| {
        let name = b"GLSL.std.450\0\0\0\0".as_chunks().0.iter().map(|it| u32::from_le_bytes(*it));
        words.instruction(Op::ExtInstImport, &Vec::from_iter([3_000_000].into_iter().chain(name)));
    });
    sparse[3] = 3_000_001;
    for words in [sample(), sparse] {
        let (object, mut bytes) = (Object::from_words(words).unwrap(), Vec::new());
        object.store(&mut bytes);
        let mut rest = &bytes[..];
        let restored = Object::restore(&mut rest).unwrap();
        // Equality looks only at the words, and this at every table.
        assert!(format!("{restored:?}") == format!("{object:?}") && rest.is_empty());
        assert!((0..bytes.len()).all(|length| Object::restore(&mut &bytes[..length]).is_none()));
    }
}

#[test]
fn decoration_groups_are_written_out() {
    let object = Object::from_words(sample()).unwrap();
    assert!(object.decoration(4, Decoration::RelaxedPrecision).is_some());
    assert_eq!(object.decorations_within(object.functions()[0].range.clone()).count(), 1);
    assert_eq!(object.decorations(30).count(), 0);
}

#[test]
fn both_byte_orders_give_one_object() {
    let big: Vec<u8> = sample().iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(Object::from_bytes(&big).unwrap().words(), sample());
    assert_eq!(Object::from_bytes(&words_as_bytes(&sample())).unwrap().words(), sample());
}

#[test]
fn faults_are_named_at_their_word() {
    let fault = |tail: &[u32]| {
        let error = Object::from_words(module(|words| words.extend(tail))).unwrap_err();
        assert_eq!(error.place, 8);
        error.message
    };
    let first = |op: Op, count| first_word(op as u32, count);
    assert!(fault(&[first_word(60_000, 1)]).starts_with("the opcode 60000 is unknown, or newer"));
    assert_eq!(fault(&[0]), "this instruction has a length of zero");
    assert_eq!(
        fault(&[first(Op::TypeInt, 4), 1]),
        "the binary is cut short inside this instruction"
    );
    assert_eq!(
        fault(&[first(Op::TypeVoid, 2), 100]),
        "%100 is not an id: ids are from 1 and below 100"
    );
    assert_eq!(
        fault(&[first(Op::TypeFunction, 3), 1, 9]),
        "`OpTypeFunction` uses %9, which is never defined"
    );
    assert_eq!(fault(&[first(Op::Extension, 2), !0]), "`OpExtension` has a string without an end");
}

#[test]
fn no_cut_or_changed_word_panics() {
    let sample = sample();
    for index in 0..sample.len() {
        let cut = Object::from_words(sample[..index].to_vec());
        assert!(cut.is_err() || cut.unwrap().functions().is_empty());
        for value in [0, 1, 12, 0x1_0000, 0x3_0000, 0x7fff_0000, u32::MAX] {
            for changed in [value, sample[index] ^ value] {
                let mut words = sample.clone();
                words[index] = changed;
                drop(Object::from_words(words));
            }
        }
    }
}

#[test]
fn the_shape_of_every_opcode_agrees_with_the_walk() {
    let mut compared = 0;
    for row in grammar::instructions() {
        // As memory operands, 2 is `Aligned`.
        for (word_count, operand) in (1..20).flat_map(|count| [(count, 1), (count, 2)]) {
            let mut words = vec![operand; word_count];
            words[0] = first_word(row.opcode, word_count);
            let Some(count) = Shape::of(row.opcode).leading_ids(&words) else { continue };
            let instruction = Instruction::at(&words, 0).unwrap();
            let mut ids = Vec::new();
            let visit = |it: WalkedOperand| {
                ids.extend((it.kind.category() == Category::Id).then_some(it.index))
            };
            walk_operands(&words, &Definitions::default(), instruction, visit).unwrap();
            assert_eq!(ids, (1..=count).collect::<Vec<_>>(), "{}", row.name);
            compared += 1;
        }
    }
    assert!(compared > 500);
}
