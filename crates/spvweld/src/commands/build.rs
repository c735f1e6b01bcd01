//! `spvweld build`

use std::path::PathBuf;

use anyhow::Result;

use crate::build::{Builder, CacheSettings, watch};
use crate::project::{load_manifest, manifest_path};
use crate::session::Session;

const DEFAULT_CACHE_FOLDER: &str = ".spvweld-cache";

/// Link every output that spvweld.toml lists, reusing what has not changed
///
/// Each `[[link]]` table of that manifest is one output, with the options of `link` as its keys.
/// `spvweld init` writes a first manifest.
#[derive(clap::Args)]
pub(crate) struct Build {
    /// The manifest [default: the nearest spvweld.toml here or above]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Where to keep the cache [default: .spvweld-cache beside the manifest]
    #[arg(long, env = "SPVWELD_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// The largest size of the cache, in MiB. Beyond it, the least recently used entries are removed
    #[arg(long, value_name = "MIB", default_value_t = 512)]
    cache_size: u32,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Say which inputs were compiled and which outputs were linked again, and why
    #[arg(long)]
    explain: bool,
    /// Keep running, and build again on each change
    #[arg(long)]
    watch: bool,
}

impl Build {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        let path = manifest_path(self.manifest)?;
        let cache = CacheSettings {
            folder: self.cache_dir.unwrap_or_else(|| path.with_file_name(DEFAULT_CACHE_FOLDER)),
            limit_bytes: u64::from(self.cache_size) << 20,
        };
        let mut builder = Builder::new((!self.no_cache).then_some(cache), self.explain);
        if self.watch {
            builder.keeps_text = true;
            return watch(session, &mut builder, &path);
        }
        if let Some(manifest) = load_manifest(session, &path) {
            builder.build(session, &manifest, &path);
        }
        Ok(())
    }
}
