__kernel void correlate(__global const float* restrict input, __global const float* restrict filter,
                        __global float* restrict output, int width, int taps) {
    int x = get_global_id(0), y = get_global_id(1), stride = width + taps - 1;
    float sum = 0.0f;
    for (int row = 0; row < taps; row++) {
        for (int column = 0; column < taps; column++) {
            sum += filter[row * taps + column] * input[(y + row) * stride + x + column];
        }
    }
    output[y * width + x] = sum;
}
