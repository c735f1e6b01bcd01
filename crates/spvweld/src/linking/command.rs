//! A link group, in the two steps that `check`, `link` and `build` share: each file is compiled
//! alone, which is what the disk cache keeps, and then the results are linked.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_binary::Object;
use spvweld_db::link::{
    self, Compiled, GroupDefinition, GroupMember, LinkGroup, LinkModule, LinkOutput, LinkRequest,
    OutputKind,
};
use spvweld_db::{Database, File, Location, Position};
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_spec::Target;

use super::{LinkOptions, map};
use crate::files::{Kind, Outputs};
use crate::manifest::with_keys_for_flags;
use crate::phases::Phases;
use crate::session::Session;
use crate::settings::Settings;
use crate::streams::counted;
use crate::transcript::transcribe;

/// A link as a command line or a group of a manifest asks for it.
#[derive(Clone)]
pub(crate) struct LinkCommand {
    pub(crate) members: Vec<GroupMember>,
    pub(crate) options: LinkOptions,
    pub(crate) settings: Settings,
    /// `None` to only check the link.
    pub(crate) kind: Option<Kind>,
    /// What an output in C calls its array.
    pub(crate) array_name: String,
    pub(crate) wants_map: bool,
    /// Whether its options are keys of a manifest, and not flags.
    pub(crate) is_in_manifest: bool,
}

pub(crate) struct LinkOutcome {
    /// The diagnostics that the settings do not allow.
    pub(crate) diagnostics: Vec<Diagnostic<Location>>,
    /// `None` after an error, or if no kind was asked for.
    pub(crate) products: Option<Products>,
}

pub(crate) struct Products {
    pub(crate) module: LinkOutput,
    pub(crate) map: Option<Vec<u8>>,
}

pub(crate) fn compile(db: &Database, file: File, target: Option<&Target>) -> Compiled {
    let Compiled { mut diagnostics, modules } = Compiled::for_link(db, file, target);
    diagnostics.extend(lack_of_modules(&modules, &diagnostics, Position::Whole));
    Compiled { diagnostics, modules }
}

/// The error of an input that has no `modules`, unless what was `found` in it explains that.
pub(crate) fn lack_of_modules<P>(
    modules: &[LinkModule],
    found: &[Diagnostic<P>],
    place: P,
) -> Option<Diagnostic<P>> {
    let message = "the file has no `spirv.module`, so it holds no SPIR-V to link or write";
    let help =
        "if it has kernels in other dialects, lower them with `spvweld opt --convert-gpu-to-spirv`";
    let is_lacking = modules.is_empty() && !found.iter().any(Diagnostic::is_error);
    is_lacking
        .then(|| Diagnostic::new(codes::link::NO_MODULE, place, message).with_help(help.to_owned()))
}

impl LinkCommand {
    /// The group that a command line names, which is only checked unless `kind` is set.
    pub(crate) fn of_files(session: &Session, files: &[File], options: LinkOptions) -> LinkCommand {
        let member = |&file: &File| GroupMember::named_by_path(&session.db, file);
        let members = files.iter().map(member).collect();
        LinkCommand {
            members,
            options,
            settings: session.settings(),
            kind: None,
            array_name: String::new(),
            wants_map: false,
            is_in_manifest: false,
        }
    }

    pub(crate) fn definition(&self) -> GroupDefinition {
        GroupDefinition {
            members: self.members.clone(),
            options: (&self.options).into(),
            target: self.settings.target().cloned(),
        }
    }

    fn files_with_target(&self) -> impl Iterator<Item = (File, Option<&Target>)> {
        self.members.iter().map(|member| (member.file, self.settings.target()))
    }

    /// Links `group`, which has this command's [definition](LinkCommand::definition). It takes what
    /// [`compile`] made of each member. The diagnostics are theirs and the link's.
    pub(crate) fn link(
        &self,
        db: &Database,
        group: LinkGroup,
        compiled: &[&Compiled],
        phases: &Phases,
    ) -> LinkOutcome {
        let linked = phases.run("link", 1, || self.link_under(db, group, compiled, &self.settings));
        let has_failed = self.kind.is_some() && linked.products.is_none();
        if has_failed && !linked.diagnostics.iter().any(Diagnostic::is_error) {
            // What has kept the output from being made was allowed, and has to be told after all.
            let strict = Settings { allow: Vec::new(), ..self.settings.clone() };
            return self.link_under(db, group, compiled, &strict);
        }
        linked
    }

