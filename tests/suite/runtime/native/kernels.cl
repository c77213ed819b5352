__kernel void mirror(__local uint *tile, __global uint *out) {
    uint x = get_global_id(0), y = get_global_id(1), own = get_local_id(0);
    tile[own] = ROW * y + x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[8 * y + x] = tile[3 - own];
}

__kernel void affine(uint a, uint2 range, __global const uint *x, __global uint *y) {
    uint i = range.x + get_global_id(0);
    if (i < range.y) y[i] += a * x[i];
}
