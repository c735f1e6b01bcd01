//! One run of a command: the database, the shared options, and what there is to report.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::{Database, File, Location, parallel_map};
use spvweld_diagnostics::Diagnostic;

use crate::Status;
use crate::files::{self, Loaded, Outputs};
use crate::phases::Phases;
use crate::report::{Format, Report};
use crate::settings::{Allowed, Settings};
use crate::streams::{on_one_line, print_trouble};
use crate::target::{LoadedTarget, load_target};

/// Inputs within both of these are done sooner than threads are started.
const FEW_FILES: usize = 4;
const FEW_BYTES: u64 = 32 << 10;

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub(crate) struct SharedOptions {
    /// What will run the code: an environment such as vulkan1.2, or a Vulkan Profiles JSON file
    #[arg(long, global = true, value_name = "ENV", visible_alias = "target-env", value_parser = parse_target)]
    pub(crate) target: Option<LoadedTarget>,
    /// Do not report this diagnostic code or group, nor fail because of it
    #[arg(long, global = true, value_name = "CODE|GROUP", value_delimiter = ',')]
    pub(crate) allow: Vec<Allowed>,
    /// How to print diagnostics
    #[arg(long, global = true, value_enum, default_value_t)]
    pub(crate) format: Format,
    /// Print how long each phase took
    #[arg(long, global = true)]
    pub(crate) timings: bool,
    /// The number of threads [default: one for each core]
    #[arg(short, long, global = true, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
}

fn parse_target(name: &str) -> Result<LoadedTarget, String> {
    load_target(name, Path::new(""))
        .map_err(|error| on_one_line(&format!("{error:#}")).into_owned())
}

pub(crate) struct Session {
    pub(crate) db: Database,
    pub(crate) options: SharedOptions,
    pub(crate) phases: Phases,
    pub(crate) report: Report,
    /// Every file that was read, for a depfile.
    pub(crate) dependencies: Vec<PathBuf>,
    /// Each file that has been loaded. Loading it again updates it.
    files: FxHashMap<PathBuf, File>,
    /// Those of them that start with a byte-order mark.
    pub(crate) marked: FxHashSet<PathBuf>,
    /// I/O trouble that did not stop the run.
    troubles: Vec<anyhow::Error>,
}

impl Session {
    pub(crate) fn new(options: SharedOptions, mut dependencies: Vec<PathBuf>) -> Session {
        dependencies.extend(options.target.as_ref().and_then(|it| it.file.clone()));
        Session {
            db: Database::default(),
            options,
            phases: Phases::start(),
            report: Report::default(),
            dependencies,
            files: FxHashMap::default(),
            marked: FxHashSet::default(),
            troubles: Vec::new(),
        }
    }

    /// What `--target` and `--allow` say.
    pub(crate) fn settings(&self) -> Settings {
        Settings { target: self.options.target.clone(), allow: self.options.allow.clone() }
    }

    /// Begins another round, with the database as it is.
    pub(crate) fn restart(&mut self) {
        self.phases = Phases::start();
        self.dependencies.clear();
    }

    /// Starts the threads, as `-j` asks, and the progress line.
    pub(crate) fn start_workers(&mut self) {
        spvweld_db::start_workers(self.options.jobs.map_or(0, NonZeroUsize::get));
        self.phases.show_progress();
    }

    /// Reads files into the database, `-` being standard input. One that cannot be read is left
    /// out and fails the run, which goes on so that the others' errors are reported as well.
    pub(crate) fn load(&mut self, paths: &[PathBuf]) -> Vec<File> {
        if are_small(paths) {
            spvweld_db::start_workers(1);
        } else {
            self.start_workers();
        }
        let read = self.map("read", paths, |_, path| files::load(path));
        paths.iter().zip(read).filter_map(|(path, loaded)| self.store(path, loaded)).collect()
    }

    /// Like [`Session::load`], for a file that says which others to load.
    pub(crate) fn load_one(&mut self, path: &Path) -> Option<File> {
        self.store(path, files::load(path))
    }

