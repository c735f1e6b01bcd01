//! A text file as its parts: each function, and the skeleton around them.
//!
//! The spans of a [`Part`] count from its own start. Everything that leaves this crate has gone
//! through [`Part::to_file`].

use spvweld_db::text::{self, Items, Parsed, PlacedFunction};
use spvweld_db::{Db, File};
use spvweld_diagnostics::{Diagnostic, Edit, Span};
use spvweld_ir::parser::{self, Parse, ParseOptions};
use spvweld_ir::{Attributes, OpId, OpRef};
use spvweld_syntax::lexer::next_token;
use spvweld_syntax::{NodeExtent, SyntaxKind, SyntaxNode, Token, build_tree};

use crate::tree::span_of;

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) db: &'a dyn Db,
    pub(crate) file: File,
    pub(crate) text: &'a str,
    items: &'a Items<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) source: Source<'a>,
    /// The number of the function, unless this is the skeleton.
    pub(crate) function: Option<usize>,
    pub(crate) text: &'a str,
    pub(crate) parse: &'a Parsed,
    item: text::Item<'a>,
}

impl<'a> Source<'a> {
    /// Nothing, for a file that is not text.
    pub(crate) fn new(db: &'a dyn Db, file: File) -> Option<Source<'a>> {
        Some(Source { db, file, text: file.text(db)?, items: text::items(db, file) })
    }

    pub(crate) fn functions(self) -> &'a [PlacedFunction<'a>] {
        &self.items.functions
    }

    pub(crate) fn function_attributes(self, function: usize) -> &'a Attributes {
        &text::summaries(self.db, self.file)[function].attributes
    }

    pub(crate) fn skeleton(self) -> Part<'a> {
        self.part(None, self.items.skeleton)
    }

    fn function(self, function: usize) -> Part<'a> {
        self.part(Some(function), self.functions()[function].item)
    }

    fn part(self, function: Option<usize>, item: text::Item<'a>) -> Part<'a> {
        let (text, parse) = (item.text(self.db), text::parse(self.db, item));
        Part { source: self, function, text, parse, item }
    }

    pub(crate) fn part_at(self, offset: u32) -> Part<'a> {
        let functions = self.functions();
        let before = functions.partition_point(|it| it.span.start <= offset).checked_sub(1);
        match before.filter(|&function| functions[function].span.touches(offset)) {
            Some(function) => self.function(function),
            None => self.skeleton(),
        }
    }

    /// The skeleton, and the functions that `is_wanted`. The others are not parsed.
    pub(crate) fn parts_where(
        self,
        is_wanted: impl Fn(Span) -> bool,
    ) -> impl Iterator<Item = Part<'a>> {
        let functions = self.functions().iter().enumerate();
        let functions = functions.filter(move |(_, placed)| is_wanted(placed.span));
        std::iter::once(self.skeleton())
            .chain(functions.map(move |(index, _)| self.function(index)))
    }

    /// The tree of the whole file. A function that is not wanted is only tokens in it.
    pub(crate) fn tree(self, is_wanted: impl Fn(Span) -> bool) -> SyntaxNode {
        let starts_function =
            |start: u32| self.functions().binary_search_by_key(&start, |it| it.span.start).is_ok();
        let mut nodes = Vec::new();
        for part in self.parts_where(is_wanted) {
            let own = part.parse.record.nodes.iter();
            let own = own.map(|&node| NodeExtent { span: part.to_file(node.span), ..node });
            // The skeleton's node for a function is only a placeholder.
            nodes.extend(
                own.filter(|it| part.function.is_some() || !starts_function(it.span.start)),
            );
        }
        nodes.sort_by_key(|node| node.span.start);
        SyntaxNode::new_root(build_tree(self.text, &nodes))
    }

    /// Whether the parser may have passed over or misplaced some text that has `name` in it.
    pub(crate) fn has_syntax_error_near(self, name: &str) -> bool {
        let is_syntax_error = |it: &Diagnostic| it.is_error() && it.code.group() == "syntax";
        let mut parts = self.parts_mentioning(name);
        parts.any(|part| part.parse_with(&[]).diagnostics.iter().any(is_syntax_error))
    }

    /// The parts that may mention `name`. A quoted name may be spelled with escapes.
    pub(crate) fn parts_mentioning(self, name: &str) -> impl Iterator<Item = Part<'a>> {
        let finder = memchr::memmem::Finder::new(name).into_owned();
        self.parts_where(move |span| {
            let text = self.text[span.range()].as_bytes();
            finder.find(text).is_some() || text.contains(&b'\\')
        })
    }
}

