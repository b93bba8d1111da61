// Simulation and finance.
#include "tasks.isph"

static inline float normal_cdf(float d) {
    const float k = rcp(1 + 0.2316419f * abs(d));
    const float poly =
        k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    // The fast exp does not underflow to zero.
    const float tail = 0.39894228f * exp(max(-0.5f * d * d, -80.0f)) * poly;
    return select(d > 0, 1 - tail, tail);
}

KERNEL(blackscholes) {
    BUFFER(float, spot, 0); BUFFER(float, strike, 1); BUFFER(float, years, 2); BUFFER(float, call, 3);
    BUFFER(float, put, 4); FLOAT(rate, 5); FLOAT(vol, 6); INT(n, 7);
    SHARE(n, programCount);
    foreach (i = first ... end) {
        const float s = spot[i], k = strike[i], t = years[i];
        const float spread = vol * sqrt(t);
        const float d1 = (log(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
        const float discounted = k * exp(-rate * t);
        const float price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
        call[i] = price;
        put[i] = price - s + discounted;
    }
}

KERNEL(nbody) {
    BUFFER(float, x, 0); BUFFER(float, accel, 1); INT(n, 2); FLOAT(softening, 3);
    const uniform float *uniform y = x + n, *uniform z = x + 2 * n, *uniform mass = x + 3 * n;
    SHARE(n, programCount);
    foreach (i = first ... end) {
        const float px = x[i], py = y[i], pz = z[i];
        float ax = 0, ay = 0, az = 0;
        for (uniform int j = 0; j < n; j++) {
            const float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
            const float inverse = rsqrt(softening + dx * dx + dy * dy + dz * dz);
            const float pull = mass[j] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accel[i] = ax;
        accel[n + i] = ay;
        accel[2 * n + i] = az;
    }
}

KERNEL(stencil) {
    BUFFER(float, from, 0); BUFFER(float, to, 1); INT(width, 2); INT(height, 3);
    SHARE(height, 1);
    for (uniform int y = first; y < end; y++) {
        uniform float *uniform row = from + y * width, *uniform result = to + y * width;
        if (y == 0 || y == height - 1) {
            memcpy(result, row, width * sizeof(uniform float));
            continue;
        }
        result[0] = row[0];
        foreach (x = 1 ... width - 1)
            result[x] = 0.5f * row[x] + 0.125f * (row[x - 1] + row[x + 1] + row[x - width] + row[x + width]);
        result[width - 1] = row[width - 1];
    }
}

KERNEL(heat) {
    BUFFER(double, from, 0); BUFFER(double, to, 1); INT(n, 2);
    SHARE(n - 2, 1);
    const uniform int plane = n * n;
    for (uniform int z = first + 1; z <= end; z++) {
        for (uniform int y = 1; y < n - 1; y++) {
            const uniform double *uniform row = from + z * plane + y * n;
            foreach (x = 1 ... n - 1) {
                const double around =
                    row[x - 1] + row[x + 1] + row[x - n] + row[x + n] + row[x - plane] + row[x + plane];
                to[z * plane + y * n + x] = row[x] + 0.1d * (around - 6 * row[x]);
            }
        }
    }
}

// A particle is two runs of four floats. A gang of them is loaded whole and shuffled apart, with no gathers.
KERNEL(particles) {
    BUFFER(float, all, 0); FLOAT(dt, 1); FLOAT(drag, 2); INT(n, 3);
    SHARE(n, programCount);
    const int mixed = (programIndex >> 1) + (programIndex & 1) * programCount;
    for (uniform int i = first; i < end; i += programCount) {
        uniform float *uniform front = all + 8 * i;
        uniform float *uniform back = front + 4 * programCount;
        float a[4], b[4], place[4], speed[4]; // the last of each is the mass, and the age
        aos_to_soa4(front, &a[0], &a[1], &a[2], &a[3]);
        aos_to_soa4(back, &b[0], &b[1], &b[2], &b[3]);
#pragma unroll
        for (uniform int j = 0; j < 4; j++) {
            place[j] = shuffle(a[j], b[j], 2 * programIndex);
            speed[j] = shuffle(a[j], b[j], 2 * programIndex + 1);
        }
        const float kept =
            1 - drag * sqrt(speed[0] * speed[0] + speed[1] * speed[1] + speed[2] * speed[2]) * dt / place[3];
        for (uniform int j = 0; j < 3; j++) {
            speed[j] = speed[j] * kept - (j == 1 ? 9.81f * dt : 0);
            place[j] += speed[j] * dt;
        }
        speed[1] *= select(place[1] < 0, -0.8f, 1.0f);
        place[1] = abs(place[1]);
        speed[3] += dt;
#pragma unroll
        for (uniform int j = 0; j < 4; j++) {
            a[j] = shuffle(place[j], speed[j], mixed);
            b[j] = shuffle(place[j], speed[j], mixed + programCount / 2);
        }
        soa_to_aos4(a[0], a[1], a[2], a[3], front);
        soa_to_aos4(b[0], b[1], b[2], b[3], back);
    }
}
