//! A binary says a type, constant or name once. Its text has to stay about as small, and be read.

use spvweld_binary::{Id, Writer, header, words_as_bytes};
use spvweld_spec::Version;
use spvweld_spec::spirv::{Capability, Decoration, Op, StorageClass};
use test_support::{Peer, Scratch};

use crate::scratch;

/// The most bytes of text for each byte of a binary here.
const GROWTH: usize = 25;

const VOID: Id = 1;
const SIGNATURE: Id = 2;
const INT: Id = 3;
const PRIVATE: u32 = StorageClass::Private as u32;

#[derive(Default)]
struct Library {
    ids: Id,
    preamble: Vec<u32>,
    annotations: Vec<u32>,
    globals: Vec<u32>,
    code: Vec<u32>,
}

impl Library {
    fn new_id(&mut self) -> Id {
        self.ids += 1;
        INT + self.ids
    }

    fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.globals.instruction(op, &[&[id], operands].concat());
        id
    }

    fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.globals.instruction(op, &[&[ty, id], operands].concat());
        id
    }

    fn int(&mut self, value: u32) -> Id {
        self.global(Op::Constant, INT, &[value])
    }

    fn variable(&mut self, ty: Id) -> Id {
        let pointer = self.ty(Op::TypePointer, &[PRIVATE, ty]);
        self.global(Op::Variable, pointer, &[PRIVATE])
    }

    fn op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.code.instruction(op, &[&[ty, id], operands].concat());
        id
    }

    fn function(&mut self, body: impl FnOnce(&mut Self)) {
        let (id, label) = (self.op(Op::Function, VOID, &[0, SIGNATURE]), self.new_id());
        let mut linkage = vec![id, Decoration::LinkageAttributes as u32];
        linkage.string(format!("f{id}"));
        linkage.push(0);
        self.annotations.instruction(Op::Decorate, &linkage);
        self.code.instruction(Op::Label, &[label]);
        body(self);
        self.code.instruction(Op::Return, &[]);
        self.code.instruction(Op::FunctionEnd, &[]);
    }

    /// An `OpName` or `OpString` of 20,000 bytes.
    fn long_text(&mut self, op: Op, id: Id) {
        let mut operands = vec![id];
        operands.string("é".repeat(10_000));
        self.preamble.instruction(op, &operands);
    }

    /// A folder with `a.spv`.
    fn written(mut self) -> Scratch {
        let mut words = header(Version::V1_3, self.new_id()).to_vec();
        for capability in [Capability::Shader, Capability::Linkage] {
            words.instruction(Op::Capability, &[capability as u32]);
        }
        words.instruction(Op::MemoryModel, &[0, 1]);
        words.extend([self.preamble, self.annotations].concat());
        words.instruction(Op::TypeVoid, &[VOID]);
        words.instruction(Op::TypeFunction, &[SIGNATURE, VOID]);
        words.instruction(Op::TypeInt, &[INT, 32, 0]);
        words.extend([self.globals, self.code].concat());
        let folder = scratch();
        folder.write("a.spv", words_as_bytes(&words));
        folder
    }
}

/// Returns the text that `opt` prints.
fn assert_linear_and_readable(library: Library) -> String {
    let folder = library.written();
    for command in ["convert a.spv", "link --create-library a.spv", "opt a.spv --inline"] {
        folder.run(&format!("{command} -o a.mlir")).success();
        let sizes = ["a.spv", "a.mlir"].map(|name| folder.read(name).len());
        assert!(sizes[1] < GROWTH * sizes[0], "{command}: {sizes:?}");
        folder.run("convert a.mlir -o b.spv").success();
    }
    folder.read_text("a.mlir")
}

fn wide_struct(members: u32) -> Library {
    let mut library = Library::default();
    let wide = library.ty(Op::TypeStruct, &vec![INT; members as usize]);
    for member in 0..members {
        let operands = [wide, member, Decoration::RelaxedPrecision as u32];
        library.annotations.instruction(Op::MemberDecorate, &operands);
    }
    let (variable, pointer) =
        (library.variable(wide), library.ty(Op::TypePointer, &[PRIVATE, INT]));
    library.function(|library| {
        for member in 0..members {
            let index = library.int(member);
            let place = library.op(Op::AccessChain, pointer, &[variable, index]);
            library.code.instruction(Op::Store, &[place, index]);
        }
    });
    library
}

#[test]
fn a_wide_struct_with_each_member_used() {
    assert_linear_and_readable(wide_struct(6000));
}

