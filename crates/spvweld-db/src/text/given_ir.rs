//! A file whose IR is given, so that what passes have made is checked and encoded without being
//! printed. All of the IR stands in for the skeleton, and the file has no function items.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use spvweld_binary::Object;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, OpId, OpRef};
use spvweld_spec::Target;

use super::{FunctionCode, Skeleton};
use crate::{Contents, Database, Db, File, WordFile};

#[derive(Debug)]
pub struct GivenIr {
    pub(crate) skeleton: Skeleton,
    /// The code of each function that has a body, by its module and then by itself.
    pub(crate) code: BTreeMap<OpId, BTreeMap<OpId, FunctionCode>>,
    /// The module that the IR was decoded from, unless it came from MLIR text.
    decoded_from: Option<Arc<Object>>,
}

impl File {
    /// A file for `body`, which was made from `source`, read for `target`, and has passed the
    /// verifier. Its functions are encoded at once, on all cores. Its diagnostics are at the spans
    /// of the ops, which [`crate::DecodedLocator`] has to translate if `source` is a binary, and
    /// have no fixes.
    pub fn of_ir(db: &Database, source: File, target: Option<&Target>, body: Body) -> File {
        let encode = |module: OpRef<'_>| {
            let functions =
                module.children().filter(FunctionCode::is_due).map(|function| function.id);
            let functions = Vec::from_iter(functions).into_par_iter();
            (
                module.id,
                functions.map(|id| (id, FunctionCode::of(body.op(id), &[], false))).collect(),
            )
        };
        let code = body.walk().filter(|op| op.is(&spirv::MODULE)).map(encode).collect();
        let skeleton = Skeleton { body, diagnostics: vec![], rejected: vec![], uses: vec![] };
        let text = Contents::Text(source.text(db).cloned().unwrap_or_default());
        let decoded_from = WordFile::of(db, source, target).object(db).cloned();
        File::builder(source.path(db).to_owned(), text)
            .given_ir(Some(Arc::new(GivenIr { skeleton, code, decoded_from })))
            .new(db)
    }

    /// The module that this file's IR was decoded from. It has the places of the capabilities, the
    /// extensions and the memory model, which are no ops and so have no spans in the IR.
    pub(crate) fn decoded_from(self, db: &dyn Db) -> Option<&Object> {
        self.given_ir(db)?.decoded_from.as_deref()
    }
}
