// Matrices are stored row by row. REAL is float or double. Grids are padded to whole groups.

#define TILE 16

// c = a * b, where a is m by k and b is k by n. Each group keeps a tile of both in local memory.
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void product(global const REAL* a, global const REAL* b, global REAL* c, uint m, uint k, uint n) {
    local REAL a_tile[TILE][TILE], b_tile[TILE][TILE];
    size_t column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    REAL sum = 0;
    for (size_t start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++) sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

// y = a * x, with one group for each row. The group's size is a power of two, and `sums` has as many elements.
kernel void matrix_vector(global const REAL* a, global const REAL* x, global REAL* y, uint columns, local REAL* sums) {
    size_t row = get_group_id(0), lane = get_local_id(0);
    REAL sum = 0;
    for (size_t i = lane; i < columns; i += get_local_size(0)) sum += a[row * columns + i] * x[i];
    sums[lane] = sum;
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) sums[lane] += sums[lane + step];
    }
    if (lane == 0) y[row] = sums[0];
}

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void transpose(global const REAL* a, global REAL* transposed, uint rows, uint columns) {
    size_t column = get_global_id(0), row = get_global_id(1);
    if (row < rows && column < columns) transposed[column * rows + row] = a[row * columns + column];
}
