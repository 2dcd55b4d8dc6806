//! Ctrl-C and SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering};

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// A flag that the first such signal sets. The second ends the process.
pub fn flag() -> &'static AtomicBool {
    static STOP: AtomicBool = AtomicBool::new(false);
    // Without a handler, the signal still ends the work, and all that is on disk is whole.
    let _ = ctrlc::set_handler(|| {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
        isoshade_tools::note("stopping after the runs in flight; interrupt again to stop at once");
    });
    &STOP
}
