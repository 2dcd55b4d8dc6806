//! The bodies of the cargo-fuzz targets for the readers that are private to this module.

use std::sync::LazyLock;

use super::language::{self, Language};
use super::{Input, beside, contents, decode, glsl, pasted};
use crate::{Shader, Stage};

/// Does to `bytes` all that comes before a language's own reader.
pub fn recognise(bytes: &[u8]) {
    let decoded = pasted::with_line_feeds(decode(bytes));
    let text = pasted::clean(&decoded);
    assert_eq!(text.lines().count(), decoded.lines().count(), "lines keep their numbers");
    let parts = pasted::modules(&text);
    assert!(text.ends_with(&parts.iter().map(|&(part, _)| part).collect::<String>()));
    language::is_log(&text);
    pasted::plain(&text);
    if let Some(Language::Glsl(stage)) = Language::of_text(&text) {
        super::compatibility::without_fixed_functions(&glsl::modernised(&text, stage), stage);
    }
}

/// Reads `bytes` as the file beside a shader, and gives its inputs to a shader of each stage.
pub fn give_inputs(bytes: &[u8]) {
    static SHADERS: LazyLock<Vec<Shader>> = LazyLock::new(|| {
        let source = "struct S { a: f32, b: mat2x3f, c: array<vec2i, 2>, d: array<vec2u> }
            @group(0) @binding(0) var<storage> s: S;
            @group(0) @binding(1) var t: texture_2d<f32>;
            fn f(v: vec2f) -> vec4f { return textureLoad(t, vec2i(v), 0) * s.a; }
            @compute @workgroup_size(1) fn c() { _ = f(vec2f()); }
            @vertex fn v(@location(0) p: vec2f) -> @builtin(position) vec4f { return f(p); }
            @fragment fn g(@location(0) q: vec2f) -> @location(0) vec4f { return f(q); }";
        let all = contents("a.wgsl".as_ref(), source.as_bytes()).expect("it is fixed");
        let shader = |input| if let Input::Bare(shader) = input { Some(shader) } else { None };
        all.into_iter().filter_map(|loaded| shader(loaded.input)).collect()
    });
    let Ok(given) = beside::parse(&decode(bytes), false) else { return };
    // A large frame is within the limits, and only slow.
    let is_quick = given.frame.is_none_or(|[width, height]| width * height <= 4096);
    for shader in SHADERS.iter().filter(|it| is_quick || it.stage != Stage::Fragment) {
        let _ = given.scene(shader);
    }
}
