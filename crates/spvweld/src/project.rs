//! A manifest brought into a session: its mistakes reported, its inputs loaded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use spvweld_db::File;
use spvweld_db::link::GroupMember;

use crate::files::{Dependencies, Kind, portable};
use crate::linking::LinkCommand;
use crate::manifest::{self, Manifest};
use crate::session::Session;
use crate::settings::Settings;
use crate::transcript::array_name;

/// One `[[link]]` table, ready to be linked.
pub(crate) struct ProjectGroup {
    pub(crate) link: LinkCommand,
    /// The output as the manifest names it, which is the same in every copy of the project.
    pub(crate) name: String,
    // These are relative to the current folder.
    pub(crate) output: PathBuf,
    pub(crate) map: Option<PathBuf>,
    pub(crate) depfile: Option<PathBuf>,
    pub(crate) dependencies: Dependencies,
}

/// `given`, or else the nearest manifest.
pub(crate) fn manifest_path(given: Option<PathBuf>) -> Result<PathBuf> {
    let path = given.or_else(manifest::find);
    let path = path.context("there is no spvweld.toml here or above; `spvweld init` writes one")?;
    Ok(if path.is_dir() { path.join(manifest::FILE_NAME) } else { path })
}

/// The manifest at `path`, unless it has errors, which are reported.
pub(crate) fn load_manifest(session: &mut Session, path: &Path) -> Option<Manifest> {
    let file = session.load_one(path)?;
    let Some(text) = file.text(&session.db) else {
        session.add_trouble(anyhow::anyhow!("`{}` is not UTF-8 text", path.display()));
        return None;
    };
    let mut manifest = Manifest::parse_beside(text, path, &session.option_files());
    let settings = session.settings().over(&manifest.settings);
    session.report.extend(manifest.take_diagnostics(file, &settings));
    (!session.has_failed()).then_some(manifest)
}

/// The inputs of every group, each once.
pub(crate) fn input_paths(manifest: &Manifest) -> Vec<PathBuf> {
    let mut seen = FxHashSet::default();
    let inputs = manifest.groups.iter().flat_map(|group| &group.inputs);
    inputs.filter(|input| seen.insert(*input)).map(|it| manifest.folder.join(it)).collect()
}

/// The groups whose [inputs](input_paths) have all been loaded. From now on their members
/// [share the limits](spvweld_db::Database::share_limits).
pub(crate) fn groups_of(
    session: &mut Session,
    manifest: &Manifest,
    path: &Path,
) -> Vec<ProjectGroup> {
    let from_here = |path: &PathBuf| manifest.folder.join(path);
    let load_group = |group: &manifest::Group| {
        let settings = session.settings().over(&group.settings);
        let profile = settings.target.iter().flat_map(|target| target.files.clone());
        let sources = group.inputs.iter().map(from_here).chain([path.to_owned()]);
        let files = sources.chain(profile).chain(session.option_files()).collect();
        let folders = group.searches.iter().flat_map(|it| it.deciding_folders(&manifest.folder));
        let link = link_of(group, settings, |input| session.file(&from_here(input)))?;
        Some(ProjectGroup {
            link,
            name: portable(&group.output),
            output: from_here(&group.output),
            map: group.side_outputs.map.as_ref().map(from_here),
            depfile: group.side_outputs.depfile.as_ref().map(from_here),
            dependencies: Dependencies { files, folders: folders.collect() },
        })
    };
    let groups = Vec::from_iter(manifest.groups.iter().filter_map(load_group));
    session.db.share_limits(groups.iter().flat_map(|it| &it.link.members).map(|it| it.file));
    groups
}

/// The link that makes `group`, unless `file_of` lacks one of its inputs.
pub(crate) fn link_of(
    group: &manifest::Group,
    settings: Settings,
    mut file_of: impl FnMut(&PathBuf) -> Option<File>,
) -> Option<LinkCommand> {
    let member = |input| Some(GroupMember { file: file_of(input)?, name: portable(input) });
    Some(LinkCommand {
        members: group.inputs.iter().map(member).collect::<Option<_>>()?,
        options: group.options.clone(),
        settings,
        kind: Some(Kind::of(&group.output).unwrap_or(Kind::Spv)),
        array_name: array_name(&group.output),
        wants_map: group.side_outputs.map.is_some(),
        is_in_manifest: true,
    })
}
