//! The file that sets a shader's inputs, and the JSON of a GraphicsFuzz shader job.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isoshade::internals::give_inputs(bytes));
