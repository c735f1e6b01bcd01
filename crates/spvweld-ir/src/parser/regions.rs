//! Regions, blocks and successors.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::limits::MAX_NESTING;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_syntax::{SyntaxKind, Token};

use super::operations::Context;
use super::{Parsed, Parser, Target};
use crate::ops::Traits;
use crate::{BlockId, Name, NewOp, RegionId, Successor, Type};

/// The room that the first block of a region starts with. It often holds most of a function.
const OPS_IN_FIRST_BLOCK: usize = 16;

/// An argument of a region's first block that the op's own syntax names.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: Token,
    pub ty: Type,
}

/// The block names of one region.
#[derive(Default)]
pub(super) struct Labels {
    by_name: FxHashMap<Name, Label>,
}

struct Label {
    block: BlockId,
    first_mention: Span,
    is_defined: bool,
}

impl Parser<'_> {
    /// Reads `{ ... }` as the next region of `op`.
    pub(crate) fn region(&mut self, op: &mut NewOp, arguments: &[Argument]) -> Parsed<RegionId> {
        if !self.at(SyntaxKind::LeftBrace) {
            let failed = self.expected("`{`");
            if !self.at_unopened_region(op) {
                return Err(failed);
            }
        }
        let indent = self.follows_indentation.then(|| self.indent_at(op.span.start));
        let region = self.body.add_region();
        let mut inner = self.context.inside(op);
        inner.is_in_old_op =
            self.is_old(op) || (self.context.is_in_old_op && !op.def.has_any(Traits::ISOLATED));
        let outer = (std::mem::replace(&mut self.context, inner), self.block);
        let is_isolated = op.def.has_any(Traits::ISOLATED);
        // Only a foreign op's own parser knows whether its region is isolated.
        let is_opaque = op.extras.as_ref().is_some_and(|extras| extras.foreign_text.is_some());
        let scope =
            self.open_scope((is_isolated || is_opaque).then_some(op.span.start), is_isolated);
        let result =
            self.node(SyntaxKind::Region, |p| p.nested(|p| p.blocks(region, arguments, indent)));
        self.close_scope(scope);
        self.report_undefined_blocks();
        (self.context, self.block) = outer;
        self.resume = self.previous_end;
        op.extras_mut().regions.push(region);
        result.map(|()| region)
    }

    /// With the `indent` of its op, the region also ends at a line that is no longer within that.
    fn blocks(
        &mut self,
        region: RegionId,
        arguments: &[Argument],
        indent: Option<usize>,
    ) -> Parsed {
        let open = if self.at(SyntaxKind::LeftBrace) {
            self.bump().span
        } else {
            Span::at(self.previous_end)
        };
        if !arguments.is_empty()
            || !matches!(self.token.kind, SyntaxKind::RightBrace | SyntaxKind::BlockName)
        {
            self.block = self.body.append_block(region);
            self.body[self.block].span = open;
            self.body[self.block].ops.reserve(OPS_IN_FIRST_BLOCK);
            arguments.iter().for_each(|&argument| self.define_argument(argument));
        }
        if !arguments.is_empty() && self.at(SyntaxKind::BlockName) {
            let message =
                "the first block cannot have a label, as the op has already named its arguments";
            self.fail(syntax::UNEXPECTED, self.token.span, message);
        }
        loop {
            match self.token.kind {
                SyntaxKind::End => return Err(self.unclosed_region(open, "before this ends")),
                _ if indent.is_some_and(|own| self.has_left_region(own)) => {
                    self.unclosed_region(open, "after this, to go by the indentation");
                    return Ok(());
                }
                SyntaxKind::RightBrace => return self.expect(SyntaxKind::RightBrace).map(drop),
                SyntaxKind::BlockName => {
                    self.node(SyntaxKind::BlockHeader, |p| p.block_header(region))
                }
                _ => self.operation(),
            }
        }
    }

    /// All the regions around are unclosed too, which would be no news.
    fn unclosed_region(&mut self, open: Span, place: &str) -> super::Failed {
        let end = Span::at(self.previous_end);
        let error = Diagnostic::new(syntax::UNCLOSED, end, format!("expected `}}` {place}"));
        let is_reported = self
            .diagnostics
            .iter()
            .rev()
            .take(MAX_NESTING as usize)
            .any(|it| it.code == syntax::UNCLOSED && it.place == end);
        self.has_unclosed_region = true;
        if is_reported {
            super::Failed
        } else {
            self.report(error.with_related(open, "this brace is still open"))
        }
    }

    fn define_argument(&mut self, argument: Argument) {
        let value = self.body.add_argument(self.block, argument.ty);
        self.define(argument.name, value.into());
    }

    fn block_header(&mut self, region: RegionId) {
        let token = self.bump();
        let name = self.text_of(token);
        let label = self.label(token, region);
        let was_defined = std::mem::replace(&mut label.is_defined, true);
        self.block = label.block;
        if was_defined {
            let error = Diagnostic::new(
                verify::REDEFINED,
                token.span,
                format!("`{name}` is already defined"),
            );
            self.report(
                error.with_related(self.body[self.block].span, "the first definition is here"),
            );
            self.block = self.body.add_block(region);
        }
        let block = self.block;
        self.body[region].blocks.push(block);
        self.body[block].span = token.span;
        self.mention(token.span, true, || Target::Block(block));
        if self.options.keep_names {
            self.body.block_names.insert(block, Name::new(&name[1..]));
        }
        if self.block_arguments().and_then(|()| self.expect(SyntaxKind::Colon)).is_err() {
            self.skip_rest_of_header();
        }
    }

    fn block_arguments(&mut self) -> Parsed {
        if self.at(SyntaxKind::LeftParen) {
            self.list(SyntaxKind::LeftParen, |p| {
                let name = p.expect(SyntaxKind::ValueName)?;
                let ty = p.colon_type();
                p.define_argument(Argument { name, ty: ty.unwrap_or(Type::UNKNOWN) });
                ty.and_then(|_| p.unused_location())
            })?;
        }
        Ok(())
    }

    /// Skips what is left of a broken label's line. The values in it are taken for arguments.
    fn skip_rest_of_header(&mut self) {
        self.context.broken_blocks.push(self.block);
        while !self.is_first_on_line()
            && !matches!(self.token.kind, SyntaxKind::End | SyntaxKind::RightBrace)
        {
            let name = self.bump();
            if name.kind == SyntaxKind::ValueName && !self.is_defined(name) {
                self.define_argument(Argument { name, ty: Type::UNKNOWN });
            }
        }
    }

    fn label(&mut self, token: Token, region: RegionId) -> &mut Label {
        let name = Name::new(self.text_of(token));
        let new = || Label {
            block: self.body.add_block(region),
            first_mention: token.span,
            is_defined: false,
        };
        self.context.labels.by_name.entry(name).or_insert_with(new)
    }

    /// `^name`
    pub(crate) fn block_use(&mut self) -> Parsed<BlockId> {
        let token = self.expect(SyntaxKind::BlockName)?;
        let block = self.label(token, self.body[self.block].parent).block;
        self.mention(token.span, false, || Target::Block(block));
        Ok(block)
    }

    /// `^name` or `^name(%a, %b : i32, i32)`
    pub(crate) fn successor(&mut self, op: &mut NewOp) -> Parsed {
        let mut successor = Successor { block: self.block_use()?, arguments: Default::default() };
        if self.eat(SyntaxKind::LeftParen) {
            if !self.at(SyntaxKind::RightParen) {
                let start = self.token.span;
                let uses = self.value_uses()?;
                self.expect(SyntaxKind::Colon)?;
                let types = self.types()?;
                successor.arguments = self.resolve_all(&uses, &types, start)?;
            }
            self.expect(SyntaxKind::RightParen)?;
        }
        op.extras_mut().successors.push(successor);
        Ok(())
    }

    /// Ends the current region's labels. A branch to a block that is missing or broken is marked
    /// broken itself, so that the verifier says nothing more of it.
    pub(super) fn report_undefined_blocks(&mut self) {
        let Context { labels, mut broken_blocks, .. } = std::mem::take(&mut self.context);
        let defined =
            || labels.by_name.iter().filter(|(_, label)| label.is_defined).map(|(name, _)| &**name);
        let mut undefined: Vec<_> = labels.by_name.iter().filter(|it| !it.1.is_defined).collect();
        undefined.sort_by_key(|(_, label)| label.first_mention);
        for (name, label) in undefined {
            let help = self.suggest(name, defined());
            let message = format!("this region has no block `{name}`");
            self.report(
                Diagnostic::new(verify::UNDEFINED, label.first_mention, message).with_help(help),
            );
            broken_blocks.push(label.block);
        }
        let Some(&first) = broken_blocks.first() else { return };
        broken_blocks.sort_unstable();
        for block in self.body[self.body[first].parent].blocks.clone() {
            for op in self.body[block].ops.clone() {
                if self.body[op]
                    .successors()
                    .iter()
                    .any(|it| broken_blocks.binary_search(&it.block).is_ok())
                {
                    self.body[op].state = crate::OpState::Broken;
                }
            }
        }
    }
}
