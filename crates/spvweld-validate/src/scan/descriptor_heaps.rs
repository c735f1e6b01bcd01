//! Where descriptors come from under `SPV_EXT_descriptor_heap`.

use spvweld_binary::Id;
use spvweld_binary::view::{self, AnyVariable, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::Scan;
use crate::rule::{Rule, require};

const RULE: Rule = Rule::document("SPV_EXT_descriptor_heap");

impl Scan<'_> {
    pub(crate) fn buffer_type(&mut self) {
        let class = self.at.view::<view::TypeBufferEXT>().storage_class();
        require!(
            self,
            matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer),
            RULE.code(codes::TYPE),
            self.at,
            "a buffer is in `Uniform` or `StorageBuffer`, but this one is in `{class:?}`"
        );
    }

    /// The builtin that `pointer` points into. Gives `None` if that cannot be seen from here.
    fn builtin_behind(&self, pointer: Id) -> Option<Option<BuiltIn>> {
        let (variable, (object, _)) = (AnyVariable::of(self.root(pointer))?, self.names.module?);
        Some(object.decoration_value(variable.result_id(), Decoration::BuiltIn).map(BuiltIn::of))
    }

    pub(crate) fn buffer_pointer(&mut self) {
        let buffer = self.at.view::<view::BufferPointerEXT>().buffer();
        require!(
            self,
            self.builtin_behind(buffer).is_none_or(|it| it == Some(BuiltIn::ResourceHeapEXT)),
            RULE,
            (self.at, buffer),
            "the Buffer of {} must point into the builtin `ResourceHeapEXT`",
            self.op_name()
        );
    }

    pub(super) fn descriptor_load(&mut self, pointer: Id) {
        if !self.types.of_value(pointer).is(Op::TypeUntypedPointerKHR) {
            return;
        }
        let (heap, vuid) = match self.result_type().op() {
            Op::TypeSampler => (BuiltIn::SamplerHeapEXT, "StandaloneSpirv-Result-11336"),
            Op::TypeImage => (BuiltIn::ResourceHeapEXT, "StandaloneSpirv-Result-11337"),
            Op::TypeAccelerationStructureKHR => {
                (BuiltIn::ResourceHeapEXT, "StandaloneSpirv-Result-11339")
            }
            _ => return,
        };
        if let Some(Some(found)) = self.builtin_behind(pointer) {
            require!(
                self,
                found == heap,
                Rule::vuid(vuid),
                (self.at, pointer),
                "{} is loaded from the builtin `{heap:?}`, but this pointer is into `{found:?}`",
                self.names.type_name(self.result_type().id)
            );
        }
    }
}
