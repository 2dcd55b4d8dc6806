//! A cargo-fuzz target for a compiler pass of your own: `cargo fuzz run own_pass`.
#![no_main]

const OP_I_ADD: u32 = 128;

/// The pass under test. It swaps the operands of every integer addition.
fn commute(input: &[u32]) -> Vec<u32> {
    let (mut words, mut at) = (input.to_vec(), 5);
    while let Some(&first) = words.get(at) {
        if first & 0xffff == OP_I_ADD {
            words.swap(at + 3, at + 4);
        }
        at += first as usize >> 16;
    }
    words
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    isoshade::libfuzzer::pass(bytes, commute);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    isoshade::libfuzzer::mutate(data, size, max_size, seed)
});
