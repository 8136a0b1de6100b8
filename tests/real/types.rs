//! Typedefs and structs are checked by default, and only what is surely wrong is refused.

use dyncl::ErrorKind::{InvalidInput, Unsupported};
use dyncl::vector::{Float3, Float4, UInt2};
use dyncl::{
    Buffer, Feature, KernelArg, Local, NdRange, Pod, Program, Queue, Sampler, Version, Zeroable,
};
use test_harness::{Failure, Implementation, Outcome, cases, driver, skip};

use crate::fixture::{queue_with, refusal};

cases![
    a_wrong_type_is_refused_by_the_first_launch,
    whatever_may_be_right_is_launched,
    a_wrong_declaration_is_refused_by_new,
    the_fields_of_a_union_are_not_compared,
    a_struct_may_hold_pointers,
    a_type_that_cannot_be_measured_hides_no_other,
    each_part_of_a_link_is_checked_against_its_own_types,
    many_large_types_hide_no_small_one,
    the_check_can_be_turned_off @ 1.1,
    #[cfg(feature = "cache")]
    a_cache_keeps_the_layouts,
    a_kernel_may_have_the_name_of_a_built_in_function,
    a_method_takes_120_arguments,
];

/// No kernel touches its argument. `nothing` keeps NVIDIA from reporting any parameter.
const SOURCE: &str = "
    typedef int index_t;
    typedef float real;
    typedef float3 point;
    typedef ulong wide;
    typedef uchar4 pixel;
    typedef enum { SLOW, FAST } Mode;
    typedef struct { float mass; float3 at; } Particle;
    struct body { float3 at; float mass; };
    typedef struct { int id; float weight; short pair[2]; uchar flag[4]; } Item;
    typedef struct { float3 at; float mass; float pad[3]; ulong id; ulong rest; } Named;
    typedef struct { float cells[999]; bool flag; } Large;
    kernel void nothing() {}
    kernel void indices(global const index_t *x) {}
    kernel void points(global point *x) {}
    kernel void wides(global wide *x) {}
    kernel void pixels(global pixel *x) {}
    kernel void particles(global Particle *x) {}
    kernel void bodies(constant struct body *x) {}
    kernel void items(global Item *x) {}
    kernel void nameds(global Named *x) {}
    kernel void larges(global Large *x) {}
    kernel void room(local real *x) {}
    kernel void one_real(real x) {}
    kernel void one_mode(Mode x) {}
    kernel void one_item(Item x) {}
    #define real int
    #define float uint";

dyncl::kernel_struct! {
    struct Packed { mass: f32, at: [f32; 3] }
    struct Padded { mass: f32, _after_mass: [u8; 12], at: Float3 }
    /// Right, with other names, an array for a vector, and padding that has a name.
    struct Renamed { weight: f32, unused: [u32; 3], position: [f32; 3], pad: f32 }
    /// As large as `struct body`, whose `mass` is at 16.
    struct Shifted { at: [f32; 3], mass: f32, _rest: [f32; 4] }
    struct Swapped { weight: f32, id: i32, pair: [i16; 2], flag: u8, _after_flag: [u8; 3] }
    /// Right, though each side names other padding, and one integer is in two parts.
    struct Crossed { at: [f32; 4], mass: f32, _pad: [f32; 3], id: [u32; 2], rest: u64 }
    /// Right for a `point`, whose lanes a kernel may take as integers.
    struct Tagged { x: f32, y: f32, z: u32, id: u32 }
    /// Right, with another sign, and one integer for two.
    struct Loose { id: u32, weight: f32, pair: u32, flag: u32 }
}

/// Structs of which only the name and the size are known.
mod opaque {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(transparent)]
    pub struct Particle(pub [f32; 4]);

    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(transparent)]
    pub struct Words<const N: usize>(pub [u32; N]);
}

struct Rig {
    queue: Queue,
    program: Program,
}

impl Rig {
    fn new(source: &str) -> Result<Self, Failure> {
        let queue = Queue::auto()?;
        if queue.device().version() < Version::V1_2 {
            skip("parameter info needs OpenCL 1.2")?;
        }
        let program = Program::build(queue.context(), source)?;
        Ok(Self { queue, program })
    }

