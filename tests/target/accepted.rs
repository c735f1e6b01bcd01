//! What spirv-val accepts is no error, and what is newer than the grammar is called that.

use spvweld_spec::grammar::DATE;
use spvweld_spec::spirv::Op;
use test_support::{Peer, Scratch, files_below, project_root, split_binary};

use super::Case;

#[test]
fn valid_modules_pass_a_check_a_link_and_a_trip_through_text() {
    put_valid_modules_through(|_, _| {});
}

#[test]
#[ignore = "needs spirv-val"]
fn valid_modules_stay_valid_through_a_link_and_through_text() {
    put_valid_modules_through(|target, binary| drop(Peer::validate(target, binary).success()));
}

/// `judge` is given the option for the target, and each binary that is read or written.
fn put_valid_modules_through(judge: fn(&str, &[u8])) {
    let files = files_below(&project_root().join("tests/target/valid"), ".spvasm");
    assert!(!files.is_empty());
    for file in files {
        let (scratch, source) = (crate::scratch(), std::fs::read_to_string(&file).unwrap());
        println!("{}", file.display());
        let environment = source.lines().next().unwrap().strip_prefix("; target-env: ").unwrap();
        let target = format!("--target-env {environment}");
        scratch.write("in.spv", crate::assemble(&source));
        scratch.run(&format!("check in.spv {target}")).success();
        scratch.run(&format!("link in.spv -o linked.spv {target}")).success();
        scratch.run("convert in.spv -o text.mlir").success();
        scratch.run(&format!("convert text.mlir -o back.spv {target}")).success();
        for output in ["in.spv", "linked.spv", "back.spv"] {
            judge(&target, &scratch.read(output));
        }
    }
}

const NEW_CAPABILITY: [u32; 2] = [2 << 16 | Op::Capability as u32, 60_001];
const NEW_EXTENSION: [u32; 3] =
    [3 << 16 | Op::Extension as u32, u32::from_le_bytes(*b"SPV_"), u32::from_le_bytes(*b"new\0")];

/// A folder whose `in.spv` is a small shader, as `edit` leaves its header and instructions.
fn folder_with(edit: impl FnOnce(&mut Vec<Vec<u32>>)) -> Scratch {
    let scratch = crate::scratch();
    let text = Case::default().text_requiring(Some("v1.0, [Shader], [SPV_KHR_multiview]"));
    let mut parts = split_binary(&scratch.spvweld("convert - -o -").stdin(text).run().stdout);
    edit(&mut parts);
    scratch.write("in.spv", Vec::from_iter(parts.concat().iter().flat_map(|it| it.to_le_bytes())));
    scratch
}

#[test]
fn a_newer_capability_or_extension_is_carried_along_with_a_warning() {
    let scratch = folder_with(|parts| {
        parts.splice(2..2, [NEW_CAPABILITY.to_vec(), NEW_EXTENSION.to_vec()]);
    });
    let found = scratch.run("check in.spv --target vulkan1.2 --format json").success().findings();
    let codes: Vec<_> = found.iter().map(|it| it.code.as_str()).collect();
    assert_eq!(codes, ["target/newer-than-grammar"; 2]);
    assert!(found.iter().all(|it| it.message.contains(DATE)), "{found:?}");
    scratch.run("requires in.spv").success().says("capability 60001");

    let routes: [&[&str]; 5] = [
        &["link in.spv -o out.spv --target vulkan1.2"],
        &["link in.spv -o out.spv --strip-unused"],
        &["opt in.spv --canonicalize -o out.spv"],
        &["convert in.spv -o out.mlir", "convert out.mlir -o out.spv"],
        &["link in.spv -o out.mlir", "link out.mlir -o joined.mlir", "link joined.mlir -o out.spv"],
    ];
    for route in routes {
        for command in route {
            scratch.run(command).success().says("capability 60001");
        }
        let parts = split_binary(&scratch.read("out.spv"));
        assert_eq!(parts[2], NEW_CAPABILITY, "{route:?}");
        let extensions = parts.iter().filter(|it| it[0] & 0xffff == Op::Extension as u32);
        assert_eq!(extensions.count(), 2, "{route:?}");
        assert!(parts[3..5].contains(&NEW_EXTENSION.to_vec()), "{route:?}");
    }
}

#[test]
fn a_newer_number_that_hides_the_operands_is_an_error_with_the_grammars_date() {
    type Edit = fn(&mut Vec<Vec<u32>>);
    let edits: [(Edit, &str); 3] = [
        (|parts| parts.push(vec![1 << 16 | 60_001]), "the opcode 60001"),
        (|parts| parts[0][1] = 0x1_0700, "the version 0x00010700"),
        (|parts| parts[3][2] = 60_001, "the MemoryModel 60001"),
    ];
    for (edit, subject) in edits {
        folder_with(edit).run("check in.spv").exits(1).says(subject).says("newer").says(DATE);
    }
}

#[test]
fn the_version_has_the_grammars_date() {
    assert!(crate::scratch().run("--version").success().text().contains(DATE));
}
