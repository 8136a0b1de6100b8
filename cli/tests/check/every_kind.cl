// Each kind of parameter, and names that Rust treats in its own way.
typedef float real;
typedef float4 colour;
typedef float row[3];
typedef half half_t;
typedef enum { SLOW, FAST } mode;
typedef image2d_t picture;
typedef sampler_t edge_rule;
typedef struct { float mass; float3 at; } particle_t;
struct buffer { int len; };

kernel void values(real step, colour type, mode self, uchar3 small, particle_t one) {}
kernel void pointers(global const real *in, constant colour *table, local particle_t *room,
                     global struct buffer *out, global void *any, global row *rows,
                     global const half_t *halves) {}
kernel void images(picture from, edge_rule edges, write_only image2d_t to, image3d_t volume) {}
kernel void match(int N) {}
kernel void new(int n) {}
kernel void nothing() {}
