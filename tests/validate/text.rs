//! The same rules, on dialect text.

/// The line, code and message of each error of a fragment shader.
fn errors(globals: &str, body: &str) -> Vec<String> {
    let text = format!(
        "spirv.module Logical GLSL450 {{ {globals}\nspirv.func @main() \"None\" {{\n{body}\nspirv.Return\n}}
        spirv.EntryPoint \"Fragment\" @main\nspirv.ExecutionMode @main \"OriginUpperLeft\"\n}}"
    );
    let found = crate::scratch().spvweld("check - --format json").stdin(text).run().findings();
    let errors = found.into_iter().filter(|it| it.is_error());
    errors.map(|it| format!("{} {} {}", it.line.unwrap(), it.code, it.message)).collect()
}

#[test]
fn an_instruction_that_the_dialect_lacks_is_typed_by_its_row() {
    let body = "%a = spirv.Constant 1 : i32\n%b = spvweld.op DPdx(%a) : (i32) -> f32";
    let expected = "4 target/operand the P of `OpDPdx` must have the same type as the Result Type (`f32`), but the value has the type `i32`";
    assert_eq!(errors("", body), [expected]);
}

#[test]
fn what_the_dialects_verifier_reports_is_not_reported_again() {
    let globals =
        "spirv.SpecConstant @a = 1 : i32 spirv.SpecConstantComposite @b (@a, @a) : vector<2xf32>";
    let body =
        "%a = spirv.Constant 1 : i32\n%b = spirv.FAdd %a, %a : i32\n%c = spirv.IAdd %b, %a : i32";
    let found = errors(globals, body);
    assert!(
        found.iter().any(|it| it.starts_with("1 ")) && found.iter().any(|it| it.starts_with("4 ")),
        "{found:?}"
    );
    assert!(found.iter().all(|it| it.contains(" verify/")), "{found:?}");
}
