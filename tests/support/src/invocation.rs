//! Running a program and looking at what it did.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

/// A command line that can be run any number of times.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub(crate) program: OsString,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) input: Vec<u8>,
    folder: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

impl Invocation {
    pub fn new(program: impl AsRef<OsStr>) -> Invocation {
        Invocation { program: program.as_ref().to_owned(), ..Invocation::default() }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Invocation {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Invocation {
        self.arguments.extend(arguments.into_iter().map(|it| it.as_ref().to_owned()));
        self
    }

    /// Adds each word of `line` as an argument.
    pub fn words(self, line: &str) -> Invocation {
        self.args(line.split_whitespace())
    }

    pub fn stdin(self, input: impl AsRef<[u8]>) -> Invocation {
        Invocation { input: input.as_ref().to_vec(), ..self }
    }

    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Invocation {
        Invocation { folder: Some(folder.into()), ..self }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Invocation {
        self.environment.push((name.into(), value.as_ref().to_owned()));
        self
    }

    /// The same command line as the last arguments of `wrapper`, such as `time`.
    pub fn under(&self, wrapper: Invocation) -> Invocation {
        let Invocation { program, arguments, .. } =
            wrapper.arg(&self.program).args(&self.arguments);
        Invocation { program, arguments, ..self.clone() }
    }

    /// For a caller that handles the process and its streams itself.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env_remove("CLICOLOR_FORCE");
        command.envs(self.environment.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }

    /// # Panics
    /// If the program is missing.
    pub fn run(&self) -> Outcome {
        let mut command = self.command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| {
            panic!(
                "cannot run {}: {error}; .ci/run shows how to install it",
                self.program.display()
            )
        });
        let mut stdin = child.stdin.take().expect("standard input is piped");
        let output = std::thread::scope(|scope| {
            match self.input.is_empty() {
                true => drop(stdin),
                // A program may well end without reading all of its input.
                false => drop(scope.spawn(move || stdin.write_all(&self.input).ok())),
            }
            child.wait_with_output().expect("the child can be waited for")
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Outcome { code: output.status.code(), stdout: output.stdout, stderr }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Nothing if a signal ended the program.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Itself if the program exited with 0, or else what it complained of.
    pub fn into_result(self) -> Result<Outcome, String> {
        if self.succeeded() { Ok(self) } else { Err(self.stderr) }
    }

    /// Asserts that the program exited with 0.
    #[track_caller]
    pub fn success(self) -> Outcome {
        self.exits(0)
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        assert_eq!(self.code, Some(code), "wrong exit code\n{}{:.4000}", self.stderr, self.text());
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Outcome {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// What spvweld printed under `--format json`.
    #[track_caller]
    pub fn findings(&self) -> Vec<Finding> {
        let text = self.text();
        let findings: Result<_, _> = text.lines().map(serde_json::from_str).collect();
        findings.unwrap_or_else(|error| panic!("{error} in:\n{text}"))
    }
}

/// One line of `--format json`, or one of its related places, which have no severity or code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub path: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub end_line: Option<u32>,
    pub end_column: Option<u32>,
    pub word: Option<u32>,
    pub function: Option<String>,
    pub severity: String,
    pub code: String,
    pub message: String,
    pub help: Option<String>,
    pub related: Vec<Finding>,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }
}
