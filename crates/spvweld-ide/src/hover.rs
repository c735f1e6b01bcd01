//! What the name under the cursor is, in Markdown.

use rustc_hash::FxHashSet;
use spvweld_db::Db;
use spvweld_db::text::{DialectModule, modules};
use spvweld_diagnostics::Span;
use spvweld_ir::OpRef;
use spvweld_ir::attributes::{EnumDef, enums, text};
use spvweld_ir::ops::{self, spirv};
use spvweld_ir::parser::{AliasValue, Target};
use spvweld_spec::grammar::Availability;
use spvweld_spec::{Capability, Extension};
use spvweld_validate::{Need, OneOf, Strength};

use crate::assembly::AssemblyFile;
use crate::entity::{Entity, Found, entity_at};
use crate::locals::Local;
use crate::symbols::Symbol;
use crate::{Cursor, FateNote};

/// A type or constant longer than this is cut short.
const MAX_CODE_BYTES: usize = 600;
const MAX_REASONS: usize = 5;

type LineOf<'a> = &'a dyn Fn(Span) -> u32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

/// `line_of` numbers lines as the user sees them. `fates` is asked only about a symbol, as it takes
/// a link.
pub fn hover(
    db: &dyn Db,
    cursor: Cursor,
    line_of: LineOf<'_>,
    fates: impl FnOnce() -> Vec<FateNote>,
) -> Option<Hover> {
    if let Some(assembly) = AssemblyFile::new(db, cursor.file) {
        return assembly.hover(cursor.offset);
    }
    let found = entity_at(db, cursor)?;
    let paragraphs = match found.entity {
        Entity::Local(local) => vec![code(&describe_local(local))],
        Entity::Symbol(symbol) | Entity::LinkageName(symbol) => describe_symbol(symbol, &fates()),
        Entity::Alias(name) => match &found.source.skeleton().parse.body.aliases.get(name)?.value {
            AliasValue::Type(ty) => vec![code(&format!("{name} = {ty}"))],
            AliasValue::Attribute(attribute) => vec![code(&format!("{name} = {attribute}"))],
            AliasValue::Broken => return None,
        },
        Entity::Enumerant(def, value) => describe_enumerant(&found, line_of, def, value),
        Entity::Extension(extension) => describe_extension(&found, line_of, extension),
        Entity::Op(op) => describe_op(&found, op)?,
    };
    Some(Hover { span: found.span, markdown: paragraphs.join("\n\n") })
}

fn describe_local(local: Local<'_>) -> String {
    let body = &local.part.parse.body;
    let values: Vec<_> = match local.definition.target {
        Target::Values(values) => values.iter().collect(),
        Target::Block(block) => body[block].arguments.to_vec(),
        _ => Vec::new(),
    };
    let types: Vec<String> = values.iter().map(|&value| body[value].ty.to_string()).collect();
    match local.definition.target {
        _ if values.is_empty() || values.iter().any(|&value| body[value].ty.is_unknown()) => {
            local.name().to_owned()
        }
        Target::Block(_) => format!("{}({})", local.name(), types.join(", ")),
        _ => format!("{} : {}", local.name(), types.join(", ")),
    }
}

fn describe_symbol(symbol: Symbol<'_>, fates: &[FateNote]) -> Vec<String> {
    let ty = ops::symbol_type(symbol.attributes).map(|ty| format!(" : {ty}")).unwrap_or_default();
    let mut paragraphs =
        vec![code(&format!("{} {}{ty}", symbol.op.name(), text::symbol(symbol.name)))];
    if let Some((name, linkage)) = spirv::linkage(symbol.attributes) {
        paragraphs.push(plain(&format!(
            "{linkage:?} with the linkage name {}.",
            text::quoted(name.as_bytes())
        )));
    }
    let span = symbol.name_span();
    paragraphs
        .extend(fates.iter().filter(|note| note.span == span).map(|note| plain(&note.sentence)));
    paragraphs
}

fn describe_op(found: &Found<'_>, op: OpRef<'_>) -> Option<Vec<String>> {
    if op.def.is_foreign() {
        return None;
    }
    let list = |types: &mut dyn Iterator<Item = spvweld_ir::Type>| {
        types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
    };
    let has_signature = op.state == spvweld_ir::OpState::Whole
        && !(op.operands.is_empty() && op.results.is_empty());
    let signature = has_signature.then(|| {
        format!(" : ({}) -> ({})", list(&mut op.operand_types()), list(&mut op.result_types()))
    });
    let mut paragraphs = vec![code(&format!("{}{}", op.name(), signature.unwrap_or_default()))];
    let mut needs = Vec::new();
    if let Some(counterpart) = spvweld_encode::instructions::counterpart(op.def) {
        let instruction = counterpart.instruction;
        let name = match counterpart.set {
            Some(set) => format!("`{}` of `{}`", instruction.name, set.name),
            None => format!("`Op{}`", instruction.name),
        };
        let availability = Some(&instruction.availability).filter(|it| !it.is_always());
        paragraphs.push(
            availability.map_or(format!("{name}."), |it| format!("{name}, which needs {it}.")),
        );
    }
    for (_, need) in needs_around(found).into_iter().filter(|(span, _)| *span == found.span) {
        let line = format!("- {} needs {}", need.reason, need.one_of);
        needs.extend((!needs.contains(&line)).then_some(line));
    }
    paragraphs.extend((!needs.is_empty()).then(|| needs.join("\n")));
    Some(paragraphs)
}

