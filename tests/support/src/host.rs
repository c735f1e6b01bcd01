//! Runs a host program that launches kernels, by the pipelines of `docs/host-programs.md`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use crate::{Invocation, Peer, lavapipe};

const HOST_TO_LLVM: &str = "--convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts";

/// Where the kernels of a host program run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launches {
    OnCpu,
    OnLavapipe,
}

impl Launches {
    pub const BOTH: [Launches; 2] = [Launches::OnCpu, Launches::OnLavapipe];

    /// The passes of spvweld that follow `--convert-gpu-to-spirv`.
    pub fn passes(self) -> String {
        let own = match self {
            Launches::OnCpu => "--lower-host-to-llvm --convert-spirv-to-llvm",
            Launches::OnLavapipe => "--convert-gpu-launch-to-vulkan-launch",
        };
        format!("--spirv-lower-abi-attrs --spirv-update-vce {own}")
    }

    /// The run of mlir-runner for the program that `lowering` reads, which is `spvweld opt` with
    /// the passes up to `--convert-gpu-to-spirv`. The caller adds `--entry-point-result`.
    pub fn runner(self, lowering: Invocation) -> Result<Invocation, String> {
        let lowered = lowering.words(&self.passes()).run().into_result()?.stdout;
        let llvm = Peer::MLIR_OPT.pipe(HOST_TO_LLVM, lowered).into_result()?.stdout;
        let runner = Peer::MLIR_RUNNER.with("-e main").stdin(llvm);
        Ok(match self {
            Launches::OnCpu => runner.arg("--link-nested-modules"),
            Launches::OnLavapipe => (runner.env("SPVWELD_VULKAN_DEVICE", lavapipe::DEVICE_NAME))
                .arg(format!("--shared-libs={}", runtime().display())),
        })
    }
}

/// The shared library of `spvweld-vulkan`, which cargo has built as a dependency of this crate.
fn runtime() -> PathBuf {
    let program = std::env::current_exe().expect("the running program has a path");
    let name = format!("{DLL_PREFIX}spvweld_vulkan{DLL_SUFFIX}");
    // A test is in `deps`, and xtask is beside that folder.
    let mut places = program.ancestors().map(|folder| folder.join("deps").join(&name));
    places.find(|it| it.exists()).expect("cargo has built the runtime")
}
