//! Dependency files, in the part of Make's syntax that Ninja and CMake read too.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::streams::print_note;

/// One rule, which says that `output` is made from `inputs`.
pub(crate) fn depfile(output: &Path, inputs: &[PathBuf]) -> Result<Vec<u8>> {
    // Make takes a line for an assignment if the target or the first input has a `=`, and a target
    // with a `%` for a pattern. Ninja would take any escape for a part of the name.
    let has = |path: &Path, byte| path.as_os_str().as_encoded_bytes().contains(&byte);
    let mut inputs = Vec::from_iter(inputs);
    let first = inputs.iter().position(|input| !has(input, b'='));
    if let Some(first) = first {
        inputs[..=first].rotate_right(1);
    }
    if has(output, b'=') || has(output, b'%') {
        warn(output, "that name has a `=` or a `%`");
    } else if first.is_none() && !inputs.is_empty() {
        warn(output, "every input has a `=` in its path; name them in an `@FILE` that has none");
    }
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

fn warn(output: &Path, reason: &str) {
    let name = output.display();
    print_note("warning", &format!("Ninja reads the depfile of `{name}`, but not Make: {reason}"));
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
