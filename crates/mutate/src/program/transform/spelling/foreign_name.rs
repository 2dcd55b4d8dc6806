//! A declaration or a member is renamed to a word of HLSL, MSL or GLSL that WGSL leaves free.

use crate::program::transform::kit::*;

const NAMES: &str = "AppendStructuredBuffer Buffer ConstantBuffer M_PI NAN RWTexture2D SV_Position \
    SamplerState Texture2D and asuint assert bitfieldExtract buffer bvec2 cbuffer centroid char constant \
    device double dword flat float float3 float4x4 frac fragment gl_FragCoord gl_Position half highp_ image2D \
    in inout input int int2 invariant ivec3 kernel lerp line long main mat4 matrix metal mod_ mul not or out \
    output point private_ rsqrt sample sampler2D short signed size_t string technique texture thread \
    threadgroup triangle uint uint4 unsigned uvec4 vector vertex void xor";

forms!(Plain);

impl Rewrite for Form {
    const SUMMARY: &str = "Gives a declaration a name that another language reserves";
    const EXAMPLE: &str = "let x = out[1]; out[0] = x;";

    fn apply(self, site: Site, edit: &mut Edit) -> Option<()> {
        let name = edit.pick(&Vec::from_iter(NAMES.split(' ')))?;
        rename(site, edit, name)
    }
}