    fn pass<Kind>(&self, kernel: &str, argument: impl KernelArg<Kind>) -> dyncl::Result<()> {
        let range = NdRange::new([1]).local([1]);
        // SAFETY: the kernel does nothing.
        unsafe { (self.queue).launch(&mut self.program.kernel(kernel)?, range, (argument,)) }
    }

    fn pass_buffer<T: Pod>(&self, kernel: &str) -> dyncl::Result<()> {
        self.pass(kernel, &self.queue.zeros::<T>(8)?)
    }
}

fn a_wrong_type_is_refused_by_the_first_launch() -> Outcome {
    let rig = Rig::new(SOURCE)?;
    assert_eq!(
        refusal(InvalidInput, rig.pass_buffer::<f32>("indices")),
        "kernel `indices`, argument 0 (`x`): expected `global const index_t*`, got `Buffer<f32>`; \
         `index_t` holds 32-bit integers"
    );
    for (launched, cause) in [
        (rig.pass("one_real", 2_u32), "`real` holds 32-bit floats"),
        (rig.pass("one_real", 2.0_f64), "`real` holds 32-bit floats"),
        (
            rig.pass("one_real", 2_u8),
            "u8 has 1 bytes in Rust, and real 4",
        ),
        (
            rig.pass("room", Local::<i32>::new(1)),
            "`real` holds 32-bit floats",
        ),
        (
            rig.pass_buffer::<u64>("indices"),
            "`index_t` holds 32-bit integers",
        ),
        (
            rig.pass_buffer::<u32>("wides"),
            "`wide` holds 64-bit integers",
        ),
        (
            rig.pass_buffer::<[i32; 4]>("points"),
            "`point` holds 32-bit floats",
        ),
        (
            rig.pass_buffer::<[f32; 3]>("points"),
            "12 bytes in Rust, and point 16",
        ),
        (
            rig.pass_buffer::<Packed>("particles"),
            "16 bytes in Rust, and Particle 32",
        ),
        (
            rig.pass_buffer::<opaque::Particle>("particles"),
            "16 bytes in Rust, and Particle 32",
        ),
        (
            rig.pass_buffer::<opaque::Words<5>>("particles"),
            "20 bytes in Rust, and Particle 32",
        ),
        (
            rig.pass_buffer::<opaque::Words<999>>("larges"),
            "3996 bytes in Rust, and Large 4000",
        ),
        (
            rig.pass_buffer::<Shifted>("bodies"),
            "Shifted.mass is a 32-bit float at offset 12, where OpenCL C has padding",
        ),
        (
            rig.pass("one_item", Swapped::zeroed()),
            "Swapped.weight is a 32-bit float at offset 0, where OpenCL C has a 32-bit integer",
        ),
    ] {
        let message = refusal(InvalidInput, launched);
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}

fn whatever_may_be_right_is_launched() -> Outcome {
    let rig = Rig::new(SOURCE)?;
    rig.pass("one_real", 2.0_f32)?;
    rig.pass("one_real", [0_u8; 4])?;
    rig.pass("one_mode", 1_i32)?;
    rig.pass("one_item", Loose::zeroed())?;
    rig.pass("room", Local::<Float4>::new(1))?;
    rig.pass_buffer::<u32>("indices")?;
    rig.pass_buffer::<Crossed>("nameds")?;
    rig.pass_buffer::<Tagged>("points")?;
    rig.pass_buffer::<u8>("indices")?;
    rig.pass_buffer::<UInt2>("wides")?;
    rig.pass_buffer::<u32>("pixels")?;
    rig.pass_buffer::<f32>("points")?;
    rig.pass_buffer::<[f32; 4]>("points")?;
    rig.pass_buffer::<u8>("particles")?;
    rig.pass_buffer::<[u8; 12]>("particles")?;
    rig.pass_buffer::<f32>("items")?;
    rig.pass_buffer::<Padded>("particles")?;
    rig.pass_buffer::<[Padded; 2]>("particles")?;
    rig.pass_buffer::<Renamed>("particles")?;
    rig.pass_buffer::<opaque::Words<4>>("particles")?;
    rig.pass_buffer::<opaque::Words<1000>>("larges")?;
    Ok(rig.queue.finish()?)
}

dyncl::kernels! {
    struct Declared<T: Pod> {
        fn nothing();
        fn particles(x: &mut Buffer<T>);
    }
}

fn a_wrong_declaration_is_refused_by_new() -> Outcome {
    let Rig { program, .. } = Rig::new(SOURCE)?;
    let message = refusal(InvalidInput, Declared::<Packed>::new(&program).map(drop));
    assert!(message.contains("`particles`, argument 0"), "{message}");
    Ok(Declared::<Padded>::new(&program).map(drop)?)
}

fn a_struct_may_hold_pointers() -> Outcome {
    // The first build that measures the types fails on purpose, and Oclgrind reports each failed build.
    test_harness::allow_diagnostics();
    let rig = Rig::new(
        "typedef float real;
         typedef struct Node { global struct Node *next; } Node;
         kernel void nodes(global Node *x) {}
         kernel void reals(global real *x) {}",
    )?;
    rig.pass_buffer::<usize>("nodes")?;
    refusal(InvalidInput, rig.pass_buffer::<i32>("reals"));
    Ok(())
}

fn the_fields_of_a_union_are_not_compared() -> Outcome {
    let rig = Rig::new(
        "typedef struct { union { int id; float weight; } u; int rest[3]; } Item;
         kernel void items(global Item *x) {}",
    )?;
    rig.pass_buffer::<Swapped>("items")?;
    refusal(InvalidInput, rig.pass_buffer::<opaque::Words<3>>("items"));
    Ok(())
}

fn a_type_that_cannot_be_measured_hides_no_other() -> Outcome {
    test_harness::allow_diagnostics();
    queue_with(Feature::Images)?;
    let rig = Rig::new(
        "typedef sampler_t sampler; typedef float real; struct unknown;
         kernel void hidden(global struct unknown *x) {}
         kernel void edges(sampler x) {}
         kernel void one_real(real x) {}",
    )?;
    refusal(InvalidInput, rig.pass("one_real", 2_u32));
    rig.pass_buffer::<u32>("hidden")?;
    let launched = rig.pass("edges", &Sampler::builder(rig.queue.context()).build()?);
    match driver().is(Implementation::Pocl) {
        true => assert!(refusal(Unsupported, launched).contains("sampler_t")),
        false => launched?,
    }
    Ok(rig.queue.finish()?)
}

fn each_part_of_a_link_is_checked_against_its_own_types() -> Outcome {
    if driver().is(Implementation::Rusticl) {
        return skip("the driver cannot link the part that measures");
    }
    let queue = queue_with(Feature::CompileAndLink)?;
    let compile = |source| Program::builder(queue.context()).source(source).compile();
    let first = compile("typedef uint real; kernel void first(real x) {}")?;
    let second = compile("typedef float real; kernel void second(real x) {}")?;
    let program = Program::link(queue.context(), &[&first, &second])?;
    if program.kernel("first")?.parameters().is_none() {
        return skip("the driver loses the parameters in a link");
    }
    let rig = Rig { queue, program };
    rig.pass("first", 1_u32).and(rig.pass("second", 1_f32))?;
    refusal(InvalidInput, rig.pass("first", 1_f32));
    refusal(InvalidInput, rig.pass("second", 1_u32));
    Ok(())
}

fn many_large_types_hide_no_small_one() -> Outcome {
    let numbers = 0..100;
    let types = numbers
        .clone()
        .map(|n| format!("typedef struct {{ float3 at; int ids[100]; }} S{n};\n"));
    let parameters = numbers.map(|n| format!(", global S{n} *s{n}"));
    let rig = Rig::new(&format!(
        "{} typedef float real; kernel void one_real(real x) {{}} kernel void all(int n {}) {{}}",
        String::from_iter(types),
        String::from_iter(parameters)
    ))?;
    refusal(InvalidInput, rig.pass("one_real", 2_u32));
    Ok(rig.pass("one_real", 2.0_f32)?)
}

fn the_check_can_be_turned_off() -> Outcome {
    let queue = Queue::auto()?;
    let builder = Program::builder(queue.context()).source(SOURCE);
    let program = builder.check_types(false).build()?;
    Ok(Rig { queue, program }.pass("one_real", 2_u32)?)
}

#[cfg(feature = "cache")]
fn a_cache_keeps_the_layouts() -> Outcome {
    let (Rig { queue, .. }, folder) = (Rig::new(SOURCE)?, tempfile::tempdir()?);
    let builder = Program::builder(queue.context()).cache(&dyncl::ProgramCache::new(folder.path()));
    let builder = builder.source("typedef float real; kernel void one_real(real x) {}");
    // Storing an entry replaces its file.
    let files = || -> std::io::Result<std::collections::BTreeMap<_, _>> {
        let entries = folder.path().read_dir()?;
        entries
            .map(|entry| {
                entry.and_then(|entry| Ok((entry.path(), entry.metadata()?.created().ok())))
            })
            .collect()
    };
    let mut seen = Vec::new();
    for is_hit in [false, true] {
        let (queue, program) = (queue.clone(), builder.clone().build()?);
        assert_eq!(program.is_from_cache(), is_hit);
        refusal(InvalidInput, Rig { queue, program }.pass("one_real", 2_u32));
        seen.push(files()?);
    }
    assert!(seen[0].len() == 2 && seen[0] == seen[1], "{seen:?}");
    Ok(())
}

dyncl::kernels! {
    struct Named {
        fn step(length: u32, x: &mut Buffer<u32>);
    }
}

fn a_kernel_may_have_the_name_of_a_built_in_function() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    let source = "kernel void step(uint length, global uint *x) { *x = length; }";
    let program = match Program::build(queue.context(), source) {
        Err(error) if error.kind() == dyncl::ErrorKind::Build => {
            return skip("the compiler refuses the name");
        }
        built => built?,
    };
    assert_eq!(program.kernel_names()?, ["step"]);
    let (mut named, mut x) = (Named::new(&program)?, queue.zeros(1)?);
    assert_eq!(named.step.try_clone()?.name(), "step");
    assert!((named.step.parameters()).is_none_or(|all| all[0].name == "length"));
    // SAFETY: the one work-item writes the one element.
    unsafe { named.step(&queue, 1, 7, &mut x)? };
    assert_eq!(queue.download(&x)?, [7]);
    Ok(())
}

