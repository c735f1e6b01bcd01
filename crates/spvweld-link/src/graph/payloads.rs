//! The instructions of `SPV_NV_ray_tracing` name a payload by its Location, not by its id.

use rustc_hash::FxHashMap;
use spvweld_binary::{Id, Instruction, Object, Section};
use spvweld_spec::spirv::{Capability, Decoration, Op, StorageClass};

/// The variables that each function names in that way.
#[derive(Default)]
pub(super) struct Payloads(FxHashMap<Id, Vec<Id>>);

impl Payloads {
    pub(super) fn of(object: &Object) -> Payloads {
        let mut payloads = Payloads::default();
        let capabilities = [Capability::RayTracingNV, Capability::RayTracingMotionBlurNV];
        if !object.capabilities().any(|it| capabilities.map(|it| it as u32).contains(&it)) {
            return payloads;
        }
        let slot = |variable: Instruction<'_>| {
            let location = object.decoration(variable.word(2), Decoration::Location)?;
            Some(((variable.word(3), location.value()), variable.word(2)))
        };
        let variables = object.section(Section::Globals).filter(|it| it.is(Op::Variable));
        let by_slot: FxHashMap<_, _> = variables.filter_map(slot).collect();
        let payload = |instruction: Instruction<'_>| {
            let class = match instruction.op() {
                Op::TraceNV | Op::TraceMotionNV => StorageClass::RayPayloadKHR,
                Op::ExecuteCallableNV => StorageClass::CallableDataKHR,
                _ => return None,
            };
            let location = object.definition(*instruction.words.last()?)?.word(3);
            by_slot.get(&(class as u32, location)).copied()
        };
        for function in object.functions() {
            for variable in object.body(function).filter_map(payload) {
                payloads.0.entry(function.id).or_default().push(variable);
            }
        }
        payloads
    }

    pub(super) fn used_by(&self, function: Id) -> &[Id] {
        self.0.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
