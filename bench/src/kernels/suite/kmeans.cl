__kernel void kmeans(__global const float* restrict points, __global const float* restrict centres,
                     __global uint* restrict nearest, int clusters, int features) {
    int i = get_global_id(0);
    int best = 0;
    float best_distance = FLT_MAX;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float distance = 0.0f;
        for (int feature = 0; feature < features; feature++) {
            float difference = points[i * features + feature] - centres[cluster * features + feature];
            distance += difference * difference;
        }
        if (distance < best_distance) {
            best = cluster;
            best_distance = distance;
        }
    }
    nearest[i] = best;
}
