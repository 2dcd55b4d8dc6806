//! Ctrl-C, SIGTERM and SIGHUP.
//!
//! Without [`catch`], each ends the process at once, and the keepers end its helpers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts;

use isoshade_tools::{stop, system};

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// How often signals are looked for. `timeout` and a closing terminal send theirs twice at once,
/// which then counts as one.
const INTERVAL: Duration = Duration::from_millis(20);

const SIGNALS: &[(i32, &str)] = &[
    (consts::SIGINT, "SIGINT"),
    (consts::SIGTERM, "SIGTERM"),
    #[cfg(unix)]
    (consts::SIGHUP, "SIGHUP"),
    #[cfg(windows)]
    (consts::SIGBREAK, "SIGBREAK"),
];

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
            let Some((_, name)) = SIGNALS.iter().find(|it| it.0 as usize == number) else {
                continue;
            };
            if received().is_some() {
                signal_hook::low_level::exit(INTERRUPTED);
            }
            thread::sleep(INTERVAL);
            shared.store(0, Ordering::Relaxed);
            RECEIVED.get_or_init(|| name);
            stop::after(Duration::ZERO);
            isoshade_tools::note(&format!("{name}: stopping; interrupt again to stop at once"));
        }
    });
    // Without a handler, the signal still ends the work, and all that is on disk is whole.
    for &(signal, _) in SIGNALS.iter().filter(|it| listener.is_ok() && !system::is_ignored(it.0)) {
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&pending), signal as usize);
    }
}

/// The name of the signal that has stopped the work, if one has.
pub fn received() -> Option<&'static str> {
    RECEIVED.get().copied()
}
