//! `#name = attribute` and `!name = type`.

use rustc_hash::FxHashMap;
use spvweld_diagnostics::codes::{syntax, verify};
use spvweld_diagnostics::{Diagnostic, limits};
use spvweld_syntax::lexer::next_token;
use spvweld_syntax::{SyntaxKind, Token};

use super::{Parsed, Parser, Target};
use crate::{Attribute, Name, Type};

/// The aliases of a file, in order. They hold no positions, so most edits leave them equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aliases {
    in_order: Vec<Alias>,
    positions: FxHashMap<Name, usize>,
    /// The most text that one of them stands for.
    largest_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// With its `#` or `!`.
    pub name: Name,
    pub value: AliasValue,
    /// Whether opaque text mentions it, so that it has to be printed.
    pub is_needed: bool,
    /// How many of the skeleton's functions come before it.
    pub functions_before: usize,
    size: Expansion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AliasValue {
    Type(Type),
    Attribute(Attribute),
    /// The definition has an error, which its uses do not repeat.
    Broken,
}

/// How large and how deep what was read would be with its aliases written out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Expansion {
    pub parts: u64,
    /// The text of attributes, which are walked at each use. Unlike the parts, these bytes add up
    /// over all the ops that are read.
    bytes: u64,
    /// The text of the types of one op. A type is interned, and only a message writes it out.
    type_bytes: u64,
    pub depth: u32,
    pub aliases: u32,
}

impl Expansion {
    /// Starts the counts that are limited for each op.
    pub(super) fn start_op(&mut self) {
        (self.parts, self.type_bytes) = (0, 0);
    }

    /// Adds what another parser has read of a text of `length` bytes, if that passes no limit.
    pub(super) fn try_add(&mut self, other: Expansion, length: usize) -> bool {
        let fits = self.bytes + other.bytes <= limits::max_expanded_bytes(length);
        if fits {
            let (bytes, aliases) = (self.bytes + other.bytes, self.aliases + other.aliases);
            *self = Expansion { bytes, aliases, ..other };
        }
        fits
    }
}

impl Aliases {
    pub fn get(&self, name: &str) -> Option<&Alias> {
        self.positions.get(name).map(|&position| &self.in_order[position])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Alias> {
        self.in_order.iter()
    }

    /// Whether all the mentions of these in `text` may stand for more than the limit. Functions
    /// that are parsed apart could not tell, as each sees only its own.
    pub fn may_explode_in(&self, text: &str) -> bool {
        let limit = limits::max_expanded_bytes(text.len());
        if self.largest_bytes.saturating_mul(text.len() as u64 / 2) <= limit {
            return false;
        }
        let names = memchr::memchr2_iter(b'!', b'#', text.as_bytes())
            .map(|start| next_token(text, start as u32).text(text));
        let sizes = names.filter_map(|name| Some(self.get(name)?.size.bytes));
        sizes.fold(0, u64::saturating_add) > limit
    }

    /// Adds an alias, unless its name is taken.
    pub fn insert(&mut self, alias: Alias) -> bool {
        let next = self.in_order.len();
        *self.positions.entry(alias.name.clone()).or_insert(next) == next && {
            self.largest_bytes = self.largest_bytes.max(alias.size.bytes);
            self.in_order.push(alias);
            true
        }
    }
}

impl Parser<'_> {
    pub(super) fn aliases(&self) -> &Aliases {
        self.options.file_aliases.unwrap_or(&self.body.aliases)
    }

