//! The reference tools, which are looked for on `PATH`.

use std::fs;
use std::path::Path;

use crate::{Invocation, Outcome};

/// Names a folder in which [`Peer::pipe`] keeps answers. Empty it when a peer is upgraded.
const CACHE_VARIABLE: &str = "SPVWELD_PEER_CACHE";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer(&'static str);

impl Peer {
    pub const GLSLANG: Peer = Peer("glslang");
    pub const MLIR_LSP_SERVER: Peer = Peer("mlir-lsp-server-22");
    pub const MLIR_OPT: Peer = Peer("mlir-opt-22");
    pub const MLIR_OPT_13: Peer = Peer("mlir-opt-13");
    pub const MLIR_RUNNER: Peer = Peer("mlir-runner-22");
    pub const MLIR_TRANSLATE: Peer = Peer("mlir-translate-22");
    pub const SPIRV_AS: Peer = Peer("spirv-as");
    pub const SPIRV_DIS: Peer = Peer("spirv-dis");
    pub const SPIRV_LINK: Peer = Peer("spirv-link");
    pub const SPIRV_OPT: Peer = Peer("spirv-opt");
    pub const SPIRV_VAL: Peer = Peer("spirv-val");

    /// mlir-translate's options for turning one `spirv.module` into a binary.
    pub const SERIALIZE: &str = "--no-implicit-module --serialize-spirv";

    /// The peer with the words of `arguments`.
    pub fn with(self, arguments: &str) -> Invocation {
        Invocation::new(self.0).words(arguments)
    }

    /// Runs the peer on `input`. The answer must depend on nothing else, as it may be cached.
    pub fn pipe(self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let invocation = self.with(arguments).stdin(input);
        match std::env::var_os(CACHE_VARIABLE) {
            Some(folder) => run_cached(&invocation, Path::new(&folder)),
            None => invocation.run(),
        }
    }

    /// The binary that mlir-translate makes of one `spirv.module`.
    #[track_caller]
    pub fn serialize(text: &str) -> Vec<u8> {
        Peer::MLIR_TRANSLATE.pipe(Peer::SERIALIZE, text).success().stdout
    }

    /// What spirv-val says of `binary`, given options such as `--target-env vulkan1.1`.
    pub fn validate(options: &str, binary: &[u8]) -> Outcome {
        Peer::SPIRV_VAL.pipe(&format!("{options} -"), binary)
    }
}

fn run_cached(invocation: &Invocation, folder: &Path) -> Outcome {
    let mut key = blake3::Hasher::new();
    key.update(format!("{:?} {:?}\n", invocation.program, invocation.arguments).as_bytes());
    let path = folder.join(key.update(&invocation.input).finalize().to_hex().as_str());
    // An entry that another process is still writing does not parse, and is a miss.
    let cached = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    cached.unwrap_or_else(|| {
        let outcome = invocation.run();
        let entry = serde_json::to_vec(&outcome).expect("every key is a string");
        let stored = fs::create_dir_all(folder).and_then(|()| fs::write(&path, entry));
        stored.expect("the peer cache is writable");
        outcome
    })
}
