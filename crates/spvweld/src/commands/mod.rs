//! The command line. Each command is a struct of its arguments with a `run`, in a file of its own.

mod build;
mod check;
mod completions;
mod convert;
mod explain;
mod fmt;
mod init;
mod link;
mod lsp;
pub(crate) mod opt;
mod requires;

use std::ffi::OsString;
use std::sync::LazyLock;

use anyhow::Result;
use clap::{Args, FromArgMatches, Parser};

use crate::relaxations;
use crate::session::{Session, SharedOptions};

/// Checks, links and converts SPIR-V: binaries (.spv), assembly (.spvasm) and MLIR's dialect (.mlir)
#[derive(clap::Parser)]
#[command(name = "spvweld", bin_name = "spvweld", version = VERSION.as_str(), after_help = AFTER_HELP)]
pub(crate) struct CommandLine {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) shared: SharedOptions,
}

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} (SPIR-V grammar of {})", env!("CARGO_PKG_VERSION"), spvweld_spec::grammar::DATE)
});

const AFTER_HELP: &str = "\
Examples:
  spvweld check shaders --target vulkan1.2     report what is wrong with the files of a folder
  spvweld requires shaders --target vulkan1.2  list the device features that they need
  spvweld link a.spv b.spv -o both.spv         join two modules
  spvweld convert a.spv -o a.spvasm            disassemble a binary

`spvweld COMMAND --help` has the options of a command, and `spvweld explain CODE` describes an error.
`-` is standard input or output. `@FILE` reads arguments from FILE, one a line.
Exit code: 0 on success, 1 for errors in the input, 2 for wrong usage or I/O trouble.";

impl CommandLine {
    pub(crate) fn of(arguments: &[OsString]) -> clap::error::Result<CommandLine> {
        // Describing all the commands to the parser is a sixth of the time of a small job. So those
        // that build systems call are tried alone first. Help and errors come from the whole.
        let alone = match arguments.get(1).and_then(|name| name.to_str()) {
            Some("check") => CommandLine::of_one(Command::Check, arguments),
            Some("link") => CommandLine::of_one(Command::Link, arguments),
            Some("build") => CommandLine::of_one(Command::Build, arguments),
            Some("convert") => CommandLine::of_one(Command::Convert, arguments),
            _ => None,
        };
        alone.map_or_else(|| CommandLine::try_parse_from(arguments), Ok)
    }

    fn of_one<Own: Args>(command: fn(Own) -> Command, arguments: &[OsString]) -> Option<Self> {
        let parser = SharedOptions::augment_args(Own::augment_args(clap::Command::new("spvweld")));
        let mut matches = parser.try_get_matches_from(&arguments[1..]).ok()?;
        Some(CommandLine {
            command: command(Own::from_arg_matches_mut(&mut matches).ok()?),
            shared: SharedOptions::from_arg_matches_mut(&mut matches).ok()?,
        })
    }

    /// The help that `arguments` ask for, less the shared options that their command does not read.
    pub(crate) fn help_for(arguments: &[OsString]) -> Option<clap::Error> {
        let all = <CommandLine as clap::CommandFactory>::command();
        let mut names = arguments.iter().skip(1).filter_map(|it| all.find_subcommand(it));
        let has_shared = match names.next().map(clap::Command::get_name) {
            None | Some("fmt" | "init" | "explain") => true,
            Some("completions") => false,
            Some(_) => return None,
        };
        let command = all.mut_args(|option| {
            let is_relaxation = option.get_help_heading() == Some(relaxations::HEADING);
            if has_shared && !is_relaxation { option } else { option.hide(true) }
        });
        command.try_get_matches_from(arguments).err()
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Check(check::Check),
    Link(link::Link),
    Build(build::Build),
    Convert(convert::Convert),
    Fmt(fmt::Fmt),
    Init(init::Init),
    Opt(opt::Opt),
    Requires(requires::Requires),
    Explain(explain::Explain),
    Lsp(lsp::Lsp),
    Completions(completions::Completions),
}

impl Command {
    /// Errors in the input go to the session. An `Err` is wrong usage or I/O trouble.
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Command::Check(command) => command.run(session),
            Command::Link(command) => command.run(session),
            Command::Build(command) => command.run(session),
            Command::Convert(command) => command.run(session),
            Command::Fmt(command) => command.run(session),
            Command::Init(command) => command.run(session),
            Command::Opt(command) => command.run(session),
            Command::Requires(command) => command.run(session),
            Command::Explain(command) => command.run(session),
            Command::Lsp(command) => command.run(session),
            Command::Completions(command) => command.run(session),
        }
    }
}
