//! `spvweld.toml`: a project's target and link groups.
//!
//! [`Manifest::parse`] takes text, so that an editor can pass its buffer. It never fails: it gives
//! every mistake with its span, and what could be understood in spite of them.

mod advice;
mod collisions;
mod parse;
mod pattern;
mod reach;

use std::path::{Path, PathBuf};

use spvweld_db::{File, Location};
use spvweld_diagnostics::{Diagnostic, Span, codes};

pub(crate) use self::advice::with_keys_for_flags;
pub(crate) use self::pattern::{Pattern, Search};
pub(crate) use self::reach::Reach;
use crate::linking::{LinkOptions, SideOutputs};
use crate::settings::Settings;

pub(crate) const FILE_NAME: &str = "spvweld.toml";

#[derive(Debug, Default)]
pub(crate) struct Manifest {
    /// What every path in the manifest, and in its groups, is relative to.
    pub(crate) folder: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) groups: Vec<Group>,
    /// The files that targets name, usable or not, relative to the current folder.
    pub(crate) profiles: Vec<PathBuf>,
    pub(crate) diagnostics: Vec<Diagnostic<Span>>,
}

/// One `[[link]]` table.
#[derive(Debug, Default)]
pub(crate) struct Group {
    pub(crate) output: PathBuf,
    pub(crate) side_outputs: SideOutputs,
    /// The entries of `inputs`, whose matches change as files come and go.
    pub(crate) searches: Vec<Search>,
    /// Each pattern's matches in sorted order. A file that matches twice is here once.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) options: LinkOptions,
    /// The top level's, with the group's own target in place and its `allow` added.
    pub(crate) settings: Settings,
    /// The output and the side outputs again, with their places in the manifest.
    products: Vec<Product>,
}

#[derive(Debug)]
struct Product {
    path: PathBuf,
    span: Span,
}

impl Manifest {
    /// Understands `text` as the manifest at `path`, and looks for its inputs on the disk.
    pub(crate) fn parse(text: &str, path: &Path) -> Manifest {
        Manifest::parse_beside(text, path, &[])
    }

    /// Like [`Manifest::parse`], for a run that also reads `other_inputs`, which no output may be.
    pub(crate) fn parse_beside(text: &str, path: &Path, other_inputs: &[PathBuf]) -> Manifest {
        let mut manifest = parse::parse(text, path.parent().unwrap_or(Path::new("")));
        let other_inputs = other_inputs.iter().map(PathBuf::as_path).chain([path]);
        manifest.diagnostics.extend(collisions::find(&manifest, other_inputs));
        manifest.diagnostics.sort_by_key(|diagnostic| diagnostic.place);
        manifest
    }

    /// Each group's output, map and depfile, relative to the current folder.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        let products = self.groups.iter().flat_map(|group| &group.products);
        products.map(|product| self.folder.join(&product.path))
    }

    /// The mistakes to report, as places in `file`.
    pub(crate) fn take_diagnostics(
        &mut self,
        file: File,
        settings: &Settings,
    ) -> Vec<Diagnostic<Location>> {
        // A glob may be allowed to match nothing. No other mistake leaves a sound build.
        let is_allowed = |code| code == codes::manifest::NO_MATCH && settings.allows(code);
        let reported = self.diagnostics.drain(..).filter(|it| !is_allowed(it.code));
        reported.map(|it| it.map_places(|span| Location::text(file, span))).collect()
    }
}

/// The nearest manifest in the current folder or above it, as a relative path.
pub(crate) fn find() -> Option<PathBuf> {
    let current = std::env::current_dir().ok()?;
    let levels = current.ancestors().position(|folder| folder.join(FILE_NAME).is_file())?;
    Some(std::iter::repeat_n("..", levels).chain([FILE_NAME]).collect())
}
