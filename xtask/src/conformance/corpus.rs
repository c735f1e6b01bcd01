//! A folder of other projects' files, which is read in place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use test_support::{Peer, files_below};

pub(super) struct Corpus {
    root: PathBuf,
}

pub(super) struct CorpusFile {
    /// The path below the corpus, which names the case among the disagreements.
    pub(super) name: String,
    pub(super) path: PathBuf,
}

pub(super) struct Binary {
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
}

/// What lies between two `// -----` lines of an MLIR file.
pub(super) struct Part {
    /// The file's name and the line that the part starts at, as in `llvm-22/Target/a.mlir:12`.
    pub(super) name: String,
    /// With `expected-` comments blanked, since mlir-opt acts on them even unasked.
    pub(super) text: String,
}

impl Part {
    /// The name of the file that it is in.
    pub(super) fn file(&self) -> &str {
        self.name.rsplit_once(':').map_or("", |(file, _)| file)
    }
}

impl AsRef<str> for Part {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Corpus {
    pub(super) fn open(root: &Path) -> Result<Corpus> {
        let context = || format!("cannot open the folder `{}`", root.display());
        Ok(Corpus { root: root.canonicalize().with_context(context)? })
    }

    /// The files whose names start with `prefix` and end with `suffix`. There has to be one.
    pub(super) fn files(&self, prefix: &str, suffix: &str) -> Result<Vec<CorpusFile>> {
        let mut files = Vec::new();
        for path in files_below(&self.root, suffix) {
            let name = path.strip_prefix(&self.root)?.to_string_lossy().replace('\\', "/");
            files.extend(name.starts_with(prefix).then_some(CorpusFile { name, path }));
        }
        ensure!(!files.is_empty(), "`{}` has no {prefix}*{suffix}", self.root.display());
        Ok(files)
    }

    /// All its `.spv` files.
    pub(super) fn binaries(&self) -> Result<Vec<Binary>> {
        let read =
            |file: CorpusFile| Ok(Binary { bytes: std::fs::read(file.path)?, name: file.name });
        self.files("", ".spv")?.into_iter().map(read).collect()
    }

    /// The OpenCL kernels, each assembled for the version that its folder names.
    pub(super) fn kernels(&self) -> Result<Vec<Binary>> {
        let assemble = |file: CorpusFile| {
            let version = file.name.split('/').find(|part| part.starts_with("spv1."));
            let options = format!("--target-env {} - -o -", version.unwrap_or("spv1.0"));
            let text = std::fs::read(file.path)?;
            let bytes = Peer::SPIRV_AS.pipe(&options, &text).success().stdout;
            Ok(Binary { name: file.name, bytes })
        };
        self.files("opencl-cts/", ".spvasm64")?.into_par_iter().map(assemble).collect()
    }

    /// The parts of the `.mlir` files whose names start with `prefix`, less those with no code.
    pub(super) fn parts(&self, prefix: &str) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for file in self.files(prefix, ".mlir")? {
            let text = std::fs::read_to_string(&file.path)?;
            let lines: Vec<&str> = text.lines().collect();
            let mut first_line = 1;
            for part in lines.split(|line| line.trim() == "// -----") {
                let is_code =
                    |line: &&str| !line.trim().is_empty() && !line.trim().starts_with("//");
                if part.iter().any(is_code) {
                    let text = part.iter().flat_map(|line| [without_expectation(line), "\n"]);
                    parts.push(Part {
                        name: format!("{}:{first_line}", file.name),
                        text: text.collect(),
                    });
                }
                first_line += part.len() + 1;
            }
        }
        Ok(parts)
    }
}

fn without_expectation(line: &str) -> &str {
    let comment = line.find("expected-").and_then(|at| line[..at].rfind("//"));
    comment.map_or(line, |start| &line[..start])
}
