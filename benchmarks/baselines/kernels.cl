// Each workload as a competent user of OpenCL C would write it: unchecked, with 32-bit indices and
// one element for each work-item. The output comes first.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#ifndef FAST_MATH
#pragma OPENCL FP_CONTRACT OFF
#endif

#define IN(T) global const T *restrict
#define OUT(T) global T *restrict
#define MAX_GROUP 1024

#define STREAM(T, suffix)                                                                          \
    void store_group_sum_##suffix(global T *total, local T *sums, T value) {                       \
        int me = get_local_id(0);                                                                  \
        sums[me] = value;                                                                          \
        for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {                  \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
            if (me < distance) sums[me] += sums[me + distance];                                    \
        }                                                                                          \
        if (me == 0) *total = sums[0];                                                             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    }                                                                                              \
    kernel void copy_##suffix(OUT(T) c, IN(T) a, int n) {                                          \
        int i = get_global_id(0);                                                                  \
        if (i < n) c[i] = a[i];                                                                    \
    }                                                                                              \
    kernel void mul_##suffix(OUT(T) b, IN(T) c, T scalar, int n) {                                 \
        int i = get_global_id(0);                                                                  \
        if (i < n) b[i] = scalar * c[i];                                                           \
    }                                                                                              \
    kernel void add_##suffix(OUT(T) c, IN(T) a, IN(T) b, int n) {                                  \
        int i = get_global_id(0);                                                                  \
        if (i < n) c[i] = a[i] + b[i];                                                             \
    }                                                                                              \
    kernel void triad_##suffix(OUT(T) a, IN(T) b, IN(T) c, T scalar, int n) {                      \
        int i = get_global_id(0);                                                                  \
        if (i < n) a[i] = b[i] + scalar * c[i];                                                    \
    }                                                                                              \
    kernel void dot_##suffix(OUT(T) partials, IN(T) a, IN(T) b, int n) {                           \
        local T sums[MAX_GROUP];                                                                   \
        T sum = 0;                                                                                 \
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];         \
        store_group_sum_##suffix(&partials[get_group_id(0)], sums, sum);                           \
    }

STREAM(float, f32)
STREAM(double, f64)

kernel void nbody(OUT(float) acceleration, IN(float4) bodies, float softening, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float3 me = bodies[i].xyz, sum = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - me;
        float square = d.x * d.x + d.y * d.y + d.z * d.z + softening;
#ifdef FAST_MATH
        float inverse = native_rsqrt(square);
#else
        float inverse = 1.0f / sqrt(square);
#endif
        sum += d * (other.w * (inverse * inverse * inverse));
    }
    vstore3(sum, i, acceleration);
}

ulong times(ulong a, ulong b) { return a * b & ((1ul << 46) - 1); }

kernel void npb_ep_f64(OUT(double) partials, int pairs, int batches) {
    local double sums[MAX_GROUP];
    const ulong multiplier = 1220703125;
    const double scale = 1.0 / (1ul << 45);
    double sum_x = 0, sum_y = 0;
    uint counts[10] = {0};
    for (int batch = get_global_id(0); batch < batches; batch += get_global_size(0)) {
        ulong state = 271828183, power = multiplier;
        for (ulong skip = 2ul * pairs * batch; skip != 0; skip /= 2) {
            if (skip % 2 == 1) state = times(state, power);
            power = times(power, power);
        }
        for (int pair = 0; pair < pairs; pair++) {
            state = times(state, multiplier);
            double x = state * scale - 1.0;
            state = times(state, multiplier);
            double y = state * scale - 1.0;
            double t = x * x + y * y;
            if (t <= 1.0) {
                double factor = sqrt(-2.0 * log(t) / t);
                x *= factor;
                y *= factor;
                counts[(int)fmax(fabs(x), fabs(y))]++;
                sum_x += x;
                sum_y += y;
            }
        }
    }
    global double *totals = &partials[12 * get_group_id(0)];
    store_group_sum_f64(&totals[0], sums, sum_x);
    store_group_sum_f64(&totals[1], sums, sum_y);
    for (int ring = 0; ring < 10; ring++) store_group_sum_f64(&totals[2 + ring], sums, counts[ring]);
}

