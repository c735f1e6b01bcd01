//! Starts this program afresh on the same standard streams, and passes it some bytes.
//!
//! On Unix the process replaces itself, and so keeps its id. Elsewhere the process that the client
//! started only supervises: it runs the server as its child, and starts another when that asks.
//! Either way the new image is this very program, even if its file was replaced or deleted.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tempfile::TempDir;

use crate::arguments::Arguments;
use crate::commands::CommandLine;

/// Names the folder of the files below, to an image that this module has started.
const FOLDER_VARIABLE: &str = "SPVWELD_LSP_HANDOVER";
const STATE_FILE: &str = "state";
const NAME_FILE: &str = "process-name";
const PROGRAM_FILE: &str = if cfg!(windows) { "spvweld.exe" } else { "spvweld" };
/// With this a child asks its supervisor for a successor.
const RELAUNCH_EXIT_CODE: i32 = 75;

/// On Linux this leads to the running program, whatever has become of its name.
const OWN_IMAGE: &str = "/proc/self/exe";
/// On Linux, what `ps` and `top` call the process. An `exec` of [`OWN_IMAGE`] makes it `exe`.
const OWN_NAME: &str = "/proc/self/comm";

pub(super) enum Relauncher {
    /// With the program's file, which was opened at the start.
    InPlace(Option<File>),
    /// With the supervisor's folder.
    Supervised(PathBuf),
}

impl Relauncher {
    /// Also gives the bytes that the last image left, unless this is the first. A process that
    /// is to supervise does not return from here.
    pub(super) fn start(wants_supervisor: bool) -> Result<(Relauncher, Option<Vec<u8>>)> {
        let is_supervised = wants_supervisor || !cfg!(unix);
        let program = std::env::current_exe().and_then(File::open).ok();
        let Some(folder) = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from) else {
            // A server that can never be renewed is better than none.
            if is_supervised && let (Some(program), Ok(folder)) = (&program, private_folder()) {
                std::process::exit(supervise(program, folder)?);
            }
            return Ok((Relauncher::InPlace(program), None));
        };
        let state = take(&folder.join(STATE_FILE));
        if is_supervised {
            return Ok((Relauncher::Supervised(folder), state));
        }
        // None of these three is a reason not to serve.
        let _ =
            take(&folder.join(NAME_FILE)).map(|name| fs::write(OWN_NAME, name.trim_ascii_end()));
        let _ = fs::remove_file(folder.join(PROGRAM_FILE));
        let _ = fs::remove_dir(&folder);
        Ok((Relauncher::InPlace(program), Some(state.context("the server's state was lost")?)))
    }

    /// Returns only if it fails, and then all is as it was.
    pub(super) fn relaunch(&self, state: &[u8]) -> Result<Infallible> {
        // The new image reads the response files and the profile of the command line again.
        let arguments = Arguments::expand(std::env::args_os())?.values;
        ensure!(
            CommandLine::try_parse_from(arguments).is_ok(),
            "its command line is no longer valid"
        );
        let program = match self {
            Relauncher::InPlace(program) => program,
            Relauncher::Supervised(folder) => {
                fs::write(folder.join(STATE_FILE), state)?;
                std::process::exit(RELAUNCH_EXIT_CODE);
            }
        };
        let folder = private_folder()?;
        fs::write(folder.path().join(STATE_FILE), state)?;
        let image = if Path::new(OWN_IMAGE).exists() {
            fs::write(folder.path().join(NAME_FILE), fs::read(OWN_NAME)?)?;
            OWN_IMAGE.into()
        } else {
            copy_program(program.as_ref().context("its own file is unreadable")?, folder.path())?
        };
        Err(exec(command(&image, folder.path())).into())
    }
}

/// Gives the exit code of the last child.
fn supervise(program: &File, folder: TempDir) -> Result<i32> {
    let (mut image, mut is_copy) = (std::env::current_exe()?, false);
    loop {
        let status = command(&image, folder.path()).status().context("cannot start the server")?;
        if status.code() != Some(RELAUNCH_EXIT_CODE) {
            return Ok(status.code().unwrap_or(crate::Status::Trouble as i32));
        }
        // Without room for a copy, the program's own file is the best that there is.
        if !is_copy && let Ok(copy) = copy_program(program, folder.path()) {
            (image, is_copy) = (copy, true);
        }
    }
}

fn command(image: &Path, folder: &Path) -> Command {
    let mut command = Command::new(image);
    command.args(std::env::args_os().skip(1)).env(FOLDER_VARIABLE, folder);
    command
}

#[cfg(unix)]
fn exec(mut command: Command) -> io::Error {
    use std::os::unix::process::CommandExt;
    command.arg0(std::env::args_os().next().unwrap_or_default()).exec()
}

#[cfg(not(unix))]
fn exec(_command: Command) -> io::Error {
    io::ErrorKind::Unsupported.into()
}

fn copy_program(mut program: &File, folder: &Path) -> io::Result<PathBuf> {
    let path = folder.join(PROGRAM_FILE);
    let mut copy = File::create(&path)?;
    program.rewind()?;
    io::copy(&mut program, &mut copy)?;
    copy.set_permissions(program.metadata()?.permissions())?;
    Ok(path)
}

/// The state holds the user's unsaved text, which no other user may read.
fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("spvweld-lsp-").tempdir()
}

fn take(path: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    let _ = fs::remove_file(path);
    Some(bytes)
}
