//! `spvweld opt`

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches};
use spvweld_db::{Contents, File, Location};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_ir::{parser, printer, verifier};
use spvweld_passes::{Pass, Step, parse_pipeline, run_pipeline};
use spvweld_syntax::{PART_MARKER, split_parts};

use super::convert::{to_binary, to_text};
use crate::files::{Kind, Outputs, is_stream};
use crate::session::Session;
use crate::streams::write_stdout;

const PIPELINE: &str = "pass-pipeline";

/// Fewer ops than this are verified sooner than a thread is started.
const MANY_OPS: usize = 2000;

/// Run passes on MLIR text or a binary, in the order given. With none, verify it and print it
#[derive(clap::Args)]
pub(crate) struct Opt {
    /// The file to read
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Where the result goes: a binary if it ends in .spv, or else text
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The kind of the output, whatever its name
    #[arg(long, value_enum, value_name = "KIND")]
    emit: Option<Kind>,
    /// Treat the parts between `// -----` lines as if each were a file
    #[arg(long)]
    split_input_file: bool,
    /// Has no effect: ops of other dialects are always kept
    #[arg(long, hide = true)]
    allow_unregistered_dialect: bool,
    #[command(flatten)]
    pipeline: Pipeline,
}

fn passes() -> impl Iterator<Item = &'static Pass> {
    [spvweld_lower::PASSES, spvweld_passes::PASSES, spvweld_llvm::PASSES]
        .into_iter()
        .flatten()
        .copied()
}

impl Opt {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.reserve_output(&self.output);
        let Some(mut file) = session.load_one(&self.input) else { return Ok(()) };
        let text = match file.contents(&session.db) {
            Contents::Text(text) => text.clone(),
            Contents::Binary(_) => {
                let Some(text) = to_text(session, file) else { return Ok(()) };
                // What a pass finds is shown in that text, which has no file.
                let name = format!("{} (as text)", file.path(&session.db));
                file = File::new(&session.db, name, Contents::from_text(&text));
                text.into()
            }
            Contents::Undecodable(_) => {
                session.check(&[file]);
                return Ok(());
            }
        };
        let kind = self.emit.or(Kind::of(&self.output)).unwrap_or(Kind::Mlir);
        let result = match self.split_input_file {
            true if kind == Kind::Spv => bail!("`--split-input-file` needs an output that is text"),
            true => {
                let parts = split_parts(&text).into_iter();
                let results = parts.map(|part| self.transform(session, file, &text, part));
                results.collect::<Vec<_>>().join(&format!("{PART_MARKER}\n"))
            }
            false => self.transform(session, file, &text, (0..text.len()).into()),
        };
        if self.split_input_file && is_stream(&self.output) {
            // The parts are independent, so one that failed does not hide the others.
            return write_stdout(result.as_bytes());
        }
        let binary = (kind == Kind::Spv && !session.has_failed()).then(|| {
            // What is wrong with the result is shown in its text, which has no file.
            let name = format!("{} (after the passes)", file.path(&session.db));
            let printed = File::new(&session.db, name, Contents::from_text(&result));
            to_binary(session, if self.pipeline.0.is_empty() { file } else { printed })
        });
        let mut outputs = Outputs::default();
        match &binary {
            None => outputs.add(&self.output, result.as_bytes()),
            Some(Some(binary)) => outputs.add(&self.output, binary.as_bytes()),
            Some(None) => {}
        }
        session.write(outputs)
    }

    /// A `part` of `text` after the passes. It is empty if errors were reported.
    fn transform(&self, session: &mut Session, file: File, text: &str, part: Span) -> String {
        let options = parser::Options { keep_names: true, ..Default::default() };
        let parser::Parse { mut body, diagnostics: mut found, .. } =
            session.phases.run("parse", 1, || parser::parse(&text[part.range()], options));
        found.extend(session.phases.run("verify", 1, || verifier::verify_file(&body)));
        let steps = &self.pipeline.for_target(session.settings().target());
        if !found.iter().any(Diagnostic::is_error) {
            found.extend(session.phases.run("passes", 1, || run_pipeline(&mut body, steps)));
        }
        let mut result = String::new();
        if !found.iter().any(Diagnostic::is_error) {
            match steps.is_empty() || body.op_count() < MANY_OPS {
                true => spvweld_db::start_workers(1),
                false => session.start_workers(),
            }
            // A pass may leave types that do not fit, but no op that lacks the parts to be printed.
            let verify = || steps.last().map(|step| step.verify_result(&body));
            let problems;
            (result, problems) =
                session.phases.run("print", 1, || rayon::join(|| printer::print(&body), verify));
            found.extend(problems.into_iter().flatten());
        }
        let has_errors = found.iter().any(Diagnostic::is_error);
        let locate = |span: Span| Location::text(file, span.shifted(part.start));
        let found = found.into_iter().map(|it| it.map_places(locate));
        if has_errors {
            // `--allow` cannot make such a body fit for use.
            session.report.extend(found);
            return String::new();
        }
        session.add_diagnostics(found);
        if !self.split_input_file {
            // The process is about to end, which frees it sooner.
            std::mem::forget(body);
        }
        result
    }
}

/// The passes of the command line, in its order.
struct Pipeline(Vec<Step>);

impl Pipeline {
    fn for_target(&self, target: Option<&spvweld_spec::Target>) -> Vec<Step> {
        let mut steps = self.0.clone();
        steps.iter_mut().for_each(|step| step.options.target = target.cloned());
        steps
    }
}

impl clap::Args for Pipeline {
    fn augment_args(command: clap::Command) -> clap::Command {
        let pipeline = Arg::new(PIPELINE)
            .long(PIPELINE)
            .help("Passes as one text, such as `builtin.module(inline,canonicalize)`")
            .help_heading("Passes")
            .action(ArgAction::Append)
            .value_name("PIPELINE")
            .value_parser(|text: &str| parse_pipeline(text, &passes().collect::<Vec<_>>()));
        command.arg(pipeline).args(passes().map(|pass| {
            Arg::new(pass.flag)
                .long(pass.flag)
                .help(pass.summary)
                .help_heading("Passes")
                .action(ArgAction::Append)
                .value_name("OPTIONS")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
                .value_parser(|options: &str| pass.with_options(options).map(|step| vec![step]))
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Pipeline {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Pipeline, clap::Error> {
        let given =
            |flag| Some(matches.indices_of(flag)?.zip(matches.get_many::<Vec<Step>>(flag)?));
        let flags = passes().map(|pass| pass.flag).chain([PIPELINE]);
        let mut steps: Vec<_> = flags.filter_map(given).flatten().collect();
        steps.sort_by_key(|&(index, _)| index);
        Ok(Pipeline(steps.into_iter().flat_map(|(_, steps)| steps.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// mlir-opt takes its flags with one dash too. Gives those of `opt` the two that clap needs.
pub(crate) fn double_the_dashes(arguments: &mut [OsString]) {
    let others = ["allow-unregistered-dialect", "split-input-file", PIPELINE];
    let is_flag = |name: &str| others.contains(&name) || passes().any(|pass| pass.flag == name);
    let of_opt = arguments.iter_mut().skip_while(|it| *it != "opt").take_while(|it| *it != "--");
    for argument in of_opt {
        if let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-'))
            && is_flag(flag.split_once('=').map_or(flag, |(name, _)| name))
        {
            *argument = format!("--{flag}").into();
        }
    }
}
