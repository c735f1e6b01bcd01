//! The phases of the linker as queries.
//!
//! ```text
//! survey ─ index ─ resolve ─ function_shapes ─ plan ─ section ─ combine
//! ```
//!
//! Queries on the whole group take turns with queries on one input. Each query on the group hands
//! every input a job, which holds all that the next step reads. A job is a tracked field, so an
//! input whose job comes out equal after an edit is not worked on again.

use std::sync::Arc;

use spvweld_link::{
    FoldJob, FunctionShapes, IndexJob, IndexedInput, LinkInput, OutputSection, Plan, Resolution,
    SectionJob, Survey,
};
use spvweld_spec::{Target, Triple};

use super::modules::{Detail, modules_of, spread_encoding};
use super::{GroupMember, LinkGroup, text_output};
use crate::target::{TargetKey, closure};
use crate::{Database, Db, File, WordFile, parallel_map};

/// One of the ways to link a group. Each keeps its own memos.
#[salsa::interned(debug)]
pub(super) struct GroupLink<'db> {
    #[returns(copy)]
    pub(super) group: LinkGroup,
    #[returns(copy)]
    pub(super) detail: Detail,
    /// Text output keeps apart functions that differ only in what has no binary form.
    #[returns(copy)]
    pub(super) writes_text: bool,
}

impl<'db> GroupLink<'db> {
    pub(super) fn target(self, db: &'db dyn Db) -> Option<&'db Target> {
        self.group(db).definition(db).target.as_ref()
    }

    /// What judges the output.
    pub(super) fn judge(self, db: &'db dyn Db) -> TargetKey<'db> {
        TargetKey::of(db, self.target(db))
    }

    /// Runs every query up to [`plan`], those on one input on all cores.
    pub(super) fn spread_planning(self, db: &'db Database) {
        let (members, target) = (&self.group(db).definition(db).members, self.target(db));
        parallel_map(db, members, |db, &GroupMember { file, .. }| {
            spread_encoding(db, file, target);
            modules_of(db, file, self.detail(db), target);
            if self.writes_text(db) && file.text(db).is_some() {
                text_output::distinctions(db, file);
            }
        });
        parallel_map(db, &survey(db, self).tasks, |db, &task| _ = index(db, task));
        parallel_map(db, &resolve(db, self).tasks, |db, &task| _ = function_shapes(db, task));
    }
}

#[salsa::tracked]
pub(super) struct IndexTask<'db> {
    #[tracked]
    job: IndexJob,
}

#[salsa::tracked]
struct FoldTask<'db> {
    #[tracked]
    job: FoldJob,
}

#[salsa::tracked]
pub(super) struct SectionTask<'db> {
    #[tracked]
    job: Arc<SectionJob>,
}

/// The file and the module that an input of the linker comes from.
#[derive(Clone, Copy, salsa::SalsaValue)]
pub(super) struct InputOrigin {
    pub(super) file: File,
    /// The index of the file in the group.
    pub(super) member: usize,
    /// The index of the module in the file.
    pub(super) module: usize,
}

#[derive(salsa::SalsaValue)]
pub(super) struct Surveyed<'db> {
    pub(super) survey: Survey,
    pub(super) origins: Vec<InputOrigin>,
    pub(super) tasks: Vec<IndexTask<'db>>,
}

/// Lists the modules of the group, and settles the version and the models of the output.
#[salsa::tracked(no_eq)]
pub(super) fn survey<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> Surveyed<'db> {
    let (definition, target) = (link.group(db).definition(db), link.target(db));
    let members = definition.members.iter();
    let modules: Vec<_> =
        members.map(|it| modules_of(db, it.file, link.detail(db), target)).collect();
    // A file without a module is broken, and may be where an export is meant to be.
    let lacks_modules = modules.iter().any(|it| it.is_empty());
    let (mut inputs, mut origins, writes_text) = (Vec::new(), Vec::new(), link.writes_text(db));
    for (position, (member, modules)) in definition.members.iter().zip(modules).enumerate() {
        let distinctions =
            if writes_text { text_output::distinctions(db, member.file) } else { &[] };
        let assembly = WordFile::of(db, member.file, target).assembled(db).map(|it| &it.source);
        for (number, module) in modules.iter().enumerate() {
            origins.push(InputOrigin { file: member.file, member: position, module: number });
            inputs.push(LinkInput {
                name: member.name.clone(),
                module_name: module.name.clone().filter(|_| modules.len() > 1),
                object: Arc::clone(&module.object),
                form: module.form,
                is_incomplete: module.is_incomplete || lacks_modules,
                symbol_names: module.symbol_names.clone(),
                provisos: Arc::clone(&module.provisos),
                is_judged_alone: module.is_judged_alone,
                distinctions: distinctions.get(number).cloned().unwrap_or_default(),
                assembly: assembly.cloned(),
            });
        }
    }
    let mut options = definition.options.clone().for_target(target);
    // What a symbol that could not be encoded uses is unknown, so nothing is known to be unused.
    options.strip_unused &= !(writes_text && inputs.iter().any(|it| it.is_incomplete));
    let (survey, jobs) = Survey::new(inputs, options);
    Surveyed { survey, origins, tasks: jobs.into_iter().map(|it| IndexTask::new(db, it)).collect() }
}

