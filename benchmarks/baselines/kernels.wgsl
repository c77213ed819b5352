// Each workload as a competent user of WGSL would write it: with wgpu's checks off, 32-bit indices
// and one element for each invocation. The driver may fuse and approximate as it likes.
// The output is binding 0, the inputs follow, and the scalars are binding 7. The caller defines
// `Real`.

enable wgpu_f64;

override WIDTH: u32;
override HEIGHT: u32;

struct Thread {
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}

// An axis holds 65,535 groups, so a long grid is folded.
fn index(t: Thread) -> u32 { return t.id.y * t.groups.x * WIDTH + t.id.x; }

@group(0) @binding(0) var<storage, read_write> output: array<Real>;
@group(0) @binding(1) var<storage> a: array<Real>;
@group(0) @binding(2) var<storage> b: array<Real>;
@group(0) @binding(3) var<storage> c: array<Real>;

struct Scaled { scalar: Real, n: u32 }
struct Counted { n: u32 }
@group(0) @binding(7) var<uniform> scaled: Scaled;
@group(0) @binding(7) var<uniform> counted: Counted;

var<workgroup> sums: array<Real, WIDTH>;

fn store_group_sum(t: Thread, at: u32, value: Real) {
    sums[t.local.x] = value;
    for (var distance = WIDTH / 2; distance > 0; distance /= 2) {
        workgroupBarrier();
        if t.local.x < distance { sums[t.local.x] += sums[t.local.x + distance]; }
    }
    if t.local.x == 0 { output[at] = sums[0]; }
    workgroupBarrier();
}

@compute @workgroup_size(WIDTH) fn copy(t: Thread) {
    let i = index(t);
    if i < counted.n { output[i] = a[i]; }
}

@compute @workgroup_size(WIDTH) fn mul(t: Thread) {
    let i = index(t);
    if i < scaled.n { output[i] = scaled.scalar * a[i]; }
}

@compute @workgroup_size(WIDTH) fn add(t: Thread) {
    let i = index(t);
    if i < counted.n { output[i] = a[i] + b[i]; }
}

@compute @workgroup_size(WIDTH) fn triad(t: Thread) {
    let i = index(t);
    if i < scaled.n { output[i] = a[i] + scaled.scalar * b[i]; }
}

@compute @workgroup_size(WIDTH) fn dot(t: Thread) {
    var sum = Real(0);
    for (var i = t.id.x; i < counted.n; i += t.groups.x * WIDTH) { sum += a[i] * b[i]; }
    store_group_sum(t, t.group.x, sum);
}

@group(0) @binding(1) var<storage> bodies: array<vec4<Real>>;

@compute @workgroup_size(WIDTH) fn nbody(t: Thread) {
    let i = index(t);
    if i >= scaled.n { return; }
    let me = bodies[i].xyz;
    var sum = vec3<Real>();
    for (var j = 0u; j < scaled.n; j++) {
        let other = bodies[j];
        let d = other.xyz - me;
        let inverse = inverseSqrt(d.x * d.x + d.y * d.y + d.z * d.z + scaled.scalar);
        sum += d * (other.w * (inverse * inverse * inverse));
    }
    output[3 * i] = sum.x;
    output[3 * i + 1] = sum.y;
    output[3 * i + 2] = sum.z;
}

struct Batches { pairs: u32, n: u32 }
@group(0) @binding(7) var<uniform> batches: Batches;

fn times(x: u64, y: u64) -> u64 { return (x * y) & 0x3ffffffffffflu; }

// WGSL has no logarithm of an f64. This one, for normal numbers only, sums the series of
// 2 atanh((m - 1) / (m + 1)) with m between sqrt(1/2) and sqrt(2).
fn wide_log(x: f64) -> f64 {
    let shifted = bitcast<i64>(x) - 0x3fe6a09e667f3bcdli;
    let m = bitcast<f64>((shifted & 0xfffffffffffffli) + 0x3fe6a09e667f3bcdli);
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let tail = (((2.0 / 19 * z + 2.0 / 17) * z + 2.0 / 15) * z + 2.0 / 13) * z + 2.0 / 11;
    let series = ((((tail * z + 2.0 / 9) * z + 2.0 / 7) * z + 2.0 / 5) * z + 2.0 / 3) * z + 2.0;
    return f64(i32(shifted >> 52)) * 0.6931471805599453 + s * series;
}

