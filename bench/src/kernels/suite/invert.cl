__kernel void invert(__global const uchar* restrict input, __global uchar* restrict output) {
    uint i = get_global_id(0);
    output[i] = 255 - input[i];
}