macro_rules! long_kernel {
    ($($p:ident)+) => {
        dyncl::kernels! {
            struct Long {
                fn sum($($p: u32,)+ out: &mut Buffer<u32>);
            }
        }

        fn a_method_takes_120_arguments() -> Outcome {
            let queue = Queue::auto()?;
            let source = concat!(
                "kernel void sum(", $("uint ", stringify!($p), ", ",)+ "global uint *out) { *out = 0",
                $(" + ", stringify!($p),)+ "; }"
            );
            let (mut long, mut out) = (Long::new(&Program::build(queue.context(), source)?)?, queue.zeros(1)?);
            let mut numbers = 1..;
            $(let $p = numbers.next().unwrap();)+
            // SAFETY: the one work-item writes the one element.
            unsafe { long.sum(&queue, 1, $($p,)+ &mut out)? };
            assert_eq!(queue.download(&out)?, [(1..120).sum::<u32>()]);
            Ok(())
        }
    };
}

long_kernel! {
    p0 p1 p2 p3 p4 p5 p6 p7 p8 p9 p10 p11 p12 p13 p14 p15 p16 p17 p18 p19
    p20 p21 p22 p23 p24 p25 p26 p27 p28 p29 p30 p31 p32 p33 p34 p35 p36 p37 p38 p39
    p40 p41 p42 p43 p44 p45 p46 p47 p48 p49 p50 p51 p52 p53 p54 p55 p56 p57 p58 p59
    p60 p61 p62 p63 p64 p65 p66 p67 p68 p69 p70 p71 p72 p73 p74 p75 p76 p77 p78 p79
    p80 p81 p82 p83 p84 p85 p86 p87 p88 p89 p90 p91 p92 p93 p94 p95 p96 p97 p98 p99
    p100 p101 p102 p103 p104 p105 p106 p107 p108 p109 p110 p111 p112 p113 p114 p115 p116 p117 p118
}
