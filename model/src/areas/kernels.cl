// Every launch has ITEMS work-items, since some drivers compile a kernel anew for each size.
#define EACH(i, count) for (uint i = get_global_id(0); i < count; i += ITEMS)

// `delay` keeps the launch busy, so that a command that does not wait for it overtakes it.
kernel void add(global uint *x, uint first, uint count, uint addend, uint delay) {
    if (get_global_id(0) == 0)
        for (volatile uint step = 0; step < delay; step++) {}
    EACH(i, count) x[first + i] += addend;
}

kernel void blend(global const uint *x, uint x_first, global uint *y, uint y_first, uint count) {
    EACH(i, count) y[y_first + i] = y[y_first + i] * 3 + x[x_first + i];
}

// `x` is only read, but nothing tells the driver so.
kernel void blend_loosely(global uint *x, uint x_first, global uint *y, uint y_first, uint count) {
    EACH(i, count) y[y_first + i] = y[y_first + i] * 3 + x[x_first + i];
}

#ifdef __IMAGE_SUPPORT__
constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void move_pixels(read_only image2d_t from, write_only image2d_t to, int4 origins, int2 extent) {
    EACH(i, extent.x * extent.y) {
        int2 at = (int2)((int)i % extent.x, (int)i / extent.x);
        write_imageui(to, origins.zw + at, read_imageui(from, NEAREST, origins.xy + at));
    }
}
#endif
