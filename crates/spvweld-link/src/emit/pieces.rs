//! A linked module as a list of pieces.
//!
//! Most of a module is its functions. They stay in their inputs, and are renumbered a run at a time
//! when the words are asked for, so a module that goes to a file is never in memory as a whole.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use spvweld_binary::Object;

use super::SectionJob;
use super::functions::FunctionPart;

/// A run has at most this many words, unless it is a single piece.
const RUN_WORDS: usize = 32 << 10;

/// The words of a linked module.
#[derive(Clone)]
pub struct LinkedWords(pub(super) Vec<Piece>);

#[derive(Clone)]
pub(super) enum Piece {
    Words(Arc<Vec<u32>>),
    Object(Arc<Object>),
    Functions { job: Arc<SectionJob>, part: FunctionPart, word_count: usize },
}

/// Consecutive words of a linked module, which can be made without the others.
#[derive(Clone, Copy)]
pub struct WordRun<'a>(&'a [Piece]);

impl LinkedWords {
    /// The words in order, in runs that are long enough to be worth a system call.
    pub fn runs(&self) -> impl Iterator<Item = WordRun<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let mut word_count = 0;
            let fitting = rest.iter().take_while(|piece| {
                word_count += piece.word_count();
                word_count <= RUN_WORDS
            });
            rest.split_off(..fitting.count().max(1)).map(WordRun)
        })
    }

    pub fn words(&self) -> Cow<'_, [u32]> {
        WordRun(&self.0).words()
    }
}

impl<'a> WordRun<'a> {
    pub fn word_count(self) -> usize {
        self.0.iter().map(Piece::word_count).sum()
    }

    pub fn words(self) -> Cow<'a, [u32]> {
        match self.0 {
            [Piece::Words(words)] => return Cow::Borrowed(words),
            [Piece::Object(object)] => return Cow::Borrowed(object.words()),
            _ => {}
        }
        // With one size for most runs, the allocator hands out the same memory again.
        let mut output = Vec::with_capacity(self.word_count().max(RUN_WORDS));
        for piece in self.0 {
            match piece {
                Piece::Words(words) => output.extend_from_slice(words),
                Piece::Object(object) => output.extend_from_slice(object.words()),
                Piece::Functions { job, part, .. } => job.append_functions(*part, &mut output),
            }
        }
        debug_assert_eq!(output.len(), self.word_count());
        Cow::Owned(output)
    }
}

impl Piece {
    pub(super) fn word_count(&self) -> usize {
        match self {
            Piece::Words(words) => words.len(),
            Piece::Object(object) => object.words().len(),
            Piece::Functions { word_count, .. } => *word_count,
        }
    }
}

impl From<Vec<u32>> for LinkedWords {
    fn from(words: Vec<u32>) -> LinkedWords {
        LinkedWords(vec![Piece::Words(Arc::new(words))])
    }
}

impl From<Arc<Object>> for LinkedWords {
    fn from(object: Arc<Object>) -> LinkedWords {
        LinkedWords(vec![Piece::Object(object)])
    }
}

impl fmt::Debug for LinkedWords {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LinkedWords({} words)", WordRun(&self.0).word_count())
    }
}
