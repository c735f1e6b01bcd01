//! A digest of the grammar with one small row an opcode. Most instructions are some ids and then
//! some numbers, and for those the row replaces a walk of the operands.

use spvweld_spec::grammar::{self, Category, Kind, OPCODE_LIMIT, Quantifier};
use spvweld_spec::spirv::MemoryAccess;

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// The index of the result id, or zero.
    pub(crate) result_index: u8,
    /// An instruction of this many words to `max_words` has only ids and plain numbers.
    min_words: u8,
    max_words: u16,
    /// How many words at most are ids. They come first.
    max_ids: u16,
    /// Whether the words beyond `min_words` come in pairs.
    has_pairs: bool,
    /// Whether memory operands may follow `max_words`.
    has_memory_access: bool,
}

// With this size, finding a row takes no multiplication.
const _: () = assert!(size_of::<Shape>() == 8);

/// The last row stands for all higher opcodes.
static SHAPES: [Shape; OPCODE_LIMIT + 1] = {
    let mut shapes = [Shape::IRREGULAR; OPCODE_LIMIT + 1];
    let mut row = 0;
    while row < grammar::instructions().len() {
        let instruction = &grammar::instructions()[row];
        shapes[instruction.opcode as usize] = Shape::new(instruction);
        row += 1;
    }
    shapes
};

impl Shape {
    const IRREGULAR: Shape = Shape {
        result_index: 0,
        min_words: 0,
        max_words: 0,
        max_ids: 0,
        has_pairs: false,
        has_memory_access: false,
    };

    #[inline]
    pub(crate) fn of(opcode: u32) -> &'static Shape {
        &SHAPES[OPCODE_LIMIT.min(opcode as usize)]
    }

    /// How many words after the first are ids, if the instruction is well formed and has no other
    /// ids. `None` calls for a walk.
    #[inline]
    pub(crate) fn leading_ids(&self, words: &[u32]) -> Option<usize> {
        let word_count = words.len();
        let fits = usize::from(self.min_words) <= word_count
            && word_count <= usize::from(self.max_words)
            && (word_count ^ usize::from(self.min_words)) & usize::from(self.has_pairs) == 0;
        (fits || self.is_only_aligned(words)).then(|| (word_count - 1).min(self.max_ids.into()))
    }

    #[inline]
    pub(crate) fn is_only_aligned(&self, words: &[u32]) -> bool {
        const ALIGNED: u32 = MemoryAccess::ALIGNED.bits();
        self.has_memory_access && matches!(words.get(self.max_words.into()..), Some([ALIGNED, _]))
    }

    const fn new(instruction: &grammar::Instruction) -> Shape {
        let result_index = instruction.has_result() as u8 + instruction.has_result_type() as u8;
        let mut shape = Shape { result_index, min_words: 1, max_words: 1, ..Shape::IRREGULAR };
        let mut operands = instruction.operands;
        while let [operand, rest @ ..] = operands {
            shape.has_pairs = matches!(operand.kind, Kind::PairIdRefIdRef);
            let only_ids_so_far = shape.max_ids + 1 == shape.max_words;
            let is_id = shape.has_pairs || matches!(operand.kind.category(), Category::Id);
            let is_plain = is_id && only_ids_so_far || matches!(operand.kind, Kind::LiteralInteger);
            match (is_plain, operand.quantifier) {
                // The value of a constant takes all the words that are left.
                _ if matches!(operand.kind, Kind::LiteralContextDependentNumber) => {
                    shape.min_words += 1;
                    shape.max_words = u16::MAX;
                }
                (false, Quantifier::One) => return Shape { result_index, ..Shape::IRREGULAR },
                (false, _) => {
                    shape.has_memory_access = matches!(operand.kind, Kind::MemoryAccess);
                    break;
                }
                (true, Quantifier::One) => {
                    shape.min_words += 1;
                    shape.max_words += 1;
                }
                (true, Quantifier::Optional) => shape.max_words += 1,
                (true, Quantifier::Any) => shape.max_words = u16::MAX,
            }
            if is_id {
                shape.max_ids = shape.max_words - 1;
            }
            operands = if shape.max_words == u16::MAX { &[] } else { rest };
        }
        shape
    }
}
