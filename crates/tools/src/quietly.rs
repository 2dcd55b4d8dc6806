//! Calling a library that may panic.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;
use std::{io, thread};

/// naga recurses over chains of expressions, and over calls.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static IS_QUIET: Cell<bool> = const { Cell::new(false) };
    /// The last quiet panic, left by the hook for the code that catches it.
    static PANIC: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// Where a panic was, and what it said.
#[derive(Debug, Default, thiserror::Error)]
#[error("panicked at {file}:{line}: {message}")]
pub struct Panic {
    /// From the crate's folder on, which is the same on every machine.
    file: String,
    line: u32,
    message: String,
}

impl Panic {
    /// What a hook is told.
    pub fn of(info: &PanicHookInfo) -> Self {
        let (file, line) = info.location().map_or(("", 0), |at| (at.file(), at.line()));
        let file = file.replace('\\', "/");
        let folder = file.rfind("/src/").and_then(|src| file[..src].rfind('/'));
        let file = file[folder.map_or(0, |slash| slash + 1)..].to_owned();
        Self { file, line, message: info.payload_as_str().unwrap_or_default().to_owned() }
    }
}

/// What `work` returns, or its panic, which no hook prints or aborts on.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    hush();
    let was_quiet = IS_QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(was_quiet);
    result.map_err(|_| PANIC.take().unwrap_or_default())
}

/// What `work` returns, unless it panics, which is no news.
pub fn quietly<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch(work).ok()
}

fn hush() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IS_QUIET.get() {
            true => PANIC.set(Some(Panic::of(info))),
            false => usual(info),
        }));
    });
}

/// The same on a deep stack, for naga outside a worker. It fails if no thread can be started.
pub fn sheltered<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<Option<T>> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        Ok(builder.spawn_scoped(scope, || quietly(work))?.join().ok().flatten())
    })
}
