//! `spvweld explain`

mod devices;
mod purposes;

use std::fmt::Write;

use anyhow::{Result, anyhow};
use spvweld_diagnostics::{Code, did_you_mean};
use spvweld_encode::instructions::counterpart;
use spvweld_ide::assembly_form;
use spvweld_ir::attributes::enums::CAPABILITY;
use spvweld_ir::{OpDef, ops};
use spvweld_spec::grammar::{self, Availability, ExtendedSet, Instruction, Kind};
use spvweld_spec::{Capability, Extension, Target};

use crate::session::Session;
use crate::streams::{on_one_line, write_stdout};

/// How many names of a long list are shown.
const SHOWN: usize = 12;
/// The characters after which a list goes on in the next line.
const LIST_WIDTH: usize = 86;

/// Describe a diagnostic code, or a name from SPIR-V such as a capability or an instruction
#[derive(clap::Args)]
pub(crate) struct Explain {
    /// Such as target/unneeded, Float64, SPV_KHR_16bit_storage, OpIAdd, spirv.IAdd or shaderInt8
    name: String,
}

impl Explain {
    pub(crate) fn run(self, session: &mut Session) -> Result<()> {
        let (name, settings) = (self.name.as_str(), session.settings());
        // Flags that relax a rule make up a target too, of which there is nothing to tell.
        let target = settings.target().filter(|_| settings.target.is_some());
        let mut page = Page { text: String::new(), target };
        Code::all()
            .filter(|code| code.name() == name || code.group() == name)
            .for_each(|code| page.code(code));
        CAPABILITY.value(name).and_then(Capability::from_value).inspect(|it| page.capability(*it));
        Extension::named(name).inspect(|it| page.extension(*it));
        page.enumerants(name);
        if let Some(row) = name.strip_prefix("Op").and_then(grammar::instruction_named) {
            page.heading(&format!("Op{}", row.name), "an instruction");
            page.instruction(None, row);
        }
        let op = |name: &str| ops::named(name).or_else(|| ops::newer::named(name));
        let short = || op(&format!("spirv.{name}")).filter(|_| page.text.is_empty());
        op(name).or_else(short).inspect(|def| page.op(def));
        if page.text.is_empty() {
            page.extended_instructions(name);
            page.vulkan_name(name);
        }
        if page.text.is_empty() {
            return Err(unknown(name));
        }
        write_stdout(page.text.as_bytes())
    }
}

fn unknown(name: &str) -> anyhow::Error {
    let instructions: Vec<_> =
        grammar::instructions().iter().map(|row| format!("Op{}", row.name)).collect();
    let names = Code::all()
        .map(|it| -> &str { it.name() })
        .chain(Extension::all().map(|it| -> &str { it.name() }))
        .chain(Kind::all().flat_map(Kind::enumerants).map(|it| it.name))
        .chain(ops::names().map(|it| -> &str { it }))
        .chain(instructions.iter().map(String::as_str));
    let hint = did_you_mean("", name, names).map(|hint| format!("; {hint}")).unwrap_or_default();
    anyhow!(
        "no diagnostic code, capability, extension, instruction or op is named `{}`{hint}",
        on_one_line(name)
    )
}

struct Page<'a> {
    text: String,
    target: Option<&'a Target>,
}

