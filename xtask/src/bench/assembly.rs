//! libclc and the linked standard workload from a binary to assembly, and back.

use anyhow::{Result, ensure};
use test_support::{Peer, libclc};

use super::{Bench, Contender};

/// The bytes of a binary's header up to and with the number of its generator.
const THROUGH_GENERATOR: usize = 12;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let scratch = &bench.scratch;
    scratch.write("libclc.spv", libclc());
    scratch.spvweld("link -o linked.spv").args(bench.binaries()).run().success();
    for name in ["libclc", "linked"] {
        let compare = |input: &str, output: &str, peer, label| {
            let ours = scratch.spvweld(&format!("convert {input} -o ours.{output}"));
            bench.compare(
                &Contender::new(&format!("spvweld convert {input}")).then(ours),
                &Contender::new(label)
                    .then(bench.peer(peer, &format!("{input} -o theirs.{output}"))),
            );
        };
        compare(&format!("{name}.spv"), "spvasm", Peer::SPIRV_DIS, "spirv-dis");
        scratch.write(format!("{name}.spvasm"), scratch.read("ours.spvasm"));
        compare(&format!("{name}.spvasm"), "spv", Peer::SPIRV_AS, "spirv-as");
        // The time of a wrong result would be worth nothing.
        let [ours, theirs] = ["ours.spv", "theirs.spv"].map(|it| scratch.read(it));
        ensure!(
            ours[THROUGH_GENERATOR..] == theirs[THROUGH_GENERATOR..],
            "the words of {name} differ"
        );
    }
    Ok(())
}
