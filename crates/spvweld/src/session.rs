//! One run of a command: the database, the shared options, and what there is to report.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::{Database, File, Location, parallel_map};
use spvweld_diagnostics::Diagnostic;

use crate::Status;
use crate::files::{self, Loaded, Outputs, find_clashes};
use crate::phases::Phases;
use crate::relaxations::Relaxations;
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
    ///
    /// The environments are vulkan1.0 to vulkan1.4, opencl1.2 to opencl3.0, opengl4.0 to opengl4.3,
    /// opengl4.5 and spv1.0 to spv1.6. `vulkaninfo --json` writes the profile of a real device. Without a target,
    /// only SPIR-V's own rules hold.
    #[arg(long, global = true, value_name = "ENV", visible_alias = "target-env", value_parser = parse_target)]
    pub(crate) target: Option<LoadedTarget>,
    /// Ignore the diagnostics with this code or in this group, such as target/unneeded or target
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
    #[command(flatten)]
    relaxations: Relaxations,
}

fn parse_target(name: &str) -> Result<LoadedTarget, String> {
    load_target(name, Path::new(""))
        .map_err(|error| on_one_line(&format!("{error:#}")).into_owned())
}

pub(crate) struct Session {
    pub(crate) db: Database,
    pub(crate) options: SharedOptions,
    /// The settings of a manifest without groups, which hold for the whole run.
    pub(crate) inherited: Settings,
    pub(crate) phases: Phases,
    pub(crate) report: Report,
    response_files: Vec<PathBuf>,
    /// The files that the command is going to write.
    outputs: Vec<PathBuf>,
    /// Each file that has been loaded. Loading it again updates it.
    files: FxHashMap<PathBuf, File>,
    /// Those of them that start with a byte-order mark.
    pub(crate) marked: FxHashSet<PathBuf>,
    /// I/O trouble that did not stop the run.
    troubles: Vec<anyhow::Error>,
}

impl Session {
    pub(crate) fn new(options: SharedOptions, response_files: Vec<PathBuf>) -> Session {
        Session {
            db: Database::default(),
            options,
            inherited: Settings::default(),
            phases: Phases::start(),
            report: Report::default(),
            response_files,
            outputs: Vec::new(),
            files: FxHashMap::default(),
            marked: FxHashSet::default(),
            troubles: Vec::new(),
        }
    }

    /// What the command line says, over what [`Session::inherited`] does.
    pub(crate) fn settings(&self) -> Settings {
        let SharedOptions { target, allow, relaxations, .. } = &self.options;
        Settings::new(target.clone(), allow.clone(), (*relaxations).into()).over(&self.inherited)
    }

    /// Begins another round, with the database as it is.
    pub(crate) fn restart(&mut self) {
        self.phases = Phases::start();
    }

    /// The files that the options were read from: the response files, and the profile of `--target`.
    pub(crate) fn option_files(&self) -> Vec<PathBuf> {
        let profile = self.options.target.iter().flat_map(|target| &target.files);
        self.response_files.iter().chain(profile).cloned().collect()
    }

    /// Reads the profile of `--target` again, if there is one.
    pub(crate) fn reload_target(&mut self) {
        let Some(old) = self.options.target.as_ref().filter(|it| !it.files.is_empty()) else {
            return;
        };
        match load_target(&old.spelling, Path::new("")) {
            Ok(target) => self.options.target = Some(target),
            Err(error) => self.add_trouble(error),
        }
    }

    /// Starts the threads, as `-j` asks, and the progress line.
    pub(crate) fn start_workers(&mut self) {
        spvweld_db::start_workers(self.options.jobs.map_or(0, NonZeroUsize::get));
        self.phases.show_progress();
    }

    /// Reads files into the database, `-` being standard input. One that cannot be read is left
    /// out and fails the run, which goes on so that the others' errors are reported as well.
    /// None is read if a [reserved output](Session::reserve_output) would replace an input.
    pub(crate) fn load(&mut self, paths: &[PathBuf]) -> Vec<File> {
        if !self.prepare_to_read(paths) {
            return Vec::new();
        }
        let read = self.map("read", paths, |_, path| files::load(path));
        let files: Vec<_> =
            paths.iter().zip(read).filter_map(|(path, loaded)| self.store(path, loaded)).collect();
        self.db.share_limits(FxHashSet::from_iter(files.iter().copied()));
        files
    }

    /// Guards the outputs against `paths` and starts the threads that those call for. It says
    /// whether they may be read.
    pub(crate) fn prepare_to_read(&mut self, paths: &[PathBuf]) -> bool {
        if !self.guard_outputs(paths) {
            return false;
        }
        if are_small(paths) {
            spvweld_db::start_workers(1);
        } else {
            self.start_workers();
        }
        true
    }

    /// Like [`Session::load`], for a file that says which others to load.
    pub(crate) fn load_one(&mut self, path: &Path) -> Option<File> {
        self.guard_outputs(&[path.to_owned()]).then(|| self.store(path, files::load(path)))?
    }

    /// Whether each reserved output is a file of its own, and not one of `inputs`, a file that the
    /// options were read from, or another output. If one is not, the run fails.
    fn guard_outputs(&mut self, inputs: &[PathBuf]) -> bool {
        // Standard output, with the diagnostics in it, may have been redirected to an output's file.
        let has_log = self.options.format != Format::Human && !self.report.stdout_is_taken;
        if self.outputs.is_empty() && !has_log {
            return true;
        }
        let log = has_log.then_some(Path::new("-"));
        let outputs: Vec<_> =
            log.into_iter().chain(self.outputs.iter().map(AsRef::as_ref)).collect();
        let option_files = self.option_files();
        let inputs = inputs.iter().chain(&option_files).map(PathBuf::as_path);
        let known_troubles = self.troubles.len();
        for (output, clash) in outputs.iter().zip(find_clashes(&outputs, inputs)) {
            let (fault, other) = match (clash.input, clash.earlier_output) {
                (Some(input), _) => ("is also an input", input),
                (None, Some(earlier)) => ("is written twice", outputs[earlier]),
                (None, None) => continue,
            };
            // The log of this failure must not go into the file either.
            self.report.stdout_is_taken |= [*output, other].into_iter().any(|it| Some(it) == log);
            let alias = (other != *output).then(|| format!(", as `{}`", other.display()));
            let (name, alias) = (output.display(), alias.unwrap_or_default());
            self.troubles.push(anyhow!("the output `{name}` {fault}{alias}"));
        }
        self.troubles.len() == known_troubles
    }

    /// Puts what was read from `path` into the database, or notes why it could not be read.
    pub(crate) fn store(&mut self, path: &Path, loaded: Result<Loaded>) -> Option<File> {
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
        let settings = self.settings();
        let target = settings.target();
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

    /// Says that a result of the command goes to `path`, which [`Session::load`] then keeps apart
    /// from the inputs. If it is standard output, diagnostics of every format keep out of it.
    pub(crate) fn reserve_output(&mut self, path: &Path) {
        self.report.stdout_is_taken |= files::is_stdout(path);
        self.outputs.push(path.to_owned());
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
        let print = || report.print(&self.db, self.options.format, &self.troubles);
        let printed = self.phases.run("report", 1, print);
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
