//! Renaming, which is refused where the new name would clash.
//!
//! A symbol that links by its own name takes the linkage name with it, and with that its namesakes
//! in the other files. The linkage name stays if some party to it is out of reach.

use std::fmt;

use spvweld_db::{Contents, Db, File, Location, Position, WordFile};
use spvweld_diagnostics::codes::{link, verify};
use spvweld_diagnostics::{Code, Diagnostic, Edit, Fix, Span};
use spvweld_ir::Attribute;
use spvweld_ir::attributes::text;
use spvweld_syntax::lexer::{self, is_local_name, is_word};

use crate::assembly::AssemblyFile;
use crate::entity::{Entity, alias_occurrences, entity_at};
use crate::linkage::{
    Linked, Party, dependent_imports, hides_party, misspelt_linkage_key, neighbours,
};
use crate::locals::Local;
use crate::source::Source;
use crate::symbols::{Symbol, Symbols};
use crate::{Cursor, Groups};

/// Why a rename is not made, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub(crate) String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

macro_rules! refuse_if {
    ($condition:expr, $($message:tt)+) => {
        if $condition {
            return Err(Refusal(format!($($message)+)));
        }
    };
}

type Edits = Vec<Edit<Location>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renamable {
    /// The name without its sigil.
    pub span: Span,
    pub name: String,
}

pub fn prepare_rename(db: &dyn Db, cursor: Cursor) -> Option<Renamable> {
    if let Some(assembly) = AssemblyFile::new(db, cursor.file) {
        return assembly.prepare_rename(cursor.offset);
    }
    let found = entity_at(db, cursor)?;
    let written = &found.source.text[found.span.range()];
    let name = match found.entity {
        Entity::Local(_) | Entity::Alias(_) => &written[1..],
        Entity::Symbol(symbol) => symbol.name,
        Entity::LinkageName(symbol) => Party::of(symbol)?.linkage_name,
        _ => return None,
    };
    let sigil = u32::from(!written.starts_with('"'));
    Some(Renamable {
        span: Span::new(found.span.start + sigil, found.span.end),
        name: name.to_owned(),
    })
}

/// The edits that give what is at `cursor` the name `new_name`, which may have its sigil.
pub fn rename(
    db: &dyn Db,
    groups: &Groups,
    cursor: Cursor,
    new_name: &str,
) -> Result<Edits, Refusal> {
    if let Some(assembly) = AssemblyFile::new(db, cursor.file) {
        return assembly.rename(cursor.offset, new_name.trim());
    }
    let nothing = || Refusal("there is no symbol, value, block or alias here".into());
    let found = entity_at(db, cursor).ok_or_else(nothing)?;
    let new_name = new_name.trim();
    match found.entity {
        Entity::Local(local) => rename_local(local, new_name),
        Entity::Alias(name) => rename_alias(found.source, name, new_name),
        Entity::Symbol(symbol) => rename_symbol(groups, symbol, &symbol_name(new_name)?),
        Entity::LinkageName(symbol) => {
            let party = Party::of(symbol).ok_or_else(nothing)?;
            let linked = Linked::find(db, groups, cursor.file, party.linkage_name);
            refuse_hidden_parties(db, &linked.files, party.linkage_name)?;
            rename_linked(groups, party, &linked, &symbol_name(new_name)?)
        }
        _ => Err(nothing()),
    }
}

/// Whether a rename at `cursor` is one that other files of a link group would have to follow.
pub fn is_linkage_at(db: &dyn Db, cursor: Cursor) -> bool {
    entity_at(db, cursor).is_some_and(|found| match found.entity {
        Entity::Symbol(symbol) => {
            Party::of(symbol).is_some_and(|it| it.linkage_name == symbol.name)
        }
        Entity::LinkageName(_) => true,
        _ => false,
    })
}

