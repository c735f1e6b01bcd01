//! Findings about a link group.

codes! {
    /// Two symbols that remain in the output share a name, so the later one gets a number and
    /// every use follows.
    RENAMED = "link/renamed", Info;
}
