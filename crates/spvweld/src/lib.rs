//! The `spvweld` program: the command line, and all that touches files.
//!
//! Each command is one file of `commands`. It works through a `Session`, which loads inputs into
//! the database, collects diagnostics and prints them once, at the end.

mod arguments;
mod build;
mod commands;
mod files;
mod fix;
mod interest;
mod lines;
mod linking;
mod lsp;
mod manifest;
mod many_files;
mod parts;
mod phases;
mod project;
mod relaxations;
mod report;
mod rewrite;
mod session;
mod settings;
mod streams;
mod target;
mod transcript;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use crate::arguments::Arguments;
use crate::commands::CommandLine;
use crate::session::Session;

/// How a run ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// The input has errors.
    Errors = 1,
    /// Wrong usage, or a file that could not be read or written.
    Trouble = 2,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}

/// Runs a command line, whose first argument is the program's name. It is meant to be the last
/// thing that a process does, and leaves its memory to the operating system.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Status {
    let mut arguments = match Arguments::expand(arguments) {
        Ok(arguments) => arguments,
        Err(error) => return streams::print_trouble(&error),
    };
    commands::opt::double_the_dashes(&mut arguments.values);
    let command_line = match CommandLine::of(&arguments.values) {
        Ok(command_line) => command_line,
        Err(mut error) if error.use_stderr() => {
            commands::opt::advise_on_unknown_pass(&arguments.values, &mut error);
            // If this fails there is nobody to tell.
            let _ = error.print();
            return Status::Trouble;
        }
        Err(help) => {
            let help = CommandLine::help_for(&arguments.values).unwrap_or(help);
            let printed =
                streams::outcome_of_stdout(help.print().and_then(|()| std::io::stdout().flush()));
            return printed
                .map_or_else(|error| streams::print_trouble(&error), |()| Status::Success);
        }
    };
    let mut session = Session::new(command_line.shared, arguments.response_files);
    let outcome = command_line.command.run(&mut session);
    let status = session.finish(outcome);
    std::mem::forget(session);
    status
}
