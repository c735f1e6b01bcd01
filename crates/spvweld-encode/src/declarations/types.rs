//! Declaring types.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spvweld_binary::Id;
use spvweld_ir::extension::{GenericType, instruction_row};
use spvweld_ir::ops::retired::NO_USAGE;
use spvweld_ir::types::{Dimension, FloatKind, FunctionType, Signedness, StructType};
use spvweld_ir::{Attribute, Type, TypeKind};
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{Decoration, FPEncoding, Op, StorageClass};

use super::Declarations;
use super::decorations::Decorated;
use crate::code::{fits_as_debug_text, string_words};
use crate::{Encoded, Unencodable, unencodable};

/// The state of declaring a struct that refers to itself.
#[derive(Default)]
pub(super) struct Recursion {
    open_structs: Vec<Type>,
    /// Pointers that have been announced, and wait for those structs to be complete.
    announced: Vec<(Id, Type, StorageClass)>,
}

impl<'a, P: Copy + PartialEq> Declarations<'a, P> {
    #[inline]
    pub(crate) fn ty(&mut self, ty: Type) -> Encoded<Id> {
        match self.types.get(&ty) {
            Some(known) => known.ok_or(Unencodable::Reported),
            None => self.new_type(ty),
        }
    }

    fn new_type(&mut self, ty: Type) -> Encoded<Id> {
        let spelling = signless(ty);
        let id = if spelling == ty { self.declare_type(ty) } else { self.ty(spelling) };
        let is_new = self.types.insert(ty, id.as_ref().ok().copied()).is_none();
        if let (Ok(&id), true) = (id.as_ref(), is_new && spelling == ty) {
            self.name_type(ty, id)?;
        }
        if self.recursion.open_structs.is_empty() {
            while let Some((pointer, pointee, storage)) = self.recursion.announced.pop() {
                let pointee = self.pointee(pointee, storage)?;
                self.declare(Op::TypePointer, &[&[pointer, storage as u32, pointee]])?;
            }
        }
        id
    }

    /// Takes note of the module's `spvweld.types`.
    pub(crate) fn note_type_names(&mut self, entries: &'a [Attribute]) {
        for entry in entries.iter().filter_map(Attribute::as_dictionary) {
            if let Some(ty) = entry.get("type").and_then(Attribute::as_type) {
                self.type_names.entry(signless(ty)).or_insert(entry);
            }
        }
    }

    /// A struct goes by its own name, unless the module gives another, or `unit` for none.
    fn name_type(&mut self, ty: Type, id: Id) -> Encoded {
        let entry = self.type_names.get(&ty).copied();
        let name = match entry.and_then(|entry| entry.get("name")) {
            Some(given) => given.as_string(),
            None => ty.as_struct().and_then(|structure| structure.name.as_ref()),
        };
        name.iter().filter(|it| fits_as_debug_text(it)).try_for_each(|it| self.name(id, it))?;
        let members = entry.and_then(|entry| entry.get("members")?.as_array()).unwrap_or_default();
        let count = ty.as_struct().map_or(0, |structure| structure.members.len() as u32);
        for (index, name) in (0..count).zip(members) {
            if let Some(name) = name.as_string().filter(|it| fits_as_debug_text(it)) {
                self.names.add(
                    self.origin,
                    Op::MemberName,
                    &[&[id, index], &string_words(name)?],
                )?;
            }
        }
        Ok(())
    }

    fn generic_type(&mut self, ty: Type, generic: &GenericType) -> Encoded<Id> {
        let element = generic.instruction.iter().find_map(Attribute::as_type);
        let storage = generic_pointer_storage(generic);
        generic
            .decorations
            .iter()
            .for_each(|it| self.declare_parameters(it.number, it.value.as_ref()));
        let id = match (element, storage) {
            (Some(pointee), Some(storage)) => self.pointer_type(ty, pointee, storage)?,
            _ => {
                let row = instruction_row(&generic.instruction).map_err(unencodable)?;
                let operands = self.spelled_operands(row, &generic.instruction[1..])?;
                let id = self.new_id();
                self.globals.add_opcode(self.origin, row.opcode, &[&[id], &operands])?;
                id
            }
        };
        if !self.types.contains_key(&ty) {
            let mut decorations = generic.decorations.iter();
            decorations.try_for_each(|it| {
                self.decorate(Decorated::Id(id), it.number, it.value.as_ref())
            })?;
        }
        Ok(id)
    }

