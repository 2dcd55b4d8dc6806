//! A compiler from SPIR-V to SPIR-V that copies its input, but for the faults that it is asked to
//! have: `faulty_compiler IN OUT [FAULT]...`. The tests give it to `--compiler`.
//!
//! The faults `all` and `second` each stand for a set of `faults/`, which `--list` and `--list second`
//! print with their verdicts. The blunt ones in this file test how a misbehaving program is handled.

mod faults;

use std::io::Write;
use std::{env, fs, process, thread};

use faults::module::{COPY_OBJECT, ENTRY_POINT, FRAGMENT, LOGICAL_NOT, Module, SELECT};
use faults::second::SECOND;
use faults::{Effect, FAULTS, TWINS};

const BINDING: u32 = 33;

const DECORATE: u32 = 71;
const IN_BOUNDS_ACCESS_CHAIN: u32 = 66;
const STORE: u32 = 62;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if arguments.first().is_some_and(|it| it == "--list") {
        let set = if arguments.len() > 1 { &SECOND[..] } else { &FAULTS[..] };
        return set.iter().for_each(|(name, effect)| println!("{name} {}", effect.verdict()));
    }
    let [input, output, faults @ ..] = &arguments[..] else { panic!("usage: IN OUT [FAULT]...") };
    let has = |fault: &str| faults.iter().any(|it| it == fault);
    let bytes = fs::read(input).unwrap();
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let mut module = Module::decode(&words);

    let sets = [("all", &FAULTS[..]), ("second", &SECOND), ("twins", &TWINS)].into_iter();
    let chosen =
        sets.flat_map(|(set, all)| all.iter().filter(move |(name, _)| has(name) || has(set)));
    for (_, effect) in chosen {
        match (effect.apply(&mut module), effect) {
            (Ok(()), _) => {}
            (Err(message), Effect::Rejected(_)) => fail(&message),
            (Err(message), _) => {
                eprintln!("{message}");
                process::abort();
            }
        }
    }

    for (at, inst) in module.instructions.iter_mut().enumerate() {
        match inst.op {
            LOGICAL_NOT if has("drop-not") => inst.op = COPY_OBJECT,
            IN_BOUNDS_ACCESS_CHAIN if has("abort-on-in-bounds") => {
                eprintln!("lower.cc:{at}: Assertion `chain %{} is plain' failed.", inst.words[1]);
                process::abort();
            }
            IN_BOUNDS_ACCESS_CHAIN if has("die-in-two-places") => lower_chain(),
            COPY_OBJECT if has("die-in-two-places") => propagate_copy(),
            SELECT if has("hang-on-select") => hang(),
            DECORATE if has("rebind") && inst.words[1] == BINDING => inst.words[2] += 1,
            ENTRY_POINT if has("abort-on-fragment") && inst.words[0] == FRAGMENT => {
                process::abort()
            }
            STORE if has("swap-store") => inst.words.swap(0, 1),
            _ => {}
        }
    }
    if has("drop-stores") {
        module.instructions.retain(|it| it.op != STORE);
    }
    if has("spoil-on-in-bounds") && module.all(IN_BOUNDS_ACCESS_CHAIN).next().is_some() {
        module.spoil();
    }

    let mut words = module.encode();
    // `if-large` spares isoshade's plainest scenes what follows, so that the compiler is not broken.
    for fault in faults.iter().take_while(|it| *it != "if-large" || module.instructions.len() > 45)
    {
        match fault.as_str() {
            "hang" => hang(),
            "refuse" => fail("error: <b>`no`</b> thanks"),
            "admit" => fail("error: loops are not supported"),
            "silent" => return,
            "missing" => process::exit(127),
            "garble" => words.insert(words.len() - 2, 0x1fff0),
            "slow-abort" => {
                thread::sleep(std::time::Duration::from_millis(700));
                process::abort();
            }
            "dawdle" => thread::sleep(std::time::Duration::from_millis(900)),
            "truncate" => words.truncate(words.len() - 3),
            "flood" => (0..200_000).for_each(|_| println!("{}", "chatter ".repeat(16))),
            "eat-memory" => {
                let _meal = std::hint::black_box(vec![1u8; 600 << 20]);
                hang();
            }
            _ => {}
        }
    }
    // `every-other=FILE` crashes on every other run, counting them in FILE; `only-fifth=FILE` once.
    let run = |name| {
        let path = faults.iter().find_map(|it| it.strip_prefix(name))?;
        let mut runs = fs::OpenOptions::new().create(true).append(true).open(path).unwrap();
        runs.write_all(b".").unwrap();
        Some(runs.metadata().unwrap().len())
    };
    if run("every-other=").is_some_and(|it| it % 2 == 1) || run("only-fifth=") == Some(5) {
        process::abort();
    }
    fs::write(output, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
        .unwrap();
}

#[inline(never)]
fn lower_chain() {
    std::hint::black_box(1);
    process::abort();
}

#[inline(never)]
fn propagate_copy() {
    std::hint::black_box(2);
    process::abort();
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
