//! The algorithms on the host, against the faster of a loop and a form with `rayon`.

use dyncl_compute::Order::Ascending;
use dyncl_compute::Place;
use rayon::prelude::*;

use crate::{Result, noise, ops, runs_of_100, sum, time};

const CHUNK: usize = 1 << 16;

type Outputs = [Vec<u32>; 2];

fn scan(values: &[u32], out: &mut [u32], mut sum: u32) {
    for (&value, out) in values.iter().zip(out) {
        (*out, sum) = (sum, sum.wrapping_add(value));
    }
}

pub fn run(len: usize) -> Result {
    let (ops, x, runs) = (
        ops::Kernels::new(&Place::Host)?,
        noise(len),
        runs_of_100(len),
    );
    println!(
        "\nthe host's {} threads{:>20}{:>14}{:>8}",
        rayon::current_num_threads(),
        "ours",
        "plain",
        "ratio"
    );
    // The outputs start as `x` and `runs`. Each form cuts them to its results.
    let job =
        |name: &str, ours: &dyn Fn(&mut Outputs) -> Result, plain: &[&dyn Fn(&mut Outputs)]| {
            let reset = |[a, b]: &mut Outputs| {
                a.clone_from(&x);
                b.clone_from(&runs);
                Ok(())
            };
            let (mut found, mut expected, mut best) =
                (Outputs::default(), Outputs::default(), f64::INFINITY);
            let own = time(&mut found, reset, ours)?;
            for form in plain {
                let work = |outputs: &mut Outputs| {
                    form(outputs);
                    Ok(())
                };
                best = best.min(time(&mut expected, reset, work)?);
                assert!(found == expected, "{name} differs");
            }
            println!(
                "{name:<26}{:>11.1} µs{:>11.1} µs{:>8.2}",
                own * 1e6,
                best * 1e6,
                own / best
            );
            Result::Ok(())
        };

    job(
        "sort keys",
        &|[a, _]| Ok(ops.sort(a, Ascending)?),
        &[&|[a, _]| a.par_sort()],
    )?;
    let sort_pairs = |[a, b]: &mut Outputs| {
        let mut pairs: Vec<_> = (&*a, &*b)
            .into_par_iter()
            .map(|(&key, &value)| (key, value))
            .collect();
        pairs.par_sort_by_key(|pair| pair.0);
        pairs.into_par_iter().unzip_into_vecs(a, b);
    };
    job(
        "sort pairs",
        &|[a, b]| Ok(ops.sort_by_key(a, b, Ascending)?),
        &[&sort_pairs],
    )?;

    let in_two_passes = |[a, _]: &mut Outputs| {
        let sums: Vec<_> = x.par_chunks(CHUNK).map(sum).collect();
        let mut starts = sums.clone();
        scan(&sums, &mut starts, 0);
        (x.par_chunks(CHUNK), a.par_chunks_mut(CHUNK), starts)
            .into_par_iter()
            .for_each(|(x, out, start)| scan(x, out, start));
    };
    job(
        "scan",
        &|[a, _]| Ok(ops.offsets(&x, a)?),
        &[&|[a, _]| scan(&x, a, 0), &in_two_passes],
    )?;

    let without_branches = |[a, _]: &mut Outputs| {
        let mut len = 0;
        for &own in &x {
            a[len] = own;
            len += usize::from(ops::odd(own));
        }
        a.truncate(len);
    };
    let collected = |[a, _]: &mut Outputs| {
        a.clear();
        a.par_extend(x.par_iter().filter(|&&own| ops::odd(own)));
    };
    job(
        "keep half",
        &|[a, _]| Ok(ops.odd(&x, a).map(|len| a.truncate(len))?),
        &[&without_branches, &collected],
    )?;

    let of_run = |run: &[u32]| {
        (
            run[0],
            sum(&x[(run.as_ptr().addr() - runs.as_ptr().addr()) / 4..][..run.len()]),
        )
    };
    let ours = |[a, b]: &mut Outputs| {
        Ok(ops
            .totals(&runs, &x, a, b)
            .map(|len| [a, b].into_iter().for_each(|own| own.truncate(len)))?)
    };
    // The results are copied, as freeing the large outputs would take longer than the work.
    let store = |[a, b]: &mut Outputs, (keys, totals): (Vec<u32>, Vec<u32>)| {
        a.clone_from(&keys);
        b.clone_from(&totals);
    };
    let in_a_loop =
        |outputs: &mut Outputs| store(outputs, runs.chunk_by(PartialEq::eq).map(of_run).unzip());
    let on_all_cores = |outputs: &mut Outputs| {
        store(
            outputs,
            runs.par_chunk_by(PartialEq::eq).map(of_run).unzip(),
        )
    };
    job("reduce runs", &ours, &[&in_a_loop, &on_all_cores])
}
