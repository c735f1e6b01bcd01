//! `spvweld build`: makes a manifest's groups, doing only the work that their changes call for.
//!
//! A group whose [record](record) still holds is left alone. The others are linked as `link`
//! would link them, from objects that come from the [cache](cache) where it has them.

mod batches;
mod cache;
mod digest;
mod entry;
mod inputs;
mod objects;
mod product;
mod record;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;
use spvweld_db::{Database, File, Location, parallel_map};
use spvweld_diagnostics::{Diagnostic, codes};

use self::batches::{KeptLinks, WantedLink, batches};
use self::cache::Cache;
use self::digest::Digest;
use self::inputs::BuildInputs;
use self::objects::Objects;
use self::product::{PieceDigests, ProductDigest};
use self::record::{BuildRecord, Ingredients, MemberPosition, RecordedInput};
pub(crate) use self::watch::watch;
use crate::files::Outputs;
use crate::linking::LinkOutcome;
use crate::manifest::Manifest;
use crate::phases::Phases;
use crate::project::{ProjectGroup, groups_of, input_paths};
use crate::session::Session;
use crate::streams::print_note;

/// Tells this build of the program from every other, any of which may compile differently. The
/// linker's build id is a hash of the program that costs nothing to read.
static TOOL: LazyLock<Option<Digest>> = LazyLock::new(|| {
    let build_id = buildid::build_id().map(Digest::of_bytes);
    build_id.or_else(|| Digest::of_reader(std::fs::File::open(std::env::current_exe().ok()?).ok()?))
});

pub(crate) struct CacheSettings {
    pub(crate) folder: PathBuf,
    pub(crate) limit_bytes: u64,
}

/// Lasts through the rounds of `--watch`.
pub(crate) struct Builder {
    cache_settings: Option<CacheSettings>,
    explains: bool,
    /// Whether text is kept, so that the next round finds the work on it done.
    pub(crate) keeps_text: bool,
    objects: Objects,
    links: KeptLinks,
}

/// What one round knows of the present.
struct Round {
    cache: Option<Cache>,
    tool: Digest,
    inputs: BuildInputs,
}

enum Freshness {
    /// With the warnings of the build that made it.
    UpToDate(Vec<Diagnostic<Location>>),
    Stale {
        reason: String,
    },
}

struct GroupOutcome {
    /// Whether the output on the disk is now what the inputs give.
    is_in_place: bool,
    diagnostics: Vec<Diagnostic<Location>>,
    /// The label and the text of a line for `--explain`, or why the outputs could not be written.
    explanation: Result<(&'static str, String)>,
}

impl Builder {
    pub(crate) fn new(cache_settings: Option<CacheSettings>, explains: bool) -> Builder {
        Builder {
            cache_settings,
            explains,
            keeps_text: false,
            objects: Objects::default(),
            links: KeptLinks::default(),
        }
    }

    pub(crate) fn build(&mut self, session: &mut Session, manifest: &Manifest, path: &Path) {
        let started = SystemTime::now();
        let defers_text = self.cache_settings.is_some() && !self.keeps_text;
        let inputs = BuildInputs::load(session, &input_paths(manifest), defers_text);
        let mut groups = groups_of(session, manifest, path);
        let mut refuse = |message: String| {
            let found =
                |file| Diagnostic::new(codes::manifest::INVALID, Location::whole(file), message);
            session.report.extend(session.file(path).map(found));
        };
        if manifest.groups.is_empty() {
            return refuse(
                "there is nothing to build, since the manifest has no `[[link]]` group".into(),
            );
        }
        // It takes `allow` to get here. Passing over such a group would leave an old output standing.
        for group in groups.extract_if(.., |group| group.link.members.is_empty()) {
            refuse(format!("`{}` cannot be built, since its `inputs` match no file", group.name));
        }
        let round = self.start_round(inputs);
        let states = session.phases.run("compare", 1, || {
            parallel_map(&session.db, &groups, |_, group| round.state(group))
        });
        let groups: Vec<_> = groups.iter().zip(states).collect();
        let compiled = self.objects.provide(session, &round, stale(&groups).map(|it| &it.link));
        if let Some(changed) = round.inputs.changed() {
            let name = changed.display();
            return session.add_trouble(anyhow!("`{name}` changed during the build; build again"));
        }
        for group in stale(&groups) {
            self.objects.supply(&mut session.db, &round, &group.link);
        }
        let mut cache_size = 0;
        let made = rayon::in_place_scope(|scope| {
            // Much of a link runs on one core, so this costs no time.
            scope.spawn(|_| cache_size = round.cache.as_ref().map_or(0, Cache::size));
            self.make_all(session, &round, &groups)
        });
        // This waits for every group, since one may write to a folder that another searches.
        for ((group, _), made) in groups.iter().zip(&made) {
            if made.is_in_place && group.depfile.is_some() {
                group.dependencies.mark_up_to_date(&group.output, started);
            }
        }
        self.report(session, compiled, made);
        if let Some(cache) = &round.cache {
            session.phases.run("trim", 1, || cache.trim(cache_size));
            if let Some(error) = cache.failure() {
                let folder = cache.folder().display();
                print_note("warning", &format!("cannot write to the cache `{folder}`: {error}"));
            }
        }
    }

