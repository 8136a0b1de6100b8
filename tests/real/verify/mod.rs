//! Verifying `kernels!` blocks against programs.

pub mod generated;
pub mod programs;

use dyncl::ErrorKind::InvalidInput;
use dyncl::pixel::Rgba;
use dyncl::vector::{Float3, Float4, UChar4};
use dyncl::{
    Buffer, Feature, Image2d, Image3d, KernelSet, KernelType, Local, Pod, Program, ProgramBuilder,
    Queue, Sampler, SvmVec, Version, Zeroable,
};
use test_harness::{Failure, Implementation, Outcome, cases, driver, skip};

use crate::fixture::refusal;

cases![
    right_declarations_pass,
    a_struct_is_reported_with_both_layouts,
    types_are_seen_through_typedefs_and_macros,
    names_access_and_counts_are_checked,
    a_compiler_without_built_ins_gives_the_same_verdicts,
    a_log_without_places_gives_the_same_verdict,
    images_and_samplers_are_seen_through_typedefs,
];

/// A builder for a device whose driver tells the parameters. Wrong claims make compilers talk.
fn builder() -> Result<ProgramBuilder, Failure> {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    if queue.device().version() < Version::V1_2 {
        skip("parameter info needs OpenCL 1.2")?;
    }
    Ok(Program::builder(queue.context()))
}

#[track_caller]
fn mismatches<K: KernelSet>(program: &Program) -> Vec<String> {
    let message = refusal(InvalidInput, program.verify::<K>());
    message.lines().map(str::to_owned).collect()
}

/// `length` and `step` are also the names of built-in functions, which PoCL renames.
const SOURCE: &str = "
    typedef float real;
    typedef ulong u64;
    typedef signed char i8;
    typedef enum { SLOW, FAST } Mode;
    #define INDEX unsigned short
    typedef struct { real mass; float3 at; } Particle;
    struct scene { uint length; Particle corners[2]; float4 tint; real matrix[2][2]; };
    kernel void advance(u64 n, real step, global Particle *p) { p->mass = step * n; }
    kernel void draw(struct scene one, constant struct scene *all, local real *room) {}
    kernel void blend(global const real *x, global const INDEX *at, global real *y) {}
    kernel void mixed(Mode mode, i8 small, global void *any, global uchar4 *pixels) {}
    kernel void nothing() {}";

