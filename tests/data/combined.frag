#version 450
layout(binding = 2) uniform sampler2D picture;
layout(binding = 3) uniform Params { float shift; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() { colour = texture(picture, uv) * shift; }
