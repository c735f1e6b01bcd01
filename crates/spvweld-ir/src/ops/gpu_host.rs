//! The ops of the `gpu` dialect that a host runs: launches, and what orders and feeds them.

use super::arith::INDEX;
use super::prelude::*;
use crate::parser::ValueUse;
use crate::{Attributes, ValueId};

/// The type of the values that order asynchronous ops.
pub const TOKEN_TYPE: &str = "!gpu.async.token";

/// The slots of a launch that hold the number of workgroups, and the size of each.
pub const GRID_SLOTS: [&str; 3] = ["grid_x", "grid_y", "grid_z"];
pub const BLOCK_SLOTS: [&str; 3] = ["block_x", "block_y", "block_z"];
pub const CLUSTER_SLOTS: [&str; 3] = ["cluster_x", "cluster_y", "cluster_z"];

const TOKEN: Constraint = constraint("a `!gpu.async.token`", is_token);
const SIZE: Constraint = constraint("an `index`, an `i32` or an `i64`", |ty| {
    [Type::INDEX, Type::I32, Type::I64].contains(&ty)
});
const MEMREF: Constraint = constraint("a memref with a rank", |ty| {
    matches!(ty.kind(), TypeKind::MemRef { shape: Some(_), .. })
});
const UNRANKED: Constraint = constraint("a memref without a rank", |ty| {
    matches!(ty.kind(), TypeKind::MemRef { shape: None, .. })
});
const DEPENDENCIES: Slot = many("dependencies", TOKEN);
const ASYNCHRONOUS: Form = Form::new().results(slots![maybe("token", TOKEN)]);
const REGISTRATION: Form =
    Form::new().operands(slots![one("memref", UNRANKED)]).format("%memref attrs : type(memref)");

ops! {
    LAUNCH_FUNC "gpu.launch_func" = ASYNCHRONOUS
        .attributes(slots![required("kernel", AttributeKind::Other {
            description: "a symbol",
            test: |it| matches!(it, Attribute::Symbol(_) | Attribute::SymbolPath(_)),
        })])
        .operands(slots![
            DEPENDENCIES,
            one(GRID_SLOTS[0], SIZE),
            one(GRID_SLOTS[1], SIZE).like(GRID_SLOTS[0]),
            one(GRID_SLOTS[2], SIZE).like(GRID_SLOTS[0]),
            one(BLOCK_SLOTS[0], SIZE).like(GRID_SLOTS[0]),
            one(BLOCK_SLOTS[1], SIZE).like(GRID_SLOTS[0]),
            one(BLOCK_SLOTS[2], SIZE).like(GRID_SLOTS[0]),
            maybe(CLUSTER_SLOTS[0], SIZE),
            maybe(CLUSTER_SLOTS[1], SIZE).like(CLUSTER_SLOTS[0]),
            maybe(CLUSTER_SLOTS[2], SIZE).like(CLUSTER_SLOTS[0]),
            maybe("dynamic_shared_memory_size", I32),
            many("arguments", ANY),
            maybe("stream", ANY),
        ])
        .custom(parse_launch, print_launch);
    WAIT "gpu.wait" = ASYNCHRONOUS.operands(slots![DEPENDENCIES]).custom(parse_plain, print_plain);
    MEMCPY "gpu.memcpy" = ASYNCHRONOUS
        .operands(slots![DEPENDENCIES, one("destination", MEMREF), one("source", MEMREF)])
        .custom(parse_plain, print_plain);
    MEMSET "gpu.memset" = ASYNCHRONOUS
        .operands(slots![DEPENDENCIES, one("destination", MEMREF), one("value", ANY)])
        .custom(parse_plain, print_plain)
        .rule(verify_memset);
    ALLOC "gpu.alloc" = Form::new()
        .attributes(slots![optional("hostShared", AttributeKind::Unit)])
        .operands(slots![DEPENDENCIES, many("sizes", INDEX), many("symbols", INDEX)])
        .results(slots![one("memref", MEMREF), maybe("token", TOKEN)])
        .custom(parse_alloc, print_alloc)
        .rule(super::memref::verify_allocation);
    DEALLOC "gpu.dealloc" = ASYNCHRONOUS
        .operands(slots![DEPENDENCIES, one("memref", MEMREF)])
        .custom(parse_dealloc, print_dealloc);
    HOST_REGISTER "gpu.host_register" = REGISTRATION;
    HOST_UNREGISTER "gpu.host_unregister" = REGISTRATION;
}

/// The attribute of a `gpu.module` whose kernels were lowered with more than a byte for each `i1`
/// in memory. It holds the number of bits.
pub const BOOL_BITS: &str = "spvweld.bool_bits";

