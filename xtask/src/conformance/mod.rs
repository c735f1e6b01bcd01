//! Compares spvweld with its peers, one suite a file.
//!
//! A suite gives a verdict for each case and figures that have floors. The run fails on a figure
//! below its floor, on a disagreement that `tests/conformance/disagreements.toml` does not list
//! just as it is, and on an entry there that no longer disagrees.

mod assembly;
mod bundles;
mod combiner;
mod corpus;
mod decode;
mod dialect;
mod disagreements;
mod host;
mod lowering;
mod passes;
mod results;
mod stripping;
mod target;
mod validation;
mod workload;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use test_support::{Invocation, Scratch, compiled_shaders};

use self::corpus::{Binary, Corpus};
use self::results::Results;
use crate::cargo::{Profile, build_spvweld};

/// This suite reads a folder that most runs do not have.
const VALIDATOR_TESTS: &str = "validate-tests";

const SUITES: &[Suite] = &[
    Suite { name: "assembly", run: assembly::run },
    Suite { name: "decode-kernels", run: decode::kernels },
    Suite { name: "decode-shaders", run: decode::shaders },
    Suite { name: "decode-when-run", run: decode::when_run },
    Suite { name: "dialect-verdicts", run: dialect::verdicts },
    Suite { name: "dialect-mutations", run: dialect::mutations },
    Suite { name: "dialect-printing", run: dialect::printing },
    Suite { name: "dialect-serialization", run: dialect::serialization },
    Suite { name: "dialect-foreign", run: dialect::foreign },
    Suite { name: "dialect-saved-files", run: dialect::saved_files },
    Suite { name: "dialect-formatting", run: dialect::formatting },
    Suite { name: "dialect-upgrade", run: dialect::upgrade },
    Suite { name: "passes-against-mlir", run: passes::against_mlir },
    Suite { name: "passes-when-run", run: passes::when_run },
    Suite { name: "target-availability", run: target::availability },
    Suite { name: "target-deduction", run: target::deduction },
    Suite { name: "target-kernels", run: target::kernels },
    Suite { name: "target-promise", run: target::promise },
    Suite { name: "target-shaders", run: target::shaders },
    Suite { name: "validate-faults", run: validation::faults },
    Suite { name: VALIDATOR_TESTS, run: validation::validator_tests },
    Suite { name: "lowering-against-mlir", run: lowering::against_mlir },
    Suite { name: "lowering-when-run", run: lowering::when_run },
    Suite { name: "lowering-vectors-against-mlir", run: lowering::of_vectors },
    Suite { name: "lowering-vectors-when-run", run: lowering::of_vectors_when_run },
    Suite { name: "host-kernels", run: host::kernels },
    Suite { name: "host-programs", run: host::programs },
    Suite { name: "workload", run: workload::run },
    Suite { name: "link-shaders", run: bundles::shaders },
    Suite { name: "link-stripping", run: stripping::run },
    Suite { name: "link-kernels", run: bundles::kernels },
    Suite { name: "link-combiner", run: combiner::run },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the suites whose names start with one of these
    #[arg(value_name = "SUITE")]
    filters: Vec<String>,
    /// The corpus: other projects' test files, in the folders that docs/testing.md lists
    #[arg(long, env = "SPVWELD_CORPUS", value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// A folder of real compiled shaders, to be judged beside the project's own
    #[arg(long, env = "SPVWELD_SHADERS", value_name = "DIR")]
    shaders: Option<PathBuf>,
    /// The folder `test/val` of SPIRV-Tools. Without it, `validate-tests` is left out
    #[arg(long, value_name = "DIR")]
    validator_tests: Option<PathBuf>,
    /// Keep in this folder the binaries on which a `validate` suite disagrees with spirv-val
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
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
    run: fn(&Context, &mut Results) -> Result<()>,
}

/// What a suite works with. Suites spread their cases over the cores with rayon.
struct Context {
    program: PathBuf,
    corpus: Corpus,
    shaders: Option<Corpus>,
    validator_tests: Option<Corpus>,
    keep: Option<PathBuf>,
    seed: u64,
    rounds: usize,
}

impl Context {
    /// spvweld with the words of `arguments`.
    fn spvweld(&self, arguments: &str) -> Invocation {
        Invocation::new(&self.program).words(arguments)
    }

    /// The project's own shaders, and then those of `--shaders` if it is given.
    fn shader_sets(&self) -> Result<Vec<Vec<Binary>>> {
        let own = compiled_shaders().into_iter().map(|(name, bytes)| Binary { name, bytes });
        [Ok(own.collect())].into_iter().chain(self.shaders.as_ref().map(Corpus::binaries)).collect()
    }

    fn shaders(&self) -> Result<Vec<Binary>> {
        Ok(self.shader_sets()?.into_iter().flatten().collect())
    }

    /// The kernels of the corpus, and libclc.
    fn kernels_and_library(&self) -> Result<Vec<Binary>> {
        let mut binaries = self.corpus.kernels()?;
        binaries.push(Binary { name: "libclc".into(), bytes: test_support::libclc() });
        Ok(binaries)
    }

    fn scratch(&self) -> Scratch {
        Scratch::new(&self.program)
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let listed = disagreements::read()?;
    for table in listed.keys() {
        ensure!(
            SUITES.iter().any(|it| it.name == table),
            "{}: no suite is `{table}`",
            disagreements::PATH
        );
    }
    let context = Context {
        program: match &options.spvweld {
            Some(program) => program.canonicalize()?,
            None => build_spvweld(Profile::Debug)?,
        },
        corpus: Corpus::open(&options.corpus)?,
        shaders: options.shaders.as_deref().map(Corpus::open).transpose()?,
        validator_tests: options.validator_tests.as_deref().map(Corpus::open).transpose()?,
        keep: options.keep.clone(),
        seed: options.seed,
        rounds: options.rounds,
    };
    let mut failed = Vec::new();
    let mut suites = crate::select(SUITES, |suite| suite.name, &options.filters)?;
    let is_named = suites.len() == 1 || options.filters.iter().any(|it| it == VALIDATOR_TESTS);
    suites.retain(|it| it.name != VALIDATOR_TESTS || is_named || context.validator_tests.is_some());
    for suite in suites {
        println!("\n{}", suite.name);
        let started = Instant::now();
        let mut results = Results::default();
        (suite.run)(&context, &mut results).context(suite.name)?;
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            disagreements::update(suite.name, &results.disagreements)?;
        }
        let mut listed = disagreements::read()?.remove(suite.name).unwrap_or_default();
        listed.retain(|_, it| !it.needs_shaders || context.shaders.is_some());
        if !results.judge(&listed) {
            failed.push(suite.name);
        }
        println!("  took {:.1} s", started.elapsed().as_secs_f64());
    }
    ensure!(failed.is_empty(), "failed: {} (see {})", failed.join(", "), disagreements::PATH);
    Ok(())
}
