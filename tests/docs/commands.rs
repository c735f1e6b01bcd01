//! Runs the commands of each page from top to bottom, in a folder with a copy of `examples/`.

use std::ops::Range;
use std::path::Path;

use test_support::{Invocation, Outcome};

use super::page::{Block, Page};
use crate::SPVWELD;

/// A command needs a peer if one of its words starts with one of these.
const PEERS: [&str; 4] = ["glslang", "mlir-", "spirv-", "/usr/lib/clc/"];

/// How the README runs spvweld before it is installed.
const CARGO_RUN: &str = "cargo run --release -- ";

#[test]
fn each_command_prints_what_its_page_shows() {
    let count = run_pages(false);
    assert!(count >= 30, "only {count} commands were found");
}

#[test]
#[ignore = "needs glslang, MLIR, SPIRV-Tools and libclc"]
fn so_do_those_of_pages_that_need_peers() {
    let count = run_pages(true);
    assert!(count >= 15, "only {count} commands were found");
}

enum Step<'a> {
    Write { name: &'a str, contents: String },
    Run(Command),
}

struct Command {
    script: String,
    /// The lines of the page that show its output. A command of an `sh` block has none.
    shown: Option<Range<usize>>,
}

/// Returns the number of commands that it ran.
fn run_pages(with_peers: bool) -> usize {
    let (mut count, mut failures) = (0, Vec::new());
    for page in Page::all() {
        let steps: Vec<_> = page.blocks().iter().flat_map(|it| steps_of(&page, it)).collect();
        let commands = steps.iter().filter_map(|step| match step {
            Step::Run(command) => Some(command),
            Step::Write { .. } => None,
        });
        if commands.clone().any(Command::needs_peer) == with_peers {
            count += commands.count();
            failures.extend(run_page(&page, &steps));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    count
}

/// Returns a report of each command that does not do what the page says.
fn run_page(page: &Page, steps: &[Step]) -> Vec<String> {
    let scratch = super::with_examples("examples");
    let mut folder = scratch.root().to_owned();
    let (mut failures, mut updates) = (Vec::new(), Vec::new());
    for step in steps {
        let command = match step {
            Step::Run(command) => command,
            Step::Write { name, contents } => {
                scratch.write(folder.join(name), contents);
                continue;
            }
        };
        let outcome = command.run(&folder);
        if let Some(name) = command.script.strip_prefix("cd ") {
            folder.push(name);
        }
        // Editors strip the white space at the end of a line, so a page cannot be held to it.
        let printed: Vec<_> = outcome.text().lines().map(|it| it.trim_end().to_owned()).collect();
        let stale = command.shown.clone().filter(|lines| page.lines[lines.clone()] != printed);
        let mistake = match stale {
            _ if outcome.code != Some(command.expected_code()) => {
                format!("it exits with {:?}", outcome.code)
            }
            None => continue,
            Some(lines) if std::env::var_os("UPDATE_EXPECT").is_some() => {
                updates.push((lines, printed));
                continue;
            }
            Some(lines) => {
                format!("UPDATE_EXPECT=1 updates the page, which shows:\n{}", page.text(lines))
            }
        };
        let (path, script) = (page.path.display(), &command.script);
        failures.push(format!("{path}: {script}\n{mistake}\nIt prints:\n{}", outcome.text()));
    }
    if !updates.is_empty() {
        let mut lines = page.lines.clone();
        for (shown, printed) in updates.into_iter().rev() {
            lines.splice(shown, printed);
        }
        std::fs::write(&page.path, lines.join("\n") + "\n").unwrap();
    }
    failures
}

fn steps_of<'a>(page: &Page, block: &Block<'a>) -> Vec<Step<'a>> {
    if let Some((_, name)) = block.info.split_once(" file=") {
        return vec![Step::Write { name, contents: page.text(block.lines.clone()) }];
    }
    let prefixes: &[&str] = match block.info {
        "console" => &["$ "],
        "sh" => &["spvweld ", CARGO_RUN],
        _ => &[],
    };
    let starts_command =
        |&index: &usize| prefixes.iter().any(|it| page.lines[index].starts_with(it));
    let starts: Vec<_> = block.lines.clone().filter(starts_command).collect();
    let ends = starts.iter().copied().skip(1).chain([block.lines.end]);
    let steps = starts.iter().zip(ends).map(|(&start, end)| {
        let last = (start..end).find(|&index| !page.lines[index].ends_with(['\\', '|']));
        let after = last.expect("the command ends") + 1;
        let text = page.text(start..after);
        let script = text.trim_start_matches("$ ").trim_end().replace(CARGO_RUN, "spvweld ");
        Step::Run(Command { script, shown: (block.info == "console").then_some(after..end) })
    });
    steps.collect()
}

impl Command {
    fn needs_peer(&self) -> bool {
        let mut words = self.script.split_whitespace().take_while(|word| *word != "#");
        words.any(|word| PEERS.iter().any(|it| word.starts_with(it)))
    }

    fn expected_code(&self) -> i32 {
        self.script.rsplit_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap())
    }

    /// Both streams come back as standard output, in the order in which a terminal shows them.
    fn run(&self, folder: &Path) -> Outcome {
        let script = format!("PATH=$0:$PATH; exec 2>&1\n{}", self.script);
        let programs = Path::new(SPVWELD).parent().unwrap();
        Invocation::new("sh").args(["-c", &script]).arg(programs).in_folder(folder).run()
    }
}
