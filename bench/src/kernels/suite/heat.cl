__kernel void heat(__global const float* restrict input, __global float* restrict output, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1) {
        int i = (z * n + y) * n + x, plane = n * n;
        float around = input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + input[i - plane] + input[i + plane];
        output[i] = 0.4f * input[i] + 0.1f * around;
    }
}
