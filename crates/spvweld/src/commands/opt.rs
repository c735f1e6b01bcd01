//! `spvweld opt`

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches};
use spvweld_db::{Contents, File, Location};
use spvweld_diagnostics::Diagnostic;
use spvweld_ir::{Body, parser, printer, verifier};
use spvweld_passes::{Pass, Step, run_pipeline};

use crate::files::Outputs;
use crate::session::Session;

/// Run passes on MLIR text, in the order given. With none, verify it and print it
#[derive(clap::Args)]
pub(crate) struct Opt {
    /// The file to read
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Where the result goes: a binary if it ends in .spv, or else text
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Has no effect: ops of other dialects are always kept
    #[arg(long, hide = true)]
    allow_unregistered_dialect: bool,
    #[command(flatten)]
    pipeline: Pipeline,
}

fn passes() -> impl Iterator<Item = &'static Pass> {
    [spvweld_passes::PASSES].into_iter().flatten().copied()
}

impl Opt {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.reserve_output(&self.output);
        let Some(file) = session.load_one(&self.input) else { return Ok(()) };
        let Some(body) = self.transform(session, file)? else { return Ok(()) };
        let text = session.phases.run("print", 1, || printer::print(&body));
        // The process is about to end, which frees it sooner.
        std::mem::forget(body);
        let mut outputs = Outputs::default();
        outputs.add(&self.output, text.as_bytes());
        session.write(outputs)
    }

    /// The IR after the passes, unless there are errors.
    fn transform(&self, session: &mut Session, file: File) -> Result<Option<Body>> {
        let text = match file.contents(&session.db) {
            Contents::Text(text) => text.clone(),
            Contents::Binary(_) => {
                bail!("`opt` reads text; `spvweld convert` makes it of a binary")
            }
            Contents::Undecodable(_) => {
                session.check(&[file]);
                return Ok(None);
            }
        };
        let options = parser::Options { keep_names: true, ..Default::default() };
        let parser::Parse { mut body, diagnostics: mut found, .. } =
            session.phases.run("parse", 1, || parser::parse(&text, options));
        found.extend(session.phases.run("verify", 1, || verifier::verify_file(&body)));
        if !found.iter().any(Diagnostic::is_error) {
            let steps = &self.pipeline.for_target(session.settings().target());
            found.extend(session.phases.run("passes", 1, || run_pipeline(&mut body, steps)));
        }
        // `--allow` cannot make such a body fit for use.
        let is_whole = !found.iter().any(Diagnostic::is_error);
        let found = found.into_iter().map(|it| it.map_places(|span| Location::text(file, span)));
        match is_whole {
            true => session.add_diagnostics(found),
            false => session.report.extend(found),
        }
        Ok(is_whole.then_some(body))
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
        command.args(passes().map(|pass| {
            Arg::new(pass.flag)
                .long(pass.flag)
                .help(pass.summary)
                .help_heading("Passes")
                .action(ArgAction::Append)
                .value_name("OPTIONS")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("")
                .value_parser(|options: &str| pass.with_options(options))
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Pipeline {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Pipeline, clap::Error> {
        let given = |pass: &Pass| {
            Some(matches.indices_of(pass.flag)?.zip(matches.get_many::<Step>(pass.flag)?))
        };
        let mut steps: Vec<_> = passes().filter_map(given).flatten().collect();
        steps.sort_by_key(|&(index, _)| index);
        Ok(Pipeline(steps.into_iter().map(|(_, step)| step.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// mlir-opt takes its flags with one dash too. Gives those of `opt` the two that clap needs.
pub(crate) fn double_the_dashes(arguments: &mut [OsString]) {
    let others = ["allow-unregistered-dialect"];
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
