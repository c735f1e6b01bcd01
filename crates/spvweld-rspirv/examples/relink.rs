// Builds a kernel and a library with rspirv, links them, changes the library and links again.

use spvweld_db::link::{GroupDefinition, GroupMember, LinkGroup};
use spvweld_db::{Database, File};
use spvweld_rspirv::rspirv::dr::{self, Builder, Operand};
use spvweld_rspirv::rspirv::spirv::{self, FunctionControl, LinkageType, Op};
use spvweld_rspirv::{Target, contents_of, link};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let mut db = Database::default();
    let kernel = File::new(&db, "kernel".into(), contents_of(&build_kernel()?));
    let library = File::new(&db, "library".into(), contents_of(&build_library(41)?));
    let definition = GroupDefinition {
        members: [kernel, library].map(|file| GroupMember::named_by_path(&db, file)).to_vec(),
        target: Target::named("vulkan1.1"),
        ..GroupDefinition::default()
    };
    let group = LinkGroup::new(&db, definition);
    // An error prints each diagnostic with its file, place, code and message, as a warning does.
    let linked = link(&db, group)?;
    assert_eq!(constants_of(&linked.module), [&Operand::LiteralBit32(41)]);
    assert_eq!(
        linked.warnings[0].to_string().lines().next(),
        Some("library, word 9: warning[target/unneeded]: nothing needs the capability `Int64`")
    );

    // The second link neither validates nor indexes the kernel again.
    library.update(&mut db, contents_of(&build_library(42)?));
    assert_eq!(constants_of(&link(&db, group)?.module), [&Operand::LiteralBit32(42)]);
    Ok(())
}

fn constants_of(module: &dr::Module) -> Vec<&Operand> {
    let constants = module.types_global_values.iter().filter(|it| it.class.opcode == Op::Constant);
    constants.flat_map(|it| &it.operands).collect()
}

/// Starts a module, and in it the function `uint answer()`. Gives the ids of `uint` and `answer`.
fn begin_answer(linkage: LinkageType) -> Result<(Builder, u32, u32)> {
    let mut builder = Builder::new();
    builder.set_version(1, 3);
    builder.capability(spirv::Capability::Shader);
    builder.capability(spirv::Capability::Linkage);
    builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
    let uint = builder.type_int(32, 0);
    let signature = builder.type_function(uint, []);
    let answer = builder.begin_function(uint, None, FunctionControl::NONE, signature)?;
    let operands = ["answer".into(), Operand::LinkageType(linkage)];
    builder.decorate(answer, spirv::Decoration::LinkageAttributes, operands);
    Ok((builder, uint, answer))
}

fn build_library(value: u32) -> Result<dr::Module> {
    let (mut builder, uint, _) = begin_answer(LinkageType::Export)?;
    builder.capability(spirv::Capability::Int64);
    let value = builder.constant_bit32(uint, value);
    builder.begin_block(None)?;
    builder.ret_value(value)?;
    builder.end_function()?;
    Ok(builder.module())
}

fn build_kernel() -> Result<dr::Module> {
    let (mut builder, uint, answer) = begin_answer(LinkageType::Import)?;
    builder.end_function()?;
    let void = builder.type_void();
    let signature = builder.type_function(void, []);
    let main = builder.begin_function(void, None, FunctionControl::NONE, signature)?;
    builder.begin_block(None)?;
    builder.function_call(uint, None, answer, [])?;
    builder.ret()?;
    builder.end_function()?;
    builder.entry_point(spirv::ExecutionModel::GLCompute, main, "main", []);
    builder.execution_mode(main, spirv::ExecutionMode::LocalSize, [1, 1, 1]);
    Ok(builder.module())
}
