// One pass of a stable radix sort, by a digit of 8 bits: `count_digits`, `add_up`, and `move_keys`.
//
// The host also defines KEY, the unsigned type of the keys' width; IS_FLOAT; ITEMS, the keys that a work-item
// takes of each tile; and HAS_WARPS, for NVIDIA's instructions. Without values, WORDS is 0.
//
// A group counts a block of several tiles, so that `add_up` has short rows. But a group moves only one tile, so
// that the groups that run at one time write next to each other, which is far faster. So after its totals, `counts`
// has 256 `ushort`s for each tile: the counts of the earlier tiles in its block.
//
// `move_keys` checks where it writes: through a sub-buffer, another thread can change the keys once they are counted.

#define TILE (GROUP * ITEMS)
#define IS_NEGATIVE(key) ((key) >> (8 * sizeof(KEY) - 1))
// `flip` reverses a digit's order, or puts negative numbers first. `negative_flip` reverses negative floats.
#define DIGIT(key) (((uint)((key) >> shift) ^ (IS_FLOAT && IS_NEGATIVE(key) ? negative_flip : flip)) & 255)

// For sorting indices by keys that have so many `parts` of the type KEY: copies one part of each index's key,
// flipped into ascending order. The lowest part comes first, and sets the indices.
IN_GROUPS kernel void take_part(
    global const void *restrict all_keys, global void *restrict copy, global void *restrict indices,
    ulong len, uint steps, uint part, uint parts, ulong flip, ulong negative_flip
) {
#ifdef __ENDIAN_LITTLE__
    uint own = part, highest = parts - 1;
#else
    uint own = parts - 1 - part, highest = 0;
#endif
    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    for (ulong i = first + LANE; i < end; i += GROUP) {
        if (part == 0) ((global WORD *)indices)[i] = i;
        global const KEY *key = (global const KEY *)all_keys + min((ulong)((global WORD *)indices)[i], len - 1) * parts;
        ((global KEY *)copy)[i] = key[own] ^ (IS_NEGATIVE(key[highest]) ? negative_flip : flip);
    }
}

IN_GROUPS kernel void copy_keys(
    global const void *restrict all_keys, global void *restrict sorted,
    global const void *restrict values, global void *restrict sorted_values,
    ulong len, uint steps
) {
    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    for (ulong i = first + LANE; i < end; i += GROUP) {
        ((global KEY *)sorted)[i] = ((global const KEY *)all_keys)[i];
        copy_element(values, i, sorted_values, i);
    }
}

#if GROUP == 1

IN_GROUPS kernel void count_digits(
    global const void *all_keys, ulong len, uint steps, uint shift, uint flip, uint negative_flip,
    global void *counts
) {
    local uint bins[256];
    global const KEY *keys = all_keys;
    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    for (uint digit = 0; digit < 256; digit++) bins[digit] = 0;
    for (ulong i = first; i < end; i++) bins[DIGIT(keys[i])]++;
    for (uint digit = 0; digit < 256; digit++) ((global INDEX *)counts)[digit * get_num_groups(0) + BLOCK] = bins[digit];
}

// A lone work-item moves a whole block. `last` pads the tiles of larger groups, and is not needed here.
IN_GROUPS kernel void move_keys(
    global const void *restrict all_keys, global void *restrict sorted,
    global const void *restrict values, global void *restrict sorted_values,
    ulong len, uint steps, uint shift, uint flip, uint negative_flip, global const void *counts, ulong last
) {
    local INDEX next[256];
    global const KEY *keys = all_keys;
    global const INDEX *starts = counts, *totals = starts + 256 * get_num_groups(0);
    INDEX start = 0;
    for (uint digit = 0; digit < 256; digit++) {
        next[digit] = start + starts[digit * get_num_groups(0) + BLOCK];
        start += totals[digit];
    }
    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    for (ulong i = first; i < end; i++) {
        KEY key = keys[i];
        INDEX target = next[DIGIT(key)]++;
        if (target < len) {
            ((global KEY *)sorted)[target] = key;
            copy_element(values, i, sorted_values, target);
        }
    }
}

