//! `spvweld link`

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use crate::files::{Ignored, Kind, LINKED_SUFFIXES, Outputs, search_inputs};
use crate::linking::{LinkCommand, LinkOptions, SideOutputs, link_groups};
use crate::session::Session;
use crate::transcript::array_name;

/// Link modules into one
///
/// Imports are resolved, equal types and functions are shared, and the result is validated. Shaders
/// that are all named `main` need `--entry-names qualify`.
#[derive(clap::Args)]
pub(crate) struct Link {
    /// MLIR text, binaries, assembly, and folders of .mlir and .spv files
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// MLIR text if it ends in .mlir, assembly if in .spvasm, a C array if in .h, else a binary
    #[arg(short, long, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
    /// The kind of the output, whatever its name
    #[arg(long, value_enum, value_name = "KIND")]
    emit: Option<Kind>,
    #[command(flatten)]
    options: LinkOptions,
    #[command(flatten)]
    side: SideOutputs,
}

impl Link {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        self.written().for_each(|path| session.reserve_output(path));
        let started = SystemTime::now();
        let mut dependencies = search_inputs(&self.inputs, LINKED_SUFFIXES, Ignored::Include)?;
        let files = session.load(&dependencies.files);
        if files.len() < dependencies.files.len() {
            // A link without all of its inputs would only find follow-on errors.
            session.check(&files);
            return Ok(());
        }
        let group = LinkCommand {
            kind: Some(self.emit.or(Kind::of(&self.output)).unwrap_or(Kind::Spv)),
            array_name: array_name(&self.output),
            wants_map: self.side.map.is_some(),
            ..LinkCommand::of_files(session, &files, self.options.clone())
        };
        let Some(products) = link_groups(session, &[group]).pop().flatten() else { return Ok(()) };
        let mut outputs = Outputs::default();
        products.add_to(&mut outputs, &self.output, self.side.map.as_deref());
        let Some(depfile) = &self.side.depfile else { return session.write(outputs) };
        dependencies.files.splice(..0, session.option_files());
        outputs.add(depfile, dependencies.depfile(&self.output)?);
        session.write(outputs)?;
        if !session.has_failed() {
            dependencies.mark_up_to_date(&self.output, started);
        }
        Ok(())
    }

    fn written(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.output].into_iter().chain(&self.side.map).chain(&self.side.depfile)
    }
}
