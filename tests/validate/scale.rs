//! Large modules: the universal limits, odd shapes, and scans that are split between threads.

use std::fmt::Write;

use spvweld_assembly::assemble;
use spvweld_binary::Object;
use spvweld_spec::Target;
use spvweld_validate::Validator;

/// A shader library with `globals`, whose one function has `body` after its first label.
fn library(globals: &str, body: &str) -> Object {
    let text = format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%true = OpConstantTrue %bool
        %int = OpTypeInt 32 0\n%one = OpConstant %int 1\n{globals}
        %f = OpFunction %void None %fn\n%entry = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
    );
    let assembly = assemble(&text, None);
    assert_eq!(assembly.errors, []);
    Object::from_words(assembly.words).unwrap()
}

fn errors(object: &Object) -> Vec<String> {
    let found = Validator::new(object, &Target::universal()).check().into_iter();
    found.filter(|it| it.is_error()).map(|it| it.message).collect()
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", line(index)).unwrap();
        text
    })
}

#[track_caller]
fn assert_limit(limit: usize, part: &str, module: impl Fn(usize) -> Object) {
    assert_eq!(errors(&module(limit)), [""; 0]);
    let found = errors(&module(limit + 1));
    assert!(matches!(&found[..], [only] if only.contains(part)), "{found:?}");
}

#[test]
fn each_universal_limit_can_be_reached_and_is_one_error_when_passed() {
    assert_limit(255, "nests more than 255", |count| {
        let structs = repeat(count - 1, |it| format!("%s{} = OpTypeStruct %s{it}", it + 1));
        library(&format!("%s0 = OpTypeStruct %int\n{structs}"), "")
    });
    assert_limit(65_535, "global variables", |count| {
        let variables = repeat(count, |it| format!("%v{it} = OpVariable %p Private"));
        library(&format!("%p = OpTypePointer Private %int\n{variables}"), "")
    });
    assert_limit(16_383, "cases", |count| {
        let cases = repeat(count, |it| format!("{it} %end"));
        library(
            "",
            &format!("OpSelectionMerge %end None\nOpSwitch %one %end {cases}%end = OpLabel"),
        )
    });
    assert_limit(1023, "nest at most", |count| {
        let open = |it| {
            format!(
                "OpSelectionMerge %m{it} None\nOpBranchConditional %true %b{it} %m{it}\n%b{it} = OpLabel"
            )
        };
        let close = |it| format!("OpBranch %m{0}\n%m{0} = OpLabel", count - 1 - it);
        library("", &(repeat(count, open) + &repeat(count, close)))
    });
}

#[test]
fn a_flag_replaces_each_universal_limit() {
    let globals = "%inner = OpTypeStruct %int %int\n%outer = OpTypeStruct %inner\n%two = OpTypeFunction %void %int %int
        %private = OpTypePointer Private %outer\n%a = OpVariable %private Private\n%b = OpVariable %private Private
        %local = OpTypePointer Function %int\n%part = OpTypePointer Private %int\n%zero = OpConstant %int 0";
    let body = "%c = OpVariable %local Function\n%d = OpVariable %local Function\n%e = OpAccessChain %part %a %zero %one
        OpSelectionMerge %end None\nOpSwitch %one %end 1 %then 2 %then\n%then = OpLabel
        OpSelectionMerge %join None\nOpBranchConditional %true %deep %join\n%deep = OpLabel\nOpBranch %join
        %join = OpLabel\nOpBranch %end\n%end = OpLabel";
    let (object, scratch) = (library(globals, body), crate::scratch());
    scratch.write("a.spv", spvweld_binary::words_as_bytes(object.words()));
    let twos = "struct-members struct-depth local-variables global-variables switch-branches
        function-args control-flow-nesting-depth access-chain-indexes";
    let limits = twos.split_whitespace().map(|name| (name, 2));
    for (name, needed) in limits.chain([("id-bound", object.definitions().bound())]) {
        let code = |limit: u32| scratch.run(&format!("check a.spv --max-{name} {limit}")).code;
        assert_eq!([code(needed), code(needed - 1)], [Some(0), Some(1)], "{name}");
    }
}

#[test]
fn a_long_chain_of_blocks_and_a_wide_phi_are_checked_to_their_ends() {
    const COUNT: usize = 10_000;
    let link = |it| format!("%x{it} = OpNot %int %x0\nOpBranch %b{it}\n%b{it} = OpLabel");
    let chain = repeat(COUNT, |it| link(it + 1));
    let cases = repeat(COUNT, |it| format!("{it} %c{it}"));
    let arms =
        repeat(COUNT, |it| format!("%c{it} = OpLabel\n%y{it} = OpNot %int %x1\nOpBranch %end"));
    let parents = repeat(COUNT, |it| format!("%y{it} %c{it}"));
    let body = |value| {
        format!(
            "%x0 = OpNot %int %one\n{chain}OpSelectionMerge %end None\nOpSwitch %one %end {cases}{arms}
            %end = OpLabel\n%z = OpPhi %int {parents} {value} %b{COUNT}"
        )
    };
    assert_eq!(errors(&library("", &body("%x1"))), [""; 0]);
    let found = errors(&library("", &body("%y7")));
    assert!(matches!(&found[..], [only] if only.contains("does not dominate")), "{found:?}");
}

#[test]
fn scanning_each_function_on_its_own_thread_finds_what_one_scan_does() {
    let function = |it| {
        format!(
            "%a{it} = OpNot %int %true\nOpReturn\nOpFunctionEnd\n%f{it} = OpFunction %void None %fn\n%l{it} = OpLabel"
        )
    };
    let (object, target) = (library("", &repeat(5, function)), Target::universal());
    let validator = Validator::new(&object, &target);
    let declarations = &validator.declarations();
    let parts: Vec<_> = std::thread::scope(|scope| {
        let scan = |index| scope.spawn(move || validator.functions(declarations, index..index + 1));
        let threads: Vec<_> = (0..object.functions().len()).map(scan).collect();
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    });
    let found = validator.finish(declarations, &parts);
    assert_eq!(found, validator.check());
    assert_eq!(found.iter().filter(|it| it.is_error()).count(), 5);
}