@compute @workgroup_size(WIDTH) fn npb_ep(t: Thread) {
    const MULTIPLIER = 1220703125lu;
    const SCALE = 1.0 / 35184372088832.0;
    var sum = vec2<f64>();
    var counts = array<u32, 10>();
    for (var batch = t.id.x; batch < batches.n; batch += t.groups.x * WIDTH) {
        var state = 271828183lu;
        var power = MULTIPLIER;
        for (var skip = 2lu * u64(batches.pairs) * u64(batch); skip != 0lu; skip >>= 1) {
            if (skip & 1lu) == 1lu { state = times(state, power); }
            power = times(power, power);
        }
        for (var pair = 0u; pair < batches.pairs; pair++) {
            let first = times(state, MULTIPLIER);
            state = times(first, MULTIPLIER);
            let p = vec2(f64(first), f64(state)) * SCALE - 1.0;
            let square = p.x * p.x + p.y * p.y;
            if square <= 1.0 {
                let gaussian = p * sqrt(-2.0 * wide_log(square) / square);
                counts[u32(max(abs(gaussian.x), abs(gaussian.y)))]++;
                sum += gaussian;
            }
        }
    }
    store_group_sum(t, 12 * t.group.x, Real(sum.x));
    store_group_sum(t, 12 * t.group.x + 1, Real(sum.y));
    for (var ring = 0u; ring < 10; ring++) {
        store_group_sum(t, 12 * t.group.x + 2 + ring, Real(counts[ring]));
    }
}

struct Window { pitch: f32, limit: u32, n: u32 }
@group(0) @binding(7) var<uniform> window: Window;
@group(0) @binding(0) var<storage, read_write> steps: array<u32>;

@compute @workgroup_size(WIDTH, HEIGHT) fn mandelbrot(t: Thread) {
    if any(t.id.xy >= vec2(window.n)) { return; }
    let point = vec2f(t.id.xy) * window.pitch - vec2(2.0, 1.25);
    var z = vec2f();
    var count = 0u;
    while count < window.limit && z.x * z.x + z.y * z.y <= 4.0 {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + point;
        count++;
    }
    steps[t.id.y * window.n + t.id.x] = count;
}

struct Market { rate: f32, volatility: f32, n: u32 }
@group(0) @binding(7) var<uniform> market: Market;

fn normal_cdf(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * abs(d));
    let p = (((k * 1.3302745 - 1.8212559) * k + 1.7814779) * k - 0.35656378) * k + 0.31938154;
    let tail = 0.3989423 * exp(-0.5 * d * d) * (p * k);
    return select(tail, 1.0 - tail, d > 0.0);
}

@compute @workgroup_size(WIDTH) fn black_scholes(t: Thread) {
    let i = index(t);
    if i >= market.n { return; }
    let spot = f32(a[i]);
    let strike = f32(b[i]);
    let years = f32(c[i]);
    let spread = market.volatility * sqrt(years);
    let drift = market.rate + 0.5 * market.volatility * market.volatility;
    let d = (log(spot / strike) + drift * years) / spread;
    output[i] = Real(spot * normal_cdf(d) - strike * exp(-market.rate * years) * normal_cdf(d - spread));
}

@compute @workgroup_size(WIDTH, HEIGHT) fn stencil_2d(t: Thread) {
    let n = counted.n;
    let at = t.id.y * n + t.id.x;
    if any(t.id.xy >= vec2(n)) { return; }
    if any(t.id.xy == vec2(0)) || any(t.id.xy == vec2(n - 1)) {
        output[at] = a[at];
    } else {
        output[at] = 0.2 * (a[at] + a[at - n] + a[at + n] + a[at - 1] + a[at + 1]);
    }
}

