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
    /// The profile that was read for it.
    pub(crate) file: Option<PathBuf>,
}

impl LoadedTarget {
    /// The spelling that names the same target in a manifest in `folder`.
    pub(crate) fn spelling_from(&self, folder: &Path) -> Result<String> {
        let Some(file) = self.file.as_ref().filter(|it| it.is_relative()) else {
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
    let target = match &file {
        Some(path) => {
            Target::from_profile(&read_text(path)?, split(spelling).1).map_err(|reason| {
                anyhow!("`{}` is not a usable Vulkan profile: {reason}", path.display())
            })?
        }
        None => Target::named(spelling).ok_or_else(|| unknown(spelling))?,
    };
    Ok(LoadedTarget { target, spelling: spelling.to_owned(), file })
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
