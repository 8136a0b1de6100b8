// The algorithms of the kernels in Rust, with no checks, no guards, 32-bit indices and fused multiply-adds.

kernel void product(int n, global const float *restrict a, global const float *restrict b, global float *restrict c) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int step = 0; step < n; step += 16) {
        left[y][x] = a[row * n + step + x];
        right[y][x] = b[(step + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void transpose(int n, global const float *restrict from, global float *restrict out) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), column = get_group_id(0) * 16, row = get_group_id(1) * 16;
    tile[y][x] = from[(column + y) * n + row + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(row + y) * n + column + x] = tile[x][y];
}

kernel void permute(global const uint *restrict to, global const float *restrict x, global float *restrict out) {
    uint i = get_global_id(0);
    out[to[i]] = x[i];
}

kernel void histogram(global const uint *restrict x, global uint *restrict bins) {
    atomic_inc(bins + x[get_global_id(0)] % 256);
}

// A particle is its place and then its speed.
kernel void move(uint side, global const uint *restrict heads, global const uint *restrict next,
                 global const float4 *restrict all, global float4 *restrict moved) {
    uint i = get_global_id(0);
    float4 own = all[i];
    uint row = min((uint)max(own.y, 0.0f), side - 1), column = min((uint)max(own.x, 0.0f), side - 1);
    float2 push = 0;
    for (uint y = max(row, 1u) - 1; y < min(row + 2, side); y++)
        for (uint x = max(column, 1u) - 1; x < min(column + 2, side); x++)
            for (uint other = heads[y * side + x]; other != UINT_MAX; other = next[other]) {
                float2 apart = own.xy - all[other].xy;
                push += apart * fmax(1 - apart.x * apart.x - apart.y * apart.y, 0.0f);
            }
    float2 speed = own.zw * 0.99f + push * 0.05f + (own.xy - side * 0.5f) * -0.0004f;
    moved[i] = (float4)(own.xy + speed, speed);
}

// The host defines IV as its eight words, and ROUNDS as twelve calls of ROUND.
#define HALF(a, b, c, d, word, first, second) \
    v[a] += v[b] + m[word]; v[d] = rotate(v[d] ^ v[a], 64ul - first); \
    v[c] += v[d]; v[b] = rotate(v[b] ^ v[c], 64ul - second);
#define MIX(a, b, c, d, x, y) HALF(a, b, c, d, x, 32, 24) HALF(a, b, c, d, y, 16, 63)
#define ROUND(a, b, c, d, e, f, g, h, i, j, k, l, n, o, p, q) \
    MIX(0, 4, 8, 12, a, b) MIX(1, 5, 9, 13, c, d) MIX(2, 6, 10, 14, e, f) MIX(3, 7, 11, 15, g, h) \
    MIX(0, 5, 10, 15, i, j) MIX(1, 6, 11, 12, k, l) MIX(2, 7, 8, 13, n, o) MIX(3, 4, 9, 14, p, q)

kernel void nonce(ulong first, ulong4 block, uint zeros, global uint *least) {
    ulong m[16] = {first + get_global_id(0), block.s0, block.s1, block.s2, block.s3}, v[16] = {IV, IV};
    ulong start = v[0] ^= 0x01010008;
    v[12] ^= 40;
    v[14] = ~v[14];
    ROUNDS
    if (clz(start ^ v[0] ^ v[8]) >= zeros) atomic_min(least, (uint)get_global_id(0));
}
