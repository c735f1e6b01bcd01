//! Dependency files, in the part of Make's syntax that Ninja and CMake read too.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail};
use globset::{Glob, GlobSetBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_stream;
use crate::streams::print_note;

/// What Make expands in the name of a prerequisite.
const MAKE_WILDCARDS: &[u8] = b"[*?";

/// What an output is made from.
#[derive(Default)]
pub(crate) struct Dependencies {
    pub(crate) files: Vec<PathBuf>,
    /// The folders that were searched for inputs. A folder's time changes when a file comes or goes.
    pub(crate) folders: Vec<PathBuf>,
}

impl Dependencies {
    /// The rule for `output`, and then an empty rule for each dependency. Without that, Make would
    /// stop at a dependency that was removed instead of linking again.
    pub(crate) fn depfile(&self, output: &Path) -> Result<Vec<u8>> {
        let mut inputs = self.names();
        // Make takes a line for an assignment if the target or the first input has a `=`, and a target
        // with a `%` for a pattern. Ninja would take any escape for a part of the name.
        let first = inputs.iter().position(|input| !has_any(input, b"="));
        if let Some(first) = first {
            inputs[..=first].rotate_right(1);
        }
        if has_any(output, b"=%") {
            warn(output, "that name has a `=` or a `%`");
        } else if first.is_none() && !inputs.is_empty() {
            warn(
                output,
                "every input has a `=` in its path; name them in an `@FILE` that has none",
            );
        }
        let mistakable = mistakable_names(&inputs);
        let mut rule = escaped(output, false)?;
        rule.push(b':');
        let mut empty_rules = Vec::new();
        for input in &inputs {
            let name = escaped(input, input.ancestors().any(|it| mistakable.contains(it)))?;
            rule.extend(b" \\\n  ");
            rule.extend(&name);
            if !has_any(input, b"=%") {
                empty_rules.extend(name);
                empty_rules.extend(b":\n");
            }
        }
        rule.push(b'\n');
        rule.extend(empty_rules);
        Ok(rule)
    }

    /// Makes `output` as new as its newest dependency, or else the build system would run the
    /// command for ever. It is older if it was right already and was left alone, or if writing it
    /// changed a folder that was searched. Nothing is done if a file was edited after the run had
    /// `started`, since that edit may not be in the output.
    pub(crate) fn mark_up_to_date(&self, output: &Path, started: SystemTime) {
        let time = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let newest_of =
            |paths: &[PathBuf]| paths.iter().filter_map(|it| time(&Path::new(".").join(it))).max();
        let newest_file = newest_of(&self.files);
        if let Some(newest) = newest_file.max(newest_of(&self.folders))
            && newest_file <= Some(started)
            && newest <= SystemTime::now()
            && !is_stream(output)
            && output.is_file()
            && time(output).is_some_and(|made| made < newest)
        {
            // A failure only costs another run of the command.
            let file = fs::File::options().read(true).write(cfg!(windows)).open(output);
            let _ = file.and_then(|file| file.set_modified(newest));
        }
    }

    /// Each dependency once. A folder is `NAME/.`, since Make would try to build `NAME` from a
    /// `NAME.c` beside it, or take it for a phony target of that name.
    fn names(&self) -> Vec<PathBuf> {
        let files = self.files.iter().filter(|file| !is_stream(file)).cloned();
        // A folder that cannot be named holds no input, or else the input is refused.
        let folders = self.folders.iter().filter(|folder| can_be_named(folder));
        let mut seen = FxHashSet::default();
        let names = files.chain(folders.map(|folder| folder.join(".")));
        names.filter(|name| seen.insert(name.clone())).collect()
    }
}

fn warn(output: &Path, reason: &str) {
    let name = output.display();
    print_note("warning", &format!("Ninja reads the depfile of `{name}`, but not Make: {reason}"));
}

fn has_any(name: impl AsRef<OsStr>, bytes: &[u8]) -> bool {
    name.as_ref().as_encoded_bytes().iter().any(|byte| bytes.contains(byte))
}

/// Make has no way to write the other names, or has one that Ninja reads differently.
fn can_be_named(path: &Path) -> bool {
    !has_any(path, b"\n\r\t;|") && !path.as_os_str().as_encoded_bytes().ends_with(b"\\")
}

/// The files and folders in `paths` that Make would mistake for another, as it takes `k[1]` for a
/// `k1` beside it. Only these get their wildcards escaped, because Ninja reads no such escape and
/// then links on every run.
fn mistakable_names(paths: &[PathBuf]) -> FxHashSet<&Path> {
    let wild = paths.iter().filter(|path| has_any(path, MAKE_WILDCARDS));
    let mut by_folder: FxHashMap<&Path, Vec<(&Path, Glob)>> = FxHashMap::default();
    for path in wild.flat_map(|path| path.ancestors()).collect::<FxHashSet<_>>() {
        let name = path.file_name().filter(|name| has_any(name, MAKE_WILDCARDS));
        // Make has no `{a,b}`, and takes a name that is not a valid pattern literally.
        let glob =
            name.and_then(|it| Glob::new(&it.to_string_lossy().replace(['{', '}'], "?")).ok());
        if let Some((folder, glob)) = path.parent().zip(glob) {
            by_folder.entry(folder).or_default().push((path, glob));
        }
    }
    let mut mistakable = FxHashSet::default();
    for (folder, names) in by_folder {
        let mut globs = GlobSetBuilder::new();
        for (_, glob) in &names {
            globs.add(glob.clone());
        }
        let (Ok(globs), Ok(listing)) = (globs.build(), Path::new(".").join(folder).read_dir())
        else {
            mistakable.extend(names.iter().map(|(path, _)| *path));
            continue;
        };
        for neighbour in listing.flatten().map(|entry| entry.file_name()) {
            let matching = globs.matches(&neighbour).into_iter().map(|index| names[index].0);
            mistakable.extend(matching.filter(|path| path.file_name() != Some(&neighbour)));
        }
    }
    mistakable
}

fn escaped(path: &Path, escapes_wildcards: bool) -> Result<Vec<u8>> {
    if !can_be_named(path) {
        bail!("a depfile cannot name `{}`; rename the file", path.display());
    }
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut name = Vec::with_capacity(bytes.len());
    for (index, &byte) in bytes.iter().enumerate() {
        let is_drive = cfg!(windows) && index == 1;
        match byte {
            b' ' => {
                // Backslashes before a space are doubled, and one more escapes the space.
                let before = bytes[..index].iter().rev().take_while(|&&it| it == b'\\').count();
                name.extend(std::iter::repeat_n(b'\\', before + 1));
            }
            b'#' => name.push(b'\\'),
            b':' if !is_drive => name.push(b'\\'),
            b'$' => name.push(b'$'),
            _ if escapes_wildcards && MAKE_WILDCARDS.contains(&byte) => {
                name.extend([b'[', byte, b']']);
                continue;
            }
            _ => {}
        }
        name.push(byte);
    }
    Ok(name)
}
