//! The manifests that the editor's folders and documents are under, and their link groups.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::link::{GroupDefinition, GroupMember, LinkGroup};
use spvweld_db::{Database, File, Location};
use spvweld_diagnostics::{Diagnostic, codes};
use spvweld_spec::Target;

use super::extensions::DocumentParams;
use super::workspace::Workspace;
use crate::files::portable;
use crate::interest::Interest;
use crate::linking::LinkCommand;
use crate::manifest::{self, Manifest};
use crate::project::link_of;
use crate::settings::Settings;
use crate::target::{load_target, profile_path};

#[derive(Clone, Default)]
pub(super) struct Projects {
    pub(super) manifests: Vec<Project>,
    pub(super) groups: Vec<ManifestGroup>,
    /// The files of each of `groups`.
    pub(super) members: Vec<Vec<File>>,
    /// The database never lets go of an input, so the group at each index reuses the pair of the
    /// last group that had the index.
    inputs: Vec<[LinkGroup; 2]>,
    /// The indices of the groups of each file.
    memberships: FxHashMap<File, Vec<usize>>,
    /// The workspace's revision when these were loaded.
    pub(super) revision: u64,
}

#[derive(Clone)]
pub(super) struct Project {
    pub(super) file: File,
    folder: PathBuf,
    settings: Settings,
    pub(super) diagnostics: Vec<Diagnostic<Location>>,
}

#[derive(Clone)]
pub(super) struct ManifestGroup {
    pub(super) key: GroupKey,
    /// What `build` would link. It knows nothing of the editor's setting `target`.
    pub(super) build: Arc<LinkCommand>,
    /// The database's input for `build`.
    pub(super) as_built: LinkGroup,
    /// What the diagnostics come from: the same link, with the editor's target if it has no other.
    pub(super) link: Arc<LinkCommand>,
    /// The input for `link`, with each file only once, and named as in the editor's other messages.
    pub(super) in_editor: LinkGroup,
}

/// What tells a group from the others, also after its manifest was edited.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct GroupKey {
    pub(super) manifest: File,
    /// As the manifest names it.
    pub(super) output: String,
}

impl ManifestGroup {
    /// The target judges the linked module, which takes a whole link. So that an error shows at
    /// once, each input is held to it too, in all that the link cannot take away.
    pub(super) fn target_of_inputs(&self) -> Option<Target> {
        let options = spvweld_link::Options::from(&self.link.options);
        let target = self.link.settings.target().filter(|_| !options.may_lower_needs())?;
        Some(spvweld_link::with_linkage(target.clone()))
    }
}

impl Project {
    /// Whether it has a mistake after which some of its groups or inputs are not read.
    pub(super) fn may_hide_groups(&self) -> bool {
        self.diagnostics.iter().any(|it| it.code == codes::manifest::INVALID)
    }
}

impl Projects {
    /// The indices of the groups that `file` is an input of.
    pub(super) fn groups_of(&self, file: File) -> &[usize] {
        self.memberships.get(&file).map_or(&[], |groups| groups)
    }

    pub(super) fn of_manifest(&self, manifest: File) -> Option<&Project> {
        self.manifests.iter().find(|project| project.file == manifest)
    }

    pub(super) fn has_groups(&self, project: &Project) -> bool {
        self.groups.iter().any(|group| group.key.manifest == project.file)
    }

    fn add_group(
        &mut self,
        db: &mut Database,
        key: GroupKey,
        build: LinkCommand,
        defaults: &Settings,
    ) {
        let link = LinkCommand { settings: build.settings.over(defaults), ..build.clone() };
        let index = self.groups.len();
        let mut files: Vec<File> = link.members.iter().map(|member| member.file).collect();
        // Two names may lead to one file.
        let mut seen = FxHashSet::default();
        files.retain(|&file| seen.insert(file));
        for &file in &files {
            self.memberships.entry(file).or_default().push(index);
        }
        if self.inputs.len() == index {
            self.inputs.push([(); 2].map(|()| LinkGroup::new(db, GroupDefinition::default())));
        }
        let [as_built, in_editor] = self.inputs[index];
        let members = files.iter().map(|&file| GroupMember::named_by_path(db, file)).collect();
        in_editor.update(db, GroupDefinition { members, ..link.definition() });
        as_built.update(db, build.definition());
        self.groups.push(ManifestGroup {
            key,
            build: Arc::new(build),
            link: Arc::new(link),
            as_built,
            in_editor,
        });
        self.members.push(files);
    }
}

