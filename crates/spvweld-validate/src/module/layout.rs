//! The explicit layout of memory that the host sees: that it is there and, for Vulkan, that it
//! follows "Offset and Stride Assignment".

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::facts::{AlignmentRule, DeclaredType, MemberLayout, Spacing, TypeSizes, Types};
use spvweld_binary::view::{self, AnyAccessChain, AnyPointerType, View};
use spvweld_binary::{Id, Instruction, Section};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::Features;
use spvweld_spec::spirv::StorageClass::{self, *};
use spvweld_spec::spirv::{Capability, Decoration, Op};

use super::{DeclaredVariable, Rules};
use crate::ModuleOrigin;
use crate::condition::When;
use crate::need::either;
use crate::rule::{Rule, require};

const LAYOUT: Rule = Rule::document("Vulkan, Offset and Stride Assignment")
    .code(codes::LAYOUT)
    .enforced(When::VULKAN);

/// The flags that relax the rules, each with the feature that it stands for.
type Relaxation = (&'static str, fn(&mut Features));
const RELAXATIONS: [Relaxation; 4] = [
    ("`--relax-block-layout`", |it| it.relaxed_block_layout = true),
    ("`--uniform-buffer-standard-layout`", |it| it.uniform_buffer_standard_layout = true),
    ("`--scalar-block-layout`", |it| it.scalar_block_layout = true),
    ("`--workgroup-scalar-block-layout`", |it| it.workgroup_scalar_block_layout = true),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LayoutRules {
    alignment: AlignmentRule,
    /// A vector is aligned as its components are, but must not straddle a boundary of 16 bytes.
    is_relaxed: bool,
}

impl LayoutRules {
    const ANY: LayoutRules = LayoutRules { alignment: AlignmentRule::Any, is_relaxed: false };
    const SCALAR: LayoutRules = LayoutRules { alignment: AlignmentRule::Scalar, is_relaxed: false };
    const RELAXED: LayoutRules = LayoutRules { alignment: AlignmentRule::Base, is_relaxed: true };

    fn of_vulkan(class: StorageClass, is_buffer_block: bool, features: Features) -> LayoutRules {
        let alignment = match class {
            Workgroup if features.workgroup_scalar_block_layout => return LayoutRules::SCALAR,
            Workgroup => AlignmentRule::Base,
            _ if features.scalar_block_layout => return LayoutRules::SCALAR,
            Uniform if !is_buffer_block && !features.uniform_buffer_standard_layout => {
                AlignmentRule::Extended
            }
            _ => AlignmentRule::Base,
        };
        LayoutRules { alignment, is_relaxed: features.relaxed_block_layout }
    }
}

/// The offsets within 16 bytes at which a type starts, one bit for each.
#[derive(Clone, Copy)]
struct Starts(u16);

impl Starts {
    const ALIGNED: Starts = Starts(1);

    fn after(self, bytes: u64) -> Starts {
        Starts(self.0.rotate_left((bytes % 16) as u32))
    }

    /// The starts of all the elements of an array. They repeat after 16 elements at the latest.
    fn of_elements(self, count: u32, stride: u64) -> Starts {
        let each = (0..u64::from(count.min(16))).map(|index| self.after(index * stride).0);
        Starts(each.fold(self.0, |all, it| all | it))
    }
}

type Verdict = Result<(), String>;

/// Checks types and stops at the first fault of each.
struct LayoutChecker<'a> {
    types: Types<'a>,
    sizes: TypeSizes<'a>,
    /// Structs by their rules and by where they start within 16 bytes.
    verdicts: FxHashMap<(Id, LayoutRules, u64), Verdict>,
    /// The types that have been judged in a storage class, and those that have been reported.
    seen: FxHashSet<(Id, StorageClass)>,
    reported: FxHashSet<Id>,
}

impl<'a> LayoutChecker<'a> {
    fn check(&mut self, of: DeclaredType<'a>, rules: LayoutRules) -> Verdict {
        match of.op() {
            Op::TypeStruct => self.check_struct(of, rules, 0),
            _ => self.contents(of, None, rules, Starts::ALIGNED).map_err(|it| format!("it {it}")),
        }
    }

    fn check_struct(&mut self, of: DeclaredType<'a>, rules: LayoutRules, start: u64) -> Verdict {
        let key = (of.id, rules, start);
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.clone();
        }
        let verdict = self.check_members(of, rules, start);
        self.verdicts.entry(key).or_insert(verdict).clone()
    }

    fn check_members(&mut self, of: DeclaredType<'a>, rules: LayoutRules, start: u64) -> Verdict {
        let (members, mut free_from) = (self.sizes.members(of), 0);
        for (position, member) in members.iter().enumerate() {
            let in_member = |fault: String| format!("member {} {fault}", member.index);
            let mut starts = Starts::ALIGNED;
            match member.offset {
                Spacing::Missing => return Err(in_member("has no offset".to_owned())),
                Spacing::Bytes(offset) if rules != LayoutRules::ANY => {
                    let offset = u64::from(offset);
                    free_from =
                        self.place(member, rules, start, offset, free_from).map_err(in_member)?;
                    starts = starts.after(start + offset);
                    if member.of.is(Op::TypeRuntimeArray) && position + 1 < members.len() {
                        let fault = "is a runtime array, so it must have the greatest offset";
                        return Err(in_member(fault.to_owned()));
                    }
                }
                // spirv-val does not look into a member whose offset is not known.
                Spacing::Specialized => continue,
                Spacing::Bytes(_) => {}
            }
            self.contents(member.of, Some(member), rules, starts).map_err(in_member)?;
        }
        Ok(())
    }

    /// Checks where a member starts, and gives the first offset that the next one may have.
    fn place(
        &mut self,
        member: &MemberLayout<'a>,
        rules: LayoutRules,
        start: u64,
        offset: u64,
        free_from: u64,
    ) -> Result<u64, String> {
        let size = self.sizes.of(member.of, Some(member));
        let is_relaxed =
            rules.is_relaxed && matches!(member.of.op(), Op::TypeVector | Op::TypeVectorIdEXT);
        let rule = if is_relaxed { AlignmentRule::Scalar } else { rules.alignment };
        let alignment = self.sizes.alignment(member.of, Some(member), rule);
        if !offset.is_multiple_of(alignment) {
            return Err(format!("is at offset {offset}, which is not a multiple of {alignment}"));
        }
        let within = (start + offset) % 16;
        if is_relaxed && within != 0 && within + size > 16 {
            return Err(format!("is a vector at offset {offset}, across a boundary of 16 bytes"));
        }
        if offset < free_from {
            return Err(format!(
                "is at offset {offset}, but the member before it takes up to {free_from}"
            ));
        }
        let is_padded = rules != LayoutRules::SCALAR
            && matches!(member.of.op(), Op::TypeArray | Op::TypeStruct);
        let end = offset.saturating_add(size);
        Ok(if is_padded { end.checked_next_multiple_of(alignment).unwrap_or(end) } else { end })
    }

    /// Such a vector has no layout, by VUID-StandaloneSpirv-Function-12294.
    fn is_specialized(&self, vector: view::TypeVectorIdEXT<'a>) -> bool {
        self.types.fixed_integer(vector.component_count()).is_none()
    }

    /// Only a member can give a matrix its layout, so a matrix outside any struct needs none.
    fn contents(
        &mut self,
        of: DeclaredType<'a>,
        member: Option<&MemberLayout<'a>>,
        rules: LayoutRules,
        starts: Starts,
    ) -> Verdict {
        let (what, stride) = match (of.op(), member) {
            (Op::TypeStruct, _) => {
                let starts = if rules.is_relaxed { starts } else { Starts::ALIGNED };
                return (0..16)
                    .filter(|start| starts.0 >> start & 1 == 1)
                    .try_for_each(|start| self.check_struct(of, rules, start))
                    .map_err(|fault| format!("has a struct whose {fault}"));
            }
            (Op::TypeMatrix, Some(MemberLayout { is_row_major: None, .. })) => {
                return Err("has a matrix that is neither `RowMajor` nor `ColMajor`".to_owned());
            }
            (Op::TypeMatrix, Some(member)) => {
                ("a matrix", member.matrix_stride.map_or(Spacing::Missing, Spacing::Bytes))
            }
            (Op::TypeVectorIdEXT, _) if self.is_specialized(of.view()) => {
                return Err("has a vector whose length can be specialized".to_owned());
            }
            _ if of.is_array() => ("an array", self.sizes.array_stride(of)),
            _ => return Ok(()),
        };
        let stride = match stride {
            Spacing::Missing => return Err(format!("has {what} without a stride")),
            Spacing::Bytes(0) => return Err(format!("has {what} with a stride of 0")),
            Spacing::Bytes(stride) => u64::from(stride),
            Spacing::Specialized => 0,
        };
        if rules != LayoutRules::ANY && stride != 0 {
            let alignment = self.sizes.alignment(of, member, rules.alignment);
            let element = if of.is_array() { self.sizes.of(of.element(), member) } else { 1 };
            if !stride.is_multiple_of(alignment) {
                return Err(format!(
                    "has {what} with a stride of {stride}, which is not a multiple of {alignment}"
                ));
            }
            if stride < element {
                return Err(format!(
                    "has {what} with a stride of {stride}, which is less than the {element} bytes of an element"
                ));
            }
        }
        if !of.is_array() {
            return Ok(());
        }
        let starts = starts.of_elements(of.fixed_array_length().unwrap_or(1), stride);
        self.contents(of.element(), member, rules, starts)
    }
}

