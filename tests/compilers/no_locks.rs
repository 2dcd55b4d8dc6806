//! A library for `LD_PRELOAD` that takes away the locks of every file system, as on some clusters.
//! `NO_LOCKS_ERROR` is the number of the error that each attempt gets.

use std::ffi::{c_char, c_int, c_void};

unsafe extern "C" {
    fn __errno_location() -> *mut c_int;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// `F_GETLK`, `F_SETLK` and `F_SETLKW`, and their forms for open files.
const LOCK_COMMANDS: [c_int; 6] = [5, 6, 7, 36, 37, 38];

fn refuse() -> c_int {
    let error = std::env::var("NO_LOCKS_ERROR").unwrap().parse().unwrap();
    // SAFETY: the C library gives each thread an `errno` that is always there.
    unsafe { *__errno_location() = error };
    -1
}

#[unsafe(no_mangle)]
extern "C" fn flock(_file: c_int, _operation: c_int) -> c_int {
    refuse()
}

#[unsafe(no_mangle)]
extern "C" fn fcntl(file: c_int, command: c_int, argument: usize) -> c_int {
    if LOCK_COMMANDS.contains(&command) {
        return refuse();
    }
    // SAFETY: the handle -1 is `RTLD_NEXT`, so this is the C library's function, of this type.
    unsafe {
        let next = dlsym(-1isize as *mut c_void, c"fcntl".as_ptr());
        let next: unsafe extern "C" fn(c_int, c_int, ...) -> c_int = std::mem::transmute(next);
        next(file, command, argument)
    }
}

#[unsafe(no_mangle)]
extern "C" fn fcntl64(file: c_int, command: c_int, argument: usize) -> c_int {
    fcntl(file, command, argument)
}
