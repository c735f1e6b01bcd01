//! Builds modules from the `.cases` files.
//!
//! ```text
//! == a store is of the pointer's type
//! target: vulkan1.2
//! %v = OpVariable %private_f32 Private
//!   ? OpStore %v %f32_1
//!   ? OpStore %v %u32_1 ; error: must have the type
//! ```
//!
//! - A case starts at `== NAME`. Indented lines are the body of the entry point `%main`, after its
//!   label `%entry`; `OpReturn` is added if they end in no terminator. Other instructions are sorted
//!   into their sections, and functions go after `%main`.
//! - The settings are `target` (`spv1.6`), `models` (`Logical GLSL450`), `stage` (`GLCompute`, or
//!   `none` for a library without `%main`) and `interface`. `whole: yes` adds and moves nothing.
//! - `; error: TEXT` or `; warning: TEXT` marks a line that gets a diagnostic whose code and message
//!   contain the text. No other line may get one. To mark the entry point, write `OpEntryPoint` out.
//! - Each line that starts with `?` makes a module of its own, without the other such lines. `|`
//!   joins several instructions on one line.
//! - What precedes a file's first case is shared by its cases, and `prelude.spvasm` by all files. Of
//!   those lines, one that defines an id is added only where the id is used and not defined.

use std::collections::{BTreeMap, BTreeSet};

use spvweld_assembly::{Assembly, assemble};
use spvweld_diagnostics::Severity;
use spvweld_spec::Target;
use spvweld_spec::grammar::{self, Class, Properties};
use test_support::{files_below, project_root};

pub(super) struct Module {
    pub(super) name: String,
    pub(super) text: String,
    settings: BTreeMap<String, String>,
}

pub(super) fn all() -> Vec<Module> {
    let folder = project_root().join("tests/validate");
    let prelude = std::fs::read_to_string(folder.join("prelude.spvasm")).unwrap();
    let (prefix, mut modules) = (std::env::var("CASES").unwrap_or_default(), Vec::new());
    for path in files_below(&folder, ".cases") {
        let family = path.file_name().unwrap().to_string_lossy();
        if !family.starts_with(&prefix) {
            continue;
        }
        let file = format!("\n{}", std::fs::read_to_string(&path).unwrap());
        let mut parts = file.split("\n== ");
        let shared = format!("{prelude}{}", parts.next().unwrap());
        for (title, case) in parts.map(|it| it.split_once('\n').unwrap()) {
            let lines: Vec<_> = case.lines().collect();
            let is_variant = |index: usize| lines[index].trim_start().starts_with('?');
            let variants: Vec<_> =
                (0..lines.len()).filter(|&it| is_variant(it)).map(Some).collect();
            for variant in if variants.is_empty() { vec![None] } else { variants } {
                let kept = (0..lines.len()).filter(|&it| !is_variant(it) || Some(it) == variant);
                let name =
                    format!("{family}: {title}: {}", variant.map_or("", |it| lines[it].trim()));
                modules.push(Module::new(name, &shared, kept.map(|it| lines[it]).collect()));
            }
        }
    }
    modules
}

fn setting(line: &str) -> Option<(&str, &str)> {
    line.split_once(": ").filter(|(key, _)| key.chars().all(|it| it.is_ascii_lowercase()))
}

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    line.split(';').next().unwrap_or("").split_whitespace()
}

fn defined(instruction: &str) -> Option<&str> {
    instruction.split_once(" = ").map(|(id, _)| id.trim()).filter(|id| id.starts_with('%'))
}

fn opcode(instruction: &str) -> &str {
    tokens(instruction).find_map(|it| it.strip_prefix("Op")).unwrap_or("")
}

/// The instructions of a line, each with its indentation.
fn instructions(line: &str) -> impl Iterator<Item = String> {
    let indentation = if line.starts_with(' ') { "  " } else { "" };
    let parts = line.trim_start().trim_start_matches('?').split(" | ");
    parts
        .filter(|it| tokens(it).next().is_some())
        .map(move |it| format!("{indentation}{}", it.trim()))
}

/// The rank of an instruction's section.
fn section(instruction: &str) -> u8 {
    match opcode(instruction) {
        "Capability" => 0,
        "Extension" => 1,
        "ExtInstImport" => 2,
        "MemoryModel" => 3,
        "SamplerImageAddressingModeNV" => 4,
        "EntryPoint" => 5,
        "ExecutionMode" | "ExecutionModeId" => 6,
        "String" | "Source" | "SourceContinued" | "SourceExtension" => 7,
        "Name" | "MemberName" => 8,
        "ModuleProcessed" => 9,
        name if grammar::instruction_named(name)
            .is_some_and(|it| it.class == Class::Annotation) =>
        {
            10
        }
        _ => 11,
    }
}

