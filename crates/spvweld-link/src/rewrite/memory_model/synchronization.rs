//! The scopes and memory semantics of barriers and atomics.

use spvweld_binary::view::{self, AnyAtomic, AnyBarrier, View};
use spvweld_binary::{Id, Instruction, Object};
use spvweld_spec::spirv::{
    Capability, ExecutionModel, MemorySemantics as Semantics, Op, Scope, StorageClass,
};

use super::{Refusal, Upgrade, code};

const ORDERS: Semantics = Semantics::ACQUIRE
    .union(Semantics::RELEASE)
    .union(Semantics::ACQUIRE_RELEASE)
    .union(Semantics::SEQUENTIALLY_CONSISTENT);

/// The memory whose accesses need not be coherent, so that a barrier has to publish them.
const CACHED_MEMORY: Semantics = Semantics::UNIFORM_MEMORY.union(Semantics::IMAGE_MEMORY);
const VULKAN_MEMORY: Semantics =
    CACHED_MEMORY.union(Semantics::WORKGROUP_MEMORY).union(Semantics::OUTPUT_MEMORY);

/// The union of the semantics of the input's barriers and atomics.
pub(super) fn ordered_memory(object: &Object) -> Semantics {
    let semantics = |instruction| {
        let (id, implied) = match AnyAtomic::of(instruction) {
            Some(atomic) => (atomic.semantics(), memory_behind(object, atomic.pointer())),
            None => (AnyBarrier::of(instruction)?.semantics(), Semantics::empty()),
        };
        let given = fixed_semantics(object, id).unwrap_or(Semantics::all());
        Some(for_vulkan(instruction.op(), given, implied))
    };
    code(object).filter_map(semantics).collect()
}

/// Whether the code may run in a tessellation control shader.
pub(super) fn may_control_tessellation(object: &Object) -> bool {
    let mut models = object.entry_points().map(|it| it.model).peekable();
    object.capabilities().any(|it| it == Capability::Tessellation as u32)
        && (models.peek().is_none()
            || models.any(|it| it == ExecutionModel::TessellationControl as u32))
}

fn fixed_semantics(object: &Object, id: Id) -> Option<Semantics> {
    object.types().fixed_integer(id).map(Semantics::from_bits_retain)
}

fn memory_behind(object: &Object, pointer: Id) -> Semantics {
    let ty = view::AnyPointerType::of(*object.types().of_value(pointer));
    match ty.map(view::AnyPointerType::storage_class) {
        Some(StorageClass::Image) => Semantics::IMAGE_MEMORY,
        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => {
            Semantics::WORKGROUP_MEMORY
        }
        _ => Semantics::UNIFORM_MEMORY,
    }
}

/// Semantics that are at least as strong as `given`, and that Vulkan's model allows: there, an order
/// and a kind of memory come only together, and nothing is sequentially consistent. `implied` is the
/// memory that an atomic works on.
fn for_vulkan(op: Op, given: Semantics, implied: Semantics) -> Semantics {
    let memory = if given.intersects(VULKAN_MEMORY) { given & VULKAN_MEMORY } else { implied };
    // A barrier that names memory but no order is how early compilers wrote a full one.
    let is_relaxed = !given.intersects(ORDERS) && !implied.is_empty();
    if memory.is_empty() || is_relaxed {
        return Semantics::empty();
    }
    let order = match op {
        _ if given & ORDERS == Semantics::ACQUIRE => Semantics::ACQUIRE,
        _ if given & ORDERS == Semantics::RELEASE => Semantics::RELEASE,
        Op::AtomicLoad | Op::ControlBarrierWaitEXT => Semantics::ACQUIRE,
        Op::AtomicStore | Op::AtomicFlagClear | Op::ControlBarrierArriveEXT => Semantics::RELEASE,
        _ => Semantics::ACQUIRE_RELEASE,
    };
    let mut semantics = (given - ORDERS) | order | memory;
    if memory.intersects(CACHED_MEMORY) {
        semantics.set(Semantics::MAKE_AVAILABLE, order != Semantics::ACQUIRE);
        semantics.set(Semantics::MAKE_VISIBLE, order != Semantics::RELEASE);
    }
    semantics
}

