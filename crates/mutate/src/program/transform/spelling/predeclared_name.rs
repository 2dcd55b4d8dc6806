//! A declaration is renamed to a predeclared name, which it then hides.
//!
//! Nothing in its scope means the predeclared one.

use crate::program::transform::kit::*;

const NAMES: &str = "abs all array bitcast bool clamp dot f16 f32 function i32 length mat2x2 max min private \
    ptr read rgba8unorm sampler select sign step storage vec2 vec3f vec4 write";

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a declaration the name of a built-in function or type";
    const EXAMPLE: &str = "let x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let name = edit.pick(&Vec::from_iter(NAMES.split(' ')))?;
        rename(site, edit, name)
    }
}
