//! Small modules around one instruction of the grammar. Its operands are drawn from a few types and
//! values, mostly of one type, so that some of the modules are valid and the others nearly so.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use spvweld_assembly::assemble;
use spvweld_spec::grammar::{
    Availability, Category, Class, ExtendedSet, Instruction, Kind, Operand, Properties, Quantifier,
};
use spvweld_spec::{Capability, Version};

use super::bytes_of;

/// Each type `%T` has a value `%T_value`.
const TYPES: [(&str, &str); 14] = [
    ("bool", "OpTypeBool"),
    ("u32", "OpTypeInt 32 0"),
    ("u64", "OpTypeInt 64 0"),
    ("f32", "OpTypeFloat 32"),
    ("bool2", "OpTypeVector %bool 2"),
    ("u32x2", "OpTypeVector %u32 2"),
    ("u32x4", "OpTypeVector %u32 4"),
    ("f32x2", "OpTypeVector %f32 2"),
    ("f32x4", "OpTypeVector %f32 4"),
    ("pair", "OpTypeStruct %u32 %u32"),
    ("image", "OpTypeImage %f32 2D 0 0 0 1 Unknown"),
    ("sampler", "OpTypeSampler"),
    ("sampled", "OpTypeSampledImage %image"),
    ("pointer", "OpTypePointer Workgroup %u32"),
];

/// How many of [`TYPES`], from the first, are scalars or vectors.
const NUMERIC_TYPES: usize = 9;

/// The ids that are neither one of [`TYPES`] nor its value.
const OTHER_IDS: [&str; 8] =
    ["%zero", "%subgroup", "%void", "%signature", "%text", "%function", "%next", "%pointer_value"];

/// A module with one instruction of `row`, unless the drawn operands cannot be assembled.
pub(super) fn module_with(row: &'static Instruction, random: &mut Rng) -> Option<Vec<u8>> {
    let is_kernel = match row.availability.capabilities.first() {
        Some(&capability) => {
            !implies(capability, "Shader") && (implies(capability, "Kernel") || random.bool())
        }
        None => random.u8(..4) == 0,
    };
    let mut draft = Draft {
        main_type: TYPES[random.usize(..NUMERIC_TYPES)].0,
        set: if is_kernel { "OpenCL.std" } else { "GLSL.std.450" },
        capabilities: BTreeSet::new(),
        extensions: BTreeSet::new(),
        random,
    };
    draft.declare(&row.availability);
    let result = if row.has_result() { "%result = " } else { "" };
    let line = format!("{result}Op{}{}", row.name, draft.operands(row.operands));
    let version = row.availability.last_version.unwrap_or(Version::LATEST);
    let assembly = assemble(&draft.module(row, &line, is_kernel), Some(version));
    assembly.errors.is_empty().then(|| bytes_of(&assembly.words))
}

fn implies(capability: Capability, name: &str) -> bool {
    Kind::Capability.enumerant(capability.value()).is_some_and(|it| {
        it.name == name || it.availability.capabilities.iter().any(|&it| implies(it, name))
    })
}

struct Draft<'a> {
    main_type: &'static str,
    set: &'static str,
    capabilities: BTreeSet<&'static str>,
    extensions: BTreeSet<&'static str>,
    random: &'a mut Rng,
}

