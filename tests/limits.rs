//! Small inputs that stand for something huge. Each gets a clear answer in 2 GB of memory.

use spvweld_binary::{Writer, header, words_as_bytes};
use spvweld_spec::Version;
use spvweld_spec::spirv::{Capability, Op};
use test_support::{Invocation, Outcome};

use crate::scratch;

/// Runs `command` beside `a.mlir`, which holds `text`.
fn run(command: &str, text: String) -> Outcome {
    capped(scratch().write("a.mlir", text).spvweld(command))
}

fn capped(spvweld: Invocation) -> Outcome {
    let cap = Invocation::new("sh").args(["-c", "ulimit -v 2000000; exec \"$@\"", "sh"]);
    spvweld.words("-j 2").under(cap).run()
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn module(items: &str) -> String {
    format!("spirv.module Logical GLSL450 {{\n{items}}}\n")
}

fn function(number: usize, ops: &str) -> String {
    format!("spirv.func @f{number}() \"None\" {{\n{ops}\nspirv.Return\n}}\n")
}

#[test]
fn aliases_that_stand_for_gigabytes_are_refused() {
    let doubled = each(16, |level| format!("#a{} = [#a{level}, #a{level}]\n", level + 1));
    let long = "x".repeat(100_000);
    let text = format!("#a0 = \"{long}\"\n{doubled}module attributes {{a.b = #a16}} {{}}");
    run("opt a.mlir", text).exits(1).says("syntax/limit");
}

#[test]
fn a_type_that_stands_for_gigabytes_is_refused() {
    let doubled = each(40, |n| format!("!t{} = !spirv.struct<(!t{n}, !t{n})>\n", n + 1));
    run("check a.mlir", format!("!t0 = i32\n{doubled}")).exits(1).says("syntax/limit");
}

#[test]
fn what_follows_a_passed_limit_is_not_taken_to_be_missing() {
    let deep = format!("%a = spirv.Undef {{a.b = {}}} : i32", "[".repeat(300));
    let text = format!(
        "spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> attributes {{spvweld.decoded}} {{
        spirv.GlobalVariable @g : !spirv.ptr<i32, Private>
        {deep}
        spirv.EntryPoint \"GLCompute\" @f0\n}}"
    );
    let found = run("check a.mlir --format json", text).exits(1).findings();
    assert_eq!(found.iter().map(|it| &*it.code).collect::<Vec<_>>(), ["syntax/limit"]);
}

#[test]
fn aliases_count_across_functions() {
    let uses = each(1000, |n| function(n, "%a = spirv.Undef {a.b = #long} : i32"));
    let text = format!("#long = \"{}\"\n{}", "x".repeat(1 << 20), module(&uses));
    run("check a.mlir", text).exits(1).says("syntax/limit");
}

#[test]
fn repeated_constants_are_refused_past_the_limit_and_counted_once() {
    let splat = |value: usize| {
        let ty = "tensor<65000xi32> : !spirv.array<65000 x i32>";
        format!("%c{value} = spirv.Constant dense<{value}> : {ty}\n")
    };
    let distinct = module(&function(0, &each(10_000, splat)));
    run("check a.mlir", distinct.clone()).success();
    run("convert a.mlir -o a.spv", distinct).exits(1).says("more than 8388608 times");
    run("convert a.mlir -o a.spv", module(&each(200, |n| function(n, &splat(1))))).success();
}

/// Each of `count` nested structs points at itself and at all those around it.
fn tangle(count: usize) -> String {
    let pointer = |pointee: &str| format!("!spirv.ptr<{pointee}, Private>");
    let ty = (0..count).rev().fold("i32".to_owned(), |inner, level| {
        let outer = each(level + 1, |n| pointer(&format!("!spirv.struct<s{n}>")) + ", ");
        format!("!spirv.struct<s{level}, ({outer}{})>", pointer(&inner))
    });
    module(&format!("spirv.GlobalVariable @g : {}\n", pointer(&ty)))
}

#[test]
fn structs_that_all_refer_to_each_other_are_refused_only_if_many() {
    run("check a.mlir --allow target", tangle(8)).success();
    run("check a.mlir", tangle(40)).exits(1).says("syntax/limit");
}

#[test]
fn a_message_quotes_only_the_ends_of_a_huge_type() {
    let value = format!("%v = spirv.Undef : !spirv.struct<({}f64)>", "i32, ".repeat(10_000));
    let text = module(&function(0, &format!("{value}\n%w = spirv.Not %v : i32")));
    let found = run("check a.mlir --format json", text).exits(1).findings();
    let message = &found[0].message;
    assert!(message.len() < 1200 && message.ends_with("i32, f64)>`"), "{message}");
}

#[test]
fn a_missing_brace_on_one_long_line_is_one_error() {
    let text = module(&each(5_000, |n| function(n, ""))).replace('\n', " ");
    let text = text.trim_end().trim_end_matches('}').to_owned();
    let found = run("check a.mlir --format json", text).exits(1).findings();
    assert_eq!(found.iter().map(|it| &*it.code).collect::<Vec<_>>(), ["syntax/unclosed"]);
}

#[test]
fn fmt_takes_a_huge_function_and_leaves_what_is_nested_too_deep() {
    let ops = each(20_000, |n| format!("    %v{} = spirv.Not %v{n} : i32\n", n + 1));
    let head = "module {\n  spirv.func @f(%v0: i32) \"None\" {\n";
    run("fmt --check a.mlir", format!("{head}{ops}    spirv.Return\n  }}\n}}\n")).success();
    let deep = "module {".repeat(20_000) + &"}".repeat(20_000);
    let folder = scratch();
    folder.write("a.mlir", &deep).run("fmt a.mlir").exits(1).says("syntax/limit");
    assert_eq!(folder.read_text("a.mlir"), deep);
}

/// `levels` functions that each call the one before twice. The first has `op`.
fn doubling(levels: usize, op: &str) -> String {
    let function = |number, ops: &str| {
        format!(
            "spirv.func @f{number}(%a: i32) -> i32 \"None\" {{\n{ops}\nspirv.ReturnValue %r : i32\n}}\n"
        )
    };
    let call = |n, result, argument| {
        format!("{result} = spirv.FunctionCall @f{n}({argument}) : (i32) -> i32\n")
    };
    let callers = each(levels, |n| function(n + 1, &(call(n, "%b", "%a") + &call(n, "%r", "%b"))));
    module(&(function(0, op) + &callers))
}

#[test]
fn inlining_that_doubles_twenty_times_is_refused() {
    let text = doubling(20, "%r = spirv.IMul %a, %a : i32");
    run("opt --inline a.mlir -o a.spv", text).exits(1).says("pass/limit");
}

#[test]
fn what_one_pass_adds_does_not_raise_the_limit_of_the_next() {
    let text = doubling(16, "%r = spirv.BitFieldSExtract %a, %a, %a : i32, i32, i32");
    let outcome = run("opt --inline --convert-spirv-to-llvm a.mlir", text);
    outcome.exits(1).says("the conversion adds more than 10");
}

#[test]
fn the_parts_of_a_file_share_a_limit_on_what_is_printed() {
    let long = format!("%r = spirv.IMul %a, %a {{a.b = \"{}\"}} : i32", "x".repeat(480));
    let text = vec![doubling(15, &long); 100].join("// -----\n");
    run("opt --inline --split-input-file a.mlir -o b.mlir", text)
        .exits(1)
        .says("have printed more than");
}

/// A module whose constants repeat their values 65,000 times each.
fn constants(count: usize) -> String {
    let ty = "tensor<65000xi32> : !spirv.array<65000 x i32>";
    module(&function(0, &each(count, |n| format!("%c{n} = spirv.Constant dense<{n}> : {ty}\n"))))
}

#[test]
fn the_files_of_a_run_share_a_limit_on_repeated_constants() {
    let folder = scratch();
    let group = |name: &str| format!("[[link]]\noutput = '{name}.spv'\ninputs = ['{name}.mlir']\n");
    let names = Vec::from_iter((0..80).map(|number| format!("in/{number}")));
    for name in &names {
        folder.write(format!("{name}.mlir"), format!("// {name}\n{}", constants(128)));
    }
    folder.write("light.mlir", constants(1)).write("broken.mlir", module("spirv.Oops\n"));
    let groups = names.iter().map(String::as_str).chain(["light", "broken"]).map(group);
    folder.write("spvweld.toml", String::from_iter(groups));
    for command in ["link in broken.mlir -o a.spv", "check --link in broken.mlir", "check", "build"]
    {
        let run = capped(folder.spvweld(command)).exits(1);
        run.says("the other inputs").says("in/0.mlir").says("in 80 files").says("spirv.Oops");
    }
    assert!(folder.read("light.spv").len() > 65_000 * 4);
    capped(folder.spvweld("check in")).success();
    capped(folder.spvweld("requires in --target vulkan1.2")).success();
}

/// Like [`constants`], in a graph. A check spells those out, as it does not those of a function.
pub(crate) fn graph(count: usize) -> String {
    let ty = "!spirv.arm.tensor<65000xi32>";
    let ops = each(count, |n| format!("%c{n} = spirv.Constant dense<{}> : {ty}\n", n + 1));
    let outputs = format!("spirv.ARM.GraphOutputs %a : {ty}");
    let graph = format!("spirv.ARM.Graph @g(%a: {ty}) -> {ty} {{\n{ops}{outputs}\n}}");
    format!("spirv.module Logical Vulkan {{\n{graph}\n}}\n")
}

#[test]
fn the_parts_of_a_file_share_the_limit_on_repeated_constants() {
    for command in ["check --split-input-file a.mlir", "check --fix --split-input-file a.mlir"] {
        run(command, vec![graph(128); 80].join("// -----\n")).exits(1).says("the other inputs");
    }
}

#[test]
fn a_file_counts_once_for_each_link_that_has_it() {
    let folder = scratch();
    let group = |number| format!("[[link]]\noutput = '{number}.spv'\ninputs = ['a.mlir']\n");
    folder.write("a.mlir", constants(128)).write("spvweld.toml", each(70, group));
    for command in ["build", "check"] {
        capped(folder.spvweld(command)).exits(1).says("each of its 70 link groups");
    }
}

#[test]
fn the_files_of_a_check_share_the_limit_however_many_others_there_are() {
    let folder = scratch();
    for (name, count) in [("a", 128), ("b", 128), ("c", 128), ("d", 128), ("modest", 30)] {
        folder.write(format!("in/{name}.mlir"), graph(count));
    }
    for others in [0, 40] {
        (0..others).for_each(|number| _ = folder.write(format!("in/{number}.mlir"), graph(0)));
        let report = capped(folder.spvweld("check in --format json")).exits(1).text();
        let refusals = Vec::from_iter(report.lines().filter(|it| it.contains("the other inputs")));
        assert_eq!(refusals.len(), 4, "{report}");
        assert!(!refusals.concat().contains("modest"));
    }
}

#[test]
fn the_cache_keeps_neither_a_refusal_nor_a_way_around_the_shared_limit() {
    let folder = scratch();
    for name in 0..4 {
        folder.write(format!("{name}.mlir"), format!("// {name}\n{}", constants(100)));
    }
    let manifest = |inputs| format!("[[link]]\noutput = 'a.spv'\ninputs = ['{inputs}']\n");
    folder.write("spvweld.toml", manifest("*.mlir")).run("build").exits(1).says("the other inputs");
    folder.write("spvweld.toml", manifest("0.mlir")).run("build").success();
    let run = folder.write("spvweld.toml", manifest("*.mlir")).run("build").exits(1);
    run.says("the other inputs").says("in 4 files");

    // The group that has been built must not pass as up to date either.
    let others = "[[link]]\noutput = 'b.spv'\ninputs = ['[1-3].mlir']\n";
    let run = folder.write("spvweld.toml", manifest("0.mlir") + others).run("build");
    run.exits(1).says("the other inputs").says("in 4 files");
}

#[test]
fn a_build_in_several_batches_gives_what_each_link_gives() {
    let folder = scratch();
    folder.write("large.mlir", constants(100)).run("convert large.mlir -o large.spv").success();
    let mut manifest = String::new();
    for name in 1..=3 {
        let own = module(&function(0, &format!("%c = spirv.Constant {name}.5 : f32")));
        folder.write(format!("{name}.mlir"), own);
        manifest +=
            &format!("[[link]]\noutput = '{name}.spv'\ninputs = ['large.spv', '{name}.mlir']\n");
    }
    folder.write("spvweld.toml", manifest).run("build").success();
    for name in [1, 3] {
        folder.run(&format!("link large.spv {name}.mlir -o alone.spv")).success();
        assert!(folder.read(format!("{name}.spv")) == folder.read("alone.spv"), "group {name}");
    }
    assert!(folder.read("1.spv") != folder.read("3.spv"));
}

#[test]
fn the_modules_of_a_file_share_a_limit_on_repeated_constants() {
    run("convert a.mlir -o a.spv", constants(128).repeat(100)).exits(1).says("times in all");
    // One module may take more than an equal share.
    let folder = scratch();
    folder.write("a.mlir", constants(6) + &constants(0).repeat(99));
    capped(folder.spvweld("convert a.mlir -o a.spv")).success();
    assert!(folder.read("a.spv").len() > 6 * 65_000 * 4);
}

#[test]
#[ignore = "needs GNU time"]
fn no_command_sizes_a_table_by_the_highest_id() {
    let folder = scratch();
    folder.write("a.spv", words_as_bytes(&module_with_ids_in_the_millions()));
    folder.run("convert a.spv -o a.spvasm").success();
    folder.write("b.spvasm", folder.read_text("a.spvasm").replace("%4194", "%4000004"));
    let peak_kilobytes = |command: &str| -> u32 {
        let time = Invocation::new("time").args(["-f", "%M", "-o", "peak"]);
        folder.spvweld(command).under(time).run().success();
        folder.read_text("peak").trim().parse().unwrap()
    };
    folder.write("low.spvasm", folder.read_text("a.spvasm").replace("%4194", "%"));
    let commands =
        ["check", "requires", "opt -o b.spv", "convert -o b.mlir", "link -o b.mlir --map m"];
    for command in commands {
        let usual = peak_kilobytes(&format!("{command} low.spvasm"));
        for input in ["a.spv", "b.spvasm"] {
            // A table of one word for each id would take 16 MB.
            let peak = peak_kilobytes(&format!("{command} {input}"));
            assert!(peak < usual + 12_000, "{command} {input}: {peak} KB, not {usual}");
        }
    }
}

fn module_with_ids_in_the_millions() -> Vec<u32> {
    let [void, signature, function, label] = [1, 2, 3, 4].map(|id| 4_194_290 + id);
    let mut words = header(Version::V1_0, label + 1).to_vec();
    for capability in [Capability::Shader, Capability::Linkage] {
        words.instruction(Op::Capability, &[capability as u32]);
    }
    words.instruction(Op::MemoryModel, &[0, 1]);
    words.instruction(Op::TypeVoid, &[void]);
    words.instruction(Op::TypeFunction, &[signature, void]);
    words.instruction(Op::Function, &[void, function, 0, signature]);
    words.instruction(Op::Label, &[label]);
    words.instruction(Op::Return, &[]);
    words.instruction(Op::FunctionEnd, &[]);
    words
}

#[test]
fn tiny_binaries_with_ids_in_the_millions_take_little_memory() {
    let (folder, words) = (scratch(), module_with_ids_in_the_millions());
    for number in 0..300 {
        folder.write(format!("in/{number}.spv"), words_as_bytes(&words));
    }
    capped(folder.spvweld("link in -o out.spv")).success();
    // The functions are all one.
    assert_eq!(folder.read("out.spv").len(), size_of_val(&*words));
}
