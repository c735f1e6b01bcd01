//! The modules of a file as the linker takes them.

use std::sync::Arc;

use salsa::Setter;
use spvweld_binary::{Object, Writer, header};
use spvweld_diagnostics::Diagnostic;
use spvweld_ir::OpRef;
use spvweld_ir::ops::gpu;
use spvweld_link::{Form, SymbolName};
use spvweld_spec::spirv::Op;
use spvweld_spec::{Target, Version};
use spvweld_validate::Proviso;

use crate::target::{CheckTargets, TargetKey};
use crate::text::{self, Encoding};
use crate::validation::{Judgement, Subject, mended, spread_validation, validate};
use crate::{Database, Db, File, WordFile};

/// One module of a file. It is a plain value, so it may also come from a cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkModule {
    /// The name of a module of text, by which the host launches its kernels.
    pub name: Option<String>,
    pub object: Arc<Object>,
    pub form: Form,
    /// See [`spvweld_link::LinkInput::is_incomplete`].
    pub is_incomplete: bool,
    /// See [`spvweld_link::LinkInput::symbol_names`].
    pub symbol_names: Vec<SymbolName>,
    /// See [`spvweld_link::LinkInput::provisos`].
    pub provisos: Arc<[Proviso]>,
    /// See [`spvweld_link::LinkInput::is_judged_alone`].
    pub is_judged_alone: bool,
}

impl LinkModule {
    pub(super) fn of_binary(object: &Arc<Object>, provisos: &Arc<[Proviso]>) -> LinkModule {
        LinkModule {
            name: None,
            object: Arc::clone(object),
            form: Form::Binary,
            is_incomplete: false,
            symbol_names: Vec::new(),
            provisos: Arc::clone(provisos),
            is_judged_alone: true,
        }
    }
}

/// How much of the functions of a text module a link is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(super) enum Detail {
    /// Every function is a stub. Most edits leave such a module equal.
    Outline,
    /// Only the broken functions are stubs, so that the others still fold. A link of drafts tells
    /// what the real link will do, and is not fit to be written.
    Draft,
    /// Every function has its code. A module that cannot be encoded in full comes as its outline.
    Whole,
}

/// The whole modules of a file, encoded on all cores. A missing `requires` is deduced from what
/// `target` has.
pub fn objects(db: &Database, file: File, target: Option<&Target>) -> Vec<LinkModule> {
    spread_encoding(db, file, target);
    modules_of(db, file, Detail::Whole, target).to_vec()
}

/// The modules of a file without their bodies.
pub fn outlines<'db>(db: &'db dyn Db, file: File, target: Option<&Target>) -> &'db [LinkModule] {
    modules_of(db, file, Detail::Outline, target)
}

impl File {
    /// Hands the database what [`objects`] gave for these contents in another process, so that a
    /// link need not parse or scan the file. The next change of the contents discards them.
    pub fn supply_objects(
        self,
        db: &mut Database,
        target: Option<&Target>,
        objects: &[LinkModule],
    ) {
        if supplied(db, self, target).is_none() {
            let mut all = self.supplied_objects(db).clone();
            all.push((target.cloned(), objects.to_vec()));
            self.set_supplied_objects(db).to(all);
        }
    }
}

fn supplied<'db>(
    db: &'db dyn Db,
    file: File,
    target: Option<&Target>,
) -> Option<&'db [LinkModule]> {
    let found = file.supplied_objects(db).iter().find(|(it, _)| it.as_ref() == target);
    found.map(|(_, objects)| &objects[..])
}

/// Encodes and scans the functions and modules of `file` on all cores, so that [`modules_of`] finds them.
pub(super) fn spread_encoding(db: &Database, file: File, target: Option<&Target>) {
    if supplied(db, file, target).is_some() {
        return;
    }
    if file.text(db).is_none() {
        let judge = TargetKey::of_link_inputs(db, target).given(db);
        return spread_validation(
            db,
            file,
            CheckTargets { judge, guide: target, is_link_input: true },
        );
    }
    text::verify_all(db, file);
    text::map_parts(db, file, text::modules(db, file), |db, &module| {
        let key = TargetKey::of(db, target);
        Subject::Text(module, key).spread(db, TargetKey::of_link_inputs(db, target));
        text_verdict(db, module, key);
    });
}

pub(super) fn modules_of<'db>(
    db: &'db dyn Db,
    file: File,
    detail: Detail,
    target: Option<&Target>,
) -> &'db [LinkModule] {
    // A caller that read the contents of a text file would run again after every edit.
    match binary_module(db, file, TargetKey::of(db, target)) {
        Some(module) => std::slice::from_ref(module),
        None => {
            let target = target.filter(|_| detail != Detail::Outline);
            text_modules(db, file, detail, TargetKey::of(db, target))
        }
    }
}