/// A type in memory of a storage class, and the instruction that puts it there.
struct LaidOutType<'a> {
    of: DeclaredType<'a>,
    class: StorageClass,
    offset: u32,
    variable: Option<Id>,
}

impl<'a> Rules<'a> {
    pub(super) fn layouts(&mut self) {
        if !self.has(Capability::Shader) {
            return;
        }
        let object = self.object;
        let mut checker = LayoutChecker {
            types: object.types(),
            sizes: TypeSizes::new(object),
            verdicts: FxHashMap::default(),
            seen: FxHashSet::default(),
            reported: FxHashSet::default(),
        };
        for variable in DeclaredVariable::globals(object) {
            if let Some(of) = variable.pointee.map(DeclaredType::without_arrays)
                && self.is_block_variable(&variable, of)
            {
                let DeclaredVariable { class, offset, id, .. } = variable;
                let it = LaidOutType { of, class, offset, variable: Some(id) };
                self.layout(&mut checker, it, || LAYOUT);
            }
        }
        self.physical_pointees(&mut checker);
        if self.has(Capability::UntypedPointersKHR) && self.input == ModuleOrigin::Binary {
            for instruction in object.functions().iter().flat_map(|it| object.body(it)) {
                if let Some((of, class)) = self.untyped_access(instruction) {
                    let it = LaidOutType { of, class, offset: instruction.offset, variable: None };
                    self.layout(&mut checker, it, || LAYOUT);
                }
            }
        }
    }

