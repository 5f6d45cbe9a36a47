__kernel void spmv(__global const uint* restrict row_starts, __global const uint* restrict columns,
                   __global const float* restrict values, __global const float* restrict vector,
                   __global float* restrict output) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (uint entry = row_starts[row], end = row_starts[row + 1]; entry < end; entry++) {
        sum += values[entry] * vector[columns[entry]];
    }
    output[row] = sum;
}