    /// The type of a result, of which there may be none.
    pub(crate) fn result_type(&mut self, results: &[Type]) -> Encoded<Id> {
        self.ty(results.first().copied().unwrap_or(Type::NONE))
    }

    fn declare_type(&mut self, ty: Type) -> Encoded<Id> {
        let number = |this: &mut Self, value: u32| this.scalar(Type::I32, value.into());
        match *ty.kind() {
            TypeKind::Unknown => Err(Unencodable::Reported),
            TypeKind::None => self.plain_type(Op::TypeVoid, &[]),
            TypeKind::Integer { width: 1, .. } => self.plain_type(Op::TypeBool, &[]),
            TypeKind::Integer { width: width @ (8 | 16 | 32 | 64), signedness } => {
                self.plain_type(Op::TypeInt, &[width, (signedness == Signedness::Signed).into()])
            }
            TypeKind::Float(FloatKind::BF16) => {
                self.plain_type(Op::TypeFloat, &[16, FPEncoding::BFloat16KHR as u32])
            }
            TypeKind::Float(kind) if ty.is_spirv_scalar() => {
                self.plain_type(Op::TypeFloat, &[kind.width()])
            }
            TypeKind::Vector { element, .. } if ty.is_spirv_vector() => {
                let operands = [self.ty(element)?, ty.member_count().unwrap_or(0)];
                self.plain_type(Op::TypeVector, &operands)
            }
            TypeKind::Matrix { columns, column } => {
                let operands = [self.ty(column)?, columns];
                self.plain_type(Op::TypeMatrix, &operands)
            }
            TypeKind::Array { count, element, stride } => {
                let operands = [self.ty(element)?, number(self, count)?];
                self.array_type(Op::TypeArray, &operands, stride)
            }
            TypeKind::RuntimeArray { element, stride } => {
                let operands = [self.ty(element)?];
                self.array_type(Op::TypeRuntimeArray, &operands, stride)
            }
            TypeKind::Pointer { pointee, storage } => self.pointer_type(ty, pointee, storage),
            TypeKind::Struct(ref structure) => self.struct_type(ty, structure),
            TypeKind::Function(ref function) if function.results.len() <= 1 => {
                let mut operands = vec![self.result_type(&function.results)?];
                function
                    .inputs
                    .iter()
                    .try_for_each(|&input| self.ty(input).map(|id| operands.push(id)))?;
                // `() -> ()` and `() -> none` are one type.
                self.once(Op::TypeFunction, 0, &operands, |this, id| {
                    this.declare(Op::TypeFunction, &[&[id], &operands])
                })
            }
            TypeKind::Image(it) => {
                let operands = [
                    self.ty(it.element)?,
                    it.dim,
                    it.depth,
                    it.arrayed,
                    it.multisampled,
                    it.sampled,
                    it.format,
                ];
                self.plain_type(Op::TypeImage, &operands)
            }
            TypeKind::SampledImage(image) => {
                let operands = [self.ty(image)?];
                self.plain_type(Op::TypeSampledImage, &operands)
            }
            TypeKind::CooperativeMatrix {
                rows: rows @ 1..,
                columns: columns @ 1..,
                element,
                scope,
                usage,
            } => {
                let mut operands = vec![self.ty(element)?];
                let usage = Some(usage).filter(|&usage| usage != NO_USAGE);
                [scope, rows, columns]
                    .into_iter()
                    .chain(usage)
                    .try_for_each(|it| number(self, it).map(|id| operands.push(id)))?;
                let op =
                    usage.map_or(Op::TypeCooperativeMatrixNV, |_| Op::TypeCooperativeMatrixKHR);
                self.plain_type(op, &operands)
            }
            TypeKind::ArmTensor { ref shape, element } => {
                self.tensor_type(shape.as_deref(), element)
            }
            TypeKind::Generic(ref generic) => self.generic_type(ty, generic),
            _ => Err(unencodable(format!("SPIR-V has no type `{ty}`"))),
        }
    }

