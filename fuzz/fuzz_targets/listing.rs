//! The reader of glslang's listings.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(binary) = isoshade::internals::read_listing(text) {
        binary.decode().expect("its structure is sound");
    }
});
