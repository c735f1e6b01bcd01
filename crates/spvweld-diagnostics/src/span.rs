use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A range of bytes in some text.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// The empty span at `offset`, where an insertion goes.
    #[inline]
    pub const fn at(offset: u32) -> Span {
        Span::new(offset, offset)
    }

    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub const fn len(self) -> u32 {
        self.end - self.start
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether a cursor at `offset` is in the span or at either end of it.
    pub const fn touches(self, offset: u32) -> bool {
        self.start <= offset && offset <= self.end
    }

    pub const fn shifted(self, by: u32) -> Span {
        Span::new(self.start + by, self.end + by)
    }
}

impl From<Range<usize>> for Span {
    /// Offsets fit, since no input is longer than [`crate::limits::MAX_INPUT_BYTES`].
    #[inline]
    fn from(range: Range<usize>) -> Span {
        Span::new(range.start as u32, range.end as u32)
    }
}
