//! Variables, loads, stores and access chains.

use spvweld_spec::spirv::{MemoryAccess, StorageClass};

use crate::ops::prelude::*;
use crate::{ValueId, ops::spirv};

pub(super) const ACCESS: AttributeKind = AttributeKind::Enum(&enums::MEMORY_ACCESS);

/// The two attributes of one memory access: `["Aligned", 4]`.
pub(super) struct Access {
    pub flags: &'static str,
    pub alignment: &'static str,
}

pub(super) const TARGET_ACCESS: Access = Access { flags: "memory_access", alignment: "alignment" };

const SOURCE_ACCESS: Access =
    Access { flags: "source_memory_access", alignment: "source_alignment" };

const POINTER_CHAIN: Form = Form::new()
    .operands(slots![one("base", POINTER), one("element", INTEGER), many("indices", INTEGER)])
    .results(slots![one("result", POINTER)])
    .format(
        "%base [ %element { %indices } ] \
        attrs : type(base) , type(element) { , type(indices) } -> type(result)",
    )
    .rule(verify_chain);
const ACCESSING: Form = Form::new()
    .attributes(slots![optional("memory_access", ACCESS), optional("alignment", I32_VALUE)])
    .rule(|op| TARGET_ACCESS.verify(op));

ops! {
    VARIABLE "spirv.Variable" = Form::new()
        .attributes(slots![required("storage_class", AttributeKind::Enum(&enums::STORAGE_CLASS))])
        .operands(slots![maybe("initializer", ANY)])
        .results(slots![one("pointer", POINTER)])
        .custom(parse_variable, print_variable)
        .rule(verify_variable);
    LOAD "spirv.Load" = ACCESSING
        .operands(slots![one("pointer", POINTER)])
        .results(slots![one("value", SPIRV).derived("pointer", POINTEE)])
        .custom(parse_load, print_access);
    STORE "spirv.Store" = ACCESSING
        .operands(slots![one("pointer", POINTER), one("value", SPIRV).derived("pointer", POINTEE)])
        .custom(parse_store, print_access);
    ACCESS_CHAIN "spirv.AccessChain" = Form::new()
        .operands(slots![one("base", POINTER), many("indices", INTEGER)])
        .results(slots![one("result", POINTER)])
        .format("%base [ %indices ] attrs : type(base) , type(indices) -> type(result)")
        .rule(verify_chain);
    PTR_ACCESS_CHAIN "spirv.PtrAccessChain" = POINTER_CHAIN;
    IN_BOUNDS_PTR_ACCESS_CHAIN "spirv.InBoundsPtrAccessChain" = POINTER_CHAIN;
    COPY_MEMORY "spirv.CopyMemory" = Form::new()
        .attributes(slots![
            optional("memory_access", ACCESS), optional("alignment", I32_VALUE),
            optional("source_memory_access", ACCESS), optional("source_alignment", I32_VALUE),
        ])
        .operands(slots![one("target", POINTER), one("source", POINTER)])
        .custom(parse_copy, print_copy)
        .rule(verify_copy);
}

/// `bind(0, 1)` or `built_in("...")`, then the dictionary.
pub(super) fn parse_variable_decorations(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    if p.eat_word("bind") {
        let (set, binding) = p.number_pair()?;
        op.set("descriptor_set", Attribute::i32(set));
        op.set("binding", Attribute::i32(binding));
    } else if p.eat_word("built_in") {
        op.set("built_in", Attribute::String(p.enclosed(SyntaxKind::LeftParen, Parser::string)?));
    }
    p.optional_dictionary(op)
}

pub(super) fn print_variable_decorations(p: &mut Printer<'_>, op: OpRef<'_>, written: &[&str]) {
    let also: &[&str] =
        if let (Some(set), Some(binding)) = (op.integer("descriptor_set"), op.integer("binding")) {
            emit!(p, " bind({set}, {binding})");
            &["descriptor_set", "binding"]
        } else if let Some(builtin) = op.attribute("built_in") {
            emit!(p, " built_in({builtin})");
            &["built_in"]
        } else {
            &[]
        };
    p.dictionary(op, &[written, also].concat());
}

fn parse_variable(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let initializer = p
        .eat_word("init")
        .then(|| p.enclosed(SyntaxKind::LeftParen, Parser::value_use))
        .transpose()?;
    parse_variable_decorations(p, op)?;
    p.expect(SyntaxKind::Colon)?;
    let (ty, (pointee, storage)) = p.type_where("a pointer type", Type::as_pointer)?;
    initializer.inspect(|&value| p.add_operand(op, value, pointee));
    op.set("storage_class", Attribute::Enum(&enums::STORAGE_CLASS, storage as u32));
    op.result_types.push(ty);
    Ok(())
}

