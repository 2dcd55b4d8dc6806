//! Bad input gets the file, the place and the cause, and exit status 2.

use crate::harness::{Sandbox, has_tools, ours};

/// A sandbox with bad files, and how the message about each starts.
fn bad_files() -> (Sandbox, Vec<&'static str>) {
    let sandbox = Sandbox::new();
    for name in ["good.spv", "good.spvasm"] {
        sandbox.run("convert {} -o {}", &[&ours("tests/data/corner.wgsl"), &name]).ends_with(0);
    }
    let (binary, text) = (sandbox.read("good.spv"), sandbox.text("good.spvasm"));
    sandbox.write("bad/empty.spv", "");
    sandbox.write("bad/blank.spvasm", "\n");
    sandbox.write("bad/cut.spv", &binary[..32]);
    sandbox.write("bad/odd.spv", &binary[..30]);
    sandbox.write("bad/text.spv", "hello");
    sandbox.write("bad/cut.spvasm", "OpCapability Shader\nOpMemoryModel Logical");
    sandbox.write("bad/invalid.spvasm", text.replacen("OpFOrdLessThan", "OpSLessThan", 1));
    sandbox.write("bad/syntax.wgsl", "\nfn main( {");
    sandbox.write("bad/no-entry.wgsl", "fn f() {}");
    sandbox.write("bad/typo.frag", "#version 450\nvoid main() {\n  colour = 1;\n}");
    sandbox.write("bad/cut.amber", "#!amber\nSHADER fragment f SPIRV-ASM\nOpCapability");
    let messages = vec![
        "bad/empty.spv: byte 0: the file is empty",
        "bad/blank.spvasm:1:1: the module has no instructions",
        "bad/cut.spv: byte 28: the module is cut off in the middle of an instruction",
        "bad/odd.spv: byte 28: the module is cut off in the middle of a word",
        "bad/text.spv: byte 0: this is not SPIR-V",
        "bad/cut.spvasm:2:1: OpMemoryModel lacks an operand",
        "bad/invalid.spvasm: it is not valid: instruction ",
        "bad/syntax.wgsl:2:10: expected a name",
        "bad/no-entry.wgsl: it has no entry point",
        "bad/typo.frag:3: glslang: 'colour' : undeclared identifier",
        "bad/cut.amber:2:28: this has no END",
    ];
    (sandbox, messages)
}

#[test]
fn every_command_names_the_file_the_place_and_the_cause() {
    if !has_tools() {
        return;
    }
    let (sandbox, messages) = bad_files();
    for message in messages.into_iter().chain(["gone.spv: cannot read it"]) {
        let file = message.split(':').next().unwrap();
        for line in ["run {} -t interp", "mutate {} --out v", "compare good.spv {} -t interp"] {
            let ran = sandbox.run(line, &[&file]).ends_with(2);
            assert!(ran.stderr.starts_with(&format!("error: {message}")), "{line}: {ran:?}");
        }
        assert!(sandbox.run("fuzz {} -t interp", &[&file]).ends_with(2).stderr.contains(file));
        assert!(
            sandbox
                .run("check {}", &[&file])
                .ends_with(2)
                .stdout
                .starts_with(&format!("{file}: unusable: "))
        );
    }
}

#[test]
fn bad_files_in_a_corpus_are_reported_and_skipped() {
    if !has_tools() {
        return;
    }
    let (sandbox, messages) = bad_files();
    sandbox.write("bad/deeper/good.spv", sandbox.read("good.spv"));
    let ran = sandbox.run("fuzz bad -t interp --tests 5 --seed 1 --json", &[]).ends_with(0);
    assert_eq!(ran.json()["tests"], 5);
    for message in messages {
        assert!(ran.stderr.contains(&format!("skipped {message}")), "{message}: {ran:?}");
    }
    assert_eq!(sandbox.run("run bad -t interp --json", &[]).ends_with(2).json()["verdict"], "pass");
}

#[test]
fn a_damaged_recipe_is_refused() {
    let sandbox = Sandbox::new();
    let shader = ours("tests/data/corner.wgsl");
    sandbox.run("mutate {} --out v", &[&shader]).ends_with(0);
    let recipe = sandbox.text("v/0.recipe.json");
    for (text, message) in [
        (recipe[..200].to_owned(), "not a recipe: EOF while parsing"),
        (
            recipe.replacen("\"format_version\": 1", "\"format_version\": 99", 1),
            "the recipe has format_version 99",
        ),
        (recipe.replacen("\"shader\": 0", "\"shader\": 9", 1), "the scene has no shader 9"),
    ] {
        sandbox.write("r.json", text);
        let ran = sandbox.run("replay {} r.json -o a.spv", &[&shader]).ends_with(2);
        assert!(ran.stderr.starts_with(&format!("error: r.json: {message}")), "{ran:?}");
    }
}

#[test]
fn a_report_of_a_later_format_or_of_none_is_refused() {
    let sandbox = Sandbox::new();
    for (text, message) in [
        (r#"{ "format_version": 2 }"#, "its format_version is 2; this isoshade reads 1"),
        ("[]", "it is not a JSON object"),
    ] {
        sandbox.write("r/report.json", text);
        for line in ["verify r", "triage r/report.json"] {
            let ran = sandbox.run(line, &[]).ends_with(2);
            assert!(ran.stderr.contains(message), "{line}: {ran:?}");
        }
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_the_environments_fault() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let ran = sandbox.run("fuzz -t interp --tests 1 --out file/o", &[]).ends_with(3);
    assert!(ran.stderr.contains("cannot write file/o"), "{ran:?}");
}

#[test]
fn text_is_read_as_any_system_saves_it() {
    let sandbox = Sandbox::new();
    sandbox.run("convert {} -o clean.amber", &[&ours("tests/data/corner.wgsl")]).ends_with(0);
    let clean = sandbox.text("clean.amber");
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [crlf, cr] = ["\r\n", "\r"].map(|end| clean.replace('\n', end).into_bytes());
    for saved in [utf16, crlf, cr, format!("\u{feff}{}", clean.trim_end()).into_bytes()] {
        sandbox.write("saved.amber", saved);
        sandbox.run("convert saved.amber -o again.amber", &[]).ends_with(0);
        assert_eq!(sandbox.text("again.amber"), clean);
    }
}
