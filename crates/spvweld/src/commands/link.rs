//! `spvweld link`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use crate::files::{
    INPUT_SUFFIXES, Ignored, Kind, Outputs, depfile, find_inputs, identity, is_stream,
};
use crate::linking::{LinkGroup, LinkOptions, SideOutputs, link_groups};
use crate::session::Session;

/// Link modules into one
#[derive(clap::Args)]
pub(crate) struct Link {
    /// Text files, binaries and folders
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Text if it ends in .mlir, else a binary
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
        let paths = find_inputs(&self.inputs, INPUT_SUFFIXES, Ignored::Include)?;
        let files = session.load(&paths);
        self.refuse_overwriting(&session.dependencies)?;
        if files.len() < paths.len() {
            // A link without all of its inputs would only find follow-on errors.
            session.check(&files);
            return Ok(());
        }
        let group = LinkGroup {
            kind: Some(self.emit.or(Kind::of(&self.output)).unwrap_or(Kind::Spv)),
            wants_map: self.side.map.is_some(),
            ..LinkGroup::of_files(session, &files, self.options.clone())
        };
        let Some(products) = link_groups(session, &[group]).pop().flatten() else { return Ok(()) };
        let mut outputs = Outputs::default();
        products.add_to(&mut outputs, &self.output, self.side.map.as_deref());
        if let Some(path) = &self.side.depfile {
            outputs.add(path, depfile(&self.output, &session.dependencies)?);
        }
        session.write(outputs)
    }

    fn written(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.output].into_iter().chain(&self.side.map).chain(&self.side.depfile)
    }

    fn refuse_overwriting(&self, inputs: &[PathBuf]) -> Result<()> {
        let mut seen = FxHashSet::default();
        for path in
            self.written().filter(|path| is_stream(path) || path.is_file() || !path.exists())
        {
            let (name, file) = (path.display(), identity(path));
            // Few inputs share the output's name, so few have to be resolved.
            let is_same = |input: &PathBuf| {
                (input.file_name() == file.file_name() || input.is_symlink())
                    && identity(input) == file
            };
            ensure!(!inputs.iter().any(is_same), "the output `{name}` is also an input");
            ensure!(seen.insert(file), "the output `{name}` is written twice");
        }
        Ok(())
    }
}
