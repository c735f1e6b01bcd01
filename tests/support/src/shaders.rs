//! Binaries from real compilers, which CI can compile or install.

use crate::{Peer, files_below, project_root};

/// The OpenCL library of Debian's `libclc-15`.
const LIBCLC: &str = "/usr/lib/clc/spirv64-mesa3d-.spv";

/// The ways in which each shader is built: a name, glslang's options, and spirv-opt's.
const BUILDS: [(&str, &str, Option<&str>); 4] = [
    ("plain", "--target-env vulkan1.2", None),
    ("optimized", "--target-env vulkan1.3", Some("-O")),
    ("lines", "--target-env spirv1.4 -g", None),
    ("debug", "--target-env vulkan1.2 -gVS", None),
];

/// The shaders of `tests/shaders`, of every stage, as glslang and spirv-opt build them. Each comes
/// with a relative path such as `optimized/lit.frag.spv`.
pub fn compiled_shaders() -> Vec<(String, Vec<u8>)> {
    let mut binaries = Vec::new();
    for path in files_below(&project_root().join("tests/shaders"), "") {
        let source = std::fs::read_to_string(&path).expect("a shader is text");
        let name = path.file_name().expect("it is a file").to_string_lossy();
        let (_, stage) = name.rsplit_once('.').expect("the ending names the stage");
        for (build, options, passes) in BUILDS {
            let mut binary = Peer::compile_glsl(&format!("-S {stage} {options}"), &source);
            if let Some(passes) = passes {
                binary = Peer::SPIRV_OPT.pipe(&format!("{passes} - -o -"), binary).success().stdout;
            }
            binaries.push((format!("{build}/{name}.spv"), binary));
        }
    }
    binaries
}

/// A real OpenCL library of 2.5 MB.
pub fn libclc() -> Vec<u8> {
    let missing = |error| panic!("cannot read {LIBCLC}: {error}; .ci/run shows how to install it");
    std::fs::read(LIBCLC).unwrap_or_else(missing)
}

/// The shader with `number` after the name `main`, if spirv-link can put it in one module with the
/// others that this gives. spirv-link takes only one addressing model, cannot rename entry points,
/// and makes an unreadable module of several with non-semantic debug information.
pub fn for_spirv_link(binary: &[u8], number: usize) -> Option<Vec<u8>> {
    Peer::validate("--target-env vulkan1.3 --scalar-block-layout", binary).into_result().ok()?;
    let text = Peer::SPIRV_DIS.pipe("--raw-id -", binary).text();
    let version = text.lines().find_map(|line| line.strip_prefix("; Version: "))?;
    let renamed = text.replace("\"main\"", &format!("\"main{number}\""));
    let options = format!("--target-env spv{version} --preserve-numeric-ids - -o -");
    let is_linkable = text.contains("Logical GLSL450") && !text.contains("DebugInfo");
    is_linkable.then(|| Peer::SPIRV_AS.pipe(&options, renamed).stdout)
}
