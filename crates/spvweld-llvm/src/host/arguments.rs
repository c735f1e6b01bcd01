//! How an argument of a launch reaches its kernel: as the address and the size of some memory.
//!
//! A memref is not converted, so the host and the kernel have to lay its elements out alike. A
//! scalar is put on the stack, where a kernel reads it as it would the first element of a memref.

use spvweld_ir::ops::llvm;
use spvweld_ir::types::Signedness;
use spvweld_ir::{Attribute, OpId, Type, TypeKind};

use super::launcher::{Launcher, code};
use crate::emit::{integers_like, width};

pub(super) struct Argument {
    /// As the host has it. It is [`Type::NONE`] for the buffer of layouts, which no launch passes.
    pub(super) ty: Type,
    /// The type of the kernel's parameter or variable. It is `None` if the kernel has no use for it.
    pub(super) received: Option<Type>,
    /// The `spirv.GlobalVariable`, unless the kernel has a parameter.
    pub(super) variable: Option<OpId>,
    /// For the buffer of layouts, the positions of the memrefs that it describes.
    pub(super) layouts: Vec<usize>,
}

/// The bytes that LLVM gives each element of a memref of `ty`, if a kernel gives it the same.
fn host_size(ty: Type) -> Option<u64> {
    let (lanes, scalar) = match *ty.kind() {
        TypeKind::Complex(part) => (2, part),
        // Each row of a vector has room for a power of two.
        TypeKind::Vector { ref shape, element } => {
            let row = shape.last().map_or(Some(1), |it| it.fixed())?;
            (
                ty.element_count()?
                    .checked_div(row)?
                    .checked_mul(row.checked_next_power_of_two()?)?,
                element,
            )
        }
        _ => (1, ty),
    };
    let width = if scalar == Type::INDEX { 64 } else { scalar.width()? };
    let is_plain = (8..=64).contains(&width) && width.is_power_of_two() || ty == Type::I1;
    lanes.checked_mul(width.div_ceil(8).into()).filter(|_| is_plain)
}

/// The scalar that a parameter or a variable is made of.
fn stored(received: Type) -> Type {
    let mut ty = received.pointee().unwrap_or(received);
    while let Some(member) = ty.member(0).filter(|_| ty.as_vector().is_none()) {
        ty = member;
    }
    ty.scalar()
}

impl Argument {
    /// The kernel `has_wide_booleans` if it gives an `i1` in memory more than the host's one byte.
    /// An error completes "argument 1 ...", and may come with a help.
    pub(super) fn new(
        ty: Type,
        received: Option<Type>,
        variable: Option<OpId>,
        has_wide_booleans: bool,
    ) -> Result<Argument, (String, Option<String>)> {
        let argument = Argument { ty, received, variable, layouts: Vec::new() };
        let Some(stored) = received.map(stored) else { return Ok(argument) };
        let element = argument.element();
        let differs = |help: Option<&str>| {
            let reason = format!("is a `{ty}`, which the host and the kernel lay out differently");
            Err((reason, help.map(str::to_owned)))
        };
        match element.unwrap_or(ty) {
            _ if ty == Type::INDEX || ty.as_integer().is_some_and(|it| it.0 < 8) => Ok(argument),
            it if host_size(it).is_none() => differs(None),
            _ if element.is_none()
                && (matches!(ty.kind(), TypeKind::Complex(_))
                    || ty.as_shaped().is_some_and(|it| it.0.len() > 1)) =>
            {
                Err((format!("is a `{ty}`, which can only be passed in a memref"), None))
            }
            it if it.scalar() == Type::INDEX && stored.width() != Some(64) => differs(Some(
                "use `i32` elements, or pass `--convert-gpu-to-spirv=use-64bit-index`",
            )),
            it if it == Type::I1 && has_wide_booleans => {
                differs(Some("leave `bool-num-bits` at 8"))
            }
            _ => Ok(argument),
        }
    }

    /// The type of the elements, if it is a memref.
    pub(super) fn element(&self) -> Option<Type> {
        let is_memref = matches!(self.ty.kind(), TypeKind::MemRef { .. });
        self.ty.as_shaped().filter(|_| is_memref).map(|(_, element)| element)
    }
}