impl<'a> Part<'a> {
    pub(crate) fn tree(self) -> SyntaxNode {
        self.item.tree(self.source.db)
    }

    pub(crate) fn to_file(self, span: Span) -> Span {
        match self.function {
            Some(function) => span.shifted(self.source.functions()[function].span.start),
            None => self.source.items.map.to_file(span),
        }
    }

    /// Nothing for the blank lines and comments before a function, which are in no part.
    pub(crate) fn own_offset(self, file_offset: u32) -> Option<u32> {
        match self.function {
            Some(function) => file_offset.checked_sub(self.source.functions()[function].span.start),
            None => self.source.items.map.to_skeleton(file_offset),
        }
    }

    /// [`Part::parse_with`] `text` in the place of each of `spans`.
    pub(crate) fn parse_edited(self, spans: &[Span], text: &str) -> Parse {
        let edits: Vec<_> = spans.iter().map(|&place| Edit { place, text: text.into() }).collect();
        self.parse_with(&edits)
    }

    /// The text of this part after `edits`, which are in order.
    pub(crate) fn text_with(self, edits: &[Edit]) -> String {
        let mut edited = String::with_capacity(self.text.len());
        let mut end = 0;
        for Edit { place, text } in edits {
            edited.extend([&self.text[end..place.start as usize], text]);
            end = place.end as usize;
        }
        edited + &self.text[end..]
    }

    /// What the parser would make of [`Part::text_with`] `edits`. The database does not see it.
    pub(crate) fn parse_with(self, edits: &[Edit]) -> Parse {
        let edited = self.text_with(edits);
        let options = ParseOptions { record: true, ..ParseOptions::default() };
        if self.function.is_some() {
            let file_aliases = Some(&self.source.skeleton().parse.body.aliases);
            return parser::parse(&edited, ParseOptions { file_aliases, ..options });
        }
        let holes = tokens_in(&edited, Span::new(0, edited.len() as u32));
        let holes = holes.filter(|token| token.kind == SyntaxKind::Hole);
        let holes: Vec<u32> = holes.map(|token| token.span.start).collect();
        parser::parse(&edited, ParseOptions { holes: &holes, ..options })
    }

    /// The op that `node`, an op of this part's tree, was read as.
    pub(crate) fn op_of(self, node: &SyntaxNode) -> Option<OpRef<'a>> {
        self.op_at(span_of(node.text_range()).start + 1).map(|(op, _)| op)
    }

    /// The innermost op whose text touches `offset`, and that text.
    pub(crate) fn op_at(self, offset: u32) -> Option<(OpRef<'a>, Span)> {
        // Ops are recorded as they end. The one that is sought is the next to end, or around that.
        let ops = &self.parse.record.ops;
        let &(next, _) = ops.get(ops.partition_point(|(_, span)| span.end < offset))?;
        let next = self.parse.body.op(next);
        let around = std::iter::once(next).chain(next.ancestors());
        around.map(|op| (op, self.extent(op.id))).find(|(_, span)| span.start <= offset)
    }

    /// The whole text of `op`.
    pub(crate) fn extent(self, op: OpId) -> Span {
        let ops = &self.parse.record.ops;
        let found = ops.binary_search_by_key(&op, |&(op, _)| op);
        found.map_or(self.parse.body[op].span, |index| ops[index].1)
    }
}

/// The tokens that start within `span`, less trivia.
pub(crate) fn tokens_in(text: &str, span: Span) -> impl Iterator<Item = Token> {
    let first = next_token(text, span.start);
    std::iter::successors(Some(first), move |token| Some(next_token(text, token.span.end)))
        .take_while(move |token| token.kind != SyntaxKind::End && token.span.start < span.end)
}