/// The attribute of a `gpu.func` that holds its [`Layouts`].
pub const LAYOUTS: &str = "spvweld.layouts";

/// Says that the lowered form of a kernel reads the layouts of some memrefs from a buffer of `index`
/// values: for each memref its offset, then its sizes, then its strides.
pub struct Layouts {
    /// The positions of the memrefs among the kernel's arguments.
    pub arguments: Vec<usize>,
    /// The buffer's, in set 0.
    pub binding: u32,
}

impl Layouts {
    pub fn of(kernel: OpRef<'_>) -> Option<Layouts> {
        let entries = kernel.attribute(LAYOUTS)?.as_dictionary()?;
        let arguments = entries.get("arguments")?.as_array()?.iter();
        Some(Layouts {
            arguments: arguments
                .map(|it| it.as_integer()?.try_into().ok())
                .collect::<Option<_>>()?,
            binding: entries.get("binding")?.as_integer()?.try_into().ok()?,
        })
    }

    pub fn to_attribute(&self) -> Attribute {
        let number = |it: usize| Attribute::integer(it as i64, Type::I64);
        let arguments = Attribute::array(self.arguments.iter().copied().map(number));
        let entries = [("arguments", arguments), ("binding", number(self.binding as usize))];
        Attribute::Dictionary(Attributes::from_iter(entries).into())
    }
}

pub fn is_token(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Opaque(text) if text == TOKEN_TYPE)
}

/// `async [%a, %b]`, of which either part may be missing.
fn parse_dependencies(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    let token = Type::new(TypeKind::Opaque(TOKEN_TYPE.into()));
    if p.eat_word("async") {
        op.result_types.push(token);
    }
    if p.at(SyntaxKind::LeftSquare) {
        let uses = p.enclosed(SyntaxKind::LeftSquare, Parser::value_uses)?;
        uses.into_iter().for_each(|value| p.add_operand(op, value, token));
    }
    Ok(())
}

fn print_dependencies(p: &mut Printer<'_>, op: OpRef<'_>) {
    p.text(if op.result_types().any(is_token) { " async" } else { "" });
    if !op.slot("dependencies").is_empty() {
        print_enclosed(p, " [", op.slot("dependencies"), "]");
    }
}

fn print_enclosed(p: &mut Printer<'_>, open: &str, values: &[ValueId], close: &str) {
    p.text(open);
    p.values(values.iter().copied());
    p.text(close);
}

/// The dependencies, then any other operands with their types, then the dictionary.
fn parse_plain(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    parse_dependencies(p, op)?;
    if op.def.form.operands.len() > 1 {
        let uses = p.value_uses()?;
        p.expect_type_count(uses.len(), op.def.form.operands.len() - 1, op.span)?;
        p.expect(SyntaxKind::Colon)?;
        let types = p.types()?;
        op.operands.extend(p.resolve_all(&uses, &types, op.span)?);
    }
    p.optional_dictionary(op)
}

fn print_plain(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_dependencies(p, op);
    let others = &op.operands[op.slot("dependencies").len()..];
    if !others.is_empty() {
        print_enclosed(p, " ", others, " : ");
        p.types_of(others.iter().copied());
    }
    p.dictionary(op, &[]);
}

fn verify_memset(op: OpRef<'_>) -> Verdict {
    let [memref, value] = ["destination", "value"].map(|slot| op.body[op.slot(slot)[0]].ty);
    let fits = memref.as_shaped().is_some_and(|(_, element)| element.matches(value));
    ensure!(fits, op, TYPE, "a `{value}` is no element of `{memref}`");
    Ok(())
}

fn parse_alloc(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    parse_dependencies(p, op)?;
    if p.eat_word("host_shared") {
        op.set("hostShared", Attribute::Unit);
    }
    let sizes = p.enclosed(SyntaxKind::LeftParen, Parser::value_uses)?;
    let symbols = match p.at(SyntaxKind::LeftSquare) {
        true => p.enclosed(SyntaxKind::LeftSquare, Parser::value_uses)?,
        false => Default::default(),
    };
    op.extras_mut().segments =
        [op.operands.len(), sizes.len(), symbols.len()].map(|it| it as u32).into();
    sizes.into_iter().chain(symbols).for_each(|value| p.add_operand(op, value, Type::INDEX));
    p.optional_dictionary(op)?;
    op.result_types.insert(0, p.colon_type()?);
    Ok(())
}

