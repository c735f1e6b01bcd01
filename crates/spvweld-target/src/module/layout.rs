//! The explicit layout of blocks: that it is there and, for Vulkan, that it is aligned.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Capability, Decoration, Op, StorageClass};

use super::{Rules, Variable, innermost, is_array, part};
use crate::Input;

/// The alignments of the Vulkan specification's "Offset and Stride Assignment".
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Alignment {
    /// The target has no rule.
    Any,
    Scalar,
    Base,
    Extended,
}

/// A member of a struct, with its layout decorations.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    index: usize,
    of: Instruction<'a>,
    offset: Option<u32>,
    matrix_stride: Option<u32>,
    is_row_major: Option<bool>,
}

/// By rising offset.
fn members<'a>(object: &'a Object, of: Instruction<'a>) -> Vec<Member<'a>> {
    let member = |index| Member {
        index,
        of: part(object, of, index + 2),
        offset: None,
        matrix_stride: None,
        is_row_major: None,
    };
    let mut members: Vec<_> = (0..of.words_from(2).len()).map(member).collect();
    for decoration in object.decorations(of.word(1)) {
        let Some(member) = decoration.member.and_then(|index| members.get_mut(index as usize))
        else {
            continue;
        };
        match Decoration::from_u32(decoration.kind()) {
            Some(Decoration::Offset) => member.offset = Some(decoration.value()),
            Some(Decoration::MatrixStride) => member.matrix_stride = Some(decoration.value()),
            Some(Decoration::RowMajor) => member.is_row_major = Some(true),
            Some(Decoration::ColMajor) => member.is_row_major = Some(false),
            _ => {}
        }
    }
    members.sort_by_key(|member| member.offset);
    members
}

fn array_stride(object: &Object, array: Instruction<'_>) -> Option<u32> {
    object.decoration(array.word(1), Decoration::ArrayStride).map(|it| it.value())
}

/// The sizes and alignments of types, each struct worked out once.
pub(super) struct Sizes<'a> {
    object: &'a Object,
    of_structs: FxHashMap<Id, u64>,
    alignments: FxHashMap<(Id, Alignment), u64>,
}

impl<'a> Sizes<'a> {
    pub(super) fn new(object: &'a Object) -> Sizes<'a> {
        Sizes { object, of_structs: FxHashMap::default(), alignments: FxHashMap::default() }
    }

    /// The bytes up to the end of the last scalar. What has no layout is taken as packed.
    pub(super) fn of(&mut self, of: Instruction<'a>, member: Option<&Member<'a>>) -> u64 {
        let inner = part(self.object, of, 2);
        let spread = |count: u32, stride: Option<u32>, last: u64| match count.checked_sub(1) {
            Some(others) => u64::from(others)
                .saturating_mul(stride.map_or(last, u64::from))
                .saturating_add(last),
            None => 0,
        };
        match of.op() {
            Op::TypeBool => 4,
            Op::TypeInt | Op::TypeFloat => u64::from(of.word(2) / 8),
            Op::TypePointer | Op::TypeUntypedPointerKHR => 8,
            Op::TypeVector => spread(of.word(3), None, self.of(inner, None)),
            Op::TypeMatrix => {
                let (count, length) = matrix_shape(of, inner, member);
                let vector = spread(length, None, self.of(part(self.object, inner, 2), None));
                spread(count, member.and_then(|it| it.matrix_stride), vector)
            }
            Op::TypeArray => {
                let length = part(self.object, of, 3);
                let count = if length.is(Op::Constant) { length.word(3) } else { 1 };
                spread(count, array_stride(self.object, of), self.of(inner, member))
            }
            Op::TypeStruct => self.of_struct(of),
            _ => 0,
        }
    }

    fn of_struct(&mut self, of: Instruction<'a>) -> u64 {
        if let Some(size) = self.of_structs.get(&of.word(1)) {
            return *size;
        }
        let size = members(self.object, of).iter().fold(0, |end: u64, member| {
            end.max(
                member
                    .offset
                    .map_or(end, u64::from)
                    .saturating_add(self.of(member.of, Some(member))),
            )
        });
        self.of_structs.insert(of.word(1), size);
        size
    }

    fn alignment(&mut self, of: Instruction<'a>, member: &Member<'a>, rule: Alignment) -> u64 {
        let inner = part(self.object, of, 2);
        let of_vector = |scalar: u64, length: u32| match (rule, length) {
            (Alignment::Scalar, _) | (_, 1) => scalar,
            (_, 2) => scalar * 2,
            _ => scalar * 4,
        };
        let of_aggregate = match of.op() {
            Op::TypeVector => return of_vector(self.alignment(inner, member, rule), of.word(3)),
            Op::TypeMatrix => {
                let scalar = self.alignment(part(self.object, inner, 2), member, rule);
                of_vector(scalar, matrix_shape(of, inner, Some(member)).1)
            }
            Op::TypeArray | Op::TypeRuntimeArray => self.alignment(inner, member, rule),
            Op::TypeStruct => match self.alignments.get(&(of.word(1), rule)) {
                Some(known) => *known,
                None => {
                    let members = members(self.object, of);
                    let widest =
                        members.iter().map(|it| self.alignment(it.of, it, rule)).max().unwrap_or(1);
                    *self.alignments.entry((of.word(1), rule)).or_insert(widest)
                }
            },
            _ => return self.of(of, None).max(1),
        };
        if rule == Alignment::Extended { of_aggregate.next_multiple_of(16) } else { of_aggregate }
    }
}

/// How many vectors a matrix is stored as, and their length.
fn matrix_shape(
    matrix: Instruction<'_>,
    column: Instruction<'_>,
    member: Option<&Member<'_>>,
) -> (u32, u32) {
    match member.and_then(|it| it.is_row_major) {
        Some(true) => (column.word(3), matrix.word(3)),
        _ => (matrix.word(3), column.word(3)),
    }
}

/// Checks structs under one set of rules, and stops at the first fault of each block.
struct Checker<'a> {
    sizes: Sizes<'a>,
    input: Input,
    is_relaxed: bool,
    /// Structs by rule and by where they start within 16 bytes.
    checked: FxHashSet<(Id, Alignment, u64)>,
}

