//! Finds the total energy of some particles, with kernels that are declared as Rust methods, structs
//! that are defined once for both languages, and a reduction in local memory.

use std::process::ExitCode;

use dyncl::vector::Float3;
use dyncl::{Buffer, Local, NdRange, Program, Queue, Zeroable};

const SOURCE: &str = "
    kernel void energies(Field field, global const Particle *particles, global float *out) {
        Particle p = particles[get_global_id(0)];
        float height = p.position.z - field.floor;
        out[get_global_id(0)] = p.mass * (dot(p.velocity, p.velocity) / 2 + field.gravity * height);
    }

    kernel void sum(uint len, global const float *in, local float *scratch, global float *out) {
        size_t i = get_local_id(0);
        scratch[i] = get_global_id(0) < len ? in[get_global_id(0)] : 0;
        for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < step) scratch[i] += scratch[i + step];
        }
        if (i == 0) out[get_group_id(0)] = scratch[0];
    }";

dyncl::kernel_struct! {
    struct Particle {
        position: Float3,
        velocity: Float3,
        mass: f32,
        /// Keeps the vectors of the next particle aligned. Without it, this would not compile.
        _after_mass: [u8; 12],
    }

    struct Field {
        gravity: f32,
        floor: f32,
    }
}

dyncl::kernels! {
    struct Kernels {
        /// Gives each particle's energy.
        fn energies(field: Field, particles: &Buffer<Particle>, out: &mut Buffer<f32>);
        /// Gives the sum of each work-group's inputs. The local size is a power of two.
        fn sum(len: u32, input: &Buffer<f32>, scratch: Local<f32>, out: &mut Buffer<f32>);
    }
}

fn energy_on_device(field: Field, particles: &[Particle]) -> dyncl::Result<(f32, String)> {
    let queue = Queue::auto()?;
    let builder = Program::builder(queue.context())
        .typedef::<Particle>()
        .typedef::<Field>();
    let mut kernels = Kernels::new(&builder.source(SOURCE).build()?)?;
    let most = kernels.sum.work_group_info(queue.device())?.max_size()?;
    let group = 1 << most.clamp(2, 64).ilog2();

    let mut values = queue.zeros(particles.len())?;
    let particles = queue.upload(particles)?;
    // SAFETY: work-item i touches element i of both buffers.
    unsafe { kernels.energies(&queue, particles.len(), field, &particles, &mut values)? };
    while values.len() > 1 {
        let mut sums = queue.zeros(values.len().div_ceil(group))?;
        let range = NdRange::new([values.len()]).local([group]).round_up();
        // SAFETY: it reads only `len` inputs; there is scratch for each work-item of a group, and
        // a sum for each group.
        unsafe {
            kernels.sum(
                &queue,
                range,
                values.len() as u32,
                &values,
                Local::new(group),
                &mut sums,
            )?
        };
        values = sums;
    }
    Ok((queue.download(&values)?[0], queue.device().to_string()))
}

fn energy_on_cpu(field: Field, particles: &[Particle]) -> f32 {
    let energy = |p: &Particle| {
        let speed_squared: f32 = p.velocity.iter().map(|v| v * v).sum();
        p.mass * (speed_squared / 2.0 + field.gravity * (p.position[2] - field.floor))
    };
    particles.iter().map(energy).sum()
}

fn main() -> ExitCode {
    // Small whole numbers, so that the order of the additions does not matter.
    let field = Field {
        gravity: 10.0,
        floor: -1.0,
    };
    let particles: Vec<_> = (0..1000_u16)
        .map(|i| Particle {
            position: Float3::new([0.0, 0.0, f32::from(i % 7)]),
            velocity: Float3::new([1.0, f32::from(i % 3), 2.0]),
            mass: f32::from(2 + i % 2 * 2),
            ..Zeroable::zeroed()
        })
        .collect();

    match energy_on_device(field, &particles) {
        Ok((energy, device)) if energy == energy_on_cpu(field, &particles) => {
            println!("typed_kernels: ok on {device}");
        }
        Ok((energy, device)) => {
            eprintln!("typed_kernels: wrong result {energy} on {device}");
            return ExitCode::FAILURE;
        }
        Err(reason) => println!(
            "typed_kernels: unsupported ({})",
            reason.to_string().replace('\n', " ")
        ),
    }
    ExitCode::SUCCESS
}
