__kernel void spmv(__global const int* restrict row_starts, __global const int* restrict columns,
                   __global const float* restrict values, __global const float* restrict vector,
                   __global float* restrict output) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int entry = row_starts[row], end = row_starts[row + 1]; entry < end; entry++) {
        sum += values[entry] * vector[columns[entry]];
    }
    output[row] = sum;
}
