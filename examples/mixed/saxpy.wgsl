@group(0) @binding(0) var<uniform> n: u32;
@group(0) @binding(1) var<uniform> a: f32;
@group(0) @binding(2) var<storage> x: array<f32>;
@group(0) @binding(3) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn saxpy(@builtin(global_invocation_id) id: vec3u) {
    if id.x < n { y[id.x] += a * x[id.x]; }
}
