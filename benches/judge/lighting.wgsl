// A sphere over a floor, under four point lights with Blinn-Phong highlights, at 256 × 256 pixels.

@fragment
fn main(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let at = place.xy / 128.0 - 1.0;
    var point = vec3f(at, -0.25);
    var normal = vec3f(0.0, 0.0, 1.0);
    var albedo = mix(vec3f(0.2, 0.3, 0.6), vec3f(0.6, 0.6, 0.5), smoothstep(-1.0, 1.0, at.y));
    let rest = 0.7 - dot(at, at);
    if rest > 0.0 {
        point = vec3f(at, sqrt(rest));
        normal = normalize(point);
        albedo = vec3f(0.8, 0.3, 0.2);
    }
    let eye = normalize(vec3f(0.0, 0.0, 3.0) - point);
    var colour = albedo * 0.05;
    for (var light = 0; light < 4; light++) {
        let towards = vec3f(f32(light & 1) * 3.0 - 1.5, f32(light) - 1.7, 1.3) - point;
        let direction = normalize(towards);
        let diffuse = dot(normal, direction);
        if diffuse > 0.0 {
            let highlight = pow(max(dot(normal, normalize(direction + eye)), 0.0), 32.0);
            colour += (albedo * diffuse + highlight) / (1.0 + 0.3 * dot(towards, towards));
        }
    }
    return vec4f(pow(colour, vec3f(1.0 / 2.2)), 1.0);
}
