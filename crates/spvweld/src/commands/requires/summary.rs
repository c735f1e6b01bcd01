//! What many files need together, with the files that need each thing.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use spvweld_db::{Database, File, Requirements};
use spvweld_spec::{Triple, Version};
use spvweld_validate::TripleMember;

use super::kind;
use crate::streams::{counted, on_one_line};

/// How many of the files that need something are named.
const NAMED_FILES: usize = 10;

pub(super) fn render(db: &Database, modules: &[Requirements]) -> String {
    let files_with = |test: &dyn Fn(&Requirements) -> bool| {
        let mut files: Vec<_> =
            modules.iter().filter(|it| test(it)).map(|it| it.module.file).collect();
        files.dedup();
        files
    };
    let mut summary =
        Summary { db, text: String::new(), total: files_with(&|_| true).len(), is_cut: false };
    let triple = modules.iter().fold(Triple::default(), |all, it| all.union(&it.triple));
    _ = writeln!(summary.text, "{}: {triple}", counted(summary.total, "file"));
    let versions = modules.iter().map(|it| it.triple.version).filter(|it| *it > Version::V1_0);
    let versions = BTreeSet::from_iter(versions).into_iter().rev();
    for member in versions.map(TripleMember::Version).chain(TripleMember::all(&triple).skip(1)) {
        let files = files_with(&|it| match member {
            TripleMember::Version(version) => it.triple.version == version,
            TripleMember::Capability(capability) => {
                it.triple.capabilities.closure().contains(capability)
            }
            TripleMember::Extension(_) => member.is_in(&it.triple),
        });
        summary.row(&format!("{} {}", kind(member), member.name()), &files);
    }
    // Modules of text may each have a target of their own.
    let mut devices = BTreeMap::<u8, BTreeMap<_, Vec<File>>>::new();
    for module in modules {
        let Some(vulkan) = module.vulkan else { continue };
        let device = devices.entry(vulkan.minor).or_default();
        for need in &module.device_needs {
            device.entry(need.requirement).or_default().push(module.module.file);
        }
    }
    for (minor, needs) in devices {
        let end = if needs.is_empty() { " no feature or extension." } else { ":" };
        _ = writeln!(summary.text, "A Vulkan 1.{minor} device needs{end}");
        for (requirement, mut files) in needs {
            files.dedup();
            summary.row(&format!("{} {requirement}", requirement.kind()), &files);
        }
    }
    if summary.is_cut {
        summary.text += "`--format json` lists every file, with the reasons.\n";
    }
    summary.text
}

struct Summary<'a> {
    db: &'a Database,
    text: String,
    total: usize,
    /// Whether some file has been left out of a list.
    is_cut: bool,
}

impl Summary<'_> {
    fn row(&mut self, need: &str, files: &[File]) {
        if files.len() == self.total && files.len() > NAMED_FILES {
            _ = writeln!(self.text, "  {need}: all {} files", files.len());
            return;
        }
        _ = writeln!(self.text, "  {need}: {}", counted(files.len(), "file"));
        for file in files.iter().take(NAMED_FILES) {
            _ = writeln!(self.text, "      {}", on_one_line(file.path(self.db)));
        }
        if files.len() > NAMED_FILES {
            _ = writeln!(self.text, "      and {} more", files.len() - NAMED_FILES);
            self.is_cut = true;
        }
    }
}
