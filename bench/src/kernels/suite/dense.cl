__kernel void dense(__global const float* restrict inputs, __global const float* restrict weights,
                    __global const float* restrict biases, __global float* restrict output, int width, int units) {
    int i = get_global_id(0), sample = i / units, unit = i % units;
    float sum = biases[unit];
    for (int k = 0; k < width; k++) {
        sum += inputs[sample * width + k] * weights[k * units + unit];
    }
    output[i] = fmax(sum, 0.0f);
}
