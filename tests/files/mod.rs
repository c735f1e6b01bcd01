//! Files on the disk: no input is replaced or missed, and no output is left stale.
#![cfg(unix)]

mod depfiles;
mod finding;
mod guard;
mod many;
mod watching;

use test_support::{Scratch, Workload};

/// A module that links with those of all other numbers.
fn module(number: usize) -> String {
    Workload::small(1).text(number)
}

fn symlink(scratch: &Scratch, link: &str, target: &str) {
    std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
}

/// A manifest's table for one group.
fn group(output: &str, input: &str) -> String {
    format!("[[link]]\noutput = '{output}'\ninputs = ['{input}']\n")
}

/// A Vulkan profile that has nothing but its version.
fn profile(version: &str) -> String {
    let profiles = serde_json::json!({ "P": { "api-version": version, "capabilities": ["c"] } });
    serde_json::json!({ "capabilities": { "c": {} }, "profiles": profiles }).to_string()
}