#else

// The digits that one lane looks after, and the rows of 32 lanes that rank keys together.
#define DIGITS (256 / GROUP)
#define ROWS (GROUP / 32)
#define COLUMN (LANE % 32)
// A row takes consecutive keys. In the tile that starts at `first`, the lane's key `i` is at `OWN + i * 32`,
// and exists if `i * 32 < LEFT`.
#define OWN (LANE / 32 * 32 * ITEMS + COLUMN)
#define LEFT ((int)min(len - first, (ulong)TILE) - (int)OWN)
#define EACH_ITEM _Pragma("unroll") for (int i = 0; i < ITEMS; i++)
#define LOAD(own, T, all, filler) EACH_ITEM own[i] = i * 32 < left ? ((global const T *)all + first + OWN)[i * 32] : filler
// A tile passes through `shared` as 32-bit halves.
#define PUT(at, value) { shared[at] = (uint)(value); if (sizeof(value) == 8) shared[TILE + (at)] = (ulong)(value) >> 32; }
#define GET(T, at) (T)(sizeof(T) == 8 ? upsample(shared[TILE + (at)], shared[at]) : shared[at])

IN_GROUPS kernel void count_digits(
    global const void *all_keys, ulong len, uint steps, uint shift, uint flip, uint negative_flip,
    global void *counts
) {
    local uint bins[256];
    global ushort *offsets = (global ushort *)((global INDEX *)counts + 256 * (get_num_groups(0) + 1));
    for (uint digit = LANE; digit < 256; digit += GROUP) bins[digit] = 0;
    for (ulong tile = BLOCK * steps; tile < (BLOCK + 1) * steps && tile * TILE < len; tile++) {
        ulong first = tile * TILE;
        int left = LEFT;
        KEY own[ITEMS];
        LOAD(own, KEY, all_keys, 0);
        BARRIER;
        for (uint digit = LANE; digit < 256; digit += GROUP) offsets[tile * 256 + digit] = bins[digit];
        BARRIER;
        EACH_ITEM if (i * 32 < left) atomic_inc(bins + DIGIT(own[i]));
    }
    BARRIER;
    for (uint digit = LANE; digit < 256; digit += GROUP) ((global INDEX *)counts)[digit * get_num_groups(0) + BLOCK] = bins[digit];
}

// Returns the key's rank among those of its row that have its digit. `seen` has the row's count for each digit
// so far. The *peers* are the lanes whose current key has this digit, and the last of them counts them all.
#if HAS_WARPS
uint rank_in_row(uint digit, local uint *seen) {
    uint peers = ~0u;
    #pragma unroll
    for (uint bit = 1; bit < 256; bit *= 2) {
        uint alike;
        asm volatile(
            "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
            : "=r"(alike) : "r"(digit & bit)
        );
        peers &= alike;
    }
    uint rank = seen[digit] + count_ones(peers & ((1u << COLUMN) - 1));
    asm volatile("bar.warp.sync -1;" ::: "memory");
    if (peers >> COLUMN == 1) seen[digit] = rank + 1;
    asm volatile("bar.warp.sync -1;" ::: "memory");
    return rank;
}
#else
// The peers meet in a word that follows the counts of all rows.
uint rank_in_row(uint digit, local uint *seen) {
    local uint *meeting = seen + ROWS * 256 + digit;
    atomic_or(meeting, 1u << COLUMN);
    BARRIER;
    uint peers = *meeting, rank = seen[digit] + count_ones(peers & ((1u << COLUMN) - 1));
    BARRIER;
    if (peers >> COLUMN == 1) {
        seen[digit] = rank + 1;
        *meeting = 0;
    }
    BARRIER;
    return rank;
}
#endif

