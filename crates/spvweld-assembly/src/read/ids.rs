//! The ids of a text, numbered in the order in which their words are written, as in spirv-as.

use std::ops::Range;

use hashbrown::HashTable;

use crate::lexer::{is_id_name, is_name_byte};
use crate::short_hash::ShortHash;

/// Marks an id that no readable instruction defines.
const NOT_DEFINED: u32 = 0;
/// Marks an id that a broken or raw instruction may define, so its uses are not reported.
const MAYBE_DEFINED: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IdDefinition {
    Missing,
    Unreadable,
    /// The word offset of the instruction.
    At(u32),
}

pub(super) struct Ids<'a> {
    text: &'a [u8],
    /// The name of an entry is in the text, at the start of its id.
    by_name: HashTable<(ShortHash, u32)>,
    /// The id for each name that is a decimal number, or zero. Most names are, and need no hashing.
    by_number: Vec<u32>,
    /// Larger numbers go into `by_name`, so that memory follows the size of the text.
    number_limit: usize,
    /// For each id, where its definition or else its first use starts in the text.
    pub(super) starts: Vec<u32>,
    /// For each id, the word offset of its definition, or one of the marks.
    definitions: Vec<u32>,
}

impl<'a> Ids<'a> {
    pub(super) fn new(text: &'a str) -> Ids<'a> {
        Ids {
            text: text.as_bytes(),
            by_name: HashTable::new(),
            by_number: Vec::new(),
            number_limit: 1024 + text.len() / 8,
            starts: vec![0],
            definitions: vec![MAYBE_DEFINED],
        }
    }

    pub(super) fn bound(&self) -> u32 {
        self.starts.len() as u32
    }

    /// The id that the bytes after a `%` name, unless they are not a valid name. Its token is at `start`.
    #[inline(always)]
    pub(super) fn intern(&mut self, name: Range<usize>, start: u32) -> Option<u32> {
        match self.number(name.clone()) {
            Some(number) => {
                if number >= self.by_number.len() {
                    self.by_number.resize(number + 1024, 0);
                }
                if self.by_number[number] == 0 {
                    self.by_number[number] = self.add(start);
                }
                Some(self.by_number[number])
            }
            None => self.intern_name(&self.text[name], start),
        }
    }

    #[inline(never)]
    fn intern_name(&mut self, name: &'a [u8], start: u32) -> Option<u32> {
        let hash = ShortHash::of(name);
        if let Some(id) = self.find_name(name, hash) {
            return Some(id);
        }
        let id = str::from_utf8(name).is_ok_and(is_id_name).then(|| self.add(start))?;
        self.by_name.insert_unique(hash.widened(), (hash, id), |(hash, _)| hash.widened());
        Some(id)
    }

    #[inline]
    fn find_name(&self, name: &[u8], hash: ShortHash) -> Option<u32> {
        let has_name = |id| {
            let rest = self.text[self.name_start(id)..].strip_prefix(name);
            rest.is_some_and(|rest| !rest.first().copied().is_some_and(is_name_byte))
        };
        let found = self.by_name.find(hash.widened(), |&(own, id)| own == hash && has_name(id));
        found.map(|&(_, id)| id)
    }

    /// The id of a name that has been interned.
    #[inline]
    pub(super) fn find(&self, name: Range<usize>) -> Option<u32> {
        match self.number(name.clone()) {
            Some(number) => self.by_number.get(number).copied().filter(|&id| id != 0),
            None => self.find_name(&self.text[name.clone()], ShortHash::of(&self.text[name])),
        }
    }

    /// The bytes of the name of `id`, without the `%`.
    #[inline]
    pub(super) fn name(&self, id: u32) -> Range<usize> {
        let start = self.name_start(id);
        start..start + self.text[start..].iter().take_while(|&&byte| is_name_byte(byte)).count()
    }

    /// A broken instruction may have left the `%` out, or have written several.
    #[inline]
    fn name_start(&self, id: u32) -> usize {
        let start = self.starts[id as usize] as usize;
        start + self.text[start..].iter().take_while(|&&byte| byte == b'%').count()
    }

    #[inline(always)]
    fn number(&self, name: Range<usize>) -> Option<usize> {
        decimal(self.text, name).filter(|&number| number < self.number_limit)
    }

    /// The ids whose names are not plain numbers, in no order.
    pub(super) fn named(&self) -> impl Iterator<Item = (&'a str, u32)> {
        let ids = self.by_name.iter().map(|&(_, id)| id);
        ids.filter_map(|id| Some((str::from_utf8(&self.text[self.name(id)]).ok()?, id)))
    }

    #[inline]
    fn add(&mut self, start: u32) -> u32 {
        self.starts.push(start);
        self.definitions.push(NOT_DEFINED);
        self.bound() - 1
    }

    #[inline]
    pub(super) fn definition(&self, id: u32) -> IdDefinition {
        match self.definitions.get(id as usize) {
            None | Some(&NOT_DEFINED) => IdDefinition::Missing,
            Some(&MAYBE_DEFINED) => IdDefinition::Unreadable,
            Some(&offset) => IdDefinition::At(offset),
        }
    }

    #[inline]
    pub(super) fn define(&mut self, id: u32, start: u32, word_offset: u32) {
        self.starts[id as usize] = start;
        self.definitions[id as usize] = word_offset;
    }

    /// Notes that an instruction which is not understood may define `id`.
    pub(super) fn excuse(&mut self, id: u32) {
        let definition = &mut self.definitions[id as usize];
        *definition = MAYBE_DEFINED.max(*definition);
    }
}

/// The value of a name of up to eight digits. `%01` and `%1` are different ids, so a leading zero
/// is refused. The digits are combined in pairs, since a loop over them is mispredicted.
#[inline(always)]
fn decimal(text: &[u8], name: Range<usize>) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    if !(1..=8).contains(&name.len()) || !matches!(text[name.start], b'1'..=b'9') {
        return None;
    }
    let bytes = text[name.start..].first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..name.len()].copy_from_slice(&text[name.clone()]);
        padded
    });
    let digits = (u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'))) << (64 - 8 * name.len());
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((quads.wrapping_mul(10_000 << 32 | 1) >> 32) as usize)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_numbers_are_decimal() {
        let decimal = |name: &str| super::decimal(name.as_bytes(), 0..name.len());
        for number in [1, 9, 10, 4_194_303, 12_345_678, 99_999_999] {
            assert_eq!(decimal(&number.to_string()), Some(number));
        }
        for name in ["", "0", "01", "1a", "1:", "1/", "1_0", "1é", "123456789"] {
            assert_eq!(decimal(name), None);
        }
    }
}
