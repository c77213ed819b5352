@group(0) @binding(0) var<storage, read_write> out: array<u32>;
var<workgroup> tile: array<u32, 4>;

@compute @workgroup_size(4)
fn mirror(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) own: u32) {
    tile[own] = 100 * id.y + id.x;
    workgroupBarrier();
    out[8 * id.y + id.x] = tile[3 - own];
}

// Out of order, and with a gap.
@group(2) @binding(7) var<storage, read_write> y: array<u32>;
@group(2) @binding(3) var<storage> x: array<u32>;
@group(0) @binding(0) var<uniform> a: u32;
@group(0) @binding(1) var<uniform> range: vec2u;

@compute @workgroup_size(32)
fn affine(@builtin(global_invocation_id) id: vec3u) {
    let i = range.x + id.x;
    if i < range.y { y[i] += a * x[i]; }
}
