// What sort.cl and keep.cl share. The host defines:
//
//   GROUP        the work-items of a group: 1, or a power of two from 32 to 256
//   INDEX        an unsigned type that holds the number of elements
//   WORD, WORDS  an element that is only moved is WORDS of the unsigned type WORD
//
// A group takes one *block* of `steps` consecutive tiles, except in a sort's `move_keys`. No group waits for another.

#pragma clang diagnostic ignored "-Weverything"

#define IN_GROUPS __attribute__((reqd_work_group_size(GROUP, 1, 1)))
// A lone work-item needs no barrier, and PoCL 6 miscompiles these loops with one.
#if GROUP == 1
#define BARRIER
#else
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif
#define LANE ((uint)get_local_id(0))
#define BLOCK ((ulong)get_group_id(0))

#if __OPENCL_C_VERSION__ >= 120
#define count_ones popcount
#else
uint count_ones(uint bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}
#endif

// A function that returns the sum of the earlier lanes' values, and sets `total` to that of all. A barrier
// must come between two calls with the same `room`. Each row of 16 lanes has a 17th slot for its sum, which
// also puts the rows in different banks.
#define ROOM (GROUP + GROUP / 16)
#if GROUP == 1
#define SUM_BEFORE(name, T) \
    T name(T own, T *total, local T *room) { *total = own; return 0; }
#else
#define SUM_BEFORE(name, T)                             \
    T name(T own, T *total, local T *room) {            \
        uint row = LANE / 16;                           \
        room[LANE + row] = own;                         \
        BARRIER;                                        \
        if (LANE < GROUP / 16) {                        \
            T sum = 0;                                  \
            for (uint i = 0; i < 16; i++) {             \
                T value = room[LANE * 17 + i];          \
                room[LANE * 17 + i] = sum;              \
                sum += value;                           \
            }                                           \
            room[LANE * 17 + 16] = sum;                 \
        }                                               \
        BARRIER;                                        \
        T before = room[LANE + row], all = 0;           \
        for (uint i = 0; i < GROUP / 16; i++) {         \
            T sum = room[i * 17 + 16];                  \
            before += i < row ? sum : 0;                \
            all += sum;                                 \
        }                                               \
        *total = all;                                   \
        return before;                                  \
    }
#endif
SUM_BEFORE(sum_before, uint)
SUM_BEFORE(index_before, INDEX)

// `counts` has a row of `blocks` numbers for each group, and then a total for each. A group replaces its
// row by the exclusive running sum, and sets its total.
IN_GROUPS kernel void add_up(global void *all_counts, ulong blocks) {
    local INDEX room[ROOM];
    global INDEX *counts = all_counts, *row = counts + BLOCK * blocks;
    ulong share = (blocks + GROUP - 1) / GROUP, first = LANE * share, end = min(first + share, blocks);
    INDEX own = 0, total;
    for (ulong i = first; i < end; i++) own += row[i];
    INDEX sum = index_before(own, &total, room);
    for (ulong i = first; i < end; i++) {
        INDEX count = row[i];
        row[i] = sum;
        sum += count;
    }
    if (LANE == 0) counts[get_num_groups(0) * blocks + BLOCK] = total;
}

// The same with a work-item for each of `rows` rows, which is faster if they are short.
IN_GROUPS kernel void add_up_short(global void *all_counts, ulong blocks, uint rows) {
    global INDEX *counts = all_counts;
    ulong own = get_global_id(0);
    INDEX sum = 0;
    for (ulong i = 0; i < blocks && own < rows; i++) {
        INDEX count = counts[own * blocks + i];
        counts[own * blocks + i] = sum;
        sum += count;
    }
    if (own < rows) counts[rows * blocks + own] = sum;
}

void copy_element(global const void *from, ulong source, global void *to, ulong target) {
    for (uint i = 0; i != WORDS; i++)
        ((global WORD *)to)[target * WORDS + i] = ((global const WORD *)from)[source * WORDS + i];
}
