//! `spvweld build`: whatever is in the cache, the result is that of a cold build.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use expect_test::expect;
use fastrand::Rng;
use test_support::{Scratch, Workload, files_below};

use crate::scratch;

const WORKLOAD: Workload =
    Workload { seed: 1, modules: 3, functions: 6, lines: 12, private_variables: 2 };
const CACHE: &str = ".spvweld-cache";

/// Two groups that share `common.mlir`.
fn manifest(top_level: &str, options: &str) -> String {
    format!(
        "{top_level}\n\
         [[link]]\noutput = 'out/all.spv'\ninputs = ['common.mlir', 'kernels/*']\n\
         map = 'out/all.json'\n{options}\n\
         [[link]]\noutput = 'out/common.spv'\ninputs = ['common.mlir']\n"
    )
}

fn project() -> Scratch {
    let project = scratch();
    project.write("spvweld.toml", manifest("", "")).write("common.mlir", WORKLOAD.text(0));
    project.write("kernels/a.mlir", WORKLOAD.text(1)).write("kernels/b.mlir", WORKLOAD.text(2));
    project
}

/// What `link` makes of the first group.
fn linked(project: &Scratch) -> Vec<u8> {
    project.run("link common.mlir kernels -o -").success().stdout
}

fn copy_of(project: &Scratch) -> Scratch {
    let copy = scratch();
    copy.copy_folder(project.root(), ".");
    copy
}

/// Compares a build that uses the cache with one that does not, from the same files.
#[track_caller]
fn assert_same_as_cold(project: &Scratch, history: &[&str]) {
    let outputs = |it: &Scratch| {
        ["all.spv", "all.json", "common.spv"].map(|name| fs::read(it.path("out").join(name)).ok())
    };
    let cold = copy_of(project);
    let expected = cold.run("build --no-cache --format json");
    assert!(matches!(expected.code, Some(0 | 1)), "{expected:?} after {history:?}");
    for run in ["first", "second"] {
        let found = project.run("build --format json");
        assert_eq!(
            (found.code, found.text()),
            (expected.code, expected.text()),
            "{run} run after {history:?}"
        );
        assert!(
            outputs(project) == outputs(&cold),
            "the {run} run's outputs differ after {history:?}"
        );
    }
}

