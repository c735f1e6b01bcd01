//! The instructions of `SPV_NV_ray_tracing` name a payload by its Location, not by its id.

use rustc_hash::FxHashMap;
use spvweld_binary::facts::DeclaredVariable;
use spvweld_binary::{Id, Instruction, Object};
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
        let slot = |variable: DeclaredVariable<'_>| {
            let location = object.decoration_value(variable.id, Decoration::Location)?;
            Some(((variable.class, location), variable.id))
        };
        let by_slot: FxHashMap<_, _> = DeclaredVariable::globals(object).filter_map(slot).collect();
        let payload = |instruction: Instruction<'_>| {
            let class = match instruction.op() {
                Op::TraceNV | Op::TraceMotionNV => StorageClass::RayPayloadKHR,
                Op::ExecuteCallableNV => StorageClass::CallableDataKHR,
                _ => return None,
            };
            // Each of the three has the Location as its last operand.
            let location = object.types().default_integer(*instruction.words.last()?).unwrap_or(0);
            by_slot.get(&(class, location)).copied()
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
