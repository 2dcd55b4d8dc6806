//! The reader of compilers' logs.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    isoshade::internals::Signature::of_log(bytes).expect("memory can be read");
});
