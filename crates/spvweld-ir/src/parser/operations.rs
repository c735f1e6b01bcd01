//! The top level of a file, and the frame that every op has: results, name and location.

use smallvec::SmallVec;
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Diagnostic, Severity, Span, closest};
use spvweld_syntax::{SyntaxKind, Token};

use super::legacy::has_old_syntax;
use super::regions::Labels;
use super::{Failed, Parsed, Parser, Target};
use crate::ops::{self, FOREIGN, Syntax, builtin, func, newer};
use crate::{BlockId, Name, NewOp, OpDef, OpId, OpState, Type};

/// The ops of the `func` dialect that have no row.
const OPAQUE_FUNC_OPS: [&str; 2] = ["call_indirect", "constant"];

/// What holds within one region.
#[derive(Default)]
pub(super) struct Context {
    /// The dialect of a name without one, which the op around decides.
    default_dialect: DefaultDialect,
    /// Whether the op around is in the spelling of 2021.
    pub is_in_old_op: bool,
    pub labels: Labels,
    /// Blocks whose label has an error.
    pub broken_blocks: Vec<BlockId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum DefaultDialect {
    #[default]
    Builtin,
    Func,
    Unknown,
}

impl Context {
    pub(super) fn inside(&self, op: &NewOp) -> Context {
        let default_dialect = match op.def {
            def if def == &func::FUNC => DefaultDialect::Func,
            def if def.is_foreign() => DefaultDialect::Unknown,
            _ => DefaultDialect::Builtin,
        };
        Context { default_dialect, ..Context::default() }
    }
}

/// `%name` or `%name:2`, left of the `=`.
#[derive(Clone, Copy)]
struct ResultName {
    name: Token,
    count: u32,
}

type ResultNames = SmallVec<[ResultName; 2]>;

impl Parser<'_> {
    pub(super) fn top_level(&mut self) {
        while !self.at(SyntaxKind::End) {
            let read = match self.token.kind {
                SyntaxKind::HashName | SyntaxKind::BangName => {
                    self.node(SyntaxKind::AliasDefinition, Self::alias_definition)
                }
                SyntaxKind::MetadataStart => self.node(SyntaxKind::Metadata, Self::metadata),
                SyntaxKind::RightBrace => {
                    let brace = self.bump();
                    Err(self.fail(syntax::UNEXPECTED, brace.span, "this `}` closes nothing"))
                }
                _ => {
                    self.operation();
                    Ok(())
                }
            };
            if read.is_err() {
                self.skip_to_next_op();
            }
        }
        self.finish_values();
        self.report_undefined_blocks();
        self.finish_locations();
    }

    /// `{-# ... #-}`, which holds resources that no SPIR-V op can use.
    fn metadata(&mut self) -> Parsed {
        let open = self.bump();
        if !self.at(SyntaxKind::MetadataEnd) {
            self.separated(|p| {
                if !(p.eat_word("dialect_resources") || p.eat_word("external_resources")) {
                    return Err(p.expected("`dialect_resources` or `external_resources`"));
                }
                p.expect(SyntaxKind::Colon)?;
                p.resources(|p| p.resources(Self::resource))
            })?;
        }
        self.expect(SyntaxKind::MetadataEnd)?;
        self.body.metadata.push(self.text[self.span_from(open.span.start).range()].into());
        Ok(())
    }

    fn resource(&mut self) -> Parsed {
        match self.eat(SyntaxKind::String) || self.eat_word("true") || self.eat_word("false") {
            true => Ok(()),
            false => Err(self.expected("a string or a boolean")),
        }
    }

    /// `{name: value, ...}`
    fn resources(&mut self, value: impl Fn(&mut Self) -> Parsed) -> Parsed {
        let entry = |p: &mut Self| {
            if !p.eat(SyntaxKind::String) {
                p.expect(SyntaxKind::Word)?;
            }
            p.expect(SyntaxKind::Colon)?;
            value(p)
        };
        self.list(SyntaxKind::LeftBrace, entry).map(drop)
    }

    /// Reads one op into the current block, or at least one token.
    pub(super) fn operation(&mut self) {
        if self.adopt_function() {
            return;
        }
        let start = self.token.span.start;
        let node = self.record.nodes.len();
        let id = self.node(SyntaxKind::Op, Self::results_and_op);
        if self.options.record {
            self.record.ops.push((id, self.span_from(start)));
            let op = &self.body[id];
            if op.state == OpState::Broken
                || op.extras().is_some_and(|it| it.foreign_text.is_some())
            {
                self.record.nodes[node].kind = SyntaxKind::OpaqueOp;
            }
        }
    }

