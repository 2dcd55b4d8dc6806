//! The decoder: what it takes survives both forms, and renumbering.
#![no_main]

use isoshade::internals::{Binary, assemble, canonical, contents, disassemble};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(binary) = Binary::from_bytes(bytes) else { return };
    let Ok(module) = binary.decode() else { return };
    assert_eq!(module.encode().words()[5..], binary.words()[5..]);
    assert_eq!(assemble(&disassemble(&module), None).as_ref(), Ok(&module));
    let renumbered = canonical(&module);
    assert_eq!(canonical(&renumbered), renumbered);
    let _ = contents("a.spv".as_ref(), bytes);
});
