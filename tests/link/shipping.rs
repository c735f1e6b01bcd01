//! The options that make the module that a user ships: stripping, specializing and choosing.

use fastrand::Rng;
use test_support::{Dispatch, Launch, Peer, Scratch, SpecializableShader, libclc, project_root};

use super::assembly::{assemble, disassemble};
use super::cases::{inputs, read};

const VULKAN_MODEL: &str = "#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require";

/// Each round links three shaders, of which the last has the Vulkan memory model. The link gives
/// some constants their values, and the host the rest.
#[test]
#[ignore = "needs glslang, spirv-val and lavapipe"]
fn a_shipped_shader_computes_what_it_does_when_the_host_specializes_it() {
    const NAMES: [&str; 3] = ["a", "b", "c"];
    let rounds = std::env::var("SPVWELD_ROUNDS").map_or(8, |it| it.parse().unwrap());
    for seed in 0..rounds {
        let (scratch, mut random) = (crate::scratch(), Rng::with_seed(seed));
        let values = SpecializableShader::new(seed).values;
        for (number, name) in (seed * 3..).zip(NAMES) {
            let source = SpecializableShader::new(number).source;
            let source = match name {
                "c" => source.replace("#version 450", VULKAN_MODEL),
                _ => source,
            };
            let version = random.choice(["1.3", "1.3", "1.5", "1.6"]).unwrap();
            let debug = random.choice(["", "-g", "-gVS"]).unwrap();
            let options = format!("-S comp --target-env spirv{version} {debug}");
            scratch.write(format!("{name}.spv"), Peer::compile_glsl(&options, &source));
        }
        let mut command =
            "link a.spv b.spv c.spv -o - --entry-names qualify --strip-debug".to_owned();
        let chosen = [NAMES[random.usize(..2)], "c"];
        command += &format!(" --entry {}_main --entry c_main --target vulkan1.3", chosen[0]);
        let all: Vec<[u32; 2]> = (0..).zip(&values).map(|(id, it)| [id, it.1]).collect();
        let is_whole = random.bool();
        let (of_link, of_host): (Vec<[u32; 2]>, Vec<[u32; 2]>) =
            all.iter().partition(|_| is_whole || random.bool());
        for [id, _] in of_link {
            command += &format!(" --specialize {id}={}", values[id as usize].0);
        }
        let shipped = scratch.run(&command).success().stdout;
        Peer::validate("--target-env vulkan1.3", &shipped).success();
        let listing = disassemble(&shipped);
        assert_eq!(listing.matches("OpEntryPoint").count(), 2);
        assert_eq!(listing.contains("OpSpecConstant"), !of_host.is_empty(), "{command}\n{listing}");
        assert!(listing.contains("Logical Vulkan") && !listing.contains("OpName"));
        for name in chosen {
            let run = |binary, entry_point, specializations| {
                let dispatch = Dispatch { specializations, ..Dispatch::new(binary, entry_point) };
                dispatch.run(&SpecializableShader::inputs())
            };
            let (given, new_name) = (scratch.read(format!("{name}.spv")), format!("{name}_main"));
            let expected = run(&given, "main", &all);
            assert_ne!(expected, SpecializableShader::inputs());
            assert_eq!(run(&shipped, &new_name, &of_host), expected, "seed {seed}: {command}");
        }
    }
}

