//! Parses a large text on all cores.
//!
//! The main parser reads from the start, as always. Meanwhile other threads parse single functions,
//! from the last one backwards. When the main parser arrives at such a function it adopts the
//! result, but only if it would have built exactly the same. So the threads decide nothing but the
//! time, and every diagnostic comes from the main parser.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use spvweld_diagnostics::Span;
use spvweld_syntax::{Token, split_items};

use super::aliases::Expansion;
use super::{Aliases, BYTES_PER_OP, Parse, ParseOptions, Parser};
use crate::{Body, OpId, OpState};

/// A thread parses as if the function were nested this deep. The result is then within the limit on
/// nesting at any real depth up to this one.
const ASSUMED_DEPTH: u32 = 16;

/// Only functions this near the end of the text are read ahead, since their IR is in memory twice
/// until it is adopted.
const MAX_READ_AHEAD_BYTES: usize = 32 << 20;

/// Gives the same as [`super::parse`] for a whole file, with no option but `keep_names`. It uses the
/// pool of threads, which a salsa query must not do.
pub fn parse_on_all_cores(text: &str, options: ParseOptions<'_>) -> Parse {
    debug_assert!(!options.record && options.holes.is_empty() && options.file_aliases.is_none());
    let has_workers = rayon::current_num_threads() > 1;
    let functions = if has_workers { split_items(text).functions } else { Vec::new() };
    let ahead = ReadAhead::new(text, options, functions);
    rayon::in_place_scope(|scope| {
        ahead
            .parse(|| (1..rayon::current_num_threads()).for_each(|_| scope.spawn(|_| ahead.work())))
    })
}

struct ReadAhead<'a> {
    text: &'a str,
    options: ParseOptions<'a>,
    functions: Vec<FunctionSlot>,
    /// How many functions, from the last one, a thread has taken on.
    claimed: AtomicUsize,
    /// The aliases that the main parser had when it arrived at the first function.
    aliases: OnceLock<Aliases>,
}

/// What the main parser knows of the other threads.
#[derive(Default)]
pub(super) struct FunctionsAhead<'a> {
    /// The functions that it has not passed yet.
    slots: &'a [FunctionSlot],
    /// Starts the threads, with the aliases that are defined so far.
    start: Option<&'a dyn Fn(&Aliases)>,
}

struct FunctionSlot {
    span: Span,
    /// A thread holds the lock while it parses the function, so the main parser waits for it.
    state: Mutex<SlotState>,
}

enum SlotState {
    Unread,
    Read(Box<ReadFunction>),
    /// The main parser has been here.
    Passed,
}

struct ReadFunction {
    body: Body,
    late_locations: Vec<(Option<OpId>, Token)>,
    expansion: Expansion,
}

impl<'a> ReadAhead<'a> {
    fn new(text: &'a str, options: ParseOptions<'a>, spans: Vec<Span>) -> ReadAhead<'a> {
        // The main parser would only wait for a function that is most of the text.
        let spans = spans.into_iter().filter(|span| span.len() as usize <= text.len() / 2);
        let slot = |span| FunctionSlot { span, state: Mutex::new(SlotState::Unread) };
        let functions = spans.map(slot).collect();
        ReadAhead { text, options, functions, claimed: 0.into(), aliases: OnceLock::new() }
    }

    /// Runs the main parser, which calls `start_workers` when it arrives at the first function.
    fn parse(&self, start_workers: impl Fn()) -> Parse {
        let start = |aliases: &Aliases| {
            self.aliases.get_or_init(|| aliases.clone());
            start_workers();
        };
        let mut parser = Parser::new(self.text, self.options, (0..self.text.len()).into());
        parser.ahead = FunctionsAhead { slots: &self.functions, start: Some(&start) };
        parser.body = Body::with_room_for_passes(self.text.len() / BYTES_PER_OP);
        parser.parse()
    }

    /// Reads functions until it meets the main parser, or a function that cannot be adopted.
    fn work(&self) {
        let aliases = self.aliases.get().expect("the main parser has started the workers");
        let claim = || self.functions.iter().nth_back(self.claimed.fetch_add(1, Ordering::Relaxed));
        let is_near_end =
            |it: &&FunctionSlot| self.text.len() - it.span.start as usize <= MAX_READ_AHEAD_BYTES;
        while let Some(slot) = claim().filter(is_near_end) {
            let mut state = slot.state.lock().expect("parsing does not panic");
            let is_unread = matches!(*state, SlotState::Unread);
            match is_unread.then(|| self.read(slot.span, aliases)).flatten() {
                Some(function) => *state = SlotState::Read(Box::new(function)),
                None => return,
            }
        }
    }

    /// The function at `span`, unless it has a fault or changes how the rest of the text is read.
    fn read(&self, span: Span, aliases: &Aliases) -> Option<ReadFunction> {
        let options = ParseOptions { file_aliases: Some(aliases), ..self.options };
        let mut parser = Parser::new(self.text, options, span);
        parser.depth = ASSUMED_DEPTH;
        parser.operation();
        parser.finish_values();
        let is_plain = parser.diagnostics.is_empty()
            && parser.previous_end == span.end
            && parser.old_op.is_none()
            && parser.awaited_aliases.is_empty()
            && parser.body.value_count() <= span.len() as usize
            && parser.body.all_ops_mut().all(|op| op.state == OpState::Whole);
        let Parser { body, late_locations, expansion, .. } = parser;
        is_plain.then_some(ReadFunction { body, late_locations, expansion })
    }
}

