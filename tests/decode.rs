//! Binaries as text, and the extension that such text may use.

mod blocks;
mod continued;
mod edges;
mod sizes;

use std::path::Path;

use test_support::{
    BranchingShader, Dispatch, Peer, RoundTrip, Scratch, Workload, files_below, project_root,
};

use crate::{SPVWELD, scratch};

const EXTENDED: &str = include_str!("decode/extended.mlir");

/// A folder with `a.mlir`, and `a.spv` made of it.
fn converted(text: &str) -> Scratch {
    let folder = scratch();
    folder.write("a.mlir", text).run("convert a.mlir -o a.spv").success();
    folder
}

#[test]
fn extended_text_comes_back_as_it_was_with_a_note() {
    let folder = converted(EXTENDED);
    let findings = folder.run("convert a.spv -o b.mlir --format json").success().findings();
    assert_eq!(folder.read_text("b.mlir"), EXTENDED);
    let [note] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((&*note.code, &*note.severity), ("decode/extended", "info"));
    assert_eq!(
        note.message,
        "MLIR will not read this text, as it has no syntax for this `OpTypeSampler`"
    );
    assert_eq!(folder.run("convert a.spv -o b.mlir --allow decode").success().stderr, "");
}

#[test]
fn extended_text_checks_formats_and_prints() {
    let folder = converted(EXTENDED);
    assert_eq!(folder.run("check a.mlir --target vulkan1.3").success().stderr, "");
    folder.run("fmt --check a.mlir").success();
    for input in ["a.mlir", "a.spv"] {
        folder.run(&format!("opt {input} -o printed.mlir")).success();
        folder.run("convert printed.mlir -o b.spv").success();
        assert_eq!(folder.read("b.spv"), folder.read("a.spv"));
    }
}

#[test]
fn a_link_renames_the_symbols_in_extended_types() {
    let other = EXTENDED
        .replace("@main", "@other")
        .replace("spec_id(0)", "spec_id(1)")
        .replace("bind(0,", "bind(1,");
    let folder = converted(EXTENDED);
    folder.write("b.mlir", other).run("convert b.mlir -o b.spv").success();
    for inputs in ["a.mlir b.mlir", "a.spv b.mlir", "a.spv b.spv"] {
        folder.run(&format!("link {inputs} -o both.mlir")).success();
        folder.run("convert both.mlir -o both.spv").success();
        let text = folder.run("convert both.spv -o -").success().text();
        let lines = |part: &str| text.lines().filter(|line| line.contains(part)).count();
        assert_eq!(
            [lines("TypeArray(f32, @"), lines("SpecConstantOp("), lines("EntryPoint")],
            [2; 3],
            "{text}"
        );
        assert_eq!(text.matches("members = [\"values\"]").count(), 2, "{text}");
    }
}

#[test]
fn mistakes_in_the_extension_are_errors_in_their_line() {
    for (right, wrong, line, message) in [
        ("DPdx(%0)", "DPdz(%0)", 23, "there is no instruction `DPdz`"),
        ("DPdx(%0)", "DPdx(%0, 1)", 23, "`DPdx` has more arguments than it takes"),
        ("\"Trunc\"", "\"Trunk\"", 26, "did you mean `Trunc`"),
        ("Lod|ConstOffset", "Grad|ConstOffset", 38, "ends before its IdRef argument"),
        ("Lod|ConstOffset", "Lod|Offsett", 38, "there is no ImageOperands `Offsett`"),
        ("spvweld.exit", "spvweld.op", 31, "must be written with `spvweld.exit`"),
        ("\"IAdd\", @count", "\"IAdd\", @cont", 10, "no symbol `@cont`"),
        ("TypeSampler", "IAdd", 3, "`IAdd` declares no type"),
        ("DPdx(%0)", "DPdxFine(%0)", 23, "DerivativeControl"),
    ] {
        let folder = scratch();
        folder.write("a.mlir", EXTENDED.replace(right, wrong));
        let findings = folder.run("check a.mlir --format json").exits(1).findings();
        let is_expected =
            |it: &test_support::Finding| it.line == Some(line) && it.message.contains(message);
        assert!(findings.iter().any(is_expected), "{wrong}: {findings:?}");
    }
}

