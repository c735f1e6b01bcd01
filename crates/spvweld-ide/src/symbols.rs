//! The symbols of a file: where each is defined, and which one a mention means.
//!
//! A scope is the block of the skeleton that holds a module's ops. The list is made from the
//! skeleton and the functions' attributes, so it parses no function again.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use spvweld_db::text::symbol_table;
use spvweld_db::{Db, File};
use spvweld_diagnostics::Span;
use spvweld_ir::ops::{self, Traits, spirv};
use spvweld_ir::parser::Target;
use spvweld_ir::verifier::SymbolTable;
use spvweld_ir::{Attribute, Attributes, BlockId, Body, Name, OpRef, OpState};
use spvweld_syntax::{SyntaxKind, Token, lexer};

use crate::assembly::AssemblyFile;
use crate::source::{Part, Source, tokens_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Module,
    Function,
    Variable,
    Constant,
    Other,
}

/// A module or a symbol, for a document's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineEntry {
    /// With its `@`. A module without a name has that of its op.
    pub name: String,
    pub kind: SymbolKind,
    pub detail: Option<String>,
    pub name_span: Span,
    pub extent: Span,
    pub children: Vec<OutlineEntry>,
}

pub fn outline(db: &dyn Db, file: File) -> Vec<OutlineEntry> {
    if let Some(assembly) = AssemblyFile::new(db, file) {
        return assembly.outline();
    }
    Symbols::of(db, file).map_or_else(Vec::new, |symbols| symbols.outline_of(Body::ROOT))
}

/// The symbols whose names have the letters of `query`.
pub fn search(db: &dyn Db, file: File, query: &str) -> Vec<OutlineEntry> {
    if let Some(assembly) = AssemblyFile::new(db, file) {
        return assembly.outline().into_iter().filter(|it| has_letters(&it.name, query)).collect();
    }
    let symbols = Symbols::of(db, file).into_iter().flat_map(|symbols| symbols.all);
    let found = symbols.filter(|symbol| has_letters(symbol.name, query.trim_start_matches('@')));
    found.map(|symbol| symbol.outline_entry(Vec::new())).collect()
}

/// Whether `name` has the letters of `query` in order, in either case.
pub(crate) fn has_letters(name: &str, query: &str) -> bool {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|it| it.eq_ignore_ascii_case(&wanted)))
}

#[derive(Clone, Copy)]
pub(crate) struct Symbol<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) name: &'a Name,
    /// The op of the skeleton, which for a function may be only its placeholder.
    pub(crate) op: OpRef<'a>,
    pub(crate) attributes: &'a Attributes,
    /// In the file.
    pub(crate) extent: Span,
}

impl<'a> Symbol<'a> {
    pub(crate) fn scope(self) -> BlockId {
        self.op.parent
    }

    pub(crate) fn kind(self) -> SymbolKind {
        kind_of(self.op)
    }

    fn outline_entry(self, children: Vec<OutlineEntry>) -> OutlineEntry {
        OutlineEntry {
            name: spvweld_ir::attributes::text::symbol(self.name).to_string(),
            kind: self.kind(),
            detail: ops::symbol_type(self.attributes).map(|ty| ty.to_string()),
            name_span: self.name_span(),
            extent: self.extent,
            children,
        }
    }

    /// Its `@name` or, in the generic form, the string of its `sym_name`.
    pub(crate) fn name_span(self) -> Span {
        let text = self.source.text;
        let mut tokens = tokens_in(text, self.extent);
        let is_generic = tokens.next().is_some_and(|token| token.kind == SyntaxKind::String);
        let written = match is_generic {
            true => self.string_of("sym_name", self.name),
            false => tokens.find(|token| token.kind == SyntaxKind::SymbolName).map(|it| it.span),
        };
        let written = written.or_else(|| self.string_of("sym_name", self.name));
        written.unwrap_or(Span::at(self.extent.start))
    }

    /// The string in `key = "value"`.
    pub(crate) fn string_of(self, key: &str, value: &str) -> Option<Span> {
        let text = self.source.text;
        let keys = tokens_in(text, self.extent).filter(|it| it.text(text).trim_matches('"') == key);
        let mut values = keys
            .map(|key| lexer::next_token(text, key.span.end))
            .map(|equal| lexer::next_token(text, equal.span.end));
        let is_value = |token: &Token| {
            token.kind == SyntaxKind::String
                && *lexer::unquote(token.text(text)) == *value.as_bytes()
        };
        values.find(is_value).map(|token| token.span)
    }
}

pub(crate) struct Symbols<'a> {
    pub(crate) source: Source<'a>,
    skeleton: Part<'a>,
    pub(crate) all: Vec<Symbol<'a>>,
    table: &'a SymbolTable,
    /// The first scope that has each name.
    first_scopes: OnceCell<FxHashMap<&'a str, BlockId>>,
    /// The placeholder of each function.
    placeholders: FxHashMap<usize, OpRef<'a>>,
}

