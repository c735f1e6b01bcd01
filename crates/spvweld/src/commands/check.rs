//! `spvweld check`

use std::path::PathBuf;

use anyhow::Result;

use crate::files::{Ignored, find_inputs};
use crate::session::Session;

/// Report what is wrong with files, or with those in folders
#[derive(clap::Args)]
pub(crate) struct Check {
    /// Files and folders [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Check {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        let paths = match self.paths.is_empty() {
            true => find_inputs(&[".".into()], &["mlir", "spv"], Ignored::Skip)?,
            false => find_inputs(&self.paths, &["mlir", "spv"], Ignored::Include)?,
        };
        let files = session.load(&paths);
        session.check(&files);
        Ok(())
    }
}
