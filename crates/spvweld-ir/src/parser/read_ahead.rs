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
use super::{Aliases, Parse, ParseOptions, Parser};
use crate::{Body, OpId, OpState};

/// The nesting at which a function is read ahead. It then keeps to the limit at any lesser depth.
const ASSUMED_DEPTH: u32 = 16;

/// Gives the same as [`super::parse`], for a whole file that is not recorded. No query may call it.
pub fn parse_on_all_cores(text: &str, options: ParseOptions<'_>) -> Parse {
    debug_assert!(!options.record && options.holes.is_empty() && options.file_aliases.is_none());
    let ahead = ReadAhead::new(text, options);
    rayon::in_place_scope(|scope| {
        (1..rayon::current_num_threads()).for_each(|_| scope.spawn(|_| ahead.work()));
        ahead.parse()
    })
}

struct ReadAhead<'a> {
    text: &'a str,
    options: ParseOptions<'a>,
    functions: Vec<FunctionSlot>,
    /// How many functions, from the last one, a thread has taken on.
    claimed: AtomicUsize,
    /// The aliases that are defined before the first function.
    aliases: OnceLock<Aliases>,
}

pub(super) struct FunctionSlot {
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
    fn new(text: &'a str, options: ParseOptions<'a>) -> ReadAhead<'a> {
        // The main parser would only wait for a function that is most of the text.
        let spans = split_items(text).functions.into_iter();
        let spans = spans.filter(|span| span.len() as usize <= text.len() / 2);
        let slot = |span| FunctionSlot { span, state: Mutex::new(SlotState::Unread) };
        let functions = spans.map(slot).collect();
        ReadAhead { text, options, functions, claimed: 0.into(), aliases: OnceLock::new() }
    }

    fn parse(&self) -> Parse {
        let mut parser = Parser::new(self.text, self.options, (0..self.text.len()).into());
        parser.ahead = &self.functions;
        // Passes follow, which add several ops for each of these.
        parser.body = Body::with_capacity(Body::grown_size(self.text.len() / 40));
        parser.parse()
    }

    /// Reads functions until it meets the main parser, or a function that cannot be adopted.
    fn work(&self) {
        let claim = || self.functions.iter().nth_back(self.claimed.fetch_add(1, Ordering::Relaxed));
        while let Some(slot) = claim() {
            let aliases = self.aliases.get_or_init(|| self.leading_aliases());
            let mut state = slot.state.lock().expect("parsing does not panic");
            let is_unread = matches!(*state, SlotState::Unread);
            match is_unread.then(|| self.read(slot.span, aliases)).flatten() {
                Some(function) => *state = SlotState::Read(Box::new(function)),
                None => return,
            }
        }
    }

    fn leading_aliases(&self) -> Aliases {
        let before = &self.text[..self.functions[0].span.start as usize];
        super::parse(before, ParseOptions::default()).body.aliases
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
        while let [slot, rest @ ..] = self.ahead
            && slot.span.start <= self.token.span.start
        {
            self.ahead = rest;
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
        // Outside any region the parts of a signature count towards the limit on aliases.
        let is_alike = slot.span.start == self.token.span.start
            && self.depth <= ASSUMED_DEPTH
            && (self.depth > 0 || expansion.aliases == 0)
            && self.old_op.is_none()
            && self.scopes.is_empty()
            && self.body.value_count() + body.value_count() <= self.text.len();
        if !is_alike || !self.expansion.try_add(expansion, self.text.len()) {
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

    /// Has all that can be read ahead read first. It gives how many functions that are.
    fn assert_same_as_alone(text: &str) -> usize {
        let options = ParseOptions { keep_names: true, ..ParseOptions::default() };
        let ahead = ReadAhead::new(text, options);
        // Each call stops at one function that cannot be adopted.
        ahead.functions.iter().for_each(|_| ahead.work());
        let is_read = |it: &&FunctionSlot| matches!(*it.state.lock().unwrap(), SlotState::Read(_));
        let count = ahead.functions.iter().filter(is_read).count();
        assert_eq!(ahead.parse(), super::super::parse(text, options), "{text}");
        count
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