fn print_variable(p: &mut Printer<'_>, op: OpRef<'_>) {
    if let Some(&initializer) = op.operands.first() {
        if op.result_type().pointee() != Some(op.operand_type(0)) {
            return p.use_generic_form();
        }
        p.text(" init(");
        p.value(initializer);
        p.text(")");
    }
    print_variable_decorations(p, op, &["storage_class"]);
    p.colon_type(op.result_type());
}

fn verify_variable(op: OpRef<'_>) -> Verdict {
    let is_local = op.enumerant("storage_class") == Some(StorageClass::Function as u32);
    ensure!(
        is_local,
        op,
        TYPE,
        "a `spirv.Variable` must have the storage class `Function`; use `spirv.GlobalVariable` for any other"
    );
    let Some((pointee, StorageClass::Function)) = op.result_type().as_pointer() else {
        return Err(problem(
            op,
            TYPE,
            "the type of the variable must have its storage class, `Function`",
        ));
    };
    if let Some(&initializer) = op.operands.first() {
        let is_constant = |definer: OpRef<'_>| {
            [&spirv::CONSTANT, &spirv::REFERENCE_OF, &spirv::ADDRESS_OF].contains(&definer.def)
        };
        ensure!(
            op.body.defining_op(initializer).is_some_and(is_constant),
            op,
            STRUCTURE,
            "the initializer must be a constant or the address of a global variable"
        );
    }
    for name in ["descriptor_set", "binding", "built_in"] {
        ensure!(
            op.attribute(name).is_none(),
            op,
            ATTRIBUTE,
            "only a `spirv.GlobalVariable` can have `{name}`"
        );
    }
    let held =
        if let TypeKind::Array { element, .. } = pointee.kind() { *element } else { pointee };
    if let Some((_, StorageClass::PhysicalStorageBuffer)) = held.as_pointer() {
        let is_decided =
            op.attribute("aliased_pointer").is_some() != op.attribute("restrict_pointer").is_some();
        ensure!(
            is_decided,
            op,
            ATTRIBUTE,
            "a variable that holds `{held}` needs exactly one of `aliased_pointer` and `restrict_pointer`"
        );
    }
    Ok(())
}

/// `"Function" %pointer`, whose pointee comes later.
pub(super) fn parse_pointer(p: &mut Parser<'_>) -> Parsed<(StorageClass, crate::parser::ValueUse)> {
    let span = p.token().span;
    let storage = p.quoted_enum(&enums::STORAGE_CLASS)?;
    Ok((p.storage_class(storage, span)?, p.value_use()?))
}

pub(super) fn print_pointer(p: &mut Printer<'_>, op: OpRef<'_>, pointer: ValueId) {
    let storage = op.body[pointer]
        .ty
        .as_pointer()
        .and_then(|(_, storage)| enums::STORAGE_CLASS.case(storage as u32));
    [" \"", storage.unwrap_or_default(), "\" "].into_iter().for_each(|text| p.text(text));
    p.value(pointer);
}

fn parse_load(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (storage, pointer) = parse_pointer(p)?;
    TARGET_ACCESS.parse(p, op)?;
    p.optional_dictionary(op)?;
    let ty = p.colon_type()?;
    p.add_pointer_operand(op, pointer, ty, storage);
    op.result_types.push(ty);
    Ok(())
}

fn parse_store(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let (storage, pointer) = parse_pointer(p)?;
    p.expect(SyntaxKind::Comma)?;
    let value = p.value_use()?;
    TARGET_ACCESS.parse(p, op)?;
    let ty = p.colon_type()?;
    p.add_pointer_operand(op, pointer, ty, storage);
    p.add_operand(op, value, ty);
    Ok(())
}

impl Parser<'_> {
    pub(super) fn add_pointer_operand(
        &mut self,
        op: &mut NewOp,
        pointer: crate::parser::ValueUse,
        pointee: Type,
        storage: StorageClass,
    ) {
        self.add_operand(op, pointer, Type::pointer(pointee, storage));
    }
}

/// A load or a store.
fn print_access(p: &mut Printer<'_>, op: OpRef<'_>) {
    const WRITTEN: [&str; 2] = [TARGET_ACCESS.flags, TARGET_ACCESS.alignment];
    print_pointer(p, op, op.operands[0]);
    if let Some(&value) = op.operands.get(1) {
        p.text(", ");
        p.value(value);
    }
    TARGET_ACCESS.print(p, op);
    if op.is(&LOAD) {
        p.dictionary(op, &WRITTEN);
    } else {
        p.has_only(op, &WRITTEN);
    }
    op.operand_type(0).pointee().inspect(|&ty| p.colon_type(ty));
}

