//! Linking real compiled shaders: two, where starting up is all, and a whole folder.

use anyhow::Result;
use rayon::prelude::*;
use test_support::Peer;

use super::{Bench, Contender};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let shaders = bench.shaders();
    let scratch = &bench.scratch;
    let prepare = |(index, binary): (usize, Vec<u8>)| {
        let is_valid =
            Peer::validate("--target-env vulkan1.3 --scalar-block-layout", &binary).succeeded();
        let text = Peer::SPIRV_DIS.pipe("--raw-id -", &binary).text();
        let version = text.lines().find_map(|line| line.strip_prefix("; Version: "))?;
        // spirv-link takes only one addressing model, and cannot rename entry points.
        let renamed = text.replace("\"main\"", &format!("\"main{index}\""));
        let options = format!("--target-env spv{version} --preserve-numeric-ids - -o -");
        let binary = (is_valid && text.contains("Logical GLSL450"))
            .then(|| Peer::SPIRV_AS.pipe(&options, renamed))?;
        let name = format!("bundle/{index}.spv");
        scratch.write(&name, binary.stdout);
        Some(name)
    };
    let names: Vec<String> = shaders.into_par_iter().enumerate().filter_map(prepare).collect();
    for names in [&names[..names.len().min(2)], &names] {
        println!("  {} shaders", names.len());
        let ours = bench.scratch.spvweld("link --use-highest-version -o ours.spv").args(names);
        let peer = bench.peer(Peer::SPIRV_LINK, "--use-highest-version -o theirs.spv").args(names);
        bench.compare(
            &Contender::new("spvweld link").then(ours),
            &Contender::new("spirv-link").then(peer),
        );
    }
    Ok(())
}
