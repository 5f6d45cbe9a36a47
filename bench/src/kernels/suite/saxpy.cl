__kernel void saxpy(float a, __global const float* restrict x, __global float* restrict y, uint n) {
    uint i = get_global_id(0);
#ifdef PADDED
    if (i >= n) return;
#endif
    y[i] += a * x[i];
}
