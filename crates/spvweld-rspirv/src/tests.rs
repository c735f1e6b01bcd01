use rspirv::binary::Assemble;
use rspirv::dr;
use spvweld_db::link::{
    EntryNames, GroupDefinition, GroupMember, LinkGroup, LinkOutput, Options, OutputKind,
    check_and_link,
};
use spvweld_db::{Contents, Database, File, check};

use crate::{contents_of, link, module_of};

mod relink {
    use crate as spvweld_rspirv;
    include!("../examples/relink.rs");

    #[test]
    fn the_example_links_and_relinks() {
        main().unwrap();
    }

    #[test]
    fn a_failed_link_prints_the_file_place_code_and_message() {
        let db = Database::default();
        let kernel = File::new(&db, "kernel".into(), contents_of(&build_kernel().unwrap()));
        let error = link(&db, LinkGroup::of_files(&db, &[kernel])).unwrap_err().to_string();
        assert!(error.starts_with("the link failed\nkernel, word "), "{error}");
        assert!(error.contains(": error[link/") && error.contains("`answer`"), "{error}");
    }
}

#[test]
fn the_loader_of_rspirv_reads_what_a_link_writes() {
    let texts = [
        include_str!("../../../examples/reduce.mlir"),
        include_str!("../../../examples/scan.mlir"),
        include_str!("../../../examples/library/fill.mlir"),
        include_str!("../../../examples/library/hash.mlir"),
    ];
    let db = Database::default();
    let members = texts.map(|text| {
        GroupMember::named_by_path(&db, File::new(&db, "a".into(), Contents::from_text(text)))
    });
    let options = Options { entry_names: EntryNames::Number, ..Options::default() };
    for members in [&members[..1], &members[..2], &members[2..]] {
        let definition =
            GroupDefinition { members: members.to_vec(), options: options.clone(), target: None };
        let linked = check_and_link(&db, LinkGroup::new(&db, definition), OutputKind::Binary);
        let Some(LinkOutput::Binary(words)) = linked.output else { panic!("{linked:?}") };
        let words = words.words().into_owned();
        // The loader does not keep the generator's number, which is in the header.
        assert_eq!(dr::load_words(&words).unwrap().assemble()[3..], words[3..]);
        assert_eq!(module_of(&words).unwrap().assemble(), words);
    }
}

/// A kernel with more instructions among its modes and globals, and before and after its function.
fn kernel([modes, globals, before, after]: [&str; 4]) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader
        %notes = OpExtInstImport "NonSemantic.Notes"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        {modes}
        %file = OpString "a.comp"
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %signature = OpTypeFunction %void
        {globals}
        %other = OpFunction %void None %signature
        %start = OpLabel
        OpReturn
        OpFunctionEnd
        {before}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd
        {after}"#
    );
    let assembly = spvweld_assembly::assemble(&text, None);
    assert_eq!(assembly.errors, []);
    assembly.words
}

#[test]
fn what_the_loader_rejects_comes_back_whole() {
    for extras in [
        ["OpExecutionModeId %main LocalSizeId %one %one %one", "", "", ""],
        ["", "%note = OpExtInst %void %notes 1 %one", "", ""],
        [
            "",
            "%p = OpTypeUntypedPointerKHR Private\n%v = OpUntypedVariableKHR %p Private %uint",
            "",
            "",
        ],
    ] {
        let words = kernel(extras);
        assert!(dr::load_words(&words).is_err(), "{extras:?}");
        assert_eq!(module_of(&words).unwrap().assemble(), words);
    }
}

#[test]
fn a_line_before_a_function_stays_with_that_function() {
    let module = module_of(&kernel(["", "", "OpLine %file 7 0", ""])).unwrap();
    assert_eq!(module.functions[1].parameters[0].class.opname, "Line");
}

#[test]
fn what_has_no_place_is_an_error() {
    let words = kernel(["", "", "", "%note = OpExtInst %void %notes 1 %main"]);
    let error = module_of(&words).unwrap_err().to_string();
    assert!(error.contains("no place for the `OpExtInst`"), "{error}");
    assert!(module_of(&words[..words.len() - 1]).is_err());
}

#[test]
fn a_module_without_a_header_is_a_malformed_binary() {
    let db = Database::default();
    let file = File::new(&db, "a".into(), contents_of(&dr::Module::new()));
    assert_eq!(check(&db, file)[0].code.name(), "syntax/binary");
}

#[test]
fn an_error_in_a_text_prints_its_line_and_column() {
    let db = Database::default();
    let text = "spirv.module Logical GLSL450 {\n  spirv.Nothing\n}";
    let file = File::new(&db, "a.mlir".into(), Contents::from_text(text));
    let error = link(&db, LinkGroup::of_files(&db, &[file])).unwrap_err().to_string();
    assert!(error.contains("\na.mlir:2:3: error["), "{error}");
}