#[test]
fn a_graph_comes_back_with_the_instructions_in_it() {
    let plain = include_str!("decode/graph.mlir");
    assert_eq!(converted(plain).run("convert a.spv -o -").success().text(), plain);
    let tensor = "!spirv.arm.tensor<2x2xi8>";
    let sum = format!(
        "%1 = spvweld.op ExtInst(\"TOSA.001000.1\", \"ADD\", %0, %cst) : ({tensor}, {tensor}) -> {tensor}"
    );
    let extended = plain
        .replace("spirv.ARM.GraphOutputs %0", &format!("{sum}\n    spirv.ARM.GraphOutputs %1"));
    assert!(converted(&extended).run("convert a.spv -o -").success().text().ends_with(&extended));
}

#[test]
fn equal_operations_on_constants_keep_their_own_names() {
    let operation = |name: &str| {
        let wrapped = "\"spirv.Not\"(%size) : (i32) -> i32";
        format!("    %{name} = spirv.SpecConstantOperation wraps {wrapped} loc(\"{name}\")\n")
    };
    let text = format!(
        "spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> attributes {{spvweld.decoded}} {{
  spirv.SpecConstant @size spec_id(0) = 1 : i32
  spirv.func @f() -> i32 \"None\" {{
    %size = spirv.mlir.referenceof @size : i32
{}{}    %2 = spirv.IAdd %a, %b : i32
    spirv.ReturnValue %2 : i32
  }}
}}
",
        operation("a"),
        operation("b")
    );
    assert_eq!(converted(&text).run("convert a.spv -o -").success().text(), text);
}

#[test]
fn a_need_that_a_binary_may_ignore_does_not_keep_its_text_from_converting() {
    let cubes = "  spirv.GlobalVariable @cubes bind(1, 0) : !spirv.ptr<!spirv.image<f32, Cube, NoDepth, Arrayed, \
        SingleSampled, NeedSampler, Unknown>, UniformConstant>\n  spirv.func";
    let text = EXTENDED.replace("  spirv.func", cubes);
    let folder = scratch();
    folder.write("a.mlir", &text).run("convert a.mlir -o a.spv").success().says("SampledCubeArray");
    folder.write("a.mlir", text.replace("spvweld.decoded, ", ""));
    folder.run("convert a.mlir -o a.spv").exits(1).says("SampledCubeArray");
}

#[test]
fn generated_modules_are_plain_and_stable() {
    for seed in 0..3 {
        let binary = converted(&Workload::small(seed).text(0)).read("a.spv");
        assert!(RoundTrip::of(Path::new(SPVWELD), &binary).unwrap().is_plain);
    }
}

#[test]
fn an_error_names_the_instruction_and_its_place_and_keeps_the_old_output() {
    const RETURN: [u8; 4] = [253, 0, 1, 0];
    const NOP: [u8; 4] = [0, 0, 1, 0];
    let folder = converted(EXTENDED);
    let mut binary = folder.read("a.spv");
    let words = binary.as_chunks_mut().0;
    let at = words.iter().rposition(|word| *word == RETURN).unwrap();
    words[at] = NOP;
    let outcome =
        folder.write("a.spv", binary).run("convert a.spv -o a.mlir --allow decode --format json");
    let [error] = &outcome.exits(1).findings()[..] else { panic!("expected one error") };
    assert_eq!(error.message, "`OpFunctionEnd` follows a block that has no terminator");
    assert_eq!((error.word, error.function.as_deref()), (Some(at as u32 + 1), Some("blur")));
    assert_eq!(folder.read_text("a.mlir"), EXTENDED);
}

fn round_trip(binary: &[u8], environment: &str) -> RoundTrip {
    Peer::validate(environment, binary).success();
    let trip = RoundTrip::validated(Path::new(SPVWELD), binary, environment)
        .unwrap_or_else(|why| panic!("{why}"));
    assert_eq!(trip.read_by_mlir().is_ok(), trip.is_plain, "{}", trip.text);
    trip
}

/// The file's first line names its environment.
fn assembled(name: &str) -> (Vec<u8>, RoundTrip) {
    let source = std::fs::read_to_string(project_root().join("tests/decode").join(name)).unwrap();
    let environment = &source.lines().next().unwrap().replace("; target-env:", "--target-env");
    let binary = crate::assemble(&source);
    let trip = round_trip(&binary, environment);
    (binary, trip)
}

#[test]
#[ignore = "needs SPIRV-Tools and mlir-opt"]
fn each_assembly_round_trips_and_is_plain_where_it_can_be() {
    let files = files_below(&project_root().join("tests/decode"), ".spvasm");
    let names = files.iter().map(|path| path.file_name().unwrap().to_str().unwrap());
    let extended: Vec<_> = names.filter(|name| !assembled(name).1.is_plain).collect();
    assert_eq!(extended, ["array-length.spvasm", "derivative.spvasm", "pointer-past-break.spvasm"]);
    Peer::validate("--target-env vulkan1.3", &converted(EXTENDED).read("a.spv")).success();
}

