//! The explicit layout of blocks: that it is there and, for Vulkan, that it is aligned.

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::{AlignmentRule, DeclaredType, MemberLayout, TypeSizes};
use spvweld_binary::{Id, Section};
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{Capability, Op, StorageClass};

use super::{DeclaredVariable, Rules};

/// Checks structs and stops at the first fault of each.
struct LayoutChecker<'a> {
    sizes: TypeSizes<'a>,
    is_relaxed: bool,
    /// Structs by rule and by where they start within 16 bytes.
    verdicts: FxHashMap<(Id, AlignmentRule, u64), Result<(), String>>,
    reported: FxHashSet<Id>,
}

impl<'a> LayoutChecker<'a> {
    fn check(
        &mut self,
        of: DeclaredType<'a>,
        rule: AlignmentRule,
        start: u64,
    ) -> Result<(), String> {
        let key = (of.id, rule, start % 16);
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.clone();
        }
        let verdict = self.check_members(of, rule, start);
        self.verdicts.entry(key).or_insert(verdict).clone()
    }

    fn check_members(
        &mut self,
        of: DeclaredType<'a>,
        rule: AlignmentRule,
        start: u64,
    ) -> Result<(), String> {
        let mut free_from = 0;
        for member in self.sizes.members(of) {
            let in_member = |fault: String| format!("member {} {fault}", member.index);
            let offset =
                u64::from(member.offset.ok_or_else(|| in_member("has no offset".to_owned()))?);
            if rule != AlignmentRule::Any {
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
        member: &MemberLayout<'a>,
        rule: AlignmentRule,
        absolute: u64,
        free_from: u64,
    ) -> Result<u64, String> {
        let offset = u64::from(member.offset.unwrap_or(0));
        let size = self.sizes.of(member.of, Some(member));
        let is_relaxed =
            member.of.is(Op::TypeVector) && self.is_relaxed && rule != AlignmentRule::Scalar;
        let alignment = self.sizes.alignment(
            member.of,
            member,
            if is_relaxed { AlignmentRule::Scalar } else { rule },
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
        let is_padded = rule != AlignmentRule::Scalar
            && matches!(member.of.op(), Op::TypeArray | Op::TypeStruct);
        let end = offset.saturating_add(size);
        Ok(if is_padded { end.checked_next_multiple_of(alignment).unwrap_or(end) } else { end })
    }

    fn contents(
        &mut self,
        of: DeclaredType<'a>,
        member: &MemberLayout<'a>,
        rule: AlignmentRule,
        start: u64,
    ) -> Result<(), String> {
        let inner = of.element();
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
            _ if of.is_array() => ("an array", self.sizes.array_stride(of)),
            _ => return Ok(()),
        };
        let stride = u64::from(stride.ok_or_else(|| format!("has {what} without a stride"))?);
        if rule != AlignmentRule::Any {
            let alignment = self.sizes.alignment(of, member, rule);
            let element = if of.is_array() { self.sizes.of(inner, Some(member)) } else { 1 };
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
        if of.is_array() { self.contents(inner, member, rule, start) } else { Ok(()) }
    }
}

impl<'a> Rules<'a> {
    pub(super) fn layouts(&mut self) {
        if !self.has(Capability::Shader) {
            return;
        }
        let object = self.object;
        let is_relaxed = self.target.features.relaxed_block_layout;
        let mut checker = LayoutChecker {
            sizes: TypeSizes::new(object),
            is_relaxed,
            verdicts: FxHashMap::default(),
            reported: FxHashSet::default(),
        };
        for variable in DeclaredVariable::typed_globals(object) {
            if let Some(pointee) = variable.pointee {
                self.block(
                    &mut checker,
                    variable.class,
                    pointee.without_arrays(),
                    variable.offset,
                    Some(variable.id),
                );
            }
        }
        let class = StorageClass::PhysicalStorageBuffer;
        let globals = object.section(Section::Globals).filter_map(|it| it.result_id());
        for pointer in
            globals.map(|id| object.types().get(id)).filter(|it| it.storage_class() == Some(class))
        {
            self.block(&mut checker, class, pointer.pointee(), pointer.offset, None);
        }
    }

    fn block(
        &mut self,
        checker: &mut LayoutChecker<'a>,
        class: StorageClass,
        of: DeclaredType<'a>,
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
        let is_buffer_block = class == Uniform && self.decorated.buffer_blocks.contains(&of.id);
        // A pointee need not be a block. If it is not one, the scan reports its missing offsets.
        let is_checked = is_buffer_block
            || self.decorated.blocks.contains(&of.id)
            || class == PhysicalStorageBuffer && checker.check(of, AlignmentRule::Any, 0).is_ok();
        if !is_checked {
            if self.target.is_vulkan() && matches!(class, Uniform | StorageBuffer | PushConstant) {
                let message =
                    format!("in Vulkan, the struct of {} must be a `Block`", subject(self));
                self.report(codes::LAYOUT, offset, message);
            }
            return;
        }
        let features = self.target.features;
        let rule = match class {
            PhysicalStorageBuffer if !self.target.is_vulkan() => AlignmentRule::Scalar,
            _ if !self.target.is_vulkan() => AlignmentRule::Any,
            _ if features.scalar_block_layout => AlignmentRule::Scalar,
            Uniform if !is_buffer_block && !features.uniform_buffer_standard_layout => {
                AlignmentRule::Extended
            }
            _ => AlignmentRule::Base,
        };
        if let Err(fault) = checker.check(of, rule, 0)
            && checker.reported.insert(of.id)
        {
            let message = format!("in the block of {}, {fault}", subject(self));
            let help = match checker.check(of, AlignmentRule::Scalar, 0) {
                Ok(()) => {
                    "a device with `scalarBlockLayout` takes this; give its profile as the target"
                }
                Err(_) => {
                    "every member of a block needs an offset, and every array and matrix in it a stride, with no overlap"
                }
            };
            let diagnostic =
                Diagnostic::new(codes::LAYOUT, offset, message).with_help(help.to_owned());
            self.push_partly_enforced(self.target.is_vulkan(), diagnostic);
        }
    }
}
