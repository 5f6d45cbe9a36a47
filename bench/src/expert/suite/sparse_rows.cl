// The host cuts the rows into blocks of at most BLOCK entries, and each group takes one. Its threads multiply
// neighbouring entries, and then each sums a row. A longer row is a block of its own, which they sum as a tree.
__kernel void sparse_rows(__global const uint* restrict blocks, __global const uint* restrict row_starts,
                          __global const uint* restrict columns, __global const float* restrict values,
                          __global const float* restrict vector, __global float* restrict output) {
    __local float terms[BLOCK];
    uint thread = get_local_id(0), first = blocks[get_group_id(0)], last = blocks[get_group_id(0) + 1];
    uint start = row_starts[first], end = row_starts[last];
    bool one_row = last == first + 1;
    if (one_row) {
        float sum = 0.0f;
        #pragma unroll 8
        for (uint entry = start + thread; entry < end; entry += GROUP) sum += values[entry] * vector[columns[entry]];
        terms[thread] = sum;
    } else {
        #pragma unroll
        for (uint place = 0; place < BLOCK; place += GROUP) {
            uint entry = min(start + place + thread, end - 1);
            terms[place + thread] = values[entry] * vector[columns[entry]];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (one_row) {
        for (uint distance = GROUP / 2; distance > 0; distance /= 2) {
            if (thread < distance) terms[thread] += terms[thread + distance];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (thread == 0) output[first] = terms[0];
        return;
    }
    for (uint row = first + thread; row < last; row += GROUP) {
        float sum = 0.0f;
        for (uint entry = row_starts[row], stop = row_starts[row + 1]; entry < stop; entry++) sum += terms[entry - start];
        output[row] = sum;
    }
}
