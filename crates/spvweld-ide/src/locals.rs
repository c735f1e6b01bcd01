//! Values and blocks, whose names mean something only within one part.

use rustc_hash::FxHashSet;
use spvweld_diagnostics::Span;
use spvweld_ir::parser::{Mention, Target};
use spvweld_ir::{BlockId, Definition};

use crate::source::{Part, tokens_in};

/// A `%name` or `^name`, by its definition.
#[derive(Clone, Copy)]
pub(crate) struct Local<'a> {
    pub(crate) part: Part<'a>,
    pub(crate) definition: &'a Mention,
}

impl<'a> Local<'a> {
    pub(crate) fn all(part: Part<'a>) -> impl DoubleEndedIterator<Item = Local<'a>> {
        let is_local = |it: &&Mention| matches!(it.target, Target::Values(_) | Target::Block(_));
        let definitions = part.parse.record.mentions.iter().filter(|it| it.is_definition);
        definitions.filter(is_local).map(move |definition| Local { part, definition })
    }

    /// What the name at `span` means. In an op with an error the parser passes some names by, so
    /// those are looked up here.
    pub(crate) fn at(part: Part<'a>, span: Span) -> Option<Local<'a>> {
        match part.parse.record.mentions.iter().find(|mention| mention.span == span) {
            Some(mention) => Local::all(part).find(|it| it.definition.target == mention.target),
            None => Local::by_name(part, span),
        }
    }

    fn by_name(part: Part<'a>, span: Span) -> Option<Local<'a>> {
        let namesakes = Local::all(part).filter(|it| it.name() == &part.text[span.range()]);
        namesakes.filter(|it| it.scope().touches(span.start)).min_by_key(|it| it.scope().len())
    }

    /// With its `%` or `^`.
    pub(crate) fn name(self) -> &'a str {
        &self.part.text[self.definition.span.range()]
    }

    /// The block that it is or is defined in.
    pub(crate) fn block(self) -> Option<BlockId> {
        let body = &self.part.parse.body;
        match self.definition.target {
            Target::Block(block) => Some(block),
            Target::Values(values) => match body[values.get(0)?].definition {
                Definition::Result(op) => Some(body[op].parent),
                Definition::Argument(block) => Some(block),
                Definition::Missing => None,
            },
            _ => None,
        }
    }

    /// The text of the op whose region it is defined in.
    pub(crate) fn scope(self) -> Span {
        let owner = self.block().and_then(|block| self.part.parse.body.owner(block));
        owner.map_or(Span::new(0, self.part.text.len() as u32), |op| self.part.extent(op.id))
    }

    /// Each place that names it, in order, as spans of the part.
    pub(crate) fn occurrences(self) -> Vec<Span> {
        let Local { part, definition } = self;
        let namesakes = part.parse.record.mentions.iter();
        let namesakes = namesakes.filter(|it| &part.text[it.span.range()] == self.name());
        let recorded: FxHashSet<Span> = namesakes.clone().map(|it| it.span).collect();
        let own = namesakes.filter(|it| it.target == definition.target).map(|it| it.span);
        let hidden = self.hidden_by_namesakes();
        let is_hidden = |offset: u32| {
            let last = hidden.partition_point(|span| span.start <= offset).checked_sub(1);
            last.is_some_and(|last| hidden[last].touches(offset))
        };
        let passed_by = tokens_in(part.text, self.scope())
            .filter(|token| token.text(part.text) == self.name() && !recorded.contains(&token.span))
            .map(|token| token.span)
            .filter(|span| !is_hidden(span.start));
        let mut spans: Vec<Span> = own.chain(passed_by).collect();
        spans.sort_unstable();
        spans.dedup();
        spans
    }

    /// Where in its scope [`Local::by_name`] finds another. The spans are in order and apart.
    fn hidden_by_namesakes(self) -> Vec<Span> {
        let (own, mut is_earlier) = (self.scope(), true);
        let mut hidden = Vec::new();
        for other in Local::all(self.part).filter(|other| other.name() == self.name()) {
            is_earlier &= !std::ptr::eq(other.definition, self.definition);
            let scope = other.scope();
            if scope.len() < own.len() || scope.len() == own.len() && is_earlier {
                hidden.push(scope);
            }
        }
        hidden.sort_unstable_by_key(|scope| (scope.start, std::cmp::Reverse(scope.end)));
        hidden.dedup_by(|inner, outer| inner.end <= outer.end);
        hidden
    }
}
