//! An object with its index as bytes, so that a cache need not index it again.
//!
//! The bytes are a run of tables, each a count and then its rows in the machine's byte order. Only the
//! build that wrote them may read them.

use bytemuck::Pod;
use spvweld_spec::Version;

use super::{Call, IndexedFunction, Object, Section};
use crate::Definitions;

impl Object {
    /// Adds the bytes that [`Object::restore`] reads.
    pub fn store(&self, bytes: &mut Vec<u8>) {
        put_table(bytes, &self.words);
        put_table(bytes, &self.id_bits);
        put_table(bytes, &self.result_bits);
        self.definitions.store(bytes);
        self.sections.iter().for_each(|offsets| put_table(bytes, offsets));
        put_table(bytes, &Vec::from_iter(self.functions.iter().map(IndexedFunction::to_row)));
        put_table(bytes, &self.mentions);
        put_table(bytes, &Vec::from_iter(self.calls.iter().map(|it| [it.callee, it.offset])));
    }

    /// Takes an object from the front of `bytes`. The index is not checked against the words, so the
    /// caller must know that these are the bytes of [`Object::store`]. With others, later use may panic.
    pub fn restore(bytes: &mut &[u8]) -> Option<Object> {
        let words: Vec<u32> = take_table(bytes)?;
        let (id_bits, result_bits) = (take_table(bytes)?, take_table(bytes)?);
        let definitions = Definitions::restore(bytes, &words)?;
        let mut sections: [Vec<u32>; Section::COUNT] = Default::default();
        for offsets in &mut sections {
            *offsets = take_table(bytes)?;
        }
        let functions = take_table(bytes)?.into_iter().map(IndexedFunction::from_row).collect();
        let mentions = take_table(bytes)?;
        let call = |[callee, offset]: [u32; 2]| Call { callee, offset };
        let mut object = Object {
            version: Version::from_word(*words.get(1)?)?,
            words,
            id_bits,
            result_bits,
            definitions,
            sections,
            functions,
            mentions,
            calls: take_table(bytes)?.into_iter().map(call).collect(),
            names: Vec::new(),
            decorations: Vec::new(),
            has_linkage: false,
        };
        // These take only a pass over two sections.
        object.index_annotations().ok()?;
        Some(object)
    }
}

impl IndexedFunction {
    fn to_row(&self) -> [[u32; 2]; 6] {
        let ends = |range: &std::ops::Range<u32>| [range.start, range.end];
        [
            [self.id, self.offset],
            [self.has_body.into(), self.has_early_use.into()],
            [self.local_count, 0],
            ends(&self.range),
            ends(&self.mentions),
            ends(&self.calls),
        ]
    }

    fn from_row(row: [[u32; 2]; 6]) -> IndexedFunction {
        let [[id, offset], [has_body, has_early_use], [local_count, _], ranges @ ..] = row;
        let [range, mentions, calls] = ranges.map(|[start, end]| start..end);
        let (has_body, has_early_use) = (has_body != 0, has_early_use != 0);
        IndexedFunction { id, offset, range, has_body, has_early_use, local_count, mentions, calls }
    }
}

/// Adds the bytes that [`take_table`] reads.
pub fn put_table<Row: Pod>(bytes: &mut Vec<u8>, rows: &[Row]) {
    bytes.extend(rows.len().to_ne_bytes());
    bytes.extend_from_slice(bytemuck::cast_slice(rows));
}

/// Takes a table from the front of `bytes`.
pub fn take_table<Row: Pod>(bytes: &mut &[u8]) -> Option<Vec<Row>> {
    let count = usize::from_ne_bytes(bytes.split_off(..size_of::<usize>())?.try_into().ok()?);
    let rows = bytes.split_off(..count.checked_mul(size_of::<Row>())?)?;
    Some(rows.chunks_exact(size_of::<Row>()).map(bytemuck::pod_read_unaligned).collect())
}