    fn make_all(
        &mut self,
        session: &mut Session,
        round: &Round,
        groups: &[(&ProjectGroup, Freshness)],
    ) -> Vec<GroupOutcome> {
        let word_count = |objects: &Objects, group: &ProjectGroup| -> usize {
            let modules = objects.of(round, &group.link).into_iter().flat_map(|it| &it.modules);
            modules.map(|module| module.object.words().len()).sum()
        };
        let linked_words = |(group, state): &(&ProjectGroup, Freshness)| match state {
            Freshness::UpToDate(_) => 0,
            Freshness::Stale { .. } => word_count(&self.objects, group),
        };
        let mut made = Vec::new();
        for batch in batches(groups, linked_words) {
            let wanted = stale(batch).map(|group| WantedLink {
                name: &group.name,
                definition: group.link.definition(),
                word_count: word_count(&self.objects, group),
            });
            self.links.define(&mut session.db, wanted.collect());
            let phases = &session.phases;
            made.extend(parallel_map(&session.db, batch, |db, (group, state)| {
                self.make(db, round, phases, group, state)
            }));
        }
        made
    }

    fn make(
        &self,
        db: &Database,
        round: &Round,
        phases: &Phases,
        group: &ProjectGroup,
        state: &Freshness,
    ) -> GroupOutcome {
        match state {
            Freshness::UpToDate(warnings) => {
                round.keep_objects(&group.link);
                let written = phases.run("write", 1, || write(group, Outputs::default()));
                let explanation = written.map(|_| ("up to date", group.name.clone()));
                GroupOutcome {
                    is_in_place: explanation.is_ok(),
                    diagnostics: warnings.clone(),
                    explanation,
                }
            }
            Freshness::Stale { reason } => {
                let (link, objects) = (&group.link, self.objects.of(round, &group.link));
                let linked = link.link(db, self.links.get(&group.name), &objects, phases);
                // A record would let the group pass, whatever the other groups later take of a shared limit.
                let cache = round.writable_cache().filter(|_| self.objects.will_last(round, link));
                phases.run("write", 1, || round.conclude(group, linked, reason, cache))
            }
        }
    }

    fn start_round(&self, inputs: BuildInputs) -> Round {
        let tool = self.cache_settings.as_ref().and_then(|_| *TOOL);
        let settings = self.cache_settings.as_ref().filter(|_| tool.is_some());
        let cache = settings.map(|it| Cache::open(it.folder.clone(), it.limit_bytes));
        Round { cache, tool: tool.unwrap_or_else(|| Digest::of(&())), inputs }
    }

    fn report(&self, session: &mut Session, compiled: Vec<String>, made: Vec<GroupOutcome>) {
        session.phases.hide_progress();
        let mut lines: Vec<_> = compiled.into_iter().map(|text| ("compiled", text)).collect();
        let mut diagnostics = Vec::new();
        for mut made in made {
            diagnostics.append(&mut made.diagnostics);
            match made.explanation {
                Ok(line) => lines.push(line),
                Err(error) => session.add_trouble(error),
            }
        }
        session.report.extend_unique(diagnostics);
        for (label, text) in lines.iter().filter(|_| self.explains) {
            print_note(label, text);
        }
    }
}

impl Round {
    /// The cache, as long as all that was read is what the digests say.
    fn writable_cache(&self) -> Option<&Cache> {
        self.cache.as_ref().filter(|_| self.inputs.changed().is_none())
    }