@compute @workgroup_size(WIDTH, HEIGHT) fn stencil_3d(t: Thread) {
    let n = counted.n;
    let at = (t.id.z * n + t.id.y) * n + t.id.x;
    if any(t.id.xy >= vec2(n)) { return; }
    if any(t.id == vec3(0)) || any(t.id == vec3(n - 1)) {
        output[at] = a[at];
    } else {
        let around = a[at - n * n] + a[at + n * n] + a[at - n] + a[at + n] + a[at - 1] + a[at + 1];
        output[at] = 0.4 * a[at] + 0.1 * around;
    }
}

@compute @workgroup_size(WIDTH, HEIGHT) fn matmul_naive(t: Thread) {
    let n = counted.n;
    if any(t.id.xy >= vec2(n)) { return; }
    var sum = Real(0);
    for (var k = 0u; k < n; k++) { sum += a[t.id.y * n + k] * b[k * n + t.id.x]; }
    output[t.id.y * n + t.id.x] = sum;
}

var<workgroup> tile_a: array<array<Real, 16>, 16>;
var<workgroup> tile_b: array<array<Real, 16>, 16>;

@compute @workgroup_size(16, 16) fn matmul_tiled(t: Thread) {
    let n = counted.n;
    var sum = Real(0);
    for (var start = 0u; start < n; start += 16) {
        tile_a[t.local.y][t.local.x] = a[t.id.y * n + start + t.local.x];
        tile_b[t.local.y][t.local.x] = b[(start + t.local.y) * n + t.id.x];
        workgroupBarrier();
        for (var k = 0u; k < 16; k++) { sum += tile_a[t.local.y][k] * tile_b[k][t.local.x]; }
        workgroupBarrier();
    }
    output[t.id.y * n + t.id.x] = sum;
}

@compute @workgroup_size(WIDTH, HEIGHT) fn transpose(t: Thread) {
    let n = counted.n;
    if all(t.id.xy < vec2(n)) { output[t.id.y * n + t.id.x] = a[t.id.x * n + t.id.y]; }
}

@group(0) @binding(0) var<storage, read_write> bins: array<atomic<u32>>;

@compute @workgroup_size(WIDTH) fn histogram(t: Thread) {
    let i = index(t);
    if i < scaled.n { atomicAdd(&bins[u32(a[i] * scaled.scalar)], 1u); }
}

@group(0) @binding(1) var<storage> starts: array<u32>;
@group(0) @binding(2) var<storage> columns: array<u32>;
@group(0) @binding(4) var<storage> vector: array<Real>;

@compute @workgroup_size(WIDTH) fn spmv(t: Thread) {
    let i = index(t);
    if i >= counted.n { return; }
    var sum = Real(0);
    let end = starts[i + 1];
    for (var k = starts[i]; k < end; k++) { sum += c[k] * vector[columns[k]]; }
    output[i] = sum;
}

struct Particle { position: array<Real, 3>, velocity: array<Real, 3>, drag: Real, age: Real }
@group(0) @binding(0) var<storage, read_write> swarm: array<Particle>;

@compute @workgroup_size(WIDTH) fn particles(t: Thread) {
    let i = index(t);
    if i >= scaled.n { return; }
    var p = swarm[i];
    for (var axis = 0; axis < 3; axis++) {
        p.velocity[axis] -= (p.position[axis] + p.drag * p.velocity[axis]) * scaled.scalar;
        p.position[axis] += p.velocity[axis] * scaled.scalar;
    }
    p.age += scaled.scalar;
    swarm[i] = p;
}

struct Box { radius: i32, n: i32 }
@group(0) @binding(7) var<uniform> box: Box;

@compute @workgroup_size(WIDTH) fn box_blur(t: Thread) {
    let at = index(t);
    let i = i32(at / u32(box.n));
    let j = i32(at % u32(box.n));
    if i >= box.n { return; }
    var sum = Real(0);
    for (var di = -box.radius; di <= box.radius; di++) {
        for (var dj = -box.radius; dj <= box.radius; dj++) {
            sum += a[clamp(i + di, 0, box.n - 1) * box.n + clamp(j + dj, 0, box.n - 1)];
        }
    }
    output[at] = sum;
}
