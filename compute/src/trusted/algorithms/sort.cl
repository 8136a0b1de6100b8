// One pass of a stable radix sort, by a digit of 8 bits: `count_digits`, `add_up`, and `move_keys`.
//
// The host also defines KEY, the unsigned type of the keys' width; IS_FLOAT; and ITEMS, the keys that a
// work-item takes of each tile. Without values, WORDS is 0.
//
// `move_keys` checks where it writes: through a sub-buffer, another thread can change the keys once they are counted.

#define TILE (GROUP * ITEMS)
#define IS_NEGATIVE(key) ((key) >> (8 * sizeof(KEY) - 1))
// `flip` reverses a digit's order, or puts negative numbers first. `negative_flip` reverses negative floats.
#define DIGIT(key) (((uint)((key) >> shift) ^ (IS_FLOAT && IS_NEGATIVE(key) ? negative_flip : flip)) & 255)

// Gives each value its own index.
IN_GROUPS kernel void number(global void *values, ulong len, uint steps) {
    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    for (ulong i = first + LANE; i < end; i += GROUP) ((global WORD *)values)[i] = i;
}

void copy_block(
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

IN_GROUPS kernel void copy_keys(
    global const void *restrict all_keys, global void *restrict sorted,
    global const void *restrict values, global void *restrict sorted_values,
    ulong len, uint steps
) {
    copy_block(all_keys, sorted, values, sorted_values, len, steps);
}

#if GROUP == 1

IN_GROUPS kernel void count_digits(
    global const void *all_keys, ulong len, uint steps, uint shift, uint flip, uint negative_flip, global void *counts
) {
    local uint bins[256];
    global const KEY *keys = all_keys;
    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    for (uint digit = 0; digit < 256; digit++) bins[digit] = 0;
    for (ulong i = first; i < end; i++) bins[DIGIT(keys[i])]++;
    for (uint digit = 0; digit < 256; digit++) ((global INDEX *)counts)[digit * get_num_groups(0) + BLOCK] = bins[digit];
}

// `last` pads the tiles of larger groups, and is not needed here.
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
// A tile passes through `shared` as 32-bit halves.
#define PUT(at, value) { shared[at] = (uint)(value); if (sizeof(value) == 8) shared[TILE + (at)] = (ulong)(value) >> 32; }
#define GET(T, at) (T)(sizeof(T) == 8 ? upsample(shared[TILE + (at)], shared[at]) : shared[at])

IN_GROUPS kernel void count_digits(
    global const void *all_keys, ulong len, uint steps, uint shift, uint flip, uint negative_flip, global void *counts
) {
    local uint bins[256];
    for (uint digit = LANE; digit < 256; digit += GROUP) bins[digit] = 0;
    BARRIER;
    for (uint step = 0; step < steps; step++) {
        ulong first = min((BLOCK * steps + step) * TILE, len);
        global const KEY *keys = (global const KEY *)all_keys + first;
        uint count = min(len - first, (ulong)TILE);
        KEY own[ITEMS];
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) own[i] = i * GROUP + LANE < count ? keys[i * GROUP + LANE] : 0;
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++)
            if (i * GROUP + LANE < count) atomic_inc(bins + DIGIT(own[i]));
    }
    BARRIER;
    for (uint digit = LANE; digit < 256; digit += GROUP) ((global INDEX *)counts)[digit * get_num_groups(0) + BLOCK] = bins[digit];
}

