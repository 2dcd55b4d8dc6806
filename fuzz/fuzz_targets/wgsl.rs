//! The WGSL reader: what it takes, it lowers, and takes again from the printer with the same meaning.
#![no_main]

use isoshade::internals::{on_large_stack, parse_wgsl, shader_of_wgsl};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let check = || {
        let Ok(tree) = parse_wgsl(text) else { return };
        let printed = tree.to_string();
        match [text, &printed].map(shader_of_wgsl) {
            [Ok(before), Ok(after)] => assert_eq!(before.binary, after.binary, "{printed}"),
            [Err(_), Err(_)] => {}
            [before, after] => panic!("{:?} becomes {:?}\n{printed}", before.err(), after.err()),
        }
    };
    on_large_stack(check).expect("the reader does not panic");
});