    #[inline]
    fn results_and_op(&mut self) -> OpId {
        let start = self.token.span.start;
        let first_symbol = self.pending_symbols.len();
        self.expansion.start_op();
        let mut names = ResultNames::new();
        let mut op = NewOp::new(&FOREIGN, self.token.span);
        let read = self
            .result_names(&mut names)
            .inspect_err(|_| self.resume = self.previous_end.max(start));
        let mut state =
            read.and_then(|()| self.named_op(&mut op, &names)).unwrap_or(OpState::Broken);
        let late_location = match state {
            OpState::Whole if self.at_word("loc") => {
                self.trailing_location(&mut op).inspect_err(|_| state = OpState::Broken)
            }
            _ => Ok(None),
        };
        if state == OpState::Whole && !self.is_first_on_line() && !self.may_follow_op() {
            self.expected("the end of the op");
            state = OpState::Broken;
        }
        if read.is_err() {
            // Without their `=`, these may as well be the operands of an op that lost its name.
            names.retain(|it| !self.is_defined(it.name));
        }
        if state == OpState::Broken {
            self.forget_broken_signature(&mut op);
            self.recover(&mut op, start);
            op.result_types.clear();
            op.result_types.resize(named_count(&names), Type::UNKNOWN);
        }
        let id = self.body.append_op(self.block, op);
        self.body[id].state = state;
        if let Ok(Some(alias)) = late_location {
            self.late_locations.push((Some(id), alias));
        }
        if self.pending_symbols.len() > first_symbol {
            self.pending_symbols[first_symbol..].sort_unstable();
            let mentions = self.pending_symbols.drain(first_symbol..);
            self.body.symbol_spans.extend(mentions.map(|(name, span)| (id, name, span)));
        }
        let (results, mut first) = (self.body[id].results, 0);
        for &ResultName { name, count } in &names {
            self.define(name, results.slice(first, count));
            first += count;
        }
        id
    }

    /// Whether the current token can come after a whole op. If not, the op is more likely broken
    /// than followed by one that is.
    #[cold]
    fn may_follow_op(&self) -> bool {
        use SyntaxKind::*;
        match self.token.kind {
            RightBrace | End | MetadataStart | BlockName => true,
            ValueName => {
                self.name_after_results(self.token).is_some()
                    || self.after(self.token).kind == Comma
            }
            Word => {
                let name = self.text_of(self.token);
                self.context.default_dialect == DefaultDialect::Unknown
                    || name.contains('.')
                    || OPAQUE_FUNC_OPS.contains(&name)
                    || self.unqualified_op(name).is_some()
            }
            _ => self.starts_item(self.token),
        }
    }

    /// With an error before the body, what was read of the signature may be only half of it.
    #[cold]
    fn forget_broken_signature(&self, op: &mut NewOp) {
        let regions = op.extras.as_ref().map_or(&[][..], |extras| &extras.regions);
        if regions.iter().all(|&region| self.body[region].blocks.is_empty()) {
            op.attributes.remove("function_type");
            op.extras.iter_mut().for_each(|extras| extras.regions.clear());
        }
    }

    #[inline]
    fn result_names(&mut self, names: &mut ResultNames) -> Parsed {
        if !self.at(SyntaxKind::ValueName) {
            return Ok(());
        }
        self.separated(|p| {
            let name = p.expect(SyntaxKind::ValueName)?;
            let count = if p.eat(SyntaxKind::Colon) { p.result_count() } else { Ok(1) };
            names.push(ResultName { name, count: count.unwrap_or(1) });
            count.map(drop)
        })?;
        self.expect(SyntaxKind::Equal).map(drop)
    }

    /// Each result takes memory, so a count that the text could not even use is refused.
    fn result_count(&mut self) -> Parsed<u32> {
        let span = self.token.span;
        let count: u32 = self.number()?;
        if count == 0 || self.body.value_count() + count as usize > self.text.len().max(1 << 16) {
            return Err(self.fail(
                syntax::LITERAL,
                span,
                format!("a name cannot stand for {count} results"),
            ));
        }
        Ok(count)
    }

    #[inline]
    fn named_op(&mut self, op: &mut NewOp, names: &[ResultName]) -> Parsed<OpState> {
        let token = self.token;
        op.span = token.span;
        self.resume = self.previous_end;
        match token.kind {
            SyntaxKind::String => self.generic_op(op)?,
            SyntaxKind::Word => {
                self.bump();
                self.resume = token.span.end;
                self.set_name(op, self.text_of(token), false)?;
                if self.at(SyntaxKind::Hole)
                    && let Ok(index) = self.options.holes.binary_search(&self.token.span.start)
                {
                    self.bump();
                    return Ok(OpState::Elided(index as u32));
                }
                match op.def.form.syntax {
                    _ if op.def.is_foreign() => {
                        op.result_types.resize(named_count(names), Type::UNKNOWN);
                        self.opaque_op(op)?;
                    }
                    _ if self.is_old(op) && has_old_syntax(op.def) => self.old_syntax(op)?,
                    Syntax::Format(_) => self.formatted_op(op)?,
                    Syntax::Custom { parse, .. } => parse(self, op)?,
                }
            }
            _ => return Err(self.expected_op(names.is_empty())),
        }
        let (named, actual) = (named_count(names), op.result_types.len());
        if named != 0 && named != actual {
            self.resume = self.previous_end;
            let message =
                format!("the names here stand for {named} results, but the op has {actual}");
            return Err(self.fail(verify::STRUCTURE, names[0].name.span, message));
        }
        Ok(OpState::Whole)
    }

