float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float series = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f))));
    float tail = 0.3989423f * exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

__kernel void black_scholes(__global const float* restrict spot, __global const float* restrict strike,
                            __global const float* restrict years, __global float2* restrict prices,
                            float rate, float volatility) {
    uint i = get_global_id(0);
    float spread = volatility * sqrt(years[i]);
    float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    float discounted = strike[i] * exp(-rate * years[i]);
    prices[i] = (float2)(spot[i] * n1 - discounted * n2, discounted * (1.0f - n2) - spot[i] * (1.0f - n1));
}
