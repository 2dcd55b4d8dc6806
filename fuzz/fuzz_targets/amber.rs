//! The Amber reader: what it takes, it takes again from the writer.
#![no_main]

use isoshade::internals::{read_amber, write_amber};

libfuzzer_sys::fuzz_target!(|script: &str| {
    let Ok(scene) = read_amber(script) else { return };
    // A short script may ask for large buffers, which are only slow to write.
    if scene.resources.iter().map(|resource| resource.data.len()).sum::<usize>() < 1 << 16
        && let Ok(written) = write_amber(&scene, "")
    {
        let again = read_amber(&written).unwrap_or_else(|error| panic!("{error}\n{written}"));
        assert_eq!(again.fingerprint(), scene.fingerprint(), "{written}");
    }
});
