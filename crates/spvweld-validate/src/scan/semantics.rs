//! Memory semantics.

use spvweld_binary::view;
use spvweld_binary::{Id, WalkedOperand};
use spvweld_spec::grammar::{Class, Kind};
use spvweld_spec::spirv::{MemorySemantics as Semantics, Op, Scope, each_bit};

use super::Scan;
use crate::Strength;
use crate::condition::When;
use crate::rule::Rule;

const ORDERS: Semantics = Semantics::ACQUIRE
    .union(Semantics::RELEASE)
    .union(Semantics::ACQUIRE_RELEASE)
    .union(Semantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: Semantics = Semantics::ACQUIRE.union(Semantics::ACQUIRE_RELEASE);
const RELEASES: Semantics = Semantics::RELEASE.union(Semantics::ACQUIRE_RELEASE);
const VULKAN_MEMORIES: Semantics = Semantics::UNIFORM_MEMORY
    .union(Semantics::WORKGROUP_MEMORY)
    .union(Semantics::IMAGE_MEMORY)
    .union(Semantics::OUTPUT_MEMORY);

/// One operand of memory semantics, with what the rules compare it to.
struct SemanticsUse {
    bits: Semantics,
    op: Op,
    is_atomic: bool,
    is_of_invocation: bool,
    /// Whether these are the `Unequal` semantics of a comparison.
    is_unequal: bool,
    /// For those, the `Equal` semantics, if they are known.
    equal: Option<Semantics>,
}

impl SemanticsUse {
    fn has(&self, any_of: Semantics) -> bool {
        self.bits.intersects(any_of)
    }

    /// Whether it has one of these bits that the `Equal` semantics lack.
    fn exceeds_equal(&self, bits: Semantics) -> bool {
        self.equal.is_some_and(|equal| !equal.contains(self.bits & bits))
    }
}

/// A rule's VUID, where else it holds, its message, and the test for a fault.
type SemanticsRule = (&'static str, When, &'static str, fn(&SemanticsUse) -> bool);

/// Only the first broken rule is reported, so those that always hold come first.
const RULES: &[SemanticsRule] = &[
    (
        "StandaloneSpirv-MemorySemantics-10865",
        When::ALWAYS,
        "memory semantics can have only one memory order",
        |it| (it.bits & ORDERS).bits().count_ones() > 1,
    ),
    ("StandaloneSpirv-MemorySemantics-10867", When::ALWAYS, "a store cannot acquire", |it| {
        matches!(it.op, Op::AtomicStore | Op::AtomicFlagClear) && it.has(ACQUIRES)
    }),
    ("StandaloneSpirv-MemorySemantics-10868", When::ALWAYS, "a load cannot release", |it| {
        it.op == Op::AtomicLoad && it.has(RELEASES)
    }),
    (
        "StandaloneSpirv-UnequalMemorySemantics-10875",
        When::ALWAYS,
        "the semantics for unequal values cannot release",
        |it| it.is_unequal && it.has(RELEASES),
    ),
    (
        "StandaloneSpirv-UnequalMemorySemantics-10876",
        When::ALWAYS,
        "the semantics for unequal values cannot be stronger than those for equal ones",
        |it| {
            it.exceeds_equal(Semantics::SEQUENTIALLY_CONSISTENT)
                || it.has(ORDERS) && it.equal.is_some_and(|equal| !equal.intersects(ORDERS))
        },
    ),
    (
        "StandaloneSpirv-MemorySemantics-10872",
        When::ALWAYS,
        "`MakeAvailable` needs `Release` or `AcquireRelease`",
        |it| it.has(Semantics::MAKE_AVAILABLE) && !it.has(RELEASES),
    ),
    (
        "StandaloneSpirv-MemorySemantics-10873",
        When::ALWAYS,
        "`MakeVisible` needs `Acquire` or `AcquireRelease`",
        |it| it.has(Semantics::MAKE_VISIBLE) && !it.has(ACQUIRES),
    ),
    (
        "StandaloneSpirv-MemorySemantics-13551",
        When::ALWAYS,
        "`Volatile` semantics are only for atomics",
        |it| it.has(Semantics::VOLATILE) && !it.is_atomic,
    ),
    (
        "StandaloneSpirv-MemorySemantics-10866",
        When::VULKAN_MODEL,
        "Vulkan has no `SequentiallyConsistent` semantics",
        |it| it.has(Semantics::SEQUENTIALLY_CONSISTENT),
    ),
    (
        "StandaloneSpirv-MemorySemantics-13556",
        When::VULKAN_MODEL,
        "the only memory order for arriving at a barrier is `Release`",
        |it| it.op == Op::ControlBarrierArriveEXT && it.has(ORDERS.difference(Semantics::RELEASE)),
    ),
    (
        "StandaloneSpirv-MemorySemantics-13557",
        When::VULKAN_MODEL,
        "the only memory order for waiting at a barrier is `Acquire`",
        |it| it.op == Op::ControlBarrierWaitEXT && it.has(ORDERS.difference(Semantics::ACQUIRE)),
    ),
    (
        "StandaloneSpirv-MemorySemantics-10869",
        When::VULKAN_MODEL,
        "in Vulkan, a memory barrier must acquire or release",
        |it| it.op == Op::MemoryBarrier && !it.has(ORDERS),
    ),
    (
        "StandaloneSpirv-MemorySemantics-10870",
        When::VULKAN_MODEL,
        "in Vulkan, a memory order needs a kind of memory, as in `AcquireRelease|UniformMemory`",
        |it| it.has(ORDERS) && !it.has(VULKAN_MEMORIES),
    ),
    (
        "StandaloneSpirv-MemorySemantics-10871",
        When::VULKAN_MODEL,
        "in Vulkan, a kind of memory needs a memory order, as in `AcquireRelease|UniformMemory`",
        |it| it.has(VULKAN_MEMORIES) && !it.has(ORDERS),
    ),
    (
        "StandaloneSpirv-None-04641",
        When::VULKAN_MODEL,
        "in Vulkan, the scope `Invocation` takes no memory order",
        |it| it.has(ORDERS) && it.is_of_invocation,
    ),
    (
        "StandaloneSpirv-UnequalMemorySemantics-10877",
        When::VULKAN_MODEL,
        "in Vulkan, the semantics for unequal values name no more kinds of memory than those for equal ones",
        |it| it.exceeds_equal(VULKAN_MEMORIES),
    ),
    (
        "StandaloneSpirv-UnequalMemorySemantics-10878",
        When::VULKAN_MODEL,
        "the semantics for unequal values can have `MakeVisible` only if those for equal ones do",
        |it| it.exceeds_equal(Semantics::MAKE_VISIBLE),
    ),
    (
        "StandaloneSpirv-UnequalMemorySemantics-10879",
        When::VULKAN_MODEL,
        "the semantics for equal and for unequal values must both be `Volatile`, or neither",
        |it| it.equal.is_some_and(|equal| (equal ^ it.bits).contains(Semantics::VOLATILE)),
    ),
];

impl Scan<'_> {
    /// `previous` is the operand before these semantics. It is their scope, unless they are the
    /// `Unequal` semantics of a comparison, which follow the `Equal` ones.
    pub(crate) fn semantics(&mut self, operand: WalkedOperand<'_>, previous: Id) {
        let Some(value) = self.synchronization_constant(operand.value()) else { return };
        for bit in each_bit(value) {
            // glslang sets this bit in every full barrier, and never declares its capability.
            let is_idle = bit == Semantics::ATOMIC_COUNTER_MEMORY.bits();
            let strength = if is_idle { Strength::Optional } else { Strength::Required };
            self.constant_enumerant(Kind::MemorySemantics, bit, strength);
        }
        let (op, previous) = (self.at.op(), self.types.fixed_integer(previous));
        let is_unequal = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
            && operand.index == view::AtomicCompareExchange::UNEQUAL;
        let used = SemanticsUse {
            bits: Semantics::from_bits_retain(value),
            op,
            is_atomic: self.at.class() == Some(Class::Atomic),
            is_of_invocation: !is_unequal && previous == Some(Scope::Invocation as u32),
            is_unequal,
            equal: previous.filter(|_| is_unequal).map(Semantics::from_bits_retain),
        };
        if let Some(&(vuid, elsewhere, message, _)) = RULES.iter().find(|rule| rule.3(&used)) {
            let (blame, name) = (self.at.offset + operand.index as u32, self.op_name());
            let found = std::fmt::from_fn(|f| match value {
                0 => f.write_str("None"),
                _ => f.write_str(&each_bit(value).map(name_of_bit).collect::<Vec<_>>().join("|")),
            });
            let message = format_args!("{message}, but {name} has `{found}`");
            self.report_with_vuid(Rule::vuid(vuid), elsewhere, blame, message);
        }
    }
}

fn name_of_bit(bit: u32) -> &'static str {
    crate::need::enumerant_name(Kind::MemorySemantics, bit)
}
