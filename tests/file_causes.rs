//! A file that is not what its name promises is refused with the cause.

use crate::scratch;

#[test]
fn the_cause_is_named() {
    let kernel = include_str!("lsp/data/rename.mlir");
    let folder = scratch();
    folder.write("a.mlir", kernel).run("convert a.mlir -o a.spv").success();
    let wide = format!("\u{feff}{kernel}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (contents, cause) in [
        ([folder.read("a.spv"), b"\n".into()].concat(), "extra bytes"),
        (wide, "UTF-16"),
        (b"#version 450\nvoid main() {}\n".into(), "not a SPIR-V binary"),
    ] {
        folder.write("b.spv", contents).run("check b.spv").exits(1).says(cause);
    }
}

#[test]
fn text_in_a_file_that_is_named_as_a_binary_is_read() {
    let folder = scratch();
    folder.write("a.spv", include_str!("lsp/data/rename.mlir")).run("check a.spv").success();
    folder.write("a.spv", crate::assembly::KERNEL).run("check a.spv").success();
}
