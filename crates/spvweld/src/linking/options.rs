//! The options of one link. They are flags of `spvweld link` and, by the same names, keys of a
//! manifest's group.

use std::path::PathBuf;

use spvweld_link::Specialization;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, clap::Args)]
#[command(next_help_heading = "Link options")]
pub(crate) struct LinkOptions {
    /// What to do about entry points that share a name and an execution model
    #[arg(long, value_enum, value_name = "HOW", default_value_t)]
    pub(crate) entry_names: EntryNames,
    /// Name and number every symbol as MLIR's combiner does
    #[arg(long)]
    pub(crate) mlir_names: bool,
    /// Do not merge functions that are identical
    #[arg(long)]
    pub(crate) no_fold: bool,
    /// Drop the code and data that no entry point or export uses
    #[arg(long)]
    pub(crate) strip_unused: bool,
    /// Drop names, lines, sources and the DebugInfo instruction sets
    #[arg(long)]
    pub(crate) strip_debug: bool,
    /// Drop every non-semantic instruction set, debugPrintf and reflection too
    #[arg(long)]
    pub(crate) strip_nonsemantic: bool,
    /// Keep only the named entry points and what they use; repeat it for each
    #[arg(long, value_name = "NAME")]
    pub(crate) entry: Vec<String>,
    /// Keep only the named exports and what they use, as a library; repeat it for each
    #[arg(long, value_name = "NAME")]
    pub(crate) export: Vec<String>,
    /// Replace the specialization constants that have this SpecId with this value; repeat it for each
    #[arg(long, value_name = "ID=VALUE")]
    pub(crate) specialize: Vec<Specialization>,
    /// Keep exports, for a later link
    #[arg(long)]
    pub(crate) create_library: bool,
    /// Keep imports that nothing defines, and exports, for a later link
    #[arg(long)]
    pub(crate) allow_partial_linkage: bool,
    /// Let the pointer parameters of an import and its export point to different types
    #[arg(long)]
    pub(crate) allow_pointer_mismatch: bool,
    /// Raise every input to the highest version, even where that lets the subgroup size vary
    #[arg(long)]
    pub(crate) use_highest_version: bool,
    /// Validate the whole output again, and not only the parts that the link has changed
    #[arg(long)]
    pub(crate) verify_ids: bool,
}

/// Files that describe a link, and are written with its output.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Link options")]
pub(crate) struct SideOutputs {
    /// Write JSON with each entry point's name, bindings and workgroup size, and what became of each symbol
    #[arg(long, value_name = "FILE")]
    pub(crate) map: Option<PathBuf>,
    /// Write the files that the output depends on, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub(crate) depfile: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum EntryNames {
    /// Refuse the link
    #[default]
    Keep,
    /// Prefix each with its file's name, as in `blur_main`, or with its module's if the file has several
    Qualify,
    /// Number the later ones: `main`, `main_1`, `main_2`
    Number,
}

impl LinkOptions {
    pub(crate) fn are_given(&self) -> bool {
        *self != LinkOptions::default()
    }
}

impl From<&LinkOptions> for spvweld_link::Options {
    fn from(options: &LinkOptions) -> spvweld_link::Options {
        spvweld_link::Options {
            entry_names: match options.entry_names {
                EntryNames::Keep => spvweld_link::EntryNames::Keep,
                EntryNames::Qualify => spvweld_link::EntryNames::Qualify,
                EntryNames::Number => spvweld_link::EntryNames::Number,
            },
            mlir_names: options.mlir_names,
            no_fold: options.no_fold,
            strip_unused: options.strip_unused,
            strip_debug: options.strip_debug,
            strip_nonsemantic: options.strip_nonsemantic,
            entries: options.entry.clone(),
            exports: options.export.clone(),
            specializations: options.specialize.clone(),
            create_library: options.create_library,
            allow_partial_linkage: options.allow_partial_linkage,
            allow_pointer_mismatch: options.allow_pointer_mismatch,
            use_highest_version: options.use_highest_version,
            target_lacks_local_size_id: false,
        }
    }
}
