//! The `spirv.module`s of a file: their symbols, and their two forms as words.

use std::collections::BTreeMap;
use std::sync::Arc;

use spvweld_binary::Object;
use spvweld_diagnostics::codes::target::NO_BINARY_FORM;
use spvweld_diagnostics::{Diagnostic, Span};
use spvweld_encode::{Assembled, Bodies, EncodedSymbol, ModuleSource, Origins, assemble};
use spvweld_ir::ops::spirv;
use spvweld_ir::verifier::{self, Place, SymbolTable};
use spvweld_ir::{OpId, OpRef, OpState};
use spvweld_passes::triples::declared_triple;
use spvweld_spec::Target;

use super::repeats::too_many_repeats;
use super::{FunctionCode, PlacedFunction, items, skeleton, summaries, verify};
use crate::requirements::deduction;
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
pub fn outline<'db>(db: &'db dyn Db, module: DialectModule<'db>) -> &'db Encoding {
    encoding(db, module, Form::Outline)
}

/// The module as a binary, with what `target` has if the triple is left to be deduced. Its
/// diagnostics include those of the outline.
pub fn object<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    target: Option<&Target>,
) -> &'db Encoding {
    encoding(db, module, Form::object(db, module, target))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(super) enum Form<'db> {
    Outline,
    Object(TargetKey<'db>),
}

impl<'db> Form<'db> {
    pub(super) fn object(
        db: &'db dyn Db,
        module: DialectModule<'db>,
        target: Option<&Target>,
    ) -> Self {
        Form::Object(TargetKey::of(db, target.filter(|_| module.deduces_triple(db))))
    }
}

fn encoding<'db>(db: &'db dyn Db, module: DialectModule<'db>, form: Form<'db>) -> &'db Encoding {
    first_try(db, module, form).as_ref().unwrap_or_else(|_| with_repeats(db, module, form))
}

/// The encoding of most modules, or else the count of the [repeated members](super::repeats).
pub(super) type FirstTry = Result<Encoding, usize>;

pub(super) fn first_try<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    form: Form<'db>,
) -> &'db FirstTry {
    match form {
        Form::Outline => outlined(db, module),
        Form::Object(target) => assembled(db, module, target),
    }
}

#[salsa::tracked]
fn outlined<'db>(db: &'db dyn Db, module: DialectModule<'db>) -> FirstTry {
    without_repeats(db, module, Form::Outline)
}

#[salsa::tracked]
fn assembled<'db>(db: &'db dyn Db, module: DialectModule<'db>, target: TargetKey<'db>) -> FirstTry {
    without_repeats(db, module, Form::Object(target))
}

fn without_repeats<'db>(db: &'db dyn Db, module: DialectModule<'db>, form: Form<'db>) -> FirstTry {
    match assemble_module(db, module, form, false) {
        assembled @ Assembled { repeated_members: 0, .. } => {
            Ok(Encoding::of(assembled, module.op(db).span))
        }
        Assembled { repeated_members, .. } => Err(repeated_members),
    }
}

#[salsa::tracked]
fn with_repeats<'db>(db: &'db dyn Db, module: DialectModule<'db>, form: Form<'db>) -> Encoding {
    let refusal = too_many_repeats(db, module.file(db), form != Form::Outline);
    let mut assembled = assemble_module(db, module, form, refusal.is_none());
    let span = module.op(db).span;
    assembled.diagnostics.extend(refusal.map(|why| why.at(span)));
    Encoding::of(assembled, span)
}

fn assemble_module<'db>(
    db: &'db dyn Db,
    module: DialectModule<'db>,
    form: Form<'db>,
    spells_repeats: bool,
) -> Assembled {
    // Deduction reads the outline, so the outline cannot have a deduced triple.
    let deduction = match form {
        Form::Outline => None,
        Form::Object(target) => deduction(db, module, target.given(db)),
    };
    let (file, deduction) = (module.file(db), deduction.as_ref());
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
    if form == Form::Outline {
        return assemble(source, Bodies::Stubs);
    }
    let (functions, inline) = (&items(db, file).functions, inline_functions(db, module));
    let fragment = |function: OpRef<'_>| match function.state {
        OpState::Elided(number) => &verify(db, functions[number as usize].item).code.fragment,
        _ => &inline[&function.id].fragment,
    };
    assemble(source, Bodies::Code(&fragment))
}

impl Encoding {
    /// `module` is the span of the module's op.
    fn of(mut assembled: Assembled, module: Span) -> Encoding {
        let object = Object::from_words(assembled.words).inspect_err(|malformed| {
            // With nothing left out, this is a way to break the grammar that the encoder let through.
            if assembled.is_complete {
                let place =
                    assembled.origins.at(malformed.place).unwrap_or(Place::Skeleton(module));
                let message = malformed.message.clone();
                assembled.diagnostics.push(Diagnostic::new(NO_BINARY_FORM, place, message));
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
}
