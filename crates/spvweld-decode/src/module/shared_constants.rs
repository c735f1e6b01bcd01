//! Finds the constants that are too large and too widely used for each function to have a copy.
//! Such a constant becomes a symbol, so that the text stays linear in the size of the binary.

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_binary::view;
use spvweld_diagnostics::limits::MAX_DECODED_NESTING;
use spvweld_spec::spirv::Op;

use super::Decoder;
use super::constants::MAX_NULL_PARTS;
use crate::Decoding;

/// A constant is always copied if no more functions use it, or if it has no more parts.
const FEW_FUNCTIONS: usize = 4;
const FEW_PARTS: u64 = 64;

/// The parts that the copies of all other constants may have, where ops have to construct them.
/// A symbol for such a constant needs the extension, so ordinary modules must stay below this.
const CONSTRUCTED_PARTS: u64 = 1 << 16;
/// The same where a `spirv.Constant` holds them. Those copies share one alias, and only cost time.
const LITERAL_PARTS: u64 = 1 << 22;
/// The share of those totals that one constant has, however many others there are.
const LEAST_SHARE: u64 = 1 << 13;

impl Decoder<'_> {
    pub(super) fn find_shared_constants(&mut self) -> Decoding {
        let object = self.object;
        let mut users: FxHashMap<Id, usize> = FxHashMap::default();
        if object.functions().len() > FEW_FUNCTIONS {
            for &id in object.functions().iter().flat_map(|function| object.mentions(function)) {
                if matches!(self.definition(id).op(), Op::ConstantComposite | Op::ConstantNull) {
                    *users.entry(id).or_default() += 1;
                }
            }
        }
        let mut known = FxHashMap::default();
        let mut large: Vec<_> = (users.into_iter().filter(|&(_, count)| count > FEW_FUNCTIONS))
            .map(|(id, count)| (id, count as u64, self.parts_of_copy(id, &mut known, 0)))
            .filter(|&(_, _, parts)| parts > FEW_PARTS)
            .collect();
        large.sort_unstable();
        let share = |total: u64| LEAST_SHARE.max(total / large.len() as u64);
        for &(id, count, parts) in &large {
            let parts = parts.saturating_mul(count);
            if parts > share(CONSTRUCTED_PARTS)
                && (parts > share(LITERAL_PARTS) || self.literal(id)?.is_none())
            {
                self.shared_constants.insert(id);
            }
        }
        Ok(())
    }

    /// At most how many parts a function's copy of the constant `id` has. A type stands for its null.
    fn parts_of_copy(&self, id: Id, known: &mut FxHashMap<Id, u64>, depth: u32) -> u64 {
        let definition = self.definition(id);
        let only_part;
        let (own, parts) = match definition.op() {
            _ if depth > MAX_DECODED_NESTING => return 1,
            Op::ConstantComposite => {
                (1, definition.view::<view::ConstantComposite>().constituents())
            }
            Op::ConstantNull => {
                only_part = [definition.view::<view::ConstantNull>().result_type()];
                (0, &only_part[..])
            }
            Op::TypeStruct => (1, definition.view::<view::TypeStruct>().member_types()),
            Op::TypeArray => {
                let array: view::TypeArray = definition.view();
                if is_scalar(self.definition(array.element_type()).op()) {
                    // The null of an array of scalars is one `dense<0>`.
                    return 1;
                }
                only_part = [array.element_type()];
                let length = self.small_integer(array.length()).unwrap_or(0);
                (length.min(MAX_NULL_PARTS).into(), &only_part[..])
            }
            _ => return 1,
        };
        if let Some(&count) = known.get(&id) {
            return count;
        }
        // A binary may be wrong, and have a constant that is made of itself.
        known.insert(id, 1);
        let counts = parts.iter().map(|&part| self.parts_of_copy(part, known, depth + 1));
        let count = counts.fold(own, u64::saturating_add);
        known.insert(id, count);
        count
    }
}

fn is_scalar(op: Op) -> bool {
    matches!(op, Op::TypeBool | Op::TypeInt | Op::TypeFloat)
}