// Each tile is sorted in local memory first, so that neighbouring lanes write neighbouring keys. The last
// tile is filled up with the key `last`, whose digit is 255.
IN_GROUPS kernel void move_keys(
    global const void *restrict all_keys, global void *restrict sorted,
    global const void *restrict values, global void *restrict sorted_values,
    ulong len, uint steps, uint shift, uint flip, uint negative_flip, global const void *counts, ulong last
) {
    local uint shared[GROUP * 16], room[ROOM];
    local INDEX index_room[ROOM], to_global[256];
    // For each row and digit: the lanes whose current key has the digit, and how many earlier keys have it.
    local uint *peers = shared, *seen = shared + ROWS * 256;
    global const INDEX *starts = counts, *totals = starts + 256 * get_num_groups(0);
    uint column = LANE % 32, row = LANE / 32;

    INDEX next[DIGITS], own_total = 0, all;
    for (uint j = 0; j < DIGITS; j++) own_total += totals[LANE * DIGITS + j];
    INDEX start = index_before(own_total, &all, index_room);
    for (uint j = 0; j < DIGITS; j++) {
        next[j] = start + starts[(LANE * DIGITS + j) * get_num_groups(0) + BLOCK];
        start += totals[LANE * DIGITS + j];
    }

    ulong first = BLOCK * steps * TILE, end = min(first + (ulong)steps * TILE, len);
    // If all keys have one digit, none moves, and ranking them would be at its slowest.
    if (totals[DIGIT(*(global const KEY *)all_keys)] == len) {
        copy_block(all_keys, sorted, values, sorted_values, len, steps);
        end = first;
    }
    for (; first < end; first += TILE) {
        global const KEY *keys = (global const KEY *)all_keys + first;
        uint count = min(end - first, (ulong)TILE), own_first = row * 32 * ITEMS + column, rank[ITEMS];
        KEY own[ITEMS];
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) own[i] = own_first + i * 32 < count ? keys[own_first + i * 32] : (KEY)last;
        #pragma unroll
        for (uint i = 0; i < 16; i++) shared[i * GROUP + LANE] = 0;
        BARRIER;

        // A key's rank among those of its row that have its digit. The last of the peers counts them all.
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            uint bin = row * 256 + DIGIT(own[i]);
            atomic_or(peers + bin, 1u << column);
            BARRIER;
            uint mask = peers[bin];
            rank[i] = seen[bin] + count_ones(mask & ((1u << column) - 1));
            BARRIER;
            if (mask >> column == 1) {
                seen[bin] = rank[i] + 1;
                peers[bin] = 0;
            }
            BARRIER;
        }

        // `seen` becomes the place in the sorted tile where each row's keys of each digit start.
        uint own_count = 0, whole;
        for (uint j = 0; j < DIGITS; j++)
            for (uint i = 0; i < ROWS; i++) own_count += seen[i * 256 + LANE * DIGITS + j];
        uint place = sum_before(own_count, &whole, room);
        for (uint j = 0; j < DIGITS; j++) {
            uint digit = LANE * DIGITS + j;
            to_global[digit] = next[j] - place;
            for (uint i = 0; i < ROWS; i++) {
                uint here = seen[i * 256 + digit];
                seen[i * 256 + digit] = place;
                place += here;
                next[j] += here;
            }
        }
        BARRIER;
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) rank[i] += seen[row * 256 + DIGIT(own[i])];
        BARRIER;
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) PUT(rank[i], own[i]);
#if WORDS == 1
        WORD own_values[ITEMS];
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++)
            own_values[i] = own_first + i * 32 < count ? ((global const WORD *)values)[first + own_first + i * 32] : 0;
#elif WORDS > 1
        for (uint i = 0; i < ITEMS; i++) {
            INDEX target = to_global[DIGIT(own[i])] + rank[i];
            if (own_first + i * 32 < count && target < (INDEX)len) copy_element(values, first + own_first + i * 32, sorted_values, target);
        }
#endif
        BARRIER;

        INDEX targets[ITEMS];
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            uint at = i * GROUP + LANE;
            KEY key = GET(KEY, at);
            targets[i] = at < count ? to_global[DIGIT(key)] + at : (INDEX)len;
            if (targets[i] < (INDEX)len) ((global KEY *)sorted)[targets[i]] = key;
        }
        BARRIER;
#if WORDS == 1
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) PUT(rank[i], own_values[i]);
        BARRIER;
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++)
            if (targets[i] < (INDEX)len) ((global WORD *)sorted_values)[targets[i]] = GET(WORD, i * GROUP + LANE);
        BARRIER;
#endif
    }
}

#endif