    fn store(&mut self, path: &Path, loaded: Result<Loaded>) -> Option<File> {
        let Loaded { contents, is_marked } = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                self.files.remove(path);
                self.add_trouble(error);
                return None;
            }
        };
        self.marked.remove(path);
        self.marked.extend(is_marked.then(|| path.to_owned()));
        self.dependencies.extend((!files::is_stream(path)).then(|| path.to_owned()));
        if let Some(file) = self.file(path) {
            file.update(&mut self.db, contents);
            return Some(file);
        }
        let file = File::new(&self.db, files::display(path), contents);
        self.files.insert(path.to_owned(), file);
        Some(file)
    }

    /// The file that was loaded from `path`, if it could be read.
    pub(crate) fn file(&self, path: &Path) -> Option<File> {
        self.files.get(path).copied()
    }

    /// Runs `work` on each item in parallel, as the phase `name`.
    pub(crate) fn map<Item: Sync, Output: Send>(
        &self,
        name: &'static str,
        items: &[Item],
        work: impl Fn(&Database, &Item) -> Output + Sync,
    ) -> Vec<Output> {
        let phases = &self.phases;
        phases.run(name, items.len(), || {
            parallel_map(&self.db, items, |db, item| {
                let output = work(db, item);
                phases.step();
                output
            })
        })
    }

    /// Checks `files` and reports what is found.
    pub(crate) fn check(&mut self, files: &[File]) {
        let found = self.diagnose(files);
        self.add_diagnostics(found.into_iter().flatten());
    }

    /// What is wrong with each of `files`.
    pub(crate) fn diagnose(&self, files: &[File]) -> Vec<Vec<Diagnostic<Location>>> {
        let target = self.options.target.as_ref().map(|it| &it.target);
        self.map("check", files, |db, &file| spvweld_db::check_against(db, file, target))
    }

    /// Reports those of `diagnostics` that `--allow` does not cover.
    pub(crate) fn add_diagnostics(
        &mut self,
        diagnostics: impl IntoIterator<Item = Diagnostic<Location>>,
    ) {
        let settings = self.settings();
        self.report.extend(diagnostics.into_iter().filter(|found| !settings.allows(found.code)));
    }

    /// Fails the run with exit code 2, without stopping it.
    pub(crate) fn add_trouble(&mut self, error: anyhow::Error) {
        self.troubles.push(error);
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.troubles.is_empty() || self.report.has_errors()
    }

    /// Says that the command's result goes to `path`. If that is standard output, diagnostics of
    /// every format keep out of it.
    pub(crate) fn reserve_output(&mut self, path: &Path) {
        self.report.stdout_is_taken |= files::is_stream(path);
    }

    /// Puts `outputs` in place, unless the run has failed.
    pub(crate) fn write(&self, outputs: Outputs) -> Result<()> {
        if self.has_failed() {
            return Ok(());
        }
        self.phases.hide_progress();
        self.phases.run("write", 1, || outputs.commit())
    }

    /// Prints all that was collected.
    pub(crate) fn finish(&mut self, outcome: Result<()>) -> Status {
        self.phases.hide_progress();
        let report = std::mem::take(&mut self.report);
        let mut status = if report.has_errors() { Status::Errors } else { Status::Success };
        self.troubles.extend(outcome.err());
        let printed = self.phases.run("report", 1, || report.print(&self.db, self.options.format));
        for error in self.troubles.drain(..).chain(printed.err()) {
            status = print_trouble(&error);
        }
        if self.options.timings {
            self.phases.print_timings();
        }
        status
    }
}

fn are_small(paths: &[PathBuf]) -> bool {
    // The size of a pipe is not known beforehand.
    let size = |path: &PathBuf| path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    paths.len() <= FEW_FILES
        && paths.iter().map(size).sum::<Option<u64>>().is_some_and(|total| total <= FEW_BYTES)
}
