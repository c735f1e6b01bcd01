//! `spvweld init`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files::{Ignored, Listing, Outputs, SHADER_SUFFIXES, has_suffix};
use crate::manifest::FILE_NAME;
use crate::relaxations::Relaxations;
use crate::session::Session;
use crate::streams::print_note;

const OUTPUT_FOLDER: &str = "out";

/// Write a spvweld.toml that links the modules in a folder
#[derive(clap::Args)]
pub(crate) struct Init {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        let path = self.folder.join(FILE_NAME);
        ensure!(path.symlink_metadata().is_err(), "`{}` exists already", path.display());
        std::fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create `{}`", self.folder.display()))?;
        let files = self.files(Ignored::Skip)?;
        // Binaries beside text are most likely made from it.
        let mut found = ["mlir", "spv", "spvasm"].iter().find_map(|suffix| globs(&files, suffix));
        let has_shaders =
            files.iter().any(|file| SHADER_SUFFIXES.iter().any(|it| has_suffix(file, it)));
        // Projects seldom keep their compiled shaders under version control.
        if found.is_none() && has_shaders {
            found = globs(&self.files(Ignored::Include)?, "spv");
        }
        let lacks_inputs = found.is_none();
        let expected = if has_shaders { "*.spv" } else { "*.mlir" };
        let inputs = toml::Value::from(found.unwrap_or_else(|| vec![expected.to_owned()]));
        let target = match &session.options.target {
            Some(target) => {
                format!("target = {}", toml::Value::from(target.spelling_from(&self.folder)?))
            }
            None => "# target = \"vulkan1.2\"".to_owned(),
        };
        let relaxed = session.settings().relaxations;
        let is_on =
            |key: &String| Relaxations::of_key(key).is_some_and(|it| relaxed.union(it) == relaxed);
        let relaxations: String =
            Relaxations::keys().into_iter().filter(is_on).map(|key| key + " = true\n").collect();
        let text = format!(
            "# What will run the code: an environment, or a Vulkan Profiles JSON file.\n\
             {target}\n{relaxations}\n\
             # One table for each output. The options of `spvweld link` are keys here.\n\
             [[link]]\n\
             output = \"{OUTPUT_FOLDER}/kernels.spv\"\n\
             inputs = {inputs}\n\
             # Entry points that share a name and a stage get their file's name in front:\n\
             # `main` of blur.spv becomes `blur_main`.\n\
             entry-names = \"qualify\"\n\
             # Lists each entry point's final name, bindings and workgroup size, for the host.\n\
             map = \"{OUTPUT_FOLDER}/kernels.json\"\n"
        );
        let mut outputs = Outputs::default();
        outputs.add_source(&path, text.into_bytes());
        session.write(outputs)?;
        print_note("wrote", &path.strip_prefix(".").unwrap_or(&path).display().to_string());
        if lacks_inputs && has_shaders {
            let step = "compile each shader to a .spv beside the manifest, as with `glslang -V a.comp -o a.spv`";
            print_note("note", &format!("the folder has no SPIR-V yet; {step}"));
        }
        Ok(())
    }

    fn files(&self, ignored: Ignored) -> Result<Vec<PathBuf>> {
        let mut files = Listing::of(&self.folder, ignored, None)?.files;
        files.retain(|file| !file.starts_with(OUTPUT_FOLDER));
        Ok(files)
    }
}

/// One glob for each folder that has files with this suffix, if there are any.
fn globs(files: &[PathBuf], suffix: &str) -> Option<Vec<String>> {
    let matching = files.iter().filter(|file| has_suffix(file, suffix));
    let folders: BTreeSet<&Path> = matching.filter_map(|file| file.parent()).collect();
    let glob = |folder: &Path| {
        let parts = folder.iter().map(|part| format!("{}/", part.to_string_lossy()));
        format!("{}*.{suffix}", parts.collect::<String>())
    };
    (!folders.is_empty()).then(|| folders.into_iter().map(glob).collect())
}
