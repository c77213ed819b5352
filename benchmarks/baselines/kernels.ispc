// Each workload as a competent user of ISPC would write it: unchecked, with 32-bit indices.
// A call does a part of the grid's first axis. The output comes next. Scalars are passed by
// reference, so that the caller needs one signature for each number of arguments.

#define PART uniform int begin, uniform int end
#define IN(T) const uniform T *uniform
#define OUT(T) uniform T *uniform
#define SCALAR(T) const uniform T &

#define STREAM(T, suffix)                                                                          \
    export void copy_##suffix(PART, OUT(T) c, IN(T) a, SCALAR(int) n) {                            \
        foreach (i = begin ... end) c[i] = a[i];                                                   \
    }                                                                                              \
    export void mul_##suffix(PART, OUT(T) b, IN(T) c, SCALAR(T) scalar, SCALAR(int) n) {           \
        foreach (i = begin ... end) b[i] = scalar * c[i];                                          \
    }                                                                                              \
    export void add_##suffix(PART, OUT(T) c, IN(T) a, IN(T) b, SCALAR(int) n) {                    \
        foreach (i = begin ... end) c[i] = a[i] + b[i];                                            \
    }                                                                                              \
    export void triad_##suffix(PART, OUT(T) a, IN(T) b, IN(T) c, SCALAR(T) scalar, SCALAR(int) n) { \
        foreach (i = begin ... end) a[i] = b[i] + scalar * c[i];                                   \
    }                                                                                              \
    export void dot_##suffix(PART, OUT(T) partial, IN(T) a, IN(T) b, SCALAR(int) n) {              \
        T sum = 0;                                                                                 \
        foreach (i = begin ... end) sum += a[i] * b[i];                                            \
        *partial = reduce_add(sum);                                                                \
    }

STREAM(float, f32)
STREAM(double, f64)

struct Body {
    float x, y, z, mass;
};

export void nbody(PART, OUT(float) acceleration, IN(Body) bodies, SCALAR(float) softening,
                  SCALAR(int) n) {
    foreach (i = begin ... end) {
        float x = bodies[i].x, y = bodies[i].y, z = bodies[i].z, ax = 0, ay = 0, az = 0;
        for (uniform int j = 0; j < n; j++) {
            float dx = bodies[j].x - x, dy = bodies[j].y - y, dz = bodies[j].z - z;
            float square = dx * dx + dy * dy + dz * dz + softening;
#ifdef FAST_MATH
            float inverse = rsqrt(square);
#else
            float inverse = 1.0f / sqrt(square);
#endif
            float pull = bodies[j].mass * (inverse * inverse * inverse);
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        acceleration[3 * i] = ax;
        acceleration[3 * i + 1] = ay;
        acceleration[3 * i + 2] = az;
    }
}

static inline uint64 times(uint64 a, uint64 b) { return a * b & ((1ull << 46) - 1); }

// ISPC's own logarithm of a double calls the C library once for each lane. This one, for normal
// numbers only, sums the series of 2 atanh((m - 1) / (m + 1)) with m between sqrt(1/2) and sqrt(2).
static inline double vector_log(double x) {
    int64 shifted = (int64)intbits(x) - 0x3fe6a09e667f3bcdll;
    double m = doublebits((shifted & 0xfffffffffffffll) + 0x3fe6a09e667f3bcdll);
    double s = (m - 1.0d) / (m + 1.0d);
    double z = s * s, series = 2.0d / 19;
#pragma unroll
    for (uniform int power = 17; power > 0; power -= 2) series = series * z + 2.0d / power;
    return (int)(shifted >> 52) * 0.6931471805599453d + s * series;
}

export void npb_ep_f64(PART, OUT(double) partial, SCALAR(int) pairs, SCALAR(int) batches) {
    const uniform uint64 multiplier = 1220703125;
    const uniform double scale = 1.0d / (1ull << 45);
    double sum_x = 0, sum_y = 0;
    int counts[10] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    foreach (batch = begin ... end) {
        uint64 state = 271828183, power = multiplier;
        for (uint64 skip = 2ull * pairs * batch; skip != 0; skip >>= 1) {
            if ((skip & 1) == 1) state = times(state, power);
            power = times(power, power);
        }
        for (uniform int pair = 0; pair < pairs; pair++) {
            state = times(state, multiplier);
            double x = (int64)state * scale - 1.0d;
            state = times(state, multiplier);
            double y = (int64)state * scale - 1.0d;
            double t = x * x + y * y;
            if (t <= 1.0d) {
                double factor = sqrt(-2.0d * vector_log(t) / t);
                x *= factor;
                y *= factor;
                counts[(int)max(abs(x), abs(y))]++;
                sum_x += x;
                sum_y += y;
            }
        }
    }
    partial[0] = reduce_add(sum_x);
    partial[1] = reduce_add(sum_y);
    for (uniform int ring = 0; ring < 10; ring++) partial[2 + ring] = reduce_add(counts[ring]);
}

export void mandelbrot(PART, OUT(int) steps, SCALAR(float) pitch, SCALAR(int) limit, SCALAR(int) n) {
    for (uniform int i = begin; i < end; i++) {
        foreach (j = 0 ... n) {
            float cx = j * pitch - 2.0f, cy = i * pitch - 1.25f, x = 0, y = 0;
            int count = 0;
            while (and(count < limit, x * x + y * y <= 4.0f)) {
                float next = x * x - y * y + cx;
                y = 2.0f * x * y + cy;
                x = next;
                count++;
            }
            steps[i * n + j] = count;
        }
    }
}

static inline float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * abs(d));
    float p = (((k * 1.3302745f - 1.8212559f) * k + 1.7814779f) * k - 0.35656378f) * k + 0.31938154f;
    float tail = 0.3989423f * exp(-0.5f * d * d) * (p * k);
    return select(d > 0.0f, 1.0f - tail, tail);
}

