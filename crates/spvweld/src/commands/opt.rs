//! `spvweld opt`

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches};
use spvweld_db::link::LinkOutput;
use spvweld_db::{Contents, File, Location, Position};
use spvweld_diagnostics::codes::decode::NO_TEXT_FORM;
use spvweld_diagnostics::limits::max_expanded_bytes;
use spvweld_diagnostics::{Diagnostic, Span, codes};
use spvweld_ir::{Body, parser, printer, verifier};
use spvweld_passes::{Pass, Step, parse_pipeline, run_pipeline};
use spvweld_syntax::{PART_MARKER, split_parts};

use super::convert::{in_source, link_modules, report_decoding, to_binary};
use crate::files::{Kind, Outputs, is_stream};
use crate::linking::LinkOptions;
use crate::session::Session;
use crate::streams::write_stdout;
use crate::transcript::{array_name, transcribe};

const PIPELINE: &str = "pass-pipeline";

/// Fewer ops than this are done with sooner than a thread is started.
const MANY_OPS: usize = 2000;
/// About the text of so many ops.
const MANY_BYTES: usize = 128 << 10;

/// Run passes, under mlir-opt's names, on MLIR text, a binary or assembly
///
/// The passes run in the order given. With none, the input is verified and printed.
#[derive(clap::Args)]
pub(crate) struct Opt {
    /// The file to read
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Where the result goes: a binary if it ends in .spv, assembly if in .spvasm, a C array if in .h, else MLIR text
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
    #[command(flatten)]
    link_options: LinkOptions,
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
        let Some(file) = session.load_one(&self.input) else { return Ok(()) };
        if let Contents::Undecodable(_) = file.contents(&session.db) {
            session.check(&[file]);
            return Ok(());
        }
        let result = match self.emit.or(Kind::of(&self.output)).unwrap_or(Kind::Mlir) {
            _ if self.split_input_file && self.link_options.are_given() => {
                bail!("`--split-input-file` takes none of the options of a link")
            }
            Kind::Mlir if self.link_options.are_given() => self
                .transformed(session, file)
                .and_then(|it| link_modules(session, it, file, &self.link_options, Kind::Mlir)),
            Kind::Mlir => Some(LinkOutput::Transcript(self.text(session, file))),
            _ if self.split_input_file => {
                bail!("`--split-input-file` works only if the output is MLIR text")
            }
            kind => {
                self.binary(session, file).map(|it| transcribe(it, kind, &array_name(&self.output)))
            }
        };
        let Some(result) = result else { return Ok(()) };
        if self.split_input_file && is_stream(&self.output) {
            // The parts are independent, so one that failed does not hide the others.
            return write_stdout(&result.to_bytes());
        }
        let mut outputs = Outputs::default();
        outputs.add_pieces(&self.output, result.pieces());
        session.write(outputs)
    }

    /// The pieces of the text of `file` after the passes. A part for which errors were reported is empty.
    fn text(&self, session: &mut Session, file: File) -> Vec<String> {
        let parts = match file.text(&session.db).filter(|_| self.split_input_file) {
            Some(text) => split_parts(text).into_iter().map(Some).collect(),
            None => vec![None],
        };
        // A binary can say more briefly what is past the limits of a text.
        let checks_limits = file.text(&session.db).is_none();
        // Each part may grow up to the limit on passes, and their texts are in memory together.
        let limit = max_expanded_bytes(file.text(&session.db).map_or(0, |it| it.len()));
        let mut printed = 0;
        let print = |part: Option<Span>| {
            if printed > limit {
                let message =
                    format!("the parts before this one have printed more than {limit} bytes");
                let place = Location::text(file, Span::at(part?.start));
                session.report.extend([Diagnostic::new(codes::pass::LIMIT, place, message)]);
                return None;
            }
            let (body, (pieces, aliases)) =
                self.transform(session, file, part, printer::print_on_all_cores)?;
            printed += pieces.iter().map(|piece| piece.len() as u64).sum::<u64>();
            if !self.split_input_file {
                // The process is about to end, which frees it sooner.
                std::mem::forget(body);
            }
            if checks_limits && let Err(why) = aliases.check_limits(&pieces) {
                session.report.extend([Diagnostic::new(NO_TEXT_FORM, Location::whole(file), why)]);
                return None;
            }
            Some(pieces)
        };
        let results = parts.into_iter().map(print).map(Option::unwrap_or_default);
        let join = |mut all: Vec<String>, part| {
            all.push(format!("{PART_MARKER}\n"));
            all.extend(part);
            all
        };
        results.reduce(join).unwrap_or_default()
    }

    /// The binary of `file` after the passes, checked as `convert` checks one.
    fn binary(&self, session: &mut Session, file: File) -> Option<LinkOutput> {
        let transformed = self.transformed(session, file)?;
        to_binary(session, transformed, file, &self.link_options)
    }

    /// A file that holds what the passes make of `file`.
    fn transformed(&self, session: &mut Session, file: File) -> Option<File> {
        let needs_no_ir = file.source_text(&session.db).is_some() || self.link_options.are_given();
        if self.pipeline.0.is_empty() && needs_no_ir {
            session.start_workers();
            return Some(file);
        }
        let (body, ()) = self.transform(session, file, None, |_| ())?;
        let encode = || File::of_ir(&session.db, file, session.settings().target(), body);
        Some(session.phases.run("encode", 1, encode))
    }

    /// Runs the passes on `file`, or on a `part` of its text, and `print`s the result while that
    /// is verified. It gives nothing if errors were reported.
    fn transform<T: Send>(
        &self,
        session: &mut Session,
        file: File,
        part: Option<Span>,
        print: fn(&Body) -> T,
    ) -> Option<(Body, T)> {
        let (mut body, mut found) = read(session, file, part)?;
        match body.op_count() < MANY_OPS {
            true => spvweld_db::start_workers(1),
            false => session.start_workers(),
        }
        found.extend(session.phases.run("verify", 1, || verifier::verify_file(&body)));
        let steps = &self.pipeline.for_target(session.settings().target());
        if !found.iter().any(Diagnostic::is_error) {
            found.extend(session.phases.run("passes", 1, || run_pipeline(&mut body, steps)));
        }
        let mut printed = None;
        if !found.iter().any(Diagnostic::is_error) {
            // A pass may leave types that do not fit, but no op that lacks the parts to be printed.
            let verify = || steps.last().map(|step| step.verify_result(&body));
            let problems;
            (printed, problems) =
                session.phases.run("print", 1, || rayon::join(|| Some(print(&body)), verify));
            found.extend(problems.into_iter().flatten());
        }
        let position = |span: Span| Position::Text(span.shifted(part.unwrap_or_default().start));
        let found = found.into_iter().map(|it| it.map_places(position));
        let found = in_source(session, file, found);
        if found.iter().any(Diagnostic::is_error) {
            // `--allow` cannot make such a body fit for use.
            session.report.extend(found);
            return None;
        }
        session.add_diagnostics(found);
        Some((body, printed?))
    }
}