impl Upgrade<'_, '_> {
    pub(super) fn atomic(&mut self, atomic: AnyAtomic<'_>) -> Result<(), Refusal> {
        let (object, pointer) = (self.edits.object, atomic.pointer());
        let scope_index = match atomic.result_id() {
            Some(_) => view::AtomicLoad::MEMORY,
            None => view::AtomicStore::MEMORY,
        };
        let scope = self.scope(*atomic, scope_index);
        let mut volatile = Semantics::empty();
        volatile.set(Semantics::VOLATILE, self.qualifiers.get(pointer).is_volatile);
        let unequal = atomic.unequal().map(|id| fixed_semantics(object, id));
        let both = fixed_semantics(object, atomic.semantics())
            .zip(unequal.unwrap_or(Some(Semantics::empty())));
        let Some((equal, unequal)) = both else {
            let reason = "an atomic on `Volatile` memory has specializable semantics";
            return if volatile.is_empty() { Ok(()) } else { Err(Refusal { id: pointer, reason }) };
        };
        let upgraded = |op, given| match scope == Some(Scope::Invocation) {
            true => volatile,
            false => for_vulkan(op, given, memory_behind(object, pointer)) | volatile,
        };
        // When a comparison fails it only loads, and may not be stronger than when it succeeds.
        let unequal = upgraded(Op::AtomicLoad, unequal);
        self.set_operand(*atomic, scope_index + 1, upgraded(atomic.op(), equal | unequal).bits());
        if atomic.unequal().is_some() {
            self.set_operand(*atomic, view::AtomicCompareExchange::UNEQUAL, unequal.bits());
        }
        Ok(())
    }

    pub(super) fn barrier(&mut self, barrier: AnyBarrier<'_>, synchronizes_outputs: bool) {
        // Every barrier ends with its memory scope and its semantics.
        let (object, scope_index) = (self.edits.object, barrier.words.len() - 2);
        let scope = self.scope(*barrier, scope_index);
        let Some(mut given) = fixed_semantics(object, barrier.semantics()) else { return };
        if scope == Some(Scope::Invocation) {
            given = Semantics::empty();
        }
        // In GLSL450, this barrier synchronizes a patch's outputs without saying so.
        let execution = barrier.execution().and_then(|id| object.types().fixed_integer(id));
        if synchronizes_outputs && execution == Some(Scope::Workgroup as u32) {
            given |= Semantics::OUTPUT_MEMORY | Semantics::ACQUIRE_RELEASE;
            if matches!(scope, Some(Scope::Invocation | Scope::Subgroup)) {
                self.set_operand(*barrier, scope_index, Scope::Workgroup as u32);
            }
        }
        match for_vulkan(barrier.op(), given, Semantics::empty()) {
            none if none.is_empty() && barrier.is(Op::MemoryBarrier) => {
                self.edits.replace(*barrier);
            }
            semantics => self.set_operand(*barrier, scope_index + 1, semantics.bits()),
        }
    }

    /// What GLSL450 calls `Device` is `QueueFamily` in Vulkan's model, whose own `Device` is wider
    /// and needs a device feature. The result is the scope as it was given.
    fn scope(&mut self, instruction: Instruction<'_>, index: usize) -> Option<Scope> {
        let scope =
            Scope::from_u32(self.edits.object.types().fixed_integer(instruction.word(index))?);
        if scope == Some(Scope::Device) {
            self.set_operand(instruction, index, Scope::QueueFamily as u32);
        }
        scope
    }

    fn set_operand(&mut self, instruction: Instruction<'_>, index: usize, value: u32) {
        if self.edits.object.types().fixed_integer(instruction.word(index)) != Some(value) {
            let constant = self.constant(value);
            self.edits.edit(instruction)[index] = constant;
        }
    }
}