impl Page<'_> {
    fn heading(&mut self, name: &str, what: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        _ = writeln!(self.text, "{gap}{name}: {what}");
    }

    /// Leaves out a line without items.
    fn line(&mut self, label: &str, items: impl IntoIterator<Item = impl ToString>) {
        let items: Vec<_> = items.into_iter().map(|it| it.to_string()).collect();
        let more = (items.len() > SHOWN).then(|| format!(" and {} more", items.len() - SHOWN));
        let (mut lines, count) = (Vec::<String>::new(), items.len().min(SHOWN));
        for (index, item) in items.into_iter().take(SHOWN).enumerate() {
            let end = if index + 1 < count { "," } else { more.as_deref().unwrap_or_default() };
            match lines.last_mut().filter(|line| line.len() + item.len() < LIST_WIDTH) {
                Some(line) => *line += &format!(" {item}{end}"),
                None => lines.push(item + end),
            }
        }
        self.lines(label, lines);
    }

    /// Puts `label` before the first of `lines`, if there are any.
    fn lines(&mut self, mut label: &str, lines: impl IntoIterator<Item = String>) {
        for line in lines {
            _ = writeln!(self.text, "  {:<12}{line}", std::mem::take(&mut label));
        }
    }

    fn code(&mut self, code: Code) {
        self.heading(code.name(), &format!("{:?}", code.severity()).to_lowercase());
        _ = writeln!(self.text, "  {}", code.explanation());
    }

    fn capability(&mut self, capability: Capability) {
        let row = capability.enumerant();
        self.heading(row.name, &format!("a capability, number {}", row.value));
        purposes::of(capability).inspect(|purpose| _ = writeln!(self.text, "  {purpose}"));
        self.line("also named", row.aliases);
        let needs = Availability { capabilities: &[], ..row.availability };
        self.line("needs", [needs]);
        self.line("implies", capability.closure().iter().filter(|it| *it != capability));
        self.line(
            "implied by",
            Capability::all().filter(|it| *it != capability && it.closure().contains(capability)),
        );
        self.line(
            "enables",
            spvweld_validate::uses_beyond_grammar(capability)
                .map(String::from)
                .into_iter()
                .chain(tokens(|it| it.capabilities.contains(&capability))),
        );
        self.lines("in Vulkan", devices::in_vulkan(|it| it.ways_to_capability(capability)));
        self.lines("in OpenCL", devices::in_opencl(capability));
        self.target(|target| {
            target.has_capability(capability)
                && (needs.version.is_some_and(|it| it <= target.version())
                    && !target.only_with_extension.contains(capability)
                    || needs.extensions.iter().any(|it| has_extension(target, *it)))
        });
    }

    fn extension(&mut self, extension: Extension) {
        self.heading(extension.name(), "an extension of SPIR-V");
        self.line("needs", [format!("SPIR-V {}", extension.least_version())]);
        self.line("core since", extension.absorbed_in().map(|version| format!("SPIR-V {version}")));
        let capabilities = Capability::all()
            .filter(|it| it.enumerant().availability.extensions.contains(&extension));
        self.line(
            "enables",
            capabilities
                .map(|it| it.to_string())
                .chain(tokens(|it| it.extensions.contains(&extension))),
        );
        self.lines("in Vulkan", devices::in_vulkan(|it| it.ways_to_extension(extension)));
        self.target(|target| has_extension(target, extension));
    }

    fn target(&mut self, has: impl Fn(&Target) -> bool) {
        let answer = |target| if has(target) { "has it" } else { "lacks it" };
        self.line(
            "the target",
            self.target.map(|target| format!("`{}` {}", on_one_line(&target.name), answer(target))),
        );
    }

    fn enumerants(&mut self, name: &str) {
        for kind in Kind::all().filter(|kind| *kind != Kind::Capability) {
            if let Some(row) = kind.enumerant_named(name) {
                self.heading(
                    row.name,
                    &format!("an enumerant of {}, number {}", kind.name(), row.value),
                );
                self.line("needs", [row.availability]);
            }
        }
    }

    fn op(&mut self, def: &'static OpDef) {
        self.heading(def.name, &format!("an op of the `{}` dialect", def.dialect()));
        self.line("operands", def.form.operands.iter().map(|slot| slot.name));
        self.line("attributes", def.form.attributes.iter().map(|slot| slot.name));
        self.line("results", def.form.results.iter().map(|slot| slot.name));
        if let Some(it) = counterpart(def) {
            let name = it.instruction.name;
            self.line(
                "encoded as",
                [it.set.map_or(format!("Op{name}"), |set| format!("{name} of {}", set.name))],
            );
            self.instruction(it.set, it.instruction);
        }
    }

    fn instruction(&mut self, set: Option<&'static ExtendedSet>, row: &'static Instruction) {
        let form = match set {
            Some(_) => format!("%result = OpExtInst %type %set {}", assembly_form("", row)),
            None => assembly_form("Op", row),
        };
        self.line("assembly", [form]);
        self.lines("rules", spvweld_validate::operand_rules(set, row));
        self.line("needs", [row.availability]);
        self.line("number", [row.opcode]);
    }

    fn extended_instructions(&mut self, name: &str) {
        for set in ExtendedSet::all() {
            if let Some(row) = set.instruction_named(name) {
                self.heading(row.name, &format!("an instruction of the set {}", set.name));
                self.instruction(Some(set), row);
            }
        }
    }

    fn vulkan_name(&mut self, name: &str) {
        let Some((requirement, allowed)) = devices::vulkan_name(name) else { return };
        self.heading(name, &format!("a Vulkan {}", requirement.kind()));
        self.line("allows", allowed);
        if !requirement.is_extension() && !name.starts_with("VK_") {
            self.lines("in Vulkan", devices::in_vulkan(|it| it.ways_to_member(name)));
        }
    }
}

fn has_extension(target: &Target, extension: Extension) -> bool {
    target.has_extension(extension)
        && !target.unregistered.contains(extension)
        && extension.least_version() <= target.version()
}

/// The instructions and enumerants whose availability passes `test`.
fn tokens(test: impl Fn(&Availability) -> bool + Copy) -> impl Iterator<Item = String> {
    let core = grammar::instructions().iter().filter(move |row| test(&row.availability));
    let extended = ExtendedSet::all()
        .iter()
        .flat_map(ExtendedSet::instructions)
        .filter(move |row| test(&row.availability));
    let enumerants = Kind::all().filter(|kind| *kind != Kind::Capability).flat_map(move |kind| {
        let rows = kind.enumerants().iter().filter(move |row| test(&row.availability));
        rows.map(move |row| format!("{} {}", kind.name(), row.name))
    });
    core.map(|row| format!("Op{}", row.name))
        .chain(extended.map(|row| row.name.to_owned()))
        .chain(enumerants)
}
