//! The errors about ids, which are only known at the end of the text.
//!
//! A slip in a result id leaves the id that was meant undefined, and defines another that is either
//! unused or defined twice. That is one mistake, so it gets one error, on the line of the slip.

use rustc_hash::FxHashSet;
use spvweld_binary::HEADER_WORDS;
use spvweld_diagnostics::codes::syntax;
use spvweld_diagnostics::limits::MAX_ID_BOUND;
use spvweld_diagnostics::{Diagnostic, Span, closest};

use super::Reader;
use super::errors::with_replacement;
use super::ids::IdDefinition;

/// An operand that is an id.
#[derive(Clone, Copy)]
struct IdUse {
    id: u32,
    /// Where its token starts.
    start: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn report_ids(&mut self) {
        let is_missing = |&id: &u32| self.ids.definition(id) == IdDefinition::Missing;
        let mut undefined: Vec<u32> = (1..self.ids.bound()).filter(is_missing).collect();
        let uses = if undefined.is_empty() { Vec::new() } else { self.id_uses() };

        let redefined: FxHashSet<u32> = self.redefinitions.iter().map(|&(id, _)| id).collect();
        for (id, error) in std::mem::take(&mut self.errors_about_ids) {
            match self.ids.definition(id) {
                _ if redefined.contains(&id) => {}
                IdDefinition::At(_) => {
                    self.errors.push(error.with_related(self.id_span(id), "it is defined here"))
                }
                // Without any other error, the definition is raw words, which are not understood.
                IdDefinition::Unreadable if self.errors.is_empty() => self.errors.push(error),
                IdDefinition::Unreadable | IdDefinition::Missing => {}
            }
        }
        if self.ids.bound() > MAX_ID_BOUND {
            let message =
                format!("a module may have {} ids, and this is one more", MAX_ID_BOUND - 1);
            self.errors.push(Diagnostic::new(syntax::LIMIT, self.id_span(MAX_ID_BOUND), message));
        }
        let redefinitions = std::mem::take(&mut self.redefinitions);
        for &(id, place) in &redefinitions {
            let meant = match undefined[..] {
                [only] if redefinitions.len() == 1 => Some(only),
                _ if self.may_search() => self.closest_id(id, &undefined),
                _ => None,
            };
            if let Some(meant) = meant {
                undefined.retain(|&id| id != meant);
            }
            self.errors.push(self.redefinition(id, place, meant, &uses));
        }
        if !undefined.is_empty() {
            self.report_undefined(&undefined, &uses);
        }
    }

    /// The uses in the instructions that were read, and those that kept one from being read.
    fn id_uses(&self) -> Vec<IdUse> {
        let is_use = |it: &IdUse| {
            self.text.as_bytes().get(it.start as usize) == Some(&b'%')
                && (self.ids.starts.get(it.id as usize) != Some(&it.start)
                    || self.ids.definition(it.id) == IdDefinition::Missing)
        };
        let words = self.words.iter().zip(&self.token_starts).skip(HEADER_WORDS);
        let read = words.map(|(&id, &start)| IdUse { id, start }).filter(is_use);
        let unread = self.errors_about_ids.iter();
        read.chain(unread.map(|(id, error)| IdUse { id: *id, start: error.place.start })).collect()
    }