/// glslang can compile one source for either model, which makes it a judge of the upgrade.
#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_upgraded_shader_has_the_accesses_that_glslang_gives_it_in_the_vulkan_model() {
    let scratch = crate::scratch();
    let accesses = |binary: &[u8]| {
        Peer::validate("--target-env vulkan1.3", binary).success();
        let listing = Peer::SPIRV_DIS.pipe("-", binary).success().text();
        let words = ["OpLoad", "OpStore", "OpImageRead", "OpImageWrite", "OpAtomic", "Barrier"];
        let lines = listing.lines().filter(|line| words.iter().any(|it| line.contains(it)));
        let is_kept =
            |word: &&str| !word.trim_start_matches('%').bytes().all(|it| it.is_ascii_digit());
        Vec::from_iter(lines.map(|it| Vec::from_iter(it.split(' ').filter(is_kept)).join(" ")))
    };
    let empty = format!("{VULKAN_MODEL}\nvoid main() {{}}");
    scratch.write("empty.spv", Peer::compile_glsl("-S frag --target-env vulkan1.3", &empty));
    let sources = [
        ("comp", include_str!("shaders/qualified.comp")),
        ("tesc", include_str!("shaders/patch.tesc")),
    ];
    for (stage, source) in sources {
        let compile =
            |text| Peer::compile_glsl(&format!("-S {stage} --target-env vulkan1.3"), text);
        scratch.write("old.spv", compile(source));
        let upgraded = scratch.run("link old.spv empty.spv -o -").success().stdout;
        let expected = accesses(&compile(&source.replace("#version 450", VULKAN_MODEL)));
        assert_eq!(accesses(&upgraded), expected);
        assert_ne!(accesses(&scratch.read("old.spv")), expected);
    }
}

#[test]
#[ignore = "needs libclc, spirv-val and PoCL"]
fn a_kernel_takes_only_what_it_calls_from_libclc_and_runs() {
    let scratch = crate::scratch();
    scratch.write("libclc.spv", libclc());
    scratch.write("wave.spvasm", include_str!("../../examples/opencl/wave.spvasm"));
    let command = "link wave.spvasm libclc.spv --strip-unused --strip-debug -o -";
    let binary = scratch.run(command).success().stdout;
    assert!(binary.len() < 64 << 10, "{} bytes", binary.len());
    Peer::validate("--target-env opencl2.0", &binary).success();
    let given = [0.25f32, 1.0, -2.0, 3.5];
    let launch = Launch { binary: &binary, entry_point: "wave", workgroups: 1, workgroup_size: 4 };
    let results = launch.run(&[], &[given.map(f32::to_bits).to_vec()]).remove(0);
    for (x, found) in given.into_iter().zip(results.into_iter().map(f32::from_bits)) {
        assert!((found / x.sin().hypot(x.exp()) - 1.0).abs() < 1e-5, "{found} for {x}");
    }
}

/// Binaries and text that have debug information, exports, SpecIds and both memory models.
fn project() -> Scratch {
    let project = crate::scratch();
    let files = [
        ("stripped-debug-information", "a.spv"),
        ("specialized", "c.mlir"),
        ("chosen-entry-points", "c.mlir"),
        ("memory-models", "exporter.spv"),
        ("memory-models", "importer.spv"),
        ("memory-models", "new.spv"),
    ];
    for (case, name) in files {
        let text = read(&project_root().join(format!("tests/link/cases/{case}.case")));
        let (_, text) = inputs(&text).find(|it| it.0 == name).unwrap();
        let contents = if name.ends_with(".spv") { assemble(text) } else { text.into() };
        project.write(format!("in/{case}-{name}"), contents);
    }
    project
}

#[test]
fn a_cached_build_is_a_cold_one_under_each_option() {
    let steps = [
        ("", ""),
        ("strip-debug = true", "--strip-debug"),
        ("strip-nonsemantic = true", "--strip-nonsemantic"),
        ("specialize = { 9 = -1_000 }", "--specialize 9=-1000"),
        ("specialize = { 9 = 0x10 }", "--specialize 9=16"),
        ("specialize = ['9=3']", "--specialize 9=3"),
        ("entry = 'second_run'", "--entry second_run"),
        ("entry = ['importer', 'new']", "--entry importer --entry new"),
        ("export = ['data']", "--export data"),
    ];
    let (project, mut outputs) = (project(), Vec::new());
    // The second pass finds every input in the cache.
    for (keys, flags) in steps.iter().chain(&steps) {
        let group = "[[link]]\ninputs = ['in']\noutput = 'out/all.spv'\nmap = 'out/all.json'";
        project.write("spvweld.toml", format!("{group}\nentry-names = 'qualify'\n{keys}\n"));
        project.run("build").success();
        project
            .run(&format!("link in --entry-names qualify {flags} -o cold.spv --map cold.json"))
            .success();
        assert_eq!(project.read("out/all.spv"), project.read("cold.spv"), "{keys}");
        assert_eq!(project.read_text("out/all.json"), project.read_text("cold.json"), "{keys}");
        let has_specialized = project.read_text("cold.json").contains("\"specialized\"");
        assert_eq!(has_specialized, keys.starts_with("specialize"));
        outputs.push(project.read("cold.spv"));
    }
    outputs.sort();
    outputs.dedup();
    assert_eq!(outputs.len(), steps.len());
}

