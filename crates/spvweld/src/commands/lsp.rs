//! `spvweld lsp`

use anyhow::Result;

use crate::session::Session;

/// Serve the Language Server Protocol on standard input and output
#[derive(clap::Args)]
pub(crate) struct Lsp {
    /// Changes nothing. Some clients always pass it
    #[arg(long, hide = true)]
    stdio: bool,
    /// Serve from a child process, as on systems that have no `exec`
    #[arg(long, hide = true)]
    supervise: bool,
}

impl Lsp {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        crate::lsp::serve(session.settings(), self.supervise)
    }
}
