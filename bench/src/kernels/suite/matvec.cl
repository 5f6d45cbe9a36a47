__kernel void matvec(__global const float* restrict matrix, __global const float* restrict vector,
                     __global float* restrict output, int columns) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int column = 0; column < columns; column++) {
        sum += matrix[row * columns + column] * vector[column];
    }
    output[row] = sum;
}
