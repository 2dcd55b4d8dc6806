//! What driver teams keep their shaders in: Fossilize's archives, and `.shader_test` files.

use std::io::Write;

use crate::harness::{Sandbox, has_tools, ours};

const HEADER: &[u8] = b"\x81FOSSILIZEDB\0\0\0\x06";

/// An entry of an archive.
fn entry(tag: u32, hash: u64, payload: &[u8], is_deflated: bool) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    encoder.write_all(payload).unwrap();
    let (stored, mut checksum) = (
        if is_deflated { encoder.finish().unwrap() } else { payload.to_vec() },
        flate2::Crc::new(),
    );
    checksum.update(&stored);
    let sizes =
        [stored.len() as u32, 1 + u32::from(is_deflated), checksum.sum(), payload.len() as u32];
    [
        format!("{tag:024x}{hash:016x}").as_bytes(),
        sizes.map(u32::to_le_bytes).as_flattened(),
        &stored,
    ]
    .concat()
}

/// The payload of the entry for a module.
fn payload(hash: u64, module: &[u8]) -> Vec<u8> {
    let mut words = Vec::new();
    for mut word in module.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)) {
        while word > 0x7f {
            words.push(word as u8 | 0x80);
            word >>= 7;
        }
        words.push(word as u8);
    }
    let own = serde_json::json!({ "flags": 0, "codeSize": module.len(), "varintOffset": 0, "varintSize": words.len() });
    let json =
        serde_json::json!({ "version": 6, "shaderModules": { format!("{hash:016x}"): own } });
    [json.to_string().as_bytes(), &[0], &words].concat()
}

#[test]
fn an_archive_is_a_folder_of_its_modules() {
    let sandbox = Sandbox::new();
    sandbox.run("convert {} -o a.spv", &[&ours("corpus/crc32.spvasm")]).ends_with(0);
    let module = sandbox.read("a.spv");
    let [plain, deflated] = [(1, false), (0xab, true)]
        .map(|(hash, is_deflated)| entry(4, hash, &payload(hash, &module), is_deflated));
    // A pipeline lies between them, and the last entry is cut off.
    let archive = [
        HEADER,
        &plain,
        &entry(7, 2, b"{}", false),
        &deflated,
        &entry(4, 3, &payload(3, &module), false)[..99],
    ]
    .concat();
    sandbox.write("caches/game.foz", &archive);
    let lines = sandbox.run("check caches --json", &[]).ends_with(0).lines();
    let names = Vec::from_iter(lines.iter().map(|it| it["file"].as_str().unwrap()));
    assert_eq!(
        names,
        ["caches/game.foz/0000000000000001.spv", "caches/game.foz/00000000000000ab.spv"]
    );
    for name in names {
        sandbox.run("convert {} -o b.spv", &[&name]).ends_with(0);
        assert_eq!(sandbox.read("b.spv"), module);
    }
    assert_eq!(
        sandbox.run("fuzz caches/game.foz -t interp --tests 4 --json", &[]).ends_with(0).json()["verdicts"]
            ["interp"]["pass"],
        4
    );

    let mut flipped = archive.clone();
    flipped[HEADER.len() + plain.len() - 1] ^= 1;
    for (bytes, cause) in [
        (
            &flipped[..],
            "bad.foz/0000000000000001.spv: unusable: cannot read it: its checksum is wrong",
        ),
        (b"PK", "bad.foz: unusable: it does not start as an archive of Fossilize does"),
        (b"\x81FOSSILIZEDB\0\0\0\x07", "format 7 is not read"),
        (HEADER, "holds no shader modules"),
        (&[HEADER, &[b'?'; 60]].concat(), "the entry at byte 16 is damaged"),
    ] {
        sandbox.write("bad.foz", bytes);
        let ran = sandbox.run("check bad.foz", &[]).ends_with(2);
        assert!(ran.stdout.contains(cause), "{ran:?}");
    }
}

const OLD_STYLE: &str = "[require]
GLSL >= 1.20

[vertex shader]
void main() {
    gl_Position = ftransform();
    gl_TexCoord[0] = gl_MultiTexCoord0 + vec4(gl_NormalMatrix * gl_Normal, 0.0);
}

[fragment shader]
#extension GL_ARB_texture_rectangle : enable
uniform sampler1D sampler;
uniform sampler2DRectShadow depths;
void main() {
    gl_FragData[0] = texture1D(sampler, gl_TexCoord[0].x) * shadow2DRect(depths, gl_TexCoord[0].xyz).r;
}

[fragment shader]
#version 130
#if __VERSION__ >= 130
out vec4 colour;
#else
#define colour gl_FragColor
#endif
void main() { colour = gl_FragCoord / 16.0; }

[test]
link success
";

#[test]
fn each_shader_of_a_shader_test_is_a_scene() {
    if !has_tools() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("db/1.shader_test", OLD_STYLE);
    let lines = sandbox.run("check db --json", &[]).ends_with(0).lines();
    assert!(
        lines.len() == 3 && lines.iter().all(|it| it["components"]["constrained"] != 0),
        "{lines:?}"
    );

    sandbox.write("2.shader_test", OLD_STYLE.replace("gl_FragCoord", "nothing"));
    assert!(
        sandbox
            .run("check 2.shader_test", &[])
            .ends_with(2)
            .stdout
            .contains("line 25: glslang: 'nothing'")
    );
    sandbox.write("3.shader_test", "[vertex program]\n!!ARBvp1.0\nEND\n");
    assert!(
        sandbox
            .run("check 3.shader_test", &[])
            .stdout
            .contains("unsupported: a .shader_test with no section of GLSL")
    );
}
