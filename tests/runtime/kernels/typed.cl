#include "include/real.h"

typedef struct { float position; int hits; } Particle;

/* kernel void not_a_kernel(int n) */
__kernel void scale(__global const real* restrict input, __global real* output, real N) {
    output[get_global_id(0)] = input[get_global_id(0)] * N + OFFSET;
}

__kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void hit(global Particle* particles, Particle step, local int* type) {
    type[get_local_id(0)] = particles[get_global_id(0)].hits;
    barrier(CLK_LOCAL_MEM_FENCE);
    particles[get_global_id(0)].position += step.position;
    particles[get_global_id(0)].hits = type[3 - get_local_id(0)] + step.hits;
}

kernel void corner(image2d_t image, sampler_t sampler, global float4* out) {
    *out = read_imagef(image, sampler, (float2)(0.0f, 0.0f));
}
