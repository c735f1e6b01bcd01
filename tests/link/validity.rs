//! No command writes an invalid binary, and the shortcuts of the check of a link lose nothing.

use std::path::Path;

use fastrand::Rng;
use spvweld_binary::{Object, read_words};
use spvweld_db::link::{GroupDefinition, GroupMember, LinkGroup, LinkRequest, Options, link};
use spvweld_db::{Contents, Database, File, is_sound};
use spvweld_spec::Target;

use super::assembly::{assemble, disassemble};
use super::cases::{inputs, paths, read, shipping_options};

const PART: &str = r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.func @main() "None" { spirv.Return }
}"#;

const KERNEL: &str = "module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @m {
    gpu.func @k() kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} { gpu.return }
  }
}";

/// It is valid only with `--relax-logical-pointer`.
const POINTER_IN_VARIABLE: &str = "; target-env: spv1.3
#shader
#export help
#types
%pointer = OpTypePointer Private %u32
%holder = OpTypePointer Function %pointer
#function help
%variable = OpVariable %holder Function
#end";

#[test]
fn a_module_without_an_entry_point_is_written_as_a_library_or_refused() {
    let scratch = crate::scratch();
    scratch.write("part.mlir", PART).write("kernel.mlir", KERNEL);
    for command in ["convert part.mlir", "opt part.mlir --canonicalize"] {
        scratch.run(&format!("{command} -o part.spv")).success();
        assert!(disassemble(&scratch.read("part.spv")).contains("OpCapability Linkage"));
        scratch.run("check part.spv").success();
        let for_device = format!("{command} -o refused.spv --target vulkan1.1");
        scratch.run(&for_device).exits(1).says("no entry point");
    }
    for later_pass in ["--spirv-update-vce", "--canonicalize"] {
        let lower = format!("opt kernel.mlir --convert-gpu-to-spirv {later_pass} -o refused.spv");
        scratch.run(&lower).exits(1).says("--spirv-lower-abi-attrs");
    }
    assert!(!scratch.path("refused.spv").exists());
}

#[test]
fn a_fault_between_inputs_that_are_only_joined_is_refused() {
    let mesh = |vendor: &str| {
        assemble(&format!(
            "; target-env: spv1.4
            OpCapability MeshShading{vendor}
            OpExtension \"SPV_{vendor}_mesh_shader\"
            OpMemoryModel Logical GLSL450
            OpEntryPoint Mesh{vendor} %main \"{vendor}\"
            OpExecutionMode %main LocalSize 1 1 1
            OpExecutionMode %main OutputVertices 1
            OpExecutionMode %main OutputPrimitivesEXT 1
            OpExecutionMode %main OutputPoints
            #types
            %pointer = OpTypePointer Private %u32
            %own = OpVariable %pointer Private
            #function main
            #end"
        ))
    };
    let scratch = crate::scratch();
    scratch.write("nv.spv", mesh("NV")).write("ext.spv", mesh("EXT"));
    scratch.run("check nv.spv ext.spv --max-global-variables 1").success();
    scratch.run("link nv.spv ext.spv -o out.spv").exits(1).says("in the linked module");
    scratch.write("other.spv", mesh("EXT"));
    let twice = "link ext.spv other.spv --entry-names number -o out.spv";
    scratch.run(&format!("{twice} --max-global-variables 1")).exits(1);
    scratch.run(twice).success();
}

#[test]
fn a_need_that_only_the_whole_binary_shows_keeps_text_from_being_written() {
    let text = r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, GroupNonUniformBallot], []> {
      spirv.func @main() "None" {
        %subgroup = spirv.Constant 3 : i32
        %lane = spirv.Undef : i32
        %0 = spvweld.op GroupNonUniformBroadcast(%subgroup, %subgroup, %lane) : (i32, i32, i32) -> i32
        spirv.Return
      }
      spirv.EntryPoint "GLCompute" @main
      spirv.ExecutionMode @main "LocalSize", 1, 1, 1
    }"#;
    let scratch = crate::scratch();
    scratch.write("a.mlir", text);
    for command in ["convert", "link", "opt"] {
        scratch
            .run(&format!("{command} a.mlir -o out.spv"))
            .exits(1)
            .says("target/version-too-low");
    }
}

