//! Kernels in which each item writes its own element, against OpenCL C.

use dyncl::{Program, Queue};
use dyncl_compute::{Place, Result, Tensor};

use crate::{Form, compare, indices, ops, race, range, report, square};

/// As one would write them for speed: no checks, no guards, 32-bit indices, and fused multiply-adds.
const BY_HAND: &str = "
    kernel void saxpy(float a, global const float *restrict x, global float *restrict y) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }
    kernel void gather(global const float *restrict table, global const uint *restrict at, global float *restrict out) {
        size_t i = get_global_id(0);
        out[i] = table[at[i]];
    }
    kernel void blur(int n, global const float *restrict from, global float *restrict out) {
        int x = get_global_id(0), y = get_global_id(1);
        float sum = 0;
        for (int down = -1; down < 2; down++)
            for (int right = -1; right < 2; right++)
                sum += from[clamp(y + down, 0, n - 1) * n + clamp(x + right, 0, n - 1)];
        out[y * n + x] = sum * (1.0f / 9.0f);
    }
    kernel void product(int n, global const float *restrict a, global const float *restrict b, global float *restrict c) {
        int column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }";

pub fn run(queue: &Queue, side: usize, n: usize) -> Result<()> {
    let (place, len) = (Place::Device(queue.clone()), side * side);
    let (ops, program) = (
        ops::Kernels::new(&place)?,
        Program::build(queue.context(), BY_HAND)?,
    );
    let [saxpy, gather, blur, product] =
        ["saxpy", "gather", "blur", "product"].map(|name| program.kernel(name));
    let (mut saxpy, mut gather, mut blur, mut product) = (saxpy?, gather?, blur?, product?);
    let (x, at, mut y) = (
        square(&place, side)?,
        indices(&place, len)?,
        Tensor::zeros(&place, &[side, side])?,
    );
    let (a, mut c) = (square(&place, n)?, square(&place, n)?);

    compare("saxpy", &mut y, |form, y| match form {
        Form::InRust => ops.saxpy(2.0, &x, y),
        // SAFETY: each work-item touches its own element of tensors as long as the range.
        _ => unsafe { queue.launch(&mut saxpy, range(form, [len], [256]), (2.0_f32, &x, y)) },
    })?;
    compare("gather", &mut y, |form, y| match form {
        Form::InRust => ops.gather(&x, &at, y),
        // SAFETY: as above, and the indices are below the length, which is a multiple of 1024.
        _ => unsafe { queue.launch(&mut gather, range(form, [len], [256]), (&x, &at, y)) },
    })?;
    compare("3x3 blur", &mut y, |form, y| match form {
        Form::InRust => ops.blur(&x, y),
        // SAFETY: the tensors are squares of this side, and the kernel clamps to it.
        _ => unsafe {
            queue.launch(
                &mut blur,
                range(form, [side; 2], [32, 8]),
                (side as i32, &x, y),
            )
        },
    })?;
    compare("matrix product", &mut c, |form, c| match form {
        Form::InRust => ops.product(n, &a, &a, c),
        // SAFETY: the tensors are squares of this side.
        _ => unsafe {
            queue.launch(
                &mut product,
                range(form, [n; 2], [32, 8]),
                (n as i32, &a, &a, c),
            )
        },
    })?;

    let (few, at, mut out) = (
        square(&place, 32)?,
        indices(&place, 1024)?,
        square(&place, 32)?,
    );
    let mut plain = |out: &mut Tensor<f32>| {
        // SAFETY: as for saxpy above.
        unsafe { queue.launch(&mut saxpy, 1024, (2.0_f32, &few, out)) }
    };
    let times = race(&place, 500, |form| match form {
        Form::InRust => ops.saxpy(2.0, &few, &mut out),
        _ => plain(&mut out),
    })?;
    report("launch without checks", times);
    let mut checked = |ops: &ops::Kernels| {
        race(&place, 500, |form| match form {
            Form::InRust => ops.gather(&few, &at, &mut out),
            _ => plain(&mut out),
        })
    };
    report("launch with checks", checked(&ops)?);
    report("the same, in a batch", ops.batch(|ops| checked(ops))?);

    drop((x, y));
    let (from, mut to) = (queue.filled(len, 1.0_f32)?, queue.zeros(len)?);
    assert_eq!(ops.sum(&from)?, len as f32);
    let [sum, copy] = race(&place, 1, |form| match form {
        Form::InRust => ops.sum(&from).map(drop),
        _ => queue.copy(&from, &mut to),
    })?;
    let [sum, copy] = [4.0 / sum, 8.0 / copy].map(|rate| rate * len as f64 / 1e9);
    println!(
        "a sum reads {sum:.1} GB/s: {:.0}% of the copy's {copy:.1}",
        sum / copy * 100.0
    );
    Ok(())
}
