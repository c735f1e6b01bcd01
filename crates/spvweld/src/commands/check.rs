//! `spvweld check`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use spvweld_db::{File, check_against, check_link_input};

use crate::files::{INPUT_SUFFIXES, Ignored, LINKED_SUFFIXES, find_inputs, has_suffix};
use crate::fix::fix;
use crate::linking::{LinkCommand, LinkOptions, link_groups};
use crate::manifest;
use crate::many_files::check_files;
use crate::parts::Part;
use crate::project::{groups_of, input_paths, load_manifest};
use crate::session::Session;

/// Validate files, or all those in folders, and report every error
///
/// A binary or assembly is held to the rules of spirv-val, and MLIR text to those of mlir-opt too.
/// Pass `--target` for the rules of Vulkan or OpenCL.
#[derive(clap::Args)]
pub(crate) struct Check {
    /// Files and folders, or a spvweld.toml [default: the nearest spvweld.toml, else the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also check that the files link into one module, without writing it
    #[arg(long)]
    link: bool,
    /// Check the parts between `// -----` lines as if each were a file
    #[arg(long, conflicts_with = "link")]
    split_input_file: bool,
    /// Edit text files so that they declare the version, capabilities, extensions and interface variables that they need
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    link_options: LinkOptions,
}

impl Check {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        session.report.offers_fix = !self.fix;
        let manifest = match &self.paths[..] {
            _ if self.split_input_file => None,
            [] => manifest::find(),
            [path] if is_manifest(path) => Some(path.clone()),
            _ => None,
        };
        ensure!(
            manifest.is_some() || !self.paths.iter().any(|path| is_manifest(path)),
            "a manifest is checked alone, without other paths or `--split-input-file`"
        );
        let has_link_options = self.link_options.are_given();
        if let Some(path) = manifest {
            ensure!(
                !has_link_options,
                "with a manifest, set the options of a link as keys of its `[[link]]` groups"
            );
            return check_project(session, &path, self.fix);
        }
        ensure!(self.link || !has_link_options, "the options of a link need `--link`");
        let suffixes = if self.link { LINKED_SUFFIXES } else { INPUT_SUFFIXES };
        let paths = match self.paths.is_empty() {
            true => find_inputs(&[".".into()], suffixes, Ignored::Skip)?,
            false => find_inputs(&self.paths, suffixes, Ignored::Include)?,
        };
        if !(self.fix || self.link || self.split_input_file) {
            check_files(session, &paths);
            return Ok(());
        }
        let files = session.load(&paths);
        if self.fix {
            let check = if self.link { check_link_input } else { check_against };
            fix(session, &paths, &session.settings(), check, self.split_input_file);
        }
        if self.link && files.len() == paths.len() {
            link_groups(session, &[LinkCommand::of_files(session, &files, self.link_options)]);
        } else if self.split_input_file {
            check_parts(session, &files);
        } else {
            session.check(&files);
        }
        Ok(())
    }
}

fn is_manifest(path: &Path) -> bool {
    has_suffix(path, "toml")
}

/// Checks each link group. Without any, the project is all that is in the manifest's folder.
fn check_project(session: &mut Session, path: &Path, fixes: bool) -> Result<()> {
    let Some(manifest) = load_manifest(session, path) else { return Ok(()) };
    if manifest.groups.is_empty() {
        session.inherited = manifest.settings.clone();
        let folder = Path::new(".").join(&manifest.folder);
        let paths = find_inputs(&[folder], INPUT_SUFFIXES, Ignored::Skip)?;
        if fixes {
            let files = session.load(&paths);
            fix(session, &paths, &session.settings(), check_against, false);
            session.check(&files);
        } else {
            check_files(session, &paths);
        }
        return Ok(());
    }
    session.load(&input_paths(&manifest));
    let groups = groups_of(session, &manifest, path).into_iter();
    for group in manifest.groups.iter().filter(|_| fixes) {
        let paths: Vec<_> = group.inputs.iter().map(|input| manifest.folder.join(input)).collect();
        fix(session, &paths, &session.settings().over(&group.settings), check_link_input, false);
    }
    let groups = groups.map(|group| LinkCommand { kind: None, wants_map: false, ..group.link });
    link_groups(session, &groups.collect::<Vec<_>>());
    Ok(())
}

fn check_parts(session: &mut Session, files: &[File]) {
    let db = &session.db;
    let filled = files.iter().filter(|file| file.text(db).is_none_or(|it| !it.trim().is_empty()));
    let parts: Vec<_> = filled.flat_map(|&file| Part::all_of(db, file)).collect();
    let files = Vec::from_iter(parts.iter().map(|part| part.file));
    session.db.share_limits(files.iter().copied());
    let found = session.diagnose(&files);
    for (part, found) in parts.iter().zip(found) {
        session.add_diagnostics(found.into_iter().map(|it| it.map_places(|at| part.in_whole(at))));
    }
}
