//! What `--target` and the manifest's `target` name: an environment, or a Vulkan profile's file.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use spvweld_diagnostics::did_you_mean;
use spvweld_spec::Target;

use crate::files::read_text;

#[derive(Clone, Debug)]
pub(crate) struct LoadedTarget {
    pub(crate) target: Target,
    /// The profile that was read for it.
    pub(crate) file: Option<PathBuf>,
}

/// Takes an environment's name, `FILE` or `FILE.json#PROFILE`, where the file is relative to `folder`.
pub(crate) fn load_target(name: &str, folder: &Path) -> Result<LoadedTarget> {
    if let Some(target) = Target::named(name) {
        return Ok(LoadedTarget { target, file: None });
    }
    let (file, profile) = match name.rsplit_once('#') {
        Some((file, profile)) if file.ends_with(".json") => (file, Some(profile)),
        _ => (name, None),
    };
    let path = folder.join(file);
    if !file.ends_with(".json") && !path.exists() {
        let all = || Target::environment_names().collect::<Vec<_>>().join(", ");
        let hint = did_you_mean("", name, Target::environment_names());
        let hint =
            hint.unwrap_or_else(|| format!("give a Vulkan profile's file or one of {}", all()));
        bail!("no target is named `{name}`; {hint}");
    }
    let target = Target::from_profile(&read_text(&path)?, profile).map_err(|reason| {
        anyhow!("`{}` is not a usable Vulkan profile: {reason}", path.display())
    })?;
    Ok(LoadedTarget { target, file: Some(path) })
}