impl Draft<'_> {
    fn declare(&mut self, availability: &Availability) {
        self.extensions.extend(availability.extensions.first().map(|it| it.name()));
        let capability = availability.capabilities.first();
        if let Some(capability) = capability.and_then(|it| Kind::Capability.enumerant(it.value())) {
            self.capabilities.insert(capability.name);
            self.declare(&capability.availability);
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> String {
        let mut text = String::new();
        for (index, operand) in operands.iter().enumerate() {
            if operands.get(index + 1).is_some_and(|it| it.kind == Kind::LiteralExtInstInteger) {
                let all = ExtendedSet::named(self.set).expect("it is a set").instructions();
                let row = &all[self.random.usize(..all.len())];
                return format!("{text} %set {}{}", row.name, self.operands(row.operands));
            }
            let count = match operand.quantifier {
                Quantifier::Optional => self.random.usize(..2),
                Quantifier::Any => self.random.usize(..3),
                _ => 1,
            };
            if count == 0 {
                break;
            }
            (0..count).for_each(|_| text += &self.operand(operand.kind));
        }
        text
    }

    fn operand(&mut self, kind: Kind) -> String {
        let is_usual = self.random.u8(..4) > 0;
        let ty = if is_usual { self.main_type } else { TYPES[self.random.usize(..TYPES.len())].0 };
        match (kind, kind.category()) {
            (Kind::IdResult, _) => String::new(),
            (Kind::IdResultType, _) => format!(" %{ty}"),
            (Kind::IdScope, _) if is_usual => " %subgroup".into(),
            (Kind::IdMemorySemantics, _) if is_usual => " %zero".into(),
            (_, Category::Id) => match self.random.u8(..16) {
                0 => format!(" %{ty}"),
                1 | 2 => format!(" {}", OTHER_IDS[self.random.usize(..OTHER_IDS.len())]),
                _ => format!(" %{ty}_value"),
            },
            (Kind::LiteralString, _) => " \"NonSemantic.Text\"".into(),
            (Kind::LiteralSpecConstantOpInteger, _) => format!(" IAdd %{ty}_value %zero"),
            (_, Category::Literal) => format!(" {}", [0, 1, 2, 32][self.random.usize(..4)]),
            (_, Category::Composite) => kind.bases().iter().map(|&it| self.operand(it)).collect(),
            _ => {
                let all = kind.enumerants();
                let chosen =
                    &all[self.random.usize(..if is_usual { all.len().min(4) } else { all.len() })];
                self.declare(&chosen.availability);
                format!(" {}{}", chosen.name, self.operands(chosen.parameters))
            }
        }
    }

    /// A library that has `line` in the part of the module where `row` belongs.
    fn module(&self, row: &Instruction, line: &str, is_kernel: bool) -> String {
        let is_global =
            row.properties.intersects(Properties::DECLARES_TYPE | Properties::DECLARES_CONSTANT)
                || matches!(row.class, Class::TypeDeclaration | Class::ConstantCreation);
        let part = match (row.name, row.class) {
            ("Capability" | "ConditionalCapabilityINTEL", _) => "capabilities",
            ("Extension" | "ConditionalExtensionINTEL" | "ExtInstImport", _) => "extensions",
            ("Line" | "NoLine", _) => "code",
            ("SamplerImageAddressingModeNV", _) | (_, Class::ModeSetting) => "modes",
            (_, Class::Debug | Class::Annotation) => "annotations",
            _ if is_global => "globals",
            _ => "code",
        };
        let at = |name: &str| if name == part { line } else { "" };
        let (base, models) = match is_kernel {
            true => ("OpCapability Kernel\nOpCapability Addresses", "Physical64 OpenCL"),
            false => ("OpCapability Shader", "Logical GLSL450"),
        };
        let mut text = format!("{base}\nOpCapability Linkage\nOpCapability Int64\n");
        if is_kernel {
            text += "OpCapability ImageBasic\n";
        }
        self.capabilities.iter().for_each(|it| _ = writeln!(text, "OpCapability {it}"));
        _ = writeln!(text, "{}", at("capabilities"));
        self.extensions.iter().for_each(|it| _ = writeln!(text, "OpExtension \"{it}\""));
        _ = writeln!(text, "{}\n%set = OpExtInstImport \"{}\"", at("extensions"), self.set);
        _ = writeln!(text, "OpMemoryModel {models}\n{}", at("modes"));
        _ = writeln!(text, "%text = OpString \"text\"\n{}", at("annotations"));
        text += "%void = OpTypeVoid\n%signature = OpTypeFunction %void\n";
        for (index, (name, declaration)) in TYPES.into_iter().enumerate() {
            let value = match name {
                "pointer" => "OpVariable %pointer Workgroup".to_owned(),
                _ if index < NUMERIC_TYPES => format!("OpConstantNull %{name}"),
                _ => format!("OpUndef %{name}"),
            };
            _ = writeln!(text, "%{name} = {declaration}\n%{name}_value = {value}");
        }
        let ends_block = part == "code" && row.properties.contains(Properties::ENDS_BLOCK);
        _ = writeln!(
            text,
            "%zero = OpConstant %u32 0\n%subgroup = OpConstant %u32 3\n{}
             %function = OpFunction %void None %signature\n%entry = OpLabel\n{}\n{}
             %next = OpLabel\nOpReturn\nOpFunctionEnd",
            at("globals"),
            at("code"),
            if ends_block { "" } else { "OpBranch %next" },
        );
        text
    }
}
