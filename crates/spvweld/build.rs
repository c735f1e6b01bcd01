//! Makes the program start sooner on Linux: it has a fixed address, and its own unwinder.
//!
//! The grammar's tables hold tens of thousands of pointers. In a position-independent program the
//! loader writes each of them at every start, which is a tenth of the time of a small job. The
//! shared unwinder would be one more library to load, and it asks the processor for its features.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
