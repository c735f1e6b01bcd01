//! The loads, stores and conversions of cooperative matrices.

use spvweld_binary::view::{self, AnyConversion, AnyLoadOrStore, View};
use spvweld_diagnostics::codes::target as codes;
use spvweld_spec::grammar::Kind;
use spvweld_spec::spirv::{CooperativeMatrixUse, MemoryAccess, StorageClass};

use super::Scan;
use crate::condition::When;
use crate::need::one_of;
use crate::{Need, Strength};

impl Scan<'_> {
    /// A load or store of a cooperative matrix.
    pub(crate) fn matrix_access(&mut self, forbidden: MemoryAccess) {
        use StorageClass::*;
        let access: AnyLoadOrStore = self.at.view();
        let pointer = self.types.of_value(access.pointer());
        if pointer.storage_class() != Some(PhysicalStorageBuffer) {
            self.access_mask(pointer, access.memory_access(), forbidden);
        }
        if let Some(layout) = access.memory_layout().and_then(|id| self.types.fixed_integer(id)) {
            self.constant_enumerant(Kind::CooperativeMatrixLayout, layout, Strength::Required);
        }
        let is_other = pointer.storage_class().is_some_and(|class| {
            !matches!(class, Workgroup | StorageBuffer | PhysicalStorageBuffer)
        });
        let message = "in Vulkan, {op} works only on `Workgroup`, `StorageBuffer` and `PhysicalStorageBuffer` memory";
        self.forbid(is_other, When::VULKAN, codes::STORAGE_CLASS, message);
    }

    pub(crate) fn matrix_conversion(&mut self) {
        const ACCUMULATOR: u32 = CooperativeMatrixUse::MatrixAccumulatorKHR as u32;
        let operand = self.types.of_value(self.at.view::<AnyConversion>().operand());
        let uses = [operand, self.result_type()].map(|it| {
            self.types.fixed_integer(view::TypeCooperativeMatrixKHR::of(*it)?.matrix_use())
        });
        match uses {
            [Some(from), Some(to)] if from == to => {}
            [Some(ACCUMULATOR), Some(_)] => {
                let one_of =
                    one_of!(CooperativeMatrixConversionsEXT, CooperativeMatrixConversionsNV);
                self.need(Need::new(one_of, "converting an accumulator to another use"));
            }
            [Some(_), Some(ACCUMULATOR)] => {
                let one_of = one_of!(CooperativeMatrixConversionsEXT);
                self.need(Need::new(one_of, "converting a matrix to an accumulator"));
            }
            [Some(_), Some(_)] => {
                let message = "{op} can change the use of a cooperative matrix only to or from an accumulator";
                self.forbid(true, When::ALWAYS, codes::OPERAND, message);
            }
            _ => {}
        }
    }
}
