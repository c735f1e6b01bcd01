//! Turns remedies into edits of `requires` and of interface lists, keeping the rest as written.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use spvweld_diagnostics::{Diagnostic, Edit, Fix, Span};
use spvweld_encode::EncodedSymbol;
use spvweld_ir::Attribute;
use spvweld_ir::attributes::enums::CAPABILITY;
use spvweld_passes::triples::{REQUIRES, vce_of};
use spvweld_spec::{Capability, Extension, Triple};
use spvweld_syntax::SyntaxKind::{
    Comma, End, HashName, LeftBrace, LeftParen, LeftSquare, RightBrace, RightSquare, SymbolName,
    Word,
};
use spvweld_syntax::Token;
use spvweld_syntax::lexer::next_token;
use spvweld_validate::{Problem, Remedy, TripleMember};

/// Makes the fixes of one module.
pub struct Fixer<'a> {
    text: &'a str,
    /// The name of the module's op.
    module: Span,
    declared: Option<Triple>,
    symbols: &'a [EncodedSymbol],
    written: OnceCell<Option<WrittenTriple>>,
}

/// Where the triple is in the text.
enum WrittenTriple {
    Inline { version: Span, capabilities: WrittenList, extensions: WrittenList },
    Alias(Span),
}

struct WrittenList {
    /// With the brackets.
    span: Span,
    members: Vec<(Option<TripleMember>, Span)>,
}

/// `advice` with each capability in backquotes as `requires` takes it. MLIR has older names for some.
fn in_dialect_spelling(advice: &str) -> String {
    let respell = |word| CAPABILITY.value(word).and_then(|it| CAPABILITY.case(it)).unwrap_or(word);
    advice.split('`').map(respell).collect::<Vec<_>>().join("`")
}

/// The tokens from `offset` on, less white space and comments.
fn tokens_from(text: &str, offset: u32) -> impl Iterator<Item = Token> {
    let all = std::iter::successors(Some(next_token(text, offset)), |last| {
        Some(next_token(text, last.span.end))
    });
    all.take_while(|token| token.kind != End)
}

/// The tokens from `offset` on that are not within the regions of the op that it is in.
fn outside_regions(text: &str, offset: u32) -> impl Iterator<Item = Token> {
    let (mut depth, mut previous) = (0, End);
    tokens_from(text, offset).filter(move |token| {
        // In the generic form, only a region has its brace right after a parenthesis.
        let is_in_region = depth > 0 || token.kind == LeftBrace && previous == LeftParen;
        previous = token.kind;
        if is_in_region {
            depth += i32::from(token.kind == LeftBrace) - i32::from(token.kind == RightBrace);
        }
        !is_in_region
    })
}

