//! A missing `requires` is chosen from what the target of the link has.

/// `SubgroupSize` needs SPIR-V 1.3, or the extension that Vulkan 1.0 has in its place.
const KERNEL: &str = r#"spirv.module Logical GLSL450 {
  spirv.GlobalVariable @size built_in("SubgroupSize") : !spirv.ptr<i32, Input>
  spirv.func @main() "None" {
    %pointer = spirv.mlir.addressof @size : !spirv.ptr<i32, Input>
    %size = spirv.Load "Input" %pointer : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @size
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
"#;

#[test]
fn link_deduces_as_convert_does() {
    let scratch = crate::scratch();
    scratch.write("a.mlir", KERNEL).run("link a.mlir -o any.spv").success();
    scratch.run("check any.spv --target vulkan1.0").exits(1);
    scratch.run("link a.mlir -o linked.spv --target vulkan1.0").success();
    scratch.run("convert a.mlir -o converted.spv --target vulkan1.0").success();
    for output in ["linked", "converted"] {
        assert_eq!(
            scratch.run(&format!("check {output}.spv --target vulkan1.0")).success().stderr,
            ""
        );
    }
    scratch.run("link a.mlir -o linked.mlir --target vulkan1.0").success();
}

#[test]
fn the_cache_keeps_a_deduction_for_its_own_target() {
    let scratch = crate::scratch();
    scratch.write("a.mlir", KERNEL);
    let group =
        |name| format!("[[link]]\noutput = '{name}.spv'\ninputs = ['a.mlir']\ntarget = '{name}'\n");
    scratch.write("spvweld.toml", group("spv1.6")).run("build").success();
    scratch.write("spvweld.toml", group("spv1.6") + &group("vulkan1.0")).run("build").success();
    assert_ne!(scratch.read("spv1.6.spv"), scratch.read("vulkan1.0.spv"));
    for target in ["spv1.6", "vulkan1.0"] {
        scratch.run(&format!("link a.mlir -o direct.spv --target {target}")).success();
        assert_eq!(scratch.read("direct.spv"), scratch.read(format!("{target}.spv").as_str()));
    }
    std::fs::remove_file(scratch.path("vulkan1.0.spv")).unwrap();
    assert!(!scratch.run("build --explain").success().stderr.contains("compiled"));
}

#[test]
fn an_error_of_the_linked_module_is_placed_in_the_words_that_were_deduced() {
    let scratch = crate::scratch();
    scratch.write("a.mlir", KERNEL.replace("\"LocalSize\", 1, 1, 1", "\"LocalSize\", 1, 1, 1\n  spirv.GlobalVariable @wide : !spirv.ptr<vector<8xi32>, Private>"));
    let outcome = scratch.run("link a.mlir -o out.spv --target vulkan1.0 --format json");
    let lines: Vec<_> = outcome.exits(1).findings().iter().map(|it| it.line).collect();
    assert!(lines.contains(&Some(10)), "{lines:?}");
}
