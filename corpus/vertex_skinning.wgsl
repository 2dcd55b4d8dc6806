// Blends two bone matrices for each vertex, and lights the result.

struct Skeleton { bones: array<mat3x3f, 4>, light: vec4f }
@group(0) @binding(0) var<uniform> skeleton: Skeleton;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) colour: vec4f,
    @location(1) @interpolate(flat) normal: vec3f,
    @location(2) @interpolate(flat) bones: vec2u,
}

@vertex
fn main(
    @builtin(vertex_index) index: u32,
    @location(0) position: vec4f,
    @location(1) normal: vec3f,
    @location(2) joints: vec2u,
    @location(3) weight: f32,
) -> Vertex {
    let bones = (joints + index) % 4u;
    var skinned = vec3f(0.0);
    for (var i = 0u; i < 2; i++) {
        let share = select(weight, 1.0 - weight, i == 1);
        skinned += skeleton.bones[bones[i]] * normal * share;
    }
    let lit = clamp(dot(skinned, skeleton.light.xyz) * 0.5, 0.125, 1.0);
    return Vertex(position, vec4f(normal * lit, weight), cross(skinned, normal), bones);
}
