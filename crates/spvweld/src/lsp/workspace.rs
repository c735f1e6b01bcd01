//! The files that the server knows: those that are open, and those that a manifest names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url};
use rustc_hash::{FxHashMap, FxHashSet};
use spvweld_db::{Contents, Database, File, Position};
use spvweld_diagnostics::{Diagnostic, codes};

use super::capabilities::Client;
use super::extensions::{DocumentParams, binary_of_view, view_of_binary};
use super::positions::{Edited, Lines};
use super::projects::Projects;
use super::splits::Splits;
use crate::files::{BYTE_ORDER_MARK, has_suffix, identity, load};
use crate::lines::{Encoding, LineTable};
use crate::manifest;
use crate::settings::Settings;

#[derive(Clone, Default)]
pub(super) struct Workspace {
    pub(super) client: Client,
    /// The folders that the editor has open.
    pub(super) roots: Vec<PathBuf>,
    /// The manifests that the last search of the roots found.
    pub(super) discovered: BTreeSet<PathBuf>,
    /// The combined views that are open, each with the URI of its manifest.
    pub(super) combined_views: Vec<(DocumentParams, Url)>,
    /// From the command line. They count over the manifest's, as they do for `check`.
    pub(super) overrides: Settings,
    /// The editor's setting `target`, as the user wrote it.
    pub(super) target_setting: Option<String>,
    /// What that setting gives. It counts where no manifest says otherwise.
    pub(super) defaults: Settings,
    /// Why the target of the setting or of the command line could not be loaded.
    pub(super) target_error: Option<String>,
    pub(super) projects: Projects,
    pub(super) documents: FxHashMap<File, Document>,
    pub(super) splits: Splits,
    /// The database never lets go of a file, so one that comes back gets its old handle.
    handles: FxHashMap<Identity, File>,
    open: FxHashMap<Url, File>,
    views: FxHashMap<File, File>,
    /// Counts the changes to contents and projects.
    pub(super) revision: u64,
    /// The last revision in which every group was linked in full. All copies share it.
    pub(super) settled_revision: Arc<AtomicU64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    OnDisk(PathBuf),
    InEditor(Url),
}

#[derive(Clone)]
pub(super) struct Document {
    /// As the client spells it, once it has opened the file.
    pub(super) uri: Url,
    pub(super) path: Option<PathBuf>,
    pub(super) source: DocumentSource,
    /// For the text of a binary, that binary.
    pub(super) binary: Option<File>,
    /// For the assembly of a binary, that binary. Such a document is checked as the assembly that it is.
    pub(super) disassembled: Option<File>,
    /// The workspace's revision when the document last changed.
    pub(super) revision: u64,
    /// Whether there was no such file when it was last read.
    pub(super) is_missing: bool,
    /// For a binary, the URI of its text, if the client can open that.
    pub(super) view_uri: Option<Url>,
    line_table: OnceLock<LineTable>,
    view_line_table: OnceLock<LineTable>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DocumentSource {
    Editor {
        version: i32,
        has_mark: bool,
    },
    /// With what the file looked like when it was read.
    Disk(Option<(SystemTime, u64)>),
}

impl Document {
    fn new(uri: Url, path: Option<PathBuf>, source: DocumentSource) -> Document {
        Document {
            uri,
            path,
            source,
            binary: None,
            disassembled: None,
            revision: 0,
            is_missing: false,
            view_uri: None,
            line_table: OnceLock::new(),
            view_line_table: OnceLock::new(),
        }
    }

    /// The lines of a binary's `text`.
    pub(super) fn lines_of_view<'a>(&'a self, text: &'a str, encoding: Encoding) -> Lines<'a> {
        let table = self.view_line_table.get_or_init(|| LineTable::for_editor(text, encoding));
        Lines { text, table, has_mark: false }
    }

    /// The binary that this document shows, as either text.
    pub(super) fn viewed_binary(&self) -> Option<File> {
        self.binary.or(self.disassembled)
    }

    pub(super) fn version(&self) -> Option<i32> {
        match self.source {
            DocumentSource::Editor { version, .. } => Some(version),
            DocumentSource::Disk(_) => None,
        }
    }

    pub(super) fn is_manifest(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.ends_with(manifest::FILE_NAME))
    }
}

impl Workspace {
    pub(super) fn open_file(&self, uri: &Url) -> Option<File> {
        self.open.get(uri).copied()
    }

