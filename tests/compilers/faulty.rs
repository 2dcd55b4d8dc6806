//! A compiler from SPIR-V to SPIR-V that copies its input, but for the faults that it is asked to
//! have: `faulty_compiler IN OUT [FAULT]...`. The tests give it to `--compiler`.

use std::io::Write;
use std::{env, fs, process, thread};

const BINDING: u32 = 33;
const FRAGMENT: u32 = 4;

const COPY_OBJECT: u32 = 83;
const DECORATE: u32 = 71;
const ENTRY_POINT: u32 = 15;
const IN_BOUNDS_ACCESS_CHAIN: u32 = 66;
const LOGICAL_NOT: u32 = 168;
const SELECT: u32 = 169;
const STORE: u32 = 62;
const TYPE_VOID: u32 = 19;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [input, output, faults @ ..] = &arguments[..] else { panic!("usage: IN OUT [FAULT]...") };
    let has = |fault: &str| faults.iter().any(|it| it == fault);
    let bytes = fs::read(input).unwrap();
    let mut words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();

    let (mut at, mut void, mut is_spoilt) = (5, 0, false);
    while let Some(&first) = words.get(at) {
        let inst = &mut words[at..at + (first >> 16) as usize];
        at += inst.len();
        match first & 0xffff {
            LOGICAL_NOT if has("drop-not") => inst[0] = first - LOGICAL_NOT + COPY_OBJECT,
            IN_BOUNDS_ACCESS_CHAIN if has("abort-on-in-bounds") => {
                eprintln!("lower.cc:{at}: Assertion `chain %{} is plain' failed.", inst[2]);
                process::abort();
            }
            SELECT if has("hang-on-select") => hang(),
            DECORATE if has("rebind") && inst[2] == BINDING => inst[3] += 1,
            ENTRY_POINT if has("abort-on-fragment") && inst[1] == FRAGMENT => process::abort(),
            IN_BOUNDS_ACCESS_CHAIN if has("spoil-on-in-bounds") => is_spoilt = true,
            TYPE_VOID => void = at,
            STORE if has("swap-store") => inst.swap(1, 2),
            _ => {}
        }
    }

    if is_spoilt {
        // Harmless to run, but not valid.
        let twin = [2 << 16 | TYPE_VOID, words[3]];
        words.splice(void..void, twin);
        words[3] += 1;
    }
    for fault in faults {
        match fault.as_str() {
            "hang" => hang(),
            "refuse" => fail("error: <b>`no`</b> thanks"),
            "admit" => fail("error: loops are not supported"),
            "silent" => return,
            "missing" => process::exit(127),
            "garble" => words.insert(words.len() - 2, 0x1fff0),
            "slow-abort" => {
                thread::sleep(std::time::Duration::from_millis(2200));
                process::abort();
            }
            "truncate" => words.truncate(words.len() - 3),
            "flood" => (0..200_000).for_each(|_| println!("{}", "chatter ".repeat(16))),
            "eat-memory" => {
                let _meal = std::hint::black_box(vec![1u8; 600 << 20]);
                hang();
            }
            _ => {}
        }
    }
    // `every-other=FILE` crashes on every other run, counting them in FILE.
    if let Some(path) = faults.iter().find_map(|it| it.strip_prefix("every-other=")) {
        let mut runs = fs::OpenOptions::new().create(true).append(true).open(path).unwrap();
        runs.write_all(b".").unwrap();
        if runs.metadata().unwrap().len() % 2 == 1 {
            process::abort();
        }
    }
    fs::write(output, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
        .unwrap();
}

fn fail(message: &str) -> ! {
    eprintln!("{message}");
    process::exit(1)
}

/// Holds a lock on the file that `FAULTY_LOCK` names, if any, so that a test can see when it dies.
fn hang() -> ! {
    let lock = env::var_os("FAULTY_LOCK").map(|path| fs::File::create(path).unwrap());
    lock.iter().for_each(|file| file.lock().unwrap());
    loop {
        thread::park();
    }
}
