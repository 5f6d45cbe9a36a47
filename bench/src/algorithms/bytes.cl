// Each bin has a cell in each bank. A thread reads 16 bytes at a time, with four such loads in flight.
#define COUNT(word) for (uint shift = 0; shift < 32; shift += 8) atomic_inc(own + ((word) >> shift & 255) * 32);
#define COUNT_ALL(v) COUNT(v.x) COUNT(v.y) COUNT(v.z) COUNT(v.w)

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void histogram(global const uchar *restrict bytes, uint n, global uint *counts) {
    local uint cells[256 * 32];
    uint id = get_local_id(0), step = get_global_size(0), i = get_global_id(0);
    local uint *own = cells + id % 32;
    global const uint4 *runs = (global const uint4 *)bytes;
    for (uint at = id; at < 256 * 32; at += 256) cells[at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (; i + 3 * step < n / 16; i += 4 * step) {
        uint4 a = runs[i], b = runs[i + step], c = runs[i + 2 * step], d = runs[i + 3 * step];
        COUNT_ALL(a) COUNT_ALL(b) COUNT_ALL(c) COUNT_ALL(d)
    }
    for (; i < n / 16; i += step) {
        uint4 a = runs[i];
        COUNT_ALL(a)
    }
    if (get_global_id(0) < n % 16) atomic_inc(own + bytes[n / 16 * 16 + id] * 32);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint total = 0;
    for (uint at = 0; at < 32; at++) total += cells[id * 32 + (id + at) % 32];
    atomic_add(counts + id, total);
}
