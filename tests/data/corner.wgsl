// Red by FragCoord at the top, green by a varying on the left, blue if y grows downwards.
@fragment
fn main(@builtin(position) place: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let down = dpdy(uv.y) > 0.0;
    return vec4f(f32(place.y < 4.0), f32(uv.x < 0.5 && uv.y < 0.25), f32(down), 1.0);
}