    pub(super) fn open_files(&self) -> impl Iterator<Item = File> {
        self.open.values().copied()
    }

    pub(super) fn file(&self, uri: &Url) -> Option<File> {
        let on_disk =
            || self.handles.get(&Identity::OnDisk(identity(&uri.to_file_path().ok()?))).copied();
        self.open_file(uri).or_else(on_disk).filter(|file| self.documents.contains_key(file))
    }

    /// When the document, or what it is checked with, last changed.
    pub(super) fn revision_of(&self, file: File) -> u64 {
        self.documents[&file].revision.max(self.projects.revision)
    }

    /// The file whose diagnostics a document shows: for the text of a binary, that binary.
    pub(super) fn subject_of(&self, file: File) -> File {
        self.documents[&file].binary.unwrap_or(file)
    }

    /// The open document that is the text of `binary`.
    pub(super) fn view_of(&self, binary: File) -> Option<File> {
        self.views.get(&binary).copied()
    }

    /// The URI under which the diagnostics of `file` are published. While the text of a binary is
    /// closed, the binary publishes under that text's URI, so that a click opens it at the op.
    pub(super) fn shown_uri(&self, file: File) -> &Url {
        let document = &self.documents[&file];
        document.view_uri.as_ref().filter(|_| self.view_of(file).is_none()).unwrap_or(&document.uri)
    }

    pub(super) fn lines<'a>(&'a self, db: &'a Database, file: File) -> Lines<'a> {
        let (document, text) =
            (&self.documents[&file], file.source_text(db).map_or("", |text| text));
        Lines {
            text,
            table: document
                .line_table
                .get_or_init(|| LineTable::for_editor(text, self.client.encoding)),
            has_mark: matches!(document.source, DocumentSource::Editor { has_mark: true, .. }),
        }
    }

