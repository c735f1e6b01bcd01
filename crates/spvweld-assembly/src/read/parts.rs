//! Reads the functions of a long text side by side, with the result of reading it in one go.
//!
//! Each later part has a reader of its own, which reads the premises and then jumps to the part.
//! Premises are the few declarations that decide how operands in functions are read. The first
//! reader adopts the part's words and renumbers their ids. If the part has a mistake, or needs
//! something else from before it, the first reader reads it again instead.

use std::ops::Range;

use memchr::memmem;

use super::Reader;
use super::ids::IdDefinition;
use crate::lexer::Lexer;

/// An import names the set of `OpExtInst`, and an integer type gives the width of a case of `OpSwitch`.
const PREMISES: [&str; 2] = ["= OpExtInstImport ", "= OpTypeInt "];

/// A reader at the end of its part, and how much it had when it started the part.
struct ReadPart<'a> {
    reader: Reader<'a>,
    first_word: usize,
    first_instruction: usize,
}

impl<'a> Reader<'a> {
    /// Reads all of `text`, which is cut into at most `part_count` parts.
    pub(super) fn of_whole(text: &'a str, part_count: usize) -> Reader<'a> {
        let mut reader = Reader::new(text, u32::MAX);
        // These are no threads of the pool, so a query may start them.
        std::thread::scope(|scope| {
            let start = |part: Range<u32>| {
                let part_start = part.start;
                let read = move || ReadPart::of(text, part);
                (part_start, std::thread::Builder::new().spawn_scoped(scope, read))
            };
            for (part_start, thread) in Vec::from_iter(later_parts(text, part_count).map(start)) {
                reader.read_through(part_start - 1);
                let part = thread.ok().and_then(|it| it.join().expect("reading cannot panic"));
                // The cut may be within a string or a comment.
                if let Some(part) = part.filter(|_| reader.token.span.start == part_start) {
                    reader.adopt(part);
                }
            }
        });
        reader.read_through(u32::MAX);
        reader
    }

    /// Goes on to the end of `part`, unless that could differ from reading it.
    fn adopt(&mut self, ReadPart { reader, first_word, first_instruction }: ReadPart<'a>) {
        let ids = &reader.ids;
        let known = (1..ids.bound()).map(|id| self.ids.find(ids.name(id)).unwrap_or(0));
        let mut own_ids = Vec::from_iter([0].into_iter().chain(known));
        let agrees = |(id, &own): (u32, &u32)| match ids.definition(id) {
            // What looks like a premise may be within a string or a comment too.
            IdDefinition::At(offset) if (offset as usize) < first_word => {
                matches!(self.ids.definition(own), IdDefinition::At(_))
                    && self.ids.starts[own as usize] == ids.starts[id as usize]
            }
            IdDefinition::At(_) => own == 0 || self.ids.definition(own) == IdDefinition::Missing,
            _ => true,
        };
        if !self.is_flawless() || !(0..).zip(&own_ids).all(agrees) {
            return;
        }
        let shift = (self.words.len() - first_word) as u32;
        for (id, own) in (0..).zip(&mut own_ids).skip(1) {
            let start = ids.starts[id as usize];
            if *own == 0 {
                *own =
                    self.ids.intern(ids.name(id), start).expect("the part has read it as a name");
            }
            if let IdDefinition::At(offset) = ids.definition(id)
                && offset as usize >= first_word
            {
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

    /// Jumps to the start of `range`, and reads every instruction that starts in it.
    fn read_within(&mut self, range: Range<u32>) {
        self.lexer = Lexer::at(self.text, range.start as usize);
        self.token = self.lexer.next_token();
        self.read_through(range.end - 1);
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
    fn of(text: &'a str, part: Range<u32>) -> Option<ReadPart<'a>> {
        let mut reader = Reader::new(text, u32::MAX);
        let declarations = &text[..function_from(text, 0)? as usize];
        for premise in PREMISES {
            for equals in memmem::find_iter(declarations.as_bytes(), premise) {
                let start = result_before(text, equals)?;
                reader.read_within(start..start + 1);
                reader.is_flawless().then_some(())?;
            }
        }
        let (first_word, first_instruction) =
            (reader.words.len(), reader.instruction_offsets.len());
        reader.read_within(part);
        reader.is_flawless().then_some(ReadPart { reader, first_word, first_instruction })
    }
}

/// The parts after the first. Each starts with a function.
fn later_parts(text: &str, part_count: usize) -> impl Iterator<Item = Range<u32>> {
    let starts =
        (1..part_count).map_while(|part| function_from(text, text.len() / part_count * part));
    let mut cuts = Vec::from_iter(starts.filter(|&it| it > 0).chain([text.len() as u32]));
    cuts.dedup();
    (1..cuts.len()).map(move |index| cuts[index - 1]..cuts[index])
}

/// Where the first function starts whose opcode is after `offset`.
fn function_from(text: &str, offset: usize) -> Option<u32> {
    result_before(text, offset + memmem::find(&text.as_bytes()[offset..], b"= OpFunction ")?)
}

fn result_before(text: &str, equals: usize) -> Option<u32> {
    memchr::memrchr(b'%', &text.as_bytes()[..equals]).map(|start| start as u32)
}
