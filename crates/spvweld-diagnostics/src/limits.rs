//! Every limit on input. Each is also in `docs/limits.md`.

/// How deep regions, types, attributes and brackets may nest.
pub const MAX_NESTING: u32 = 256;

/// How deep the types of a binary may nest for it to have a text, and its constructs for them to
/// be regions. A type stands inside regions, so together they stay within [`MAX_NESTING`].
pub const MAX_DECODED_NESTING: u32 = 120;

/// The recursive parts of one type of a binary, written out, for it to have a text.
pub const MAX_DECODED_PARTS: u32 = 1 << 16;

/// The text of one type of a binary, written out, for the binary to have a text. An op may mention
/// several, so this is well below [`MAX_EXPANDED_TYPE_BYTES`].
pub const MAX_DECODED_TYPE_BYTES: u64 = 16 << 20;

/// How much of a binary's name a symbol, value or struct is called by. The text has all of it once.
pub const MAX_DECODED_NAME_BYTES: usize = 256;

/// About the longest type, or repeated constant or string, that is printed without an alias.
pub const MAX_UNALIASED_BYTES: u64 = 512;

/// The parts of constants, phis, types and paths that the text of a binary of `words` words may
/// have. A binary says each once, and text says it wherever it is used.
pub const fn max_repeated_parts(words: usize) -> u64 {
    (1 << 24) + 16 * words as u64
}

/// The size of one input, which keeps every offset within 32 bits.
pub const MAX_INPUT_BYTES: u64 = 2 << 30;

/// The id bound of a module, from the specification's universal limits.
pub const MAX_ID_BOUND: u32 = 4_194_303;

/// How deep the structs and arrays of a module may nest, from the specification's universal limits.
pub const MAX_TYPE_NESTING: u16 = 255;

/// The words of one instruction, whose count has 16 bits.
pub const MAX_INSTRUCTION_WORDS: usize = 65_535;

/// The parts of the attributes of one op once their aliases are written out.
pub const MAX_EXPANDED_PARTS: u32 = 1 << 20;

/// The text that the type aliases of one op stand for, which a message about it may have to write.
pub const MAX_EXPANDED_TYPE_BYTES: u64 = 128 << 20;

/// How much the attribute aliases of a text of `length` bytes may stand for in all, which is what
/// verifying and encoding it would have to read.
pub const fn max_expanded_bytes(length: usize) -> u64 {
    (256 << 20) + 64 * length as u64
}

/// The ops that one pass may copy or write out in a file of `ops` ops. For a small file, two passes
/// that each add so many still leave it within 2 GB of memory.
pub const fn max_added_ops(ops: usize) -> u64 {
    (1 << 20) + 16 * ops as u64
}

/// The ops that a file of `ops` ops may grow to when its vectors are unrolled. A small file then
/// still fits in 2 GB of memory, and a large one has room for the tiles of ordinary kernels.
pub const fn max_unrolled_ops(ops: usize) -> u64 {
    (1 << 20) + 64 * ops as u64
}

/// The lanes of a vector that is taken apart. Its pieces have to fit in one instruction.
pub const MAX_UNROLLED_LANES: u64 = 1 << 15;

/// The parts of the structs that refer to each other in one type, with each written out alone.
pub const MAX_RECURSIVE_PARTS: u32 = 1 << 18;

/// The members of a module's constants that only repeat the value of a `dense<1>` or its like.
pub const MAX_REPEATED_MEMBERS: usize = 1 << 23;

/// The same for all the modules of a file, and for all the files of a run, which are in memory together. Each text
/// adds its [`free_repeated_members`] to this.
pub const MAX_SHARED_REPEATED_MEMBERS: usize = 3 * MAX_REPEATED_MEMBERS;

/// The repeated members that a text of `length` bytes may have in any case.
pub const fn free_repeated_members(length: usize) -> usize {
    4 * length
}

/// The elements of a `dense<...>` in the spelling of 2021 that stands where a list does today.
pub const MAX_OLD_LIST_LENGTH: u64 = 1 << 16;

/// The global variables of one module, from the specification's universal limits.
pub const MAX_GLOBAL_VARIABLES: usize = 65_535;

/// How much of one name, type or value a message quotes.
pub const MAX_QUOTED_BYTES: usize = 1_000;

/// How many errors of one function, file or link are given a "did you mean", which costs a search.
pub const MAX_SUGGESTIONS: usize = 100;