    pub(super) fn alias_definition(&mut self) -> Parsed {
        let token = self.bump();
        let name = Name::new(self.text_of(token));
        self.mention(token.span, true, || Target::Alias(name.clone()));
        if name.contains('.') {
            let message =
                format!("`{name}` cannot be an alias: a name with a dot belongs to a dialect");
            return Err(self.fail(syntax::UNEXPECTED, token.span, message));
        }
        let before = std::mem::take(&mut self.expansion);
        let value = self.expect(SyntaxKind::Equal).and_then(|_| match token.kind {
            SyntaxKind::BangName => self.ty().map(AliasValue::Type),
            _ => self.attribute().map(AliasValue::Attribute),
        });
        let written = u64::from(self.span_from(token.span.end).len());
        let bytes = self.expansion.bytes + written;
        let size = match token.kind {
            SyntaxKind::BangName => {
                let type_bytes = self.expansion.type_bytes + bytes;
                Expansion { parts: 0, bytes: 0, type_bytes, ..self.expansion }
            }
            _ => Expansion { bytes, ..self.expansion },
        };
        self.expansion.bytes += before.bytes;
        let alias = Alias {
            name: name.clone(),
            value: value.clone().unwrap_or(AliasValue::Broken),
            is_needed: self.awaited_aliases.contains(&*name),
            functions_before: self.options.holes.partition_point(|&hole| hole < token.span.start),
            size,
        };
        if !self.body.aliases.insert(alias) {
            self.fail(
                verify::REDEFINED,
                token.span,
                format!("the alias `{name}` is already defined"),
            );
        }
        value.map(drop)
    }

    /// The value of the alias that `token`, already read, names.
    pub(super) fn alias(&mut self, token: Token) -> Parsed<AliasValue> {
        let name = self.text_of(token);
        self.mention(token.span, false, || Target::Alias(name.into()));
        let Some(alias) = self.aliases().get(name).cloned() else {
            // Each function of a file may come here, so the search is bounded.
            let help = self.suggest(name, self.aliases().iter().take(256).map(|it| &*it.name));
            let message = format!("the alias `{name}` is not defined before this use");
            return Err(self
                .report(Diagnostic::new(verify::UNDEFINED, token.span, message).with_help(help)));
        };
        let is_location = matches!(alias.value, AliasValue::Attribute(Attribute::Location(_)));
        if let Some(aliases) = self.options.file_aliases.filter(|_| !is_location) {
            let position = |name: &str| aliases.positions.get(name);
            if self.latest_alias.as_ref().and_then(|(latest, _)| position(latest)) < position(name)
            {
                self.latest_alias = Some((alias.name, token.span));
            }
        }
        self.expansion.aliases += 1;
        self.expansion.parts += alias.size.parts;
        self.reach_depth(self.depth + alias.size.depth.saturating_sub(1))?;
        if alias.size.parts > 0 && self.expansion.parts > limits::MAX_EXPANDED_PARTS.into() {
            let limit = limits::MAX_EXPANDED_PARTS;
            return Err(self
                .abandon(format!("with `{name}` written out, this has more than {limit} parts")));
        }
        self.expansion.type_bytes += alias.size.type_bytes;
        if self.expansion.type_bytes > limits::MAX_EXPANDED_TYPE_BYTES {
            let limit = limits::MAX_EXPANDED_TYPE_BYTES >> 20;
            let message =
                format!("with `{name}` written out, the types here take more than {limit} MiB");
            return Err(self.abandon(message));
        }
        self.expansion.bytes += alias.size.bytes;
        let limit = limits::max_expanded_bytes(self.text.len());
        if self.expansion.bytes > limit {
            let message = format!(
                "with its attribute aliases written out, the text is longer than {} MiB",
                limit >> 20
            );
            return Err(self.abandon(message));
        }
        match alias.value {
            AliasValue::Broken => Err(super::Failed),
            value => Ok(value),
        }
    }

    /// Notes that opaque text has `token`, which may name an alias.
    pub(super) fn keep_alias(&mut self, token: Token) {
        let name = self.text_of(token);
        if self.aliases().get(name).is_some() {
            self.expansion.aliases += 1;
            self.mention(token.span, false, || Target::Alias(name.into()));
        }
        if let Some(&position) = self.body.aliases.positions.get(name) {
            self.body.aliases.in_order[position].is_needed = true;
        } else if !name.contains('.') {
            self.awaited_aliases.insert(name);
        }
    }
}
