use proptest::prelude::*;

use super::reader::Reader;
use super::*;
use crate::oracle::Blame;
use crate::oracle::{Assessment, Verdict};

const BOX: &str =
    "********\n*  The tint shader compiler has encountered an unexpected error.  *\n********\n";

fn read(log: impl AsRef<[u8]>) -> Reading {
    Signature::of_log(log.as_ref()).unwrap()
}

#[track_caller]
fn signature(log: impl AsRef<[u8]>) -> Signature {
    match read(&log) {
        Reading::Failure(signature) => signature,
        other => panic!("{other:?}: {}", String::from_utf8_lossy(log.as_ref())),
    }
}

/// `logs.txt` has a signature after each `###`, and logs that give it, with `---` between them.
#[test]
fn each_log_gives_the_signature_of_its_bug() {
    let mut wrong = Vec::new();
    for group in include_str!("logs.txt").split("### ").skip(1) {
        let (expected, logs) = group.split_once('\n').unwrap();
        for log in logs.split("\n---\n").map(|log| log.replace("BOX", BOX)) {
            let found = match read(&log) {
                Reading::Failure(it) if it.is_weak() => format!("weak {it}"),
                Reading::Failure(it) => it.to_string(),
                other => format!("{other:?}"),
            };
            if found != expected {
                wrong.push(format!("{log}\n   gives {found}\n   for   {expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_failure_has_the_cause_that_its_log_has() {
    let frames =
        "/l/libc.so.6(+0x3c050)[0x7f1]\n/l/libvk.so(+0x12)[0x7f2]\n/l/libvk.so(run+0x3)[0x7f3]";
    let dump = format!("p.cc:5 internal compiler error: S = struct {{\n}}\nno such space\n{BOX}");
    let glslang = "error: Error parsing GLSL shader:\nERROR: 0:3: 'x' : Reserved word.";
    let sentence = "loops are too deep\ntint executable returned error: exit status 1";
    for (verdict, detail, log, foreign_end) in [
        (Verdict::Crash, "SIGSEGV: /l/libvk.so(run+0x3)[0x7f3]", frames, "Segmentation fault"),
        (Verdict::Crash, "SIGILL: p.cc:5 internal compiler error: S = struct {", &dump, ""),
        (Verdict::Crash, "SIGABRT: the phi is bad", "the phi is bad", "Aborted (core dumped)"),
        (Verdict::Rejected, "error: Error parsing GLSL shader:", glslang, ""),
        (Verdict::Rejected, "tint executable returned error: exit status 1", sentence, ""),
        (Verdict::Rejected, "gave up", "reading it\ngave up", "exit status 1"),
    ] {
        let ours =
            Signature::of(&Assessment { log: log.into(), ..Assessment::new(verdict, detail) });
        assert_eq!(ours, signature(format!("{log}\n{foreign_end}")));
        assert!(!ours.is_weak(), "{ours}");
    }
}

#[test]
fn a_detail_speaks_where_the_log_does_not() {
    for (verdict, detail, log, cause, is_weak) in [
        (
            Verdict::Rejected,
            "naga's validator: Function [3] 'f' is invalid: Expression [71] is invalid: Type mismatch",
            "Function {\n    error: Mismatch(\n    ),\n}",
            "naga's validator: Type mismatch",
            false,
        ),
        (
            Verdict::Rejected,
            "naga's reader: invalid access Binary { op: Add, left: [2], right: [1] }",
            "",
            "naga's reader: invalid access",
            false,
        ),
        (
            Verdict::InvalidOutput,
            "instruction 88: ID '12[%x_1]' has not been defined\n  %9 = OpIAdd %int %12 %12",
            "error: some chatter",
            "ID %ID has not been defined",
            false,
        ),
        (
            Verdict::Crash,
            "panicked at naga-31.0.1/src/back/spv/mod.rs:7: no block 3",
            "",
            "panicked at back/spv/mod.rs:N: no block N",
            false,
        ),
        (Verdict::Crash, "SIGSEGV: reading the input", "reading the input", "SIGSEGV", true),
        (
            Verdict::Crash,
            "it took more than 9 MiB of memory",
            "busy now",
            "it took more than N MiB of memory",
            true,
        ),
        (Verdict::Rejected, "exit status 3", "", "exit status N", true),
        (Verdict::Mismatch, "pixel 3 is wrong", "", "", true),
    ] {
        let found =
            Signature::of(&Assessment { log: log.into(), ..Assessment::new(verdict, detail) });
        assert_eq!((&*found.cause, found.is_weak()), (cause, is_weak));
    }
}

#[test]
fn the_number_of_a_block_does_not_matter() {
    let [one, other] = ["BB0", "BB12"].map(|block| {
        let detail = format!("RA error found at instruction in {block}");
        Signature::of(&Assessment::new(Verdict::Crash, detail))
    });
    assert_eq!(one, other);
}

#[test]
fn where_naga_notices_a_fault_does_not_matter() {
    let cause = |part: &str, message: &str| {
        let detail = format!("naga's {part}: Function [0] '' is invalid: {message}");
        Signature::of(&Assessment::new(Verdict::Rejected, detail)).cause
    };
    for message in [
        "Expression [4] is invalid: Unable to bitcast the argument to [1]",
        "Expression [3] is invalid: Type resolution failed: Index 3 is out of bounds for expression [2]",
        "Atomic operation is invalid: Operand [6] has invalid type.",
        "Expression [2] is invalid: Argument [2] to Clamp as expression [1] has an invalid type.",
    ] {
        assert_eq!(cause("validator", message), "naga's validator: a value has the wrong type");
    }
    let declared = "naga's WGSL reader: the type of `a` is expected to be `u32`, but got `i32`: definition of `a`";
    assert!(Signature::of(&Assessment::new(Verdict::Rejected, declared)).is_weak());
    for message in [
        "Expression [3] can't be introduced - it's already in scope",
        "Emit statement should not cover [3]",
        "Expression [5] is invalid: Used by a statement before it was introduced into the scope",
    ] {
        let expected = "naga's constant evaluator: an expression is in the wrong scope";
        assert_eq!(cause("constant evaluator", message), expected);
    }
    for message in ["invalid operand count 6 for Load", "invalid operand count 5 for Store"] {
        let expected = "naga's reader: invalid operand count N for a memory access";
        assert_eq!(cause("reader", message), expected);
    }
}

#[test]
fn the_encoding_and_what_a_page_adds_do_not_matter() {
    let log = format!(
        "a/lang/msl/p.cc:5 internal compiler error: $B1: {{ # root\n  }}\n\nno café\n{BOX}"
    );
    let expected = "crash: msl/p.cc:N: no café";
    let each_line = |form: fn(&str) -> String| log.lines().map(form).collect::<String>();
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("{mark}{log}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for form in [
        format!("\u{feff}{log}").into_bytes(),
        log.replace('\n', "\r\n").into(),
        log.replace('\n', "\r").into(),
        log.replace(' ', "\u{a0}").into(),
        each_line(|line| format!("| {line} |\n")).into(),
        each_line(|line| format!("2026-01-02T03:04:05.678Z \x1b[1;31m{line}\x1b[0m\n")).into(),
        [b"\xff\xc0 ".repeat(20_000), b"\n".into(), log.clone().into()].concat(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
    ] {
        assert_eq!(signature(form).to_string(), expected);
    }
    assert_eq!(read(b"\x03\x02\x23\x07\0\0\x01\0error: bad phi"), Reading::Binary);
}

#[test]
fn tints_crash_has_one_signature_without_its_dump() {
    let Some(samples) = isoshade_testing::shared("samples") else { return };
    let [log, pasted] = ["tint-ice.log", "pasted/tint-ice.txt"]
        .map(|name| std::fs::read_to_string(samples.join(name)).unwrap());
    let elsewhere = (log.replace("../../src/tint/lang/msl/", r"C:\a b\src\tint\lang\msl\"))
        .replace(":500 ", ":612 ")
        .replace("QuicksortObject", "Other");
    for log in [log, pasted, elsewhere] {
        assert_eq!(
            signature(log).to_string(),
            "crash: msl/writer/printer/printer.cc:N: unhandled variable address space"
        );
    }
}

#[test]
fn an_endless_recursion_has_one_signature_wherever_it_ends() {
    let trace = |start: usize| {
        let names = ["leaf", "visit", "fold", "walk"];
        let name = |at: usize| if at == 0 { names[start] } else { names[1 + (start + at) % 3] };
        let frames = (0..100).map(|at| format!("#{at} 0x00005555 in {} () at a.c:1\n", name(at)));
        format!("Program received signal SIGSEGV\n{}", frames.collect::<String>())
    };
    for start in 0..4 {
        assert_eq!(signature(trace(start)).cause, "stack overflow [in fold, visit, walk]");
    }
}

#[test]
fn a_users_rules_come_first() {
    let rules: Rules = toml::from_str(
        r#"rules = [
            { pattern = 'E(\d+) in (?<pass>\w+)', cause = 'E$1 in $pass', blame = "mycc" },
            { pattern = 'gave up on .*', verdict = "rejected" },
        ]
        noise = [{ pattern = 'node \w+', with = "a node" }]"#,
    )
    .unwrap();
    for (log, expected) in [
        ("error: no\ngave up on it\n! E12 in fold at 3\nE13 in x", "crash in mycc: E12 in fold"),
        ("! gave up on node abc at 3\nAborted", "rejected: gave up on a node at N"),
        ("error: cannot fold node xyz", "rejected: cannot fold a node"),
    ] {
        let found = Reader::new(&rules).read(log.as_bytes()).unwrap();
        assert_eq!(found, Reading::Failure(expected.parse().unwrap()));
    }
    for wrong in ["pattern = '('", "pattern = 'a*'", "pattern = 'a', verdict = 'pass'"] {
        assert!(toml::from_str::<Rules>(&format!("rules = [{{ {wrong} }}]")).is_err(), "{wrong}");
    }
}

#[test]
fn a_flaky_failure_is_as_weak_as_the_steady_one() {
    for (steady, flaky, is_weak) in [
        ("crash in a: SIGSEGV", "flaky in a: crash: SIGSEGV", true),
        ("mismatch in a", "flaky in a: mismatch", true),
        ("crash in a: bad phi", "flaky in a: crash: bad phi", false),
    ] {
        let found = steady.parse::<Signature>().unwrap().flaky();
        assert_eq!((&*found.to_string(), found.is_weak()), (flaky, is_weak));
    }
}

#[test]
fn an_id_is_fixed_and_is_a_file_name() {
    let blame = Some(Blame { name: "vulkan:../A <b>".to_owned(), ..Default::default() });
    let signature =
        Signature::of(&Assessment { blame, ..Assessment::new(Verdict::Crash, "SIGSEGV") });
    assert_eq!(signature.to_string(), "crash in vulkan:../A <b>: SIGSEGV");
    assert_eq!(signature.id(), "crash-vulkan-a-b-4bbb00728a");
}

#[test]
fn a_panic_that_says_nothing_is_told_apart_by_its_line() {
    let detail = "panicked at src/a.rs:12: index out of bounds: the len is 1 but the index is 2";
    let panic = Assessment::new(Verdict::Crash, detail);
    assert!(Signature::of(&panic).is_weak());
    assert!(!Signature::placed(&panic).is_weak());
}

proptest! {
    #![proptest_config(isoshade_testing::seeded(300))]

    #[test]
    fn a_signature_is_read_back_from_its_text(blame in "[ :\nin]{0,6}", cause in "[ :\nin]{0,6}") {
        let signature = Signature::new(Verdict::DeviceLost, &blame, &cause);
        let json = serde_json::to_string(&signature).unwrap();
        prop_assert_eq!(serde_json::from_str::<Signature>(&json).unwrap(), signature);
    }

    #[test]
    fn a_damaged_log_is_read_without_a_panic(
        start in any::<prop::sample::Index>(),
        damage in prop::collection::vec((0..400usize, "[<>()'\"|é\u{1f600}:\n ]{0,3}"), 0..30),
    ) {
        let all = include_str!("logs.txt");
        let mut pieces: Vec<String> =
            all.chars().skip(start.index(all.len())).take(400).map(String::from).collect();
        for (at, text) in damage {
            if let Some(piece) = pieces.get_mut(at) {
                *piece = text;
            }
        }
        if let Reading::Failure(signature) = read(pieces.concat()) {
            prop_assert_eq!(signature.to_string().parse(), Ok(signature));
        }
    }
}