fn describe_enumerant(
    found: &Found<'_>,
    line_of: LineOf<'_>,
    def: &'static EnumDef,
    value: u32,
) -> Vec<String> {
    let mut paragraphs = vec![format!("The {} `{}`.", def.noun, def.spell(value))];
    if let Some(capability) = Capability::from_value(value).filter(|_| def == &enums::CAPABILITY) {
        let closure = capability.closure();
        let implied: Vec<_> =
            closure.iter().filter(|it| *it != capability).map(|it| format!("`{it}`")).collect();
        paragraphs
            .extend((!implied.is_empty()).then(|| format!("It implies {}.", implied.join(", "))));
        let origin = Availability { capabilities: &[], ..capability.enumerant().availability };
        paragraphs.extend((!origin.is_always()).then(|| format!("It needs {origin}.")));
        paragraphs.extend(why_needed(found, line_of, |it| {
            it.capabilities.iter().any(|&it| closure.contains(it))
        }));
    } else if let Some(enumerant) = def.cases.kind.and_then(|kind| kind.enumerant(value)) {
        let availability = &enumerant.availability;
        paragraphs.extend((!availability.is_always()).then(|| format!("It needs {availability}.")));
    }
    paragraphs
}

fn describe_extension(found: &Found<'_>, line_of: LineOf<'_>, extension: Extension) -> Vec<String> {
    let absorbed =
        extension.absorbed_in().map(|version| format!(", part of SPIR-V since {version}"));
    let heading = format!("The extension `{extension}`{}.", absorbed.unwrap_or_default());
    std::iter::once(heading)
        .chain(why_needed(found, line_of, |it| it.extensions.contains(&extension)))
        .collect()
}

/// The first few needs of the module that what is at the cursor `meets`.
fn why_needed(
    found: &Found<'_>,
    line_of: LineOf<'_>,
    meets: impl Fn(&OneOf) -> bool,
) -> Option<String> {
    module_around(found)?;
    let mut needs = needs_around(found);
    needs.sort_by_key(|(span, _)| *span);
    let mut seen = FxHashSet::default();
    let met = needs.iter().filter(|(_, need)| meets(&need.one_of) && seen.insert(need.reason));
    let line =
        |(span, need): &(Span, Need)| format!("- {}, on line {}", need.reason, line_of(*span));
    let reasons: Vec<String> = met.take(MAX_REASONS).map(line).collect();
    Some(match reasons.is_empty() {
        true => "Nothing in this module needs it.".to_owned(),
        false => format!("Needed for:\n{}", reasons.join("\n")),
    })
}

fn needs_around(found: &Found<'_>) -> Vec<(Span, Need)> {
    let mut needs =
        module_around(found).map_or_else(Vec::new, |it| spvweld_db::needs(found.source.db, it));
    needs.retain(|(_, need)| need.strength > Strength::OnceWhole);
    needs
}

fn module_around<'a>(found: &Found<'a>) -> Option<DialectModule<'a>> {
    let (db, skeleton) = (found.source.db, found.source.skeleton());
    let is_around = |module: &DialectModule| {
        skeleton.to_file(skeleton.extent(module.op(db).id)).touches(found.span.start)
    };
    modules(db, found.source.file).iter().copied().rfind(is_around)
}

/// A block of code, whose fence is longer than any run of backticks in it.
fn code(text: &str) -> String {
    code_in("mlir", text)
}

pub(crate) fn code_in(language: &str, text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MAX_CODE_BYTES)];
    let longest_run = shown.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!(
        "{fence}{language}\n{shown}{}\n{fence}",
        if shown.len() < text.len() { "…" } else { "" }
    )
}

/// Text that has users' names in it, which must not turn into markup.
fn plain(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, letter) in text.char_indices() {
        // Within a word an underscore means nothing.
        let is_inert = letter == '_'
            && text[..index].ends_with(char::is_alphanumeric)
            && text[index + 1..].starts_with(char::is_alphanumeric);
        if "\\`*_[]<>&~$".contains(letter) && !is_inert {
            escaped.push('\\');
        }
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}
