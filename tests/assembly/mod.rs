//! SPIR-V assembly as an input and an output of every command.

use expect_test::expect;
use test_support::{Finding, Scratch};

use crate::{assemble, scratch};

pub(crate) const KERNEL: &str = include_str!("kernel.spvasm");

fn with_kernel(text: &str) -> Scratch {
    let folder = scratch();
    folder.write("k.spvasm", text);
    folder
}

/// Each error as `line:column code message`.
fn errors(folder: &Scratch, arguments: &str) -> Vec<String> {
    let found = folder.run(&format!("{arguments} --format json")).exits(1).findings();
    let describe = |it: Finding| {
        format!("{}:{} {} {}", it.line.unwrap(), it.column.unwrap(), it.code, it.message)
    };
    found.into_iter().filter(Finding::is_error).map(describe).collect()
}

#[test]
fn every_command_reads_it_and_writes_it() {
    let folder = with_kernel(KERNEL);
    assert_eq!(folder.run("check k.spvasm").success().stderr, "");
    assert!(folder.run("requires k.spvasm").success().text().contains("k.spvasm:"));
    folder.run("convert k.spvasm -o k.spv").success();
    assert_eq!(folder.read("k.spv"), assemble(KERNEL));
    let piped = folder.spvweld("convert - -o -").stdin(KERNEL).run().success();
    assert_eq!(piped.stdout, assemble(KERNEL));
    folder.run("convert k.spvasm -o k.mlir").success();
    assert!(folder.run("opt k.spvasm").success().text().contains("spirv.IAdd"));
    for command in ["convert", "link", "opt --canonicalize"] {
        for input in ["k.spv", "k.mlir", "k.spvasm"] {
            folder.run(&format!("{command} {input} -o out.spvasm")).success();
            let text = folder.read_text("out.spvasm");
            assert!(
                text.contains("; Version: 1.3\n") && text.contains("%void = OpTypeVoid"),
                "{text}"
            );
            folder.run("check out.spvasm").success();
            let piped = folder.run(&format!("{command} {input} --emit spvasm -o -")).success();
            assert_eq!(piped.text(), text);
        }
    }
}

#[test]
fn a_header_holds_the_words_as_an_array() {
    let folder = with_kernel(KERNEL);
    for command in ["convert", "link", "opt"] {
        folder.run(&format!("{command} k.spvasm -o k.spv")).success();
        folder.run(&format!("{command} k.spvasm -o 2d-blur.spv.h")).success();
        let text = folder.read_text("2d-blur.spv.h");
        let (_, words) = text.split_once("const uint32_t module_2d_blur_spv[] = {").unwrap();
        let words = words.split(',').filter_map(|it| it.trim().strip_prefix("0x"));
        let bytes = words.flat_map(|it| u32::from_str_radix(it, 16).unwrap().to_le_bytes());
        assert_eq!(Vec::from_iter(bytes), folder.read("k.spv"));
    }
}

#[test]
fn the_version_is_that_of_the_comment_or_the_target_or_the_latest() {
    let bare = KERNEL.replace("; Version: 1.3\n", "");
    for (text, target, minor) in
        [(KERNEL, "--target vulkan1.3", 3), (&bare, "--target vulkan1.2", 5), (&bare, "", 6)]
    {
        let folder = with_kernel(text);
        folder.write("spvweld.toml", "[[link]]\noutput = \"k.spv\"\ninputs = [\"*.spvasm\"]\n");
        for command in ["convert k.spvasm -o k.spv", "link k.spvasm -o k.spv", "build"] {
            folder.run(&format!("{command} {target}")).success();
            assert_eq!(folder.read("k.spv")[5], minor, "{command} {target}");
            std::fs::remove_file(folder.path("k.spv")).unwrap();
        }
    }
}

#[test]
fn the_cache_keeps_the_targets_of_one_file_apart() {
    let folder = with_kernel(&KERNEL.replace("; Version: 1.3\n", ""));
    let group = |target| {
        format!(
            "[[link]]\noutput = \"out/{target}.spvasm\"\ninputs = [\"k.spvasm\"]\ntarget = \"{target}\"\n"
        )
    };
    folder.write("spvweld.toml", group("vulkan1.1") + &group("vulkan1.2"));
    for _ in 0..2 {
        folder.run("build").success();
        assert!(folder.read_text("out/vulkan1.1.spvasm").contains("; Version: 1.3"));
        assert!(folder.read_text("out/vulkan1.2.spvasm").contains("; Version: 1.5"));
        folder.run("build --explain").success().says("up to date");
        std::fs::remove_dir_all(folder.path("out")).unwrap();
    }
}