kernel void mandelbrot(OUT(uint) steps, float pitch, int limit, int n) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= n || j >= n) return;
    float cx = j * pitch - 2.0f, cy = i * pitch - 1.25f, x = 0, y = 0;
    int count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        count++;
    }
    steps[i * n + j] = count;
}

float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float p = (((k * 1.3302745f - 1.8212559f) * k + 1.7814779f) * k - 0.35656378f) * k + 0.31938154f;
    float tail = 0.3989423f * exp(-0.5f * d * d) * (p * k);
    return d > 0.0f ? 1.0f - tail : tail;
}

kernel void black_scholes(OUT(float) price, IN(float) spot, IN(float) strike, IN(float) years,
                          float rate, float volatility, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float s = spot[i], k = strike[i], t = years[i];
    float spread = volatility * sqrt(t);
    float d = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    price[i] = s * normal_cdf(d) - k * exp(-rate * t) * normal_cdf(d - spread);
}

kernel void stencil_2d(OUT(float) next, IN(float) u, int n) {
    int i = get_global_id(1), j = get_global_id(0), at = i * n + j;
    if (i >= n || j >= n) return;
    if (i == 0 || j == 0 || i == n - 1 || j == n - 1)
        next[at] = u[at];
    else
        next[at] = 0.2f * (u[at] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
}

kernel void stencil_3d(OUT(float) next, IN(float) u, int n) {
    int i = get_global_id(2), j = get_global_id(1), k = get_global_id(0), at = (i * n + j) * n + k;
    if (j >= n || k >= n) return;
    if (i == 0 || j == 0 || k == 0 || i == n - 1 || j == n - 1 || k == n - 1) {
        next[at] = u[at];
    } else {
        float around = u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
        next[at] = 0.4f * u[at] + 0.1f * around;
    }
}

kernel void matmul_naive(OUT(float) c, IN(float) a, IN(float) b, int n) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i >= n || j >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

kernel void matmul_tiled(OUT(float) c, IN(float) a, IN(float) b, int n) {
    local float tile_a[16][16], tile_b[16][16];
    int i = get_global_id(1), j = get_global_id(0), y = get_local_id(1), x = get_local_id(0);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        tile_a[y][x] = a[i * n + start + x];
        tile_b[y][x] = b[(start + y) * n + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[i * n + j] = sum;
}

kernel void transpose(OUT(float) turned, IN(float) a, int n) {
    int i = get_global_id(1), j = get_global_id(0);
    if (i < n && j < n) turned[i * n + j] = a[j * n + i];
}

kernel void histogram(global uint *bins, IN(float) samples, float scale, int n) {
    int i = get_global_id(0);
    if (i < n) atomic_inc(&bins[(int)(samples[i] * scale)]);
}

kernel void spmv(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x,
                 int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float sum = 0;
    for (int k = starts[i], end = starts[i + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[i] = sum;
}

typedef struct {
    float position[3], velocity[3], drag, age;
} Particle;

kernel void particles(OUT(Particle) all, float dt, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    Particle p = all[i];
    for (int axis = 0; axis < 3; axis++) {
        p.velocity[axis] -= (p.position[axis] + p.drag * p.velocity[axis]) * dt;
        p.position[axis] += p.velocity[axis] * dt;
    }
    p.age += dt;
    all[i] = p;
}

kernel void box_blur(OUT(float) blurred, IN(float) image, int radius, int n) {
    int at = get_global_id(0), i = at / n, j = at % n;
    if (i >= n) return;
    float sum = 0;
    for (int di = -radius; di <= radius; di++)
        for (int dj = -radius; dj <= radius; dj++)
            sum += image[clamp(i + di, 0, n - 1) * n + clamp(j + dj, 0, n - 1)];
    blurred[at] = sum;
}
