//! Replaces files atomically: however the process ends, each holds all of its old bytes or all of its new.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use rayon::prelude::*;
use spvweld_db::link::OutputPiece;
use tempfile::TempPath;

use super::identity::MAX_LINKS;
use super::interrupts::Hold;
use crate::streams::write_stdout;

/// How much of an old output is read at a time.
const COMPARED_BYTES: usize = 64 << 10;

/// An output of fewer pieces is made by one thread.
const MANY_PIECES: usize = 8;

/// What these name is open already, and whoever has it open would not see a file put in its place.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Files that belong together. None is replaced until all have been written out beside their places.
#[derive(Default)]
pub(crate) struct Outputs<'a> {
    files: Vec<Output<'a>>,
}

struct Output<'a> {
    path: &'a Path,
    /// The bytes of the file, in order.
    pieces: Vec<OutputPiece<'a>>,
    /// A source cannot be made again, so it is on the disk before it replaces the old one.
    is_source: bool,
    observer: Option<PieceObserver<'a>>,
}

/// Is lent the index and the bytes of a piece.
type PieceObserver<'a> = &'a (dyn Fn(usize, &[u8]) + Sync);

struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl<'a> Outputs<'a> {
    /// Adds a product of the run. The path `-` is standard output.
    pub(crate) fn add(&mut self, path: &'a Path, bytes: impl Into<Cow<'a, [u8]>>) {
        self.add_pieces(path, vec![OutputPiece::Bytes(bytes.into())]);
    }

    /// Adds a product whose bytes are not in one place in memory.
    pub(crate) fn add_pieces(&mut self, path: &'a Path, pieces: Vec<OutputPiece<'a>>) {
        self.files.push(Output { path, pieces, is_source: false, observer: None });
    }

    /// Adds new contents for one of the user's own files.
    pub(crate) fn add_source(&mut self, path: &'a Path, bytes: impl Into<Cow<'a, [u8]>>) {
        let pieces = vec![OutputPiece::Bytes(bytes.into())];
        self.files.push(Output { path, pieces, is_source: true, observer: None });
    }

    /// Lets `observer` see the pieces of the file at `path` as they are made, which may be never or twice.
    pub(crate) fn observe(&mut self, path: &Path, observer: PieceObserver<'a>) {
        let files = self.files.iter_mut().filter(|output| output.path == path);
        files.for_each(|output| output.observer = Some(observer));
    }

    /// Like [`Outputs::commit`], but makes the folders that are missing, and leaves alone the files
    /// that are right already. It says whether there were others.
    pub(crate) fn commit_changes(mut self) -> Result<bool> {
        self.files.retain(|output| !output.is_in_place().unwrap_or(false));
        for folder in self.files.iter().filter_map(|output| output.path.parent()) {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create `{}`", folder.display()))?;
        }
        let has_changes = !self.files.is_empty();
        self.commit().map(|()| has_changes)
    }

    pub(crate) fn commit(self) -> Result<()> {
        let (streamed, replaced): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|output| output.is_streamed());
        // A stream can fail or block, so streams go first.
        for output in streamed {
            match super::is_stream(output.path) {
                true => {
                    output.pieces.iter().try_for_each(|piece| piece.with_bytes(write_stdout))?
                }
                false => fs::File::create(output.path)
                    .and_then(|mut file| output.write_in_order(&mut file))
                    .with_context(|| output.failure())?,
            }
        }
        let _hold = (!replaced.is_empty()).then(Hold::take);
        let staged = replaced.iter().map(|output| output.stage().with_context(|| output.failure()));
        let staged = staged.collect::<Result<Vec<_>>>()?;
        for (output, Staged { temporary, destination }) in replaced.iter().zip(staged) {
            let renamed = temporary.persist(destination).map_err(|failure| failure.error);
            renamed.with_context(|| output.failure())?;
        }
        Ok(())
    }
}