export void black_scholes(PART, OUT(float) price, IN(float) spot, IN(float) strike, IN(float) years,
                          SCALAR(float) rate, SCALAR(float) volatility, SCALAR(int) n) {
    foreach (i = begin ... end) {
        float s = spot[i], k = strike[i], t = years[i];
        float spread = volatility * sqrt(t);
        float d = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
        price[i] = s * normal_cdf(d) - k * exp(-rate * t) * normal_cdf(d - spread);
    }
}

export void stencil_2d(PART, OUT(float) next, IN(float) u, SCALAR(int) n) {
    for (uniform int i = begin; i < end; i++) {
        foreach (j = 0 ... n) {
            int at = i * n + j;
            float value = u[at];
            if (!or(or(j == 0, j == n - 1), i == 0 || i == n - 1))
                value = 0.2f * (value + u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
            next[at] = value;
        }
    }
}

export void stencil_3d(PART, OUT(float) next, IN(float) u, SCALAR(int) n) {
    for (uniform int i = begin; i < end; i++) {
        for (uniform int j = 0; j < n; j++) {
            foreach (k = 0 ... n) {
                int at = (i * n + j) * n + k;
                float value = u[at];
                if (!or(or(k == 0, k == n - 1), i == 0 || j == 0 || i == n - 1 || j == n - 1)) {
                    float around =
                        u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
                    value = 0.4f * value + 0.1f * around;
                }
                next[at] = value;
            }
        }
    }
}

export void matmul_naive(PART, OUT(float) c, IN(float) a, IN(float) b, SCALAR(int) n) {
    for (uniform int i = begin; i < end; i++) {
        foreach (j = 0 ... n) {
            float sum = 0;
            for (uniform int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}

// Split by hand where the GPU's kernel has its barriers.
export void matmul_tiled(PART, OUT(float) c, IN(float) a, IN(float) b, SCALAR(int) n) {
    uniform float tile_a[16][16], tile_b[16][16], sums[16][16];
    for (uniform int top = begin; top < end; top += 16) {
        for (uniform int left = 0; left < n; left += 16) {
            foreach (y = 0 ... 16, x = 0 ... 16) sums[y][x] = 0;
            for (uniform int start = 0; start < n; start += 16) {
                foreach (y = 0 ... 16, x = 0 ... 16) {
                    tile_a[y][x] = a[(top + y) * n + start + x];
                    tile_b[y][x] = b[(start + y) * n + left + x];
                }
                for (uniform int y = 0; y < 16; y++) {
                    foreach (x = 0 ... 16) {
                        float sum = sums[y][x];
                        for (uniform int k = 0; k < 16; k++) sum += tile_a[y][k] * tile_b[k][x];
                        sums[y][x] = sum;
                    }
                }
            }
            foreach (y = 0 ... 16, x = 0 ... 16) c[(top + y) * n + left + x] = sums[y][x];
        }
    }
}

export void transpose(PART, OUT(float) turned, IN(float) a, SCALAR(int) n) {
    for (uniform int i = begin; i < end; i++) {
        foreach (j = 0 ... n) turned[i * n + j] = a[j * n + i];
    }
}

export void histogram(PART, OUT(int) bins, IN(float) samples, SCALAR(float) scale, SCALAR(int) n) {
    foreach (i = begin ... end) atomic_add_global(&bins[(int)(samples[i] * scale)], 1);
}

export void spmv(PART, OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x,
                 SCALAR(int) n) {
    foreach (i = begin ... end) {
        float sum = 0;
        int last = starts[i + 1];
        for (int k = starts[i]; k < last; k++) sum += values[k] * x[columns[k]];
        y[i] = sum;
    }
}

struct Particle {
    float position[3], velocity[3], drag, age;
};

export void particles(PART, OUT(Particle) all, SCALAR(float) dt, SCALAR(int) n) {
    foreach (i = begin ... end) {
        Particle p = all[i];
#pragma unroll
        for (uniform int axis = 0; axis < 3; axis++) {
            p.velocity[axis] -= (p.position[axis] + p.drag * p.velocity[axis]) * dt;
            p.position[axis] += p.velocity[axis] * dt;
        }
        p.age += dt;
        all[i] = p;
    }
}

export void box_blur(PART, OUT(float) blurred, IN(float) image, SCALAR(int) radius, SCALAR(int) n) {
    for (uniform int i = begin / n; i * n < end; i++) {
        foreach (j = max(begin - i * n, 0) ... min(end - i * n, n)) {
            float sum = 0;
            for (uniform int di = -radius; di <= radius; di++) {
                IN(float) row = image + clamp(i + di, 0, n - 1) * n;
                for (uniform int dj = -radius; dj <= radius; dj++) sum += row[clamp(j + dj, 0, n - 1)];
            }
            blurred[i * n + j] = sum;
        }
    }
}
