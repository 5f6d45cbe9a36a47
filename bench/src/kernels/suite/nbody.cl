__kernel void nbody(__global const float4* restrict bodies, __global float4* restrict accelerations, int n) {
    int i = get_global_id(0);
    float4 body = bodies[i];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
        float inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    accelerations[i] = (float4)(ax, ay, az, 0.0f);
}
