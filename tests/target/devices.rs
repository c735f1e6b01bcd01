//! Targets as devices are: required profiles, mandatory features, and the flags that relax a rule.

use test_support::{Peer, Scratch, project_root};

/// The files of `devices/`, with each of `shaders` compiled to a `.spv` beside it.
fn folder(environment: &str, shaders: &[&str]) -> Scratch {
    let scratch = crate::scratch();
    scratch.copy_folder(&project_root().join("tests/target/devices"), ".");
    for shader in shaders {
        let (stem, _) = shader.split_once('.').unwrap();
        let arguments = format!("-V --target-env {environment} {shader} -o {stem}.spv");
        scratch.run_peer(Peer::GLSLANG, &arguments).success();
    }
    scratch
}

#[test]
#[ignore = "needs glslang"]
fn a_required_profile_is_found_beside_the_file_and_is_an_input() {
    let scratch = folder("vulkan1.1", &["integers.comp", "double.comp"]);
    let check = |name| scratch.run(&format!("check {name} --target VP_EXAMPLE_child.json"));
    check("integers.spv").success();
    check("double.spv").exits(1).says("target/unsupported");
    std::fs::rename(scratch.path("VP_EXAMPLE_parent.json"), scratch.path("other.json")).unwrap();
    let link = "link integers.spv --target VP_EXAMPLE_child.json";
    scratch.run(&format!("{link} -o out.spv --depfile out.d")).success();
    assert!(scratch.read_text("out.d").contains("other.json"));
    scratch.run(&format!("{link} -o other.json")).exits(2).says("is also an input");
    std::fs::remove_file(scratch.path("other.json")).unwrap();
    check("integers.spv").exits(2).says("requires the profile `VP_EXAMPLE_parent`");
}

#[test]
#[ignore = "needs glslang"]
fn a_target_has_what_its_version_makes_mandatory() {
    let scratch = folder("vulkan1.1", &["elect.comp", "add.comp", "std430.comp", "scalar.comp"]);
    scratch
        .run_peer(Peer::GLSLANG, "-V --target-env vulkan1.3 discard.frag -o discard.spv")
        .success();
    for (name, target, code) in [
        ("elect", "bare-1.1.json", 0),
        ("add", "bare-1.1.json", 1),
        ("discard", "bare-1.3.json", 0),
        ("std430", "vulkan1.2", 0),
        ("std430", "vulkan1.1", 1),
        ("scalar", "vulkan1.4", 0),
        ("scalar", "vulkan1.3", 1),
    ] {
        scratch.run(&format!("check {name}.spv --target {target}")).exits(code);
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_block_in_workgroup_memory_follows_its_own_feature() {
    let scratch = folder("vulkan1.2", &["shared.comp"]);
    scratch.run("check shared.spv --target has.json").success();
    scratch.run("check shared.spv --target lacks.json").exits(1).says("target/layout");
    scratch.run("check shared.spv --target lacks.json --workgroup-scalar-block-layout").success();
}

#[test]
#[ignore = "needs glslang"]
fn a_flag_relaxes_its_rule_in_every_command_and_in_the_manifest() {
    let scratch = folder("vulkan1.2", &["scalar.comp"]);
    for command in ["check", "link -o out.spv", "convert -o out.spv", "opt -o out.spv"] {
        let command = format!("{command} scalar.spv --target vulkan1.2");
        scratch.run(&command).exits(1).says("target/layout");
        scratch.run(&format!("{command} --scalar-block-layout")).success();
    }
    let group = "[[link]]\noutput = 'out/all.spv'\ninputs = ['scalar.spv']\n";
    let key = "scalar-block-layout = true\n";
    for (top, within, code) in [(key, "", 0), ("", "", 1), ("", key, 0)] {
        scratch.write("spvweld.toml", format!("target = 'vulkan1.2'\n{top}{group}{within}"));
        scratch.run("build").exits(code);
    }
}
