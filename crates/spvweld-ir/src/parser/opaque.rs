//! Ops whose syntax cannot be followed: those of other dialects, and those with an error.
//!
//! Such an op is balanced text that ends where another op plainly begins. Values and regions are
//! picked out of it, so that the SPIR-V ops inside and after it are read as usual.

use spvweld_diagnostics::Span;
use spvweld_diagnostics::codes::syntax;
use spvweld_syntax::{SyntaxKind, Token};

use super::cursor::closing;
use super::{Argument, Parsed, Parser};
use crate::{NewOp, Piece, Successor, Type, ops};

/// What has been gathered of one op.
#[derive(Default)]
struct Scan {
    is_broken: bool,
    pieces: Vec<Piece>,
    /// The end of the text that is already in a piece.
    text_end: u32,
    open_brackets: Vec<Token>,
    /// Names that were not defined yet, each with its piece: arguments if a region follows.
    unclaimed: Vec<(Argument, usize)>,
}

impl Parser<'_> {
    /// Reads what follows the name of a foreign op.
    pub(super) fn opaque_op(&mut self, op: &mut NewOp) -> Parsed {
        op.extras_mut().foreign_text = Some(Vec::new());
        let mut scan = Scan { text_end: self.previous_end, ..Scan::default() };
        let read = self.scan_op(op, &mut scan);
        self.resume = self.previous_end;
        read?;
        if let Some(open) = scan.open_brackets.last() {
            return Err(self.fail(
                syntax::UNCLOSED,
                open.span,
                format!("this {} is never closed", open.kind.description()),
            ));
        }
        self.end_text(&mut scan, Span::at(self.previous_end));
        for (Argument { name, .. }, piece) in scan.unclaimed {
            scan.pieces[piece] = Piece::Operand(op.operands.len());
            self.add_operand(op, super::ValueUse { name: name.span, number: 0 }, Type::UNKNOWN);
        }
        op.extras_mut().foreign_text = Some(scan.pieces);
        Ok(())
    }

    /// Reads the op that began at `start` again, as opaque text, after an error in it.
    #[cold]
    pub(super) fn recover(&mut self, op: &mut NewOp, start: u32) {
        if self.is_abandoned {
            return;
        }
        let resume = self.resume.max(start);
        let record = &mut self.record;
        while record
            .nodes
            .pop_if(|node| node.span.start >= resume && node.span.start > start)
            .is_some()
        {}
        while record.mentions.pop_if(|mention| mention.span.start >= resume).is_some() {}
        self.seek(resume);
        if resume == start && !self.at(SyntaxKind::LeftBrace) {
            self.bump();
        }
        // Its errors have been reported, or would only follow from the first.
        let _ =
            self.scan_op(op, &mut Scan { is_broken: true, text_end: resume, ..Scan::default() });
    }

    /// Skips the rest of something broken at the top level.
    pub(super) fn skip_to_next_op(&mut self) {
        while !(self.at(SyntaxKind::End) || self.is_first_on_line() && self.starts_item(self.token))
        {
            self.bump();
        }
    }

    fn scan_op(&mut self, op: &mut NewOp, scan: &mut Scan) -> Parsed {
        use SyntaxKind::*;
        let mut previous = Word;
        while !self.ends_op(scan, previous) {
            let token = self.token;
            previous = token.kind;
            match token.kind {
                LeftBrace if self.starts_region(token) || self.starts_bare_region(scan, token) => {
                    self.scan_region(op, scan)?
                }
                ValueName => self.scan_value(op, scan),
                BlockName if !scan.is_broken => {
                    let successor =
                        Successor { block: self.block_use()?, arguments: Default::default() };
                    self.end_text(scan, token.span);
                    scan.pieces.push(Piece::Successor(op.extras_mut().successors.len()));
                    op.extras_mut().successors.push(successor);
                }
                SymbolName => {
                    // A broken op still defines its symbol, so that its uses are no errors.
                    let may_define = op.def.is_foreign() || op.def.has_any(ops::Traits::SYMBOL);
                    let is_definition =
                        scan.is_broken && may_define && self.previous_end == op.span.end;
                    let _ = if is_definition {
                        self.symbol_definition(op)
                    } else {
                        self.symbol().map(drop)
                    };
                }
                BadString | Stray | Hole if !scan.is_broken => {
                    return Err(self.expected("more of the op"));
                }
                _ => {
                    self.scan_bracket(scan, token)?;
                    self.bump();
                }
            }
        }
        Ok(())
    }

    fn scan_bracket(&mut self, scan: &mut Scan, token: Token) -> Parsed {
        use SyntaxKind::*;
        match token.kind {
            LeftParen | LeftSquare | LeftBrace => scan.open_brackets.push(token),
            RightParen | RightSquare | RightBrace => {
                let partner = scan
                    .open_brackets
                    .iter()
                    .rev()
                    .take(64)
                    .position(|open| closing(open.kind) == token.kind);
                if partner != Some(0) && !scan.is_broken {
                    return Err(self.fail(
                        syntax::UNEXPECTED,
                        token.span,
                        format!("this {} closes nothing", token.kind.description()),
                    ));
                }
                scan.open_brackets
                    .truncate(scan.open_brackets.len() - partner.map_or(0, |depth| depth + 1));
            }
            HashName | BangName => self.keep_alias(token),
            _ => {}
        }
        Ok(())
    }

    fn scan_value(&mut self, op: &mut NewOp, scan: &mut Scan) {
        let name = self.token;
        let next = self.after(name);
        // `%i = ...` and `(%a : i32)` name an argument, even one that hides an outer value.
        let hides = next.kind == SyntaxKind::Equal && !scan.is_broken;
        if self.is_defined(name) && !hides {
            let is_numbered = next.kind == SyntaxKind::HashName && next.span.start == name.span.end;
            let value = if is_numbered {
                self.value_use().ok()
            } else {
                Some(super::ValueUse { name: self.bump().span, number: 0 })
            };
            if let Some(value) = value {
                self.end_text(scan, self.span_from(name.span.start));
                scan.pieces.push(Piece::Operand(op.operands.len()));
                self.add_operand(op, value, Type::UNKNOWN);
            }
        } else {
            self.bump();
            self.end_text(scan, name.span);
            scan.unclaimed.push((Argument { name, ty: Type::UNKNOWN }, scan.pieces.len()));
            scan.pieces.push(Piece::Text(String::new()));
        }
    }

    fn scan_region(&mut self, op: &mut NewOp, scan: &mut Scan) -> Parsed {
        let start = self.token.span.start;
        self.end_text(scan, Span::at(start));
        // A region that begins with a label names its arguments there.
        let is_labelled = self.after(self.token).kind == SyntaxKind::BlockName;
        let unclaimed = if is_labelled { Vec::new() } else { std::mem::take(&mut scan.unclaimed) };
        let mut positions = rustc_hash::FxHashMap::default();
        let mut arguments = Vec::new();
        for &(argument, _) in &unclaimed {
            positions.entry(self.text_of(argument.name)).or_insert_with(|| {
                arguments.push(argument);
                arguments.len() - 1
            });
        }
        let region = self.region(op, &arguments)?;
        for (argument, piece) in unclaimed {
            let entry = &self.body[self.body[region].blocks[0]];
            scan.pieces[piece] =
                Piece::Argument(entry.arguments[positions[self.text_of(argument.name)]]);
        }
        scan.pieces.push(Piece::Region(op.extras_mut().regions.len() - 1));
        scan.text_end = self.previous_end;
        Ok(())
    }

    /// Makes a piece of the text up to `next`, and goes on after it.
    fn end_text(&self, scan: &mut Scan, next: Span) {
        if scan.text_end < next.start && !scan.is_broken {
            scan.pieces.push(Piece::Text(
                self.text[scan.text_end as usize..next.start as usize].replace('\r', ""),
            ));
        }
        scan.text_end = next.end;
    }

    fn ends_op(&self, scan: &Scan, previous: SyntaxKind) -> bool {
        use SyntaxKind::*;
        let token = self.token;
        match token.kind {
            End | MetadataStart => true,
            RightBrace => {
                scan.open_brackets.iter().rev().take(64).all(|open| open.kind != LeftBrace)
            }
            // Within brackets or a line, only a known op is sure not to be part of this one.
            _ if !self.is_first_on_line() => {
                !scan.is_broken
                    && scan.open_brackets.is_empty()
                    && previous != Equal
                    && self.starts_known_op(token)
            }
            _ if !scan.open_brackets.is_empty() => {
                self.starts_known_op(token) || scan.is_broken && self.starts_label(token)
            }
            _ if !scan.is_broken
                && matches!(previous, Comma | Equal | Colon | Arrow | LeftAngle) =>
            {
                false
            }
            _ => self.starts_item(token),
        }
    }

    /// Whether an op, a label or an alias begins at `token`, the first of its line.
    pub(super) fn starts_item(&self, token: Token) -> bool {
        use SyntaxKind::*;
        let next = self.after(token);
        match token.kind {
            ValueName => self
                .name_after_results(token)
                .is_some_and(|name| matches!(name.kind, Word | String)),
            Word => self.is_op_name(token) && next.kind != Equal,
            String => next.kind == LeftParen,
            BlockName => self.starts_label(token),
            HashName | BangName => next.kind == Equal && self.depth == 0,
            _ => false,
        }
    }

    fn is_op_name(&self, token: Token) -> bool {
        let name = self.text_of(token);
        name.contains('.') || matches!(name, "module" | "return" | "call" | "func" | "yield")
    }

    fn starts_known_op(&self, token: Token) -> bool {
        let name = if token.kind == SyntaxKind::ValueName {
            self.name_after_results(token)
        } else {
            Some(token)
        };
        name.is_some_and(|name| {
            let text = self.text_of(name);
            name.kind == SyntaxKind::Word
                && (text == "return"
                    || ops::named(text).or_else(|| ops::newer::named(text)).is_some())
                && self.after(name).kind != SyntaxKind::Equal
        })
    }

    /// The token after `%a, %b:2 =`.
    pub(super) fn name_after_results(&self, first: Token) -> Option<Token> {
        use SyntaxKind::*;
        // The look-ahead is bounded, or a long list of operands would take quadratic time.
        let tokens = std::iter::successors(Some(first), |&token| Some(self.after(token))).take(256);
        let mut previous = Comma;
        for token in tokens {
            match (std::mem::replace(&mut previous, token.kind), token.kind) {
                (ValueName | Integer, Equal) => return Some(self.after(token)),
                (Comma, ValueName)
                | (ValueName, Colon)
                | (Colon, Integer)
                | (ValueName | Integer, Comma) => {}
                _ => break,
            }
        }
        None
    }

    /// `^name:` or `^name(%a: ...):`, and not a successor.
    fn starts_label(&self, token: Token) -> bool {
        let rest = &self.text[token.span.end as usize..];
        let line = rest.lines().next().unwrap_or(rest);
        token.kind == SyntaxKind::BlockName
            && (line.starts_with(':') || line.starts_with('(') && line.contains("):"))
    }

    /// Whether the brace opens `{}` or `{ gpu.terminator }` as a region. Both could be dictionaries,
    /// but an op that has named arguments has a region for them, and this is its last chance.
    fn starts_bare_region(&self, scan: &Scan, brace: Token) -> bool {
        use SyntaxKind::*;
        let first = self.after(brace);
        let is_op = first.kind == Word && ops::is_named_like_terminator(self.text_of(first));
        let end = if is_op { self.after(first) } else { first };
        let next = self.after(end);
        let op_goes_on = matches!(next.kind, Colon | Arrow)
            || next.kind == LeftBrace && self.starts_region(next);
        let needs_region = !scan.unclaimed.is_empty() && !scan.is_broken;
        end.kind == RightBrace && needs_region && !op_goes_on
    }

    /// Whether the brace opens a region, and not a dictionary or some syntax of the op's own.
    fn starts_region(&self, brace: Token) -> bool {
        use SyntaxKind::*;
        let first = self.after(brace);
        match first.kind {
            ValueName => self.name_after_results(first).is_some(),
            BlockName => true,
            String => self.after(first).kind == LeftParen,
            // `{a.b}` could be either, and is the same text as both unless it is a known op.
            Word => match self.after(first).kind {
                Equal | Comma => false,
                RightBrace => self.starts_known_op(first),
                _ => true,
            },
            _ => false,
        }
    }
}
