use std::collections::BTreeSet;
use std::path::Path;

use super::check::Check;
use super::*;
use crate::config::Config;
use isoshade_choices::Choices;
use isoshade_mutate::transform::Kind;
use isoshade_spirv::{Binary, Op};

fn random_bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut choices = Choices::seeded("bytes", &[seed]);
    (0..count).map(|_| choices.word() as u8).collect()
}

/// The first message that one of some inputs ends with, given the text of a configuration.
fn first_failure(config: &str, check: Check) -> Option<String> {
    let known = Config::parse(Path::new("isoshade.toml"), config).unwrap().known;
    (0..40).find_map(|seed| Harness::Pass.outcome(&random_bytes(seed, 200), check, &known).err())
}

/// What the message says to add to the configuration.
fn entry(message: &str) -> &str {
    &message[message.find("[[known]]").unwrap()..]
}

/// A pass that goes wrong, in the way of `fault`, on modules with branch weights. No reference has
/// them.
fn faulty(fault: fn(&Binary) -> Binary) -> impl Fn(&Candidate) -> Result<bool, check::Failure> {
    move |it| {
        it.compiles(|shader| {
            let module = shader.binary.decode().unwrap();
            let has_weights = module.all(Op::BranchConditional).any(|it| it.operands.len() > 3);
            Some(if has_weights { fault(&shader.binary) } else { shader.binary.clone() })
        })
    }
}

fn without_stores(binary: &Binary) -> Binary {
    let mut module = binary.decode().unwrap();
    module.instructions.retain(|it| it.op != Op::Store);
    module.encode()
}

#[test]
fn each_failure_is_reduced_and_the_entry_that_it_prints_passes_over_it() {
    type Fault = fn(&Binary) -> Binary;
    let faults: [(Fault, _); 4] = [
        (without_stores, "mismatch in pass: after branch-weights\n"),
        (|_| panic!("weights are not lowered"), "weights are not lowered\n"),
        (|_| unreachable!(), "entered unreachable code (line "),
        (|it| it.words()[..20].to_vec().into(), "invalid-output in pass: "),
    ];
    for (fault, says) in faults {
        let message = first_failure("", &faulty(fault)).unwrap();
        assert!(message.contains(says), "{message}");
        assert!(message.contains("with the transformations [branch-weights]:"), "{message}");
        if !says.starts_with("invalid") {
            assert_eq!(first_failure(entry(&message), &faulty(fault)), None);
        }
    }
}

#[test]
fn a_known_bug_does_not_hide_another() {
    let config = "[[known]]\nsignature = 'mismatch in pass: after branch-weights'";
    let message = first_failure(config, &|it| it.compiles(|it| Some(without_stores(&it.binary))));
    assert!(message.unwrap().starts_with("mismatch in pass: on corpus/"));
}

#[test]
fn a_refused_variant_is_not_kept() {
    assert!(pass(b"bytes", |words| words.to_vec()));
    assert!(!pass(b"bytes", |_| Vec::new()));
}

#[test]
fn only_a_valid_program_is_kept_and_a_panic_on_one_is_told() {
    let run = |text: &str| program::through_naga(text.as_bytes(), &Default::default());
    let storing = |value| {
        format!(
            "@group(0) @binding(0) var<storage, read_write> word: u32;
            @compute @workgroup_size(1) fn main() {{ word = {value}; }}"
        )
    };
    assert_eq!(run(&storing("1u")), Ok(true));
    assert_eq!(run(&storing("1.5")), Ok(false));
    // naga takes this without `enable subgroups`.
    assert_eq!(run(&storing("subgroupAdd(1u)")), Ok(false));
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/reports/crash-naga-e5fdf82b9a/minimal.wgsl");
    let message = run(&std::fs::read_to_string(file).unwrap()).unwrap_err();
    assert!(entry(&message).contains("is not cached!"), "{message}");
}

#[test]
fn a_program_that_would_have_no_room_stays_as_it_is() {
    let mut data = *b"x";
    assert_eq!((mutate_wgsl(&mut data, 1, 1, 7), data), (1, *b"x"));
}

#[test]
fn variants_are_faithful_and_use_every_reference_and_nearly_every_kind() {
    let (mut references, mut kinds) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..=u8::MAX {
        let bytes = [vec![seed], random_bytes(seed.into(), 400)].concat();
        let test = Harness::Transformations.test(&bytes);
        references.insert(&test.prepared.name);
        kinds.extend(test.variant.transformations.iter().map(|it| it.kind()));
        let replayed = test.reference.replay(&test.variant.transformations);
        assert_eq!(replayed.module, test.variant.module);
        assert!(seed >= 64 || transformations(&bytes));
    }
    assert_eq!(references.len(), isoshade_scene::corpus::corpus().unwrap().len());
    let missing: Vec<_> = Kind::OF_MODULES.iter().filter(|it| !kinds.contains(it)).collect();
    // A kind that needs another before it in its strand is rare among random bytes.
    assert!(missing.len() <= 3, "{missing:?}");
}

/// The transformations that `bytes` spell out, without the serial numbers in them.
fn recipe(bytes: &[u8]) -> Vec<String> {
    static SERIAL: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#""serial":\d+|@\d+\."#).unwrap());
    let all = Harness::Pass.test(bytes).variant.transformations;
    let json = all.iter().map(|it| serde_json::to_string(it).unwrap());
    json.map(|it| SERIAL.replace_all(&it, "").into_owned()).collect()
}

#[test]
fn one_byte_changed_put_in_or_taken_out_keeps_most_of_the_variant() {
    type Edit = fn(&mut Vec<u8>, usize, u8);
    let edits: [(_, Edit); 3] = [
        ("changed", |bytes, at, byte| bytes[at] = byte),
        ("put in", |bytes, at, byte| bytes.insert(at, byte)),
        ("taken out", |bytes, at, _| drop(bytes.drain(at..=at))),
    ];
    for (name, edit) in edits {
        let (mut kept, mut all) = (0, 0);
        for seed in 0..100 {
            let (mut bytes, mut choices) =
                (random_bytes(seed, 300), Choices::seeded(name, &[seed]));
            let before = recipe(&bytes);
            edit(&mut bytes, choices.between(1, 299), choices.word() as u8);
            let after = recipe(&bytes);
            kept += before.iter().filter(|it| after.contains(it)).count();
            all += before.len();
        }
        println!("one byte {name}: {kept} of {all} transformations are kept");
        assert!(all > 100 * 30 && kept * 100 >= all * 90, "{name}: {kept} of {all}");
    }
}
