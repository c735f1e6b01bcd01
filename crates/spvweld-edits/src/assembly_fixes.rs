//! Turns remedies into edits of assembly: of its version comment, its `OpCapability` and
//! `OpExtension` instructions, and the interfaces of its entry points.

use spvweld_assembly::{AssembledText, HeaderComments, OPCODE_COLUMN};
use spvweld_binary::view::{self, View};
use spvweld_binary::{Instruction, Object, Section};
use spvweld_diagnostics::{Diagnostic, Edit, Fix, Span};
use spvweld_spec::{Capability, Extension, Triple, Version};
use spvweld_validate::{Problem, Remedy, TripleMember, declared_triple};

use crate::apply_fixes;

/// Makes the fixes of one file of assembly.
pub struct AssemblyFixer<'a> {
    source: &'a AssembledText,
    object: &'a Object,
}

impl<'a> AssemblyFixer<'a> {
    pub fn new(source: &'a AssembledText, object: &'a Object) -> AssemblyFixer<'a> {
        AssemblyFixer { source, object }
    }

    /// The diagnostic of `problem` in the terms of the text, with a fix for each remedy.
    pub fn with_fixes(&self, Problem { diagnostic, remedies }: Problem) -> Diagnostic {
        let word = diagnostic.place;
        let mut diagnostic = self.source.translate(diagnostic);
        diagnostic.fixes.extend(remedies.into_iter().filter_map(|remedy| match remedy {
            Remedy::Declare { title, triple } => {
                Some(Fix { title, edits: vec![self.declare(&triple)?] })
            }
            Remedy::AddToInterface(id) => {
                let name = self.source.name_of_id(id)?;
                let place = Span::at(self.source.span_of_instruction(word).end);
                let edits = vec![Edit { place, text: format!(" {name}") }];
                Some(Fix { title: format!("add `{name}` to the interface"), edits })
            }
        }));
        diagnostic
    }

    /// One edit of all the declarations, so that two such fixes always overlap and cannot both be
    /// applied to the same text.
    fn declare(&self, new: &Triple) -> Option<Edit> {
        let (text, old) = (self.text(), declared_triple(self.object));
        let span_of = |it: Instruction<'_>| self.source.span_of_instruction(it.offset);
        let first = span_of(self.object.instructions().next()?);
        let last_of = |section| self.object.section(section).last().map(span_of);
        let last_capability = last_of(Section::Capabilities);
        let last_extension = last_of(Section::Extensions).or(last_capability);

        let mut edits =
            Vec::from_iter((new.version != old.version).then(|| self.raise(new.version)));
        let capabilities = (new.capabilities - old.capabilities).iter();
        let capabilities = capabilities.map(|it| (last_capability, format!("OpCapability {it}")));
        let extensions = (new.extensions - old.extensions).iter();
        let extensions = extensions.map(|it| (last_extension, format!("OpExtension \"{it}\"")));
        edits
            .extend(capabilities.chain(extensions).map(|(last, it)| self.insert(&it, last, first)));
        let declarations = [Section::Capabilities, Section::Extensions].into_iter();
        let dropped = declarations
            .flat_map(|section| self.object.section(section))
            .filter(|&it| declared_member(it).is_some_and(|member| !member.is_in(new)));
        edits.extend(dropped.map(|it| self.remove(span_of(it))));

        let start = edits.iter().map(|it| it.place.start).min()?.min(first.start);
        let end = edits.iter().map(|it| it.place.end).max()?.max(first.end);
        for Edit { place, .. } in &mut edits {
            *place = Span::new(place.start - start, place.end - start);
        }
        let (place, all) = (Span::new(start, end), Fix { title: String::new(), edits });
        Some(Edit { place, text: apply_fixes(&text[place.range()], [&all].into_iter()).0 })
    }

    fn raise(&self, version: Version) -> Edit {
        match HeaderComments::of(self.text()).version {
            Some((old, place)) => {
                let comment = &self.text()[place.range()];
                Edit { place, text: comment.replacen(&old.to_string(), &version.to_string(), 1) }
            }
            None => {
                let text = format!("; Version: {version}{}", self.line_break());
                Edit { place: Span::at(0), text }
            }
        }
    }

    /// Puts `instruction` after `previous`, or else before the `first` instruction of the text. It
    /// is indented as its neighbour is.
    fn insert(&self, instruction: &str, previous: Option<Span>, first: Span) -> Edit {
        let neighbour = previous.unwrap_or(first);
        let Some(line) = self.line_of(neighbour) else {
            return match previous {
                Some(it) => Edit { place: Span::at(it.end), text: format!(" {instruction}") },
                None => Edit { place: Span::at(first.start), text: format!("{instruction} ") },
            };
        };
        let indentation = &self.text()[line.start as usize..neighbour.start as usize];
        let has_result = self.text()[neighbour.range()].starts_with('%');
        let width = if has_result && !indentation.is_empty() { OPCODE_COLUMN } else { 0 };
        let place = Span::at(if previous.is_some() { line.end } else { line.start });
        Edit { place, text: format!("{indentation:width$}{instruction}{}", self.line_break()) }
    }

    /// Removes an instruction, and its line unless a comment or another instruction is on that.
    fn remove(&self, instruction: Span) -> Edit {
        let is_bare = |line: &Span| !self.text()[line.range()].contains(';');
        let place = self.line_of(instruction).filter(is_bare).unwrap_or(instruction);
        Edit { place, text: String::new() }
    }

    /// The line of `instruction` with its line break, unless another instruction shares it.
    fn line_of(&self, instruction: Span) -> Option<Span> {
        let (head, tail) =
            (&self.text()[..instruction.start as usize], &self.text()[instruction.end as usize..]);
        let before = head.rsplit('\n').next()?;
        let (after, _) = tail.split_once('\n')?;
        let is_alone = before.trim().is_empty() && after.split(';').next()?.trim().is_empty();
        is_alone.then(|| {
            Span::new(
                instruction.start - before.len() as u32,
                instruction.end + after.len() as u32 + 1,
            )
        })
    }

    fn line_break(&self) -> &'static str {
        let first_line = self.text().split('\n').next().unwrap_or_default();
        if first_line.ends_with('\r') { "\r\n" } else { "\n" }
    }

    fn text(&self) -> &'a str {
        &self.source.text
    }
}

/// What an `OpCapability` or `OpExtension` declares, if the grammar has it.
pub fn declared_member(instruction: Instruction<'_>) -> Option<TripleMember> {
    match view::Extension::of(instruction) {
        Some(it) => Extension::named(&it.name()).map(TripleMember::Extension),
        None => {
            let value = view::Capability::of(instruction)?.word(view::Capability::CAPABILITY);
            Capability::from_value(value).map(TripleMember::Capability)
        }
    }
}