#[test]
fn a_folder_gives_it_to_check_and_fmt_but_not_to_a_link() {
    let folder = scratch();
    folder
        .write("in/k.spv", assemble(KERNEL))
        .write("in/k.spvasm", KERNEL.replace(" %one\n", " %on\n"));
    folder.run("link in -o out.spv").success();
    folder.run("check --link in").success();
    folder.run("check in").exits(1).says("did you mean `%one`?");
    folder.write("in/k.spvasm", KERNEL.replace("  ", ""));
    folder.run("fmt --check in").exits(1).says("k.spvasm:2:");
    folder.run("fmt in").success();
    assert_eq!(folder.read_text("in/k.spvasm"), KERNEL);
}

#[test]
fn a_fault_is_on_its_operand_in_the_names_of_the_text() {
    let wrong = KERNEL.replace("%lane %one", "%lane %half");
    let found = errors(&with_kernel(&wrong), "check k.spvasm");
    assert!(
        matches!(&found[..], [it] if it.starts_with("18:35 ") && it.contains("`%half`")),
        "{found:?}"
    );

    let numbered = wrong.replace("%half", "%1");
    assert!(errors(&with_kernel(&numbered), "check k.spvasm")[0].contains("`%1`"));

    let dressed = format!("\u{feff}{}", wrong.replace("= ", "=\t").replace('\n', "\r\n"));
    for command in ["check", "link -o out.spv", "convert -o out.spv", "opt -o out.spv"] {
        assert_eq!(errors(&with_kernel(&dressed), &format!("{command} k.spvasm")), found);
    }
    let unended = errors(&with_kernel(&KERNEL.replace("OpFunctionEnd", "")), "check k.spvasm");
    assert_eq!(unended, ["15:8 syntax/binary this function has no end"]);
}

#[test]
fn one_wrong_id_is_one_error_on_its_line() {
    for (old, new, start) in [
        ("OpDecorate %index", "OpDecorate %lane", "6:27 target/decoration"),
        ("OpDecorate %index", "OpDecorate %uint", "6:27 target/decoration"),
        ("\"main\" %index", "\"main\" %one", "4:52 target/interface"),
        ("%uint =", "%unit =", "8:8 syntax/undefined-id"),
        ("%lane %one", "%lane %on", "18:35 syntax/undefined-id"),
        // The wrong definition is the second of the two, and then the first.
        ("%lane =", "%half =", "17:8 syntax/redefined-id"),
        ("%uint =", "%next =", "8:8 syntax/redefined-id"),
        ("%one =", "%lane =", "12:9 syntax/redefined-id"),
    ] {
        let found = errors(&with_kernel(&KERNEL.replace(old, new)), "check k.spvasm");
        assert!(matches!(&found[..], [it] if it.starts_with(start)), "{new}: {found:?}");
    }
    let numbered = KERNEL.replace("%lane =", "%17x =").replace("%lane", "%17");
    assert_eq!(
        errors(&with_kernel(&numbered), "check k.spvasm"),
        ["17:8 syntax/undefined-id `%17` is not defined, and `%17x` is never used"]
    );
}

#[test]
fn a_link_calls_an_id_what_the_text_calls_it() {
    let library = |name: &str, element: &str| {
        format!(
            "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
            OpName %{name} \"debug\"\nOpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding 0
            OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0
            %element = {element}\n%block = OpTypeStruct %element
            %pointer = OpTypePointer Uniform %block\n%{name} = OpVariable %pointer Uniform"
        )
    };
    let folder = with_kernel(&library("width", "OpTypeInt 32 0"));
    folder.write("other.spvasm", library("scale", "OpTypeFloat 32"));
    let found = folder.run("link k.spvasm other.spvasm --create-library --format json").findings();
    let message = &found[0].message;
    assert!(message.contains("`%scale` of") && message.contains("`%width` of"), "{message}");
}

#[test]
fn a_percent_sign_within_a_name_is_not_taken_for_an_id() {
    let entry = "OpEntryPoint GLCompute %main \"top%1\" %index\n";
    let twice = KERNEL.replace("OpExecutionMode", &format!("{entry}{entry}OpExecutionMode"));
    assert!(errors(&with_kernel(&twice), "check k.spvasm")[0].ends_with("named `top%1`"));
}

