__kernel void neighbour_lists(__global const float* restrict positions, __global const uint* restrict counts,
                              __global const uint* restrict neighbours, __global float* restrict forces, int n,
                              int room, float cutoff) {
    int i = get_global_id(0);
    if (i >= n) return;
    float3 own = vload3(i, positions), force = 0.0f;
    for (uint k = 0, count = counts[i]; k < count; k++) {
        float3 apart = own - vload3(neighbours[i * room + k], positions);
        float squared = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z;
        if (squared < cutoff * cutoff) {
            float inverse = 1.0f / squared, sixth = inverse * inverse * inverse;
            force += 24.0f * sixth * (2.0f * sixth - 1.0f) * inverse * apart;
        }
    }
    vstore3(force, i, forces);
}
