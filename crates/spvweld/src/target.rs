//! What `--target` and the manifest's `target` name: an environment, or a Vulkan profile's file.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use spvweld_diagnostics::did_you_mean;
use spvweld_spec::Target;

use crate::files::{has_suffix, read_text};

#[derive(Clone, Debug)]
pub(crate) struct LoadedTarget {
    pub(crate) target: Target,
    /// As the user wrote it.
    pub(crate) spelling: String,
    /// The profile's file, and then those of the profiles that it requires.
    pub(crate) files: Vec<PathBuf>,
}

impl LoadedTarget {
    /// The spelling that names the same target in a manifest in `folder`.
    pub(crate) fn spelling_from(&self, folder: &Path) -> Result<String> {
        let Some(file) = self.files.first().filter(|it| it.is_relative()) else {
            return Ok(self.spelling.clone());
        };
        let parent = Path::new(".").join(file).with_file_name("").canonicalize()?;
        let parent = pathdiff::diff_paths(&parent, folder.canonicalize()?).unwrap_or(parent);
        let path = parent.join(file.file_name().unwrap_or_default());
        let profile = split(&self.spelling).1.map(|name| format!("#{name}"));
        Ok(format!("{}{}", path.display(), profile.unwrap_or_default()))
    }
}

/// Takes an environment's name, `FILE` or `FILE.json#PROFILE`. The file is relative to `folder`.
pub(crate) fn load_target(spelling: &str, folder: &Path) -> Result<LoadedTarget> {
    let file = profile_path(spelling, folder);
    let mut files = Vec::from_iter(file.clone());
    let target = match &file {
        Some(path) => {
            let find_file = |name: &str| {
                let (sibling, text) = sibling_with_profile(path, name)?;
                files.push(sibling);
                Some(text)
            };
            Target::from_profile(&read_text(path)?, split(spelling).1, find_file).map_err(
                |reason| anyhow!("`{}` is not a usable Vulkan profile: {reason}", path.display()),
            )?
        }
        None => Target::named(spelling).ok_or_else(|| unknown(spelling))?,
    };
    Ok(LoadedTarget { target, spelling: spelling.to_owned(), files })
}

/// The JSON file beside `path` that defines the profile `name`, and its text. One that is named
/// after the profile comes first.
fn sibling_with_profile(path: &Path, name: &str) -> Option<(PathBuf, String)> {
    let entries = Path::new(".").join(path).with_file_name("").read_dir().ok()?;
    let siblings = entries.filter_map(|entry| Some(path.with_file_name(entry.ok()?.file_name())));
    let mut siblings: Vec<_> =
        siblings.filter(|it| has_suffix(it, "json") && it.is_file()).collect();
    siblings.sort_by_cached_key(|it| (it.file_stem().is_none_or(|stem| stem != name), it.clone()));
    let mut texts =
        siblings.into_iter().filter_map(|it| read_text(&it).ok().map(|text| (it, text)));
    texts.find(|(_, text)| Target::has_profile(text, name))
}

/// The file that `spelling` names, if it is meant as one.
pub(crate) fn profile_path(spelling: &str, folder: &Path) -> Option<PathBuf> {
    let (file, _) = split(spelling);
    let path = folder.join(file);
    let is_environment = Target::environment_names().any(|name| name == spelling);
    (!is_environment && (has_suffix(&path, "json") || path.exists() && !path.is_dir()))
        .then_some(path)
}

/// The file's name and the profile's.
fn split(spelling: &str) -> (&str, Option<&str>) {
    match spelling.rsplit_once('#') {
        Some((file, profile)) if has_suffix(Path::new(file), "json") => (file, Some(profile)),
        _ => (spelling, None),
    }
}

fn unknown(name: &str) -> anyhow::Error {
    let hint = did_you_mean("", name, Target::environment_names()).unwrap_or_else(|| {
        let names: Vec<&str> = Target::environment_names().collect();
        format!("give a Vulkan profile's file or one of {}", names.join(", "))
    });
    anyhow!("no target is named `{name}`; {hint}")
}
