//! A deduced triple is the expected one, is enough, and is least.

use fastrand::Rng;
use test_support::{Peer, Scratch};

use super::{Case, assert_none};

const TARGETS: [&str; 5] = ["spv1.6", "spv1.5", "vulkan1.2", "vulkan1.3", "vulkan1.4"];

fn needs() -> Vec<Case> {
    Case::all(include_str!("needs.cases"))
}

/// The text after `--spirv-update-vce`, and what is between the brackets of its triple.
fn update(scratch: &Scratch, text: &str, options: &str) -> (String, String) {
    let updated = scratch
        .spvweld("opt - --spirv-update-vce")
        .words(options)
        .stdin(text)
        .run()
        .success()
        .text();
    let triple = updated.split_once("#spirv.vce<").unwrap().1.split_once('>').unwrap().0.to_owned();
    (updated, triple)
}

/// Each triple that is `triple` without one capability or extension, or a version earlier.
fn lesser(triple: &str) -> Vec<String> {
    let (version, lists) = triple.split_once(", [").unwrap();
    let lists = lists.trim_end_matches(']').split("], [");
    let lists: Vec<Vec<_>> =
        lists.map(|it| it.split(", ").filter(|it| !it.is_empty()).collect()).collect();
    let spell = |version: &str, without: &str| {
        let list = |index: usize| {
            lists[index].iter().copied().filter(|it| *it != without).collect::<Vec<_>>().join(", ")
        };
        format!("{version}, [{}], [{}]", list(0), list(1))
    };
    let earlier = version["v1.".len()..].parse::<u8>().unwrap().checked_sub(1);
    let earlier = earlier.map(|minor| spell(&format!("v1.{minor}"), ""));
    lists.concat().iter().map(|member| spell(version, member)).chain(earlier).collect()
}

struct Sample {
    name: String,
    target: &'static str,
    /// With its interface, and without `requires` unless that came with the interface.
    text: String,
}

/// Each case alone, and seeded mixes of them in which each is a function that `@main` calls.
fn samples(scratch: &Scratch, mixes: u64) -> Vec<Sample> {
    let mut mixable: Vec<_> =
        needs().into_iter().filter(|case| case.get("alone").is_none()).collect();
    let mix = |seed| {
        let (mut random, mut mix) = (Rng::with_seed(seed), Case::default());
        random.shuffle(&mut mixable);
        for (index, case) in mixable[..random.usize(2..7)].iter().enumerate() {
            mix.globals += &format!(
                "{}  spirv.func @part{index}() \"None\" {{\n{}    spirv.Return\n  }}\n",
                case.globals, case.body
            );
            mix.body += &format!("    spirv.FunctionCall @part{index}() : () -> ()\n");
        }
        (format!("seed {seed}"), TARGETS[random.usize(..TARGETS.len())], mix.text())
    };
    let alone = needs().into_iter().map(|case| (case.name.to_owned(), TARGETS[0], case.text()));
    let all: Vec<_> = alone.chain((0..mixes).map(mix)).collect();
    for (index, (.., text)) in all.iter().enumerate() {
        scratch.write(format!("samples/{index}.mlir"), text);
    }
    scratch.run("check samples --fix").success();
    let read = |(index, (name, target, _))| Sample {
        name,
        target,
        text: scratch.read_text(format!("samples/{index}.mlir")),
    };
    all.into_iter().enumerate().map(read).collect()
}

#[test]
fn each_kind_of_need_is_deduced() {
    let scratch = crate::scratch();
    assert_none(needs().iter().filter_map(|case| {
        let triple = update(&scratch, &case.text(), "")
            .1
            .replace("StorageUniform16", "UniformAndStorageBuffer16BitAccess");
        (Some(&*triple) != case.get("needs")).then(|| format!("{}: {triple}", case.name))
    }));
}

#[test]
fn a_deduced_triple_is_clean_and_any_less_fails_check() {
    let scratch = crate::scratch();
    assert_none(samples(&scratch, 40).iter().enumerate().flat_map(|(index, sample)| {
        let options = format!("--target {}", sample.target);
        let (text, triple) = update(&scratch, &sample.text, &options);
        let all = [triple.clone()].into_iter().chain(lesser(&triple)).enumerate();
        let all: Vec<_> = all.map(|(number, it)| (format!("{index}/{number}.mlir"), it)).collect();
        for (path, other) in &all {
            scratch.write(path, text.replace(&triple, other));
        }
        let found = scratch.run(&format!("check {index} --format json {options}")).findings();
        let is_wrong = move |(path, other): &(String, String)| {
            let mut of_file = found.iter().filter(|it| it.path.replace('\\', "/") == *path);
            if *other == triple {
                of_file.next().is_some()
            } else {
                !of_file.any(|it| it.is_error())
            }
        };
        all.into_iter()
            .filter(is_wrong)
            .map(|(path, other)| format!("{}: {path}, {other}", sample.name))
    }));
}

#[test]
#[ignore = "needs spirv-val"]
fn a_deduced_or_fixed_triple_passes_spirv_val() {
    let scratch = crate::scratch();
    assert_none(samples(&scratch, 30).iter().flat_map(|sample| {
        let options = format!("--target-env {}", sample.target);
        let run = |command, text: &str| {
            scratch.spvweld(command).words(&options).stdin(text).run().success()
        };
        let bare = sample.text.replacen(" {", " requires #spirv.vce<v1.0, [], []> {", 1);
        let texts = [
            ("deduced", sample.text.clone()),
            ("updated", update(&scratch, &sample.text, &options).0),
            ("fixed", run("check - --fix", &bare).text()),
        ];
        let verdicts = texts.map(|(how, text)| {
            (how, Peer::validate(&options, &run("convert - -o -", &text).stdout))
        });
        let failures = verdicts.into_iter().filter(|(_, verdict)| !verdict.succeeded());
        failures.map(|(how, verdict)| format!("{}, {how}: {}", sample.name, verdict.stderr))
    }));
}