// Each tile is sorted in local memory first, so that neighbouring lanes write neighbouring keys. The last
// tile is filled up with the key `last`, whose digit is 255, so those keys' targets are past the end.
IN_GROUPS kernel void move_keys(
    global const void *restrict all_keys, global void *restrict sorted,
    global const void *restrict values, global void *restrict sorted_values,
    ulong len, uint steps, uint shift, uint flip, uint negative_flip, global const void *counts, ulong last
) {
    local uint shared[GROUP * 24], room[ROOM];
    local INDEX index_room[ROOM], to_global[256];
    local uint *seen = shared + LANE / 32 * 256;
    uint blocks = ((uint)get_num_groups(0) + steps - 1) / steps;
    global const INDEX *starts = (global const INDEX *)counts + (uint)BLOCK / steps;
    global const INDEX *totals = (global const INDEX *)counts + 256 * (ulong)blocks;
    global const ushort *offsets = (global const ushort *)(totals + 256) + 256 * BLOCK;
    ulong first = BLOCK * TILE;
    int left = LEFT;
    KEY own[ITEMS];
    LOAD(own, KEY, all_keys, (KEY)last);

    // If all keys have one digit, none moves. That digit's lane then adds 1, so that all lanes learn it.
    INDEX next[DIGITS], own_total = 0, all;
    for (uint j = 0; j < DIGITS; j++) {
        uint digit = LANE * DIGITS + j;
        next[j] = own_total + starts[digit * (ulong)blocks] + offsets[digit];
        own_total += totals[digit] + (totals[digit] == len);
    }
    #pragma unroll
    for (uint i = 0; i < (HAS_WARPS ? 8 : 16); i++) shared[i * GROUP + LANE] = 0;
    INDEX start = index_before(own_total, &all, index_room);
    if (all > len) {
        EACH_ITEM if (i * 32 < left) ((global KEY *)sorted + first + OWN)[i * 32] = own[i];
        EACH_ITEM if (i * 32 < left) copy_element(values, first + OWN + i * 32, sorted_values, first + OWN + i * 32);
    } else {
        uint rank[ITEMS];
        EACH_ITEM rank[i] = rank_in_row(DIGIT(own[i]), seen);
        BARRIER;

        // `seen` becomes the place in the sorted tile where each row's keys of each digit start.
        uint own_count = 0, whole;
        for (uint j = 0; j < DIGITS; j++)
            for (uint i = 0; i < ROWS; i++) own_count += shared[i * 256 + LANE * DIGITS + j];
        uint place = sum_before(own_count, &whole, room);
        for (uint j = 0; j < DIGITS; j++) {
            uint digit = LANE * DIGITS + j;
            to_global[digit] = start + next[j] - place;
            for (uint i = 0; i < ROWS; i++) {
                uint here = shared[i * 256 + digit];
                shared[i * 256 + digit] = place;
                place += here;
            }
        }
        BARRIER;
        // This adds 0. The compiler then finds the digits anew, and needs fewer registers than if it kept them.
        if (WORDS == 0) shift += steps >> 16;
        EACH_ITEM rank[i] += seen[DIGIT(own[i])];
        BARRIER;
        EACH_ITEM PUT(rank[i], own[i]);
#if WORDS > 1
        for (int i = 0; i < ITEMS; i++) {
            INDEX target = to_global[DIGIT(own[i])] + rank[i];
            if (i * 32 < left && target < (INDEX)len) copy_element(values, first + OWN + i * 32, sorted_values, target);
        }
#endif
        BARRIER;

        INDEX targets[ITEMS];
        EACH_ITEM {
            KEY key = GET(KEY, i * GROUP + LANE);
            targets[i] = to_global[DIGIT(key)] + i * GROUP + LANE;
            if (targets[i] < (INDEX)len) ((global KEY *)sorted)[targets[i]] = key;
        }
#if WORDS == 1
        WORD own_values[ITEMS];
        LOAD(own_values, WORD, values, 0);
        BARRIER;
        EACH_ITEM PUT(rank[i], own_values[i]);
        BARRIER;
        EACH_ITEM if (targets[i] < (INDEX)len) ((global WORD *)sorted_values)[targets[i]] = GET(WORD, i * GROUP + LANE);
#endif
    }
}

#endif