/// Defines `%addressN`, a pointer, for each argument N that the kernel has a use for. If the launcher
/// `needs_sizes`, it also defines the `i64` `%bytesN`.
pub(super) fn write_arguments(out: &mut Launcher<'_>, arguments: &[Argument], needs_sizes: bool) {
    let with_layouts = arguments.last().map_or(&[][..], |it| &it.layouts);
    for (n, argument) in arguments.iter().enumerate() {
        let descriptor = Descriptor::of(argument.ty);
        if let Some(Descriptor { ty, .. }) = descriptor {
            code!(
                out,
                "%memref{n} = builtin.unrealized_conversion_cast %arg{n} : {} to {ty}",
                argument.ty
            );
        }
        let Some(stored) = argument.received.map(stored) else { continue };
        match descriptor {
            Some(descriptor) => {
                let adds_offset = descriptor.has_fixed_offset || with_layouts.contains(&n);
                write_address(out, n, descriptor, adds_offset);
                if needs_sizes {
                    write_size(out, n, descriptor, adds_offset);
                }
            }
            None if argument.ty == Type::NONE => write_layouts(out, n, arguments, stored),
            None => write_scalar(out, n, argument.ty, stored),
        }
    }
}

/// A memref as the struct that it is in LLVM. `memref.extract_strided_metadata` would not do, since
/// mlir-opt 22's `--convert-to-llvm` folds that to constants which it then leaves unconverted.
#[derive(Clone, Copy)]
struct Descriptor {
    ty: Type,
    pointer: Type,
    /// It is 0 for an element that no kernel may be given.
    element_size: u64,
    rank: usize,
    has_fixed_offset: bool,
}

impl Descriptor {
    fn of(memref: Type) -> Option<Descriptor> {
        let TypeKind::MemRef { shape: Some(shape), element, layout, space } = memref.kind() else {
            return None;
        };
        let pointer =
            llvm::pointer(space.as_ref().and_then(Attribute::as_integer).unwrap_or(0) as u32);
        let (rank, list) = (shape.len(), llvm::array(shape.len() as u32, Type::I64));
        let members = [pointer, pointer, Type::I64, list, list];
        let ty = llvm::structure(&members[..if rank == 0 { 3 } else { 5 }], false);
        let layout = layout.as_ref().map(|it| it.to_string().replace(char::is_whitespace, ""));
        let has_fixed_offset = layout.is_none_or(|it| !it.ends_with("offset:?>"));
        let element_size = host_size(*element).unwrap_or(0);
        Some(Descriptor { ty, pointer, element_size, rank, has_fixed_offset })
    }
}

/// Fills the buffer that [`Layouts`](spvweld_ir::ops::gpu_host::Layouts) describes, with integers
/// like `stored`.
fn write_layouts(out: &mut Launcher<'_>, n: usize, arguments: &[Argument], stored: Type) {
    let mut members = Vec::new();
    for &memref in &arguments[n].layouts {
        if let Some(Descriptor { ty, rank, .. }) =
            arguments.get(memref).and_then(|it| Descriptor::of(it.ty))
        {
            let lists = [3, 4]
                .into_iter()
                .flat_map(|list| (0..rank).map(move |axis| format!("{list}, {axis}")));
            let positions = std::iter::once("2".to_owned()).chain(lists);
            members.extend(positions.map(|position| format!("%memref{memref}[{position}] : {ty}")));
        }
    }
    let (count, bytes) = (members.len(), stored.width().unwrap_or(32) as usize / 8);
    code!(
        out,
        "%address{n} = llvm.alloca %one x !llvm.array<{count} x i64> : (i64) -> !llvm.ptr
        %bytes{n} = arith.constant {} : i64",
        count * bytes
    );
    for (position, member) in members.iter().enumerate() {
        code!(out, "%layout{position} = llvm.extractvalue {member}");
        code!(
            out,
            "{}",
            store_element(&format!("%layout{position}"), stored, &format!("%address{n}"), position)
        );
    }
}

/// The code that cuts the `i64` `value` to the width of `element`, and stores it at `index` of the
/// array at `address`.
pub(super) fn store_element(value: &str, element: Type, address: &str, index: usize) -> String {
    let (ty, name) = (integers_like(element, width(element)), format!("{address}_{index}"));
    let cast = if ty == Type::I64 { "bitcast" } else { "trunci" };
    format!(
        "{name}_value = arith.{cast} {value} : i64 to {ty}
        {name} = llvm.getelementptr {address}[{index}] : (!llvm.ptr) -> !llvm.ptr, {ty}
        llvm.store {name}_value, {name} : {ty}, !llvm.ptr\n"
    )
}

/// The offset is part of the address, unless the kernel `adds_offset`.
fn write_address(out: &mut Launcher<'_>, n: usize, descriptor: Descriptor, adds_offset: bool) {
    let Descriptor { ty, pointer, element_size, .. } = descriptor;
    if adds_offset && pointer == llvm::pointer(0) {
        return code!(out, "%address{n} = llvm.extractvalue %memref{n}[1] : {ty}");
    }
    code!(
        out,
        "%aligned{n} = llvm.extractvalue %memref{n}[1] : {ty}
        %base{n} = llvm.ptrtoint %aligned{n} : {pointer} to i64
        %skipped{n} = llvm.extractvalue %memref{n}[2] : {ty}
        %scale{n} = arith.constant {} : i64
        %distance{n} = arith.muli %skipped{n}, %scale{n} : i64
        %start{n} = arith.addi %base{n}, %distance{n} : i64
        %address{n} = llvm.inttoptr %start{n} : i64 to !llvm.ptr",
        if adds_offset { 0 } else { element_size }
    );
}