/// The IR of a binary or of assembly, or of a text or a `part` of it, with what the parser found.
fn read(session: &mut Session, file: File, part: Option<Span>) -> Option<(Body, Vec<Diagnostic>)> {
    if let Some(text) = file.text(&session.db).cloned() {
        let text = part.map_or(&text[..], |part| &text[part.range()]);
        let is_long = text.len() >= MANY_BYTES;
        if is_long {
            session.start_workers();
        }
        let options = parser::ParseOptions { keep_names: true, ..Default::default() };
        let parse = session.phases.run("parse", 1, || match is_long {
            true => parser::parse_on_all_cores(text, options),
            false => parser::parse(text, options),
        });
        return Some((parse.body, parse.diagnostics));
    }
    let decode = || spvweld_db::binary_ir(&session.db, file, session.settings().target());
    let decoded = session.phases.run("decode", 1, decode)?;
    report_decoding(session, decoded).map(|body| (body, Vec::new()))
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

/// An unknown flag of `opt` is most likely a pass of mlir-opt, so clap's tip on how to pass it as a
/// file's name would mislead.
pub(crate) fn advise_on_unknown_pass(arguments: &[OsString], error: &mut clap::Error) {
    let is_near_miss = error.get(ContextKind::SuggestedArg).is_some();
    if error.kind() == ErrorKind::UnknownArgument
        && arguments.get(1).is_some_and(|it| it == "opt")
        && !is_near_miss
    {
        let tip = "spvweld has only some of mlir-opt's passes, which `spvweld opt --help` lists";
        if error.remove(ContextKind::Suggested).is_some() {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
    }
}
