//! Modules whose types or calls are shared so much that a naive rule would not finish.

use std::fmt::Write;

use test_support::Finding;

use super::Case;

fn check(case: &Case) -> Vec<Finding> {
    let scratch = crate::scratch();
    let check = scratch.spvweld("check - --format json --target vulkan1.2");
    check.stdin(case.text()).run().findings()
}

#[test]
fn locations_are_told_apart_however_long_the_arrays() {
    // Each element takes one location whole, and the first half of the next.
    let clashes = |location: u32, component: u32| {
        let globals = format!(
            r#"spirv.GlobalVariable @a {{location = 0 : i32}} : !spirv.ptr<!spirv.array<1000000 x vector<3xf64>>, Output>
            spirv.GlobalVariable @b {{location = {location} : i32, component = {component} : i32}} : !spirv.ptr<f32, Output>
            spirv.func @f() "None" {{ spirv.Return }}
            spirv.EntryPoint "Vertex" @f, @a, @b
            "#
        );
        check(&Case::of(globals)).into_iter().map(|it| it.message).collect::<Vec<_>>()
    };
    let rule = "[VUID-StandaloneSpirv-OpEntryPoint-08722]";
    assert_eq!(clashes(1_999_999, 1), [format!("`@a` and `@b` both take location 1999999 {rule}")]);
    assert_eq!(clashes(1_999_998, 2), [format!("`@a` and `@b` both take location 1999998 {rule}")]);
    assert!(clashes(1_999_999, 2).is_empty() && clashes(2_000_000, 0).is_empty());
}

#[test]
fn each_entry_point_above_one_chain_is_told_of_the_variable_at_its_end() {
    const COUNT: usize = 200;
    let mut globals = r#"spirv.GlobalVariable @a built_in("VertexIndex") : !spirv.ptr<i32, Input>
        spirv.func @f0() "None" {
          %a = spirv.mlir.addressof @a : !spirv.ptr<i32, Input>
          %v = spirv.Load "Input" %a : i32
          spirv.Return
        }
        "#
    .to_owned();
    for index in 1..=COUNT {
        for (name, callee) in [("f", index - 1), ("entry", COUNT)] {
            let body = format!("spirv.FunctionCall @f{callee}() : () -> () spirv.Return");
            writeln!(globals, r#"spirv.func @{name}{index}() "None" {{ {body} }}"#).unwrap();
        }
        writeln!(globals, r#"spirv.EntryPoint "Vertex" @entry{index}"#).unwrap();
    }
    let found = check(&Case::of(globals));
    assert_eq!(found.len(), COUNT);
    assert!(found[0].message.starts_with("`@entry1` uses `@a` through its call of `@f0`, but"));
    assert!(found[COUNT - 1].message.starts_with("`@entry200` uses `@a`, but"));
}
