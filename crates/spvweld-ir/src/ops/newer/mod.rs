//! The ops that MLIR adds to the dialect after release 22.
//!
//! Any instruction of a regular form is an op. Its row is derived from the Khronos grammar when a
//! text first names it, so a file that uses none pays nothing. A derived row asks only for SPIR-V
//! types: the validator judges the operands, as it does those of a binary.

mod irregular;
mod syntax;

use std::sync::{LazyLock, RwLock};

use rustc_hash::FxHashMap;
use spvweld_spec::grammar::{self, Category, Class, ExtendedSet, Instruction, Kind, Quantifier};
use spvweld_spec::spirv::Op;

use super::prelude::*;
use super::{Arity, OpDef};
use crate::extension::ops::is_exit;
pub(crate) use irregular::read_as_older_op;

/// What follows `spirv.` in the name of an extended instruction, and the name of its set.
const SETS: [(&str, &str); 2] = [("GL", "GLSL.std.450"), ("CL", "OpenCL.std")];

/// The suffixes that MLIR moves to the front: `OpExpectKHR` is `spirv.KHR.Expect`.
const VENDORS: [&str; 5] = ["KHR", "EXT", "INTEL", "NV", "ARM"];

/// The grammar's names for ids of types and functions, which no value can stand for.
const NAMES_OF_DECLARATIONS: [&str; 10] = [
    "Type",
    "Base Type",
    "Element Type",
    "ImageType",
    "Message Type",
    "Payload Type",
    "Asm",
    "Func",
    "Function",
    "Invoke",
];

/// An instruction of the core grammar, or of an extended set.
#[derive(Clone, Copy)]
pub struct NamedInstruction {
    pub instruction: &'static Instruction,
    pub set: Option<&'static ExtendedSet>,
}

impl NamedInstruction {
    /// The instruction that an op's name stands for, whether or not there is such an op.
    pub fn of(op_name: &str) -> Option<NamedInstruction> {
        let name = op_name.strip_prefix("spirv.").or(op_name.strip_prefix("spv."))?;
        let core = |name: &str| {
            Some(NamedInstruction { instruction: grammar::instruction_named(name)?, set: None })
        };
        let Some((prefix, name)) = name.split_once('.') else { return core(name) };
        match SETS.iter().find(|(known, _)| *known == prefix) {
            Some((_, set)) => {
                let set = ExtendedSet::named(set)?;
                Some(NamedInstruction { instruction: set.instruction_named(name)?, set: Some(set) })
            }
            None => core(&format!("{name}{prefix}")),
        }
    }

    fn all() -> impl Iterator<Item = NamedInstruction> {
        let sets = SETS.iter().filter_map(|(_, name)| ExtendedSet::named(name));
        let extended =
            sets.flat_map(|set| set.instructions().iter().map(move |it| (it, Some(set))));
        let core = grammar::instructions().iter().map(|it| (it, None));
        core.chain(extended).map(|(instruction, set)| NamedInstruction { instruction, set })
    }

    /// Each name that an op for the instruction may have. The first is the one that is printed.
    fn op_names(self) -> impl Iterator<Item = String> {
        let set = SETS.iter().find(|(_, name)| self.set.is_some_and(|set| set.name == *name));
        let names = std::iter::once(&self.instruction.name).chain(self.instruction.aliases);
        names.flat_map(move |name| {
            let prefixed = match set {
                Some((prefix, _)) => Some((prefix, *name)),
                None => VENDORS.iter().find_map(|it| Some((it, name.strip_suffix(it)?))),
            };
            let prefixed = prefixed.map(|(prefix, name)| format!("spirv.{prefix}.{name}"));
            prefixed.into_iter().chain(set.is_none().then(|| format!("spirv.{name}")))
        })
    }

    /// The opcode to write, which is `ExtInst` for one of a set.
    #[inline]
    pub fn op(self) -> Op {
        if self.set.is_some() { Op::ExtInst } else { Op::of(self.instruction.opcode) }
    }

