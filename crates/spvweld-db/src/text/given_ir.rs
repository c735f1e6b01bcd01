//! A file whose IR is given, so that what passes have made is checked and encoded without being
//! printed. All of the IR stands in for the skeleton, and the file has no function items.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use spvweld_ir::ops::spirv;
use spvweld_ir::{Body, OpId, OpRef};

use super::{FunctionCode, Skeleton};
use crate::{Contents, Database, File};

#[derive(Debug)]
pub struct GivenIr {
    pub(crate) skeleton: Skeleton,
    /// The code of each function that has a body, by its module and then by itself.
    pub(crate) code: BTreeMap<OpId, BTreeMap<OpId, FunctionCode>>,
}

impl File {
    /// A file for `body`, which was made from `source` and has passed the verifier. Its functions
    /// are encoded at once, on all cores. Its diagnostics are at the spans of the ops, which
    /// [`crate::DecodedLocator`] has to translate if `source` is a binary, and have no fixes.
    pub fn of_ir(db: &Database, source: File, body: Body) -> File {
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
        File::builder(source.path(db).to_owned(), text)
            .given_ir(Some(Arc::new(GivenIr { skeleton, code })))
            .new(db)
    }
}
