//! Links the program at a fixed address on Linux.
//!
//! The grammar's tables hold tens of thousands of pointers. In a position-independent program the
//! loader writes each of them at every start, which is a tenth of the time of a small job.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