    pub(crate) fn graph_type(&mut self, signature: &FunctionType) -> Encoded<Id> {
        let mut operands = vec![signature.inputs.len() as u32];
        for &ty in signature.inputs.iter().chain(&signature.results) {
            operands.push(self.ty(ty)?);
        }
        self.once(Op::TypeGraphARM, 0, &operands, |this, id| {
            this.declare(Op::TypeGraphARM, &[&[id], &operands])
        })
    }

    fn plain_type(&mut self, op: Op, operands: &[u32]) -> Encoded<Id> {
        let id = self.new_id();
        self.declare(op, &[&[id], operands]).map(|()| id)
    }

    fn array_type(&mut self, op: Op, operands: &[u32], stride: u32) -> Encoded<Id> {
        let id = self.plain_type(op, operands)?;
        if stride != 0 {
            self.annotations.add(
                self.origin,
                Op::Decorate,
                &[&[id, Decoration::ArrayStride as u32, stride]],
            )?;
        }
        Ok(id)
    }

    fn tensor_type(&mut self, shape: Option<&[Dimension]>, element: Type) -> Encoded<Id> {
        let mut operands = vec![self.ty(element)?];
        if let Some(shape) = shape {
            operands.push(self.scalar(Type::I32, shape.len() as u64)?);
            if let Some(sizes) = shape
                .iter()
                .map(|size| Some(Attribute::i32(size.fixed()? as u32)))
                .collect::<Option<Vec<_>>>()
            {
                let ty = Type::new(TypeKind::Array {
                    count: sizes.len() as u32,
                    element: Type::I32,
                    stride: 0,
                });
                operands.push(self.constant(ty, &Attribute::array(sizes))?);
            }
        }
        self.plain_type(Op::TypeTensorARM, &operands)
    }

    fn pointer_type(&mut self, ty: Type, pointee: Type, storage: StorageClass) -> Encoded<Id> {
        if pointee.is_recursive() && !self.recursion.open_structs.is_empty() {
            let id = self.new_id();
            self.recursion.announced.push((id, pointee, storage));
            return self.declare(Op::TypeForwardPointer, &[&[id, storage as u32]]).map(|()| id);
        }
        let target = self.pointee(pointee, storage)?;
        if let Some(&Some(id)) = self.types.get(&ty) {
            // The pointee holds this very pointer.
            return Ok(id);
        }
        let id = self.new_id();
        // spirv-val takes whatever holds a pointer to hold the 8- and 16-bit data behind it too, and
        // asks for their capabilities there, unless the pointer is announced.
        if storage == StorageClass::PhysicalStorageBuffer
            && pointee.as_struct().is_some()
            && pointee.has_narrow_number()
        {
            self.declare(Op::TypeForwardPointer, &[&[id, storage as u32]])?;
        }
        self.declare(Op::TypePointer, &[&[id, storage as u32, target]]).map(|()| id)
    }

    fn pointee(&mut self, pointee: Type, storage: StorageClass) -> Encoded<Id> {
        use StorageClass::*;
        let id = self.ty(pointee)?;
        // Only a block can end in an array of unknown length. Any other struct that has an
        // address may be an element of an array, which a block may not.
        let is_open = |it: &StructType| {
            it.members
                .last()
                .is_some_and(|it| matches!(it.ty.kind(), TypeKind::RuntimeArray { .. }))
        };
        if pointee.as_struct().is_some_and(|structure| {
            matches!(storage, Uniform | StorageBuffer | PushConstant)
                || storage == PhysicalStorageBuffer && is_open(structure)
        }) {
            self.pointed_structs.push((pointee, id));
        }
        Ok(id)
    }

