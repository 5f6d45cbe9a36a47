__constant float WEIGHTS[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

__kernel void blur(__global const float* restrict input, __global float* restrict output, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int row = clamp(y + dy, 0, height - 1);
            int column = clamp(x + dx, 0, width - 1);
            sum += WEIGHTS[dy + 2] * WEIGHTS[dx + 2] * input[row * width + column];
        }
    }
    output[y * width + x] = sum;
}