/// The fix for `clash`, if that is about a name: a name that no file linked with this one has.
pub fn rename_to_free_name(
    db: &dyn Db,
    groups: &Groups,
    clash: &Diagnostic<Location>,
) -> Option<Fix<Location>> {
    const CLASHES: [Code; 4] =
        [link::ENTRY_POINT_CLASH, link::DUPLICATE_EXPORT, link::RENAMED, verify::REDEFINED];
    let (file, Position::Text(span)) = (clash.place.file, &clash.place.position) else {
        return None;
    };
    let cursor = CLASHES.contains(&clash.code).then_some(Cursor { file, offset: span.start })?;
    let found = entity_at(db, cursor)?;
    let symbols = Symbols::new(found.source);
    let symbol = match found.entity {
        Entity::Symbol(symbol) => symbol,
        Entity::Op(op) if clash.code == link::ENTRY_POINT_CLASH => match op.attribute("fn")? {
            Attribute::Symbol(name) => symbols.get(op.parent, name)?,
            _ => return None,
        },
        _ => return None,
    };
    let export = Party::of(symbol).filter(|_| clash.code == link::DUPLICATE_EXPORT);
    let is_free = |name: &String| neighbours(groups, file).all(|file| !mentions(db, file, name));
    let name = (1..).map(|number: u32| format!("{}_{number}", symbol.name)).find(is_free)?;
    let mut edits = symbol_edits(&symbols, symbol, &name);
    if let Some(export) = export {
        // In another group this may be the only export, and the imports there go with it.
        let imports = dependent_imports(groups, export)?;
        for party in imports.iter().chain([&export]) {
            edits.push(edit(party.symbol.source, party.string, text::quoted(name.as_bytes())));
        }
        for import in imports.iter().filter(|it| it.symbol.name == it.linkage_name) {
            edits.extend(symbol_edits(&Symbols::new(import.symbol.source), import.symbol, &name));
        }
    }
    Some(Fix {
        title: format!("rename `{}` to `{}`", text::symbol(symbol.name), text::symbol(&name)),
        edits,
    })
}

/// Whether `name` is anywhere in the file as a word of its own, which a search tells sooner than
/// a list of its symbols.
fn mentions(db: &dyn Db, file: File, name: &str) -> bool {
    let bytes = match file.contents(db) {
        Contents::Text(text) | Contents::Assembly(text) => text.as_bytes().into(),
        Contents::Binary(object) => spvweld_binary::words_as_bytes(object.words()),
        Contents::Deferred(text) => text.get().as_bytes().into(),
        Contents::Undecodable(_) => return false,
    };
    let ends_word = |start: usize| {
        bytes.get(start + name.len()).is_none_or(|next| !next.is_ascii_alphanumeric())
    };
    memchr::memmem::find_iter(&bytes, name).any(ends_word)
}

fn rename_local(local: Local<'_>, new_name: &str) -> Result<Edits, Refusal> {
    let (part, sigil) = (local.part, &local.name()[..1]);
    let bare = new_name.strip_prefix(sigil).unwrap_or(new_name);
    refuse_if!(!is_local_name(bare), "`{sigil}{bare}` is not a valid name");
    let name = format!("{sigil}{bare}");
    let spans = local.occurrences();
    // The parser is the judge of scopes: the name is free if it then reads the text as before.
    let is_read_otherwise = || {
        let before = part.parse_edited(&[], "");
        let after = part.parse_edited(&spans, &name);
        let (old, new) = (&before.record.mentions, &after.record.mentions);
        after.diagnostics.len() > before.diagnostics.len()
            || old.len() == new.len()
                && old.iter().zip(new).any(|(old, new)| old.target != new.target)
    };
    let is_taken = Local::all(part).any(|other| other.name() == name);
    refuse_if!(is_taken && is_read_otherwise(), "`{name}` is already defined in this scope");
    Ok(spans.into_iter().map(|span| edit(part.source, part.to_file(span), &name)).collect())
}

fn rename_alias(source: Source<'_>, old_name: &str, new_name: &str) -> Result<Edits, Refusal> {
    let sigil = &old_name[..1];
    let bare = new_name.strip_prefix(sigil).unwrap_or(new_name);
    let name = format!("{sigil}{bare}");
    refuse_if!(!is_word(bare) || bare.contains('.'), "`{name}` is not a valid name for an alias");
    let is_taken = name != old_name && source.skeleton().parse.body.aliases.get(&name).is_some();
    refuse_if!(is_taken, "the alias `{name}` is already defined");
    let spans = alias_occurrences(source, old_name).into_iter();
    Ok(spans.map(|(span, _)| edit(source, span, &name)).collect())
}

/// What the user means by `typed`: a name, `@name` or `@"name"`.
fn symbol_name(typed: &str) -> Result<String, Refusal> {
    let bare = typed.strip_prefix('@').unwrap_or(typed);
    let token = lexer::next_token(bare, 0);
    let is_string = token.kind == spvweld_syntax::SyntaxKind::String && token.text(bare) == bare;
    let name = if is_string {
        String::from_utf8(lexer::unquote(bare).into()).ok()
    } else {
        Some(bare.into())
    };
    let name = name.filter(|name| !name.is_empty() && !name.contains(char::is_control));
    name.ok_or_else(|| {
        Refusal(format!("`{}` is not a valid name for a symbol", typed.escape_debug()))
    })
}

