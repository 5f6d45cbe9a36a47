__kernel void jacobi(__global const float* restrict input, __global float* restrict output, uint width, uint height) {
    uint x = get_global_id(0), y = get_global_id(1);
    uint i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        output[i] = input[i];
        return;
    }
    output[i] = 0.25f * (input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
}
