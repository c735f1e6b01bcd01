//! The `spirv.module`s of a file: their symbols, and their two forms as words.

use std::collections::BTreeMap;
use std::sync::Arc;

use spvweld_binary::Object;
use spvweld_diagnostics::Diagnostic;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_encode::{Assembled, Bodies, EncodedSymbol, ModuleSource, Origins, assemble};
use spvweld_ir::ops::spirv;
use spvweld_ir::verifier::{self, Place, SymbolTable};
use spvweld_ir::{OpId, OpRef, OpState};
use spvweld_passes::triples::declared_triple;
use spvweld_spec::Target;

use super::repeats::too_many_repeats;
use super::{FunctionCode, PlacedFunction, items, skeleton, summaries, verify};
use crate::requirements::Deduction;
use crate::target::TargetKey;
use crate::{Db, File};

/// A `spirv.module`, however deep in other ops. It is the same module as long as it has the same
/// number of others before it.
#[salsa::tracked(debug)]
pub struct DialectModule<'db> {
    #[returns(copy)]
    pub file: File,
    #[tracked]
    #[returns(copy)]
    id: OpId,
}

#[salsa::tracked(returns(deref))]
pub fn modules<'db>(db: &'db dyn Db, file: File) -> Vec<DialectModule<'db>> {
    skeleton(db, file)
        .body
        .walk()
        .filter(|op| op.is(&spirv::MODULE))
        .map(|op| DialectModule::new(db, file, op.id))
        .collect()
}

impl<'db> DialectModule<'db> {
    /// Its op in the file's skeleton.
    pub fn op(self, db: &'db dyn Db) -> OpRef<'db> {
        skeleton(db, self.file(db)).body.op(self.id(db))
    }

    /// Whether it has no `requires`, so that its binary depends on the target.
    pub fn deduces_triple(self, db: &'db dyn Db) -> bool {
        declared_triple(self.op(db)).is_none()
    }

    /// Its functions that are items.
    pub fn functions(self, db: &'db dyn Db) -> impl Iterator<Item = PlacedFunction<'db>> {
        let functions = &items(db, self.file(db)).functions;
        self.op(db).children().filter_map(|op| match op.state {
            OpState::Elided(function) => Some(functions[function as usize]),
            _ => None,
        })
    }
}

/// The module's functions that have stayed in the skeleton, as those in generic form do.
pub(crate) fn inline_functions<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
) -> &'db BTreeMap<OpId, FunctionCode> {
    let given = module.file(db).given_ir(db);
    given.map_or_else(|| encode_inline_functions(db, module), |ir| &ir.code[&module.id(db)])
}

#[salsa::tracked]
fn encode_inline_functions<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
) -> BTreeMap<OpId, FunctionCode> {
    let rejected = &skeleton(db, module.file(db)).rejected;
    let functions = module.op(db).children().filter(FunctionCode::is_due);
    functions.map(|function| (function.id, FunctionCode::of(function, rejected, false))).collect()
}

/// The symbols of each of the file's modules by name, and the errors between them and their uses.
#[salsa::tracked]
pub fn symbol_table(db: &dyn Db, file: File) -> SymbolTable {
    let skeleton = skeleton(db, file);
    let summaries: Vec<_> = summaries(db, file).iter().map(|summary| &**summary).collect();
    verifier::check_scopes(&skeleton.body, &skeleton.uses, &summaries)
}

/// A module as words.
#[derive(Debug, PartialEq, Eq)]
pub struct Encoding {
    /// `None` if errors leave too little of the module to be read.
    pub object: Option<Arc<Object>>,
    pub origins: Origins<Place>,
    /// The symbols in the order of the text. The id of each is its index plus one.
    pub symbols: Vec<EncodedSymbol>,
    pub diagnostics: Vec<Diagnostic<Place>>,
    /// Whether nothing was left out.
    pub is_complete: bool,
}

/// The module with a stub for each function, which only mentions what the function uses.
#[salsa::tracked]
pub fn outline<'db>(db: &'db dyn Db, module: DialectModule<'db>) -> Encoding {
    encode(db, module, false, None)
}

/// The module as a binary, with what `target` has if the triple is left to be deduced. Its
/// diagnostics include those of the outline.
pub fn object<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    target: Option<&Target>,
) -> &'db Encoding {
    let target = target.filter(|_| module.deduces_triple(db));
    assembled(db, module, TargetKey::of(db, target))
}

#[salsa::tracked]
fn assembled<'db>(db: &'db dyn Db, module: DialectModule<'db>, target: TargetKey<'db>) -> Encoding {
    encode(db, module, true, crate::requirements::deduction(db, module, target.given(db)))
}

/// `deduction` is for a module `with_code`. It reads the outline, which therefore goes without.
pub(super) fn assemble_module<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    with_code: bool,
    deduction: Option<&Deduction>,
    spells_repeats: bool,
) -> Assembled {
    let file = module.file(db);
    let summaries = summaries(db, file);
    let summary = |function: u32| &*summaries[function as usize];
    let source = ModuleSource {
        module: module.op(db),
        rejected: &skeleton(db, file).rejected,
        summary: &summary,
        symbol_table: Some(symbol_table(db, file)),
        triple: deduction.map(|it| &it.vce),
        interface_growth: deduction.map_or(&[], |it| &it.growth),
        spells_repeats,
    };
    if !with_code {
        return assemble(source, Bodies::Stubs);
    }
    let (functions, inline) = (&items(db, file).functions, inline_functions(db, module));
    let fragment = |function: OpRef<'_>| match function.state {
        OpState::Elided(number) => &verify(db, functions[number as usize].item).code.fragment,
        _ => &inline[&function.id].fragment,
    };
    assemble(source, Bodies::Code(&fragment))
}

fn encode<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    with_code: bool,
    deduction: Option<Deduction>,
) -> Encoding {
    let (file, span) = (module.file(db), module.op(db).span);
    let assemble =
        |spells_repeats| assemble_module(db, module, with_code, deduction.as_ref(), spells_repeats);
    // Most modules have no repeated members, and are done with the first try.
    let mut assembled = assemble(false);
    if assembled.repeated_members > 0 {
        match too_many_repeats(db, file, with_code) {
            None => assembled = assemble(true),
            Some(why) => assembled.diagnostics.push(why.at(span)),
        }
    }
    let object = Object::from_words(assembled.words).inspect_err(|malformed| {
        // With nothing left out, this is a way to break the grammar that the encoder let through.
        if assembled.is_complete {
            let place = assembled.origins.at(malformed.place).unwrap_or(Place::Skeleton(span));
            assembled.diagnostics.push(Diagnostic::new(
                NO_BINARY_FORM,
                place,
                malformed.message.clone(),
            ));
        }
    });
    Encoding {
        is_complete: assembled.is_complete && object.is_ok(),
        object: object.ok().map(Arc::new),
        origins: assembled.origins,
        symbols: assembled.symbols,
        diagnostics: assembled.diagnostics,
    }
}
