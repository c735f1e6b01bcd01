//! Mistakes in `spvweld.toml`.

codes! {
    /// The manifest is not TOML, or has a key or value that spvweld does not know.
    INVALID = "manifest/invalid", Error;
}