dyncl::kernel_struct! {
    struct Particle { mass: f32, _after_mass: [u8; 12], at: Float3 }
    struct Scene {
        length: u32,
        _after_length: [u32; 3],
        corners: [Particle; 2],
        tint: [f32; 4],
        matrix: Float4,
    }
    struct Colour { r: u8, g: u8, b: u8, a: u8 }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Blob<const SIZE: usize>([u8; SIZE]);

dyncl::kernels! {
    struct Right<T: KernelType> {
        fn advance(count: u64, step: T, p: &mut Buffer<Particle>);
        fn draw(one: Scene, all: &Buffer<Blob<112>>, room: Local<T>);
        fn blend(x: Option<&Buffer<[T; 3]>>, at: &SvmVec<u16>, y: &mut Buffer<T>);
        fn mixed(mode: i32, small: i8, any: &mut Buffer<UChar4>, pixels: &mut Buffer<Colour>);
        fn nothing();
    }
}

fn right_declarations_pass() -> Outcome {
    Ok(builder()?.source(SOURCE).build()?.verify::<Right<f32>>()?)
}

mod packed {
    dyncl::kernel_struct! {
        pub struct Particle { mass: f32, at: [f32; 3] }
        pub struct Scene {
            length: i32,
            corners: [super::Blob32; 2],
            padding: u32,
            matrix: [[i32; 2]; 2],
        }
    }
}

dyncl::kernel_struct! {
    struct Blob32 { _bytes: [u8; 32] }
}

dyncl::kernels! {
    struct WrongStructs {
        fn advance(n: u64, step: f32, p: &mut Buffer<packed::Particle>);
        fn draw(one: packed::Scene, all: &Buffer<Blob<16>>, room: Local<f32>);
    }
}

const WRONG_STRUCTS: [&str; 10] = [
    "kernel `advance`, argument 2 (`p`): Particle.at is at offset 4 in Rust and 16 in OpenCL C; add 12 bytes of padding",
    "kernel `advance`, argument 2 (`p`): Particle.at is `[f32; 3]` in Rust and `float3` in OpenCL C",
    "kernel `advance`, argument 2 (`p`): Particle has 16 bytes in Rust and 32 in OpenCL C",
    "kernel `draw`, argument 0 (`one`): Scene.length is `i32` in Rust and `uint` in OpenCL C",
    "kernel `draw`, argument 0 (`one`): Scene.corners is at offset 4 in Rust and 16 in OpenCL C; add 12 bytes of padding",
    "kernel `draw`, argument 0 (`one`): Scene.padding is no field in OpenCL C; use the kernel's name, or begin it with `_` if it is padding",
    "kernel `draw`, argument 0 (`one`): Scene.matrix is at offset 72 in Rust and 96 in OpenCL C",
    "kernel `draw`, argument 0 (`one`): Scene.matrix is `[[i32; 2]; 2]` in Rust and `float[2][2]` in OpenCL C",
    "kernel `draw`, argument 0 (`one`): Scene has 88 bytes in Rust and 112 in OpenCL C",
    "kernel `draw`, argument 1 (`all`): expected `constant struct scene*`, got `Buffer<Blob<16>>`; Blob<16> has 16 bytes in Rust, and struct scene 112 in OpenCL C",
];

fn a_struct_is_reported_with_both_layouts() -> Outcome {
    let program = builder()?.source(SOURCE).build()?;
    assert_eq!(mismatches::<WrongStructs>(&program), WRONG_STRUCTS);
    Ok(())
}

dyncl::kernels! {
    struct WrongTypes {
        fn advance(n: i32, step: u32, p: &mut Buffer<f32>);
        fn blend(x: &Buffer<f64>, at: &Buffer<i16>, y: &mut Buffer<f32>);
    }
}

const WRONG_TYPES: [&str; 5] = [
    "kernel `advance`, argument 0 (`n`): expected `u64`, got `i32`; `u64` is `ulong`",
    "kernel `advance`, argument 1 (`step`): expected `real`, got `u32`; `real` is `float`",
    "kernel `advance`, argument 2 (`p`): expected `global Particle*`, got `Buffer<f32>`; f32 has 4 bytes in Rust, and Particle 32 in OpenCL C",
    "kernel `blend`, argument 0 (`x`): expected `global const real*`, got `Buffer<f64>`; `real` is `float`; if the bytes are right, pass `buffer.cast_ref::<f32>()?`",
    "kernel `blend`, argument 1 (`at`): expected `global const ushort*`, got `Buffer<i16>`; if the bytes are right, pass `buffer.cast_ref::<u16>()?`",
];

fn types_are_seen_through_typedefs_and_macros() -> Outcome {
    // What the source defines last must not change what the names meant before.
    let later = "#define real int\n#define float uint\n#define Particle float\n// \\";
    let program = builder()?.source(SOURCE).source(later).build()?;
    assert_eq!(mismatches::<WrongTypes>(&program), WRONG_TYPES);
    Ok(())
}

dyncl::kernels! {
    struct WrongUses {
        fn window(max_value: f32, min_value: f32, x: &Buffer<f32>, y: &Buffer<f32>);
        fn renamed(x: f32, y: f32);
        fn few(a: f32);
        fn place(room: &mut Buffer<f32>);
        fn absent();
    }
}

fn names_access_and_counts_are_checked() -> Outcome {
    let source = "
        kernel void window(float minValue, float maxValue, global const float *x, global float *y) {}
        kernel void renamed(float first, float x) {}
        kernel void few(float a, float b) {}
        kernel void place(local float *room) {}";
    let lines = mismatches::<WrongUses>(&builder()?.source(source).build()?);
    assert_eq!(lines[0], "kernel `few`: expected 2 arguments, got 1");
    assert!(lines[1].starts_with("the program has no kernel \"absent\""));
    assert_eq!(
        lines[2..],
        [
            "kernel `window`, argument 0 (`max_value`): the kernel has `minValue` here, and `max_value` as argument 1",
            "kernel `window`, argument 1 (`min_value`): the kernel has `maxValue` here, and `min_value` as argument 0",
            "kernel `window`, argument 3 (`y`): `&` is given to `global float*`, which the kernel may write; make it `const` there, or pass `&mut`",
            "kernel `place`, argument 0 (`room`): expected `local float*`, got `Buffer<f32>`",
        ]
    );
    Ok(())
}

fn a_compiler_without_built_ins_gives_the_same_verdicts() -> Outcome {
    let lacking =
        "#define __builtin_types_compatible_p(a, b) unknown\n#define __typeof__(a) unknown";
    let program = builder()?.source(SOURCE).source(lacking).build()?;
    assert_eq!(mismatches::<WrongTypes>(&program), WRONG_TYPES);
    assert_eq!(mismatches::<WrongStructs>(&program), WRONG_STRUCTS);
    Ok(())
}

dyncl::kernel_struct! {
    struct Haunted { first: i32, ghost: u32, last: f32 }
}

dyncl::kernels! {
    struct Haunt {
        fn haunt(x: &mut Buffer<Haunted>);
    }
}

fn a_log_without_places_gives_the_same_verdict() -> Outcome {
    if driver().is(Implementation::Oclgrind) {
        return skip("the driver looks for functions only at launch");
    }
    // The question about `ghost` compiles, but does not link.
    let source = "
        typedef struct { int first; uint list[1]; int last; } S;
        kernel void haunt(global S *x) {}
        uint nowhere(void);
        #define ghost list[nowhere()] + 0";
    let lines = mismatches::<Haunt>(&builder()?.source(source).build()?);
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[0].contains("Haunted.ghost is no field"), "{lines:?}");
    assert!(lines[1].ends_with("Haunted.last is `f32` in Rust and `int` in OpenCL C"));
    Ok(())
}

dyncl::kernels! {
    struct RightImages {
        fn look(a: &Image2d<Rgba<f32>>, b: &mut Image2d<Rgba<f32>>, edges: &Sampler, n: u32);
    }
}

dyncl::kernels! {
    struct WrongImages {
        fn look(a: &Image3d<Rgba<f32>>, b: &mut Image2d<Rgba<f32>>, edges: &Sampler, n: &Sampler);
    }
}

fn images_and_samplers_are_seen_through_typedefs() -> Outcome {
    crate::fixture::queue_with(Feature::Images)?;
    let source = "
        typedef image2d_t picture;
        typedef sampler_t sampler;
        typedef uint count;
        kernel void look(picture a, write_only image2d_t b, sampler edges, count n) {}";
    let program = builder()?.source(source).build()?;
    program.verify::<RightImages>()?;
    let lines = mismatches::<WrongImages>(&program);
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[0].contains("(`a`): expected") && lines[0].contains("Image3d"));
    assert!(lines[1].ends_with("(`n`): expected `count`, got `Sampler`"));
    Ok(())
}