    /// The error for `id`, which is defined again at `second`. One of its two definitions may have
    /// been `meant` for an id that has none.
    fn redefinition(
        &self,
        id: u32,
        second: Span,
        meant: Option<u32>,
        uses: &[IdUse],
    ) -> Diagnostic {
        let (name, first) = (self.id_name(id), self.id_span(id));
        let at = |place| {
            Diagnostic::new(syntax::REDEFINED_ID, place, format!("`%{name}` is defined twice"))
        };
        let at_second = at(second).with_related(first, "it is first defined here");
        let Some(meant) = meant else { return at_second };
        // An id that is used between the two definitions belongs to the first. Failing that, the id
        // that is used sooner most likely belongs to the nearer one.
        let is_telling = |it: &&IdUse| {
            [id, meant].contains(&it.id) && it.start > first.start && it.start != second.start
        };
        let next_use = uses.iter().filter(is_telling).min_by_key(|it| it.start);
        let error = match next_use.is_some_and(|it| (it.id == meant) == (it.start < second.start)) {
            true => at(first).with_related(second, "it is defined again here"),
            false => at_second,
        };
        let (used, meant) = (self.id_span(meant), self.id_name(meant));
        error
            .with_related(used, format!("`%{meant}` is used here, but is not defined"))
            .with_help(format!("was one of the two meant to define `%{meant}`?"))
    }

    fn report_undefined(&mut self, undefined: &[u32], uses: &[IdUse]) {
        let mut use_counts = vec![0u32; self.ids.bound() as usize];
        for it in uses {
            if let Some(count) = use_counts.get_mut(it.id as usize) {
                *count += 1;
            }
        }
        let named =
            self.ids.named().filter(|it| self.ids.definition(it.1) != IdDefinition::Missing);
        let defined: Vec<(&str, u32)> = named.collect();
        for &id in undefined {
            let message = format!("`%{}` is not defined", self.id_name(id));
            let mut error = Diagnostic::new(syntax::UNDEFINED_ID, self.id_span(id), message);
            if self.may_search() {
                error = self.with_likely_slip(error, id, &defined, &use_counts);
            }
            self.errors.push(error);
        }
    }

    /// Adds a suggestion to the `error` for the undefined `id`, and moves it to a result id if the
    /// slip is more likely there than in the uses.
    fn with_likely_slip(
        &self,
        error: Diagnostic,
        id: u32,
        defined: &[(&str, u32)],
        use_counts: &[u32],
    ) -> Diagnostic {
        let name = self.id_name(id);
        // Every number is near many others, so only a name that has the whole number in it counts.
        let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
        let is_unused = |id: u32| {
            use_counts[id as usize] == 0 && matches!(self.ids.definition(id), IdDefinition::At(_))
        };
        let unused =
            defined.iter().filter(|it| is_unused(it.1) && (!is_number || it.0.starts_with(name)));
        let similar = closest(name, unused.clone().map(|it| it.0))
            .and_then(|found| unused.clone().find(|it| it.0 == found));
        // One use and one definition that differ do not tell which of them is wrong.
        if let Some(&(found, other)) = similar
            && (is_number || use_counts[id as usize] > 1)
        {
            let message = format!("{}, and `%{found}` is never used", error.message);
            let moved = Diagnostic::new(syntax::UNDEFINED_ID, self.id_span(other), message)
                .with_related(error.place, format!("`%{name}` is first used here"));
            return with_replacement(moved, format!("%{name}"));
        }
        match (closest(name, defined.iter().map(|it| it.0)).filter(|_| !is_number), similar) {
            (Some(found), Some(&(unused, other))) if found == unused => {
                with_replacement(error, format!("%{found}"))
                    .with_related(self.id_span(other), format!("`%{found}` is never used"))
            }
            (Some(found), _) => with_replacement(error, format!("%{found}")),
            (None, _) => error,
        }
    }

    /// The one of `candidates` whose name is nearest to that of `id`, if any is near.
    fn closest_id(&self, id: u32, candidates: &[u32]) -> Option<u32> {
        let found = closest(self.id_name(id), candidates.iter().map(|&it| self.id_name(it)))?;
        candidates.iter().copied().find(|&it| self.id_name(it) == found)
    }

    /// The definition of `id`, or else its first use.
    fn id_span(&self, id: u32) -> Span {
        self.token_at(self.ids.starts[id as usize]).span
    }

    /// The name of `id`, without its `%`.
    fn id_name(&self, id: u32) -> &'a str {
        self.text[self.id_span(id).range()].trim_start_matches('%')
    }
}
