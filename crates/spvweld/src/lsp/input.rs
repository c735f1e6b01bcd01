//! The thread that reads standard input, and that can be stopped without losing a byte of it.

use std::fs::File;
use std::io::{self, BufReader, PipeReader, PipeWriter};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::channel::Sender;

use super::main_loop::Event;
use super::transport;

/// Dropping it stops the thread, as soon as that has passed on all that it has read. The thread's
/// last event is then [`Event::InputStopped`], and the rest of the input is still in the pipe.
pub(super) struct InputReader {
    is_stopping: Arc<AtomicBool>,
    /// Closing this pipe wakes the thread.
    _alarm: PipeWriter,
}

impl InputReader {
    pub(super) fn start(events: Sender<Event>) -> io::Result<InputReader> {
        let (alarm, _alarm) = io::pipe()?;
        let is_stopping = Arc::new(AtomicBool::new(false));
        let input = InputReader { is_stopping: Arc::clone(&is_stopping), _alarm };
        let mut reader = BufReader::new(unbuffered_stdin()?);
        let mut next_event = move || {
            if reader.buffer().is_empty() {
                wait_for_either(reader.get_ref(), &alarm);
                if is_stopping.load(Ordering::Acquire) {
                    return Event::InputStopped;
                }
            }
            transport::read(&mut reader).ok().flatten().map_or(Event::EndOfInput, Event::Incoming)
        };
        std::thread::Builder::new().spawn(move || {
            loop {
                let event = next_event();
                let is_last = !matches!(event, Event::Incoming(_));
                if events.send(event).is_err() || is_last {
                    return;
                }
            }
        })?;
        Ok(input)
    }
}

impl Drop for InputReader {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Release);
    }
}

/// [`io::Stdin`] has a buffer of its own, which cannot be asked whether it is empty.
fn unbuffered_stdin() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}

#[cfg(unix)]
fn wait_for_either(input: &File, alarm: &PipeReader) {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut sources = [PollFd::new(input, PollFlags::IN), PollFd::new(alarm, PollFlags::IN)];
    // After any other failure the thread waits in `read`, and stops after the next message.
    let _ = rustix::io::retry_on_intr(|| poll(&mut sources, None));
}

/// Windows cannot wait for a pipe without reading it, so the thread stops after the next message.
#[cfg(not(unix))]
fn wait_for_either(_input: &File, _alarm: &PipeReader) {}