    pub(super) fn is_any_block(&self, of: DeclaredType<'a>) -> bool {
        self.decorated.has(of.id, Decoration::Block)
            || self.decorated.has(of.id, Decoration::BufferBlock)
    }

    /// Whether the variable holds a block, as Vulkan demands of buffers.
    fn is_block_variable(&mut self, variable: &DeclaredVariable<'a>, of: DeclaredType<'a>) -> bool {
        let is_block = self.decorated.has(of.id, Decoration::Block);
        let (is_block, vuid) = match variable.class {
            _ if !of.is(Op::TypeStruct) => return false,
            Uniform => (self.is_any_block(of), "StandaloneSpirv-Uniform-06676"),
            StorageBuffer | PushConstant => (is_block, "StandaloneSpirv-PushConstant-06675"),
            class => return class == Workgroup && is_block,
        };
        require!(
            self,
            is_block,
            Rule::vuid(vuid).code(codes::LAYOUT),
            variable.offset,
            "in Vulkan, the struct of {} must be a `Block`",
            self.names.name(variable.id)
        )
    }

    fn physical_pointees(&mut self, checker: &mut LayoutChecker<'a>) {
        let (object, class) = (self.object, PhysicalStorageBuffer);
        let mut mentioned: Option<FxHashSet<Id>> = None;
        let pointers = object.section(Section::Globals).filter_map(view::TypePointer::of);
        for pointer in pointers.filter(|it| it.storage_class() == class) {
            let of = object.types().get(pointer.pointee());
            // In text, the scan reports a missing layout, since it also sees the types of bodies.
            let is_left_to_scan = self.input != ModuleOrigin::Binary
                && !self.is_any_block(of)
                && checker.check(of, LayoutRules::ANY).is_err();
            if is_left_to_scan {
                continue;
            }
            // spirv-val looks at the pointee only where a function has such a pointer.
            let rule = || {
                let all = object.functions().iter().flat_map(|it| object.mentions(it)).copied();
                let mentioned = mentioned.get_or_insert_with(|| all.collect());
                if mentioned.contains(&pointer.result_id()) { LAYOUT } else { LAYOUT.unenforced() }
            };
            let it = LaidOutType { of, class, offset: pointer.offset, variable: None };
            self.layout(checker, it, rule);
        }
    }

