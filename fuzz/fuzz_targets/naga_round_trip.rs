//! naga from SPIR-V to SPIR-V, under the judge, for miscompilations.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if isoshade::libfuzzer::naga_round_trip(bytes) { Corpus::Keep } else { Corpus::Reject }
});
