//! The instructions that depend on an execution model or mode. The whole-module rules check the
//! mode-setting and annotation instructions.

use spvweld_binary::Id;
use spvweld_spec::spirv::StorageClass;

use super::prelude::*;
use crate::condition::When;

pub(super) const ROWS: &[Row] = rows! {
    BeginInvocationInterlockEXT | EndInvocationInterlockEXT () => Scan::interlock;
};

impl Scan<'_> {
    /// VUID-StandaloneSpirv-MeshEXT-07107, which spirv-val applies to every target.
    #[inline]
    pub(crate) fn output_read(&mut self, pointer: Id) {
        if self.class_of(pointer) == Some(StorageClass::Output) {
            let message = "a `MeshEXT` entry point cannot read its outputs [VUID-StandaloneSpirv-MeshEXT-07107]";
            self.bar(When::ALWAYS, Stages::MESH_EXT, message);
        }
    }

    fn interlock(&mut self) {
        self.only_in(Stages::FRAGMENT);
        let message = "{op} needs an execution mode such as `PixelInterlockOrderedEXT`";
        self.bar(When::ALWAYS, Stages::WITHOUT_INTERLOCK, message);
    }
}