    fn link_under(
        &self,
        db: &Database,
        group: LinkGroup,
        compiled: &[&Compiled],
        settings: &Settings,
    ) -> LinkOutcome {
        let mut diagnostics = Vec::new();
        for (GroupMember { file, .. }, compiled) in self.members.iter().zip(compiled) {
            let reported = compiled.diagnostics.iter().filter(|it| settings.reports(it, self.kind));
            // Such advice is for `check`. A binary's user cannot act on it, and gets it on every link.
            let is_advice = |it: &Diagnostic<Position>| {
                self.kind.is_some() && it.code == codes::target::UNNEEDED
            };
            let reported = reported.filter(|it| !is_advice(it));
            let locate = |position| Location { file: *file, position };
            diagnostics.extend(reported.map(|found| found.clone().map_places(locate)));
        }
        let are_sound = !diagnostics.iter().any(Diagnostic::is_error);
        let request = LinkRequest {
            output: self.kind.filter(|_| are_sound).map(|kind| match kind {
                Kind::Spv | Kind::Spvasm | Kind::C => OutputKind::Binary,
                Kind::Mlir => OutputKind::Text,
            }),
            checks_output: are_sound,
            verify_ids: self.options.verify_ids,
            wants_symbols: self.wants_map && are_sound,
            allowed: settings.allowed_codes(),
            ..LinkRequest::default()
        };
        let mut combined = link::link(db, group, &request);
        let products = combined.output.take().zip(self.kind).map(|(module, kind)| {
            let has_ids = matches!(module, LinkOutput::Binary(_));
            let map = self.wants_map.then(|| {
                let linked = linked_object(db, group, &request, &module);
                map::render(&self.members, &combined, linked.as_ref(), has_ids)
            });
            Products { module: transcribe(module, kind, &self.array_name), map }
        });
        diagnostics.extend(combined.diagnostics);
        if !diagnostics.iter().any(Diagnostic::is_error) && !settings.allows(codes::link::RENAMED) {
            diagnostics.extend(self.rename_note(combined.rename_count));
        }
        for found in diagnostics.iter_mut().filter(|_| self.is_in_manifest) {
            let is_advice = found.code == codes::link::RENAMED;
            for advice in found.help.iter_mut().chain(is_advice.then_some(&mut found.message)) {
                *advice = with_keys_for_flags(advice).into_owned();
            }
        }
        LinkOutcome { diagnostics, products }
    }

    /// The command line gives only the count. The map and the editor show each rename.
    fn rename_note(&self, count: usize) -> Option<Diagnostic<Location>> {
        let place = Location::whole(self.members.last().filter(|_| count > 0)?.file);
        let message =
            format!("the link renames {}; `--map` lists the new names", counted(count, "symbol"));
        Some(Diagnostic::new(codes::link::RENAMED, place, message))
    }
}

/// The binary of a link that has given `output`. For text that takes another link.
fn linked_object(
    db: &Database,
    group: LinkGroup,
    request: &LinkRequest,
    output: &LinkOutput,
) -> Option<Object> {
    if let LinkOutput::Binary(_) = output {
        return Object::from_bytes(&output.to_bytes()).ok();
    }
    let (output, allowed) = (Some(OutputKind::Binary), request.allowed.clone());
    let binary = link::link(db, group, &LinkRequest { output, allowed, ..LinkRequest::default() });
    Object::from_bytes(&binary.output?.to_bytes()).ok()
}

/// Compiles each file once for each target, links each group, and reports what is found.
pub(crate) fn link_groups(session: &mut Session, groups: &[LinkCommand]) -> Vec<Option<Products>> {
    let mut seen = FxHashSet::default();
    let jobs: Vec<_> = groups
        .iter()
        .flat_map(LinkCommand::files_with_target)
        .filter(|&it| seen.insert(it))
        .collect();
    let compiled = session.map("compile", &jobs, |db, &job| (job, compile(db, job.0, job.1)));
    let compiled = FxHashMap::from_iter(compiled);
    let phases = &session.phases;
    let linked = spvweld_db::parallel_map(&session.db, groups, |db, group| {
        let members: Vec<_> = group.files_with_target().map(|job| &compiled[&job]).collect();
        group.link(db, LinkGroup::new(db, group.definition()), &members, phases)
    });
    // The process is about to end, which frees them sooner.
    std::mem::forget(compiled);
    let (diagnostics, products): (Vec<_>, _) =
        linked.into_iter().map(|it| (it.diagnostics, it.products)).unzip();
    session.report.extend_unique(diagnostics.into_iter().flatten().collect());
    products
}

impl Products {
    pub(crate) fn add_to<'a>(
        &'a self,
        outputs: &mut Outputs<'a>,
        module: &'a Path,
        map: Option<&'a Path>,
    ) {
        outputs.add_pieces(module, self.module.pieces());
        if let Some((path, map)) = map.zip(self.map.as_deref()) {
            outputs.add(path, map);
        }
    }
}