impl<'a> Checker<'a> {
    fn check(&mut self, of: Instruction<'a>, rule: Alignment, start: u64) -> Result<(), String> {
        if !self.checked.insert((of.word(1), rule, start % 16)) {
            return Ok(());
        }
        let mut free_from = 0;
        for member in members(self.sizes.object, of) {
            let in_member = |fault: String| format!("member {} {fault}", member.index);
            let offset =
                u64::from(member.offset.ok_or_else(|| in_member("has no offset".to_owned()))?);
            if rule != Alignment::Any {
                free_from =
                    self.place(&member, rule, start + offset, free_from).map_err(in_member)?;
            }
            self.contents(member.of, &member, rule, start + offset).map_err(in_member)?;
        }
        Ok(())
    }

    /// Checks where a member starts, and gives the first offset that the next one may have.
    fn place(
        &mut self,
        member: &Member<'a>,
        rule: Alignment,
        absolute: u64,
        free_from: u64,
    ) -> Result<u64, String> {
        let offset = u64::from(member.offset.unwrap_or(0));
        let size = self.sizes.of(member.of, Some(member));
        let is_relaxed =
            member.of.is(Op::TypeVector) && self.is_relaxed && rule != Alignment::Scalar;
        let alignment = self.sizes.alignment(
            member.of,
            member,
            if is_relaxed { Alignment::Scalar } else { rule },
        );
        if offset % alignment != 0 {
            return Err(format!("is at offset {offset}, which is not a multiple of {alignment}"));
        }
        if is_relaxed && !absolute.is_multiple_of(16) && absolute % 16 + size > 16 {
            return Err(format!("is a vector at offset {offset}, across a boundary of 16 bytes"));
        }
        if offset < free_from {
            return Err(format!(
                "is at offset {offset}, but the member before it takes up to {free_from}"
            ));
        }
        let is_padded =
            rule != Alignment::Scalar && matches!(member.of.op(), Op::TypeArray | Op::TypeStruct);
        let end = offset.saturating_add(size);
        Ok(if is_padded { end.checked_next_multiple_of(alignment).unwrap_or(end) } else { end })
    }

