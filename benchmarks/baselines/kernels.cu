// Each workload as a competent user of CUDA C++ would write it: unchecked, with 32-bit indices and
// one element for each thread. The output comes first.

#define KERNEL extern "C" __global__ void
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__

__device__ int column() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ int all_threads() { return gridDim.x * blockDim.x; }

template <class T> __device__ T warp_sum(T value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

template <class T> __device__ void store_block_sum(T *total, T value) {
    __shared__ T warps[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < 32) {
        value = warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : T(0));
        if (threadIdx.x == 0) *total = value;
    }
    __syncthreads();
}

#define STREAM(T, suffix)                                                                          \
    KERNEL copy_##suffix(OUT(T) c, IN(T) a, int n) {                                               \
        if (int i = column(); i < n) c[i] = a[i];                                                  \
    }                                                                                              \
    KERNEL mul_##suffix(OUT(T) b, IN(T) c, T scalar, int n) {                                      \
        if (int i = column(); i < n) b[i] = scalar * c[i];                                         \
    }                                                                                              \
    KERNEL add_##suffix(OUT(T) c, IN(T) a, IN(T) b, int n) {                                       \
        if (int i = column(); i < n) c[i] = a[i] + b[i];                                           \
    }                                                                                              \
    KERNEL triad_##suffix(OUT(T) a, IN(T) b, IN(T) c, T scalar, int n) {                           \
        if (int i = column(); i < n) a[i] = b[i] + scalar * c[i];                                  \
    }                                                                                              \
    KERNEL dot_##suffix(OUT(T) partials, IN(T) a, IN(T) b, int n) {                                \
        T sum = 0;                                                                                 \
        for (int i = column(); i < n; i += all_threads()) sum += a[i] * b[i];                      \
        store_block_sum(&partials[blockIdx.x], sum);                                               \
    }

STREAM(float, f32)
STREAM(double, f64)

KERNEL nbody(OUT(float3) acceleration, IN(float4) bodies, float softening, int n) {
    int i = column();
    if (i >= n) return;
    float4 me = bodies[i];
    float3 sum = {0, 0, 0};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float square = dx * dx + dy * dy + dz * dz + softening;
#ifdef FAST_MATH
        float inverse = rsqrtf(square);
#else
        float inverse = 1.0f / sqrtf(square);
#endif
        float pull = other.w * (inverse * inverse * inverse);
        sum.x += dx * pull;
        sum.y += dy * pull;
        sum.z += dz * pull;
    }
    acceleration[i] = sum;
}

typedef unsigned long long u64;

__device__ u64 times(u64 a, u64 b) { return a * b & ((1ull << 46) - 1); }

KERNEL npb_ep_f64(OUT(double) partials, int pairs, int batches) {
    const u64 multiplier = 1220703125;
    const double scale = 1.0 / (1ull << 45);
    double sum_x = 0, sum_y = 0;
    unsigned counts[10] = {};
    for (int batch = column(); batch < batches; batch += all_threads()) {
        u64 state = 271828183, power = multiplier;
        for (u64 skip = 2ull * pairs * batch; skip != 0; skip /= 2) {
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
    double *totals = &partials[12 * blockIdx.x];
    store_block_sum(&totals[0], sum_x);
    store_block_sum(&totals[1], sum_y);
    for (int ring = 0; ring < 10; ring++) store_block_sum(&totals[2 + ring], (double)counts[ring]);
}

KERNEL mandelbrot(OUT(unsigned) steps, float pitch, int limit, int n) {
    int i = row(), j = column();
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

__device__ float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float p = (((k * 1.3302745f - 1.8212559f) * k + 1.7814779f) * k - 0.35656378f) * k + 0.31938154f;
    float tail = 0.3989423f * expf(-0.5f * d * d) * (p * k);
    return d > 0.0f ? 1.0f - tail : tail;
}

KERNEL black_scholes(OUT(float) price, IN(float) spot, IN(float) strike, IN(float) years,
                     float rate, float volatility, int n) {
    int i = column();
    if (i >= n) return;
    float s = spot[i], k = strike[i], t = years[i];
    float spread = volatility * sqrtf(t);
    float d = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    price[i] = s * normal_cdf(d) - k * expf(-rate * t) * normal_cdf(d - spread);
}

KERNEL stencil_2d(OUT(float) next, IN(float) u, int n) {
    int i = row(), j = column(), at = i * n + j;
    if (i >= n || j >= n) return;
    if (i == 0 || j == 0 || i == n - 1 || j == n - 1)
        next[at] = u[at];
    else
        next[at] = 0.2f * (u[at] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
}

KERNEL stencil_3d(OUT(float) next, IN(float) u, int n) {
    int i = blockIdx.z, j = row(), k = column(), at = (i * n + j) * n + k;
    if (j >= n || k >= n) return;
    if (i == 0 || j == 0 || k == 0 || i == n - 1 || j == n - 1 || k == n - 1) {
        next[at] = u[at];
    } else {
        float around = u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
        next[at] = 0.4f * u[at] + 0.1f * around;
    }
}

KERNEL matmul_naive(OUT(float) c, IN(float) a, IN(float) b, int n) {
    int i = row(), j = column();
    if (i >= n || j >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

KERNEL matmul_tiled(OUT(float) c, IN(float) a, IN(float) b, int n) {
    __shared__ float tile_a[16][16], tile_b[16][16];
    int i = row(), j = column(), y = threadIdx.y, x = threadIdx.x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        tile_a[y][x] = a[i * n + start + x];
        tile_b[y][x] = b[(start + y) * n + j];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    c[i * n + j] = sum;
}

KERNEL transpose(OUT(float) turned, IN(float) a, int n) {
    int i = row(), j = column();
    if (i < n && j < n) turned[i * n + j] = a[j * n + i];
}

KERNEL histogram(unsigned *bins, IN(float) samples, float scale, int n) {
    if (int i = column(); i < n) atomicAdd(&bins[(int)(samples[i] * scale)], 1);
}

KERNEL spmv(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x, int n) {
    int i = column();
    if (i >= n) return;
    float sum = 0;
    for (int k = starts[i], end = starts[i + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[i] = sum;
}

struct Particle {
    float position[3], velocity[3], drag, age;
};

KERNEL particles(OUT(Particle) all, float dt, int n) {
    int i = column();
    if (i >= n) return;
    Particle p = all[i];
    for (int axis = 0; axis < 3; axis++) {
        p.velocity[axis] -= (p.position[axis] + p.drag * p.velocity[axis]) * dt;
        p.position[axis] += p.velocity[axis] * dt;
    }
    p.age += dt;
    all[i] = p;
}

KERNEL box_blur(OUT(float) blurred, IN(float) image, int radius, int n) {
    int at = column(), i = at / n, j = at % n;
    if (i >= n) return;
    float sum = 0;
    for (int di = -radius; di <= radius; di++)
        for (int dj = -radius; dj <= radius; dj++)
            sum += image[min(max(i + di, 0), n - 1) * n + min(max(j + dj, 0), n - 1)];
    blurred[at] = sum;
}
