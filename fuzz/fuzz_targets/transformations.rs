//! isoshade's own transformations, under the judge.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if isoshade::libfuzzer::transformations(bytes) { Corpus::Keep } else { Corpus::Reject }
});
