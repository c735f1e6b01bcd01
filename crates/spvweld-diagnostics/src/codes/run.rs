//! What keeps a run from being complete, as opposed to what is wrong with an input.

codes! {
    /// A file could not be read or written, or the options do not go together. The exit code is 2.
    /// Only `--format json` shows this code, and `--allow` does not cover it.
    FAILED = "run/failed", Error;
}