impl Workspace {
    /// The nearest manifest above the document.
    pub(super) fn project_of(&self, file: File) -> Option<&Project> {
        let file = self.documents.get(&file)?.disassembled.unwrap_or(file);
        self.project_above(self.documents.get(&file)?.path.as_ref()?)
    }

    /// The first group that has the view's document as an input, and the output that it asks for.
    pub(super) fn group_of_source(&self, view: &DocumentParams) -> Option<&ManifestGroup> {
        let file = self.subject_of(self.file(&view.text_document.uri)?);
        let mut groups = self.projects.groups_of(file).iter().map(|&it| &self.projects.groups[it]);
        groups.find(|group| view.group.as_ref().is_none_or(|it| *it == group.key.output))
    }

    /// The manifests with a mistake that may hide a group which has `path` as an input.
    pub(super) fn broken_projects_reaching<'a>(
        &'a self,
        db: &'a Database,
        path: &'a Path,
    ) -> impl Iterator<Item = &'a Project> {
        let leads_out_of_folder =
            |text: &str| ["..", "\"/", "'/", ":/", ":\\"].iter().any(|it| text.contains(it));
        self.projects.manifests.iter().filter(move |project| {
            project.may_hide_groups()
                && (path.starts_with(&project.folder)
                    || project.file.text(db).is_none_or(|text| leads_out_of_folder(text)))
        })
    }

    pub(super) fn project_above(&self, path: &Path) -> Option<&Project> {
        let above = self.projects.manifests.iter().filter(|it| path.starts_with(&it.folder));
        above.max_by_key(|project| project.folder.as_os_str().len())
    }

    /// What `file` is checked with: the settings of each of its groups, or else its folder's.
    pub(super) fn settings_of(&self, file: File) -> Vec<Settings> {
        match (self.projects.groups_of(file), self.project_of(file)) {
            ([], Some(project)) => vec![project.settings.clone()],
            ([], None) => vec![self.settle(&Settings::default())],
            (groups, _) => {
                groups.iter().map(|&it| self.projects.groups[it].link.settings.clone()).collect()
            }
        }
    }

    fn settle(&self, of_manifest: &Settings) -> Settings {
        self.overrides.over(&of_manifest.over(&self.defaults))
    }

    /// Finds and reads the manifests and their inputs again. `watch` is told where changes matter
    /// before any input is read, so that none falls in between.
    pub(super) fn load_projects(&mut self, db: &mut Database, watch: impl FnOnce(Interest)) {
        let mut interest = Interest::default();
        let mut projects = Projects { inputs: self.projects.inputs.clone(), ..Projects::default() };
        let mut groups = Vec::new();
        self.load_targets(&mut interest);
        for path in self.find_manifests(&mut interest) {
            let file = self.load(db, &path);
            let mut manifest = Manifest::parse(file.text(db).map_or("", |text| text), &path);
            interest.add_manifest(&manifest);
            let settings = self.settle(&manifest.settings);
            let mut diagnostics = manifest.take_diagnostics(file, &settings);
            if file.text(db).is_none() {
                let message = "the manifest cannot be read as UTF-8 text";
                diagnostics.push(Diagnostic::new(
                    codes::manifest::INVALID,
                    Location::whole(file),
                    message,
                ));
            }
            groups.extend(
                manifest.groups.into_iter().map(|group| (file, manifest.folder.clone(), group)),
            );
            projects.manifests.push(Project {
                file,
                folder: manifest.folder,
                settings,
                diagnostics,
            });
        }
        let binaries = self
            .documents
            .values()
            .filter(|it| it.version().is_some())
            .filter_map(|it| it.viewed_binary());
        let binaries: Vec<PathBuf> =
            binaries.filter_map(|it| self.documents[&it].path.clone()).collect();
        binaries.iter().for_each(|path| interest.add_path(path));
        watch(interest);

        let mut wanted: FxHashSet<File> = binaries.iter().map(|path| self.load(db, path)).collect();
        for (manifest, folder, group) in groups {
            let settings = self.overrides.over(&group.settings);
            let load = |input: &PathBuf| {
                let file = self.load(db, &folder.join(input));
                // Messages about a link name its inputs as the manifest does.
                if wanted.insert(file) {
                    file.rename(db, portable(input));
                }
                Some(file)
            };
            let link = link_of(&group, settings, load).expect("an unreadable input is a file too");
            let key = GroupKey { manifest, output: portable(&group.output) };
            projects.add_group(db, key, link, &self.defaults);
        }
        wanted.extend(projects.manifests.iter().map(|project| project.file));
        self.keep_only(db, &wanted);
        self.revision += 1;
        self.projects = Projects { revision: self.revision, ..projects };
        self.share_limits(db);
    }

    /// Has the members of all groups, and whatever else is open, [share the limits](Database::share_limits).
    pub(super) fn share_limits(&self, db: &mut Database) {
        let memberships = &self.projects.memberships;
        let members =
            memberships.iter().flat_map(|(&file, groups)| groups.iter().map(move |_| file));
        let mut files = Vec::from_iter(members);
        for file in self.open_files() {
            match self.splits.parts_of(file) {
                Some(parts) => files.extend(parts.iter().map(|part| part.file)),
                None => files.extend(Some(file).filter(|it| !memberships.contains_key(it))),
            }
        }
        db.share_limits(files);
    }

    /// Loads the targets that no manifest names. A profile may have changed since the last time.
    fn load_targets(&mut self, interest: &mut Interest) {
        self.target_error = None;
        let mut load = |spelling: &str, folder: &Path, origin: &str| {
            profile_path(spelling, folder).inspect(|path| interest.add_path(path));
            let note = |error| self.target_error = Some(format!("in {origin}: {error:#}"));
            load_target(spelling, folder).map_err(note).ok()
        };
        self.defaults.target = self.target_setting.as_deref().and_then(|spelling| {
            // A relative path is in the first of the editor's folders that has such a file.
            let has_file =
                |root: &&PathBuf| profile_path(spelling, root).is_some_and(|it| it.exists());
            let root = self.roots.iter().find(has_file).or(self.roots.first());
            load(spelling, root.map_or(Path::new(""), |root| root), "the setting `target`")
        });
        if let Some(target) = &mut self.overrides.target
            && let Some(reloaded) = load(&target.spelling, Path::new(""), "`--target`")
        {
            *target = reloaded;
        }
    }

    /// The manifests below the roots, and the nearest above each root and each open document, and
    /// those of the combined views. The places where one is missing are of interest too. As for
    /// `build`, a manifest counts only while it is on the disk, even if the editor still has its text.
    fn find_manifests(&self, interest: &mut Interest) -> BTreeSet<PathBuf> {
        let open = self.documents.values().filter(|document| document.version().is_some());
        let open = open.filter_map(|it| {
            it.viewed_binary().map_or(it, |binary| &self.documents[&binary]).path.as_deref()
        });
        let is_below_root = |path: &&PathBuf| self.roots.iter().any(|root| path.starts_with(root));
        let discovered = self.discovered.iter().filter(is_below_root).map(PathBuf::as_path);
        let starts = open
            .chain(discovered)
            .filter_map(Path::parent)
            .chain(self.roots.iter().map(PathBuf::as_path));
        let mut found = BTreeSet::new();
        for start in starts {
            for folder in start.ancestors() {
                let path = folder.join(manifest::FILE_NAME);
                let exists = path.is_file();
                if exists
                    || folder == start
                    || self.roots.iter().any(|root| folder.starts_with(root))
                {
                    interest.add_path(&path);
                }
                if exists {
                    found.insert(path);
                    break;
                }
            }
        }
        for path in self.combined_views.iter().filter_map(|(_, it)| it.to_file_path().ok()) {
            interest.add_path(&path);
            found.extend(path.is_file().then_some(path));
        }
        // One manifest may be reached by two names.
        let mut identities = FxHashSet::default();
        found.retain(|path| identities.insert(crate::files::identity(path)));
        found
    }
}
