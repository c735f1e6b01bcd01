//! Which value each `%name` is. A name may be used before it is defined; dominance is for the
//! verifier.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_syntax::{SyntaxKind, Token};

use super::bindings::{Binding, Bindings};
use super::{Parsed, Parser, Target};
use crate::{Definition, Name, NewOp, Type, ValueId, ValueRange};

/// `%name` or `%name#1`, before its type is known.
#[derive(Clone, Copy, Debug)]
pub struct ValueUse {
    pub name: Span,
    pub number: u32,
}

pub(super) struct Scopes<'a> {
    visible: Bindings<'a>,
    /// Uses that came before any definition, each with the value that stands in for it.
    early: FxHashMap<&'a str, Vec<(ValueUse, ValueId)>>,
    stand_ins: FxHashMap<ValueId, ValueId>,
    /// Names defined before this offset may be hidden: it starts a region that may be isolated.
    shadowing_from: u32,
}

/// The state to go back to when a region ends.
pub(super) struct ScopeMark<'a> {
    visible: usize,
    shadowing_from: u32,
    /// For an isolated region, the early uses of the one around it.
    outer_early: Option<FxHashMap<&'a str, Vec<(ValueUse, ValueId)>>>,
}

impl<'a> Scopes<'a> {
    pub(super) fn new(text: &'a str, capacity: usize) -> Self {
        let (early, stand_ins) = Default::default();
        Scopes { visible: Bindings::new(text, capacity), early, stand_ins, shadowing_from: 0 }
    }

    /// Whether no value can be named here.
    pub(super) fn is_empty(&self) -> bool {
        self.visible.len() == 0
    }
}

impl<'a> Parser<'a> {
    #[inline(always)]
    pub(crate) fn value_use(&mut self) -> Parsed<ValueUse> {
        let name = self.expect(SyntaxKind::ValueName)?.span;
        match self.at(SyntaxKind::HashName) {
            true => self.numbered_use(name),
            false => Ok(ValueUse { name, number: 0 }),
        }
    }

    #[inline(never)]
    fn numbered_use(&mut self, name: Span) -> Parsed<ValueUse> {
        match self.text_of(self.token)[1..].parse() {
            Ok(number) => Ok(ValueUse { name, number }).inspect(|_| _ = self.bump()),
            Err(_) => Err(self.expected("the number of a result")),
        }
    }

    /// Any number of values with commas between.
    pub(crate) fn value_uses(&mut self) -> Parsed<smallvec::SmallVec<[ValueUse; 4]>> {
        let mut uses = smallvec::SmallVec::new();
        if self.at(SyntaxKind::ValueName) {
            self.separated(|p| p.value_use().map(|value| uses.push(value)))?;
        }
        Ok(uses)
    }

    /// Adds an operand, which the op's text gives the type `ty`.
    #[inline]
    pub(crate) fn add_operand(&mut self, op: &mut NewOp, value: ValueUse, ty: Type) {
        op.operands.push(self.resolve(value, ty));
    }

    /// The values of `uses`, if there is one type for each.
    pub(crate) fn resolve_all(
        &mut self,
        uses: &[ValueUse],
        types: &[Type],
        at: Span,
    ) -> Parsed<smallvec::SmallVec<[ValueId; 4]>> {
        self.expect_type_count(uses.len(), types.len(), at)?;
        Ok(uses.iter().zip(types).map(|(&value, &ty)| self.resolve(value, ty)).collect())
    }

    #[inline]
    pub(crate) fn expect_type_count(&mut self, values: usize, types: usize, at: Span) -> Parsed {
        if values == types {
            return Ok(());
        }
        let message = format!("expected one type for each value, found {types} for {values}");
        Err(self.fail(syntax::UNEXPECTED, at, message))
    }

    pub(super) fn is_defined(&self, name: Token) -> bool {
        self.scopes.visible.get(name.span).is_some()
    }

    pub(crate) fn resolve(&mut self, value: ValueUse, ty: Type) -> ValueId {
        match self.scopes.visible.get(value.name) {
            Some(binding) => self.bind(value, ty, binding),
            None => self.stand_in(value, ty),
        }
    }

    #[inline(never)]
    fn stand_in(&mut self, value: ValueUse, ty: Type) -> ValueId {
        let stand_in = self.body.add_value(ty, Definition::Missing);
        let uses = self.scopes.early.entry(&self.text[value.name.range()]).or_default();
        uses.push((value, stand_in));
        stand_in
    }

    #[inline(always)]
    fn bind(&mut self, value: ValueUse, ty: Type, binding: Binding) -> ValueId {
        self.mention(value.name, false, || Target::Values(binding.values));
        match binding.values.get(value.number as usize) {
            Some(id) if self.body[id].ty == ty => id,
            found => self.bind_mismatched(value, ty, binding, found),
        }
    }

