//! From bytes to words, in either byte order.

use spvweld_spec::spirv::MAGIC_NUMBER;

use crate::{Malformed, malformed};

/// The words before a module's first instruction.
pub const HEADER_WORDS: usize = 5;

/// Whether `bytes` start with SPIR-V's magic number.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of a binary, in the byte order that its magic number shows.
pub fn read_words(bytes: &[u8]) -> Result<Vec<u32>, Malformed> {
    if !is_binary(bytes) {
        return Err(malformed(0, "this does not start with SPIR-V's magic number"));
    }
    let (chunks, rest) = bytes.as_chunks::<4>();
    if !rest.is_empty() {
        let message = match rest {
            b"\n" | b"\r\n" => {
                "the binary has extra bytes after its last word: a line ending".into()
            }
            _ => format!("the binary is cut short: {} bytes are not whole words", bytes.len()),
        };
        return Err(malformed(chunks.len() as u32, message));
    }
    Ok(match u32::from_le_bytes(chunks[0]) == MAGIC_NUMBER {
        true => chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect(),
        false => chunks.iter().map(|&chunk| u32::from_be_bytes(chunk)).collect(),
    })
}
