//! Makes the program start sooner on Linux: it has a fixed address, its own unwinder, and the code of
//! its common jobs in one place.
//!
//! The grammar's tables hold tens of thousands of pointers. In a position-independent program the
//! loader writes each of them at every start, which is a tenth of the time of a small job. The
//! shared unwinder would be one more library to load, and it asks the processor for its features.
//!
//! A job runs a seventh of the code. The kernel maps code in blocks of 64 KiB, so with its functions
//! scattered, a job would map two thirds of it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The start of each function's symbol, one a line. `cargo xtask hot-functions` writes the list.
const HOT_FUNCTIONS: &str = include_str!("hot-functions.txt");

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if !variable("TARGET").ends_with("-linux-gnu") {
        return;
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    if variable("PROFILE") == "release" {
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
        let script = folder.join("hot-functions.ld");
        fs::write(&script, linker_script()).expect("the build folder can be written");
        let argument = format!("-T{}", script.display());
        if linker_takes(&argument, &folder) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn linker_script() -> String {
    let rule = |symbol| format!("*(.text.{symbol}* .text.unlikely.{symbol}*)\n");
    let rules: String = HOT_FUNCTIONS.lines().map(rule).collect();
    format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT BEFORE .text;\n")
}

/// LLD and GNU ld read such a script, but a user may have chosen mold or gold, which do not.
fn linker_takes(argument: &str, folder: &Path) -> bool {
    fs::write(folder.join("empty.rs"), "fn main() {}").expect("the build folder can be written");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["empty.rs", "--target", &variable("TARGET"), &format!("-Clink-arg={argument}")]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.current_dir(folder).output().is_ok_and(|it| it.status.success())
}
