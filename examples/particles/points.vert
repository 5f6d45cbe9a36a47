// After a change: glslangValidator -V points.vert -o points.vert.spv
#version 450

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 velocity;
layout(location = 0) out vec4 glow;

void main() {
    gl_Position = vec4(position, 0.0, 1.0);
    gl_PointSize = 1.0;
    vec3 slow = vec3(0.01, 0.02, 0.06), fast = vec3(0.06, 0.025, 0.01);
    glow = vec4(mix(slow, fast, smoothstep(0.4, 0.9, length(velocity))), 0.0);
}