#[test]
fn a_manifest_reports_each_bad_value_at_its_key() {
    let project = project();
    let group = "[[link]]\ninputs = ['in']\noutput = 'out.spv'";
    let keys = "specialize = { size = 1, 9 = [] }\nentry = []\nexport = [1]";
    project.write("spvweld.toml", format!("{group}\n{keys}\n"));
    let findings = project.run("build --format json").exits(1).findings();
    let lines: Vec<_> = findings.iter().map(|it| it.line).collect();
    assert_eq!(lines, [4, 4, 5, 6].map(Some));
    project.write("spvweld.toml", format!("{group}\nentry = 'first_run'\n"));
    project.run("build").exits(1).says("set `entry-names = \"qualify\"`");
}

#[test]
fn convert_and_opt_take_the_options_of_a_link_for_every_kind_of_output() {
    let project = project();
    for (input, flags) in [
        ("stripped-debug-information-a.spv", "--strip-debug --strip-nonsemantic"),
        ("specialized-c.mlir", "--specialize 9=4"),
        ("chosen-entry-points-c.mlir", "--entry-names qualify --entry second_run"),
    ] {
        for kind in ["spv", "spvasm", "mlir", "c"] {
            let [link, convert, opt] = ["link", "convert", "opt"].map(|command| {
                project
                    .run(&format!("{command} in/{input} {flags} --emit {kind} -o -"))
                    .success()
                    .stdout
            });
            assert!(link == convert && link == opt, "{input} as {kind}");
        }
    }
}

#[test]
fn lowered_kernels_are_qualified_by_the_names_of_their_modules() {
    let module = |name| {
        format!(
            "gpu.module @{name} {{ gpu.func @f() kernel attributes {{known_block_size = array<i32: 1, 1, 1>}} {{ gpu.return }} }}\n"
        )
    };
    let scratch = crate::scratch();
    let modules = module("left") + &module("right");
    scratch
        .write("two.mlir", format!("module attributes {{gpu.container_module}} {{\n{modules}}}"));
    let lower = "opt two.mlir --convert-gpu-to-spirv --spirv-lower-abi-attrs --spirv-update-vce";
    scratch.run(&format!("{lower} -o out.spv")).exits(1).says("--entry-names qualify");
    for kind in ["spvasm", "mlir"] {
        let text =
            scratch.run(&format!("{lower} --entry-names qualify --emit {kind}")).success().text();
        assert!(text.contains("left_f") && text.contains("right_f"), "{text}");
    }
}

#[test]
fn every_command_writes_a_header_that_holds_the_binary() {
    let project = project();
    let input = "in/specialized-c.mlir";
    project.write("spvweld.toml", format!("[[link]]\ninputs = ['{input}']\noutput = 'fill.h'\n"));
    let words_of_header = || {
        let header = project.read_text("fill.h");
        assert!(header.contains("const uint32_t fill_spv[] = {"));
        std::fs::remove_file(project.path("fill.h")).unwrap();
        let digits = header.split("0x").skip(1).map(|it| u32::from_str_radix(&it[..8], 16));
        Vec::from_iter(digits.flat_map(|word| word.unwrap().to_le_bytes()))
    };
    for command in ["convert", "opt", "link"] {
        project.run(&format!("{command} {input} -o fill.spv")).success();
        project.run(&format!("{command} {input} -o fill.h")).success();
        assert_eq!(words_of_header(), project.read("fill.spv"), "{command}");
    }
    project.run("build").success();
    assert_eq!(words_of_header(), project.read("fill.spv"));
}
