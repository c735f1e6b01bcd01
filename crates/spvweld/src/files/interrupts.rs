//! Puts off Ctrl-C and `kill` while there are temporary files, which they would leave behind.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

struct State {
    holds: Mutex<usize>,
    /// Whether there are no holds, in a form that a signal handler may read.
    is_free: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    received: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state =
        State { holds: Mutex::new(0), is_free: Arc::new(true.into()), received: Arc::default() };
    // Registering fails only for signals that cannot be caught.
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register_usize(signal, Arc::clone(&state.received), signal as usize);
        let _ = flag::register_conditional_default(signal, Arc::clone(&state.is_free));
    }
    // Caught, a limit on the size of files is an error of the write, as a full disk is.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    state
});

/// A signal takes effect once no thread has one of these. Nothing that can block is done under it.
pub(super) struct Hold(());

impl Hold {
    pub(super) fn take() -> Hold {
        // The process is about to end, which a run of overlapping holds must not keep it from.
        while STATE.received.load(SeqCst) != 0 {
            std::thread::park();
        }
        let mut holds = STATE.holds.lock().expect("counting does not panic");
        *holds += 1;
        STATE.is_free.store(false, SeqCst);
        Hold(())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = STATE.holds.lock().expect("counting does not panic");
        *holds -= 1;
        if *holds == 0 {
            STATE.is_free.store(true, SeqCst);
            if let signal @ 1.. = STATE.received.load(SeqCst) {
                let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}
