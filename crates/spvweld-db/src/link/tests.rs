//! What an edit makes a link compute again, as salsa's event log tells.

use spvweld_spec::Target;

use super::{Compiled, GroupDefinition, LinkGroup, OutputKind, check_and_link, conflicts};
use crate::{Contents, Database, Executions, File, check_against, requirements};

/// A kernel with a helper that is the same in every kernel, and so folds.
fn kernel(name: &str, operation: &str) -> String {
    format!(
        r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {{
  spirv.func @twice(%x: i32) -> i32 "None" {{
    %r = spirv.IAdd %x, %x : i32
    spirv.ReturnValue %r : i32
  }}
  spirv.func @{name}() "None" {{
    %c = spirv.Constant 3 : i32
    %d = spirv.{operation} %c, %c : i32
    %r = spirv.FunctionCall @twice(%d) : (i32) -> i32
    spirv.Return
  }}
  spirv.EntryPoint "GLCompute" @{name}
  spirv.ExecutionMode @{name} "LocalSize", 8, 1, 1
}}
"#
    )
}

fn binary_of(text: &str) -> Contents {
    let db = Database::default();
    let file = File::new(&db, String::new(), Contents::from_text(text));
    Contents::Binary(Compiled::of(&db, file, None).modules.remove(0).object)
}

/// A text file between two binaries, linked once already.
struct Project {
    db: Database,
    files: [File; 3],
    group: LinkGroup,
}

impl Project {
    fn new(middle: &str) -> Project {
        let db = Database::with_event_log();
        let [first, last] = ["first", "last"].map(|name| binary_of(&kernel(name, "IMul")));
        let contents = [first, Contents::from_text(middle), last];
        let files = contents.map(|contents| File::new(&db, "input".into(), contents));
        let project = Project { group: LinkGroup::of_files(&db, &files), db, files };
        project.output();
        project.db.take_executed();
        project
    }

    fn output(&self) -> Vec<u8> {
        let linked = check_and_link(&self.db, self.group, OutputKind::Binary);
        assert_eq!(linked.diagnostics, []);
        linked.output.expect("there is no error").to_bytes()
    }

    /// Replaces the text and links again, which has to give what a new database gives.
    fn edit(&mut self, middle: &str) -> Executions {
        self.files[1].update(&mut self.db, Contents::from_text(middle));
        assert_eq!(self.output(), Project::new(middle).output());
        self.db.take_executed()
    }
}

const ON_THE_GROUP: [&str; 4] = ["survey", "resolve", "plan", "combine"];
const ON_ONE_INPUT: [&str; 3] = ["index", "function_shapes", "section"];

#[test]
fn an_edit_that_leaves_the_plan_equal_redoes_the_work_of_one_input() {
    let executed = Project::new(&kernel("middle", "IMul")).edit(&kernel("middle", "ISub"));
    for query in [&ON_THE_GROUP[..], &ON_ONE_INPUT, &["verify"]].concat() {
        assert_eq!(executed.count(query), 1, "{query}");
    }
    for query in ["validate", "symbol_table", "closure"] {
        assert_eq!(executed.count(query), 0, "{query}");
    }
}

#[test]
fn an_edit_that_moves_ids_neither_validates_nor_indexes_the_binaries() {
    let text = kernel("middle", "IMul");
    let longer =
        text.replace("    spirv.Return\n", "    %e = spirv.Constant 4 : i32\n    spirv.Return\n");
    let executed = Project::new(&text).edit(&longer);
    assert_eq!(["validate", "index", "section"].map(|it| executed.count(it)), [0, 1, 3]);
}

#[test]
fn a_comment_links_nothing() {
    let text = kernel("middle", "IMul");
    let executed = Project::new(&text).edit(&format!("// A note.\n{text}"));
    for query in [&ON_THE_GROUP[..], &ON_ONE_INPUT].concat() {
        assert_eq!(executed.count(query), 0, "{query}");
    }
}

#[test]
fn a_changed_binary_is_the_only_one_validated() {
    let mut project = Project::new(&kernel("middle", "IMul"));
    project.files[2].update(&mut project.db, binary_of(&kernel("last", "ISub")));
    project.output();
    let executed = project.db.take_executed();
    assert_eq!(
        ["validate", "index", "section", "verify"].map(|it| executed.count(it)),
        [1, 1, 1, 0]
    );
}

#[test]
fn conflicts_are_resolved_again_only_when_an_outline_changes() {
    let Project { mut db, files, group } = Project::new(&kernel("middle", "IMul"));
    let mut edit = |name, operation| {
        files[1].update(&mut db, Contents::from_text(&kernel(name, operation)));
        let found = conflicts(&db, group).len();
        let executed = db.take_executed();
        [found, executed.count("resolve"), executed.count("index"), executed.count("plan")]
    };
    assert_eq!(edit("middle", "IMul"), [0, 1, 3, 0]);
    assert_eq!(edit("middle", "ISub"), [0, 0, 0, 0]);
    assert_eq!(edit("first", "ISub"), [1, 1, 1, 0]);
}