/// Something that happens to a project between two builds.
type Change = (&'static str, fn(&mut Scratch, &mut Rng));

const CHANGES: [Change; 13] = [
    ("edit", |project, random| {
        project.write("kernels/a.mlir", WORKLOAD.edited_text(1, random.usize(..)));
    }),
    ("edit that keeps size and time", |project, random| {
        let path = project.path("common.mlir");
        let old = path.metadata().unwrap();
        fs::write(&path, WORKLOAD.edited_text(0, random.usize(..))).unwrap();
        fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(old.modified().unwrap())
            .unwrap();
        assert_eq!(path.metadata().unwrap().len(), old.len());
    }),
    ("error, then mended", |project, _| {
        let sound = project.read_text("kernels/a.mlir");
        project.write("kernels/a.mlir", sound.replacen("spirv.GL.Cos", "spirv.GL.Cso", 1));
        assert_same_as_cold(project, &["an error"]);
        project.run("build").exits(1).says("kernels/a.mlir:");
        project.write("kernels/a.mlir", sound);
    }),
    ("clash, then mended", |project, _| {
        project.write("kernels/twin.mlir", project.read("common.mlir"));
        assert_same_as_cold(project, &["a clash"]);
        fs::remove_file(project.path("kernels/twin.mlir")).unwrap();
    }),
    ("warning", |project, _| {
        project.write("kernels/a.mlir", WORKLOAD.text(1).replace("[Shader]", "[Shader, Float64]"));
    }),
    ("add text", |project, random| {
        let module = random.usize(3..1000);
        project.write(format!("kernels/n{module}.mlir"), WORKLOAD.text(module));
    }),
    ("add binary", |project, random| {
        let module = random.usize(1000..2000);
        let convert = project.spvweld(&format!("convert - -o kernels/n{module}.spv"));
        convert.stdin(WORKLOAD.text(module)).run().success();
    }),
    ("remove", |project, random| {
        let others = files_below(&project.path("kernels"), "")
            .into_iter()
            .filter(|it| !it.ends_with("a.mlir"));
        random
            .choice(others.collect::<Vec<_>>())
            .into_iter()
            .for_each(|it| fs::remove_file(it).unwrap());
    }),
    ("rename", |project, random| {
        let last = files_below(&project.path("kernels"), "")
            .into_iter()
            .rfind(|it| !it.ends_with("a.mlir"));
        let name = project.path(format!(
            "kernels/{}{}",
            random.choice(['0', 'z']).unwrap(),
            random.u32(..)
        ));
        last.into_iter().for_each(|it| fs::rename(it, &name).unwrap());
    }),
    ("options and target", |project, random| {
        let top_level =
            ["", "target = 'vulkan1.2'", "target = 'vulkan1.0'", "allow = ['link/renamed']"];
        let options = [
            "",
            "no-fold = true",
            "mlir-names = true",
            "entry-names = 'qualify'",
            "allow = ['target']",
        ];
        let text = manifest(random.choice(top_level).unwrap(), random.choice(options).unwrap());
        project.write("spvweld.toml", text);
    }),
    ("copy to another folder", |project, _| *project = copy_of(project)),
    ("damaged entries", |project, random| {
        for entry in files_below(&project.path(CACHE), ".spvweld") {
            let mut bytes = project.read(&entry);
            match (random.u8(..3), random.choice(0..bytes.len())) {
                (0, Some(index)) => bytes.truncate(index),
                (1, Some(index)) => bytes[index] ^= 1 << random.u8(..8),
                _ => {}
            }
            project.write(entry, bytes);
        }
    }),
    ("damaged output", |project, random| {
        project.write(random.choice(["out/all.spv", "out/all.json"]).unwrap(), "junk");
    }),
];

#[test]
fn cached_builds_equal_cold_ones() {
    for seed in 0..3 {
        let mut random = Rng::with_seed(seed);
        let mut project = project();
        let mut changes = CHANGES;
        random.shuffle(&mut changes);
        project.run("build").success();
        let mut history = Vec::new();
        for (name, change) in changes {
            history.push(name);
            change(&mut project, &mut random);
            assert_same_as_cold(&project, &history);
        }
    }
}

#[test]
fn the_output_is_that_of_link_from_any_folder() {
    let project = project();
    project.spvweld("build").in_folder(project.path("kernels")).run().success();
    project.run("link common.mlir kernels -o direct.spv --map direct.json").success();
    assert_eq!(project.read("out/all.spv"), project.read("direct.spv"));
    assert_eq!(project.read_text("out/all.json"), project.read_text("direct.json"));
}

#[test]
fn only_what_changed_is_made_again() {
    let mut project = project();
    let mut log = String::new();
    let mut build = |project: &Scratch, title: &str, options: &str| {
        let outcome = project.run(&format!("build --explain --allow link/renamed {options}"));
        log += &format!("# {title}\n{}", outcome.success().stderr);
    };
    build(&project, "cold", "");
    project = copy_of(&project);
    build(&project, "elsewhere", "");
    build(project.write("kernels/a.mlir", WORKLOAD.edited_text(1, 1)), "edit", "");
    fs::rename(project.path("kernels/b.mlir"), project.path("kernels/c.mlir")).unwrap();
    fs::remove_file(project.path("out/common.spv")).unwrap();
    build(&project, "rename", "");
    build(&project, "target", "--target vulkan1.2");
    expect![[r#"
        # cold
        compiled: common.mlir: its content is not in the cache
        compiled: kernels/a.mlir: its content is not in the cache
        compiled: kernels/b.mlir: its content is not in the cache
        linked: out/all.spv: the cache has no earlier build of it
        linked: out/common.spv: the cache has no earlier build of it
        # elsewhere
        up to date: out/all.spv
        up to date: out/common.spv
        # edit
        compiled: kernels/a.mlir: its content is not in the cache
        linked: out/all.spv: kernels/a.mlir changed
        up to date: out/common.spv
        # rename
        linked: out/all.spv: kernels/c.mlir was added; kernels/b.mlir was removed
        linked: out/common.spv: out/common.spv is missing
        # target
        linked: out/all.spv: the target changed (the result is the same, and was left alone)
        linked: out/common.spv: the target changed (the result is the same, and was left alone)
    "#]]
    .assert_eq(&log);
}

#[test]
fn an_unchanged_output_is_not_rewritten() {
    let project = project();
    project.run("build").success();
    let output = fs::File::options().write(true).open(project.path("out/all.spv")).unwrap();
    output.set_modified(std::time::UNIX_EPOCH).unwrap();
    project.write("common.mlir", format!("// A comment.\n{}", WORKLOAD.text(0)));
    project.run("build --explain").success().says("linked: out/all.spv");
    project.run("build --no-cache").success();
    assert_eq!(
        project.path("out/all.spv").metadata().unwrap().modified().unwrap(),
        std::time::UNIX_EPOCH
    );
}

#[test]
fn a_group_with_errors_keeps_its_output_and_the_others_are_made() {
    let project = project();
    project.write("out/all.spv", "old").write("kernels/b.mlir", "spirv.module {");
    project.run("build").exits(1).says("kernels/b.mlir:1:");
    assert_eq!(project.read_text("out/all.spv"), "old");
    project.run("check out/common.spv").success();
}

#[test]
fn an_error_in_a_shared_input_is_reported_once() {
    let project = project();
    project.write("common.mlir", WORKLOAD.text(0).replacen("spirv.GL.Cos", "spirv.GL.Cso", 1));
    for command in ["build --format json", "check --format json"] {
        assert_eq!(
            project.run(command).exits(1).findings().iter().filter(|it| it.is_error()).count(),
            1
        );
    }
}

#[test]
fn an_unwritable_cache_costs_only_speed() {
    let project = project();
    project.run("build --cache-dir common.mlir/cache").success().says("cannot write to the cache");
    assert_eq!(project.read("out/all.spv"), linked(&project));
}

#[test]
fn the_cache_stays_within_its_size() {
    let project = project();
    project.run("build").success();
    assert_eq!(files_below(&project.path(CACHE), ".spvweld").len(), 5);
    project.run("build --cache-size 0").success();
    assert_eq!(files_below(&project.path(CACHE), ".spvweld").len(), 0);
    assert_eq!(project.read("out/all.spv"), linked(&project));
}

/// Ends its process when dropped, also after a failed assertion.
struct Running(Child);

impl Running {
    fn start(project: &Scratch, arguments: &str, stderr: Stdio) -> Running {
        Running(project.spvweld(arguments).command().stderr(stderr).spawn().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn killed_and_simultaneous_builds_leave_nothing_wrong() {
    const KILLS: u32 = 20;
    let project = project();
    let started = Instant::now();
    project.run("build").success();
    let whole_build = started.elapsed();
    for round in 0..KILLS {
        let old = project.read("out/all.spv");
        project.write(
            "kernels/a.mlir",
            format!("// {round}\n{}", WORKLOAD.edited_text(1, round as usize + 1)),
        );
        let new = linked(&project);
        let doomed = Running::start(&project, "build", Stdio::null());
        std::thread::sleep(whole_build * round / KILLS);
        drop(doomed);
        assert!(
            [&old, &new].contains(&&project.read("out/all.spv")),
            "a partial output in round {round}"
        );

        let mut rivals = [(); 2].map(|()| Running::start(&project, "build", Stdio::null()));
        for rival in &mut rivals {
            // Whenever a reader looks, it finds a whole output.
            while rival.0.try_wait().unwrap().is_none() {
                assert!([&old, &new].contains(&&project.read("out/all.spv")));
                std::thread::sleep(Duration::from_micros(200));
            }
            assert!(rival.0.wait().unwrap().success());
        }
        assert_eq!(project.read("out/all.spv"), new);
    }
}

pub(crate) struct Watch {
    _running: Running,
    lines: Receiver<String>,
}

impl Watch {
    pub(crate) fn start(project: &Scratch, options: &str) -> Watch {
        let mut running =
            Running::start(project, &format!("build --watch {options}"), Stdio::piped());
        let stderr = BufReader::new(running.0.stderr.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Watch { _running: running, lines }
    }

    /// Waits for a round that ends with `verdict` and leaves `holds` true.
    #[track_caller]
    pub(crate) fn wait_for(&self, verdict: &str, holds: impl Fn() -> bool) {
        loop {
            let line =
                self.lines.recv_timeout(Duration::from_secs(30)).expect("another round ends");
            if line.starts_with(&format!("watching: {verdict}")) && holds() {
                return;
            }
        }
    }
}

#[test]
fn watching_follows_every_kind_of_change() {
    let project = project();
    let watch = Watch::start(&project, "");
    let catches_up = || watch.wait_for("built", || project.read("out/all.spv") == linked(&project));
    catches_up();
    project.write("kernels/a.mlir", WORKLOAD.edited_text(1, 1));
    catches_up();
    project.write("saved", WORKLOAD.edited_text(0, 2));
    fs::rename(project.path("saved"), project.path("common.mlir")).unwrap();
    catches_up();
    project.write("kernels/new.mlir", WORKLOAD.text(5));
    catches_up();
    fs::remove_dir_all(project.path("kernels")).unwrap();
    watch.wait_for("failed", || true);
    project.write("kernels/again.mlir", WORKLOAD.text(6));
    catches_up();
    project.write("spvweld.toml", "[[link");
    watch.wait_for("failed", || true);
    project.write("spvweld.toml", "[[link]]\noutput = 'new.spv'\ninputs = ['common.mlir']");
    watch.wait_for("built", || project.path("new.spv").exists());
}

#[test]
fn a_group_without_inputs_fails_even_if_its_globs_may_match_nothing() {
    let scratch = crate::scratch();
    let group = |name, inputs| format!("[[link]]\noutput = '{name}.spv'\ninputs = [{inputs}]\n");
    let groups = group("none", "'x*.mlir'") + &group("some", "'x*.mlir', 'a.mlir'");
    scratch.write("spvweld.toml", format!("allow = ['manifest/no-match']\n{groups}"));
    scratch.write("a.mlir", Workload::small(1).text(0));
    scratch.run("build").exits(1).says("`none.spv` cannot be built").says("1 error");
    assert!(scratch.path("some.spv").exists());
}