impl Module {
    fn new(name: String, shared: &str, own: Vec<&str>) -> Module {
        let settings = shared.lines().chain(own.iter().copied()).filter_map(setting);
        let settings = settings.map(|(key, value)| (key.into(), value.into())).collect();
        let mut module = Module { name, text: String::new(), settings };
        let own =
            own.into_iter().filter(|it| setting(it).is_none()).flat_map(instructions).collect();
        let lines = match module.get("whole", "no") {
            "no" => {
                module.complete(shared.lines().filter(|it| setting(it).is_none()).collect(), own)
            }
            _ => own,
        };
        module.text = lines.join("\n");
        module
    }

    fn complete(&self, shared: Vec<&str>, own: Vec<String>) -> Vec<String> {
        let (mut body, mut globals): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|it| it.starts_with(' '));
        let first_function =
            globals.iter().position(|it| matches!(opcode(it), "Function" | "GraphARM"));
        let functions = globals.split_off(first_function.unwrap_or(globals.len()));
        let (late, functions): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|it| section(it) < 11);
        globals.extend(late);
        let stage = self.get("stage", "GLCompute");
        if stage != "none" {
            let last = body.last().and_then(|it| grammar::instruction_named(opcode(it)));
            if !last.is_some_and(|it| it.properties.contains(Properties::ENDS_BLOCK)) {
                body.push("OpReturn".into());
            }
            body.splice(
                ..0,
                ["%main = OpFunction %void None %fn_void", "%entry = OpLabel"].map(String::from),
            );
            body.push("OpFunctionEnd".into());
        }
        body.extend(functions);
        let head = self.head(stage, &globals);

        // A shared line uses only earlier ones, so one pass from the last finds all that are needed.
        let own = || head.iter().chain(&globals).chain(&body);
        let mut used: BTreeSet<_> = own().flat_map(|it| tokens(it)).collect();
        let mut known: BTreeSet<_> = own().filter_map(|it| defined(it)).collect();
        let mut needed = Vec::new();
        for line in shared.into_iter().rev() {
            if defined(line).is_none_or(|id| used.contains(id) && known.insert(id)) {
                used.extend(tokens(line));
                needed.splice(..0, instructions(line));
            }
        }
        let mut lines = [head, needed, globals].concat();
        lines.sort_by_key(|it| section(it));
        lines.extend(body);
        lines
    }

    /// The memory model, the entry point, and what the stage cannot do without.
    fn head(&self, stage: &str, globals: &[String]) -> Vec<String> {
        let models = self.get("models", "Logical GLSL450");
        let is_kernel = models.ends_with("OpenCL");
        let stage = if is_kernel && stage == "GLCompute" { "Kernel" } else { stage };
        let has = |part: &str| globals.iter().any(|it| it.contains(part));
        let entry_point =
            format!("OpEntryPoint {stage} %main \"main\" {}", self.get("interface", ""));
        let lines = [
            (true, if is_kernel { "OpCapability Kernel" } else { "OpCapability Shader" }),
            (
                models.starts_with("Physical32") || models.starts_with("Physical64"),
                "OpCapability Addresses",
            ),
            (models.ends_with("Vulkan"), "OpCapability VulkanMemoryModel"),
            (stage == "none", "OpCapability Linkage"),
            (true, &format!("OpMemoryModel {models}")),
            (stage != "none" && !has("OpEntryPoint"), &entry_point),
            (stage == "GLCompute" && !has("LocalSize"), "OpExecutionMode %main LocalSize 1 1 1"),
            (stage == "Fragment" && !has("Origin"), "OpExecutionMode %main OriginUpperLeft"),
        ];
        lines.into_iter().filter(|it| it.0).map(|it| it.1.into()).collect()
    }

    fn get(&self, key: &str, default: &'static str) -> &str {
        self.settings.get(key).map_or(default, String::as_str)
    }

    pub(super) fn target(&self) -> Target {
        Target::named(self.get("target", "spv1.6")).expect("the case names a target")
    }

    /// The target as spirv-val's options.
    pub(super) fn options(&self) -> String {
        format!("--target-env {}", self.get("target", "spv1.6"))
    }

    pub(super) fn assemble(&self) -> Assembly {
        let assembly = assemble(&self.text, Some(self.target().version()));
        assert!(assembly.errors.is_empty(), "{}: {:?}", self.name, assembly.errors);
        assembly
    }

    /// The line, severity and part of the message of each diagnostic that the text asks for.
    pub(super) fn expected(&self) -> Vec<(usize, Severity, &str)> {
        let marks = self
            .text
            .lines()
            .enumerate()
            .flat_map(|(line, text)| text.split("; ").skip(1).map(move |it| (line, it)));
        let expectations = marks.filter_map(|(line, mark)| match mark.split_once(':')? {
            ("error", part) => Some((line, Severity::Error, part.trim())),
            ("warning", part) => Some((line, Severity::Warning, part.trim())),
            _ => None,
        });
        expectations.collect()
    }
}