#[test]
fn a_relaxed_rule_is_relaxed_for_the_inputs_and_the_cache_tells_it_apart() {
    let scratch = crate::scratch();
    scratch.write("a.spv", assemble(POINTER_IN_VARIABLE));
    scratch.write("spvweld.toml", "[[link]]\ninputs = [\"a.spv\"]\noutput = \"out/b.spv\"\n");
    for command in ["link a.spv -o b.spv", "build"] {
        scratch.run(command).exits(1);
        scratch.run(&format!("{command} --relax-logical-pointer")).success();
        scratch.run(command).exits(1);
    }
}

#[test]
fn only_a_link_mends_and_an_invalid_binary_still_has_a_text() {
    let scratch = crate::scratch();
    let case = read(&test_support::project_root().join("tests/link/cases/mended-repeats.case"));
    let (_, text) = inputs(&case).find(|it| it.0 == "invalid-equal.spv").unwrap();
    scratch.write("a.spv", assemble(text));
    scratch.run("check a.spv").exits(1).says("twice");
    scratch.run("convert a.spv -o b.spv").exits(1);
    scratch.run("convert a.spv -o a.spvasm").success();
    scratch.run("link a.spvasm -o b.spv").success().says("link/mended");
    scratch.write("spvweld.toml", "[[link]]\ninputs = [\"a.spv\"]\noutput = \"out/b.spv\"\n");
    // The second build takes the mended input from the cache.
    for _ in 0..2 {
        scratch.run("build").success().says("link/mended");
        assert_eq!(scratch.read("out/b.spv"), scratch.read("b.spv"));
        std::fs::remove_file(scratch.path("out/b.spv")).unwrap();
    }
}

/// The binaries of a case of `link`.
fn binaries_of(path: &Path) -> Vec<Vec<u32>> {
    let text = read(path);
    let binaries = inputs(&text).filter(|(name, _)| name.ends_with(".spv"));
    binaries.map(|(_, text)| read_words(&assemble(text)).unwrap()).collect()
}

/// Links inputs that are sound alone, from one case or two and with a word changed here and there.
/// `verify_ids` has the whole output checked.
#[test]
fn the_shortcut_finds_what_a_check_of_the_whole_output_does() {
    const TARGETS: [&str; 5] = ["spv1.6", "vulkan1.0", "vulkan1.1", "vulkan1.3", "opencl2.2"];
    let cases = paths().iter().map(|path| binaries_of(path)).collect::<Vec<_>>();
    let (mut random, mut valid, mut invalid) = (Rng::with_seed(1), 0, 0);
    for case in cases.iter().cycle().take(cases.len() * 60) {
        let db = Database::default();
        let strangers = random.choice(&cases).filter(|_| random.u8(..4) == 0);
        let target = random.choice(TARGETS).filter(|_| random.u8(..4) > 0).and_then(Target::named);
        let (mut members, mut objects) = (Vec::new(), Vec::new());
        for words in case.iter().chain(strangers.into_iter().flatten()) {
            let (mut changed, index) = (words.clone(), random.usize(5..words.len()));
            changed[index] = random.u32(..words[3]);
            let changed = Object::from_words(changed).ok().filter(|_| random.bool());
            let contents = Contents::from_words(changed.map_or(words.clone(), Object::into_words));
            let file = File::new(&db, format!("{}.spv", members.len()), contents);
            if random.u8(..3) > 0 && is_sound(&db, file, target.as_ref()) {
                members.push(GroupMember::named_by_path(&db, file));
                objects.extend(Object::from_words(words.clone()));
            }
        }
        random.shuffle(&mut members);
        let [strip_unused, allow_partial_linkage, use_highest_version, allow_pointer_mismatch] =
            [(); 4].map(|()| random.bool());
        let options = Options {
            strip_unused,
            allow_partial_linkage,
            use_highest_version,
            allow_pointer_mismatch,
            ..shipping_options(&mut random, &objects)
        };
        let group = LinkGroup::new(&db, GroupDefinition { members, options, target });
        let [quick, whole] = [false, true].map(|verify_ids| {
            let request = LinkRequest { checks_output: true, verify_ids, ..Default::default() };
            link(&db, group, &request).diagnostics
        });
        assert_eq!(quick, whole, "{:?}", group.definition(&db));
        let errors = whole.iter().filter(|it| it.is_error());
        match errors.map(|it| it.message.starts_with(spvweld_link::IN_LINKED_MODULE)).next() {
            Some(true) => invalid += 1,
            Some(false) => {}
            None => valid += 1,
        }
    }
    assert!(valid > 300 && invalid > 300, "{valid} outputs were valid, and {invalid} invalid");
}
