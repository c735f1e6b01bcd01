//! `check` on binaries: where it points, and what it makes of damaged ones.

use spvweld_spec::spirv::Op;
use test_support::{Finding, Peer, project_root, split_binary};

use super::Case;

/// A binary as its header and then its instructions.
struct Parts(Vec<Vec<u32>>);

impl Parts {
    fn of_text(text: &str) -> Parts {
        Parts::of(
            &crate::scratch()
                .spvweld("convert - -o - --allow target")
                .stdin(text)
                .run()
                .success()
                .stdout,
        )
    }

    fn of(bytes: &[u8]) -> Parts {
        Parts(split_binary(bytes))
    }

    fn index(&self, op: Op) -> usize {
        1 + self.0[1..].iter().position(|it| it[0] & 0xffff == op as u32).unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.concat().iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[track_caller]
    fn only_error(&self) -> Finding {
        let mut found = crate::scratch()
            .spvweld("check - --format json")
            .stdin(self.bytes())
            .run()
            .exits(1)
            .findings();
        assert_eq!(found.len(), 1, "{found:?}");
        found.remove(0)
    }
}

fn example() -> Parts {
    Parts::of_text(&std::fs::read_to_string(project_root().join("examples/reduce.mlir")).unwrap())
}

#[test]
fn the_need_of_a_type_is_placed_at_its_first_use_in_a_function() {
    let parts = Parts::of_text(
        include_str!("modules/undeclared-capability.mlir")
            .replace("[Shader]", "[Shader, Int64]")
            .as_str(),
    );
    let found = parts.only_error();
    let word = parts.0[..parts.index(Op::FMul)].concat().len() as u32;
    assert_eq!(
        (found.function.as_deref(), found.word, found.line),
        (Some("run"), Some(word), None)
    );
}

#[test]
#[ignore = "needs glslang"]
fn debug_info_gives_the_source_line() {
    let scratch = crate::scratch();
    let source = "#version 450\nlayout(binding = 0) buffer B { float x; };\nvoid main() {\n  x = 1;\n  x = float(double(x) * 3.1lf);\n}\n";
    for option in ["-g", "-gV"] {
        scratch
            .write("a.comp", source)
            .run_peer(Peer::GLSLANG, &format!("-V {option} a.comp -o a.spv"))
            .success();
        let mut parts = Parts::of(&scratch.read("a.spv"));
        parts.0.retain(|it| *it != [0x2_0000 | Op::Capability as u32, 10]);
        scratch
            .write("a.spv", parts.bytes())
            .run("check a.spv")
            .exits(1)
            .says("`Float64`")
            .says("in function `main`, from a.comp:5");
    }
}

#[test]
fn a_binary_without_an_entry_point_needs_linkage() {
    let mut parts = Parts::of_text(&Case::default().text());
    parts.0.drain(parts.index(Op::EntryPoint)..=parts.index(Op::ExecutionMode));
    assert!(parts.only_error().message.contains("`Linkage`"));
}

#[test]
fn a_misshapen_binary_gets_one_error() {
    type Damage = fn(&mut Parts);
    let damages: [(&str, Damage); 6] = [
        ("must come before", |it| {
            let (model, entry) = (it.index(Op::MemoryModel), it.index(Op::EntryPoint));
            it.0.swap(model, entry);
        }),
        ("has no terminator", |it| drop(it.0.remove(it.index(Op::Return)))),
        ("must be inside a block", |it| {
            it.0.insert(it.index(Op::Return) + 1, it.0[it.index(Op::Store)].clone())
        }),
        ("before its definition", |it| {
            let chain = it.index(Op::AccessChain);
            it.0[chain][4] = it.0[chain][2];
        }),
        ("takes a type here", |it| {
            let (load, constant) = (it.index(Op::Load), it.index(Op::Constant));
            it.0[load][1] = it.0[constant][2];
        }),
        ("between a merge instruction and its branch", |it| {
            it.0.insert(it.index(Op::SelectionMerge) + 1, vec![0x1_0000 | Op::Return as u32]);
        }),
    ];
    for (message, damage) in damages {
        let mut parts = example();
        damage(&mut parts);
        let found = parts.only_error();
        assert!(found.message.contains(message), "{found:?}");
    }
}

#[test]
fn a_matrix_whose_column_is_no_vector_does_not_derail_its_layout() {
    let block = "!spirv.struct<(!spirv.matrix<2 x vector<2xf32>> [0, ColMajor, MatrixStride=8])>";
    let global =
        format!("spirv.GlobalVariable @a bind(0, 0) : !spirv.ptr<{block}, StorageBuffer>\n");
    let mut parts = Parts::of_text(&Case::of(global).text());
    // The column becomes an integer type, whose width reads as the id of the struct.
    let (column, block) = (parts.index(Op::TypeVector), parts.index(Op::TypeStruct));
    parts.0[column] = vec![0x4_0000 | Op::TypeInt as u32, parts.0[column][1], parts.0[block][1], 0];
    let scratch = crate::scratch();
    let check = scratch.spvweld("check - --target vulkan1.1").stdin(parts.bytes());
    check.run().exits(1).says("must be a float vector type");
}

#[test]
fn no_change_of_a_few_words_crashes_a_check() {
    let (scratch, mut random) = (crate::scratch(), fastrand::Rng::with_seed(4));
    let texts = [include_str!("needs.cases"), include_str!("rules.cases")].map(Case::all).concat();
    let originals =
        texts.iter().step_by(2).map(|case| Parts::of_text(&case.text())).chain([example()]);
    for (index, original) in originals.enumerate() {
        for round in 0..40 {
            let mut parts = Parts(original.0.clone());
            for _ in 0..random.usize(1..4) {
                let part = &mut parts.0[random.usize(1..original.0.len())];
                let word = random.usize(..part.len()).max(1).min(part.len() - 1);
                part[word] = [random.u32(..24), part[word] ^ 1, u32::MAX]
                    [random.usize(..7).saturating_sub(4)];
            }
            scratch.write(format!("{index}-{round}.spv"), parts.bytes());
        }
    }
    for command in ["check . --target vulkan1.1", "check .", "requires ."] {
        let outcome = scratch.run(command).exits(1);
        assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    }
}
