//! `spvweld link`

use std::path::PathBuf;

use anyhow::Result;
use spvweld_db::link::{Member, objects};

use crate::files::{Kind, Outputs, depfile};
use crate::linking::{self, LinkOptions, SideOutputs};
use crate::session::Session;

/// Link modules into one
#[derive(clap::Args)]
pub(crate) struct Link {
    /// Text or binary files
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Text if it ends in .mlir, else a binary
    #[arg(short, long, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
    #[command(flatten)]
    options: LinkOptions,
    #[command(flatten)]
    side: SideOutputs,
}

impl Link {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.reserve_output(&self.output);
        let files = session.load(&self.inputs);
        session.check(&files);
        let modules = session.map("encode", &files, |db, &file| objects(db, file));
        let db = &session.db;
        let members = files.iter().zip(&modules);
        let members: Vec<_> =
            members.map(|(&file, modules)| Member { file, name: file.path(db), modules }).collect();
        let link = linking::Link {
            members: &members,
            options: &self.options,
            settings: &session.settings(),
            kind: (!session.has_failed()).then(|| Kind::of(&self.output).unwrap_or(Kind::Spv)),
            wants_map: self.side.map.is_some(),
        };
        let linked = session.phases.run("link", 1, || link.run(db));
        session.add_diagnostics(linked.diagnostics);
        let Some(products) = linked.products else { return Ok(()) };
        let mut outputs = Outputs::default();
        outputs.add(&self.output, products.module.as_bytes());
        if let Some((path, map)) = self.side.map.as_ref().zip(products.map.as_deref()) {
            outputs.add(path, map);
        }
        if let Some(path) = &self.side.depfile {
            outputs.add(path, depfile(&self.output, &session.dependencies)?);
        }
        session.write(outputs)
    }
}
