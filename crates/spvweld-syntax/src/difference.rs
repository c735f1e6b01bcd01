//! The one stretch outside of which two texts are the same.

use spvweld_diagnostics::Span;

/// Comparing this much at a time lets the processor do it in wide steps.
const CHUNK_BYTES: usize = 512;

/// Both spans start at the same offset, and lie between characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub old: Span,
    pub new: Span,
}

impl Difference {
    pub fn between(old: &str, new: &str) -> Difference {
        let (a, b) = (old.as_bytes(), new.as_bytes());
        let start = common_length(a.chunks(CHUNK_BYTES).zip(b.chunks(CHUNK_BYTES)), |a, b| {
            a.iter().zip(b).take_while(|(a, b)| a == b).count()
        });
        let start = old.floor_char_boundary(start);
        let (a, b) = (&a[start..], &b[start..]);
        let tail = common_length(a.rchunks(CHUNK_BYTES).zip(b.rchunks(CHUNK_BYTES)), |a, b| {
            a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
        });
        let tail = old.len() - old.ceil_char_boundary(old.len() - tail);
        Difference { old: (start..old.len() - tail).into(), new: (start..new.len() - tail).into() }
    }

    /// Where `span` of the old text is in the new one, unless the stretch reaches into it.
    pub fn follow(self, span: Span) -> Option<Span> {
        let moved = |offset: u32| offset - self.old.end + self.new.end;
        if span.end <= self.old.start {
            return Some(span);
        }
        (span.start >= self.old.end).then(|| Span::new(moved(span.start), moved(span.end)))
    }
}

fn common_length<'a>(
    chunks: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    within: impl Fn(&[u8], &[u8]) -> usize,
) -> usize {
    let mut length = 0;
    for (a, b) in chunks {
        if a != b {
            return length + within(a, b);
        }
        length += a.len();
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_stretch_between_characters() {
        let padding = "x".repeat(1500);
        for (old, new) in [("é", "è"), ("", "ab"), ("ab", ""), ("á", "š")] {
            let texts = [old, new].map(|it| format!("{padding}{it}{padding}"));
            let found = Difference::between(&texts[0], &texts[1]);
            assert_eq!([&texts[0][found.old.range()], &texts[1][found.new.range()]], [old, new]);
            let last = |text: &str| Span::from(text.len() - 1..text.len());
            assert_eq!(found.follow(last(&texts[0])), Some(last(&texts[1])));
        }
    }
}