fn parse_copy(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let target = parse_pointer(p)?;
    p.expect(SyntaxKind::Comma)?;
    let source = parse_pointer(p)?;
    TARGET_ACCESS.parse(p, op)?;
    if p.eat(SyntaxKind::Comma) {
        SOURCE_ACCESS.parse(p, op)?;
    }
    let ty = p.colon_type()?;
    for (storage, pointer) in [target, source] {
        p.add_pointer_operand(op, pointer, ty, storage);
    }
    p.optional_dictionary(op)
}

fn print_copy(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_pointer(p, op, op.operands[0]);
    p.text(",");
    print_pointer(p, op, op.operands[1]);
    TARGET_ACCESS.print(p, op);
    if op.attribute(SOURCE_ACCESS.flags).is_some() {
        p.text(",");
        SOURCE_ACCESS.print(p, op);
    }
    op.operand_type(0).pointee().inspect(|&ty| p.colon_type(ty));
    p.dictionary(
        op,
        &[
            TARGET_ACCESS.flags,
            TARGET_ACCESS.alignment,
            SOURCE_ACCESS.flags,
            SOURCE_ACCESS.alignment,
        ],
    );
}

fn verify_copy(op: OpRef<'_>) -> Verdict {
    let (target, source) = (op.operand_type(0), op.operand_type(1));
    ensure!(
        target.pointee() == source.pointee(),
        op,
        TYPE,
        "`{target}` and `{source}` must point to the same type"
    );
    TARGET_ACCESS.verify(op)?;
    SOURCE_ACCESS.verify(op)
}

impl Access {
    pub(super) fn parse(&self, p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
        if !p.at(SyntaxKind::LeftSquare) {
            return Ok(());
        }
        p.enclosed(SyntaxKind::LeftSquare, |p| {
            let flags = p.quoted_enum(&enums::MEMORY_ACCESS)?;
            op.set(self.flags, Attribute::Enum(&enums::MEMORY_ACCESS, flags));
            if flags & MemoryAccess::ALIGNED.bits() != 0 {
                p.expect(SyntaxKind::Comma)?;
                op.set(self.alignment, p.attribute_of_type(Some(Type::I32))?);
            }
            Ok(())
        })
    }

    pub(super) fn print(&self, p: &mut Printer<'_>, op: OpRef<'_>) {
        if let Some(flags) = op.enumerant(self.flags) {
            emit!(p, " [\"{}\"", enums::MEMORY_ACCESS.spell(flags));
            op.integer(self.alignment).inspect(|alignment| emit!(p, ", {alignment}"));
            p.text("]");
        }
    }

    pub(super) fn verify(&self, op: OpRef<'_>) -> Verdict {
        let is_aligned =
            op.enumerant(self.flags).is_some_and(|flags| flags & MemoryAccess::ALIGNED.bits() != 0);
        match op.integer(self.alignment) {
            Some(alignment) => {
                ensure!(
                    is_aligned,
                    op,
                    ATTRIBUTE,
                    "`{}` is only for an `Aligned` access",
                    self.alignment
                );
                ensure!(
                    alignment > 0 && alignment.count_ones() == 1,
                    op,
                    ATTRIBUTE,
                    "the alignment must be a power of two, not {alignment}"
                );
            }
            None => {
                ensure!(
                    !is_aligned,
                    op,
                    ATTRIBUTE,
                    "an `Aligned` access needs `{}`",
                    self.alignment
                );
            }
        }
        Ok(())
    }
}

/// The type that an access chain from a pointer of type `base` gives, or why there is none.
pub fn chain_type(body: &crate::Body, base: Type, indices: &[ValueId]) -> Result<Type, String> {
    let (mut ty, storage) =
        base.as_pointer().ok_or_else(|| format!("`{base}` is not a pointer"))?;
    for (position, &index) in (1..).zip(indices) {
        let member = match ty.as_struct() {
            Some(_) => body.constant_integer(index).ok_or_else(|| {
                format!("index {position} is into a struct, so it must be a `spirv.Constant`")
            })?,
            None if ty.is_composite() => 0,
            None => return Err(format!("index {position} is into `{ty}`, which has no members")),
        };
        ty = member
            .try_into()
            .ok()
            .and_then(|member| ty.member(member))
            .ok_or_else(|| format!("`{ty}` has no member {member}"))?;
    }
    Ok(Type::pointer(ty, storage))
}

fn verify_chain(op: OpRef<'_>) -> Verdict {
    let expected = chain_type(op.body, op.operand_type(0), op.slot("indices"))
        .map_err(|message| problem(op, TYPE, message))?;
    ensure!(
        expected == op.result_type(),
        op,
        TYPE,
        "the indices lead to `{expected}`, not to `{}`",
        op.result_type()
    );
    Ok(())
}
