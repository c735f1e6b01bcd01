//! Dependency files, in the part of Make's syntax that Ninja and CMake read too.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

/// One rule, which says that `output` is made from `inputs`.
pub(crate) fn depfile(output: &Path, inputs: &[PathBuf]) -> Result<Vec<u8>> {
    let mut rule = Vec::new();
    push_escaped(&mut rule, output)?;
    rule.push(b':');
    for input in inputs {
        rule.extend(b" \\\n  ");
        push_escaped(&mut rule, input)?;
    }
    rule.push(b'\n');
    Ok(rule)
}

fn push_escaped(rule: &mut Vec<u8>, path: &Path) -> Result<()> {
    let bytes = path.as_os_str().as_encoded_bytes();
    // Make has no way to write these, or has one that Ninja reads differently.
    if bytes.iter().any(|byte| b"\n\r\t;|".contains(byte)) || bytes.ends_with(b"\\") {
        bail!("a depfile cannot name `{}`; rename the file", path.display());
    }
    for (index, &byte) in bytes.iter().enumerate() {
        let is_drive = cfg!(windows) && index == 1;
        match byte {
            b' ' => {
                // Backslashes before a space are doubled, and one more escapes the space.
                let before = bytes[..index].iter().rev().take_while(|&&it| it == b'\\').count();
                rule.extend(std::iter::repeat_n(b'\\', before + 1));
            }
            b'#' => rule.push(b'\\'),
            b':' if !is_drive => rule.push(b'\\'),
            b'$' => rule.push(b'$'),
            _ => {}
        }
        rule.push(byte);
    }
    Ok(())
}