    /// Says whether the projects may have changed.
    pub(super) fn open(&mut self, db: &mut Database, uri: Url, version: i32, text: &str) -> bool {
        let known = self.file(&uri);
        let path = (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten();
        // A file may be open under a second name, and each buffer has a text of its own.
        let is_second_name = known.is_some_and(|it| self.documents[&it].version().is_some());
        let identity = match &path {
            Some(path) if !is_second_name => Identity::OnDisk(identity(path)),
            _ => Identity::InEditor(uri.clone()),
        };
        let name = path.as_deref().map_or_else(|| uri.path().to_owned(), crate::files::display);
        let file = self.open_file(&uri).unwrap_or_else(|| {
            *self
                .handles
                .entry(identity)
                .or_insert_with(|| File::new(db, name, Contents::from_text("")))
        });
        let viewed = binary_of_view(&uri).map(|path| self.load(db, &path));
        let is_assembly = has_suffix(Path::new(uri.path()), "spvasm");
        let (binary, disassembled) = if is_assembly { (None, viewed) } else { (viewed, None) };
        let source =
            DocumentSource::Editor { version, has_mark: text.starts_with(BYTE_ORDER_MARK) };
        self.open.insert(uri.clone(), file);
        self.views.extend(binary.map(|binary| (binary, file)));
        self.set(file, Document { binary, disassembled, ..Document::new(uri, path, source) });
        self.set_buffer(db, file, Contents::from_text(text));
        self.share_limits(db);
        known.is_none() || self.documents[&file].is_manifest()
    }

    /// What [`Workspace::open`] has to be given, in this order, to have the same documents open.
    pub(super) fn open_documents(&self, db: &Database) -> Vec<TextDocumentItem> {
        let mut open = Vec::from_iter(&self.open);
        // Of two names for one file, the one that is opened first stands for it in link groups.
        open.sort_by_key(|&(uri, file)| {
            self.handles.get(&Identity::InEditor(uri.clone())) == Some(file)
        });
        let item = |(uri, &file): (&Url, &File)| {
            let DocumentSource::Editor { version, has_mark } = self.documents[&file].source else {
                return None;
            };
            let mark = if has_mark { BYTE_ORDER_MARK } else { "" };
            let text = [mark, file.source_text(db).map_or("", |text| text)].concat();
            Some(TextDocumentItem::new(uri.clone(), String::new(), version, text))
        };
        open.into_iter().filter_map(item).collect()
    }

    pub(super) fn edit(
        &mut self,
        db: &mut Database,
        file: File,
        version: i32,
        changes: &[TextDocumentContentChangeEvent],
    ) {
        let Edited { text, table, has_mark } = self.lines(db, file).apply(changes);
        let source = DocumentSource::Editor { version, has_mark };
        let document = self.documents.remove(&file).expect("the document is open");
        self.set(file, Document { source, line_table: table.into(), ..document });
        let too_large = Contents::too_large(text.len() as u64);
        self.set_buffer(db, file, too_large.unwrap_or_else(|| Contents::of_source(text.into())));
    }

    fn set_buffer(&mut self, db: &mut Database, file: File, contents: Contents) {
        file.edit(db, contents.named(Path::new(self.documents[&file].uri.path())));
        let text = file.text(db).cloned().unwrap_or_default();
        let part_count = |splits: &Splits| splits.parts_of(file).map(<[_]>::len);
        let old_count = part_count(&self.splits);
        self.splits.update(db, file, &text);
        // With as many parts as before, the parts have the same files.
        if part_count(&self.splits) != old_count {
            self.share_limits(db);
        }
    }

    pub(super) fn close(&mut self, db: &mut Database, uri: &Url) {
        let Some(file) = self.open.remove(uri) else { return };
        self.splits.update(db, file, "");
        if let Some(document) = self.documents.get_mut(&file) {
            document.source = DocumentSource::Disk(None);
            document.binary.and_then(|binary| self.views.remove(&binary));
        }
    }

    /// The file at `path`, read again if it is not open and has changed.
    pub(super) fn load(&mut self, db: &mut Database, path: &Path) -> File {
        let identity = Identity::OnDisk(identity(path));
        let stamp = path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
        let mut uri = None;
        let file = match self.handles.get(&identity) {
            None => File::at_rest(db, crate::files::display(path), contents_of(path)),
            Some(&file) => {
                let known = self.documents.get(&file);
                if known.is_some_and(|it| {
                    it.version().is_some()
                        || stamp.is_some() && it.source == DocumentSource::Disk(stamp)
                }) {
                    return file;
                }
                uri = known.map(|known| known.uri.clone());
                file.update(db, contents_of(path));
                file
            }
        };
        self.handles.insert(identity, file);
        let (uri, path) = (uri.unwrap_or_else(|| uri_of(path)), Some(path.to_owned()));
        let has_view =
            self.client.shows_binaries_as_text && matches!(file.contents(db), Contents::Binary(_));
        let view_uri = has_view.then(|| view_of_binary(&uri)).flatten();
        let document = Document::new(uri, path, DocumentSource::Disk(stamp));
        self.set(file, Document { is_missing: stamp.is_none(), view_uri, ..document });
        file
    }

    /// Has the next [`Workspace::load`] of `path` read it, whatever its time and size say.
    pub(super) fn mark_changed(&mut self, path: &Path) {
        let file = self.handles.get(&Identity::OnDisk(identity(path)));
        if let Some(DocumentSource::Disk(stamp)) =
            file.and_then(|it| self.documents.get_mut(it)).map(|it| &mut it.source)
        {
            *stamp = None;
        }
    }

    /// Lets go of the files that are neither open nor `wanted`.
    pub(super) fn keep_only(&mut self, db: &mut Database, wanted: &FxHashSet<File>) {
        let unwanted =
            self.documents.extract_if(|file, it| it.version().is_none() && !wanted.contains(file));
        for (file, _) in unwanted {
            file.update(db, Contents::from_text(""));
        }
    }

    fn set(&mut self, file: File, document: Document) {
        self.revision += 1;
        self.documents.insert(file, Document { revision: self.revision, ..document });
    }
}

pub(super) fn size_of_file(db: &Database, file: File) -> usize {
    match file.contents(db) {
        Contents::Text(text) | Contents::Assembly(text) => text.len(),
        Contents::Binary(object) => size_of_val(object.words()),
        Contents::Deferred(_) | Contents::Undecodable(_) => 0,
    }
}

/// A file that cannot be read has that as its one error.
pub(super) fn contents_of(path: &Path) -> Contents {
    load(path).map(|it| it.contents).unwrap_or_else(|error| {
        let message = format!("{error:#}");
        Contents::Undecodable(
            Diagnostic::new(codes::syntax::ENCODING, Position::Whole, message).into(),
        )
    })
}

fn uri_of(path: &Path) -> Url {
    let uri = Url::from_file_path(path).expect("every path here comes from a URI");
    // Parsing drops the `..` of an input that lies above its manifest.
    Url::parse(uri.as_str()).unwrap_or(uri)
}
