use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::*;

use super::*;
use crate::{Binary, Op, Scalar, Version};
use isoshade_testing::shared_files;

const HEAD: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n";

fn error_of(body: &str) -> String {
    assemble(&format!("{HEAD}{body}"), None).unwrap_err().to_string()
}

/// Every kind of operand that needs care.
const AWKWARD: &str = r#"; SPIR-V
; Version: 1.6
; Generator: 0x00080007
; Bound: 40
OpCapability Shader
%1 = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %20 "main"
OpExecutionMode %20 LocalSize 1 2 3
%2 = OpString "a \"b\"; c\\
é"
OpDecorate %13 FPFastMathMode NotNaN|NotInf|NSZ
%3 = OpTypeVoid
%4 = OpTypeFunction %3
%5 = OpTypeInt 64 1
%6 = OpTypeFloat 32
%7 = OpTypeFloat 16
%8 = OpTypeInt 16 1
%9 = OpTypeImage %6 2D 0 0 0 1 Unknown
OpLine %2 1 2
%10 = OpConstant %5 -9223372036854775808
%11 = OpConstant %6 -0x1.80001p+128
%12 = OpConstant %7 0x1p-24
%13 = OpConstant %6 1e-7
%14 = OpConstant %8 -2
%15 = OpSpecConstantOp %5 IAdd %10 %10
%20 = OpFunction %3 DontInline|Pure %4
%21 = OpLabel
%22 = OpExtInst %6 %1 FAbs %13
%23 = OpImageSampleExplicitLod %6 %22 %22 Grad|ConstOffset %22 %22 %10
%24 = OpLoad %6 %22 Volatile|Aligned|MakePointerVisible 4 %14
OpSwitch %10 %30 -4294967297 %30 1 %30
OpLine %2 3 4
%30 = OpLabel
OpReturn
OpFunctionEnd
"#;

/// A string in Latin-1, a Windows line end in a string, and a 16-bit constant with stray bits.
const UNSPELLABLE: &str = "!0x30007 !0x1 !0xe9
%2 = OpString \"a\r\\\nb\"
%3 = OpTypeInt 16 0
!0x4002b !0x3 !0x4 !0x10001
";

#[test]
fn what_the_syntax_cannot_spell_survives_as_raw_words() {
    let module = assemble(&format!("{HEAD}{UNSPELLABLE}"), None).unwrap();
    assert_eq!(module.unknown_opcode(), None);
    assert_eq!(module.instructions[3].string_at(0).0, "a\r\nb");
    assert!(disassemble(&module.encode().decode().unwrap()).ends_with(UNSPELLABLE));
}

#[test]
fn limits_are_named() {
    let nested = (1..=512).map(|id| format!("%{} = OpTypeStruct %{id}\n", id + 1));
    assert_eq!(
        error_of(&format!("%1 = OpTypeBool\n{}", nested.collect::<String>())),
        "515:1: %513 nests types deeper than the limit of 512"
    );
    assert_eq!(
        error_of("%4194303 = OpTypeBool"),
        "1:1: the id bound 4194304 is above the limit of 4194303"
    );
}

#[test]
fn text_survives_the_binary_form() {
    let module = assemble(AWKWARD, None).unwrap();
    assert_eq!(module.version, Version::V1_6);
    assert_eq!(disassemble(&module.encode().decode().unwrap()), AWKWARD);
}

#[test]
fn words_are_those_of_spirv_as() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus").read_dir().unwrap();
    let paths = corpus.map(|entry| entry.unwrap().path());
    let mut texts = vec![AWKWARD.to_owned(), format!("{HEAD}{UNSPELLABLE}")];
    texts.extend(paths.filter(|path| path.extension().is_some_and(|it| it == "spvasm")).map(read));
    assert!(texts.len() > 2, "the corpus has no assembly");
    assert_assembles_as_spirv_as(texts);
}

#[test]
fn other_peoples_words_are_those_of_spirv_as() {
    if isoshade_testing::shared("").is_none() {
        return;
    }
    let paths = ["samples", "public/tint"].map(|folder| shared_files(folder, "spvasm"));
    assert_assembles_as_spirv_as(paths.into_iter().flatten().map(read).collect());
}

fn read(path: PathBuf) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn assert_assembles_as_spirv_as(texts: Vec<String>) {
    let Some(spirv_as) = isoshade_testing::program("spirv-as") else { return };
    let folder = tempfile::tempdir().unwrap();
    for text in texts {
        let (source, output) = (folder.path().join("in.spvasm"), folder.path().join("out.spv"));
        std::fs::write(&source, &text).unwrap();
        let mut command = Command::new(&spirv_as);
        command.arg("--preserve-numeric-ids").arg(&source).arg("-o").arg(&output);
        assert!(command.status().unwrap().success());
        let theirs = Binary::from_bytes(&std::fs::read(&output).unwrap()).unwrap();
        let ours = assemble(&text, None).unwrap().encode();
        assert_eq!(ours.words()[5..], theirs.words()[5..], "{text}");
    }
}

