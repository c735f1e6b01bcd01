//! Writes IR as MLIR text, each op in its own syntax where that can say all that it holds.

mod aliases;
mod format;
mod generic;
mod names;
mod spread;

use std::borrow::Cow;
use std::fmt::{self, Display};

use crate::attributes::text;
use crate::ops::{Syntax, Traits};
use crate::parser::AliasValue;
use crate::{BlockId, Body, OpId, OpRef, Piece, RegionId, Successor, Type, ValueId};
pub use aliases::{Abbreviations, abbreviate};
use names::PrintedNames;
use spread::SpreadText;

/// About the text of one op. Room that stays unused costs only addresses, while a text that grows is
/// copied to fresh memory.
const BYTES_PER_OP: usize = 96;

/// The text of a `body` that the verifier has passed.
pub fn print(body: &Body) -> String {
    let (body, abbreviations) = abbreviated(body);
    Printer::new(&body).file(&abbreviations.definitions).out
}

/// The same text in pieces, and the aliases that it was given. It uses the pool of threads, which a
/// salsa query must not do.
pub fn print_on_all_cores(body: &Body) -> (Vec<String>, Abbreviations) {
    let (body, abbreviations) = abbreviated(body);
    (print_pieces(&body, &abbreviations.definitions), abbreviations)
}

/// The text of `body` with no new aliases, after `start`, printed on the pool of threads.
pub fn print_pieces(body: &Body, start: &str) -> Vec<String> {
    let printer = Printer { spread: SpreadText::allowed_for(body), ..Printer::new(body) };
    let Printer { spread, out, .. } = printer.file(start);
    spread.into_pieces(out)
}

fn abbreviated(body: &Body) -> (Cow<'_, Body>, Abbreviations) {
    if !aliases::has_long_parts(body) {
        return (Cow::Borrowed(body), Abbreviations::default());
    }
    let mut body = body.clone();
    let abbreviations = abbreviate(&mut body, |_| None);
    (Cow::Owned(body), abbreviations)
}

/// The text of `body` with no new aliases, after `start`, and where each op starts.
pub fn print_placed(body: &Body, start: &str) -> (String, Vec<(OpId, u32)>) {
    let starts = Some(Vec::with_capacity(body.op_count()));
    let Printer { out, starts, .. } = Printer { starts, ..Printer::new(body) }.file(start);
    (out, starts.unwrap_or_default())
}

/// Writes single ops that have no regions or successors, for text that names their values.
pub(crate) struct OpPrinter<'a>(Printer<'a>);

impl<'a> OpPrinter<'a> {
    pub(crate) fn new(body: &'a Body, names: impl Iterator<Item = (ValueId, crate::Name)>) -> Self {
        let mut printer = Printer::new(body);
        names.for_each(|(value, name)| printer.names.set(value, name));
        OpPrinter(printer)
    }

    /// From the op's name up to its location.
    pub(crate) fn op(&mut self, op: OpRef<'_>) -> String {
        self.0.op(op);
        std::mem::take(&mut self.0.out)
    }
}

/// The items, with commas between.
pub fn list(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().into_iter();
        items.next().iter().try_for_each(|first| first.fmt(f))?;
        items.try_for_each(|item| write!(f, ", {item}"))
    })
}

/// `write!` for a [`Printer`], which cannot fail.
macro_rules! emit {
    ($printer:expr, $($format:tt)*) => { $printer.write(format_args!($($format)*)) };
}
pub(crate) use emit;

pub struct Printer<'a> {
    body: &'a Body,
    out: String,
    /// Where each op starts, if the caller asks.
    starts: Option<Vec<(OpId, u32)>>,
    spread: SpreadText,
    indent: usize,
    names: PrintedNames,
    needs_generic_form: bool,
}

impl<'a> Printer<'a> {
    fn new(body: &'a Body) -> Self {
        Printer::with(body, PrintedNames::new(body))
    }

