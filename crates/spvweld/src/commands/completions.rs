//! `spvweld completions`

use anyhow::Result;
use clap::CommandFactory;

use super::CommandLine;
use crate::session::Session;
use crate::streams::write_stdout;

/// Print a shell's completion script
#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.reserve_output("-".as_ref());
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "spvweld", &mut script);
        write_stdout(&script)
    }
}