#[test]
fn tints_output_survives_both_forms() {
    if isoshade_testing::shared("").is_none() {
        return;
    }
    for path in shared_files("public/tint", "spvasm") {
        let module = assemble(&std::fs::read_to_string(&path).unwrap(), None)
            .unwrap_or_else(|error| panic!("{}:{error}", path.display()));
        assert_eq!(module.encode().decode().unwrap(), module);
        assert_eq!(assemble(&disassemble(&module), None).unwrap(), module);
    }
}

#[test]
fn named_ids_avoid_the_numbered_ones() {
    let module = assemble(&format!("{HEAD}%a = OpTypeVoid\n%1 = OpTypeFunction %a"), None).unwrap();
    assert!(disassemble(&module).ends_with("%2 = OpTypeVoid\n%1 = OpTypeFunction %2\n"));
}

#[test]
fn an_unknown_opcode_is_carried_through_both_forms() {
    let module = assemble(&format!("{HEAD}!0x3fff0 !0x7 !0x12345\nOpNop"), None).unwrap();
    assert_eq!(module.unknown_opcode(), Some(0xfff0));
    assert_eq!(module.encode().words()[10..], [0x3fff0, 7, 0x12345, 0x10000 | Op::Nop as u32]);
    assert_eq!(module.encode().decode().unwrap(), module);
    assert_eq!(assemble(&disassemble(&module), None).unwrap(), module);
}

#[test]
fn errors_give_the_place_and_the_cause() {
    for (body, expected) in [
        ("%a = OpTypeFlaot 32", "3:6: expected an opcode, found `OpTypeFlaot`"),
        ("%a = OpTypeInt 32", "3:6: OpTypeInt lacks an operand: a 32-bit unsigned integer"),
        ("%a = OpTypeBool 1", "3:17: expected the end of OpTypeBool, found `1`"),
        ("OpTypeBool", "3:1: OpTypeBool needs a result id"),
        ("%a =", "3:4: expected an opcode after `=`"),
        ("OpName %a \"x", "3:11: this string does not end"),
        ("OpName %gone \"x\"", "3:1: %gone is never defined"),
        ("%a = OpTypeBool\n%a = OpTypeVoid", "4:1: %a is defined twice"),
        ("%a = OpTypeStruct %a", "3:1: %a is used before it is defined"),
        (
            "%a = OpTypeInt 8 0 %b = OpConstant %a 256",
            "3:39: expected an 8-bit unsigned integer, found `256`",
        ),
        ("%v = OpTypeVoid\n%f = OpFunction %v None %v", "4:27: the module ends inside a function"),
    ] {
        assert_eq!(error_of(body), expected);
    }
}

#[test]
fn a_binary_cut_anywhere_is_refused() {
    let bytes = assemble(AWKWARD, None).unwrap().encode().to_bytes();
    let complete_before_entry_point = 4 * (5 + 2 + 6 + 3);
    for length in (0..bytes.len()).filter(|&length| length != complete_before_entry_point) {
        let read = Binary::from_bytes(&bytes[..length]).and_then(|binary| binary.decode());
        assert!(read.is_err(), "{length} bytes were taken");
    }
}

#[test]
fn a_bound_of_zero_is_refused_even_where_no_id_is_known() {
    let binary = Binary::from(vec![::spirv::MAGIC_NUMBER, Version::V1_0.word(), 0, 0, 0, 0x1fff0]);
    assert_eq!(binary.decode().unwrap_err().cause, "the id bound is 0");
}

#[test]
fn big_endian_words_are_read() {
    let binary = assemble(AWKWARD, None).unwrap().encode();
    let swapped: Vec<u8> = binary.words().iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(Binary::from_bytes(&swapped).unwrap(), binary);
}

proptest! {
    #![proptest_config(isoshade_testing::seeded(2000))]

    #[test]
    fn every_float_survives_text(bits: u64, width in prop::sample::select(&[16u8, 32, 64]), clear in 0..64u32) {
        let bits = (bits >> clear | bits & 1 << 63) >> (64 - width);
        for bits in [bits, !bits & u64::MAX >> (64 - width)] {
            let ty = Scalar::Float(width);
            prop_assert_eq!(number::parse(&number::print(bits, ty), ty), Some(bits));
        }
    }

    #[test]
    fn a_damaged_binary_is_refused_or_kept_whole(at: prop::sample::Index, flip in 0..32u32) {
        let mut words = assemble(AWKWARD, None).unwrap().encode().words().to_vec();
        let at = 5 + at.index(words.len() - 5);
        words[at] ^= 1 << flip;
        let binary = Binary::from(words);
        if let Ok(module) = binary.decode() {
            prop_assert_eq!(module.encode(), binary);
            prop_assert_eq!(assemble(&disassemble(&module), None), Ok(module));
        }
    }
}
