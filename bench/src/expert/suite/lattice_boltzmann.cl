// Each of the nine directions has a plane of its own.
__kernel void lattice_boltzmann(__global const float* restrict planes, __global float* restrict next, int width,
                                int height, float rate) {
    const int east[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, north[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    int x = get_global_id(0), y = get_global_id(1), n = width * height;
    int columns[3] = {x + 1 == width ? 0 : x + 1, x, x == 0 ? width - 1 : x - 1};
    int rows[3] = {y + 1 == height ? 0 : y + 1, y, y == 0 ? height - 1 : y - 1};
    float f[9], density = 0.0f;
    #pragma unroll
    for (int k = 0; k < 9; k++) {
        f[k] = planes[k * n + rows[north[k] + 1] * width + columns[east[k] + 1]];
        density += f[k];
    }
    float u = (f[1] + f[5] + f[8] - (f[3] + f[6] + f[7])) / density;
    float v = (f[2] + f[5] + f[6] - (f[4] + f[7] + f[8])) / density;
    #pragma unroll
    for (int k = 0; k < 9; k++) {
        float weight = k == 0 ? 4.0f / 9.0f : k < 5 ? 1.0f / 9.0f : 1.0f / 36.0f;
        float along = east[k] * u + north[k] * v;
        float equilibrium = weight * density * (1.0f + 3.0f * along + 4.5f * along * along - 1.5f * (u * u + v * v));
        next[k * n + y * width + x] = f[k] + rate * (equilibrium - f[k]);
    }
}
