//! Ctrl-C, SIGTERM and SIGHUP.
//!
//! Without [`catch`], each ends the process at once, and the keepers end its helpers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use isoshade_tools::{stop, system};

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// How often signals are looked for. `timeout` and a closing terminal send theirs twice at once,
/// which then counts as one.
const INTERVAL: Duration = Duration::from_millis(20);

static RECEIVED: OnceLock<&str> = OnceLock::new();

/// Has the first signal [`stop`] all work, and the second end the process. A signal
/// that this process was told to ignore stays ignored.
pub fn catch() {
    let pending = Arc::new(AtomicUsize::new(0));
    let shared = Arc::clone(&pending);
    let listener = thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(INTERVAL);
            let number = shared.swap(0, Ordering::Relaxed);
            let Some(name) = system::Interrupt::name_of(number) else {
                continue;
            };
            if received().is_some() {
                system::exit_at_once(INTERRUPTED);
            }
            thread::sleep(INTERVAL);
            shared.store(0, Ordering::Relaxed);
            RECEIVED.get_or_init(|| name);
            stop::after(Duration::ZERO);
            isoshade_tools::note(&format!("{name}: stopping; interrupt again to stop at once"));
        }
    });
    // Without a handler, the signal still ends the work, and all that is on disk is whole.
    if listener.is_ok() {
        system::catch_interrupts(&pending);
    }
}

/// The name of the signal that has stopped the work, if one has.
pub fn received() -> Option<&'static str> {
    RECEIVED.get().copied()
}