#[test]
fn a_link_error_is_on_the_lines_of_both_files() {
    let folder = with_kernel(KERNEL);
    folder.write("other.spvasm", format!("\n{}", KERNEL.replace("64", "32")));
    let found = folder.run("link k.spvasm other.spvasm --format json").exits(1).findings();
    assert_eq!((found[0].path.as_str(), found[0].line), ("other.spvasm", Some(5)));
    assert_eq!(found[0].related[0].line, Some(4));
}

#[test]
fn what_the_target_finds_in_a_link_is_told_as_check_tells_it() {
    let scoped = KERNEL.replace("OpReturn", "OpControlBarrier %one %one %zero\nOpReturn");
    let folder = with_kernel(&scoped.replace("%half =", "%zero = OpConstant %uint 0\n%half ="));
    folder.write("first.spvasm", KERNEL.replace("\"main\"", "\"first\"").replace("0.5", "1.5"));
    let checked = errors(&folder, "check k.spvasm --target vulkan1.1");
    let linked = errors(&folder, "link first.spvasm k.spvasm --target vulkan1.1");
    assert_eq!(linked.join("\n").replace("in the linked module, ", ""), checked.join("\n"));
}

#[test]
fn a_fault_in_a_binary_shows_its_instruction_and_the_definition() {
    let folder = scratch();
    folder.write("k.spv", assemble(&KERNEL.replace("%lane %one", "%lane %half")));
    expect![[r#"
        error[target/operand]: the Operand 2 of `OpIAdd` must be an integer scalar, vector or cooperative matrix, but `%float_0_5` has the type `f32`
        --> k.spv, word 65, in function `main`
         = %12 = OpIAdd %uint %11 %float_0_5
                                  ^^^^^^^^^^
        note: `%float_0_5` is defined here
        --> k.spv, word 46
         = %float_0_5 = OpConstant %float 0.5
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

        spvweld: 1 error
    "#]].assert_eq(&folder.run("check k.spv").exits(1).stderr);

    // A binary that breaks a rule, or lacks an id, still has a text in which to mend it.
    let mut binary = assemble(KERNEL);
    let last_operand = binary.len() - 12;
    binary[last_operand] = 99;
    folder.write("k.spv", binary).run("check k.spv").exits(1).says("= OpIAdd %uint %11 %99");
    folder.run("convert k.spv -o k.spvasm").success();
    folder.run("check k.spvasm").exits(1).says("`%99` is not defined");
}

#[test]
fn fixes_declare_what_is_needed_and_keep_the_rest() {
    let declared =
        |text: &str, more: &str| text.replace("Shader\n", &format!("Shader ; for Vulkan\n{more}"));
    let wide = KERNEL.replace("OpTypeFloat 32", "OpTypeFloat 64");
    let indent = " ".repeat(15);
    let (int64, float64) =
        (format!("{indent}OpCapability Int64\n"), format!("{indent}OpCapability Float64\n"));
    for line_break in ["\n", "\r\n"] {
        let broken = declared(&wide, &int64).replace("\"main\" %index", "\"main\"");
        let folder = with_kernel(&broken.replace('\n', line_break));
        folder.run("check --fix k.spvasm").success();
        assert_eq!(
            folder.read_text("k.spvasm"),
            declared(&wide, &float64).replace('\n', line_break)
        );
    }

    let stored =
        KERNEL.replace("  %signature =", "%p = OpTypePointer StorageBuffer %uint\n%signature =");
    let folder = with_kernel(&stored.replace("1.3", "1.0"));
    folder.run("check --fix k.spvasm --target vulkan1.0").success();
    assert!(
        folder
            .read_text("k.spvasm")
            .contains("OpExtension \"SPV_KHR_storage_buffer_storage_class\"\n")
    );

    let copied =
        KERNEL.replace("OpReturn", "%scope = OpGroupNonUniformElect %bool %three\nOpReturn");
    let copied =
        copied.replace("       %half", "%bool = OpTypeBool\n%three = OpConstant %uint 3\n%half");
    let folder = with_kernel(&copied.replace("1.3", "1.0"));
    folder.run("check --fix k.spvasm").success();
    assert!(folder.read_text("k.spvasm").starts_with("; Version: 1.3\n"));
}
