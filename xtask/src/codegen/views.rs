//! Writes a typed view of each instruction, whose methods are the grammar's names of its operands.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use heck::{ToShoutySnakeCase, ToSnakeCase};

use super::families::{FAMILIES, Family, OPERAND_NAMES};
use super::json::{Grammar, Instruction, Operand};

/// One method of a view.
#[derive(Clone, PartialEq)]
struct Field {
    name: String,
    /// The Rust type that the operand is read as.
    ty: String,
    /// An expression for the index of the operand's first word.
    index: String,
}

pub(super) fn file(core: &Grammar) -> Result<String> {
    let mut out = String::from("use super::prelude::*;\n\n");
    for kind in core.operand_kinds.iter().filter(|it| it.category == "ValueEnum") {
        writeln!(out, "read_as_one_word! {{ spirv::{0} = spirv::{0}::of; }}", kind.kind)?;
    }
    for instruction in &core.instructions {
        let fields = fields(core, instruction)?;
        if fields.is_empty() {
            continue;
        }
        let name = instruction.name();
        let fixed = fields.iter().filter(|it| it.index.parse::<u32>().is_ok());
        let indices: String = fixed
            .map(|it| format!(" {} = {};", it.name.to_shouty_snake_case(), it.index))
            .collect();
        let methods = methods(&fields, " ");
        writeln!(out, "view! {{ {name}(it) of [{name}] {{{methods} }}{indices} }}")?;
    }
    for family in FAMILIES {
        write_family(&mut out, core, family).with_context(|| format!("in {}", family.name))?;
    }
    Ok(out)
}

fn methods(fields: &[Field], separator: &str) -> String {
    let method = |it: &Field| format!("{separator}{}: {} = {};", it.name, it.ty, it.index);
    fields.iter().map(method).collect()
}

/// A family has each operand of its members. One that some members lack reads as absent in those.
fn write_family(out: &mut String, core: &Grammar, family: &Family) -> Result<()> {
    let members: Vec<_> = core.instructions.iter().filter(|it| family.has(it)).collect();
    ensure!(members.len() > 1, "a family needs several members");
    let mut by_name: BTreeMap<String, Vec<(&str, Field)>> = BTreeMap::new();
    for member in &members {
        for field in fields(core, member)? {
            let name = family.name_for(&field.name).to_owned();
            by_name.entry(name).or_default().push((member.name(), field));
        }
    }
    let shared =
        by_name.into_iter().map(|(name, fields)| shared_field(name, &fields, members.len()));
    let methods = methods(&shared.collect::<Result<Vec<_>>>()?, "\n    ");
    let members = members.iter().map(|it| it.name()).collect::<Vec<_>>().join(" ");
    Ok(writeln!(out, "\nview! {{ {}(it) of [{members}] {{{methods}\n}} }}", family.name)?)
}

fn shared_field(name: String, fields: &[(&str, Field)], member_count: usize) -> Result<Field> {
    let mut types: Vec<_> = fields.iter().map(|(_, it)| it.ty.clone()).collect();
    if fields.len() < member_count || types.iter().any(|it| *it != types[0]) {
        types = types.iter().map(|it| optional(it)).collect();
    }
    ensure!(types.iter().all(|it| *it == types[0]), "`{name}` has several types");
    let mut by_index: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (member, field) in fields {
        by_index.entry(&field.index).or_default().push(format!("Op::{member}"));
    }
    let arms =
        by_index.iter().map(|(index, members)| format!("{} => {index}, ", members.join(" | ")));
    let index = match fields.len() == member_count && by_index.len() == 1 {
        true => fields[0].1.index.clone(),
        false => format!("match it.op() {{ {}_ => ABSENT }}", arms.collect::<String>()),
    };
    Ok(Field { name, ty: types.swap_remove(0), index })
}

/// An absent list or mask reads as an empty one, and needs no `Option`.
fn optional(ty: &str) -> String {
    let may_be_absent = ["Option<", "&", "Mask<"].iter().any(|start| ty.starts_with(start));
    if may_be_absent { ty.to_owned() } else { format!("Option<{ty}>") }
}

fn fields(core: &Grammar, instruction: &Instruction) -> Result<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    let mut index = "1".to_owned();
    for operand in &instruction.operands {
        let mut name = operand_name(instruction, operand);
        if fields.iter().any(|it| it.name == name) {
            name = format!("second_{name}");
        }
        let (ty, next) = read_as(core, operand, &index)?;
        fields.push(Field { name, ty, index: std::mem::replace(&mut index, next) });
    }
    Ok(fields)
}

/// The type that an operand at `index` is read as, and the index of the next one.
fn read_as(core: &Grammar, operand: &Operand, index: &str) -> Result<(String, String)> {
    let name = operand.kind.as_str();
    let kind = core.operand_kinds.iter().find(|it| it.kind == name).context("an unknown kind")?;
    let has_parameters = kind.enumerants.iter().any(|it| !it.parameters.is_empty());
    let is_list = operand.quantifier.as_deref() == Some("*");
    let mut next = index.parse().map_or(format!("{index} + 1"), |it: u32| (it + 1).to_string());
    let ty = match kind.category.as_str() {
        // The literal of `OpSwitch` is as wide as its selector, so these are no plain pairs.
        "Composite" if name == "PairLiteralIntegerIdRef" => "&'a [u32]".to_owned(),
        "Composite" => "&'a [[u32; 2]]".to_owned(),
        _ if is_list || name == "LiteralContextDependentNumber" => "&'a [u32]".to_owned(),
        "Id" => "Id".to_owned(),
        "Literal" if name == "LiteralString" => {
            next = format!("after_string(it, {index})");
            "Cow<'a, str>".to_owned()
        }
        "Literal" if name == "LiteralSpecConstantOpInteger" => "Parameterized<'a, Op>".to_owned(),
        "Literal" => "u32".to_owned(),
        "BitEnum" => {
            if has_parameters {
                next = format!("after_mask::<spirv::{name}>(it, {index})");
            }
            format!("Mask<'a, spirv::{name}>")
        }
        _ if has_parameters => format!("Parameterized<'a, spirv::{name}>"),
        _ => format!("spirv::{name}"),
    };
    Ok((if operand.quantifier.is_some() { optional(&ty) } else { ty }, next))
}

fn operand_name(instruction: &Instruction, operand: &Operand) -> String {
    let written = operand.name.as_deref().unwrap_or(&operand.kind);
    let is_this = |&&(owner, name, _): &&(&str, &str, &str)| {
        (owner.is_empty() || owner == instruction.name()) && name == written
    };
    match OPERAND_NAMES.iter().find(is_this) {
        Some((.., name)) => (*name).to_owned(),
        None => written.to_snake_case(),
    }
}