#[test]
#[ignore = "needs SPIRV-Tools, mlir-opt and lavapipe"]
fn odd_control_flow_keeps_its_results_and_its_controls() {
    let [loops, _] = ["odd-loops.spvasm", "pointer-past-break.spvasm"].map(|name| {
        let (binary, trip) = assembled(name);
        assert_eq!(BranchingShader::run(&trip.binary), BranchingShader::run(&binary), "{name}");
        trip
    });
    let listing = Peer::SPIRV_DIS.pipe("-", loops.binary).success().text();
    let controls = listing
        .lines()
        .filter(|line| line.contains("Merge "))
        .map(|line| line.rsplit_once('%').unwrap().1);
    let controls: Vec<_> = controls.map(|rest| rest.split_once(' ').unwrap().1).collect();
    assert_eq!(controls, ["MaxIterations 4", "DontUnroll", "DontFlatten"]);
    assert!(listing.contains("OpDecorate %sum RelaxedPrecision"), "{listing}");
}

#[test]
#[ignore = "needs SPIRV-Tools and mlir-opt"]
fn a_kernel_keeps_its_strings_and_tells_of_its_dead_code() {
    let (binary, trip) = assembled("irreducible-kernel.spvasm");
    let listing = Peer::SPIRV_DIS.pipe("-", trip.binary).success().text();
    for kept in [
        "kernel_arg_type",
        "\"next\"",
        "NoCapture",
        "NoAlias",
        "InBoundsAccessChain",
        " 4294967297 ",
        " 9 1",
    ] {
        assert!(listing.contains(kept), "{kept}: {listing}");
    }
    scratch()
        .write("a.spv", binary)
        .run("convert a.spv -o a.mlir")
        .success()
        .says("1 block that nothing reaches");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools, mlir-opt and lavapipe"]
fn compiled_shaders_keep_their_results() {
    for options in ["", "-g --target-env vulkan1.2", "-gVS --target-env vulkan1.1"] {
        let compiled =
            Peer::compile_glsl(&format!("-S comp {options}"), include_str!("decode/data.comp"));
        let optimized = Peer::SPIRV_OPT.pipe("-O - -o -", &compiled).success().stdout;
        for binary in [compiled, optimized] {
            let trip = round_trip(&binary, "--target-env vulkan1.2");
            assert_eq!(
                BranchingShader::run(&trip.binary),
                BranchingShader::run(&binary),
                "{options}"
            );
        }
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools, mlir-opt and lavapipe"]
fn a_swizzle_of_specialization_constants_is_plain_and_follows_them() {
    let source = "#version 450
        layout(local_size_x_id = 0, local_size_y_id = 1) in;
        layout(binding = 0) buffer Sizes { uvec4 all; uvec2 two; };
        const uvec4 named = gl_WorkGroupSize.yzxy;
        void main() { all = named; two = gl_WorkGroupSize.yx + 1u; }";
    let binary = Peer::compile_glsl("-S comp", source);
    let listing = Peer::SPIRV_DIS.pipe("-", &binary).success().text();
    assert!(listing.contains(" VectorShuffle "), "{listing}");
    let trip = round_trip(&binary, "--target-env vulkan1.0");
    assert!(trip.is_plain, "{}", trip.text);
    let specializations = &[[0, 4], [1, 2]];
    let dispatch = Dispatch { specializations, ..Dispatch::new(&trip.binary, "main") };
    assert_eq!(dispatch.run(&[vec![0; 6]]), [[2, 1, 4, 2, 3, 5]]);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and mlir-opt"]
fn shaders_with_extensions_check_and_stay_valid() {
    let files = [".comp", ".frag"]
        .map(|stage| files_below(&project_root().join("tests/decode/extensions"), stage));
    assert_eq!(files.each_ref().map(Vec::len), [2, 1]);
    for file in files.concat() {
        let options = format!("-S {} --target-env vulkan1.3", file.extension().unwrap().display());
        let binary = Peer::compile_glsl(&options, &std::fs::read_to_string(&file).unwrap());
        let trip = round_trip(&binary, "--target-env vulkan1.3");
        let folder = scratch();
        folder.write("a.spv", binary).write("a.mlir", trip.text);
        folder.run("check a.spv --target vulkan1.3").success();
        for input in ["a.spv", "a.mlir"] {
            folder.run(&format!("link {input} -o linked.spv")).success();
            Peer::validate("--target-env vulkan1.3", &folder.read("linked.spv")).success();
        }
    }
}
