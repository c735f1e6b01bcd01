//! A check of many files, which does not keep them all in one database.

use super::module;
use crate::scratch;

#[test]
fn many_files_get_what_each_gets_alone() {
    let folder = scratch();
    folder.write("a.mlir", module(0)).run("convert a.mlir -o a.spvasm").success();
    let assembly = folder.read_text("a.spvasm");
    let lacks_capability = assembly.replace("OpCapability Shader", "OpCapability Matrix");
    let kinds = [
        ("mlir", module(1).into_bytes()),
        ("mlir", module(2).replacen("spirv.FAdd", "spirv.IAdd", 1).into_bytes()),
        ("spv", crate::assemble(&assembly)),
        ("spv", crate::assemble(&lacks_capability)),
        ("spvasm", lacks_capability.into_bytes()),
        ("spv", vec![3, 2, 0x23, 7, 1]),
    ];
    let name = |number: usize| format!("{number}.{}", kinds[number % kinds.len()].0);
    let names = Vec::from_iter((0..42).map(name));
    for (name, (_, bytes)) in names.iter().zip(kinds.iter().cycle()) {
        folder.write(name, bytes);
    }
    let check = |names: &[String]| folder.spvweld("check --format json").args(names).run();
    let alone = Vec::from_iter(names.chunks(1).map(|name| check(name).text()));
    assert_eq!(alone.iter().filter(|it| it.is_empty()).count(), 14);
    assert_eq!(check(&names).exits(1).text(), alone.concat());

    // The excerpts come from files that were checked elsewhere.
    let run = folder.spvweld("check missing.mlir").args(&names).run().exits(2);
    run.says("cannot read `missing.mlir`").says("= spirv.IAdd").says("= OpMemoryModel Logical");
}
