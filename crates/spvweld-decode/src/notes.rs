//! What the reader of the text should know. Each kind of note is given once, at its first place.

use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::decode::{DROPPED, EXTENDED};

#[derive(Clone, Copy)]
pub(crate) enum Loss {
    Block,
    Name,
    Decoration,
    Bytes,
}

impl Loss {
    const ALL: [Loss; 4] = [Loss::Block, Loss::Name, Loss::Decoration, Loss::Bytes];

    fn message(self, count: u32) -> String {
        let s = if count == 1 { "" } else { "s" };
        match self {
            Loss::Block => format!("the text leaves out {count} block{s} that nothing reaches"),
            Loss::Name => format!("the text leaves out {count} name{s} that it has no place for"),
            Loss::Decoration => {
                format!("the text leaves out {count} decoration{s} of what is not used")
            }
            Loss::Bytes => format!("the text replaces what is not UTF-8 in {count} string{s}"),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    first: u32,
    count: u32,
}

#[derive(Default)]
pub(crate) struct Notes {
    extended: Option<Diagnostic<u32>>,
    losses: [Tally; Loss::ALL.len()],
}

impl Notes {
    /// Notes that MLIR cannot read what is at `offset`.
    #[cold]
    pub(crate) fn extended(&mut self, offset: u32, what: impl std::fmt::Display) {
        if self.extended.as_ref().is_none_or(|earlier| earlier.place > offset) {
            let message = format!("MLIR will not read this text, as it has no syntax for {what}");
            self.extended = Some(Diagnostic::new(EXTENDED, offset, message));
        }
    }

    #[cold]
    pub(crate) fn lost(&mut self, loss: Loss, offset: u32) {
        let tally = &mut self.losses[loss as usize];
        tally.first = if tally.count == 0 { offset } else { tally.first.min(offset) };
        tally.count += 1;
    }

    pub(crate) fn finish(self) -> Vec<Diagnostic<u32>> {
        let losses = Loss::ALL.into_iter().zip(self.losses).filter(|(_, tally)| tally.count > 0);
        let losses =
            losses.map(|(loss, it)| Diagnostic::new(DROPPED, it.first, loss.message(it.count)));
        let mut notes: Vec<_> = self.extended.into_iter().chain(losses).collect();
        notes.sort_by_key(|note| note.place);
        notes
    }
}
