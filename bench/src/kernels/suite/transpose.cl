__kernel void transpose(__global const float* restrict input, __global float* restrict output, uint width, uint height) {
    uint x = get_global_id(0), y = get_global_id(1);
    output[x * height + y] = input[y * width + x];
}
