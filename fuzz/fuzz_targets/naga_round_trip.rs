//! naga from SPIR-V to SPIR-V, under the judge, for miscompilations.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if isoshade::libfuzzer::naga_round_trip(bytes) { Corpus::Keep } else { Corpus::Reject }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    isoshade::libfuzzer::mutate(data, size, max_size, seed)
});
