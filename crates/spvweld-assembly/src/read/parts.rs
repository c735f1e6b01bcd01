//! Reads the functions of a long text side by side, with the result of reading it in one go.
//!
//! Each later part has a reader of its own, which reads the declarations and then jumps to the part.
//! The first reader adopts its words and renumbers their ids. If the part has a mistake, or needs
//! something of an earlier part, the first reader reads it again instead.

use std::ops::Range;

use memchr::memmem;

use super::Reader;
use super::ids::IdDefinition;
use crate::lexer::Lexer;

/// A reader at the end of its part, and how much it had when it started the part.
struct ReadPart<'a> {
    reader: Reader<'a>,
    first_word: usize,
    first_instruction: usize,
    first_id: u32,
}

impl<'a> Reader<'a> {
    /// Reads all of `text`, whose functions are cut into at most `part_count` parts.
    pub(super) fn of_whole(text: &'a str, part_count: usize) -> Reader<'a> {
        let mut reader = Reader::new(text, u32::MAX);
        let cuts = cuts(text, part_count);
        if let [declarations_end, _, _, ..] = cuts[..] {
            // These are no threads of the pool, so a query may start them.
            std::thread::scope(|scope| {
                let start = |cut: &[u32]| {
                    let part = cut[0]..cut[1];
                    let read = move || ReadPart::of(text, declarations_end, part);
                    (cut[0], std::thread::Builder::new().spawn_scoped(scope, read))
                };
                for (part_start, thread) in Vec::from_iter(cuts[1..].windows(2).map(start)) {
                    reader.read_through(part_start - 1);
                    let part = thread.ok().and_then(|it| it.join().expect("reading cannot panic"));
                    // The cut may be within a string or a comment.
                    if let Some(part) = part.filter(|_| reader.token.span.start == part_start) {
                        reader.adopt(part);
                    }
                }
            });
        }
        reader.read_through(u32::MAX);
        reader
    }

    /// Goes on to the end of `part`, unless that could differ from reading it.
    fn adopt(
        &mut self,
        ReadPart { reader, first_word, first_instruction, first_id }: ReadPart<'a>,
    ) {
        let defined_at = |id| match reader.ids.definition(id) {
            IdDefinition::At(offset) if offset as usize >= first_word => Some(offset),
            _ => None,
        };
        let name = |id: u32| reader.ids.name(id);
        let known = |id| if id < first_id { Some(id) } else { self.ids.find(name(id)) };
        let is_defined_twice = |id| {
            defined_at(id).is_some()
                && known(id).is_some_and(|own| self.ids.definition(own) != IdDefinition::Missing)
        };
        if !self.is_flawless() || (1..reader.ids.bound()).any(is_defined_twice) {
            return;
        }
        let shift = (self.words.len() - first_word) as u32;
        let mut own_ids = Vec::from_iter(0..reader.ids.bound());
        for id in 1..reader.ids.bound() {
            let (start, own) = (reader.ids.starts[id as usize], &mut own_ids[id as usize]);
            if id >= first_id {
                *own = self.ids.intern(name(id), start).expect("the part has read it as a name");
            }
            if let Some(offset) = defined_at(id) {
                self.ids.define(*own, start, offset + shift);
            }
        }
        let (text, starts) = (self.text.as_bytes(), &reader.token_starts[first_word..]);
        let renumber = |(&word, &start): (&u32, &u32)| match text[start as usize] {
            b'%' => own_ids[word as usize],
            _ => word,
        };
        self.words.extend(reader.words[first_word..].iter().zip(starts).map(renumber));
        self.token_starts.extend_from_slice(starts);
        let offsets = &reader.instruction_offsets[first_instruction..];
        self.instruction_offsets.extend(offsets.iter().map(|offset| offset + shift));
        (self.lexer, self.token, self.previous) = (reader.lexer, reader.token, reader.previous);
    }

    /// Whether all so far was read by the grammar, and with all that it depends on.
    fn is_flawless(&self) -> bool {
        self.errors.is_empty()
            && self.errors_about_ids.is_empty()
            && self.redefinitions.is_empty()
            && !self.has_guessed
    }
}

impl<'a> ReadPart<'a> {
    fn of(text: &'a str, declarations_end: u32, part: Range<u32>) -> Option<ReadPart<'a>> {
        let mut reader = Reader::new(text, u32::MAX);
        reader.read_through(declarations_end.checked_sub(1)?);
        let (first_word, first_id) = (reader.words.len(), reader.ids.bound());
        let first_instruction = reader.instruction_offsets.len();
        (reader.token.span.start == declarations_end).then_some(())?;
        reader.lexer = Lexer::at(text, part.start as usize);
        reader.token = reader.lexer.next_token();
        reader.read_through(part.end - 1);
        reader.is_flawless().then_some(ReadPart { reader, first_word, first_instruction, first_id })
    }
}

/// Where the first function starts, where each later part does, and the end of the text.
fn cuts(text: &str, part_count: usize) -> Vec<u32> {
    let function_from = |from: usize| {
        let opcode = from + memmem::find(&text.as_bytes()[from..], b"= OpFunction ")?;
        memchr::memrchr(b'%', &text.as_bytes()[..opcode])
    };
    let Some(first) = (part_count > 1).then(|| function_from(0)).flatten() else {
        return Vec::new();
    };
    let starts = (0..part_count).map(|part| first + (text.len() - first) / part_count * part);
    let mut cuts: Vec<_> =
        starts.filter_map(function_from).chain([text.len()]).map(|it| it as u32).collect();
    cuts.dedup();
    cuts
}