fn doubled_struct(levels: u32) -> Library {
    let mut library = Library::default();
    let ty = (0..levels).fold(INT, |half, _| library.ty(Op::TypeStruct, &[half, half]));
    let variable = library.variable(ty);
    library.function(|library| {
        for _ in 0..1000 {
            let value = library.op(Op::Load, ty, &[variable]);
            library.code.instruction(Op::Store, &[variable, value]);
        }
    });
    library
}

#[test]
fn a_deeply_shared_type_has_a_text_or_is_refused() {
    assert_linear_and_readable(doubled_struct(18));
    let folder = doubled_struct(40).written();
    for command in ["convert a.spv -o a.mlir", "opt a.spv -o a.mlir"] {
        folder.run(command).exits(1).says("decode/no-text-form");
    }
}

#[test]
fn types_that_pass_a_limit_only_together_are_refused() {
    let mut library = Library::default();
    let large = (0..18).fold(INT, |half, _| library.ty(Op::TypeStruct, &[half, half]));
    // The module's one attribute for the names of types mentions them all.
    for integers in 0..40 {
        let named = library.ty(Op::TypeStruct, &[vec![large], vec![INT; integers]].concat());
        library.long_text(Op::Name, named);
        library.variable(named);
    }
    let folder = library.written();
    for command in ["convert a.spv", "opt a.spv", "link --create-library a.spv"] {
        folder.run(&format!("{command} -o a.mlir")).exits(1).says("the text would be past a limit");
    }
}

/// Each of many `functions` uses a table of 1,000 integers, or of structs that hold one.
fn table(functions: u32, has_structs: bool) -> Library {
    let mut library = Library::default();
    let (mut ty, length) = (INT, library.int(1000));
    let mut members: Vec<_> = (0..1000).map(|value| library.int(value)).collect();
    if has_structs {
        ty = library.ty(Op::TypeStruct, &[INT]);
        members.iter_mut().for_each(|it| *it = library.global(Op::ConstantComposite, ty, &[*it]));
    }
    let array = library.ty(Op::TypeArray, &[ty, length]);
    let table = library.global(Op::ConstantComposite, array, &members);
    let variable = library.variable(array);
    for _ in 0..functions {
        library.function(|library| library.code.instruction(Op::Store, &[variable, table]));
    }
    library
}

#[test]
fn a_large_constant_that_many_functions_use() {
    assert_eq!(assert_linear_and_readable(table(200, false)).matches("998, 999").count(), 1);
    assert_linear_and_readable(table(200, true));
}

#[test]
fn long_names_are_kept_whole_and_written_once() {
    let mut library = Library::default();
    let ty = library.ty(Op::TypeStruct, &[INT]);
    let variable = library.variable(ty);
    library.function(|library| {
        let value = library.op(Op::Load, ty, &[variable]);
        [ty, variable, value].into_iter().for_each(|id| library.long_text(Op::Name, id));
        (0..500).for_each(|_| library.code.instruction(Op::Store, &[variable, value]));
    });
    let text = assert_linear_and_readable(library);
    assert_eq!(text.matches(&"\\C3\\A9".repeat(10_000)).count(), 3);
}

#[test]
fn a_huge_path_on_many_lines_is_refused() {
    let mut library = Library::default();
    let (path, one) = (library.new_id(), library.int(1));
    library.long_text(Op::String, path);
    library.function(|library| {
        for line in 0..2000 {
            library.code.instruction(Op::Line, &[path, line, 1]);
            library.op(Op::Not, INT, &[one]);
        }
    });
    library.written().run("convert a.spv -o a.mlir").exits(1).says("decode/no-text-form");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mlir_reads_the_aliases_for_long_types_and_constants() {
    let members = "i32, ".repeat(300);
    let node = format!("!spirv.struct<node, ({members}!spirv.ptr<!spirv.struct<node>, Private>)>");
    let own = format!(
        "!kept = !spirv.struct<({members}f32)>
        \"a.b\"() {{c = #a.d<!kept>, e = tuple<!kept, !kept>}} : () -> ()
        func.func private @f(!spirv.ptr<{node}, Private>, !spirv.array<2 x {node}>) -> !kept"
    );
    let folders = [wide_struct(100).written(), table(5, false).written(), scratch()];
    folders[2].write("a.spv", own);
    for folder in folders {
        let printed = folder.run("opt a.spv --emit mlir").success().text();
        assert!(printed.starts_with(['!', '#']), "{printed}");
        assert!(printed.matches(&members).count() <= 2, "{printed}");
        Peer::MLIR_OPT.pipe("--allow-unregistered-dialect -o /dev/null", printed).success();
    }
}
