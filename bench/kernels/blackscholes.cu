// Abramowitz and Stegun, formula 26.2.17.
__device__ inline float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float poly =
        k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * __expf(-0.5f * d * d) * poly;
    return d > 0 ? 1.0f - tail : tail;
}

__global__ void blackscholes(const float *__restrict__ spot, const float *__restrict__ strike,
                             const float *__restrict__ years, float *__restrict__ call,
                             float *__restrict__ put, float rate, float vol, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float s = spot[i], k = strike[i], t = years[i], spread = vol * sqrtf(t);
    float d1 = (__logf(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
    float discounted = k * __expf(-rate * t);
    float price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = price;
    put[i] = price - s + discounted;
}
