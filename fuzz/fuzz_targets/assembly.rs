//! The assembler: what it takes survives both forms.
#![no_main]

use isoshade::internals::{assemble, disassemble};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = assemble(text, None) else { return };
    let decoded = module.encode().decode().expect("the decoder takes what the assembler wrote");
    assert_eq!(assemble(&disassemble(&decoded), None).map(|it| it.encode()), Ok(module.encode()));
});