#[salsa::tracked(returns(as_ref))]
fn binary_module<'db>(db: &'db dyn Db, file: File, target: TargetKey<'db>) -> Option<LinkModule> {
    let words = WordFile::of(db, file, target.given(db));
    let object = words.object(db)?;
    if let Some([module]) = supplied(db, file, target.given(db)) {
        return Some(module.clone());
    }
    let judge = TargetKey::of_link_inputs(db, target.given(db));
    Some(match mended(db, words, judge) {
        Some(mended) => LinkModule::of_binary(&mended.object, &mended.provisos),
        None => LinkModule::of_binary(object, &validate(db, words, judge).provisos),
    })
}

#[derive(Clone, Default, PartialEq, Eq)]
struct TextVerdict {
    provisos: Arc<[Proviso]>,
    is_valid: bool,
}

/// Checks the words that a text module has become. The rules have seen its functions only as
/// fragments, so whatever they find here is left for the check of the output to report.
#[salsa::tracked]
fn text_verdict<'db>(
    db: &'db dyn Db,
    module: text::DialectModule<'db>,
    target: TargetKey<'db>,
) -> TextVerdict {
    let judge = TargetKey::of_link_inputs(db, target.given(db));
    let verdict = |Judgement { problems, provisos }| TextVerdict {
        provisos,
        is_valid: !problems.iter().any(|it| it.diagnostic.is_error()),
    };
    Subject::Text(module, target).judge(db, judge).map(verdict).unwrap_or_default()
}

#[salsa::tracked(returns(deref))]
fn text_modules<'db>(
    db: &'db dyn Db,
    file: File,
    detail: Detail,
    key: TargetKey<'db>,
) -> Vec<LinkModule> {
    let target = key.given(db);
    if let Some(objects) = supplied(db, file, target).filter(|_| detail == Detail::Whole) {
        return objects.to_vec();
    }
    let with_code = |module| {
        let encoding = (detail != Detail::Outline).then(|| text::object(db, module, target))?;
        let is_usable = encoding.is_complete || detail == Detail::Draft;
        let object = encoding.object.clone().filter(|_| is_usable)?;
        let TextVerdict { provisos, is_valid } = text_verdict(db, module, key).clone();
        Some(LinkModule {
            name: name_of(module.op(db)),
            symbol_names: symbol_names(encoding, &object),
            object,
            form: Form::Text,
            provisos,
            is_judged_alone: is_valid,
            is_incomplete: has_broken_skeleton(db, file)
                || !encoding.is_complete && outline(db, module).is_incomplete,
        })
    };
    let modules = text::modules(db, file).iter();
    modules.map(|&module| with_code(module).unwrap_or_else(|| outline(db, module))).collect()
}

fn outline(db: &dyn Db, module: text::DialectModule<'_>) -> LinkModule {
    let encoding = text::outline(db, module);
    let empty = || {
        let models = ["addressing_model", "memory_model"].map(|name| module.op(db).enumerant(name));
        let mut words = header(Version::V1_0, 1).to_vec();
        words.instruction(Op::MemoryModel, &models.map(Option::unwrap_or_default));
        Arc::new(Object::from_words(words).expect("a memory model alone is a module"))
    };
    LinkModule {
        name: name_of(module.op(db)),
        object: encoding.object.clone().unwrap_or_else(empty),
        form: Form::Outline,
        is_incomplete: !encoding.is_complete || has_broken_skeleton(db, module.file(db)),
        symbol_names: Vec::new(),
        provisos: Arc::default(),
        is_judged_alone: false,
    }
}

/// Lowering puts `__spv__` before the name of a `gpu.module`, or nests a module without a name in it.
fn name_of(module: OpRef<'_>) -> Option<String> {
    let outer = || module.parent_op().filter(|it| it.is(&gpu::MODULE))?.symbol_name();
    let name = module.symbol_name().or_else(outer)?;
    Some(name.strip_prefix("__spv__").unwrap_or(name).to_owned()).filter(|it| !it.is_empty())
}

fn has_broken_skeleton(db: &dyn Db, file: File) -> bool {
    text::skeleton(db, file).diagnostics.iter().any(Diagnostic::is_error)
}

fn symbol_names(encoding: &Encoding, object: &Object) -> Vec<SymbolName> {
    let symbols = (1..).zip(&encoding.symbols);
    let differing =
        symbols.filter(|(id, symbol)| object.name(*id).is_none_or(|name| name != *symbol.name));
    differing.map(|(id, symbol)| SymbolName { id, name: symbol.name.to_string() }).collect()
}
