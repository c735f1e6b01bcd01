//! The Khronos grammar files, as they are written.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

/// What the grammar files do not say of an extended instruction set.
pub(super) struct SetName {
    file: &'static str,
    /// The operand of `OpExtInstImport`. With a final dot, any revision may follow.
    pub(super) import: &'static str,
    /// Goes before the names of the set's own operand kinds, which several sets reuse.
    pub(super) kind_prefix: &'static str,
    /// The name of the Rust enum of its instructions, if code names them.
    pub(super) enum_name: Option<&'static str>,
}

impl SetName {
    const fn with_enum(self, name: &'static str) -> SetName {
        SetName { enum_name: Some(name), ..self }
    }
}

const fn set(file: &'static str, import: &'static str, kind_prefix: &'static str) -> SetName {
    SetName { file, import, kind_prefix, enum_name: None }
}

const SETS: &[SetName] = &[
    set("glsl.std.450", "GLSL.std.450", "").with_enum("GlslStd450Op"),
    set("opencl.std.100", "OpenCL.std", "").with_enum("OpenClOp"),
    set("debuginfo", "DebugInfo", ""),
    set("opencl.debuginfo.100", "OpenCL.DebugInfo.100", "OpenCl"),
    set("nonsemantic.shader.debuginfo", "NonSemantic.Shader.DebugInfo.", "Shader")
        .with_enum("ShaderDebugInfoOp"),
    set("nonsemantic.graph.debuginfo", "NonSemantic.Graph.DebugInfo.", "Graph"),
    set("nonsemantic.clspvreflection", "NonSemantic.ClspvReflection.", "Clspv")
        .with_enum("ClspvReflectionOp"),
    set("nonsemantic.vkspreflection", "NonSemantic.VkspReflection.", ""),
    set("nonsemantic.debugbreak", "NonSemantic.DebugBreak", ""),
    set("nonsemantic.debugprintf", "NonSemantic.DebugPrintf", ""),
    set("spv-amd-gcn-shader", "SPV_AMD_gcn_shader", ""),
    set("spv-amd-shader-ballot", "SPV_AMD_shader_ballot", ""),
    set("spv-amd-shader-explicit-vertex-parameter", "SPV_AMD_shader_explicit_vertex_parameter", ""),
    set("spv-amd-shader-trinary-minmax", "SPV_AMD_shader_trinary_minmax", ""),
    set("arm.motion-engine.100", "Arm.MotionEngine.100", ""),
    set("arm.experimental-ml-operations", "Arm.ExperimentalMLOperations.", ""),
    set("tosa.001000.1", "TOSA.001000.1", ""),
];

pub(super) struct Grammars {
    /// When Khronos published these files, as `2026-08-14`.
    pub(super) date: String,
    pub(super) core: Grammar,
    pub(super) sets: Vec<(&'static SetName, Grammar)>,
}

impl Grammars {
    pub(super) fn read(folder: &Path) -> Result<Grammars> {
        let read = |name: &str| -> Result<Grammar> {
            let path = folder.join(format!("{name}.grammar.json"));
            let context = || format!("cannot read {}", path.display());
            serde_json::from_slice(&fs::read(&path).with_context(context)?).with_context(context)
        };
        let sets = SETS.iter().map(|set| Ok((set, read(&format!("extinst.{}", set.file))?)));
        let source = folder.join("SOURCE.txt");
        let context = || format!("cannot read a `date:` line in {}", source.display());
        let text = fs::read_to_string(&source).with_context(context)?;
        let date = text.lines().find_map(|it| it.strip_prefix("date:")).with_context(context)?;
        Ok(Grammars {
            date: date.trim().into(),
            core: read("spirv.core")?,
            sets: sets.collect::<Result<_>>()?,
        })
    }

    /// Every grammar with the prefix of its own kinds, the core one first.
    pub(super) fn all(&self) -> impl Iterator<Item = (&'static str, &Grammar)> {
        let sets = self.sets.iter().map(|(name, grammar)| (name.kind_prefix, grammar));
        [("", &self.core)].into_iter().chain(sets)
    }
}

#[derive(Deserialize)]
pub(super) struct Grammar {
    pub(super) instructions: Vec<Instruction>,
    #[serde(default)]
    pub(super) operand_kinds: Vec<OperandKind>,
}

#[derive(Deserialize)]
pub(super) struct Instruction {
    pub(super) opname: String,
    pub(super) opcode: u32,
    pub(super) class: Option<String>,
    #[serde(default)]
    pub(super) aliases: Vec<String>,
    #[serde(default)]
    pub(super) operands: Vec<Operand>,
    #[serde(flatten)]
    pub(super) availability: Availability,
}

impl Instruction {
    /// The name of a core instruction, without `Op` in front.
    pub(super) fn name(&self) -> &str {
        &self.opname["Op".len()..]
    }
}

#[derive(Deserialize)]
pub(super) struct Operand {
    pub(super) name: Option<String>,
    pub(super) kind: String,
    pub(super) quantifier: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct OperandKind {
    pub(super) kind: String,
    pub(super) category: String,
    #[serde(default)]
    pub(super) bases: Vec<String>,
    #[serde(default)]
    pub(super) enumerants: Vec<Enumerant>,
}

#[derive(Deserialize)]
pub(super) struct Enumerant {
    pub(super) enumerant: String,
    value: Number,
    #[serde(default)]
    pub(super) aliases: Vec<String>,
    #[serde(default)]
    pub(super) parameters: Vec<Operand>,
    #[serde(flatten)]
    pub(super) availability: Availability,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Number {
    Plain(u32),
    Text(String),
}

impl Enumerant {
    pub(super) fn value(&self) -> Result<u32> {
        match &self.value {
            Number::Plain(value) => Ok(*value),
            Number::Text(text) => match text.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16),
                None => text.parse(),
            }
            .with_context(|| format!("bad value for {}", self.enumerant)),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Availability {
    pub(super) version: Option<String>,
    pub(super) last_version: Option<String>,
    #[serde(default)]
    pub(super) capabilities: Vec<String>,
    #[serde(default)]
    pub(super) extensions: Vec<String>,
}
