//! The rules of structured control flow, against spirv-val, on shaders with one branch redirected.

use fastrand::Rng;
use spvweld_spec::spirv::Op;
use test_support::{BranchingShader, Peer, split_binary};

use super::assert_none;

/// Makes some branch lead to a block near it.
fn redirect(parts: &mut [Vec<u32>], random: &mut Rng) {
    let has = |part: &[u32], ops: &[Op]| ops.iter().any(|&op| part[0] & 0xffff == op as u32);
    let branches =
        (1..parts.len()).filter(|&it| has(&parts[it], &[Op::Branch, Op::BranchConditional]));
    let branch = random.choice(branches.collect::<Vec<_>>()).unwrap();
    let near = &parts[branch.saturating_sub(40)..parts.len().min(branch + 40)];
    let labels = near.iter().filter(|it| has(it, &[Op::Label])).map(|it| it[1]);
    *parts[branch].last_mut().unwrap() = random.choice(labels.collect::<Vec<_>>()).unwrap();
}

#[test]
#[ignore = "needs glslang and spirv-val"]
fn a_redirected_branch_is_an_error_where_spirv_val_finds_the_constructs_broken() {
    let (scratch, mut verdicts) = (crate::scratch(), Vec::new());
    for seed in 0..8 {
        let original =
            split_binary(&Peer::compile_glsl("-S comp", &BranchingShader::new(seed).source));
        let mut random = Rng::with_seed(seed);
        for round in 0..20 {
            let mut parts = original.clone();
            (0..round.min(1)).for_each(|_| redirect(&mut parts, &mut random));
            let bytes: Vec<u8> = parts.concat().into_iter().flat_map(u32::to_le_bytes).collect();
            let path = format!("{seed}-{round}.spv");
            scratch.write(&path, &bytes);
            verdicts.push((path, Peer::validate("", &bytes)));
        }
    }
    let found = scratch.run("check . --format json").exits(1).findings();
    assert_none(verdicts.iter().filter_map(|(path, theirs)| {
        let ours = found.iter().find(|it| it.is_error() && it.path.ends_with(path));
        // Dominance and phis are not checked.
        let is_of_constructs =
            ["construct", "Back-edges", "structured"].iter().any(|it| theirs.stderr.contains(it));
        let is_wrong = if ours.is_some() { theirs.succeeded() } else { is_of_constructs };
        is_wrong.then(|| format!("{path}: {ours:?} {}", theirs.stderr))
    }));
}
