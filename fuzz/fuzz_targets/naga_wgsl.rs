//! naga's WGSL reader, its validator and all its writers on synthesised programs, for panics.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if isoshade::libfuzzer::naga_wgsl(bytes) { Corpus::Keep } else { Corpus::Reject }
});
