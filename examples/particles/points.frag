// After a change: glslangValidator -V points.frag -o points.frag.spv
#version 450

layout(location = 0) in vec4 glow;
layout(location = 0) out vec4 colour;

void main() {
    colour = glow;
}
