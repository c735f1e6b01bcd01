//! Bounds what text repeats. A binary has a constant, a type or what a phi takes from a block once,
//! and text has it at each use, so a small binary can stand for a text that no memory holds.

use spvweld_binary::Object;
use spvweld_diagnostics::limits::max_repeated_parts;
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_ir::Type;

use crate::Decoding;

pub(crate) struct DecodeBudget {
    limit: u64,
    spent: u64,
}

impl DecodeBudget {
    pub(crate) fn of(object: &Object) -> DecodeBudget {
        DecodeBudget { limit: max_repeated_parts(object.words().len()), spent: 0 }
    }

    /// Takes so many `parts` for the instruction at `offset`, or none if they are too many.
    #[inline]
    pub(crate) fn spend(&mut self, parts: usize, offset: u32) -> Decoding {
        if parts as u64 > self.limit - self.spent {
            let message = format!(
                "the text would repeat more than {} parts of constants, phis, types and paths",
                self.limit
            );
            return Err(Box::new(Diagnostic::new(codes::decode::NO_TEXT_FORM, offset, message)));
        }
        self.spent += parts as u64;
        Ok(())
    }
}

/// About how many parts `ty` has, written out.
pub(crate) fn parts_in(ty: Type) -> usize {
    (ty.written_size() / 8) as usize
}
