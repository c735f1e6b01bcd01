//! Each pass on one large module, and on one four times as large.

use anyhow::Result;
use test_support::{Peer, Workload};

use super::{Bench, Contender};

const TARGET: &str = "attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {\n";
const ABI: &str =
    "attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {";
const LAID_OUT: &str = "(!spirv.rtarray<f32, stride=4> [0]), Block";

/// Gives the generated module something for a pass to do.
type Prepare = fn(String) -> String;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let passes: [(&str, Prepare); 4] = [
        ("--spirv-lower-abi-attrs", with_abi_attributes),
        ("--decorate-spirv-composite-type-layout", without_layout),
        ("--inline", |text| text),
        ("--convert-spirv-to-llvm", as_mlir_can_lower_it),
    ];
    let larger =
        Workload { functions: 4 * Workload::LARGE_MODULE.functions, ..Workload::LARGE_MODULE };
    for (flag, prepare) in passes {
        let text = prepare(Workload::LARGE_MODULE.text(0));
        println!("  {flag}, {} lines", text.lines().count());
        bench.scratch.write("pass.mlir", text).write("larger.mlir", prepare(larger.text(0)));
        let ours = |label, input| {
            let command = bench.scratch.spvweld(&format!("opt {input} {flag} -o /dev/null"));
            Contender::new(label).then(command)
        };
        let peer = bench.peer(Peer::MLIR_OPT, &format!("pass.mlir {flag} -o /dev/null"));
        bench.compare(&ours("spvweld opt", "pass.mlir"), &Contender::new("mlir-opt").then(peer));
        bench.measure(&ours("spvweld opt, four times the input", "larger.mlir"));
    }
    Ok(())
}

pub(super) fn on_a_binary(bench: &Bench) -> Result<()> {
    bench.scratch.write("large.spv", Peer::serialize(&Workload::LARGE_MODULE.text(0)));
    let passes = [
        ("--canonicalize", "--simplify-instructions --eliminate-dead-code-aggressive"),
        ("--inline", "--inline-entry-points-exhaustive"),
    ];
    for (flag, peer_flags) in passes {
        let ours = bench.scratch.spvweld(&format!("opt large.spv {flag} -o ours.spv"));
        let peer = bench.peer(Peer::SPIRV_OPT, &format!("large.spv {peer_flags} -o theirs.spv"));
        bench.compare(
            &Contender::new(&format!("spvweld opt {flag}")).then(ours),
            &Contender::new("spirv-opt").then(peer),
        );
        bench.scratch.run_peer(Peer::SPIRV_VAL, "--target-env vulkan1.1 ours.spv").success();
    }
    Ok(())
}

fn without_layout(text: String) -> String {
    text.replace(LAID_OUT, "(!spirv.rtarray<f32>)")
}

/// mlir-opt converts no runtime array that has a stride, and no `spirv.CompositeConstruct`.
fn as_mlir_can_lower_it(text: String) -> String {
    let line = |line: &str| match line.split_once("spirv.CompositeConstruct") {
        Some((result, _)) => format!("{result}spirv.Undef : vector<2xf32>\n"),
        None => format!("{line}\n"),
    };
    without_layout(text).lines().map(line).collect()
}

/// The kernel's entry point and execution mode, as a compiler's attributes.
fn with_abi_attributes(text: String) -> String {
    let is_replaced =
        |line: &str| line.contains("spirv.EntryPoint") || line.contains("spirv.ExecutionMode");
    let text: String = text.split_inclusive('\n').filter(|line| !is_replaced(line)).collect();
    text.replacen("{\n", TARGET, 1).replace("() \"None\" {", &format!("() \"None\" {ABI}"))
}
