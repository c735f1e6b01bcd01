//! `spvweld fmt`, and the 2021 spelling.

use crate::scratch;

const UNTIDY: &str = r#"

// A kernel.
spirv.module Logical GLSL450 requires #spirv.vce<v1.3,[Shader],[]>{   // Trailing.


spirv.func @pick( %c :i1,%x: i32 )->i32 "None" { spirv.BranchConditional %c,^yes(%x:i32),^no
      // Taken.
      ^yes(%y : i32):
  %sum=spirv.IAdd %y,
%x:i32



	spirv.ReturnValue %sum:i32
^no: spirv.ReturnValue %x : i32 }
}
acme.keep   <as ,written> {note = #acme.text<a ,b>}"#;

const TIDY: &str = r#"// A kernel.
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> { // Trailing.

  spirv.func @pick(%c: i1, %x: i32) -> i32 "None" {
    spirv.BranchConditional %c, ^yes(%x : i32), ^no
  // Taken.
  ^yes(%y: i32):
    %sum = spirv.IAdd %y,
        %x : i32

    spirv.ReturnValue %sum : i32
  ^no:
    spirv.ReturnValue %x : i32
  }
}
acme.keep   <as ,written> {note = #acme.text<a ,b>}
"#;

#[test]
fn lays_a_file_out_and_keeps_how_it_was_saved() {
    let folder = scratch();
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    folder.write("a.mlir", UNTIDY);
    folder.write("b.mlir", as_on_windows(UNTIDY));
    folder.run("fmt --check .").exits(1).says("syntax/unformatted");
    assert_eq!(folder.read("a.mlir"), UNTIDY.as_bytes());
    folder.run("fmt .").success();
    assert_eq!(String::from_utf8_lossy(&folder.read("a.mlir")), TIDY);
    assert_eq!(String::from_utf8_lossy(&folder.read("b.mlir")), as_on_windows(TIDY));
    folder.run("fmt --check .").success();
    let piped = folder.spvweld("fmt -").stdin(as_on_windows(UNTIDY)).run().success();
    assert_eq!(piped.text(), as_on_windows(TIDY));
}

#[test]
fn leaves_a_file_with_a_syntax_error_alone() {
    let folder = scratch();
    let broken = UNTIDY.replace("%y,", "%y");
    folder.write("broken.mlir", &broken);
    folder.write("fine.mlir", UNTIDY);
    folder.run("fmt .").exits(1).says("expected `,`");
    assert_eq!(folder.read("broken.mlir"), broken.as_bytes());
    assert_eq!(folder.read("fine.mlir"), TIDY.as_bytes());
}

const OLD: &str = r#"spv.module Logical GLSL450 requires #spv.vce<v1.3, [Shader, GroupNonUniformArithmetic], []> {
  spv.globalVariable @data bind(0, 0) : !spv.ptr<!spv.struct<(f32 [0], i32 [4])>, StorageBuffer>
  spv.func @run() "None" {
    %base = spv._address_of @data : !spv.ptr<!spv.struct<(f32 [0], i32 [4])>, StorageBuffer>
    %one = spv.constant 1 : i32
    %count = spv.AccessChain %base[%one] // The second member.
      : !spv.ptr<!spv.struct<(f32 [0], i32 [4])>, StorageBuffer>, i32
    %sum = spv.GroupNonUniformIAdd "Subgroup" "Reduce" %one : i32
    %0 = spv.AtomicIAdd "Device" "None" %count, %sum : !spv.ptr<i32, StorageBuffer>
    %size = spv.GLSL.SAbs %0 : i32
    %pair = spv.CompositeConstruct %size, %0 : vector<2xi32>
    spv.ControlBarrier Workgroup, Workgroup, "AcquireRelease|WorkgroupMemory"
    spv.Return
  }
  spv.EntryPoint "GLCompute" @run
  spv.ExecutionMode @run "LocalSize", 8, 1, 1
}
"#;

const NEW: &str = r#"spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, GroupNonUniformArithmetic], []> {
  spirv.GlobalVariable @data bind(0, 0) : !spirv.ptr<!spirv.struct<(f32 [0], i32 [4])>, StorageBuffer>
  spirv.func @run() "None" {
    %base = spirv.mlir.addressof @data : !spirv.ptr<!spirv.struct<(f32 [0], i32 [4])>, StorageBuffer>
    %one = spirv.Constant 1 : i32
    %count = spirv.AccessChain %base[%one] : !spirv.ptr<!spirv.struct<(f32 [0], i32 [4])>, StorageBuffer>, i32 -> !spirv.ptr<i32, StorageBuffer> // The second member.
    %sum = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %one : i32 -> i32
    %0 = spirv.AtomicIAdd <Device> <None> %count, %sum : !spirv.ptr<i32, StorageBuffer>
    %size = spirv.GL.SAbs %0 : i32
    %pair = spirv.CompositeConstruct %size, %0 : (i32, i32) -> vector<2xi32>
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @run
  spirv.ExecutionMode @run "LocalSize", 8, 1, 1
}
"#;

#[test]
fn the_old_spelling_means_what_its_upgrade_does() {
    let folder = scratch();
    folder.write("old.mlir", OLD);
    folder.write("new.mlir", OLD);
    folder.run("fmt --upgrade new.mlir").success();
    assert_eq!(String::from_utf8_lossy(&folder.read("new.mlir")), NEW);
    folder.run("convert old.mlir -o old.spv").success();
    folder.run("convert new.mlir -o new.spv").success();
    assert_eq!(folder.read("old.spv"), folder.read("new.spv"));
}

#[test]
fn an_upgrade_says_what_has_no_new_spelling() {
    let folder = scratch();
    folder.write("a.mlir", "func private @f(!spv.coopmatrix<8x8xf32, Subgroup>)\n");
    folder.run("fmt --upgrade a.mlir").success().says("syntax/no-upgrade");
    assert_eq!(
        folder.read("a.mlir"),
        b"func.func private @f(!spv.coopmatrix<8x8xf32, Subgroup>)\n"
    );
}

#[test]
fn the_examples_are_formatted() {
    scratch()
        .spvweld("fmt --check")
        .arg(test_support::project_root().join("examples"))
        .run()
        .success();
}
