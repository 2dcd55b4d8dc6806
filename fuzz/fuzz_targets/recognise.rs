//! The cleaning of pasted text, and the recognition of its language.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isoshade::internals::recognise(bytes));
