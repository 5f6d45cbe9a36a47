__kernel void grey(__global const uchar* restrict pixels, __global uchar* restrict luma) {
    uint i = get_global_id(0);
    luma[i] = (77 * pixels[3 * i] + 150 * pixels[3 * i + 1] + 29 * pixels[3 * i + 2]) >> 8;
}
