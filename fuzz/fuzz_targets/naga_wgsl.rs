//! naga's WGSL reader, its validator and all its writers on programs that are valid or nearly so, for panics.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if isoshade::libfuzzer::naga_wgsl(bytes) { Corpus::Keep } else { Corpus::Reject }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    isoshade::libfuzzer::mutate_wgsl(data, size, max_size, seed)
});