impl<'a> Symbols<'a> {
    pub(crate) fn of(db: &'a dyn Db, file: File) -> Option<Symbols<'a>> {
        Source::new(db, file).map(Symbols::new)
    }

    pub(crate) fn new(source: Source<'a>) -> Symbols<'a> {
        let skeleton = source.skeleton();
        let (all, first_scopes, placeholders) = Default::default();
        let table = symbol_table(source.db, source.file);
        let mut symbols = Symbols { source, skeleton, all, table, first_scopes, placeholders };
        for op in skeleton.parse.body.walk() {
            if let OpState::Elided(function) = op.state {
                symbols.placeholders.insert(function as usize, op);
            }
            symbols.all.extend(symbols.defined_by(op));
        }
        symbols
    }

    fn defined_by(&self, op: OpRef<'a>) -> Option<Symbol<'a>> {
        let attributes = match op.state {
            OpState::Elided(function) => self.source.function_attributes(function as usize),
            _ => &op.data().attributes,
        };
        let name = attributes.get("sym_name").and_then(Attribute::as_string)?;
        Some(Symbol { source: self.source, name, op, attributes, extent: self.extent(op) })
    }

    fn extent(&self, op: OpRef<'a>) -> Span {
        if let OpState::Elided(function) = op.state {
            return self.source.functions()[function as usize].span;
        }
        self.skeleton.to_file(self.skeleton.extent(op.id))
    }

    pub(crate) fn get(&self, scope: BlockId, name: &str) -> Option<Symbol<'a>> {
        self.defined_by(self.skeleton.parse.body.op(self.table.get(scope, name)?))
    }

    /// The scope that a name is looked up in if it stands at `offset` of `part`.
    pub(crate) fn scope_at(&self, part: Part<'a>, offset: u32) -> BlockId {
        let op = match part.function {
            Some(function) => self.placeholders.get(&function).copied(),
            None => part.op_at(offset).map(|(op, _)| op),
        };
        // A foreign op may be a module, unless it is within a function.
        let is_table = |op: OpRef| {
            op.def.has_any(Traits::SYMBOL_TABLE)
                || op.def.is_foreign() && op.enclosing_function().is_none()
        };
        let mut around = op.into_iter().flat_map(|op| std::iter::once(op).chain(op.ancestors()));
        around.find(|op| op.parent_op().is_none_or(is_table)).map_or(Body::ROOT, |op| op.parent)
    }

    /// What the mention with this `index` in the record of `part` means.
    pub(crate) fn resolve(&self, part: Part<'a>, index: usize) -> Option<Symbol<'a>> {
        let mentions = &part.parse.record.mentions;
        // In `@outer::@inner`, each name is looked up within the one before.
        let continues_path = |index: &usize| {
            let gap = mentions[index - 1].span.end as usize..mentions[*index].span.start as usize;
            part.text.get(gap).is_some_and(|gap| gap.trim() == "::")
        };
        let first = index - (1..=index).rev().take_while(continues_path).count();
        let mut scope = Some(self.scope_at(part, mentions[first].span.start));
        // An alias stands outside any module, and its symbols are those of where it is used.
        if part.function.is_none() && part.op_at(mentions[first].span.start).is_none() {
            let Target::Symbol(name) = &mentions[first].target else { return None };
            let scopes = || self.all.iter().rev().map(|it| (&**it.name, it.scope())).collect();
            scope = self.first_scopes.get_or_init(scopes).get(&**name).copied();
        }
        let mut found = None;
        for mention in &mentions[first..=index] {
            let Target::Symbol(name) = &mention.target else { return None };
            let symbol = self.get(scope?, name)?;
            (scope, found) = (symbol.op.blocks().next(), Some(symbol));
        }
        found
    }

    /// Each place in the file that names `symbol`, in order.
    pub(crate) fn occurrences(&self, symbol: Symbol<'a>) -> Vec<Span> {
        let mut spans = vec![symbol.name_span()];
        for part in self.source.parts_mentioning(symbol.name) {
            for (index, mention) in part.parse.record.mentions.iter().enumerate() {
                if matches!(&mention.target, Target::Symbol(name) if name == symbol.name)
                    && !mention.is_definition
                    && self.resolve(part, index).is_some_and(|it| it.op.id == symbol.op.id)
                {
                    spans.push(part.to_file(mention.span));
                }
            }
        }
        spans.sort_unstable();
        spans.dedup();
        spans
    }

    /// Whether `name` is mentioned somewhere where it means nothing.
    pub(crate) fn has_unresolved(&self, name: &str) -> bool {
        self.source.parts_mentioning(name).any(|part| {
            part.parse.record.mentions.iter().enumerate().any(|(index, mention)| {
                matches!(&mention.target, Target::Symbol(it) if **it == *name)
                    && !mention.is_definition
                    && self.resolve(part, index).is_none()
            })
        })
    }

    /// The execution models that `symbol` is an entry point of.
    pub(crate) fn execution_models(&self, symbol: Symbol<'a>) -> impl Iterator<Item = u32> {
        let ops =
            self.skeleton.parse.body.ops_in(symbol.scope()).filter(|op| op.is(&spirv::ENTRY_POINT));
        ops.filter(move |op| matches!(op.attribute("fn"), Some(Attribute::Symbol(it)) if it == symbol.name))
            .filter_map(|op| op.enumerant("execution_model"))
    }

    fn outline_of(&self, block: BlockId) -> Vec<OutlineEntry> {
        let mut entries = Vec::new();
        for op in self.skeleton.parse.body.ops_in(block) {
            let children = op.blocks().flat_map(|block| self.outline_of(block)).collect();
            let (kind, extent) = (kind_of(op), self.extent(op));
            if let Some(symbol) = self.defined_by(op) {
                entries.push(symbol.outline_entry(children));
            } else if kind == SymbolKind::Module {
                let (name, name_span) = (op.name().to_owned(), self.skeleton.to_file(op.span));
                entries.push(OutlineEntry {
                    name,
                    kind,
                    detail: None,
                    name_span,
                    extent,
                    children,
                });
            } else {
                entries.extend(children);
            }
        }
        entries
    }
}

fn kind_of(op: OpRef) -> SymbolKind {
    match op.def {
        def if def.has_any(Traits::SYMBOL_TABLE) => SymbolKind::Module,
        def if def.has_any(Traits::FUNCTION) => SymbolKind::Function,
        def if def == &spirv::GLOBAL_VARIABLE => SymbolKind::Variable,
        def if def.is_spirv() => SymbolKind::Constant,
        _ => SymbolKind::Other,
    }
}
