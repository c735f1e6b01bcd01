//! The independent parts of a test file, as `--split-input-file` reads them.

use spvweld_diagnostics::Span;

/// The line that stands between two parts.
pub const PART_MARKER: &str = "// -----";

/// What lies before, between and after the lines that are only a [`PART_MARKER`].
pub fn split_parts(text: &str) -> Vec<Span> {
    let (mut parts, mut start, mut offset) = (Vec::new(), 0, 0);
    for line in text.split_inclusive(['\n', '\r']) {
        if line.trim() == PART_MARKER {
            parts.push((start..offset).into());
            let end = offset + line.len();
            start = end + usize::from(line.ends_with('\r') && text[end..].starts_with('\n'));
        }
        offset += line.len();
    }
    parts.push((start..text.len()).into());
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_whole_line_is_a_marker() {
        let text = "a // -----\n  // -----\r\nb\n// ------\n// -----";
        let parts: Vec<_> = super::split_parts(text).iter().map(|it| &text[it.range()]).collect();
        assert_eq!(parts, ["a // -----\n", "b\n// ------\n", ""]);
        assert_eq!(super::split_parts("a\r// -----\rb"), [(0..2).into(), (11..12).into()]);
    }
}
