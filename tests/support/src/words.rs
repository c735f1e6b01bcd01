//! The instructions of a well-formed little-endian binary.

const HEADER_WORDS: usize = 5;

/// The words of the header, and then those of each instruction.
pub fn split_binary(binary: &[u8]) -> Vec<Vec<u32>> {
    let words: Vec<u32> = binary.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let instructions = std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize));
    [header].into_iter().chain(instructions).map(<[u32]>::to_vec).collect()
}

/// The words of each instruction that has this opcode.
pub fn instructions_of(binary: &[u8], opcode: u32) -> Vec<Vec<u32>> {
    split_binary(binary).into_iter().skip(1).filter(|it| it[0] & 0xffff == opcode).collect()
}
