//! The manual is true: its commands run, print what it shows, and its links lead somewhere.
//! `docs/contributing.md` tells the author of a page what these tests look for.

#[cfg(unix)]
mod commands;
mod links;
mod page;
mod recipes;

use test_support::{Scratch, project_root};

fn with_examples(folder: &str) -> Scratch {
    let scratch = crate::scratch();
    scratch.copy_folder(&project_root().join("examples"), folder);
    // Someone may have built the examples in the checkout.
    for built in ["out", ".spvweld-cache"] {
        std::fs::remove_dir_all(scratch.path(folder).join(built)).ok();
    }
    scratch
}