    /// The type that an instruction reads memory as, where no variable's type says so.
    fn untyped_access(&self, at: Instruction<'a>) -> Option<(DeclaredType<'a>, StorageClass)> {
        let types = self.object.types();
        let (of, pointer) = match at.op() {
            Op::Load => (types.of_result(at), at.view::<view::Load>().pointer()),
            Op::Store => {
                let store: view::Store = at.view();
                (types.of_value(store.object()), store.pointer())
            }
            Op::UntypedArrayLengthKHR => {
                let length: view::UntypedArrayLengthKHR = at.view();
                (types.get(length.structure()), length.pointer())
            }
            Op::BufferPointerEXT => {
                let pointer = types.of_result(at);
                return Some((pointer.pointee(), pointer.storage_class()?));
            }
            _ => {
                let chain = AnyAccessChain::of(at)?;
                (types.get(chain.base_type()?), chain.base())
            }
        };
        let pointer_type = types.of_value(pointer);
        let class = AnyPointerType::of(*pointer_type)?.storage_class();
        let is_laid_out = match class {
            _ if pointer_type.is(Op::TypePointer) && AnyAccessChain::of(at).is_none() => false,
            Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer => true,
            Workgroup => self.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
            // Only the descriptor heaps are both builtins and in this storage class.
            UniformConstant => self.decorated.has(pointer, Decoration::BuiltIn),
            _ => false,
        };
        is_laid_out.then_some((of, class))
    }

    fn layout(
        &mut self,
        checker: &mut LayoutChecker<'a>,
        LaidOutType { of, class, offset, variable }: LaidOutType<'a>,
        rule: impl FnOnce() -> Rule,
    ) {
        let features = self.target.features;
        if features.skip_block_layout || !checker.seen.insert((of.id, class)) {
            return;
        }
        // An array of blocks is one of descriptors, and has no stride.
        let element = of.without_arrays();
        let of = if self.is_any_block(element) && class != UniformConstant { element } else { of };
        let is_buffer_block = self.decorated.has(of.id, Decoration::BufferBlock);
        let rules = match class {
            _ if self.target.is_vulkan() => {
                LayoutRules::of_vulkan(class, is_buffer_block, features)
            }
            PhysicalStorageBuffer => LayoutRules::SCALAR,
            _ => LayoutRules::ANY,
        };
        let Err(fault) = checker.check(of, rules) else { return };
        if !checker.reported.insert(of.id) {
            return;
        }
        let message = match variable {
            Some(id) => format!("in the block of {}, {fault}", self.names.name(id)),
            None => format!("in {} in `{class:?}` memory, {fault}", self.names.type_name(of.id)),
        };
        let flags = RELAXATIONS.into_iter().filter_map(|(flag, enable)| {
            let mut relaxed = features;
            enable(&mut relaxed);
            let rules = LayoutRules::of_vulkan(class, is_buffer_block, relaxed);
            checker.check(of, rules).is_ok().then(|| flag.to_owned())
        });
        let flags: Vec<_> = flags.collect();
        let help = match flags.is_empty() {
            true => "every member of a block needs an offset, and every array and matrix in it a stride, with no overlap".to_owned(),
            false => format!(
                "pass {} if the device has that feature, or give its profile as the target",
                either(flags.into_iter())
            ),
        };
        let loose = LayoutRules { alignment: AlignmentRule::LooseStructs, ..rules };
        let is_tolerated = rules == LayoutRules::RELAXED && checker.check(of, loose).is_ok();
        let rule = if is_tolerated { LAYOUT.unenforced() } else { rule() };
        self.push(self.diagnostic(rule, offset, &message).with_help(help));
    }
}