#[test]
fn a_target_is_closed_once_and_judges_only_the_edited_input_again() {
    let mut project = Project::new(&kernel("middle", "IMul"));
    let target = Some(Target { name: "a device".to_owned(), ..Target::universal() });
    let definition = GroupDefinition { target, ..project.group.definition(&project.db).clone() };
    project.group.update(&mut project.db, definition);
    project.output();
    let executed = project.db.take_executed();
    assert_eq!(["closure", "suits_target", "index"].map(|it| executed.count(it)), [1, 3, 0]);
    let executed = project.edit(&kernel("middle", "ISub"));
    assert_eq!(["closure", "suits_target"].map(|it| executed.count(it)), [0, 1]);
}

#[test]
fn the_check_and_the_requirements_of_a_binary_outlast_edits_to_other_files() {
    let Project { mut db, files, .. } = Project::new(&kernel("middle", "IMul"));
    let mut edit = |operation| {
        files[1].update(&mut db, Contents::from_text(&kernel("middle", operation)));
        for file in files {
            assert_eq!(check_against(&db, file, None), []);
            assert_eq!(requirements(&db, file, None).len(), 1);
        }
        let executed = db.take_executed();
        [executed.count("validate"), executed.count("requirements")]
    };
    assert_eq!([edit("IMul"), edit("ISub")], [[0, 3], [0, 1]]);
}

#[test]
fn supplied_objects_spare_the_parser_until_the_file_changes() {
    let mut project = Project::new(&kernel("middle", "IMul"));
    let other = Project::new(&kernel("middle", "ISub"));
    project.files[1].update(&mut project.db, other.files[1].contents(&other.db).clone());
    let objects = super::objects(&other.db, other.files[1], None);
    project.files[1].supply_objects(&mut project.db, None, &objects);
    let request = super::LinkRequest { output: Some(OutputKind::Binary), ..Default::default() };
    let output = super::link(&project.db, project.group, &request).output;
    assert_eq!(output.expect("there is no error").to_bytes(), other.output());
    assert_eq!(project.db.take_executed().count("items"), 0);
    assert_eq!(project.edit(&kernel("middle", "IAdd")).count("items"), 1);
}

#[test]
fn a_supplied_binary_is_not_scanned_again() {
    let other = Project::new(&kernel("middle", "IMul"));
    let mut db = Database::with_event_log();
    let file = File::new(&db, "input".into(), other.files[0].contents(&other.db).clone());
    file.supply_objects(&mut db, None, &super::objects(&other.db, other.files[0], None));
    // The log counts only a query that has run before.
    check_against(&db, File::new(&db, "other".into(), file.contents(&db).clone()), None);
    db.take_executed();
    let output = Some(OutputKind::Binary);
    let request = super::LinkRequest { output, checks_output: true, ..Default::default() };
    assert!(super::link(&db, LinkGroup::of_files(&db, &[file]), &request).output.is_some());
    assert_eq!(db.take_executed().count("validate"), 0);
}

#[test]
fn a_large_binary_is_scanned_in_runs_and_once_for_its_check_and_its_link() {
    let function = |index| {
        let ty = if index % 1000 == 999 { "float" } else { "int" };
        format!(
            "%f{index} = OpFunction %void None %fn\n%l{index} = OpLabel
             %r{index} = OpIAdd %{ty} %one %one\nOpReturn\nOpFunctionEnd\n"
        )
    };
    let text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 0
        %float = OpTypeFloat 32\n%one = OpConstant %int 1\n"
        .to_owned()
        + &String::from_iter((0..3000).map(function));
    let db = Database::with_event_log();
    let file = File::new(&db, "input".into(), Contents::from_text(&text));
    let found = check_against(&db, file, None);
    assert_eq!(found.iter().filter(|it| it.is_error()).count(), 3);
    check_and_link(&db, LinkGroup::of_files(&db, &[file]), OutputKind::Binary);
    let executed = db.take_executed();
    assert_eq!(["declarations", "scan_run", "validate"].map(|it| executed.count(it)), [1, 3, 1]);
}

#[test]
fn an_edit_of_a_body_encodes_the_module_again_but_spares_the_module_rules() {
    let text = kernel("middle", "IMul");
    let mut project = Project::new(&text);
    let mut edit = |text: &str| {
        let executed = project.edit(text);
        ["assembled", "module_rules"].map(|it| executed.count(it))
    };
    assert_eq!(edit(&kernel("middle", "ISub")), [1, 0]);
    assert_eq!(edit(&kernel("middle", "ISub").replace("8, 1, 1", "4, 1, 1")), [1, 1]);
    project.files[2].update(&mut project.db, binary_of(&kernel("last", "ISub")));
    project.output();
    let executed = project.db.take_executed();
    assert_eq!(["assembled", "module_rules"].map(|it| executed.count(it)), [0, 0]);
}

#[test]
fn only_the_assembly_that_has_changed_is_assembled_again() {
    let mut project = Project::new(&kernel("middle", "IMul"));
    let mut runs = |file: usize, text: &str| {
        let contents = Contents::of_source(text.to_owned().into());
        project.files[file].update(&mut project.db, contents);
        project.output();
        project.db.take_executed().count("assemble")
    };
    let assembly = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";
    for (file, version, expected) in [(0, 3, 1), (2, 3, 1), (2, 3, 0), (2, 2, 1)] {
        assert_eq!(runs(file, &format!("; Version: 1.{version}\n{assembly}")), expected);
    }
}