impl Parser<'_> {
    /// Takes the op at the current token from another thread, if one has read it.
    #[inline]
    pub(super) fn adopt_function(&mut self) -> bool {
        while let [slot, rest @ ..] = self.ahead.slots
            && slot.span.start <= self.token.span.start
        {
            self.ahead.slots = rest;
            if let Some(start) = self.ahead.start.take() {
                start(&self.body.aliases);
            }
            if self.adopt(slot) {
                return true;
            }
        }
        false
    }

    #[inline(never)]
    fn adopt(&mut self, slot: &FunctionSlot) -> bool {
        let mut state = slot.state.lock().expect("parsing does not panic");
        let SlotState::Read(function) = std::mem::replace(&mut *state, SlotState::Passed) else {
            return false;
        };
        let ReadFunction { body, late_locations, expansion } = *function;
        // At depth 0, the types of a signature count towards the limit on what aliases stand for.
        let has_same_limits = self.depth <= ASSUMED_DEPTH
            && (self.depth > 0 || expansion.aliases == 0)
            && self.body.value_count() + body.value_count() <= self.text.len();
        // An earlier op in the spelling of 2021 changes how attributes are read, and a value that
        // is visible here changes what an opaque op mentions.
        let has_same_context = self.old_op.is_none() && self.scopes.is_empty();
        let is_here = slot.span.start == self.token.span.start;
        if !(is_here
            && has_same_limits
            && has_same_context
            && self.expansion.try_add(expansion, self.text.len()))
        {
            return false;
        }
        let new_op = self.body.append_body(self.block, body);
        let late_locations = late_locations.into_iter();
        self.late_locations.extend(late_locations.map(|(op, alias)| (op.map(&new_op), alias)));
        self.seek(slot.span.end);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads ahead all that can be, before the main parser goes on. Returns the number of functions
    /// that were read ahead.
    fn assert_same_as_alone(text: &str) -> usize {
        let options = ParseOptions { keep_names: true, ..ParseOptions::default() };
        let ahead = ReadAhead::new(text, options, split_items(text).functions);
        let count = std::cell::Cell::new(0);
        let is_read = |it: &&FunctionSlot| matches!(*it.state.lock().unwrap(), SlotState::Read(_));
        let parse = ahead.parse(|| {
            // Each call stops at one function that cannot be adopted.
            ahead.functions.iter().for_each(|_| ahead.work());
            count.set(ahead.functions.iter().filter(is_read).count());
        });
        assert_eq!(parse, super::super::parse(text, options), "{text}");
        count.get()
    }

    fn function(name: &str, ops: &str) -> String {
        format!("func.func @{name}(%n: index) {{\n{ops}\nreturn\n}}\n")
    }

    /// `ops` in a function between two others.
    fn file(before: &str, ops: &str, after: &str) -> String {
        let plain =
            "%one = arith.constant 1 : i32\n// This keeps the others below half of the text.";
        let others = ["a", "b"].map(|name| function(name, &plain.replace("//", &"/".repeat(900))));
        format!("{before}\n{}{}{}{after}", others[0], function("f", ops), others[1])
    }

    #[test]
    fn adopted_functions_give_the_same_body() {
        let bodies = [
            "cf.br ^late\n^early:\n%sum = arith.addi %x, %x : index\nreturn\n\
             ^late:\n%x = arith.addi %n, %n : index\ncf.br ^early\n^end:",
            "%r = scf.for %i = %n to %n step %n iter_args(%k = %n) -> index {\nscf.yield %k : index\n}",
            "other.loop %i = %n {\nother.use %i\n}\ncall @a(%n) : (index) -> ()",
            "%m = affine.apply #map(%n) loc(#late)",
        ];
        for ops in bodies {
            for (open, close) in [("module {", "}"), ("", "")] {
                let before = format!("#map = affine_map<(d0) -> (d0 + 1)>\n{open}");
                let text = file(&before, ops, &format!("{close}\n#late = loc(\"a.c\":1:2)"));
                assert_eq!(super::super::parse(&text, ParseOptions::default()).diagnostics, []);
                assert_eq!(assert_same_as_alone(&text), 3, "{text}");
            }
        }
    }

    #[test]
    fn a_function_that_depends_on_its_place_is_read_there() {
        let deep = ["module {\n".repeat(255), "}\n".repeat(255)];
        let texts = [
            file("%outer = arith.constant 1 : i32", "%x = arith.addi %outer, %outer : i32", ""),
            file("%outer = arith.constant 1 : i32", "other.use %outer", ""),
            file("#needed = 1 : i32", "other.use #needed", ""),
            file("", "%m = affine.apply #map(%n)", "#map = affine_map<(d0) -> (d0)>"),
            file("module {\n#map = affine_map<(d0) -> (d0)>", "%m = affine.apply #map(%n)", "}"),
            file("#broken = [", "%x = arith.constant #broken", ""),
            file("", "%x = spv.Constant 1 : i32", ""),
            file("", "%x:60000 = other.many\n%y:60000 = other.many", ""),
            file("", "scf.if %n {", ""),
            file("module {", "%x = arith.addi %n", ""),
            file(&deep[0], "other.region {\nother.op\n}", &deep[1]),
        ];
        let check = move || texts.iter().for_each(|text| _ = assert_same_as_alone(text));
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn(check);
        thread.unwrap().join().unwrap();
    }
}
