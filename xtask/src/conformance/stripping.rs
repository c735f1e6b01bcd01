//! Real shaders that a link has stripped, or upgraded to the Vulkan memory model, pass spirv-val.
//! The stripped ones are no larger than those of spirv-opt.

use anyhow::Result;
use rayon::prelude::*;
use test_support::{Peer, for_spirv_link};

use super::Context;
use super::corpus::Binary;
use super::results::{Results, Verdict};

const TARGET: &str = "--target-env vulkan1.3 --scalar-block-layout";

/// How much larger than spirv-opt's a stripped shader may be.
const MAX_GROWTH_PERCENT: usize = 2;

const OF_VULKAN_MODEL: &str = r#"; target-env: spv1.3
OpCapability Shader
OpCapability Linkage
OpCapability VulkanMemoryModel
OpExtension "SPV_KHR_vulkan_memory_model"
OpMemoryModel Logical Vulkan"#;

pub(super) fn run(context: &Context, results: &mut Results) -> Result<()> {
    let scratch = context.scratch();
    scratch.write("model.spvasm", OF_VULKAN_MODEL);
    for mut shaders in context.shader_sets()? {
        let is_valid = |it: &Binary| Peer::validate(TARGET, &it.bytes).succeeded();
        shaders = shaders.into_par_iter().filter(is_valid).collect();
        let link = |shader: &Binary, options: &str| {
            let link = scratch.spvweld("link - -o -").words(options).words(TARGET);
            let linked = link.stdin(&shader.bytes).run().into_result()?.stdout;
            Peer::validate(TARGET, &linked).into_result().map(|_| linked)
        };
        let each = |label: &str, judge: &(dyn Fn(&Binary) -> Verdict + Sync)| {
            shaders.par_iter().map(|it| (format!("{label} {}", it.name), judge(it))).collect()
        };
        for options in ["--strip-debug", "--strip-debug --strip-nonsemantic"] {
            let judge = |it: &Binary| is_as_small(&link(it, options)?, &it.bytes, options);
            results.cases(options, 100.0, each(options, &judge));
        }
        let upgrade = |it: &Binary| link(it, "model.spvasm").map(drop);
        results.cases("upgraded", 100.0, each("upgraded", &upgrade));
        let together = vec![(format!("{} together", shaders.len()), together(context, &shaders))];
        results.cases("smaller together", 100.0, together);
    }
    Ok(())
}

fn is_as_small(stripped: &[u8], given: &[u8], options: &str) -> Verdict {
    let theirs = Peer::SPIRV_OPT.pipe(&format!("{options} --skip-validation - -o -"), given);
    match (stripped.len(), theirs.into_result()?.stdout.len()) {
        (ours, theirs) if ours * 100 <= theirs * (100 + MAX_GROWTH_PERCENT) => Ok(()),
        (ours, theirs) => Err(format!("it has {ours} bytes, and spirv-opt's {theirs}")),
    }
}

fn together(context: &Context, shaders: &[Binary]) -> Verdict {
    let scratch = context.scratch();
    let write = |(index, shader): (usize, &Binary)| {
        let name = format!("{index}.spv");
        scratch.write(&name, for_spirv_link(&shader.bytes, index)?);
        Some(name)
    };
    let names: Vec<String> = shaders.par_iter().enumerate().filter_map(write).collect();
    let ours = scratch.spvweld("link --use-highest-version --strip-debug -o -").words(TARGET);
    let ours = ours.args(&names).run().into_result()?.stdout;
    Peer::validate(TARGET, &ours).into_result()?;
    let link = Peer::SPIRV_LINK.with("--use-highest-version -o linked.spv").args(&names);
    link.in_folder(scratch.root()).run().into_result()?;
    let strip = "--skip-validation --strip-debug linked.spv -o -";
    let theirs = scratch.run_peer(Peer::SPIRV_OPT, strip).into_result()?.stdout;
    println!("  {} shaders give {} bytes, against {}", names.len(), ours.len(), theirs.len());
    if ours.len() < theirs.len() { Ok(()) } else { Err("it is no smaller".to_owned()) }
}
