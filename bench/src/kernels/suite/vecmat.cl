__kernel void vecmat(__global const float* restrict vector, __global const float* restrict matrix,
                     __global float* restrict output, int rows, int columns) {
    int column = get_global_id(0);
    float sum = 0.0f;
    for (int row = 0; row < rows; row++) {
        sum += vector[row] * matrix[row * columns + column];
    }
    output[column] = sum;
}
