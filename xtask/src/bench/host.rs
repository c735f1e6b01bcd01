//! Lowering a host program with many kernels and launches, and one four times as large.

use anyhow::Result;
use test_support::{Kernel, Launches, Peer};

use super::{Bench, Contender};

const KERNELS: usize = 500;
const STEPS: usize = 50;
const BUFFER: &str = "memref<64xi32>";

/// Each kernel has a `gpu.module` of its own, since mlir-opt takes no more.
fn program(kernels: usize) -> String {
    let (mut modules, mut launches) = (String::new(), String::new());
    for number in 0..kernels {
        let step = |step: usize| {
            let op = ["addi", "muli", "xori"][(step + number) % 3];
            format!("%v{} = arith.{op} %v{step}, %v{} : i32\n", step + 1, step / 2)
        };
        let body = format!(
            "%v0 = memref.load %a[%id] : {BUFFER}\n{}memref.store %v{STEPS}, %b[%id] : {BUFFER}",
            String::from_iter((0..STEPS).map(step))
        );
        let function = Kernel::function("run", &format!("(%a: {BUFFER}, %b: {BUFFER})"), 1, &body);
        modules += &format!("gpu.module @m{number} {{\n{function}}}\n");
        launches += &format!(
            "gpu.launch_func @m{number}::@run blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) \
             args(%a : {BUFFER}, %b : {BUFFER})\n"
        );
    }
    format!(
        "module attributes {{gpu.container_module, spirv.target_env = #spirv.target_env<\
         #spirv.vce<{}>, #spirv.resource_limits<>>}} {{\n{modules}\
         func.func @main(%a: {BUFFER}, %b: {BUFFER}) {{\n%c1 = arith.constant 1 : index\n{launches}return\n}}\n}}\n",
        Kernel::ONLY_SHADER
    )
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    let text = program(KERNELS);
    println!("  {KERNELS} kernels and launches, {} lines", text.lines().count());
    bench.scratch.write("host.mlir", text).write("larger.mlir", program(4 * KERNELS));
    for launches in Launches::BOTH {
        let flags = format!("--convert-gpu-to-spirv {} -o /dev/null", launches.passes());
        println!("  {flags}");
        let ours = |label, input| {
            Contender::new(label).then(bench.scratch.spvweld(&format!("opt {input} {flags}")))
        };
        if launches == Launches::OnCpu {
            let peer = bench.peer(Peer::MLIR_OPT, &format!("host.mlir {flags}"));
            bench
                .compare(&ours("spvweld opt", "host.mlir"), &Contender::new("mlir-opt").then(peer));
        } else {
            bench.measure(&ours("spvweld opt", "host.mlir"));
        }
        bench.measure(&ours("spvweld opt, four times the input", "larger.mlir"));
    }
    Ok(())
}
