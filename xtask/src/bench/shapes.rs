//! Inputs of odd shapes: how the cost grows with ten times the input, and how it compares.

use anyhow::Result;
use test_support::Peer;

use super::measure::Measurement;
use super::{Bench, Contender};

struct Shape {
    name: &'static str,
    /// The `count` of the smaller input.
    count: usize,
    files: fn(count: usize) -> Vec<String>,
}

const SHAPES: [Shape; 6] = [
    Shape { name: "one huge function", count: 30_000, files: huge_function },
    Shape { name: "a deep chain of calls", count: 5_000, files: call_chain },
    Shape { name: "distinct types", count: 4_000, files: distinct_types },
    Shape { name: "large constants", count: 100, files: large_constants },
    Shape { name: "small files with one name in common", count: 1_000, files: small_files },
    Shape { name: "the same as modules of one file", count: 1_000, files: many_modules },
];

const ERRORS: Shape = Shape { name: "errors", count: 6_000, files: errors };

pub(super) fn run(bench: &Bench) -> Result<()> {
    for (index, shape) in SHAPES.iter().enumerate() {
        let folders = write(bench, index, shape);
        let checked = growth(bench, "check", &folders, 0);
        growth(bench, "link -o shape.spv", &folders, 0);
        let peer = bench.peer(Peer::MLIR_OPT, "shape.mlir --emit-bytecode -o /dev/null");
        checked
            .print_ratio_to(&bench.measure(&Contender::new("mlir-opt, beside check").then(peer)));
    }
    // mlir-opt stops at the first error, so there is nothing to compare with.
    let folders = write(bench, SHAPES.len(), &ERRORS);
    growth(bench, "check", &folders, 1);
    growth(bench, "check --format json", &folders, 1);
    Ok(())
}

/// Writes both sizes, each to a folder, and the larger also to `shape.mlir`.
fn write(bench: &Bench, index: usize, shape: &Shape) -> [String; 2] {
    println!("  {}: {} and {}", shape.name, shape.count, 10 * shape.count);
    [shape.count, 10 * shape.count].map(|count| {
        let (folder, files) = (format!("shape-{index}-{count}"), (shape.files)(count));
        for (number, text) in files.iter().enumerate() {
            bench.scratch.write(format!("{folder}/{number}.mlir"), text);
        }
        bench.scratch.write("shape.mlir", files.concat());
        folder
    })
}

/// Measures `command` on both folders, and returns the measurement of the larger.
fn growth(bench: &Bench, command: &str, folders: &[String; 2], exit_code: i32) -> Measurement {
    let contenders = folders.each_ref().map(|folder| {
        let label = format!("spvweld {command} {folder}");
        let run = bench.scratch.spvweld(command).arg(folder);
        Contender::new(&label).exiting_with(exit_code).then(run)
    });
    let [small, large] = bench.measure_in_turns(contenders.each_ref());
    let peak = |it: &Measurement| it.peak_bytes.unwrap_or(0) as f64;
    let (time, memory) = (large.time.div_duration_f64(small.time), peak(&large) / peak(&small));
    println!("    grows {time:.1}x in time and {memory:.1}x in memory");
    large
}

fn module(items: &str, entry: &str) -> String {
    format!(
        "spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {{\n{items}\
         spirv.EntryPoint \"GLCompute\" @{entry}\n\
         spirv.ExecutionMode @{entry} \"LocalSize\", 1, 1, 1\n}}\n"
    )
}

fn function(name: &str, ops: &str) -> String {
    format!("spirv.func @{name}() \"None\" {{\n{ops}  spirv.Return\n}}\n")
}

fn call(callee: &str) -> String {
    format!("  spirv.FunctionCall @{callee}() : () -> ()\n")
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn huge_function(count: usize) -> Vec<String> {
    let sums = each(count, |n| format!("  %v{} = spirv.IAdd %v{n}, %v{} : i32\n", n + 1, n / 2));
    vec![module(&function("main", &format!("  %v0 = spirv.Constant 1 : i32\n{sums}")), "main")]
}

fn call_chain(count: usize) -> Vec<String> {
    let callers = each(count, |n| function(&format!("f{}", n + 1), &call(&format!("f{n}"))));
    vec![module(&(function("f0", "") + &callers), &format!("f{count}"))]
}

fn distinct_types(count: usize) -> Vec<String> {
    let variables = each(count, |n| {
        let ty = format!("!spirv.struct<(i32, !spirv.array<{} x f32>)>", n + 1);
        format!("spirv.GlobalVariable @g{n} : !spirv.ptr<{ty}, Private>\n")
    });
    vec![module(&(variables + &function("main", "")), "main")]
}

fn large_constants(count: usize) -> Vec<String> {
    let constants = each(count, |n| {
        let elements: Vec<_> = (1000 * n..1000 * (n + 1)).map(|it| it.to_string()).collect();
        let value = format!("dense<[{}]> : tensor<1000xi32>", elements.join(", "));
        format!("  %c{n} = spirv.Constant {value} : !spirv.array<1000 x i32>\n")
    });
    vec![module(&function("main", &constants), "main")]
}

fn small_files(count: usize) -> Vec<String> {
    let file = |n: usize| {
        let ops = format!("  %c = spirv.Constant {n} : i32\n  %d = spirv.IAdd %c, %c : i32\n");
        let entry = format!("main{n}");
        module(&(function("helper", &ops) + &function(&entry, &call("helper"))), &entry)
    };
    (0..count).map(file).collect()
}

fn many_modules(count: usize) -> Vec<String> {
    vec![small_files(count).concat()]
}

fn errors(count: usize) -> Vec<String> {
    let broken = |n: usize| {
        let ops = format!("  %a = spirv.Not %x{n} : i32\n  %b = spirv.FNegat %a : f32\n");
        function(&format!("f{n}"), &(ops + &call(&format!("missing{n}"))))
    };
    vec![module(&each(count / 3, broken), "f0")]
}
