//! What the tests and `cargo xtask` share. It uses none of spvweld's crates but the Vulkan runtime,
//! so that it can judge them. A missing tool or a broken scratch folder is a panic, which fails the test or the task.

mod editor;
mod generator;
mod glsl;
mod host;
mod invocation;
mod kernels;
mod lavapipe;
mod mutation;
mod peer;
mod pocl;
mod programs;
mod reflection;
mod round_trip;
mod scratch;
mod shaders;
mod specializable;
mod words;

use std::path::{Path, PathBuf};

pub use editor::{Editor, Shown};
pub use generator::Workload;
pub use glsl::BranchingShader;
pub use host::Launches;
pub use invocation::{Finding, Invocation, Outcome};
pub use kernels::{Buffers, Kernel, Repertoire};
pub use lavapipe::Dispatch;
pub use mutation::{Mutation, Specimen, Vocabulary};
pub use peer::Peer;
pub use pocl::{Launch, Scalar};
pub use programs::Program;
pub use round_trip::RoundTrip;
pub use scratch::Scratch;
pub use shaders::{compiled_shaders, for_spirv_link, libclc};
pub use specializable::SpecializableShader;
pub use words::{instructions_of, split_binary};

/// The root of the checkout.
pub fn project_root() -> &'static Path {
    let support = Path::new(env!("CARGO_MANIFEST_DIR"));
    support.ancestors().nth(2).expect("this crate is in tests/support")
}

/// Every file below `folder` whose name ends with `suffix`, sorted.
pub fn files_below(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files = Vec::new();
    for path in entries.map(|entry| entry.expect("the folder can be listed").path()) {
        if path.is_dir() {
            files.extend(files_below(&path, suffix));
        } else if path.to_string_lossy().ends_with(suffix) {
            files.push(path);
        }
    }
    files.sort();
    files
}
