// Keeping the marked elements, in order: `count_marks`, `add_up`, and then `keep` for each column.
//
// A mask has the marks of a run of 16 elements. Masks may come from a user's kernel, so no access relies on
// their bits.

#define TILE (GROUP * 16)
// The run of the element `i * GROUP + LANE` of a tile.
#define RUN(i) (LANE / 16 + (i) * GROUP / 16)

// Marks the last of each run of equal keys, whose type is WORD.
IN_GROUPS kernel void mark_ends(global const void *all_keys, ulong len, uint steps, global void *masks) {
    // A row for each bit of the masks. The padding puts the rows in different banks.
    local uchar marks[16][GROUP + 4];
    for (uint step = 0; step < steps; step++) {
        ulong first = min((BLOCK * steps + step) * TILE, len);
        global const WORD *keys = (global const WORD *)all_keys + first;
        uint left = min(len - first, (ulong)TILE + 1);
        if (left > TILE && GROUP > 1) {
            #pragma unroll
            for (uint i = 0; i < 16; i++)
                marks[LANE % 16][RUN(i)] = (keys + LANE)[i * GROUP] != (keys + LANE)[i * GROUP + 1];
        } else {
            for (uint at = LANE; at < TILE; at += GROUP)
                marks[at % 16][at / 16] = at + 1 < left ? keys[at] != keys[at + 1] : at + 1 == left;
        }
        BARRIER;
        uint mask = 0;
        for (uint i = 0; i < 16; i++) mask |= (uint)marks[i][LANE] << i;
        if (LANE * 16 < left) ((global ushort *)masks)[first / 16 + LANE] = mask;
        BARRIER;
    }
}

// The mask of the lane's run in the tile that starts at `first`, without marks past the end.
uint own_mask(global const void *masks, ulong first, ulong len) {
    ulong start = first + LANE * 16;
    if (start >= len) return 0;
    return ((global const ushort *)masks)[start / 16] & ((1u << (uint)min(len - start, 16ul)) - 1);
}

IN_GROUPS kernel void count_marks(global const void *masks, ulong len, uint steps, global void *counts) {
    local uint room[ROOM];
    uint own = 0, total;
    for (uint step = 0; step < steps; step++) own += count_ones(own_mask(masks, (BLOCK * steps + step) * TILE, len));
    sum_before(own, &total, room);
    if (LANE == 0) ((global INDEX *)counts)[BLOCK] = total;
}

// With `is_index` it keeps each element's index plus `base`, and does not read `from`. It writes nothing
// unless all fits in `room_of_output` elements.
IN_GROUPS kernel void keep(
    global const void *masks, ulong len, uint steps, global const void *counts,
    global const void *restrict from, uint is_index, ulong base, global void *restrict to, ulong room_of_output
) {
    // For each run of the tile: the marks before it, times 2^16, plus its mask.
    local uint runs[GROUP], room[ROOM];
    global const INDEX *starts = counts;
    INDEX next = starts[BLOCK];
    uint bit = 1u << LANE % 16;
    bool fits = starts[get_num_groups(0)] <= room_of_output;
    for (uint step = 0; step < steps; step++) {
        ulong first = (BLOCK * steps + step) * TILE;
        uint mask = fits ? own_mask(masks, first, len) : 0, total;
        uint before = sum_before(count_ones(mask), &total, room);
        runs[LANE] = before << 16 | mask;
        BARRIER;
        if (total < TILE / 16 || GROUP == 1) {
            // Few elements are copied by the lane whose run they are in.
            for (INDEX target = next + before; mask; mask &= mask - 1, target++) {
                ulong source = first + LANE * 16 + count_ones(~mask & (mask - 1));
                if (is_index) ((global WORD *)to)[target] = base + source;
                else copy_element(from, source, to, target);
            }
        } else {
            // Neighbouring lanes take neighbouring elements. All loads come before the first store, so that
            // they wait for memory together.
#if WORDS == 1
            WORD own[16];
            #pragma unroll
            for (uint i = 0; i < 16; i++) {
                own[i] = base + first + i * GROUP + LANE;
                if (!is_index && runs[RUN(i)] & bit) own[i] = ((global const WORD *)from + first + LANE)[i * GROUP];
            }
            #pragma unroll
#endif
            for (uint i = 0; i < 16; i++) {
                INDEX target = next + (runs[RUN(i)] >> 16) + count_ones(runs[RUN(i)] & (bit - 1));
#if WORDS == 1
                if (runs[RUN(i)] & bit) ((global WORD *)to)[target] = own[i];
#else
                if (runs[RUN(i)] & bit) copy_element(from, first + i * GROUP + LANE, to, target);
#endif
            }
        }
        next += total;
        BARRIER;
    }
}