    fn struct_type(&mut self, ty: Type, structure: &StructType) -> Encoded<Id> {
        if self.recursion.open_structs.contains(&ty) {
            return Err(unencodable("a struct can hold itself only through a pointer"));
        }
        let depth = self.recursion.open_structs.len();
        self.recursion.open_structs.extend(ty.is_recursive().then_some(ty));
        let member_types =
            || (0..structure.members.len() as u32).filter_map(|index| ty.member(index));
        let members: Encoded<Vec<Id>> = member_types().map(|member| self.ty(member)).collect();
        self.recursion.open_structs.truncate(depth);
        let decorations = structure.members.iter().flat_map(|member| &member.decorations);
        decorations.for_each(|it| self.declare_parameters(it.number, it.value.as_ref()));
        let id = self.plain_type(Op::TypeStruct, &members?)?;
        for member in member_types().map(innermost_element).filter(|it| it.as_struct().is_some()) {
            let nested = self.ty(member)?;
            self.nested_structs.insert(nested);
        }
        for (index, member) in (0..).zip(&structure.members) {
            if let Some(offset) = member.offset {
                self.annotations.add(
                    self.origin,
                    Op::MemberDecorate,
                    &[&[id, index, Decoration::Offset as u32, offset]],
                )?;
            }
            member.decorations.iter().try_for_each(|it| {
                self.decorate(Decorated::Member(id, index), it.number, it.value.as_ref())
            })?;
        }
        structure
            .decorations
            .iter()
            .try_for_each(|it| self.decorate(Decorated::Id(id), it.number, it.value.as_ref()))?;
        Ok(id)
    }

    /// Notes a variable of type `ty`. One that is an array of buffers needs blocks too.
    pub(super) fn note_variable(&mut self, ty: Type) -> Encoded {
        match ty.as_pointer() {
            Some((pointee, storage)) if storage != StorageClass::PhysicalStorageBuffer => {
                self.pointee(innermost_element(pointee), storage).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The dialect lets a buffer's struct leave out `Block`. MLIR adds it to whatever such a
    /// pointer points at; a struct within another is spared here, as a block cannot be in one.
    pub(crate) fn add_implied_blocks(&mut self) {
        const BLOCKS: [u32; 2] = [Decoration::Block as u32, Decoration::BufferBlock as u32];
        for (ty, id) in std::mem::take(&mut self.pointed_structs) {
            let is_block = ty
                .as_struct()
                .is_some_and(|it| it.decorations.iter().any(|it| BLOCKS.contains(&it.number)));
            if !is_block
                && self.nested_structs.insert(id)
                && let Err(why) = self.decorate(Decorated::Id(id), BLOCKS[0], None)
            {
                self.leave_out(why);
            }
        }
    }
}

fn innermost_element(ty: Type) -> Type {
    let element = |ty: &Type| match ty.kind() {
        TypeKind::Array { element, .. } | TypeKind::RuntimeArray { element, .. } => Some(*element),
        // Of the generic types that can hold a struct, only a pointer starts with no type.
        TypeKind::Generic(generic) => generic.instruction.get(1)?.as_type(),
        _ => None,
    };
    std::iter::successors(Some(ty), element).last().unwrap_or(ty)
}

fn generic_pointer_storage(generic: &GenericType) -> Option<StorageClass> {
    match &*generic.instruction {
        [Attribute::String(name), Attribute::String(storage), _] if name == "TypePointer" => {
            StorageClass::from_u32(Kind::StorageClass.enumerant_named(storage)?.value)
        }
        _ => None,
    }
}

/// The one spelling of the types that share an encoding: unsigned and signless are both 0 there.
pub(super) fn signless(ty: Type) -> Type {
    if !ty.has_needless_spelling() {
        return ty;
    }
    thread_local!(static KNOWN: RefCell<FxHashMap<Type, Type>> = RefCell::default());
    if let Some(known) = KNOWN.with_borrow(|known| known.get(&ty).copied()) {
        return known;
    }
    let spelling = match ty.kind().map_children(signless) {
        TypeKind::Integer { width, .. } => Type::integer(width, Signedness::Signless),
        TypeKind::Generic(it) => {
            Type::new(TypeKind::Generic(GenericType { dialect_name: None, ..it }))
        }
        other => Type::new(other),
    };
    KNOWN.with_borrow_mut(|known| known.insert(ty, spelling));
    spelling
}