    fn ingredients(&self, group: &ProjectGroup) -> Ingredients {
        let link = &group.link;
        let inputs = link.members.iter();
        let inputs = inputs.map(|it| RecordedInput {
            name: it.name.clone(),
            content: self.inputs.digest(it.file),
        });
        Ingredients {
            tool: self.tool,
            target: Digest::of(&link.settings.target()),
            options: Digest::of(&(&link.options, &link.settings.allow, link.kind, link.wants_map)),
            inputs: inputs.collect(),
        }
    }

    fn state(&self, group: &ProjectGroup) -> Freshness {
        let stale = |reason: &str| Freshness::Stale { reason: reason.to_owned() };
        let Some(cache) = &self.cache else { return stale("the cache is off") };
        let decode = |payload: &[u8]| serde_json::from_slice::<BuildRecord>(payload).ok();
        let Some(record) = cache.get(record_key(group), decode) else {
            return stale("the cache has no earlier build of it");
        };
        let products: Vec<&Path> =
            [group.output.as_path()].into_iter().chain(group.map.as_deref()).collect();
        if let Some(reason) = record.staleness(&self.ingredients(group), &products) {
            return Freshness::Stale { reason };
        }
        let locate = |MemberPosition { member, position }| Location {
            file: group.link.members[member].file,
            position,
        };
        Freshness::UpToDate(
            record.diagnostics.into_iter().map(|it| it.map_places(locate)).collect(),
        )
    }

    /// Writes what a link made, if it made anything, and records it in `cache`.
    fn conclude(
        &self,
        group: &ProjectGroup,
        linked: LinkOutcome,
        reason: &str,
        cache: Option<&Cache>,
    ) -> GroupOutcome {
        let LinkOutcome { diagnostics, products } = linked;
        let name = &group.name;
        let Some(products) = products else {
            let explanation = Ok(("failed", format!("{name}: {reason}")));
            return GroupOutcome { is_in_place: false, diagnostics, explanation };
        };
        let digests = PieceDigests::new(products.module.pieces());
        let observe = |index, bytes: &[u8]| digests.observe(index, bytes);
        let mut outputs = Outputs::default();
        products.add_to(&mut outputs, &group.output, group.map.as_deref());
        if cache.is_some() {
            outputs.observe(&group.output, &observe);
        }
        let written = write(group, outputs);
        if let Some(cache) = cache {
            let map = products.map.as_deref().map(ProductDigest::of_bytes);
            let digests = [digests.finish()].into_iter().chain(map).collect();
            self.record(cache, group, digests, &diagnostics);
        }
        let explanation = written.map(|changed| {
            let remark = if changed { "" } else { " (the result is the same, and was left alone)" };
            ("linked", format!("{name}: {reason}{remark}"))
        });
        GroupOutcome { is_in_place: explanation.is_ok(), diagnostics, explanation }
    }

    fn record(
        &self,
        cache: &Cache,
        group: &ProjectGroup,
        products: Vec<ProductDigest>,
        found: &[Diagnostic<Location>],
    ) {
        let members = group.link.members.iter().enumerate();
        let members: FxHashMap<File, usize> = members.map(|(index, it)| (it.file, index)).collect();
        let detach =
            |Location { file, position }| MemberPosition { member: members[&file], position };
        let record = BuildRecord {
            ingredients: self.ingredients(group),
            products,
            diagnostics: found.iter().map(|it| it.clone().map_places(detach)).collect(),
        };
        cache.put(record_key(group), &serde_json::to_vec(&record).expect("every key is a string"));
    }
}

fn stale<'a>(groups: &[(&'a ProjectGroup, Freshness)]) -> impl Iterator<Item = &'a ProjectGroup> {
    let stale = groups.iter().filter(|(_, state)| matches!(state, Freshness::Stale { .. }));
    stale.map(|&(group, _)| group)
}

/// It leaves the tool out, so that the next build can say that the tool is what changed.
fn record_key(group: &ProjectGroup) -> Digest {
    Digest::of_bytes(format!("record of {}", group.name).as_bytes())
}

/// Writes those of `outputs` and the group's depfile that differ, and says whether any did.
fn write<'a>(group: &'a ProjectGroup, mut outputs: Outputs<'a>) -> Result<bool> {
    if let Some(path) = &group.depfile {
        outputs.add(path, group.dependencies.depfile(&group.output)?);
    }
    outputs.commit_changes()
}