impl<'a> Fixer<'a> {
    pub fn new(
        text: &'a str,
        module: Span,
        declared: Option<Triple>,
        symbols: &'a [EncodedSymbol],
    ) -> Fixer<'a> {
        Fixer { text, module, declared, symbols, written: OnceCell::new() }
    }

    /// Where `requires` has the member.
    pub fn span_of(&self, member: TripleMember) -> Span {
        match (self.written(), member) {
            (None, _) => self.module,
            (Some(WrittenTriple::Alias(span)), _)
            | (Some(WrittenTriple::Inline { version: span, .. }), TripleMember::Version(_)) => {
                *span
            }
            (Some(WrittenTriple::Inline { capabilities, extensions, .. }), _) => {
                let mut members = capabilities.members.iter().chain(&extensions.members);
                members.find(|(it, _)| *it == Some(member)).map_or(self.module, |(_, span)| *span)
            }
        }
    }

    pub fn with_fixes(&self, problem: Problem<Span>) -> Diagnostic {
        let mut diagnostic = problem.diagnostic;
        let place = diagnostic.place;
        diagnostic.help = diagnostic.help.as_deref().map(in_dialect_spelling);
        diagnostic.fixes.extend(problem.remedies.into_iter().filter_map(|remedy| match remedy {
            Remedy::Declare { title, triple } => {
                Some(Fix { title: in_dialect_spelling(&title), edits: self.declare(&triple)? })
            }
            Remedy::AddToInterface(id) => {
                let name =
                    Attribute::Symbol(self.symbols.get(id as usize - 1)?.name.clone()).to_string();
                let title = format!("add `{name}` to the interface");
                Some(Fix { title, edits: vec![self.add_to_interface(place, &name)?] })
            }
        }));
        diagnostic
    }

    fn written(&self) -> Option<&WrittenTriple> {
        self.written.get_or_init(|| self.declared.and_then(|_| self.find_written())).as_ref()
    }

    fn find_written(&self) -> Option<WrittenTriple> {
        let mut tokens = outside_regions(self.text, self.module.end);
        tokens.find(|token| {
            ["requires", REQUIRES].contains(&token.text(self.text).trim_matches('"'))
        })?;
        let attribute = tokens.find(|token| token.kind == HashName)?;
        if !attribute.text(self.text).starts_with("#spirv") {
            return Some(WrittenTriple::Alias(attribute.span));
        }
        let version = tokens
            .find(|token| token.kind == Word && token.text(self.text).starts_with("v1"))?
            .span;
        let capability = |name: &str| {
            Capability::from_value(CAPABILITY.value(name)?).map(TripleMember::Capability)
        };
        let capabilities = self.list(&mut tokens, capability)?;
        let extensions =
            self.list(&mut tokens, |name| Extension::named(name).map(TripleMember::Extension))?;
        Some(WrittenTriple::Inline { version, capabilities, extensions })
    }

    fn list(
        &self,
        tokens: &mut impl Iterator<Item = Token>,
        member: impl Fn(&str) -> Option<TripleMember>,
    ) -> Option<WrittenList> {
        let start = tokens.find(|token| token.kind == LeftSquare)?.span.start;
        let mut members = Vec::new();
        loop {
            let token = tokens.next()?;
            match token.kind {
                RightSquare => {
                    return Some(WrittenList { span: Span::new(start, token.span.end), members });
                }
                Comma => {}
                _ => members.push((member(token.text(self.text)), token.span)),
            }
        }
    }

    fn declare(&self, new: &Triple) -> Option<Vec<Edit>> {
        let old = self.declared?;
        let (version, capabilities, extensions) = match self.written()? {
            // Other modules may use the alias too.
            WrittenTriple::Alias(span) => {
                return Some(vec![Edit { place: *span, text: vce_of(new).to_string() }]);
            }
            WrittenTriple::Inline { version, capabilities, extensions } => {
                (version, capabilities, extensions)
            }
        };
        let raised = (new.version != old.version)
            .then(|| Edit { place: *version, text: format!("v{}", new.version) });
        let mut edits = Vec::from_iter(raised);
        let added = (new.capabilities - old.capabilities)
            .iter()
            .map(|it| CAPABILITY.spell(it.value()).to_string());
        edits.extend(self.edit_list(capabilities, new, added));
        edits.extend(self.edit_list(
            extensions,
            new,
            (new.extensions - old.extensions).iter().map(|it| it.to_string()),
        ));
        Some(edits)
    }

    /// One edit of the whole list, so that two fixes of it always overlap and cannot both be
    /// applied to the same text.
    fn edit_list(
        &self,
        list: &WrittenList,
        new: &Triple,
        added: impl Iterator<Item = String>,
    ) -> Option<Edit> {
        let slice = |start: u32, end: u32| &self.text[start as usize..end as usize];
        let first = list.members.first().map_or(list.span.end - 1, |(_, span)| span.start);
        let (mut text, mut separator) = (slice(list.span.start, first).to_owned(), "");
        // The comments that follow dropped members, and all that follows the last member.
        let mut rest = String::new();
        for (index, (member, span)) in list.members.iter().enumerate() {
            let next = list.members.get(index + 1).map(|(_, next)| next.start);
            let gap = slice(span.end, next.unwrap_or(list.span.end - 1));
            let unused = match member.is_none_or(|it| it.is_in(new)) {
                true => {
                    text.extend([separator, slice(span.start, span.end)]);
                    separator = if next.is_some() { gap } else { ", " };
                    if next.is_some() { "" } else { gap }
                }
                false => gap,
            };
            if next.is_none() || unused.contains("//") {
                rest += unused.trim_start_matches(',');
            }
        }
        for name in added {
            text.extend([std::mem::replace(&mut separator, ", "), &name]);
        }
        let unused = if separator.contains("//") { separator.trim_start_matches(',') } else { "" };
        text.extend([unused, &rest, "]"]);
        (text != self.text[list.span.range()]).then_some(Edit { place: list.span, text })
    }

    fn add_to_interface(&self, entry: Span, name: &str) -> Option<Edit> {
        let is_generic = self.text[entry.range()].starts_with('"');
        let mut tokens = tokens_from(self.text, entry.start).skip(1);
        let opening = if is_generic { LeftSquare } else { SymbolName };
        if is_generic {
            tokens.find(|token| token.text(self.text) == "interface")?;
        }
        let mut last = tokens.find(|token| token.kind == opening)?;
        for token in tokens.take_while(|token| matches!(token.kind, Comma | SymbolName)) {
            last = token;
        }
        Some(match last.kind {
            // It takes in the bracket, so that two of these overlap.
            LeftSquare => Edit { place: last.span, text: format!("[{name}") },
            _ => Edit { place: Span::at(last.span.end), text: format!(", {name}") },
        })
    }
}

/// `text` with as many of `fixes` as do not overlap an earlier one, and how many those are.
/// Insertions at one place are made in turn.
pub fn apply_fixes<'a>(text: &str, fixes: impl Iterator<Item = &'a Fix>) -> (String, usize) {
    let mut taken: BTreeMap<(u32, u32), String> = BTreeMap::new();
    let mut count = 0;
    for fix in fixes {
        let overlaps = |edit: &Edit| {
            let Span { start, end } = edit.place;
            let before = taken.range(..(end.max(start + 1), 0)).next_back();
            before.is_some_and(|(&(_, taken_end), _)| taken_end > start)
        };
        if !fix.edits.iter().any(overlaps) {
            for Edit { place, text } in &fix.edits {
                taken.entry((place.start, place.end)).or_default().push_str(text);
            }
            count += 1;
        }
    }
    let (mut fixed, mut copied) = (String::with_capacity(text.len()), 0);
    for ((start, end), replacement) in taken {
        fixed.extend([&text[copied..start as usize], &replacement]);
        copied = end as usize;
    }
    (fixed + &text[copied..], count)
}
