//! `spvweld build` on the standard workload: cold, unchanged, after one edit, and watching.

use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use test_support::Workload;

use super::batch::spirv_link;
use super::measure::PAUSE;
use super::{Bench, Contender, Measurement};

const EDITED_MODULE: usize = 100;
const WATCHED_EDITS: usize = 7;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let scratch = &bench.scratch;
    let edited = &bench.texts()[EDITED_MODULE];
    scratch.write("spvweld.toml", "[[link]]\noutput = 'out/all.spv'\ninputs = ['text/*.mlir']\n");
    let build = |label| Contender::new(label).then(scratch.spvweld("build"));
    let clean = || {
        for folder in ["out", ".spvweld-cache"] {
            std::fs::remove_dir_all(scratch.path(folder)).ok();
        }
    };
    // Each edit gives text that the cache has not seen, and another output than the last.
    let edits = Cell::new(0);
    let next_text = || {
        edits.update(|count| count + 1);
        format!(
            "// {}\n{}",
            edits.get(),
            Workload::STANDARD.edited_text(EDITED_MODULE, edits.get())
        )
    };
    let edit = || _ = scratch.write(edited, next_text());

    let link = scratch.spvweld("link -o linked.spv").args(bench.texts());
    let uncached =
        bench.measure(&Contender::new("spvweld link, which has no cache").then(link.clone()));
    let cold = bench.measure(&build("spvweld build, cold").prepared_by(clean));
    let overhead = 100.0 * (cold.time.div_duration_f64(uncached.time) - 1.0);
    println!("  => filling the cache adds {overhead:.0}%");
    bench.measure(&build("spvweld build, no change"));
    Measurement::of(
        "spvweld build --watch, from save to output",
        watch(bench, edited, next_text)?,
        None,
    );

    let peers = Contender::new("one mlir-translate, then spirv-link");
    let peers = peers.then(bench.translation(edited)).then(spirv_link(bench));
    bench.compare(&build("spvweld build, a new process after one edit").prepared_by(edit), &peers);
    link.run().success();
    ensure!(scratch.read("out/all.spv") == scratch.read("linked.spv"), "build and link differ");

    scratch.write(edited, Workload::STANDARD.text(EDITED_MODULE));
    bench.translation(edited).run().success();
    Ok(())
}

fn watch(bench: &Bench, edited: &str, next_text: impl Fn() -> String) -> Result<Vec<Duration>> {
    let mut child =
        bench.scratch.spvweld("build --watch").command().stderr(Stdio::piped()).spawn()?;
    let stderr = BufReader::new(child.stderr.take().expect("standard error is piped"));
    let mut rounds = stderr.lines().map_while(Result::ok).filter(|it| it.starts_with("watching"));
    let mut is_built = || rounds.next().is_some_and(|line| line.contains("built"));
    let mut times = Vec::new();
    if is_built() {
        times.extend((0..WATCHED_EDITS).map_while(|_| {
            let text = next_text();
            std::thread::sleep(PAUSE);
            let saved = Instant::now();
            bench.scratch.write(edited, text);
            is_built().then(|| saved.elapsed())
        }));
    }
    child.kill()?;
    child.wait()?;
    ensure!(times.len() == WATCHED_EDITS, "a round of `build --watch` failed");
    Ok(times)
}