    #[cold]
    fn expected_op(&mut self, is_line_start: bool) -> Failed {
        if is_line_start {
            // The line before is complete, so this is not something that it lacks.
            self.previous_end = self.token.span.start;
        }
        self.expected("the name of an op")
    }

    /// Finds the row of `name`. An op without one is foreign, unless it has to be a mistake.
    #[inline(always)]
    pub(super) fn set_name(&mut self, op: &mut NewOp, name: &str, is_generic: bool) -> Parsed {
        match ops::named(name) {
            Some(def) => {
                op.def = def;
                Ok(())
            }
            None => self.set_other_name(op, name, is_generic),
        }
    }

    #[inline(never)]
    fn set_other_name(&mut self, op: &mut NewOp, name: &str, is_generic: bool) -> Parsed {
        let def = self.unqualified_op(name).filter(|_| !is_generic);
        match def.or_else(|| self.old_op_named(name, op.span, is_generic)) {
            Some(def) => {
                op.def = def;
                Ok(())
            }
            None => self.set_name_without_row(op, name, is_generic),
        }
    }

    #[cold]
    fn set_name_without_row(&mut self, op: &mut NewOp, name: &str, is_generic: bool) -> Parsed {
        match newer::read_as_older_op(self, op, name, is_generic)?.or_else(|| newer::named(name)) {
            Some(def) => op.def = def,
            None => self.set_foreign_name(op, name, is_generic)?,
        }
        Ok(())
    }

    /// A name and a dictionary, which stand for an op whose values the op around supplies.
    pub(crate) fn op_without_operands(&mut self) -> Parsed<NewOp> {
        let name = self.expect(SyntaxKind::Word)?;
        let mut op = NewOp::new(&FOREIGN, name.span);
        self.set_name(&mut op, self.text_of(name), false)?;
        self.optional_dictionary(&mut op).map(|()| op)
    }

    fn unqualified_op(&self, name: &str) -> Option<&'static OpDef> {
        match (name, self.context.default_dialect) {
            ("module", _) => Some(&builtin::MODULE),
            ("unrealized_conversion_cast", _) => Some(&builtin::CAST),
            (_, DefaultDialect::Func) => ops::named(&format!("func.{name}")),
            _ => None,
        }
    }

    #[cold]
    fn set_foreign_name(&mut self, op: &mut NewOp, name: &str, is_generic: bool) -> Parsed {
        op.extras_mut().foreign_name = Some(name.into());
        let is_mistake = match name.split_once('.') {
            Some(("spirv" | "spv" | "spvweld" | "builtin", _)) => true,
            Some(("func", rest)) => !OPAQUE_FUNC_OPS.contains(&rest),
            Some(("gpu", rest)) => closest(rest, ["module", "func", "return"]).is_some(),
            Some((_, rest)) if rest.starts_with(|first: char| first.is_ascii_digit()) => {
                !is_generic
            }
            Some((dialect, rest)) => closest(dialect, ["spirv", "func"])
                .is_some_and(|meant| ops::named(&format!("{meant}.{rest}")).is_some()),
            None if is_generic || self.context.is_in_old_op => name.is_empty(),
            None => match self.context.default_dialect {
                DefaultDialect::Builtin => true,
                DefaultDialect::Func => !OPAQUE_FUNC_OPS.contains(&name),
                DefaultDialect::Unknown => false,
            },
        };
        if !is_mistake {
            return Ok(());
        }
        let names = ops::names().chain(["module", "return", "call"]);
        let help = self.suggest(name, names);
        let error =
            Diagnostic::new(syntax::UNKNOWN_NAME, op.span, format!("there is no op `{name}`"));
        // MLIR takes any name in the generic form, short of the dialects that it knows in full.
        if is_generic
            && !name.is_empty()
            && !["builtin.", "func.", "gpu."].iter().any(|it| name.starts_with(it))
        {
            self.report(Diagnostic { severity: Severity::Warning, ..error.with_help(help) });
            return Ok(());
        }
        Err(self.report(error.with_help(help)))
    }

    /// `@name`
    pub(crate) fn symbol(&mut self) -> Parsed<Name> {
        self.symbol_mention(false)
    }

    /// `@name`, as the symbol that `op` defines.
    pub(crate) fn symbol_definition(&mut self, op: &mut NewOp) -> Parsed {
        op.set("sym_name", crate::Attribute::String(self.symbol_mention(true)?));
        Ok(())
    }

    pub(super) fn symbol_mention(&mut self, is_definition: bool) -> Parsed<Name> {
        let token = self.expect(SyntaxKind::SymbolName)?;
        let name = match &self.text_of(token)[1..] {
            quoted if quoted.starts_with('"') => {
                self.string_contents(Span::new(token.span.start + 1, token.span.end))?
            }
            bare => Name::new(bare),
        };
        self.pending_symbols.push((name.clone(), token.span));
        self.mention(token.span, is_definition, || Target::Symbol(name.clone()));
        Ok(name)
    }
}

#[inline]
fn named_count(names: &[ResultName]) -> usize {
    match names {
        [only] => only.count as usize,
        _ => names.iter().map(|name| name.count as usize).sum(),
    }
}
