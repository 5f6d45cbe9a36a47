__kernel void mandelbrot(__global uint* restrict steps, uint width, float scale, uint limit) {
    uint x = get_global_id(0), y = get_global_id(1);
    float c_re = x * scale - 2.0f, c_im = y * scale - 1.5f;
    float re = 0.0f, im = 0.0f;
    uint step = 0;
    while (step < limit && re * re + im * im <= 4.0f) {
        float next = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next;
        step++;
    }
    steps[y * width + x] = step;
}