    /// Whether the instruction stands within a block, and does no more there than use values.
    fn is_ordinary(self) -> bool {
        use Class::*;
        let row = self.instruction;
        let is_declaration = matches!(
            row.class,
            Annotation | ConstantCreation | Debug | Extension | ModeSetting | TypeDeclaration
        );
        let is_structure = matches!(row.class, Function | Graph)
            || row.has_result() != row.has_result_type()
            || self.op().ends_block() && !is_exit(self.op());
        let is_exception = matches!(
            self.op(),
            Op::SamplerImageAddressingModeNV
                | Op::UntypedArrayLengthKHR
                | Op::FunctionPointerCallINTEL
        );
        let names_declaration =
            row.operand_names().iter().any(|name| NAMES_OF_DECLARATIONS.contains(name));
        self.set.is_some() || !(is_declaration || is_structure || is_exception || names_declaration)
    }

    /// An extended instruction always has a result id, but that of a store is `void`.
    fn gives_value(self) -> bool {
        let name = self.instruction.name;
        match self.set {
            Some(_) => !name.starts_with("vstore") && name != "prefetch",
            None => self.instruction.has_result_type(),
        }
    }

    /// MLIR's name for the attribute or operand that stands for the operand at `index`.
    fn slot_name(self, index: usize) -> &'static str {
        let row = self.instruction;
        let name = row.operand_names().get(index).copied().unwrap_or_default();
        match (row.operands[index].kind, name) {
            (Kind::IdScope, "Execution") => "execution_scope",
            (Kind::IdScope, "Memory") => "memory_scope",
            (Kind::IdMemorySemantics, _) if row.class == Class::Barrier => "memory_semantics",
            (Kind::GroupOperation, _) => "group_operation",
            (Kind::ImageOperands, _) => "image_operands",
            (Kind::FPRoundingMode, _) => "rounding_mode",
            (Kind::LiteralInteger, "") => "n",
            (_, "") => ["x", "y", "z"].get(index).copied().unwrap_or("operand"),
            _ => name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "_").leak(),
        }
    }

    /// The form of the op, if the instruction is regular and the table has no row for it.
    fn form(self) -> Option<Form> {
        if !self.is_ordinary() || self.op_names().any(|name| super::named(&name).is_some()) {
            return None;
        }
        let (mut operands, mut attributes) = (Vec::new(), Vec::new());
        for (index, operand) in self.instruction.operands.iter().enumerate() {
            let name = || self.slot_name(index);
            match (operand.kind, operand.quantifier) {
                (Kind::IdResultType | Kind::IdResult, _) => {}
                (Kind::IdRef, Quantifier::One) => operands.push(one(name(), SPIRV)),
                (Kind::IdRef, Quantifier::Optional) => operands.push(maybe(name(), SPIRV)),
                (Kind::IdRef, Quantifier::Any) => operands.push(many(name(), SPIRV)),
                (_, Quantifier::Any) => return None,
                (Kind::ImageOperands, _) => {
                    attributes.push(optional(name(), AttributeKind::Enum(&enums::IMAGE_OPERANDS)));
                    operands.push(many("arguments", SPIRV));
                }
                (kind, quantifier) => attributes.push(AttributeSlot {
                    kind: attribute_kind(kind)?,
                    name: name(),
                    is_required: quantifier == Quantifier::One,
                }),
            }
        }
        if operands.iter().filter(|slot| slot.arity != Arity::One).count() > 1 {
            return None;
        }
        let form = Form::new()
            .operands(operands.leak())
            .attributes(attributes.leak())
            .results(if self.gives_value() { slots![one("result", SPIRV)] } else { &[] })
            .with(Traits::DERIVED)
            .custom(syntax::parse, syntax::print);
        Some(if is_exit(self.op()) {
            form.with(Traits::TERMINATOR.and(Traits::IN_FUNCTION))
        } else {
            form
        })
    }
}

/// What stands for an operand that is no value, if it is one word with no parameters.
fn attribute_kind(kind: Kind) -> Option<AttributeKind> {
    let is_plain = || kind.enumerants().iter().all(|it| it.parameters.is_empty());
    match kind {
        Kind::IdScope => Some(AttributeKind::Enum(&enums::SCOPE)),
        Kind::IdMemorySemantics => Some(AttributeKind::Enum(&enums::MEMORY_SEMANTICS)),
        Kind::LiteralInteger => Some(I32_VALUE),
        _ if kind.category() == Category::ValueEnum && is_plain() => enums::ALL
            .iter()
            .find(|def| def.cases.kind == Some(kind))
            .map(|it| AttributeKind::Enum(it)),
        _ => None,
    }
}

