__kernel void syrk(__global const float* restrict a, __global float* restrict c, float alpha, float beta, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    c[row * n + column] *= beta;
    for (int k = 0; k < n; k++) {
        c[row * n + column] += alpha * a[row * n + k] * a[column * n + k];
    }
}
