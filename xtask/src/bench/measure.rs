//! Wall time and peak memory of a sequence of commands.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use test_support::{Invocation, Scratch};

/// How long the machine idles before each timed run. A user starts a program after a pause, when
/// fresh memory is far dearer than it is in a loop.
pub(super) const PAUSE: Duration = Duration::from_millis(2500);

/// The times of a quicker contender vary more, so it gets more runs.
fn more_runs(time: Duration) -> usize {
    match time.as_millis() {
        ..20 => 18,
        20..500 => 4,
        _ => 0,
    }
}

/// One way to get a job done. Each of its commands has to end with `exit_code`.
pub(super) struct Contender<'a> {
    label: String,
    /// The commands of a step run one for each core at a time.
    steps: Vec<Vec<Invocation>>,
    prepare: Box<dyn Fn() + 'a>,
    exit_code: i32,
}

pub(super) struct Measurement {
    pub(super) time: Duration,
    /// Of the largest single process, if it was measured.
    pub(super) peak_bytes: Option<u64>,
}

impl<'a> Contender<'a> {
    pub(super) fn new(label: &str) -> Contender<'a> {
        Contender {
            label: label.to_owned(),
            steps: Vec::new(),
            prepare: Box::new(|| ()),
            exit_code: 0,
        }
    }

    pub(super) fn exiting_with(self, exit_code: i32) -> Contender<'a> {
        Contender { exit_code, ..self }
    }

    pub(super) fn then(self, invocation: Invocation) -> Contender<'a> {
        self.in_parallel(vec![invocation])
    }

    pub(super) fn in_parallel(mut self, invocations: Vec<Invocation>) -> Contender<'a> {
        self.steps.push(invocations);
        self
    }

    /// Sets what happens before each run, off the clock.
    pub(super) fn prepared_by(self, prepare: impl Fn() + 'a) -> Contender<'a> {
        Contender { prepare: Box::new(prepare), ..self }
    }

    pub(super) fn run(&self) -> Duration {
        self.run_as(Invocation::clone, Duration::ZERO)
    }

    /// Runs it once, which warms the file cache. It gives the rough time, and the peak memory.
    fn first_run(&self, scratch: &Scratch) -> (Duration, u64) {
        scratch.write("peaks", "");
        let time = Invocation::new("time").words("-f %M -a -o").arg(scratch.path("peaks"));
        let time = self.run_as(|invocation| invocation.under(time.clone()), Duration::ZERO);
        let kibibytes = scratch.read_text("peaks").lines().flat_map(str::parse::<u64>).max();
        (time, kibibytes.expect("GNU time gives each process's peak") * 1024)
    }

    fn run_as(&self, wrap: impl Fn(&Invocation) -> Invocation, pause: Duration) -> Duration {
        let wrap_all = |step: &Vec<Invocation>| step.iter().map(&wrap).collect();
        let steps: Vec<Vec<Invocation>> = self.steps.iter().map(wrap_all).collect();
        (self.prepare)();
        std::thread::sleep(pause);
        let (exit_code, started) = (self.exit_code, Instant::now());
        for step in &steps {
            step.par_iter()
                .with_max_len(1)
                .for_each(|invocation| drop(invocation.run().exits(exit_code)));
        }
        started.elapsed()
    }
}

/// The contenders take turns, so that a slow minute of the machine does not fall on one of them.
pub(super) fn measure<const N: usize>(
    contenders: [&Contender; N],
    least_runs: usize,
    scratch: &Scratch,
) -> [Measurement; N] {
    let first_runs = contenders.map(|it| it.first_run(scratch));
    let counts = first_runs.map(|(time, _)| least_runs + more_runs(time));
    let rounds = counts.into_iter().max().unwrap_or(0);
    let mut times = [const { Vec::new() }; N];
    for round in 1..=rounds {
        for ((contender, count), times) in contenders.iter().zip(counts).zip(&mut times) {
            // A contender with fewer runs than rounds sits out some, evenly spread.
            if times.len() * rounds < round * count {
                times.push(contender.run_as(Invocation::clone, PAUSE));
            }
        }
    }
    std::array::from_fn(|index| {
        let times = std::mem::take(&mut times[index]);
        Measurement::of(&contenders[index].label, times, Some(first_runs[index].1))
    })
}

impl Measurement {
    /// Takes the median of `times`, and prints the line for it.
    pub(super) fn of(
        label: &str,
        mut times: Vec<Duration>,
        peak_bytes: Option<u64>,
    ) -> Measurement {
        times.sort();
        let time = times[times.len() / 2];
        let memory = peak_bytes.map(|bytes| format!("{:>8.1} MB", bytes as f64 / 1e6));
        println!(
            "  {label:<48}{:>10.2} ms{}",
            time.as_secs_f64() * 1e3,
            memory.unwrap_or_default()
        );
        Measurement { time, peak_bytes }
    }

    pub(super) fn print_ratio_to(&self, peer: &Measurement) {
        let share = self.peak_bytes.zip(peer.peak_bytes).map(|(ours, theirs)| {
            format!(", in {:.0}% of the memory", 100.0 * ours as f64 / theirs as f64)
        });
        let ratio = peer.time.div_duration_f64(self.time);
        println!("  => {ratio:.1} times as fast{}", share.unwrap_or_default());
    }
}