fn print_alloc(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_dependencies(p, op);
    op.attribute("hostShared").inspect(|_| p.text(" host_shared"));
    print_enclosed(p, " (", op.slot("sizes"), ")");
    if !op.slot("symbols").is_empty() {
        print_enclosed(p, "[", op.slot("symbols"), "]");
    }
    p.dictionary(op, &["hostShared"]);
    p.colon_type(op.result_type());
}

fn parse_dealloc(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    parse_dependencies(p, op)?;
    let memref = p.value_use()?;
    p.optional_dictionary(op)?;
    let ty = p.colon_type()?;
    p.add_operand(op, memref, ty);
    Ok(())
}

fn print_dealloc(p: &mut Printer<'_>, op: OpRef<'_>) {
    print_dependencies(p, op);
    print_enclosed(p, " ", op.slot("memref"), "");
    p.dictionary(op, &[]);
    p.colon_type(op.body[op.slot("memref")[0]].ty);
}

/// `%value : type`
fn typed_use(p: &mut Parser<'_>) -> Parsed<(ValueUse, Type)> {
    Ok((p.value_use()?, p.colon_type()?))
}

/// `word in (%x, %y, %z)`
fn parse_sizes(p: &mut Parser<'_>, word: &str) -> Parsed<[ValueUse; 3]> {
    p.expect_word(word)?;
    p.expect_word("in")?;
    p.enclosed(SyntaxKind::LeftParen, |p| {
        let next = |p: &mut Parser<'_>| p.expect(SyntaxKind::Comma).and_then(|_| p.value_use());
        Ok([p.value_use()?, next(p)?, next(p)?])
    })
}

fn parse_launch(p: &mut Parser<'_>, op: &mut NewOp) -> Parsed {
    parse_dependencies(p, op)?;
    let stream = p.at(SyntaxKind::LeftAngle).then(|| p.enclosed(SyntaxKind::LeftAngle, typed_use));
    let stream = stream.transpose()?;
    op.set("kernel", p.attribute()?);
    let cluster = p.at_word("clusters").then(|| parse_sizes(p, "clusters")).transpose()?;
    let (grid, block) = (parse_sizes(p, "blocks")?, parse_sizes(p, "threads")?);
    let ty = if p.at(SyntaxKind::Colon) { p.colon_type()? } else { Type::INDEX };
    let shared = p.eat_word("dynamic_shared_memory_size").then(|| p.value_use()).transpose()?;
    let arguments =
        if p.eat_word("args") { p.list(SyntaxKind::LeftParen, typed_use)? } else { Vec::new() };

    let mut segments = vec![op.operands.len() as u32];
    segments.extend([1; 6].into_iter().chain([u32::from(cluster.is_some()); 3]));
    segments.extend([shared.is_some().into(), arguments.len() as u32, stream.is_some().into()]);
    op.extras_mut().segments = segments;
    let sizes =
        [Some(grid), Some(block), cluster].into_iter().flatten().flatten().map(|it| (it, ty));
    for (value, ty) in sizes.chain(shared.map(|it| (it, Type::I32))).chain(arguments).chain(stream)
    {
        p.add_operand(op, value, ty);
    }
    p.optional_dictionary(op)
}

fn print_launch(p: &mut Printer<'_>, op: OpRef<'_>) {
    let typed = |p: &mut Printer<'_>, &value: &ValueId| {
        p.value(value);
        p.colon_type(op.body[value].ty);
    };
    print_dependencies(p, op);
    for stream in op.slot("stream") {
        p.text(" <");
        typed(p, stream);
        p.text(">");
    }
    op.attribute("kernel").inspect(|kernel| emit!(p, " {kernel}"));
    let ty = op.body[op.slot(GRID_SLOTS[0])[0]].ty;
    for (word, slots) in
        [("clusters", CLUSTER_SLOTS), ("blocks", GRID_SLOTS), ("threads", BLOCK_SLOTS)]
    {
        let sizes = slots.map(|slot| op.slot(slot)).concat();
        if sizes.len() == 3 && op.body[sizes[0]].ty == ty {
            print_enclosed(p, &format!(" {word} in ("), &sizes, ")");
        } else if !sizes.is_empty() {
            p.use_generic_form();
        }
    }
    if ty != Type::INDEX {
        p.colon_type(ty);
    }
    if let size @ [_] = op.slot("dynamic_shared_memory_size") {
        print_enclosed(p, " dynamic_shared_memory_size ", size, "");
    }
    if !op.slot("arguments").is_empty() {
        p.text(" args(");
        p.separated(op.slot("arguments"), typed);
        p.text(")");
    }
    p.dictionary(op, &["kernel"]);
}