/// The derived row of the op `name`.
pub fn named(name: &str) -> Option<&'static OpDef> {
    /// By each spelling of a name. Rows are compared by address, so each is made only once.
    static ROWS: LazyLock<RwLock<FxHashMap<String, Option<&OpDef>>>> =
        LazyLock::new(RwLock::default);
    const INTACT: &str = "deriving a row does not panic";
    if !name.starts_with("spirv.") {
        return None;
    } else if let Some(&known) = ROWS.read().expect(INTACT).get(name) {
        return known;
    }
    let named = NamedInstruction::of(name)?;
    let mut rows = ROWS.write().expect(INTACT);
    let printed = named.op_names().next()?;
    if !rows.contains_key(&printed) {
        let def = named.form().map(|form| &*Box::leak(Box::new(OpDef::new(printed.leak(), form))));
        rows.extend(named.op_names().map(|name| (name, def)));
    }
    rows.get(name).copied().flatten()
}

/// The names of all the ops that later releases may have.
pub fn names() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let rows = NamedInstruction::all().filter_map(|it| named(&it.op_names().next()?));
        rows.map(|def| def.name).chain([irregular::EXECUTION_MODE_ID]).collect()
    });
    NAMES.iter().copied()
}

/// Whether MLIR 22 rejects `op`, of a row of the table, and only later releases read it.
#[inline]
pub fn is_newer_use(op: OpRef<'_>) -> bool {
    op.is(&super::spirv::SELECT) && !(PLAIN_OR_POINTER.test)(op.result_type())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_extended_instruction_is_an_op() {
        for it in NamedInstruction::all().filter(|it| it.set.is_some()) {
            let name = it.op_names().next().unwrap();
            assert!(crate::ops::named(&name).is_some() != named(&name).is_some(), "{name}");
        }
    }

    #[test]
    fn the_attributes_of_a_row_have_names_of_their_own() {
        for def in names().filter_map(named) {
            let names: rustc_hash::FxHashSet<_> =
                def.form.attributes.iter().map(|it| it.name).collect();
            assert_eq!(names.len(), def.form.attributes.len(), "{def:?}");
        }
    }

    #[test]
    fn every_derived_op_reads_back_from_its_own_syntax() {
        use crate::parser::{ParseOptions, parse};
        let print = |text: &str| {
            let parsed = parse(text, ParseOptions::default());
            assert_eq!(parsed.diagnostics, [], "{text}");
            crate::printer::print(&parsed.body)
        };
        let attribute = |slot: &AttributeSlot| match slot.kind {
            AttributeKind::Enum(def) => {
                format!("{} = #{}<{}>", slot.name, def.name, def.names().last().unwrap())
            }
            _ => format!("{} = 3 : i32", slot.name),
        };
        for (def, result) in names().filter_map(named).flat_map(|def| [(def, "i32"), (def, "f32")])
        {
            let Form { operands, attributes, results, .. } = def.form;
            let generic = format!(
                "func.func @f(%a: i32) {{\n\"{}\"({}) {{{}}} : ({}) -> ({})\n%b = spirv.Undef : i32\n}}",
                def.name,
                list(operands.iter().map(|_| "%a")),
                list(attributes.iter().map(attribute)),
                list(operands.iter().map(|_| "i32")),
                list(results.iter().map(|_| result)),
            );
            let printed = print(&generic);
            assert_eq!(print(&printed), printed);
        }
    }

    #[test]
    fn each_spelling_gives_the_same_row_and_what_is_irregular_gives_none() {
        assert_eq!(named("spirv.ExpectKHR").unwrap(), named("spirv.KHR.Expect").unwrap());
        let names = "Phi Label Function TypeInt ConstantNull Decorate Name Capability ExtInst \
            LoopMerge EnqueueKernel KHR.UntypedVariable KHR.UntypedAccessChain CopyMemorySized \
            IAdd SDotKHR AssumeTrueKHR Normal.Is GL.fabs";
        for name in names.split(' ') {
            assert_eq!(named(&format!("spirv.{name}")), None);
        }
    }
}
