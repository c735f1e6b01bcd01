//! The symbols of several files that are one, because they link by one name.

use rustc_hash::FxHashSet;
use spvweld_db::{Contents, Db, File, Location, Position, WordFile};
use spvweld_diagnostics::Span;
use spvweld_ir::OpState;
use spvweld_ir::attributes::records;
use spvweld_ir::ops::{self, spirv};
use spvweld_spec::spirv::{Decoration, LinkageType};
use spvweld_syntax::SyntaxKind;

use crate::Groups;
use crate::source::{Source, tokens_in};
use crate::symbols::{Symbol, SymbolKind, Symbols};

/// A symbol of a text file that is imported or exported.
#[derive(Clone, Copy)]
pub(crate) struct Party<'a> {
    pub(crate) symbol: Symbol<'a>,
    pub(crate) linkage_name: &'a str,
    pub(crate) is_import: bool,
    /// Where the linkage name is written.
    pub(crate) string: Span,
}

impl<'a> Party<'a> {
    pub(crate) fn of(symbol: Symbol<'a>) -> Option<Party<'a>> {
        let Some((linkage_name, ty)) = spirv::linkage(symbol.attributes) else {
            return Party::of_broken(symbol);
        };
        let string = symbol.string_of("linkage_name", linkage_name)?;
        Some(Party { symbol, linkage_name, is_import: ty == LinkageType::Import, string })
    }

    /// The parser stops at an error in a signature, before it comes to the linkage. The symbol
    /// will link once that is mended, so its linkage is read from the tokens.
    fn of_broken(symbol: Symbol<'a>) -> Option<Party<'a>> {
        let is_read =
            symbol.op.state == OpState::Whole || ops::symbol_type(symbol.attributes).is_some();
        if is_read || symbol.kind() == SymbolKind::Module {
            return None;
        }
        let text = symbol.source.text;
        let mut tokens = tokens_in(text, symbol.extent)
            .skip_while(|it| it.kind != SyntaxKind::Word || !it.text(text).starts_with("linkage_"))
            .take_while(|it| it.kind != SyntaxKind::RightBrace);
        let string = tokens.find(|it| it.kind == SyntaxKind::String)?;
        let is_import = tokens.any(|it| it.text(text).contains("Import"));
        let linkage_name = string.text(text).trim_matches('"');
        Some(Party { symbol, linkage_name, is_import, string: string.span })
    }
}

/// The same in a binary, or in assembly.
pub(crate) struct BinaryParty {
    pub(crate) location: Location,
    pub(crate) is_import: bool,
}

#[derive(Default)]
pub(crate) struct Linked<'a> {
    pub(crate) texts: Vec<Party<'a>>,
    pub(crate) binaries: Vec<BinaryParty>,
    /// Every file that one of them is linked with.
    pub(crate) files: Vec<File>,
}

impl<'a> Linked<'a> {
    /// All that link by `name`, starting from `file`. A party that is in a second group brings in
    /// that group too.
    pub(crate) fn find(db: &'a dyn Db, groups: &Groups, file: File, name: &str) -> Linked<'a> {
        let mut linked = Linked { files: vec![file], ..Linked::default() };
        let mut seen = FxHashSet::from_iter([file]);
        let mut unreached: Vec<&Vec<File>> = groups.iter().collect();
        let mut next = 0;
        while let Some(&file) = linked.files.get(next) {
            next += 1;
            if linked.add_parties(db, file, name) {
                let reached = unreached.extract_if(.., |group| group.contains(&file));
                linked.files.extend(reached.flatten().filter(|file| seen.insert(**file)));
            }
        }
        linked
    }

    /// Where the parties that are not imports are defined.
    pub(crate) fn exports(self) -> Vec<Location> {
        let texts = self.texts.iter().filter(|it| !it.is_import);
        let texts = texts.map(|it| Location::text(it.symbol.source.file, it.symbol.name_span()));
        texts
            .chain(self.binaries.into_iter().filter(|it| !it.is_import).map(|it| it.location))
            .collect()
    }

    /// Says whether `file` has any.
    pub(crate) fn add_parties(&mut self, db: &'a dyn Db, file: File, name: &str) -> bool {
        let before = self.texts.len() + self.binaries.len();
        match file.contents(db) {
            Contents::Assembly(text) if !text.contains("LinkageAttributes") => {}
            Contents::Binary(_) | Contents::Assembly(_) => {
                let words = WordFile::of(db, file, None);
                let Some(object) = words.object(db) else { return false };
                let source = words.assembled(db).map(|it| &it.source);
                let decorated =
                    object.all_decorations().filter(|it| it.is(Decoration::LinkageAttributes));
                let linkages =
                    decorated.filter_map(|it| Some((it.target, object.linkage(it.target)?)));
                for (id, linkage) in linkages.filter(|(_, it)| it.name == name) {
                    let word = object.definition(id).map(|it| Position::word(it.offset));
                    let span = source.and_then(|it| it.assembly.span_of_id(&it.text, id));
                    let position = span.map(Position::Text).or(word).unwrap_or(Position::Whole);
                    let location = Location { file, position };
                    self.binaries.push(BinaryParty {
                        location,
                        is_import: linkage.kind == LinkageType::Import,
                    });
                }
            }
            Contents::Text(text) if text.contains("linkage_") => {
                let symbols = Symbols::of(db, file).into_iter().flat_map(|symbols| symbols.all);
                let may_have_name =
                    |it: &Symbol| spirv::linkage(it.attributes).is_none_or(|(it, _)| it == name);
                let parties = symbols.filter(may_have_name).filter_map(Party::of);
                self.texts.extend(parties.filter(|party| party.linkage_name == name));
            }
            _ => {}
        }
        self.texts.len() + self.binaries.len() > before
    }
}

/// Whether a syntax error keeps a symbol of `source` that links by `name` from being read, as an
/// unclosed string does. The tokens cannot be trusted then, so the lines are searched.
pub(crate) fn hides_party(source: Source<'_>, name: &str) -> bool {
    let text = source.text;
    let is_in_name = |it: char| it.is_alphanumeric() || "_$.@%".contains(it);
    let is_linkage_name = |&start: &usize| {
        let line = text[..start].rsplit(['\n', '\r']).next().unwrap_or_default();
        line.contains("linkage_")
            && !line.contains("//")
            && !line.ends_with(is_in_name)
            && !text[start + name.len()..].starts_with(is_in_name)
    };
    let mut linked = Linked::default();
    linked.add_parties(source.db, source.file, name);
    let is_read = |start: usize| linked.texts.iter().any(|it| it.string.range().contains(&start));
    let mut written = text.match_indices(name).map(|(start, _)| start).filter(is_linkage_name);
    !written.all(is_read) && source.has_syntax_error_near(name)
}

/// The key, other than `linkage_attributes`, under which a symbol of `source` has a linkage by
/// `name`. The symbol does not link as it stands, but it will once the key is mended.
pub(crate) fn misspelt_linkage_key(source: Source<'_>, name: &str) -> Option<String> {
    let symbols = Symbols::new(source);
    let mut attributes = symbols.all.iter().flat_map(|symbol| symbol.attributes.iter());
    attributes.find_map(|(key, value)| {
        let linkage = value.as_record().filter(|it| it.def == &records::LINKAGE)?;
        let has_name = linkage.get("linkage_name")?.as_string()? == name;
        (has_name && key != "linkage_attributes").then(|| key.to_string())
    })
}

/// The imports that would be left without a definition if `export` alone took another name, or
/// nothing if one of them cannot take that name too.
pub(crate) fn dependent_imports<'a>(groups: &Groups, export: Party<'a>) -> Option<Vec<Party<'a>>> {
    let Source { db, file, .. } = export.symbol.source;
    let mut imports: Vec<Party> = Vec::new();
    for group in groups.iter().filter(|group| group.contains(&file)) {
        let mut others = Linked::default();
        for &other in group.iter().filter(|&&other| other != file) {
            others.add_parties(db, other, export.linkage_name);
        }
        let is_defined = others.texts.iter().any(|it| !it.is_import)
            || others.binaries.iter().any(|it| !it.is_import);
        if is_defined {
            continue;
        }
        let is_linked_without_it = |import: &Party| {
            let importer = import.symbol.source.file;
            groups.iter().any(|group| group.contains(&importer) && !group.contains(&file))
        };
        if !others.binaries.is_empty() || others.texts.iter().any(is_linked_without_it) {
            return None;
        }
        imports.extend(others.texts);
    }
    let mut seen = FxHashSet::default();
    imports.retain(|it| seen.insert((it.symbol.source.file, it.string)));
    Some(imports)
}

/// The files that `file` is linked with, and itself.
pub(crate) fn neighbours(groups: &Groups, file: File) -> impl Iterator<Item = File> {
    let mut seen = FxHashSet::default();
    let members = groups.iter().filter(move |group| group.contains(&file)).flatten().copied();
    std::iter::once(file).chain(members).filter(move |&file| seen.insert(file))
}