    #[cold]
    fn bind_mismatched(
        &mut self,
        value: ValueUse,
        ty: Type,
        binding: Binding,
        found: Option<ValueId>,
    ) -> ValueId {
        let name = &self.text[value.name.range()];
        let diagnostic = match found {
            Some(id) if self.body[id].ty.matches(ty) => {
                // What a foreign op gives has the type that its first use says. What a broken
                // op gives stays unknown, since that use may be as wrong as the op.
                let is_broken =
                    self.body.defining_op(id).is_some_and(|op| op.state == crate::OpState::Broken);
                if self.body[id].ty.is_unknown() && !is_broken {
                    self.body[id].ty = ty;
                }
                return id;
            }
            Some(id) => {
                let actual = self.body[id].ty;
                Diagnostic::new(
                    verify::TYPE,
                    value.name,
                    format!("`{name}` is used as `{ty}` but has type `{actual}`"),
                )
            }
            None => {
                let (count, number) = (binding.values.len(), value.number);
                Diagnostic::new(
                    verify::UNDEFINED,
                    value.name,
                    format!("`{name}` has no result #{number}, only {count}"),
                )
            }
        };
        self.report(diagnostic.with_related(binding.span, format!("`{name}` is defined here")));
        self.body.add_value(Type::UNKNOWN, Definition::Missing)
    }

    #[inline(always)]
    pub(super) fn define(&mut self, token: Token, values: ValueRange) {
        let binding = Binding { values, span: token.span };
        self.mention(token.span, true, || Target::Values(values));
        let hidden = self.scopes.visible.push(binding);
        if hidden.is_some() || self.options.keep_names || !self.scopes.early.is_empty() {
            self.settle_definition(token, binding, hidden);
        }
    }

    /// Reports a name that is taken, keeps it for the printer, and binds the uses that came early.
    #[inline(never)]
    fn settle_definition(&mut self, token: Token, binding: Binding, hidden: Option<Binding>) {
        let (name, values) = (self.text_of(token), binding.values);
        if let Some(first) = hidden.filter(|first| first.span.start >= self.scopes.shadowing_from) {
            let error = Diagnostic::new(
                verify::REDEFINED,
                token.span,
                format!("`{name}` is already defined"),
            );
            self.report(error.with_related(first.span, "the first definition is here"));
        }
        if self.options.keep_names && !name.as_bytes()[1].is_ascii_digit() {
            let names = &mut self.body.value_names;
            values.iter().for_each(|value| names.insert(value, Name::new(&name[1..])));
        }
        if !self.scopes.early.is_empty() {
            for (value, stand_in) in self.scopes.early.remove(name).unwrap_or_default() {
                let real = self.bind(value, self.body[stand_in].ty, binding);
                self.scopes.stand_ins.insert(stand_in, real);
            }
        }
    }

    /// Opens a region's scope. One that is `isolated` settles its own early uses.
    pub(super) fn open_scope(
        &mut self,
        may_shadow_from: Option<u32>,
        isolated: bool,
    ) -> ScopeMark<'a> {
        let scopes = &mut self.scopes;
        let outer_early = isolated.then(|| std::mem::take(&mut scopes.early));
        let mark = ScopeMark {
            visible: scopes.visible.len(),
            shadowing_from: scopes.shadowing_from,
            outer_early,
        };
        scopes.shadowing_from = may_shadow_from.unwrap_or(scopes.shadowing_from);
        mark
    }

    pub(super) fn close_scope(&mut self, mark: ScopeMark<'a>) {
        if let Some(outer_early) = mark.outer_early {
            self.report_undefined_values();
            self.scopes.early = outer_early;
        }
        self.scopes.shadowing_from = mark.shadowing_from;
        self.scopes.visible.truncate(mark.visible);
    }

    /// Reports each name that was used and never defined, once.
    fn report_undefined_values(&mut self) {
        let mut undefined: Vec<_> = self.scopes.early.drain().collect();
        undefined.sort_by_key(|(_, uses)| uses[0].0.name);
        for (name, uses) in undefined {
            // Any short name is near every other.
            let visible = self.scopes.visible.iter().map(|it| &self.text[it.span.range()]);
            let help = (name.len() > 3).then(|| self.suggest(name, visible)).flatten();
            let error = Diagnostic::new(
                verify::UNDEFINED,
                uses[0].0.name,
                format!("`{name}` is not defined"),
            );
            self.report(error.with_help(help));
        }
    }

    /// Ends the outermost scope, and points each early use at its real value.
    pub(super) fn finish_values(&mut self) {
        self.report_undefined_values();
        if !self.scopes.stand_ins.is_empty() {
            for value in self.body.all_ops_mut().flat_map(|op| op.uses_mut()) {
                *value = self.scopes.stand_ins.get(value).copied().unwrap_or(*value);
            }
        }
    }
}