impl Output<'_> {
    fn failure(&self) -> String {
        format!("cannot write `{}`", self.path.display())
    }

    fn length(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.byte_count() as u64).sum()
    }

    /// Whether it goes to a stream, a pipe or a device, which cannot be replaced.
    fn is_streamed(&self) -> bool {
        super::is_stream(self.path)
            || DESCRIPTORS.iter().any(|name| self.path.starts_with(name))
            || fs::metadata(self.path).is_ok_and(|old| !old.is_file())
    }

    fn is_in_place(&self) -> io::Result<bool> {
        let old = fs::metadata(self.path)?;
        if !old.is_file() || old.len() != self.length() {
            return Ok(false);
        }
        let file = fs::File::open(self.path)?;
        let file = Mutex::new(&file);
        let compared = self.for_each_piece(|start, bytes| {
            let mut buffer = vec![0; COMPARED_BYTES];
            for (chunk, start) in
                bytes.chunks(COMPARED_BYTES).zip((start..).step_by(COMPARED_BYTES))
            {
                let old = &mut buffer[..chunk.len()];
                at_offset(&file, start, |file| file.read_exact(old))?;
                if old != chunk {
                    return Err(io::ErrorKind::InvalidData.into());
                }
            }
            Ok(())
        });
        Ok(compared.is_ok())
    }

    fn write_in_order(&self, file: &mut fs::File) -> io::Result<()> {
        self.pieces.iter().try_for_each(|piece| piece.with_bytes(|bytes| file.write_all(bytes)))
    }

    /// Makes the pieces, and gives `take` the offset and the bytes of each, up to the first error.
    /// While one thread has the file for its piece, the others make theirs.
    fn for_each_piece(&self, take: impl Fn(u64, &[u8]) -> io::Result<()> + Sync) -> io::Result<()> {
        let mut end = 0;
        let starts = Vec::from_iter(self.pieces.iter().map(|piece| {
            let start = end;
            end += piece.byte_count() as u64;
            start
        }));
        let make = |index: usize| {
            self.pieces[index].with_bytes(|bytes| {
                self.observer.inspect(|observe| observe(index, bytes));
                take(starts[index], bytes)
            })
        };
        match starts.len() {
            count @ ..MANY_PIECES => (0..count).try_for_each(make),
            count => (0..count).into_par_iter().try_for_each(make),
        }
    }

    /// Writes the bytes to a temporary file beside their place.
    fn stage(&self) -> io::Result<Staged> {
        let old = match fs::metadata(self.path) {
            Ok(old) => Some(old),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let destination = follow_links(self.path);
        let folder = destination.parent().unwrap_or(Path::new(""));
        // Unlike tempfile's own, a file made this way has the usual mode, and its errors do not
        // name a path that the user has never seen.
        let create = |path: &Path| fs::File::create_new(path);
        let mut temporary = tempfile::Builder::new().prefix(".spvweld-").make_in(folder, create)?;
        let file = temporary.as_file_mut();
        if let Some(old) = old {
            #[cfg(unix)]
            keep_owner(file, &old);
            file.set_permissions(old.permissions())?;
        }
        reserve_blocks(file, self.length());
        let shared = Mutex::new(&*file);
        self.for_each_piece(|start, bytes| {
            at_offset(&shared, start, |file| file.write_all(bytes))
        })?;
        if self.is_source {
            file.sync_all()?;
        }
        Ok(Staged { temporary: temporary.into_temp_path(), destination })
    }
}

fn at_offset(
    file: &Mutex<&fs::File>,
    offset: u64,
    access: impl FnOnce(&mut &fs::File) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = file.lock().expect("reading and writing do not panic");
    file.seek(SeekFrom::Start(offset))?;
    access(&mut file)
}

/// Otherwise ext4 starts to write the file to the disk when it replaces another, which takes longer
/// than a small link. A failure shows again when the bytes are written, if it matters.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn reserve_blocks(file: &fs::File, length: u64) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, length);
}

/// Only root may give a file away; anyone else's file becomes theirs, as with an editor.
#[cfg(unix)]
fn keep_owner(file: &fs::File, old: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid()));
}

/// The file that a chain of symbolic links ends in, which need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}
