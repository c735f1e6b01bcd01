//! Times a release build of spvweld beside its peers, in one run on one machine.

mod assembly;
mod batch;
mod bundles;
mod convert;
mod host;
mod keystroke;
mod lowering;
mod measure;
mod passes;
mod relink;
mod shaders;
mod shapes;

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::Result;
use test_support::{Invocation, Peer, Scratch, Workload, compiled_shaders, files_below};

use self::measure::{Contender, Measurement, measure};
use crate::cargo::{Profile, build_spvweld};

const JOBS: &[Job] = &[
    Job { name: "check", run: batch::check },
    Job { name: "shader-check", run: shaders::check },
    Job { name: "library-check", run: shaders::check_library },
    Job { name: "text-link", run: batch::text_link },
    Job { name: "binary-link", run: batch::binary_link },
    Job { name: "shader-link", run: bundles::run },
    Job { name: "shader-ship", run: bundles::ship },
    Job { name: "relink", run: relink::run },
    Job { name: "convert", run: convert::run },
    Job { name: "assembly", run: assembly::run },
    Job { name: "assembly-keystroke", run: keystroke::in_assembly },
    Job { name: "passes", run: passes::run },
    Job { name: "binary-passes", run: passes::on_a_binary },
    Job { name: "keystroke", run: keystroke::latency },
    Job { name: "editor-memory", run: keystroke::memory },
    Job { name: "editor-requests", run: keystroke::requests },
    Job { name: "host", run: host::run },
    Job { name: "lowering", run: lowering::run },
    Job { name: "vector-lowering", run: lowering::of_vectors },
    Job { name: "linalg", run: lowering::reductions },
    Job { name: "shapes", run: shapes::run },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the jobs whose names start with one of these
    #[arg(value_name = "JOB")]
    filters: Vec<String>,
    /// The least number of timed runs, of which the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// A folder of real compiled shaders, in place of the project's own few
    #[arg(long, env = "SPVWELD_SHADERS", value_name = "DIR")]
    shaders: Option<PathBuf>,
    /// Time this program, not a fresh release build
    #[arg(long, value_name = "FILE")]
    spvweld: Option<PathBuf>,
    /// Only write the standard workload, as text and as binaries, into this folder
    #[arg(long, value_name = "DIR")]
    write_workload: Option<PathBuf>,
}

struct Job {
    name: &'static str,
    run: fn(&Bench) -> Result<()>,
}

/// What a job works with. Inputs are made when first asked for, and a job leaves them as they were.
struct Bench<'a> {
    options: &'a Options,
    /// Where every command runs.
    scratch: Scratch,
    texts: OnceCell<Vec<String>>,
    binaries: OnceCell<Vec<String>>,
}

impl Bench<'_> {
    /// The names of the standard workload's text files.
    fn texts(&self) -> &[String] {
        self.texts.get_or_init(|| {
            let write = |module| {
                let name = format!("text/{}", Workload::file_name(module));
                self.scratch.write(&name, Workload::STANDARD.text(module));
                name
            };
            (0..Workload::STANDARD.modules).map(write).collect()
        })
    }

    /// The names of the binaries that mlir-translate makes of them.
    fn binaries(&self) -> &[String] {
        self.binaries.get_or_init(|| {
            Contender::new("mlir-translate").in_parallel(self.translations()).run();
            self.texts().iter().map(|text| binary_name(text)).collect()
        })
    }

    /// The binaries of `--shaders`, or else the project's own.
    fn shaders(&self) -> Vec<Vec<u8>> {
        match &self.options.shaders {
            Some(folder) => files_below(folder, ".spv")
                .iter()
                .map(|it| std::fs::read(it).expect("a shader can be read"))
                .collect(),
            None => compiled_shaders().into_iter().map(|(_, binary)| binary).collect(),
        }
    }

    /// One mlir-translate for each of [`Bench::texts`].
    fn translations(&self) -> Vec<Invocation> {
        self.texts().iter().map(|text| self.translation(text)).collect()
    }

    fn translation(&self, text: &str) -> Invocation {
        self.peer(Peer::MLIR_TRANSLATE, Peer::SERIALIZE).args([text, "-o", &binary_name(text)])
    }

    fn peer(&self, peer: Peer, arguments: &str) -> Invocation {
        peer.with(arguments).in_folder(self.scratch.root())
    }

    /// Measures a contender and prints its line.
    fn measure(&self, contender: &Contender) -> Measurement {
        let [measurement] = self.measure_in_turns([contender]);
        measurement
    }

    fn measure_in_turns<const N: usize>(&self, contenders: [&Contender; N]) -> [Measurement; N] {
        measure(contenders, self.options.runs as usize, &self.scratch)
    }

    /// Measures both, and prints how they compare.
    fn compare(&self, ours: &Contender, peer: &Contender) {
        let [ours, peer] = self.measure_in_turns([ours, peer]);
        ours.print_ratio_to(&peer);
    }
}

fn binary_name(text: &str) -> String {
    text.replace(".mlir", ".spv")
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let jobs = crate::select(JOBS, |job| job.name, &options.filters)?;
    let program = match (&options.spvweld, &options.write_workload) {
        (Some(program), _) => program.canonicalize()?,
        (None, Some(_)) => PathBuf::new(),
        (None, None) => build_spvweld(Profile::Release)?,
    };
    let scratch = Scratch::new(program);
    let bench = Bench { options, scratch, texts: OnceCell::new(), binaries: OnceCell::new() };
    if let Some(folder) = &options.write_workload {
        bench.binaries();
        bench.scratch.copy_folder(&bench.scratch.path("text"), std::path::absolute(folder)?);
        return Ok(());
    }
    println!(
        "{} cores; median wall time after a pause, and peak memory",
        rayon::current_num_threads()
    );
    for job in jobs {
        println!("\n{}", job.name);
        (job.run)(&bench)?;
    }
    Ok(())
}
