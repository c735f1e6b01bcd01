//! Mistakes in `spvweld.toml`.

codes! {
    /// The manifest is not TOML, lacks a key that it needs, or gives a key a value that it cannot
    /// have.
    INVALID = "manifest/invalid", Error;
    /// The manifest has a key that spvweld does not know. A group's keys are `output`, `inputs`,
    /// `target`, `allow` and the options of `spvweld link`.
    UNKNOWN_KEY = "manifest/unknown-key", Error;
    /// An entry of `inputs` matches no file. Paths and globs are relative to the manifest's folder.
    NO_MATCH = "manifest/no-match", Error;
    /// Two outputs, maps or depfiles have one path, so one would overwrite the other.
    DUPLICATE_OUTPUT = "manifest/duplicate-output", Error;
    /// A file that a group writes is also read, or will match a glob once it exists. The result
    /// would then depend on what an earlier build left behind.
    OUTPUT_IS_INPUT = "manifest/output-is-input", Error;
}
