//! naga's round trip from SPIR-V to SPIR-V, for panics and, under the judge, for miscompilations.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isoshade::fuzz_naga(bytes));