/// Raises one input to the version of the output, and finds its definitions and what each uses.
#[salsa::tracked(no_eq)]
fn index<'db>(db: &'db dyn Db, task: IndexTask<'db>) -> IndexedInput {
    task.job(db).run()
}

#[derive(salsa::SalsaValue)]
pub(super) struct Resolved<'db> {
    pub(super) resolution: Resolution,
    tasks: Vec<FoldTask<'db>>,
}

/// Decides which symbols, types and constants are one, and finds the conflicts. A link of outlines
/// is asked only for the conflicts, and stops when it has them.
#[salsa::tracked(no_eq)]
pub(super) fn resolve<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> Resolved<'db> {
    let Surveyed { survey, tasks, .. } = survey(db, link);
    let indexed: Vec<_> = tasks.iter().map(|&task| index(db, task)).collect();
    let mut resolution = survey.resolve(&indexed);
    if link.detail(db) == Detail::Outline {
        return Resolved { resolution, tasks: Vec::new() };
    }
    db.unwind_if_revision_cancelled();
    let jobs = resolution.prepare_folding();
    Resolved { resolution, tasks: jobs.into_iter().map(|it| FoldTask::new(db, it)).collect() }
}

/// Spells the functions of one input that may fold in terms that hold across inputs.
#[salsa::tracked(no_eq)]
fn function_shapes<'db>(db: &'db dyn Db, task: FoldTask<'db>) -> FunctionShapes {
    task.job(db).run()
}

/// Decides the folds, what is stripped, and the names, order and ids of the output.
#[salsa::tracked(no_eq)]
pub(super) fn plan<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> Plan {
    let Resolved { resolution, tasks } = resolve(db, link);
    let shapes: Vec<_> = tasks.iter().map(|&task| function_shapes(db, task)).collect();
    resolution.plan(&shapes)
}

/// Each input's share of the plan. A link that writes nothing never asks for them.
#[salsa::tracked(returns(deref))]
pub(super) fn section_tasks<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> Vec<SectionTask<'db>> {
    plan(db, link).section_jobs().map(|job| SectionTask::new(db, job)).collect()
}

/// The words that one input adds to the output: its names, decorations and functions.
#[salsa::tracked(no_eq)]
pub(super) fn section<'db>(db: &'db dyn Db, task: SectionTask<'db>) -> OutputSection {
    task.job(db).run()
}

/// The triple of a link that only puts its inputs side by side, and its target.
#[salsa::interned(debug)]
pub(super) struct PlainJoin<'db> {
    triple: Triple,
    #[returns(copy)]
    target: TargetKey<'db>,
}

/// It gives nothing for a link that does more, or whose target lacks the triple.
#[salsa::tracked(returns(copy))]
pub(super) fn plain_join<'db>(db: &'db dyn Db, link: GroupLink<'db>) -> Option<PlainJoin<'db>> {
    let triple = plan(db, link).triple_of_plain_join(closure(db, link.judge(db)))?;
    Some(PlainJoin::new(db, triple, link.judge(db)))
}

/// Whether the target would take one input under the triple of the output, apart from its linkage.
#[salsa::tracked(returns(copy))]
pub(super) fn suits_target<'db>(
    db: &'db dyn Db,
    task: IndexTask<'db>,
    join: PlainJoin<'db>,
) -> bool {
    task.job(db).suits(join.triple(db), closure(db, join.target(db)))
}