/// The size reaches from the address to the end of the last element.
fn write_size(out: &mut Launcher<'_>, n: usize, descriptor: Descriptor, adds_offset: bool) {
    let Descriptor { ty: descriptor, element_size, rank, .. } = descriptor;
    match adds_offset {
        true => code!(out, "%offset{n} = llvm.extractvalue %memref{n}[2] : {descriptor}"),
        false => code!(out, "%offset{n} = arith.constant 0 : i64"),
    }
    code!(
        out,
        "%element{n} = arith.constant {element_size} : i64
        %span{n}_0 = arith.addi %offset{n}, %one : i64
        %empty{n}_0 = arith.constant false"
    );
    for (axis, next) in (0..rank).zip(1..) {
        code!(
            out,
            "%size{n}_{axis} = llvm.extractvalue %memref{n}[3, {axis}] : {descriptor}
            %stride{n}_{axis} = llvm.extractvalue %memref{n}[4, {axis}] : {descriptor}
            %last{n}_{axis} = arith.subi %size{n}_{axis}, %one : i64
            %step{n}_{axis} = arith.muli %last{n}_{axis}, %stride{n}_{axis} : i64
            %ahead{n}_{axis} = arith.maxsi %step{n}_{axis}, %zero : i64
            %span{n}_{next} = arith.addi %span{n}_{axis}, %ahead{n}_{axis} : i64
            %none{n}_{axis} = arith.cmpi eq, %size{n}_{axis}, %zero : i64
            %empty{n}_{next} = arith.ori %empty{n}_{axis}, %none{n}_{axis} : i1"
        );
    }
    code!(
        out,
        "%span{n} = arith.select %empty{n}_{rank}, %zero, %span{n}_{rank} : i64
        %bytes{n} = arith.muli %span{n}, %element{n} : i64"
    );
}

/// The kernel reads a `stored`, which is wider than `ty` if its target cannot address that.
fn write_scalar(out: &mut Launcher<'_>, n: usize, ty: Type, stored: Type) {
    let signless = |width| Type::integer(width, Signedness::Signless);
    let mut value = (format!("%arg{n}"), ty);
    let mut convert = |out: &mut Launcher<'_>, op: &str, name: &str, to: Type| {
        let (from, ty) = std::mem::replace(&mut value, (format!("%{name}{n}"), to));
        code!(out, "%{name}{n} = {op} {from} : {ty} to {to}");
    };
    if ty == Type::INDEX {
        convert(out, "arith.index_cast", "wide", Type::I64);
        if stored.width() == Some(32) {
            code!(
                out,
                "%least{n} = arith.constant {} : i64
                %above{n} = arith.subi %wide{n}, %least{n} : i64
                %range{n} = arith.constant {} : i64
                %is_cut{n} = arith.cmpi ugt, %above{n}, %range{n} : i64",
                i32::MIN,
                i64::from(u32::MAX) - i64::from(i32::MIN)
            );
            let message =
                format!("argument {} is %lld, but the kernel's `index` has 32 bits", n + 1);
            out.fail_if(&format!("%is_cut{n}"), &message, &[format!("%wide{n}")]);
            convert(out, "arith.trunci", "narrow", Type::I32);
        }
    } else if let Some(width) = ty.scalar().width() {
        // LLVM has neither signedness nor floats of 8 bits.
        let bits = ty.with_scalar(signless(width));
        if ty.scalar().as_float().is_some() {
            convert(out, "arith.bitcast", "bits", bits);
        } else if ty != bits && ty.scalar() != Type::INDEX {
            convert(out, "builtin.unrealized_conversion_cast", "bits", bits);
        }
        if width < 8 {
            convert(out, "arith.extui", "byte", Type::I8);
        }
    }
    let ((value, ty), bytes) = (value, host_size(ty).unwrap_or(1).max(8));
    code!(
        out,
        "%address{n} = llvm.alloca %one x !llvm.array<{bytes} x i8> {{alignment = {bytes}}} : (i64) -> !llvm.ptr
        %bytes{n} = arith.constant {bytes} : i64
        llvm.store %zero, %address{n} : i64, !llvm.ptr
        llvm.store {value}, %address{n} : {ty}, !llvm.ptr"
    );
}