fn rename_symbol(groups: &Groups, symbol: Symbol<'_>, name: &str) -> Result<Edits, Refusal> {
    let Source { db, file, .. } = symbol.source;
    refuse_hidden_parties(db, &[file], symbol.name)?;
    if let Some(party) = Party::of(symbol).filter(|party| party.linkage_name == symbol.name) {
        let linked = Linked::find(db, groups, file, party.linkage_name);
        refuse_hidden_parties(db, &linked.files, party.linkage_name)?;
        // Without a group, or without the export, the other party is somewhere unknown.
        let is_known = linked.texts.len() > 1 || groups.iter().any(|group| group.contains(&file));
        if is_known && linked.binaries.is_empty() && linked.texts.iter().any(|it| !it.is_import) {
            return rename_linked(groups, party, &linked, name);
        }
    }
    rename_in_file(groups, symbol, name)
}

fn refuse_hidden_parties(db: &dyn Db, files: &[File], name: &str) -> Result<(), Refusal> {
    let files = files.iter().filter(|file| file.text(db).is_some_and(|it| it.contains(name)));
    for source in files.filter_map(|&file| Source::new(db, file)) {
        if hides_party(source, name) {
            return Err(hidden_by_error(source, name));
        }
        if let Some(key) = misspelt_linkage_key(source, name) {
            let path = source.file.path(db);
            return Err(Refusal(format!(
                "{path} has the linkage of `{name}` under `{key}`, not `linkage_attributes`; mend \
                 that first"
            )));
        }
    }
    Ok(())
}

fn hidden_by_error(source: Source<'_>, name: &str) -> Refusal {
    let path = source.file.path(source.db);
    Refusal(format!("a syntax error in {path} hides a use of `{name}`; mend that first"))
}

fn rename_linked(
    groups: &Groups,
    party: Party<'_>,
    linked: &Linked<'_>,
    name: &str,
) -> Result<Edits, Refusal> {
    let (db, old_name) = (party.symbol.source.db, party.linkage_name);
    if let Some(binary) = linked.binaries.first() {
        let path = binary.location.file.path(db);
        let noun = if binary.location.file.is_assembly(db) { "assembly" } else { "binary" };
        return Err(Refusal(format!("the {noun} {path} also links by the name `{old_name}`")));
    }
    for &file in linked.files.iter().filter(|_| name != old_name) {
        let is_taken = Linked::default().add_parties(db, file, name);
        refuse_if!(is_taken, "{} already links a symbol by the name `{name}`", file.path(db));
    }
    let mut edits = Vec::new();
    for &Party { symbol, string, .. } in &linked.texts {
        edits.push(edit(symbol.source, string, text::quoted(name.as_bytes())));
        if symbol.name == old_name {
            edits.extend(rename_in_file(groups, symbol, name)?);
        }
    }
    Ok(edits)
}

fn rename_in_file(groups: &Groups, symbol: Symbol<'_>, name: &str) -> Result<Edits, Refusal> {
    let Source { db, file, .. } = symbol.source;
    let symbols = Symbols::new(symbol.source);
    // A misplaced brace puts what follows it outside the symbol's module.
    if symbols.has_unresolved(symbol.name) && symbol.source.has_syntax_error_near(symbol.name) {
        return Err(hidden_by_error(symbol.source, symbol.name));
    }
    if name != symbol.name {
        let is_taken = symbols.get(symbol.scope(), name).is_some();
        refuse_if!(is_taken, "`{}` is already defined in {}", text::symbol(name), file.path(db));
        // The linker renames any other symbol that clashes, but a host asks for these by name.
        for model in symbols.execution_models(symbol) {
            for other in groups.iter().filter(|group| group.contains(&file)).flatten() {
                let is_taken = entry_point_models(db, *other, name).contains(&model);
                refuse_if!(is_taken, "{} already has an entry point `{name}`", other.path(db));
            }
        }
    }
    Ok(symbol_edits(&symbols, symbol, name))
}

/// The execution models for which `file` has an entry point called `name`.
fn entry_point_models(db: &dyn Db, file: File, name: &str) -> Vec<u32> {
    if let Some(object) = WordFile::of(db, file, None).object(db) {
        return object.entry_points().filter(|it| it.name == name).map(|it| it.model).collect();
    }
    let Some(symbols) = Symbols::of(db, file) else { return Vec::new() };
    let namesakes = symbols.all.iter().filter(|symbol| symbol.name == name);
    namesakes.flat_map(|&symbol| symbols.execution_models(symbol)).collect()
}

fn symbol_edits<'a>(symbols: &Symbols<'a>, symbol: Symbol<'a>, name: &str) -> Edits {
    let source = symbol.source;
    let respell = |span: Span| match source.text[span.range()].starts_with('"') {
        true => edit(source, span, text::quoted(name.as_bytes())),
        false => edit(source, span, text::symbol(name)),
    };
    symbols.occurrences(symbol).into_iter().map(respell).collect()
}

fn edit(source: Source<'_>, span: Span, text: impl ToString) -> Edit<Location> {
    Edit { place: Location::text(source.file, span), text: text.to_string() }
}
