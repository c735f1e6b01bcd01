//! Lists the functions that the common jobs run, which the program's build script puts side by side.
//!
//! A function that the list lacks stays where it is, so an old list costs only a little time and memory.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use test_support::{Invocation, Scratch, Workload, project_root};

use crate::cargo::{Profile, build_spvweld};

const LIST: &str = "crates/spvweld/hot-functions.txt";

/// Enough for a job to take the paths that it has for many files.
const MODULES: usize = 40;

/// The functions of an earlier job come first, so the smallest jobs have theirs closest together.
const JOBS: [&str; 5] = [
    "link reduce.spv scan.spv -o out.spv",
    "link binary -o out.spv",
    "check binary --target vulkan1.1",
    "check text",
    "build",
];

pub(crate) fn run() -> Result<()> {
    let scratch = Scratch::new(build_spvweld(Profile::Release)?);
    write_inputs(&scratch);
    let (mut seen, mut list) = (BTreeSet::new(), String::new());
    for job in JOBS {
        for symbol in symbols_of(&scratch, job) {
            if seen.insert(symbol.clone()) {
                list += &format!("{symbol}\n");
            }
        }
    }
    ensure!(!seen.is_empty(), "callgrind has named no function of the program");
    std::fs::write(project_root().join(LIST), list)?;
    println!("{LIST} lists {} functions", seen.len());
    Ok(())
}

/// It leaves a project that has been built and then edited.
fn write_inputs(scratch: &Scratch) {
    let convert = |text: &str, binary: &str| {
        scratch.spvweld("convert").args([text, "-o", binary]).run().success();
    };
    for example in ["reduce", "scan"] {
        let text = project_root().join(format!("examples/{example}.mlir"));
        convert(&text.to_string_lossy(), &format!("{example}.spv"));
    }
    scratch.write("binary/.keep", "");
    for module in 0..MODULES {
        scratch.write(format!("text/{module}.mlir"), Workload::STANDARD.text(module));
        convert(&format!("text/{module}.mlir"), &format!("binary/{module}.spv"));
    }
    scratch.write("spvweld.toml", "[[link]]\noutput = 'all.spv'\ninputs = ['text/*.mlir']\n");
    scratch.spvweld("build").run().success();
    scratch.write("text/0.mlir", Workload::STANDARD.edited_text(0, 1));
}

/// The symbol of each Rust function that `job` runs, without the hash that differs between builds.
/// So the symbol of a generic function stands for all its instances.
fn symbols_of(scratch: &Scratch, job: &str) -> BTreeSet<String> {
    let callgrind = Invocation::new("valgrind")
        .words("--tool=callgrind --callgrind-out-file=profile")
        .words("--demangle=no --compress-strings=no --separate-recs=1");
    scratch.spvweld(job).under(callgrind).run().success();
    let profile = scratch.read_text("profile");
    let symbols = profile.lines().filter_map(|line| line.strip_prefix("fn="));
    let symbols = symbols.filter(|it| it.starts_with("_ZN") || it.starts_with("_R"));
    symbols.map(|it| it.rsplit_once("17h").map_or(it, |(start, _)| start).to_owned()).collect()
}