    fn contents(
        &mut self,
        of: Instruction<'a>,
        member: &Member<'a>,
        rule: Alignment,
        start: u64,
    ) -> Result<(), String> {
        let inner = part(self.sizes.object, of, 2);
        let (what, stride) = match of.op() {
            Op::TypeStruct => {
                return self
                    .check(of, rule, start)
                    .map_err(|fault| format!("has a struct whose {fault}"));
            }
            Op::TypeMatrix if member.is_row_major.is_none() => {
                return Err("has a matrix that is neither `RowMajor` nor `ColMajor`".to_owned());
            }
            Op::TypeMatrix => ("a matrix", member.matrix_stride),
            // spirv-val asks for this stride only in Vulkan, so there are binaries without it.
            Op::TypeRuntimeArray if rule == Alignment::Any && self.input == Input::Binary => {
                return self.contents(inner, member, rule, start);
            }
            _ if is_array(of) => ("an array", array_stride(self.sizes.object, of)),
            _ => return Ok(()),
        };
        let stride = u64::from(stride.ok_or_else(|| format!("has {what} without a stride"))?);
        if rule != Alignment::Any {
            let alignment = self.sizes.alignment(of, member, rule);
            let element = if is_array(of) { self.sizes.of(inner, Some(member)) } else { 1 };
            if stride % alignment != 0 {
                return Err(format!(
                    "has {what} with a stride of {stride}, which is not a multiple of {alignment}"
                ));
            }
            if stride < element {
                return Err(format!(
                    "has {what} with a stride of {stride}, which is less than its elements take"
                ));
            }
        }
        if is_array(of) { self.contents(inner, member, rule, start) } else { Ok(()) }
    }
}

impl<'a> Rules<'a> {
    pub(super) fn layouts(&mut self) {
        if !self.has(Capability::Shader) {
            return;
        }
        let object = self.object;
        let is_relaxed = self.target.features.relaxed_block_layout;
        let mut checker = Checker {
            sizes: Sizes::new(object),
            input: self.input,
            is_relaxed,
            checked: FxHashSet::default(),
        };
        for variable in Variable::all(object) {
            if let (Some(class), Some(pointee)) = (variable.class, variable.pointee) {
                self.block(
                    &mut checker,
                    class,
                    innermost(object, pointee),
                    variable.offset,
                    Some(variable.id),
                );
            }
        }
        let class = StorageClass::PhysicalStorageBuffer;
        for pointer in object
            .section(Section::Globals)
            .filter(|it| it.is(Op::TypePointer) && it.word(2) == class as u32)
        {
            self.block(&mut checker, class, self.part(pointer, 3), pointer.offset, None);
        }
    }

    fn block(
        &mut self,
        checker: &mut Checker<'a>,
        class: StorageClass,
        of: Instruction<'a>,
        offset: u32,
        variable: Option<Id>,
    ) {
        use StorageClass::*;
        if !of.is(Op::TypeStruct)
            || !matches!(
                class,
                Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | Workgroup
            )
        {
            return;
        }
        let subject = |rules: &Self| {
            variable.map_or("what this pointer points to".to_owned(), |id| rules.name(id))
        };
        let is_buffer_block =
            class == Uniform && self.is_decorated(of.word(1), Decoration::BufferBlock);
        if !is_buffer_block && !self.is_decorated(of.word(1), Decoration::Block) {
            if self.target.is_vulkan() && matches!(class, Uniform | StorageBuffer | PushConstant) {
                let message =
                    format!("in Vulkan, the struct of {} must be a `Block`", subject(self));
                self.report(codes::LAYOUT, offset, message);
            }
            return;
        }
        let features = self.target.features;
        let rule = match class {
            _ if !self.target.is_vulkan() => Alignment::Any,
            _ if features.scalar_block_layout => Alignment::Scalar,
            Uniform if !is_buffer_block && !features.uniform_buffer_standard_layout => {
                Alignment::Extended
            }
            _ => Alignment::Base,
        };
        if let Err(fault) = checker.check(of, rule, 0) {
            let message = format!("in the block of {}, {fault}", subject(self));
            let mut fresh = Checker {
                sizes: Sizes::new(self.object),
                checked: FxHashSet::default(),
                ..*checker
            };
            let help = match fresh.check(of, Alignment::Scalar, 0) {
                Ok(()) => {
                    "a device with `scalarBlockLayout` takes this; give its profile as the target"
                }
                Err(_) => {
                    "every member of a block needs an offset, and every array and matrix in it a stride, with no overlap"
                }
            };
            self.push(Diagnostic::new(codes::LAYOUT, offset, message).with_help(help.to_owned()));
        }
    }
}
