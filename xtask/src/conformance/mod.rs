//! Compares spvweld with its peers, one suite a file.
//!
//! A suite gives a verdict for each case and figures that have floors. The run fails on a figure
//! below its floor, on a disagreement that `tests/conformance/disagreements.toml` does not list,
//! and on an entry there that no longer disagrees.

mod bundles;
mod combiner;
mod corpus;
mod decode;
mod dialect;
mod lowering;
mod passes;
mod results;
mod target;
mod workload;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use test_support::{Invocation, Scratch, project_root};

use self::corpus::{Binary, Corpus};
use self::results::{Listed, Results};
use crate::cargo::{Profile, build_spvweld};

const SUITES: &[Suite] = &[
    Suite { name: "decode-kernels", needs_shaders: false, run: decode::kernels },
    Suite { name: "decode-shaders", needs_shaders: true, run: decode::shaders },
    Suite { name: "decode-when-run", needs_shaders: false, run: decode::when_run },
    Suite { name: "dialect-verdicts", needs_shaders: false, run: dialect::verdicts },
    Suite { name: "dialect-mutations", needs_shaders: false, run: dialect::mutations },
    Suite { name: "dialect-printing", needs_shaders: false, run: dialect::printing },
    Suite { name: "dialect-serialization", needs_shaders: false, run: dialect::serialization },
    Suite { name: "dialect-foreign", needs_shaders: false, run: dialect::foreign },
    Suite { name: "dialect-saved-files", needs_shaders: false, run: dialect::saved_files },
    Suite { name: "dialect-formatting", needs_shaders: false, run: dialect::formatting },
    Suite { name: "dialect-upgrade", needs_shaders: false, run: dialect::upgrade },
    Suite { name: "passes-against-mlir", needs_shaders: false, run: passes::against_mlir },
    Suite { name: "passes-when-run", needs_shaders: false, run: passes::when_run },
    Suite { name: "target-availability", needs_shaders: false, run: target::availability },
    Suite { name: "target-deduction", needs_shaders: false, run: target::deduction },
    Suite { name: "target-kernels", needs_shaders: false, run: target::kernels },
    Suite { name: "target-promise", needs_shaders: false, run: target::promise },
    Suite { name: "target-shaders", needs_shaders: true, run: target::shaders },
    Suite { name: "lowering-against-mlir", needs_shaders: false, run: lowering::against_mlir },
    Suite { name: "lowering-when-run", needs_shaders: false, run: lowering::when_run },
    Suite { name: "workload", needs_shaders: false, run: workload::run },
    Suite { name: "link-shaders", needs_shaders: true, run: bundles::shaders },
    Suite { name: "link-kernels", needs_shaders: false, run: bundles::kernels },
    Suite { name: "link-combiner", needs_shaders: false, run: combiner::run },
];

const DISAGREEMENTS: &str = "tests/conformance/disagreements.toml";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the suites whose names start with one of these
    #[arg(value_name = "SUITE")]
    filters: Vec<String>,
    /// The corpus: other projects' test files, in the folders that docs/testing.md lists
    #[arg(long, env = "SPVWELD_CORPUS", value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// A folder of real compiled shaders, for the suites that need one
    #[arg(long, env = "SPVWELD_SHADERS", value_name = "DIR")]
    shaders: Option<PathBuf>,
    /// Judge this program, not a fresh debug build
    #[arg(long, value_name = "FILE")]
    spvweld: Option<PathBuf>,
    /// The seed of the mutations. The listed disagreements are those of the default
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many times each part is mutated in each way
    #[arg(long, default_value_t = 2)]
    rounds: usize,
}

struct Suite {
    /// Also the name of its table among the disagreements.
    name: &'static str,
    needs_shaders: bool,
    run: fn(&Context, &mut Results) -> Result<()>,
}

/// What a suite works with. Suites spread their cases over the cores with rayon.
struct Context {
    program: PathBuf,
    corpus: Corpus,
    shaders: Option<Corpus>,
    seed: u64,
    rounds: usize,
}

impl Context {
    /// spvweld with the words of `arguments`.
    fn spvweld(&self, arguments: &str) -> Invocation {
        Invocation::new(&self.program).words(arguments)
    }

    fn shaders(&self) -> Result<Vec<Binary>> {
        self.shaders.as_ref().context("the suite needs --shaders")?.binaries()
    }

    fn scratch(&self) -> Scratch {
        Scratch::new(&self.program)
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let text = std::fs::read_to_string(project_root().join(DISAGREEMENTS))?;
    let mut listed: BTreeMap<String, Listed> = toml::from_str(&text).context(DISAGREEMENTS)?;
    for table in listed.keys() {
        ensure!(SUITES.iter().any(|it| it.name == table), "{DISAGREEMENTS}: no suite is `{table}`");
    }
    let context = Context {
        program: match &options.spvweld {
            Some(program) => program.canonicalize()?,
            None => build_spvweld(Profile::Debug)?,
        },
        corpus: Corpus::open(&options.corpus)?,
        shaders: options.shaders.as_deref().map(Corpus::open).transpose()?,
        seed: options.seed,
        rounds: options.rounds,
    };
    let mut failed = Vec::new();
    for suite in crate::select(SUITES, |suite| suite.name, &options.filters)? {
        println!("\n{}", suite.name);
        if suite.needs_shaders && context.shaders.is_none() {
            ensure!(options.filters.is_empty(), "`{}` needs --shaders", suite.name);
            println!("  not run: it needs --shaders");
            continue;
        }
        let started = Instant::now();
        let mut results = Results::default();
        (suite.run)(&context, &mut results).context(suite.name)?;
        if !results.judge(&listed.remove(suite.name).unwrap_or_default()) {
            failed.push(suite.name);
        }
        println!("  took {:.1} s", started.elapsed().as_secs_f64());
    }
    ensure!(failed.is_empty(), "failed: {} (see {DISAGREEMENTS})", failed.join(", "));
    Ok(())
}
