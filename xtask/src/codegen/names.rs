//! Writes the grammar's opcodes and enumerants as Rust enums and flags.

use std::fmt::Write;

use anyhow::Result;
use heck::ToShoutySnakeCase;

use super::json::{Grammar, Grammars, OperandKind};

pub(super) fn file(grammars: &Grammars) -> Result<String> {
    let mut out = String::from("#![allow(non_camel_case_types, non_upper_case_globals)]\n");
    write_opcodes(&mut out, &grammars.core)?;
    for (set, grammar) in &grammars.sets {
        let Some(name) = set.enum_name else { continue };
        let rows = grammar.instructions.iter().map(|it| (it.opname.clone(), it.opcode));
        writeln!(out, "\nnumbered! {{ {name} {{\n{}}} }}", variants(rows))?;
    }
    for kind in &grammars.core.operand_kinds {
        match kind.category.as_str() {
            "ValueEnum" => write_value_enum(&mut out, kind)?,
            "BitEnum" => write_mask(&mut out, kind)?,
            _ => {}
        }
    }
    Ok(out)
}

fn write_opcodes(out: &mut String, core: &Grammar) -> Result<()> {
    let bare = |name: &str| name["Op".len()..].to_owned();
    let rows = core.instructions.iter().map(|it| (bare(&it.opname), it.opcode));
    writeln!(out, "\nopcodes! {{\n{}}}", variants(rows))?;
    let aliases = core
        .instructions
        .iter()
        .flat_map(|row| row.aliases.iter().map(move |alias| (bare(alias), bare(&row.opname))));
    write_aliases(out, "Op", aliases)
}

fn write_value_enum(out: &mut String, kind: &OperandKind) -> Result<()> {
    // `Dim` has enumerants such as `2D`, which are no identifiers.
    let prefix = if kind.kind == "Dim" { "Dim" } else { "" };
    let name = |enumerant: &str| format!("{prefix}{enumerant}");
    let rows = kind.enumerants.iter().map(|row| Ok((name(&row.enumerant), row.value()?)));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    writeln!(out, "\nnumbered! {{ {} {{\n{}}} }}", kind.kind, variants(rows.into_iter()))?;
    let aliases = kind
        .enumerants
        .iter()
        .flat_map(|row| row.aliases.iter().map(move |alias| (name(alias), name(&row.enumerant))));
    write_aliases(out, &kind.kind, aliases)
}

fn write_mask(out: &mut String, kind: &OperandKind) -> Result<()> {
    writeln!(out, "\nmask! {{ {} {{", kind.kind)?;
    for row in &kind.enumerants {
        let name = row.enumerant.to_shouty_snake_case();
        let prefix = if name.starts_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
        writeln!(out, "    {prefix}{name} = {:#x},", row.value()?)?;
    }
    Ok(writeln!(out, "}} }}")?)
}

fn variants(rows: impl Iterator<Item = (String, u32)>) -> String {
    rows.map(|(name, number)| format!("    {name} = {number},\n")).collect()
}

fn write_aliases(
    out: &mut String,
    owner: &str,
    aliases: impl Iterator<Item = (String, String)>,
) -> Result<()> {
    let lines =
        aliases.map(|(alias, name)| format!("    pub const {alias}: Self = Self::{name};\n"));
    let lines: String = lines.collect();
    if !lines.is_empty() {
        writeln!(out, "impl {owner} {{\n{lines}}}")?;
    }
    Ok(())
}
