//! The named phases of a run: their times for `--timings`, and progress on a terminal.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::streams::write_stderr;

/// A shorter run shows no progress.
const QUIET_TIME: Duration = Duration::from_secs(1);

pub(crate) struct Phases {
    started: Instant,
    times: Mutex<Vec<(&'static str, Duration)>>,
    progress: Option<ProgressBar>,
}

impl Phases {
    pub(crate) fn start() -> Phases {
        Phases { started: Instant::now(), times: Mutex::default(), progress: None }
    }

    /// From now on a long run shows its progress, if standard error is a terminal.
    pub(crate) fn show_progress(&mut self) {
        if self.progress.is_some() || !std::io::stderr().is_terminal() {
            return;
        }
        let style = ProgressStyle::with_template("{spinner} {msg} {pos}/{len} ({elapsed})");
        let progress = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        self.progress = Some(progress.clone());
        std::thread::spawn(move || {
            std::thread::sleep(QUIET_TIME);
            if !progress.is_finished() {
                progress.set_draw_target(ProgressDrawTarget::stderr());
                progress.enable_steady_tick(Duration::from_millis(100));
            }
        });
    }

    /// Runs `work` as the phase `name`, in which it calls [`Phases::step`] up to `steps` times.
    pub(crate) fn run<T>(&self, name: &'static str, steps: usize, work: impl FnOnce() -> T) -> T {
        if let Some(progress) = &self.progress {
            progress.set_message(name);
            progress.set_length(steps as u64);
            progress.set_position(0);
        }
        let started = Instant::now();
        let result = work();
        let mut times = self.times.lock().expect("adding a time does not panic");
        match times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, time)) => *time += started.elapsed(),
            None => times.push((name, started.elapsed())),
        }
        result
    }

    pub(crate) fn step(&self) {
        if let Some(progress) = &self.progress {
            progress.inc(1);
        }
    }

    /// Clears the progress line, to make way for other output.
    pub(crate) fn hide_progress(&self) {
        if let Some(progress) = &self.progress {
            progress.finish_and_clear();
        }
    }

    pub(crate) fn print_timings(&self) {
        let times = self.times.lock().expect("adding a time does not panic");
        let total = ("total", self.started.elapsed());
        let line = |(name, time): &(&str, Duration)| {
            format!("{name:<10}{:>10.2} ms\n", time.as_secs_f64() * 1e3)
        };
        write_stderr(&times.iter().chain([&total]).map(line).collect::<String>());
    }
}