    fn with(body: &'a Body, names: PrintedNames) -> Self {
        Printer {
            body,
            out: String::new(),
            starts: None,
            spread: SpreadText::default(),
            indent: 0,
            names,
            needs_generic_form: false,
        }
    }

    /// Writes `start`, and then the whole body.
    fn file(mut self, start: &str) -> Self {
        let body = self.body;
        self.out.reserve(start.len() + body.op_count() * BYTES_PER_OP);
        self.text(start);
        for alias in body.aliases.iter().filter(|alias| alias.is_needed) {
            match &alias.value {
                AliasValue::Type(ty) => emit!(self, "{} = {ty}\n", alias.name),
                AliasValue::Attribute(attribute) => emit!(self, "{} = {attribute}\n", alias.name),
                AliasValue::Broken => {}
            }
        }
        self.names.enter(body, std::iter::once(Body::ROOT));
        self.ops(Body::ROOT);
        for section in &body.metadata {
            emit!(self, "\n{}\n", section.replace('\r', ""));
        }
        self
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub(crate) fn write(&mut self, arguments: fmt::Arguments<'_>) {
        fmt::Write::write_fmt(&mut self.out, arguments).expect("a string takes any text");
    }

    /// Has the op written in the generic form, as its own syntax cannot say all of it.
    pub(crate) fn use_generic_form(&mut self) {
        self.needs_generic_form = true;
    }

    #[inline]
    pub(crate) fn ty(&mut self, ty: Type) {
        self.text(ty.text());
    }

    /// ` : type`
    pub(crate) fn colon_type(&mut self, ty: Type) {
        self.text(" : ");
        self.ty(ty);
    }

    #[inline]
    pub(crate) fn value(&mut self, value: ValueId) {
        self.names.write_value(value, &mut self.out);
    }

    pub(crate) fn block(&mut self, block: BlockId) {
        self.names.write_block(block, &mut self.out);
    }

    pub(crate) fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut each: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " });
            each(self, item);
        }
    }

    pub(crate) fn values(&mut self, values: impl IntoIterator<Item = ValueId>) {
        self.separated(values, Self::value);
    }

    pub(crate) fn types_of(&mut self, values: impl IntoIterator<Item = ValueId>) {
        self.separated(values, |p, value| p.ty(p.body[value].ty));
    }

    /// `%name: type`
    pub(crate) fn argument(&mut self, value: ValueId) {
        self.value(value);
        self.text(": ");
        self.ty(self.body[value].ty);
    }

    pub(crate) fn successor(&mut self, successor: &Successor) {
        self.block(successor.block);
        if !successor.arguments.is_empty() {
            self.text("(");
            self.values(successor.arguments.iter().copied());
            self.text(" : ");
            self.types_of(successor.arguments.iter().copied());
            self.text(")");
        }
    }

    /// ` {...}` with the attributes that are not `written` elsewhere, if there are any.
    pub(crate) fn dictionary(&mut self, op: OpRef<'_>, written: &[&str]) {
        self.dictionary_after(" ", op, |name| written.contains(&name));
    }

    /// The same after the word `attributes`.
    pub(crate) fn keyword_dictionary(&mut self, op: OpRef<'_>, written: &[&str]) {
        self.dictionary_after(" attributes ", op, |name| written.contains(&name));
    }

    #[inline]
    fn dictionary_after(
        &mut self,
        prefix: &str,
        op: OpRef<'_>,
        is_written: impl Fn(&str) -> bool + Copy,
    ) {
        let rest = op.attributes.iter().filter(move |(name, _)| !is_written(name));
        if rest.clone().next().is_some() {
            emit!(self, "{prefix}{}", text::dictionary(rest));
        }
    }

    /// For a syntax with no dictionary: whether `written` are all the attributes. If not, the op
    /// is written in generic form, and what the caller prints is dropped.
    pub(crate) fn has_only(&mut self, op: OpRef<'_>, written: &[&str]) -> bool {
        self.needs_generic_form |=
            op.attributes.iter().any(|(name, _)| !written.contains(&&**name));
        !self.needs_generic_form
    }

    /// ` { ... }`. The first block has a label only if it has arguments that the op does not name.
    pub(crate) fn region(&mut self, region: RegionId, op_names_arguments: bool) {
        self.text(" ");
        self.region_body(region, op_names_arguments);
    }

    fn region_body(&mut self, region: RegionId, op_names_arguments: bool) {
        let body = self.body;
        let is_module =
            body[region].parent.is_some_and(|op| body[op].def.has_any(Traits::SYMBOL_TABLE));
        self.text("{\n");
        for (index, &block) in body[region].blocks.iter().enumerate() {
            let (arguments, is_empty) = (&body[block].arguments, body[block].ops.is_empty());
            let is_implicit = if arguments.is_empty() {
                !is_empty || is_module && op_names_arguments
            } else {
                op_names_arguments
            };
            if index > 0 || !is_implicit {
                self.start_line();
                self.block(block);
                if !arguments.is_empty() {
                    self.text("(");
                    self.separated(arguments.iter().copied(), Self::argument);
                    self.text(")");
                }
                self.text(":\n");
            }
            self.indent += 1;
            self.ops(block);
            self.indent -= 1;
        }
        self.start_line();
        self.text("}");
    }

    /// A line break within an op, indented by `extra` levels more than the op.
    pub(crate) fn line_break(&mut self, extra: usize) {
        self.text("\n");
        self.out.extend(std::iter::repeat_n("  ", self.indent + extra));
    }

    fn start_line(&mut self) {
        self.out.extend(std::iter::repeat_n("  ", self.indent));
    }

    fn ops(&mut self, block: BlockId) {
        if !self.spread_ops(block) {
            self.body.ops_in(block).for_each(|op| self.op_line(op));
        }
    }

    fn op_line(&mut self, op: OpRef<'_>) {
        self.start_line();
        if let Some(starts) = &mut self.starts {
            starts.push((op.id, self.out.len() as u32));
        }
        if !op.results.is_empty() {
            self.values(op.results.iter());
            self.text(" = ");
        }
        let scope = names::has_own_names(op).then(|| self.names.enter(self.body, op.blocks()));
        self.op(op);
        if let Some(scope) = scope {
            self.names.leave(scope);
        }
        if let Some(location) = op.location() {
            emit!(self, " loc({location})");
        }
        self.text("\n");
    }

    fn op(&mut self, op: OpRef<'_>) {
        let start = self.out.len();
        self.text(if op.is(&crate::ops::builtin::MODULE) { "module" } else { op.name() });
        match (op.extras().and_then(|extras| extras.foreign_text.as_deref()), op.def.form.syntax) {
            (Some(pieces), _) => self.opaque(op, pieces),
            _ if op.def.is_foreign() => self.needs_generic_form = true,
            (_, Syntax::Format(_)) => self.formatted(op),
            (_, Syntax::Custom { print, .. }) => print(self, op),
        }
        if std::mem::take(&mut self.needs_generic_form) {
            self.out.truncate(start);
            self.spread.truncate(start);
            self.generic(op);
        }
    }

    fn opaque(&mut self, op: OpRef<'_>, pieces: &[Piece]) {
        for piece in pieces {
            match *piece {
                Piece::Text(ref text) => self.text(text),
                Piece::Operand(index) => self.value(op.operands[index]),
                Piece::Argument(value) => self.value(value),
                Piece::Successor(index) => self.block(op.successors()[index].block),
                Piece::Region(index) => {
                    let region = op.regions()[index];
                    let first = self.body[region]
                        .blocks
                        .first()
                        .and_then(|&entry| self.body[entry].arguments.first());
                    self.region_body(
                        region,
                        first.is_some_and(|&it| pieces.contains(&Piece::Argument(it))),
                    );
                }
            }
        }
    }
}
