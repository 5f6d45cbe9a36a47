kernel void add(global uint* data, uint amount) {
    data[get_global_id(0)] += amount;
}

kernel void square(global const float* input, global float* output, uint n) {
    size_t i = get_global_id(0);
    if (i < n) output[i] = input[i] * input[i];
}

kernel void reverse_groups(global int* data, local int* scratch) {
    scratch[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}

kernel __attribute__((reqd_work_group_size(2, 2, 1))) void positions(global uint2* out) {
    uint x = get_global_id(0), y = get_global_id(1);
    out[(y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0)] = (uint2)(x, y);
}

kernel void values(global long* out, char a, ushort b, long c, float4 d, int3 e, constant uchar* f) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d.w; out[4] = e.z; out[5] = f[1];
}

kernel void sample(read_only image2d_t image, sampler_t sampler, global const float2* at, global float4* out) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
}

kernel void invert(read_only image2d_t from, write_only image2d_t to) {
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1.0f - read_imagef(from, exact, at));
}
